import type { FaucetError } from './basics/errors.ts';
import type { Sink, StoredField } from './components/sink.ts';
import type { Source } from './components/source.ts';
import type { TransformInput } from './components/transform.ts';
import type { Batch } from './data/batch.ts';
import type { Partition } from './partition/grid.ts';
import type { PlannedRow } from './plan.ts';

/** One invocation of a matrix row. */
export interface Run {
  /** A UUID of version 7, so that ids sort by when their runs began. */
  readonly id: string;
  readonly pipeline: string;
  readonly row: PlannedRow;
  /** For the run of one table: the id of the mirror's run that it is part of. */
  readonly mirrorId?: string;
  /** The `parent_key` of the record that it runs for. It is a record value. */
  readonly parentKey?: string;
  /** What it reads of a partitioned row's range. */
  readonly partition?: Partition;
  readonly source: Source;
  readonly sink: Sink;
  readonly deadLetterSink?: Sink;
  /** Takes the parent record's values out of a message. */
  conceal?(message: string): string;
  /** Live: it moves as the run does. */
  readonly counts: Readonly<RowCounts>;
  /** Live: there by the time it has ended. */
  readonly assertions: readonly Assertion[];
  /** Live: the lookup files of its transforms, there once those are loaded and before the first batch. */
  readonly inputs: readonly TransformInput[];
}

export interface RowCounts {
  read: number;
  written: number;
  /** Rows that stay in the destination whatever happens next. */
  committed: number;
  rejected: number;
  /** Those that the sink's options say to leave out. */
  leftOut: number;
  /** What the transforms added less what they filtered out, so that read + this = written + rejected + leftOut. */
  transformDelta: number;
}

/** The verdict of a quality check, or of the drift policy. It holds no record value. */
export interface Assertion {
  /** The kind of check, such as `not_null`. */
  readonly name: string;
  /** Tells it from others of its kind, as in `not_null(address.city)`. */
  readonly label?: string;
  readonly column?: string;
  readonly success: boolean;
}

export type RunOutcome =
  | {
      readonly status: 'committed';
      readonly created?: boolean;
      /** Of a mirror's table: this run copied it whole. */
      readonly copied?: boolean;
    }
  | { readonly status: 'failed' | 'cancelled'; readonly error: FaucetError };

/** Follows one run. Nothing waits on it, and what it throws becomes a warning. */
export interface RunListener {
  /** Each batch as the source gave it, starting with the empty one that declares its fields. */
  read?(batch: Batch): void;
  /** Each batch after the transforms, also one that they left with no rows. */
  transformed?(batch: Batch): void;
  /**
   * Each batch that the sink took, with what it stored of it. Also, before any of those, the declared
   * fields after the transforms, as an empty batch: the best that is known until rows come.
   */
  written?(batch: Batch, stored: readonly StoredField[]): void;
  /** While it does, no worker thread takes rows. Afterwards it sees only some batches, but all that have a new field. */
  needsEveryBatch?(): boolean;
  /** All that was written so far is in the destination to stay. */
  committed?(): void;
  /** All that was written since the last commit has been taken back. */
  rolledBack?(): void;
  /** Exactly once, after the commit or the rollback. */
  ended(outcome: RunOutcome): void;
}

/** Called before anything is read or connected. */
export type RunObserver = (run: Run) => RunListener;
