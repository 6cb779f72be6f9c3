// What a Postgres target does for a mirror, beyond the checks that all table sinks share.
import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { created, NEVER } from '../../test/connectors/suite/ends.ts';
import { mirrorInto, table } from '../../test/connectors/suite/mirror-loads.ts';
import { use } from '../../test/support/cli.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

const native = (name, kind = 'text') => ({ kind, native: { system: 'postgres', name } });
const parents = table('parents', { id: 'integer', v: 'text' });
const children = table('children', { id: 'integer', parent: 'integer' });

describeWithPostgres('a Postgres target of a mirror', () => {
  const db = useDatabase();

  async function opened(changes) {
    const schema = `s_${randomBytes(4).toString('hex')}`;
    const inSchema = (text) => text.replaceAll('$.', `${schema}.`);
    return {
      schema,
      sql: (text) => db.query(inSchema(text)),
      rows: (name) => db.value(inSchema(`select string_agg(t::text, ' ' order by t::text) from $.${name} t`)),
      ...(await mirrorInto('postgres', { connection_url: db.url, schema, ...changes })),
    };
  }

  async function asOwner() {
    const role = `r_${randomBytes(4).toString('hex')}`;
    await db.query(`create role ${role} login password 'p'; grant create on database ${db.name} to ${role}`);
    onTestFinished(() => db.query(`drop owned by ${role} cascade; drop role ${role}`));
    return { connection_url: Object.assign(new URL(db.url), { username: role, password: 'p' }).href };
  }

  const backends = () =>
    db.query(`select pid from pg_stat_activity
      where datname = current_database() and pid <> pg_backend_pid() and backend_type = 'client backend'`);

  test('shows a reader the old rows until the commit, and one with an older snapshot after it', async () => {
    const { schema, load, rows } = await opened();
    await load(parents.copy([{ id: 1, v: 'old' }]));
    const reader = await db.connect();
    await reader.query('begin isolation level repeatable read; select 1');
    await load(parents.copy([{ id: 2, v: 'new' }]), async () =>
      expect(await rows('parents')).toBe('(1,old)'),
    );
    expect((await reader.query(`select v from ${schema}.parents`)).rows).toEqual([{ v: 'old' }]);
    expect(await rows('parents')).toBe('(2,new)');
  });

  test('commits no copy that stands alone, and leaves no schema, if another fails late', async () => {
    const { schema, load } = await opened();
    const twice = [1, 1].map((id) => ({ id, parent: 1 }));
    await expect(load(parents.start(), children.copy(twice), parents.end)).rejects.toMatchObject({
      code: 'WRITE_FAILED',
      message: expect.stringContaining(`cannot write to the table ${schema}.children`),
    });
    expect(await db.value('select to_regnamespace($1)', [schema])).toBeNull();
  });

  test('names the table whose change the server refused, among others that went with it', async () => {
    const { schema, load, sql, rows } = await opened();
    await load(parents.copy([]), children.copy([]));
    await sql('alter table $.children add check (parent > 0)');
    const both = (id, parent) => [
      parents.changes(['insert', { id, v: 'x' }]),
      children.changes(['insert', { id, parent }]),
    ];
    await expect(load(both(1, 1), both(2, 2), both(3, 0), both(4, 4))).rejects.toMatchObject({
      code: 'WRITE_FAILED',
      message: expect.stringContaining(`cannot write to the table ${schema}.children`),
    });
    expect(await rows('parents')).toBeNull();
  });

  test('lets two runs of one pipeline take turns', async () => {
    const first = await opened();
    const second = await mirrorInto('postgres', { connection_url: db.url, schema: first.schema });
    const copies = [parents.copy([{ id: 1, v: 'x' }]), children.copy([{ id: 1, parent: 1 }])];
    for (let round = 0; round < 2; round++) await Promise.all([first.load(copies), second.load(copies)]);
    expect([await first.rows('parents'), await first.rows('children')]).toEqual(['(1,x)', '(1,1)']);
  });

  test('keeps its connection between loads, adds nothing to the catalog, and notices what changed meanwhile', async () => {
    const { load, sql, rows } = await opened({ max_connections: 1 });
    const insert = (id) => load(parents.changes(['insert', { id, v: 'x' }]));
    await load(parents.copy([]));
    await insert(1);
    const catalog = () => db.value('select sum(xmin::text::bigint) from pg_class');
    const before = [await catalog(), await backends()];
    await insert(2);
    expect([await catalog(), await backends()]).toEqual(before);
    await sql(
      'alter table $.parents add required int not null default 0; alter table $.parents alter required drop default',
    );
    await db.query(`select pg_terminate_backend(${before[1].at(-1).pid}, 10000)`);
    await insert(3);
    await sql('drop table $.parents');
    await expect(insert(4)).rejects.toMatchObject({ code: 'NOT_FOUND', retryable: true });
    await load(parents.copy([{ id: 5, v: 'x' }]));
    expect(await rows('parents')).toBe('(5,x)');
  });

  test('makes views again, with their rights and comments, when a column beneath them changes type', async () => {
    const { schema, load, sql, rows } = await opened();
    const of = (type) => table('t', { id: 'integer', n: type });
    await load(of(native('integer', 'integer')).copy([{ id: 1, n: 1 }]));
    await sql(`create view $.inner_view with (security_barrier) as select n from $.t;
      create view $.outer_view as select i.n from $.inner_view i, $.t where t.n = i.n;
      grant select (n) on $.outer_view to pg_monitor; comment on view $.outer_view is 'it''s';
      comment on column $.outer_view.n is '100%';
      alter default privileges in schema ${schema} grant select on tables to public`);
    const views = () =>
      db.query(
        `select relname, reloptions, obj_description(oid), col_description(oid, 1), has_table_privilege('public', oid, 'select'),
           has_column_privilege('pg_monitor', oid, 'n', 'select') from pg_class where relkind = 'v' and relnamespace = $1::regnamespace order by 1`,
        [schema],
      );
    const before = await views();
    await load(of(native('bigint', 'integer')).changes(['update', { id: 1, n: 2 ** 40 }]));
    expect(await rows('outer_view')).toBe(`(${2 ** 40})`);
    await load(of('text').copy([{ id: 1, n: 'one' }]));
    expect([await rows('outer_view'), await views()]).toEqual(['(one)', before]);
    await sql('create view $.upper_view as select upper(n) from $.t');
    await expect(load(of('integer').copy([]))).rejects.toThrow('upper_view cannot be made on that type');
    expect(await rows('upper_view')).toBe('(ONE)');
  });

  test.for([
    ['a superuser', 'on delete cascade'],
    ['their owner', ''],
  ])('lets %s change tables that a foreign key joins, in any order', async ([who, action]) => {
    const { load, sql, rows } = await opened(who === 'their owner' ? await asOwner() : {});
    const copies = [children.copy([{ id: 1, parent: 1 }]), parents.copy([{ id: 1, v: 'x' }])];
    await load(copies);
    await sql(`alter table $.children add foreign key (parent) references $.parents ${action}`);
    await load(copies);
    await load(
      parents.changes(['delete', { id: 1 }]),
      children.changes(['update', { id: 1, parent: 2 }], ['insert', { id: 2, parent: 2 }]),
      parents.changes(['insert', { id: 2, v: 'y' }]),
    );
    expect([await rows('parents'), await rows('children')]).toEqual(['(2,y)', '(1,2) (2,2)']);
    await load(table('parents', { id: 'integer', v: 'text', w: 'text' }).copy([{ id: 2, v: 'y', w: 'new' }]));
    expect([await rows('parents'), await rows('children')]).toEqual(['(2,y,new)', '(1,2) (2,2)']);
  });

  test('refuses a cascade that it may not pass over', async () => {
    const { load, sql, rows } = await opened(await asOwner());
    await load(children.copy([{ id: 1, parent: 1 }]), parents.copy([{ id: 1, v: 'x' }]));
    await sql('alter table $.children add foreign key (parent) references $.parents on delete cascade');
    await expect(load(parents.copy([{ id: 1, v: 'y' }]))).rejects.toMatchObject({
      hint: expect.stringContaining('GRANT SET ON PARAMETER session_replication_role'),
    });
    expect(await rows('children')).toBe('(1,1)');
  });

  test('converts the values of soft-deleted rows only if none would change', async () => {
    const { load, sql } = await opened({ deletes: 'soft' });
    const of = (type) => table('t', { id: 'integer', n: type });
    await load(
      of('text').copy([
        { id: 1, n: '7' },
        { id: 2, n: '08' },
      ]),
    );
    await expect(load(of('integer').copy([]))).rejects.toThrow(
      '"n" must become bigint, and its values cannot',
    );
    await sql('delete from $.t where id = 2');
    await load(of('integer').copy([]));
    expect(await sql('select n + 1 as n from $.t')).toEqual([{ n: '8' }]);
  });

  test.for([[['id']], [[]]])(
    'takes raw cells of every type as a copy and as changes, with the key %j',
    async ([key]) => {
      const { schema, load, sql, rows } = await opened();
      await sql(`create schema ${schema}; create type $.mood as enum ('a b'); create domain $.short as varchar(3);
      create table $.source (id char(3), bits bit(3), varying bit varying(5), n numeric(6,2), price money, at timestamptz(3), span interval day to second(2),
        doc json, place point, names varchar(4)[], chars char(2)[], mood $.mood, short $.short, raw bytea, one "char", ratio real, note text, page xml);
      insert into $.source values ('a', '101', '1', 1.5, '12.34', '2024-01-01 00:00:00.123+05', '1 day 0.25 s', '{"a": 1,\n "a": 2}', '(1,2)',
        '{"a,b",null}', '{x}', 'a b', 'abc', '\\x005c', 'z', 0.1, e'\\\\N\\t', '<a/>');
      insert into $.source (id) values ('b')`);
      const source = await created(
        'source',
        use('postgres', { connection_url: db.url, table: `${schema}.source` }),
      );
      const batches = [];
      for await (const batch of source.read(NEVER)) batches.push(batch);
      const [declared, batch] = batches;
      const on = (act) => ({ target: { name: 'copy', key }, act });
      const changes = (...operations) => on((writer) => writer.write({ ...batch, operations }));
      await load(
        on((writer) => writer.truncate(declared, { startsCopy: true, standsAlone: true })),
        on((writer) => writer.write(batch)),
      );
      expect(await rows('copy')).toBe(await rows('source'));
      await load(changes(2, 2));
      expect(await rows('copy')).toBeNull();
      await load(changes(0, 0), changes(0, 0), key.length > 0 ? changes(1, 1) : changes(2, 2));
      expect(await rows('copy')).toBe(await rows('source'));
    },
  );
});
