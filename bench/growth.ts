// How the CPU time of a run grows with its flows, its children, the files beside its output or in its input, and tied cursors.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { use } from './contenders.ts';
import { runOnce, type Sample } from './measure.ts';
import { MACHINE, printRow, printTable, verdict } from './report.ts';
import { Workbench } from './workbench.ts';

const TIMES = 10;
const GROWTH_TARGET = 11;
const CHILD_TARGET_MS = 3;
const PAGE_SERVER = fileURLToPath(new URL('page-server.ts', import.meta.url));

const { values: flags } = parseArgs({
  options: {
    flows: { type: 'string', default: '2000' },
    files: { type: 'string', default: '50000' },
    ties: { type: 'string', default: '1000000' },
    only: { type: 'string', default: '' },
  },
});
const flows = Number(flags.flows);
const bench = await Workbench.open(0, ['fsync=off']);
const database = { connection_url: bench.url };
const at = (name: string): string => join(bench.folder, name);
const spelt = (count: number): string => count.toLocaleString('en-US');
const ids = (count: number): number[] => Array.from({ length: count }, (_, index) => index + 1);
const linesIn = (name: string): number => readFileSync(at(name), 'utf8').split('\n').length - 1;
const matrixOf = (count: number): object => ({ matrix: ids(count).map((id) => ({ id: `f${id}` })) });

function timed(pipeline: object, topLevel: object = {}): Sample {
  const command = bench.faucet('growth', pipeline, null, topLevel);
  return runOnce({ name: 'faucet', command: [...command, '--quiet'], reset: () => {} }, bench.folder);
}

function checkCount(found: number | string, wanted: number): void {
  if (Number(found) !== wanted) throw new Error(`the run left ${found} rows or files, and not ${wanted}`);
}

/** Each size is run once. `eachTarget` bounds the milliseconds of one more. */
function compare(name: string, count: number, run: (count: number) => Sample, eachTarget?: number): void {
  const few = Math.ceil(count / TIMES);
  const [small, large] = [run(few), run(count)];
  const eachMs = (1000 * (large.cpuSeconds - small.cpuSeconds)) / (count - few);
  const ratio = large.cpuSeconds / small.cpuSeconds;
  printRow([
    `${name}: ${spelt(few)} and ${spelt(count)}`,
    `${small.cpuSeconds.toFixed(2)} s and ${large.cpuSeconds.toFixed(2)} s`,
    `${ratio.toFixed(1)}x`,
    verdict(ratio, GROWTH_TARGET),
    `${eachMs.toFixed(3)} ms${eachTarget === undefined ? '' : `, ${verdict(eachMs, eachTarget, ' ms')}`}`,
    `${large.peakMiB.toFixed(0)} MiB`,
  ]);
}

function writeFiles(count: number, others = 0): Sample {
  rmSync(at('out'), { recursive: true, force: true });
  mkdirSync(at('out'));
  for (const id of ids(others)) writeFileSync(at(`out/other-${id}.jsonl`), '');
  writeFileSync(at('one.csv'), 'id\n1\n');
  const pipeline = {
    source: use('csv', { path: 'one.csv' }),
    sink: use('jsonl', { path: 'out/${row_id}.jsonl' }),
  };
  const sample = timed(pipeline, matrixOf(count));
  checkCount(readdirSync(at('out')).length, count + others);
  return sample;
}

/** All of the tables keep their bookmarks in one schema. */
function loadTables(count: number): Sample {
  const schema = `flows_${count}`;
  bench.sql(`create schema ${schema}; create table ${schema}.one as select 1 as id`);
  const source = use('postgres', { ...database, schema, table: 'one', incremental: { cursor_field: 'id' } });
  const sink = use('postgres', { ...database, schema, table_name: '${row_id}' });
  const sample = timed({ source, sink }, matrixOf(count));
  checkCount(bench.sql(`select count(*) from ${schema}.faucet_bookmarks`), count);
  return sample;
}

