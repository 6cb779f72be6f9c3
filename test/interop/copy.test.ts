import { expect, test } from 'vitest';
import { pipeline, project, use } from '../support/cli.ts';
import { freshMysql } from '../support/mysql.ts';

test('tables go from MySQL to SQLite and back, by a pattern', async () => {
  const from = freshMysql(
    'create table a (id int primary key); create table b (id int); insert a values (1)',
  );
  const to = freshMysql();
  const here = project();
  expect((await here.faucet('copy', from.url, 'sqlite:x.db', '--table', '*')).code).toBe(0);
  expect((await here.faucet('copy', 'sqlite:x.db', to.url, '--table', 'a,b')).code).toBe(0);
  expect([to.sql('show tables'), to.sql('select * from a')]).toEqual(['a b', '1']);
  expect((await here.faucet('copy', from.url, to.url, '--table', '*')).stderr).toContain('has rows already');
});

test("in MySQL a changed file replaces only its own rows, whatever the column's collation", async () => {
  const db = freshMysql('create table t (id int, _faucet_file varchar(99) collate utf8mb4_general_ci)');
  const config = pipeline(
    use('file', { path: 'in/', incremental: { by: 'file' } }),
    db.use({ table_name: 't' }),
    {
      metadata_columns: { columns: ['run_id', 'file'] },
    },
  );
  config.pipeline.schema = { on_drift: 'evolve' };
  const here = project(config, { "in/a'?.csv": 'id\n1\n', "in/A'?.csv": 'id\n2\n' });
  await here.run();
  // A new column makes the load start again.
  here.write("in/a'?.csv", 'id,more\n3,x\n');
  await here.run();
  expect(db.sql('select id, _faucet_file from t order by id')).toBe("2|in/A'?.csv 3|in/a'?.csv");
});
