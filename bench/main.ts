import { parseArgs } from 'node:util';
import { BIGQUERY_MEMORY, printBigQueryMemory } from './bigquery-memory.ts';
import { type ConnectorBenchmark, connectorBenchmarks, withComparisons } from './connector.ts';
import type { Comparison } from './contenders.ts';
import { COURSES, faucetOn } from './courses.ts';
import { idleRuns } from './idle-runs.ts';
import { loads } from './loads.ts';
import { type Contender, type Measurement, measure } from './measure.ts';
import { moves } from './moves.ts';
import { seedOrders } from './orders.ts';
import { againstBuild } from './other-build.ts';
import { memoryVerdict, printRow, printSetting, printTable, timeOf, verdict } from './report.ts';
import { printShards, SHARDS } from './shards.ts';
import { Workbench } from './workbench.ts';

const { values: flags } = parseArgs({
  options: {
    rows: { type: 'string', default: '1000000' },
    rounds: { type: 'string', default: '5' },
    only: { type: 'string', default: '' },
    against: { type: 'string' },
  },
});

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

function compare(given: readonly Comparison[]): Map<Contender, Measurement> {
  const { against } = flags;
  const comparisons =
    against === undefined ? given : given.map(({ subject }) => againstBuild(subject, against));
  const contenders = new Set(comparisons.flatMap(({ subject, yardstick }) => [subject, yardstick]));
  const measured = measure([...contenders], bench.folder, Number(flags.rounds));
  for (const each of comparisons)
    printRow(tableRow(each, measured.get(each.subject)!, measured.get(each.yardstick)!));
  return measured;
}

/** Prints its comparisons, and gives its rows of the memory table. */
async function runConnector(benchmark: ConnectorBenchmark): Promise<string[][]> {
  const comparisons = await withComparisons(benchmark, bench, (all) => {
    const measured = compare(all);
    return all.map(({ subject }) => ({ name: subject.name, peakMiB: measured.get(subject)!.peakMiB }));
  });
  if (flags.against !== undefined) return [];
  if (tenth === undefined) {
    tenth = await Workbench.open(Math.ceil(bench.rows / 10));
    seedOrders(tenth);
  }
  const { folder } = tenth;
  const smaller = await withComparisons(benchmark, tenth, (all) => [
    ...measure(
      all.map(({ subject }) => subject),
      folder,
      1,
    ).values(),
  ]);
  return comparisons.map(({ name, peakMiB }, index) => [
    name,
    `${smaller[index]!.peakMiB.toFixed(0)} MiB`,
    `${peakMiB.toFixed(0)} MiB`,
  ]);
}

const only = new RegExp(flags.only, 'i');
const bench = await Workbench.open(Number(flags.rows));
let tenth: Workbench | undefined;
try {
  printSetting(bench, flags.rounds);
  seedOrders(bench);
  printTable(['Move', 'faucet', 'Yardstick', 'Its time', 'Ratio', 'Target', 'Peak memory', 'Target']);
  compare(
    [...moves(bench), ...loads(bench), ...idleRuns(bench, only)].filter(({ subject }) =>
      only.test(subject.name),
    ),
  );
  for (const course of flags.against === undefined ? [] : COURSES.filter(({ name }) => only.test(name)))
    compare([againstBuild({ ...faucetOn(bench, course), name: course.name }, flags.against!)]);
  const growth: string[][] = [];
  for (const benchmark of await connectorBenchmarks(only)) growth.push(...(await runConnector(benchmark)));
  console.log("\nEach output was checked equal to its yardstick's.");
  if (growth.length > 0) printTable(['Peak memory', 'A tenth of the rows', 'All rows'], growth);
  if (only.test(SHARDS)) printShards(bench, Number(flags.rounds));
  if (only.test(BIGQUERY_MEMORY)) await printBigQueryMemory(bench);
} finally {
  await Promise.all([bench.close(), tenth?.close()]);
}
