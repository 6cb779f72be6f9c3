import { isUtf8 } from 'node:buffer';
import { isDated, type MemoryBudget, Numeral, type TypeKind, tryParseJson, type Value } from '@faucet/core';
import { floatValue, shortestFloat } from '@faucet/core/fit/floats.ts';
import type { SchemaElement, SchemaTree, TimeUnit } from 'hyparquet';
import { parseFloat16 } from 'hyparquet/src/convert.js';
import { isBeforeGregorian, OLD_CALENDAR } from '../../spark-calendar.ts';
import {
  dateText,
  decimalText,
  durationText,
  intervalText,
  timestampSpeller,
  timeText,
} from '../../spelling.ts';
import { END_OF_DAYS, END_OF_TICKS, type LeafType, type TimeDigits, type TimeType } from '../column-type.ts';
import {
  booleanSpelling,
  dateSpelling,
  doubleSpelling,
  floatSpelling,
  numberSpelling,
  type Spelling,
  timestampSpelling,
  uuidSpelling,
} from './spellers.ts';

/** What a file's readers share. */
export interface Reading {
  readonly file: string;
  /** Spark's INT96 is an instant in microseconds. For other writers it has no zone. */
  readonly isFromSpark: boolean;
  /** Whether its dates and timestamps, and its INT96, are in Spark's old calendar. */
  readonly isOldCalendar: boolean;
  readonly isOldInt96: boolean;
  /** The digits after the second of each leaf that is a duration. */
  durations: ReadonlyMap<SchemaTree, number>;
  /** Set when a value is not what its type says. A stand-in is given, so that the columns stay in step. */
  problem: string | undefined;
  /** For the lists of the batch being read. A few bytes of a page can repeat an item millions of times. */
  budget: MemoryBudget;
}

export interface LeafValues {
  readonly type: LeafType;
  /** From the physical value, whose JavaScript type follows from the column's. Bytes are part of a Buffer. */
  readonly convert: (stored: never, start: number, end: number) => Value;
  /** The shortcut to the text of what `convert` gives. It is only for a type whose every value is valid. */
  readonly spelling?: Spelling;
}

const DIGITS: Record<TimeUnit, TimeDigits> = { MILLIS: 3, MICROS: 6, NANOS: 9 };
const JULIAN_DAY_OF_1970 = 2_440_588n;
const NANOS_IN_DAY = 86_400_000_000_000n;

/** With what the writer has noted of the column in the file's metadata. */
export function leafValues(leaf: SchemaTree, reading: Reading): LeafValues {
  const digits = reading.durations.get(leaf);
  if (digits !== undefined)
    return { type: { kind: 'string' }, convert: (ticks: bigint) => durationText(ticks, digits) };
  const values = annotated(leaf.element, reading);
  const kind = values.type.kind as TypeKind;
  const isOld = leaf.element.type === 'INT96' ? reading.isOldInt96 : reading.isOldCalendar;
  if (!isOld || !isDated(kind)) return values;
  return {
    type: values.type,
    convert(stored: never, start, end) {
      const value = values.convert(stored, start, end);
      if (isBeforeGregorian(value, { kind })) reading.problem = OLD_CALENDAR;
      return value;
    },
  };
}

/** The annotation of an old file is only its converted type, such as `TIMESTAMP_MILLIS`. */
function annotated(element: SchemaElement, reading: Reading): LeafValues {
  const { logical_type: logical, converted_type: converted = '' } = element;
  const [family, detail] = converted.split('_');
  switch (logical?.type ?? family) {
    case 'STRING':
    case 'UTF8':
    case 'ENUM':
      return {
        type: { kind: 'string' },
        convert: (bytes: Buffer, start, end) => textIn(bytes, start, end, reading),
      };
    case 'JSON':
      return {
        type: { kind: 'json' },
        convert: (bytes: Buffer, start, end) => jsonIn(bytes.subarray(start, end), reading),
      };
    case 'UUID':
      return { type: { kind: 'uuid' }, convert: uuidIn, spelling: uuidSpelling };
    case 'INTERVAL':
      return {
        type: { kind: 'string' },
        convert: (bytes: Buffer, start, end) => intervalText(bytes.subarray(start, end)),
      };
    case 'FLOAT16':
      return {
        type: { kind: 'float' },
        convert: (bytes: Buffer, start, end) => floatValue(parseFloat16(bytes.subarray(start, end))!),
      };
    case 'DECIMAL':
      return decimals(logical?.type === 'DECIMAL' ? logical : element);
    case 'DATE':
      return {
        type: { kind: 'date' },
        convert: (days: number) => endOfTime(days, END_OF_DAYS) ?? dateText(days),
        spelling: dateSpelling,
      };
    case 'TIME':
      return times(DIGITS[logical?.type === 'TIME' ? logical.unit : (detail as TimeUnit)], reading);
    case 'TIMESTAMP':
      return logical?.type === 'TIMESTAMP'
        ? timestamps(DIGITS[logical.unit], logical.isAdjustedToUTC)
        : timestamps(DIGITS[detail as TimeUnit], true);
    case 'INTEGER':
    case 'INT':
    case 'UINT':
      return logical?.type === 'INTEGER'
        ? integers(logical.bitWidth, logical.isSigned)
        : integers(Number(detail), family === 'INT');
    default:
      return unannotated(element, reading);
  }
}

