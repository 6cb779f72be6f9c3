import {
  type CatalogRelation,
  FaucetError,
  type QueryEdge,
  type QueryLineage,
  quoted,
  type SqlCatalog,
  type SqlDialect,
  type SqlQuery,
  type SqlReading,
} from '@faucet/core';

/** What reads SQL. It is large, so it is loaded only for a source with a query. */
export interface SqlTracer {
  /** Throws a FaucetError whose message holds no literal. */
  trace(query: SqlQuery, catalog: SqlCatalog): Promise<QueryLineage>;
  withoutLiterals(sql: string, dialect: SqlDialect): string;
  fingerprint(sql: string, dialect: SqlDialect): string;
}

export type LoadTracer = () => Promise<SqlTracer>;

type Reading = { readonly relation: CatalogRelation } | { readonly trace: QueryLineage };

/** What a catalog says of a source. */
export type Survey = Reading & { readonly views: readonly TracedView[] };

/** A relation whose rows are those of others. */
export interface TracedView {
  readonly view: CatalogRelation;
  readonly query?: SqlQuery;
  readonly trace: Answer<QueryLineage>;
}

export type Answer<Found> =
  | { readonly found: Found; readonly problem?: undefined }
  | { readonly found?: undefined; readonly problem: FaucetError };

export function queryOf(sql: SqlReading | undefined): SqlQuery | undefined {
  return typeof sql?.from === 'string'
    ? { text: sql.from, dialect: sql.dialect, database: sql.database }
    : undefined;
}

export async function survey(sql: SqlReading, catalog: SqlCatalog, loadTracer: LoadTracer): Promise<Survey> {
  const read = await readingOf(sql, catalog, loadTracer);
  return { ...read, views: await traceViews(relationsOf(read), sql.dialect, catalog, loadTracer) };
}

async function readingOf(sql: SqlReading, catalog: SqlCatalog, loadTracer: LoadTracer): Promise<Reading> {
  const { from } = sql;
  if (typeof from === 'string') return { trace: await (await loadTracer()).trace(queryOf(sql)!, catalog) };
  const [relation] = await catalog.relations([from]);
  if (relation !== undefined) return { relation };
  throw new FaucetError('NOT_FOUND', `the table ${quoted(from.name)} does not exist`);
}

export function relationsOf(read: Reading): readonly CatalogRelation[] {
  return 'trace' in read ? read.trace.relations : [read.relation];
}

const SYSTEM_SCHEMA = /^(pg_catalog|information_schema)$/i;

/** Each of these that is a view or shares rows with other tables, and each such that those views read in turn. */
export async function traceViews(
  relations: readonly CatalogRelation[],
  dialect: SqlDialect,
  catalog: SqlCatalog,
  loadTracer: LoadTracer,
): Promise<TracedView[]> {
  async function traceOf(query: SqlQuery | undefined): Promise<Answer<QueryLineage>> {
    try {
      if (query === undefined) throw new FaucetError('PERMISSION_DENIED', 'its definition cannot be read');
      return { found: await (await loadTracer()).trace(query, catalog) };
    } catch (thrown) {
      // A user may be allowed to read a view, and not what is behind it.
      if (thrown instanceof FaucetError && !thrown.retryable && thrown.code !== 'CANCELLED')
        return { problem: thrown };
      throw thrown;
    }
  }
  const views = new Map<string, TracedView>();
  const pending = [...relations];
  for (const view of pending) {
    const key = JSON.stringify([view.database, view.schema, view.name]);
    if (views.has(key)) continue;
    if (view.relatives ?? view.remoteNames) views.set(key, { view, trace: { found: sharedRows(view) } });
    if (view.kind !== 'view' || SYSTEM_SCHEMA.test(view.schema)) continue;
    const query =
      view.definition === undefined ? undefined : { text: view.definition, dialect, database: view.database };
    const trace = await traceOf(query);
    views.set(key, { view, query, trace });
    for (const relation of trace.found?.relations ?? []) pending.push(relation);
  }
  return [...views.values()];
}

/** Above this many, the edges between a table and its partitions would swell each event. */
const MOST_SHARED_COLUMNS = 10_000;

/** A partitioned table is as a view of its partitions, and a partition as one of the table. */
function sharedRows({ columns, relatives = [], remoteNames }: CatalogRelation): QueryLineage {
  const fits = relatives.length * columns.length <= MOST_SHARED_COLUMNS;
  const relations = relatives.map(
    ({ lacks = [], ...name }): CatalogRelation => ({
      ...name,
      kind: 'table',
      columns: fits ? columns.filter((column) => !lacks.includes(column.name)) : [],
    }),
  );
  const edges = columns.map((column) =>
    relations
      .filter((relation) => relation.columns.includes(column))
      .map(
        (relation): QueryEdge => ({
          relation,
          column: column.name,
          type: 'DIRECT',
          subtype: 'IDENTITY',
          masking: false,
        }),
      ),
  );
  const gaps = remoteNames ? ['It has rows of a foreign table, whose remote side is not known.'] : [];
  return { relations, columns: fits && relations.length > 0 ? edges : undefined, dataset: [], gaps };
}
