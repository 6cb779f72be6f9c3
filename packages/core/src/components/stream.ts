import type { Batch, Bookmark, EncodedRows } from '../data/batch.ts';
import type { Field } from '../data/field.ts';
import type { CursorOptions } from './cursor-options.ts';
import type { DatasetAddress, SourceDataset } from './dataset.ts';
import type { ProbeResult } from './probe.ts';

/** One table, topic or set of files of a source. */
export interface Stream {
  /** Unique in its source. A table's is the name that `tables` and `per_table` match, such as `public.orders`. */
  readonly id: string;
  readonly dataset: DatasetAddress;
  /** Set by a source that has `tables`. */
  readonly table?: SourceTable;
}

/** A table as the catalog has it. */
export interface SourceTable {
  readonly schema?: string;
  readonly name: string;
  /** Its names in basic and in full lineage: those that a pipeline of this table alone has. */
  readonly uri: string;
  readonly dataset: SourceDataset;
  readonly fields: readonly Field[];
  /** The columns that tell its rows apart, if any do. The runtime puts `per_table`'s in their place. */
  readonly key: readonly string[];
  /** Those that hold for every row at every moment. Where the database can tell, one that is made again has another `id`. */
  readonly uniqueIndexes?: readonly { readonly id: string; readonly columns: readonly string[] }[];
  /** Set by the runtime: its `incremental` block under `per_table`. */
  readonly incremental?: CursorOptions;
  /** What it lacks, such as a key or a right. A `fail` stops a run before it changes anything. */
  readonly lacks: readonly ProbeResult[];
}

/** The id of the index that keeps these columns unique, which is empty for the table's own key. Undefined if none does. */
export function uniqueBy(table: SourceTable, columns: readonly string[]): string | undefined {
  return [{ id: '', columns: table.key }, ...(table.uniqueIndexes ?? [])].find(
    (index) => index.columns.length > 0 && index.columns.every((name) => columns.includes(name)),
  )?.id;
}

/** What a source sends. A stream's `schema` comes before its rows, and gives the fields that are known in advance. */
export type SourceMessage =
  | { readonly kind: 'schema'; readonly stream: string; readonly fields: readonly Field[] }
  | { readonly kind: 'rows'; readonly stream: string; readonly batch: Batch }
  | { readonly kind: 'encoded'; readonly stream: string; readonly rows: EncodedRows }
  | Checkpoint
  | TableMessage;

/** What a source of tables sends besides. There a `schema` comes again when a table's columns have changed. */
export type TableMessage =
  /** A table that has appeared since `discover`. */
  | { readonly kind: 'stream'; readonly stream: Stream }
  | ({ readonly kind: 'truncate'; readonly stream: string } & Truncation)
  /** The copy that a `truncate` began is whole. Changes may follow. */
  | { readonly kind: 'copied'; readonly stream: string };

/** Takes away all of a table's rows so far. */
export interface Truncation {
  /** The table's rows follow, with distinct keys and no operations, and then `copied`. No checkpoint falls between. */
  readonly startsCopy: boolean;
  /** The copy may commit a moment before the rest of its load, so a sink can give it a connection of its own. */
  readonly standsAlone: boolean;
}

/** A place where a load may commit. */
export interface Checkpoint {
  readonly kind: 'checkpoint';
  /** Covers all rows so far, of every stream. It may be worked out on use, so it holds only while no message follows. */
  readonly bookmark: Bookmark;
  /** Commit here, however few rows have come: a copy has ended, or the log has nothing more for now. */
  readonly isDue?: boolean;
}
