// A large text file is cut into ranges, of which worker threads take some. The main thread's scanner stays the judge: it
// takes a thread's result only for a range that starts where it stands, and in which nothing unusual happened.

import type { Batch, Field, LaneRecipe, Recipe, Threads } from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';

/** What inference found, for a thread to give its batches the same types. */
export interface InferredFields {
  readonly fields: readonly Field[];
  /** Those too that no row has a value for, and that are left out. */
  readonly surveyed: readonly string[];
}

export type RangeTask =
  ({ readonly kind: 'encode'; readonly types?: InferredFields } & LaneRecipe) | { readonly kind: 'survey' };

export interface RangeJob {
  readonly task: RangeTask;
  readonly scanner: Recipe;
  readonly limits: ReadLimits;
  /** The file up to the end of some record. A thread scans it first, which leaves its scanner as the main thread's is. */
  readonly head: Uint8Array;
}

export interface RangeResult {
  readonly lineCount: number;
  /** `EncodedRows`, or the profiles of a survey. */
  readonly output: unknown;
}

/** Given to a read that may share its file with worker threads. */
export interface Offload {
  readonly threads: Threads;
  /** Undefined while the main thread must see every row. */
  task(): RangeTask | undefined;
  /** Takes a thread's output, in the order of the file. It gives what the read yields in place of those rows. */
  take(output: unknown): Batch | undefined;
}
