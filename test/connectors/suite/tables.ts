import { randomBytes } from 'node:crypto';
import {
  Numeral,
  parseJson,
  sourceField,
  stringifyJson,
  type TypeKind,
  textOf,
  valuesEqual,
} from '@faucet/core';
import { expect } from 'vitest';
import { toValue } from '../../support/batches.ts';

/** Each value is null or its text as faucet spells it; that of a json column is JSON. A row may lack a key. */
export interface Table {
  readonly kinds: Readonly<Record<string, TypeKind>>;
  readonly rows: readonly Readonly<Record<string, string | null>>[];
}

const HARD_COLUMNS = {
  id: ['integer', '1', '2', '3', '4'],
  big: ['integer', '9223372036854775807', '-9223372036854775808', '9007199254740993', null],
  price: ['decimal', '12345678901234567890.123456789', '-0.000000001', '0.1', null],
  ratio: ['float', '0.30000000000000004', '1.7976931348623157e+308', '-2.5', null],
  note: ['text', 'é😀 "q", \'s\'; \\N\t\r\nend\u2028 ', '', 'NULL', null],
  digits: ['text', '007', '1e3', '2024-01-01', null],
  flag: ['boolean', 'true', 'false', 'true', null],
  day: ['date', '1000-01-01', '9999-12-31', '2024-02-29', null],
  wall: ['timestamp', '2024-03-31T02:30:00.000001', '1969-12-31T23:59:59.5', '2024-01-01T00:00:00', null],
  instant: [
    'timestamptz',
    '2024-02-29T12:34:56.123456Z',
    '1999-12-31T23:59:59Z',
    '2037-01-01T00:00:00.5Z',
    null,
  ],
  raw: ['bytes', 'AP9cCg==', '', 'gA==', null],
  doc: ['json', '{"n":9007199254740993,"l":[1.5,null,"é"]}', '[]', '{"a":{"b":{}}}', null],
};

export function hardValues(without = {}): Table {
  const columns = Object.entries(HARD_COLUMNS).filter(([name]) => !(name in without));
  const at = (index) => Object.fromEntries(columns.map(([name, values]) => [name, values[index]]));
  return { kinds: at(0), rows: [1, 2, 3, 4].map(at) };
}

/** The ids from `first` to `last`, each with a note. */
export function numbered(first, last, noteOf = (id) => `note ${id}`): Table {
  const ids = Array.from({ length: last - first + 1 }, (_, index) => String(first + index));
  return { kinds: { id: 'integer', note: 'text' }, rows: ids.map((id) => ({ id, note: noteOf(id) })) };
}

/** Rows of 2 KiB, which compression cannot shrink by much. */
export const bulky = (mebibytes) => numbered(1, mebibytes * 512, () => randomBytes(1536).toString('base64'));

export const joined = (...tables): Table => ({
  kinds: Object.assign({}, ...tables.map(({ kinds }) => kinds)),
  rows: tables.flatMap(({ rows }) => rows),
});

const NUMBERS = ['integer', 'decimal', 'float'];

/** Each row as JSON text, with its exact digits. */
export function jsonRows({ kinds, rows }: Table): string[] {
  const member = ([name, text]) => {
    const isBare = [...NUMBERS, 'boolean', 'json'].includes(kinds[name]);
    return `${JSON.stringify(name)}:${isBare ? text : JSON.stringify(text)}`;
  };
  return rows.map((row) => `{${Object.entries(row).map(member).join()}}`);
}

export const jsonLines = (table: Table): string =>
  jsonRows(table)
    .map((row) => `${row}\n`)
    .join('');

/** With a header. Null is an empty cell, and all else is quoted. */
export function csvText({ kinds, rows }: Table): string {
  const names = Object.keys(kinds);
  const cell = (text) => (typeof text === 'string' ? `"${text.replaceAll('"', '""')}"` : '');
  return [names, ...rows.map((row) => names.map((name) => cell(row[name])))]
    .map((cells) => `${cells}\n`)
    .join('');
}

export const fieldsOf = ({ kinds }: Table) =>
  Object.entries(kinds).map(([name, kind]) => sourceField(name, { kind }));

const plainTime = (text) =>
  text
    .replace(' ', 'T')
    .replace(/(Z|\+00(:00)?)$/, '')
    .replace(/(\.\d*[1-9])0+$|\.0+$/, '$1');

/** Numbers may be text, booleans t/f or 1/0, and JSON its text. Unless `isStrict`, a time may be spelled as in SQL. */
function sameValue(kind, expected, value, isStrict) {
  if (expected === null || value === null) return expected === value;
  const text = textOf(value);
  if (NUMBERS.includes(kind))
    return /^-?\d/.test(text) && new Numeral(text).compare(new Numeral(expected)) === 0;
  if (kind === 'boolean') return (expected === 'true' ? /^(true|t|1)$/ : /^(false|f|0)$/).test(text);
  if (kind === 'json') return valuesEqual(parseJson(text), parseJson(expected));
  if (kind.startsWith('timestamp') && !isStrict) return plainTime(text) === plainTime(expected);
  return value === expected;
}

function recordOf(row) {
  if (typeof row === 'string' || row instanceof Map) return typeof row === 'string' ? parseJson(row) : row;
  const plain = (value) =>
    value instanceof Uint8Array
      ? Buffer.from(value).toString('base64')
      : typeof value === 'bigint'
        ? String(value)
        : value;
  return toValue(Object.fromEntries(Object.entries(row).map(([name, value]) => [name, plain(value)])));
}

export const idsOf = (rows) =>
  rows.map((row) => Number(textOf(recordOf(row).get('id')))).sort((a, b) => a - b);

/** These rows are the table's, in any order, and have no other field. An absent value counts as null. */
export function expectRows(rows, table: Table, { isStrict = false } = {}) {
  expect(idsOf(rows)).toEqual(idsOf(table.rows));
  const byId = new Map(table.rows.map((row) => [row.id, row]));
  const changed = rows.map(recordOf).flatMap((record) => {
    const row = byId.get(textOf(record.get('id')));
    return [...new Set([...record.keys(), ...Object.keys(row)])]
      .filter((name) => !sameValue(table.kinds[name], row[name] ?? null, record.get(name) ?? null, isStrict))
      .map((name) => `row ${row.id}, ${name}: ${stringifyJson(record.get(name) ?? null)}, not ${row[name]}`);
  });
  expect(changed.slice(0, 20)).toEqual([]);
}
