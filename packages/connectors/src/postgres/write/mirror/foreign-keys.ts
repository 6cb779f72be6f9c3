// A load changes its tables one after another, so a foreign key between two of them must not be checked midway.
import { asFaucetError, FaucetError } from '@faucet/core';
import { quoteName, type Session } from '../../connection/session.ts';

const FOREIGN_KEYS = `
  select conname as name, conrelid::regclass::text as child, condeferrable as is_deferrable,
         confdeltype <> 'a' or confupdtype <> 'a' as has_action, quote_ident(current_user) as role
  from pg_catalog.pg_constraint where contype = 'f' and conparentid = 0 and $1::regclass in (conrelid, confrelid)`;

interface ForeignKey {
  readonly name: string;
  /** Quoted. */
  readonly child: string;
  readonly is_deferrable: boolean;
  readonly has_action: boolean;
  readonly role: string;
}

/**
 * Readies the foreign keys from and to a table, and says whether it must be written as a replica, which passes over
 * them. For a user who may not do that, they are made deferrable, and so are checked at the commit.
 */
export async function readyForeignKeys(
  session: Session,
  table: string,
  say: (message: string) => void,
): Promise<boolean> {
  const keys = await session.query<ForeignKey>(FOREIGN_KEYS, [table]);
  if (keys.length === 0) return false;
  if (await succeeds(session, 'set local session_replication_role = replica', 'rollback to')) return true;
  for (const { name, child, is_deferrable, has_action, role } of keys) {
    if (is_deferrable && !has_action) continue;
    const defer = `alter table ${child} alter constraint ${quoteName(name)} deferrable`;
    // An action cannot be deferred, and a cascade would delete rows that the source still has.
    if (has_action || !(await succeeds(session, defer, 'release')))
      throw new FaucetError(
        'NOT_SUPPORTED',
        `the foreign key ${name} of ${child} would get in a mirror's way`,
        {
          hint: `Make it DEFERRABLE, with no ON DELETE or ON UPDATE action, or run: GRANT SET ON PARAMETER session_replication_role TO ${role};`,
        },
      );
    say(`made the foreign key ${name} of ${child} deferrable, so that it is checked at each commit`);
  }
  return false;
}

/** False if the user lacks the right. */
async function succeeds(session: Session, sql: string, then: 'rollback to' | 'release'): Promise<boolean> {
  const undo = 'rollback to faucet_try; release faucet_try';
  try {
    await session.query(`savepoint faucet_try; ${sql}; ${then === 'release' ? 'release faucet_try' : undo}`);
    return true;
  } catch (thrown) {
    if (asFaucetError(thrown).code !== 'PERMISSION_DENIED') throw thrown;
    await session.query(undo);
    return false;
  }
}
