// The receivers are loopback servers. No test reaches Slack.
import { createHmac } from 'node:crypto';
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { startApi } from '../../test/support/http-api.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';
import { scratchFolder } from '../../test/support/scratch.ts';
import { runPipeline } from '../src/library/index.ts';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

const HOOK = '/hooks/T0-private-path';

async function receiver(answer = () => ({ body: 'ok' })) {
  const api = await startApi(answer);
  const url = api.url + HOOK;
  return {
    ...api,
    rule: (more, config) => ({ name: 'ops', channel: use('webhook', { url, ...config }), ...more }),
    slack: { name: 'chat', channel: use('slack', { webhook_url: url }) },
    /** The bodies that came since the last call. */
    take: () => api.requests.splice(0).map(({ text }) => JSON.parse(text)),
  };
}

const kinds = (bodies) => bodies.map(({ event, recovered }) => (recovered ? 'recovery' : event));

/** A pipeline from in.jsonl, run in this process. Each run starts afresh, as one from cron does. */
async function orders(configOf, answer) {
  const hook = await receiver(answer);
  const folder = scratchFolder();
  const path = (name) => join(folder, name);
  vi.stubEnv('XDG_STATE_HOME', path('home'));
  const config = {
    name: 'orders',
    pipeline: {
      source: use('jsonl', { path: path('in.jsonl') }),
      sink: use('jsonl', { path: path('out.jsonl') }),
    },
  };
  const more = configOf(hook, path);
  Object.assign(config, more, { pipeline: { ...config.pipeline, ...more.pipeline } });
  const warnings = [];
  const log = ({ level, message }) => level === 'warn' && warnings.push(message);
  /** With no text, the input is missing. */
  async function run(text, options) {
    if (text === undefined) rmSync(path('in.jsonl'), { force: true });
    else writeFileSync(path('in.jsonl'), text);
    const status = await runPipeline(config, { log, ...options }).then(
      () => 'ok',
      ({ code }) => code,
    );
    return { status, sent: hook.take() };
  }
  return {
    hook,
    config,
    path,
    run,
    warnings,
    kindsOf: async (...given) => kinds((await run(...given)).sent),
  };
}

const ROW = '{"id":1}\n';
const later = (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);

test('a failure is sent once in its window, again for another cause or after it, and then its recovery', async () => {
  const app = await orders((hook) => ({
    notifications: [hook.rule({ on: ['run_failure'], dedupe_window_secs: 600 })],
  }));
  expect(await app.kindsOf(ROW)).toEqual([]);
  expect(await app.run()).toMatchObject({
    status: 'NOT_FOUND',
    sent: [
      {
        event: 'run_failure',
        severity: 'error',
        pipeline: 'orders',
        causes: [{ row: 'row-0', code: 'NOT_FOUND', message: expect.stringContaining('in.jsonl') }],
        downstream: null,
        downstream_unknown: 'the pipeline sends no lineage events',
      },
    ],
  });
  expect(await app.kindsOf()).toEqual([]);
  later(601);
  expect(await app.kindsOf()).toEqual(['run_failure']);
  const { sent } = await app.run('{"card": 4111-private}\n');
  expect(kinds(sent)).toEqual(['run_failure']);
  expect(JSON.stringify(sent)).not.toContain('4111-private');
  expect(await app.kindsOf(ROW)).toEqual(['recovery']);
  expect(await app.kindsOf(ROW)).toEqual([]);
  expect(await app.kindsOf()).toEqual(['run_failure']);
});

test('an alert that did not arrive fails no run, and is due again', async () => {
  let status = 404;
  const app = await orders(
    (hook) => ({ notifications: [hook.rule({ dedupe_window_secs: 600 })] }),
    ({ path }) => ({ status, body: `no ${path}` }),
  );
  expect(await app.run(ROW)).toMatchObject({ status: 'ok', sent: [{ event: 'run_success' }] });
  expect(await app.kindsOf()).toEqual(['run_failure']);
  expect(app.warnings.join()).toMatch(/run_success alert did not reach "ops": .*HTTP 404/);
  expect(app.warnings.join()).not.toContain(HOOK);
  status = 200;
  expect(await app.kindsOf()).toEqual(['run_failure']);
  expect(await app.kindsOf()).toEqual([]);
});

test('a receiver that never answers is given up', async () => {
  const app = await orders(
    (hook) => ({ notifications: [hook.rule()] }),
    () => vi.advanceTimersByTime(10_000) && 'hang',
  );
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  expect(await app.run(ROW)).toMatchObject({ status: 'ok' });
  expect(app.warnings.join()).toMatch(/did not reach "ops": .*10 s/);
});

