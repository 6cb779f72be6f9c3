import type { IdOf } from '../history/dataset-registry.ts';
import { merged } from '../history/merge.ts';
import type { RunRecord } from '../history/run-record.ts';
import { addTo, keyOf } from '../model/collections.ts';
import { checksIn } from '../sources/facets.ts';
import { isFaucet } from '../sources/statement.ts';
import { detailsOfRun } from './runs.ts';

/** What a run set out to do: to write its outputs, or with none to make its checks. */
function aimsOf({ events, hasFailed }: RunRecord, idOf: IdOf): string[] {
  const { job, inputs, outputs } = merged(events);
  // A faucet pipeline may lose its dead letters, which come after its sink, and still be mended.
  if (outputs.length > 0) return (hasFailed && isFaucet(job) ? outputs.slice(0, 1) : outputs).map(idOf);
  return inputs.flatMap((input) =>
    checksIn(input.assertions).map(({ assertion, name, column }) =>
      keyOf(idOf(input), assertion, name, column),
    ),
  );
}

/** A run that went on beside the failed one, or that was another partition of the same command, mends nothing. */
function comesAfter(success: RunRecord, failure: RunRecord): boolean {
  if (success.writtenAt === undefined || success.events[0]!.time < failure.outcome.time) return false;
  const [ours, theirs] = [detailsOfRun(success).execution, detailsOfRun(failure).execution];
  if (ours === undefined || theirs === undefined) return success.isAfter(failure);
  const [ourShard, ourCount] = ours.shard?.split('/') ?? [];
  const [theirShard, theirCount] = theirs.shard?.split('/') ?? [];
  return ours.id !== theirs.id && (ourCount !== theirCount || ourShard === theirShard);
}

/**
 * The failed runs that still stand, of a job's runs with the latest first. One is made good by later runs
 * that do all it set out to do, and is replaced by a later failure to do the same.
 */
export function standingFailures(runs: readonly RunRecord[], idOf: IdOf): RunRecord[] {
  if (!runs.some((run) => run.hasFailed)) return [];
  const successes = new Map<string | undefined, RunRecord[]>();
  const failedSince = new Set<string | undefined>();
  return runs.filter((run) => {
    if (run.writtenAt === undefined && !run.hasFailed) return false;
    const aims = aimsOf(run, idOf);
    if (!run.hasFailed) {
      for (const aim of [undefined, ...aims]) addTo(successes, aim, run);
      return false;
    }
    const open = (aims.length === 0 ? [undefined] : aims).filter(
      (aim) => !failedSince.has(aim) && !successes.get(aim)?.some((success) => comesAfter(success, run)),
    );
    for (const aim of [undefined, ...aims]) failedSince.add(aim);
    return open.length > 0;
  });
}
