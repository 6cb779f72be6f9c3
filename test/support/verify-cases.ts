import { expect } from 'vitest';

/** Gives the exit code, and each table's result by its bare name. */
export async function verify(app, ...args) {
  const { code, stdout, stderr } = await app.faucet('verify', '--json', ...args);
  if (stdout === '') throw new Error(stderr);
  const { tables } = JSON.parse(stdout);
  const named = tables.map((each) => [each.table?.split('.').at(-1) ?? each.row_id, each]);
  return { code, stdout, first: tables[0], ...Object.fromEntries(named) };
}

export const CLEAN = { missing: 0, extra: 0, different: 0, unverified: [] };

/** For Postgres: a column of each kind, whose values another system spells in another way. */
export const itemsTable = (name, rows) => `
  create table ${name} (id int primary key, label text, amount numeric(12,2), ratio float8, small real, seen timestamptz,
    born date, alarm time, paid boolean, doc jsonb, blob bytea, token uuid, tags int[]);
  insert into ${name} select n, case when n % 3 = 0 then '' else '1.0' end, n * 1.5, n / 7.0, n / 3.0,
    '2024-01-01 00:00:00.00001+02'::timestamptz + n * interval '1 hour', date '2000-02-28' + n, '01:02:03.5', n % 2 = 0,
    jsonb_build_object('b', n, 'aa', 'é	'), int4send(n), md5(n::text)::uuid, array[n, 1]
  from generate_series(1, ${rows}) n`;

const CHANGES = [
  ['label', "'1.00'"],
  ['label', "'1.0 '"],
  ['label', 'null'],
  ['amount', 'amount + 1'],
  ['paid', 'not paid'],
  ['born', 'null'],
  ['doc', 'null'],
];

/** Damages random rows of a copy of `itemsTable`. Verify must find exactly those, and a repair must write only them. */
export async function expectDamageMended(app, { run, table, rows, seed, repair = '--repair' }) {
  let state = seed;
  const random = (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
  const ids = new Set();
  while (ids.size < 9) ids.add(1 + random(rows));
  const examples = [];
  for (const [index, id] of [...ids].entries()) {
    const [column, value] = CHANGES[random(CHANGES.length)];
    const kind = ['missing', 'extra', 'different'][index < 3 ? index : random(3)];
    await run(
      {
        missing: `delete from ${table} where id = ${id}`,
        extra: `insert into ${table} (id) values (${rows + id})`,
        different: `update ${table} set ${column} = ${value} where id = ${id}`,
      }[kind],
    );
    const key = { id: String(kind === 'extra' ? rows + id : id) };
    examples.push(kind === 'different' ? { kind, key, columns: [column] } : { kind, key });
  }
  const count = (kind) => examples.filter((each) => each.kind === kind).length;
  const counts = { missing: count('missing'), extra: count('extra'), different: count('different') };
  const found = await verify(app);
  expect([found.code, found.first]).toMatchObject([
    1,
    { ...counts, status: 'different', pending: 0, unverified: [] },
  ]);
  expect(found.first.examples).toEqual(expect.arrayContaining(examples));
  expect(await verify(app, repair)).toMatchObject({
    first: { status: 'repaired', written: counts.missing + counts.different, deleted: counts.extra },
    code: 0,
  });
  expect((await verify(app)).first).toMatchObject({
    ...CLEAN,
    status: 'equal',
    source_rows: rows,
    target_rows: rows,
  });
}
