import { type Comparison, toFile, use } from '../contenders.ts';
import { digestOfJsonLines, digestOfRows } from '../digests.ts';
import type { Contender } from '../measure.ts';
import type { Workbench } from '../workbench.ts';

const AS_ORDERS = `(select id::bigint, customer_email, note, amount::numeric(12,2), created_at::timestamptz,
  paid::boolean, payload::jsonb from target)`;

/** A CSV load with `infer_types` against the same one without it. */
export default function inference(bench: Workbench): Comparison[] {
  const source = (infer_types: boolean): object =>
    use('csv', { path: 'orders.csv', null_values: [''], infer_types });
  const toNewTable = (name: string, infers: boolean): Contender => ({
    name,
    command: bench.faucet(`infer-${infers}-postgres`, {
      source: source(infers),
      sink: use('postgres', { connection_url: bench.url, table_name: 'target', column_mapping: 'auto_map' }),
    }),
    reset: () => bench.sql('drop table if exists target; checkpoint'),
    digest: () => digestOfRows(bench, AS_ORDERS),
  });
  const toLines = (name: string, infers: boolean): Contender => {
    const pipeline = { source: source(infers), sink: use('jsonl', { path: 'output' }) };
    return toFile(bench, name, bench.faucet(`infer-${infers}-jsonl`, pipeline), () =>
      digestOfJsonLines(bench, 'output'),
    );
  };
  return [
    {
      subject: { ...toNewTable('CSV -> new Postgres table, infer_types', true), isThreaded: true },
      yardstick: toNewTable('faucet without it', false),
      target: 1.3,
    },
    {
      subject: { ...toLines('CSV -> JSONL, infer_types', true), isThreaded: true },
      yardstick: toLines('faucet without it', false),
      target: 1.3,
    },
  ];
}
