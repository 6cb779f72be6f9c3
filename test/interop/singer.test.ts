// MeltanoLabs' tap-postgres, against real PostgreSQL.
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { tapPostgres } from '../../scripts/services/singer-tap.ts';
import { FILE_LINEAGE, pipeline, project, use } from '../support/cli.ts';
import { describeWithPostgres, useDatabase } from '../support/postgres.ts';

const ORDERS = String.raw`
  create table orders (id bigint primary key, price numeric, note text, paid boolean, day date, seen timestamptz, doc jsonb);
  insert into orders values
    (1, null, null, null, null, null, null),
    (9007199254740993, 12345678901234567890.123456789, E'é😀\n"\\', true, '2024-02-29', '2024-03-01 01:00:00.12345+02', '{"l": [1, null]}');
  create table others as select 1 as id;`;

describeWithPostgres('a real tap', () => {
  const db = useDatabase(ORDERS);
  const stream = 'public-orders';
  // The tap insists on a password, which a throwaway server does not ask for.
  const withPassword = (url) => Object.assign(url, { password: url.password || 'not-asked-for' }).href;
  const settings = (url = withPassword(new URL(db.url))) => ({
    sqlalchemy_url: url.replace(/^postgres:/, 'postgresql:'),
    filter_schemas: ['public'],
  });
  const rowsOf = (table) => db.query(`select r::text from ${table} r order by id`);
  let executable;
  beforeAll(async () => {
    executable = await tapPostgres();
  }, 600_000);

  test('is discovered, checked, loaded exactly into a new table, and resumed', async () => {
    const here = project(undefined, { 'tap.json': JSON.stringify(settings()) });
    const flags = ['--discover', '--executable', executable, '--stream', stream, '--tap-config', 'tap.json'];
    expect(await here.faucet('init', '--source', 'singer', ...flags)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('wrote'),
    });
    await here.run('pipeline.yaml');
    expect(here.lines('out/orders.jsonl')).toContain(
      String.raw`{"id":9007199254740993,"price":12345678901234567890.123456789,"note":"é😀\n\"\\","paid":true,"day":"2024-02-29","seen":"2024-02-29T23:00:00.12345Z","doc":{"l":[1,null]}}`,
    );

    const { source } = parse(here.read('pipeline.yaml')).pipeline;
    const entry = source.config.catalog.streams.find((each) => each.tap_stream_id === stream);
    Object.assign(entry, { replication_method: 'INCREMENTAL', replication_key: 'id' });
    const sink = use('postgres', {
      connection_url: db.url,
      table_name: 'copied',
      write_mode: 'upsert',
      key: ['id'],
    });
    here.configure({
      pipeline: { source, sink, state: use('file', { path: 'state' }) },
      lineage: { ...FILE_LINEAGE, mode: 'full' },
    });
    expect(await here.faucet('doctor', '--timeout-secs', '200')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('tap-postgres has the stream'),
    });
    await here.run();
    await db.query('insert into orders (id) values (9007199254740995)');
    await here.run();
    expect(await rowsOf('copied')).toEqual(await rowsOf('orders'));
    const types =
      "select string_agg(udt_name, ' ' order by ordinal_position) from information_schema.columns where table_name = $1";
    expect(await db.value(types, ['copied'])).toBe(await db.value(types, ['orders']));

    // The tap sends the row at its bookmark again.
    const { inputs, outputs } = here.events().at(-1);
    expect(outputs[0].outputFacets.outputStatistics.rowCount).toBe(2);
    expect(outputs[0].facets.columnLineage.fields.price.inputFields).toMatchObject([
      { namespace: 'singer://tap-postgres', name: stream, field: 'price' },
    ]);
    expect(inputs).toHaveLength(1);
    expect((await here.faucet('state', 'show')).stdout).toContain('9007199254740995');
  });

  test('that cannot log in fails the run in its own words, without the password', async () => {
    const url = Object.assign(new URL(db.url), { username: 'nobody', password: 'canary-password' }).href;
    const here = project(
      pipeline(use('singer', { executable, stream, tap_config: settings(url) }), use('stdout')),
    );
    const { code, stderr } = await here.faucet('run', '--log-level', 'debug');
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/tap-postgres exited with code 1.*FATAL.*nobody/s),
    ]);
    expect(stderr + here.read('events.jsonl')).not.toContain('canary-password');
  });
});
