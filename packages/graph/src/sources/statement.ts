import type { Name } from '../model/model.ts';
import { isAbsent, isObject, type JsonObject, numberOf, objectOf, textOf } from './json.ts';

/** The facets of a dataset that the graph uses, still as they were sent. */
export interface DatasetStatement extends Name {
  readonly schema?: JsonObject;
  readonly columnLineage?: JsonObject;
  readonly documentation?: JsonObject;
  readonly ownership?: JsonObject;
  readonly tags?: JsonObject;
  readonly symlinks?: JsonObject;
  readonly assertions?: JsonObject;
  readonly lineage?: JsonObject;
  readonly lifecycle?: JsonObject;
  readonly freshness?: JsonObject;
  /** The run wrote only some of its partitions or files. */
  readonly isSubset?: true;
  /** From the `lineage` facet: the datasets that feed it, in place of all the job's inputs. */
  readonly feeds?: readonly Name[];
}

export interface JobFacets {
  readonly producer?: string;
  readonly engine?: string;
  readonly sql?: string;
  readonly description?: string;
  readonly ownership?: JsonObject;
  readonly tags?: JsonObject;
  readonly jobType?: JsonObject;
  readonly lineage?: JsonObject;
  readonly faucet?: JsonObject;
  /** What the producer could not trace. */
  readonly extraction?: JsonObject;
}

/** The part of an event that is usually the same in every run of a job, and so is held once. */
export interface Statement {
  readonly job: JobFacets;
  readonly inputs: readonly DatasetStatement[];
  readonly outputs: readonly DatasetStatement[];
  /** How many of the inputs the event listed. Those after them are implied by its facets. */
  readonly sentInputs?: number;
}

export type Side = 'inputs' | 'outputs';

export function isName(value: unknown): value is JsonObject & Name {
  return isObject(value) && typeof value.namespace === 'string' && textOf(value.name) !== undefined;
}

/** Stands for a facet that is there, and is no JSON object. */
export const MISSHAPEN: JsonObject = Object.freeze({ misshapen: true });

export function facet(value: unknown): JsonObject | undefined {
  if (isAbsent(value)) return undefined;
  if (!isObject(value)) return MISSHAPEN;
  return value._deleted === true ? undefined : value;
}

export function datasetStatementOf(dataset: JsonObject & Name): DatasetStatement {
  const facets = objectOf(dataset.facets);
  return {
    namespace: dataset.namespace,
    name: dataset.name,
    schema: facet(facets.schema),
    columnLineage: facet(facets.columnLineage),
    documentation: facet(facets.documentation),
    ownership: facet(facets.ownership),
    tags: facet(facets.tags),
    symlinks: facet(facets.symlinks),
    assertions: facet(facets.dataQualityAssertions ?? objectOf(dataset.inputFacets).dataQualityAssertions),
    lineage: facet(facets.lineage),
    lifecycle: facet(facets.lifecycleStateChange),
    freshness: facet(facets.faucet_freshness),
    isSubset: objectOf(dataset.outputFacets).subset === undefined ? undefined : true,
  };
}

/** An event that `eventFault` has passed. */
export interface ValidEvent extends JsonObject {
  readonly job?: (JsonObject & Name) | null;
  readonly run?: (JsonObject & { readonly runId: string }) | null;
  readonly dataset?: JsonObject & Name;
  readonly inputs?: readonly (JsonObject & Name)[] | null;
  readonly outputs?: readonly (JsonObject & Name)[] | null;
}

export function statementOf({ job, run, inputs, outputs, producer }: ValidEvent): Statement {
  const facets = objectOf(job?.facets);
  const runFacets = objectOf(run?.facets);
  return {
    job: {
      producer: textOf(producer),
      engine: textOf(objectOf(facets.jobType).integration ?? objectOf(runFacets.processing_engine).name),
      sql: textOf(facet(facets.sql)?.query),
      description: textOf(facet(facets.documentation)?.description),
      ownership: facet(facets.ownership),
      tags: facet(facets.tags),
      jobType: facet(facets.jobType),
      lineage: facet(facets.lineage),
      faucet: facet(facets.faucet_job),
      extraction: facet(runFacets.extractionError ?? facets.faucet_extractionError),
    },
    inputs: inputs?.map(datasetStatementOf) ?? [],
    outputs: outputs?.map(datasetStatementOf) ?? [],
  };
}

/** The row counts of the inputs and then of the outputs, if there is any. */
export function rowCountsOf({ inputs, outputs }: ValidEvent): (number | undefined)[] | undefined {
  const counts: (number | undefined)[] = [];
  for (const { inputFacets } of inputs ?? [])
    counts.push(numberOf(objectOf(objectOf(inputFacets).inputStatistics).rowCount));
  for (const { outputFacets, facets } of outputs ?? []) {
    const statistics = objectOf(outputFacets).outputStatistics ?? objectOf(facets).outputStatistics;
    counts.push(numberOf(objectOf(statistics).rowCount));
  }
  // A copy has no spare capacity.
  return counts.some((count) => count !== undefined) ? counts.slice() : undefined;
}

/** Where the counts of an input or output are among those of its event. An implied input has none. */
export function slotOf({ inputs, sentInputs = inputs.length }: Statement, side: Side, at: number): number {
  if (side === 'outputs') return sentInputs + at;
  return at < sentInputs ? at : Number.POSITIVE_INFINITY;
}

const TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(Z|[+-]\d\d:?\d\d)?$/i;

/** In milliseconds, or NaN. A time with no offset is UTC. */
export function timeOf(eventTime: unknown): number {
  const match = typeof eventTime === 'string' ? TIME.exec(eventTime) : null;
  return match === null ? Number.NaN : Date.parse(match[1] === undefined ? `${match[0]}Z` : match[0]);
}

const areNames = (value: unknown): boolean =>
  isAbsent(value) || (Array.isArray(value) && value.every(isName));

/** Why an event has no place in the graph. Its time is judged apart. */
export function eventFault({ job, run, dataset, inputs, outputs }: JsonObject): string | undefined {
  if (isAbsent(job) && isAbsent(run))
    return isName(dataset) ? undefined : 'it names neither a job nor a dataset';
  if (!isName(job)) return 'its job lacks a namespace or a name';
  if (!isAbsent(run) && textOf(objectOf(run).runId) === undefined) return 'its run has no runId';
  return areNames(inputs) && areNames(outputs) ? undefined : 'an input or output lacks a namespace or a name';
}

function coversAll<Facets extends object>(later: Facets, earlier: Facets): boolean {
  for (const key in earlier)
    if (!(key in later) || (later[key] === undefined && earlier[key] !== undefined)) return false;
  return true;
}

/** `later` over `earlier`, facet by facet. */
export function overlay<Facets extends object>(earlier: Facets | undefined, later: Facets): Facets {
  if (earlier === undefined) return later;
  if (coversAll(later, earlier)) return later;
  const merged = { ...earlier };
  for (const key in later) merged[key] = later[key] ?? earlier[key];
  return merged;
}

export function isFaucet({ engine }: JobFacets): boolean {
  return engine?.toLowerCase() === 'faucet';
}
