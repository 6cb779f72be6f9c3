// On real PostgreSQL and the BigQuery emulator. Marquez is a fake unless one is given: see its file.
import { readFileSync } from 'node:fs';
import { expect, inject, test } from 'vitest';
import { parse } from 'yaml';
import { project, use } from '../support/cli.ts';
import { schemaOf } from '../support/events.ts';
import { startMarquez } from '../support/fake-marquez.ts';
import { FULL, fullProject, here, namesOf, tracesOf } from '../support/full-lineage.ts';
import { describeWithPostgres, useDatabase } from '../support/postgres.ts';

const { BIGQUERY_URL, BIGQUERY_PROJECT } = inject('services');
const TWIN = new URL('../../cli/examples/postgres_to_bigquery_with_full_lineage.yaml', import.meta.url);

describeWithPostgres('full lineage across pipelines', () => {
  const db = useDatabase(`
    create table orders (id bigint, created_at timestamptz, customer_email text, payload jsonb, status text);
    insert into orders values (1, '2025-02-01Z', 'a@example.com', '{}', 'paid')`);
  const postgres = (config) => use('postgres', { connection_url: db.url, ...config });

  /** One pipeline from a file to a table, and one from that table to a file. */
  function twoPipelines(table, transport) {
    const options = (name) => ({
      name,
      lineage: { namespace: `${db.name}_${table}`, ...(transport && { transport }) },
    });
    const loading = fullProject(use('csv', { path: here('people.csv') }), postgres({ table_name: table }), {
      ...options('load'),
      files: { 'people.csv': 'Id,E-Mail\n1,A@example.com\n' },
      transforms: [use('keys_case', { mode: 'snake' })],
    });
    const query = `with known as (select * from ${table} where id <> '0') select lower(e_mail) as address from known`;
    const dumping = fullProject(postgres({ query }), use('jsonl', { path: here('contacts.jsonl') }), {
      ...options('dump'),
      transforms: [use('rename_field', { fields: { address: 'contact' } })],
    });
    const nodes = [
      `file:${loading.path('people.csv')}`,
      `postgres://${new URL(db.url).host}:${db.name}.public.${table}`,
      `file:${dumping.path('contacts.jsonl')}`,
    ];
    return { projects: [loading, dumping], nodes, namespace: `${db.name}_${table}` };
  }

  async function expectOneGraph(marquez, { nodes, namespace }) {
    const { graph } = await marquez.get(
      `lineage?depth=10&nodeId=${encodeURIComponent(`dataset:${nodes[0]}`)}`,
    );
    const chain = [`dataset:${nodes[0]}`];
    for (let step = 0; step < 4; step++)
      chain.push(graph.find(({ id }) => id === chain.at(-1)).outEdges[0].destination);
    const [load, dump] = ['load', 'dump'].map((name) => `job:${namespace}:${name}::row-0`);
    expect(chain).toEqual([`dataset:${nodes[0]}`, load, `dataset:${nodes[1]}`, dump, `dataset:${nodes[2]}`]);
    expect(graph).toHaveLength(5);
  }

  async function expectColumnWalk(marquez, { nodes }) {
    const fields = ['E-Mail', 'e_mail', 'contact'].map(
      (field, index) => `datasetField:${nodes[index]}:${field}`,
    );
    const { graph } = await marquez.get(`column-lineage?depth=10&nodeId=${encodeURIComponent(fields[2])}`);
    const next = (field) =>
      graph.find(({ id }) => id === field).outEdges.map(({ destination }) => destination);
    expect(fields.map(next)).toEqual([[fields[1]], [fields[2]], []]);
  }

  test("two runs form one graph, which leads from the first file's column to the last file's", async () => {
    const marquez = await startMarquez();
    const pipelines = twoPipelines('live', use('http', { url: marquez.url }));
    for (const each of pipelines.projects) expect((await each.run()).stderr).not.toMatch(/warn/i);
    await expectOneGraph(marquez, pipelines);
    await expectColumnWalk(marquez, pipelines);
  });

  test('replayed events give the same graph', async () => {
    const marquez = await startMarquez();
    const pipelines = twoPipelines('replayed');
    for (const each of pipelines.projects) {
      await each.run();
      expect(
        (await each.faucet('lineage', 'replay', '--from', 'events.jsonl', '--to', marquez.url)).code,
      ).toBe(0);
    }
    await expectOneGraph(marquez, pipelines);
    await expectColumnWalk(marquez, pipelines);
  });

  test('an export gives its jobs and datasets with no run', async () => {
    await db.query('create table declared (id text, e_mail text)');
    const marquez = await startMarquez();
    const pipelines = twoPipelines('declared', use('http', { url: marquez.url }));
    const [loading, dumping] = pipelines.projects;
    const { code } = await loading.faucet(
      'lineage',
      'export',
      '--send',
      'faucet.yaml',
      dumping.path('faucet.yaml'),
    );
    expect(code).toBe(0);
    await expectOneGraph(marquez, pipelines);
    expect(await db.value('select count(*) from declared')).toBe('0');
  });

  test.skipIf(!BIGQUERY_URL)(
    'the BigQuery example writes the table that a later query is traced to',
    async () => {
      const emulator = { project_id: BIGQUERY_PROJECT, endpoint: BIGQUERY_URL, auth: { type: 'none' } };
      await fetch(`${BIGQUERY_URL}/bigquery/v2/projects/${BIGQUERY_PROJECT}/datasets`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ datasetReference: { datasetId: 'traced' } }),
      });
      const config = parse(readFileSync(TWIN, 'utf8'));
      config.pipeline.source.config.connection_url = db.url;
      Object.assign(config.pipeline.sink.config, emulator, { dataset_id: 'traced' });
      config.lineage.transport = FULL.transport;
      const loading = project(config);
      await loading.run();
      const loaded = loading.events().at(-1);
      expect(tracesOf(loaded)).toEqual({
        id: 'orders.id IDENTITY',
        created_at: 'orders.created_at IDENTITY',
        contact_email: 'orders.customer_email IDENTITY',
        '*': 'orders.created_at FILTER, orders.status FILTER',
      });
      expect(schemaOf(loaded.outputs[0])).toEqual({
        id: 'INT64',
        created_at: 'TIMESTAMP',
        contact_email: 'STRING',
      });
      expect(loaded.outputs[0].facets.lifecycleStateChange.lifecycleStateChange).toBe('CREATE');

      const query = 'select max(id) as latest from traced.orders';
      const { last } = await fullProject(
        use('bigquery', { ...emulator, query }),
        use('jsonl', { path: here('out.jsonl') }),
      ).report();
      for (const datasets of [loaded.outputs, last.inputs])
        expect(namesOf(datasets)).toEqual([`${BIGQUERY_PROJECT}.traced.orders`]);
      expect(tracesOf(last)).toEqual({ latest: 'orders.id AGGREGATION (max(id))' });
    },
  );
});
