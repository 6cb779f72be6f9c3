import { describe, expect, inject, it, onTestFinished } from 'vitest';
import { eventually } from '../support/change-log-cases.ts';
import { project, use } from '../support/cli.ts';
import { freshMysql, mysqlUrl } from '../support/mysql.ts';
import { describeWithPostgres, useDatabase } from '../support/postgres.ts';
import { freshSqlite, hasSqliteShell } from '../support/sqlite.ts';
import { CLEAN, expectDamageMended, itemsTable, verify } from '../support/verify-cases.ts';

describeWithPostgres('verify', () => {
  const source = useDatabase(`${itemsTable('items', 200)};
    create table hot (id int primary key, n int); insert into hot select n, 0 from generate_series(1, 200) n;
    create table big as select n as id, n::text as label, n as changed from generate_series(1, 140000) n;
    alter table big add primary key (id)`);
  const target = useDatabase();
  const from = (config) => use('postgres', { connection_url: source.url, ...config });
  const into = (schema) => use('postgres', { connection_url: target.url, schema });

  describe.each([
    ['SQLite', hasSqliteShell, freshSqlite],
    ['MySQL', mysqlUrl, freshMysql],
  ])('%s', (_, isThere, fresh) => {
    it.skipIf(!isThere)('has its random damage found exactly, and repaired', async () => {
      const database = fresh();
      const app = project({ pipeline: { source: from({ tables: ['items'] }), sink: database.use({}) } });
      await app.run();
      await expectDamageMended(app, { run: database.sql, table: 'items', rows: 200, seed: 1 });
    });
  });

  it.skipIf(!inject('services').BIGQUERY_URL)('finds and repairs damage in BigQuery', async () => {
    const { EMULATOR, createDataset, queryEmulator } = await import('../support/bigquery-emulator.ts');
    const dataset_id = `verify_${process.pid}`;
    await createDataset(dataset_id);
    const sink = use('bigquery', {
      ...EMULATOR,
      dataset_id,
      table_id: 'items',
      write_mode: 'upsert',
      key: ['id'],
    });
    const app = project({
      pipeline: { source: from({ table: 'items', incremental: { cursor_field: 'id' } }), sink },
    });
    await app.run();
    await expectDamageMended(app, {
      run: queryEmulator,
      table: `${dataset_id}.items`,
      rows: 200,
      seed: 3,
      repair: '--delete-extra',
    });
  });

  it('finds one cell among more digests than it keeps in memory, and repairs more rows than it examines at once', async () => {
    const app = project({ pipeline: { source: from({ tables: ['big'] }), sink: into('big') } });
    await app.run();
    await target.query(`update big.big set label = label || ' ' where id = 77`);
    expect((await verify(app, '--repair')).big).toMatchObject({ different: 1, written: 1 });
    await target.query('delete from big.big where id > 20000');
    expect((await verify(app, '--repair')).big).toMatchObject({ missing: 120_000, written: 120_000 });
    expect(await target.value('select count(*)::int from big.big')).toBe(140_000);
  });

  it.skipIf(!mysqlUrl)('tells a change that is still in the binlog from a fault', async () => {
    const database = freshMysql(`create table t (id int primary key, n decimal(6,2), at datetime(6));
      insert into t values (1, 1, now(6)), (2, 2, now(6)), (3, 3, now(6))`);
    const app = project({
      pipeline: { source: database.use({ tables: ['*'], changes: 'log' }), sink: into('binlog') },
    });
    await app.run();
    database.sql('update t set n = 9 where id = 1; delete from t where id = 2');
    await target.query(`update binlog.t set at = at + interval '1 microsecond' where id = 3`);
    expect((await verify(app, '--repair')).t).toMatchObject({
      ...CLEAN,
      different: 1,
      pending: 2,
      written: 1,
    });
  });

  it('tells a change that is on its way from a fault, with and without a follower', async () => {
    const app = project({
      pipeline: { source: from({ tables: ['hot'], changes: 'log' }), sink: into('log') },
    });
    await app.run();
    await source.query(
      'update hot set n = 1 where id = 1; delete from hot where id = 2; update hot set id = 300 where id = 3',
    );
    await target.query('update log.hot set n = -1 where id = 200');
    expect((await verify(app)).hot).toMatchObject({ ...CLEAN, different: 1, pending: 4 });

    const follower = app.start(['run', '--follow']);
    const writer = await source.connect();
    let isWriting = true;
    onTestFinished(() => {
      isWriting = false;
    });
    const writing = (async () => {
      for (let turn = 0; isWriting; turn++)
        await writer.query(`update hot set n = 1 - n where id = ${10 + (turn % 50)}; select pg_sleep(0.002)`);
    })();
    await eventually(async () => expect(await target.value('select n from log.hot where id = 1')).toBe(1));
    const example = { kind: 'different', key: { id: '200' }, columns: ['n'] };
    expect((await verify(app, '--repair')).hot).toMatchObject({
      ...CLEAN,
      different: 1,
      written: 1,
      examples: [example],
    });
    for (const _ of [1, 2]) expect(await verify(app)).toMatchObject({ code: 0, hot: CLEAN });
    isWriting = false;
    await writing;
    const all = (table) => `select array_agg(t::text order by id) from ${table} t`;
    await eventually(async () =>
      expect(await target.value(all('log.hot'))).toEqual(await source.value(all('hot'))),
    );
    follower.child.kill('SIGTERM');
    expect((await follower.done).code).toBe(0);
    expect((await app.faucet('state', 'reset')).code).toBe(0);
    expect(
      await source.query('select from pg_replication_slots where database = current_database()'),
    ).toEqual([]);
  });
});
