import { readdirSync, readFileSync } from 'node:fs';
import { FaucetError } from '@faucet/core';
import { describe, expect, test } from 'vitest';
import { postgresCatalog } from '../../packages/connectors/src/postgres/catalog/sql-catalog.ts';
import { tracePostgres } from '../../packages/sql-lineage/src/index.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';
import { linesOf, readCases } from '../../test/support/sql-cases.ts';

const FIXTURES = new URL('sql-lineage/', import.meta.url);
const CASES = readdirSync(FIXTURES)
  .filter((file) => file.endsWith('.txt'))
  .flatMap((file) => readCases(new URL(file, FIXTURES)));

const nameOf = ({ schema, name }) => (schema === 'public' ? name : `${schema}.${name}`);
const sortedSet = (items) => [...new Set(items)].sort();
const catalogOn = (client) =>
  postgresCatalog(async (text, values) => (await client.query(text, values)).rows);

/** The result's column names, and what pg_depend records for a view of the query. */
async function accordingToPostgres(client, sql) {
  const { fields } = await client.query(`select * from (${sql.replace(/;$/, '')}\n) query limit 0`);
  const columns = fields.length === 0 ? '' : `(${fields.map((_, index) => `c${index}`)})`;
  await client.query(`create temp view probe ${columns} as ${sql}`);
  const { rows } = await client.query(`
    select n.nspname as schema, c.relname as name, a.attname as column
    from pg_rewrite rule
    join pg_depend d on d.classid = 'pg_rewrite'::regclass and d.objid = rule.oid and d.refclassid = 'pg_class'::regclass
    join pg_class c on c.oid = d.refobjid and c.oid <> rule.ev_class and c.relkind <> 'c'
    join pg_namespace n on n.oid = c.relnamespace
    left join pg_attribute a on a.attrelid = c.oid and a.attnum = d.refobjsubid and a.attnum > 0
    where rule.ev_class = 'probe'::regclass`);
  return {
    names: fields.map((field) => field.name),
    relations: sortedSet(rows.map(nameOf)),
    columns: sortedSet(rows.filter((row) => row.column).map((row) => `${nameOf(row)}.${row.column}`)),
  };
}

