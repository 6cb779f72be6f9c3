import { join } from 'node:path';
import { pythonPackages } from './install.ts';
import { type Peer, type PeerCommand, plainUrl } from './peer.ts';

/** This wheel holds the program. Those of 1.1 download it when they first run. */
const VERSION = '0.15.9';

export const ingestr: Peer = {
  name: 'ingestr',
  version: VERSION,
  async install(): Promise<PeerCommand> {
    const program = join(await pythonPackages('ingestr', [`ingestr==${VERSION}`]), 'bin/ingestr');
    return ({ from, to, hasChain }, bench) => {
      // It has no filter.
      if (hasChain) return undefined;
      const flags = {
        'source-uri': from === 'postgres' ? plainUrl(bench) : `${from}://orders.${from}`,
        'source-table': 'public.orders',
        'dest-uri': to === 'postgres' ? plainUrl(bench) : 'jsonl://output',
        'dest-table': 'public.target',
        // The default goes through a staging table.
        'incremental-strategy': 'append',
        progress: 'log',
      };
      const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
      return ['env', 'INGESTR_DISABLE_TELEMETRY=true', program, 'ingest', '--yes', ...args];
    };
  },
};
