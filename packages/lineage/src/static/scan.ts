import type { CatalogRelation, Secrets, SourceDataset, SqlCatalog } from '@faucet/core';
import { type LoadTracer, traceViews } from '../full/survey.ts';
import { type Table, tableAt } from '../full/tables.ts';
import { type ViewJobs, viewJobs } from '../full/views.ts';

export interface ScannedDatabase {
  readonly dataset: SourceDataset;
  /** In place of the server's own. */
  readonly namespace: string | undefined;
  readonly catalog: SqlCatalog;
}

export function scannedTable({ dataset, namespace }: ScannedDatabase, relation: CatalogRelation): Table {
  return tableAt(dataset, { ...relation, name: dataset.sql!.nameOf(relation) }, { namespace }, undefined);
}

/** A job for each view, trigger and foreign table among these relations, as a run that read them would report it. */
export async function scanViews(
  database: ScannedDatabase,
  relations: readonly CatalogRelation[],
  loadTracer: LoadTracer,
  secrets: Secrets,
): Promise<ViewJobs> {
  const views = relations.filter(({ kind, remoteNames }) => kind === 'view' || remoteNames);
  return viewJobs(
    relations,
    await traceViews(views, database.dataset.sql!.dialect, database.catalog, loadTracer),
    {
      settings: { mode: 'full' },
      secrets,
      tracer: await loadTracer(),
      tableOf: (relation) => scannedTable(database, relation),
      publicText: (text) => secrets.scrub(text),
    },
  );
}
