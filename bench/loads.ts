import { type Comparison, toTable, use } from './contenders.ts';
import { digestOfRows } from './digests.ts';
import type { Contender } from './measure.ts';
import { ORDER_COLUMNS } from './orders.ts';
import type { Workbench } from './workbench.ts';

const BAD_ROWS = 10;

function csvLoad(bench: Workbench, name: string, path: string, sink: object, rest: object = {}): string[] {
  const target = use('postgres', { connection_url: bench.url, table_name: 'target', ...sink });
  return bench.faucet(name, { source: use('csv', { path, null_values: [''] }), sink: target, ...rest });
}

/** Half of the keys are there already. */
function upsert(bench: Workbench): Comparison {
  const contender = (name: string, command: string[]): Contender => ({
    name,
    command,
    reset: () =>
      bench.sql(`drop table if exists target; create table target (like orders); insert into target (id) select id from orders where id % 2 = 0;
        alter table target add primary key (id); vacuum freeze analyze target; checkpoint`),
    digest: () => digestOfRows(bench, 'target'),
  });
  const assignments = ORDER_COLUMNS.slice(1).map((name) => `${name} = excluded.${name}`);
  const statements = [
    'create temp table stage (like target)',
    "\\copy stage from 'orders.csv' csv header",
    `insert into target select * from stage on conflict (id) do update set ${assignments.join(', ')}`,
  ];
  return {
    subject: contender(
      'CSV -> Postgres, upsert',
      csvLoad(bench, 'upsert', 'orders.csv', { write_mode: 'upsert', key: ['id'] }),
    ),
    yardstick: contender('psql COPY and INSERT ... ON CONFLICT', [
      bench.psql,
      '-X1',
      bench.url,
      ...statements.flatMap((each) => ['-c', each]),
    ]),
    target: 1.3,
  };
}

/** Only the server can tell that these rows are bad, so each one breaks a COPY. */
function badRows(bench: Workbench): Comparison {
  const spacing = Math.ceil(bench.rows / BAD_ROWS);
  const rest = ORDER_COLUMNS.slice(1).join(', ');
  const load = toTable(
    bench,
    `CSV -> Postgres, ${BAD_ROWS} bad rows`,
    csvLoad(bench, 'bad-rows', 'flawed.csv', {}, { dlq: { sink: use('jsonl', { path: 'rejected' }) } }),
  );
  let isWritten = false;
  function reset(): void {
    const ids = `unnest(case when id % ${spacing} = ${spacing >> 1} then array[id::text, 'bad'] else array[id::text] end) as id`;
    if (!isWritten) bench.sql(`\\copy (select ${ids}, ${rest} from orders) to 'flawed.csv' csv header`);
    isWritten = true;
    load.reset();
  }
  return {
    subject: { ...load, reset },
    yardstick: toTable(bench, 'a clean load with no dlq', csvLoad(bench, 'clean', 'orders.csv', {})),
    target: 2,
  };
}

export function loads(bench: Workbench): Comparison[] {
  return [upsert(bench), badRows(bench)];
}
