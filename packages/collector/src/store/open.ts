import { FaucetError } from '@faucet/core';
import type { EventStore } from './event-store.ts';
import { SqlStore } from './sql-store.ts';

/** `location` is a PostgreSQL URL, or the path of a SQLite file. */
export async function openStore(location: string, mayCreate = true): Promise<EventStore> {
  if (/^postgres(ql)?:\/\//.test(location))
    return new SqlStore(await (await import('./postgres.ts')).openPostgres(location, mayCreate));
  // A mistyped URL must not become a file, with a password in its name.
  if (location === '' || /^[\w+]{2,}:|:\/\/|\b(host|dbname|password)=/.test(location))
    throw new FaucetError('CONFIG_INVALID', '--store is neither the path of a file nor a postgres:// URL');
  return new SqlStore(await (await import('./sqlite.ts')).openSqlite(location, mayCreate));
}
