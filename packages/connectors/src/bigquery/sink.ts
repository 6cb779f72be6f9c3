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
import { checkWriteOptions, tableOptions, writeOptions } from '@faucet/tables/write/write-options.ts';
import { checkConnection, checkId, connectionOptions, projectOption, showTable } from './api/options.ts';
import { addSecretsOf, parseKey } from './api/service-account.ts';
import { sinkDataset } from './catalog/dataset.ts';

const GiB = 1024 ** 3;

/** Each commit takes some seconds, and is billed for the tables that it scans. */
const LEAST_COMMIT_MS = 60_000;

const options = option
  .object('', {
    project_id: projectOption,
    dataset_id: option.string('The dataset. Only a mirror creates it.').example('warehouse'),
    table_id: option
      .string('The table. Leave it out for a source with tables.')
      .optional()
      .essential()
      .example('orders'),
    ...connectionOptions,
    create_table: tableOptions.create_table,
    ...writeOptions,
    ...mirrorOptions,
    on_invalid_value: option
      .choice(
        'For a value that its column would refuse or round: fail, store NULL, or strip broken characters and the nulls in arrays.',
        ['error', 'null', 'strip'],
      )
      .default('error'),
    max_bytes_per_job: option
      .integer('A larger run is loaded in parts, through a staging table.', { minimum: 1 })
      .default(GiB),
    batch_size: tableOptions.batch_size,
  })
  .unsupported('insert_id_field');

export const bigquerySink = defineSink({
  type: 'bigquery',
  summary: 'Loads a BigQuery table by load job, all rows at once, and creates it if it is missing.',
  capabilities: TABLE_CAPABILITIES,
  identifiedBy: ['project_id', 'dataset_id', 'table_id', 'deletes'],
  options,
  check: (given) => [
    ...checkConnection(given),
    ...checkId('dataset', given.dataset_id, 'dataset_id'),
    ...(given.table_id === undefined ? [] : checkId('table', given.table_id, 'table_id')),
    ...checkSinkOptions(given, 'table_id', checkWriteOptions),
  ],
  create(given, context) {
    const { secrets, log } = context;
    const { auth, project_id, dataset_id, table_id } = given;
    if (auth.type === 'service_account_key') addSecretsOf(parseKey(auth.config.json), secrets);
    if (table_id !== undefined) return oneTable({ ...given, table_id }, context);
    const settings = {
      ...given,
      place: `the dataset ${project_id}.${dataset_id}`,
      labelOf: (tableId: string) => showTable({ projectId: project_id, datasetId: dataset_id, tableId }),
      column_mapping: 'auto_map' as const,
      secrets,
      log,
    };
    return mirrorSink({
      settings,
      leastCommitMs: LEAST_COMMIT_MS,
      sinkOf: (name, changes) => oneTable({ ...given, ...changes, table_id: name }, context),
      dialect: async () => (await import('./write/mirror/dialect.ts')).bigQueryMirror(settings),
    });
  },
});

function oneTable(
  named: OptionType<typeof options> & { readonly table_id: string },
  context: ComponentContext,
): OneStreamSink {
  const given = forOneTable(named);
  const { secrets, log } = context;
  const { project_id, dataset_id, table_id } = given;
  const id = { projectId: project_id, datasetId: dataset_id, tableId: table_id };
  const label = showTable(id);
  const settings = {
    ...given,
    id,
    label,
    table: { name: table_id },
    column_mapping: 'auto_map' as const,
    secrets,
    log,
  };
  return {
    uri: `bigquery://${[project_id, dataset_id, table_id].map((part) => secrets.masked(part)).join('.')}`,
    dataset: sinkDataset(settings, nameMask(context)),
    commitsOnce: true,
    statesTable: lastingName(table_id, context),
    ...tableSink(settings, `bigquery://${label}`, async () =>
      (await import('./write/dialect.ts')).bigQueryDialect(settings),
    ),
    canReplace: given.write_mode !== 'delete',
    async *probe(...asked) {
      yield* (await import('./write/dialect.ts')).probeTable(settings, ...asked);
    },
  };
}
