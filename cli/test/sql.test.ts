import { mkdirSync } from 'node:fs';
import { FaucetError } from '@faucet/core';
import { expect, onTestFinished, test, vi } from 'vitest';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { fullProject, here, namesOf, tagsOf, tracesOf } from '../../test/support/full-lineage.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

const files = {
  'in.csv': 'email,qty,price\nada@example.com,3,0.10\nbo@example.com,many,2\ncy@example.com,1,\n',
};
const csv = use('csv', { path: here('in.csv') });
const out = use('jsonl', { path: here('out.jsonl') });
const sql = (query, more) => use('sql', { query, ...more });
const withBlocks = (config, blocks) => ({ ...config, pipeline: { ...config.pipeline, ...blocks } });
const dlq = { sink: use('jsonl', { path: 'letters.jsonl' }) };

test('a row that fails becomes a dead letter, and is replayed once the query is mended', async () => {
  const sink = use('jsonl', { path: 'out.jsonl', append: true });
  const config = (query) => withBlocks(pipeline(csv, sink, { transforms: [sql(query)] }), { dlq });
  const made = project(config('select qty * price as total from records'), files);
  await made.faucet('run');
  expect(made.lines('out.jsonl')).toEqual(['{"total":0.30}', '{"total":null}']);
  expect(made.records('letters.jsonl')).toMatchObject([{ payload: { qty: 'many' } }]);

  made.configure(config('select count(*) as total from records'));
  expect((await made.faucet('dlq', 'replay', '--from', 'letters.jsonl')).stderr).toContain(
    'a replay has only those that failed',
  );
  made.configure(config('select coalesce(try_cast(qty as int), 0) * price as total from records'));
  expect((await made.faucet('dlq', 'replay', '--from', 'letters.jsonl')).code).toBe(0);
  expect(made.lines('out.jsonl').slice(2)).toEqual(['{"total":0}']);
});

const total = sql('select sum(qty) as total from records');
const castQty = (more) => use('cast', { fields: { qty: 'int' }, ...more });

test.each([
  ['the query', '3\nmany', [total]],
  ['a step before it', '3\nmany', [castQty(), total]],
  ['a step between two', '3\nmany', [sql('select distinct qty from records'), castQty(), total]],
  ['the parser', '3\n4,5', [total]],
])('a row that fails in %s is not left out of an aggregate, also with a dlq', async (_, rows, transforms) => {
  const made = project(withBlocks(pipeline(csv, out, { transforms }), { dlq }), {
    'in.csv': `qty\n${rows}\n`,
  });
  const { code, stderr } = await made.faucet('run');
  expect([code, made.exists('out.jsonl'), stderr]).toEqual([
    1,
    false,
    expect.stringContaining('cannot take this row'),
  ]);
});

test('a cast may say what becomes of a bad value, and a row of the result may be a dead letter', async () => {
  const config = (...transforms) => withBlocks(pipeline(csv, out, { transforms }), { dlq });
  const made = project(config(castQty({ on_error: 'null' }), total), files);
  await made.run();
  expect(made.lines('out.jsonl')).toEqual(['{"total":4}']);
  made.configure(config(sql('select qty from records order by email'), castQty()));
  await made.faucet('run');
  expect([made.lines('out.jsonl'), made.records('letters.jsonl').length]).toEqual([
    ['{"qty":3}', '{"qty":1}'],
    1,
  ]);
});

test('rows keep their order and their lines, although a query gets several batches at once', async () => {
  const ids = Array.from({ length: 5000 }, (_, at) => at);
  const text = `id,price\n${ids.map((id) => `${id},${['1', '1.5', '0.25'][id % 3]}\n`).join('')}`;
  const made = fullProject(csv, out, {
    transforms: [sql('select id, price * 2 as twice from records where id % 7 > 0')],
    files: { 'in.csv': text },
  });
  expect((await made.report()).error).toBeUndefined();
  expect(made.lines('out.jsonl')).toEqual(
    ids.filter((id) => id % 7).map((id) => `{"id":"${id}","twice":${['2', '3.0', '0.50'][id % 3]}}`),
  );
  made.write('in.csv', text.replace('\n4321,', '\nx,'));
  expect((await made.report()).error.message).toContain('in.csv line 4323, column "id"');
});

test('validate finds a syntax error and doctor an unknown column, each with its place', async () => {
  const made = project(pipeline(csv, out, { transforms: [sql('select qty,\n  from records where')] }), files);
  expect((await made.faucet('validate')).stderr).toMatch(/faucet.yaml:\d+:\d+.*query.*syntax error/);
  made.configure(pipeline(csv, out, { transforms: [sql('select qty,\n  prise from records')] }));
  const { code, stdout } = await made.faucet('doctor');
  expect(code).not.toBe(0);
  expect(stdout).toMatch(
    /"prise", which its input does not have \(line 2, column 3 of the query\).*Did you mean "price"/s,
  );
});

