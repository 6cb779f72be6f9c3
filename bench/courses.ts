import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Comparison, toFile, use } from './contenders.ts';
import { digestInDuckdb, digestInPostgres, digestOfCopyFile, digestOfRows, jsonRows } from './digests.ts';
import { duckdbProgram } from './duckdb.ts';
import type { Contender } from './measure.ts';
import { CSV_ROWS } from './orders.ts';
import { isStore, STORES, type StoreName } from './peers/stores.ts';
import type { Workbench } from './workbench.ts';

/** A move of the orders on which faucet, its peers and a native tool are all timed. */
export interface Course {
  readonly name: string;
  readonly from: 'csv' | 'jsonl' | 'postgres' | StoreName;
  readonly to: 'jsonl' | 'postgres' | StoreName;
  readonly hasChain?: boolean;
  readonly yardstick?: (bench: Workbench, course: Course) => Contender;
  /** The most that faucet's time may be, as a multiple of the yardstick's. */
  readonly target?: number;
}

const CHAINED_ROWS = `(select * replace (id::bigint as id, amount::decimal(12, 2) as amount,
  sha256(customer_email) as customer_email) from ${CSV_ROWS} where paid = 't')`;

export function chainOf(amount: 'decimal' | 'float'): object[] {
  return [
    use('cast', { fields: { id: 'int', amount } }),
    use('filter', { path: 'paid', op: 'eq', value: 't' }),
    use('hash', { fields: ['customer_email'] }),
  ];
}

function duckdb(bench: Workbench, course: Course): Contender {
  const copy = `copy (from ${course.hasChain ? CHAINED_ROWS : CSV_ROWS}) to 'output' (format json)`;
  return runner(bench, course, 'DuckDB', [duckdbProgram(), '-c', copy]);
}

function psqlToFile(bench: Workbench, course: Course): Contender {
  const command = [bench.psql, '-X', bench.url, '-c', "\\copy (select * from orders) to 'output'"];
  // Its file is COPY text, which only Postgres can check.
  const digest = (): string =>
    digestOfCopyFile(bench, 'output') === digestOfRows(bench, 'orders') ? rightDigest(bench, course) : '';
  return toFile(bench, 'psql COPY to a file', command, digest);
}

function psqlPipe(bench: Workbench, course: Course): Contender {
  const pipe = `"$0" -X "$1" -c 'copy (select * from orders) to stdout' | "$0" -X "$1" -c 'copy target from stdin'`;
  return runner(bench, course, 'psql COPY piped to psql', ['sh', '-c', pipe, bench.psql, bench.url]);
}

function psqlFromFile(bench: Workbench, course: Course): Contender {
  const copy = "\\copy target from 'orders.csv' csv header";
  return runner(bench, course, 'psql COPY from the file', [bench.psql, '-X', bench.url, '-c', copy]);
}

export const COURSES: readonly Course[] = [
  { name: 'CSV -> JSONL', from: 'csv', to: 'jsonl', yardstick: duckdb, target: 0.5 },
  { name: 'Postgres -> JSONL', from: 'postgres', to: 'jsonl', yardstick: psqlToFile, target: 1.25 },
  { name: 'Postgres -> Postgres', from: 'postgres', to: 'postgres', yardstick: psqlPipe, target: 0.8 },
  { name: 'CSV -> Postgres', from: 'csv', to: 'postgres', yardstick: psqlFromFile, target: 1 },
  { name: 'JSONL -> Postgres', from: 'jsonl', to: 'postgres' },
  {
    name: 'CSV -> cast, filter, hash -> JSONL',
    from: 'csv',
    to: 'jsonl',
    hasChain: true,
    yardstick: duckdb,
    target: 1,
  },
];

