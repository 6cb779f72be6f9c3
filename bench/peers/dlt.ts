import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { pythonPackages } from './install.ts';
import type { Peer, PeerCommand } from './peer.ts';
import { mysqlUrl } from './stores.ts';

const VERSION = '1.31.0';
const SCRIPT = fileURLToPath(new URL('dlt_move.py', import.meta.url));

export const dlt: Peer = {
  name: 'dlt',
  version: VERSION,
  stores: ['mysql', 'sqlite', 'parquet', 'tables'],
  async install(): Promise<PeerCommand> {
    const venv = await pythonPackages('dlt', [
      `dlt[postgres,parquet,filesystem,sqlalchemy]==${VERSION}`,
      'connectorx==0.4.6',
      'pymysql==1.1.2',
    ]);
    return ({ from, to, hasChain }, bench) => [
      join(venv, 'bin/python'),
      SCRIPT,
      from,
      to,
      hasChain ? 'chain' : 'plain',
      [from, to].includes('mysql') ? mysqlUrl(bench) : bench.url,
    ];
  },
};
