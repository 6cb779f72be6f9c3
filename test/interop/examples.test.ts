// Runs each file of cli/examples as it is written. Marquez, the HTTP APIs and tap-github are fakes, and BigQuery is the emulator.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { beforeEach, expect, inject, test } from 'vitest';
import { ROOT } from '../../scripts/bundle.ts';
import { queryEmulator } from '../support/bigquery-emulator.ts';
import { startMarquez } from '../support/fake-marquez.ts';
import { startApi } from '../support/http-api.ts';
import { ICEBERG_ENV, useIceberg } from '../support/iceberg.ts';
import { messagesIn, newTopic, topicWith } from '../support/kafka.ts';
import { freshMysql } from '../support/mysql.ts';
import { usePython } from '../support/parquet-peers.ts';
import { describeWithPostgres, useDatabase } from '../support/postgres.ts';
import { recordMessage, schemaMessage, stateMessage } from '../support/taps.ts';
import { bigQueryProject, KAFKA_ENV, ordersApi, s3Bucket } from '../support/user-servers.ts';
import { userShell } from '../support/user-shell.ts';

const FOLDER = join(ROOT, 'cli/examples');
const ON_THE_FIRST = '--clock 2025-03-01';

describeWithPostgres('the example', () => {
  const shop = useDatabase(`
    create table orders (id int, created_at timestamptz, updated_at timestamptz, customer_email text,
      payload jsonb, status text, amount numeric);
    insert into orders values
      (1, '2025-03-01 12:00Z', '2025-03-01 12:00Z', 'ada@example.com', '{}', 'paid', 19.9),
      (2, '2025-03-02 12:00Z', '2025-03-02 12:00Z', 'bob@example.com', '{}', 'open', 5)`);
  const warehouse = useDatabase();
  const python = usePython();
  const icebergTable = useIceberg();
  beforeEach(() => warehouse.query('drop schema public cascade; create schema public'));

  const tested = [];
  /** `body` gets what makes a shell with the example as its faucet.yaml. `needs` is the variable of a service. */
  function example(name, body, needs = 'FAUCET_TEST_PG_URL') {
    tested.push(`${name}.yaml`);
    const open = ({ files, programs, env } = {}) =>
      userShell({
        files: { 'here/faucet.yaml': readFileSync(join(FOLDER, `${name}.yaml`)), ...files },
        programs,
        env: { PG_URL: shop.url, WAREHOUSE_URL: warehouse.url, ...env },
      });
    test.skipIf(!inject('services')[needs])(name, () => body(open));
  }

  test('list is whole', () => expect(tested.toSorted()).toEqual(readdirSync(FOLDER).sort()));

  example(
    'postgres_to_iceberg',
    async (open) => {
      await open({ env: ICEBERG_ENV }).bash('faucet run; faucet run');
      const rows = await icebergTable({ namespace: ['lake'], table: 'orders' }).rows();
      expect(rows.map(({ id, status }) => [id, status])).toEqual([
        [1, 'paid'],
        [2, 'open'],
      ]);
    },
    'ICEBERG_URL',
  );

  example('csv_to_http', async (open) => {
    const stored = [];
    const api = await startApi(({ path, text, headers }) => {
      if (text.includes('refused')) return { status: 422 };
      stored.push([path, headers.authorization, JSON.parse(text)]);
    });
    const { bash, read } = open({
      files: { 'here/orders.csv': 'id\n1\nrefused\n' },
      env: { API_URL: `${api.url}/v1`, API_TOKEN: 'some-token' },
    });
    await bash('faucet run');
    expect(stored).toEqual([['/v1/orders/bulk', 'Bearer some-token', [{ id: '1' }]]]);
    expect(JSON.parse(read('refused.jsonl')).payload).toEqual({ id: 'refused' });
  });

  example('csv_to_postgres_matrix', async (open) => {
    const files = {
      'here/exports/customers.csv': 'Full Name\nAda\n',
      'here/exports/invoices-1.csv': 'Total,Issued On\n19.90,01.03.2025\n',
    };
    await open({ files, env: { PG_URL: warehouse.url } }).run();
    expect(
      await warehouse.query('select full_name, total, issued_on::text from raw_customers, raw_invoices'),
    ).toEqual([{ full_name: 'Ada', total: '19.90', issued_on: '2025-03-01' }]);
  });

  example('csv_to_sqlite', async (open) => {
    const { run, bash } = open({ files: { 'here/orders.csv': 'id,status\n1,open\n2,open\n' } });
    await run();
    await bash("printf 'id,status\\n2,paid\\n' > orders.csv");
    await run();
    expect((await bash("sqlite3 out/shop.db 'select * from orders'")).stdout).toBe('1|open\n2|paid\n');
  });

  example(
    'kafka_to_postgres',
    async (open) => {
      await topicWith(['{"id": 1}'], { name: 'order-events' });
      await open({ env: { ...KAFKA_ENV, PG_URL: warehouse.url } }).run();
      expect(await warehouse.query('select value from order_messages')).toEqual([{ value: { id: 1 } }]);
    },
    'KAFKA_BROKER',
  );

  example(
    'mysql_incremental_to_mysql',
    async (open) => {
      const source = freshMysql(`
        create table orders (id int, customer_id int, amount decimal(10, 2), paid_at date, status text);
        insert into orders values (1, 7, 19.90, '2025-03-01', 'paid'), (2, 7, 5, null, 'open')`);
      const target = freshMysql();
      const { run, bash } = open({ env: { SHOP_URL: source.url, WAREHOUSE_URL: target.url } });
      await run();
      source.sql(`set sql_mode = ''; insert into orders values (3, 8, 1, '0000-00-00', 'paid')`);
      await bash('faucet run');
      expect(target.sql('select * from paid_orders order by id')).toBe('1|7|19.90|2025-03-01 3|8|1.00|NULL');
    },
    'MYSQL_URL',
  );

  example('postgres_incremental_upsert', async (open) => {
    const { run } = open();
    await run();
    await run();
    const all = 'select * from orders order by id';
    expect(await warehouse.query(all)).toEqual(await shop.query(all));
  });

  for (const name of ['postgres_to_bigquery_with_lineage', 'postgres_to_bigquery_with_full_lineage'])
    example(
      name,
      async (open) => {
        const project = name.replaceAll('_', '-');
        const marquez = await startMarquez();
        await open({ env: { ...(await bigQueryProject(project)), MARQUEZ_URL: marquez.url } }).run();
        expect(await queryEmulator('select id, contact_email from warehouse.orders', project)).toEqual([
          ['1', 'ada@example.com'],
        ]);
        const job = await marquez.get(
          `namespaces/prod.warehouse/jobs/${encodeURIComponent(`${name}::row-0`)}`,
        );
        expect(job.latestRun.state).toBe('COMPLETED');
      },
      'BIGQUERY_URL',
    );

  example('postgres_to_jsonl', async (open) => {
    const { run, read } = open();
    await run(ON_THE_FIRST);
    expect(String(gunzipSync(read('out/orders-2025-03-01.jsonl.gz', null)))).toBe(
      '{"id":1,"created_at":"2025-03-01T12:00:00Z","contact_email":"ada@example.com"}\n',
    );
  });

  example(
    'postgres_to_kafka',
    async (open) => {
      // The broker unpacks the messages, as kafkajs cannot read zstd.
      await newTopic({ name: 'order-changes', 'compression.type': 'uncompressed' });
      const { run } = open({ env: KAFKA_ENV });
      await run();
      await run();
      const messages = await messagesIn('order-changes');
      expect(messages.map(({ key, value }) => `${key} ${JSON.parse(value).status}`)).toEqual([
        '1 paid',
        '2 open',
      ]);
    },
    'KAFKA_BROKER',
  );

  example('postgres_to_parquet', async (open) => {
    const { run, here } = open();
    await run(ON_THE_FIRST);
    expect(
      python({ folder: here }, `show(db.sql("select id, amount from 'out/orders/*.parquet'").fetchall())`),
    ).toEqual([[[1, '19.90']]]);
  });

  example('rest_incremental_to_postgres', async (open) => {
    const orders = [1, 2].map((id) => ({ id, updated_at: `2025-03-0${id}T00:00:00Z`, status: 'open' }));
    const api = await ordersApi(orders);
    const client = { CLIENT_ID: 'shop-client', CLIENT_SECRET: 'some-secret' };
    const { run } = open({ env: { ...api.env, ...client, PG_URL: warehouse.url } });
    await run();
    orders[0] = { id: 1, updated_at: '2025-03-03T00:00:00Z', status: 'paid' };
    await run();
    expect(api.requests.at(-1).query.updated_since).toBe('2025-03-02T00:00:00Z');
    expect(await warehouse.value('select array_agg(status order by id) from orders')).toEqual([
      'paid',
      'open',
    ]);
  });

  example(
    's3_csv_to_s3_jsonl',
    async (open) => {
      const bucket = await s3Bucket('examples', { 'drops/2025-03-01/a.csv': 'id,amount\n1,19.90\n2,\n' });
      await open({ env: { ...bucket.env, S3_URL: bucket.url, S3_BUCKET: 'examples' } }).run(ON_THE_FIRST);
      expect(String(gunzipSync(await bucket.under('orders/day=2025-03-01')))).toBe(
        '{"id":1,"amount":19.90}\n{"id":2,"amount":null}\n',
      );
    },
    'S3_URL',
  );

  example('singer_to_postgres', async (open) => {
    const messages = [
      schemaMessage({ id: { type: 'integer' }, state: { type: 'string' } }, 'issues'),
      ...['open', 'closed'].map((state) => recordMessage(`{"id": 1, "state": "${state}"}`, 'issues')),
      stateMessage('{}'),
    ];
    const { run, read } = open({
      files: { 'here/messages': messages.join('') },
      programs: { 'tap-github': 'cp "$2" given.json; cat messages' },
      env: { GITHUB_TOKEN: 'some-token' },
    });
    await run();
    expect(JSON.parse(read('given.json')).auth_token).toBe('some-token');
    expect(await warehouse.query('select id::int, state from issues')).toEqual([{ id: 1, state: 'closed' }]);
  });
});
