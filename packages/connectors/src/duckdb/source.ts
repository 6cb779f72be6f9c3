import { defineSource, option } from '@faucet/core';
import { readLimitOptions } from '@faucet/core/components/connector-options.ts';
import { checkMirror, tablesOptions } from '@faucet/tables/mirror/options.ts';
import { SOURCE_CAPABILITIES } from '@faucet/tables/read/table-source.ts';
import { checkSource, queryOption, sourceOptions } from '@faucet/tables/sql/source.ts';
import { checkFile, databaseFile, databaseOption, engineOptions, tableName } from './database/options.ts';
import { tableOrQuery } from './read/table-source.ts';

const { query, params, incremental } = sourceOptions;

export const duckdbSource = defineSource({
  type: 'duckdb',
  summary: 'Reads a query or a table from a DuckDB file, or mirrors many tables.',
  capabilities: SOURCE_CAPABILITIES,
  identifiedBy: ['database', 'table', 'query', 'params'],
  options: option
    .object('', {
      database: databaseOption,
      query,
      params,
      table: option
        .string('A table or view to read whole, as name or schema.name.')
        .syntax('table')
        .optional()
        .example('orders'),
      incremental,
      batch_size: readLimitOptions.batch_size,
      ...tablesOptions,
      ...engineOptions,
    })
    .unsupported({
      name: 'changes',
      instead: 'DuckDB keeps no log of changes. Leave it out, and each run copies the tables.',
    }),
  query: queryOption('duckdb'),
  check: (given) => [
    ...checkFile(given),
    ...checkMirror(given),
    ...(given.tables ? [] : checkSource(given, 'duckdb')),
  ],
  createTables: async (given, context) =>
    given.tables &&
    (await import('./read/mirror.ts')).duckdbMirror(given, context, databaseFile(given, context)),
  create: (given, context) =>
    tableOrQuery(given, context, databaseFile(given, context), (written) => tableName(undefined, written)),
});
