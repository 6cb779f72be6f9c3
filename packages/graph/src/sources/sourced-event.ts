import type { Problem } from '../model/model.ts';

export interface SourcedEvent {
  /** A JSON object. Whether it is a valid event is for the reader's caller to judge. */
  readonly event: Record<string, unknown>;
  /** Such as `events.jsonl line 12`. */
  readonly location: string;
  /** Its place in a server's log. */
  readonly position?: number;
}

export interface StoredEvent extends SourcedEvent {
  /** The JSON as it was stored, with every digit of its numbers. It may span lines. */
  readonly text: string;
}

/** Told of each thing that is skipped. */
export type OnProblem = (problem: Problem) => void;
