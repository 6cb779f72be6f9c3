import { execFile } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { promisify } from 'node:util';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startPostgres } from '../../scripts/services/postgres.ts';
import { changeLogCases, eventually, mirrorOf } from '../support/change-log-cases.ts';
import { project, use } from '../support/cli.ts';

// Settings that change how a careless reader's values are spelt, and that end a slow reader's stream.
const SETTINGS = [
  'fsync=off',
  'wal_level=logical',
  'max_replication_slots=40',
  'timezone=Asia/Kolkata',
  'datestyle=German',
  'intervalstyle=sql_standard',
  'bytea_output=escape',
  'extra_float_digits=-3',
  'wal_sender_timeout=500ms',
];
const LARGE_VALUE = `(select string_agg(md5(random()::text), '') from generate_series(1, 32768))`;

let server;
let databases = 0;
beforeAll(async () => {
  server = await startPostgres(SETTINGS);
});
afterAll(() => server.stop());

async function connect(url) {
  const client = new pg.Client({ connectionString: url, types: { getTypeParser: parserOf } });
  client.on('error', () => {});
  await client.connect();
  onTestFinished(() => client.end());
  const query = async (sql) => [await client.query(sql)].flat().at(-1).rows;
  return { type: 'postgres', url, query, value: async (sql) => Object.values((await query(sql))[0])[0] };
}

const parserOf = (oid) => ([16, 23].includes(oid) ? pg.types.getTypeParser(oid) : String);

/** Both are on one server, where a reader that waits for the server's writers would wait for its own sink. */
async function open(setup = '', on = server) {
  const admin = await connect(on.url);
  const database = async () => {
    const name = `db${++databases}`;
    await admin.query(`create database ${name}`);
    return connect(on.url.replace(/postgres$/, name));
  };
  const [source, target] = [await database(), await database()];
  await source.query(setup);
  return { source, target };
}

const OWN_SLOTS = 'pg_replication_slots where database = current_database()';
const dropSlot = (source) => source.query(`select pg_drop_replication_slot(slot_name) from ${OWN_SLOTS}`);
const ITEMS = 'create table items (id int primary key, v int); insert into items values (1, 1), (2, 2);';

async function failure(app, ...args) {
  const { code, stdout, stderr } = await app.faucet(...(args.length > 0 ? args : ['run']));
  expect(code, stdout + stderr).not.toBe(0);
  return stdout + stderr;
}

describe('every change log', () => {
  changeLogCases({
    open,
    loseLog: dropSlot,
    sql: {
      largeText: 'text',
      largeValue: LARGE_VALUE,
      numbers: (count) => `generate_series(1, ${count}) n`,
      retype: (table, column, type) => `alter table ${table} alter ${column} type ${type}`,
    },
  });
});