test('too few rows, dead letters and staleness each have their alert', async () => {
  const app = await orders((hook, path) => ({
    pipeline: { dlq: { sink: use('jsonl', { path: path('dlq.jsonl') }) } },
    sla: { min_rows_per_run: 3, max_staleness_secs: 3600 },
    notifications: [hook.rule({ on: ['sla_breach', 'dlq_threshold'], dlq_threshold: 2 })],
  }));
  const good = ROW.repeat(3);
  expect(await app.kindsOf(`${good}{private\n`)).toEqual([]);
  const { status, sent } = await app.run(`${good}{private\n{private\n`);
  expect([status, sent[0].causes]).toEqual([
    'ok',
    [{ row: 'row-0', code: 'dlq_threshold', message: '2 dead letters' }],
  ]);
  expect(JSON.stringify(sent)).not.toContain('{private');
  expect(await app.run(ROW.repeat(2))).toMatchObject({
    status: 'ok',
    sent: [{ event: 'sla_breach', causes: [{ message: 'it wrote 2 rows, and the least expected is 3' }] }],
  });
  expect(await app.kindsOf(good)).toEqual(['recovery']);
  expect(await app.kindsOf()).toEqual([]);
  later(3601);
  expect((await app.run()).sent).toMatchObject([
    { event: 'sla_breach', causes: [{ code: 'max_staleness_secs' }] },
  ]);
  expect(await app.kindsOf(good)).toEqual(['recovery']);
});

test('too few rows are a warning where nobody is alerted', async () => {
  const app = await orders(() => ({ sla: { min_rows_per_run: 2 } }));
  expect(await app.run(ROW)).toMatchObject({ status: 'ok' });
  expect(app.warnings).toEqual(['sla.min_rows_per_run: it wrote 1 row, and the least expected is 2']);
});

test("a matrix run is one alert, with no value of a parent's record, and its rows recover apart", async () => {
  const app = await orders((hook, path) => ({
    matrix: [
      { id: 'after', depends_on: ['each'], sink: { config: { path: path('after.jsonl') } } },
      { id: 'users' },
      {
        id: 'each',
        parent: 'users',
        source: { config: { path: path('${users.id}.jsonl') } },
        sink: { config: { path: path('out-${users.id}.jsonl') } },
      },
    ],
    notifications: [hook.rule({ on: ['run_failure'] })],
  }));
  const users = '{"id":"ada-private"}\n{"id":"bob-private"}\n';
  expect((await app.run()).sent.map(({ causes }) => causes.map(({ row }) => row))).toEqual([
    ['users', 'each', 'after'],
  ]);
  const { sent } = await app.run(users);
  expect(sent).toMatchObject([
    { title: 'faucet: orders recovered in part', causes: [{ row: 'users' }] },
    { causes: [{ row: 'each', message: expect.stringMatching(/^2 of 2 runs failed/) }, { row: 'after' }] },
  ]);
  expect(JSON.stringify(sent)).not.toMatch(/ada-|bob-/);
});

test("one param's success is no recovery of another's failure", async () => {
  const app = await orders((hook) => ({
    params: { region: { required: true } },
    notifications: [hook.rule({ on: ['run_failure'] })],
  }));
  expect(await app.kindsOf(undefined, { params: { region: 'eu' } })).toEqual(['run_failure']);
  expect(await app.kindsOf(ROW, { params: { region: 'us' } })).toEqual([]);
  expect(await app.kindsOf(ROW, { params: { region: 'eu' } })).toEqual(['recovery']);
});

test('memory has a format, survives its machine in the state store, and is replaced if damaged', async () => {
  const app = await orders((hook, path) => ({
    pipeline: { state: use('file', { path: path('state') }) },
    notifications: [hook.rule({ on: ['run_failure'], dedupe_window_secs: 600 })],
  }));
  const newMachine = () => rmSync(app.path('home'), { recursive: true });
  expect(await app.kindsOf()).toEqual(['run_failure']);
  const file = join(
    app.path('state'),
    readdirSync(app.path('state')).find((name) => name.startsWith('faucet-alerts-')),
  );
  expect(JSON.parse(readFileSync(file, 'utf8')).format).toBe(1);
  newMachine();
  expect(await app.kindsOf()).toEqual([]);
  writeFileSync(file, '{"format": 1, "no');
  expect(await app.kindsOf()).toEqual(['run_failure']);
  newMachine();
  writeFileSync(file, '{"format":2}');
  expect(await app.kindsOf()).toEqual(['run_failure']);
  expect(readFileSync(file, 'utf8')).toBe('{"format":2}');
});

