import type { ComponentContext, Metrics, ReadOptions, RunObserver, Threads } from '@faucet/core';
import type { Shard } from './shards.ts';

export interface RunSettings {
  readonly context: ComponentContext;
  readonly metrics: Metrics;
  readonly observers: readonly RunObserver[];
  /** Cancels every run. Its reason is the FaucetError that they report. */
  readonly signal: AbortSignal;
  readonly threads?: Threads;
  /** Called for each batch that is read. Unset where the garbage collector is another program's. */
  readonly freeSpentBuffers?: ReadOptions['freeSpentBuffers'];
  /** The most rows that one invocation writes. */
  readonly limit?: number;
  /** Run only this share of the plan. */
  readonly shard?: Shard;
  /** The real paths of the files that take events and metrics, which no sink may share. */
  readonly sideFiles?: readonly string[];
  /** Read and transform, but open no sink. */
  readonly dryRun?: boolean;
  /** The sink only shows rows. As in a dry run, no dead letter is written. */
  readonly isPreview?: boolean;
  /** Read from the start, and replace the rows of each target. */
  readonly fullRefresh?: boolean;
  /** Go on from each bookmark, although its source or its target has changed. */
  readonly keepBookmark?: boolean;
  /** Stay at the end of each change log and wait for more, until this is aborted. */
  readonly followUntil?: AbortSignal;
  /** Give up the children that earlier runs left undone. */
  readonly dropPending?: boolean;
}

export type StateSettings = Pick<
  RunSettings,
  'context' | 'signal' | 'dryRun' | 'fullRefresh' | 'keepBookmark'
>;

/** What it takes to ask a source, a sink or a store something. */
export type Access = Pick<RunSettings, 'context' | 'signal'>;
