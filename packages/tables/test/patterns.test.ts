import { expect, test } from 'vitest';
import { checkMirror } from '../src/mirror/options.ts';
import { streamId, tableFilter } from '../src/mirror/patterns.ts';

const TABLES = [
  ['public', 'orders'],
  ['public', 'Orders'],
  ['public', 'a.b'],
  ['public', 'a*'],
  ['public', 'say "hi"'],
  ['public', 'faucet_bookmarks'],
  ['a', 'b'],
  ['sales', 'orders'],
].map(([schema, name]) => ({ schema, name }));

const matching = (tables, exclude = []) =>
  TABLES.filter((table) => tableFilter(tables, exclude)(table, 'public')).map(streamId);

test.each([
  [['orders'], [], ['public.orders']],
  [['*.orders'], [], ['public.orders', 'sales.orders']],
  [['a.b'], [], ['a.b']],
  [['"a."*'], [], ['public."a.b"']],
  [['*'], ['a*', '*rders'], ['public."say ""hi"""']],
  [['*.*'], ['*'], ['a.b', 'sales.orders']],
  [['order?', 'o[r]ders', 'faucet_bookmarks'], [], []],
])('%j without %j', (tables, exclude, expected) => {
  expect(matching(tables, exclude)).toEqual(expected);
});

test("a table's id is a pattern for it alone", () => {
  for (const id of matching(['*.*'])) expect(matching([id])).toEqual([id]);
});

test.each([
  [{ tables: ['a.b.c', 'fine', '"open', 'a.', '""'] }, ['tables.0', 'tables.2', 'tables.3', 'tables.4']],
  [{ tables: ['*'], table: 'a', params: [], incremental: {} }, ['table', 'incremental']],
  [{ exclude: ['a'], changes: 'log' }, ['exclude', 'changes']],
])('%j is refused', (given, paths) => {
  expect(checkMirror({ exclude: [], ...given }).map(({ path }) => path.join('.'))).toEqual(paths);
});
