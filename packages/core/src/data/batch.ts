import { type Cells, DecodedCells, gather, RawCells } from './cells.ts';
import type { Field } from './field.ts';
import type { Plain } from './plain.ts';
import type { Influence } from './provenance.ts';

export interface Column {
  readonly field: Field;
  readonly cells: Cells;
}

/** Where each row of a batch stood in its source, for messages. */
export interface RowPlaces {
  /** With a file, the numbers are its lines; without one, they count the source's rows from 1. */
  readonly file?: string;
  /** Set for a file that has no lines, and for a log's partition. */
  readonly unit?: 'row' | 'offset';
  readonly numbers: ArrayLike<number>;
  /** Set by whoever must later tell which of its rows an error is about. They follow the rows like `numbers`. */
  readonly serials?: ArrayLike<number>;
}

/** How far an incremental source has read. */
export interface Bookmark {
  /** What people see, such as the cursor's last value. */
  readonly value: Plain;
  /** Whatever else the source needs to go on exactly. */
  readonly context?: Plain;
}

/**
 * What a row of a change log does. An update may lack cells, which then keep their values, and a delete may have
 * only its key. A changed key is a delete and an insert.
 */
export const Operation = { insert: 0, update: 1, delete: 2 } as const;

/** Rows that a worker thread has read, transformed, and encoded as the sink would. */
export interface EncodedRows {
  readonly rowsRead: number;
  readonly rowCount: number;
  readonly valuesAdjusted: number;
  /** Valid until the next batch is read. */
  readonly parts: readonly Uint8Array[];
  /** In place of parts, for a format that stores columns. Only its writer knows their shape. */
  readonly pages?: unknown;
}

/** Some rows, as columns with unique names. Never changed: a transform returns another. */
export interface Batch {
  readonly columns: readonly Column[];
  readonly rowCount: number;
  readonly places: RowPlaces;
  readonly influences: readonly Influence[];
  /** From a change log: each row's `Operation`. They apply in order. */
  readonly operations?: ArrayLike<number>;
  /** These deletes only make way for the rows that follow, so no count includes them. */
  readonly makesWay?: boolean;
  /** Set by a step that cannot say where its fields come from. The origins then mean nothing. */
  readonly untracedBy?: string;
  /** From an incremental source: where to go on from after this batch. Valid until the next one is read. */
  readonly bookmark?: () => Bookmark;
  /** From a source that was given a `laneRecipe`: these rows stand in the batch's place, and it has none. */
  readonly encoded?: EncodedRows;
  /** For the payloads of dead letters: the letters as they were read, and whether the transforms are behind them. */
  readonly replay?: { readonly letters: Batch; readonly isTransformed: boolean };
  /** How the steps so far named its fields, for a masking step to follow. */
  readonly namings?: readonly Naming[];
}

export function sourceBatch(columns: readonly Column[], places: RowPlaces): Batch {
  return { columns, rowCount: places.numbers.length, places, influences: [] };
}

/** Fields without rows: how a source declares what it will send. */
export function emptyBatch(fields: readonly Field[]): Batch {
  return sourceBatch(
    fields.map((field) => ({ field, cells: new DecodedCells([]) })),
    { numbers: [] },
  );
}

/** These rows, in this order; a row may be named more than once. */
export function takeRows(batch: Batch, rows: ArrayLike<number>): Batch {
  return withRows(batch, rows, (cells) => cells.take(rows));
}

function withRows(batch: Batch, rows: ArrayLike<number>, cellsOf: (cells: Cells) => Cells): Batch {
  const { numbers, serials } = batch.places;
  return {
    ...batch,
    columns: batch.columns.map(({ field, cells }) => ({ field, cells: cellsOf(cells) })),
    rowCount: rows.length,
    operations: batch.operations && gather(batch.operations, rows),
    places: { ...batch.places, numbers: gather(numbers, rows), serials: serials && gather(serials, rows) },
  };
}

export function dropRows(batch: Batch, dropped: Pick<ReadonlySet<number>, 'size' | 'has'>): Batch {
  if (dropped.size === 0) return batch;
  const kept = [...Array(batch.rowCount).keys()].filter((row) => !dropped.has(row));
  return takeRows(batch, kept);
}

export function sliceRows(batch: Batch, start: number, end: number): Batch {
  const length = Math.min(end, batch.rowCount) - start;
  if (length === batch.rowCount) return batch;
  const rows: number[] = [];
  for (let row = start; row < start + length; row++) rows.push(row);
  return withRows(batch, rows, (cells) =>
    cells instanceof RawCells ? cells.slice(start, start + length) : cells.take(rows),
  );
}

export function findColumn(batch: Batch, name: string): Column | undefined {
  return batch.columns.find((column) => column.field.name === name);
}

/** The first row that has this column, or -1. A column may be absent from all the rows that are left. */
export function firstPresentRow(batch: Batch, column: Column): number {
  const row = column.cells.nextPresent(0);
  return row < batch.rowCount ? row : -1;
}

/** The columns that some row has. With no rows, all that were declared. */
export function presentColumns(batch: Batch): readonly Column[] {
  if (batch.rowCount === 0) return batch.columns;
  return batch.columns.filter((column) => firstPresentRow(batch, column) >= 0);
}

/** For a file whose first rows fix its columns: theirs, and those that inference saw in later rows. */
export function columnsToDeclare(batch: Batch): readonly Column[] {
  const present = new Set(presentColumns(batch));
  return batch.columns.filter((column) => present.has(column) || column.field.type.isInferred);
}

/** How one step named the fields that it made. */
export interface Naming {
  /** Each with the field that it came from, and the keys below that. */
  readonly fields?: readonly { readonly from: readonly string[]; readonly column: Column }[];
  /** Tells `from` by a field's name, without reading `fields`. Set if each name has only ever had one. */
  readonly fromOf?: (name: string) => readonly string[] | undefined;
  /** Those of the rows of these fields. */
  readonly places?: RowPlaces;
  /** The old and new names in its config, whether or not the batch has them. */
  readonly renames?: ReadonlyMap<string, string>;
  /** The fields that it left alone, each with the name that it would give to another spelling. */
  readonly lookalikes?: ReadonlyMap<string, string>;
  /** The keys that it made inside a field, each with the keys that it stands for. */
  readonly innerKeys?: ReadonlyMap<string, readonly string[]>;
}

export function withNaming(batch: Batch, naming: Naming): Batch {
  return { ...batch, namings: [...(batch.namings ?? []), naming] };
}
