import { expect, it } from 'vitest';
import { traceEngine, withoutLiterals } from '../src/index.ts';

const TABLES = {
  stock: ['sku', 'Qty', 'shop'],
  shops: ['id', 'city'],
  status: ['id', 'status'],
  lookup: ['hash'],
};

const catalog = {
  relations: async (names) =>
    names.map(
      ({ name }) =>
        TABLES[name] && {
          database: 'app',
          schema: 'app',
          name,
          kind: 'table',
          columns: TABLES[name].map((each) => ({ name: each, type: 'int' })),
        },
    ),
};

/** The tables, then each column's edges, then those of the whole result. */
async function traced(dialect, sql) {
  const { relations, columns, dataset } = await traceEngine(sql, catalog, dialect);
  const show = (edges) =>
    edges
      .map(({ column, subtype }) => `${column}:${subtype}`)
      .sort()
      .join(' ');
  return [
    relations.map(({ name }) => name).join(' '),
    columns?.map(show).join(', ') ?? 'untraced',
    show(dataset),
  ]
    .join(' | ')
    .trim();
}

it.each([
  [
    'mysql',
    'select `app`.`stock`.`sku` AS `s` from `app`.`stock` where (`app`.`stock`.`Qty` > 1)',
    'stock | sku:IDENTITY | Qty:FILTER',
  ],
  ['mysql', 'select status from status', 'status | status:IDENTITY |'],
  ['mysql', 'select hash from lookup', 'lookup | hash:IDENTITY |'],
  [
    'mysql',
    'select s.*, qty div 2 from shops s straight_join stock force index (a) on shop <=> id',
    'shops stock | id:IDENTITY, city:IDENTITY, Qty:TRANSFORMATION | id:JOIN shop:JOIN',
  ],
  [
    'mysql',
    'select shop, sum(qty) n from stock group by shop having n > ? # sku',
    'stock | shop:IDENTITY, Qty:AGGREGATION | Qty:FILTER shop:GROUP_BY',
  ],
  ['mysql', 'select sku as shop from stock group by shop', 'stock | sku:IDENTITY |'],
  ['mysql', 'with stock as (select sku from stock) select * from stock', 'stock | sku:IDENTITY |'],
  ['mysql', 'select trim(both sku from shops) from stock', 'stock | untraced |'],
  ['mysql', 'select "sku" from stock', 'stock | untraced |'],
  ['mysql', 'select binary sku from stock', 'stock | untraced |'],
  ['mysql', 'with shops (a) as (select own(sku) from stock) select a from shops', 'stock | untraced |'],
  [
    'sqlite',
    'select "sku", [qty] % 2, max(qty, shop), max(qty) from stock',
    'stock | sku:IDENTITY, Qty:TRANSFORMATION, Qty:TRANSFORMATION shop:TRANSFORMATION, Qty:AGGREGATION |',
  ],
  ['sqlite', "select iif(qty == 0, 'none', sku) from stock", 'stock | Qty:CONDITIONAL sku:TRANSFORMATION |'],
  ['sqlite', 'select sku isnull from stock', 'stock | untraced |'],
  ['sqlite', 'select * from status join shops using (id)', 'status shops | untraced |'],
  ['sqlite', 'select value from stock, json_each(sku)', 'stock | untraced |'],
])('%s: %s', async (dialect, sql, expected) => {
  expect(await traced(dialect, sql)).toBe(expected);
});

it('gives up on a comment that MySQL runs', async () => {
  await expect(traced('mysql', 'select sku /*! , city */ from stock')).rejects.toThrow(
    'a comment that the server runs',
  );
});

it('hides the literals of each dialect', () => {
  expect(withoutLiterals(`select 'a\\'b', "c", _utf8mb4'd', 1--2, 0x1f # e`, 'mysql')).toBe(
    'select ?, ?, ?, ?--?, ?',
  );
  expect(withoutLiterals(`select 'a\\', "c", x'00' -- e`, 'sqlite')).toBe('select ?, "c", ?');
});
