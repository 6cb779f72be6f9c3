// The kernel that writes the lines of LOAD DATA changes nothing but the time.
import { ByteWriter } from '@faucet/core';
import fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';
import { SPELLINGS } from '../../../test/support/bulk-cases.ts';
import { CsvScanner } from '../../files/src/formats/csv/scanner.ts';
import { JsonLinesScanner } from '../../files/src/formats/json/lines-scanner.ts';
import { Kernels } from '../../files/src/kernels/instance.ts';
import { BulkColumn } from '../../tables/src/sql/bulk/bulk-column.ts';
import { cellStorer, InvalidValues } from '../../tables/src/write/fit-values.ts';
import { decodeLines, linesOf } from '../src/mysql/connection/load-data.ts';
import { columnType } from '../src/mysql/types/column-types.ts';
import { LIMITS, scanAll } from './scanning.ts';

const TYPES = [
  ...['tinyint', 'tinyint unsigned', 'bigint', 'bigint unsigned', 'year'].map((sql) => [sql, 'integer']),
  ...['decimal(6,2)', 'decimal(3,3)', 'decimal(20,0) unsigned'].map((sql) => [sql, 'number']),
  ...['number', 'double', 'fraction'].map((spelling) => ['double', spelling]),
  ...['date', 'datetime', 'datetime(3)', 'timestamp(6)'].map((sql) => [sql, 'moment']),
  ...['longtext', 'char(4)', 'varchar(4)'].map((sql) => [sql, 'text']),
  ['text', 'text', 'ascii'],
  ['text', 'text', 'utf8mb3'],
  ['text', 'json'],
  ['json', 'json'],
];
const SETTINGS = { ...LIMITS, batch_size: 5000 };
const CSV = { ...SETTINGS, delimiter: 44, quote: 34, has_headers: true, null_values: ['NULL'] };

function isJson(text) {
  try {
    return !/[\n\r]/.test(text) && JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}

async function batchesOf(cells) {
  const quoted = (cell, row) =>
    row % 5 > 0 && /^[^",\n\r]*$/.test(cell) ? cell : `"${cell.replaceAll('"', '""')}"`;
  const csv = `id,v\n${cells.map((cell, row) => `${row},${quoted(cell, row)}\n`).join('')}`;
  const member = (cell, row) =>
    row % 50 === 9
      ? ''
      : `,"v":${row % 50 === 8 ? null : row % 3 > 0 && isJson(cell) ? cell : JSON.stringify(cell)}`;
  const json = cells.map((cell, row) => `{"id":${row}${member(cell, row)}}\n`).join('');
  const fromJson = await scanAll([Buffer.from(json)], new JsonLinesScanner('in.jsonl', SETTINGS), SETTINGS);
  const fromCsv = await scanAll([Buffer.from(csv)], new CsvScanner('in.csv', CSV), CSV);
  return [...fromCsv, ...fromJson].filter(({ rowCount }) => rowCount > 0);
}

function written({ columns, rowCount, places }, types, isRequired = false) {
  const invalid = new InvalidValues('null', []);
  const table = new Map(
    columns.map(({ field: { name } }, index) => [name, { name, type: types[index], isRequired }]),
  );
  const bulk = columns.map((given) => {
    const column = table.get(given.field.name);
    return new BulkColumn(column, given, cellStorer(given.field, column, places, invalid));
  });
  const lines = linesOf(table, bulk, rowCount, new ByteWriter(0));
  return {
    lines: lines?.toString().split('\n'),
    adjusted: invalid.adjusted,
    decoded: lines && decodeLines(lines, [...table.values()]),
  };
}

it.each(TYPES)(
  'writes by the kernel what it does cell by cell, in %s from %s',
  async (sql, spelling, charset) => {
    const types = [columnType('int', 'mariadb'), columnType(sql, 'mariadb', charset)];
    const batches = await batchesOf(fc.sample(SPELLINGS[spelling], 600));
    Kernels.get();
    const byKernel = batches.map((batch) => written(batch, types));
    const spy = vi.spyOn(Kernels, 'forBatch').mockReturnValue(undefined);
    onTestFinished(() => spy.mockRestore());
    expect(byKernel).toEqual(batches.map((batch) => written(batch, types)));
    expect(byKernel.flatMap(({ decoded }) => decoded[1].values)).toHaveLength(1200);
  },
);

it('leaves to INSERT a null in a required column, and a row of over 512 KiB', async () => {
  const types = [columnType('int', 'mariadb'), columnType('longtext', 'mariadb')];
  const linesWith = async (cell) => {
    const [batch] = await batchesOf(
      Array.from({ length: 40 }, (_, row) => (row === 21 ? cell : 'x'.repeat(20_000))),
    );
    return written(batch, types, true).lines?.length;
  };
  Kernels.get();
  expect(await linesWith('x'.repeat(500_000))).toBe(41);
  expect(await linesWith('\t'.repeat(300_000))).toBeUndefined();
  expect(await linesWith('NULL')).toBeUndefined();
});
