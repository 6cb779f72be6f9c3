import type { EventStore } from './event-store.ts';
import { SqlStore } from './sql-store.ts';

/** Makes the store if it is not there. */
export async function openStore(location: string): Promise<EventStore> {
  return new SqlStore(await (await import('./sqlite.ts')).openSqlite(location));
}
