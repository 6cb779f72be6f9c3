import {
  type CatalogRelation,
  counted,
  type DatasetNotes,
  type QueryEdge,
  type QueryLineage,
  quoted,
  type SourceDataset,
} from '@faucet/core';
import type { FieldCensus } from '../fields/field-census.ts';
import { publicName } from './discretion.ts';
import { type Edge, inheritedMeaning, isDirect, type TracedColumn } from './edges.ts';
import type { Evidence } from './evidence.ts';
import { queryOf } from './survey.ts';
import {
  annotate,
  annotateColumns,
  type Column,
  type ColumnNotes,
  enlist,
  holdersOf,
  type Table,
  type TableFacts,
  tableAt,
  UNKNOWN_TYPE,
} from './tables.ts';

/** What lies behind the source's result. */
export interface Upstream {
  readonly tables: Table[];
  /** By the name of the result's column. Undefined when their edges are not known. */
  readonly columns?: ReadonlyMap<string, TracedColumn>;
  readonly datasetEdges: readonly Edge[];
  /** The table whose rows are the very rows that were read. */
  readonly counted?: Table;
  readonly gaps: readonly string[];
  /** What in the `dataset:` block applies to nothing. */
  readonly strayNotes: readonly string[];
}

export const NOTHING: Upstream = { tables: [], datasetEdges: [], gaps: [], strayNotes: [] };

export function upstreamOf(evidence: Evidence, notes: DatasetNotes | undefined): Upstream {
  const { flow, fields, survey } = evidence;
  const { sql, name: certainName, otherNames = [] } = flow.source.dataset;
  const gaps = survey?.problem ? [survey.problem.message] : [];
  const query = queryOf(sql);
  if (query === undefined) {
    const relation = survey?.found && 'relation' in survey.found ? survey.found.relation : undefined;
    const name = notes?.name ?? certainName ?? (relation && sql!.nameOf(relation));
    if (name === undefined) return { ...NOTHING, gaps };
    const columns = relation?.columns ?? columnsOf(fields.input);
    const names = notes?.name === undefined ? [name, ...otherNames] : [name];
    return {
      ...unionOf(names.map((each) => oneTable(evidence, { ...relation, name: each, columns }, notes))),
      gaps,
    };
  }

  // Until the result's columns are known, so is not whether the trace can be used.
  const { declared } = fields;
  if (survey === undefined || (declared === undefined && !evidence.isFinal)) return NOTHING;
  if (survey.found && 'trace' in survey.found) {
    const { trace } = survey.found;
    const [expected, real] = [trace.columns?.length, declared?.length];
    if (expected === undefined || real === undefined || expected === real)
      return traced(evidence, trace, notes);
    gaps.push(`The query was understood to give ${counted(expected, 'column')}, but gave ${real}.`);
  }
  // A query that never ran is no dataset: naming it would leave a stray one behind after each outage.
  if (declared === undefined || evidence.tracer === undefined) return { ...NOTHING, gaps };
  const database = evidence.secrets.masked(query.database);
  const name = `${flow.conceal?.(database) ?? database}.query_${evidence.tracer.fingerprint(query.text, query.dialect)}`;
  return { ...oneTable(evidence, { name, columns: columnsOf(fields.input) }, notes), gaps };
}

export function columnsOf(census: FieldCensus): Column[] {
  return census
    .fields()
    .map(({ name, type, sampled }) => ({ name, type: type.native?.name ?? sampled ?? UNKNOWN_TYPE }));
}

/** Each column of a table, as coming from itself and, if it is generated, from the columns that it uses. */
export function ownColumns(table: Table): Map<string, TracedColumn> {
  return new Map(
    Array.from(table.columns, ([name, { description, tags, generatedFrom = [] }]) => {
      const edges = [name, ...generatedFrom].map(
        (column): Edge => ({
          table,
          column,
          subtype: column === name ? 'IDENTITY' : 'TRANSFORMATION',
          masking: false,
        }),
      );
      return [name, { description, tags: edges.length > 1 ? meaningThrough(edges).tags : tags, edges }];
    }),
  );
}

function oneTable({ flow, aliases }: Evidence, facts: TableFacts, notes: DatasetNotes | undefined): Upstream {
  const table = tableAt(flow.source.dataset, facts, notes, aliases);
  const strayNotes = annotateColumns(table, notes).map((name) => `it has no column ${quoted(name)}`);
  return { ...NOTHING, tables: [table], columns: ownColumns(table), counted: table, strayNotes };
}

/** Datasets with the same columns, whose rows are read as one. How many came from each is not known. */
function unionOf(parts: readonly Upstream[]): Upstream {
  const first = parts[0]!;
  if (parts.length === 1) return first;
  const columns = Array.from(first.columns!, ([name, column]): [string, TracedColumn] => [
    name,
    { ...column, edges: parts.flatMap((part) => part.columns!.get(name)!.edges) },
  ]);
  return {
    ...first,
    tables: parts.flatMap(({ tables }) => tables),
    columns: new Map(columns),
    counted: undefined,
  };
}

