import {
  type ComponentContext,
  defineSink,
  nameMask,
  type OneStreamSink,
  type OptionType,
  option,
} from '@faucet/core';
import { checkSinkOptions, forOneTable, mirrorOptions } from '@faucet/tables/write/mirror/options.ts';
import { mirrorSink } from '@faucet/tables/write/mirror/sink.ts';
import { lastingName, TABLE_CAPABILITIES, tableSink } from '@faucet/tables/write/table-sink.ts';
import { checkTableOptions, columnMappingOption, tableOptions } from '@faucet/tables/write/write-options.ts';
import { sinkDataset } from './catalog/dataset.ts';
import { addPasswords, impliedPath } from './connection/names.ts';
import {
  checkConnectionUrl,
  connectionUrlOption,
  schemaOption,
  showTable,
  tableId,
  tableName,
  tableUri,
} from './connection/options.ts';

const MOST_COPIES_AT_ONCE = 8;

const options = option
  .object('', {
    connection_url: connectionUrlOption,
    table_name: option
      .string(
        'The table, as name or schema.name. A table that differs only in case is used. Leave it out for a source with tables.',
      )
      .syntax('table')
      .optional()
      .essential()
      .example('orders_copy'),
    schema: schemaOption,
    ...tableOptions,
    ...mirrorOptions,
    column_mapping: columnMappingOption('jsonb'),
    write_method: option
      .choice('insert is slower, and also loads views and tables with row-level security.', [
        'copy',
        'insert',
      ])
      .default('copy'),
    on_invalid_value: option
      .choice(
        'For a value that its column would refuse or round: fail, store NULL, or strip NUL characters.',
        ['error', 'null', 'strip'],
      )
      .default('error'),
    max_connections: option
      .integer('One table takes one connection. A mirror copies tables side by side on the rest.', {
        minimum: 1,
      })
      .default(5),
  })
  .unsupported('scope', 'binary_encoding', 'write_timeout_secs');

export const postgresSink = defineSink({
  type: 'postgres',
  summary: 'Loads a PostgreSQL table by COPY, in one transaction, and creates it if it is missing.',
  capabilities: TABLE_CAPABILITIES,
  identifiedBy: ['connection_url', 'schema', 'table_name', 'deletes'],
  impliedPath,
  options,
  check: (given) => [
    ...checkConnectionUrl(given.connection_url),
    ...checkSinkOptions(given, 'table_name', (one) => checkTableOptions(one, 'jsonb')),
    ...(given.table_name === undefined && given.write_method === 'insert'
      ? [{ path: ['write_method'], message: 'insert needs table_name', hint: 'A mirror loads by COPY.' }]
      : []),
  ],
  create(given, context) {
    const { connection_url, schema, table_name, max_connections } = given;
    addPasswords(connection_url, context.secrets);
    if (table_name !== undefined) return oneTable({ ...given, table_name }, context);
    const settings = {
      ...given,
      place: schema === undefined ? 'the default schema' : `the schema ${schema}`,
      labelOf: (name: string) => showTable({ schema, name }),
      log: context.log,
    };
    return mirrorSink({
      settings,
      copiesAtOnce: Math.min(Math.max(1, max_connections - 1), MOST_COPIES_AT_ONCE),
      sinkOf: (name, changes) => oneTable({ ...given, ...changes, table_name: name }, context),
      dialect: async () => (await import('./write/mirror/dialect.ts')).postgresMirror(settings),
    });
  },
});

function oneTable(
  named: OptionType<typeof options> & { readonly table_name: string },
  context: ComponentContext,
): OneStreamSink {
  const given = forOneTable(named);
  const { secrets, log } = context;
  const table = tableName(given.schema, given.table_name);
  const settings = { ...given, table, label: showTable(table), log };
  return {
    uri: tableUri(given.connection_url, given.schema, given.table_name, secrets),
    dataset: sinkDataset(given, nameMask(context)),
    statesTable: tableName(given.schema, lastingName(given.table_name, context)).name,
    canReloadFiles: true,
    takesBinary: async (fields, signal) =>
      (await import('./write/dialect.ts')).takesBinary(settings, fields, signal),
    ...tableSink(settings, tableId(given.connection_url, table), async () =>
      (await import('./write/dialect.ts')).postgresDialect(settings),
    ),
  };
}
