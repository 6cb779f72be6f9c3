import type { Batch, LogLag, ProbeResult, ReadOptions, SourceTable } from '@faucet/core';
import type { Incremental } from '../incremental/options.ts';

export type TableName = Pick<SourceTable, 'schema' | 'name'>;

/** A table as the catalog has it now. The kit passes it back with `per_table`'s key in place of its own. */
export interface CatalogTable extends SourceTable {
  /** Short text that is stored in the bookmark. When it changes, the table is copied again, but see `keepsRows`. */
  readonly shape: string;
  /** Whether the rows are as they were under an earlier shape, but for new columns that are null in them. */
  keepsRows?(earlierShape: string): boolean;
  /** Whether it has any such new column. If unset, it may have. */
  addsColumns?(earlierShape: string): boolean;
  /** Whether the log can tell its changes apart by this key, which is not empty. If not, each run copies it. */
  isLogged(key: readonly string[]): boolean;
  /** Set by the kit: its key is `per_table`'s, and nothing in the database keeps that unique. */
  readonly mayRepeatKey?: boolean;
}

/** Says which tables are wanted. `defaultSchema` is what a pattern with no schema means. */
export type TableFilter = (table: TableName, defaultSchema: string | undefined) => boolean;

/** What a database gives the mirror kit. It connects on first use. `Row` is a row of its log, in any form. */
export interface MirrorDatabase<Table extends CatalogTable = CatalogTable, Row = unknown> {
  /** It is called again and again while a log is followed. It changes nothing. */
  listTables(isWanted: TableFilter, signal: AbortSignal): Promise<Table[]>;
  /** One consistent state of these tables. With `inLog`, it has a `position`. */
  snapshot(tables: readonly Table[], how: SnapshotRequest, signal: AbortSignal): Promise<Snapshot<Table>>;
  /** What a source of this one table with `incremental` gives: an empty batch, then batches with bookmarks. */
  readIncrement(
    table: Table,
    incremental: Incremental,
    signal: AbortSignal,
    options: ReadOptions,
  ): AsyncIterable<Batch>;
  /** The connection, and with `changes` the server's settings and the user's rights. The kit adds each table's `lacks`. */
  probe(signal: AbortSignal): AsyncIterable<ProbeResult>;
  /** Set with `changes: log`. */
  readonly log?: DatabaseLog<Table, Row>;
  /** Ends the connections that it kept between calls. It may be used again afterwards. */
  close(): Promise<void>;
}

export interface SnapshotRequest {
  readonly inLog: boolean;
  /** The most calls of `read` that will be under way at once. */
  readonly readers: number;
}

export interface Snapshot<Table extends CatalogTable = CatalogTable> {
  /** Those that were asked for, as they are in the snapshot. One that has gone is left out. */
  readonly tables: readonly Table[];
  /** It holds no transaction from this place in the log on, and all before it but those that it `lacks`. */
  readonly position?: string;
  /** For a database whose snapshots do not fall exactly between two commits in its log. */
  lacks?(transaction: LogTransaction): boolean;
  /** For one that cannot tell which it lacks: it has all before this place, and those since are applied to the copy. */
  readonly replayFrom?: string;
  /** How many calls of `read` it can serve at once, if fewer than were asked for. */
  readonly readers?: number;
  /** Batches with rows, in the table's fields. With `keys`, whose columns are the key's, only those rows. */
  read(
    table: Table,
    options?: Pick<ReadOptions, 'adjusted'> & { readonly keys?: Batch; takesBinary?(): Promise<boolean> },
  ): AsyncIterable<Batch>;
  /** Whether two rows have the same key, with no null in it. It takes a reader, as `read` does. */
  repeatsKey(table: Table): Promise<boolean>;
  /** Ends any read that is under way. Never throws. */
  close(): Promise<void>;
}

/** A place in a log, as it is stored. */
export interface LogPlace {
  readonly position: string;
  /** Which server's log it is, so that a position is never used in another's. */
  readonly origin: string;
}

