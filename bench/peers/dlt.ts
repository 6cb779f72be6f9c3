import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { pythonPackages } from './install.ts';
import type { Peer, PeerCommand } from './peer.ts';

const VERSION = '1.31.0';
const SCRIPT = fileURLToPath(new URL('dlt_move.py', import.meta.url));

export const dlt: Peer = {
  name: 'dlt',
  version: VERSION,
  async install(): Promise<PeerCommand> {
    const venv = await pythonPackages('dlt', [
      `dlt[postgres,parquet,filesystem]==${VERSION}`,
      'connectorx==0.4.6',
    ]);
    return ({ from, to, hasChain }, bench) => [
      join(venv, 'bin/python'),
      SCRIPT,
      from,
      to,
      hasChain ? 'chain' : 'plain',
      bench.url,
    ];
  },
};
