import { createHash } from 'node:crypto';
import { expect, it, vi } from 'vitest';
import { FILE_LINEAGE, project, use } from '../../test/support/cli.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

const sha = (text) => createHash('sha256').update(text).digest('hex');
const soon = (check) => vi.waitFor(check, { timeout: 20_000, interval: 50 });

it.each([
  [
    'files with a change log',
    { changes: 'log' },
    use('jsonl', { path: '${table}.jsonl' }),
    {},
    'postgres-cdc',
  ],
  ['a sink of one table', {}, use('jsonl', { path: 'all.jsonl' }), {}, 'Put ${table} in the path'],
  [
    'per_table with no tables',
    { tables: undefined, table: 't' },
    use('stdout'),
    { per_table: { t: {} } },
    'needs a source with tables',
  ],
  [
    '${table} with no tables',
    { tables: undefined, table: 't' },
    use('jsonl', { path: '${table}' }),
    {},
    'has no value here',
  ],
  [
    "dead letters that hold what one table's mask hides",
    {},
    use('jsonl', { path: '${table}.jsonl' }),
    {
      dlq: { sink: use('jsonl', { path: 'dlq' }) },
      per_table: { t: { transforms: [use('redact', { fields: ['a'] })] } },
    },
    'would hold in the clear',
  ],
])('validate refuses %s', async (_, given, sink, rest, words) => {
  const source = use('postgres', { connection_url: 'postgres://127.0.0.1:1/none', tables: ['*'], ...given });
  const { code, stderr } = await project({ pipeline: { source, sink, ...rest } }).faucet('validate');
  expect([code, stderr]).toEqual([1, expect.stringContaining(words)]);
});

it('validate takes a topic for each table', async () => {
  const source = use('postgres', { connection_url: 'postgres://127.0.0.1:1/none', tables: ['*'] });
  const sink = use('kafka', { brokers: '127.0.0.1:1', topic: { type: 'fixed', name: 'app.${table}' } });
  expect(await project({ pipeline: { source, sink } }).faucet('validate')).toMatchObject({ code: 0 });
});