export interface DatabaseLog<Table extends CatalogTable = CatalogTable, Row = unknown> {
  /**
   * With a stored place: gives it back, or throws `logGap` if the log no longer goes on from there. With none:
   * makes what a reader needs on the server, and gives the place from which the log is kept.
   */
  start(stored: LogPlace | undefined, signal: AbortSignal): Promise<LogPlace>;
  /** For a server that logs only the tables that it is told to: makes it these. It may change their shapes. */
  include?(tables: readonly Table[], signal: AbortSignal): Promise<void>;
  /** A position after every transaction that has committed. `read` must reach it with no further writes. */
  end(signal: AbortSignal): Promise<string>;
  /** Negative if the first position is the earlier. */
  compare(first: string, second: string): number;
  /**
   * Whole transactions in the order of their commits, without end: the kit stops when it has enough. Each step
   * gives what has arrived, up to about a megabyte. While nothing does, it gives a step every 100 ms,
   * which may be empty. A `ddl` event ends its step, and `tableOf` may answer differently after it.
   */
  read(request: LogRequest<Table>, signal: AbortSignal): AsyncIterable<readonly LogEvent<Table, Row>[]>;
  /** For a log that has one reader at a time: holds what it has now for a second one. */
  fork?(signal: AbortSignal): Promise<Pick<DatabaseLog<Table, Row>, 'read'> & { close(): Promise<void> }>;
  /** The rows as cells of the table's fields, in the snapshot's encoding. A cell that the log left out is absent. */
  batchOf(table: Table, rows: readonly Row[], options: Pick<ReadOptions, 'adjusted'>): Batch;
  /** For a log that leaves large cells out of an update: gives each change's `after` with them read from the table. */
  fill?(table: Table, changes: readonly RowChange<Table, Row>[], signal: AbortSignal): Promise<Filled<Row>>;
  /** All before this position is stored. It may be called while `read` is suspended, or after it has ended. */
  acknowledge?(position: string): Promise<void>;
  lag(position: string | undefined, signal: AbortSignal): Promise<LogLag>;
  /** Removes what `start` and `include` made, and names each thing. */
  release(signal: AbortSignal): Promise<readonly string[]>;
}

export interface LogRequest<Table> {
  readonly from: string;
  /** Undefined for a table whose changes are not wanted. */
  tableOf(name: TableName): Table | undefined;
}

export interface Filled<Row> {
  /** For the first few changes, and at least one. Undefined for a row that has gone since. */
  readonly rows: readonly (Row | undefined)[];
  /** Set if some row has changed since: the position by which the log has all that was read. */
  readonly aheadTo?: string;
}

export interface LogTransaction {
  readonly id: number | string;
  /** Where it commits, and when, in milliseconds since 1970. A change feed shows both. */
  readonly position: string;
  readonly time: number;
}

/** An insert has `after`, a delete `before`, and an update `after` and whatever the log has of `before`. */
export interface RowChange<Table, Row> {
  readonly kind: 'insert' | 'update' | 'delete';
  readonly table: Table;
  readonly transaction: LogTransaction;
  readonly before?: Row;
  readonly after?: Row;
  /** An update that changes a column of `table.key`. It has `before`. */
  readonly movesKey?: boolean;
  /** `after` lacks cells that did not change. */
  readonly isPartial?: boolean;
  /** `after` lacks cells that may have changed, so it is of no use without `fill`. */
  readonly needsFill?: boolean;
  /** About how much memory the rows hold. */
  readonly bytes: number;
}

export type LogEvent<Table = CatalogTable, Row = unknown> =
  | RowChange<Table, Row>
  | { readonly kind: 'truncate'; readonly table: Table; readonly transaction: LogTransaction }
  /** Between transactions: all before this position have been given, and a read from it gives the rest. */
  | { readonly kind: 'position'; readonly position: string }
  /**
   * The catalog may have changed, so the kit lists the tables again. `recopy` names tables whose rows changed
   * in a way that neither the log nor their shapes may show, or whose rows in the log do not fit their fields.
   */
  | { readonly kind: 'ddl'; readonly recopy?: readonly Table[] };
