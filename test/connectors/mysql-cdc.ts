import mysql from './mysql.ts';
import type { Harness } from './suite/harness.ts';

export default {
  source: 'mysql-cdc',
  services: ['mysql'],
  envelope: { field: 'after', position: 'ts_ms' },
  isAlwaysIncremental: true,
  open() {
    const { source, dataset, seed, sql, withSecret } = mysql.open();
    const [file, pos] = sql('show master status').split('|');
    const [database] = dataset.name.split('.');
    const chosen = { include_tables: ['t'], start_position: { type: 'file_pos', file, pos: Number(pos) } };
    return {
      source: { connection_url: source.connection_url, ...chosen },
      dataset: { ...dataset, name: database },
      seed,
      withSecret: (secret) => ({
        source: { connection_url: withSecret(secret).source.connection_url, ...chosen },
      }),
    };
  },
} satisfies Harness;
