import { configure } from '@faucet/core';
import { expect, test } from 'vitest';
import { definitionOf, toValue } from '../support.ts';
import { values } from './support.ts';

const sql = definitionOf('sql');
const optionsOf = (query) =>
  configure(sql, toValue({ query, relations: [values('k', ['id'], [[1]])] })).options;

test.each([
  'from batch where a > 1;',
  'with x as (select a + 1 as b from records) select b from (from x) y -- a comment',
  'select unnest(tags), (select max(id) from k) from records left join k using (id), range(3)',
  'select * from k right join records r on r.id = k.id where r.id not in (from k order by 1 limit 3)',
  'with records as (select a from records) from records anti join (select distinct id from k) on id = a',
])('works row by row: %s', async (query) => {
  expect(await sql.needsWholeRun(optionsOf(query))).toBeUndefined();
});

test.each([
  ['select count(*) from records', 'has the aggregate count_star'],
  ['select 1 + x.sum() from records', 'has the aggregate sum'],
  ['select geomean(a) from records', 'has the aggregate geomean'],
  ['select a from records group by all', 'has a group by'],
  ['select 1 from records group by ()', 'has a group by'],
  ['from records qualify row_number() over () = 1', 'has a window function'],
  ['select distinct on (a) b from records', 'has a distinct'],
  ['with x as (from records order by a) from x', 'has an order by'],
  ['from (from records offset 1)', 'has a limit'],
  ['from records union all from k', 'has a union'],
  ['from records a join batch b using (id)', 'more than once'],
  ['with x as (from records) from x where a > (select avg(a) from x)', 'more than once'],
  ['from k where id in (select id from records)', 'does not take its rows'],
  ['from k left join records using (id)', 'has a join'],
  ['from records full join k using (id)', 'has a join'],
  ['from k semi join records using (id)', 'has a join'],
  ['from k asof join records r on k.id >= r.id', 'has a join'],
  ['from records positional join k', 'has a join'],
  ['from k a join k b on a.id in (from records)', 'in a subquery'],
  ['from records tablesample 10%', 'takes a sample'],
  ['from records using sample 5', 'takes a sample'],
  ['select #1 from records', 'by their position'],
  ['select to_json(r) from records r', 'whole records'],
  ["select columns('a.*') from records", 'whole records'],
  ['unpivot records on a, b', 'has a pivot'],
])('needs the whole run: %s', async (query, reason) => {
  expect(await sql.needsWholeRun(optionsOf(query))).toContain(reason);
});

test.each([
  ["select 'é',\n  'é' + from records", 'syntax error at or near "from" (line 2, column 9 of the query)'],
  ["select 'é' from recrods", 'there is no table "recrods" (line 1, column 17 of the query)'],
  ['select 1; select 2', 'must be one SELECT'],
  ['-- nothing', 'must be one SELECT'],
  ['delete from records', 'must be one SELECT'],
  ["copy records to 'out.csv'", 'must be one SELECT'],
  ['set threads = 1', 'must be one SELECT'],
  ['describe records', 'must be one SELECT'],
  ["from 'orders.csv'", 'there is no table "orders.csv"'],
  ['from information_schema.tables', 'there is no table'],
  ['from (with duckdb_logs as (select 1) select 1), duckdb_logs', 'there is no table'],
  ["from records, read_text('notes.txt')", 'may not call read_text'],
  ["select (from query('select 1')) from records", 'may not call query'],
  ["select current_setting('temp_directory') from records", 'may not call current_setting'],
  ["select getenv('HOME')", 'may not call getenv'],
  ['select $1 from records', 'takes no parameters'],
  ['select a::numeric from records', 'a cast to numeric would round to 3 places (line 1, column 11'],
])('refuses %s', async (query, message) => {
  expect(await sql.check(optionsOf(query))).toMatchObject([
    { path: ['query'], message: expect.stringContaining(message) },
  ]);
});