describeWithPostgres('a mirror', () => {
  const app = useDatabase(`
    create schema a; create schema b; create schema live;
    create table a.people (id int primary key, email text);
    create table a.orders (id int primary key, total int, changed int);
    create table a.empty (id int primary key);
    create table b.people (id int primary key);
    create table b."../up" (id int);
    insert into a.people values (1, 'ann@example.com'), (2, 'bo@example.com');
    insert into a.orders values (1, 10, 1), (2, -5, 2);
    create table live.users (name text primary key, status text, age int, note text);
    create table live.plain (id int primary key);
    insert into live.users values ('ann', 'on', 30, 'x'), ('bo', 'on', 40, null), ('cy', 'off', 50, null), ('di', 'on', 60, null);
    insert into live.plain values (1)`);
  const warehouse = useDatabase();
  const mirror = (given, sink, rest = {}) => ({
    name: 'm',
    pipeline: {
      source: use('postgres', { connection_url: app.url, ...given }),
      sink:
        typeof sink === 'string' ? use('postgres', { connection_url: warehouse.url, schema: sink }) : sink,
      ...rest,
    },
  });
  const rows = (table) => warehouse.query(`select * from ${table} order by 1`);

  it('gives each table its own transforms, checks, counts and lineage, and copies a lost one again', async () => {
    const perTable = (salt) => ({
      'a.people': { table_name: 'persons', transforms: [use('hash', { fields: ['email'], salt })] },
      orders: {
        incremental: { cursor_field: 'changed' },
        quality: {
          record: [{ type: 'compare', field: 'total', op: 'gt', value: 0, on_failure: 'quarantine' }],
        },
      },
    });
    const dlq = { sink: use('jsonl', { path: 'dlq.jsonl' }), unmasked: true };
    const config = mirror({ tables: ['a.*'] }, 'one', { dlq, per_table: perTable('pepper') });
    const { run, faucet, events, records } = project({
      ...config,
      lineage: { ...FILE_LINEAGE, mode: 'full' },
    });
    const [summary] = JSON.parse((await run('--output', 'json')).stdout).rows;
    expect(summary).toMatchObject({ rows_in: 4, rows_out: 3, dlq_count: 1 });
    expect(
      summary.tables.map(({ table, rows_out, dlq_count }) => [table, rows_out, dlq_count]).sort(),
    ).toEqual([
      ['a.empty', 0, 0],
      ['a.orders', 1, 1],
      ['a.people', 2, 0],
    ]);
    expect((await rows('one.persons'))[0].email).toBe(sha('pepperann@example.com'));
    expect(await rows('one.empty')).toEqual([]);
    expect(records('dlq.jsonl')).toMatchObject([{ error: { table: 'a.orders' }, payload: { id: 2 } }]);

    const ended = new Map(
      events()
        .filter(({ eventType }) => eventType === 'COMPLETE')
        .map((event) => [event.job.name, event]),
    );
    const { run: own, inputs, outputs } = ended.get('m::row-0::a.people');
    expect(ended.size).toBe(4);
    expect(own.facets.parent.run.runId).toBe(ended.get('m::row-0').run.runId);
    expect([inputs[0].name, outputs[0].name]).toEqual([
      `${app.name}.a.people`,
      `${warehouse.name}.one.persons`,
    ]);
    expect(outputs[0].facets.columnLineage.fields.email.inputFields).toMatchObject([
      { field: 'email', transformations: [{ masking: true }] },
    ]);
    const exported = (await faucet('lineage', 'export', '--kind', 'job')).stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(exported.find(({ job }) => job.name === 'm::row-0::a.people').outputs[0]).toMatchObject({
      name: outputs[0].name,
      facets: { columnLineage: outputs[0].facets.columnLineage },
    });

    await warehouse.query('drop table one.orders');
    expect((await run()).stderr).toContain('copying a.orders again: its target is gone or empty');
    expect(await rows('one.orders')).toEqual([{ id: 1, total: 10, changed: 1 }]);
  });

  it('writes a file for each table, over shards, and keeps a name out of the path', async () => {
    const sink = use('csv', { path: 'out/${table_schema}-${table}.csv' });
    const { run, faucet, configure, list, read } = project(mirror({ tables: ['a.*', 'b.*'] }, sink));
    expect((await faucet('run')).stderr).toContain('has a separator');
    configure(mirror({ tables: ['a.*', 'b.people'] }, use('csv', { path: 'out/${table}.csv' })));
    expect((await faucet('plan')).stderr).toMatch(/"a.people" and "b.people" would both land in/);
    configure(mirror({ tables: ['a.*', 'b.people'] }, sink));
    const shards = await Promise.all(
      ['0/2', '1/2'].map((shard) => run('--shard', shard, '--output', 'json')),
    );
    expect(shards.flatMap(({ stdout }) => JSON.parse(stdout).rows[0].tables)).toHaveLength(4);
    expect(list('out')).toEqual(['a-empty.csv', 'a-orders.csv', 'a-people.csv', 'b-people.csv']);
    expect([read('out/a-empty.csv'), read('out/a-orders.csv')]).toEqual([
      'id\n',
      'id,total,changed\n1,10,1\n2,-5,2\n',
    ]);
  });

  it('sets aside a row that the target refuses, and copies a table again for a changed lookup file', async () => {
    await app.query(`create schema c; create table c.stock (id int primary key, n int); create table c.kinds (id int primary key);
      insert into c.stock values (1, 1), (2, 2); insert into c.kinds values (1)`);
    const lookup = use('lookup', {
      jsonl: 'names.jsonl',
      on: { record: 'id', ref: 'id' },
      add: { name: 'name' },
    });
    const per_table = { kinds: { transforms: [lookup] } };
    const source = { tables: ['c.*'], changes: 'log' };
    const here = project(mirror(source, 'three', { per_table }), {
      'names.jsonl': '{"id":1,"name":"old"}\n',
    });
    await here.run();
    await warehouse.query('alter table three.stock add check (n > 0)');
    await app.query(`update c.stock set n = -1 where id = 1; update c.stock set n = 20 where id = 2;
      insert into c.stock values (3, 3), (4, -4), (5, 5); insert into c.kinds values (2)`);
    expect((await here.faucet('run')).stderr).toMatch(/cannot write to .*stock.*A dlq takes a row/s);

    here.configure(
      mirror(source, 'three', { per_table, dlq: { sink: use('jsonl', { path: 'dlq.jsonl' }) } }),
    );
    here.write('names.jsonl', '{"id":1,"name":"new"}\n');
    for (const flags of [[], ['--full-refresh']]) {
      const { stdout } = await here.run('--output', 'json', ...flags);
      expect(JSON.parse(stdout).rows[0].dlq_count).toBe(2);
      expect((await rows('three.stock')).map(({ n }) => n)).toEqual([20, 3, 5]);
      expect((await rows('three.kinds')).map(({ name }) => name)).toEqual(['new', null]);
      expect(
        here
          .records('dlq.jsonl')
          .slice(-2)
          .map(({ payload }) => payload.id),
      ).toEqual([1, 4]);
    }
    await here.faucet('state', 'reset');
  });

  it('lets neither soft-deleted rows nor a backup table show what a mask hides', async () => {
    await app.query(`create schema d; create table d.users (id int primary key, email text);
      insert into d.users values (1, 'ann@example.com'), (2, 'bo@example.com')`);
    const config = (deletes, per_table) =>
      mirror(
        { tables: ['d.*'], changes: 'log' },
        use('postgres', { connection_url: warehouse.url, schema: 'four', deletes }),
        { per_table },
      );
    const { run, faucet, configure } = project(config('soft'));
    const refusal = async (...flags) => {
      const { code, stderr } = await faucet('run', ...flags);
      return code === 0 ? 'none' : stderr;
    };
    await run();
    await app.query('delete from d.users where id = 2');
    configure(config('hard'));
    expect(await refusal()).toContain('its deleted rows would pass for live ones');

    const users = { transforms: [use('hash', { fields: ['email'], salt: 'pepper' })] };
    configure(config('soft', { users }));
    for (const flags of [[], ['--full-refresh']])
      expect(await refusal(...flags)).toContain('now hides "email"');
    await warehouse.query('drop table four.users');
    await app.query(
      'create table d.users_old as table d.users; alter table d.users_old replica identity full',
    );
    expect(await refusal()).toContain('"d.users_old" looks like a copy of "d.users"');
    configure(config('soft', { users, users_old: { key: ['id'] } }));
    expect((await run()).stderr).not.toContain('it has no key');
    expect((await rows('four.users')).map(({ email }) => email)).toEqual([sha('pepperann@example.com')]);
    await faucet('state', 'reset');
  });

  it('follows a given key only while an index keeps it unique', async () => {
    await app.query(`create schema k; create table k.codes (code int, label text);
      alter table k.codes replica identity full; insert into k.codes values (1, 'a'), (2, 'b')`);
    const { run, faucet } = project(
      mirror({ tables: ['k.*'], changes: 'log' }, 'five', { per_table: { codes: { key: ['code'] } } }),
    );
    const labels = async () => (await rows('five.codes')).map(({ code, label }) => code + label).join();
    expect((await run()).stderr).toContain('no unique index');
    await app.query("insert into k.codes values (1, 'twin')");
    const { code, stderr } = await faucet('run');
    expect([code, stderr, await labels()]).toEqual([1, expect.stringContaining('the same key'), '1a,2b']);
    await app.query("delete from k.codes where label = 'twin'; update k.codes set code = code + 1");
    await run();
    expect(await labels()).toBe('2a,3b');

    await app.query('create unique index once on k.codes (code)');
    expect((await run()).stderr).not.toContain('no unique index');
    await app.query("insert into k.codes values (4, 'c')");
    expect(JSON.parse((await run('--output', 'json')).stdout).rows[0].rows_in).toBe(1);
    await app.query(`drop index k.once; insert into k.codes values (4, 'twin');
      delete from k.codes where label = 'twin'; create unique index once on k.codes (code)`);
    await run();
    expect(await labels()).toBe('2a,3b,4c');
    await faucet('state', 'reset');
  });

  it('follows changes through a filter, a check and a hashed key, and stops cleanly', async () => {
    const users = (...transforms) => ({
      dlq: { sink: use('jsonl', { path: 'dlq.jsonl' }), unmasked: true },
      per_table: {
        users: {
          transforms,
          quality: {
            record: [{ type: 'compare', field: 'age', op: 'gt', value: 0, on_failure: 'quarantine' }],
          },
        },
      },
    });
    const source = { tables: ['live.*'], changes: 'log' };
    const { start, faucet, configure, events } = project(
      mirror(source, 'two', users(use('redact', { fields: ['name'] }))),
    );
    expect((await faucet('run')).stderr).toContain(
      'table "live.users": transform 1 (redact) drops the key column "name"',
    );
    const steps = [
      use('filter', { path: 'status', op: 'eq', value: 'on' }),
      use('rename_field', { fields: { name: 'who' } }),
      use('hash', { fields: ['who'], salt: 'pepper' }),
      use('coalesce', { field: 'note', default: 'none' }),
    ];
    configure({
      ...mirror(source, 'two', users(...steps)),
      lineage: { ...FILE_LINEAGE, heartbeat_interval: 0.3 },
    });
    const { child, done } = start(['run', '--follow']);
    await soon(async () => expect(await rows('two.users')).toHaveLength(3));
    await app.query(`
      update live.users set status = 'off' where name = 'ann';
      update live.users set age = -1 where name = 'bo';
      update live.users set status = 'on' where name = 'cy';
      update live.users set name = 'dee' where name = 'di';
      insert into live.users values ('ed', 'on', 1, null); delete from live.users where name = 'ed';
      create table live.later (id int primary key); insert into live.later values (7)`);
    const expected = [
      ['cy', 50],
      ['dee', 60],
    ].map(([name, age]) => ({ who: sha(`pepper${name}`), status: 'on', age, note: 'none' }));
    await soon(async () => {
      expect(await warehouse.query('select * from two.users order by age')).toEqual(expected);
      expect(await rows('two.later')).toEqual([{ id: 7 }]);
    });

    await warehouse.query('drop table two.plain');
    await app.query('insert into live.plain values (2)');
    await soon(async () => expect(await rows('two.plain')).toEqual([{ id: 1 }, { id: 2 }]));
    await warehouse.query('truncate two.plain');
    await app.query('insert into live.plain values (3)');
    await soon(async () => expect(await rows('two.plain')).toHaveLength(3));
    child.kill('SIGTERM');
    expect(await done).toMatchObject({ code: 0 });
    const ofUsers = events().filter(({ job }) => job.name === 'm::row-0::live.users');
    expect([...new Set(ofUsers.map(({ eventType }) => eventType))]).toEqual(['START', 'RUNNING', 'COMPLETE']);

    const slots = () =>
      app.value('select count(*)::int from pg_replication_slots where database = $1', [app.name]);
    const [state] = JSON.parse((await faucet('state', 'show', '--json')).stdout).states;
    expect([typeof state.retained_bytes, await slots()]).toEqual(['number', 1]);
    await faucet('state', 'reset');
    expect(await slots()).toBe(0);
  });
});
