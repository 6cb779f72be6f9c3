import { type ComponentContext, nameMask, type OneStreamSource } from '@faucet/core';
import { incrementsOf } from '@faucet/tables/incremental/options.ts';
import { tableSource } from '@faucet/tables/read/table-source.ts';
import type { SourceOptions } from '@faucet/tables/sql/source.ts';
import { type DatabaseFile, datasetName, type TableName, tableId } from '../database/options.ts';

export type TableOrQuery = Pick<SourceOptions, 'query' | 'params' | 'table' | 'incremental' | 'batch_size'>;

/** No other program can write while the file is open, so no transaction is ever under way. */
const IN_ORDER = 'no row is added with a cursor below one that is already there, by more than any lookback';

/** The source of one table or query. `tableOf` reads a table's name as the config writes it. */
export function tableOrQuery(
  given: TableOrQuery,
  context: ComponentContext,
  file: DatabaseFile,
  tableOf: (written: string) => TableName,
): OneStreamSource {
  const { query, table } = given;
  const from = query ?? tableOf(table!);
  const name = table && datasetName(file, tableOf(nameMask(context).masked(table)));
  const settings = { ...given, file, from, log: context.log };
  return {
    uri: `duckdb://${file.label}?${query === undefined ? 'table' : 'query'}=${context.secrets.masked(query ?? table!)}`,
    dataset: {
      ...file.address,
      name,
      sql: {
        dialect: 'duckdb',
        database: file.catalog,
        from,
        withCatalog: async (signal, use) =>
          (await import('../database/catalog.ts')).withCatalog(file, signal, use),
        nameOf: (found) =>
          typeof from !== 'string' && tableId('', found) === tableId('', from)
            ? name!
            : datasetName(file, found),
      },
    },
    increments: incrementsOf(given.incremental, { condition: IN_ORDER }),
    serverId: async () => (await import('./read.ts')).fileId(file),
    ...tableSource(settings, () => import('./read.ts')),
  };
}
