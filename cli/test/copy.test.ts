import { expect, test } from 'vitest';
import { project } from '../../test/support/cli.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';
import { configOf } from '../src/commands/copy/config.ts';
import { endOf } from '../src/commands/copy/ends.ts';

const ORDERS = 'id,zip,total,day\n1,007,19.90,2025-01-31\n2,010,,2025-02-01\n';

const ends = (source, target, flags = {}) =>
  configOf(endOf(source, 'source'), endOf(target, 'target'), { inferTypes: true, ...flags }).pipeline;

async function copied(here, ...args) {
  const result = await here.faucet('copy', ...args);
  expect(result.code, result.stderr).toBe(0);
  return result;
}

test.each([
  ['in/Sales Q1 (final).csv.gz', 'sales_q1_final'],
  ['2024-orders.xlsx', '_2024_orders'],
  ['s3://bucket/orders/*.parquet', 'orders'],
  ['drops/orders-*.csv', 'orders'],
  ['https://example.com/Gr%C3%B6%C3%9Fe.csv?sig=abc', 'größe'],
])('%s goes into the table %s', (path, table) => {
  expect(ends(path, 'sqlite:a.db').sink.config.table_name).toBe(table);
});

test('flags say what the hints ask for, on a CSV file from Excel on Windows', async () => {
  const here = project(undefined, {
    'a.csv': Buffer.from('x,y\nname,qty\nZoë,1\n=A1,2\nTotal,3\n', 'latin1'),
  });
  const flags = ['--encoding', 'windows-1252', '--skip-rows', '1', '--skip-footer', '1'];
  expect(await copied(here, 'a.csv', '-', '--to', 'csv', ...flags)).toMatchObject({
    stdout: "name,qty\nZoë,1\n'=A1,2\n",
    stderr: expect.stringContaining('escape_formulas changed 1 value'),
  });
  expect(ends('a.xlsx', '-', { skipFooter: '0' }).source.config.excel).toEqual({ skip_footer: 0 });
  expect(() => ends('a.jsonl', '-', { skipRows: '1' })).toThrow('--skip-rows is for CSV');
});

test('a BigQuery URL gives the project and the dataset', () => {
  const { source, sink } = ends('bigquery://p/raw', 'bigquery://q/mart?location=EU', { table: ['orders'] });
  expect(source.config).toMatchObject({ project_id: 'p', table: 'raw.orders' });
  expect(sink.config).toMatchObject({
    project_id: 'q',
    dataset_id: 'mart',
    table_id: 'orders',
    location: 'EU',
  });
});

test.each([
  'postgres://me:hunter2@db/shop',
  'postgres://me:hun@ter2@db/shop',
  'postgres://db/shop?user=me&password=hunter2',
  'sftp://me:hunter2@host/a.csv',
  'https://hunter2@host/a.csv',
  'https://host/a.csv?x=hunter2',
  'az://box/a.csv?sv=1&sig=hunter2',
])('the config of %s has no secret', (url) => {
  expect(endOf(url, 'source').text).not.toContain('ter2');
});

test.each([
  ['postgres://me:hun/ter2@db/shop', 'a.csv', { table: ['t'] }, /where the password/],
  ['postgres://me:12/ter2@db/shop', 'a.csv', { table: ['t'] }, /where the password/],
  ['oracle://me:hunter2@db/shop', 'a.csv', {}, /"oracle" URL/],
  ['sqlite:a.db', 'a.csv', {}, /nothing says what to read/],
  ['sqlite:a.db', 'a.csv', { table: ['*'] }, /the target is one file/],
  ['sqlite:a.db', 'sqlite:b.db', { query: 'select 1' }, /no name to give/],
  ['a.csv', 'sqlite:b.db', { key: ['id'] }, /goes with --mode upsert/],
  ['a.csv', 'b.csv', { mode: 'upsert' }, /is for a target that is a database/],
  ['-', 'b.csv', {}, /stdin has no extension/],
])('%s to %s with %j is refused', (source, target, flags, message) => {
  expect(() => ends(source, target, flags)).toThrow(message);
});

test('a workbook goes into SQLite, and what was typed stays text', async () => {
  const odd = '${env:HOME} $<name> $${x} 100% *';
  const here = project(undefined, { [`${odd}.csv`]: ORDERS });
  await copied(here, `${odd}.csv`, `${odd}.jsonl`);
  expect(here.records(`${odd}.jsonl`)[0]).toEqual({ id: 1, zip: '007', total: 19.9, day: '2025-01-31' });
  await here.start(['copy', '-', 'book.xlsx', '--from', 'csv'], { input: ORDERS }).done;
  await copied(here, 'book.xlsx', 'sqlite:a.db');
  const { stdout } = await copied(here, 'sqlite:a.db', '-', '--query', 'select id, zip from book');
  expect(stdout).toBe('{"id":1,"zip":"007"}\n{"id":2,"zip":"010"}\n');
});

