import { readdirSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ANY, RowError, TEXT } from '@faucet/core';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { batchOf, create, originsOf, recordsOf, typesOf } from '../support.ts';
import { batchesOf, faultOf, INTEGER, linesOf, MONEY, NUMERIC, texts, values } from './support.ts';

const TOTAL = 'select *, qty * price as total from records';

describe('a computed column is exact, and null for a null', () => {
  const NUMBERS = ['{"qty":3,"price":0.10}', '{"qty":2,"price":null}', '{"qty":2,"price":1.5}'];
  test.each([
    ['a decimal', { qty: INTEGER, price: MONEY }, '3.00'],
    ['an unconstrained numeric', { qty: INTEGER, price: NUMERIC }, '3.0'],
    ['JSON', undefined, '3.0'],
  ])('from %s', async (_, types, last) => {
    expect(await linesOf(TOTAL, NUMBERS, { types })).toEqual([
      '{"qty":3,"price":0.10,"total":0.30}',
      '{"qty":2,"price":null,"total":null}',
      `{"qty":2,"price":1.5,"total":${last}}`,
    ]);
  });

  test('from text, which stays text', async () => {
    const records = [
      { qty: '3', price: '0.10' },
      { qty: '007', price: '' },
    ];
    const batches = await batchesOf(TOTAL, records, { types: texts('qty', 'price') });
    expect(batches.map((batch) => typesOf(batch).total)).toEqual([NUMERIC, NUMERIC]);
    expect(await linesOf(TOTAL, records, { types: texts('qty', 'price') })).toEqual([
      '{"qty":"3","price":"0.10","total":0.30}',
      '{"qty":"007","price":"","total":null}',
    ]);
  });
});

const K = [
  values(
    'k',
    ['id', 'name', 'doc'],
    [
      [1, 'one', { a: [1] }],
      [2, 'two', null],
      [2, 'deux', 3],
    ],
  ),
];

test.each([
  [
    'select a + 1 as b from records',
    ['{"a":9007199254740993}', '{"a":12345678901234567890123}'],
    ['{"b":9007199254740994}', '{"b":12345678901234567890124}'],
  ],
  [
    'select a / 3 as b, a / 100 as c, a * 1e1 as d from records',
    ['{"a":0.30}'],
    ['{"b":0.1,"c":0.003,"d":3}'],
  ],
  ['select a / 3 as b, count(*) as n from records group by a / 3', ['{"a":0.30}'], ['{"b":0.1,"n":1}']],
  [
    'select a * 2 as b from records',
    ['{"a":1e-7}', '{"a":1e300}', '{"a":"0.10"}'],
    ['{"b":0.0000002}', '{"b":2e+300}', '{"b":0.20}'],
  ],
  [
    'select id, note, upper(note) as loud from batch',
    ['{"id":1}', '{"id":2,"note":"x"}'],
    ['{"id":1,"loud":null}', '{"id":2,"note":"x","loud":"X"}'],
  ],
  [
    'select * exclude (a) replace (coalesce(b, 0) as b) from records',
    ['{"a":1,"c":1}', '{"c":2,"b":2}'],
    ['{"c":1,"b":0}', '{"c":2,"b":2}'],
  ],
  [
    'select year(day) as y, day + interval 1 hour as t from records',
    ['{}', '{"day":"2024-02-29T23:00:00.000001"}'],
    ['{"y":null,"t":null}', '{"y":2024,"t":"2024-03-01T00:00:00.000001"}'],
  ],
  [
    "select r.doc->>'a' as a, doc from records r",
    ['{"doc":{"a":"x","n":1.10}}'],
    ['{"a":"x","doc":{"a":"x","n":1.10}}'],
  ],
  [
    'select unnest(tags::varchar[]) as tag, id from records',
    ['{"id":1.0,"tags":["b","a"]}', '{"id":2}'],
    ['{"tag":"b","id":1.0}', '{"tag":"a","id":1.0}'],
  ],
  [
    'with x as (select a as b, a * 2 as a from records where a > 1) select * from x',
    ['{"a":1}', '{"a":2.50}'],
    ['{"b":2.50,"a":5.00}'],
  ],
  [
    'select v, name, doc from records left join k using (id) where v <> 2',
    ['{"id":3,"v":0}', '{"id":1,"v":1.0}'],
    ['{"v":0,"name":null,"doc":null}', '{"v":1.0,"name":"one","doc":{"a":[1]}}'],
  ],
  [
    'select a, b from records r left join lateral (select r.a as b where r.id = 1) on true',
    ['{"id":1,"a":"x"}', '{"id":2,"a":"y"}'],
    ['{"a":"x","b":"x"}', '{"a":"y","b":null}'],
  ],
  [
    'select * from records',
    ['{"a":1,"A":2,"":3,"faucet row 0":4,"rowid":5}'],
    ['{"a":1,"A":2,"":3,"faucet row 0":4,"rowid":5}'],
  ],
  [
    'select g, sum(a) as total, count(*) as n from records group by g order by g',
    ['{"g":"x","a":1}', '{"g":"y"}', '{"g":"x","a":0.25}'],
    ['{"g":"x","total":1.25,"n":2}', '{"g":"y","total":null,"n":1}'],
  ],
  ['select count(*) as n, sum(a) as total from records', [], ['{"n":0,"total":null}']],
  [
    'select distinct * from records order by a::varchar',
    ['{"a":1}', '{"a":"1"}', '{"a":1}'],
    ['{"a":"1"}', '{"a":1}'],
  ],
  [
    'select *, rank() over (order by id desc) as r from records order by r',
    ['{"id":1,"v":1.5}', '{"id":2,"w":null}'],
    ['{"id":2,"w":null,"r":1}', '{"id":1,"v":1.5,"r":2}'],
  ],
  ['select id from records intersect select id from k', ['{"id":1}', '{"id":3}'], ['{"id":1}']],
  [
    'select name, v from k left join records using (id) order by name',
    ['{"id":1,"v":1.0}'],
    ['{"name":"deux","v":null}', '{"name":"one","v":1.0}', '{"name":"two","v":null}'],
  ],
  [
    "select doc.n > 2 as above, (doc->>'n') in (2, 3) as listed, doc.p = 0.1 as same, id > '1.5' as late from records",
    ['{"id":2,"doc":{"n":2.4,"p":0.10}}'],
    ['{"above":true,"listed":false,"same":true,"late":true}'],
  ],
  [
    'select doc.n > 2 as above, count(*) as n from records group by doc.n > 2',
    ['{"doc":{"n":2.4}}'],
    ['{"above":true,"n":1}'],
  ],
  [
    'select median(a) as m, percentile_cont(0.5) within group (order by a) as p from records',
    ['{"a":0.25}', '{"a":0.50}'],
    ['{"m":0.375,"p":0.375}'],
  ],
  [
    'select median(a) over () as m from records',
    ['{"a":0.01}', '{"a":0.02}'],
    ['{"m":0.015}', '{"m":0.015}'],
  ],
])('%s', async (query, records, expected) => {
  for (const size of [1, Infinity])
    expect(await linesOf(query, records, { size, relations: K })).toEqual(expected);
});

