import { Secrets } from '@faucet/core';
import { describe, expect, test, vi } from 'vitest';
import { OverdueWatch } from '../../packages/collector/src/alerts/overdue.ts';
import { loadGraph } from '../../packages/graph/src/index.ts';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { startApi } from '../../test/support/http-api.ts';
import { lineageServer, runEvent, servedLineage } from '../../test/support/lineage-server.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

const HOUR = 3_600_000;
const START = Date.parse('2025-03-01T00:00:00Z');
const table = (name) => ({ namespace: 's3://lake', name });

async function receiver() {
  const hook = { status: 200 };
  const { url, requests } = await startApi(() => ({ status: hook.status, body: 'ok' }));
  return Object.assign(hook, {
    url,
    requests,
    take: () => requests.splice(0).map(({ text }) => JSON.parse(text)),
  });
}

/** Two replicas on one store, whose clock the test sets, in hours. Each check has new watchers, as after a restart. */
async function replicas(store, rule = {}) {
  const hook = await receiver();
  const first = await lineageServer({ store });
  const servers = [first, await lineageServer({ store: first.location })];
  const channel = use('webhook', { url: hook.url, method: 'POST' });
  const notifications = [{ name: 'ops', dedupe_window_secs: 0, channel, ...rule }];
  const settings = { notifications, maxAgeSecs: 3600, secrets: new Secrets() };
  const graph = () => loadGraph({ locations: [first.url] }, expect.unreachable);
  return {
    hook,
    async ran(hours, changes) {
      const eventTime = new Date(START + hours * HOUR).toISOString();
      expect((await first.post(runEvent({ eventTime, ...changes }))).ok).toBe(true);
    },
    async check(hours) {
      await Promise.all(
        servers.map(({ context }) => new OverdueWatch(context, settings, graph).check(START + hours * HOUR)),
      );
      return hook.take();
    },
  };
}

function tellsEachBreachOnce(store) {
  test('each breach is told once, and then its recovery', async () => {
    const { hook, ran, check } = await replicas(store);
    await ran(0);
    expect(await check(0.5)).toEqual([]);
    hook.status = 404;
    expect(await check(2)).not.toEqual([]);
    hook.status = 200;
    expect(await check(2)).toMatchObject([
      {
        event: 'sla_breach',
        title: 'faucet: s3://lake/orders is overdue',
        causes: [
          { dataset: 's3://lake/orders', message: expect.stringMatching(/orders has not started since$/) },
        ],
      },
    ]);
    expect(await check(3)).toEqual([]);
    await ran(0.5);
    expect(await check(3)).toEqual([]);

    await ran(4);
    await ran(5, { eventType: 'FAIL' });
    expect(await check(6)).toMatchObject([
      { causes: [{ message: expect.stringMatching(/orders failed$/) }] },
    ]);
    await ran(7);
    expect(await check(7.5)).toMatchObject([{ event: 'run_success', recovered: true }]);
    expect(await check(7.6)).toEqual([]);
  });
}

describe('on SQLite', () => tellsEachBreachOnce());
describeWithPostgres('on PostgreSQL', () => tellsEachBreachOnce(useDatabase().url));

test('a second breach waits for the end of the window', async () => {
  const { ran, check } = await replicas(undefined, { dedupe_window_secs: 36_000 });
  await ran(0);
  expect(await check(2)).toHaveLength(1);
  await ran(3);
  expect(await check(3)).toMatchObject([{ recovered: true }]);
  expect(await check(5)).toEqual([]);
  expect(await check(12)).toMatchObject([{ event: 'sla_breach' }]);
});

test("the server tells of a pipeline that did not start again, and a run's alert has what the server knows downstream", async () => {
  const hook = await receiver();
  const notifications = [
    { name: 'ops', on: ['sla_breach', 'run_failure'], channel: use('webhook', { url: '${env:HOOK}' }) },
  ];
  const app = project(undefined, {
    'in.csv': 'id\n1\n',
    'alerts.yaml': JSON.stringify({ notifications }),
    'silent.yaml': JSON.stringify({ notifications: [{ ...notifications[0], on: ['run_failure'] }] }),
  });
  const env = { HOOK: hook.url, XDG_STATE_HOME: app.folder };
  const flags = (file) => ['--store', 'lineage.db', '--notifications', file];
  await expect(servedLineage(app, flags('silent.yaml'), { env })).rejects.toThrow('takes sla_breach');
  const server = await servedLineage(app, flags('alerts.yaml'), { env });

  const ownership = { _producer: 'urn:test', _schemaURL: 'urn:test', owners: [{ name: 'team:finance' }] };
  const job = { namespace: 'dbt', name: 'revenue', facets: { ownership } };
  await server.post(
    runEvent({
      job,
      inputs: [{ namespace: 'file', name: app.path('out.csv') }],
      outputs: [table('revenue')],
    }),
  );
  const lineage = { namespace: 'shop', mode: 'full', transport: use('http', { url: server.url }) };
  const source = use('csv', { path: '${env:INPUT}' });
  app.configure(
    pipeline(source, use('csv', { path: 'out.csv' }), {
      lineage,
      notifications,
      sla: { max_staleness_secs: 1 },
    }),
  );
  await app.start(['run'], { env: { ...env, INPUT: 'in.csv' } }).done;
  await vi.waitFor(() => expect(hook.requests).not.toEqual([]), 30_000);
  await app.start(['run'], { env }).done;
  // A run that takes over a second is itself a breach, so the server may have sent more than one.
  const sent = hook.take();
  const downstream = [{ dataset: 's3://lake/revenue', owners: ['team:finance'] }];
  expect([sent[0], sent.find(({ event }) => event === 'run_failure')]).toMatchObject([
    { event: 'sla_breach', pipeline: null, downstream },
    { event: 'run_failure', downstream },
  ]);
});
