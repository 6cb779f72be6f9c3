import { RowError } from '@faucet/core';
import { expect, test } from 'vitest';
import { typesOf } from '../support.ts';
import { batchesOf, faultOf, linesOf, NUMERIC, texts, values } from './support.ts';

const relations = [values('k', ['a', 'name'], [[2, 'two']])];
const valuesOf = async (...given) =>
  (await linesOf(...given)).map((line) => line.replace(/(?<=[{,])"(\\.|[^"\\])+":|[{}]/g, '')).join(' ');

const PRICES = ['1.50', '0.25', '10', '1.5', '2.100', '-3.0', 'null'].map((a) => `{"a":${a}}`);

test.each([
  [
    'select a / 3, a / 3 + 0.2, -2 / 3, a::double / 4, 7 // 2 from records',
    ['{"a":0.30}'],
    '0.1,0.3,-0.6666666666666667,0.075,3',
  ],
  [
    'select a / 1, a / (a / 3) / 2, a / b from records',
    ['{"a":90071992547409.93}'],
    '90071992547409.93,1.5,null',
  ],
  [
    'select a / 10, round(b / 1, 2) from records',
    ['{"a":9007199254740993,"b":1.005}'],
    '900719925474099.3,1.01',
  ],
  [
    'select avg(a), avg(a) filter (a > 1), avg(distinct a) * 2 from records',
    ['{"a":0.1}', '{"a":0.2}', '{}'],
    '0.15,null,0.3',
  ],
  [
    'select avg(a), avg(make_date(2024, 1, b)) from records',
    ['{"a":9007199254740993,"b":1}', '{"a":9007199254740994,"b":3}'],
    '9007199254740993.5,"2024-01-02T00:00:00"',
  ],
  ["select a / 3 from records, range(1), json_each('[1]'), unnest([1])", ['{"a":0.30}'], '0.1'],
  ['select a / avg(a) over () from records order by a', ['{"a":10000000}', '{"a":30000000}'], '0.5 1.5'],
  ['select if(b = 0, 0, a / b), a / nullif(b, 0) from records', ['{"a":1,"b":0}'], '0,null'],
  ['select a from records where b <> 0 and a / b > 1', ['{"a":1,"b":0}', '{"a":4,"b":2}'], '4'],
  [
    "select doc->>'a', doc.n from records",
    ['{"doc":{"a":0.25,"b":0.12345678901234567890,"n":12345678901234567890123}}'],
    '"0.25",12345678901234567890123',
  ],
  [
    'select *, a * 2 as b from records order by 2 desc',
    ['{"a":1.5}', '{"a":0.25}', '{}'],
    '1.5,3.00 0.25,0.50 null',
  ],
  ['select a, a * 2 from records order by all', ['{"a":1.5}', '{"a":0.25}'], '0.25,0.50 1.5,3.00'],
  [
    'with x as (select a as b from records where a >= (select min(a) from records)) select b from x order by b',
    ['{"a":1.5}', '{"a":0.25}'],
    '0.25 1.5',
  ],
  [
    'select a, count(*) from records group by a order by a desc',
    PRICES,
    '10,1 2.100,1 1.5,2 0.25,1 -3.0,1 null,1',
  ],
  ['select distinct a from records where a > 2 order by 1', PRICES, '2.100 10'],
  [
    'select a from records where a > 9 union select b from records where b > 0 order by 1',
    [...PRICES, '{"b":0.5}'],
    '0.5 10',
  ],
  ['select x.a, y.a as b, y.a + 0 from records x join records y on x.a = y.a * 40', PRICES, '10,0.25,0.250'],
  [
    "from records pivot (avg(a) for k in ('x', 'y', 'z'))",
    [
      '{"k":"x","a":0.1}',
      '{"k":"x","a":0.2}',
      '{"k":"x"}',
      '{"k":"y","a":-9007199254740993}',
      '{"k":"y","a":-2}',
    ],
    '0.15,-4503599627370497.5,null',
  ],
  [
    `select "1_avg(a)" / 3, "1_m" from records pivot (avg(a), avg(a::double) as m for k in (${Array.from({ length: 30 }, (_, at) => at)}))`,
    ['{"k":1,"a":0.1}', '{"k":1,"a":0.2}'],
    '0.05,0.15000000000000002',
  ],
  [
    'from (select a / 4 as a, 1 as k from records) pivot (avg(a) for k in (1))',
    ['{"a":1}', '{"a":1}', '{"a":0}'],
    '0.1666666666666667',
  ],
])('%s', async (query, records, expected) => {
  expect(await valuesOf(query, records)).toBe(expected);
});

const CELLS = [
  ['10', '9'],
  ['1.10', '2'],
  ['1.1', '1e-05'],
  [' 9', '10'],
].map(([a, b]) => ({ a, b }));

test.each([
  ['select a from records order by a, b', '"1.1" "1.10" " 9" "10"'],
  ["select b || '!' from records order by b desc", '"10!" "9!" "2!" "1e-05!"'],
  ['select a, count(*) from records group by a order by 1', '"1.1",1 "1.10",1 " 9",1 "10",1'],
  ['select distinct b as c from records order by all', '"1e-05" "2" "9" "10"'],
  ['select * from records order by 2 limit 2', '"1.1","1e-05" "1.10","2"'],
  ['select max(b), max(length(b)) from records', '"10",5'],
  ['select a || b from records where a < b', '"1.102" " 910"'],
  ['select greatest(a, b) || least(a, b) from records where length(b) = 1', '"109" "21.10"'],
  ["with x as (select 'v' || b as b from records) select max(b) from x", '"v9"'],
  ['select a from records where a < b group by a order by a', '1.1 9'],
  ['select b from records order by b::varchar', '"10" "1e-05" "2" "9"'],
  ['select nullif(a, n) from records, (select 1 as n) where length(b) = 1', '"10" "1.10"'],
  [
    'select nullif(a, 1), nullif(a, 10) from records where length(a) = 4 or length(b) = 1',
    '"10",null "1.10","1.10"',
  ],
])('text stays as it is spelt, and is ordered as numbers: %s', async (query, expected) => {
  expect(await valuesOf(query, CELLS, { types: texts('a', 'b') })).toBe(expected);
});

test('a quotient of text is declared as a decimal', async () => {
  for (const query of ['select a / b as q from records', 'select avg(a) as q from records']) {
    const batches = await batchesOf(query, CELLS.slice(0, 1), { types: texts('a', 'b') });
    expect([typesOf(batches[0]).q, typesOf(batches.at(-1)).q]).toEqual([NUMERIC, NUMERIC]);
  }
});

const LONG = '{"p":0.12345678901234567890}';

test.each([
  ['select 1 / a from records', '{"a":0}', 'division by zero'],
  ['select 1e0 / a from records', '{"a":0}', 'division by zero'],
  ['select 1 % a from records', '{"a":0}', 'division by zero'],
  ['select name from records join k using (a)', '{"a":"1.6"}', 'would round text'],
  ["select a->>'p' from records", `{"a":${LONG}}`, 'would lose digits'],
  ['with x as (select a as b from records) select b.p from x', `{"a":${LONG}}`, 'would lose digits'],
  ["select json_extract(a, '$.p') from records", JSON.stringify({ a: LONG }), 'would lose digits'],
  ['select a::decimal(38, 20)[] from records', '{"a":[0.12345678901234567890]}', 'would lose digits'],
])('fails the row, with a cure: %s', async (query, record, message) => {
  const fault = await faultOf(query, [record], { relations });
  expect([fault.message, fault instanceof RowError, fault.hint]).toEqual([
    expect.stringContaining(message),
    true,
    expect.any(String),
  ]);
});

test('USING joins text to the number that it spells', async () => {
  const records = [{ a: '2' }, { a: '3' }];
  expect(await valuesOf('select a, name from records join k using (a)', records, { relations })).toBe(
    '"2","two"',
  );
});

const MIXED = [9, 10, 'none'].map((a, b) => ({ a, b }));

test.each([
  'select max(a) from records',
  'select * from records order by all',
  'select * from records order by 1',
  'select b from (select * from records order by all limit 1)',
  'select a from records union all select a from records order by all',
  'select a::varchar as c from records order by a',
])('numbers among other JSON values are not ordered as text: %s', async (query) => {
  expect((await faultOf(query, MIXED)).message).toContain('"a", which has values of several types');
});

test.each([
  ['select * from records order by 2 desc', '"none",2 10,1 9,0'],
  ['select * replace (try_cast(a as int) as a) from records order by all', '9,0 10,1 null,2'],
  ['select try_cast(a as int) as a from records order by a', '9 10 null'],
])('mixed values may be beside what is ordered, or cast: %s', async (query, expected) => {
  expect(await valuesOf(query, MIXED)).toBe(expected);
});