test('a misspelt field of JSON records fails the run, and a rare one does not', async () => {
  const outcome = async (query) => {
    const source = use('jsonl', { path: here('in.jsonl') });
    const made = fullProject(source, out, {
      transforms: [sql(query)],
      files: { 'in.jsonl': '{"price":1}\n' },
    });
    const { error, warnings } = await made.report();
    return [error?.message, made.exists('out.jsonl'), warnings.length];
  };
  const fault = 'transform 1 (sql) names "prise", which no record had';
  expect(await outcome('select prise * 2 as p from records')).toEqual([fault, false, 0]);
  expect(await outcome('select sum(prise) as p from records')).toEqual([fault, false, 0]);
  expect(await outcome('select price - coalesce(discount, 0) as p from records')).toEqual([
    undefined,
    true,
    1,
  ]);
});

test('edges and tags follow the query, in a run and in an export, and a tagged value stays out of errors', async () => {
  const source = { ...csv, dataset: { columns: { email: { tags: { pii: 'true' } } } } };
  const relations = [{ name: 'k', source: use('csv', { path: here('k.csv') }) }];
  const query = `select lower(email) as who, md5(email) as id, max(tier) as tier
    from records join k using (qty) group by email`;
  const made = fullProject(source, out, {
    transforms: [sql(query, { relations })],
    files: { ...files, 'k.csv': 'qty,tier\n3,gold\n' },
  });
  const { last } = await made.report();
  for (const event of [last, (await made.forecast({ offline: true })).jobs[0]]) {
    expect(namesOf(event.inputs)).toEqual([made.path('in.csv'), made.path('k.csv')]);
    expect(tracesOf(event)).toEqual({
      who: 'in.email TRANSFORMATION (lower(email))',
      id: 'in.email TRANSFORMATION masking (md5(email))',
      tier: 'k.tier AGGREGATION (max(tier))',
      '*': 'in.email GROUP_BY, in.qty JOIN, k.qty JOIN',
    });
    expect(tagsOf(event.outputs[0])).toEqual(['who pii=true']);
  }
  const failed = await fullProject(source, out, {
    transforms: [sql('select email::int from records')],
    files,
  }).report();
  expect(failed.error.detail).toContain('withheld');
  expect(failed.text).not.toContain('ada@');
});

test('a cancelled run stops its query, and leaves no files', async () => {
  const endless = sql('select sum(hash(i, qty)) from records, range(1000000000000) t(i)', { threads: 1 });
  const made = fullProject(csv, out, { transforms: [endless], files });
  mkdirSync(made.path('tmp'));
  vi.stubEnv('TMPDIR', made.path('tmp'));
  const cancel = new AbortController();
  const reason = new FaucetError('CANCELLED', 'cancelled');
  let folders;
  const stop = () => {
    folders = made.list('tmp');
    cancel.abort(reason);
  };
  const observer = () => ({
    read: ({ rowCount }) => void (rowCount > 0 && setTimeout(stop, 1000)),
    ended() {},
  });
  const { error } = await made
    .report({ signal: cancel.signal, observers: [observer] })
    .finally(vi.unstubAllEnvs);
  expect([error.code, folders.length]).toEqual(['CANCELLED', 1]);
  expect([made.exists('out.jsonl'), made.list('tmp')]).toEqual([false, []]);
});

