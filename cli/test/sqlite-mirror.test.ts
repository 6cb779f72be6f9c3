import { join } from 'node:path';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { project, use } from '../../test/support/cli.ts';

const mirror = (more = {}) => ({
  name: 'mirror',
  pipeline: {
    source: use('sqlite', { database_url: 'app.db', tables: ['*'], exclude: ['audit_*'], ...more }),
    sink: use('sqlite', { database_url: 'copy.db' }),
  },
});

test('each run makes the copy equal to the tables of an SQLite file, and changes is refused', async () => {
  const app = project(mirror());
  const source = new Database(join(app.folder, 'app.db'));
  source.exec(`create table items (id integer primary key autoincrement, name text); create table "a.b" (v);
    create table audit_log (v); create view names as select name from items;
    insert into items (name) values ('one'), ('two'); insert into "a.b" values (1), (1)`);
  await app.run();
  source.exec("delete from items where id = 1; insert into items (name) values ('three')");
  await app.run();
  const rows = (sql) => new Database(join(app.folder, 'copy.db')).prepare(sql).raw().all();
  expect(rows('select * from items').join(' ')).toBe('2,two 3,three');
  expect(rows('select * from "a.b"').join(' ')).toBe('1 1');
  expect(
    rows("select name from sqlite_schema where type = 'table' and name not like 'faucet%' order by 1").flat(),
  ).toEqual(['a.b', 'items']);

  app.configure(mirror({ changes: 'log' }));
  expect((await app.faucet('validate')).stderr).toContain('SQLite keeps no log of changes');
});

function usersMirror() {
  const app = project();
  const source = new Database(join(app.folder, 'app.db'));
  source.exec(`create table users (id integer primary key, email text, phone text, changed int);
    insert into users values (1, 'ann@example.com', '1', 1), (2, 'bo@example.com', '2', 2)`);
  const target = (sql) => new Database(join(app.folder, 'copy.db')).prepare(sql);
  const outcome = async (sinkOptions, users, ...flags) => {
    const sink = use('sqlite', { database_url: 'copy.db', ...sinkOptions });
    app.configure({ pipeline: { ...mirror().pipeline, sink, per_table: { users } } });
    const { code, stderr } = await app.faucet('run', ...flags);
    return code === 0 ? 'ok' : stderr;
  };
  return { source, target, outcome };
}

test('with no bookmark, a new mask is refused while soft-deleted rows may lack it', async () => {
  const { source, target, outcome } = usersMirror();
  const soft = { deletes: 'soft' };
  const masking = (...fields) => ({ transforms: [use('redact', { fields })] });
  expect(await outcome(soft, {})).toBe('ok');
  source.exec('delete from users where id = 2');
  expect(await outcome(soft, masking('email'))).toContain('now hides "email"');
  target('drop table users').run();
  expect(await outcome(soft, masking('email'))).toBe('ok');
  expect(await outcome(soft, masking('email'))).toBe('ok');
  expect(await outcome(soft, masking('email', 'phone'))).toContain('now hides "phone"');
  expect(await outcome(soft, masking('email', 'phone'), '--keep-bookmark')).toBe('ok');
  expect(await outcome(soft, masking('phone'))).toBe('ok');
  expect(await outcome(soft, masking('email', 'phone'))).toContain('now hides "email"');
  expect(await outcome({}, {})).toBe('ok');
  expect(await outcome(soft, masking('phone'))).toContain('now hides "phone"');
});

test.each([
  [{ deletes: 'soft' }, {}],
  [{ write_mode: 'upsert' }, {}],
  [{}, { incremental: { cursor_field: 'changed' } }],
])('a row that repeats a given key fails the run, with %j and %j', async (sink, more) => {
  const { source, target, outcome } = usersMirror();
  expect(await outcome(sink, { key: ['email'], ...more })).toBe('ok');
  source.exec("insert into users values (3, 'ann@example.com', '3', 3)");
  expect(await outcome(sink, { key: ['email'], ...more })).toContain('the same key');
  expect(target('select id from users order by id').raw().all().flat()).toEqual([1, 2]);
});
