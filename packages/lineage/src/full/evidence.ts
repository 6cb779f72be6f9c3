import { emptyBatch, type Run, type Secrets, type SinkDescription, type TransformInput } from '@faucet/core';
import { RunFields } from '../fields/run-fields.ts';
import type { Answer, SqlTracer, Survey } from './survey.ts';
import type { Table } from './tables.ts';

/** A matrix row with its components made, whether or not it runs. */
export type Flow = Pick<Run, 'row' | 'source' | 'sink' | 'deadLetterSink' | 'inputs' | 'conceal'>;

/** All that is known of a flow at one moment. What is undefined has not been asked, or not yet answered. */
export interface Evidence {
  readonly flow: Flow;
  readonly fields: RunFields;
  readonly survey: Answer<Survey> | undefined;
  /** Those of the sources that its transforms read, by the `path` of each input. */
  readonly relationSurveys?: ReadonlyMap<string, Answer<Survey> | undefined>;
  readonly target: Answer<SinkDescription> | undefined;
  /** What a child's parent stored. */
  readonly parent: Table | undefined;
  readonly tracer: SqlTracer | undefined;
  /** Nothing more will be learnt. */
  readonly isFinal: boolean;
  readonly aliases: ReadonlyMap<string, string> | undefined;
  readonly secrets: Secrets;
}

/** What is known of a source that a transform reads, as if it were the flow's own. Undefined for a lookup file. */
export function evidenceOfRelation(
  evidence: Evidence,
  { path, fields, relation }: TransformInput,
): Evidence | undefined {
  if (relation === undefined) return undefined;
  const { flow } = evidence;
  const read = new RunFields(0);
  if (relation.unknown === undefined) read.read(emptyBatch(fields));
  const row = { ...flow.row, notes: { source: relation.notes } };
  return {
    ...evidence,
    flow: { ...flow, row, source: { ...flow.source, ...relation.source } },
    fields: read,
    survey: evidence.relationSurveys?.get(path),
  };
}
