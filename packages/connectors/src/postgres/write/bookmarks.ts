import { FaucetError, type StateChange } from '@faucet/core';
import { BOOKMARKS_TABLE, stateHasMoved } from '@faucet/core/components/sink-bookmarks.ts';
import type { BookmarkTable } from '@faucet/tables/write/dialect.ts';
import { showTable, type TableName } from '../connection/options.ts';
import { quoteTable, type Session } from '../connection/session.ts';
import { StateTable } from '../state/state-table.ts';

/** `save` makes a state part of the session's transaction. */
export function bookmarksIn(
  session: Session,
  schema: string | undefined,
): BookmarkTable & { save(state: StateChange): Promise<void> } {
  const name = { schema, name: BOOKMARKS_TABLE };
  const table = new StateTable(session, name);
  // A killed run's commit may still be under way on the server. It took this lock first, so a reader waits for it.
  const lock = (key: string): Promise<unknown> =>
    session.query(`select pg_advisory_xact_lock(hashtext('faucet bookmark'), hashtext($1))`, [key]);
  return {
    read: (key) => lock(key).then(() => table.get(key)),
    list: (prefix, wanted) => table.read(prefix, wanted),
    checkRights: () => checkMayKeepBookmarks(session, name),
    async clear(key) {
      await lock(key);
      await table.clear(key);
      await session.commit();
    },
    async save({ key, json, previous }) {
      await lock(key);
      await checkMayKeepBookmarks(session, name);
      await table.ensure();
      if (!(await table.holds(key, previous))) throw stateHasMoved(key);
      await table.save(key, json, true);
    },
  };
}

async function checkMayKeepBookmarks(session: Session, table: TableName): Promise<string> {
  const name = showTable(table);
  const [rights] = await session.query<{
    exists: boolean;
    allowed: boolean | null;
    role: string;
    schema: string;
  }>(
    `select found is not null as exists, quote_ident(current_user) as role, quote_ident(coalesce($2::text, current_schema())) as schema,
            case when found is null then has_schema_privilege(coalesce($2::text, current_schema()), 'create')
            else has_table_privilege(found, 'select') and has_table_privilege(found, 'insert') and has_table_privilege(found, 'update') end as allowed
     from pg_catalog.to_regclass($1) as found`,
    [quoteTable(table), table.schema],
  );
  const action = rights!.exists ? 'read and write' : 'create';
  if (rights!.allowed) return `the user may ${action} ${name}`;
  const grant = `GRANT SELECT, INSERT, UPDATE, DELETE ON ${name} TO ${rights!.role};`;
  throw new FaucetError(
    'PERMISSION_DENIED',
    `the bookmark commits with the rows, in ${name}, which the user may not ${action}`,
    {
      hint: rights!.exists
        ? `Run: ${grant}`
        : `Run: GRANT CREATE ON SCHEMA ${rights!.schema} TO ${rights!.role}; or: CREATE TABLE ${name} (key text primary key, value jsonb not null, updated_at timestamptz not null); ${grant}`,
    },
  );
}
