import { isUtf8 } from 'node:buffer';
import {
  Numeral,
  parseMoment,
  sourceField,
  type TypeKind,
  tryParseJson,
  UINT64_DIGITS,
  type Value,
} from '@faucet/core';
import { floatValue, shortestFloat } from '@faucet/core/fit/floats.ts';
import { Unfit } from '@faucet/core/fit/unfit.ts';
import type { ResultColumn } from '@faucet/tables/sql/engine.ts';
import mysql, { type FieldPacket } from 'mysql2';
import { MYSQL } from '../types/column-types.ts';

const { Types } = mysql;
const BINARY_CHARSET = 63;
const UNSIGNED_FLAG = 32;
const MOST_DECIMAL_DIGITS = 65;
const MOST_SECOND_DIGITS = 6;

const INTEGERS = new Map([
  [Types.TINY, 'tinyint'],
  [Types.SHORT, 'smallint'],
  [Types.INT24, 'mediumint'],
  [Types.LONG, 'int'],
  [Types.LONGLONG, 'bigint'],
]);

type Reading = [kind: TypeKind, name: string, decode: ResultColumn['decode']];

const number = (raw: number | string): Value => new Numeral(String(raw));
const base64 = (raw: Buffer): Value => raw.toString('base64');
const trimmedTime = (text: string): string => (text.includes('.') ? text.replace(/\.?0*$/, '') : text);

function dated(suffix: string): (raw: string) => Value {
  return (raw) => {
    const mayBeOffCalendar = raw.startsWith('00', 5) || raw.startsWith('00', 8) || raw.slice(8, 10) > '28';
    if (mayBeOffCalendar && parseMoment(raw.slice(0, 10)) === undefined)
      throw new Unfit(
        'it is a zero date, or one that is not on the calendar',
        'Set on_invalid_value to null on the source, or cast it to char in the query.',
      );
    return trimmedTime(raw).replace(' ', 'T') + suffix;
  };
}

export function isUnsigned({ flags }: FieldPacket): boolean {
  return ((flags as number) & UNSIGNED_FLAG) !== 0;
}

function readingOf(field: FieldPacket): Reading {
  const { columnType, columnLength = 0, decimals, characterSet } = field;
  const sign = isUnsigned(field) ? ' unsigned' : '';
  const digits = `(${Math.min(decimals, MOST_SECOND_DIGITS)})`;
  if (columnType === Types.JSON || field.extendedFormat === 'json')
    return ['json', 'json', (raw: string) => documentIn(textIn(raw))];
  if (INTEGERS.has(columnType!)) return ['integer', INTEGERS.get(columnType!) + sign, number];
  switch (columnType) {
    case Types.YEAR:
      return ['integer', 'year', number];
    case Types.BIT:
      if (columnLength === 1) return ['boolean', 'bit(1)', (raw: Buffer) => raw.at(-1) === 1];
      return [
        'integer',
        `bit(${columnLength})`,
        (raw: Buffer) => new Numeral(String(BigInt(`0x0${raw.toString('hex')}`))),
      ];
    case Types.FLOAT:
      return ['float', 'float', (raw: number) => floatValue(shortestFloat(raw))];
    case Types.DOUBLE:
      return ['float', 'double', floatValue];
    case Types.DECIMAL:
    case Types.NEWDECIMAL: {
      const precision = Math.min(
        columnLength - Number(decimals > 0) - Number(!isUnsigned(field)),
        MOST_DECIMAL_DIGITS,
      );
      // ZEROFILL pads it.
      return [
        'decimal',
        `decimal(${Math.max(precision, decimals, 1)},${decimals})`,
        (raw: string) => number(raw.replace(/^0+(?=\d)/, '')),
      ];
    }
    case Types.DATE:
    case Types.NEWDATE:
      return ['date', 'date', dated('')];
    case Types.DATETIME:
      return ['timestamp', `datetime${digits}`, dated('')];
    case Types.TIMESTAMP:
      return ['timestamptz', `timestamp${digits}`, dated('Z')];
    case Types.TIME:
      return ['time', `time${digits}`, trimmedTime];
    case Types.NULL:
      return ['any', 'null', () => null];
    default:
      if (characterSet === BINARY_CHARSET || columnType === Types.GEOMETRY || columnType === Types.VECTOR)
        return ['bytes', 'blob', base64];
      return ['text', 'text', textIn];
  }
}

/** Bytes that are not UTF-8 give half of a surrogate pair, which a column's `decode` refuses. */
export function utf8Text(bytes: Buffer, start: number, end: number): string {
  const text = bytes.toString('utf8', start, end);
  return text.includes('\ufffd') && !isUtf8(bytes.subarray(start, end))
    ? text.replaceAll('\ufffd', '\ud800')
    : text;
}

/** The server stores surrogates in `ucs2`, and MariaDB also in `utf8mb4`. */
function textIn(raw: string): string {
  if (raw.isWellFormed()) return raw;
  throw new Unfit(
    'the text is not valid Unicode',
    'Cast it to binary in the query, or set on_invalid_value to null.',
  );
}

/** MariaDB checks JSON with a constraint, which a session can turn off. */
function documentIn(text: string): Value {
  const value = tryParseJson(text);
  if (value !== undefined) return value;
  throw new Unfit('it is not valid JSON', 'Cast it to char in the query, or set on_invalid_value to null.');
}

export function resultColumn(field: FieldPacket): ResultColumn {
  const [kind, name, decode] = readingOf(field);
  const digits = name === 'bigint unsigned' || name === 'bit(64)' ? UINT64_DIGITS : {};
  return { field: sourceField(field.name, { kind, ...digits, native: { system: MYSQL, name } }), decode };
}

const RESULT_TYPES: Readonly<Record<string, number>> = {
  ...Object.fromEntries(Array.from(INTEGERS, ([type, name]) => [name, type])),
  year: Types.YEAR,
  bit: Types.BIT,
  float: Types.FLOAT,
  double: Types.DOUBLE,
  decimal: Types.NEWDECIMAL,
  date: Types.DATE,
  datetime: Types.DATETIME,
  timestamp: Types.TIMESTAMP,
  time: Types.TIME,
  json: Types.JSON,
};

/** A column by the parts of its type: `decimal(10,2)` has a length and a scale, and `time(3)` a scale. */
export interface DeclaredColumn {
  readonly name: string;
  readonly type: string;
  readonly length?: number;
  readonly scale?: number;
  readonly isUnsigned: boolean;
  readonly isText: boolean;
}

/** What `resultColumn` gives for a SELECT of this column, with no statement that would wait for its table. */
export function declaredColumn(column: DeclaredColumn): ResultColumn {
  const { name, type, length = 0, scale = 0, isUnsigned } = column;
  return resultColumn({
    name,
    columnType: RESULT_TYPES[type] ?? Types.BLOB,
    columnLength: length + (type === 'decimal' ? Number(scale > 0) + Number(!isUnsigned) : 0),
    decimals: scale,
    flags: isUnsigned ? UNSIGNED_FLAG : 0,
    characterSet: column.isText ? undefined : BINARY_CHARSET,
  } as FieldPacket);
}
