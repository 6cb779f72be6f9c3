import { defineSource, nameMask, type OptionFault, type OptionType, option } from '@faucet/core';
import { readLimitOptions } from '@faucet/core/components/connector-options.ts';
import { checkIncremental, incrementalOption, incrementsOf } from '@faucet/tables/incremental/options.ts';
import { lexerOf } from '@faucet/tables/read/sql-text.ts';
import { queryOrTableFault, SOURCE_CAPABILITIES, tableSource } from '@faucet/tables/read/table-source.ts';
import {
  checkConnection,
  checkTableId,
  connectionOptions,
  projectOption,
  SECONDS,
  showTable,
  type TableId,
} from './api/options.ts';
import { addSecretsOf, parseKey } from './api/service-account.ts';
import { slotsBetween } from './api/sql-text.ts';
import { sourceDataset } from './catalog/dataset.ts';
import { checkParameters } from './read/parameters.ts';

/** BigQuery reads a table that is backed by Google Sheets with the caller's token. */
const DRIVE_SCOPE = 'https://www.googleapis.com/auth/drive.readonly';

const options = option.object('', {
  project_id: projectOption,
  query: option
    .string('One SELECT. Give this or table.')
    .optional()
    .essential()
    .example('select * from warehouse.orders'),
  params: option
    .list('The values of the ? marks, in order. {type: DATE, value: ...} sets a type.', option.value())
    .default([])
    .example(['paid']),
  table: option
    .string('A table or view to read whole, as dataset.table or project.dataset.table.')
    .syntax('table')
    .optional()
    .example('warehouse.orders'),
  incremental: incrementalOption,
  ...connectionOptions,
  use_legacy_sql: option.boolean('The query is in legacy SQL, not GoogleSQL.').default(false),
  max_results_per_page: option.integer('The most rows to ask for at once.', { minimum: 1 }).default(1000),
  statement_timeout: option
    .number('Seconds that BigQuery may hold one request while the query runs.', { ...SECONDS, minimum: 0.1 })
    .default(60),
  poll_timeout: option
    .number('Seconds after which a query that still runs is cancelled; 0 for no limit.', SECONDS)
    .default(300),
  batch_size: readLimitOptions.batch_size,
});

export const bigquerySource = defineSource({
  type: 'bigquery',
  summary: 'Reads a query or a table from BigQuery, page by page.',
  capabilities: SOURCE_CAPABILITIES,
  identifiedBy: ['project_id', 'table', 'query', 'params'],
  options,
  query: { textKey: 'query', valuesKey: 'params', lexer: lexerOf('bigquery'), slotsBetween },
  check: (given) => [...checkConnection(given), ...checkQuery(given), ...checkIncremental(given.incremental)],
  create(given, context) {
    const { secrets, log } = context;
    const { auth, project_id, query, table } = given;
    if (auth.type === 'service_account_key') addSecretsOf(parseKey(auth.config.json), secrets);
    const sql = query ?? `select * from \`${showTable(tableIn(project_id, table!))}\``;
    const settings = { ...given, sql, secrets, log, scopes: [DRIVE_SCOPE] };
    const project = secrets.masked(project_id);
    return {
      uri:
        query === undefined
          ? `bigquery://${table!.split('.').length > 2 ? '' : `${project}.`}${secrets.masked(table!)}`
          : `bigquery://${project}?query=${secrets.masked(query)}`,
      dataset: sourceDataset(
        settings,
        table === undefined ? undefined : { id: tableIn(project_id, table), configured: table },
        nameMask(context),
      ),
      increments: incrementsOf(given.incremental),
      ...tableSource(settings, () => import('./read/read.ts')),
    };
  },
});

/** Read from the right, since the id of a project in a domain has dots of its own. */
function tableIn(defaultProject: string, table: string): TableId {
  const [tableId = '', datasetId = '', ...project] = table.split('.').reverse();
  return { projectId: project.reverse().join('.') || defaultProject, datasetId, tableId };
}

function checkQuery(given: OptionType<typeof options>): OptionFault[] {
  const { project_id, table, params, use_legacy_sql } = given;
  const fault = queryOrTableFault(given);
  if (fault !== undefined) return [fault];
  if (table !== undefined) {
    if (params.length > 0 || use_legacy_sql)
      return [{ path: [use_legacy_sql ? 'use_legacy_sql' : 'params'], message: 'goes with query' }];
    const faults = checkTableId(tableIn(project_id, table), 'table');
    const message = 'must be dataset.table or project.dataset.table';
    return faults.slice(0, 1).map((fault) => ({ ...fault, message }));
  }
  if (use_legacy_sql && (params.length > 0 || given.incremental !== undefined))
    return [
      { path: [params.length > 0 ? 'params' : 'incremental'], message: 'cannot be used with legacy SQL' },
    ];
  return checkParameters(params);
}
