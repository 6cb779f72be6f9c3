// The moves that have a native tool and a target, in one run and on either shape of the orders.

import { parseArgs } from 'node:util';
import { compareConnectors, HEADER } from './compare.ts';
import { connectorBenchmarks } from './connector.ts';
import { catchUp } from './mirror/changes.ts';
import { firstCopy } from './mirror/copies.ts';
import { HEADER as MIRROR_HEADER, Servers } from './mirror/servers.ts';
import { seedOrders, shapeCalled } from './orders.ts';
import { printSetting, printTable } from './report.ts';
import { Workbench } from './workbench.ts';

const CONNECTORS = ['csv', 'json', 'mysql', 'parquet', 'postgres', 'rest', 'sqlite'];

const { values: flags } = parseArgs({
  options: {
    rows: { type: 'string', default: '5000000' },
    rounds: { type: 'string', default: '3' },
    shape: { type: 'string', default: 'narrow' },
    only: { type: 'string', default: '' },
  },
});
const [rows, rounds, columns] = [Number(flags.rows), Number(flags.rounds), shapeCalled(flags.shape)];
const only = new RegExp(flags.only, 'i');

const connectors = CONNECTORS.filter((name) => only.test(name));
if (connectors.length > 0) {
  const bench = await Workbench.open(rows, [], columns);
  try {
    printSetting(bench, flags.rounds);
    seedOrders(bench);
    printTable(HEADER);
    const benchmarks = await connectorBenchmarks(new RegExp(`^(${connectors.join('|')})$`));
    await compareConnectors(benchmarks, bench, { rounds });
  } finally {
    await bench.close();
  }
}

if (only.test('mirror')) {
  const servers = await Servers.open(rows, rounds, columns);
  try {
    printTable(MIRROR_HEADER);
    firstCopy(servers);
    await catchUp(servers);
  } finally {
    await servers.close();
  }
}
