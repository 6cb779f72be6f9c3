import type {
  CatalogRelation,
  DatasetAddress,
  Field,
  FieldType,
  SqlDialect,
  SqlName,
  Value,
} from '@faucet/core';
import type { Activity, Waiting } from '../incremental/open-transactions.ts';
import type { Lookback } from '../incremental/options.ts';
import type * as kit from '../write/dialect.ts';
import type { EncodedColumn } from '../write/fit-values.ts';
import type { BulkColumn } from './bulk/bulk-column.ts';
import type { ColumnType, PlainSpelling, ResultColumn, Stored, TableColumn } from './bulk/columns.ts';
import type { ResultRows } from './bulk/result-rows.ts';
import type { Increment } from './increment.ts';

export type { ColumnType, PlainSpelling, ResultColumn, Stored, TableColumn };
export type Present = kit.Present;
export type Row = readonly unknown[];

export interface BoundSql {
  readonly sql: string;
  /** One for each `?`. */
  readonly values: readonly Value[];
}

/** Calls `sent` once the database needs no more of this thread, and says whether it took every row as it was. */
export type BulkLoad = (sent: () => void) => Promise<boolean>;

/** A write's rows as lines of text, which may share a load with those of the next writes. */
export interface BulkLines {
  readonly format: LineFormat;
  readonly lines: Buffer;
}

export interface LineFormat {
  /** Lines may share a load if this is the same. */
  readonly statement: string;
  /** The lines must stay as they are until it ends. */
  loadOf(lines: Buffer, rowCount: number): BulkLoad;
  /** Reads them back, for INSERT. */
  decode(lines: Buffer): EncodedColumn<Stored>[];
}

export type TableColumns = kit.TableColumns<ColumnType>;
export type ColumnChange = kit.ColumnChange<ColumnType>;

export interface Table extends kit.Table<ColumnType> {
  readonly relation: CatalogRelation;
}

/** A type that a new column may be given, as long as it suits every value so far. */
export interface Candidate {
  readonly type: ColumnType;
  suits(value: Present, from: FieldType): boolean;
}

export interface Reference {
  readonly child: SqlName;
  readonly parent: SqlName;
  readonly pairs: readonly (readonly [child: string, parent: string])[];
}

/** How to read by a cursor column. Each is a piece of SQL. */
export interface CursorSql {
  readonly order: string;
  readonly isMissing: string;
  from(start: string): BoundSql;
}

export interface ResultQuery extends BoundSql {
  /** Set if the query is plain columns of every row of this table or view, which an engine may have a faster way to read. */
  readonly table?: SqlName;
  /** The columns by the catalog, where that knows more of them than the result does. */
  readonly columns?: readonly ResultColumn[];
}

/** What differs between engines in the text of a load. */
export interface Dialect {
  /** A change to a table's shape commits the rows before it. */
  readonly ddlCommits: boolean;
  /** The start of an INSERT that fails on a conflict. */
  readonly insert: string;
  /** The end of one for a row with no field. */
  readonly defaultRow: string;
  /** What makes a SELECT wait for a commit that is under way. */
  readonly latest: string;
  readonly bookmarkColumns: string;
  /** The SQL that stands for a value. It may add the value to those that are bound. */
  placeholder(value: Stored, bound: Stored[]): string;
  /** The clause that makes an INSERT an upsert. It fails on a conflict with any other key. Names are quoted. */
  onConflict(key: readonly string[], updated: readonly string[]): string;
  /** In order of preference; the last suits everything. `keyWidth` is the size of the key that the field is in, or 0. */
  candidatesFor(type: FieldType, keyWidth: number): readonly Candidate[];
  /** Each holds all that the ones before it do. */
  widerThan(type: ColumnType): readonly ColumnType[];
  /** A query for the names of a table's primary key. */
  primaryKey(table: SqlName): BoundSql;
}

/** One connection. Its errors are FaucetErrors, and VALUE_REJECTED leaves its transaction open. */
export interface Session {
  readonly dialect: Dialect;
  /** Says what it is connected to. */
  about(): Promise<string>;
  /** The same under every name of the server, or every path to the file. */
  serverId(): Promise<string>;
  describe(table: SqlName): Promise<Table | undefined>;
  /** For small results. */
  rows(sql: string, values?: readonly Value[]): Promise<Row[]>;
  /** Prepares a statement, which checks its names and the user's rights, and does not run it. */
  fieldsOf(query: BoundSql): Promise<Field[]>;
  /** Gives the result to `rows`, and pauses now and then for their batches to be taken. */
  stream(query: ResultQuery, rows: ResultRows): AsyncIterable<void>;
  cursor(field: Field, lookback: Lookback | undefined): CursorSql;
  /** Begins a transaction, for reading from one snapshot or for a load. */
  begin(): Promise<void>;
  /** In place of `begin`, where several transactions can write at once: also says which were under way. */
  beginIncrement?(increment: Increment, waiting: Waiting, connect: () => Promise<Session>): Promise<Activity>;
  /** Gives how many rows it matched. */
  run(sql: string, bound?: readonly Stored[]): Promise<number>;
  /** Encodes rows for the engine's fastest way to append them, unless that cannot take these. The table is quoted. */
  bulkLoad(
    table: string,
    all: TableColumns,
    columns: readonly BulkColumn[],
    rowCount: number,
  ): BulkLoad | BulkLines | undefined;
  /** Begins a load, and gives the table or else the sole right to create it. */
  reserve(table: SqlName, overwrites: boolean): Promise<Table | undefined>;
  create(table: SqlName, columns: TableColumns, key: readonly string[]): Promise<void>;
  alter(table: SqlName, changes: readonly ColumnChange[]): Promise<void>;
  /** Deletes every row, and no row of another table. Gives the foreign keys that went unchecked. */
  empty(table: SqlName): Promise<readonly Reference[]>;
  commit(): Promise<void>;
  /** Takes back all that is not committed. Never throws. */
  close(): Promise<void>;
}

/** `inspect` is for a sink's destination, which may not exist yet, and changes nothing. */
export type Access = 'read' | 'write' | 'inspect';

/** `doing` starts the message of each error. Aborting the signal closes the session. */
export type Connect = (access: Access, doing: string, signal: AbortSignal) => Promise<Session>;

/** A configured database, as far as it is known with no connection. Only `id` may hold a secret. */
export interface Database {
  readonly dialect: SqlDialect;
  /** What messages call it. */
  readonly label: string;
  /** The start of a name in basic lineage. */
  readonly uri: string;
  readonly address: Pick<DatasetAddress, 'namespace' | 'uri'>;
  /** What a query that cannot be traced is named after. */
  readonly name: string;
  /** The same for two spellings of one table. */
  id(table: SqlName): string;
  /** A table as a config writes it. */
  tableOf(written: string): SqlName;
  /** A table's name in the namespace. */
  nameOf(table: SqlName): string;
  /** What a name must be, if this one is not. */
  nameRule(name: string): string | undefined;
  /** Where a database can be scanned: a query for the schema and name of each of its tables and views. */
  readonly listing?: string;
  /** A query that gives a row for each trigger of the table with this schema and name. */
  readonly triggers: string;
  readonly connect: Connect;
}

export function addressOf({ address }: Database, maxConnections: number): DatasetAddress {
  return { ...address, connects: maxConnections > 1 ? 'anytime' : 'afterRun' };
}
