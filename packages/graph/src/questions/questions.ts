// A question is plain data, so that a server can answer it with the code that answers from files.

import type { Dataset, Graph, Job } from '../model/model.ts';
import { findTyped, isRestricted, type Typed } from '../model/names.ts';
import { type Audit, type AuditLimits, audit } from '../queries/audit.ts';
import { type Copies, copies } from '../queries/copies.ts';
import { type EvidenceReport, evidence } from '../queries/evidence.ts';
import { type Listing, listing } from '../queries/listing.ts';
import { pipelineHistory, type RunHistory, runHistory } from '../queries/runs.ts';
import { type Stale, type StaleLimits, staleness } from '../queries/staleness.ts';
import { type Status, status } from '../queries/status.ts';
import type { Direction } from '../queries/steps.ts';
import { type Tagged, tagged } from '../queries/tagged.ts';
import { type Trace, trace } from '../queries/trace.ts';

interface OfColumn extends Typed {
  readonly column?: string;
}

interface Questions {
  trace: OfColumn & StaleLimits & { readonly direction: Direction; readonly depth?: number };
  tagged: { readonly tag: string };
  copies: OfColumn;
  list: { readonly pattern?: string };
  status: StaleLimits;
  audit: AuditLimits;
  runs: Typed & { readonly limit: number };
  evidence: OfColumn & { readonly asOf?: string };
}

export interface Answers {
  trace: Trace & { readonly stale: readonly Stale[] };
  tagged: Tagged;
  copies: Copies;
  list: Listing;
  status: Status;
  audit: {
    readonly found: Audit;
    readonly totals: { readonly datasets: number; readonly jobs: number; readonly declaredJobs: number };
    readonly facetFaults: Graph['facetFaults'];
  };
  runs: RunHistory & { readonly total: number };
  evidence: EvidenceReport;
}

export type Kind = keyof Questions;
export type Question<Of extends Kind = Kind> = {
  [Each in Of]: { readonly kind: Each } & Questions[Each];
}[Of];

const datasetIn = (graph: Graph, typed: Typed): Dataset => findTyped(graph.datasets, typed, 'dataset');

/** A pipeline's whole name comes before the ending of another, unless it is just one job of that name. */
export function subjectOfRuns(graph: Graph, typed: Typed): Dataset | Job | 'pipeline' {
  if (graph.jobs.some(({ pipeline, name }) => pipeline === typed.name && name !== typed.name))
    return 'pipeline';
  // A view's job is named as the view is, and no longer name could tell the two apart.
  const datasets = new Set(graph.datasets.map(({ id }) => id));
  const jobs = graph.jobs.filter(({ id }) => !datasets.has(id));
  return findTyped([...graph.datasets, ...jobs], typed, 'dataset or job');
}

export function historyNamed(graph: Graph, typed: Typed): RunHistory {
  const subject = subjectOfRuns(graph, typed);
  return subject === 'pipeline' ? pipelineHistory(graph, typed.name)! : runHistory(graph, subject);
}

const ANSWERS: { [Of in Kind]: (graph: Graph, question: Question<Of>) => Answers[Of] } = {
  trace(graph, question) {
    const { direction, column, depth } = question;
    const found = trace(graph, direction, datasetIn(graph, question), column, depth);
    const { stale } = staleness(graph, question);
    const places = stale.length === 0 ? [] : [found.start, ...found.places];
    const reached = new Set(places.map((place) => place.dataset));
    return { ...found, stale: stale.filter(({ dataset }) => reached.has(dataset)) };
  },
  tagged: (graph, { tag }) => tagged(graph, tag),
  copies: (graph, question) => copies(graph, datasetIn(graph, question), question.column),
  list: (graph, { pattern }) => listing(graph, pattern),
  status,
  audit(graph, limits) {
    const jobs = graph.jobs.filter((job) => !isRestricted(job));
    const totals = {
      datasets: graph.datasets.filter((dataset) => !isRestricted(dataset)).length,
      jobs: jobs.length,
      declaredJobs: jobs.filter(({ manual }) => manual !== undefined).length,
    };
    return { found: audit(graph, limits), totals, facetFaults: graph.facetFaults };
  },
  runs(graph, question) {
    const history = historyNamed(graph, question);
    return { ...history, total: history.runs.length, runs: history.runs.slice(0, question.limit) };
  },
  evidence: (graph, question) => evidence(graph, datasetIn(graph, question), question.column, question.asOf),
};

/** `runs` and `evidence` need a graph that keeps every run. */
export function answer<Of extends Kind>(graph: Graph, question: Question<Of>): Answers[Of] {
  return ANSWERS[question.kind](graph, question);
}
