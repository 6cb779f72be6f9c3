import { randomUUID } from 'node:crypto';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startAirflow } from '../../scripts/services/airflow.ts';
import { CLI, project } from '../support/cli.ts';
import { startMarquez } from '../support/fake-marquez.ts';
import { useDatabase } from '../support/postgres.ts';

// Airflow, dbt and PostgreSQL are real. Marquez is a fake, unless FAUCET_TEST_MARQUEZ_URL names a real one.

const EXAMPLE = new URL('../../examples/airflow-dbt/', import.meta.url);
const PATIENCE = { timeout: 500_000, interval: 1000 };

const warehouse = useDatabase(readFileSync(new URL('seed.sql', EXAMPLE), 'utf8'));
const metadata = useDatabase();

function taskLogs(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((name) => /task_id=.*\.log$/.test(name));
  return files.map((name) => `${name}\n${readFileSync(join(folder, name), 'utf8').slice(-4000)}`).join('\n');
}

/** Triggers the DAG, and waits for it to succeed. A task's first failure fails the test, with the logs. */
async function runDag({ url, logsFolder }, date) {
  const runs = `${url}/dags/orders/dagRuns`;
  const body = JSON.stringify({ dag_run_id: 'test', logical_date: date });
  const response = await fetch(runs, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body,
  });
  expect(response.status, await response.text()).toBe(200);
  const get = async (path) => (await fetch(`${runs}/${path}`)).json();
  const state = await vi.waitUntil(async () => {
    const states = [await get('test'), ...(await get('test/taskInstances')).task_instances].map(
      (each) => each.state,
    );
    return states.find((each) => /failed|retry/.test(each)) ?? (states[0] === 'success' && 'success');
  }, PATIENCE);
  if (state !== 'success') throw new Error(`The DAG did not succeed (${state}).\n${taskLogs(logsFolder)}`);
}

test('examples/airflow-dbt makes one graph of Airflow, faucet and dbt', async () => {
  const marquez = await startMarquez();
  const namespace = `shop-${randomUUID()}`;
  const since = new Date().toISOString();
  // A copy, since Python and dbt write beside their files.
  const app = project();
  cpSync(EXAMPLE, app.folder, { recursive: true });
  const { hostname, port, username, password } = new URL(warehouse.url);
  const airflow = await startAirflow({
    dagsFolder: app.path('dags'),
    dagId: 'orders',
    databaseUrl: metadata.url,
    commands: { faucet: [process.execPath, CLI] },
    env: {
      PGHOST: hostname,
      PGPORT: port || '5432',
      PGUSER: decodeURIComponent(username),
      PGPASSWORD: decodeURIComponent(password),
      PGDATABASE: warehouse.name,
      OPENLINEAGE_URL: marquez.url,
      OPENLINEAGE_NAMESPACE: namespace,
    },
  });
  onTestFinished(airflow.stop);

  await runDag(airflow, '2025-03-03T00:00:00Z');

  const day = `select * from shop.orders where placed_at >= '2025-03-02Z' and placed_at < '2025-03-03Z'`;
  expect(await warehouse.value('select count(*)::int from landing.orders')).toBe(1440);
  expect(await warehouse.query('select customer_id, revenue from marts.customer_revenue order by 1')).toEqual(
    await warehouse.query(
      `select customer_id, sum(total) as revenue from (${day}) day group by 1 order by 1`,
    ),
  );

  // Airflow reports the end of a task, and of the DAG, after it has recorded it.
  const completed = await vi.waitFor(
    async () => {
      const { events } = await marquez.get(`events/lineage?limit=1000&after=${since}`);
      const own = events.filter(({ job }) => job.namespace === namespace);
      const ofType = (type) => own.filter(({ eventType }) => eventType === type);
      expect(ofType('COMPLETE').length).toBe(ofType('START').length);
      return (name) => ofType('COMPLETE').filter(({ job }) => job.name === name);
    },
    { ...PATIENCE, timeout: 120_000 },
  );

  // Each mapped task has the two partitions of its shard under it, and all have the DAG's run as their root.
  const [dag] = completed('orders');
  const loads = completed('land_orders::row-0');
  const hoursByShard = completed('orders.load').map(({ run }) => [
    run.facets.airflow.taskInstance.map_index,
    loads
      .filter((load) => load.run.facets.parent.run.runId === run.runId)
      .map(
        (load) =>
          (Date.parse(load.run.facets.nominalTime.nominalStartTime) - Date.parse('2025-03-02')) / 3_600_000,
      )
      .sort((a, b) => a - b),
  ]);
  expect(Object.fromEntries(hoursByShard)).toEqual({ 0: [0, 12], 1: [3, 15], 2: [6, 18], 3: [9, 21] });
  for (const load of loads) {
    expect(load.run.facets.parent).toMatchObject({
      job: { namespace, name: 'orders.load' },
      root: { run: { runId: dag.run.runId }, job: { namespace, name: 'orders' } },
    });
  }
  const job = `namespaces/${namespace}/jobs/${encodeURIComponent('orders.load.land_orders::row-0')}`;
  expect(await marquez.get(job)).toMatchObject({ parentJobName: 'orders.load' });
  expect((await marquez.get(`${job}/runs`)).runs.map(({ state }) => state)).toEqual(
    Array(8).fill('COMPLETED'),
  );

  // One column goes from the source table through faucet to the dbt model.
  const server = `postgres://${hostname}:${port || 5432}`;
  const path = [
    ['shop.orders', 'total'],
    ['landing.orders', 'amount'],
    ['marts.customer_revenue', 'revenue'],
  ].map(([table, column]) => ({ name: `${warehouse.name}.${table}`, column }));
  const [total, amount, revenue] = path.map(({ name, column }) => `datasetField:${server}:${name}:${column}`);
  const { graph } = await marquez.get(`column-lineage?nodeId=${encodeURIComponent(revenue)}`);
  const inputsOf = (id) => graph.find((node) => node.id === id).inEdges.map(({ destination }) => destination);
  expect(inputsOf(revenue)).toEqual([amount]);
  expect(inputsOf(amount)).toContain(total);

  async function lineage(...args) {
    const { code, stdout, stderr } = await app.faucet('lineage', ...args, '--from', marquez.url, '--json');
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  }
  expect((await lineage('downstream', path[0].name, '--column', 'total')).places).toMatchObject(
    path.slice(1).map(({ name, column }) => ({ dataset: `${server}/${name}`, column, kind: 'direct' })),
  );

  // A real Marquez also holds what other tests sent.
  const audit = await lineage('audit');
  const own = (findings) =>
    findings.filter((each) => new RegExp(`${warehouse.name}|${namespace}`).test(JSON.stringify(each)));
  expect(audit.producers.map(({ producer }) => producer)).toEqual(
    expect.arrayContaining(['airflow', 'dbt', 'faucet']),
  );
  expect(own(audit.splitNames)).toEqual([]);
  expect(own(audit.orphanInputs)).toEqual([`${server}/${path[0].name}`]);
});
