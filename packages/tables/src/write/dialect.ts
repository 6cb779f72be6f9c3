// What a database gives to the table kit. The kit decides what happens to a table, and these operations do it.
import type {
  Batch,
  Column,
  Field,
  FieldType,
  LoadOptions,
  Savepoints,
  SqlName,
  StateChange,
  TypeKind,
  Value,
  WantedStates,
} from '@faucet/core';
import type { InvalidValues } from './fit-values.ts';
import type { TableOptions } from './write-options.ts';

export type Present = Exclude<Value, null>;

export interface ColumnType {
  /** As it is written in CREATE TABLE. */
  readonly sql: string;
  readonly kind: TypeKind;
}

export interface TableColumn<Type = ColumnType> {
  readonly name: string;
  readonly type: Type;
  /** Whether leaving it out of a row may store something other than NULL. */
  readonly hasDefault: boolean;
  readonly isGenerated: boolean;
  /** NOT NULL, and free to be otherwise: not part of the primary key. */
  readonly isRequired: boolean;
}

/** Columns by name, in the table's order. */
export type TableColumns<Type = ColumnType> = ReadonlyMap<string, TableColumn<Type>>;

export interface Table<Type = ColumnType> {
  readonly columns: TableColumns<Type>;
  /** The unique indexes on whole columns and all rows. Unset if an upsert needs none, or they cannot be listed. */
  readonly uniqueKeys?: readonly (readonly string[])[];
  /** It was made without a schema, so a load gives it columns as it would a new table. */
  readonly isSchemaless?: boolean;
  /** Why it cannot be loaded, and the cure. */
  readonly unloadable?: { readonly problem: string; readonly hint: string };
}

export interface ColumnChange<Type = ColumnType> {
  /** `retype` is for a column that this load added. */
  readonly action: 'add' | 'retype' | 'widen' | 'relax';
  readonly column: TableColumn<Type>;
  /** The type before a `retype`. */
  readonly from?: Type;
}

/** A field of one batch. `values` decodes the cells that will be stored, less the nulls. */
export interface FieldValues extends Column {
  values(): readonly Present[];
}

/** Picks a new column's type from one batch. `next` picks from the next batch, and remembers this one. */
export type TypePicker<Type> = (given: FieldValues) => Promise<{ type: Type; next: TypePicker<Type> }>;

/** Rows for a table. Each field has the name of its column, and no row lacks its key. */
export interface Rows {
  readonly batch: Batch;
  /** Whether a row deletes its key instead of being stored. */
  isDeletion(row: number): boolean;
  /** The batch has one field, which holds whole records. */
  readonly isPacked?: boolean;
}

/** One table's part in a load. */
export interface LoadTarget<Type>
  extends Pick<LoadOptions, 'commitsState' | 'hasRejected' | 'failsOnBadRow' | 'reloads'> {
  readonly name: SqlName;
  readonly existing: Table<Type> | undefined;
  /** With no key, rows are inserted. With one they are merged in order, and a field that a row lacks keeps its value. */
  readonly key: readonly string[];
  /** The commit takes away every row that was there. */
  readonly replaces: boolean;
  /** Whether columns may be added or changed. */
  readonly mayAlter: boolean;
  readonly invalidValues: InvalidValues;
  /** Awaits a statement that has to wait for the table's readers. */
  afterReaders(statement: Promise<unknown>): Promise<unknown>;
}

/** Sends one table's rows, in the database's fastest way. Nobody sees them before the session commits. */
export interface RowLoader<Type> {
  /** `create` and `alter` give the columns as the database now has them. */
  create(columns: TableColumns<Type>): Promise<TableColumns<Type>>;
  alter(changes: readonly ColumnChange<Type>[], columns: TableColumns<Type>): Promise<TableColumns<Type>>;
  /**
   * Checks rows against the planned columns, and gives the function that sends them once the table has those
   * columns. So a batch that is refused changes no column. Without `savepoints`, a RowError from either leaves no row.
   */
  encode(rows: Rows, columns: TableColumns<Type>): () => Promise<void>;
  /** Called before the commit, with the columns that rows gave values for. */
  finish?(loaded: ReadonlySet<string>): Promise<void>;
  readonly savepoints?: Savepoints;
  /** Rows that a later one with the same key replaced. It is read after the commit. */
  readonly rowsCollapsed?: number;
}

/** One row's key and cursor, in the forms that their columns store. */
export interface Sought<Stored> {
  readonly key: readonly Stored[];
  readonly cursor: Stored | null;
}

/** The columns by which dead letters are looked for in a table. */
export interface SearchTarget<Type> {
  readonly name: SqlName;
  readonly columns: readonly TableColumn<Type>[];
  readonly key: readonly TableColumn<Type>[];
  readonly cursor: TableColumn<Type> | undefined;
}