/** A relation that a source's query reads. */
export function relationTable(
  { flow, aliases, secrets }: Evidence,
  relation: CatalogRelation,
  notes: Partial<DatasetNotes> | undefined,
): Table {
  const dataset: SourceDataset = flow.source.dataset;
  const shown = (part: string): string => publicName(part, queryOf(dataset.sql), secrets);
  const { database, schema, name } = relation;
  const fullName = dataset.sql!.nameOf({
    database: shown(database),
    schema: shown(schema),
    name: shown(name),
  });
  return tableAt(dataset, { ...relation, name: fullName }, notes, aliases);
}

/** The part of a source's notes that holds for each of the relations that its query reads. */
export function notesForEach(
  relations: readonly unknown[],
  notes: DatasetNotes | undefined,
): Partial<DatasetNotes> | undefined {
  return relations.length === 1 ? notes : { namespace: notes?.namespace };
}

export function edgesIn(
  tables: ReadonlyMap<CatalogRelation, Table>,
  edges: readonly QueryEdge[],
  showsExpressions = false,
): Edge[] {
  return edges.map(({ relation, column, subtype, masking, description }) => ({
    table: tables.get(relation)!,
    column,
    subtype,
    masking,
    description: showsExpressions ? description : undefined,
  }));
}

function meaningThrough(edges: readonly Edge[]): Omit<TracedColumn, 'edges'> {
  return inheritedMeaning(edges.map((edge) => [edge, edge.table.columns.get(edge.column)]));
}

function traced(evidence: Evidence, trace: QueryLineage, notes: DatasetNotes | undefined): Upstream {
  const tables: Table[] = [];
  const shared = notesForEach(trace.relations, notes);
  const byRelation = new Map(
    trace.relations.map((each) => [each, enlist(tables, relationTable(evidence, each, shared))]),
  );
  const names = evidence.fields.declared ?? [];
  const { text } = queryOf(evidence.flow.source.dataset.sql)!;
  // An expression could spell out a part of the query that is secret.
  const isPublic = evidence.secrets.masked(text) === text;
  const edgesByName = new Map(
    names.map((name, index) => [name, edgesIn(byRelation, trace.columns?.[index] ?? [], isPublic)]),
  );

  const strayNotes: string[] = [];
  const { name, description, owners, tags, freshness, symlinks } = notes ?? {};
  if (shared !== notes && (name ?? description ?? owners ?? tags ?? freshness ?? symlinks) !== undefined)
    strayNotes.push(
      `its query reads ${counted(trace.relations.length, 'table')}, so only namespace and columns apply`,
    );
  const noted = Array.from(notes?.columns ?? []).flatMap(([key, columnNotes]): [string, ColumnNotes][] => {
    const holders =
      columnNotes.tags === undefined ? [] : holdersOf(key, names).filter((each) => each !== key);
    const tagged = holders.map((each): [string, ColumnNotes] => [
      each,
      { ...columnNotes, description: undefined },
    ]);
    const isOwn = holders.length === 0 || edgesByName.has(key) || columnsNamed(key, tables).length > 0;
    return isOwn ? [[key, columnNotes], ...tagged] : tagged;
  });
  for (const [key, columnNotes] of noted) {
    const meant = edgesByName.has(key) ? copiedColumns(edgesByName.get(key)!) : columnsNamed(key, tables);
    if (edgesByName.has(key) || meant.length === 1) for (const column of meant) annotate(column, columnNotes);
    else
      strayNotes.push(
        meant.length === 0
          ? `it has no column ${quoted(key)}`
          : `several of its tables have ${quoted(key)}: write table.column`,
      );
  }

  const columns = new Map<string, TracedColumn>();
  for (const [key, edges] of edgesByName) {
    const column = { ...meaningThrough(edges), edges };
    for (const [name, columnNotes] of noted) if (name === key) annotate(column, columnNotes);
    columns.set(key, column);
  }
  const datasetEdges = edgesIn(byRelation, trace.dataset);
  return { tables, columns: trace.columns && columns, datasetEdges, gaps: trace.gaps, strayNotes };
}

/** What is said of a result's column holds for the columns that it is a plain copy of. */
function copiedColumns(edges: readonly Edge[]): Column[] {
  const direct = edges.filter(isDirect);
  if (direct.some(({ subtype }) => subtype !== 'IDENTITY')) return [];
  return direct.flatMap(({ table, column }) => table.columns.get(column) ?? []);
}

function columnsNamed(key: string, tables: readonly Table[]): Column[] {
  return tables.flatMap((table) =>
    [...table.columns.values()].filter(
      ({ name }) =>
        name === key || (key.endsWith(`.${name}`) && `.${table.name}.${name}`.endsWith(`.${key}`)),
    ),
  );
}
