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
          rowId: name === 'shops' ? 'id' : undefined,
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
  ['mysql', 'select binary sku collate latin1_bin from stock limit 1, 2', 'stock | sku:TRANSFORMATION |'],
  ['mysql', 'with shops (a) as (select own(sku) from stock) select a from shops', 'stock | untraced |'],
  [
    'sqlite',
    'select "sku", [qty] % 2, max(qty, shop), max(qty) from stock',
    'stock | sku:IDENTITY, Qty:TRANSFORMATION, Qty:TRANSFORMATION shop:TRANSFORMATION, Qty:AGGREGATION |',
  ],
  ['sqlite', "select iif(qty == 0, 'none', sku) from stock", 'stock | Qty:CONDITIONAL sku:TRANSFORMATION |'],
  ['sqlite', 'select sku isnull from stock', 'stock | sku:TRANSFORMATION |'],
  ['sqlite', 'select * from status join shops using (id)', 'status shops | untraced |'],
  ['sqlite', 'select value from stock, json_each(sku)', 'stock | sku:TRANSFORMATION | sku:JOIN'],
  [
    'sqlite',
    "select j.key from stock left join json_tree(sku, '$.a') j where qty",
    'stock | sku:TRANSFORMATION | Qty:FILTER sku:JOIN',
  ],
  [
    'sqlite',
    'select sum(qty) filter (where shop > 1) from stock',
    'stock | Qty:AGGREGATION shop:CONDITIONAL |',
  ],
  [
    'sqlite',
    'select s.rowid, stock._rowid_, sku from shops s join stock',
    'shops stock | id:IDENTITY, , sku:IDENTITY |',
  ],
  [
    'sqlite',
    "select sku like shop escape '!' from stock",
    'stock | shop:TRANSFORMATION sku:TRANSFORMATION |',
  ],
  [
    'mysql',
    'select `a b`, `count(*)` from (select sku as "a b", count(qty) as `count(*)` from stock) s',
    'stock | sku:IDENTITY, Qty:AGGREGATION |',
  ],
  [
    'mysql',
    'select substring(sku from 1 for qty) from stock',
    'stock | Qty:TRANSFORMATION sku:TRANSFORMATION |',
  ],
  [
    'mysql',
    'select timestampdiff(day, qty, shop) from stock',
    'stock | Qty:TRANSFORMATION shop:TRANSFORMATION |',
  ],
  ['mysql', 'select shop from stock group by shop with rollup', 'stock | shop:IDENTITY | shop:GROUP_BY'],
  [
    'mysql',
    "select trim(leading '0' from sku), trim(both from shop) from stock",
    'stock | sku:TRANSFORMATION, shop:TRANSFORMATION |',
  ],
  [
    'mysql',
    'select convert(sku using utf8mb4), convert(qty, char(3)), cast(shop as unsigned integer) from stock',
    'stock | sku:TRANSFORMATION, Qty:TRANSFORMATION, shop:TRANSFORMATION |',
  ],
  [
    'mysql',
    "select position('a' in sku), now() - interval qty * 2 day_hour from stock",
    'stock | sku:TRANSFORMATION, Qty:TRANSFORMATION |',
  ],
  [
    'mysql',
    'select sku from stock join shops join status on city = status on shop = shops.id',
    'stock shops status | sku:IDENTITY | city:JOIN id:JOIN shop:JOIN status:JOIN',
  ],
])('%s: %s', async (dialect, sql, expected) => {
  expect(await traced(dialect, sql)).toBe(expected);
});

it.each([
  ['select sku,\n  own(qty) from stock', 'the function "own" is not known, at line 2, column 3'],
  ['select sku from stock\nnatural join shops', '(NATURAL), at line 2, column 1'],
  ["select 'é', (sku member of qty) from stock", 'not understood, at line 1, column 18'],
  ['select sku from stock, gone', 'are not known, at line 1, column 24'],
])('names what stays unknown, with its position: %s', async (sql, expected) => {
  expect((await traceEngine(sql, catalog, 'mysql')).gaps.at(-1)).toContain(expected);
});

it('describes an edge in the words of its own dialect', async () => {
  const { columns } = await traceEngine(
    `select if(qty div 2, 'x', "y") as "a b", sku from stock`,
    catalog,
    'mysql',
  );
  expect(columns.flat().map(({ description }) => description)).toEqual(['if(qty div ?, ?, ?)', undefined]);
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
