import { randomUUID } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startAirflow } from '../../scripts/services/airflow.ts';
import { installSpark } from '../../scripts/services/spark.ts';
import { CLI, project } from '../support/cli.ts';
import { startMarquez } from '../support/fake-marquez.ts';
import { keyFile, servedLineage } from '../support/lineage-server.ts';
import { useDatabase } from '../support/postgres.ts';

// Airflow, dbt, Spark and PostgreSQL are real, and send to faucet's lineage server.
// Marquez, which then gets the same events, is a fake, unless FAUCET_TEST_MARQUEZ_URL names a real one.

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

test('examples/airflow-dbt makes one graph of Airflow, faucet, dbt and Spark', async () => {
  const marquez = await startMarquez();
  const namespace = `shop-${randomUUID()}`;
  // A copy, since Python and dbt write beside their files.
  const app = project();
  cpSync(EXAMPLE, app.folder, { recursive: true });
  const keys = keyFile(app.path('keys.json'), {
    airflow: { write: [namespace] },
    spark: { write: ['spark'] },
    reader: { read: ['*'] },
  });
  const collector = await servedLineage(app, ['--store', 'lineage.db', '--keys', keys.path]);
  const read = async (route) =>
    (await collector.request(`/api/v1/${route}`, { key: keys.tokens.reader })).text();
  async function lineage(...args) {
    const asReader = { env: { OPENLINEAGE_API_KEY: keys.tokens.reader } };
    const { code, stdout, stderr } = await app.start(['lineage', ...args], asReader).done;
    expect(code, stderr).toBe(0);
    return stdout;
  }

  const { hostname, port, username, password } = new URL(warehouse.url);
  const env = {
    PGHOST: hostname,
    PGPORT: port || '5432',
    PGUSER: decodeURIComponent(username),
    PGPASSWORD: decodeURIComponent(password),
    PGDATABASE: warehouse.name,
    OPENLINEAGE_URL: collector.url,
    OPENLINEAGE_NAMESPACE: namespace,
    OPENLINEAGE_API_KEY: keys.tokens.airflow,
  };
  const airflow = await startAirflow({
    dagsFolder: app.path('dags'),
    dagId: 'orders',
    databaseUrl: metadata.url,
    commands: { faucet: [process.execPath, CLI] },
    env,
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
      const events = (await read('events'))
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line));
      const ofType = (type) => events.filter(({ eventType }) => eventType === type);
      expect(ofType('COMPLETE').length).toBe(ofType('START').length);
      return (name) => ofType('COMPLETE').filter(({ job }) => job.name === name);
    },
    { ...PATIENCE, timeout: 120_000 },
  );
  await airflow.stop();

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

  app.write('events.jsonl', await read('events'));
  const replayed = await app.faucet('lineage', 'replay', '--from', 'events.jsonl', '--to', marquez.url);
  expect(replayed.code, replayed.stderr).toBe(0);
  const job = `namespaces/${namespace}/jobs/${encodeURIComponent('orders.load.land_orders::row-0')}`;
  expect(await marquez.get(job)).toMatchObject({ parentJobName: 'orders.load' });
  expect((await marquez.get(`${job}/runs`)).runs.map(({ state }) => state)).toEqual(
    Array(8).fill('COMPLETED'),
  );

  // In Marquez, one column goes from the source table through faucet to the dbt model.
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

  // Spark reads the model, with a key and a namespace of its own.
  const spark = await installSpark();
  const sparkEnv = { ...env, OPENLINEAGE_NAMESPACE: 'spark', OPENLINEAGE_API_KEY: keys.tokens.spark };
  await spark('top_customers.py', app.path('spark'), sparkEnv);

  // faucet's server follows that column through all three.
  const answer = async (...args) => JSON.parse(await lineage(...args, '--from', collector.url, '--json'));
  const { places, jobs } = await answer('downstream', path[0].name, '--column', 'total');
  expect(places.filter(({ kind }) => kind === 'direct')).toMatchObject([
    ...path.slice(1).map(({ name, column }) => ({ dataset: `${server}/${name}`, column })),
    { dataset: `file:${realpathSync(app.path('spark/top_customers'))}`, column: 'spend' },
  ]);
  expect(jobs.map(({ id }) => id)).toEqual(
    expect.arrayContaining([
      `${namespace}:land_orders::row-0`,
      expect.stringMatching(`^${namespace}:.*customer_revenue`),
      expect.stringMatching(/^spark:top_customers\./),
    ]),
  );
  const task = await answer('runs', '--run', loads[0].run.facets.parent.run.runId);
  expect(task).toMatchObject({ job: `${namespace}:orders.load`, state: 'COMPLETE' });
  expect(task.children.map(({ job }) => job)).toEqual(Array(2).fill(`${namespace}:land_orders::row-0`));

  const audit = await answer('audit');
  expect(audit.producers.map(({ producer }) => producer).sort()).toEqual([
    'airflow',
    'dbt',
    'faucet',
    'spark',
  ]);
  expect(audit.splitNames).toEqual([]);
  expect(audit.orphanInputs).toEqual([`${server}/${path[0].name}`]);
  expect(await read('dead-letters')).toBe('');
});
