import { addTo, byId, uniqueBy } from '../model/collections.ts';
import { DATASET_EDGES } from '../model/edge-index.ts';
import { once } from '../model/memo.ts';
import type { Dataset, Graph, Job, Owner, Run } from '../model/model.ts';
import { isRestrictedId } from '../model/names.ts';
import { relevanceIn } from '../restriction/relevance.ts';

export interface StaleLimits {
  /** In milliseconds since the epoch, as is `since`. */
  readonly now: number;
  /** An earlier failure makes nothing stale. */
  readonly since?: number;
  /** For each dataset that runs write, and that has no limit of its own. */
  readonly maxAgeSecs?: number;
}

export interface FailedRun {
  readonly job: string;
  readonly run: Run;
  /** What it set out to write. */
  readonly outputs: readonly string[];
}

export interface Overdue {
  readonly dataset: string;
  readonly maxAgeSecs: number;
  /** Absent if no run has written it with success. */
  readonly lastWrittenAt?: string;
  readonly owners: readonly Owner[];
}

export interface Stale {
  readonly dataset: string;
  /** `failed`: a run that was to write it failed. `upstream`: it is made from something stale. */
  readonly reason: 'failed' | 'overdue' | 'upstream';
  /** The nearest cause: a job that failed, or else a dataset that is overdue. */
  readonly cause: { readonly job: string } | { readonly dataset: string };
  /** Its own, and those of the jobs that write it. */
  readonly owners: readonly Owner[];
}

export interface Staleness {
  /** The newest first. A failure stays while a retry runs. */
  readonly failures: readonly FailedRun[];
  readonly overdue: readonly Overdue[];
  /** Those that failed or are overdue, and then all downstream of them, the nearest first. */
  readonly stale: readonly Stale[];
  /** Datasets that have a limit, but no run by which to judge them. */
  readonly unknown: readonly Omit<Overdue, 'lastWrittenAt'>[];
  /** How many datasets that runs write have no limit, and so are never overdue. */
  readonly withoutLimit: number;
}

/** A run that failed before it could name its datasets was still meant to write those of its job. */
export function outputsOf({ outputs, state }: Run, job: Job): readonly string[] {
  if (outputs.length > 0 || state === 'COMPLETE') return outputs.map(({ dataset }) => dataset);
  return job.outputs.filter((each) => !job.formerOutputs?.includes(each));
}

/** The jobs that write each dataset. */
export const writersIn: (graph: Graph) => (dataset: string) => Job[] = once(({ jobs }: Graph) => {
  const writers = new Map<string, Job[]>();
  for (const job of jobs) for (const dataset of job.outputs) addTo(writers, dataset, job);
  return (dataset: string) => writers.get(dataset) ?? [];
});

export function ownersOf(dataset: Dataset, writers: readonly Job[]): Owner[] {
  return uniqueBy(
    [dataset, ...writers].flatMap(({ owners }) => owners),
    ({ name }) => name,
  );
}

/** The least limit that the writers of each dataset set, and the datasets with a writer that has never completed. */
const expectationsIn = once(({ jobs }: Graph) => {
  const limits = new Map<string, number>();
  const attempted = new Set<string>();
  for (const { isView, evidence, freshnessSecs, outputs } of jobs) {
    if (isView) continue;
    if (evidence === 'attempt') for (const id of outputs) attempted.add(id);
    if (freshnessSecs !== undefined)
      for (const id of outputs) limits.set(id, Math.min(freshnessSecs, limits.get(id) ?? Infinity));
  }
  return { limits, attempted };
});

function failuresIn({ jobs }: Graph, datasets: ReadonlyMap<string, Dataset>, since: number): FailedRun[] {
  function aimsOf(job: Job, run: Run): readonly string[] {
    // A mirror's own job has no datasets. Those are with the jobs of its tables, which are named after it.
    if (job.pipeline !== undefined && job.outputs.length === 0)
      return jobs
        .filter(({ namespace, name }) => namespace === job.namespace && name.startsWith(`${job.name}::`))
        .flatMap(({ outputs }) => outputs);
    // A run that cannot reach its sink may name only its dead letters.
    const outputs = run.outputs.filter(({ dataset }) => !datasets.get(dataset)!.deadLetters);
    return outputsOf({ ...run, outputs }, job);
  }
  return jobs
    .filter(({ failures }) => failures.length > 0)
    .flatMap((job) =>
      job.failures
        .filter((run) => Date.parse(run.at) >= since)
        .map((run) => ({ job: job.id, run, outputs: aimsOf(job, run) })),
    )
    .sort((a, b) => Date.parse(b.run.at) - Date.parse(a.run.at));
}

/** What failed, what is overdue, and what is stale for either reason. Every answer about staleness comes from here. */
export function staleness(graph: Graph, { now, since, maxAgeSecs: fallback }: StaleLimits): Staleness {
  const datasets = byId(graph.datasets);
  const owners = (id: string): Owner[] => ownersOf(datasets.get(id)!, writersIn(graph)(id));
  const isWatched = ({ deadLetters, removed }: Dataset): boolean =>
    !deadLetters && (removed === undefined || removed.by === 'TRUNCATE');

  const isRelevant = relevanceIn(graph);
  const overdue: Overdue[] = [];
  const unknown: Overdue[] = [];
  let withoutLimit = 0;
  const { limits, attempted } = expectationsIn(graph);
  for (const dataset of graph.datasets) {
    const { id, lastWrittenAt, firstSeenAt } = dataset;
    if (!isWatched(dataset) || !isRelevant(id)) continue;
    const isRun = lastWrittenAt !== undefined || attempted.has(id);
    const least = limits.get(id) ?? Infinity;
    const maxAgeSecs = dataset.freshnessSecs ?? (least < Infinity ? least : isRun ? fallback : undefined);
    const from = isRun ? (lastWrittenAt ?? firstSeenAt) : undefined;
    if (maxAgeSecs === undefined) withoutLimit += Number(isRun);
    else if (from === undefined) unknown.push({ dataset: id, maxAgeSecs, owners: owners(id) });
    else if (now - Date.parse(from) > maxAgeSecs * 1000)
      overdue.push({ dataset: id, maxAgeSecs, lastWrittenAt, owners: owners(id) });
  }

  const failures = failuresIn(graph, datasets, since ?? Number.NEGATIVE_INFINITY);
  const stale = new Map<string, Stale>();
  const mark = (dataset: string, reason: Stale['reason'], cause: Stale['cause']): void => {
    if (!stale.has(dataset) && isWatched(datasets.get(dataset)!))
      stale.set(dataset, { dataset, reason, cause, owners: owners(dataset) });
  };
  for (const { job, outputs } of failures) for (const dataset of outputs) mark(dataset, 'failed', { job });
  for (const { dataset } of overdue) mark(dataset, 'overdue', { dataset });
  const edgesFrom = DATASET_EDGES.from(stale.size === 0 ? [] : graph.datasetEdges);
  for (const { dataset, cause } of stale.values())
    for (const { to, kind } of edgesFrom.get(dataset) ?? [])
      if (kind !== 'unused') mark(to, 'upstream', cause);
  return {
    failures: failures.filter(({ job, outputs }) => !isRestrictedId(job) || outputs.some(isRelevant)),
    overdue,
    stale: [...stale.values()].filter(({ dataset }) => isRelevant(dataset)),
    unknown,
    withoutLimit,
  };
}
