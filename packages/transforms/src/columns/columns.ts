import {
  ANY,
  type Batch,
  type Cell,
  type Cells,
  type Column,
  DecodedCells,
  type FieldType,
  type Influence,
  isNonFinite,
  mergeInfluences,
  Numeral,
  type Origin,
  parseMoment,
  spellDate,
  TEXT,
  type TypeKind,
  takeRows,
  type Value,
} from '@faucet/core';
import { fitsInt64 } from '@faucet/core/fit/number-fit.ts';

/** Replaces each of the named columns that the batch has, where it stands. */
export function changeColumns(
  batch: Batch,
  names: { has(name: string): boolean },
  change: (column: Column) => Column,
): Batch {
  return {
    ...batch,
    columns: batch.columns.map((column) => (names.has(column.field.name) ? change(column) : column)),
  };
}

/** Puts a column in the place of the one with its name, or else last. */
export function putColumn(batch: Batch, column: Column): Batch {
  const index = batch.columns.findIndex(({ field }) => field.name === column.field.name);
  return { ...batch, columns: index < 0 ? [...batch.columns, column] : batch.columns.with(index, column) };
}

export function renamed({ field, cells }: Column, name: string): Column {
  return { field: name === field.name ? field : { ...field, name }, cells };
}

/** Converts each value. Null and absent cells stay as they are. */
export function mapValues(
  cells: Cells,
  rowCount: number,
  convert: (value: NonNullable<Value>, row: number) => Cell,
): Cells {
  const converted = new Array<Cell>(rowCount);
  let previous: Cell;
  for (let row = 0; row < rowCount; row++) {
    const cell = cells.at(row);
    if (cell === undefined || cell === null) converted[row] = cell;
    // The rows that `explode` repeats share one object, and so they share its result.
    else if (typeof cell === 'object' && cell === previous) converted[row] = converted[row - 1];
    else converted[row] = convert(cell, row);
    previous = cell;
  }
  return new DecodedCells(converted);
}

/** These rows, given in ascending order, in which one may be repeated. */
export function keepRows(batch: Batch, rows: readonly number[]): Batch {
  if (rows.length === batch.rowCount && rows.every((row, index) => row === index)) return batch;
  const kept = takeRows(batch, rows);
  // With its columns, a batch that lost every row would pass for a declaration that all rows have them.
  return rows.length === 0 ? { ...kept, columns: [] } : kept;
}

/** Records that the columns behind these origins decided which rows there are. */
export function influencedBy(batch: Batch, origins: readonly Origin[], kind: Influence['kind']): Batch {
  const added = origins.map(({ column, dataset }) => ({ column, ...(dataset && { dataset }), kind }));
  return { ...batch, influences: mergeInfluences(batch.influences, added) };
}

/** The same kind of value, no longer as the source system had it. */
export function withoutNative({ kind, element }: FieldType): FieldType {
  return element === undefined ? { kind } : { kind, element: withoutNative(element) };
}

export function typeOfConstant(value: Value): FieldType {
  if (value === null) return ANY;
  if (typeof value === 'string') return TEXT;
  if (typeof value === 'boolean') return { kind: 'boolean' };
  if (value instanceof Numeral) return { kind: isSpeltAsInt64(value) ? 'integer' : 'decimal' };
  return { kind: 'json' };
}

/** The type of a field after a step put these values in it: its old kind, if they all are of it. */
export function typeAfter(before: FieldType, changes: readonly Value[]): FieldType {
  if (before.kind === 'array') return ANY;
  return changes.every((value) => value === null || isOfKind(value, before.kind))
    ? { kind: before.kind }
    : ANY;
}

function isOfKind(value: Value, kind: TypeKind): boolean {
  switch (kind) {
    case 'text':
      return typeof value === 'string';
    case 'boolean':
      return typeof value === 'boolean';
    case 'integer':
      return value instanceof Numeral && isSpeltAsInt64(value);
    case 'decimal':
    case 'float':
      return value instanceof Numeral || isNonFinite(value);
    case 'date':
    case 'timestamp':
    case 'timestamptz':
      return typeof value === 'string' && datedKindOf(value) === kind;
    default:
      return kind === 'json';
  }
}

function datedKindOf(text: string): TypeKind | undefined {
  const moment = parseMoment(text);
  if (moment === undefined) return undefined;
  if (moment.offset !== undefined) return 'timestamptz';
  return spellDate(moment) === text ? 'date' : 'timestamp';
}

export const INT64_DIGITS = 19;

/** Whether it is written as an integer, and a 64-bit one. */
export function isSpeltAsInt64(numeral: Numeral): boolean {
  return numeral.isInteger && (numeral.text.length < INT64_DIGITS || fitsInt64(numeral));
}

/** The first character in upper case, and the rest in lower. */
export function capitalized(text: string): string {
  const [first = ''] = text;
  return first.toUpperCase() + text.toLowerCase().slice(first.toLowerCase().length);
}