/** Their yardsticks are in `connectors` and `mirror`, so here only the peers run beside faucet. */
export const STORE_COURSES: readonly Course[] = [
  { name: 'MariaDB -> JSONL', from: 'mysql', to: 'jsonl' },
  { name: 'CSV -> MariaDB', from: 'csv', to: 'mysql' },
  { name: 'SQLite -> JSONL', from: 'sqlite', to: 'jsonl' },
  { name: 'CSV -> SQLite', from: 'csv', to: 'sqlite' },
  { name: 'Parquet -> JSONL', from: 'parquet', to: 'jsonl' },
  { name: 'CSV -> Parquet', from: 'csv', to: 'parquet' },
  { name: 'First copy of 50 tables', from: 'tables', to: 'tables' },
];

export function faucetOn(bench: Workbench, course: Course): Contender {
  const connection_url = bench.url;
  const { from, to } = course;
  const source = isStore(from)
    ? STORES[from].source(bench)
    : {
        csv: use('csv', { path: 'orders.csv', null_values: [''] }),
        jsonl: use('jsonl', { path: 'orders.jsonl' }),
        postgres: use('postgres', { connection_url, query: 'select * from orders' }),
      }[from];
  const sink = isStore(to)
    ? STORES[to].sink(bench)
    : {
        jsonl: use('jsonl', { path: 'output' }),
        postgres: use('postgres', { connection_url, table_name: 'target' }),
      }[to];
  const pipeline = { source, transforms: course.hasChain ? chainOf('decimal') : [], sink };
  const faucet = runner(
    bench,
    course,
    course.name,
    bench.faucet(`${from}-${to}${course.hasChain ? '-chain' : ''}`, pipeline, { mode: 'full' }),
  );
  return { ...faucet, isThreaded: course.hasChain || course.to === 'parquet' };
}

export function againstYardsticks(bench: Workbench, isWanted: (course: Course) => boolean): Comparison[] {
  return COURSES.filter(isWanted).flatMap((course) => {
    const { yardstick, target } = course;
    return yardstick
      ? [{ subject: faucetOn(bench, course), yardstick: yardstick(bench, course), target }]
      : [];
  });
}

/** Any program on a course, with the destination's reset and digest. */
export function runner(bench: Workbench, course: Course, name: string, command: string[]): Contender {
  if (course.from === 'jsonl') writeJsonLines(bench);
  // dlt writes a folder of files.
  const files = (): string =>
    existsSync(join(bench.folder, 'output/public')) ? 'output/public/target/*' : 'output';
  if (course.to === 'jsonl')
    return toFile(bench, name, command, () => digestInDuckdb(bench, jsonRows(bench, files())));
  if (isStore(course.to)) {
    const store = STORES[course.to];
    return {
      name,
      command,
      reset() {
        rmSync(join(bench.folder, 'output'), { force: true, recursive: true });
        store.reset(bench);
      },
      digest() {
        store.dump(bench);
        return digestInDuckdb(bench, jsonRows(bench, 'output'));
      },
    };
  }
  return {
    name,
    command,
    // A peer that was stopped may have left its sessions, and dlt remembers the tables that it made.
    reset: () =>
      bench.sql(`select pg_terminate_backend(pid) from pg_stat_activity
          where backend_type = 'client backend' and pid <> pg_backend_pid();
        drop table if exists target, _dlt_version, _dlt_loads, _dlt_pipeline_state;
        create table target (like orders); checkpoint`),
    digest: () => digestInPostgres(bench, 'target'),
  };
}

/** What a run's digest must be. */
export function rightDigest(bench: Workbench, { to, hasChain }: Course): string {
  if (to === 'postgres') return digestInPostgres(bench, 'orders');
  return digestInDuckdb(bench, hasChain ? CHAINED_ROWS : CSV_ROWS);
}

function writeJsonLines(bench: Workbench): void {
  if (existsSync(join(bench.folder, 'orders.jsonl'))) return;
  bench.sql(
    `\\copy (select row_to_json(o) from orders o) to 'orders.jsonl' (format csv, quote E'\\x01', delimiter E'\\x02')`,
  );
}
