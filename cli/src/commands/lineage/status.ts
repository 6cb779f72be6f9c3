import { counted, grouped } from '@faucet/core';
import { isAhead, type JobStatus, type Run, type Stale, type Status } from '@faucet/graph';
import { EXIT } from '../../exit-codes.ts';
import type { Session } from '../../session.ts';
import { answerTo, nowOf, type QueryFlags } from './events/graph-source.ts';
import {
  aligned,
  checkText,
  firstLine,
  labelOf,
  ownersText,
  printAnswer,
  section,
  spanText,
  timeText,
  withAge,
} from './text/wording.ts';

interface StatusFlags extends QueryFlags {
  /** Both are in seconds. */
  readonly since?: number;
  readonly maxAge?: number;
}

interface Report extends Status {
  /** How many lines or events could not be read. */
  readonly skipped: number;
  /** The jobs with a run that is dated in the future, which hides what they have done since. Absent if there are none. */
  readonly ahead?: readonly string[];
}

export async function status(session: Session, flags: StatusFlags): Promise<number> {
  const now = nowOf(flags);
  const since = flags.since && now - flags.since * 1000;
  const { found, skipped } = await answerTo<'status'>(session, flags, {
    kind: 'status',
    now,
    since,
    maxAgeSecs: flags.maxAge,
  });
  // `--clock` may be in the past.
  const today = Math.max(now, Date.now());
  const ahead = found.jobs
    .filter(({ lastRun }) => isAhead(Date.parse(lastRun.at), today))
    .map(({ job }) => job);
  const report = { ...found, skipped: skipped.count, ...(ahead.length > 0 && { ok: false, ahead }) };
  printAnswer(report, flags.json, () => statusLines(report, now));
  return report.ok ? EXIT.ok : EXIT.failed;
}

export function staleLines(stale: readonly Stale[]): string[] {
  const rows = stale.map(({ dataset, reason, cause, owners }) => {
    const what = 'job' in cause ? `${cause.job} failed` : `${labelOf(cause.dataset)} is overdue`;
    return [
      labelOf(dataset),
      ownersText(owners),
      { failed: what, overdue: 'overdue', upstream: `upstream, ${what}` }[reason],
    ];
  });
  return section('Stale', aligned(rows));
}

function failureLines({ job, owners, lastRun, lastSuccessAt }: JobStatus, run: Run, now: number): string[] {
  const since =
    lastSuccessAt === undefined ? 'It has never succeeded.' : `Last success at ${timeText(lastSuccessAt)}.`;
  const apart =
    (lastSuccessAt ?? '') > run.at ? ' That was of another dataset or partition, or ran beside it.' : '';
  const retry = lastRun.state === 'RUNNING' ? ' Another run has started.' : '';
  return [
    [job, `${run.state} at ${withAge(run.at, now)}`, ownersText(owners)].join('  ').trimEnd(),
    `  ${run.error === undefined ? 'Its events give no cause.' : firstLine(run.error)}`,
    `  Run ${run.id}. ${since}${apart}${retry}`,
  ];
}

function summaryOf({ jobs, failedChecks, overdue, stale, earlier }: Report): string {
  if (jobs.length === 0)
    return earlier.jobs > 0
      ? 'Nothing has run in the time of --since.'
      : 'No run is known. Check that --from names the events of your runs.';
  const count = (wanted: JobStatus['state']): number => jobs.filter(({ state }) => state === wanted).length;
  const states = [
    `${grouped(count('failed'))} failed`,
    ...(count('running') > 0 ? [`${grouped(count('running'))} not ended`] : []),
    `${grouped(count('ok'))} ok`,
  ];
  const checks = failedChecks.length === 0 ? '' : ` ${counted(failedChecks.length, 'check')} failed.`;
  return `${counted(jobs.length, 'job')}: ${states.join(', ')}.${checks} ${counted(overdue.length, 'dataset')} overdue, ${grouped(stale.length)} stale.`;
}

function unknownLines({ unknown, withoutLimit, earlier, skipped, ahead = [] }: Report): string[] {
  return [
    ...ahead.map(
      (job) =>
        `${job} has a run dated in the future, which hides its failures and delays. Remove its events.`,
    ),
    ...aligned(
      unknown.map(({ dataset, maxAgeSecs }) => [
        labelOf(dataset),
        `due every ${spanText(maxAgeSecs)}, but no run that writes it is known`,
      ]),
    ),
    withoutLimit > 0 &&
      `${counted(withoutLimit, 'dataset')} with no freshness limit. Set one, or pass --max-age.`,
    earlier.jobs > 0 && `${counted(earlier.jobs, 'job')} with no run in the time of --since.`,
    earlier.failed > 0 &&
      `${counted(earlier.failed, 'job')} with an earlier failure that no run has made good.`,
    skipped > 0 && `${counted(skipped, 'event')} that could not be read.`,
  ].filter((line) => line !== false);
}

function statusLines(report: Report, now: number): string[] {
  const { jobs, failedChecks, overdue } = report;
  const failures = jobs
    .flatMap((job) => job.failures.map((run) => ({ job, run })))
    .sort((a, b) => Date.parse(b.run.at) - Date.parse(a.run.at));
  const rowsOf = (wanted: JobStatus['state'], verb: string): string[] =>
    aligned(
      jobs
        .filter(({ state }) => state === wanted)
        .map(({ job, lastRun }) => [job, `${verb} ${withAge(lastRun.at, now)}`]),
    );
  const checkRows = failedChecks.map((check) => [
    labelOf(check.dataset),
    ownersText(check.owners),
    `${checkText(check)}${check.isWarning ? ' (a warning)' : ''}`,
    `by ${check.job} at ${timeText(check.at)}`,
  ]);
  const overdueRows = overdue.map(({ dataset, owners, maxAgeSecs, lastWrittenAt }) => [
    labelOf(dataset),
    ownersText(owners),
    `due every ${spanText(maxAgeSecs)}, ${lastWrittenAt === undefined ? 'never written' : `last written at ${withAge(lastWrittenAt, now)}`}`,
  ]);
  return [
    summaryOf(report),
    ...section(
      'Failed',
      failures.flatMap(({ job, run }) => failureLines(job, run, now)),
    ),
    ...section('Failed checks', aligned(checkRows)),
    ...section('Overdue', aligned(overdueRows)),
    ...staleLines(report.stale),
    ...section('Not ended: running, or killed', rowsOf('running', 'last event at')),
    ...section('Ok', rowsOf('ok', 'at')),
    ...section('Not judged', unknownLines(report)),
  ];
}
