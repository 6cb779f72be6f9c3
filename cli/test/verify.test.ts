import { expect, it } from 'vitest';
import { FILE_LINEAGE, project, use } from '../../test/support/cli.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';
import { CLEAN, expectDamageMended, itemsTable, verify } from '../../test/support/verify-cases.ts';

describeWithPostgres('verify', () => {
  const source = useDatabase(`${itemsTable('items', 3000)};
    create table people (email text primary key, age int, seen timestamptz);
    insert into people select n || '@example.com', n - 2, '2024-01-01' from generate_series(1, 5) n;
    create table visits (page text); insert into visits values ('a'), ('a'), ('b');
    create table orders (id int primary key, total int, changed int);
    insert into orders select n, n, n from generate_series(1, 6) n`);
  const target = useDatabase();
  const from = (config) => use('postgres', { connection_url: source.url, ...config });
  const into = (config) => use('postgres', { connection_url: target.url, ...config });

  it('finds random damage exactly, and repairs it', async () => {
    const app = project({ pipeline: { source: from({ tables: ['items'] }), sink: into({ schema: 'a' }) } });
    await app.run();
    await expectDamageMended(app, { run: target.query, table: 'a.items', rows: 3000, seed: 17 });
    const digest = (table) => `select md5(string_agg(t::text, '' order by id)) from ${table} t`;
    expect(await target.value(digest('a.items'))).toBe(await source.value(digest('items')));
  });

  it('goes through transforms, checks and soft deletes, hides a masked key, and tells lineage', async () => {
    const people = {
      transforms: [
        use('hash', { fields: ['email'], salt: 'pepper' }),
        use('set', { values: { at: '${now.iso}' } }),
      ],
      quality: { record: [{ type: 'compare', field: 'age', op: 'gte', value: 0, on_failure: 'quarantine' }] },
    };
    const app = project({
      name: 'm',
      pipeline: {
        source: from({ tables: ['people'] }),
        sink: into({ schema: 'b', deletes: 'soft' }),
        per_table: { people },
        dlq: { sink: use('jsonl', { path: 'dlq.jsonl' }), unmasked: true },
      },
      lineage: FILE_LINEAGE,
      metadata_columns: { columns: ['loaded_at'] },
    });
    await app.run('--clock', '2020-01-01');
    await target.query(`update b.people set seen = seen + interval '1 microsecond' where age = 1;
      update b.people set _faucet_deleted_at = now() where age = 2`);
    await source.query('delete from people where age = 3');
    const letters = app.read('dlq.jsonl');
    const found = await verify(app);
    expect(found.people).toMatchObject({ missing: 1, extra: 1, different: 1, kept_out: 1 });
    expect(found.people.left_out).toEqual(expect.arrayContaining(['at', '_faucet_loaded_at']));
    expect(found.people.examples.map(({ key }) => key)).toEqual(new Array(3).fill({ email: '***' }));
    expect((await verify(app, '--repair')).people).toMatchObject({
      status: 'repaired',
      unverified: [],
      unrepaired: [],
    });
    expect(
      await target.value('select array_agg(age) from b.people where _faucet_deleted_at is not null'),
    ).toEqual([3]);
    expect(app.read('dlq.jsonl')).toBe(letters);
    expect(
      await target.value('select max(_faucet_loaded_at) > min(_faucet_loaded_at) + $1 from b.people', [
        '50 ms',
      ]),
    ).toBe(true);

    const events = app.events().filter(({ eventType }) => eventType === 'COMPLETE');
    const { namespace, name } = events.find(({ job }) => job.name.endsWith('people')).outputs[0];
    const verdict = (success) => ({
      inputs: [{ namespace, name, inputFacets: { dataQualityAssertions: { assertions: [{ success }] } } }],
      outputs: [],
    });
    expect(events.filter(({ job }) => job.name.endsWith('::verify'))).toMatchObject([
      verdict(false),
      verdict(true),
    ]);
  });

  it('gives a cursor pipeline its deletes, leaves it its next rows, and spares the rows of another flow', async () => {
    const config = (name) => ({
      name,
      pipeline: {
        source: from({ table: 'orders', incremental: { cursor_field: 'changed' } }),
        sink: into({ table_name: 'orders', write_mode: 'upsert', key: ['id'] }),
      },
    });
    const app = project(config('one'));
    await app.run();
    await source.query(`delete from orders where id = 1; update orders set total = 0, changed = 7 where id = 2;
      insert into orders values (8, 8, 8)`);
    expect(await verify(app, '--repair')).toMatchObject({
      code: 1,
      first: { extra: 1, deleted: 0, unrepaired: [expect.stringContaining('--delete-extra')] },
    });
    expect(await target.value('select min(id) from orders')).toBe(1);
    expect((await verify(app, '--delete-extra')).first).toMatchObject({
      extra: 1,
      pending: 2,
      deleted: 1,
      written: 0,
    });
    expect(await target.value('select array_agg(total order by id) from orders')).toEqual([2, 3, 4, 5, 6]);

    await project(config('two')).run();
    await target.query('insert into orders values (99, 0, 0)');
    const shared = await verify(app, '--delete-extra');
    expect([shared.code, shared.first]).toMatchObject([1, { status: 'unverified', deleted: 0 }]);
    expect(shared.first.unverified).toEqual([expect.stringContaining('two::')]);
  });

  it.each([
    ['c', 'other'],
    ['d', 'mine'],
  ])('deletes no row from a table in %s that a mirror named %s loads too', async (schema, name) => {
    await target.query(
      `create table ${schema}_more as select n as id, n as total, n as changed from generate_series(101, 106) n`,
    );
    const mirror = (name, table, own, { url } = source) =>
      project({
        name,
        profiles: { second: {} },
        pipeline: {
          source: from({ tables: [table], connection_url: url }),
          sink: into({ schema }),
          per_table: { [table]: { key: ['id'], incremental: { cursor_field: 'changed' }, ...own } },
        },
      });
    const app = mirror('mine', 'orders');
    await app.run();
    await mirror(name, `${schema}_more`, { table_name: 'orders' }, target).run('--profile', 'second');
    const { code, orders } = await verify(app, '--delete-extra');
    expect([code, orders]).toMatchObject([
      1,
      { deleted: 0, unverified: [expect.stringContaining(`${name}::`)] },
    ]);
    expect(await target.value(`select count(*)::int from ${schema}.orders where id > 100`)).toBe(6);
  });

  it('keeps each table of a mirror apart from the rest, and names the rows that are dead letters', async () => {
    const names = Array.from({ length: 10 }, (_, at) => `t${at}`);
    const tables = names.map(
      (name) => `create table many.${name} (id int primary key, seen timestamptz);
      insert into many.${name} select n, '2024-01-01' from generate_series(1, 3) n`,
    );
    await source.query(`create schema many; ${tables.join(';')}`);
    const app = project({
      pipeline: {
        source: from({ tables: ['many.*'] }),
        sink: into({ schema: 'e' }),
        per_table: { t2: { incremental: { cursor_field: 'id' } } },
        dlq: { sink: use('jsonl', { path: 'dlq.jsonl' }) },
      },
    });
    await app.run();
    await target.query('alter table e.t2 add check (id < 4)');
    await source.query(`insert into many.t2 values (4, '2024-01-02')`);
    await app.faucet('run');
    await target.query(
      'delete from e.t2 where id = 1; drop table e.t4; update e.t9 set seen = null where id = 2',
    );
    const found = await verify(app);
    expect(names.map((name) => found[name].status[0]).join('')).toBe('eedeueeeed');
    expect(found.t2).toMatchObject({ missing: 2, dead_letters: 1 });
    expect(found.t2.examples.filter((each) => each.dead_letter)).toMatchObject([{ key: { id: '4' } }]);
  });

  it('compares text with typed columns, and a table with no key as a multiset', async () => {
    await target.query(
      'create table typed (n numeric(6,2), at timestamptz, ok boolean, code char(4), id uuid, doc jsonb)',
    );
    const row =
      '+1.5,2024-1-2 03:00:00+01,yes,ab,A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11,"{""b"":1, ""a"":2}"\n';
    const app = project(
      { pipeline: { source: use('csv', { path: 'in.csv' }), sink: into({ table_name: 'typed' }) } },
      { 'in.csv': `n,at,ok,code,id,doc\n${row}${row},,,,,\n` },
    );
    await app.run();
    expect((await verify(app)).first).toMatchObject({ ...CLEAN, status: 'equal', key: [], source_rows: 3 });
    await target.query('insert into typed select * from typed where ok; delete from typed where ok is null');
    const { code, stdout } = await app.faucet('verify', '--repair');
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(/3 rows, 1 missing, 2 extra\n.*the table has no key/),
    ]);
  });

  it('never passes what it cannot compare', async () => {
    const app = project({
      pipeline: { source: from({ table: 'visits' }), sink: use('jsonl', { path: 'out' }) },
    });
    expect(await verify(app)).toMatchObject({ code: 1, first: { unverified: ['its sink is not a table'] } });
  });
});
