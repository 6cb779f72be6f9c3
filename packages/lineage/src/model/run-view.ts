import type { Batch, FaucetError, RunOutcome, StoredField } from '@faucet/core';
import type { Dataset, Datasets, Facets } from './events.ts';

export interface Report extends Datasets {
  /** One more output, which gets none of what is said of the sink. */
  readonly deadLetters?: Dataset;
  readonly jobFacets?: Facets;
  readonly runFacets?: Facets;
  /** For the log, once the run has ended. */
  readonly warnings: readonly string[];
}

/** How one mode sees a run. */
export interface RunView {
  read(batch: Batch): void;
  transformed?(batch: Batch): void;
  committed?(): void;
  written(batch: Batch, stored: readonly StoredField[]): void;
  /** Learns what the last event still needs, in a bounded time. */
  conclude?(outcome: RunOutcome): Promise<void>;
  /** There will be no last event. */
  abandon?(): void;
  /** What is known so far. There is no count of rows before the run begins. */
  report(rowsRead: number | undefined): Report;
  /** What an event may say of an error, secrets aside. */
  messageOf(error: FaucetError): string;
}
