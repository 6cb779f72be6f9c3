import type { Graph, Staleness } from '@faucet/graph';

/** All that a page can show. A file holds it, and a server keeps it to itself. */
export interface PageData {
  readonly graph: Graph;
  /** Judged over all the events, so it is true of any part of the graph. */
  readonly staleness: Staleness;
  /** When that was. A live page has no such time. */
  readonly judgedAt?: string;
  /** How many events could not be read. */
  readonly skipped: number;
  /** Each dataset's id, with what people call it where that differs. */
  readonly labels: readonly (readonly [id: string, label: string])[];
  /** The id of the dataset that the page opens on. */
  readonly focus?: string;
  /** How many jobs away from the focus the page draws at first. */
  readonly depth?: number;
}
