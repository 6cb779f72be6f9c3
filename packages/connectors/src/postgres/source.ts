import { defineSource, nameMask, type OptionFault, type OptionType, option } from '@faucet/core';
import { readLimitOptions } from '@faucet/core/components/connector-options.ts';
import {
  checkIncremental,
  incrementalOption,
  incrementsOf,
  REPLICATION,
} from '@faucet/tables/incremental/options.ts';
import { changesOption, checkMirror, tablesOptions } from '@faucet/tables/mirror/options.ts';
import { lexerOf } from '@faucet/tables/read/sql-text.ts';
import {
  parameterCountFault,
  queryOrTableFault,
  SOURCE_CAPABILITIES,
  tableSource,
} from '@faucet/tables/read/table-source.ts';
import { databaseDataset, sourceDataset } from './catalog/dataset.ts';
import { parameterCount, slotsBetween } from './catalog/sql-text.ts';
import { addPasswords, impliedPath } from './connection/names.ts';
import {
  checkConnectionUrl,
  connectionUrlOption,
  schemaOption,
  tableId,
  tableName,
  tableUri,
} from './connection/options.ts';
import { checkLogNames, logNameOptions, logNames } from './log/options.ts';

const options = option
  .object('', {
    connection_url: connectionUrlOption,
    query: option
      .string('One SELECT. Give this or table.')
      .optional()
      .essential()
      .example('select * from orders'),
    params: option.list('The values of $1, $2 and so on.', option.value()).default([]).example(['paid']),
    table: option
      .string('A table or view to read whole, as name or schema.name.')
      .syntax('table')
      .optional()
      .example('orders'),
    schema: schemaOption,
    incremental: incrementalOption,
    ...tablesOptions,
    changes: changesOption,
    ...logNameOptions,
    max_connections: option
      .integer(
        'One table takes one connection. A mirror copies tables side by side on more, and with changes takes at least three.',
        { minimum: 1 },
      )
      .default(10),
    ...readLimitOptions,
  })
  .unsupported(REPLICATION, 'state_key', 'shard', 'json_big_numbers', 'read_timeout_secs');

export const postgresSource = defineSource({
  type: 'postgres',
  summary: 'Reads a query or a table from PostgreSQL, or mirrors its tables.',
  capabilities: SOURCE_CAPABILITIES,
  identifiedBy: ['connection_url', 'schema', 'table', 'query', 'params', 'changes'],
  impliedPath,
  options,
  query: { textKey: 'query', valuesKey: 'params', lexer: lexerOf('postgres'), slotsBetween },
  check: (given) => [
    ...checkConnectionUrl(given.connection_url),
    ...checkMirror(given),
    ...checkLogNames(given, given.changes !== undefined),
    ...(given.tables === undefined ? checkQuery(given) : []),
    ...checkIncremental(given.incremental),
  ],
  async createTables(given, context) {
    if (given.tables === undefined) return undefined;
    const { secrets, log } = context;
    const { connection_url } = given;
    addPasswords(connection_url, secrets);
    const names = given.changes && logNames(given, context);
    const { mirrorSource } = await import('@faucet/tables/mirror/source.ts');
    return mirrorSource({
      options: given,
      log,
      uri: secrets.maskedUrl(connection_url),
      dataset: databaseDataset(given, nameMask(context)),
      serverId: async (signal) => (await import('./connection/session.ts')).serverId(connection_url, signal),
      tableId: (table) => tableId(connection_url, table),
      open: async () => new (await import('./mirror/database.ts')).PostgresMirror(given, names, context),
    });
  },
  create(given, context) {
    const { secrets, log } = context;
    const { connection_url, query, schema, table } = given;
    addPasswords(connection_url, secrets);
    const settings = { ...given, from: query ?? tableName(schema, table!), log };
    return {
      uri:
        query === undefined
          ? tableUri(connection_url, schema, table!, secrets)
          : `${secrets.maskedUrl(connection_url)}?query=${secrets.masked(query)}`,
      dataset: sourceDataset(given, nameMask(context)),
      increments: incrementsOf(given.incremental, { condition: undefined }),
      serverId: async (signal) => (await import('./connection/session.ts')).serverId(connection_url, signal),
      ...tableSource(settings, () => import('./read/read.ts')),
    };
  },
});

function checkQuery(given: OptionType<typeof options>): OptionFault[] {
  const { query, schema, params } = given;
  const fault =
    queryOrTableFault(given) ?? parameterCountFault(given, parameterCount(query ?? ''), '$1, $2 and so on');
  if (fault !== undefined) return [fault];
  if (query !== undefined && schema !== undefined) {
    return [{ path: ['schema'], message: 'goes with table', hint: 'In a query, write schema.table.' }];
  }
  const withNul = params.findIndex((value) => typeof value === 'string' && value.includes('\0'));
  return withNul < 0
    ? []
    : [{ path: ['params', withNul], message: 'has a NUL character, which Postgres cannot hold' }];
}