describeWithPostgres('in PostgreSQL', () => {
  const database = useDatabase(`
    create table orders (id int primary key, qty bigint, price numeric, at timestamptz, doc jsonb, tags text[], raw bytea);
    insert into orders values
      (1, 3, 0.10, '2024-01-01 00:00:00.000001Z', '{"a": 1.10}', '{a,b}', '\\x00ff'),
      (2, 9007199254740993, 1.5, null, null, '{}', ''), (3, null, 2, 'infinity', '"x"', null, null);
    create schema copies`);
  const connection_url = database.url;
  const into = (more) => use('postgres', { connection_url, ...more });
  const TOTAL = 'select *, qty * price as total from records';

  test.each([TOTAL, `${TOTAL} order by id`])(
    'a table gets the values that PostgreSQL computes: %s',
    async (query) => {
      await database.query('drop table if exists totals');
      const sink = into({ table_name: 'totals', column_mapping: 'auto_map', write_mode: 'overwrite' });
      const made = fullProject(use('postgres', { connection_url, table: 'orders' }), sink, {
        transforms: [sql(query)],
      });
      expect((await made.report()).error).toBeUndefined();
      expect(
        await database.query(
          '(table totals except select *, qty * price from orders) union all (select *, qty * price from orders except table totals)',
        ),
      ).toEqual([]);
      expect((await made.faucet('verify')).code).toBe(0);
    },
  );

  test('verify leaves out what a query takes from the clock, and compares the rest', async () => {
    const sink = into({ table_name: 'stamped', column_mapping: 'auto_map', write_mode: 'overwrite' });
    const source = use('postgres', { connection_url, table: 'orders' });
    const config = (more = '') =>
      pipeline(source, sink, {
        transforms: [sql(`select id, price / 3 as third, now() as seen from records ${more}`)],
      });
    const made = project(config());
    await made.faucet('run');
    const { code, stdout } = await made.faucet('verify');
    expect([code, stdout]).toEqual([0, expect.stringContaining('seen')]);
    await database.query('update stamped set third = 1');
    expect((await made.faucet('verify')).code).not.toBe(0);
    made.configure(config('order by id'));
    expect((await made.faucet('verify')).stdout).toContain('depends on the clock');
  });

  test('an incremental source takes a query that works row by row, and no other', async () => {
    const source = use('postgres', { connection_url, table: 'orders', incremental: { cursor_field: 'id' } });
    const sink = use('jsonl', { path: 'out.jsonl', append: true });
    const state = use('file', { path: 'state' });
    const config = (query) => withBlocks(pipeline(source, sink, { transforms: [sql(query)] }), { state });
    const made = project(config('select id, qty * price as total from records'));
    for (let run = 0; run < 2; run++) expect((await made.faucet('run')).code).toBe(0);
    expect(made.lines('out.jsonl')).toEqual([
      '{"id":1,"total":0.30}',
      '{"id":2,"total":13510798882111489.5}',
      '{"id":3,"total":null}',
    ]);
    made.configure(config('select distinct qty from records'));
    expect((await made.faucet('validate')).stderr).toContain(
      'has a distinct, so it needs all rows, and an incremental source',
    );
  });

  test('a change log takes a query that works row by row, and no other', async () => {
    await database.query(`create table items (id int primary key, price numeric); create schema live;
      insert into items values (1, 0.10), (2, 2), (3, 3)`);
    const source = use('postgres', { connection_url, tables: ['public.items'], changes: 'log' });
    const mirrorWith = (query, name = 'live') =>
      fullProject(source, into({ schema: 'live' }), { transforms: [sql(query)], name });
    const made = mirrorWith('select id, price * 3 as total from records where price < 5');
    onTestFinished(() =>
      database.query(
        'select pg_drop_replication_slot(slot_name) from pg_replication_slots where database = current_database()',
      ),
    );
    expect((await made.report()).error).toBeUndefined();
    await database.query(
      'update items set price = 9 where id = 2; delete from items where id = 3; insert into items values (4, 1.5)',
    );
    expect((await made.report()).error).toBeUndefined();
    expect(await database.query('select * from live.items order by id')).toEqual([
      { id: 1, total: '0.30' },
      { id: 4, total: '4.5' },
    ]);
    await expect(mirrorWith('select max(id) as id from records').report()).rejects.toThrow(
      'a change log gives only changes',
    );
    expect(
      (await mirrorWith('select id, unnest([1, 2]) as n from records', 'other').report()).error.message,
    ).toContain('several rows of one');
  });

  test("a mirror keeps a table's key through a query, or aggregates its snapshot", async () => {
    const mirrored = async (query) => {
      await database.query('drop table if exists copies.orders');
      const source = use('postgres', { connection_url, tables: ['public.orders'] });
      const made = fullProject(source, into({ schema: 'copies' }), { transforms: [sql(query)] });
      expect((await made.report()).error).toBeUndefined();
      const keys = await database.value(
        "select count(*)::int from pg_index where indrelid = 'copies.orders'::regclass",
      );
      return [keys, await database.query('select * from copies.orders order by 1')];
    };
    expect(await mirrored('select id as n, price * 2 as twice from records where id = 1')).toEqual([
      1,
      [{ n: 1, twice: '0.20' }],
    ]);
    expect(await mirrored('select sum(price) as total from records')).toEqual([0, [{ total: '3.60' }]]);
  });
});

test.each([
  [
    { partition: { kind: 'integer', bounds: 'inclusive', from: 1, to: 4, chunk_size: 2 } },
    'each partition has only its own',
  ],
  [{ parent: 'first' }, "each parent record's run has only its own"],
])('a query of the whole run is refused with %j', async (more, reason) => {
  const part = more.parent ? '${first.qty}' : '${partition.start}-${partition.end}';
  const second = {
    id: 'second',
    ...more,
    source: { config: { path: `in-${part}.csv` } },
    sink: { config: { path: `out-${part}.jsonl` } },
    transforms: [sql('select count(*) as n from records')],
  };
  const made = project({ ...pipeline(csv, out), matrix: [{ id: 'first' }, second] }, files);
  expect((await made.faucet('run')).stderr).toContain(`so it needs all rows, and ${reason}`);
  expect(made.exists('out.jsonl')).toBe(false);
});
