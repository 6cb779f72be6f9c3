import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Workbench } from './workbench.ts';

export type Row = Record<string, string | Record<string, Record<string, string>>>;

export interface Shape {
  readonly name: string;
  /** The shape that it is compared with, at the same number of bytes. */
  readonly ordinary?: Shape;
  /** Flat rows all have the same keys. Keyed ones need not, so they fit no CSV file and no table. */
  readonly kind: 'flat' | 'keyed' | 'nested';
  row(index: number): Row;
}

const LONGEST_CELL = 2 ** 20;
const SPARSE_KEYS = 5000;
const KEYS_IN_ROW = 5;
const TEXT = createHash('shake256', { outputLength: LONGEST_CELL }).update('shapes').digest('hex');

const cell = (seed: number, length = 12): string => TEXT.substr((seed * 7919) % LONGEST_CELL, length);
const key = (index: number): string => `k${String(index).padStart(4, '0')}`;

function flatRow(index: number, width: number, cellLength?: number): Row {
  return Object.fromEntries(
    Array.from({ length: width }, (_, column) => [key(column), cell(index * width + column, cellLength)]),
  );
}

/** A few members, whose keys are drawn from this many. */
function members(index: number, keyCount: number): Record<string, string> {
  return Object.fromEntries(
    Array.from({ length: KEYS_IN_ROW }, (_, at) => {
      const seed = index * KEYS_IN_ROW + at;
      return [key((seed * 7919) % keyCount), cell(seed)];
    }),
  );
}

const nestedRow = (index: number, keyCount: number): Row => ({
  id: cell(index),
  payload: { tags: members(index, keyCount) },
});

const flat: Shape = { name: '10 columns', kind: 'flat', row: (index) => flatRow(index, 10) };
const nested: Shape = { name: 'Nested, 5 keys', kind: 'nested', row: (at) => nestedRow(at, KEYS_IN_ROW) };

export const SHAPES: readonly Shape[] = [
  flat,
  { name: '500 columns', kind: 'flat', ordinary: flat, row: (index) => flatRow(index, 500) },
  { name: '1 MiB cells', kind: 'flat', ordinary: flat, row: (index) => flatRow(index, 1, LONGEST_CELL) },
  { name: '5 of 5,000 keys', kind: 'keyed', ordinary: flat, row: (index) => members(index, SPARSE_KEYS) },
  nested,
  {
    name: 'Nested, 5 of 5,000 keys',
    kind: 'nested',
    ordinary: nested,
    row: (at) => nestedRow(at, SPARSE_KEYS),
  },
];

/** Writes NAME.jsonl of about this size, and the same rows as NAME.csv and as the table NAME. */
export function seedShape(bench: Workbench, shape: Shape, name: string, bytes: number): void {
  const rowCount = Math.round(bytes / (JSON.stringify(shape.row(0)).length + 1));
  const rows = Array.from({ length: rowCount }, (_, index) => shape.row(index));
  const write = (ending: string, lines: readonly string[]): void =>
    writeFileSync(join(bench.folder, name + ending), `${lines.join('\n')}\n`);
  write(
    '.jsonl',
    rows.map((row) => JSON.stringify(row)),
  );
  if (shape.kind === 'keyed') return;
  const columns = Object.keys(rows[0]!);
  const spell = (value: Row[string]): string =>
    typeof value === 'string' ? value : `"${JSON.stringify(value).replaceAll('"', '""')}"`;
  write('.csv', [columns.join(), ...rows.map((row) => Object.values(row).map(spell).join())]);
  const types = columns.map((column) => `${column} ${column === 'payload' ? 'jsonb' : 'text'}`);
  bench.sql(`create table ${name} (${types.join()});
    \\copy ${name} from '${name}.csv' csv header
    vacuum freeze ${name}`);
}
