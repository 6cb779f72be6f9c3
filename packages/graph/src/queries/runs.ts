import { FaucetError, quoted } from '@faucet/core';
import { compareText } from '../model/collections.ts';
import { outputsOfRuns } from '../model/lazy-runs.ts';
import type { Check, Dataset, Graph, Job, Owner, Run } from '../model/model.ts';
import { hintList, isReplay, visible } from '../model/names.ts';
import { outputsOf } from './staleness.ts';

export interface JobRun extends Omit<Run, 'lineage'> {
  readonly job: string;
  /** The job's. */
  readonly owners: readonly Owner[];
}

export interface RunHistory {
  readonly kind: 'dataset' | 'job' | 'pipeline';
  readonly id: string;
  /** The end of the latest COMPLETE run that wrote the dataset, or of the job or pipeline. */
  readonly lastCompleteAt?: string;
  /** Of a dataset: the latest of each, whichever job made it. */
  readonly checks: readonly Check[];
  /** The latest first. */
  readonly runs: readonly JobRun[];
}

export interface OneRun extends JobRun {
  /** Its parent's run, if the events hold it. */
  readonly parentRun?: JobRun;
  /** The runs that name it as their parent. */
  readonly children: readonly JobRun[];
}

function runsOf(jobs: readonly Job[], isWanted: (run: Run, job: Job) => boolean = () => true): JobRun[] {
  return jobs
    .flatMap((job) =>
      job.runs
        .filter((run) => isWanted(run, job))
        .map(({ lineage: _, ...run }) => ({ job: job.id, owners: job.owners, ...run })),
    )
    .sort((a, b) => compareText(b.at, a.at));
}

function historyOf(kind: RunHistory['kind'], id: string, jobs: readonly Job[]): RunHistory {
  const runs = runsOf(jobs);
  return { kind, id, lastCompleteAt: runs.find(({ state }) => state === 'COMPLETE')?.at, checks: [], runs };
}

/** The runs of a job, or those that wrote a dataset or set out to. */
export function runHistory(graph: Graph, subject: Dataset | Job): RunHistory {
  const { id } = subject;
  if ('runs' in subject) return historyOf('job', id, [subject]);
  const writers = graph.jobs.filter((job) => job.outputs.includes(id) || outputsOfRuns(job).includes(id));
  const runs = runsOf(writers, (run, job) => outputsOf(run, job).includes(id));
  return { kind: 'dataset', id, lastCompleteAt: subject.lastWrittenAt, checks: subject.checks, runs };
}

/** The runs of all the jobs of a faucet pipeline. Undefined if none has that name. */
export function pipelineHistory(graph: Graph, name: string): RunHistory | undefined {
  const jobs = graph.jobs.filter(({ pipeline }) => pipeline === name);
  if (jobs.length === 0) return undefined;
  const { lastCompleteAt } = historyOf(
    'pipeline',
    name,
    jobs.filter((job) => !isReplay(job) && !(job.outputs.length === 0 && job.name.endsWith('::verify'))),
  );
  return { ...historyOf('pipeline', name, jobs), lastCompleteAt };
}

/** The run that has this id, or the only one whose id starts so. */
export function findRun(graph: Graph, typed: string): OneRun {
  const wanted = typed.toLowerCase();
  const all = runsOf(graph.jobs, ({ id }) => wanted !== '' && id.toLowerCase().startsWith(wanted));
  const exact = all.filter(({ id }) => id.length === wanted.length);
  const [run, ...others] = exact.length > 0 ? exact.slice(0, 1) : all;
  if (run === undefined)
    throw new FaucetError('NOT_FOUND', `no run has the id ${visible(quoted(typed))}`, {
      hint: 'faucet lineage runs NAME shows the ids of the runs of a pipeline, a job or a dataset.',
    });
  if (others.length > 0)
    throw new FaucetError(
      'BAD_INPUT',
      `more than one run has an id that starts with ${visible(quoted(typed))}`,
      {
        hint: `Give more of it:${hintList(all.map(({ id }) => id))}`,
      },
    );
  return {
    ...run,
    parentRun: runsOf(graph.jobs, ({ id }) => id === run.parent?.run)[0],
    children: runsOf(graph.jobs, ({ parent }) => parent?.run === run.id),
  };
}
