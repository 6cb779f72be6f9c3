import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Comparison, toFile, use } from '../contenders.ts';
import { duckdbProgram } from '../duckdb.ts';
import { digestOfJsonLines } from '../orders.ts';
import type { Workbench } from '../workbench.ts';

export const TYPED_ORDERS = `read_csv('orders.csv', types = {id: 'bigint', note: 'varchar', amount: 'decimal(12,2)',
  created_at: 'timestamptz', paid: 'boolean', payload: 'json'})`;
export const COLUMN_TYPES = {
  id: 'int64',
  amount: 'decimal(12,2)',
  created_at: 'timestamptz',
  paid: 'boolean',
};
/** As a multiple of DuckDB's time. */
const TARGET = 1.5;

export default function parquet(bench: Workbench): Comparison[] {
  const duckdb = (sql: string): string[] => [duckdbProgram(), '-csv', '-c', sql];
  const run = (sql: string): string => bench.run(duckdb(sql));
  run(`copy (from ${TYPED_ORDERS}) to 'orders.parquet'`);

  const reading = bench.faucet('parquet-jsonl', {
    source: use('parquet', { source: { type: 'local_path', path: 'orders.parquet' } }),
    sink: use('jsonl', { path: 'output' }),
  });
  const writing = bench.faucet('csv-parquet', {
    source: use('csv', { path: 'orders.csv', null_values: [''] }),
    sink: use('parquet', {
      destination: { type: 'local_path', path: 'output.parquet' },
      column_types: COLUMN_TYPES,
    }),
  });
  const ofLines = (): string => digestOfJsonLines(bench, 'output');
  const ofParquet = (): string =>
    run("select count(*), sum(hash(columns(*)::varchar)) from 'output.parquet'");
  const toParquet = (name: string, command: string[]): Comparison['subject'] => ({
    name,
    command,
    digest: ofParquet,
    reset: () => rmSync(join(bench.folder, 'output.parquet'), { force: true }),
  });
  return [
    {
      subject: toFile(bench, 'Parquet -> JSONL', reading, ofLines),
      yardstick: toFile(
        bench,
        'DuckDB',
        duckdb("copy (from 'orders.parquet') to 'output' (format json)"),
        ofLines,
      ),
      target: TARGET,
    },
    {
      subject: { ...toParquet('CSV -> Parquet', writing), isThreaded: true },
      yardstick: toParquet('DuckDB', duckdb(`copy (from ${TYPED_ORDERS}) to 'output.parquet'`)),
      target: TARGET,
    },
  ];
}
