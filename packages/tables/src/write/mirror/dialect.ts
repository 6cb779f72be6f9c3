// What a database gives to the kit so that one load can take many tables. The kit decides, and these operations do it.
import type { Batch, Field, LoadOptions, StateChange } from '@faucet/core';
import type { ColumnChange, Table, TableColumns, TableDialect, TableSession } from '../dialect.ts';
import type { InvalidValues } from '../fit-values.ts';

/**
 * Rows that one statement can take. Each field has the name of its column, no cell is absent, and no key comes twice.
 * `update` and `delete` pass over a row that the table lacks. With no key, `delete` takes one equal row for each.
 */
export interface Step {
  readonly action: 'insert' | 'upsert' | 'update' | 'delete';
  readonly batch: Batch;
}

export interface MirrorTarget {
  readonly name: string;
  /** What messages call it. */
  readonly label: string;
}

/** How a table's rows are told apart, and what becomes of a value that does not fit. */
export interface RowRules {
  readonly key: readonly string[];
  readonly invalidValues: InvalidValues;
}

/** One table's part in a load. Its operations take effect in the order of their calls. */
export interface MirrorTable<Type> {
  readonly existing: Table<Type> | undefined;
  /** Called before all else, if at all: the table may be loaded in a transaction of its own. */
  standAlone?(): Promise<void>;
  /** `create` and `alter` give the columns as the database now has them. */
  create(columns: TableColumns<Type>, key: readonly string[]): Promise<TableColumns<Type>>;
  /** A `retype` converts the values that are there, or fails, unless the table `isEmpty`. */
  alter(
    changes: readonly ColumnChange<Type>[],
    columns: TableColumns<Type>,
    isEmpty: boolean,
  ): Promise<TableColumns<Type>>;
  /** Gives a table that was just emptied another primary key. */
  rekey?(key: readonly string[]): Promise<TableColumns<Type>>;
  /** Deletes every row, and no row of another table. */
  empty(): Promise<void>;
  /** Sets a timestamp column to this instant wherever it is null. */
  stamp(column: string, at: string): Promise<void>;
  /** A RowError leaves none of the rows. */
  apply(steps: readonly Step[], rules: RowRules): Promise<void>;
  /** As `apply`, and a row that the server refuses also leaves none of them. It is slower. */
  applyOrUndo?(steps: readonly Step[], rules: RowRules): Promise<void>;
  /** Whether inserts of these fields, named as its columns, are faster in their system's binary form. */
  takesBinary?(fields: readonly Field[]): Promise<boolean>;
  /** Whether it has no rows. It may say no without looking, unless the table could have been truncated. */
  isEmptied?(): Promise<boolean>;
  /** No more rows of the copy will come, so this is the time to build what is faster to build late. */
  copied?(): Promise<void>;
}

/** One load. Its errors are FaucetErrors. */
export interface MirrorSession<Type> extends Pick<TableSession<Type>, 'typePicker' | 'widerType'> {
  isSameType(one: Type, other: Type): boolean;
  /** Whether a column can go from one type to the other with no change to any value. */
  widens(from: Type, to: Type): boolean;
  table(target: MirrorTarget): Promise<MirrorTable<Type>>;
  /** Commits every table, with the state. Throws `stateHasMoved` unless `state.previous` is stored. */
  commit(state?: StateChange): Promise<void>;
  /** Takes back all that is not committed. Never throws. */
  abort(): Promise<void>;
}

export interface MirrorDialect<Type> extends Pick<TableDialect<Type>, 'ignoresCase' | 'checkNames'> {
  /** Whether the schema, database or dataset is there. */
  exists(signal: AbortSignal): Promise<boolean>;
  /** Throws unless the user may make it. */
  checkMayCreate?(signal: AbortSignal): Promise<void>;
  /** Makes the schema if it is missing and `create_table` allows. Aborting the signal ends the session. */
  begin(signal: AbortSignal, options: LoadOptions): Promise<MirrorSession<Type>>;
  /** Lets go of what was kept for the next load. Never throws. */
  close?(): Promise<void>;
}
