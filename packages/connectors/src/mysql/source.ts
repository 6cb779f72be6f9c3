import { defineSource, option } from '@faucet/core';
import { REPLICATION } from '@faucet/tables/incremental/options.ts';
import { changesOption, checkMirror, tablesOptions } from '@faucet/tables/mirror/options.ts';
import { SOURCE_CAPABILITIES } from '@faucet/tables/read/table-source.ts';
import { checkSource, queryOption, sourceOptions, sqlSource } from '@faucet/tables/sql/source.ts';
import { checkConnectionUrl, connectionUrlOption, mysqlDatabase } from './connection/options.ts';

const SEES_WRITERS =
  "the source's user has the PROCESS right, or no statement takes over a minute to write its row";

export const mysqlSource = defineSource({
  type: 'mysql',
  summary: 'Streams a query or a table from MySQL or MariaDB, or mirrors many tables.',
  capabilities: SOURCE_CAPABILITIES,
  identifiedBy: ['connection_url', 'table', 'query', 'params'],
  options: option
    .object('', {
      connection_url: connectionUrlOption,
      ...sourceOptions,
      ...tablesOptions,
      changes: changesOption,
    })
    .unsupported(REPLICATION),
  query: queryOption('mysql'),
  check: (given) => [
    ...checkConnectionUrl(given.connection_url),
    ...checkMirror(given),
    ...(given.tables ? [] : checkSource(given, 'mysql')),
  ],
  createTables: async (given, context) =>
    given.tables && (await import('./mirror/database.ts')).mysqlMirror(given, context, SEES_WRITERS),
  create: (given, context) =>
    sqlSource(given, context, mysqlDatabase(given.connection_url, context), SEES_WRITERS),
});
