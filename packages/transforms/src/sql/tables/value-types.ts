// The type of a column whose field does not settle it. Each value has a shape, and a set of shapes has a type.
import {
  ABSENT,
  Ascii,
  type Batch,
  BY_VALUE,
  ByteWriter,
  type Cell,
  type Column,
  type Field,
  isDigit,
  isList,
  isShortestDouble,
  Numeral,
  parseMoment,
  RawCells,
  rowError,
  spellDate,
} from '@faucet/core';
import { fitsInt64, SAFE_DIGITS } from '@faucet/core/fit/number-fit.ts';
import { numberIn } from '@faucet/core/fit/typed-text.ts';
import { declaredType } from '@faucet/duckdb/types/pick.ts';
import {
  BIGINT,
  BOOLEAN,
  DOUBLE,
  type DuckType,
  decimalType,
  duckType,
  JSON_TYPE,
  MOST_DECIMAL_DIGITS,
  VARCHAR,
} from '@faucet/duckdb/types/type.ts';
import type { ColumnUses } from '../analysis/column-uses.ts';

/**
 * How a column's values are read. `json`: as what JSON says they are. `typed`: as numbers or dates, also where they are
 * text. `ordered`: as numbers if they are spelt so, and else as text.
 */
export type Reading = 'json' | 'typed' | 'ordered';

/** A kind, and for a number its flags and digits. */
export type Shape = number;

enum Kind {
  Null,
  Text,
  Boolean,
  Nested,
  Date,
  Timestamp,
  Timestamptz,
  Number,
}
const KIND_BITS = 7;
const IS_INT64 = 8;
const IS_DOUBLE = 16;
const SCALE_SHIFT = 5;
const WHOLE_SHIFT = 12;
const MOST_COUNTED = 127;
export const NULL_SHAPE: Shape = Kind.Null;

const TYPE_OF_KIND: Readonly<Record<number, DuckType>> = {
  [Kind.Text]: VARCHAR,
  [Kind.Boolean]: BOOLEAN,
  [Kind.Nested]: JSON_TYPE,
  [Kind.Date]: duckType('DATE'),
  [Kind.Timestamp]: duckType('TIMESTAMP'),
  [Kind.Timestamptz]: duckType('TIMESTAMP WITH TIME ZONE'),
};
/** The product of two of the first width fits 64 bits, and DuckDB computes with the second in 128. */
const WIDTHS = [9, 19, MOST_DECIMAL_DIGITS];
const TYPED_NUMBER = /^[+-]?(\d+(\.\d+)?|\.\d+)([eE][+-]?\d+)?$/;
/** Such as 007 or 12E4. */
const CODE = /^[+-]?0\d|^\d+e\d/i;
const MICROSECOND_DIGITS = 6;

export function isUntypedText({ type }: Field): boolean {
  return type.kind === 'text' && type.native === undefined && !type.isInferred;
}

/** The field's own type, or how its values give one. */
export function typingOf(field: Field, uses: ColumnUses): DuckType | Reading {
  const { name, type } = field;
  const use = uses.useOf(name);
  if (type.kind === 'any') return use === 'typed' ? use : 'json';
  if (type.kind === 'text' && (use === 'typed' || (use && isUntypedText(field)))) return use;
  const declared = declaredType(type);
  if (declared !== undefined || type.kind !== 'array') return declared ?? 'typed';
  const element = type.element && declaredType(type.element);
  return element === undefined ? JSON_TYPE : duckType(`${element.sql}[]`);
}

function numberShape(whole: number, scale: number, flags: number): Shape {
  const counted = (digits: number): number => Math.min(Math.max(digits, 0), MOST_COUNTED);
  return Kind.Number | flags | (counted(scale) << SCALE_SHIFT) | (counted(whole) << WHOLE_SHIFT);
}

function shapeOfNumber(number: Numeral): Shape {
  const { digits, exponent } = number.toScientific();
  const written = /\.(\d+)$/.exec(number.text)?.[1]?.length ?? 0;
  const scale = exponent + written > MOST_DECIMAL_DIGITS ? 0 : written;
  const flags =
    (number.isInteger && fitsInt64(number) ? IS_INT64 : 0) | (isShortestDouble(number) ? IS_DOUBLE : 0);
  return numberShape(exponent, Math.max(scale, digits.length - exponent), flags);
}

/** Undefined for a value that cannot be read so. */
function shapeOf(cell: Cell, reading: Reading): Shape | undefined {
  if (cell === undefined || cell === null) return Kind.Null;
  if (cell instanceof Numeral) return shapeOfNumber(cell);
  if (typeof cell !== 'string')
    return reading === 'typed' ? undefined : typeof cell === 'boolean' ? Kind.Boolean : Kind.Nested;
  if (reading === 'json') return cell.isWellFormed() ? Kind.Text : undefined;
  const text = cell.trim();
  if (reading === 'ordered') {
    const isNumber = TYPED_NUMBER.test(text) && !CODE.test(text) && text.length <= MOST_DECIMAL_DIGITS;
    const shape = isNumber ? shapeOfNumber(numberIn(text)) : text === '' ? Kind.Null : Kind.Text;
    return typeof typeOfShape(shape) === 'string' ? Kind.Text : shape;
  }
  if (TYPED_NUMBER.test(text)) return shapeOfNumber(numberIn(text));
  const moment = parseMoment(text);
  if (moment === undefined) return text === '' ? Kind.Null : undefined;
  if (moment.fraction.length > MICROSECOND_DIGITS || moment.second === 60) return undefined;
  if (moment.offset !== undefined) return Kind.Timestamptz;
  return spellDate(moment) === text ? Kind.Date : Kind.Timestamp;
}

