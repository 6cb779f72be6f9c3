import { compareText, groupBy, keyOf } from '../model/collections.ts';
import type { Check, DatasetCheck, Name } from '../model/model.ts';
import { timeText } from '../model/time.ts';
import { checksIn } from '../sources/facets.ts';
import { isFaucet } from '../sources/statement.ts';
import type { JobHistory } from './job-history.ts';
import type { Basis, ParsedEvent } from './run-record.ts';

export interface Verdict {
  readonly job: JobHistory;
  readonly dataset: Name;
  readonly key: string;
  readonly time: number;
  readonly checks: readonly Check[];
  readonly basis: Basis;
}

const hasFailed = ({ checks }: Verdict): boolean => checks.some(({ success }) => !success);

/** Of two verdicts of the same moment, the failure counts. */
function replaces(verdict: Verdict, known: Verdict | undefined): boolean {
  return (
    known === undefined || verdict.time > known.time || (verdict.time === known.time && hasFailed(verdict))
  );
}

/**
 * Keeps the latest verdict of every check, in failed runs too. dbt may send each test in a run of its own, so a
 * check is replaced only by itself. A faucet run makes all its pipeline's checks, and replaces them all.
 */
export function noteChecks(
  job: JobHistory,
  { time, statement }: ParsedEvent,
  isComplete: boolean,
  basis: Basis,
): void {
  const isWhole = isFaucet(statement.job);
  const clears = isWhole && isComplete;
  for (const side of [statement.inputs, statement.outputs]) {
    for (const dataset of side) {
      if (dataset.assertions === undefined && !(clears && side === statement.outputs)) continue;
      const checks = checksIn(dataset.assertions);
      const groups = groupBy(checks, ({ assertion, name, column }) => keyOf(assertion, name, column));
      job.verdicts ??= new Map();
      for (const [key, own] of isWhole ? [['', checks] as const] : groups) {
        const verdict = { job, dataset, key, time, checks: own, basis };
        const place = keyOf(dataset.namespace, dataset.name, key);
        if (replaces(verdict, job.verdicts.get(place))) job.verdicts.set(place, verdict);
      }
    }
  }
}

/** Of the verdicts on one dataset, under any of its names, the latest first. */
export function latestChecks(
  verdicts: readonly Verdict[],
  jobIdOf: (job: JobHistory) => string,
): DatasetCheck[] {
  const latest = new Map<string, Verdict>();
  for (const verdict of verdicts) {
    const place = keyOf(jobIdOf(verdict.job), verdict.key);
    if (replaces(verdict, latest.get(place))) latest.set(place, verdict);
  }
  return [...latest]
    .sort(([a, x], [b, y]) => y.time - x.time || compareText(a, b))
    .flatMap(([, { job, time, checks }]) =>
      checks.map((check) => ({ ...check, job: jobIdOf(job), at: timeText(time)! })),
    );
}
