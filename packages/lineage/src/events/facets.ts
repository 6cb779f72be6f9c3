import { type Assertion, type RowCounts, VERSION } from '@faucet/core';
import type { Facet, Identity } from '../model/events.ts';
import { OWN_FACET_SCHEMAS } from './own-facet-schemas.ts';

export const PRODUCER = `urn:faucet:${VERSION}`;

export function schemaUrlOf(event: 'RunEvent' | 'JobEvent' | 'DatasetEvent'): string {
  return `https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/${event}`;
}

export interface SchemaField {
  readonly name: string;
  readonly type: string | undefined;
  readonly description?: string;
}

export interface InputField extends Identity {
  readonly field: string;
  readonly transformations?: readonly Transformation[];
}

export interface Transformation {
  readonly type: 'DIRECT' | 'INDIRECT';
  readonly subtype: string;
  readonly description: string | undefined;
  readonly masking: boolean;
}

export function standardFacet(name: string, version: string, body: object): Facet {
  const _schemaURL = `https://openlineage.io/spec/facets/${version}/${name}.json#/$defs/${name}`;
  return { _producer: PRODUCER, _schemaURL, ...body };
}

export function jobTypeFacet(jobType: 'JOB' | 'VIEW', isStreaming = false): Facet {
  // `jobType` is optional in the standard, but Marquez refuses an event without it.
  const body = { processingType: isStreaming ? 'STREAMING' : 'BATCH', integration: 'FAUCET', jobType };
  return standardFacet('JobTypeJobFacet', '2-0-4', body);
}

export function sourceCodeFacet(sourceCode: string): Facet {
  return standardFacet('SourceCodeJobFacet', '1-0-1', { language: 'yaml', sourceCode });
}

export function processingEngineFacet(): Facet {
  const body = { name: 'faucet', version: VERSION, openlineageAdapterVersion: VERSION };
  return standardFacet('ProcessingEngineRunFacet', '1-1-1', body);
}

export function nominalTimeFacet(nominalStartTime: string, nominalEndTime?: string): Facet {
  return standardFacet('NominalTimeRunFacet', '1-0-1', { nominalStartTime, nominalEndTime });
}

export function errorMessageFacet(message: string): Facet {
  return standardFacet('ErrorMessageRunFacet', '1-0-1', { message, programmingLanguage: 'TypeScript' });
}

export function ownFacet(key: keyof typeof OWN_FACET_SCHEMAS, body: object): Facet {
  return { _producer: PRODUCER, _schemaURL: OWN_FACET_SCHEMAS[key].$id, ...body };
}

export function faucetRunFacet({
  read,
  committed,
  rejected,
}: Pick<RowCounts, 'read' | 'committed' | 'rejected'>): Facet {
  return ownFacet('faucet_run', { rowsRead: read, rowsCommitted: committed, rowsRejected: rejected });
}

export function schemaFacet(fields: readonly SchemaField[]): Facet {
  return standardFacet('SchemaDatasetFacet', '1-2-0', { fields });
}

/** Marquez shows only the older type of a whole field, which is IDENTITY or MASKED. */
function olderTypeOf(inputFields: readonly InputField[]): object | undefined {
  const direct = inputFields
    .flatMap(({ transformations = [] }) => transformations)
    .filter(({ type }) => type === 'DIRECT');
  if (direct.length === 0) return undefined;
  const isCopy = direct.every(({ subtype }) => subtype === 'IDENTITY');
  return {
    transformationType: direct.every(({ masking }) => masking) ? 'MASKED' : isCopy ? 'IDENTITY' : undefined,
    transformationDescription: direct.find(({ description }) => description)?.description,
  };
}

/** `dataset` has the inputs that bear on all rows, as a filter's do. */
export function columnLineageFacet(
  edges: ReadonlyMap<string, readonly InputField[]>,
  dataset?: readonly InputField[],
): Facet {
  const fields = Object.fromEntries(
    Array.from(edges, ([name, inputFields]) => [name, { inputFields, ...olderTypeOf(inputFields) }]),
  );
  return standardFacet('ColumnLineageDatasetFacet', '1-2-0', { fields, dataset });
}

export function outputStatisticsFacet(rowCount: number): Facet {
  return standardFacet('OutputStatisticsOutputDatasetFacet', '1-0-2', { rowCount });
}

export function assertionsFacet(verdicts: readonly Assertion[], severity?: 'error'): Facet | undefined {
  if (verdicts.length === 0) return undefined;
  const assertions = verdicts.map(({ name, label, column, success }) => ({
    assertion: name,
    name: label,
    column,
    success,
    severity,
  }));
  return standardFacet('DataQualityAssertionsDatasetFacet', '1-1-0', { assertions });
}
