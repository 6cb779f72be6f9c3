import type { Run, Secrets, SinkDescription } from '@faucet/core';
import type { RunFields } from '../fields/run-fields.ts';
import type { Answer, SqlTracer, Survey } from './survey.ts';
import type { Table } from './tables.ts';

/** A matrix row with its components made, whether or not it runs. */
export type Flow = Pick<Run, 'row' | 'source' | 'sink' | 'deadLetterSink' | 'inputs' | 'conceal'>;

/** All that is known of a flow at one moment. What is undefined has not been asked, or not yet answered. */
export interface Evidence {
  readonly flow: Flow;
  readonly fields: RunFields;
  readonly survey: Answer<Survey> | undefined;
  readonly target: Answer<SinkDescription> | undefined;
  /** What a child's parent stored. */
  readonly parent: Table | undefined;
  readonly tracer: SqlTracer | undefined;
  /** Nothing more will be learnt. */
  readonly isFinal: boolean;
  readonly aliases: ReadonlyMap<string, string> | undefined;
  readonly secrets: Secrets;
}