describeWithPostgres('SQL lineage against a live catalog', () => {
  const db = useDatabase(readFileSync(new URL('schema.sql', FIXTURES), 'utf8'));
  const catalog = postgresCatalog(db.query);
  const trace = (sql) => tracePostgres(sql, catalog);

  test('there are at least 100 cases', () => {
    expect(new Set(CASES.map((each) => each.sql)).size).toBeGreaterThanOrEqual(100);
  });

  test.for(CASES.map((each) => [each.title, each]))('%s', async ([title, { sql, expected }]) => {
    const postgres = await accordingToPostgres(await db.connect(), sql);
    const lineage = await trace(sql);
    expect(linesOf(lineage, postgres.names, nameOf)).toEqual(expected);
    expect(lineage.columns).toHaveLength(postgres.names.length);

    const edges = [...lineage.columns.flat(), ...lineage.dataset];
    for (const { relation, type, subtype } of edges) {
      expect(lineage.relations).toContain(relation);
      expect(type).toBe(/IDENTITY|TRANSFORMATION|AGGREGATION/.test(subtype) ? 'DIRECT' : 'INDIRECT');
    }

    const relations = lineage.relations.map(nameOf).sort();
    const columns = sortedSet(edges.map((edge) => `${nameOf(edge.relation)}.${edge.column}`));
    if (title.endsWith('[projects away]')) {
      expect(postgres.relations).toEqual(expect.arrayContaining(relations));
      expect(postgres.columns).toEqual(expect.arrayContaining(columns));
      expect(columns.length).toBeLessThan(postgres.columns.length);
    } else if (title.endsWith('[reads more]')) {
      // For a view pg_depend does not look into functions or generated columns.
      expect(relations).toEqual(expect.arrayContaining(postgres.relations));
      expect(columns).toEqual(expect.arrayContaining(postgres.columns));
    } else {
      expect(relations).toEqual(postgres.relations);
      // For a whole-row reference pg_depend records the table alone, so it cannot vouch for the columns.
      expect(postgres.columns).toEqual(title.endsWith('[whole row]') ? [] : columns);
    }
  });

  describe('the catalog', () => {
    test('describes a table', async () => {
      expect((await trace('select sku from stock')).relations).toEqual([
        {
          database: db.name,
          schema: 'public',
          name: 'stock',
          kind: 'table',
          description: 'What is on the shelves.',
          columns: [
            { name: 'sku', type: 'text' },
            { name: 'qty', type: 'integer', description: 'Units.' },
          ],
        },
      ]);
    });

    test('gives definitions of views that can be traced in turn', async () => {
      const [paid, totals, system] = (await trace('select from paid, totals, pg_tables')).relations;
      expect([paid.kind, totals.kind, system.kind]).toEqual(['view', 'view', 'view']);
      expect(paid.columns[1].type).toBe('numeric(10,2)');
      expect(system.definition).toBeUndefined();
      expect(linesOf(await trace(totals.definition), ['customer_id', 'total'], nameOf)).toEqual([
        'customer_id <- orders.customer_id IDENTITY',
        'total <- orders.amount AGGREGATION',
        'GROUP_BY orders.customer_id',
      ]);
    });

    test('lists the tables that share rows with a partitioned one', async () => {
      const { relations } = await trace('select from events, events_2024, events_2024_rest, interns');
      expect(
        relations.map((each) => each.relatives.map(({ name, lacks = [] }) => [name, ...lacks].join(' -'))),
      ).toEqual([
        ['events_2024', 'events_2024_rest'],
        ['events', 'events_2024_rest'],
        ['events', 'events_2024'],
        ['people -school'],
      ]);
    });

    test('takes a foreign table for a table', async () => {
      const { relations } = await trace('table remote');
      expect(relations).toMatchObject([{ kind: 'table', columns: [{ name: 'code' }] }]);
    });

    test('follows the search_path, with temporary tables first', async () => {
      const client = await db.connect();
      await client.query('set search_path = archive, public; create temp table prices (cost int)');
      const sql = `select from stock, staff, prices, pg_temp.prices p, ${db.name}.public.stock s`;
      const { relations } = await tracePostgres(sql, catalogOn(client));
      expect(relations.map(nameOf)).toEqual(['archive.stock', 'staff', 'pg_temp.prices', 'stock']);
    });

    test('takes any name as data, and leaves a transaction usable', async () => {
      const client = await db.connect();
      await client.query('begin; set local role pg_monitor');
      const names = [
        { name: `x'"; {a,b} \\ NULL` },
        { database: 'elsewhere', schema: 'public', name: 'stock' },
        { name: 'customers_pkey' },
        { schema: 'archive', name: 'returns' },
      ];
      const found = await catalogOn(client).relations(names);
      expect(found.map((each) => each?.name)).toEqual([undefined, undefined, undefined, 'returns']);
      expect((await client.query('select 1 as one')).rows).toEqual([{ one: 1 }]);
    });

    test('is asked once for each kind of name that matters', async () => {
      let trips = 0;
      const counting = postgresCatalog((text, values) => {
        trips++;
        return db.query(text, values);
      });
      await tracePostgres('select qty from stock, prices, staff', counting);
      expect(trips).toBe(1);
      await tracePostgres('select md5(status), lower(t::text) from orders, staff, unnest(tags) t', counting);
      expect(trips).toBe(4);
    });

    test("is enough to trace each of PostgreSQL's own views", async () => {
      const views = await db.query(`
        select c.relname, c.relnatts, pg_get_viewdef(c.oid) as sql from pg_class c
        where relkind = 'v' and relnamespace::regnamespace::text in ('pg_catalog', 'information_schema')`);
      expect(views.length).toBeGreaterThan(100);
      const failures = [];
      for (const { relname, relnatts, sql } of views) {
        const outcome = await trace(sql).then(({ columns }) => columns.length, String);
        if (outcome !== relnatts) failures.push(`${relname}: ${outcome}`);
      }
      expect(failures).toEqual([]);
    });
  });

  test.for([
    ["select 'CANARY' 'CANARY' from", 'its syntax is not understood'],
    ["select 'CANARY", 'its syntax is not understood'],
    ['', 'its syntax is not understood'],
    ['-- CANARY', 'it is not a single SELECT statement'],
    ['select 1; select 2', 'it is not a single SELECT statement'],
    ['delete from stock returning sku', 'it is not a single SELECT statement'],
    ['with d as (delete from stock) select 1', 'it uses syntax that is not traced (DeleteStmt)'],
    ['select sku into copy from stock', 'it uses syntax that is not traced (intoClause)'],
    [
      "select * from xmltable('/CANARY' passing '' columns a int)",
      'it uses syntax that is not traced (RangeTableFunc)',
    ],
    ["select * from missing where a = 'CANARY'", 'there is no table or view "missing"'],
    ['select * from returns', 'there is no table or view "returns"'],
    ['select "SKU" from stock', 'there is no column "SKU"'],
    ['select sku from stock, prices', 'the column name "sku" is ambiguous'],
    ['select stock.qty from stock, archive.stock', 'the table name "stock" is ambiguous'],
    ['select stock.sku from stock s', '"stock" is not in a FROM clause'],
    ['select stock.qty from (stock join prices using (sku)) j', '"stock" is not in a FROM clause'],
    ['select missing(sku) from stock', 'the function "missing" is not known'],
    ['select either(qty) from stock', 'it is unclear which of the functions named "either" it calls'],
    ['select u.* from notes, unnest(words) u', 'the columns that "unnest" returns are not known'],
    ['select (row(1, 2)).*', 'it expands a value whose fields are not known'],
    ['select sku from stock order by 73', 'it sorts or groups by a position that is not in the result'],
    ['select 1 union select 1, 2', 'it combines rows with different numbers of columns'],
    ['select * from stock s(a, b, c)', 'it has more column aliases than columns'],
    ['select rank() over w', 'there is no window "w"'],
    ['with recursive r as (table r) table r', '"r" refers to itself outside the second part of a UNION'],
  ])('refuses %j', async ([sql, reason]) => {
    const error = await trace(sql).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(FaucetError);
    expect(error.message.replace(/, at line 1, column \d+$/, '')).toBe(
      `The query cannot be traced: ${reason}`,
    );
  });

  test('says where the trouble is', async () => {
    await expect(trace("select 'é',\n  'ü', nope from stock")).rejects.toThrow('"nope", at line 2, column 8');
    await expect(trace("select 'é' ü\n from from")).rejects.toThrow('not understood, at line 2, column 7');
  });

  test('describes each edge by its expressions, without literals', async () => {
    const { columns } = await trace(`
      with t as (select 'é' x, sum(amount /* CANARY */ *
        1.5) filter (where status is distinct from 'CANARY') as total, id from orders group by id)
      select round(total, 2) r, id, mail_of(id), percentile_cont(0.5) within group (order by id) from t group by 1, 2`);
    const inner = 'sum(amount * ?) filter (where status is distinct from ?)';
    expect(columns.map((edges) => edges.map(({ description }) => description))).toEqual([
      [`${inner}; round(total, ?)`, `${inner}; round(total, ?)`],
      [undefined],
      ['mail_of(id)'],
      ['percentile_cont(?) within group (order by id)'],
    ]);
  });
});
