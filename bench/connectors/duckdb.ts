import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Comparison, toFile, use } from '../contenders.ts';
import { digestOfJsonLines } from '../digests.ts';
import { duckdbProgram } from '../duckdb.ts';
import type { Contender } from '../measure.ts';
import type { Workbench } from '../workbench.ts';

const COLUMNS = `{id: 'bigint', customer_email: 'varchar', note: 'varchar', amount: 'decimal(12,2)',
  created_at: 'timestamptz', paid: 'boolean', payload: 'json'}`;
const SETTINGS = "set autoinstall_known_extensions = false; set TimeZone = 'UTC';";

const loading = (file: string): string =>
  `${SETTINGS} create table orders as from read_csv('${file}', header = true, auto_detect = false, escape = '"', columns = ${COLUMNS})`;

export default function duckdb(bench: Workbench): Comparison[] {
  const program = duckdbProgram();
  const loads = (database: string): string[] =>
    bench.faucet(`postgres-${database}`, {
      source: use('postgres', { connection_url: bench.url, table: 'orders' }),
      sink: use('duckdb', { database, table_name: 'orders' }),
    });
  const toDatabase = (name: string, command: string[]): Contender => ({
    name,
    command,
    reset: () => rmSync(join(bench.folder, 'target.duckdb'), { force: true }),
    // faucet stores jsonb without the spaces that Postgres adds.
    digest: () =>
      bench.run([
        program,
        '-readonly',
        'target.duckdb',
        '-c',
        `${SETTINGS} select count(*), sum(hash(o)) from (select * replace (json(payload) as payload) from orders) o`,
      ]),
  });
  const pipe = `"$0" -X "$1" -c 'copy orders to stdout csv header' | "$2" target.duckdb -c "$3"`;

  bench.run(loads('orders.duckdb'));
  const reads = bench.faucet('duckdb-jsonl', {
    source: use('duckdb', { database: 'orders.duckdb', table: 'orders' }),
    sink: use('jsonl', { path: 'output' }),
  });
  const dump = [
    program,
    '-readonly',
    'orders.duckdb',
    '-c',
    `${SETTINGS} copy orders to 'output' (format json)`,
  ];
  const digest = (): string => digestOfJsonLines(bench, 'output');
  return [
    {
      subject: toDatabase('Postgres -> DuckDB', loads('target.duckdb')),
      yardstick: toDatabase('psql COPY piped to DuckDB', [
        'sh',
        '-c',
        pipe,
        bench.psql,
        bench.url,
        program,
        loading('/dev/stdin'),
      ]),
      target: 1.5,
    },
    {
      subject: toFile(bench, 'DuckDB -> JSONL', reads, digest),
      yardstick: toFile(bench, 'DuckDB COPY', dump, digest),
    },
  ];
}