describe('rows', () => {
  test('a row from the snapshot and one from the log have the same bytes, whatever the server prints', async () => {
    const columns = `at timestamptz, day date, span interval, bytes bytea, real8 float8, exact numeric, doc jsonb, raw json,
      list text[], words text, cash money, mood mood, small small, yes boolean, nothing text`;
    const values = String.raw`'2024-03-10 01:02:03.456789+00', '0044-03-15 BC', '1 year 2 days 3.5 seconds', '\x005c0aff',
      0.1234567890123456, 1e-30, '{"n": 12345678901234567890.10, "s": "a\\b\n"}', '{ "a" :  1 }', '{"a b",NULL,"\\\""}',
      E'tab\t line\n\r \\N \b\f\013 é😀', 12.34, 'glad', 3, true, null`;
    const { source, target } = await open(`create type mood as enum ('glad'); create domain small as int2;
      create table typed (id int primary key, ${columns}); insert into typed values (1, ${values})`);
    const digest = use('hash', { fields: ['at', 'words'], salt: 'pepper' });
    const plain = mirrorOf(source, target);
    const hashed = mirrorOf(source, target, { sink: { schema: 'hashed' }, transforms: [digest] });
    await Promise.all([plain.run(), hashed.run()]);
    await source.query(`insert into typed values (2, ${values})`);
    await Promise.all([plain.run(), hashed.run()]);
    await plain.expectEqual('typed');
    const rows = await target.query('select * from hashed.typed order by id');
    expect(rows).toEqual([rows[0], { ...rows[0], id: 2 }]);
    // Two pipelines that differ only in their sinks have a slot each.
    expect(await source.value(`select count(*)::int from ${OWN_SLOTS}`)).toBe(2);
  });

  test('tables of every kind end up equal, and the application can still write to them', async () => {
    const { source, target } = await open(`
      create table parted (id int, part int, body text, primary key (id, part)) partition by list (part);
      create table parted_1 partition of parted for values in (1);
      create table parted_2 (body text, part int not null, id int not null); alter table parted attach partition parted_2 for values in (2);
      create table parent (id int primary key); create table child (primary key (id)) inherits (parent);
      create table computed (id int primary key, twice int generated always as (v * 2) stored, v int);
      create unlogged table fleeting (id int primary key, v int);
      create table blind (id int primary key, v int); alter table blind replica identity nothing;
      create table deferred (id int primary key deferrable, v int);
      create table indexed (code text not null unique, v int); alter table indexed replica identity using index indexed_code_key;
      create table whole (id int primary key, body text); alter table whole replica identity full;
      create table chosen (id int, v int); alter table chosen replica identity full;
      create table filtered (id int primary key, v int, body text);
      create table "Odd.""name" ("Id" int primary key, "a b" int);
      create view seen as select 1 as one;
      insert into parted values (1, 1, 'a'), (2, 2, 'b'), (3, 1, ${LARGE_VALUE}); insert into parent values (1); insert into child values (1), (2);
      insert into whole values (1, ${LARGE_VALUE}); insert into filtered values (1, 1, ${LARGE_VALUE}), (2, 1, 'leaves');
      insert into indexed values ('a', 1);
      ${['computed (id, v)', 'fleeting', 'blind', 'deferred', 'chosen', '"Odd.""name"'].map((table) => `insert into ${table} values (1, 1), (2, 2)`).join(';')}`);
    const per_table = {
      chosen: { key: ['id'] },
      filtered: { transforms: [use('filter', { path: 'v', op: 'ne', value: 0 })] },
    };
    const mirror = mirrorOf(source, target, { per_table });
    await mirror.run();
    await source.query(`
      update parted set part = 2 where id = 3; update parted set body = 'B' where id = 2; delete from parted_1 where id = 1;
      delete from child where id = 1; insert into parent values (5);
      insert into computed (id, v) values (3, 3), (4, 4); update computed set v = v + 10; delete from computed where id = 4;
      update fleeting set v = 0; update blind set v = 0; update deferred set id = id + 1;
      update indexed set code = 'b'; update whole set id = 2; update chosen set id = 3 where id = 1;
      update filtered set v = 2 - id + (id = 1)::int; delete from "Odd.""name" where "Id" = 1`);
    expect(await mirror.counts()).toMatchObject({ chosen: 2, indexed: 2, child: 1, parent: 1 });
    await source.query('delete from filtered where v = 0; drop table child');
    await mirror.expectEqual(
      ...'parted parent computed fleeting blind deferred indexed whole chosen filtered "Odd.""name"'.split(
        ' ',
      ),
    );
    expect(await target.query('select id from copy.child')).toEqual([{ id: 2 }]);
    const others = `select tablename from pg_tables where schemaname = 'copy' and tablename ~ 'parted_|seen'`;
    expect(await target.query(others)).toEqual([]);
  });

  test('DDL that the log does not announce is noticed, and DDL that changes no row copies nothing', async () => {
    const plain = [
      'rewritten',
      'widened',
      'vacuumed',
      'visited',
      'unkeyed',
      'unlisted',
      'rekeyed',
      'blinded',
    ];
    const parted = ['attached', 'detached', 'cut', 'grown', 'passed', 'flushed', 'smuggled'];
    const { source, target } = await open(`create type mood as enum ('sad');
      create table moods (id int primary key, mood mood); insert into moods values (1, 'sad');
      create domain feeling as mood; create type entry as (feelings feeling[]); create type pair as (a int);
      create table diary (id int primary key, entry entry); insert into diary values (1, row('{sad}'));
      create table pairs (id int primary key, pairs pair[]); insert into pairs values (1, '{(1)}');
      create type size as enum ('s'); create table sizes (id int primary key, size size);
      ${plain.map((table) => ITEMS.replaceAll('items', table)).join('')}
      ${parted
        .map(
          (table) => `create table ${table} (id int primary key) partition by list (id);
          create table ${table}_1 partition of ${table} for values in (1);
          create table ${table}_2 partition of ${table} for values in (2); insert into ${table} values (1), (2);`,
        )
        .join('')}`);
    await source.query('alter table blinded add u serial unique');
    const mirror = mirrorOf(source, target);
    await mirror.run();
    const publication = await source.value('select pubname from pg_publication');
    await source.query('vacuum full vacuumed');
    await source.query(`
      alter table rewritten alter v type int using v * 100;
      update widened set v = 5 where id = 1; alter table widened add extra text; insert into widened values (3, 3, 'new');
      alter table visited rename to away; update away set v = 0 where id = 1; alter table away rename to visited;
      alter table unkeyed drop constraint unkeyed_pkey; insert into unkeyed values (3, 3);
      alter publication ${publication} drop table unlisted; delete from unlisted where id = 1;
      alter publication ${publication} add table unlisted;
      alter table rekeyed drop constraint rekeyed_pkey, replica identity full;
      insert into rekeyed values (1, -1); delete from rekeyed where v = -1;
      alter table rekeyed add primary key (id), replica identity default;
      alter table blinded replica identity using index blinded_u_key; update blinded set id = 9 where id = 1;
      delete from blinded where id = 2; alter table blinded replica identity default;
      alter type mood rename value 'sad' to 'glad'; alter type pair add attribute b int;
      alter type size rename value 's' to 'x'; insert into sizes values (1, 'x'); alter type size rename value 'x' to 's';
      create table attached_3 (id int primary key); insert into attached_3 values (3);
      alter table attached attach partition attached_3 for values in (3);
      alter table detached detach partition detached_2; truncate cut_1;
      create table grown_3 partition of grown for values in (3); insert into grown values (3);
      create table grown_4 (id int primary key); alter table grown attach partition grown_4 for values in (4);
      create table passed_3 partition of passed for values in (3); insert into passed values (3); drop table passed_3;
      create table smuggled_3 partition of smuggled for values in (3); alter table smuggled detach partition smuggled_3;
      insert into smuggled_3 values (3); alter table smuggled attach partition smuggled_3 for values in (3);
      create table flushed_3 partition of flushed for values in (3); insert into flushed values (3)`);
    await source.query('truncate flushed_3');
    expect(await mirror.counts()).toMatchObject({ widened: 2, vacuumed: 0, visited: 1, grown: 1 });
    await source.query('update unkeyed set v = 9; insert into grown values (4)');
    await mirror.run();
    await mirror.expectEqual(...plain, ...parted, 'moods', 'sizes', 'detached_2');
    expect(await target.value('select entry from copy.diary')).toBe('({glad})');
    expect(await target.value('select pairs from copy.pairs')).toContain('(1,)');
  });

  test('a table that is added while a transaction writes to it gets that transaction', async () => {
    const { source, target } = await open(`${ITEMS} create table late (id int primary key)`);
    const mirror = mirrorOf(source, target, { config: { tables: ['items'] } });
    await mirror.run();
    const writer = await connect(source.url);
    await writer.query('begin; insert into late values (1)');
    mirror.reconfigure({ tables: ['*'] });
    const running = mirror.start(['run']);
    await eventually(async () => expect(await source.query('table pg_publication_rel')).toHaveLength(2));
    await writer.query('insert into late values (2); commit');
    expect(await running.done).toMatchObject({ code: 0 });
    await mirror.expectEqual('late');
  });

  test('a first copy that fails goes on with the tables that it lacks', async () => {
    const { source, target } = await open(`create table a as select n as id from generate_series(1, 100000) n;
      alter table a add primary key (id); create table b (id int primary key, note text); insert into b values (1, repeat('x', 2000))`);
    const mirror = mirrorOf(source, target, {
      config: { max_record_bytes: 1000 },
      sink: { max_connections: 1 },
    });
    expect(await failure(mirror)).toContain('max_record_bytes');
    await source.query(`delete from a where id = 1; update b set note = 'short'`);
    expect(await mirror.counts()).toEqual({ a: 1, b: 1 });
    expect(await target.value('select count(*)::int from copy.a')).toBe(99_999);
  });
});

