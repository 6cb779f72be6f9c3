import { stat } from 'node:fs/promises';
import { unlessMissing } from '@faucet/files/bytes/file-errors.ts';
import type { Database } from '@faucet/tables/sql/engine.ts';
import type { MirrorEngine } from '@faucet/tables/sql/mirror-session.ts';
import { quoteName } from '@faucet/tables/sql/quoting.ts';
import { during } from '@faucet/tables/write/dialect.ts';
import { hasLargerSize } from '@faucet/tables/write/mirror/shape.ts';

export function sqliteMirrorEngine(database: Database, path: string): MirrorEngine {
  const plain = (sql: string): string => sql.toUpperCase().replace(/^INTEGER$/, 'INT');
  return {
    exists: async () => (await stat(path).catch(unlessMissing)) !== undefined,
    checkMayCreate: (signal) =>
      during(database.connect('inspect', `cannot write to ${database.label}`, signal), async () => {}),
    // The pragma has no effect within a transaction.
    begin: ['pragma foreign_keys = off', 'begin immediate'],
    isSameType: (one, other) => plain(one.sql) === plain(other.sql),
    // A type with another affinity would compare the old values otherwise.
    widens: (from, to) =>
      hasLargerSize(from.sql, to.sql) || (plain(from.sql) === 'INT' && plain(to.sql) === 'NUMERIC'),
    holds: ({ name }, value) => `${quoteName(name)} is ${value} collate binary`,
    deleteOne: (table, condition) =>
      `delete from ${table} where rowid = (select rowid from ${table} where ${condition} limit 1)`,
  };
}
