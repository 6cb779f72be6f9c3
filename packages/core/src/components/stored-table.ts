import type { Batch, Column } from '../data/batch.ts';
import type { Field } from '../data/field.ts';
import type { StateChange } from './sink.ts';

/** A column of a table, with some rows' values for it. */
export interface ComparedColumn extends Column {
  /** Text that two cells share exactly when the column stores them alike. Throws a RowError if it cannot hold this one. */
  form(row: number): string | null;
  /** The cells are raw, and spelt as the table itself would send them, so equal bytes are equal values. */
  readonly isVerbatim: boolean;
  /** The server may store another spelling, so forms that differ prove nothing. */
  readonly mayBeRespelt: boolean;
}

/** What a load would make of a batch. */
export interface PlacedBatch {
  readonly columns: readonly ComparedColumn[];
  /** The fields that the table has no column for. */
  readonly unplaced: readonly string[];
  isDeletion(row: number): boolean;
}

/** Holds the table's writers off until it ends, where the database has locks. */
export interface Repair {
  /** Rows as a load would be given them. */
  upsert(batch: Batch): Promise<void>;
  /** Keys as `read` gave them. */
  delete(keys: Batch): Promise<void>;
  commit(state?: StateChange): Promise<void>;
  /** Takes back all that is not committed. Never throws. */
  close(): Promise<void>;
}

/** A connection that the tables of one sink use in turn. Whoever holds the list of them closes those left in it. */
export interface IdleConnection {
  close(): Promise<void>;
}

/** A sink's table, for comparing with its source. Only `repair` changes it. */
export interface StoredTable {
  /** All but those that the table computes. */
  readonly fields: readonly Field[];
  /** The columns in which a row that lacks the field may have a value all the same. */
  readonly defaulted: ReadonlySet<string>;
  /** The sink's key, if it has one, and then the table's unique ones. */
  readonly keys: readonly (readonly string[])[];
  readonly hasLocks: boolean;
  /** It is known to be a table, not a view, whose name is spelt as in the config. */
  readonly isAsNamed: boolean;
  /** The column that a field goes to. */
  columnOf(field: string): string;
  place(batch: Batch): PlacedBatch;
  /** These columns of every row that is not soft-deleted, from one snapshot. */
  read(columns: readonly string[]): AsyncIterable<{ batch: Batch; columns: readonly ComparedColumn[] }>;
  repair(key: readonly string[]): Promise<Repair>;
}
