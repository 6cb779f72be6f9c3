import { readFileSync } from 'node:fs';
import { use } from './contenders.ts';
import { digestOfRows } from './digests.ts';
import { type Contender, measure, median } from './measure.ts';
import { printTable, verdict } from './report.ts';
import type { Workbench } from './workbench.ts';

export const SHARDS = 'Four shards against one process';

const COUNT = 4;
const PARTITIONS = 16;
const TARGET = 1.15;
/** Linux counts CPU time in hundredths of a second. */
const TICKS_IN_SECOND = 100;

/** The CPU time of the server's connections that have ended, which the postmaster has been charged with. */
function serverSeconds(bench: Workbench): number {
  const pid = bench.sql("select split_part(pg_read_file('postmaster.pid'), E'\\n', 1)");
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(15, 17);
  return (Number(user) + Number(system)) / TICKS_IN_SECOND;
}

/** Each shard gets as many rows as the other moves have. */
function seedRows(bench: Workbench): void {
  bench.sql(`create table many (like orders);
    insert into many select id + ${bench.rows} * copy, customer_email, note, amount, created_at, paid, payload
    from orders, generate_series(0, ${COUNT - 1}) copy order by 1;
    alter table many add primary key (id); vacuum freeze analyze many`);
}

function backfill(bench: Workbench, atOnce: number): string[] {
  const postgres = (config: object): object => use('postgres', { connection_url: bench.url, ...config });
  const pipeline = {
    source: postgres({
      query: 'select * from many where id between ${partition.start} and ${partition.end}',
    }),
    sink: postgres({ table_name: 'target' }),
    state: use('postgres', { url: bench.url, ensure_table: true }),
  };
  const partition = {
    kind: 'integer',
    bounds: 'inclusive',
    from: 1,
    to: { from_source: postgres({ query: 'select max(id) from many' }), value_path: '$.max' },
    chunk_size: Math.ceil((COUNT * bench.rows) / PARTITIONS),
  };
  return bench.faucet(
    `partitions-${atOnce}`,
    pipeline,
    {},
    { partition, execution: { max_concurrent: atOnce } },
  );
}

/** The CPU time of one partitioned load, as one process and as several. Both load as many partitions at a time. */
export function printShards(bench: Workbench, rounds: number): void {
  seedRows(bench);
  const serverTimes = new Map<Contender, number[]>();
  function contender(name: string, command: readonly string[]): Contender {
    let before = 0;
    const made: Contender = {
      name,
      command,
      reset(): void {
        bench.sql(
          'drop table if exists target, faucet_state, faucet_bookmarks; create table target (like many); checkpoint',
        );
        before = serverSeconds(bench);
      },
      ended: () => void serverTimes.get(made)!.push(serverSeconds(bench) - before),
      digest: () => digestOfRows(bench, 'target'),
    };
    serverTimes.set(made, []);
    return made;
  }
  const atOnce = `for k in $(seq 0 ${COUNT - 1}); do "$@" --shard $k/${COUNT} & pids="$pids $!"; done; for pid in $pids; do wait $pid || exit; done`;
  const contenders = [
    contender('One process', backfill(bench, COUNT)),
    contender(`${COUNT} shards`, ['sh', '-c', atOnce, 'sh', ...backfill(bench, 1)]),
  ];
  const measured = measure(contenders, bench.folder, rounds);
  const wanted = digestOfRows(bench, 'many');
  const [one, several] = contenders.map((each) => {
    const { cpuSeconds, digest } = measured.get(each)!;
    if (digest !== wanted) throw new Error(`${each.name} did not load every row once`);
    // The first is the warm-up's.
    const server = median(serverTimes.get(each)!.slice(1));
    return { 'faucet and the server': cpuSeconds + server, 'faucet alone': cpuSeconds };
  });
  const rows = (['faucet and the server', 'faucet alone'] as const).map((counted) => {
    const times = [one!, several!].map((each) => `${each[counted].toFixed(2)} s`);
    const ratio = several![counted] / one![counted];
    return [counted, ...times, `${ratio.toFixed(2)}x`, verdict(ratio, TARGET)];
  });
  const title = `CPU for ${(COUNT * bench.rows).toLocaleString('en-US')} rows in ${PARTITIONS} partitions`;
  printTable([title, 'One process', `${COUNT} shards`, 'Ratio', 'Target'], rows);
}
