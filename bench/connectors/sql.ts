import { type Comparison, toFile, use } from '../contenders.ts';
import { duckdbProgram } from '../duckdb.ts';
import type { Workbench } from '../workbench.ts';

/** Both get the same columns as text, so both write the same lines. */
const ORDERS = "read_csv('orders.csv', all_varchar = true)";
const TOTAL = 'select *, amount * 3 as total from records';
const GROUPS =
  'select paid, created_at[1:10] as day, count(*) as orders, sum(amount) as amount from records group by all';

/** A query between a CSV file and JSON Lines, against DuckDB alone. */
export default function sql(bench: Workbench): Comparison[] {
  const duckdb = (query: string): string[] => [duckdbProgram(), '-csv', '-c', query];
  const race = (name: string, query: string, columns: string): Comparison => {
    const pipeline = {
      source: use('csv', { path: 'orders.csv', null_values: [''] }),
      transforms: [use('sql', { query })],
      sink: use('jsonl', { path: 'output' }),
    };
    const typed = query.replace(/amount(?= \*|\))/, 'amount::decimal(12,2)').replace('records', ORDERS);
    const digest = (): string =>
      bench.run(duckdb(`select count(*), sum(hash(r)) from read_json('output', columns = {${columns}}) r`));
    return {
      subject: toFile(
        bench,
        `CSV -> sql, ${name} -> JSONL`,
        bench.faucet(`sql-${name.at(-1)}`, pipeline),
        digest,
      ),
      yardstick: toFile(bench, 'DuckDB', duckdb(`copy (${typed}) to 'output' (format json)`), digest),
      target: 1.5,
    };
  };
  return [
    race(
      'a computed column',
      TOTAL,
      "id: 'text', note: 'text', amount: 'text', payload: 'text', total: 'decimal(18,2)'",
    ),
    race('a group by', GROUPS, "paid: 'text', day: 'text', orders: 'bigint', amount: 'decimal(18,2)'"),
  ];
}