test('a fault elsewhere in the config is told to the channels that can be read', async () => {
  const app = await orders((hook) => ({
    pipeline: { sink: use('jsonl', { pth: 'out.jsonl' }) },
    notifications: [hook.rule({ name: 'unreadable' }, { url: '${env:NO_SUCH_HOOK}' }), hook.rule()],
  }));
  expect(await app.run(ROW)).toMatchObject({
    status: 'CONFIG_INVALID',
    sent: [
      {
        message: expect.stringMatching(/pth.*NO_SUCH_HOOK/),
        downstream_unknown: 'the config cannot be read',
      },
    ],
  });
});

test('a config that is not valid YAML alerts, and then recovers', async () => {
  const hook = await receiver();
  const sound = `name: orders
notifications: [${JSON.stringify(hook.rule({ on: ['run_failure'] }))}]
pipeline: {source: {type: csv, config: {path: in.csv}}, sink: {type: stdout}}`;
  const app = project({}, { 'in.csv': 'id\n1\n', 'orders.yaml': sound.slice(0, -1) });
  const run = () => app.start(['run', 'orders.yaml'], { env: { XDG_STATE_HOME: app.path('home') } }).done;
  expect([(await run()).code, hook.take()]).toMatchObject([
    1,
    [{ pipeline: 'orders', causes: [{ message: expect.stringMatching(/^orders.yaml:3:.*invalid YAML/) }] }],
  ]);
  writeFileSync(app.path('orders.yaml'), sound);
  expect([(await run()).code, kinds(hook.take())]).toEqual([0, ['recovery']]);
});

test('an alert says that its lists may lack some when events cannot be read', async () => {
  const app = await orders((hook, path) => ({
    lineage: { namespace: 'shop', mode: 'full', transport: use('file', { path: path('events.jsonl') }) },
    notifications: [hook.rule({ on: ['run_failure'] })],
  }));
  await app.run(ROW);
  expect((await app.run()).sent[0].downstream_unknown).toBeUndefined();
  appendFileSync(app.path('events.jsonl'), '{"job": {"name": "report", "namespace": "shop"}}\n');
  expect((await app.run()).sent).toMatchObject([
    { downstream: [], downstream_unknown: 'some lineage events cannot be read' },
  ]);
});

test('hostile names are text in Slack', async () => {
  const name = '<!channel> <https://evil.example|click> @here *b* &\nforged\u202e';
  const app = await orders((hook) => ({ name, notifications: [hook.slack] }));
  const [{ text, blocks, mrkdwn }] = (await app.run()).sent;
  expect(mrkdwn).toBe(false);
  expect(blocks.map((block) => block.text.type)).toEqual(['plain_text', 'plain_text']);
  expect(blocks[0].text.text).toBe(
    'faucet: &lt;!channel&gt; &lt;https://evil.example|click&gt; @\u200bhere *b* &amp;\\u000aforged\\u202e failed',
  );
  expect(text).toBe(blocks.map((block) => block.text.text).join('\n'));
});

test('a missing variable gives a signed alert with what is stale downstream; trials and doctor send nothing', async () => {
  const hook = await receiver();
  const lineage = (owner) => ({
    namespace: 'shop',
    mode: 'full',
    owners: [{ name: owner }],
    transport: use('file', { path: 'events.jsonl' }),
  });
  const step = (name, from, to, more) =>
    pipeline(use('csv', { path: from }), use('csv', { path: to }), {
      name,
      lineage: lineage(`team:${name}`),
      ...more,
    });
  const notifications = [
    hook.rule({ on: ['run_failure'] }, { hmac_secret: 'signing-key', headers: { 'X-Env': 'prod' } }),
  ];
  const app = project(step('orders', '${env:INPUT}', 'orders.csv', { notifications }), {
    'in.csv': 'id\n1\n',
    'report.json': JSON.stringify(step('report', 'orders.csv', 'report.csv')),
  });
  const faucet = (INPUT, ...args) =>
    app.start(args, { env: { INPUT, XDG_STATE_HOME: app.path('home') } }).done;
  await faucet('in.csv', 'run');
  await app.run('report.json');
  const [dry, doctor] = await Promise.all([
    faucet(undefined, 'run', '--dry-run'),
    faucet('in.csv', 'doctor'),
  ]);
  expect([dry.code, doctor.code, hook.requests]).toEqual([1, 0, []]);
  expect(doctor.stdout).toMatch(/ok +alerts, ops: .*\nok +alerts, memory: .*\nok +alerts, downstream/);

  expect(await faucet(undefined, 'run')).toMatchObject({ code: 1 });
  const [{ headers, text }] = hook.requests;
  expect(headers).toMatchObject({
    'x-env': 'prod',
    'x-faucet-signature': createHmac('sha256', 'signing-key').update(text).digest('hex'),
  });
  expect(hook.take()).toMatchObject([
    {
      causes: [{ message: expect.stringContaining('the environment variable INPUT is not set') }],
      stale: [{ dataset: expect.stringMatching(/orders\.csv$/), owners: ['team:orders'] }],
      downstream: [{ dataset: expect.stringMatching(/report\.csv$/), owners: ['team:report'] }],
    },
  ]);
  await faucet('in.csv', 'run');
  expect(kinds(hook.take())).toEqual(['recovery']);
});

