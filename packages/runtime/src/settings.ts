import type { ComponentContext, Metrics, RunObserver } from '@faucet/core';
import type { Shard } from './shards.ts';

export interface RunSettings {
  readonly context: ComponentContext;
  readonly metrics: Metrics;
  readonly observers: readonly RunObserver[];
  /** Cancels every run. Its reason is the FaucetError that they report. */
  readonly signal: AbortSignal;
  /** The most rows that one invocation writes. */
  readonly limit?: number;
  /** Run only this share of the plan. */
  readonly shard?: Shard;
  /** The real paths of the files that take events and metrics, which no sink may share. */
  readonly sideFiles?: readonly string[];
  /** Read and transform, but open no sink. */
  readonly dryRun?: boolean;
  /** The sink only shows rows. As in a dry run, no state or dead letter is written. */
  readonly isPreview?: boolean;
  /** Rows that commit once: if a parent failed after a checkpoint, its children would never run for those records. */
  readonly parentRows?: ReadonlySet<string | undefined>;
}
