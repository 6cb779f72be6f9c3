import { defineSink, type Field, nameMask, option, type ProbeResult } from '@faucet/core';
import { checkColumnMapping, columnMappingOption } from '../shared/column-mapping.ts';
import { lazyStates } from '../shared/committed-states.ts';
import { maxConnectionsOption, rowsPerWriteOption } from '../shared/options.ts';
import { checkWriteOptions, writeOptions } from '../shared/write-options.ts';
import { sinkDataset } from './dataset.ts';
import {
  checkConnectionUrl,
  connectionUrlOption,
  schemaOption,
  tableId,
  tableName,
  tableUri,
} from './options.ts';

export const postgresSink = defineSink({
  type: 'postgres',
  summary: 'Loads a PostgreSQL table by COPY, in one transaction, and creates it if it is missing.',
  capabilities: { canRollBack: true, exactlyOnce: true, columns: 'evolvable' },
  options: option.object('', {
    connection_url: connectionUrlOption,
    table_name: option
      .string('The table, as name or schema.name. Case is kept.')
      .syntax('table')
      .example('orders_copy'),
    schema: schemaOption,
    create_table: option.boolean("Create a missing table from the records' fields.").default(true),
    column_mapping: columnMappingOption('jsonb'),
    ...writeOptions,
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
    max_connections: maxConnectionsOption.default(5),
    batch_size: rowsPerWriteOption,
  }),
  check: (given) => [
    ...checkConnectionUrl(given.connection_url),
    ...checkColumnMapping(given, 'jsonb'),
    ...checkWriteOptions(given),
  ],
  create(given, context) {
    const { secrets } = context;
    const settings = { ...given, table: tableName(given.schema, given.table_name) };
    return {
      uri: tableUri(given.connection_url, given.schema, given.table_name, secrets),
      dataset: sinkDataset(given, nameMask(context)),
      rowsPerWrite: given.batch_size,
      writeMode: given.write_mode,
      destination: {
        id: tableId(given.connection_url, settings.table),
        replaces: given.write_mode === 'overwrite',
      },
      states: lazyStates(async () => (await import('./committed-states.ts')).committedStates(settings)),
      open: async (signal, options) =>
        (await import('./table-writer.ts')).TableWriter.open(settings, signal, options),
      async *probe(
        signal: AbortSignal,
        fields: readonly Field[],
        allowsDrift = false,
      ): AsyncGenerator<ProbeResult> {
        yield* (await import('./probe-table.ts')).probeTable(settings, fields, signal, allowsDrift);
      },
    };
  },
});
