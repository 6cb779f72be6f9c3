import { counted } from '@faucet/core';
import { compareText, groupBy, unique } from '../model/collections.ts';
import type { Dataset, Graph, Job, Run } from '../model/model.ts';
import { type Draft, type EvidenceGap, type RunCheck, Trail } from './evidence-trail.ts';
import type { Place, Step } from './steps.ts';
import { columnNamed } from './trace.ts';
import { unreportedRoutes } from './unreported.ts';

/** How one job made one dataset, in the run whose rows went on to the figure. */
export interface EvidenceStep extends Pick<Job, 'producer' | 'evidence' | 'manual' | 'owners'> {
  readonly dataset: string;
  readonly job: string;
  /** Absent for a view, and for a job that is only declared or planned. */
  readonly run?: Omit<Run, 'lineage'>;
  readonly sql?: string;
  /** In each, `from` is in this step's dataset, and `to` is where that came from. */
  readonly edges: readonly Omit<Step, 'job'>[];
  /** Those of the run, and those that other runs made before the dataset was next written. */
  readonly checks: readonly RunCheck[];
}

export interface EvidenceReport {
  /** The version of this format. */
  readonly version: 1;
  readonly subject: Place;
  /** The time asked for, or else that of the last event that the report rests on. */
  readonly asOf?: string;
  /** Where the trail ends: places that no known job had written. */
  readonly sources: readonly Place[];
  /** From the sources to the figure. */
  readonly steps: readonly EvidenceStep[];
  /** All that the events do not show, or that they show went wrong. */
  readonly gaps: readonly EvidenceGap[];
}

function gapsOf({ job, run, lineage, dataset }: Draft, { checks }: EvidenceStep): string[] {
  const edges = lineage.datasetEdges.filter(({ to }) => to === dataset);
  const untraced = unique(edges.flatMap(({ untracedColumns = [] }) => untracedColumns));
  const failed = checks.filter(({ success }) => !success).length;
  const gaps = [
    job.manual &&
      `The job sends no events. It was declared by ${job.manual.author ?? 'no named author'}, and confirmed on ${job.manual.confirmed}.`,
    run === undefined && !job.manual && !job.isView && 'No completed run of the job is known.',
    edges.length === 0 && 'The job names no input.',
    ...edges.filter(({ kind }) => kind === 'unknown').map(({ from }) => `No column lineage from ${from}.`),
    untraced.length > 0 && `No column lineage for ${untraced.join(', ')}.`,
    edges.some(({ incomplete }) => incomplete) && 'The column lineage is incomplete.',
    ...((run ?? job).gaps ?? []).map((gap) => `Its producer reports: ${gap}`),
    run !== undefined && run.code?.version === undefined && 'The run names no commit.',
    run !== undefined &&
      run.outputs.find((each) => each.dataset === dataset)?.rows === undefined &&
      'The run gives no row count.',
    run !== undefined && checks.length === 0 && 'No check or verification of these rows is known.',
    failed > 0 && `${counted(failed, 'check')} failed.`,
  ];
  return gaps.filter((gap) => typeof gap === 'string');
}

/** Each step after those that it reads from. */
function inOrder(drafts: readonly Draft[]): Draft[] {
  const byDataset = groupBy(drafts, ({ dataset }) => dataset);
  const ordered: Draft[] = [];
  const opened = new Set<Draft>();
  const stack = drafts.toReversed().map((draft) => ({ draft, isDone: false }));
  for (let top = stack.pop(); top !== undefined; top = stack.pop()) {
    const { draft, isDone } = top;
    if (isDone) ordered.push(draft);
    if (opened.has(draft)) continue;
    opened.add(draft);
    stack.push({ draft, isDone: true });
    const inputs = unique([...draft.edges.values()].flatMap(({ to }) => to?.dataset ?? []));
    for (const input of inputs.toReversed().flatMap((id) => byDataset.get(id) ?? []))
      stack.push({ draft: input, isDone: false });
  }
  return ordered;
}

/**
 * How a dataset, or one of its columns, came to be. Each input is taken as it stood when its reader ran, so the
 * graph must keep every run. For an earlier time, build it from the events up to then. The answer depends on nothing else.
 */
export function evidence(graph: Graph, dataset: Dataset, column?: string, asOf?: string): EvidenceReport {
  const subject = {
    dataset: dataset.id,
    column: column === undefined ? undefined : columnNamed(dataset, column),
  };
  const trail = new Trail(graph);
  trail.follow(subject);
  const steps = inOrder([...trail.drafts.values()]).map((draft): EvidenceStep => {
    const { id, producer, evidence, manual, owners } = draft.job;
    const { lineage: _, ...run } = draft.run ?? {};
    const step = {
      dataset: draft.dataset,
      job: id,
      producer,
      evidence,
      manual,
      owners,
      run: draft.run && (run as Run),
      sql: draft.lineage.sql,
      edges: Array.from(draft.edges.values(), ({ job: _job, ...edge }) => edge),
      checks: trail.checksOf(draft),
    };
    for (const gap of gapsOf(draft, step)) trail.gap(draft.dataset, id, gap);
    return step;
  });
  if (steps.length === 0) trail.gap(dataset.id, undefined, 'No job is known to have written it.');
  if (dataset.removed)
    trail.gap(
      dataset.id,
      undefined,
      `Its rows were removed by ${dataset.removed.by} at ${dataset.removed.at}.`,
    );
  const routesFrom = unreportedRoutes(graph);
  for (const id of unique([...trail.sources.values(), ...steps].map((each) => each.dataset)))
    for (const { job, doubt } of routesFrom(id))
      if (doubt === 'side-effect')
        trail.gap(id, job, 'A trigger, a rule or a remote table may have changed its rows.');
  const times = steps.flatMap(({ run, checks }) => [...(run ? [run] : []), ...checks].map(({ at }) => at));
  const position = new Map(steps.map((step, at) => [step.dataset, at]));
  return {
    version: 1,
    subject,
    asOf: asOf ?? times.sort().at(-1),
    sources: [...trail.sources.values()].sort(
      (a, b) => compareText(a.dataset, b.dataset) || compareText(a.column ?? '', b.column ?? ''),
    ),
    steps,
    gaps: [...trail.gaps.values()].sort(
      (a, b) => (position.get(a.dataset) ?? -1) - (position.get(b.dataset) ?? -1),
    ),
  };
}
