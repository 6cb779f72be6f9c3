import { createRequire } from 'node:module';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Kernels } from '../../packages/files/src/kernels/instance.ts';
import { bulkCases, SPELLINGS } from '../../test/support/bulk-cases.ts';
import { freshSqlite as fresh, hasSqliteShell } from '../../test/support/sqlite.ts';
import { linesOf } from '../../test/support/table-cases.ts';

const Database = createRequire(new URL('../../packages/connectors/', import.meta.url))('libsql');

const TYPES = [
  ['integer', 'integer'],
  ['decimal(12,2)', 'number'],
  ['real', 'number'],
  ['real', 'double'],
  ['numeric', 'fraction'],
  ['decimal_text', 'number'],
  ['boolean', 'integer'],
  ['text', 'text'],
  ['', 'text'],
  ['blob', 'bytes'],
  ['json_text', 'json'],
];

const stored = fc.oneof(
  fc.constant(null),
  fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }),
  fc.double({ noNaN: true }),
  fc.tuple(fc.integer(), fc.nat(8)).map(([digits, scale]) => Number(`${digits}e-${scale}`)),
  // The powers of two around those at which the packing changes, and the doubles on both sides of each.
  fc
    .tuple(fc.constantFrom(1, 1 + 2 ** -52, 1 - 2 ** -53, -Math.PI / 2), fc.integer({ min: -12, max: 54 }))
    .map(([significand, exponent]) => significand * 2 ** exponent),
  fc.constantFrom(0, -0, 1e9, 999999999.999999, 1e-6, 9e15, -9e15 - 1),
  fc.string({ unit: fc.constantFrom(...'1:;#?"\\\n\0\x01é😀') }),
  fc.uint8Array().map((bytes) => Buffer.from(bytes)),
);

function jsonOf(value) {
  if (Buffer.isBuffer(value)) return `"${value.toString('base64')}"`;
  if (typeof value === 'string' || Math.abs(Number(value)) === Infinity) return JSON.stringify(String(value));
  return Object.is(value, -0) ? '-0' : String(value);
}

describe.skipIf(!hasSqliteShell && process.env.CI !== 'true')('sqlite in bulk', () => {
  bulkCases(fresh, TYPES, "typeof(v), iif(typeof(v) = 'real', ieee754(v), hex(v))");

  it.each(['UTF-8', 'UTF-16le'])('unpacks every stored value as it is, in %s', async (encoding) => {
    const db = fresh(`pragma encoding = '${encoding}'; create table t (a, b)`);
    const rows = fc.sample(fc.tuple(stored, stored), 4000);
    const handle = new Database(db.path);
    handle.prepare(`insert into t values ${rows.map(() => '(?, ?)')}`).run(rows.flat());
    handle.close();
    const expected = rows.map(([a, b]) => `{"a":${jsonOf(a)},"b":${jsonOf(b)}}`);
    expect(await linesOf(db.use({ table: 't' }))).toEqual(expected);
    expect(await linesOf(db.use({ query: 'select * from t' }))).toEqual(expected);
  });

  it('unpacks a row whose cells are as their columns say, and one with a cell that is not', async () => {
    const db = fresh('create table t (n integer, s text, a)');
    const notText = stored.filter((value) => typeof value !== 'string' && typeof value !== 'number');
    const notNumber = stored.filter((value) => typeof value !== 'bigint' && typeof value !== 'number');
    const rows = fc.sample(
      fc.tuple(fc.oneof(notText, fc.constantFrom('x;', 0.1 + 0.2)), notNumber, stored),
      2000,
    );
    const handle = new Database(db.path);
    handle.prepare(`insert into t values ${rows.map(() => '(?, ?, ?)')}`).run(rows.flat());
    handle.close();
    expect(await linesOf(db.use({ table: 't' }))).toEqual(
      rows.map(([n, s, a]) => `{"n":${jsonOf(n)},"s":${jsonOf(s)},"a":${jsonOf(a)}}`),
    );
  });

  it('unpacks by the kernel what it does cell by cell, in a column of each kind', async () => {
    const types = [
      'real',
      'decimal(9,2)',
      'decimal_text',
      'integer',
      'boolean',
      'text',
      'json_text',
      'blob',
      '',
    ];
    const db = fresh(`create table t (${types.map((type, index) => `c${index} ${type}`)})`);
    // The kernel takes no page with a byte that is not UTF-8.
    const cell = fc.oneof(
      { arbitrary: stored.filter((value) => !Buffer.isBuffer(value)), weight: 4 },
      fc.constantFrom(0n, 1n, 2n, -1n, Buffer.from('1;')),
      SPELLINGS.json,
    );
    const rows = fc.sample(fc.tuple(...types.map(() => cell)), 2000);
    const handle = new Database(db.path);
    handle.prepare(`insert into t values ${rows.map(() => `(${types.map(() => '?')})`)}`).run(rows.flat());
    const reals = handle.prepare('select c0, c1 from t').raw().safeIntegers().all();
    handle.close();
    const source = db.use({ table: 't', on_invalid_value: 'null', batch_size: 77 });
    Kernels.get();
    const lines = await linesOf(source);
    const spy = vi.spyOn(Kernels, 'forBatch').mockReturnValue(undefined);
    onTestFinished(() => spy.mockRestore());
    expect(lines).toEqual(await linesOf(source));
    for (const [row, [a, b]] of reals.entries())
      if (typeof a !== 'string' && typeof b !== 'string')
        expect(lines[row]).toContain(`{"c0":${jsonOf(a)},"c1":${jsonOf(b)},`);
  });

  it('reads each row once, whatever its rowid, its size and the names of its columns', async () => {
    const names = Array.from({ length: 150 }, (_, index) => `c${index}`);
    const db = fresh(`create table t (rowid int, v text, ${names});
      with recursive n(i) as (select 1 union all select i + 1 from n where i < 600)
      insert into t (oid, rowid, v) select case i when 1 then -9223372036854775808 when 600 then 9223372036854775807 else i * i end,
        600 - i, printf('%.*c', iif(i between 300 and 302, 1500000, 1), 'x') from n;
      create table w (id int primary key) without rowid; insert into w values (1), (2)`);
    const rows = (await linesOf(db.use({ table: 't' }))).map((line) => JSON.parse(line));
    expect(rows.map(({ rowid }) => rowid)).toEqual(Array.from({ length: 600 }, (_, index) => 599 - index));
    expect(rows[300].v).toHaveLength(1_500_000);
    expect(await linesOf(db.use({ table: 'w' }))).toEqual(['{"id":1}', '{"id":2}']);
  });
});
