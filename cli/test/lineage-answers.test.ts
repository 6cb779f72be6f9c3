import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { event, lineage, table } from '../../packages/graph/test/support.ts';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { gitIn } from '../../test/support/git.ts';
import { toHtml, toMarkdown } from '../src/commands/lineage/text/report-formats.ts';

const LINEAGE = { namespace: 'shop', mode: 'full', transport: use('file', { path: 'events.jsonl' }) };
const FROM = ['--from', 'events.jsonl'];
const PARENT = '01936893-9751-7a91-a2a0-000000000001';
const ndjson = (events) => events.map((each) => `${JSON.stringify(each)}\n`).join('');
const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();

async function answer(app, ...args) {
  const { code, stdout } = await app.faucet(...args, '--json');
  return { code, ...JSON.parse(stdout) };
}

test('status shows what is overdue by freshness and by sla, and a run that lacks a variable', async () => {
  const app = project(
    {
      name: 'orders',
      sla: { max_staleness_secs: 7200 },
      pipeline: {
        source: use('csv', { path: '${env:ORDERS}' }),
        sink: use('csv', { path: '${row_id}.csv' }),
      },
      matrix: [{ id: 'fast', sink: { dataset: { freshness: '30m' } } }, { id: 'slow' }],
      lineage: LINEAGE,
    },
    { 'in.csv': 'id\n1\n' },
  );
  await app.run('--param-env', 'ORDERS=in.csv');
  const overdueIn = async (hours) => {
    const { code, overdue } = await answer(app, 'status', '--clock', inHours(hours));
    return [code, ...overdue.map(({ maxAgeSecs }) => maxAgeSecs)];
  };
  expect(await Promise.all([0, 1, 3].map(overdueIn))).toEqual([[0], [1, 1800], [1, 1800, 7200]]);

  expect(await app.faucet('run', '--select', 'slow')).toMatchObject({ code: 1 });
  const [status, downstream] = await Promise.all([
    answer(app, 'status'),
    answer(app, 'lineage', 'downstream', 'in.csv'),
  ]);
  expect(status).toMatchObject({
    code: 1,
    jobs: [
      {
        job: 'shop:orders::slow',
        state: 'failed',
        failures: [{ error: 'the environment variable ORDERS is not set' }],
      },
      { state: 'ok' },
    ],
    stale: [{ dataset: `file:${app.path('slow.csv')}`, reason: 'failed' }],
  });
  expect(downstream.stale).toEqual(status.stale);
  expect(
    app
      .events()
      .map(({ eventType }) => eventType)
      .slice(4),
  ).toEqual(['START', 'FAIL']);
});

test('status gives no all-clear when a run in the future hides a failure', async () => {
  const run = (type, hours) => ({
    ...event('load', [], ['orders'], { type, run: type }),
    eventTime: inHours(hours),
  });
  const app = project({}, { 'events.jsonl': ndjson([run('COMPLETE', 48), run('FAIL', 0)]) });
  expect(await answer(app, 'status', ...FROM)).toMatchObject({ code: 1, ok: false, ahead: ['jobs:load'] });
});

test('no event is sent when the lineage block lacks a variable too, and limits are checked', async () => {
  const config = (sink, rest) =>
    pipeline(use('csv', { path: '${env:UNSET}' }), { ...use('stdout'), ...sink }, rest);
  const app = project(
    config({}, { lineage: { ...LINEAGE, transport: use('file', { path: '${env:UNSET}.jsonl' }) } }),
  );
  expect(await app.faucet('run')).toMatchObject({ code: 1 });
  expect(app.list()).toEqual(['faucet.yaml']);
  app.configure(
    config({ dataset: { freshness: '6 hours' } }, { sla: { max_staleness_secs: 1, volume_anomaly: {} } }),
  );
  const { stderr } = await app.faucet('validate', '--no-secrets');
  expect(stderr).toMatch(/freshness: is not a duration.*volume_anomaly.*not supported/s);
});

test('runs finds a renamed job by its pipeline, and one run with its parent, commit and files', async () => {
  const config = (lineage) =>
    pipeline(use('csv', { path: 'in-*.csv' }), use('csv', { path: 'out.csv' }), {
      name: 'orders',
      lineage: { ...LINEAGE, ...lineage },
    });
  const app = project(config({ job_name: 'before' }), { 'in-1.csv': 'id\n1\n', 'in-2.csv': 'id\n22\n' });
  await app.run();
  const parent_job = { namespace: 'airflow', name: 'nightly.load', run_id: PARENT };
  app.configure(config({ job_name: 'after', former_job_names: ['before'], parent_job }));
  const git = gitIn(app.folder);
  git('init', '-q');
  git('remote', 'add', 'origin', 'https://git.example.com/shop.git');
  git('add', 'faucet.yaml');
  git('commit', '-qm', 'Start');
  await app.run('--clock', '2026-03-01');
  const { kind, runs } = await answer(app, 'lineage', 'runs', 'orders');
  expect([kind, ...runs.map(({ job }) => job)]).toEqual(['pipeline', 'shop:after', 'shop:after']);
  const { stdout } = await app.faucet('lineage', 'runs', '--run', runs[0].id);
  expect(stdout.split('\n').slice(2)).toEqual([
    '  job     shop:after',
    `  parent  airflow:nightly.load, run ${PARENT}`,
    '  for     2026-03-01T00:00:00Z',
    `  code    faucet.yaml in https://git.example.com/shop.git, commit ${git('rev-parse', 'HEAD')}`,
    '  read    in-*.csv, 2 rows, 11 bytes, 2 files',
    expect.stringMatching(/^ {12}in-1\.csv, 5 bytes, version \d{4}-/),
    expect.stringMatching(/^ {12}in-2\.csv, 6 bytes, version \d{4}-/),
    '  wrote   out.csv, 2 rows',
    '',
  ]);
});

