import { type Comparison, toFile, use } from '../contenders.ts';
import { digestOfBytes } from '../digests.ts';
import { duckdbProgram } from '../duckdb.ts';
import { rowsForJson } from '../orders.ts';
import type { Workbench } from '../workbench.ts';

export default function json(bench: Workbench): Comparison[] {
  const duckdb = duckdbProgram();
  const seed = `copy (from ${rowsForJson(bench)}) to 'orders.json' (format json, array true)`;
  bench.run([duckdb, '-c', seed]);
  const faucet = bench.faucet('json-jsonl', {
    source: use('json', { path: 'orders.json' }),
    sink: use('jsonl', { path: 'output' }),
  });
  const copy = `copy (from read_json_objects('orders.json', format = 'array')) to 'output' (format csv, header false, quote '')`;
  const digest = (): string => digestOfBytes(bench, 'output');
  return [
    {
      subject: { ...toFile(bench, 'JSON array -> JSONL', faucet, digest), isThreaded: true },
      yardstick: toFile(bench, 'DuckDB', [duckdb, '-c', copy], digest),
      target: 1,
    },
  ];
}
