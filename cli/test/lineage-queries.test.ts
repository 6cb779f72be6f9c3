import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { trace } from '../../packages/graph/src/index.ts';
import { event, graphOf, sqlJob, table } from '../../packages/graph/test/support.ts';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { gitIn } from '../../test/support/git.ts';
import { diffMarkdown } from '../src/commands/lineage/text/diff-text.ts';
import { traceLines } from '../src/commands/lineage/text/trace-text.ts';

const TOUR = new URL('../../examples/lineage-tour', import.meta.url);
const FROM = ['--from', 'out/events.jsonl', '--from', 'declared.yaml'];
const LINEAGE = { namespace: 'shop', mode: 'full', transport: use('file', { path: 'events.jsonl' }) };
const spec = process.env.OPENLINEAGE_SPEC_DIR;
const ndjson = (events) => events.map((each) => `${JSON.stringify(each)}\n`).join('');

test('the tour answers each question as the docs show', async () => {
  const app = project();
  cpSync(TOUR, app.folder, { recursive: true });
  expect(await app.start([], { wrapper: 'sh run.sh "$@"' }).done).toMatchObject({ code: 0 });
  cpSync(new URL('../../docs/reference/lineage-queries.md', import.meta.url), app.path('docs.md'));
  const steady = (text) =>
    text
      .replace(/\d{4}-\d\d-\d\dT[\d:]+Z( \([^)]*\))?(, after [\d.]+ m?s)?/g, 'TIME')
      .replace(/[0-9a-f-]{36}/g, 'RUN');
  const shown = [
    ...app.read('docs.md').matchAll(/^\$ faucet ((?:lineage (?!diff)|status).*?) \$FROM\n([^`]*)```/gm),
  ];
  expect(shown).toHaveLength(10);
  for (const [, command, output] of shown) {
    const { stdout, stderr } = await app.faucet(...command.split(' '), ...FROM);
    expect(steady(stderr + stdout), command).toBe(steady(output));
  }
}, 120_000);

test("with no --from, the config's event file is read, and audit's thresholds set the exit code", async () => {
  const lineage = { ...LINEAGE, transport: use('composite', { transports: [LINEAGE.transport] }) };
  const app = project(pipeline(use('csv', { path: '${env:UNSET}' }), use('stdout'), { lineage }), {
    'events.jsonl': `${ndjson([event('j', ['a'], ['b'])])}{"eventType":"STA`,
  });
  const audit = await app.faucet(
    'lineage',
    'audit',
    '--json',
    '--max',
    'invalid=0,orphans=1',
    '--min-column-coverage',
    '50',
  );
  expect(audit).toMatchObject({ code: 1, stderr: expect.stringContaining('skipped events.jsonl line 2') });
  expect(JSON.parse(audit.stdout).failures).toEqual([
    'invalid is 1, over --max invalid=0',
    'column coverage is 0%, under --min-column-coverage 50',
  ]);
  expect(await app.faucet('lineage', 'view', '-o', 'pictures/g.dot')).toMatchObject({ code: 0 });
  expect(app.read('pictures/g.dot')).toContain('d0 -> j0;');
});

test('hostile names reach no output raw', async () => {
  const name = 'x\x1b[2J\n\x9b\u202e';
  const owners = { ownership: { owners: [{ name }] } };
  const app = project(undefined, { e: ndjson([event(name, ['a'], [table(name, owners)])]) });
  const ask = async (...args) =>
    (await app.faucet('lineage', 'downstream', 'db:a', '--from', 'e', ...args)).stdout;
  const [text, json] = [await ask(), await ask('--json')];
  expect(text).toContain(String.raw`└─ db:x\u001b[2J\u000a\u009b\u202e  via`);
  expect(text + json).not.toMatch(/[^\n -~└─]/);
  expect(JSON.parse(json).owners).toEqual([name]);
  const markdown = diffMarkdown({
    breaking: [],
    changes: [],
    gaps: [],
    removedJobs: [],
    addedJobs: ['`` <b>\n@all'],
  });
  expect(markdown.at(-1)).toBe('- added job ``` `` <b>\\u000a@all ```');
});

test('a tree has one line for each step, and bounded indentation', async () => {
  const layers = Array.from({ length: 500 }, (_, at) =>
    sqlJob(`t${at + 1}`, { l: [`t${at}.l`, `t${at}.r`], r: [`t${at}.l`, `t${at}.r`] }),
  );
  const graph = await graphOf([...layers, sqlJob('t0', { l: ['t500.l'] })]);
  const found = trace(graph, 'downstream', graph.datasets[0], 'l');
  const branches = traceLines(found).filter((line) => line.includes('─'));
  expect(branches).toHaveLength(found.steps.length);
  expect(Math.max(...branches.map((line) => line.length))).toBeLessThan(120);
  expect(branches.find((line) => line.includes('db:t0 [l]'))).toContain('see above');
});

test.skipIf(!spec)("Airflow's real events join faucet's by column", async () => {
  const source = {
    ...use('csv', { path: 'result.csv' }),
    dataset: { namespace: 'gs://mock-bucket', name: 'result.csv' },
  };
  const transforms = [use('hash', { fields: ['a'] })];
  const app = project(
    pipeline(source, use('jsonl', { path: 'out.jsonl' }), { transforms, lineage: LINEAGE }),
    { 'result.csv': 'a,b\n1,2\n' },
  );
  await app.run();
  const from = ['--from', 'events.jsonl', '--from', join(spec, '../events')];
  const { stdout } = await app.faucet(
    'lineage',
    'downstream',
    'test.csv',
    '--column',
    'a',
    '--json',
    ...from,
  );
  expect(JSON.parse(stdout).places.at(-1)).toMatchObject({
    dataset: `file:${app.path('out.jsonl')}`,
    column: 'a',
    depth: 4,
    masked: true,
  });
});

test('a Marquez URL is read in pages, with the key, and its faults are named', async () => {
  // A stand-in, for the key and the faults; the interop suite has the fuller one.
  const events = Array.from({ length: 450 }, (_, at) => event(`j${at}`, [`t${at}`], [`t${at + 1}`]));
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
    if (pathname !== '/api/v1/events/lineage') return response.end('<html>');
    if (request.headers.authorization !== 'Bearer the-key') return response.writeHead(401).end();
    const page = events.slice(searchParams.get('offset')).slice(0, searchParams.get('limit'));
    response.end(JSON.stringify({ events: page, totalCount: events.length }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const ask = (from, OPENLINEAGE_API_KEY) =>
    project().start(['lineage', 'downstream', 't0', '--from', from], { env: { OPENLINEAGE_API_KEY } }).done;
  expect((await ask(`${url}/api/v1/lineage`, 'the-key')).stdout).toContain(
    '450 datasets, 450 jobs downstream.',
  );
  expect(await ask(url, 'wrong')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/answered 401\n.*OPENLINEAGE_API_KEY/),
  });
  await expect(graphOf([], [`${url}/ui`])).rejects.toThrow('did not answer with a list of events');
});

/** A repository with three committed pipelines, the second reading what the first writes. */
function repository() {
  const config = (name, from, transforms) =>
    JSON.stringify({
      name,
      ...pipeline(use('csv', { path: from }), use('csv', { path: `out/${name}.csv` }), {
        transforms,
        lineage: { ...LINEAGE, job_name: name, owners: [{ name: `team:${name}` }] },
      }),
    });
  const users = (transforms) => config('users', '${config.dir}/../data/users.csv', transforms);
  const app = project(undefined, {
    '.gitignore': 'out\n',
    'package.json': '{}',
    'data/users.csv': 'id,email,age,city\n',
    'out/users.csv': 'id,email,age,city\n',
    'jobs/users.json': users([use('hash', { fields: ['email'] })]),
    'jobs/ages.json': config('ages', 'out/users.csv', [use('select', { fields: ['age'] })]),
    'jobs/copy.json': config('copy', 'data/users.csv', [use('select', { fields: ['id'] })]),
    'tmp/.keep': '',
  });
  const git = gitIn(app.folder);
  git('init', '-q', '-b', 'main');
  git('add', '.');
  git('commit', '-qm', 'Start');
  const diff = (...args) =>
    app.start(['lineage', 'diff', ...args], { env: { TMPDIR: app.path('tmp') } }).done;
  return { app, git, diff, users, config };
}

test('diff fails on a dropped, retyped or unmasked column and a removed config, and names who is downstream', async () => {
  const { app, git, diff, users } = repository();
  app.write(
    'base.jsonl',
    (await app.faucet('lineage', 'export', ...app.list('jobs').map((name) => `jobs/${name}`))).stdout,
  );
  app.write(
    'jobs/users.json',
    users([use('drop', { fields: ['age'] }), use('cast', { fields: { id: 'int' } })]),
  );
  rmSync(app.path('jobs/copy.json'));
  const status = git('status', '--porcelain');
  const result = await diff('--base', 'main', 'jobs/ages.json', 'jobs/users.json');
  expect(result).toMatchObject({ code: 1, stderr: '' });
  expect(result.stdout).toContain(`Lineage: 4 breaking changes.

Breaking
  dropped dataset out/copy.csv
    nothing is known to be downstream
  retyped out/users.csv [id] from string to integer
    nothing is known to be downstream
  dropped out/users.csv [age] (string)
    reaches: out/ages.csv [age]
    jobs: shop:ages
    owners: team:ages
  unmasked out/users.csv [email] from data/users.csv [email]
`);
  expect(await diff('--base', 'base.jsonl')).toEqual(result);
  expect(git('status', '--porcelain')).toBe(status);
  expect(readdirSync(app.path('tmp'))).toEqual(['.keep']);
  expect(existsSync(app.path('out/users.csv'))).toBe(true);
});

test("diff passes on additions, and reads the ref's own checked-in data", async () => {
  const { app, diff, config } = repository();
  app.write('data/users.csv', 'id,email,age,city,plan\n');
  app.write('new.json', config('new', 'data/users.csv', []));
  expect(await diff('--base', 'main', '--format', 'markdown')).toMatchObject({
    code: 0,
    stdout: `### Lineage: no breaking change

**Other changes**

- added job \`shop:new\`
- added dataset \`out/new.csv\`
- added \`out/users.csv [plan]\` (\`string\`)
`,
  });
  expect(await diff('--base=--output=x', 'new.json')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('neither a file nor a git ref'),
  });
});

test('diff sees a change in a file that a config extends', async () => {
  const { app, git, diff } = repository();
  const part = (fields) =>
    `pipeline:\n  source: {type: csv, config: {path: data/users.csv}}\n  transforms: [{type: select, config: {fields: [${fields}]}}]\n`;
  app.write('part.yaml', part('id, city'));
  app.write(
    'child.yaml',
    'extends: part.yaml\npipeline:\n  sink: {type: csv, config: {path: out/child.csv}}\n',
  );
  git('add', '.');
  git('commit', '-qm', 'Extend');
  app.write('part.yaml', part('id'));
  const { stdout, stderr } = await diff('--base', 'HEAD', '--json');
  expect(stderr).toBe('');
  expect(JSON.parse(stdout).breaking).toMatchObject([
    { kind: 'dropped', dataset: `file:${app.path('out/child.csv')}`, column: 'city' },
  ]);
});
