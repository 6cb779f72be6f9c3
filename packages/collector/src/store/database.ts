import type { NewEvent } from './event-store.ts';

export type Parameter = string | number | Buffer | null;

/** Parameters are `$1`, `$2` and so on. A row is its cells, and a 64-bit integer may come as text. */
export type Query = <Row extends unknown[]>(sql: string, values?: readonly Parameter[]) => Promise<Row[]>;

export interface Inserted {
  /** The log's last position before these events. */
  readonly after: number;
  /** For each event, or undefined for one that the log already had. */
  readonly positions: readonly (number | undefined)[];
}

export interface Transaction {
  readonly query: Query;
  insertEvents(events: readonly NewEvent[], receivedAt: number): Promise<Inserted>;
}

/** What differs between SQLite and PostgreSQL. */
export interface Database {
  /** For messages. It holds no password. */
  readonly name: string;
  /** SQL for the time in milliseconds, by a clock that all replicas share. */
  readonly now: string;
  readonly read: Query;
  /** As `read`, for a query that takes long and must hold up nothing else. */
  readonly scan: Query;
  /** Makes the scan under way fail. */
  stopScan(): void;
  /** Resolves once the work is durable. Writers take turns, across replicas, so positions commit in order. */
  write<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}
