// DuckDB's casts round, cut and guess without a word. So each value is checked here, and spelt so that the cast is exact.
import {
  ANY,
  type FieldType,
  isEndOfTime,
  isList,
  isMap,
  isNonFinite,
  Numeral,
  stringifyJson,
  TEXT,
  textOf,
  type Value,
} from '@faucet/core';
import { withoutCharacters } from '@faucet/core/fit/characters.ts';
import { shortestFloat } from '@faucet/core/fit/floats.ts';
import { fitsDigits, fitsDouble, plainDigits } from '@faucet/core/fit/number-fit.ts';
import { base64In, booleanIn, jsonIn, numberIn } from '@faucet/core/fit/typed-text.ts';
import { Unfit, UnfitCharacters, wrongType } from '@faucet/core/fit/unfit.ts';
import { intervalText } from './intervals.ts';
import { momentText, timeText, zonedTimeText } from './moments.ts';
import type { DuckType } from './type.ts';

const SURROGATES = /\p{Surrogate}/gu;
const UUID = /^([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})$/i;
const MOST_BIGNUM_DIGITS = 100_000;
const BYTE_ESCAPES = Array.from({ length: 256 }, (_, byte) =>
  /[\w ]/.test(String.fromCharCode(byte))
    ? String.fromCharCode(byte)
    : `\\x${byte.toString(16).padStart(2, '0')}`,
);

/** The text that DuckDB casts to exactly this value of this type; null for NULL. Throws Unfit. */
export function textForColumn(value: Value, from: FieldType, to: DuckType): string | null {
  // Text has no types of its own, as in a CSV file: it is what the column reads it as.
  const isUntyped = from.kind === 'text' && typeof value === 'string';
  if (value === null || (isUntyped && value === '' && to.name !== 'VARCHAR' && !to.labels?.has('')))
    return null;
  switch (to.kind) {
    case 'boolean':
      return String(booleanIn(textOf(value)));
    case 'integer':
    case 'decimal':
      return exactText(numberOf(value), to);
    case 'float':
      return floatText(value, from, to);
    case 'date':
    case 'timestamp':
    case 'timestamptz':
      return isEndOfTime(value) ? value : momentText(textOf(value).trim(), to);
    case 'time':
      return timeText(textOf(value).trim(), to);
    case 'bytes':
      return Array.from(Buffer.from(base64In(textOf(value)), 'base64'), (byte) => BYTE_ESCAPES[byte]).join(
        '',
      );
    case 'array':
      return listText(isUntyped ? jsonIn(value) : value, from.element ?? ANY, to);
    case 'json':
      return documentText(isUntyped ? jsonIn(value) : value, to);
    default:
      return plainText(textOf(value), to);
  }
}

function halfPair(): Unfit {
  return new UnfitCharacters('DuckDB cannot hold half of a surrogate pair', SURROGATES);
}

function plainText(text: string, to: DuckType): string {
  if (!text.isWellFormed()) throw halfPair();
  if (to.labels?.has(text) === false) wrongType('it is not among the values of the enum');
  switch (to.name) {
    case 'UUID':
      return (UUID.exec(text) ?? wrongType('it is not a UUID')).slice(1).join('-').toLowerCase();
    case 'INTERVAL':
      return intervalText(text.trim());
    case 'TIME WITH TIME ZONE':
      return zonedTimeText(text.trim(), to);
    case 'BIT':
      return /^[01]+$/.test(text) ? text : wrongType('it is not a string of 0s and 1s');
    default:
      return text;
  }
}

function numberOf(value: Value): Numeral {
  if (isNonFinite(value)) throw new Unfit('only a FLOAT or DOUBLE column holds NaN or an infinity');
  return value instanceof Numeral ? value : numberIn(textOf(value));
}

function exactText(
  number: Numeral,
  { sql, range, precision = MOST_BIGNUM_DIGITS, scale = 0 }: DuckType,
): string {
  if (!fitsDigits(number, Infinity, scale))
    throw new Unfit(`a column of type ${sql} would round it`, undefined, range && 'type_mismatch');
  const text = fitsDigits(number, precision - scale, scale) ? plainDigits(number) : undefined;
  if (text === undefined || (range !== undefined && (BigInt(text) < range[0] || BigInt(text) > range[1])))
    throw new Unfit(`it is out of range for a column of type ${sql}`);
  return text === '-0' ? '0' : text;
}

function floatText(value: Value, from: FieldType, to: DuckType): string {
  if (isNonFinite(value)) return value;
  const number = numberOf(value);
  const double = Number(number.text);
  const float = Math.fround(double);
  const fits =
    to.name === 'FLOAT'
      ? fitsDouble(number) && (float === double || shortestFloat(float) === double)
      : fitsDouble(number) || (from.kind === 'float' && !from.isInferred && Number.isFinite(double));
  if (!fits) throw new Unfit(`a column of type ${to.sql} would round it`);
  return Object.is(double, -0) ? '-0.0' : String(double);
}

/** An item inside a list, a struct or a map. */
function itemText(value: Value, from: FieldType, to: DuckType): string {
  const text = textForColumn(value, from.kind === 'text' && to.kind === 'json' ? ANY : from, to);
  if (text === null) return 'NULL';
  return to.kind === 'array' || to.name === 'STRUCT' || to.name === 'MAP' ? text : inQuotes(text);
}

function inQuotes(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&')}"`;
}

function listText(value: Value, from: FieldType, { element, size }: DuckType): string {
  if (!isList(value)) wrongType('it is not a list');
  if (size !== undefined && value.length !== size) throw new Unfit(`the column holds lists of ${size} items`);
  const itemsFrom = element!.kind === 'array' ? ({ kind: 'array', element: from } as const) : from;
  return `[${value.map((item) => itemText(item, itemsFrom, element!)).join(',')}]`;
}

function documentText(value: Value, to: DuckType): string | null {
  if (to.name === 'JSON') {
    const text = stringifyJson(value);
    if (/\\ud[89a-f]/.test(text) && stringifyJson(withoutCharacters(value, SURROGATES)) !== text)
      throw halfPair();
    return text;
  }
  if (value === null) return null;
  if (to.name !== 'STRUCT' && to.name !== 'MAP')
    throw new Unfit(`faucet cannot write to a column of type ${to.name}`, 'Use a JSON column.');
  if (!isMap(value)) wrongType('it is not an object');
  if (to.name === 'MAP') {
    const keys = Array.from(value.keys(), (key) => itemText(key, TEXT, to.key!));
    if (keys.includes('NULL') || new Set(keys).size < keys.length)
      throw new Unfit('its keys are not distinct values of the type of the map');
    return `{${Array.from(value.values(), (item, at) => `${keys[at]}=${itemText(item, ANY, to.element!)}`).join(',')}}`;
  }
  const members = to.members!;
  if (members.filter(({ name }) => value.has(name)).length < value.size)
    throw new Unfit('it has a key that the struct lacks', 'Use a JSON column.');
  return `{${members.map(({ name, type }) => `${inQuotes(name)}:${itemText(value.get(name) ?? null, ANY, type)}`).join(',')}}`;
}
