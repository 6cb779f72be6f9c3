import { fileAddress, MASK, PARENT_RECORD, type Secrets, type SqlQuery } from '@faucet/core';
import { standardFacet } from '../events/facets.ts';
import { FieldCensus } from '../fields/field-census.ts';
import type { Dataset, Facet } from '../model/events.ts';
import { masked } from '../model/masked.ts';
import { includesColumnLineage, type LineageSettings } from '../settings/settings.ts';
import { publicText } from './discretion.ts';
import { columnLineageOf, edgesOfInfluence, type TracedColumn } from './edges.ts';
import type { Evidence } from './evidence.ts';
import { parentColumns, parentGaps } from './neighbours.ts';
import { type ColumnFinder, outputOf } from './output.ts';
import { queryOf, type SqlTracer } from './survey.ts';
import { datasetOf, enlist, type Table, tableAt } from './tables.ts';
import { columnsOf, ownColumns, upstreamOf } from './upstream.ts';

const TASKS = ['source', 'transforms', 'sink'] as const;

/** Something that lineage leaves out, and why. */
export interface Gap {
  readonly task: (typeof TASKS)[number];
  readonly reason: string;
}

export interface FullDatasets {
  readonly inputs: readonly Dataset[];
  /** The input whose rows are the very rows that were read. */
  readonly counted: Dataset | undefined;
  readonly output: Dataset | undefined;
  /** The output, for the rows that have this one as their parent. */
  readonly stored: Table | undefined;
  readonly gaps: readonly Gap[];
  /** Sentences for the log. */
  readonly warnings: readonly string[];
}

/** Full mode's view of a flow. It names only what is certain, so a later view never contradicts it. */
export function fullDatasets(evidence: Evidence, settings: LineageSettings): FullDatasets {
  const { flow, fields, secrets, target } = evidence;
  const notes = masked(flow.row.notes, secrets);
  const upstream = upstreamOf(evidence, notes?.source);
  const tables = [...upstream.tables];
  const lookups = lookupColumns(evidence, tables);
  const isTraced = fields.untracedBy === undefined;
  const ofParent = parentColumns(evidence, tables);
  const find: ColumnFinder = ({ column, dataset }) => {
    if (!isTraced) return undefined;
    if (dataset?.path === PARENT_RECORD) return ofParent(column);
    return (dataset === undefined ? upstream.columns : lookups.get(dataset.path))?.get(column);
  };
  const output = outputOf(evidence, notes?.sink, find);

  const influences = fields.influences.flatMap((each) => edgesOfInfluence(each, find(each)?.edges ?? []));
  const wantsEdges = includesColumnLineage(settings);
  const columnLineage =
    wantsEdges && isTraced && upstream.columns && output?.edges.size
      ? columnLineageOf(output.edges, [...upstream.datasetEdges, ...influences])
      : undefined;

  const query = queryOf(flow.source.dataset.sql);
  const reasons = {
    source: upstream.gaps,
    transforms:
      isTraced || !wantsEdges ? [] : [`${fields.untracedBy} does not say where its fields come from`],
    sink: target?.problem ? [target.problem.message] : [],
  };
  const gaps = TASKS.flatMap((task) =>
    reasons[task].map((text) => ({ task, reason: publicText(flow.conceal?.(text) ?? text, query, secrets) })),
  );
  const inputs = tables.map((table) => datasetOf(table, settings));
  const written = output && datasetOf(output.table, settings);
  return {
    inputs,
    counted: upstream.counted && inputs[tables.indexOf(upstream.counted)],
    output: written && { ...written, facets: { ...written.facets, columnLineage } },
    stored: output?.table,
    gaps: [...gaps, ...parentGaps(evidence, ofParent).map((reason): Gap => ({ task: 'transforms', reason }))],
    warnings: [
      ...gaps.map(
        ({ task, reason }) => `Lineage of the ${task} is incomplete: ${reason.replace(/\.$/, '')}.`,
      ),
      ...upstream.strayNotes.map((why) => `Part of the source's dataset block is unused: ${why}.`),
      ...(output?.strayNotes ?? []).map((why) => `Part of the sink's dataset block is unused: ${why}.`),
    ],
  };
}

/** The body of an `extractionError` facet. */
export function extractionErrors(gaps: readonly Gap[]): object | undefined {
  if (gaps.length === 0) return undefined;
  return {
    totalTasks: TASKS.length,
    failedTasks: new Set(gaps.map(({ task }) => task)).size,
    errors: gaps.map(({ task, reason }) => ({ errorMessage: reason, task })),
  };
}

/** Adds each lookup file to the tables, and gives its columns by its configured path. */
function lookupColumns(
  { flow, secrets, aliases }: Evidence,
  tables: Table[],
): Map<string, Map<string, TracedColumn>> {
  return new Map(
    flow.inputs.map(({ path, fields }) => {
      const address = fileAddress(path, { secrets });
      const columns = columnsOf(FieldCensus.of(fields));
      return [
        path,
        ownColumns(enlist(tables, tableAt(address, { name: address.name, columns }, undefined, aliases))),
      ];
    }),
  );
}

/** A query's text with no secret, literal or comment in it. */
export function publicSql({ text, dialect }: SqlQuery, tracer: SqlTracer, secrets: Secrets): string {
  return tracer.withoutLiterals(secrets.masked(text), dialect);
}

export function sqlFacet(
  query: SqlQuery | undefined,
  tracer: SqlTracer | undefined,
  secrets: Secrets,
): Facet | undefined {
  if (query === undefined || tracer === undefined || secrets.masked(query.text) === MASK) return undefined;
  return standardFacet('SQLJobFacet', '1-1-0', {
    query: publicSql(query, tracer, secrets),
    dialect: query.dialect,
  });
}
