import type { ComponentContext, OneStreamSource, Source } from '@faucet/core';
import { quoteName } from '@faucet/duckdb/quoting.ts';
import { Query } from '@faucet/duckdb/read/query.ts';
import type { Incremental } from '@faucet/tables/incremental/options.ts';
import { repeatedKeySql } from '@faucet/tables/mirror/copies.ts';
import type { CatalogTable, MirrorDatabase, TableFilter, TableName } from '@faucet/tables/mirror/database.ts';
import type { MirrorOptions } from '@faucet/tables/mirror/options.ts';
import { streamId } from '@faucet/tables/mirror/patterns.ts';
import { mirrorSource } from '@faucet/tables/mirror/source.ts';
import { during } from '@faucet/tables/write/dialect.ts';
import { probeInTurn } from '@faucet/tables/write/inspect.ts';
import { describeTable, listRelations } from '../database/catalog.ts';
import { type DatabaseFile, DEFAULT_SCHEMA, showTable, tableId } from '../database/options.ts';
import type { Session } from '../database/session.ts';
import { connect, fileId } from './read.ts';
import { type TableOrQuery, tableOrQuery } from './table-source.ts';

/** The source of a config with `tables`. Each has the names, and the cursor, of a source of that table alone. */
export function duckdbMirror(
  given: TableOrQuery & MirrorOptions,
  context: ComponentContext,
  file: DatabaseFile,
): Source {
  const alone = ({ schema = DEFAULT_SCHEMA, name }: TableName, incremental?: Incremental): OneStreamSource =>
    tableOrQuery({ ...given, table: showTable({ schema, name }), incremental }, context, file, () => ({
      schema,
      name,
    }));
  const selectAll = (session: Session, table: TableName): Promise<Query> =>
    Query.prepare(session.connection, `select * from ${session.quote(table)}`);

  async function list(session: Session, isWanted: TableFilter): Promise<CatalogTable[]> {
    const tables: CatalogTable[] = [];
    for (const { schema, name, kind } of await listRelations(session)) {
      const table = { schema, name };
      if (kind !== 'table' || !isWanted(table, DEFAULT_SCHEMA)) continue;
      const { uri, dataset } = alone(table);
      const { fields } = await selectAll(session, table);
      const key = (await describeTable(session, table))!.primaryKey;
      // The last two matter only to a log.
      tables.push({ ...table, uri, dataset, fields, key, lacks: [], shape: '', isLogged: () => false });
    }
    return tables;
  }

  const database: MirrorDatabase = {
    listTables: (isWanted, signal) => during(connect(file, signal), (session) => list(session, isWanted)),
    async snapshot(wanted, _, signal) {
      const session = await connect(file, signal);
      const ids = new Set(wanted.map(streamId));
      try {
        await session.connection.run('begin');
        return {
          tables: await list(session, (table) => ids.has(streamId(table))),
          readers: 1,
          async repeatsKey(table) {
            const sql = repeatedKeySql(session.quote(table), table.key.map(quoteName));
            return (await session.connection.all(sql)).length > 0;
          },
          async *read(table) {
            yield* (await selectAll(session, table)).batches({ batchSize: given.batch_size });
          },
          close: () => session.close(),
        };
      } catch (thrown) {
        await session.close();
        throw thrown;
      }
    },
    readIncrement: (table, incremental, signal, options) => alone(table, incremental).read(signal, options),
    probe: (signal) => probeInTurn(() => connect(file, signal), {}),
    close: async () => {},
  };

  return mirrorSource({
    options: given,
    log: context.log,
    uri: `duckdb://${file.label}`,
    dataset: file.address,
    serverId: () => fileId(file),
    tableId: (table) => tableId(file.path, table),
    open: async () => database,
  });
}