describe('the slot', () => {
  const confirmed = (source) => source.value(`select confirmed_flush_lsn from ${OWN_SLOTS}`);
  const isPast = (source, lsn) => source.value(`select confirmed_flush_lsn >= '${lsn}' from ${OWN_SLOTS}`);

  test('advances while our tables are quiet, outlasts a slow sink, and is never ahead of what is stored', async () => {
    const { source, target } = await open(`${ITEMS} create table busy (id int)`);
    const mirror = mirrorOf(source, target, { config: { tables: ['items'] } });
    await mirror.run();
    await source.query('insert into busy select generate_series(1, 1000)');
    const busyUntil = await source.value('select pg_current_wal_insert_lsn()');
    const following = mirror.start(['run', '--follow']);
    await eventually(async () => expect(await isPast(source, busyUntil)).toBe(true));

    const blocker = await connect(target.url);
    await blocker.query('begin; lock table copy.items');
    const written = await source.value(
      'insert into items values (3, 3) returning pg_current_wal_insert_lsn()',
    );
    await eventually(async () =>
      expect(await target.query('select from pg_locks where not granted')).toHaveLength(1),
    );
    const sender = await source.value(`select active_pid from ${OWN_SLOTS}`);
    await source.query('select pg_sleep(1)');
    expect(await source.value(`select active_pid from ${OWN_SLOTS}`)).toBe(sender);
    expect(await isPast(source, written)).toBe(false);
    await blocker.query('rollback');
    await eventually(() => mirror.expectEqual('items'));

    await source.query(`select pg_terminate_backend(${sender}); update items set v = 0`);
    await eventually(() => mirror.expectEqual('items'));
    await source.query('alter table items alter v type int using id * 7');
    await eventually(() => mirror.expectEqual('items'));
    following.child.kill('SIGTERM');
    expect(await following.done).toMatchObject({ code: 0 });

    expect((await mirror.faucet('state', 'show')).stdout).toContain(await confirmed(source));
    expect((await mirror.faucet('state', 'reset')).code).toBe(0);
    expect(
      await source.query(`select slot_name from ${OWN_SLOTS} union select pubname from pg_publication`),
    ).toEqual([]);
  });

  test('one that was not told of a commit repeats nothing, and one that was made again is a gap', async () => {
    const { source, target } = await open(ITEMS);
    const mirror = mirrorOf(source, target, { config: { slot_name: 'mine' } });
    await mirror.run();
    await source.query(`select pg_copy_logical_replication_slot('mine', 'earlier')`);
    await source.query('insert into items values (3, 3)');
    await mirror.run();
    // As after a kill between the commit and the acknowledgement.
    await source.query(
      `select pg_drop_replication_slot('mine'), pg_copy_logical_replication_slot('earlier', 'mine')`,
    );
    expect(await mirror.counts()).toEqual({ items: 0 });

    await source.query('delete from items where id = 1');
    await dropSlot(source);
    await source.query(`select pg_create_logical_replication_slot('mine', 'pgoutput')`);
    expect(await failure(mirror)).toMatch(/past the bookmark.*--full-refresh/s);
    await mirror.run('--full-refresh');
    await mirror.expectEqual('items');
  });

  test('a server that was restored from its disk, and a slot that has lost its log, are gaps', async () => {
    const own = await startPostgres(['fsync=off', 'wal_level=logical']);
    onTestFinished(() => own.stop());
    const { target } = await open();
    const write = async (sql) => (await connect(own.url)).query(sql);
    await write(ITEMS);
    const mirror = mirrorOf({ type: 'postgres', url: own.url }, target);
    await mirror.run();
    const backup = `${own.folder}.backup`;
    const run = promisify(execFile);
    await own.restart(() => run('cp', ['-a', own.folder, backup]));
    await write('insert into items select n, n from generate_series(10, 100) n');
    await mirror.run();
    await own.restart(async () => {
      await rm(own.folder, { recursive: true });
      await run('mv', [backup, own.folder]);
    });
    await write('insert into items values (3, 3)');
    expect(await failure(mirror)).toMatch(/restored.*--full-refresh/s);
    await write('insert into items select n, n from generate_series(10, 1000) n');
    expect(await failure(mirror)).toMatch(/restored.*--full-refresh/s);

    await mirror.run('--full-refresh');
    for (const sql of ['alter system set max_slot_wal_keep_size = 0', 'select pg_reload_conf()'])
      await write(sql);
    for (const sql of [
      'delete from items where id = 1',
      'select pg_switch_wal()',
      'delete from items',
      'select pg_switch_wal()',
      'checkpoint',
    ])
      await write(sql);
    expect(await failure(mirror)).toMatch(/max_slot_wal_keep_size.*--full-refresh/s);
  });
});

