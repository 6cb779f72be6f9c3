import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import type { Comparison } from './contenders.ts';
import type { Workbench } from './workbench.ts';

/**
 * The default export of each file in `connectors/`, which `--only` selects by the file's name.
 *
 * It is called twice: with a workbench that has all the rows, and with one that has a tenth, to show whether memory is
 * flat. Each has its own folder with orders.csv, and its own PostgreSQL with the table `orders`. It may start a service
 * and seed it from those; `onEnd` takes what stops it. A server must be a process of its own, as measuring blocks this one.
 */
export type ConnectorBenchmark = (
  bench: Workbench,
  onEnd: (stop: () => unknown) => void,
) => readonly Comparison[] | Promise<readonly Comparison[]>;

const FOLDER = new URL('connectors/', import.meta.url);

export function connectorBenchmarks(only: RegExp): Promise<ConnectorBenchmark[]> {
  const files = readdirSync(FOLDER).filter(
    (file) => file.endsWith('.ts') && only.test(basename(file, '.ts')),
  );
  return Promise.all(files.map(async (file) => (await import(new URL(file, FOLDER).href)).default));
}

export async function withComparisons<Result>(
  benchmark: ConnectorBenchmark,
  bench: Workbench,
  use: (comparisons: readonly Comparison[]) => Result,
): Promise<Result> {
  const stops: (() => unknown)[] = [];
  try {
    return use(await benchmark(bench, (stop) => stops.unshift(stop)));
  } finally {
    for (const stop of stops) await stop();
  }
}
