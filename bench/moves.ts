import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { duckdbProgram } from './duckdb.ts';
import type { Contender } from './measure.ts';
import { digestOfBytes, digestOfCopyFile, digestOfJsonLines, digestOfRows, ORDER_COLUMNS } from './orders.ts';
import type { Workbench } from './workbench.ts';

export interface Comparison {
  readonly subject: Contender;
  readonly yardstick: Contender;
  /** The most that the subject's time may be, as a multiple of the yardstick's. */
  readonly target?: number;
}

export const use = (type: string, config: object): object => ({ type, config });

export function toFile(bench: Workbench, name: string, command: string[], digest: () => string): Contender {
  return { name, command, digest, reset: () => rmSync(join(bench.folder, 'output'), { force: true }) };
}

export function toTable(bench: Workbench, name: string, command: string[]): Contender {
  return {
    name,
    command,
    reset: () => bench.sql('drop table if exists target; create table target (like orders); checkpoint'),
    digest: () => digestOfRows(bench, 'target'),
  };
}

function csvToJsonLines(bench: Workbench): Comparison[] {
  const digest = (): string => digestOfBytes(bench, 'output');
  const source = use('csv', { path: 'orders.csv', null_values: [''] });
  const faucet = bench.faucet('csv-jsonl', { source, sink: use('jsonl', { path: 'output' }) });
  const copy = "copy (from read_csv('orders.csv', all_varchar = true)) to 'output' (format json)";
  return [
    {
      subject: toFile(bench, 'CSV -> JSONL', faucet, digest),
      yardstick: toFile(bench, 'DuckDB', [duckdbProgram(), '-c', copy], digest),
      target: 1.25,
    },
  ];
}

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
  const psql = [bench.psql, '-X', bench.url, '-c', "\\copy (select * from orders) to 'output'"];
  return [
    {
      subject: plain,
      yardstick: toFile(bench, 'psql COPY to a file', psql, () => digestOfCopyFile(bench, 'output')),
      target: 1.8,
    },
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

function postgresToPostgres(bench: Workbench): Comparison[] {
  const source = use('postgres', { connection_url: bench.url, query: 'select * from orders' });
  const faucet = bench.faucet('pg-pg', {
    source,
    sink: use('postgres', { connection_url: bench.url, table_name: 'target' }),
  });
  const pipe = `"$0" -X "$1" -c 'copy (select * from orders) to stdout' | "$0" -X "$1" -c 'copy target from stdin'`;
  return [
    {
      subject: toTable(bench, 'Postgres -> Postgres', faucet),
      yardstick: toTable(bench, 'psql COPY piped to psql', ['sh', '-c', pipe, bench.psql, bench.url]),
      target: 1.5,
    },
  ];
}

export function moves(bench: Workbench): Comparison[] {
  return [
    ...csvToJsonLines(bench),
    ...postgresToJsonLines(bench),
    ...fullLineage(bench),
    ...postgresToPostgres(bench),
  ];
}
