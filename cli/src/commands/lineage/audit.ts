import { counted, grouped } from '@faucet/core';
import { type Audit, type Coverage, type Intake, type Problem, percentOf } from '@faucet/graph';
import { EXIT } from '../../exit-codes.ts';
import { duration } from '../../output/style.ts';
import type { Session } from '../../session.ts';
import { answerTo, nowOf, type QueryFlags } from './events/graph-source.ts';
import { aligned, firstLine, labelOf, printAnswer, section, withAge } from './text/wording.ts';
import { FINDINGS, type Finding, type Maximums, type Minimum } from './thresholds.ts';

const MOST_LISTED = 20;
const WHOLES: Partial<Record<Finding, string>> = {
  silent: 'jobs',
  incomplete: 'jobs',
  unconfirmed: 'declared jobs',
};

interface AuditFlags extends QueryFlags {
  readonly unfinishedHours: number;
  readonly silentDays: number;
  readonly unreadDays: number;
  readonly max?: Maximums;
  readonly minColumnCoverage?: readonly Minimum[];
}

interface ServerIntake extends Intake {
  readonly server: string;
}

interface Report extends Audit {
  /** The first few; `counts` has their number. */
  readonly invalidEvents: readonly Problem[];
  readonly counts: Readonly<Record<Finding, number>>;
  /** Each count as a share of the jobs or datasets that could be in it. Runs and events have no known total. */
  readonly percentages: Readonly<Partial<Record<Finding, number>>>;
  readonly failures: readonly string[];
  /** The lineage servers among the sources. */
  readonly servers?: readonly ServerIntake[];
}

function deadLettersIn(servers: readonly Intake[]): number {
  return servers.flatMap(({ deadLetters }) => deadLetters).reduce((sum, { count }) => sum + count, 0);
}

function serverLines({ servers = [] }: Report): string[] {
  return servers.flatMap((intake) => {
    const { server, delay } = intake;
    return section(`Server ${server}`, [
      `${counted(deadLettersIn([intake]), 'dead letter')}.`,
      delay === undefined
        ? 'No event has arrived lately.'
        : `Delay from event to arrival: ${duration(delay.meanSecs * 1000)} on average and ${duration(delay.maxSecs * 1000)} at most, of ${counted(delay.events, 'event')} in ${counted(delay.days, 'day')}.`,
    ]);
  });
}

/** A tag that nothing has fails too: it may be mistyped, and nothing is known to meet its minimum. */
function coverageFailure({ tag, percent }: Minimum, found: Audit): string[] {
  const coverage =
    tag === undefined ? found.columnCoverage : found.coverageByTag.find((each) => each.tag === tag)!;
  const flag = `--min-column-coverage ${tag === undefined ? '' : `${tag}=`}${percent}`;
  if (tag !== undefined && coverage.outputs === 0)
    return [`no output or job has the tag ${tag}, for ${flag}`];
  const subject = tag === undefined ? 'column coverage' : `column coverage of ${tag}`;
  return coverage.percent < percent ? [`${subject} is ${coverage.percent}%, under ${flag}`] : [];
}

function coverageText({ traced, outputs, percent }: Coverage): string {
  return `${grouped(traced)} of ${counted(outputs, 'output')}${outputs === 0 ? '' : ` (${percent}%)`}`;
}

export async function audit(session: Session, flags: AuditFlags): Promise<number> {
  const { unfinishedHours, silentDays, unreadDays, max = {}, minColumnCoverage = [] } = flags;
  const tags = [...new Set(minColumnCoverage.flatMap(({ tag }) => tag ?? []))];
  const servers: ServerIntake[] = [];
  const { found: answer, skipped } = await answerTo<'audit'>(
    session,
    flags,
    { kind: 'audit', unfinishedHours, silentDays, unreadDays, tags, now: nowOf(flags) },
    (server, intake) => servers.push({ server, ...intake }),
  );
  const { found, totals, facetFaults } = answer;
  const deadLetters = servers.flatMap(({ server, deadLetters }) =>
    deadLetters.map(({ fault, count }) => ({
      location: `${server}, ${counted(count, 'dead letter')}`,
      message: fault,
    })),
  );
  const counts = {
    unfinished: found.unfinishedRuns.length,
    orphans: found.orphanInputs.length,
    split: found.splitNames.length,
    silent: found.silentJobs.length,
    unread: found.unreadDatasets.length,
    invalid: skipped.count + (facetFaults?.count ?? 0) + deadLettersIn(servers),
    incomplete: found.incompleteJobs.length,
    unconfirmed: found.unconfirmedJobs.length,
  };
  const { datasets, jobs, declaredJobs } = totals;
  const percentages = {
    orphans: percentOf(counts.orphans, datasets),
    split: percentOf(new Set(found.splitNames.flat()).size, datasets),
    silent: percentOf(counts.silent, jobs),
    unread: percentOf(counts.unread, datasets),
    incomplete: percentOf(counts.incomplete, jobs),
    unconfirmed: percentOf(counts.unconfirmed, declaredJobs),
  };
  const failures = FINDINGS.filter((each) => counts[each] > (max[each] ?? Infinity)).map(
    (each) => `${each} is ${counts[each]}, over --max ${each}=${max[each]}`,
  );
  failures.push(...minColumnCoverage.flatMap((minimum) => coverageFailure(minimum, found)));
  const invalidEvents = [...skipped.examples, ...(facetFaults?.examples ?? []), ...deadLetters];
  const report: Report = {
    ...found,
    invalidEvents,
    counts,
    percentages,
    failures,
    ...(servers.length > 0 && { servers }),
  };
  printAnswer(report, flags.json, () => reportLines(report, flags));
  return failures.length === 0 ? EXIT.ok : EXIT.failed;
}

