import { type DatabaseContents, SAMPLED_CHARACTERS, type SqlName } from '@faucet/core';
import { quoteName, quoteTable, type Session } from '../connection/session.ts';

// A foreign table is another server's to scan, and an extension's relations are not the user's.
const RELATIONS = `
  select current_database() as database, nspname as schema, relname as name
  from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = relnamespace
  where relkind in ('r', 'p', 'v', 'm') and not relispartition and nspname !~ '^pg_' and nspname <> 'information_schema'
    and not exists (select from pg_catalog.pg_depend where classid = c.tableoid and objid = c.oid and deptype = 'e')
  order by nspname, relname`;

export function postgresContents(session: Session): DatabaseContents {
  return {
    list: async () => [...(await session.query<Required<SqlName>>(RELATIONS))],
    async sample(table, columns, rowCount) {
      const cells = columns.map(
        (name, index) => `left(${quoteName(name)}::text, ${SAMPLED_CHARACTERS}) as c${index}`,
      );
      // The rollback lets go of the table's lock, and keeps a refusal from ending the transaction.
      await session.query(`savepoint faucet_sample; set local lock_timeout = '2s'`);
      try {
        return (await session.query(`select ${cells} from ${quoteTable(table)} limit ${rowCount}`)).map(
          Object.values,
        );
      } finally {
        await session.query('rollback to faucet_sample; release faucet_sample');
      }
    },
  };
}
