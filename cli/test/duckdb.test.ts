// What is particular to DuckDB. The connector suite and the table kit's have the rest.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, readdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { leaseFile } from '../../packages/connectors/src/duckdb/database/open-files.ts';
import { ROOT } from '../../scripts/bundle.ts';
import { created, NEVER } from '../../test/connectors/suite/ends.ts';
import { mirrorInto, table } from '../../test/connectors/suite/mirror-loads.ts';
import { project, use } from '../../test/support/cli.ts';
import { freshDuckdb } from '../../test/support/duckdb.ts';
import { fullProject } from '../../test/support/full-lineage.ts';
import { move, moveAll } from '../../test/support/in-process.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';
import { deadLetterFile, drift, records } from '../../test/support/row-blocks.ts';

const UPSERT = { write_mode: 'upsert', key: ['id'] };
const EVOLVE = { row: { drift: drift('evolve') } };
const into = (db, config) => db.use({ table_name: 't', ...config });

const hold = ({ path }) =>
  leaseFile({ path, label: path, threads: 1, lock_timeout: 0 }, 'write', 'cannot test', NEVER);

async function linesOf(source) {
  const path = join(dirname(source.config.database), 'out.jsonl');
  await moveAll(source, use('jsonl', { path }));
  return readFileSync(path, 'utf8').split('\n').slice(0, -1);
}

const NULLS = "select id, doc::json as doc from (values (1, 'null'), (2, null), (3, '[null]')) v(id, doc)";

async function expectNullsKept(db, source) {
  await moveAll(source, into(db, UPSERT));
  expect(await db.lines('select doc::varchar from t order by id')).toEqual(['null', '-', '[null]']);
}

test("keeps DuckDB's JSON null apart from NULL", async () => {
  const db = freshDuckdb();
  await db.sql(`create table a as ${NULLS}`);
  await expectNullsKept(db, db.use({ table: 'a' }));
});

describeWithPostgres('from Postgres', () => {
  const source = useDatabase();
  test('keeps a JSON null apart from NULL', () =>
    expectNullsKept(freshDuckdb(), use('postgres', { connection_url: source.url, query: NULLS })));
});

test('copies a table within one file with its types, and binds params as values', async () => {
  const db = freshDuckdb();
  await db.sql(`create schema shop; create table shop.shop.a as select 1::utinyint id, 0.30::decimal(2,2) d, 'x'::enum('x') e,
    {'l': [1.5::float], 'at': timestamptz '2024-01-01 00:00:00.000001+02'} s, map {1: 'é'::varchar} m, interval 3 day i, (-1)::hugeint h`);
  await moveAll(db.use({ table: 'shop.a' }), into(db));
  expect(await db.columns('t')).toEqual(await db.columns('a'));
  expect(await db.rows('from t except all from shop.shop.a')).toEqual([]);
  const query = "select d, s, m, ? as text, '?' as mark from t where id - ? = 2; -- ?";
  expect(await linesOf(db.use({ query, params: ["it's \0", -1] }))).toEqual([
    '{"d":0.30,"s":{"l":[1.5],"at":"2023-12-31T22:00:00.000001Z"},"m":{"1":"é"},"text":"it\'s \\u0000","mark":"?"}',
  ]);
});

test('gives a missing field its default, and makes a dead letter of a null that the table refuses', async () => {
  const db = freshDuckdb();
  await db.sql(
    `create sequence ids; create table t (id int primary key default nextval('ids'), v text not null, n int default 7)`,
  );
  const dead = deadLetterFile();
  await moveAll(records({ v: 'a' }, { v: null }, { n: 1 }, { v: 'b', n: null }), into(db), {
    row: { deadLetters: dead.policy },
  });
  await moveAll(records({ id: 1, n: 2 }, { id: 5, v: 'c' }, { id: 5, v: 'd' }), into(db, UPSERT));
  expect([await db.lines('from t order by id'), dead.lines().length]).toEqual([
    ['1|a|2', '2|b|-', '5|d|7'],
    2,
  ]);
});

test('stores nothing of a load that breaks a constraint, if there are no dead letters', async () => {
  const db = freshDuckdb();
  await db.sql('create table t (id int primary key check (id < 1000))');
  for (const id of [1, 4711]) {
    const { error } = await move(records({ id: 1 }, { id }), into(db));
    expect(error, error.detail).toMatchObject({
      code: 'WRITE_FAILED',
      message: expect.stringMatching(/breaks a constraint of the table$/),
    });
  }
  expect(await db.lines('from t')).toEqual([]);
});

