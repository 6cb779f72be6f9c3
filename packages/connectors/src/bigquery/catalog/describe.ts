import type { CatalogRelation, SqlCatalog } from '@faucet/core';
import { Api, findTable } from '../api/api.ts';
import type { Purpose } from '../api/errors.ts';
import { type Connection, checkTableId, type TableId } from '../api/options.ts';
import { tableColumn, typeName } from '../types/columns.ts';

const DESCRIBING: Purpose = { doing: 'cannot read the BigQuery catalog', code: 'QUERY_FAILED' };
const MOST_RETRIES = 2;

export function connect(connection: Connection, signal: AbortSignal): Promise<Api> {
  const max_retries = Math.min(connection.max_retries, MOST_RETRIES);
  return Api.connect({ ...connection, max_retries }, DESCRIBING, signal);
}

/** Undefined when there is no such table. */
export async function findRelation(
  api: Api,
  id: TableId,
  signal: AbortSignal,
): Promise<CatalogRelation | undefined> {
  const { projectId, datasetId, tableId } = id;
  // The id may come from a query's text, and goes into a URL. A wildcard table ends here too.
  if (checkTableId(id, '').length > 0) return undefined;
  const table = await findTable(api, id, signal);
  if (table === undefined) return undefined;
  const view = table.view ?? table.materializedView;
  return {
    database: projectId,
    schema: datasetId,
    name: tableId,
    kind: view === undefined ? 'table' : 'view',
    isMaterialized: table.materializedView && true,
    description: table.description,
    definition: table.view?.useLegacySql ? undefined : view?.query,
    columns: (table.schema?.fields ?? []).map(tableColumn).map((column) => ({
      name: column.name,
      type: typeName(column),
      description: column.description,
      fields: column.fields?.map(({ name }) => name),
    })),
  };
}

/** It knows tables only: the tracer has its own list of BigQuery's functions. */
export function bigQueryCatalog(api: Api, signal: AbortSignal): SqlCatalog {
  return {
    relations: (names) =>
      Promise.all(
        names.map(({ database = api.connection.project_id, schema = '', name }) =>
          findRelation(api, { projectId: database, datasetId: schema, tableId: name }, signal),
        ),
      ),
    functions: async (names) => names.map(() => []),
    types: async (names) => names.map(() => undefined),
  };
}
