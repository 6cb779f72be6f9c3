import type { IdOf } from '../history/dataset-registry.ts';
import { compareText, groupBy, keyOf, unique } from '../model/collections.ts';
import type { ColumnEdge, DatasetEdge, Job } from '../model/model.ts';
import { hasBrokenLineage } from '../sources/facet-schemas.ts';
import { type ColumnUse, columnsIn, columnUsesIn, gapsIn, tracedColumnsIn } from '../sources/facets.ts';
import { objectOf, objectsOf, textOf } from '../sources/json.ts';
import { previousNameOf } from '../sources/normalize.ts';
import type { DatasetStatement, Statement } from '../sources/statement.ts';

/** An input column may be listed once for each of its uses; they become one edge. */
function columnEdgesOf(job: string, to: string, uses: readonly ColumnUse[], idOf: IdOf): ColumnEdge[] {
  const edges = uses.map(
    ({ from, fromColumn, toColumn, kind, subtypes, masked, description }): ColumnEdge => ({
      job,
      from: idOf(from),
      fromColumn,
      to,
      toColumn,
      kind,
      subtypes,
      masked,
      description,
    }),
  );
  const merged: ColumnEdge[] = [];
  for (const edge of edges.sort(compareEnds)) {
    const last = merged.at(-1);
    if (last === undefined || compareEnds(last, edge) !== 0) merged.push(edge);
    else merged[merged.length - 1] = asOneEdge(last, edge);
  }
  // `merged` has spare capacity.
  return merged.length === edges.length ? edges : merged;
}

function compareEnds(a: ColumnEdge, b: ColumnEdge): number {
  return (
    Number(a.toColumn === undefined) - Number(b.toColumn === undefined) ||
    compareText(a.toColumn ?? '', b.toColumn ?? '') ||
    compareText(a.from, b.from) ||
    compareText(a.fromColumn, b.fromColumn)
  );
}

function asOneEdge(a: ColumnEdge, b: ColumnEdge): ColumnEdge {
  if (a.kind !== b.kind) return a.kind === 'direct' ? a : b;
  return { ...a, subtypes: unique([...a.subtypes, ...b.subtypes]), masked: a.masked && b.masked };
}

/** The columns in an output's schema of which its column lineage says nothing. */
function untracedColumnsOf({ schema, columnLineage }: DatasetStatement): string[] {
  const traced = objectOf(columnLineage?.fields);
  if (objectsOf(schema?.fields).every(({ name }) => Object.hasOwn(traced, textOf(name) ?? ''))) return [];
  const columns = columnsIn(schema);
  const parents = new Set(columns.map(({ parent }) => parent));
  const covered = new Set<string | undefined>();
  for (const { name, parent } of columns)
    if (Object.hasOwn(traced, name) || covered.has(parent)) covered.add(name);
  return columns.map(({ name }) => name).filter((name) => !covered.has(name) && !parents.has(name));
}

/** What one run, or one static event, says of how its outputs are made. */
export interface Edges {
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  readonly columnEdges: readonly ColumnEdge[];
  readonly datasetEdges: readonly DatasetEdge[];
  /** Of the outputs: those with column lineage, those where it is incomplete, and those with unknown inputs. */
  readonly traced: readonly string[];
  readonly partlyTraced: readonly string[];
  readonly withUnknownInputs: readonly string[];
}

/** `only` leaves out the other outputs. They still tell which of the inputs are traced. */
export function edgesOf(
  job: string,
  statement: Statement,
  idOf: IdOf,
  { only, manual = false }: { readonly only?: ReadonlySet<string>; readonly manual?: boolean } = {},
): Edges {
  const gaps = gapsIn(statement.job.extraction);
  const all = statement.outputs.map((output) => ({
    output,
    to: idOf(output),
    edges: columnEdgesOf(job, idOf(output), columnUsesIn(output.columnLineage), idOf),
  }));
  const used = new Set<string>();
  for (const { edges } of all) for (const { from } of edges) used.add(from);
  const inputs = unique([...statement.inputs.map(idOf), ...used]).sort();
  const kept = only === undefined ? all : all.filter(({ to }) => only.has(to));
  const traced: string[] = [];
  const partlyTraced: string[] = [];
  const datasetEdges: DatasetEdge[] = [];
  for (const { output, to, edges } of kept) {
    const isTraced = tracedColumnsIn(output.columnLineage).length > 0;
    const untraced = isTraced ? untracedColumnsOf(output) : [];
    const isIncomplete = isTraced && (gaps.length > 0 || hasBrokenLineage(output));
    if (isTraced) traced.push(to);
    if (isIncomplete || untraced.length > 0) partlyTraced.push(to);
    const previous = previousNameOf(output);
    const feeds = output.feeds && new Set(output.feeds.map(idOf));
    const edgesFrom = groupBy(edges, ({ from }) => from);
    for (const from of inputs) {
      const own = edgesFrom.get(from);
      const direct = own?.filter(({ kind }) => kind === 'direct') ?? [];
      const masked = direct.length > 0 && direct.every((edge) => edge.masked);
      const edge = { job, from, to, kind: 'unknown', masked, manual } as const;
      if (previous !== undefined && idOf(previous) === from)
        datasetEdges.push({ ...edge, kind: 'direct', renamed: true });
      else if (feeds?.has(from) === false && !isIncomplete) datasetEdges.push({ ...edge, kind: 'unused' });
      else if (!isTraced || !used.has(from)) datasetEdges.push(edge);
      else if (isIncomplete) datasetEdges.push({ ...edge, kind: 'direct', masked: false, incomplete: true });
      else if (own === undefined && (untraced.length > 0 || feeds !== undefined)) datasetEdges.push(edge);
      else if (untraced.length > 0)
        datasetEdges.push({ ...edge, kind: 'direct', masked: false, untracedColumns: untraced });
      else datasetEdges.push({ ...edge, kind: direct.length > 0 ? 'direct' : own ? 'indirect' : 'unused' });
    }
  }
  const outputs = kept.map(({ to }) => to);
  return {
    inputs,
    outputs,
    columnEdges: kept.length === 1 ? kept[0]!.edges : kept.flatMap(({ edges }) => edges),
    datasetEdges,
    traced,
    partlyTraced,
    withUnknownInputs: gaps.some(({ hidesInputs }) => hidesInputs) ? outputs : [],
  };
}

/** Leaves out each declared edge between two datasets that a run joins, and a declared job with no other. */
export function withoutOutranked(
  jobs: Job[],
  edges: DatasetEdge[],
): { jobs: Job[]; datasetEdges: DatasetEdge[] } {
  const declaredFrom = new Set(edges.filter(({ manual }) => manual).map(({ from }) => from));
  if (declaredFrom.size === 0) return { jobs, datasetEdges: edges };
  const ran = new Set(jobs.filter(({ evidence }) => evidence === 'run').map(({ id }) => id));
  const observed = new Set(
    edges
      .filter(({ job, from }) => declaredFrom.has(from) && ran.has(job))
      .map(({ from, to }) => keyOf(from, to)),
  );
  const datasetEdges = edges.filter(({ manual, from, to }) => !manual || !observed.has(keyOf(from, to)));
  const standing = new Set(datasetEdges.map(({ job }) => job));
  const isOutranked = (job: Job): boolean =>
    job.inputs.length > 0 && job.outputs.length > 0 && !standing.has(job.id);
  return { jobs: jobs.filter((job) => !isOutranked(job)), datasetEdges };
}