test("in SQLite, the next day's empty dates are null", async () => {
  const here = project(undefined, { 'a.csv': ORDERS, 'b.csv': 'id,day\n3,\n' });
  await copied(here, 'a.csv', 'sqlite:a.db');
  await copied(here, 'b.csv', 'sqlite:a.db', '--into', 'a', '--mode', 'append');
  const { stdout } = await copied(here, 'sqlite:a.db', '-', '--query', 'select day from a where id > 1');
  expect(stdout).toBe('{"day":"2025-02-01"}\n{"day":null}\n');
});

describeWithPostgres('copy with PostgreSQL', () => {
  const db = useDatabase(`
    create schema app;
    create table app.a (id int primary key); insert into app.a values (1);
    create table app.b (id int primary key); insert into app.b values (2);
    create schema kept; create table kept.b (id int); insert into kept.b values (9)`);

  test('a file goes in and comes out, and rows are touched only with --mode', async () => {
    const here = project(undefined, { 'orders.csv': ORDERS, 'more.csv': 'id,zip\n2,x\n' });
    await copied(here, 'orders.csv', db.url);
    const rows = () =>
      db.query(
        'select id + 0 as id, zip, round(total, 2) as total, day + 1 > day as dated from orders order by 1',
      );
    const loaded = [
      { id: '1', zip: '007', total: '19.90', dated: true },
      { id: '2', zip: '010', total: null, dated: true },
    ];
    expect(await rows()).toEqual(loaded);
    const [again, out] = await Promise.all([
      here.faucet('copy', 'orders.csv', db.url),
      copied(here, db.url, 'out.parquet', '--table', 'orders', '--json'),
    ]);
    expect(again).toMatchObject({ code: 1, stderr: expect.stringMatching(/has rows already.*--mode/s) });
    expect(await rows()).toEqual(loaded);
    expect(JSON.parse(out.stdout).status).toBe('ok');
    const [refused] = await Promise.all([
      here.faucet('copy', 'more.csv', 'out.parquet'),
      copied(here, 'out.parquet', db.url, '--into', 'orders', '--mode', 'overwrite'),
    ]);
    expect(refused.stderr).toContain('out.parquet has rows already');
    expect(await rows()).toEqual(loaded);
  });

  test('many tables go into a folder, and one target with rows stops them all', async () => {
    const here = project();
    const [, refused] = await Promise.all([
      copied(here, db.url, 'out/', '--table', 'app.*', '--to', 'csv'),
      here.faucet('copy', db.url, db.url, '--table', 'app.*', '--into', 'kept.*'),
    ]);
    expect([here.read('out/a.csv'), here.read('out/b.csv')]).toEqual(['id\n1\n', 'id\n2\n']);
    expect((await here.faucet('copy', 'out/a.csv', 'out', '--to', 'parquet')).stderr).toContain('has rows');
    expect(refused.stderr).toMatch(/kept\.b has rows already/);
    expect(await db.query("select id, to_regclass('kept.a') as a from kept.b")).toEqual([{ id: 9, a: null }]);
  });

  test('the saved config runs, and no password is in it or in an event', async () => {
    const password = 'p${env:X}$%* hunter2';
    const user = `${db.name}_reader`;
    await db.query(`create role ${user} login superuser password '${password}'`);
    const url = db.url.replace(/\/\/([^@/]*@)?/, () => `//${user}:${password}@`);
    const here = project();
    const flags = ['--table', 'app.a', '--save', 'a.yaml', '--lineage', 'events.jsonl'];
    const { stderr } = await copied(here, url, 'a.csv', ...flags);
    expect(stderr).toContain('SOURCE_PASSWORD');
    expect(stderr + here.read('a.yaml') + here.read('events.jsonl')).not.toContain('hunter2');
    here.write('a.csv', '');
    const env = { SOURCE_PASSWORD: encodeURIComponent(password) };
    expect((await here.start(['run', 'a.yaml'], { env }).done).code).toBe(0);
    expect(here.read('a.csv')).toBe('id\n1\n');
    await db.query(`drop role ${user}`);
  });
});
