import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { use } from '../contenders.ts';
import { type Course, chainOf } from '../courses.ts';
import { duckdbProgram } from '../duckdb.ts';
import type { Servers } from '../mirror/servers.ts';
import { CSV_ROWS } from '../orders.ts';
import type { Workbench } from '../workbench.ts';
import { cratePrograms } from './install.ts';
import type { Peer, PeerCommand } from './peer.ts';
import { MIRRORED_TABLES, mysqlUrl } from './stores.ts';

/** The newest that builds with Rust 1.96. */
const VERSION = '1.15.0';
const FEATURES = [
  ...['csv', 'postgres', 'postgres-cdc', 'mysql', 'sqlite', 'parquet'].map((type) => `source-${type}`),
  ...['jsonl', 'postgres', 'mysql', 'sqlite', 'parquet'].map((type) => `sink-${type}`),
  'transforms',
  'arrow',
];
const batch_size = 10_000;
const TARGET = { table_name: 'target', column_mapping: 'auto_map', batch_size };
/** Its mirror ends after this much quiet, which is not counted against it. */
export const IDLE_SECONDS = 2;

const program = async (): Promise<string> =>
  join(await cratePrograms('faucet-cli', VERSION, FEATURES), 'faucet');

function configFile({ folder }: Workbench, name: string, config: object): string[] {
  writeFileSync(
    join(folder, `stream-${name}.json`),
    JSON.stringify({ version: 1, name: 'bench', ...config }),
  );
  return [`stream-${name}.json`, '--log-level', 'warn'];
}

/** It cannot read Parquet's zones, nor put one into MariaDB, so for those it is given the orders with none. */
function withoutZones(bench: Workbench, path: string): string {
  const rows = `select * replace (created_at::timestamp as created_at) from ${path.endsWith('csv') ? CSV_ROWS : "'orders.parquet'"}`;
  bench.run([duckdbProgram(), '-c', `set timezone = 'UTC'; copy (${rows}) to '${path}'`]);
  return path;
}

function sourceOf({ from, to }: Course, bench: Workbench): object {
  const read = { query: 'select * from orders', batch_size };
  if (from === 'csv')
    return use('csv', {
      path: to === 'mysql' ? withoutZones(bench, 'unzoned.csv') : 'orders.csv',
      batch_size,
    });
  if (from === 'parquet')
    return use('parquet', {
      source: { type: 'local_path', path: withoutZones(bench, 'unzoned.parquet') },
      batch_size,
    });
  if (from === 'sqlite') return use('sqlite', { database_url: 'sqlite:orders.db', ...read });
  if (from === 'mysql') return use('mysql', { connection_url: mysqlUrl(bench), ...read });
  return use('postgres', { connection_url: bench.url, ...read });
}

function sinkOf(to: Course['to'], bench: Workbench): object {
  if (to === 'jsonl') return use('jsonl', { path: 'output' });
  if (to === 'parquet')
    return use('parquet', { destination: { type: 'local_path', path: 'files/target.parquet' }, batch_size });
  if (to === 'sqlite') return use('sqlite', { database_url: 'sqlite:target.db', ...TARGET });
  if (to === 'mysql') return use('mysql', { connection_url: mysqlUrl(bench), ...TARGET });
  return use('postgres', { connection_url: bench.url, ...TARGET, write_method: 'copy' });
}

/** Its `mirror` would upsert each row. A matrix loads the tables by COPY. */
const EACH_TABLE = MIRRORED_TABLES.map((id) => ({
  id,
  source: { config: { query: `select * from whole.${id}` } },
  sink: { config: { schema: 'copy', table_name: id, create_table: true } },
}));

export const faucetStream: Peer = {
  name: 'faucet-stream',
  version: VERSION,
  stores: ['mysql', 'sqlite', 'parquet', 'tables'],
  async install(): Promise<PeerCommand> {
    const path = await program();
    return (course, bench) => {
      const { from, to, hasChain } = course;
      // With these features it has no JSON Lines source.
      if (from === 'jsonl') return undefined;
      const transforms = hasChain ? chainOf('float') : [];
      const pipeline = { source: sourceOf(course, bench), transforms, sink: sinkOf(to, bench) };
      const matrix = from === 'tables' ? EACH_TABLE : undefined;
      return [
        path,
        'run',
        ...configFile(bench, `${from}-${to}${hasChain ? '-chain' : ''}`, { pipeline, matrix }),
      ];
    };
  },
};

/** The command that copies a schema into the target's `<schema>_peer`, and from then on catches up with its log. */
export async function faucetStreamMirror({ source, target }: Servers, schema: string): Promise<string[]> {
  source.sql(`create publication peer for tables in schema ${schema}`);
  target.sql(`create schema ${schema}_peer`);
  const log = {
    slot_name: 'peer',
    publication_name: 'peer',
    idle_timeout: IDLE_SECONDS,
    status_update_interval: 1,
  };
  const config = {
    pipeline: {
      source: use('postgres-cdc', { connection_url: source.url, ...log, batch_size }),
      transforms: [use('cdc_unwrap', {})],
      sink: use('postgres', {
        connection_url: target.url,
        schema: `${schema}_peer`,
        column_mapping: 'auto_map',
        delete_marker: { field: '__op', values: ['d'] },
        batch_size,
      }),
      state: use('file', { path: 'stream-state' }),
    },
    mirror: {
      mode: 'snapshot_then_cdc',
      continuous: false,
      snapshot: { source: use('postgres', { connection_url: source.url, query: 'select 1', batch_size }) },
      tables: { include: [`${schema}.*`], destination: { table_name: '{table_name}' } },
    },
  };
  return [await program(), 'mirror', ...configFile(source, 'mirror', config)];
}
