import { onTestFinished } from 'vitest';
import { useDatabase } from '../support/postgres.ts';
import postgres from './postgres.ts';
import type { Harness } from './suite/harness.ts';

export default {
  source: 'postgres-cdc',
  services: ['postgres'],
  // The server of `npm test` may be the developer's own, without wal_level logical.
  isInterop: true,
  envelope: { field: 'after', position: 'ts_ms' },
  isAlwaysIncremental: true,
  setUp: () => useDatabase("set timezone = 'UTC'; create publication feed for all tables"),
  async open(db) {
    const { source, dataset, seed, withSecret } = postgres.open(db);
    const names = { slot_name: source.table, publication_name: 'feed' };
    await db.query(`select pg_create_logical_replication_slot($1, 'pgoutput')`, [names.slot_name]);
    onTestFinished(() =>
      db.query(
        'select pg_drop_replication_slot(slot_name) from pg_replication_slots where slot_name = $1 and not active',
        [names.slot_name],
      ),
    );
    return {
      source: { connection_url: db.url, ...names },
      dataset: { ...dataset, name: `${db.name}.feed` },
      seed,
      withSecret: (secret) => ({
        source: { connection_url: withSecret(secret).source.connection_url, ...names },
      }),
    };
  },
} satisfies Harness;