async function children(): Promise<void> {
  const lines = (count: number): string =>
    ids(count)
      .map((id) => `{"id":${id}}\n`)
      .join('');
  writeFileSync(at('served.jsonl'), lines(flows));
  const args = ['--import=tsx', PAGE_SERVER, at('served.jsonl'), '1'];
  const server = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  const base_url = String((await once(server.stdout, 'data'))[0]).trim();
  const source = use('rest', { base_url, path: '/pages/${parents.id}', pagination: 'None' });
  const matrix = [
    { id: 'parents', sink: use('jsonl', { path: 'out/parents.jsonl' }) },
    { id: 'children', parent: 'parents', source },
  ];
  const into =
    (sink: object, countStored: () => number | string) =>
    (count: number): Sample => {
      writeFileSync(at('parents.jsonl'), lines(count));
      rmSync(at('out'), { recursive: true, force: true });
      bench.sql('drop table if exists children');
      const sample = timed({ source: use('jsonl', { path: 'parents.jsonl' }), sink }, { matrix });
      checkCount(countStored(), count);
      return sample;
    };
  const shapes = {
    'appended to a file': into(use('jsonl', { path: 'out/all.jsonl', append: true }), () =>
      linesIn('out/all.jsonl'),
    ),
    'appended to a table': into(use('postgres', { ...database, table_name: 'children' }), () =>
      bench.sql('select count(distinct id) from children'),
    ),
    'each to a file': into(
      use('jsonl', { path: 'out/each/${parents.id}.jsonl' }),
      () => readdirSync(at('out/each')).length,
    ),
  };
  try {
    for (const [shape, run] of Object.entries(shapes))
      compare(`Child requests, ${shape}`, flows, run, CHILD_TARGET_MS);
  } finally {
    server.kill();
  }
}

function firstLoadOfFolder(count: number): Sample {
  for (const folder of ['drop', 'out']) rmSync(at(folder), { recursive: true, force: true });
  mkdirSync(at('drop'));
  for (const id of ids(count)) writeFileSync(at(`drop/orders-${id}.csv`), `id\n${id}\n`);
  const source = use('file', { path: 'drop/', incremental: { by: 'file' } });
  const sample = timed({ source, sink: use('jsonl', { path: 'out/all.jsonl', append: true }) });
  checkCount(linesIn('out/all.jsonl'), count);
  return sample;
}

function ties(): void {
  const samples = new Map<number, Sample[]>();
  const stages = ['First load', 'Nothing new', 'One new row'];
  for (const [stage, name] of stages.entries()) {
    compare(`${name}, among rows with one cursor`, Number(flags.ties), (count) => {
      if (!samples.has(count)) samples.set(count, loadTies(count));
      return samples.get(count)![stage]!;
    });
  }
}

/** Three runs in turn. The last has to save the bookmark again. */
function loadTies(count: number): Sample[] {
  const table = `ties_${count}`;
  bench.sql(`create table ${table} as select id, date '2025-01-01' as day from generate_series(1, ${count}) id;
    alter table ${table} add primary key (id)`);
  const pipeline = {
    source: use('postgres', { ...database, table, incremental: { cursor_field: 'day' } }),
    sink: use('postgres', { ...database, table_name: `${table}_copy` }),
  };
  const samples = [timed(pipeline), timed(pipeline)];
  bench.sql(`insert into ${table} values (0, '2025-01-01')`);
  samples.push(timed(pipeline));
  checkCount(bench.sql(`select count(*) from ${table}_copy`), count + 1);
  return samples;
}

const CASES: Record<string, () => void | Promise<void>> = {
  files: () => compare('Flows, each to a file', flows, writeFiles),
  tables: () => compare('Incremental flows, each to a table', flows, loadTables),
  children,
  folder: () =>
    compare('100 files written among others', Number(flags.files), (others) => writeFiles(100, others)),
  drop: () => compare('First load of a drop folder, in files', Number(flags.files), firstLoadOfFolder),
  ties,
};

try {
  console.log(`faucet's user and system time, Node ${process.versions.node}, ${MACHINE}`);
  printTable(['Case', 'CPU', 'Ratio', 'Target', 'For one more', 'Peak memory']);
  for (const [name, run] of Object.entries(CASES)) if (new RegExp(flags.only, 'i').test(name)) await run();
} finally {
  await bench.close();
}
