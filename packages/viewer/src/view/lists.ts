import { counted } from '@faucet/core';
import type { Check, FailedRun, Job, JobRun } from '@faucet/graph';
import type { Atlas } from '../model/atlas.ts';
import { type Chip, GAPS, jobMark, RUN_MARKS } from '../model/marks.ts';
import type { Subject } from '../model/subject.ts';
import { dotted, present, timeText } from '../model/wording.ts';
import type { Entry, Link, List } from './view.ts';

/** Short, so that the lists below it are in reach. */
const FIRST_LENGTH = 12;
const MOST_RUNS = 5;

export interface Context {
  readonly atlas: Atlas;
  /** Of the lists that the reader lengthened. */
  readonly lengths: ReadonlyMap<string, number>;
}

/** Counts all the items, and describes those that are shown. */
export function list<Item>(
  { lengths }: Context,
  title: string,
  items: readonly Item[],
  entryOf: (item: Item) => Entry,
): List {
  return {
    title,
    total: items.length,
    entries: items.slice(0, lengths.get(title) ?? FIRST_LENGTH).map(entryOf),
  };
}

export function link(atlas: Atlas, subject: Subject, chips?: readonly Chip[]): Link {
  return { subject, caption: atlas.captionOf(subject), chips };
}

export function jobLink(atlas: Atlas, job: Job): Link {
  return { ...link(atlas, { job: job.id }), mark: jobMark(atlas, job) };
}

export function note(to: Link, ...lines: (string | false | undefined)[]): Entry {
  return { kind: 'note', link: to, lines: present(...lines) };
}

export function jobsList(context: Context, title: string, jobs: readonly Job[]): List {
  return list(context, title, jobs, (job) => note(jobLink(context.atlas, job)));
}

export function failuresList(context: Context, failures: readonly FailedRun[], namesJob: boolean): List {
  return list(context, 'Failed', failures, ({ job: id, run }) => {
    const job = context.atlas.jobs.get(id)!;
    const { lastRun, owners } = job;
    const isRetried = lastRun?.state === 'RUNNING' && lastRun.at >= run.at;
    return {
      kind: 'note',
      link: namesJob ? jobLink(context.atlas, job) : undefined,
      lines: [
        dotted(timeText(run.at), isRetried && 'another run has started', ...owners.map(({ name }) => name)),
      ],
      error: run.error,
    };
  });
}

/** Each job once, with what its producer says it could not trace. */
export function gapsList(context: Context, jobs: readonly Job[], dataset?: string): List {
  const { atlas } = context;
  const found = jobs
    .map((job) => ({ job, gaps: atlas.gapsOf(job, dataset === undefined ? undefined : [dataset]) }))
    .filter(({ job, gaps }) => gaps.length > 0 || (dataset === undefined && job.gaps?.length));
  return list(context, 'Not traced', found, ({ job, gaps }) => ({
    kind: 'note',
    link: link(atlas, { job: job.id }),
    lines: [dotted(...gaps.map(({ kind }) => GAPS[kind]))],
    quotes: job.gaps,
  }));
}

export function checksList(context: Context, checks: readonly Check[]): List {
  const failedFirst = checks.toSorted((a, b) => Number(a.success) - Number(b.success));
  return list(context, 'Checks', failedFirst, ({ assertion, column, success }) => ({
    kind: 'check',
    assertion,
    column,
    success,
  }));
}

/** With a dataset, the rows are those written to it. */
export function runsList(context: Context, runs: readonly JobRun[], dataset?: string): List {
  return list(context, 'Recent runs', runs.slice(0, MOST_RUNS), (run) => {
    const { id, state, at, error } = run;
    const counts = run.outputs.flatMap((output) =>
      (dataset ?? output.dataset) === output.dataset ? (output.rows ?? []) : [],
    );
    const written = counts.length === 0 ? undefined : counts.reduce((a, b) => a + b);
    // Rows that a failed run wrote may never have been kept.
    const rows = state === 'COMPLETE' ? written : run.rowsCommitted;
    const line = dotted(
      dataset !== undefined && context.atlas.jobs.get(run.job)!.name,
      rows !== undefined && `${counted(rows, 'row')}${state === 'COMPLETE' ? '' : ' committed'}`,
    );
    return { kind: 'run', id, mark: RUN_MARKS[state], at, line, error };
  });
}

export function sqlList(context: Context, jobs: readonly Job[]): List {
  const withSql = jobs.filter(({ sql }) => sql !== undefined);
  return list(context, 'SQL', withSql, ({ name, sql }) => ({
    kind: 'sql',
    job: jobs.length > 1 ? name : undefined,
    sql: sql!,
  }));
}
