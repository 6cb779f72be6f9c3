import type { Workbench } from './workbench.ts';

export const ORDER_COLUMNS = ['id', 'customer_email', 'note', 'amount', 'created_at', 'paid', 'payload'];

/** Fills the table `orders` and the file orders.csv with the same seeded rows, nulls and escapes among them. */
export function seedOrders(bench: Workbench): void {
  bench.sql(`
    select setseed(0.42);
    create table orders (
      id bigint, customer_email text, note text, amount numeric(12,2),
      created_at timestamptz, paid boolean, payload jsonb);
    insert into orders
    select id,
           'user' || (random() * 1e6)::int || '@example.com',
           case when id % 20 = 0 then null
                when id % 50 = 1 then E'said "ring twice",\\nZoë\\\\'
                else left(md5(random()::text), 12) end,
           (random() * 10000)::numeric(12,2),
           '2025-01-01Z'::timestamptz + random() * interval '365 days',
           random() < 0.8,
           jsonb_build_object('sku', (random() * 999)::int, 'tag', left(md5(id::text), 3))
    from generate_series(1, ${bench.rows}) id;
    -- A scan would otherwise start wherever the last one stopped.
    alter database postgres set synchronize_seqscans = off;
    vacuum freeze analyze orders;
    \\copy orders to 'orders.csv' csv header
  `);
}

export function digestOfBytes(bench: Workbench, file: string): string {
  return bench.run(['md5sum', file]);
}

/** A digest of a relation's rows that does not depend on their order. */
export function digestOfRows(bench: Workbench, relation: string): string {
  return bench.sql(`select count(*), sum(hashtextextended(r::text, 0)) from ${relation} r`);
}

export function digestOfCopyFile(bench: Workbench, file: string): string {
  bench.sql(
    `drop table if exists checked; create unlogged table checked (like orders);\n\\copy checked from '${file}'`,
  );
  return digestOfRows(bench, 'checked');
}

/** Postgres, not faucet, reads the JSON back. `emailKey` is what the file calls customer_email. */
export function digestOfJsonLines(bench: Workbench, file: string, emailKey = 'customer_email'): string {
  bench.sql(`drop table if exists lines; create unlogged table lines (line jsonb);
    \\copy lines from '${file}' (format csv, quote E'\\x01', delimiter E'\\x02')`);
  const record = `line || jsonb_build_object('customer_email', line -> '${emailKey}')`;
  return digestOfRows(bench, `(select o.* from lines, jsonb_populate_record(null::orders, ${record}) o)`);
}
