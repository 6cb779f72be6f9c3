import { availableParallelism, cpus } from 'node:os';
import { DUCKDB_VERSION } from './duckdb.ts';
import type { Measurement } from './measure.ts';
import type { Workbench } from './workbench.ts';

export const MEMORY_TARGET_MIB = 150;

export function printSetting(bench: Workbench, rounds: string): void {
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}`;
  console.log(
    `${bench.rows.toLocaleString('en-US')} rows, medians of ${rounds} (fastest-slowest), ${machine}`,
  );
  const postgres = bench.sql('show server_version').split(' ')[0];
  console.log(`Node ${process.versions.node}, PostgreSQL ${postgres}, DuckDB ${DUCKDB_VERSION}`);
}

export function timeOf({ medianSeconds, fastestSeconds, slowestSeconds }: Measurement): string {
  const spell = (seconds: number): string => seconds.toFixed(medianSeconds < 0.5 ? 3 : 2);
  return `${spell(medianSeconds)} s (${spell(fastestSeconds)}-${spell(slowestSeconds)})`;
}

export function verdict(figure: number, target: number | undefined, unit = 'x'): string {
  return target === undefined ? '' : `${target}${unit} ${figure <= target ? 'met' : 'MISSED'}`;
}

export function tableLine(cells: readonly string[]): string {
  return `| ${cells.join(' | ')} |`;
}

export function printTable(header: readonly string[], rows: readonly (readonly string[])[]): void {
  const filled = rows.map((row) => header.map((_, index) => row[index] ?? ''));
  console.log(
    ['', tableLine(header), `|${'---|'.repeat(header.length)}`, ...filled.map(tableLine)].join('\n'),
  );
}
