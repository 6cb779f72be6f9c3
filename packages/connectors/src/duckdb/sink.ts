import {
  type ComponentContext,
  defineSink,
  nameMask,
  type OneStreamSink,
  type OptionType,
  option,
} from '@faucet/core';
import { certainPlan } from '@faucet/tables/write/column-mapping.ts';
import { checkSinkOptions, forOneTable, mirrorOptions } from '@faucet/tables/write/mirror/options.ts';
import { mirrorSink } from '@faucet/tables/write/mirror/sink.ts';
import { lastingName, TABLE_CAPABILITIES, tableSink } from '@faucet/tables/write/table-sink.ts';
import { checkTableOptions, tableOptions } from '@faucet/tables/write/write-options.ts';
import {
  checkFile,
  type DatabaseFile,
  DEFAULT_SCHEMA,
  databaseFile,
  databaseOption,
  datasetName,
  engineOptions,
  filesOfSinks,
  showTable,
  tableId,
  tableName,
} from './database/options.ts';

const options = option.object('', {
  database: databaseOption.example('copy.duckdb'),
  table_name: option
    .string('The table, as name or schema.name. Leave it out for a source with tables.')
    .syntax('table')
    .optional()
    .essential()
    .example('orders_copy'),
  schema: option
    .string('The schema, which is made if it is missing. With it, a dot in table_name is part of the name.')
    .optional()
    .example('raw'),
  ...tableOptions,
  ...mirrorOptions,
  ...engineOptions,
});

export const duckdbSink = defineSink({
  type: 'duckdb',
  summary: 'Loads a table of a DuckDB file in one transaction, and creates either if it is missing.',
  capabilities: TABLE_CAPABILITIES,
  identifiedBy: ['database', 'schema', 'table_name', 'deletes'],
  options,
  check: (given) => [...checkFile(given), ...checkSinkOptions(given, 'table_name', checkTableOptions)],
  create(given, context) {
    const file = databaseFile(given, context);
    filesOfSinks.add(file.path);
    const { table_name, schema = DEFAULT_SCHEMA } = given;
    if (table_name !== undefined) return oneTable({ ...given, table_name }, context, file);
    const settings = {
      ...given,
      place:
        given.schema === undefined ? `the database ${file.label}` : `the schema ${schema} of ${file.label}`,
      labelOf: (name: string) => showTable({ schema, name }),
    };
    return mirrorSink({
      settings,
      sinkOf: (name, changes) => oneTable({ ...given, ...changes, schema, table_name: name }, context, file),
      dialect: async () => (await import('./write/mirror.ts')).mirrorDialect(file, schema, settings),
    });
  },
});

function oneTable(
  named: OptionType<typeof options> & { readonly table_name: string },
  context: ComponentContext,
  file: DatabaseFile,
): OneStreamSink {
  const given = forOneTable(named);
  const { schema, table_name } = given;
  const mask = nameMask(context);
  const table = tableName(schema, table_name);
  const settings = { ...given, table, label: showTable(table) };
  const name = datasetName(file, tableName(schema && mask.masked(schema), mask.masked(table_name)));
  const dialect = (): Promise<typeof import('./write/dialect.ts')> => import('./write/dialect.ts');
  return {
    uri: `duckdb://${file.label}?table=${context.secrets.masked(settings.label)}`,
    dataset: {
      ...file.address,
      name,
      plan: certainPlan(given),
      describe: async (signal) => ({
        name,
        ...(await (await dialect()).describeTarget(file, settings, signal)),
      }),
    },
    statesTable: tableName(schema, lastingName(table_name, context)).name,
    canReloadFiles: true,
    ...tableSink(settings, tableId(file.path, table), async () =>
      (await dialect()).tableDialect(file, settings),
    ),
  };
}
