import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { FaucetError } from '@faucet/core';
import { describe, expect, it, onTestFinished } from 'vitest';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { move, moveAll } from '../../test/support/in-process.ts';
import { records } from '../../test/support/row-blocks.ts';
import { freshSqlite as fresh, hasSqliteShell } from '../../test/support/sqlite.ts';
import { linesOf, tableCases } from '../../test/support/table-cases.ts';

const COUNTING = 'with recursive n(i) as (select 1 union all select i + 1 from n';

describe.skipIf(!hasSqliteShell && process.env.CI !== 'true')('sqlite', () => {
  tableCases(fresh);

  it('reads each value as it is stored, whatever its column declares', async () => {
    const db = fresh(`create table t (i integer, r real, s text, b blob, ok boolean, j json, at datetime, x);
      insert into t values (-9223372036854775808, 0.1 + 0.2, 'a' || char(0) || '😀', x'00ff5c0a', 1, '{"n":9007199254740993}', '2025-01-01 10:00:00', x'01'),
        ('', 9e999, char(65279) || 'x', x'', 2, '1', 1735725600, 1.5)`);
    expect(await linesOf(db.use({ table: 't' }))).toEqual([
      '{"i":-9223372036854775808,"r":0.30000000000000004,"s":"a\\u0000😀","b":"AP9cCg==","ok":true,"j":{"n":9007199254740993},"at":"2025-01-01 10:00:00","x":"AQ=="}',
      '{"i":"","r":"Infinity","s":"\ufeffx","b":"","ok":2,"j":1,"at":1735725600,"x":1.5}',
    ]);
    const wide = fresh(
      "pragma encoding = 'UTF-16be'; create table t (s text); insert into t values ('plain'), ('é😀'), ('')",
    );
    expect(await linesOf(wide.use({ table: 't' }))).toEqual(['{"s":"plain"}', '{"s":"é😀"}', '{"s":""}']);
  });

  it('loads each row of timestamp partitions once, however its time is spelled', async () => {
    const db = fresh(`create table t (id, at); insert into t values (0, '2025-03-29T22:59:59Z'),
      (1, '2025-03-29 23:00:00'), (2, '2025-03-30T23:59:59.5+02:00'), (3, '2025-03-31T21:59:59Z'), (4, '2025-03-31 22:00:00')`);
    const partition = {
      kind: 'timestamp',
      from: '2025-03-30',
      to: '2025-04-01',
      chunk_size: '1d',
      timezone: 'Europe/Berlin',
    };
    const run = (at) => {
      const query = `select id from t where ${at} >= \${partition.start} and ${at} < ?`;
      const source = db.use({ query, params: ['${partition.end}'] });
      return project(pipeline(source, use('stdout'), { partition })).faucet('run');
    };
    expect((await run('datetime(at)')).stdout.match(/\d/g).sort()).toEqual(['1', '2', '3']);
    expect((await run('at')).stderr).toContain("compares a partition's times as text");
  });

  it('keeps the declared types and the stored values in a copy', async () => {
    const db =
      fresh(`create table t (at DATETIME, n DECIMAL(5,2)); insert into t values ('2025-01-01 10:00', 1.5), (1735725600, 2);
      create table s (v any) strict; insert into s values ('007')`);
    await moveAll(db.use({ query: 'select * from t, s' }), db.use({ table_name: 'u' }));
    expect(
      db.sql("select type from pragma_table_info('u') where cid < 2; select quote(at), n, quote(v) from u"),
    ).toBe("DATETIME DECIMAL(5,2) '2025-01-01 10:00'|1.5|'007' 1735725600|2|'007'");
  });

  it('fails on text that is not UTF-8, or reads null with a count', async () => {
    const db = fresh("create table t (s text); insert into t values ('ok'), (cast(x'ff41' as text))");
    const sink = fresh().use({ table_name: 't' });
    expect((await move(db.use({ table: 't' }), sink)).error.message).toBe(
      'row 2, column "s": the text is not UTF-8',
    );
    expect((await moveAll(db.use({ table: 't', on_invalid_value: 'null' }), sink)).valuesAdjusted).toBe(1);
  });

  it.each([
    ['numeric', '"0.333333333333333333333333"'],
    ['decimal(30,2)', '12345678901234567890.12'],
    ['real', '9007199254740993'],
    ['integer', '9223372036854775808'],
    ['string', '"007"'],
    ['uuid', '"1e5"'],
    ['json', '0.12345678901234567890123'],
    ['real', '"NaN"'],
  ])('does not let a %s column change %s', async (type, json) => {
    const db = fresh(`create table t (v ${type})`);
    expect((await move(records(`{"v":${json}}`), db.use({ table_name: 't' }))).error.message).toContain(
      'line 1, column "v"',
    );
  });

  it('leaves a sound file after it has changed the types of columns', async () => {
    const db = fresh();
    const rows = ['{"id":1,"v":1}', '{"id":"1","v":0.333333333333333333333333}'];
    await moveAll(
      records(...rows),
      db.use({ table_name: 't', write_mode: 'upsert', key: ['id'], batch_size: 1 }),
    );
    expect(db.sql('pragma integrity_check; select quote(id), v from t')).toBe(
      "ok 1|1 '1'|0.333333333333333333333333",
    );
  });

  it('compares a bookmark as a number where the cursor has no type', async () => {
    const db = fresh('create table t (n); insert into t values (9)');
    const here = project({
      pipeline: {
        source: db.use({ table: 't', incremental: { cursor_field: 'n' } }),
        sink: use('jsonl', { path: 'out.jsonl', append: true }),
        state: use('file', { path: 'state' }),
      },
    });
    await here.run();
    db.sql('insert into t values (10)');
    await here.run();
    expect(here.records('out.jsonl')).toEqual([{ n: 9 }, { n: 10 }]);
  });

  it('never creates a file to read it, or in doctor', async () => {
    const [source, sink] = [fresh(), fresh()];
    const here = project(pipeline(source.use({ table: 't' }), sink.use({ table_name: 't' })));
    const { code, stdout } = await here.faucet('doctor');
    expect([code === 0, stdout]).toEqual([
      false,
      expect.stringMatching(/there is no such file.*t will be created/s),
    ]);
    expect((await move(source.use({ table: 't' }), sink.use({ table_name: 't' }))).error.code).toBe(
      'NOT_FOUND',
    );
    expect([existsSync(source.path), existsSync(sink.path)]).toEqual([false, false]);
    const notes = use('sqlite', { database_url: here.path('faucet.yaml'), table: 't' });
    expect((await move(notes, sink.use({ table_name: 't' }))).error.message).toContain(
      'file is not a database',
    );
  });

  it('says that the database is locked, and waits for a lock that goes', async () => {
    const db = fresh('create table t (id int)');
    const shell = spawn('sqlite3', [db.path]);
    onTestFinished(() => void shell.kill());
    shell.stdin.write('begin exclusive; select 1;\n');
    await once(shell.stdout, 'data');
    const locked = 'the database is locked by another connection';
    expect(
      (await move(records({ id: 1 }), db.use({ table_name: 't', lock_timeout: 0 }))).error.message,
    ).toContain(locked);
    expect((await move(db.use({ table: 't', lock_timeout: 0 }), use('stdout'))).error.message).toContain(
      locked,
    );
    const waiting = Promise.all([1, 2].map((id) => moveAll(records({ id }), db.use({ table_name: 't' }))));
    setTimeout(() => shell.stdin.end(), 100);
    await waiting;
    expect(db.sql('select id from t order by id')).toBe('1 2');
  });

  it('holds no lock after a read that stops early, and copies within one file', async () => {
    const db = fresh(`create table t as ${COUNTING} where i < 5000) select i from n`);
    await moveAll(db.use({ table: 't' }), db.use({ table_name: 'u', lock_timeout: 0 }), { limit: 10 });
    expect(db.sql('delete from t; select count(*) from u')).toBe('10');
  });

  it('stops a query that is busy before its first row', async () => {
    const db = fresh('create table t (id int)');
    const source = db.use({ query: `${COUNTING}) select count(*) as n from n` });
    const stop = new AbortController();
    setTimeout(() => stop.abort(new FaucetError('CANCELLED', 'stopped')), 300);
    const { status } = await move(source, fresh().use({ table_name: 't' }), {
      signal: stop.signal,
    });
    expect(status).toBe('cancelled');
  });

  it("does not count a load that the table's trigger rolled back", async () => {
    const db = fresh(
      "create table t (id int); create trigger no before insert on t when new.id = 2 begin select raise(rollback, 'no'); end",
    );
    expect(
      (await move(records({ id: 1 }, { id: 2 }, { id: 3 }), db.use({ table_name: 't' }))).error.code,
    ).toBe('WRITE_FAILED');
    expect(db.sql('select count(*) from t')).toBe('0');
  });

  it("binds a parent record's value", async () => {
    const db = fresh(
      "create table t (name text, n int); insert into t values ('a'' or ''1''=''1', 1), ('b', 2)",
    );
    const here = project({
      pipeline: {
        source: db.use({ query: 'select name from t where n = 1' }),
        sink: use('jsonl', { path: 'names.jsonl' }),
      },
      matrix: [
        { id: 'names' },
        {
          id: 'each',
          parent: 'names',
          parent_key: 'name',
          source: { config: { query: "select n from t where name = '${names.name}'" } },
          sink: { config: { path: 'each.jsonl', append: true } },
        },
      ],
    });
    await here.run();
    expect(here.records('each.jsonl')).toEqual([{ n: 1 }]);
  });
});
