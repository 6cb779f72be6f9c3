import type { Logger, Metrics } from '@faucet/core';
import type { EventStore } from './store/event-store.ts';

/** What each part of the server works with. */
export interface ServerContext {
  readonly store: EventStore;
  readonly log: Logger;
  readonly metrics: Metrics;
  readonly hasKeys: boolean;
  /** Aborted as the server begins to stop: background work and endless responses end then. */
  readonly signal: AbortSignal;
  /** Runs after the last response, while the store is still open. */
  onStop(work: () => Promise<unknown>): void;
}
