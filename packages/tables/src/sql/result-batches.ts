import {
  ANY,
  type Batch,
  type Column,
  DecodedCells,
  type FieldType,
  MemoryBudget,
  Numeral,
  rowError,
  sourceBatch,
  textOf,
  type Value,
} from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import { fitsDouble, SAFE_DIGITS } from '@faucet/core/fit/number-fit.ts';
import { base64In, jsonIn, numberIn } from '@faucet/core/fit/typed-text.ts';
import { Unfit, UnfitCharacters } from '@faucet/core/fit/unfit.ts';
import { MOST_CELLS_IN_BATCH, recordTooLarge } from '@faucet/files/bytes/scan-batches.ts';
import type { Candidate, ColumnType, Present, RawRows, ResultColumn, Row } from './engine.ts';

const MOST_BYTES_IN_BATCH = 4 * 1024 * 1024;
const MOST_BYTES_IN_CODE_UNIT = 3;

export type ResultSettings = ReadLimits & { readonly on_invalid_value: 'error' | 'null' };

/** Counts a code unit of text as a byte, unless `isExact`. */
export function sizeOf(row: Row, isExact = false): number {
  let size = 0;
  for (const cell of row) {
    if (typeof cell === 'string') size += isExact ? Buffer.byteLength(cell) : cell.length;
    else if (cell instanceof Uint8Array) size += cell.length;
  }
  return size;
}

/** A cell that is undefined is absent. `rowsRead` came before these. */
export function decodeRows(
  { rows, columns }: RawRows,
  rowsRead: number,
  settings: ResultSettings,
  adjusted?: () => void,
): Batch {
  const places = { numbers: rows.map((_, index) => rowsRead + index + 1) };
  const budget = new MemoryBudget(`the JSON values of rows ${rowsRead + 1} to ${rowsRead + rows.length}`);

  function decode(column: ResultColumn, index: number): Column {
    const { field, isTyped } = column;
    const values = rows.map((cells, row): Value | undefined => {
      try {
        if (cells[index] === null || cells[index] === undefined) return cells[index] as null | undefined;
        const value = column.decode(cells[index] as never);
        if (field.type.kind === 'json') budget.spendOnParsed(value, sizeOf([cells[index]] as Row));
        return value;
      } catch (thrown) {
        if (!(thrown instanceof Unfit)) throw thrown;
        if (settings.on_invalid_value === 'error')
          throw rowError('BAD_INPUT', { places, row, column: field.name, ...thrown });
        adjusted?.();
        return null;
      }
    });
    const keepsType =
      isTyped === undefined ||
      values.every((value) => value === null || value === undefined || isTyped(value));
    return { field: keepsType ? field : { ...field, type: ANY }, cells: new DecodedCells(values) };
  }

  return sourceBatch(columns.map(decode), places);
}

/** A driver's rows as batches that are bounded in rows and in bytes. */
export async function* resultBatches(
  arrivals: AsyncIterable<RawRows>,
  settings: ResultSettings,
  adjusted?: () => void,
): AsyncGenerator<Batch> {
  const limit = settings.max_record_bytes;
  let columns: readonly ResultColumn[] = [];
  let rows: Row[] = [];
  let [bytes, rowsRead] = [0, 0];

  function take(): Batch {
    const batch = decodeRows({ rows, columns }, rowsRead, settings, adjusted);
    rowsRead += rows.length;
    [rows, bytes] = [[], 0];
    return batch;
  }

  for await (const arrived of arrivals) {
    if (arrived.columns !== columns && rows.length > 0) yield take();
    columns = arrived.columns;
    const mostRows = Math.min(settings.batch_size || Infinity, MOST_CELLS_IN_BATCH / columns.length);
    for (const row of arrived.rows) {
      const size = sizeOf(row);
      if (size * MOST_BYTES_IN_CODE_UNIT > limit && sizeOf(row, true) > limit)
        throw recordTooLarge(`row ${rowsRead + rows.length + 1}`, settings);
      bytes += size;
      if (rows.push(row) >= mostRows || bytes >= MOST_BYTES_IN_BATCH) yield take();
    }
  }
  if (rows.length > 0) yield take();
}

export function wellFormed(text: string): string {
  if (text.isWellFormed()) return text;
  throw new UnfitCharacters('the database cannot hold half of a surrogate pair', /\p{Surrogate}/gu);
}

export function bytesOf(value: Present): Buffer {
  return Buffer.from(base64In(textOf(value)), 'base64');
}

/** True and false are 1 and 0, as in both engines' SQL. */
export function numberOf(value: Present): Numeral {
  if (typeof value === 'boolean') return new Numeral(value ? '1' : '0');
  return value instanceof Numeral ? value : numberIn(textOf(value));
}

/** Text with no type of its own, as in a CSV file, is read as JSON. */
export function documentOf(value: Present, from: FieldType): Present | null {
  return from.kind === 'text' && typeof value === 'string' ? jsonIn(value) : value;
}

export function wouldChange(type: string): never {
  throw new Unfit(
    `a column of type ${type} would round it, or is too small for it`,
    'Round it first, or use a wider column or a text one.',
  );
}

export function candidate(type: ColumnType, suits: Candidate['suits'] = () => true): Candidate {
  return { type, suits };
}

export const isNumber =
  (fits: (number: Numeral) => boolean) =>
  (value: Present): boolean =>
    value instanceof Numeral && fits(value);

/** The precision and scale that the source declared. */
export function digitsOf(type: FieldType): [precision: number, scale: number] | undefined {
  if (type.precision !== undefined) return [type.precision, type.scale ?? 0];
  const [, precision, scale = '0'] =
    /^(?:decimal|numeric)\((\d+)(?:, ?(\d+))?\)/i.exec(type.native?.name ?? '') ?? [];
  return precision === undefined || Number(scale) > Number(precision)
    ? undefined
    : [Number(precision), Number(scale)];
}

/** Whether it reads back from a double as itself. 2^63 is one, but reads back as 9223372036854776000. */
export function survivesDouble(number: Numeral): boolean {
  const isLongInteger = number.text.length > SAFE_DIGITS && number.isInteger;
  return (
    fitsDouble(number) && (!isLongInteger || number.compare(new Numeral(String(Number(number.text)))) === 0)
  );
}