describe('care for the source', () => {
  test('doctor prints the SQL that a plain user lacks, and that SQL is enough', async () => {
    const { source, target } = await open(`${ITEMS} create table keyless (id int);
      create table guarded (id int primary key); alter table guarded enable row level security;
      insert into guarded values (1); create role plain login; create role app;
      alter table items owner to app; alter table guarded owner to postgres`);
    const mirror = mirrorOf({ ...source, url: source.url.replace('postgres@', 'plain@') }, target);
    const report = await failure(mirror, 'doctor');
    expect(report).toContain('ALTER TABLE public.keyless ADD PRIMARY KEY');
    await failure(mirror);
    expect(await source.query(`select from ${OWN_SLOTS}`)).toEqual([]);
    const cures = report.match(/(GRANT (?!rds_)|ALTER ROLE )[^;]*;/g);
    await source.query(cures.join(' '));
    await mirror.run();
    await mirror.expectEqual('items', 'guarded');
  });

  test('doctor names wal_level, which a plain snapshot does not need', async () => {
    const own = await startPostgres(['fsync=off']);
    onTestFinished(() => own.stop());
    const source = await connect(own.url);
    await source.query(ITEMS);
    const mirror = mirrorOf(source, source);
    expect(await failure(mirror, 'doctor')).toContain('ALTER SYSTEM SET wal_level = logical;');
    mirror.reconfigure({ changes: undefined });
    await mirror.run();
    await mirror.expectEqual('items');
  });

  test('a named publication is never altered, and must have every change', async () => {
    const { source, target } = await open(`${ITEMS} create table other (id int primary key);
      create publication "Mine" for table items where (id > 1) with (publish = 'insert')`);
    const mirror = mirrorOf(source, target, { config: { publication_name: 'Mine' } });
    expect(await failure(mirror)).toContain('only some of its rows or columns');
    await source.query('alter publication "Mine" set table items');
    expect(await failure(mirror)).toContain('ALTER PUBLICATION "Mine" ADD TABLE public.other;');
    await source.query('alter publication "Mine" add table other');
    expect(await failure(mirror)).toContain('leaves out some kinds of change');
    const publishAll = `alter publication "Mine" set (publish = 'insert, update, delete, truncate')`;
    await source.query(publishAll);
    await mirror.run();
    await source.query(`alter publication "Mine" set (publish = 'insert')`);
    await source.query('delete from items where id = 1');
    await source.query(publishAll);
    await mirror.run();
    await mirror.expectEqual('items');
    await mirror.faucet('state', 'reset');
    expect(await source.query('select pubname from pg_publication')).toEqual([{ pubname: 'Mine' }]);
  });

  test('a dry run leaves nothing behind, and a sink in the same database is never read', async () => {
    const { source } = await open(ITEMS);
    const mirror = mirrorOf(source, source);
    await mirror.run('--dry-run');
    expect(
      await source.query(`select slot_name from ${OWN_SLOTS} union select pubname from pg_publication`),
    ).toEqual([]);
    await mirror.run();
    await source.query('update items set v = 0');
    expect(await mirror.counts()).toEqual({ items: 2 });
    mirror.reconfigure({ tables: ['*.*'] });
    expect(await failure(mirror)).toContain('copy.items');
  });
});

