import { type Comparison, toFile, use } from './contenders.ts';
import { digestOfBytes, digestOfJsonLines } from './digests.ts';
import type { Contender } from './measure.ts';
import { ORDER_COLUMNS } from './orders.ts';
import type { Workbench } from './workbench.ts';

function postgresToJsonLines(bench: Workbench): Comparison[] {
  const move = (
    name: string,
    file: string,
    query: object,
    transforms: object[] = [],
    emailKey?: string,
  ): Contender => {
    const source = use('postgres', { connection_url: bench.url, ...query });
    const command = bench.faucet(file, { source, transforms, sink: use('jsonl', { path: 'output' }) });
    return toFile(bench, name, command, () => digestOfJsonLines(bench, 'output', emailKey));
  };
  const whole = { query: 'select * from orders' };
  const withParams = {
    query: 'select * from orders where id > $1 and created_at >= $2',
    params: [0, '2020-01-01T00:00:00Z'],
  };
  const chain = [
    use('rename_field', { fields: { customer_email: 'contact_email' } }),
    use('select', { fields: ORDER_COLUMNS.with(1, 'contact_email').toReversed() }),
  ];
  const plain = move('Postgres -> JSONL', 'pg-jsonl', whole);
  return [
    {
      subject: move('Postgres -> JSONL, with params', 'pg-params', withParams),
      yardstick: plain,
      target: 1.15,
    },
    {
      subject: move('Postgres -> JSONL, rename and select', 'pg-chain', whole, chain, 'contact_email'),
      yardstick: plain,
      target: 1.15,
    },
  ];
}

function fullLineage(bench: Workbench): Comparison[] {
  const source = use('postgres', { connection_url: bench.url, query: 'select * from orders' });
  const move = (name: string, file: string, lineage: object | null): Contender => {
    const command = bench.faucet(file, { source, sink: use('jsonl', { path: 'output' }) }, lineage);
    return toFile(bench, name, command, () => digestOfBytes(bench, 'output'));
  };
  return [
    {
      subject: move('Postgres -> JSONL, full lineage', 'pg-full', { mode: 'full' }),
      yardstick: move('the same with no lineage', 'pg-bare', null),
      target: 1.03,
    },
  ];
}

export function moves(bench: Workbench): Comparison[] {
  return [...postgresToJsonLines(bench), ...fullLineage(bench)];
}
