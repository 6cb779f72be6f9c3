import { type CatalogRelation, MASK, type Secrets } from '@faucet/core';
import { jobTypeFacet, ownFacet } from '../events/facets.ts';
import type { StaticJob } from '../model/events.ts';
import { masked } from '../model/masked.ts';
import { type FacetSettings, includesColumnLineage } from '../settings/settings.ts';
import { extractionErrors, sqlFacet } from './datasets.ts';
import { publicText } from './discretion.ts';
import { columnLineageOf } from './edges.ts';
import { type Evidence, evidenceOfRelation } from './evidence.ts';
import { sideEffectJobs, sideEffectJobsBehind } from './side-effects.ts';
import { queryOf, relationsOf, type SqlTracer, type TracedView } from './survey.ts';
import { datasetOf, enlist, type Table, tableAt } from './tables.ts';
import { edgesIn, notesForEach, relationTable } from './upstream.ts';

export interface ViewContext {
  readonly settings: FacetSettings;
  readonly secrets: Secrets;
  readonly tracer: SqlTracer | undefined;
  tableOf(relation: CatalogRelation): Table;
  /** Takes secret names out of a sentence. */
  publicText(text: string): string;
}

export interface ViewJobs {
  readonly jobs: readonly StaticJob[];
  /** What is left out and why, as sentences. */
  readonly unknowns: readonly string[];
}

/** The jobs behind a flow's source and, if that is a view, behind its output. */
export function viewJobsOf(evidence: Evidence, output: Table | undefined, settings: FacetSettings): ViewJobs {
  const ofRelations = evidence.flow.inputs.flatMap((input) => evidenceOfRelation(evidence, input) ?? []);
  const behind = [evidence, ...ofRelations].map((each) => sourceJobs(each, settings));
  const byName = new Map(
    behind.flatMap(({ jobs }) => jobs).map((each) => [`${each.job.namespace} ${each.job.name}`, each]),
  );
  const ofSource = behind.length === 1 ? behind[0]!.jobs : byName.values();
  const unknowns = behind.flatMap((each) => each.unknowns);
  const { writesTo: names = [], sideEffects } = evidence.target?.found ?? {};
  const beside = (name: string): Table =>
    tableAt(
      evidence.flow.sink.dataset,
      { name, columns: [] },
      { namespace: output?.notes?.namespace },
      evidence.aliases,
    );
  const jobs = [...ofSource, ...(output && sideEffects ? sideEffectJobs(output, sideEffects, beside) : [])];
  if (output === undefined || names.length === 0) return { jobs, unknowns };
  // A trigger or a rule may put any column anywhere, so this job has no column edges.
  const { namespace, name } = output;
  const writing = {
    job: { namespace, name: `${name} (writes)`, facets: { jobType: jobTypeFacet('VIEW') } },
    inputs: [{ namespace, name, facets: {} }],
    outputs: names.map((each) => ({ namespace, name: each, facets: {} })),
  };
  return { jobs: [...jobs, writing], unknowns };
}

function sourceJobs(evidence: Evidence, settings: FacetSettings): ViewJobs {
  const { flow, secrets, tracer } = evidence;
  const survey = evidence.survey?.found;
  if (survey === undefined) return { jobs: [], unknowns: [] };
  const read = relationsOf(survey);
  const notes = masked(flow.row.notes?.source, secrets);
  return viewJobs(read, survey.views, {
    settings,
    secrets,
    tracer,
    tableOf: (relation) =>
      relationTable(
        evidence,
        relation,
        read.includes(relation) ? notesForEach(read, notes) : { namespace: notes?.namespace },
      ),
    publicText: (text) => publicText(flow.conceal?.(text) ?? text, queryOf(flow.source.dataset.sql), secrets),
  });
}

export function viewJobs(
  read: readonly CatalogRelation[],
  views: readonly TracedView[],
  context: ViewContext,
): ViewJobs {
  const made = views.map((view) => viewJob(view, context));
  return {
    jobs: [...made.map(({ job }) => job), ...sideEffectJobsBehind(read, views, context.tableOf)],
    unknowns: made.flatMap(({ unknowns }) => unknowns),
  };
}

/** The job that makes a view from its tables. It is named as the view is, so every pipeline means the same one. */
function viewJob(
  { view, query, trace }: TracedView,
  { settings, secrets, tracer, tableOf, publicText }: ViewContext,
): { job: StaticJob; unknowns: string[] } {
  const output = tableOf(view);
  const { relations = [], columns, dataset = [] } = trace.found ?? {};
  const tables: Table[] = [];
  const byRelation = new Map(relations.map((each) => [each, enlist(tables, tableOf(each))]));
  // The catalog's text of a view spells out a name that the config keeps secret.
  const isSecret = [output, ...tables].some(({ name }) => name.includes(MASK));
  const edges = new Map(
    view.columns.map(({ name }, index) => [name, edgesIn(byRelation, columns?.[index] ?? [], !isSecret)]),
  );
  const isTraced = includesColumnLineage(settings) && columns?.length === view.columns.length;
  const columnLineage = isTraced ? columnLineageOf(edges, edgesIn(byRelation, dataset)) : undefined;
  const written = datasetOf(output, settings);
  const gaps = (trace.found?.gaps ?? [trace.problem!.message]).map((gap) =>
    publicText(gap).replace(/\.?$/, '.'),
  );
  const errors = extractionErrors(gaps.map((reason) => ({ task: 'source', reason })));
  const facets = {
    jobType: jobTypeFacet('VIEW'),
    faucet_job: query && !view.isMaterialized ? ownFacet('faucet_job', { storesNothing: true }) : undefined,
    sql: isSecret ? undefined : sqlFacet(query, tracer, secrets),
    faucet_extractionError: errors && ownFacet('faucet_extractionError', errors),
  };
  return {
    job: {
      job: { namespace: output.namespace, name: output.name, facets },
      inputs: tables.map((table) => datasetOf(table, settings)),
      outputs: [{ ...written, facets: { ...written.facets, columnLineage } }],
    },
    unknowns: gaps.map((gap) => `In the ${view.kind} ${output.name}: ${gap}`),
  };
}