describe('postgres-cdc', () => {
  const feed = (source, config = {}) =>
    use('postgres-cdc', {
      connection_url: source.url,
      slot_name: `feed${databases}`,
      publication_name: 'feed',
      ...config,
    });

  test('gives a record for each change, once, in the columns of its time', async () => {
    const { source } = await open(`create table docs (id int primary key, at timestamptz, body text);
      insert into docs values (1, null, ${LARGE_VALUE}); create publication feed for table docs`);
    const state = use('file', { path: 'state' });
    const sink = use('jsonl', { path: 'feed.jsonl', append: true });
    const configOf = (config) => ({ pipeline: { source: feed(source, config), sink, state } });
    const app = project(configOf({ max_messages: 1 }));
    await app.run();
    await source.query(
      `update docs set at = '2024-01-02 03:04:05.000006+00'; insert into docs values (2, null, 'b')`,
    );
    await source.query(
      'alter table docs drop body; update docs set id = 3 where id = 2; delete from docs where id = 1; truncate docs',
    );
    await app.run();
    expect(app.lines('feed.jsonl')).toHaveLength(2);
    app.configure(configOf({}));
    await app.run();
    await app.run();
    const change = (op, before, after) => ({
      ...{ op, schema: 'public', table: 'docs', before, after },
      lsn: expect.stringMatching(/^\w+\/\w+$/),
      ts_ms: expect.closeTo(Date.now(), -7),
    });
    expect(app.records('feed.jsonl')).toEqual([
      change('update', null, { id: 1, at: '2024-01-02T03:04:05.000006Z', __unchanged_toast__: ['body'] }),
      change('insert', null, { id: 2, at: null, body: 'b' }),
      change('update', { id: 2 }, { id: 3, at: null }),
      change('delete', { id: 1 }, null),
      change('truncate', null, null),
    ]);
  });

  test('starts at start_lsn in a slot that it may not make, and waits out idle_timeout', async () => {
    const { source } = await open(`${ITEMS} create publication feed for table items`);
    const [sink, state] = [
      use('jsonl', { path: 'feed.jsonl', append: true }),
      use('file', { path: 'state' }),
    ];
    const configOf = (config) => ({
      pipeline: { source: feed(source, { create_slot_if_missing: false, ...config }), sink, state },
    });
    const app = project(configOf({}));
    expect(await failure(app)).toContain('pg_create_logical_replication_slot');
    await source.query(`select pg_create_logical_replication_slot('feed${databases}', 'pgoutput')`);
    await source.query('insert into items values (3, 3)');
    const start_lsn = await source.value('select lower(pg_current_wal_insert_lsn()::text)');
    app.configure(configOf({ start_lsn: '0/1' }));
    expect(await failure(app)).toContain('does not hold the log at start_lsn');
    app.configure(configOf({ start_lsn, idle_timeout: 3600, max_messages: 1 }));
    const running = app.start(['run']);
    await eventually(async () => expect(await source.value(`select active from ${OWN_SLOTS}`)).toBe(true));
    await source.query('insert into items values (4, 4)');
    expect(await running.done).toMatchObject({ code: 0 });
    expect(app.records('feed.jsonl')).toMatchObject([{ after: { id: 4 } }]);
    expect((await app.faucet('state', 'reset')).code).toBe(0);
    expect(await source.query(`select from ${OWN_SLOTS}`)).toHaveLength(1);
  });

  test('keeps a table up to date through cdc_unwrap', async () => {
    const { source, target } = await open(
      'create table items (id int primary key, v int); create publication feed for table items',
    );
    await target.query('create table items (id int primary key, v int)');
    const sink = use('postgres', {
      connection_url: target.url,
      table_name: 'items',
      write_mode: 'upsert',
      key: ['id'],
      delete_marker: { field: '__op', values: ['d'] },
    });
    const app = project({
      name: 'feed',
      pipeline: { source: feed(source), transforms: [use('cdc_unwrap')], sink },
    });
    await app.run();
    await source.query(
      'insert into items values (1, 1), (2, 2); update items set v = 5; delete from items where id = 1',
    );
    await app.run();
    expect(await target.query('table items')).toEqual([{ id: 2, v: 5 }]);
  });
});