/** The shape of a short number with no exponent and no needless zero, or else NULL_SHAPE. */
function plainShape(bytes: Buffer, start: number, end: number): Shape {
  const first = bytes[start] === Ascii.Minus ? start + 1 : start;
  let point = first;
  while (point < end && isDigit(bytes[point]!)) point++;
  const startsWithZero = bytes[first] === Ascii.Zero;
  if (point === first || end - first > SAFE_DIGITS || (startsWithZero && point > first + 1))
    return NULL_SHAPE;
  const whole = startsWithZero ? 0 : point - first;
  if (point === end) return Kind.Number | IS_INT64 | IS_DOUBLE | (whole << WHOLE_SHIFT);
  if (bytes[point] !== Ascii.Dot || point + 1 === end) return NULL_SHAPE;
  for (let at = point + 1; at < end; at++) if (!isDigit(bytes[at]!)) return NULL_SHAPE;
  return Kind.Number | IS_DOUBLE | ((end - point - 1) << SCALE_SHIFT) | (whole << WHOLE_SHIFT);
}

const scratch = new ByteWriter();

/** Throws a RowError for a value that DuckDB cannot compute with. Plain numbers are not decoded. */
export function shapesOf(
  { field, cells }: Column,
  reading: Reading,
  { rowCount, places }: Batch,
): Int32Array {
  const shapes = new Int32Array(rowCount);
  const raw = cells instanceof RawCells ? cells : undefined;
  const copy = raw?.encoding.copiers[reading === 'json' ? 'json' : 'text'];
  for (let row = 0; row < rowCount; row++) {
    if (copy !== undefined) {
      const start = raw!.bounds[2 * row]!;
      const end = raw!.bounds[2 * row + 1]!;
      if (start === ABSENT) continue;
      const length =
        end - start > 2 * SAFE_DIGITS ? BY_VALUE : copy(scratch.words, 0, raw!.chunk.words, start, end);
      shapes[row] = length > 0 ? plainShape(scratch.bytes, 0, length) : NULL_SHAPE;
      if (shapes[row] !== NULL_SHAPE) continue;
    }
    const value = cells.at(row);
    const shape = shapeOf(value, reading);
    if (shape !== undefined && typeof typeOfShape(shape) !== 'string') {
      shapes[row] = shape;
      continue;
    }
    const problem =
      shape !== undefined
        ? `sql cannot compute with a number of over ${MOST_DECIMAL_DIGITS} digits`
        : reading === 'typed'
          ? 'the query computes with it, and it is neither a finite number nor an ISO 8601 date that DuckDB holds'
          : 'DuckDB cannot hold half of a surrogate pair';
    const hint = field.type.kind === 'decimal' ? undefined : 'To read such a value as null, use try_cast.';
    throw rowError('TRANSFORM_FAILED', { places, row, column: field.name, problem, value, hint });
  }
  return shapes;
}

/** DuckDB would take a list inside a list for text. */
export function checkDepth({ field, cells }: Column, type: DuckType, { places }: Batch): void {
  if (type.kind !== 'array' || type.element!.kind !== 'text') return;
  const row = cells.values().findIndex((list) => isList(list) && list.some(isList));
  if (row < 0) return;
  const problem = 'sql cannot compute with an array of several dimensions';
  throw rowError('TRANSFORM_FAILED', { places, row, column: field.name, problem });
}

const singleTypes = new Map<Shape, DuckType | string | undefined>();

/** As `typeOfShapes`, and always the same object for the same shape. */
export function typeOfShape(shape: Shape): DuckType | string | undefined {
  if (!singleTypes.has(shape)) singleTypes.set(shape, typeOfShapes([shape]));
  return singleTypes.get(shape);
}

/** Of shapes that are numbers or null. */
export function leastPlaces(shapes: Iterable<Shape>): number {
  const numbers = [...shapes].filter((shape) => shape !== NULL_SHAPE);
  return Math.min(...numbers.map((shape) => (shape >> SCALE_SHIFT) & MOST_COUNTED));
}

/** The shape of the largest value of an exact type. */
export function shapeOfType({ sql, precision = 0, scale = 0 }: DuckType): Shape {
  return numberShape(precision - scale, scale, sql === BIGINT.sql ? IS_INT64 : 0);
}

/** The type that holds all such values exactly, or what keeps them from having one. Undefined if all are null. */
export function typeOfShapes(all: Iterable<Shape>): DuckType | string | undefined {
  const shapes = [...all].filter((shape) => shape !== NULL_SHAPE);
  const kinds = new Set(shapes.map((shape) => shape & KIND_BITS));
  if (kinds.has(Kind.Timestamp)) kinds.delete(Kind.Date);
  if (kinds.size > 1) return 'values of several types';
  if (!kinds.has(Kind.Number)) return TYPE_OF_KIND[[...kinds][0]!];
  if (shapes.every((shape) => shape & IS_INT64)) return BIGINT;
  const scale = Math.max(...shapes.map((shape) => (shape >> SCALE_SHIFT) & MOST_COUNTED));
  const whole = Math.max(1, ...shapes.map((shape) => shape >> WHOLE_SHIFT));
  const width = WIDTHS.find((each) => whole + scale <= each);
  if (width !== undefined) return decimalType(width, scale);
  return shapes.every((shape) => shape & IS_DOUBLE)
    ? DOUBLE
    : `numbers that need over ${MOST_DECIMAL_DIGITS} digits`;
}
