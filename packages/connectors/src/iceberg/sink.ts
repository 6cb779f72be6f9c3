import { defineSink } from '@faucet/core';
import { lastingName, TABLE_CAPABILITIES, tableSink } from '@faucet/tables/write/table-sink.ts';
import { labelOf, namesOf } from './options/address.ts';
import { checkSinkOptions, sinkOptions } from './options/sink.ts';

export const icebergSink = defineSink({
  type: 'iceberg',
  summary:
    'Loads an Apache Iceberg table in one commit to its REST catalog, and creates it if it is missing.',
  capabilities: TABLE_CAPABILITIES,
  identifiedBy: ['catalog.uri', 'catalog.warehouse', 'namespace', 'table'],
  options: sinkOptions,
  check: checkSinkOptions,
  create(given, context) {
    const { uri, id, dataset } = namesOf(given, context);
    const settings = {
      ...given,
      table: { name: given.table },
      label: labelOf(given),
      column_mapping: 'auto_map' as const,
    };
    const dialect = (): Promise<typeof import('./write/dialect.ts')> => import('./write/dialect.ts');
    const sink = tableSink(settings, id, async () =>
      (await dialect()).icebergDialect(given, dataset, context),
    );
    // A bookmark is a property of its table, so the next table of a series would not have it.
    const isSeries = [given.namespace, given.table].flat().some((part) => context.templates?.has(part));
    return {
      uri,
      dataset: {
        ...dataset,
        describe: async (signal) => (await dialect()).describeSink(given, dataset, context, signal),
      },
      // Each commit is a snapshot with files of its own, and small files slow every reader.
      commitsOnce: true,
      statesTable: lastingName(given.table, context),
      ...sink,
      states: isSeries ? undefined : sink.states,
      canReplace: given.write_mode !== 'delete',
    };
  },
});
