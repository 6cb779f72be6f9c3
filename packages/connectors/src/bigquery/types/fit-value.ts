import { isList, isMap, isNonFinite, Numeral, quoted, textOf, type Value } from '@faucet/core';
import { fitsDigits, fitsDouble, fitsInt64, fitsJson } from '@faucet/core/fit/number-fit.ts';
import { base64In, booleanIn, jsonIn, numberIn } from '@faucet/core/fit/typed-text.ts';
import { succeeds, Unfit, wrongType } from '@faucet/core/fit/unfit.ts';
import type { FieldValues } from '@faucet/tables/write/dialect.ts';
import type { Table } from '../api/rest-types.ts';
import { findByName, itemOf, type TableColumn, typeName } from './columns.ts';
import { type DecimalType, fitsDecimal } from './numbers.ts';
import { datedText, timeText } from './times.ts';

export const DEEPEST_JSON = 500;
const STRIP_HINT = 'Set on_invalid_value to strip or null to load it all the same.';
export interface Fitting {
  /** A string has no type of its own, as in a CSV file: it is what the column reads it as. */
  readonly isUntyped: boolean;
  /** Leave out broken characters, and the nulls in arrays. */
  readonly strips: boolean;
}

/** The value as this column will hold it, which is the same value. Throws Unfit. */
export function fitValue(given: Value, column: TableColumn, fitting: Fitting): Value {
  const { type, mode } = column;
  const isNested = mode === 'REPEATED' || type === 'RECORD' || type === 'JSON';
  const isText = fitting.isUntyped && typeof given === 'string';
  if (isText && given === '' && (isNested || type !== 'STRING')) return null;
  if (isText && isNested) return fitValue(jsonIn(given), column, { ...fitting, isUntyped: false });
  if (given === null) return null;
  if (mode === 'REPEATED') return fitList(given, itemOf(column), fitting);
  switch (type) {
    case 'RECORD':
      return fitRecord(given, column.fields!, fitting);
    case 'JSON':
      return fitJson(given, fitting, 0);
    case 'STRING':
      return fitString(wellFormed(textOf(given), fitting), column);
    case 'BYTES':
      return fitBytes(textOf(given), column);
    case 'BOOL':
      return booleanIn(textOf(given));
    case 'INT64':
    case 'FLOAT64':
    case 'NUMERIC':
    case 'BIGNUMERIC':
      return fitNumber(given, column);
    case 'DATE':
    case 'DATETIME':
    case 'TIMESTAMP':
      return datedText(textOf(given).trim(), type);
    case 'TIME':
      return timeText(textOf(given).trim());
    default:
      // BigQuery itself judges a GEOGRAPHY, an INTERVAL or a RANGE.
      return given;
  }
}

function unfit(problem: string, hint?: string): never {
  throw new Unfit(problem, hint);
}

function wellFormed(text: string, { strips }: Fitting): string {
  if (text.isWellFormed()) return text;
  if (!strips) unfit('BigQuery cannot hold half of a surrogate pair', STRIP_HINT);
  return text.replace(/\p{Surrogate}/gu, '');
}

function fitList(given: Value, item: TableColumn, fitting: Fitting): Value[] {
  if (!isList(given)) wrongType('the column is an array, and the value is not', 'Give it a list.');
  if (!fitting.strips && given.includes(null)) unfit('a BigQuery array cannot hold a null', STRIP_HINT);
  if (item.type !== 'JSON' && given.some(isList))
    wrongType('a BigQuery array cannot hold another array', 'Load it into a JSON column.');
  return given.filter((each) => each !== null).map((each) => fitValue(each, item, fitting));
}

function fitRecord(given: Value, members: readonly TableColumn[], fitting: Fitting): Value {
  if (!isMap(given))
    wrongType('the column is a RECORD, and the value is not an object', 'Give it an object.');
  const record = new Map<string, Value>();
  for (const [key, value] of given) {
    const member = findByName(members, key);
    // A key inside a value is data, so only the table's own names are shown.
    if (member === undefined) {
      const hint = `Its fields are ${members.map(({ name }) => name).join(', ')}. Add one, or use a JSON column.`;
      unfit('it has a key for which the RECORD has no field', hint);
    }
    if (record.has(member.name)) unfit(`two of its keys mean the field ${quoted(member.name)}`);
    try {
      record.set(member.name, fitValue(value, member, fitting));
    } catch (thrown) {
      if (!(thrown instanceof Unfit)) throw thrown;
      throw new Unfit(`in ${quoted(member.name)}, ${thrown.problem}`, thrown.hint, thrown.kind);
    }
  }
  const unset = members.find(({ name, mode }) => mode === 'REQUIRED' && (record.get(name) ?? null) === null);
  if (unset !== undefined) unfit(`the field ${quoted(unset.name)} is REQUIRED, and has no value`);
  return record;
}