export interface TableSearch<Type, Stored = unknown> {
  readonly rowsInQuery?: number;
  /** Throws Unfit. */
  store(column: TableColumn<Type>, value: Present, from: FieldType): Stored | null;
  /** For each row found: its index among those sought, -1, 1 or null for an older, newer or other cursor, and its columns. */
  select(sought: readonly Sought<Stored>[]): Promise<readonly (readonly unknown[])[] | 'refused'>;
}

export interface TableScan {
  readonly fields: readonly Field[];
  batches(): AsyncIterable<Batch>;
}

/** What a load will do to a table, for a check of the user's rights. */
export interface Intent<Type> {
  readonly name: SqlName;
  /** Undefined if the load will create the table. */
  readonly existing: Table<Type> | undefined;
  readonly actions: readonly ('insert' | 'update' | 'delete')[];
  readonly isKeyed: boolean;
  readonly columns: readonly string[];
}

/** The table faucet_bookmarks, beside the tables that are loaded. It may be missing. */
export interface BookmarkTable {
  /** Waits for any commit under way, even that of a killed run. */
  read(key: string): Promise<string | undefined>;
  /** It may leave out those that are not `wanted`. */
  list(prefix: string, wanted?: WantedStates): Promise<ReadonlyMap<string, string>>;
  /** Takes effect at once. */
  clear(key: string): Promise<void>;
  /** Says what the user may do with it, or throws. */
  checkRights(): Promise<string>;
}

/** One connection. In a load it is one transaction, in which each table has a loader. Its errors are FaucetErrors. */
export interface TableSession<Type> {
  readonly bookmarks: BookmarkTable;
  /** Says what it is connected to. */
  about(): Promise<string>;
  describe(name: SqlName): Promise<Table<Type> | undefined>;
  /** The tables with this name in any case. For a database that changes the case of an unquoted name. */
  namesLike?(name: SqlName): Promise<readonly string[]>;
  hasRows(name: SqlName): Promise<boolean>;
  search(target: SearchTarget<Type>): TableSearch<Type>;
  /** These columns of every row. The rows are read only if `batches` is called. */
  scan(name: SqlName, columns: readonly string[]): Promise<TableScan>;
  /** After `reserve`: waits for the table's other writers, and holds them off until the session ends. */
  lockOutWriters?(name: SqlName): Promise<void>;
  /** For reading table after table on one connection. `end` rolls back, and is false if that cannot be done. */
  readonly reuse?: { end(): Promise<boolean>; begin(): Promise<void> };
  /** Says what the user may do, or throws. */
  checkRights(intent: Intent<Type>): Promise<string>;
  /** For a new column. `keyWidth` is the size of the key that it is in, or 0. */
  typePicker(keyWidth: number): TypePicker<Type>;
  /** The narrowest type that the column can become and that holds these values, if it needs one. */
  widerType(type: Type, given: FieldValues): Type | undefined;
  /** As `describe`, for a load. If the table is missing, this session gets the sole right to create it. */
  reserve(
    name: SqlName,
    load: Pick<LoadOptions, 'replaces' | 'commitsState'>,
  ): Promise<Table<Type> | undefined>;
  loader(target: LoadTarget<Type>): Promise<RowLoader<Type>>;
  /** Commits the rows of every loader, with the state. Throws `stateHasMoved` unless `state.previous` is stored. */
  commit(state?: StateChange): Promise<void>;
  /** Takes back all that is not committed. Never throws. */
  close(): Promise<void>;
}

export interface NameRules {
  /** Two names that differ only in case are one column. */
  readonly ignoresCase: boolean;
  /** A field may not change its case from one batch to the next. */
  readonly refusesRespelling?: boolean;
}

export interface TableDialect<Type = ColumnType> extends NameRules {
  /** What the database calls NOT NULL, if not that. */
  readonly notNull?: string;
  /** Throws unless a new table or new columns can have these names. */
  checkNames(names: readonly string[], of: 'table' | 'column'): void;
  /** Only a `write` session changes anything. `doing` starts each error's message. Aborting the signal closes it. */
  connect(
    access: 'write' | 'inspect' | 'probe',
    doing: string,
    signal: AbortSignal,
  ): Promise<TableSession<Type>>;
}

/** A sink's options, and the table that they name. */
export interface TableSettings extends TableOptions {
  readonly table: SqlName;
  /** What messages call the table. */
  readonly label: string;
}

export function writingTo({ label }: Pick<TableSettings, 'label'>): string {
  return `cannot write to the table ${label}`;
}

/** Does some work in a session, and closes it. */
export async function during<Session extends { close(): Promise<void> }, Result>(
  opening: Promise<Session>,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const session = await opening;
  try {
    return await work(session);
  } finally {
    await session.close();
  }
}
