import type { ComponentContext, Source } from '@faucet/core';
import { repeatedKeySql } from '@faucet/tables/mirror/copies.ts';
import type { CatalogTable, MirrorDatabase, TableName } from '@faucet/tables/mirror/database.ts';
import { resultBatches } from '@faucet/tables/sql/bulk/result-rows.ts';
import type { Database, ResultQuery, Session } from '@faucet/tables/sql/engine.ts';
import { inTable, SqlMirror } from '@faucet/tables/sql/mirror.ts';
import { quoteName, quoteTable } from '@faucet/tables/sql/quoting.ts';
import { during } from '@faucet/tables/write/dialect.ts';
import { probeInTurn } from '@faucet/tables/write/inspect.ts';

/** Not views, virtual tables, the tables behind those, or SQLite's own. */
const TABLES = `select name from pragma_table_list
  where schema = 'main' and type = 'table' and name not like 'sqlite!_%' escape '!' order by name`;

const selectAll = (table: TableName): ResultQuery => ({
  sql: `select * from ${quoteTable(table)}`,
  values: [],
  table,
});

export function sqliteMirror(
  given: SqlMirror['given'],
  context: ComponentContext,
  database: Database,
  condition: string,
): Source {
  const mirror = new SqlMirror(given, context, database, condition);

  /** It begins a transaction, whose first read fixes what all the others see. */
  async function list(session: Session, isWanted: (name: string) => boolean): Promise<CatalogTable[]> {
    await session.begin();
    const tables: CatalogTable[] = [];
    for (const name of (await session.rows(TABLES)).map(String).filter(isWanted)) {
      const { sql, values } = session.dialect.primaryKey({ name });
      tables.push({
        ...mirror.namesOf({ name }),
        fields: await session.fieldsOf(selectAll({ name })),
        key: (await session.rows(sql, values)).map(String),
        lacks: [],
        // These two matter only to a log.
        shape: '',
        isLogged: () => false,
      });
    }
    return tables;
  }

  const snapshot: MirrorDatabase['snapshot'] = async (wanted, _, signal) => {
    const session = await mirror.connect(signal);
    try {
      const names = new Set(wanted.map(({ name }) => name));
      return {
        tables: await list(session, (name) => names.has(name)),
        readers: 1,
        repeatsKey: async (table) =>
          (await session.rows(repeatedKeySql(quoteTable(table), table.key.map(quoteName)))).length > 0,
        async *read(table, { adjusted } = {}) {
          try {
            yield* resultBatches(session, [selectAll(table)], given, adjusted);
          } catch (thrown) {
            throw inTable(table, thrown);
          }
        },
        close: () => session.close(),
      };
    } catch (thrown) {
      await session.close();
      throw thrown;
    }
  };

  return mirror.source(() => ({
    listTables: (isWanted, signal) =>
      during(mirror.connect(signal), (session) => list(session, (name) => isWanted({ name }, 'main'))),
    snapshot,
    readIncrement: mirror.readIncrement,
    probe: (signal) => probeInTurn(() => mirror.connect(signal), {}),
    close: async () => {},
  }));
}