test('SIGTERM is a failure, and Ctrl-C is none', async () => {
  const hook = await receiver();
  const api = await startApi(() => 'hang');
  const source = use('rest', { base_url: api.url, path: '/' });
  const app = project(pipeline(source, use('stdout'), { notifications: [hook.rule()] }));
  for (const [signal, sent] of Object.entries({ SIGINT: [], SIGTERM: ['run_failure'] })) {
    const { child, done } = app.start(['run'], { env: { XDG_STATE_HOME: app.path('home') } });
    await vi.waitFor(() => expect(api.requests.splice(0)).toHaveLength(1), 30_000);
    child.kill(signal);
    await done;
    expect(kinds(hook.take())).toEqual(sent);
  }
});

test('a notification that could never be sent is a fault of the config', async () => {
  const rule = (more) => ({
    name: 'a',
    channel: use('slack', { webhook_url: 'https://chat.invalid/x' }),
    ...more,
  });
  const notifications = [
    rule({ on: ['run_success'], min_severity: 'error' }),
    rule(),
    rule({ name: 'b', channel: use('pagerduty') }),
    rule({ name: 'c', channel: use('webhook', { url: 'chat.invalid/private' }) }),
  ];
  const app = await orders(() => ({}));
  const { message } = await runPipeline({ ...app.config, notifications }).catch((error) => error);
  expect(message.split('\n')).toEqual([
    'notifications[0].min_severity: leaves no event to send',
    'notifications[1].name: the name "a" is repeated',
    'notifications[2].channel.type: the type "pagerduty" is not supported',
    'notifications[3].channel.config.url: is not an http:// or https:// URL',
  ]);
});

describeWithPostgres('a postgres state store', () => {
  const database = useDatabase('select 1');

  test('remembers alerts for machines that last one run', async () => {
    const app = await orders((hook) => ({
      pipeline: { state: use('postgres', { url: database.url, ensure_table: true }) },
      notifications: [hook.rule({ on: ['run_failure'], dedupe_window_secs: 600 })],
    }));
    const sent = [];
    for (const text of [undefined, undefined, ROW, ROW]) {
      sent.push(await app.kindsOf(text));
      rmSync(app.path('home'), { recursive: true, force: true });
    }
    expect([sent, app.warnings]).toEqual([[['run_failure'], [], ['recovery'], []], []]);
  });
});

describeWithPostgres('a mirror that follows', () => {
  const shop = useDatabase(
    `create table items (id int primary key, size text); insert into items values (1, '1')`,
  );

  test('tells of its recovery and its dead letters while it runs', async () => {
    const hook = await receiver();
    const config = pipeline(
      use('postgres', { connection_url: '${env:SHOP_URL}', tables: ['items'], changes: 'log' }),
      use('sqlite', { database_url: 'copy.db' }),
      {
        transforms: [use('cast', { fields: { size: 'int' } })],
        sla: { min_rows_per_run: 100 },
        notifications: [hook.rule({ on: ['run_failure', 'dlq_threshold', 'sla_breach'] })],
      },
    );
    config.pipeline.dlq = { sink: use('jsonl', { path: 'dlq.jsonl' }) };
    const app = project(config);
    const start = (SHOP_URL) =>
      app.start(['run', '--follow'], { env: { SHOP_URL, XDG_STATE_HOME: app.path('home') } });
    await start(`${shop.url}_missing`).done;
    expect(kinds(hook.take())).toEqual(['run_failure']);

    const { child, done, output } = start(shop.url);
    const next = () =>
      vi.waitFor(() => expect(hook.requests, output.stderr).not.toEqual([]), 30_000).then(hook.take);
    expect(kinds(await next()), output.stderr).toEqual(['recovery']);
    await shop.query(`insert into items values (2, 'large')`);
    expect(await next()).toMatchObject([
      {
        causes: [{ message: '1 dead letter' }],
        stale: [{ dataset: expect.stringContaining('items') }],
        downstream_unknown: expect.stringContaining('basic lineage'),
      },
    ]);
    child.kill('SIGTERM');
    expect([(await done).code, hook.take()]).toEqual([0, []]);
    await shop.query(
      'select pg_drop_replication_slot(slot_name) from pg_replication_slots where database = current_database()',
    );
  });
});
