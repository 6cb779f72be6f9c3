// The scripts of package.json that .ci/run does not call, each with the least work that its flags allow. No time is judged.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ROOT } from '../../scripts/bundle.ts';
import { CLI } from '../support/cli.ts';
import { PAGES, readPage } from '../support/doc-blocks.ts';
import { scratchFolder } from '../support/scratch.ts';

const SCRIPTS = JSON.parse(readPage('package.json')).scripts;

/** Each benchmark fails by itself if an output is wrong. These are its flags, and lines of its tables. */
const BENCHMARKS = {
  bench: [
    "--rows 100 --rounds 1 --only 'full lineage|nothing new|shards|bigquery'",
    [
      /^\| Postgres -> JSONL, full lineage \| \d/m,
      /^\| Incremental run with nothing new \| \d/m,
      /^\| faucet alone \| \d/m,
      /^\| new table \| 100 \| \d/m,
    ],
  ],
  'bench:native': [
    "--rows 100 --rounds 1 --shape wide --only 'csv|sqlite'",
    [/^\| CSV -> JSONL \| \d/m, /^\| CSV -> SQLite \| \d/m],
  ],
  'bench:peers': [
    "--rows 100 --rounds 1 --only 'CSV -> Postgres' --peers '^none'",
    [/^\| CSV -> Postgres \| \d/m, /^\| faucet validate \| \d/m],
  ],
  'bench:growth': [
    '--flows 10 --files 10 --ties 10',
    [/^\| Child requests.* \| \d/m, /^\| Nothing new.* \| \d/m],
  ],
  'bench:lineage': [
    '--events 200 --datasets 10 --rounds 1',
    [/^\| trace \| 400 \| \d/m, /^\| status \| 400 \| \d/m],
  ],
  'bench:mirror': [
    '--rows 1000 --rounds 1',
    [
      /^\| First copy .* \| \d/m,
      /^\| Catching up .* \| \d/m,
      /^\| --follow .* \| \d/m,
      /^\| A change to each /m,
    ],
  ],
  'bench:server': [
    '--events 200 --datasets 10 --rounds 1',
    [/^\| faucet, on SQLite \| \d/m, /^\| Restart after a kill.* \| \d/m],
  ],
  'bench:shapes': ['--mib 1 --rounds 1 --only flatten', [/^\| JSONL -> flatten -> JSONL \| .* \| \d/m]],
};

/** The arguments that start a script in a checkout of its own, which is already installed and built. */
function inCheckout(name, flags = '') {
  const cwd = scratchFolder();
  for (const each of ['bench', 'scripts', 'package.json'])
    cpSync(join(ROOT, each), join(cwd, each), { recursive: true });
  for (const each of ['cli', 'examples', 'node_modules', 'packages'])
    symlinkSync(join(ROOT, each), join(cwd, each));
  symlinkSync(dirname(CLI), join(cwd, 'dist'));
  const command = SCRIPTS[name].replace(/^npm run --silent (setup|build) && /, '');
  const env = { ...process.env, PATH: `${join(ROOT, 'node_modules/.bin')}:${process.env.PATH}` };
  return ['sh', ['-c', `exec ${command} ${flags}`], { cwd, env }];
}

test('each script that the docs name is run here or by .ci/run', () => {
  const namesIn = (text) =>
    Array.from(text.matchAll(/npm (?:run (?:--silent )?|(?=test))([\w:]+)/g), ([, name]) => name);
  const inCi = namesIn(readPage('.ci/run')).flatMap((name) => [name, ...namesIn(SCRIPTS[name])]);
  const run = [...inCi, ...Object.keys(BENCHMARKS), 'generate', 'services'];
  expect(
    PAGES.map(readPage)
      .flatMap(namesIn)
      .filter((name) => !run.includes(name)),
  ).toEqual([]);
});

test.each(Object.entries(BENCHMARKS))('%s prints its tables', async (name, [flags, lines]) => {
  const { stdout } = await promisify(execFile)(...inCheckout(name, flags));
  for (const line of lines) expect(stdout).toMatch(line);
});

test('generate writes the files that are committed', async () => {
  const [program, args, options] = inCheckout('generate');
  for (const folder of ['docs/reference', 'schemas'])
    mkdirSync(join(options.cwd, folder), { recursive: true });
  cpSync(join(ROOT, 'docs/connectors'), join(options.cwd, 'docs/connectors'), { recursive: true });
  await promisify(execFile)(program, args, options);
  for (const file of ['docs/reference/config.md', 'schemas/config.json'])
    expect(readFileSync(join(options.cwd, file), 'utf8')).toBe(readPage(file));
});

test('services prints the address of a server that runs until Ctrl-C', async () => {
  const child = spawn(...inCheckout('services', 'postgres'));
  const ended = once(child, 'close');
  onTestFinished(() => void child.kill('SIGTERM'));
  let stdout = '';
  child.stdout.on('data', (text) => {
    stdout += text;
  });
  const [, url] = await vi.waitUntil(() => /^export FAUCET_TEST_PG_URL='(.*)'$/m.exec(stdout), 120_000);
  const client = new pg.Client(url);
  await client.connect();
  const dropped = once(client, 'error');
  client.on('error', () => {});
  child.kill('SIGINT');
  expect(await ended).toEqual([0, null]);
  await dropped;
});
