import {
  type CatalogRelation,
  configure,
  counted,
  type DatabaseContents,
  type Definition,
  FaucetError,
  quoted,
  type Source,
  type SourceDataset,
  secretsInUrl,
} from '@faucet/core';
import { type Dataset, visible } from '@faucet/graph';
import { type ScannedDatabase, scannedTable, scanViews, staticEvents } from '@faucet/lineage';
import { type PersonalSign, personalSign, SAMPLED_ROWS } from '@faucet/runtime';
import { watchForCancellation } from '../../cancellation.ts';
import { namedComponent } from '../../components.ts';
import { EXIT, UsageError } from '../../exit-codes.ts';
import { loadTracer } from '../../lineage.ts';
import { print, printJson } from '../../output/style.ts';
import type { Session } from '../../session.ts';
import { readGraph } from './events/graph-source.ts';

export interface ScanFlags {
  readonly schema?: readonly string[];
  readonly from?: readonly string[];
  readonly namespace?: string;
  readonly sample: boolean;
  readonly json?: boolean;
}

interface PersonalColumn extends PersonalSign {
  readonly namespace: string;
  readonly name: string;
  readonly column: string;
}

const SCANNED_TYPES = [
  [/^postgres(ql)?:/, 'postgres'],
  [/^(mysql|mariadb):/, 'mysql'],
  [/^duckdb:/, 'duckdb'],
] as const;
const TEXT_TYPE = /char|text|json|xml|inet/i;
const FLAG_TYPE = /^(bool|tinyint\(1\))/i;

export async function scan(session: Session, url: string, flags: ScanFlags): Promise<number> {
  const { log, secrets } = session;
  const dataset = await datasetAt(url, session);
  const known = flags.from && (await readGraph(session, flags.from)).graph.datasets;
  const { tables, views, personal } = await dataset.sql!.withCatalog(
    watchForCancellation().signal,
    async (catalog) => {
      const database = { dataset, catalog, namespace: flags.namespace };
      const relations = await relationsIn(database, flags.schema);
      const tables = relations.filter(({ kind }) => kind === 'table');
      return {
        tables,
        views: await scanViews(database, relations, loadTracer, secrets),
        personal: await personalColumns(
          database,
          tables,
          known ?? [],
          flags.sample ? catalog.contents : undefined,
        ),
      };
    },
  );
  const events = staticEvents(views.jobs, new Date().toISOString()).job;
  const unknowns = [...views.unknowns, ...personal.unknowns];
  if (flags.json) {
    const names = (datasets: readonly { namespace: string; name: string }[]): object[] =>
      datasets.map(({ namespace, name }) => ({ namespace, name }));
    const listed = events.map(({ job, inputs }) => ({ ...names([job])[0], inputs: names(inputs) }));
    printJson({ tables: tables.length, views: listed, personal: personal.columns, unknowns, events });
    return EXIT.ok;
  }
  for (const event of events) print(JSON.stringify(event));
  for (const unknown of unknowns) log.warn(visible(unknown));
  for (const { name, column, kind, by } of personal.columns)
    log.warn(
      visible(`${name} [${column}] looks personal (${kind}, by its ${by})${known ? ' and has no tag' : ''}`),
    );
  const viewCount = events.filter(({ job }) => job.facets.sql ?? job.facets.faucet_extractionError).length;
  const advice =
    known || personal.columns.length === 0 ? '' : ' With --from, columns that your events tag are left out.';
  log.info(`Scanned ${counted(tables.length, 'table')} and ${counted(viewCount, 'view')}.${advice}`);
  return EXIT.ok;
}

/** The database as a source names it, so that its datasets are those of any pipeline with this URL. */
async function datasetAt(url: string, session: Session): Promise<SourceDataset> {
  for (const secret of secretsInUrl(url)) session.secrets.add(secret);
  const type = SCANNED_TYPES.find(([scheme]) => scheme.test(url))?.[1];
  if (type === undefined) throw new UsageError('the URL must start with postgres://, mysql:// or duckdb:');
  const definition = namedComponent('source', type) as Definition<Source>;
  const given = { [type === 'duckdb' ? 'database' : 'connection_url']: url, query: 'select 1' };
  const source = configure(definition, new Map(Object.entries(given)));
  const [fault] = (await definition.check?.(source.options)) ?? [];
  if (fault !== undefined) throw new UsageError(`the URL ${fault.message}`, fault.hint);
  return (await source.create(session)).dataset;
}

async function relationsIn(
  { catalog }: ScannedDatabase,
  schemas: ScanFlags['schema'],
): Promise<CatalogRelation[]> {
  const all = await catalog.contents!.list();
  const missing = schemas?.find((wanted) => !all.some(({ schema }) => schema === wanted));
  if (missing !== undefined)
    throw new FaucetError('NOT_FOUND', `no table or view is in a schema called ${quoted(missing)}`, {
      hint: `The schemas are ${[...new Set(all.map(({ schema }) => schema))].join(', ') || 'all empty'}.`,
    });
  const found = await catalog.relations(all.filter(({ schema }) => schemas?.includes(schema) ?? true));
  return found.filter((relation) => relation !== undefined);
}

async function personalColumns(
  database: ScannedDatabase,
  tables: readonly CatalogRelation[],
  known: readonly Dataset[],
  contents: DatabaseContents | undefined,
): Promise<{ columns: PersonalColumn[]; unknowns: string[] }> {
  const byName = new Map(
    known.flatMap((each) =>
      [each, ...each.aliases].map(({ namespace, name }) => [`${namespace}\0${name}`, each]),
    ),
  );
  const [columns, unknowns]: [PersonalColumn[], string[]] = [[], []];
  for (const table of tables) {
    const { namespace, name } = scannedTable(database, table);
    const reported = byName.get(`${namespace}\0${name}`);
    // Of a whole dataset's tags, only this one speaks of its values.
    if (reported?.tags.some(({ key, value }) => /^pii$/i.test(key) || /^pii$/i.test(value))) continue;
    const tagged = new Set(reported?.columns.filter(({ tags }) => tags.length > 0).map((each) => each.name));
    const untagged = table.columns.filter((each) => !tagged.has(each.name) && !FLAG_TYPE.test(each.type));
    const texts = untagged.filter(({ type }) => TEXT_TYPE.test(type)).map((each) => each.name);
    let rows: unknown[][] = [];
    try {
      if (contents && texts.length > 0) rows = await contents.sample(table, texts, SAMPLED_ROWS);
    } catch (thrown) {
      if (!(thrown instanceof FaucetError) || ['CANCELLED', 'CONNECTION_FAILED'].includes(thrown.code))
        throw thrown;
      unknowns.push(`${name} is judged by its column names alone: ${thrown.message}.`);
    }
    for (const { name: column } of untagged) {
      const at = texts.indexOf(column);
      const sign = personalSign(
        column,
        rows.map((row) => row[at]),
      );
      if (sign !== undefined) columns.push({ namespace, name, column, ...sign });
    }
  }
  return { columns, unknowns };
}