function producerLines({ producers }: Report, now: number): string[] {
  const rows = producers.map(({ producer, jobs, lastRunAt, silent, ...coverage }) => [
    producer,
    grouped(jobs),
    coverageText(coverage),
    `${lastRunAt === undefined ? 'none' : withAge(lastRunAt, now)}${silent ? ', silent' : ''}`,
  ]);
  return aligned([['Producer', 'Jobs', 'Column lineage', 'Last run'], ...rows]);
}

function reportLines(report: Report, flags: AuditFlags): string[] {
  const now = nowOf(flags);
  const findings: Record<Finding, [heading: string, rows: string[][]]> = {
    unfinished: [
      `Runs with no terminal event after ${counted(flags.unfinishedHours, 'hour')}`,
      report.unfinishedRuns.map(({ job, run, at }) => [job, run, withAge(at, now)]),
    ],
    orphans: ['Inputs that no job writes', report.orphanInputs.map((id) => [labelOf(id)])],
    split: [
      'Datasets that may be one under several names',
      report.splitNames.map((ids) => [ids.map(labelOf).join('  =  ')]),
    ],
    silent: [
      `Jobs with no success for ${counted(flags.silentDays, 'day')}`,
      report.silentJobs.map(({ job, lastSuccessAt }) => [
        job,
        lastSuccessAt ? withAge(lastSuccessAt, now) : 'never',
      ]),
    ],
    unread: [
      `Datasets unread for ${counted(flags.unreadDays, 'day')}`,
      report.unreadDatasets.map(({ dataset, lastReadAt }) => [
        labelOf(dataset),
        lastReadAt ? withAge(lastReadAt, now) : 'never read',
      ]),
    ],
    invalid: ['Invalid events', report.invalidEvents.map(({ location, message }) => [location, message])],
    incomplete: [
      'Jobs that their producer could not trace in full',
      report.incompleteJobs.map(({ job, gaps }) => [job, firstLine(gaps[0]!)]),
    ],
    unconfirmed: [
      'Declared jobs with no author, or not confirmed in six months',
      report.unconfirmedJobs.map(({ job, author, confirmed }) => [
        job,
        author ?? 'no author',
        `confirmed ${confirmed}`,
      ]),
    ],
  };
  const sections = FINDINGS.flatMap((finding) => {
    const [heading, rows] = findings[finding];
    const count = report.counts[finding];
    const isCut = count > MOST_LISTED && rows.length >= MOST_LISTED;
    const more = isCut ? [`and ${grouped(count - MOST_LISTED)} more`] : [];
    const percent = report.percentages[finding];
    const share = percent === undefined ? '' : `, ${percent}% of ${WHOLES[finding] ?? 'datasets'}`;
    return section(`${heading} (${finding}: ${grouped(count)}${share})`, [
      ...aligned(rows.slice(0, MOST_LISTED)),
      ...more,
    ]);
  });
  const clean = FINDINGS.filter((finding) => report.counts[finding] === 0);
  return [
    ...producerLines(report, now),
    `Column coverage is ${report.columnCoverage.percent}%.`,
    ...section(
      'Column lineage by tag',
      aligned(
        report.coverageByTag.map(({ tag, untraced, ...coverage }) => [
          tag,
          coverageText(coverage),
          untraced.length === 0 ? '' : `not ${untraced.slice(0, MOST_LISTED).map(labelOf).join(', ')}`,
        ]),
      ),
    ),
    ...serverLines(report),
    ...sections,
    ...(clean.length === 0 ? [] : ['', `None found: ${clean.join(', ')}.`]),
    ...section('Failed', report.failures),
  ];
}
