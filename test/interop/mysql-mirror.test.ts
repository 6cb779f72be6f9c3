import { randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from 'vitest';
import { AWKWARD_SETTINGS, startMysql } from '../../scripts/services/mysql.ts';
import { changeLogCases, mirrorOf } from '../support/change-log-cases.ts';
import { project, use } from '../support/cli.ts';
import { mysqlValues } from '../support/mysql-values.ts';

const mysql = createRequire(new URL('../../packages/connectors/', import.meta.url))('mysql2/promise');
const DIGITS = `(${Array.from({ length: 10 }, (_, digit) => `select ${digit} d`).join(' union all ')})`;
const ITEMS =
  'create table items (id int primary key, v int default 5); insert into items values (1, 1), (2, 2);';
let databases = 0;

function numbers(count) {
  const places = [...String(count - 1)].map((_, index) => index);
  const sum = places.map((index) => `${10 ** index} * t${index}.d`).join(' + ');
  return `(select 1 + ${sum} n from ${places.map((index) => `${DIGITS} t${index}`)} where ${sum} < ${count}) numbers`;
}

async function connectPostgres(url) {
  const client = new pg.Client({ connectionString: url });
  await client.connect();
  onTestFinished(() => client.end());
  return { url, query: async (sql) => [await client.query(sql)].flat().at(-1).rows };
}

// These tests purge the log and change global settings, so no other file may share their servers.
describe.each(['MariaDB', 'MySQL 8'])('%s', (flavour) => {
  const isMariadb = flavour === 'MariaDB';
  let server;
  beforeAll(async () => {
    const settings = [...AWKWARD_SETTINGS, '--binlog-row-metadata=NO_LOG'];
    server = isMariadb ? await startMysql(settings) : { url: inject('services').MYSQL8_URL };
  });
  afterAll(() => server.stop?.());

  async function open(setup = 'do 0') {
    const name = `mirror_${process.pid}_${++databases}`;
    const connection = await mysql.createConnection({ uri: server.url, multipleStatements: true });
    onTestFinished(() => connection.end());
    async function query(sql) {
      const [results] = await connection.query(`do 0; ${sql}`);
      return results.at(-1);
    }
    await query(
      `set names utf8mb4, sql_mode = '', autocommit = 1; create database ${name} character set utf8mb4; use ${name}`,
    );
    await query(setup);
    const { FAUCET_TEST_PG_URL } = inject('services');
    await (await connectPostgres(FAUCET_TEST_PG_URL)).query(`create database ${name}`);
    const target = await connectPostgres(FAUCET_TEST_PG_URL.replace(/postgres$/, name));
    async function setGlobal(variable, value) {
      const [{ old }] = await query(`select concat(@@global.${variable}) old`);
      await query(`set global ${variable} = ${value}`);
      onTestFinished(() => query(`set global ${variable} = ${old}`));
    }
    return { source: { type: 'mysql', name, url: `${server.url}/${name}`, query, setGlobal }, target };
  }

  const reset = (source) => source.query(isMariadb ? 'reset master' : 'reset binary logs and gtids');

  test('follows a given key only while an index keeps it unique', async () => {
    const { source, target } = await open(`create table codes (id int primary key, code int);
      insert into codes values (1, 1), (2, 2)`);
    const { run, faucet } = project({
      pipeline: {
        source: use('mysql', { connection_url: source.url, tables: ['*'], changes: 'log' }),
        sink: use('postgres', { connection_url: target.url, schema: 'given' }),
        per_table: { codes: { key: ['code'] } },
      },
    });
    expect((await run()).stderr).toContain('no unique index');
    await source.query('insert into codes values (3, 1)');
    expect((await faucet('run')).stderr).toContain('the same key');
    await source.query('delete from codes where id = 3; create unique index once on codes (code)');
    await run();
    await source.query('insert into codes values (4, 4)');
    expect(JSON.parse((await run('--output', 'json')).stdout).rows[0].rows_in).toBe(1);
    expect(await target.query('select id::int from given.codes order by 1')).toEqual(
      [1, 2, 4].map((id) => ({ id })),
    );
  });

  changeLogCases({
    open,
    // The same file then grows past the bookmark, so only its age tells it from the old one.
    loseLog: async (source) => {
      await source.query('do sleep(1)');
      await reset(source);
      await source.query(
        `create table filler (v longtext); insert into filler values (repeat('x', 9000)); drop table filler`,
      );
    },
    sql: {
      largeText: 'longtext',
      largeValue: 'repeat(md5(rand()), 32768)',
      numbers,
      retype: (table, column, type) => `alter table ${table} modify ${column} ${type}`,
    },
  });

  /** Six connections run `statementsOf(turn, writer)` as transactions, until the result is called. It throws if one failed. */
  async function startWriters(source, statementsOf) {
    let isStopped = false;
    const done = Promise.allSettled(
      [0, 1, 2, 3, 4, 5].map(async (writer) => {
        const connection = await mysql.createConnection({ uri: source.url, multipleStatements: true });
        try {
          for (let turn = 1; !isStopped; turn++)
            await connection.query(
              `begin; ${statementsOf(turn, writer).join('; do sleep(rand() / 10); ')}; commit`,
            );
        } finally {
          await connection.end();
        }
      }),
    );
    const stop = async () => {
      isStopped = true;
      expect((await done).flatMap(({ reason }) => reason?.message ?? [])).toEqual([]);
    };
    onTestFinished(stop);
    return stop;
  }

  // MySQL's delay keeps transactions in the log and out of sight.
  test.each(isMariadb ? ['OFF'] : ['OFF', 'ON'])(
    'a snapshot is exact among writers of two tables in both orders, and fails none (GTIDs %s)',
    async (gtids) => {
      const { source, target } = await open(`
        create table debit (id int primary key, amount int); create table credit like debit`);
      if (!isMariadb) await source.setGlobal('binlog_group_commit_sync_delay', '50000');
      if (gtids === 'ON') {
        await source.setGlobal('enforce_gtid_consistency', 'ON');
        for (const mode of ['OFF_PERMISSIVE', 'ON_PERMISSIVE', 'ON'])
          await source.setGlobal('gtid_mode', mode);
      }
      if (!isMariadb) {
        // This counts as a commit under way, so no snapshot has an exact place.
        const owner = await mysql.createConnection({ uri: source.url });
        onTestFinished(() => owner.end());
        await owner.query('set gtid_next = ?', [gtids === 'ON' ? `${randomUUID()}:1` : 'ANONYMOUS']);
      }
      const stop = await startWriters(source, (turn, writer) => {
        const [id, last] = [10 * turn + writer, 10 * (turn - 1) + writer];
        const change = (table) =>
          `insert into ${table} (id, amount) values (${id}, ${turn}); ` +
          (turn % 3
            ? `update ${table} set id = -id where id = ${last}`
            : `delete from ${table} where id = ${last}`);
        return (writer % 2 ? ['debit', 'credit'] : ['credit', 'debit']).map(change);
      });
      const mirror = mirrorOf(source, target);
      const rowsOf = (table) => target.query(`select * from copy.${table} order by id`);
      await mirror.run();
      expect(await rowsOf('debit')).toEqual(await rowsOf('credit'));
      await source.query('alter table debit add note int');
      await mirror.run();
      expect(await rowsOf('debit')).toMatchObject(await rowsOf('credit'));
      await stop();
      await mirror.run();
      await mirror.expectEqual('debit', 'credit');
    },
  );

  test('nor does the lock on tables with no transactions fail a writer', async () => {
    const { source, target } = await open(`
      create table a (id int primary key) engine = MyISAM; create table b like a; insert into a values (0)`);
    const stop = await startWriters(source, (turn, writer) =>
      (writer % 2 ? 'ab' : 'ba')
        .split('')
        .map((table) => `insert into ${table} values (${10 * turn + writer})`),
    );
    const mirror = mirrorOf(source, target);
    await mirror.run();
    await stop();
    await mirror.run();
    await mirror.expectEqual('a', 'b');
  });

  test('the snapshot, the log and the feed give the same bytes for every type', async () => {
    const columns = mysqlValues(isMariadb, Number(process.env.FAUCET_TEST_SEED ?? 17));
    const names = columns.map((_, index) => `c${index}`);
    const rows = Array.from(
      { length: 60 },
      (_, row) =>
        `(${row}, ${columns.map(({ valueAt, type }) => (type.includes(' as ') ? 'default' : valueAt(row)))})`,
    );
    const { source, target } = await open(
      `create table t (id int primary key, ${columns.map(({ type }, index) => `c${index} ${type}`)})`,
    );
    const connection = { connection_url: source.url, on_invalid_value: 'null' };
    // As text, since Postgres lacks a type for every value of MySQL's.
    const pipeline = {
      transforms: [
        use('cast', {
          fields: Object.fromEntries(
            names.filter((_, index) => columns[index].type !== 'json').map((name) => [name, 'string']),
          ),
        }),
      ],
    };
    const mirror = mirrorOf(source, target, { config: connection, ...pipeline });
    const stored = () => target.query('select * from copy.t order by id');
    await mirror.run();
    await source.query(`insert into t (id, ${names}) values ${rows}`);
    expect((await mirror.run()).stderr).not.toContain('copied again');
    const logged = await stored();
    expect(logged).toHaveLength(60);
    await mirror.run('--full-refresh');
    expect(logged).toEqual(await stored());

    const alone = project({
      name: 'alone',
      pipeline: {
        source: use('mysql', { ...connection, query: `select id, ${names} from t` }),
        sink: use('stdout', {}),
      },
    });
    const lines = (await alone.run()).stdout.trim().split('\n');
    await source.setGlobal('binlog_row_metadata', 'FULL');
    const feed = feedOf(source, connection);
    await feed.run();
    await source.query('delete from t');
    const records = (await feed.run()).stdout.trim().split('\n');
    expect(records.map((line) => /"before":(.*),"after":null}$/.exec(line)[1].split(/,(?="c\d+":)/))).toEqual(
      lines.map((line) => line.split(/,(?="c\d+":)/)),
    );
  });

  test.each([
    ['varchar(9) character set ucs2', "x'0041d800'"],
    ['json', "json_array(_ucs2 x'0041d800')"],
    ...(isMariadb ? [['text', "x'41eda080'"]] : []),
  ])('half of a surrogate pair in %s fails the log and the copy, or is null', async (type, value) => {
    const { source, target } = await open(`create table t (id int primary key, v ${type}, real_one text)`);
    const mirror = mirrorOf(source, target);
    await mirror.run();
    await source.query(`insert into t values (1, ${value}, x'efbfbd01')`);
    for (const flags of [[], ['--full-refresh']])
      expect((await mirror.faucet('run', ...flags)).stderr).toContain('the text is not valid Unicode');
    mirror.reconfigure({ on_invalid_value: 'null' });
    await mirror.run();
    expect(await target.query('select v, real_one from copy.t')).toEqual([
      { v: null, real_one: '\ufffd\x01' },
    ]);
  });

  const feedOf = (source, config = {}) =>
    project({
      name: 'feed',
      pipeline: {
        source: use('mysql-cdc', {
          connection_url: source.url,
          include_tables: [`${source.name}.*`],
          ...config,
        }),
        sink: use('stdout', {}),
        state: use('file', { path: 'state' }),
      },
    });

  test('compression, partial JSON, XA, savepoints and rotation are read with no copy', async () => {
    const { source, target } = await open(`${ITEMS} create table docs (id int primary key, d json, pad text);
      insert into docs values (1, json_object('bb', json_array(1, 2), 'long', repeat('x', 500), 'gone', 1), ''), (2, '1', ''), (3, '1', '')`);
    const mirror = mirrorOf(source, target);
    await mirror.run();
    if (isMariadb) await source.setGlobal('log_bin_compress', '1');
    else
      await source.query(
        "set binlog_transaction_compression = on, binlog_row_value_options = 'PARTIAL_JSON'",
      );
    await source.query(`
      update docs set d = json_remove(json_set(d, '$.long', 'short', '$.bb[0]', 7), '$.gone'), pad = repeat('y', 900) where id = 1;
      flush binary logs; create index by_v on items (v); alter table items add index again (v, id);
      begin; insert into items values (3, 3); savepoint s; insert into items values (4, 4); rollback to s; commit;
      xa start 'a'; insert into items values (5, 5); xa end 'a'; xa prepare 'a'; xa rollback 'a';
      xa start 'b'; insert into items values (6, 6); xa end 'b'; xa commit 'b' one phase;
      xa start 'c'; insert into items values (7, 7); xa end 'c'; xa prepare 'c'`);
    expect(await mirror.counts()).toEqual({ items: 2, docs: 1 });
    await source.query("xa commit 'c'");
    expect(await mirror.counts()).toEqual({ items: 1, docs: 0 });
    await mirror.expectEqual('items');
    expect(await target.query('select d from copy.docs where id = 1')).toEqual([
      { d: { bb: [7, 2], long: 'short' } },
    ]);
  });

  test('what the log does not show is copied again', async () => {
    const { source, target } = await open(`${ITEMS}
      create table top (id int primary key, v int); insert into top values (1, 1), (2, 2);
      create table middle (id int primary key, top int, foreign key (top) references top (id) on delete cascade);
      create table leaf (id int primary key, middle int, foreign key (middle) references middle (id) on delete set null on update cascade);
      insert into middle values (1, 1), (2, 2); insert into leaf values (1, 1), (2, 2);
      create table plain (id int primary key) engine = MyISAM; insert into plain values (1);
      create table saved like items; create table blue like items; create table green like items; insert into green values (9, 9)`);
    const mirror = mirrorOf(source, target, { config: { exclude: ['top', 'middle'] } });
    await mirror.run();
    await source.query(
      'update top set v = 0; update middle set top = 1 where id = 1; insert into middle values (3, 2)',
    );
    expect(await mirror.counts()).toMatchObject({ leaf: 0 });
    for (const change of [
      `delete from top where id = 1; rename table blue to spare, green to blue, spare to green;
       begin; insert into saved values (1, 1); savepoint s; insert into saved values (2, 2); insert into plain values (2); rollback to s; commit;
       set binlog_row_image = minimal; insert into items (id) values (3); update middle set id = 20 where id = 2; set binlog_row_image = full`,
      'set binlog_format = statement; update items set v = v + 1',
    ]) {
      await source.query(change);
      await mirror.run();
      await mirror.expectEqual('items', 'leaf', 'plain', 'saved', 'blue', 'green');
    }
  });

  test("doctor's cures work, state shows the lag, and a purged log fails", async () => {
    const { source, target } = await open(ITEMS);
    const account = `${source.name}@'127.0.0.1'`;
    await source.query(`create user ${account}; grant select on ${source.name}.* to ${account}`);
    await source.setGlobal('binlog_row_image', 'MINIMAL');
    const mirror = mirrorOf({ ...source, url: source.url.replace('root', source.name) }, target);
    expect((await mirror.faucet('run')).stderr).toContain('binlog_row_image');
    for (let left = 3; left > 0; left--) {
      const { stdout, stderr } = await mirror.faucet('doctor');
      for (const [cure] of (stdout + stderr).replace(/\s+/g, ' ').matchAll(/(GRANT|SET) [^;]*/g))
        await source.query(cure);
    }
    await mirror.run();
    await mirror.expectEqual('items');
    await source.query('insert into items values (3, 3); flush binary logs');
    expect((await mirror.faucet('state', 'show')).stdout).toContain('behind');
    await expect
      .poll(
        async () => (await source.query("purge binary logs before '2037-01-01'; show binary logs")).length,
        { timeout: 20_000, interval: 300 },
      )
      .toBe(1);
    expect((await mirror.faucet('run')).stderr).toMatch(/purged.*--full-refresh/s);
  });

  test('mysql-cdc gives each row the columns of its own time, and fails on what it cannot give', async () => {
    const { source } = await open(ITEMS);
    const feed = feedOf(source);
    expect((await feed.faucet('run')).stderr).toContain("binlog_row_metadata = 'FULL'");
    await source.setGlobal('binlog_row_metadata', 'FULL');
    await feed.run();
    await source.query(`insert into items values (3, 3); alter table items rename column v to w;
      update items set w = 4 where id = 3; delete from items where id = 1; truncate items`);
    const records = (await feed.run()).stdout.trim().split('\n').map(JSON.parse);
    expect(records.map(({ op, table, before, after }) => [op, table, before, after])).toEqual([
      ['c', 'items', null, { id: 3, v: 3 }],
      ['u', 'items', { id: 3, w: 3 }, { id: 3, w: 4 }],
      ['d', 'items', { id: 1, w: 1 }, null],
      ['truncate', 'items', null, null],
    ]);
    await source.query('set binlog_format = statement; insert into items values (1, 1)');
    expect((await feed.faucet('run')).stderr).toMatch(/items: a write was logged as a statement/);
  });
});
