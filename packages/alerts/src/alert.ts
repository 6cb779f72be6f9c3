import type { AlertEvent } from '@faucet/core';

/** A dataset, and the names of its owners and of those of the jobs that write it. */
export interface OwnedDataset {
  readonly dataset: string;
  readonly owners: readonly string[];
}

/** What a fault leaves out of date, or why that is not known. */
export type Impact =
  | {
      readonly stale: readonly OwnedDataset[];
      readonly downstream: readonly OwnedDataset[];
      /** Why the lists may lack some. */
      readonly gap?: string;
    }
  | { readonly unknown: string };

/** What an alert says of one matrix row, or of one dataset. */
export interface Cause {
  readonly row?: string;
  readonly dataset?: string;
  /** An error's code, or the key of the limit that was passed. */
  readonly code?: string;
  readonly message: string;
}

/** One message. It holds no record value. */
export interface Alert {
  readonly event: AlertEvent;
  /** It ends a failure or a breach that the channel was told of. */
  readonly recovered?: boolean;
  /** Absent from the lineage server's alerts. */
  readonly pipeline?: string;
  readonly title: string;
  readonly causes: readonly Cause[];
  readonly impact?: Impact;
}