function fitJson(given: Value, fitting: Fitting, depth: number): Value {
  if (typeof given === 'string') return wellFormed(given, fitting);
  if (given instanceof Numeral && !fitsJson(given))
    unfit('a JSON column would round a number in it to a double', 'Use a STRING column, which keeps it.');
  if (!isList(given) && !isMap(given)) return given;
  if (depth === DEEPEST_JSON)
    unfit(`BigQuery holds only ${DEEPEST_JSON} levels of JSON`, 'Use a STRING column.');
  if (isList(given)) return given.map((item) => fitJson(item, fitting, depth + 1));
  return new Map(
    Array.from(given, ([key, item]) => [wellFormed(key, fitting), fitJson(item, fitting, depth + 1)]),
  );
}

function tooLong(column: TableColumn): never {
  return unfit(`it is too long for a ${typeName(column)} column`, 'Use a longer column.');
}

function fitString(text: string, column: TableColumn): string {
  const limit = Number(column.maxLength ?? Infinity);
  return text.length > limit && [...text].length > limit ? tooLong(column) : text;
}

function fitBytes(text: string, column: TableColumn): string {
  return Buffer.byteLength(base64In(text), 'base64') > Number(column.maxLength ?? Infinity)
    ? tooLong(column)
    : text;
}

function fitNumber(given: Value, column: TableColumn): Value {
  const { type, precision, scale = '0' } = column;
  if (isNonFinite(given))
    return type === 'FLOAT64' ? given : unfit(`a ${type} column holds only finite numbers`);
  const number = given instanceof Numeral ? given : numberIn(textOf(given));
  const fits =
    type === 'INT64'
      ? fitsInt64(number)
      : type === 'FLOAT64'
        ? fitsDouble(number)
        : precision === undefined
          ? fitsDecimal(number, type as DecimalType)
          : fitsDigits(number, Number(precision) - Number(scale), Number(scale));
  if (fits) return number;
  const hint = 'Round it first, use a wider column, or cast it to a string.';
  const refuse = type === 'INT64' && !fitsDigits(number, Infinity, 0) ? wrongType : unfit;
  return refuse(`a column of type ${typeName(column)} would round it, or is too small for it`, hint);
}

/** What ALTER COLUMN can make of each type and keep every value, narrowest first. None has a length or a scale. */
export const WIDER_TYPES: Record<string, readonly string[]> = {
  INT64: ['NUMERIC', 'BIGNUMERIC'],
  NUMERIC: ['NUMERIC', 'BIGNUMERIC'],
  BIGNUMERIC: ['BIGNUMERIC'],
  STRING: ['STRING'],
  BYTES: ['BYTES'],
};

/** The narrowest column that this one can become and that holds the values, if it does not hold them itself. */
export function widenedFor(
  { field, values }: FieldValues,
  column: TableColumn,
  table: Table,
): TableColumn | undefined {
  const holds = (target: TableColumn, value: Value): boolean =>
    succeeds(() => fitValue(value, target, { isUntyped: field.type.kind === 'text', strips: false }));
  if (column.mode === 'REPEATED' || layoutColumns(table).includes(column.name)) return undefined;
  const wider = (WIDER_TYPES[column.type] ?? [])
    .map((type) => ({ ...column, type, precision: undefined, scale: undefined, maxLength: undefined }))
    .filter((each) => typeName(each) !== typeName(column));
  let needed: TableColumn | undefined;
  for (const value of wider.length > 0 ? values() : [])
    if (!holds(needed ?? column, value)) needed = wider.find((each) => holds(each, value)) ?? needed;
  return needed;
}

function layoutColumns({ rangePartitioning, clustering, tableConstraints }: Table): (string | undefined)[] {
  const keys = tableConstraints?.primaryKey?.columns ?? [];
  return [rangePartitioning?.field, ...(clustering?.fields ?? []), ...keys];
}