function unannotated({ type }: SchemaElement, reading: Reading): LeafValues {
  switch (type) {
    case 'BOOLEAN':
      return { type: { kind: 'boolean' }, convert: Boolean, spelling: booleanSpelling };
    case 'INT32':
      return integers(32, true);
    case 'INT64':
      return integers(64, true);
    case 'INT96':
      return int96(reading);
    case 'FLOAT':
      return {
        type: { kind: 'float' },
        convert: (float: number) => floatValue(shortestFloat(float)),
        spelling: floatSpelling,
      };
    case 'DOUBLE':
      return { type: { kind: 'double' }, convert: floatValue, spelling: doubleSpelling };
    default:
      return {
        type: { kind: 'bytes' },
        convert: (bytes: Buffer, start, end) => bytes.toString('base64', start, end),
      };
  }
}

function textIn(bytes: Buffer, start: number, end: number, reading: Reading): string {
  const text = bytes.toString('utf8', start, end);
  if (text.includes('\ufffd') && !isUtf8(bytes.subarray(start, end)))
    reading.problem = 'the text is not valid UTF-8';
  return text;
}

function jsonIn(bytes: Buffer, reading: Reading): Value {
  if (!isUtf8(bytes)) return textIn(bytes, 0, bytes.length, reading);
  const value = tryParseJson(bytes);
  if (value !== undefined) return value;
  reading.problem = 'the column is JSON, and the value is not';
  return bytes.toString();
}

function uuidIn(bytes: Buffer, start: number, end: number): string {
  return bytes.toString('hex', start, end).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function integers(bits: number, isSigned: boolean): LeafValues {
  const unsigned = (stored: number | bigint): number | bigint =>
    typeof stored === 'number' ? stored >>> 0 : BigInt.asUintN(64, stored);
  return {
    type: { kind: 'integer', bits, isSigned },
    convert: (stored: number | bigint) => new Numeral(String(isSigned ? stored : unsigned(stored))),
    spelling: numberSpelling(0, isSigned),
  };
}

function decimals({ precision = 0, scale = 0 }: Pick<SchemaElement, 'precision' | 'scale'>): LeafValues {
  return {
    type: { kind: 'decimal', precision, scale },
    convert(stored: number | bigint | Buffer, start: number, end: number): Value {
      const unscaled =
        typeof stored === 'object'
          ? BigInt.asIntN(8 * (end - start), BigInt(`0x0${stored.toString('hex', start, end)}`))
          : stored;
      return new Numeral(decimalText(unscaled, scale));
    },
    spelling: numberSpelling(scale, true),
  };
}

function endOfTime(stored: number | bigint, end: number | bigint): string | undefined {
  return stored === end ? 'infinity' : stored === -end ? '-infinity' : undefined;
}

function times(digits: TimeDigits, reading: Reading): LeafValues {
  return {
    type: { kind: 'time', digits },
    convert(ticks: number | bigint): Value {
      if (ticks >= 0 && ticks <= 86_400 * 10 ** digits) return timeText(Number(ticks), digits);
      reading.problem = 'the time is not within a day';
      return String(ticks);
    },
  };
}

function timestampType(digits: TimeDigits, hasZone: boolean): TimeType {
  return { kind: hasZone ? 'timestamptz' : 'timestamp', digits };
}

function timestamps(digits: TimeDigits, hasZone: boolean): LeafValues {
  const spell = timestampSpeller(digits, hasZone);
  return {
    type: timestampType(digits, hasZone),
    convert: (ticks: bigint) => endOfTime(ticks, END_OF_TICKS) ?? spell(ticks),
    spelling: timestampSpelling(digits, hasZone),
  };
}

function int96(reading: Reading): LeafValues {
  const { isFromSpark } = reading;
  const spell = timestampSpeller(9, isFromSpark);
  return {
    type: timestampType(isFromSpark ? 6 : 9, isFromSpark),
    convert(stored: bigint): Value {
      const [day, nanos] = [stored >> 64n, BigInt.asUintN(64, stored)];
      // Spark's count overflows after the year 287,000, and leaves a negative day or time.
      if (day < 0n || nanos > NANOS_IN_DAY) reading.problem = 'the INT96 timestamp is out of range';
      return spell((day - JULIAN_DAY_OF_1970) * NANOS_IN_DAY + nanos);
    },
  };
}