test("a partition's failure stands although the next partition succeeds", async () => {
  const app = project(
    pipeline(
      use('csv', { path: 'in-${partition.start}.csv' }),
      use('csv', { path: 'out-${partition.start}.csv' }),
      {
        partition: { kind: 'integer', from: 1, to: 2, chunk_size: 1, bounds: 'inclusive' },
        execution: { max_concurrent: 1 },
        lineage: LINEAGE,
      },
    ),
    { 'in-2.csv': 'id\n2\n' },
  );
  await app.faucet('run');
  expect(await answer(app, 'status')).toMatchObject({
    code: 1,
    jobs: [{ state: 'failed', lastRun: { state: 'COMPLETE' } }],
  });
});

test('runs shows as many as --limit asks for, and audit fails on silence, a broken facet and a tag', async () => {
  const gold = { tags: { tags: [{ key: 'tier', value: 'gold' }] } };
  const app = project(undefined, {
    'events.jsonl': ndjson([
      ...Array.from({ length: 11 }, (_, at) => event('j', ['a'], [table('b', gold)], { at })),
      event('j', [], [], { type: 'FAIL', at: 59 * 24 * 60 }),
      event('k', [], [table('c', { ...lineage({ x: ['a.x'] }), schema: { fields: [{}] } })], {
        at: 59 * 24 * 60,
      }),
    ]),
  });
  const limits = ['--max', 'silent=0,invalid=0', '--min-column-coverage', '50,tier=gold=100,silver=90'];
  const [runs, audit] = await Promise.all([
    answer(app, 'lineage', 'runs', 'jobs:j', '--limit', '20', ...FROM),
    answer(app, 'lineage', 'audit', '--clock', '2026-03-01', ...limits, ...FROM),
  ]);
  expect(runs.runs).toHaveLength(12);
  expect(audit).toMatchObject({
    code: 1,
    percentages: { silent: 50 },
    failures: [
      'silent is 1, over --max silent=0',
      'invalid is 1, over --max invalid=0',
      'column coverage of tier=gold is 0%, under --min-column-coverage tier=gold=100',
      'no output or job has the tag silver, for --min-column-coverage silver=90',
    ],
  });
});

test('export prints the other flows when one fails, and exits 1', async () => {
  const app = project(
    {
      pipeline: {
        source: use('sqlite', { database_url: 'sqlite:shop.db', query: 'select 1 as n' }),
        sink: use('csv', { path: '${row_id}.csv' }),
      },
      matrix: [{ id: 'a' }, { id: 'bad', source: { config: { query: 'select n frm t x' } } }, { id: 'c' }],
      lineage: { ...LINEAGE, job_name: '${row_id}' },
    },
    { 'shop.db': '' },
  );
  const { code, stdout, stderr } = await app.faucet('lineage', 'export', '--kind', 'job');
  expect([
    code,
    ...stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).job.name),
  ]).toEqual([1, 'a', 'c']);
  expect(stderr).toContain('row bad');
});

test('no name is markup in a report', () => {
  const blocks = [{ header: ['a|b'], rows: [['<script>[x](y)\n']] }, { code: '```\n</pre>\x1b' }];
  expect(toMarkdown(blocks)).toBe(
    '| a\\|b |\n|---|\n| \\<script\\>\\[x\\](y)\\\\u000a |\n\n````sql\n```\n</pre>\\u001b\n````\n',
  );
  expect(toHtml(blocks).match(/<script|<\/pre>/g)).toEqual(['</pre>']);
});

describe('events that commit ca31cf5 wrote', () => {
  const folder = fileURLToPath(new URL('fixtures/events-ca31cf5/', import.meta.url));
  const from = ['--from', `${folder}events.jsonl`];
  const linesOf = (name) =>
    readFileSync(folder + name, 'utf8')
      .trim()
      .split('\n');

  test('give all that they gave then', async () => {
    const app = project();
    const holding = (value) =>
      Array.isArray(value)
        ? expect.arrayContaining(value.map(holding))
        : typeof value === 'object'
          ? expect.objectContaining(
              Object.fromEntries(Object.entries(value).map(([key, item]) => [key, holding(item)])),
            )
          : value;
    const asked = linesOf('answers.jsonl').map((line) => JSON.parse(line));
    const answers = await Promise.all(
      asked.map(({ question }) => answer(app, 'lineage', ...question.split(' '), ...from)),
    );
    expect(answers).toEqual(asked.map((each) => holding(each.answer)));
  });

  test('give the new answers, and the same report in any order and folder', async () => {
    const [app, other] = [
      project(),
      project(undefined, { 'events.jsonl': linesOf('events.jsonl').toReversed().join('\n') }),
    ];
    const report = ['lineage', 'evidence', 'revenue_by_country.csv', '-o', 'report.html'];
    const [status, copies] = await Promise.all([
      answer(app, 'status', ...from),
      answer(app, 'lineage', 'copies', 'data/customers.csv', '--column', 'email', ...from),
      app.faucet(...report, ...from),
      other.faucet(...report, ...FROM),
    ]);
    expect([status.code, status.jobs[0].job, status.stale.length]).toEqual([1, 'shop:orders', 3]);
    expect(copies.places).toEqual(
      expect.arrayContaining([
        expect.objectContaining({
          dataset: 'file:/shop/out/extract-*.csv',
          column: 'email',
          doubt: 'earlier-run',
        }),
        expect.objectContaining({ dataset: 'file:/shop/out/rejected.jsonl', deadLetters: true }),
      ]),
    );
    expect(app.read('report.html')).toContain('2 sources, 3 steps, 7 gaps');
    expect(other.read('report.html')).toBe(app.read('report.html'));
  });
});