const CONSTRAINED = `create sequence serials; create table p (id int primary key); insert into p values (1);
  create table t (id int primary key, u text collate nocase unique, low int not null, high int default 5, p int references p (id),
    serial int default nextval('serials') check (serial is not null), check (low <= high), check (u <> 'bad'));
  insert into t values (1, 'a', 1, 2, null, 0), (2, 'b', 1, 2, 1, 0)`;

async function loadConstrained(config, rows, policies) {
  const [db, dead] = [freshDuckdb(), deadLetterFile()];
  await db.sql(CONSTRAINED);
  const source = records(...rows.map(([row]) => row));
  await moveAll(source, into(db, config), { row: { deadLetters: dead.policy, ...policies } });
  const problems = rows.flatMap(([, problem]) => (problem ? expect.stringContaining(problem) : []));
  expect(dead.lines().map((line) => JSON.stringify(line))).toEqual(problems);
  return db;
}

test.each(['fail', 'evolve'])(
  'makes a dead letter of an appended row that breaks a constraint, with on_drift %s',
  async (onDrift) => {
    const db = await loadConstrained(
      {},
      [
        [{ id: 1, low: 1 }, 'must be unique'],
        [{ id: 3, low: 6 }, 'CHECK'],
        [{ id: 3, low: 5, u: 'A', p: 1 }],
        [{ id: 3, low: 1 }, 'must be unique'],
        [{ id: 4, low: 1, u: 'BAD' }, 'CHECK'],
        [{ id: 4, low: 1, p: 2 }, 'refers to a row'],
        [{ id: 4, low: 9, high: null }],
      ],
      { drift: drift(onDrift) },
    );
    expect(await db.lines('from t where id > 2 order by id')).toEqual(['3|A|5|5|1|1', '4|-|9|-|-|2']);
  },
);

test.each([0, 1])(
  'judges an upsert by the row that it would leave, with batch_size %i',
  async (batch_size) => {
    const marker = { field: 'op', values: ['d'] };
    const db = await loadConstrained({ ...UPSERT, delete_marker: marker, batch_size }, [
      [{ id: 1, low: 3 }, 'CHECK'],
      [{ id: 1, high: 9 }],
      [{ id: 1, low: 8, u: 'a' }],
      [{ id: 3, u: 'c' }, 'NOT NULL'],
      [{ id: 3, low: 1, u: 'b' }, 'must be unique'],
      [{ id: 2, op: 'd' }],
      [{ id: 3, low: 1, u: 'b' }],
      [{ id: 2, high: 1 }, 'NOT NULL'],
      [{ id: 2, low: 4, u: 'b' }, 'must be unique'],
      [{ id: 1, u: 'z' }],
      [{ id: 2, low: 4, u: 'a' }],
    ]);
    expect(await db.lines('select id, u, low, high from t order by id')).toEqual([
      '1|z|8|9',
      '2|a|4|5',
      '3|b|1|5',
    ]);
  },
);

test('tells keys apart as the unique index does, whatever their collation', async () => {
  const db = freshDuckdb();
  await db.sql(
    "create table t (id text collate nocase primary key, n int); insert into t values ('a', 1), ('A', 2), ('b', 3)",
  );
  await moveAll(records({ id: 'a', n: 4 }, { id: 'B', n: 5 }), into(db, UPSERT));
  await moveAll(records({ id: 'b' }), into(db, { ...UPSERT, write_mode: 'delete' }));
  expect(await db.lines('from t order by n')).toEqual(['A|2', 'a|4', 'B|5']);
});

test('widens a column of the primary key, and keeps the key', async () => {
  const db = freshDuckdb();
  const { load } = await mirrorInto('duckdb', db.use().config);
  const t = table('t', { id: 'decimal', n: 'integer' });
  await load(t.copy([{ id: 1.5, n: 1 }]));
  await load(
    t.changes(['insert', { id: 2, n: 2 }]),
    t.changes(['insert', { id: 1.0000000001, n: 3 }], ['update', { id: 1.5, n: 4 }]),
  );
  expect(await db.lines('from t order by id')).toEqual([
    '1.0000000001|3',
    '1.5000000000|4',
    '2.0000000000|2',
  ]);
  await db.sql('create table u (id int primary key, n int default 7); insert into u values (1, 1)');
  await moveAll(records({ id: 2 ** 40 }), into(db, { ...UPSERT, table_name: 'u' }), EVOLVE);
  expect(await db.lines('from u order by id')).toEqual(['1|1', '1099511627776|7']);
  for (const name of 'tu')
    await expect(db.sql(`insert into ${name} from ${name}`)).rejects.toThrow('Duplicate key');
});

