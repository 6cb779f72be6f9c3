import { type ConnectorBenchmark, withComparisons } from './connector.ts';
import type { Comparison } from './contenders.ts';
import { type Contender, type Measurement, measure } from './measure.ts';
import { seedOrders } from './orders.ts';
import { againstBuild } from './other-build.ts';
import { memoryVerdict, printRow, printTable, timeOf, verdict } from './report.ts';
import { Workbench } from './workbench.ts';

export const HEADER = ['Move', 'faucet', 'Yardstick', 'Its time', 'Ratio', 'Target', 'Peak memory', 'Target'];

export interface Method {
  readonly rounds: number;
  /** Another build's dist/faucet.js, which then stands in for each yardstick. */
  readonly against?: string | undefined;
}

function tableRow(
  { subject, yardstick, target }: Comparison,
  ours: Measurement,
  theirs: Measurement,
): string[] {
  if (ours.digest !== theirs.digest)
    throw new Error(`${subject.name} and ${yardstick.name} wrote different rows`);
  const ratio = ours.medianSeconds / theirs.medianSeconds;
  return [
    subject.name,
    timeOf(ours),
    yardstick.name,
    timeOf(theirs),
    `${ratio.toFixed(2)}x`,
    verdict(ratio, target),
    `${ours.peakMiB.toFixed(0)} MiB`,
    memoryVerdict(ours, subject),
  ];
}

/** Prints a row for each. */
export function compare(
  given: readonly Comparison[],
  { folder }: Workbench,
  { rounds, against }: Method,
): Map<Contender, Measurement> {
  const comparisons =
    against === undefined ? given : given.map(({ subject }) => againstBuild(subject, against));
  const contenders = new Set(comparisons.flatMap(({ subject, yardstick }) => [subject, yardstick]));
  const measured = measure([...contenders], folder, rounds);
  for (const each of comparisons)
    printRow(tableRow(each, measured.get(each.subject)!, measured.get(each.yardstick)!));
  return measured;
}

/** Prints their rows, and then a table of their memory for a tenth of the rows and for all. */
export async function compareConnectors(
  benchmarks: readonly ConnectorBenchmark[],
  bench: Workbench,
  method: Method,
): Promise<void> {
  const peaks: { name: string; peakMiB: number }[] = [];
  for (const benchmark of benchmarks)
    await withComparisons(benchmark, bench, (all) => {
      const measured = compare(all, bench, method);
      peaks.push(...all.map(({ subject }) => ({ ...subject, peakMiB: measured.get(subject)!.peakMiB })));
    });
  console.log("\nEach output was checked equal to its yardstick's.");
  if (method.against !== undefined || peaks.length === 0) return;
  const smaller = await peaksForATenth(benchmarks, bench);
  printTable(
    ['Peak memory', 'A tenth of the rows', 'All rows'],
    peaks.map(({ name, peakMiB }, at) => [
      name,
      `${smaller[at]!.toFixed(0)} MiB`,
      `${peakMiB.toFixed(0)} MiB`,
    ]),
  );
}

async function peaksForATenth(
  benchmarks: readonly ConnectorBenchmark[],
  whole: Workbench,
): Promise<number[]> {
  const tenth = await Workbench.open(Math.ceil(whole.rows / 10), [], whole.columns);
  try {
    seedOrders(tenth);
    const peaks: number[] = [];
    for (const benchmark of benchmarks)
      await withComparisons(benchmark, tenth, (all) => {
        const subjects = all.map(({ subject }) => subject);
        for (const { peakMiB } of measure(subjects, tenth.folder, 1).values()) peaks.push(peakMiB);
      });
    return peaks;
  } finally {
    await tenth.close();
  }
}
