import { availableParallelism, cpus } from 'node:os';
import { usableCores } from '../packages/config/src/cores.ts';
import { DUCKDB_VERSION } from './duckdb.ts';
import type { Contender, Measurement } from './measure.ts';
import type { Workbench } from './workbench.ts';

const MEMORY_TARGET_MIB = 150;
const MIB_FOR_A_WORKER = 100;
export const MACHINE = `${availableParallelism()} cores of ${cpus()[0]?.model}`;

export function printSetting(bench: Workbench, rounds: string): void {
  console.log(
    `${bench.rows.toLocaleString('en-US')} rows, medians of ${rounds} (fastest-slowest), ${MACHINE}`,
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

export function memoryVerdict({ peakMiB }: Measurement, { isThreaded }: Contender): string {
  const workers = isThreaded ? usableCores() - 1 : 0;
  return verdict(peakMiB, MEMORY_TARGET_MIB + MIB_FOR_A_WORKER * workers, ' MiB');
}

export function printRow(cells: readonly string[]): void {
  console.log(`| ${cells.join(' | ')} |`);
}

/** Rows that are slow to come can follow through `printRow`. */
export function printTable(header: readonly string[], rows: readonly (readonly string[])[] = []): void {
  console.log();
  printRow(header);
  console.log(`|${'---|'.repeat(header.length)}`);
  for (const row of rows) printRow(header.map((_, index) => row[index] ?? ''));
}
