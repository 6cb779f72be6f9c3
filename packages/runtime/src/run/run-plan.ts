import { setMaxListeners } from 'node:events';
import { FaucetError, type Plan, quoted } from '@faucet/core';
import { mayShareLoads, SharedLoads } from '../children/shared-loads.ts';
import { pipelineMetrics } from '../metrics/pipeline-metrics.ts';
import { forFullRefresh } from '../plan/full-refresh.ts';
import { guaranteeOf, readsOnlyNewRows } from '../plan/guarantee.ts';
import { type Invocation, prepareInvocations } from '../plan/invocation.ts';
import { missingState, preflight } from '../plan/rules.ts';
import type { RunSettings } from '../plan/settings.ts';
import { isSpread } from '../plan/shards.ts';
import { finishedEarlier, type RowResult, runInvocation, skipped } from './run-invocation.ts';
import { Schedule, type Turn } from './schedule.ts';

/**
 * Runs each row once its dependencies have committed, and a row with a parent once for each record that
 * the parent stored. It throws only before any has started.
 */
export async function runPlan(
  plan: Plan,
  given: RunSettings,
  onResult?: (result: RowResult) => void,
): Promise<RowResult[]> {
  const prepared = await prepareInvocations(plan, given.context);
  if (!given.dryRun && !given.isPreview) await checkMayRun(prepared, given);
  const invocations = given.fullRefresh
    ? await forFullRefresh(prepared, plan.deferred ?? [], given.signal)
    : prepared;
  const siblings = new AbortController();
  const settings = { ...given, signal: AbortSignal.any([given.signal, siblings.signal]) };
  setMaxListeners(0, settings.signal);
  const metrics = pipelineMetrics(settings.metrics);
  const schedule = new Schedule(plan, invocations, settings);
  // A row that follows its log never gives its place back.
  const places =
    plan.maxConcurrent + invocations.filter(({ source }) => given.followUntil && source.changeLog).length;
  let running = 0;
  let changes = 0;
  let wake = (): void => {};
  const onChange = (): void => {
    changes++;
    wake();
  };
  // With `stop`, no child may start before those ahead of it are known to have succeeded.
  const shares = plan.onError === 'continue' && !given.dryRun && given.limit === undefined;
  const sharedLoads = new Map(
    invocations
      .filter((each) => shares && mayShareLoads(each))
      .map(({ row }) => [row.id, new SharedLoads(settings.signal, onChange)]),
  );
  const placesLent = (): number => [...sharedLoads.values()].reduce((sum, each) => sum + each.placesLent, 0);
  const hasPlace = (rowId: string): boolean => running - (sharedLoads.get(rowId)?.placesLent ?? 0) < places;

  async function settle(turn: Turn): Promise<void> {
    const skip: FaucetError | undefined = settings.signal.reason ?? turn.skip;
    const result = turn.isFinished
      ? finishedEarlier(turn.invocation)
      : skip === undefined
        ? await runInvocation(
            plan.name,
            {
              sharedLoads: sharedLoads.get(turn.invocation.row.id),
              ...turn,
              refusal: await schedule.refusalOf(turn),
            },
            settings,
            metrics,
          )
        : skipped(turn.invocation, skip);
    schedule.finish(turn, result);
    onResult?.(result);
    if (result.status === 'failed' && plan.onError === 'stop') {
      siblings.abort(new FaucetError('CANCELLED', `cancelled because row ${quoted(result.row.id)} failed`));
    }
  }

  const faults: unknown[] = [];
  for (;;) {
    // One that ends while the next is looked for may have freed a row.
    const changesBefore = changes;
    const turn = running - placesLent() < places ? await schedule.next(hasPlace) : undefined;
    if (faults.length > 0) throw faults[0];
    if (turn !== undefined) {
      running++;
      void settle(turn)
        .catch((thrown: unknown) => faults.push(thrown))
        .then(() => {
          running--;
          onChange();
        });
    } else if (changes === changesBefore) {
      if (running === 0) break;
      // No other child is on its way to a load.
      if (running === placesLent()) for (const each of sharedLoads.values()) void each.flush();
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    }
  }
  await schedule.recordChildren();
  return schedule.results();
}

async function checkMayRun(invocations: readonly Invocation[], settings: RunSettings): Promise<void> {
  const { limit, shard, context } = settings;
  const [fault] = [
    ...(await preflight(invocations, context, settings)),
    ...invocations.flatMap((each) => missingState(each) ?? []),
  ];
  if (fault !== undefined) throw fault;
  for (const invocation of invocations) {
    const { row, remembersPartitions } = invocation;
    const { level, explanation } = guaranteeOf(invocation);
    if (remembersPartitions && level !== 'exactly_once')
      context.log.warn(`at least once: ${explanation}`, { row: row.id });
    if (shard && row.partition && !isSpread(row))
      context.log.warn('it depends on another row, so all its partitions run in the shard of that row', {
        row: row.id,
      });
  }
  for (const invocation of limit === undefined ? [] : invocations) {
    if (readsOnlyNewRows(invocation))
      context.log.info('--limit saves no bookmark, so the next run reads these rows again', {
        row: invocation.row.id,
      });
  }
}
