import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Comparison, toFile, use } from '../contenders.ts';
import { digestInDuckdb, digestOfBytes, jsonRows, type Leeway } from '../digests.ts';
import type { Contender } from '../measure.ts';
import { csvSource, typesIn } from '../orders.ts';
import type { Workbench } from '../workbench.ts';

export const createTable = (bench: Workbench, name = 'orders'): string =>
  `create table ${name} (${typesIn('sqlite', bench).map((pair) => pair.join(' '))})`;
export const IMPORT = '.import --csv --skip 1 orders.csv orders';
/** `sqlite3` writes only 15 digits of a double. */
const FOR_DOUBLES: Leeway = (value, { type }) => (type === 'float8' ? `round(${value}, 7)` : value);

export default function sqlite(bench: Workbench): Comparison[] {
  const shell = (...args: string[]): unknown => bench.run(['sqlite3', ...args]);
  // `.import` leaves an empty number as text.
  const nulls = bench.columns
    .filter(({ isSparse }) => isSparse)
    .map(({ name }) => `update orders set ${name} = null where ${name} = ''`);
  shell('orders.db', createTable(bench), IMPORT, ...nulls);
  const members = bench.columns.map(
    ({ name, type }) => `'${name}', ${type === 'jsonb' ? `json(${name})` : name}`,
  );
  const dump = ['.once output', `select json_object(${members}) from orders`];
  const reads = bench.faucet('sqlite-jsonl', {
    source: use('sqlite', { database_url: 'orders.db', table: 'orders' }),
    sink: use('jsonl', { path: 'output' }),
  });
  const writes = bench.faucet('csv-sqlite', {
    source: csvSource(bench),
    sink: use('sqlite', { database_url: 'target.db', table_name: 'orders' }),
  });
  const digest = (): string => digestInDuckdb(bench, jsonRows(bench, 'output'), FOR_DOUBLES);
  const hasDoubles = bench.columns.some(({ type }) => type === 'float8');
  const toDatabase = (name: string, command: string[]): Contender => ({
    name,
    command,
    reset(): void {
      rmSync(join(bench.folder, 'target.db'), { force: true });
      shell('target.db', createTable(bench));
    },
    digest(): string {
      shell('target.db', ...nulls, ...dump);
      return hasDoubles ? digest() : digestOfBytes(bench, 'output');
    },
  });
  return [
    {
      subject: toFile(bench, 'SQLite -> JSONL', reads, digest),
      yardstick: toFile(bench, 'sqlite3 json_object', ['sqlite3', 'orders.db', ...dump], digest),
      target: 2,
    },
    {
      subject: toDatabase('CSV -> SQLite', writes),
      yardstick: toDatabase('sqlite3 .import', ['sqlite3', 'target.db', IMPORT]),
      target: 2,
    },
  ];
}
