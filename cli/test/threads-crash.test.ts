// Real worker threads, on a file large enough to start them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { CLI, FILE_LINEAGE, pipeline, project, use } from '../../test/support/cli.ts';

const ROWS = 160_000;
const KILLS = Math.ceil(Number(process.env.FAUCET_TEST_FAULTS ?? 0) / 25);
const NOTE = 'é'.repeat(100);

function threadedProject(threads, sink = use('jsonl', { path: 'out.jsonl', append: true })) {
  const lines = Array.from({ length: ROWS }, (_, id) =>
    id === ROWS - 30_000 ? `${id},not a number,x` : `${id},${id}.10,"${id % 50 ? NOTE : 'two\nlines'}"`,
  );
  const config = pipeline(use('file', { path: 'in/', incremental: { by: 'file' } }), sink, {
    transforms: [use('cast', { fields: { id: 'int', amount: 'decimal' } })],
    lineage: FILE_LINEAGE,
  });
  config.pipeline.dlq = { sink: use('jsonl', { path: 'letters.jsonl' }) };
  return project(
    { ...config, execution: { threads } },
    { 'in/a.csv': `id,amount,note\n${lines.join('\n')}\n` },
  );
}

const outputOf = (here) => readFileSync(join(here.folder, 'out.jsonl'));

async function killAfter(here, ms) {
  const child = spawn(process.execPath, [CLI, 'run'], { cwd: here.folder, stdio: 'ignore' });
  const exit = once(child, 'exit');
  await delay(ms);
  child.kill('SIGKILL');
  await exit;
}

test('three threads write the bytes, the letter and the lineage that one does, however they are killed', async () => {
  const [one, three] = [threadedProject(1), threadedProject(3)];
  const alone = await one.faucet('run', '--log-level', 'debug');
  const startedAt = Date.now();
  const shared = await three.faucet('run', '--log-level', 'debug');
  const runMs = Date.now() - startedAt;
  expect(alone.stderr).not.toContain('worker thread');
  expect(shared.stderr).toMatch(/worker threads did [1-9]\d* ranges?/);
  expect(outputOf(three).equals(outputOf(one))).toBe(true);
  expect(three.records('letters.jsonl').map(({ error }) => error.message)).toEqual(
    one.records('letters.jsonl').map(({ error }) => error.message),
  );
  const schemaOf = (here) => here.events().at(-1).outputs[0].facets.schema;
  expect(schemaOf(three)).toEqual(schemaOf(one));

  for (let kill = 1; kill <= KILLS; kill++) {
    const here = threadedProject(3);
    await killAfter(here, (runMs * (kill + KILLS / 2)) / (1.5 * KILLS));
    await here.faucet('run');
    expect(outputOf(here).equals(outputOf(one))).toBe(true);
    rmSync(here.folder, { recursive: true });
  }
}, 300_000);

test('three threads put the same rows into a Parquet folder, killed or not', async () => {
  const sink = use('parquet', { destination: { type: 'local_path', path: 'lake/' }, compression: 'zstd' });
  async function rowsOf(here) {
    expect(await here.faucet('copy', 'lake/', 'out.jsonl')).toMatchObject({ code: 0 });
    return outputOf(here);
  }
  const [one, three, killed] = [1, 3, 3].map((threads) => threadedProject(threads, sink));
  await one.faucet('run');
  const startedAt = Date.now();
  const shared = await three.faucet('run', '--log-level', 'debug');
  await killAfter(killed, 0.8 * (Date.now() - startedAt));
  await killed.faucet('run');
  expect(shared.stderr).toMatch(/worker threads did [1-9]\d* ranges?/);
  const expected = await rowsOf(one);
  expect(expected.toString().split('\n')).toHaveLength(ROWS);
  for (const here of [three, killed]) expect((await rowsOf(here)).equals(expected)).toBe(true);
}, 300_000);
