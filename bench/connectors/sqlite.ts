import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Comparison, toFile, use } from '../contenders.ts';
import type { Contender } from '../measure.ts';
import { digestOfBytes, digestOfJsonLines, ORDER_COLUMNS } from '../orders.ts';
import type { Workbench } from '../workbench.ts';

export const CREATE = `create table orders (id integer, customer_email text, note text, amount decimal(12,2),
  created_at text, paid text, payload json_text)`;
export const IMPORT = '.import --csv --skip 1 orders.csv orders';

export default function sqlite(bench: Workbench): Comparison[] {
  const shell = (...args: string[]): unknown => bench.run(['sqlite3', ...args]);
  shell('orders.db', CREATE, IMPORT);
  const members = ORDER_COLUMNS.map((name) => `'${name}', ${name === 'payload' ? 'json(payload)' : name}`);
  const dump = ['.once output', `select json_object(${members}) from orders`];
  const reads = bench.faucet('sqlite-jsonl', {
    source: use('sqlite', { database_url: 'orders.db', table: 'orders' }),
    sink: use('jsonl', { path: 'output' }),
  });
  const writes = bench.faucet('csv-sqlite', {
    source: use('csv', { path: 'orders.csv' }),
    sink: use('sqlite', { database_url: 'target.db', table_name: 'orders' }),
  });
  const digest = (): string => digestOfJsonLines(bench, 'output');
  const toDatabase = (name: string, command: string[]): Contender => ({
    name,
    command,
    reset(): void {
      rmSync(join(bench.folder, 'target.db'), { force: true });
      shell('target.db', CREATE);
    },
    digest(): string {
      shell('target.db', ...dump);
      return digestOfBytes(bench, 'output');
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
