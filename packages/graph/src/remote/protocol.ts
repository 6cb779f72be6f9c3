// What `faucet lineage serve` and the commands that ask it agree on.

import type { ErrorCode } from '@faucet/core';
import type { Problem } from '../model/model.ts';

/** Goes up when a question, an answer or the graph changes its form. */
export const PROTOCOL = 2;

export const ROUTES = {
  /** Where Marquez lists its events. Here faucet's server answers `{ faucetProtocol }`, which tells the two apart. */
  greeting: '/api/v1/events/lineage',
  graph: '/api/v1/graph',
  answers: '/api/v1/graph/answers',
  events: '/api/v1/graph/events',
  intake: '/api/v1/graph/intake',
} as const;

/** What may be wrong with a question. The server answers these with 422, the code and a hint. */
export const QUESTION_FAULTS: readonly ErrorCode[] = ['NOT_FOUND', 'UNKNOWN_FIELD', 'BAD_INPUT'];

/** What could not be read. */
export interface Skipped {
  count: number;
  /** The first few. */
  readonly examples: Problem[];
}

/** Ends the fault of a dead letter that is in the log too, so that no answer lacks it. */
export const NOT_FORWARDED = 'refused it when it was forwarded';

/** How events have been reaching a server. */
export interface Intake {
  /** The events that it refused and still keeps, by fault, the latest first. */
  readonly deadLetters: readonly { readonly fault: string; readonly count: number }[];
  /** From `eventTime` to arrival, of the events of the last days. Absent if none came. */
  readonly delay?: {
    readonly days: number;
    readonly events: number;
    readonly meanSecs: number;
    readonly maxSecs: number;
  };
}
