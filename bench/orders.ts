import type { Workbench } from './workbench.ts';

/** Each type in the words of each system. Parquet's is that of `column_types`, where text needs none. */
const TYPES = {
  integer: { mysql: 'int', sqlite: 'integer', duckdb: 'integer', parquet: 'int32' },
  bigint: { mysql: 'bigint', sqlite: 'integer', duckdb: 'bigint', parquet: 'int64' },
  'numeric(12,2)': {
    mysql: 'decimal(12,2)',
    sqlite: 'decimal(12,2)',
    duckdb: 'decimal(12,2)',
    parquet: 'decimal(12,2)',
  },
  float8: { mysql: 'double', sqlite: 'real', duckdb: 'double', parquet: 'double' },
  boolean: { mysql: 'char(1)', sqlite: 'text', duckdb: 'boolean', parquet: 'boolean' },
  text: { mysql: 'text', sqlite: 'text', duckdb: 'varchar', parquet: undefined },
  uuid: { mysql: 'char(36)', sqlite: 'text', duckdb: 'uuid', parquet: 'uuid' },
  date: { mysql: 'date', sqlite: 'text', duckdb: 'date', parquet: 'date' },
  timestamptz: { mysql: 'datetime(6)', sqlite: 'text', duckdb: 'timestamptz', parquet: 'timestamptz' },
  jsonb: { mysql: 'json', sqlite: 'json_text', duckdb: 'json', parquet: undefined },
} as const;

export interface OrderColumn {
  readonly name: string;
  /** In PostgreSQL's words. */
  readonly type: keyof typeof TYPES;
  /** PostgreSQL's expression for it, which may use `id`. */
  readonly value: string;
  /** A number that is often null, and so empty in the CSV file. */
  readonly isSparse: boolean;
}

const column = (name: string, type: OrderColumn['type'], value: string): OrderColumn => ({
  name,
  type,
  value: `(${value})::${type}`,
  isSparse: false,
});
const sparse = (name: string, type: OrderColumn['type'], value: string): OrderColumn => ({
  ...column(name, type, `case when random() < 0.2 then ${value} end`),
  isSparse: true,
});
const oneOf = (...words: string[]): string =>
  `(array['${words.join("', '")}'])[1 + floor(random() * ${words.length})]`;

const ID = column('id', 'bigint', 'id');
const EMAIL = column('customer_email', 'text', "'user' || (random() * 1e6)::int || '@example.com'");
const AMOUNT = column('amount', 'numeric(12,2)', 'random() * 10000');
const PAID = column('paid', 'boolean', 'random() < 0.8');
const NOTE = `case when id % 20 = 0 then null when id % 50 = 1 then E'said "ring twice",\\nZoë\\\\'
  else left(md5(random()::text), 12) end`;
const REMARK = [
  oneOf('Left at the door', 'Signed for at the café', 'Returned, unopened', 'Held at the depot'),
  oneOf(', as asked', ' on the second try', ', marked "fragile"', ''),
  oneOf(' (Zürich)', ' by the usual van', ', in good order', ''),
].join(' || ');

/** The second shape shares with the first only the columns that transforms and changes name. */
export const SHAPES = {
  narrow: [
    ID,
    EMAIL,
    column('note', 'text', NOTE),
    AMOUNT,
    column('created_at', 'timestamptz', "'2025-01-01Z'::timestamptz + random() * interval '365 days'"),
    PAID,
    column(
      'payload',
      'jsonb',
      "jsonb_build_object('sku', (random() * 999)::int, 'tag', left(md5(id::text), 3))",
    ),
  ],
  wide: [
    ID,
    column('basket', 'uuid', 'md5(random()::text)'),
    EMAIL,
    column('placed_on', 'date', "'2020-01-01'::date + (random() * 2000)::int"),
    column('store', 'integer', 'random() * 5000'),
    column('quantity', 'integer', '1 + random() * 11'),
    column('country', 'text', oneOf('DE', 'FR', 'GB', 'JP', 'US')),
    column('status', 'text', oneOf('open', 'packed', 'shipped', 'delivered')),
    AMOUNT,
    sparse('discount', 'numeric(12,2)', 'random() * 50'),
    sparse('voucher', 'bigint', 'random() * 1e12'),
    column('latitude', 'float8', 'round((random() * 180 - 90)::numeric, 6)'),
    column('longitude', 'float8', 'round((random() * 360 - 180)::numeric, 6)'),
    column('risk', 'float8', 'random()'),
    PAID,
    column('remark', 'text', REMARK),
  ],
} satisfies Record<string, readonly OrderColumn[]>;

export const ORDER_COLUMNS: readonly string[] = SHAPES.narrow.map(({ name }) => name);

export function shapeCalled(name: string): readonly OrderColumn[] {
  if (!Object.hasOwn(SHAPES, name)) throw new Error(`--shape takes ${Object.keys(SHAPES).join(' or ')}`);
  return SHAPES[name as keyof typeof SHAPES];
}

/** Each column's type in a system's words, by its name. */
export function typesIn(system: keyof typeof TYPES.text, { columns }: Workbench): [string, string][] {
  return columns.flatMap(({ name, type }): [string, string][] => {
    const spelt = TYPES[type][system];
    return spelt === undefined ? [] : [[name, spelt]];
  });
}

/** The rows of orders.csv, as DuckDB reads them. */
export const CSV_ROWS = "read_csv('orders.csv', all_varchar = true)";
export const typedCsvRows = (bench: Workbench): string =>
  `read_csv('orders.csv', types = {${typesIn('duckdb', bench).map(([name, type]) => `${name}: '${type}'`)}})`;

/** The narrow orders are all strings in JSON, and the wide ones have numbers and booleans. */
export const rowsForJson = (bench: Workbench): string =>
  bench.columns === SHAPES.narrow ? CSV_ROWS : typedCsvRows(bench);

/** For tables whose native loader keeps empty text as it is. */
export function csvSource({ columns }: Workbench): object {
  const null_values = columns.some(({ isSparse }) => isSparse) ? [''] : undefined;
  return { type: 'csv', config: { path: 'orders.csv', null_values } };
}

/** A query for new orders, whose ids run from `first` to `last`. */
export function newOrders({ columns }: Workbench, first: string, last: string): string {
  return `select ${columns.map(({ name, value }) => `${value} as ${name}`)} from generate_series(${first}, ${last}) id`;
}

/** Fills the table `orders` and the file orders.csv with the same seeded rows, nulls and escapes among them. */
export function seedOrders(bench: Workbench): void {
  bench.sql(`
    select setseed(0.42);
    create table orders as ${newOrders(bench, '1', String(bench.rows))};
    -- A scan would otherwise start wherever the last one stopped.
    alter database postgres set synchronize_seqscans = off;
    vacuum freeze analyze orders;
    \\copy orders to 'orders.csv' csv header
  `);
}