test.each([
  ['select max(price) as most, min(code) as code from records', ['{"most":10.0,"code":"007"}']],
  ['select code from records order by price desc', ['{"code":"12"}', '{"code":"007"}']],
  ['select code from records where price < limit_', ['{"code":"007"}']],
  ['select code from records where price = 10', ['{"code":"12"}']],
  ["select code from records where day >= date '2024-01-02'", ['{"code":"12"}']],
  [
    "with x as (select replace(price, '.', '')::int as price from records) select sum(price) as n from x",
    ['{"n":195}'],
  ],
])('text that is spelt as numbers is compared as numbers: %s', async (query, expected) => {
  const records = [
    { code: '007', price: '9.5', limit_: '10', day: '2024-01-01' },
    { code: '12', price: '10.0', limit_: '2', day: '2024-01-02' },
  ];
  expect(await linesOf(query, records, { types: texts('code', 'price', 'limit_', 'day') })).toEqual(expected);
});

test('the clock stands still', async () => {
  const clocks =
    'now(), current_timestamp, localtimestamp, localtime, current_time, current_date, ago(interval 1 day)';
  expect(new Set(await linesOf(`select ${clocks} from records`, [{}, {}, {}], { size: 1 })).size).toBe(1);
});

describe('a fault', () => {
  const PRIVATE = 'private-4111';

  test.each([
    ['select a::int as b from records', 'row 3: sql: a value cannot be converted to its type'],
    ['select a * 2 as b from records', 'row 3, column "a": the query computes with it, and it is neither'],
    ['select if(len(a) > 1, error(a), a) as b from records', 'row 3: sql: DuckDB refused a value'],
  ])('names the row, and quotes the value only in its detail: %s', async (query, message) => {
    const fault = await faultOf(
      query,
      ['1', '2', PRIVATE, '4', PRIVATE].map((a) => ({ a })),
      { types: { a: TEXT } },
    );
    expect(fault).toBeInstanceOf(RowError);
    expect(fault.message).toContain(message);
    expect(fault.message + fault.hint).not.toContain(PRIVATE);
    expect(fault.detail).toContain(PRIVATE);
  });

  test('of a value with another type is that of its row', async () => {
    const fault = await faultOf('select upper(a) from records', [{ a: 'x' }, { a: 1 }]);
    expect([fault instanceof RowError, fault.message]).toEqual([
      true,
      expect.stringMatching(/^row 2: .*upper\(BIGINT\)/),
    ]);
  });

  test.each([
    [
      "select 'é',\n  prise from records",
      'sql names "prise", which its input does not have (line 2, column 3 of the query)',
    ],
    ['select r.prise from records r group by 1', 'sql names "prise"'],
    ['select uper(note) from records', 'uper does not exist'],
    ['select *, price * 2 as price from records', 'two columns named "price"'],
    [
      'select coalesce(sum(price), sum(price * price)) from records',
      'would round a decimal from 4 places to 2',
    ],
    ['select sum(price) from records union all select 0.125', 'would round a decimal from 3 places to 2'],
  ])('of the query shows before any row: %s', async (query, message) => {
    const fault = await faultOf(query, [], { types: { price: MONEY, note: TEXT } });
    expect(fault.message).toContain(message);
  });

  test.each(['select a + 1 from records', 'select sum(a) from records'])(
    'names a number that is too long: %s',
    async (query) => {
      for (const a of [`0.${'3'.repeat(50)}`, '"NaN"'])
        expect((await faultOf(query, [`{"a":${a}}`], { types: { a: NUMERIC } })).message).toContain(
          'row 1, column "a"',
        );
    },
  );

  test('at the end of a whole run fails the run', async () => {
    const fault = await faultOf('select sum(a::int) from records', [{ a: PRIVATE }]);
    expect([fault instanceof RowError, fault.code, fault.message.includes(PRIVATE)]).toEqual([
      false,
      'TRANSFORM_FAILED',
      false,
    ]);
  });
});

