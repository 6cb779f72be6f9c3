import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Comparison, toFile, use } from '../contenders.ts';
import { digestOfJsonLines } from '../digests.ts';
import { duckdbProgram } from '../duckdb.ts';
import { typedCsvRows, typesIn } from '../orders.ts';
import type { Workbench } from '../workbench.ts';

export const columnTypes = (bench: Workbench): object => Object.fromEntries(typesIn('parquet', bench));
/** As a multiple of DuckDB's time. */
const TARGET = 1.5;

export default function parquet(bench: Workbench): Comparison[] {
  const duckdb = (sql: string): string[] => [duckdbProgram(), '-csv', '-c', sql];
  const run = (sql: string): string => bench.run(duckdb(sql));
  run(`copy (from ${typedCsvRows(bench)}) to 'orders.parquet'`);

  const reading = bench.faucet('parquet-jsonl', {
    source: use('parquet', { source: { type: 'local_path', path: 'orders.parquet' } }),
    sink: use('jsonl', { path: 'output' }),
  });
  const writing = bench.faucet('csv-parquet', {
    source: use('csv', { path: 'orders.csv', null_values: [''] }),
    sink: use('parquet', {
      destination: { type: 'local_path', path: 'output.parquet' },
      column_types: columnTypes(bench),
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
      yardstick: toParquet('DuckDB', duckdb(`copy (from ${typedCsvRows(bench)}) to 'output.parquet'`)),
      target: TARGET,
    },
  ];
}
