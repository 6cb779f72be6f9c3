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
