import { join } from 'node:path';
import { pythonPackages } from './install.ts';
import { type Peer, type PeerCommand, plainUrl } from './peer.ts';
import { mysqlUrl } from './stores.ts';

const VERSION = '1.4.11';

// No staging table, no column of its own, and no counting of bytes.
const SETTINGS = [
  'SLING_DISABLE_TELEMETRY=true',
  'SLING_HOME_DIR=sling-home',
  'SLING_DIRECT_INSERT=true',
  'SLING_LOADED_AT_COLUMN=false',
  'SLING_PROCESS_BW=false',
];

export const sling: Peer = {
  name: 'Sling',
  version: VERSION,
  // For Parquet it would download DuckDB and an extension.
  stores: ['mysql', 'sqlite', 'tables'],
  async install(): Promise<PeerCommand> {
    const venv = await pythonPackages('sling', [`sling-linux-amd64==${VERSION}`]);
    const program = join(venv, 'lib/python3.13/site-packages/sling_linux_amd64/bin/sling-linux-amd64');
    return ({ from, to, hasChain }, bench) => {
      // It filters only where a database can do that for it.
      if (hasChain) return undefined;
      if (from === 'parquet' || to === 'parquet') throw new Error('Sling is not set up for Parquet');
      const url = [from, to].includes('mysql') ? mysqlUrl(bench) : '';
      const database = url.split('/').at(-1);
      const source = {
        csv: ['--src-stream', 'file://orders.csv'],
        jsonl: ['--src-stream', 'file://orders.jsonl', '--src-options', '{"flatten": 1}'],
        postgres: ['--src-conn', plainUrl(bench), '--src-stream', 'public.orders'],
        mysql: ['--src-conn', url, '--src-stream', `${database}.orders`],
        sqlite: ['--src-conn', `sqlite://${join(bench.folder, 'orders.db')}`, '--src-stream', 'main.orders'],
        tables: ['--src-conn', plainUrl(bench), '--src-stream', 'whole.*'],
      }[from];
      const target = {
        jsonl: ['--tgt-object', 'file://output', '--tgt-options', '{"format": "jsonlines"}'],
        postgres: ['--tgt-conn', plainUrl(bench), '--tgt-object', 'public.target', '--mode', 'truncate'],
        mysql: ['--tgt-conn', url, '--tgt-object', `${database}.target`, '--mode', 'truncate'],
        sqlite: [
          '--tgt-conn',
          `sqlite://${join(bench.folder, 'target.db')}`,
          '--tgt-object',
          'main.target',
          '--mode',
          'truncate',
        ],
        tables: [
          '--tgt-conn',
          plainUrl(bench),
          '--tgt-object',
          'copy.{stream_table}',
          '--mode',
          'full-refresh',
        ],
      }[to];
      return ['env', ...SETTINGS, program, 'run', ...source, ...target];
    };
  },
};
