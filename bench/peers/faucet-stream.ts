import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { use } from '../contenders.ts';
import { chainOf } from '../courses.ts';
import { cratePrograms } from './install.ts';
import type { Peer, PeerCommand } from './peer.ts';

/** The newest that builds with Rust 1.96. */
const VERSION = '1.15.0';
const FEATURES = [
  ...['csv', 'postgres', 'mysql', 'sqlite', 'parquet'].map((type) => `source-${type}`),
  ...['jsonl', 'postgres', 'mysql', 'sqlite', 'parquet'].map((type) => `sink-${type}`),
  'transforms',
  'arrow',
];
const batch_size = 10_000;

export const faucetStream: Peer = {
  name: 'faucet-stream',
  version: VERSION,
  async install(): Promise<PeerCommand> {
    const program = join(await cratePrograms('faucet-cli', VERSION, FEATURES), 'faucet');
    return ({ from, to, hasChain }, bench) => {
      // With these features it has no JSON Lines source.
      if (from === 'jsonl') return undefined;
      const database = { connection_url: bench.url, batch_size };
      const source =
        from === 'csv'
          ? use('csv', { path: 'orders.csv', batch_size })
          : use('postgres', { ...database, query: 'select * from orders' });
      const sink =
        to === 'jsonl'
          ? use('jsonl', { path: 'output' })
          : use('postgres', {
              ...database,
              table_name: 'target',
              column_mapping: 'auto_map',
              write_method: 'copy',
            });
      const file = `stream-${from}-${to}${hasChain ? '-chain' : ''}.json`;
      const pipeline = { source, transforms: hasChain ? chainOf('float') : [], sink };
      writeFileSync(join(bench.folder, file), JSON.stringify({ version: 1, name: 'bench', pipeline }));
      return [program, 'run', file, '--log-level', 'warn'];
    };
  },
};