test('leaves no log after a commit, so any program can read what a kill would leave', async () => {
  const [db, copy] = [freshDuckdb(), freshDuckdb()];
  const held = await hold(db);
  onTestFinished(() => held.release());
  await moveAll(records({ id: 1, v: 1 }, { id: 2, v: 'a' }), into(db, { ...UPSERT, batch_size: 1 }));
  await moveAll(records({ id: 1, v: 2 }), into(db, UPSERT));
  copyFileSync(db.path, copy.path);
  expect(await copy.lines('from t order by id')).toEqual(['1|2', '2|"a"']);
});

test('evolves a table whose rows it has replaced, and keeps its indexes, defaults and comments', async () => {
  const db = freshDuckdb();
  await db.sql(`create table t (id int, n smallint default 3, f float, g int as (id + 1)); create unique index one on t (id);
    comment on table t is 'it''s'; comment on column t.n is 'count'; insert into t values (9, 9, 9)`);
  const rows = [
    { id: 1, f: 0.1 },
    { id: 2, n: 70000, late: 'x' },
    { id: 3, n: 0.5, f: 0.123456789012 },
  ];
  await moveAll(records(...rows), into(db, { write_mode: 'overwrite', batch_size: 1 }), EVOLVE);
  await moveAll(
    records({ id: 2, late: 'y' }, { id: 2, later: true }),
    into(db, { ...UPSERT, batch_size: 1 }),
    EVOLVE,
  );
  await moveAll(
    records({ id: 3, f: 0.123456789012, n: 0.0000000001 }, { id: 3, n: 0.5 }),
    into(db, UPSERT),
    EVOLVE,
  );
  expect(await db.lines('select id, n::double, f, g, late, later from t order by id')).toEqual([
    '1|3|0.1|2|-|-',
    '2|70000|-|3|y|true',
    '3|0.5|0.123456789012|4|-|-',
  ]);
  expect(
    await db.lines(`select comment from duckdb_tables() union all select comment from duckdb_columns() where comment is not null and table_name = 't'
    union all select index_name from duckdb_indexes()`),
  ).toEqual(["it's", 'count', 'one']);
  await expect(db.sql('insert into t (id) values (1)')).rejects.toThrow('Duplicate key');
});

test('follows a decimal with no declared scale, and leaves a log that DuckDB can replay', async () => {
  const db = freshDuckdb();
  await db.sql('create table other (n int)');
  const { load } = await mirrorInto('duckdb', db.use().config);
  // An open transaction keeps DuckDB from moving its log into the file.
  const held = await hold(db);
  await (await held.database.connect('cannot test')).run('begin; insert into other values (1)');
  const t = table('t', { id: 'integer', n: 'decimal' });
  await load(
    t.copy([
      { id: 1, n: 1.5 },
      { id: 2, n: 2 },
    ]),
  );
  await load(t.changes(['update', { id: 2, n: 0.000000000001 }]));
  await load(t.copy([{ id: 2, n: 0.000000000001 }]));
  await load(t.truncate, t.changes(['insert', { id: 3, n: 0.0000000000001 }]));
  const loose = table('u', { id: 'any', v: 'any' });
  await load(loose.start(), loose.rows([{ id: 1, v: 'a' }]), loose.rows([{ id: 2, v: true }]), loose.end);
  const copy = freshDuckdb();
  for (const ending of ['', '.wal']) copyFileSync(db.path + ending, copy.path + ending);
  await held.release();
  for (const each of [db, copy])
    expect(await linesOf(each.use({ table: 't' }))).toEqual(['{"id":3,"n":0.0000000000001}']);
  expect(await copy.lines('from u')).toEqual(['1|"a"', '2|true']);
  await expect(copy.sql('insert into t (id) values (3)')).rejects.toThrow('Duplicate key');
});

test('loads one file from several rows at once, by any route to it', async () => {
  const db = freshDuckdb();
  const link = freshDuckdb(join(dirname(db.path), 'link.duckdb'));
  symlinkSync(db.path, link.path);
  await Promise.all(
    [db, link, db, link].map((each, at) =>
      moveAll(
        records({ id: at }, { id: 9 }),
        into(each, { ...UPSERT, schema: 'raw', table_name: at < 3 ? 't' : 'u' }),
      ),
    ),
  );
  expect(await db.lines('select id from raw.t union all select -id from raw.u order by 1')).toEqual([
    '-9',
    '-3',
    '0',
    '1',
    '2',
    '9',
  ]);
});

