// One workload through each pair of systems. Each target is read by its own client, and never by faucet.
import { expect, inject, onTestFinished, test } from 'vitest';
import { bank } from '../support/bank.ts';
import { EMULATOR, queryEmulator } from '../support/bigquery-emulator.ts';
import { project, use } from '../support/cli.ts';
import { fromKafka, newTopic, toKafka } from '../support/kafka.ts';
import { freshMysql } from '../support/mysql.ts';
import { describeWithPostgres, useDatabase } from '../support/postgres.ts';
import { freshSqlite } from '../support/sqlite.ts';

const services = inject('services');
const STEPS_IN_ROUND = 60;

const asText = (rows) =>
  rows
    .map((row) => JSON.stringify(Object.values(row).map((cell) => (cell === null ? null : String(cell)))))
    .sort();

describeWithPostgres('a database that keeps changing', () => {
  const [shop, warehouse] = [useDatabase(), useDatabase()];

  /** A source has `write(sql)`, and `rows(table)`, which gives objects. */
  async function fromPostgres() {
    await shop.query('drop schema public cascade; create schema public');
    onTestFinished(() =>
      shop.query(
        'select pg_drop_replication_slot(slot_name) from pg_replication_slots where database = current_database() and not active',
      ),
    );
    return {
      type: 'postgres',
      url: shop.url,
      write: shop.query,
      rows: (table) => shop.query(`table ${table}`),
    };
  }

  function fromMysql() {
    const { url, lines } = freshMysql();
    function rows(table) {
      const pairs = lines(`show columns from ${table}`).map((line) => line.replace(/^(\w+).*/, "'$1', $1"));
      const hex = lines(`select hex(json_object(${pairs})) from ${table}`);
      return hex.map((each) => JSON.parse(Buffer.from(each, 'hex')));
    }
    return { type: 'mysql', url, write: (sql) => lines(`${sql}; commit`), rows };
  }

  /** A target has its sink, what goes before a table's name, and `query(sql)`. */
  async function toPostgres() {
    await warehouse.query('drop schema if exists copy cascade');
    const sink = use('postgres', { connection_url: warehouse.url, schema: 'copy' });
    return { sink, place: 'copy.', query: warehouse.query };
  }

  function toSqlite() {
    const db = freshSqlite();
    return {
      sink: db.use({}),
      place: '',
      query: (sql) => JSON.parse(db.lines(`.mode json\n${sql};`).join('') || '[]'),
    };
  }

  const toBigQuery = () => ({
    sink: use('bigquery', { ...EMULATOR, dataset_id: 'converged' }),
    place: 'converged.',
    query: queryEmulator,
  });

  async function expectEqual(source, target, table) {
    const rows = await source.rows(table);
    const copied = await target.query(
      `select ${rows[0] ? Object.keys(rows[0]) : '*'} from ${target.place}${table}`,
    );
    expect(asText(copied), table).toEqual(asText(rows));
  }

  test.for([
    ['Postgres to Postgres', fromPostgres, toPostgres, 'FAUCET_TEST_PG_URL'],
    ['MySQL to Postgres', fromMysql, toPostgres, 'MYSQL_URL'],
    ['Postgres to SQLite', fromPostgres, toSqlite, 'FAUCET_TEST_PG_URL'],
    ['Postgres to BigQuery', fromPostgres, toBigQuery, 'BIGQUERY_URL'],
  ])('converges from %s', async ([, from, to, needs], { skip }) => {
    skip(!services[needs]);
    const [source, target] = [await from(), await to()];
    // Each table costs the BigQuery emulator several jobs.
    const workload = bank(source.type, { ddlEvery: 8, mostOfKind: 2 });
    await source.write(workload.setup);
    const config = { connection_url: source.url, tables: ['*'], changes: 'log' };
    const app = project({ pipeline: { source: use(source.type, config), sink: target.sink } });
    async function write() {
      for (let step = 0; step < STEPS_IN_ROUND; step++) {
        await source.write(workload.next());
        await new Promise((resolve) => setTimeout(resolve, 10));
      }
    }
    await Promise.all([app.run(), write()]);
    expect(asText(await target.query(workload.sumIn(target.place)))).toEqual(asText([[workload.total]]));
    await write();
    await app.run();
    for (const table of workload.tables) await expectEqual(source, target, table);
  });

  test.skipIf(!services.KAFKA_BROKER)(
    'converges from postgres-cdc through Kafka and cdc_unwrap',
    async () => {
      const [source, target, topic] = [await fromPostgres(), await toPostgres(), await newTopic()];
      const columns = '(id int primary key, amount numeric(30, 10), at timestamptz, body text)';
      await source.write(`create table docs ${columns}; create table other (id int primary key);
      create publication feed for table docs, other`);
      await target.query(`create schema copy; create table copy.docs ${columns}`);
      const feed = use('postgres-cdc', {
        connection_url: source.url,
        slot_name: shop.name,
        publication_name: 'feed',
      });
      const producer = project({
        pipeline: { source: feed, sink: toKafka(topic), state: use('file', { path: 'state' }) },
      });
      const consumer = project({
        pipeline: {
          source: fromKafka(topic),
          transforms: [
            use('filter', { path: 'value.table', op: 'eq', value: 'docs' }),
            use('cdc_unwrap', { from: 'value' }),
          ],
          sink: use('postgres', {
            ...target.sink.config,
            table_name: 'docs',
            write_mode: 'upsert',
            key: ['id'],
            delete_marker: { field: '__op', values: ['d'] },
          }),
        },
      });
      await producer.run();
      for (const changes of [
        `insert into docs select id, 12345678901234567890.0123456789, '2024-01-02 03:04:05.000006Z', 'Zoë' from generate_series(1, 4) id;
      insert into docs select 5, null, null, string_agg(md5(n::text), '') from generate_series(1, 2000) n; insert into other values (1)`,
        `update docs set amount = -1 where id in (1, 5); update docs set id = 20 where id = 2; delete from docs where id = 3;
      insert into docs (id) values (2); delete from other`,
      ]) {
        await source.write(changes);
        await producer.run();
        await consumer.run();
        const asRows = (table) => `select docs::text from ${table} order by id`;
        expect(await target.query(asRows('copy.docs'))).toEqual(await shop.query(asRows('docs')));
      }
    },
  );
});
