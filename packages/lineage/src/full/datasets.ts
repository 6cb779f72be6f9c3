import {
  fileAddress,
  MASK,
  PARENT_RECORD,
  type Secrets,
  type SqlQuery,
  type TransformInput,
} from '@faucet/core';
import { standardFacet } from '../events/facets.ts';
import { FieldCensus } from '../fields/field-census.ts';
import type { Dataset, Facet } from '../model/events.ts';
import { masked } from '../model/masked.ts';
import { includesColumnLineage, type LineageSettings } from '../settings/settings.ts';
import { publicText } from './discretion.ts';
import { columnLineageOf, edgesOfInfluence } from './edges.ts';
import { type Evidence, evidenceOfRelation } from './evidence.ts';
import { parentColumns, parentGaps } from './neighbours.ts';
import { type ColumnFinder, outputOf } from './output.ts';
import { queryOf, type SqlTracer } from './survey.ts';
import { datasetOf, enlist, type Table, tableAt } from './tables.ts';
import { columnsOf, NOTHING, ownColumns, type Upstream, upstreamOf } from './upstream.ts';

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
  const lookups = lookupsOf(evidence, tables);
  const others = [...lookups.values()];
  const isTraced = fields.untracedBy === undefined;
  const ofParent = parentColumns(evidence, tables);
  const find: ColumnFinder = ({ column, dataset }) => {
    if (!isTraced) return undefined;
    if (dataset?.path === PARENT_RECORD) return ofParent(column);
    return (dataset === undefined ? upstream.columns : lookups.get(dataset.path)?.columns)?.get(column);
  };
  const output = outputOf(evidence, notes?.sink, find);

  const influences = fields.influences.flatMap((each) => edgesOfInfluence(each, find(each)?.edges ?? []));
  const wantsEdges = includesColumnLineage(settings);
  const columnLineage =
    wantsEdges && isTraced && upstream.columns && output?.edges.size
      ? columnLineageOf(output.edges, [
          ...[upstream, ...others].flatMap((each) => each.datasetEdges),
          ...influences,
        ])
      : undefined;

  const query = queryOf(flow.source.dataset.sql);
  const reasons = {
    source: upstream.gaps,
    transforms: [
      ...(isTraced || !wantsEdges ? [] : [`${fields.untracedBy} does not say where its fields come from`]),
      ...others.flatMap((each) => each.gaps),
    ],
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
      ...others
        .flatMap((each) => each.strayNotes)
        .map((why) => `Part of the dataset block of a transform's source is unused: ${why}.`),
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

/** What lies behind each input of the transforms, by its `path`. Its tables are added to the list. */
function lookupsOf(evidence: Evidence, tables: Table[]): Map<string, Upstream> {
  const { flow, secrets, aliases } = evidence;
  const upstreamOfInput = (input: TransformInput): Upstream => {
    const own = evidenceOfRelation(evidence, input);
    if (own === undefined) {
      const address = fileAddress(input.path, { secrets });
      const facts = { name: address.name, columns: columnsOf(FieldCensus.of(input.fields)) };
      return { ...NOTHING, columns: ownColumns(enlist(tables, tableAt(address, facts, undefined, aliases))) };
    }
    const upstream = upstreamOf(own, masked(input.relation!.notes, secrets));
    for (const table of upstream.tables) enlist(tables, table);
    const query = queryOf(own.flow.source.dataset.sql);
    const gaps = [...upstream.gaps, input.relation!.unknown ?? []].flat();
    return { ...upstream, gaps: gaps.map((gap) => publicText(gap, query, secrets)) };
  };
  return new Map(flow.inputs.map((input) => [input.path, upstreamOfInput(input)]));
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
