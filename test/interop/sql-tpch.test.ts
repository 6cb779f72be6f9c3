// TPC-H's queries as transforms over CSV files give the rows and the column edges that they give in PostgreSQL.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Numeral, parseJson, valuesEqual } from '@faucet/core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Database } from '../../packages/duckdb/src/database.ts';
import { installPython } from '../../scripts/services/python.ts';
import { use } from '../support/cli.ts';
import { fullProject, here } from '../support/full-lineage.ts';
import { useDatabase } from '../support/postgres.ts';

const TABLES = ['lineitem', 'orders', 'partsupp', 'customer', 'part', 'supplier', 'nation', 'region'];
/** The least at which every query gives rows. */
const SCALE = 0.01;

const database = useDatabase();
const folder = mkdtempSync(join(tmpdir(), 'faucet-tpch-'));
const fileOf = (table, query = '') => join(folder, String(query), `${table}.csv`);
const tablesOf = (query) => TABLES.filter((table) => new RegExp(`\\b${table}\\b`).test(query));
let queries;

beforeAll(async () => {
  const home = await installPython('tpch');
  const extension = readdirSync(home, { recursive: true }).find((path) =>
    path.endsWith('tpch.duckdb_extension'),
  );
  const duckdb = await Database.open({}, 'TPC-H');
  const connection = await duckdb.connect('TPC-H');
  await connection.run(`load '${join(home, extension)}'; call dbgen(sf = ${SCALE})`);
  queries = (await connection.all('select query from tpch_queries() order by query_nr')).map(
    ({ query }) => query,
  );
  const script = [];
  for (const table of TABLES) {
    await connection.run(`copy ${table} to '${fileOf(table)}'`);
    const columns = await connection.all(`describe ${table}`);
    // The order of text must not depend on the server's locale.
    const typed = columns.map(
      (each) => `${each.column_name} ${each.column_type.replace('VARCHAR', 'text collate "C"')}`,
    );
    script.push(`create table ${table} (${typed});`, `\\copy ${table} from '${fileOf(table)}' csv header`);
  }
  // A query's files have only the columns that it names, and the first, since reading the others is most of the cost.
  for (const [index, query] of queries.entries())
    for (const table of tablesOf(query)) {
      const names = (await connection.all(`describe ${table}`)).map((each) => each.column_name);
      const named = names.filter((name, at) => at === 0 || query.includes(name));
      mkdirSync(join(folder, String(index + 1)), { recursive: true });
      await connection.run(`copy (select ${named} from ${table}) to '${fileOf(table, index + 1)}'`);
    }
  await duckdb.close();
  script.push('create index on lineitem (l_partkey); create index on lineitem (l_orderkey); analyze;');
  execFileSync('psql', ['-Xq', '-v', 'ON_ERROR_STOP=1', database.url], { input: script.join('\n') });
}, 600_000);
afterAll(() => rmSync(folder, { recursive: true }));

async function outcomeOf(source, transforms) {
  const made = fullProject(source, use('jsonl', { path: here('out.jsonl') }), { transforms });
  const { error, last, warnings } = await made.report();
  expect([error, warnings]).toEqual([undefined, []]);
  // The two systems name an expression with no alias differently, and each spells a description in its own way.
  const { fields, dataset = [] } = last.outputs[0].facets.columnLineage;
  const edges = [...Object.values(fields).map(({ inputFields }) => inputFields), dataset].map((inputs) =>
    inputs
      .flatMap(({ name, field, transformations }) =>
        transformations.map(
          ({ subtype, masking }) => `${/(\w+)(\.csv)?$/.exec(name)[1]}.${field} ${subtype} ${masking}`,
        ),
      )
      .sort(),
  );
  return { edges, rows: made.lines('out.jsonl').map((line) => [...parseJson(line).values()]) };
}

/** The two round a quotient to different places. */
const QUOTIENTS = { 1: [6, 7, 8], 8: [1], 14: [0], 17: [0] };
const isNear = (one, other) =>
  one instanceof Numeral && Math.abs(one.text - other.text) <= 1e-16 + 1e-15 * Math.abs(one.text);

test.each(Array.from({ length: 22 }, (_, index) => index + 1))('query %i', async (number) => {
  const query = queries[number - 1].trim().replace(/;$/, '');
  const [main, ...others] = tablesOf(query);
  const csv = (table) => use('csv', { path: fileOf(table, number), infer_types: true });
  const step = use('sql', {
    query: `with ${main} as (select * from records)${/^with/i.test(query) ? `,${query.slice(4)}` : ` ${query}`}`,
    relations: others.map((name) => ({ name, source: csv(name) })),
  });
  const expected = await outcomeOf(use('postgres', { connection_url: database.url, query }), []);
  const { edges, rows } = await outcomeOf(csv(main), [step]);
  expect(edges).toEqual(expected.edges);
  expect(rows.length).toBe(expected.rows.length);
  expect(Math.min(rows.length, edges.flat().length)).toBeGreaterThan(0);
  const differing = rows.filter((row, at) =>
    row.some((value, column) => {
      const other = expected.rows[at][column];
      return !(valuesEqual(value, other) || (QUOTIENTS[number]?.includes(column) && isNear(value, other)));
    }),
  );
  expect(differing).toEqual([]);
});
