import { byId, compareText } from '../model/collections.ts';
import type { DatasetCheck, Graph, Job, Owner, Run } from '../model/model.ts';
import { isRestricted } from '../model/names.ts';
import { relevanceIn } from '../restriction/relevance.ts';
import { ownersOf, type StaleLimits, type Staleness, staleness, writersIn } from './staleness.ts';

export interface JobStatus {
  readonly job: string;
  /** `failed`: a failure stands, whatever its last run is doing. `running`: that run has no terminal event. */
  readonly state: 'failed' | 'running' | 'ok';
  readonly lastRun: Run;
  /** The newest first. */
  readonly failures: readonly Run[];
  readonly lastSuccessAt?: string;
  readonly owners: readonly Owner[];
}

export interface FailedCheck extends DatasetCheck {
  readonly dataset: string;
  /** Its severity is a warning's, or it has none and is a faucet pipeline's, whose run fails if the check is meant to stop it. */
  readonly isWarning: boolean;
  readonly owners: readonly Owner[];
}

export interface Status extends Omit<Staleness, 'failures'> {
  /** Something has run, no run or check has failed, and no dataset is overdue. */
  readonly ok: boolean;
  /** The failed first, and in each state the newest first. */
  readonly jobs: readonly JobStatus[];
  readonly failedChecks: readonly FailedCheck[];
  /** What `since` left out: the jobs with no run in that time, and of those the ones whose failure stands. */
  readonly earlier: { readonly jobs: number; readonly failed: number };
}

const STATES = ['failed', 'running', 'ok'] as const;

/** Each job's last run, and all that is wrong now. */
export function status(graph: Graph, limits: StaleLimits): Status {
  const { since = Number.NEGATIVE_INFINITY } = limits;
  const { failures, ...stale } = staleness(graph, limits);
  const standing = new Set(failures.map(({ run }) => run));
  const isRelevant = relevanceIn(graph);
  const earlier = { jobs: 0, failed: 0 };
  const jobs = graph.jobs.flatMap((job): JobStatus[] => {
    const { id, lastRun, lastSuccessAt, owners } = job;
    if (lastRun === undefined) return [];
    const own = job.failures.filter((run) => standing.has(run));
    if (isRestricted(job) && own.length === 0 && !job.outputs.some(isRelevant)) return [];
    if (job.failures.some(({ at }) => Date.parse(at) < since) && own.length === 0) earlier.failed++;
    if (Date.parse(lastRun.at) < since) {
      earlier.jobs++;
      return [];
    }
    const state = own.length > 0 ? 'failed' : lastRun.state === 'RUNNING' ? 'running' : 'ok';
    return [{ job: id, state, lastRun, failures: own, lastSuccessAt, owners }];
  });
  const timeOf = ({ failures: [failure], lastRun }: JobStatus): string => (failure ?? lastRun).at;
  jobs.sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state) || compareText(timeOf(b), timeOf(a)));
  const failedChecks = failedChecksIn(graph, since);
  const ok =
    jobs.length > 0 &&
    failures.length + stale.overdue.length === 0 &&
    failedChecks.every(({ isWarning }) => isWarning);
  return { ok, jobs, failedChecks, ...stale, earlier };
}

function failedChecksIn(graph: Graph, since: number): FailedCheck[] {
  const hasFailed = ({ success, at }: DatasetCheck): boolean => !success && Date.parse(at) >= since;
  const datasets = graph.datasets.filter(
    ({ checks, removed }) => removed === undefined && checks.some(hasFailed),
  );
  if (datasets.length === 0) return [];
  const jobs: ReadonlyMap<string, Job> = byId(graph.jobs);
  const writersOf = writersIn(graph);
  return datasets
    .flatMap((dataset) =>
      dataset.checks.filter(hasFailed).map((check) => ({
        dataset: dataset.id,
        ...check,
        isWarning: check.severity?.startsWith('warn') ?? jobs.get(check.job)?.producer === 'faucet',
        owners: ownersOf(dataset, writersOf(dataset.id)),
      })),
    )
    .sort((a, b) => compareText(b.at, a.at));
}
