import { parseArgs } from 'node:util';
import { BIGQUERY_MEMORY, printBigQueryMemory } from './bigquery-memory.ts';
import { compare, compareConnectors, HEADER } from './compare.ts';
import { connectorBenchmarks } from './connector.ts';
import { idleRuns } from './idle-runs.ts';
import { loads } from './loads.ts';
import { moves } from './moves.ts';
import { seedOrders } from './orders.ts';
import { printSetting, printTable } from './report.ts';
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

const only = new RegExp(flags.only, 'i');
const method = { rounds: Number(flags.rounds), against: flags.against };
const bench = await Workbench.open(Number(flags.rows));
try {
  printSetting(bench, flags.rounds);
  seedOrders(bench);
  printTable(HEADER);
  const features = [...moves(bench), ...loads(bench), ...idleRuns(bench, only)];
  compare(
    features.filter(({ subject }) => only.test(subject.name)),
    bench,
    method,
  );
  await compareConnectors(await connectorBenchmarks(only), bench, method);
  if (only.test(SHARDS)) printShards(bench, method.rounds);
  if (only.test(BIGQUERY_MEMORY)) await printBigQueryMemory(bench);
} finally {
  await bench.close();
}
