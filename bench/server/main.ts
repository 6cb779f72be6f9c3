import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { benchGraph } from './graph.ts';
import { benchIngest } from './ingest.ts';

const { values: flags } = parseArgs({
  options: {
    only: { type: 'string' },
    events: { type: 'string' },
    datasets: { type: 'string', default: '10000' },
    rounds: { type: 'string', default: '3' },
  },
});
const folder = mkdtempSync(join(tmpdir(), 'faucet-bench-'));

try {
  const datasets = Number(flags.datasets);
  if (flags.only !== 'graph')
    await benchIngest(
      { events: Number(flags.events ?? 60_000), datasets, rounds: Number(flags.rounds) },
      folder,
    );
  if (flags.only !== 'ingest')
    await benchGraph({ events: Number(flags.events ?? 1_000_000), datasets }, folder);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
