// With the real Datasette, and with the fake Marquez unless FAUCET_TEST_MARQUEZ_URL names a real one.
import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startDatasette } from '../../scripts/services/datasette.ts';
import { pipeline, project, use } from '../support/cli.ts';
import { startMarquez } from '../support/fake-marquez.ts';

const OUT = use('jsonl', { path: 'out.jsonl', append: true });

describe('Datasette', () => {
  const ROWS = 250;
  const lineOf = (n) =>
    `{"id":${9007199254740992n + BigInt(n)},"note":"Zoë, \\"&${n}","day":${Math.floor(n / 100)}}`;
  const lines = Array.from({ length: ROWS }, (_, index) => lineOf(index + 1));
  let datasette;
  beforeAll(async () => {
    datasette = await startDatasette(`
      create table orders (id integer primary key, note text, day integer);
      with recursive series(n) as (select 1 union all select n + 1 from series where n < ${ROWS})
      insert into orders select 9007199254740992 + n, 'Zoë, "&' || n, n / 100 from series`);
  }, 300_000);
  afterAll(() => datasette?.stop());

  const orders = (more, query = {}) =>
    use('rest', {
      base_url: datasette.url,
      path: '/shop/orders.json',
      records_path: '$.rows[*]',
      query_params: { _shape: 'objects', _size: '100', ...query },
      ...more,
    });

  test.each([
    { type: 'LinkHeader' },
    { type: 'NextLinkInBody', next_link_path: '$.next_url' },
    { type: 'Cursor', next_token_path: '$.next', param_name: '_next' },
  ])('is paged by $type, with every digit', async (pagination) => {
    // Sorted by the note, its tokens hold that text.
    const made = project(pipeline(orders({ pagination }, { _sort: 'note' }), OUT));
    expect((await made.run()).stderr).toContain('250 records in 3 pages');
    expect(made.lines('out.jsonl').sort()).toEqual(lines);
  });

  test('is read from the bookmark on, where rows tie with it', async () => {
    const incremental = {
      pagination: { type: 'LinkHeader' },
      replication_method: { type: 'Incremental' },
      replication_key: 'day',
      replication_bind: { name: 'day__gte' },
    };
    const made = project(pipeline(orders(incremental, { id__lte: String(9007199254740992n + 150n) }), OUT));
    await made.run('--state-path', 'state');
    made.configure(pipeline(orders(incremental), OUT));
    expect((await made.run('--state-path', 'state', '--keep-bookmark')).stderr).toContain(
      '151 records in 2 pages',
    );
    await made.run('--state-path', 'state');
    expect(made.lines('out.jsonl')).toEqual(lines);
  });

  test('has its own words in an error', async () => {
    const { code, stderr } = await project(pipeline(orders({}, { _sort: 'nope' }), OUT)).faucet('run');
    expect([code, stderr]).toEqual([1, expect.stringContaining('Cannot sort table by nope')]);
  });
});

test('Marquez takes events from the http sink, and its unordered pages of jobs are refused', async () => {
  const { url } = await startMarquez();
  const namespace = `test-${randomUUID()}`;
  const names = Array.from({ length: 25 }, (_, index) => `job-${100 + index}`);
  const events = names.map((name) =>
    JSON.stringify({
      eventType: 'COMPLETE',
      eventTime: new Date().toISOString(),
      producer: 'urn:test',
      schemaURL: 'https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent',
      run: { runId: randomUUID() },
      job: { namespace, name },
    }),
  );
  const sink = use('http', { url: `${url}/api/v1/lineage`, concurrency: 1 });
  const made = project(pipeline(use('jsonl', { path: 'in.jsonl' }), sink), { 'in.jsonl': events.join('\n') });
  await made.run();

  const pagination = {
    type: 'Offset',
    offset_param: 'offset',
    limit_param: 'limit',
    limit: 10,
    total_path: '$.totalCount',
  };
  const jobs = {
    base_url: `${url}/api/v1`,
    path: `namespaces/${namespace}/jobs`,
    records_path: '$.jobs[*]',
    pagination,
  };
  made.configure(pipeline(use('rest', jobs), OUT));
  const paged = await made.faucet('run');
  expect([paged.code, paged.stderr]).toEqual([1, expect.stringContaining('the order changes')]);

  made.configure(pipeline(use('rest', { ...jobs, pagination: { ...pagination, limit: 100 } }), OUT));
  await made.run();
  expect(
    made
      .records('out.jsonl')
      .map(({ name }) => name)
      .sort(),
  ).toEqual(names);
});
