import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Comparison, toFile, use } from '../contenders.ts';
import { digestOfBytes } from '../digests.ts';
import { duckdbProgram } from '../duckdb.ts';
import type { Contender } from '../measure.ts';
import { rowsForJson } from '../orders.ts';
import type { Workbench } from '../workbench.ts';

const PAGE_ROWS = 1000;
const SERVER = fileURLToPath(new URL('../page-server.ts', import.meta.url));
const CURL = ['--silent', '--fail', '--noproxy', '*'];

export default async function rest(
  bench: Workbench,
  onEnd: (stop: () => unknown) => void,
): Promise<Comparison[]> {
  const duckdb = duckdbProgram();
  const seed = `copy (from ${rowsForJson(bench)}) to 'served.jsonl' (format json)`;
  bench.run([duckdb, '-c', seed]);
  const args = ['--import=tsx', SERVER, join(bench.folder, 'served.jsonl'), String(PAGE_ROWS)];
  const server = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  onEnd(() => server.kill());
  const url = String((await once(server.stdout, 'data'))[0]).trim();
  const pages = `[00001-${String(Math.ceil(bench.rows / PAGE_ROWS)).padStart(5, '0')}]`;

  const read = bench.faucet('rest-jsonl', {
    source: use('rest', { base_url: url, path: '/pages/1', pagination: { type: 'LinkHeader' } }),
    sink: use('jsonl', { path: 'output' }),
  });
  // curl is told the pages' numbers, and so need not look at any answer.
  const download = [...CURL, '--create-dirs', '--output', 'pages/#1.json', `${url}/pages/${pages}`];
  const unpack = `copy (from read_json_objects('pages/*.json', format = 'array')) to 'output' (format csv, header false, quote '')`;
  writeFileSync(join(bench.folder, 'unpack.sql'), unpack);
  const downloadAndUnpack = ['sh', '-c', 'curl "$@" && "$0" -f unpack.sql', duckdb, ...download];
  const written = (): string => digestOfBytes(bench, 'output');

  const write = bench.faucet('jsonl-http', {
    source: use('jsonl', { path: 'served.jsonl' }),
    sink: use('http', { url: `${url}/in`, batch_mode: { type: 'Array' }, batch_size: PAGE_ROWS }),
  });
  bench.run(['curl', ...download]);
  const upload = ['curl', ...CURL, '--request', 'POST', '--upload-file', `pages/${pages}.json`, `${url}/in`];
  const posted = (): string => bench.run(['curl', ...CURL, `${url}/digest`]);
  const toServer = (name: string, command: string[]): Contender => ({
    name,
    command,
    reset: posted,
    digest: posted,
  });

  return [
    {
      subject: toFile(bench, 'REST pages -> JSONL', read, written),
      yardstick: toFile(bench, 'curl, then DuckDB', downloadAndUnpack, written),
      target: 1.3,
    },
    {
      subject: toServer('JSONL -> HTTP arrays', write),
      yardstick: toServer('curl, of ready-made arrays', upload),
    },
  ];
}
