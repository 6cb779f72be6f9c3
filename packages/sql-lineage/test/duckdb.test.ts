import { afterAll, beforeAll, expect, test } from 'vitest';
import { linesOf, readCases } from '../../../test/support/sql-cases.ts';
import { Database } from '../../duckdb/src/database.ts';
import { traceDuckdbQuery, withoutLiterals } from '../src/index.ts';

const CASES = readCases(new URL('duckdb.txt', import.meta.url));
const TABLES = {
  orders: `select * from (values (1, 1, 10, 'paid', ['a', 'b'], '{"a":1,"paid":2}'::json), (2, 1, 20, 'open', ['open'], '{}'), (3, 2, 5, 'paid', [], '{"a":3}'))
    t(Id, customer_id, amount, status, tags, doc)`,
  customers: `select * from (values (1, 'Ann', 'a@example.com', {'street': 's', 'city': 'c'}, [{'n': 1, 'kind': 'home'}]), (2, 'Bo', 'b@example.com', null, []))
    t(id, name, email, home, phones)`,
  refunds: 'select * from (values (1, 7), (2, 2), (4, 15)) t(id, amount)',
};

let database;
let connection;
let relations;
beforeAll(async () => {
  database = await Database.open(
    { isLockedDown: true, threads: 1, settings: { autoinstall_known_extensions: 'false' } },
    'test',
  );
  connection = await database.connect('test', new AbortController().signal);
  relations = new Map();
  for (const [name, rows] of Object.entries(TABLES)) {
    await connection.run(`create table ${name} as ${rows}`);
    const columns = (await connection.all(`describe ${name}`)).map(({ column_name, column_type }) => ({
      name: column_name,
      type: column_type,
      fields: column_name === 'home' ? ['street', 'city'] : undefined,
    }));
    relations.set(name, { database: 'memory', schema: 'main', name, kind: 'table', columns });
  }
  await connection.run(
    'create macro md5_number(x) as x; create macro total() as (select sum(amount) from refunds)',
  );
});
afterAll(() => database.close());

const trace = (sql) =>
  traceDuckdbQuery(sql, {
    relations: async (names) => names.map(({ name }) => relations.get(name.toLowerCase())),
    ask: async (question) => Object.values((await connection.all(question))[0])[0],
  });

/** Each result column's values, in any order. */
async function resultOf(sql) {
  const [row] = await connection.all(
    `select coalesce(list_sort(list(columns(*)::varchar)), [])::varchar from (${sql})`,
  );
  return Object.values(row);
}

test.for(CASES.map((each) => [each.title, each]))('%s', async ([title, { sql, expected }]) => {
  const names = (await connection.all(`describe ${sql}`)).map(({ column_name }) => column_name);
  const lineage = await trace(sql);
  expect(linesOf(lineage, names, ({ name }) => name)).toEqual(expected);
  expect(lineage.columns?.length).toBe(title.startsWith('tables only') ? undefined : names.length);
  if (lineage.gaps.length > 0) return;

  // DuckDB is the judge: emptying the columns that have no edge to a result column must leave it as it was.
  const before = await resultOf(sql);
  for (const [at, edges] of lineage.columns.entries()) {
    const named = new Set(
      [...edges, ...lineage.dataset].map(({ relation, column }) => `${relation.name}.${column}`),
    );
    await connection.run('begin');
    for (const { name, columns } of relations.values()) {
      const emptied = columns.filter((column) => !named.has(`${name}.${column.name}`));
      if (emptied.length > 0)
        await connection.run(`update ${name} set ${emptied.map((each) => `${each.name} = null`)}`);
    }
    const after = await resultOf(sql);
    await connection.run('rollback');
    expect(after[at]).toBe(before[at]);
  }
});

test('an edge is described by its expression, with no literal', async () => {
  const { columns } =
    await trace(`select 'é' as x, (amount + 1) * id as a, b: -amount, {'k': id, 'CANARY': 2} c,
    r.* replace (md5(id::text) as id) from refunds r`);
  expect(columns.slice(1, 5).map(([{ description }]) => description)).toEqual([
    '(amount + ?) * id',
    'b: -amount',
    '{?: id, ?: ?}',
    'md5(id::text)',
  ]);
  expect(withoutLiterals("from t /* a /* b */ c */ where a = $$x$$ or b = e'\\''", 'duckdb')).toBe(
    'from t where a = ? or b = ?',
  );
});

test.for([
  ["select 'CANARY' from", 'its syntax is not understood'],
  ['select 1; select 2', 'it is not a single SELECT statement'],
  ['pivot orders on status', 'it is not a single SELECT statement'],
  ["from 'CANARY.csv'", 'it reads a file or a table that is not known'],
])('refuses %j', async ([sql, reason]) => {
  await expect(trace(sql)).rejects.toThrow(new RegExp(`^The query cannot be traced: ${reason}$`));
});
