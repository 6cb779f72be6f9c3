import {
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
import { fitsDouble, SAFE_DIGITS } from '@faucet/core/fit/number-fit.ts';
import { base64In, jsonIn, numberIn } from '@faucet/core/fit/typed-text.ts';
import { Unfit, UnfitCharacters } from '@faucet/core/fit/unfit.ts';
import type { ResultSettings } from './bulk/columns.ts';
import type { Candidate, ColumnType, Present, ResultColumn, Row } from './engine.ts';

export type { ResultSettings };

/** Counts a code unit of text as a byte, unless `isExact`. */
export function sizeOf(row: Row, isExact = false): number {
  let size = 0;
  for (const cell of row) {
    if (typeof cell === 'string') size += isExact ? Buffer.byteLength(cell) : cell.length;
    else if (cell instanceof Uint8Array) size += cell.length;
  }
  return size;
}

/** For rows that were taken apart already, as those of a log are. A cell that is undefined is absent. */
export function decodeRows(
  rows: readonly Row[],
  columns: readonly ResultColumn[],
  settings: ResultSettings,
  adjusted?: () => void,
): Batch {
  const places = { numbers: rows.map((_, index) => index + 1) };
  const budget = new MemoryBudget(`the JSON values of rows 1 to ${rows.length}`);

  function decode(column: ResultColumn, index: number): Column {
    const { field } = column;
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
    return { field, cells: new DecodedCells(values) };
  }

  return sourceBatch(columns.map(decode), places);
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
  return value instanceof Numeral ? value : (Numeral.parse(textOf(value)) ?? numberIn(textOf(value)));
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
  if (number.text.length > SAFE_DIGITS && String(Number(number.text)) === number.text) return true;
  const isLongInteger = number.text.length > SAFE_DIGITS && number.isInteger;
  return (
    fitsDouble(number) && (!isLongInteger || number.compare(new Numeral(String(Number(number.text)))) === 0)
  );
}