test('origins come from the query', async () => {
  const query = `select g as name, sum(a * b) as total, md5(max(e)) as digest, rank() over (order by g) as r
    from records where c > 0 group by g order by 2`;
  const types = { g: TEXT, a: INTEGER, b: INTEGER, c: INTEGER, e: TEXT, unused: ANY };
  const result = (await batchesOf(query, [{ g: 'x', a: 1, b: 2, c: 1, e: 'y' }], { types })).at(-1);
  expect(originsOf(result)).toEqual({
    name: 'g identity',
    total: 'a aggregation, b aggregation',
    digest: 'e aggregation masked',
    r: 'g window',
  });
  expect(result.influences.map(({ kind, column }) => `${kind} ${column}`).sort()).toEqual([
    'filter c',
    'group g',
    'sort a',
    'sort b',
  ]);
  expect(result.untracedBy).toBeUndefined();
});

test('a mask finds the part of an object that a query has renamed', async () => {
  for (const order of ['', 'order by 1']) {
    const [flatten, sql, redact] = await Promise.all([
      create('flatten', {}),
      create('sql', { query: `select user__ssn as s, user__name from records ${order}` }),
      create('redact', { fields: ['user'] }),
    ]);
    let result = await sql.apply(await flatten.apply(batchOf([{ user: { ssn: '1', name: 'a' } }])));
    for await (const batch of sql.finish?.() ?? []) result = batch;
    await sql.close();
    expect(recordsOf(await redact.apply(result))).toEqual([{ s: '***', user__name: '***' }]);
  }
});

test('rows past memory_limit go to files, which closing removes', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'sql-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  vi.stubEnv('TMPDIR', folder);
  const query = 'select id, pad from records order by id desc';
  const step = await create('sql', { query, memory_limit: '64MB', threads: 1 }).finally(vi.unstubAllEnvs);
  const pad = 'x'.repeat(500);
  for (let first = 0; first < 100_000; first += 1000)
    await step.apply(batchOf(Array.from({ length: 1000 }, (_, at) => ({ id: first + at, pad }))));
  const ids = [];
  let spilled = 0;
  for await (const batch of step.finish()) {
    spilled = Math.max(spilled, readdirSync(folder, { recursive: true }).length - 1);
    for (const id of batch.columns[0].cells.values()) ids.push(Number(id.text));
  }
  await step.close();
  expect(ids).toEqual(Array.from({ length: 100_000 }, (_, at) => 99_999 - at));
  expect([spilled > 0, readdirSync(folder)]).toEqual([true, []]);
}, 60_000);
