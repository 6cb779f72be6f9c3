// A process that reports some runs and then ends by itself, if lineage lets it.
import { NO_METRICS, parseJson, readOption, Secrets } from '@faucet/core';
import { lineageBlock, startLineage, transports } from '../src/index.ts';

const [block, runs, configLength] = process.argv.slice(2);
const lineage = await startLineage({
  settingsByRow: new Map([['row', readOption(lineageBlock.options, parseJson(block), transports)]]),
  publicConfig: () => 'x'.repeat(Number(configLength)),
  context: { log: { warn() {} }, secrets: new Secrets() },
  metrics: NO_METRICS,
  env: {},
});
const counts = { read: 0, written: 0, committed: 0, rejected: 0 };
const run = {
  id: '0190a5e2-7c3b-7000-8000-0123456789ab',
  row: { id: 'row', transforms: [] },
  source: { uri: 'in' },
  sink: { uri: 'out' },
  counts,
  inputs: [],
  assertions: [],
};
for (let count = 0; count < Number(runs); count++) lineage.observer(run).ended({ status: 'committed' });
const report = await lineage.close();
setTimeout(() => {
  const held = process.getActiveResourcesInfo().filter((name) => /TCP|TLS|Timeout/.test(name));
  // The one timer is the one that is running this.
  console.log(JSON.stringify({ ...report, held: held.toSpliced(held.indexOf('Timeout'), 1) }));
}, 50);