test.runIf(process.platform === 'linux')('lets go of the file when a read is left unfinished', async () => {
  const db = freshDuckdb();
  await db.sql('create table t as select range as id from range(300000)');
  const isOpen = () =>
    readdirSync('/proc/self/fd').some((fd) => {
      try {
        return readlinkSync(`/proc/self/fd/${fd}`) === db.path;
      } catch {
        return false;
      }
    });
  for (const isAborted of [false, true]) {
    const controller = new AbortController();
    const batches = (await created('source', db.use({ table: 't' })))
      .read(controller.signal)
      [Symbol.asyncIterator]();
    while ((await batches.next()).value.rowCount === 0);
    expect(isOpen()).toBe(true);
    if (isAborted) controller.abort();
    await batches.return();
    expect(isOpen()).toBe(false);
  }
  await move(records({ id: 1 }, '{broken'), into(db, { batch_size: 1 }));
  expect(isOpen()).toBe(false);
});

test('says that another program has the file, or waits for it', async () => {
  const db = freshDuckdb();
  const script = `require('@duckdb/node-api').DuckDBInstance.create(process.argv[1]).then((db) => { console.log('open'); process.stdin.on('end', () => db.closeSync()).resume(); })`;
  const other = spawn(process.execPath, ['-e', script, db.path], { cwd: ROOT });
  onTestFinished(() => void other.kill());
  await once(other.stdout, 'data');
  const { error } = await move(records({ id: 1 }), into(db, { lock_timeout: 0 }));
  expect(error).toMatchObject({
    message: expect.stringContaining('another program has the file open'),
    detail: expect.stringContaining(`PID ${other.pid}`),
  });
  setTimeout(() => other.stdin.end(), 200);
  await moveAll(records({ id: 1 }), into(db));
  expect(await db.lines('from t')).toEqual(['1']);
});

test('refuses a file that DuckDB would open as a database in memory', async () => {
  const db = freshDuckdb(join(dirname(freshDuckdb().path), 'a.csv'));
  writeFileSync(db.path, 'id\n1\n');
  expect((await move(records({ id: 2 }), into(db))).error.message).toContain('not a DuckDB database');
});

test('traces a query under the names that dbt-ol gives', async () => {
  const db = freshDuckdb();
  await db.sql('create table orders (id int, qty int, price decimal(9,2))');
  const { last } = await fullProject(
    db.use({ query: 'select qty * price as total from Orders where id > ?', params: [1] }),
    into(db, { schema: 'marts' }),
  ).report();
  const namespace = `duckdb://${db.path}`;
  expect(last.outputs).toMatchObject([{ namespace, name: 'shop.marts.t' }]);
  expect(last.outputs[0].facets.columnLineage.fields.total.inputFields).toMatchObject(
    ['qty', 'price'].map((field) => ({ namespace, name: 'shop.main.orders', field })),
  );
});

test('copies a file in, mirrors its tables to another, verifies and repairs them', async () => {
  const ends = {
    source: use('duckdb', { database: 'a.duckdb', tables: ['*'] }),
    sink: use('duckdb', { database: 'b.duckdb' }),
  };
  const here = project(
    { pipeline: ends },
    { 'orders.csv': 'id,price,at\n1,0.10,2024-01-01T00:00:00Z\n2,,\n' },
  );
  const copied = await here.faucet(
    'copy',
    'orders.csv',
    'duckdb:a.duckdb',
    '--mode',
    'upsert',
    '--key',
    'id',
  );
  expect(copied.code, copied.stderr).toBe(0);
  await here.run();
  const target = freshDuckdb(here.path('b.duckdb'));
  const rows = ['1|0.100000000|2024-01-01 00:00:00+00', '2|-|-'];
  await target.sql('update orders set price = 1 where id = 2; insert into orders (id) values (3)');
  const repaired = await here.faucet('verify', '--repair');
  expect(
    await target.lines('select columns(*)::varchar from orders order by 1'),
    repaired.stdout + repaired.stderr,
  ).toEqual(rows);
});

test('scans a file for its views and its personal columns', async () => {
  const here = project();
  await freshDuckdb(
    here.path('a.duckdb'),
  ).sql(`create table people as select 'ann@example.com' as contact, 1 as n;
    create view "as" (who) as select upper(contact) from people`);
  const { stdout, stderr } = await here.faucet('lineage', 'scan', 'duckdb:a.duckdb', '--json');
  expect(JSON.parse(stdout), stderr).toMatchObject({
    views: [{ inputs: [{ name: 'a.main.people' }] }],
    personal: [{ name: 'a.main.people', column: 'contact' }],
    unknowns: [],
  });
});
