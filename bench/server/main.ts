import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { benchIngest } from './ingest.ts';

const { values: flags } = parseArgs({
  options: {
    events: { type: 'string', default: '60000' },
    datasets: { type: 'string', default: '10000' },
    rounds: { type: 'string', default: '3' },
  },
});
const folder = mkdtempSync(join(tmpdir(), 'faucet-bench-'));

try {
  await benchIngest(
    { events: Number(flags.events), datasets: Number(flags.datasets), rounds: Number(flags.rounds) },
    folder,
  );
} finally {
  rmSync(folder, { recursive: true, force: true });
}
