import { defineSource, nameMask, type OptionFault, type OptionType, option } from '@faucet/core';
import { maxConnectionsOption, readLimitOptions } from '@faucet/core/components/connector-options.ts';
import {
  checkIncremental,
  incrementalOption,
  incrementsOf,
  REPLICATION,
} from '@faucet/tables/incremental/options.ts';
import { lexerOf } from '@faucet/tables/read/sql-text.ts';
import {
  parameterCountFault,
  queryOrTableFault,
  SOURCE_CAPABILITIES,
  tableSource,
} from '@faucet/tables/read/table-source.ts';
import { sourceDataset } from './catalog/dataset.ts';
import { parameterCount, slotsBetween } from './catalog/sql-text.ts';
import { addPasswords, impliedPath } from './connection/names.ts';
import {
  checkConnectionUrl,
  connectionUrlOption,
  schemaOption,
  tableName,
  tableUri,
} from './connection/options.ts';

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
    max_connections: maxConnectionsOption.default(10),
    ...readLimitOptions,
  })
  .unsupported(REPLICATION, 'state_key', 'shard', 'json_big_numbers', 'read_timeout_secs');

export const postgresSource = defineSource({
  type: 'postgres',
  summary: 'Reads a query or a table from PostgreSQL, by COPY.',
  capabilities: SOURCE_CAPABILITIES,
  identifiedBy: ['connection_url', 'schema', 'table', 'query', 'params'],
  impliedPath,
  options,
  query: { textKey: 'query', valuesKey: 'params', lexer: lexerOf('postgres'), slotsBetween },
  check: (given) => [
    ...checkConnectionUrl(given.connection_url),
    ...checkQuery(given),
    ...checkIncremental(given.incremental),
  ],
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
