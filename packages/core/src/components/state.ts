import type { Definition } from './definition.ts';
import type { ProbeResult } from './probe.ts';

/** One key of a store, held by this process alone until it is released or the process dies. */
export interface StateLease {
  /** The JSON text that was stored when the lease was taken. */
  readonly stored: string | undefined;
  /** Replaces it whole and durably. */
  save(json: string): Promise<void>;
  clear(): Promise<void>;
  /** Never throws. */
  release(): Promise<void>;
}

export interface StateStore {
  /** False when it forgets everything at exit. */
  readonly isDurable: boolean;
  /** Runs on other machines see the same states, and its leases hold against them. */
  readonly isShared?: boolean;
  /** Throws STATE_LOCKED when a live run holds the key. */
  lease(key: string, signal: AbortSignal): Promise<StateLease>;
  /** The JSON text of each key that starts with the prefix. It takes no lease and changes nothing. */
  read(prefix: string, signal: AbortSignal): Promise<ReadonlyMap<string, string>>;
  probe(signal: AbortSignal): AsyncIterable<ProbeResult>;
}

export function defineStateStore<Options>(
  declared: Omit<Definition<StateStore, Options>, 'kind'>,
): Definition<StateStore, Options> {
  return { kind: 'state', ...declared };
}
