import {
  type Batch,
  ByteWriter,
  type Cells,
  type Column,
  type CopyTarget,
  RawCells,
  type RowPlaces,
  rowError,
  type Value,
} from '@faucet/core';
import { Unfit } from '@faucet/core/fit/unfit.ts';
import { ColumnWriter, type ValueWriter } from '@faucet/files/bytes/column-writer.ts';
import { plainSpellingOf } from '../types/plain-spellings.ts';
import { textForColumn } from '../types/to-text.ts';
import type { DuckType } from '../types/type.ts';

/** The start offset of a NULL. */
export const NULL_CELL = -1;

/** A column of a table. It takes the batch's field of the same name, and NULL where a row lacks that. */
export interface TargetColumn {
  readonly name: string;
  readonly type: DuckType;
}

export interface CellPlace {
  readonly places: RowPlaces;
  readonly row: number;
  readonly column: string;
}

/** Gives what to store in place of a value that its column would not hold as it is, or throws. */
export type OnUnfit = (unfit: Unfit, value: Value, place: CellPlace) => Value;

/** Rows as text that DuckDB casts exactly. */
export interface EncodedRows {
  readonly rowCount: number;
  readonly text: ByteWriter;
  /** For each column, a start and an end offset into the text for each row. */
  readonly bounds: readonly Int32Array[];
}

const MOST_SPARE_BYTES = 4 * 2 ** 20;
let spareText: ByteWriter | undefined;

/** Lets the next rows use the memory of these, which must not be used again. It saves much garbage collection. */
export function recycle({ text }: EncodedRows): void {
  text.length = 0;
  if (text.capacity <= MOST_SPARE_BYTES) spareText = text;
}

const refuse: OnUnfit = ({ problem, kind }, value, place) => {
  throw rowError('VALUE_REJECTED', { ...place, value, problem, kind });
};

/** Touches no database. By default, it throws a RowError for a value that its column would refuse or change. */
export function encodeRows(batch: Batch, columns: readonly TargetColumn[], onUnfit = refuse): EncodedRows {
  const { rowCount, places } = batch;
  const byName = new Map(batch.columns.map((column) => [column.field.name, column]));
  const text = spareText ?? new ByteWriter(16 * rowCount * columns.length);
  spareText = undefined;
  const all = new Int32Array(2 * rowCount * columns.length);
  const bounds = columns.map(({ name, type }, index) => {
    const own = all.subarray(2 * rowCount * index, 2 * rowCount * (index + 1));
    const column = byName.get(name);
    if (column === undefined) own.fill(NULL_CELL);
    else encodeColumn(text, own, column, type, places, onUnfit);
    return own;
  });
  return { rowCount, text, bounds };
}

function encodeColumn(
  text: ByteWriter,
  bounds: Int32Array,
  { field, cells }: Column,
  type: DuckType,
  places: RowPlaces,
  onUnfit: OnUnfit,
): void {
  let nullRow = -1;
  const writeValue: ValueWriter = (out, value, row) => {
    let spelt: string | null;
    try {
      spelt = textForColumn(value, field.type, type);
    } catch (thrown) {
      if (!(thrown instanceof Unfit)) throw thrown;
      spelt = textForColumn(onUnfit(thrown, value, { places, row, column: field.name }), field.type, type);
    }
    if (value === null && type.name === 'JSON' && isJsonNull(cells, row)) spelt = 'null';
    if (spelt === null) nullRow = row;
    else out.text(spelt);
  };
  const check = plainSpellingOf(field.type, type);
  const target: CopyTarget = type.name === 'JSON' ? 'json' : 'text';
  const writer = new ColumnWriter(
    cells,
    check || type.name === 'VARCHAR' ? target : undefined,
    writeValue,
    '',
    check,
  );
  for (let row = 0; 2 * row < bounds.length; row++) {
    const start = text.length;
    bounds[2 * row] = writer.write(text, row) && nullRow !== row ? start : NULL_CELL;
    bounds[2 * row + 1] = text.length;
  }
}

/** Of a cell whose value is null. */
function isJsonNull(cells: Cells, row: number): boolean {
  if (!(cells instanceof RawCells)) return false;
  const { encoding, chunk, bounds } = cells;
  return encoding.isSqlNull?.(chunk.bytes, bounds[2 * row]!, bounds[2 * row + 1]!) === false;
}

/** Adds texts that need no check to the rows' text, and gives their bounds as one more column. */
export function textColumn({ text }: EncodedRows, cells: readonly string[]): Int32Array {
  const bounds = new Int32Array(2 * cells.length);
  for (let row = 0, start = 0; row < cells.length; row++) {
    if (row === 0 || cells[row] !== cells[row - 1]) {
      start = text.length;
      text.text(cells[row]!);
    }
    bounds[2 * row] = start;
    bounds[2 * row + 1] = text.length;
  }
  return bounds;
}
