import { addTo, compareText, groupBy, keyOf } from '../model/collections.ts';
import type { Check, DatasetCheck, Name } from '../model/model.ts';
import { NameMap } from '../model/name-map.ts';
import { checksIn } from '../sources/facets.ts';
import { isFaucet } from '../sources/statement.ts';
import type { IdOf } from './dataset-registry.ts';
import type { ParsedEvent } from './run-record.ts';
import { timeText } from './runs.ts';

interface Verdict {
  readonly job: Name;
  readonly dataset: Name;
  readonly key: string;
  readonly time: number;
  readonly checks: readonly Check[];
}

const hasFailed = ({ checks }: Verdict): boolean => checks.some(({ success }) => !success);

/** Of two verdicts of the same moment, the failure counts. */
function replaces(verdict: Verdict, known: Verdict | undefined): boolean {
  return (
    known === undefined || verdict.time > known.time || (verdict.time === known.time && hasFailed(verdict))
  );
}

/**
 * The latest verdict of every check, in failed runs too. dbt may send each test in a run of its own, so a
 * check is replaced only by itself. A faucet run makes all its pipeline's checks, and replaces them all.
 */
export class CheckLog {
  readonly #byJob = new NameMap<Map<string, Verdict>>();

  note(job: Name, { time, statement }: ParsedEvent, isComplete: boolean): void {
    const isWhole = isFaucet(statement.job);
    const clears = isWhole && isComplete;
    for (const side of [statement.inputs, statement.outputs]) {
      for (const dataset of side) {
        if (dataset.assertions === undefined && !(clears && side === statement.outputs)) continue;
        const checks = checksIn(dataset.assertions);
        const groups = groupBy(checks, ({ assertion, name, column }) => keyOf(assertion, name, column));
        const verdicts = this.#byJob.get(job) ?? this.#byJob.set(job, new Map());
        for (const [key, own] of isWhole ? [['', checks] as const] : groups) {
          const verdict = { job, dataset, key, time, checks: own };
          const place = keyOf(dataset.namespace, dataset.name, key);
          if (replaces(verdict, verdicts.get(place))) verdicts.set(place, verdict);
        }
      }
    }
  }

  byDataset(jobIdOf: IdOf, idOf: IdOf): Map<string, DatasetCheck[]> {
    const latest = new Map<string, Verdict>();
    for (const verdict of this.#byJob.values().flatMap((verdicts) => [...verdicts.values()])) {
      const place = keyOf(idOf(verdict.dataset), jobIdOf(verdict.job), verdict.key);
      if (replaces(verdict, latest.get(place))) latest.set(place, verdict);
    }
    const checks = new Map<string, DatasetCheck[]>();
    for (const [, verdict] of [...latest].sort(([a, x], [b, y]) => y.time - x.time || compareText(a, b))) {
      const [job, at] = [jobIdOf(verdict.job), timeText(verdict.time)!];
      for (const check of verdict.checks) addTo(checks, idOf(verdict.dataset), { ...check, job, at });
    }
    return checks;
  }
}
