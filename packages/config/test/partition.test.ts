import { Grid } from '@faucet/core';
import { expect, it } from 'vitest';
import { firstRow, linesOf, withSource } from './support.ts';

const INTEGERS = 'kind: integer, from: 0, to: 20, chunk_size: 10, bounds: half_open';
const DAYS = 'kind: timestamp, from: 2025-01-01, to: 2025-01-03, chunk_size: 1d';
const config = (block, path = 'in-${partition.id}.csv', rest = '') =>
  withSource('csv', [`path: ${path}`], `partition: {${block}}\n${rest}`);

it.each([
  [config('from: 1'), 'partition.kind: the required key "kind" is missing'],
  [config('kind: intger'), 'Did you mean "integer"?'],
  [config('kind: integer, from: 0, to: 9, chunk_size: 1'), 'the required key "bounds" is missing'],
  [config(`${INTEGERS}, to_unbounded: true`), 'the key "to_unbounded" is not supported'],
  [config(INTEGERS.replace('10', '0')), 'partition.chunk_size: must be at least 1'],
  [config(INTEGERS.replace('20', '-1')), 'partition.to: lies before "from"'],
  [config(INTEGERS.replace('20', '100001')), 'more than the limit of 10,000 partitions'],
  [config(DAYS.replace('01-03', '02-30')), 'partition.to: is not a date or an RFC 3339 time'],
  [config(DAYS.replace('1d', '1 month')), 'partition.chunk_size: is not a length of time'],
  [config(`${DAYS}, timezone: Mars/Olympus`), 'partition.timezone: is not a time zone'],
  [
    config(
      'kind: offset, chunk_size: 5, total: {from_source: {type: csv, config: {path: a}}, value_path: "$["}',
    ),
    'partition.total.value_path: is not a JSONPath',
  ],
  [
    config('kind: offset, chunk_size: 5, total: {from_source: {type: csv, config: {}}, value_path: $.n}'),
    'the required key "path" is missing',
  ],
  [config(INTEGERS, 'a.csv'), 'each partition would read every row'],
  [
    config(INTEGERS, 'a${partition.start_unix}'),
    'unknown token ${partition.start_unix} | This kind of partition has "start"',
  ],
  [withSource('csv', ['path: a${partition.id}']), '${partition.id} has no value here'],
  [
    config(INTEGERS, undefined, 'matrix: [{id: a}, {id: b, depends_on: [a]}]'),
    'so row "b" cannot depend on it',
  ],
  [
    config(INTEGERS, undefined, 'matrix: [{id: a}, {id: b, parent: a, source: {config: {path: b}}}]'),
    'so row "b" cannot depend on it',
  ],
])('names one fault in a partitioned config: %#', async (text, wanted) => {
  expect(await linesOf(text)).toEqual([expect.stringContaining(wanted)]);
});

it('keeps every digit of a bound, written or from a token', async () => {
  const block = 'kind: integer, bounds: inclusive, chunk_size: 1, from: 9007199254740993, to: "${env:TO}"';
  const row = await firstRow(config(block, 'in-${partition.end}'), { env: { TO: '9007199254740995' } });
  const grid = new Grid(row.partition.options);
  const ends = await Promise.all(grid.split(grid.end).map(row.partition.bind));
  expect(ends.map(({ source }) => source.options.path)).toEqual([
    'in-9007199254740993',
    'in-9007199254740994',
    'in-9007199254740995',
  ]);
});

it('takes the clock, and placeholders in a config that is only checked', async () => {
  const block = 'kind: timestamp, from: "${env:FROM}", to: "${now.date}", chunk_size: 1w';
  const row = await firstRow(config(block), { env: { FROM: '2024-02-01' } });
  expect([row.partition.options.to, row.source.options.path]).toEqual([
    '2024-02-29',
    'in-20240201T000000Z.csv',
  ]);
  expect((await firstRow(config(block), { placeholders: true })).partition.options.kind).toBe('timestamp');
});
