import { type RunObserver, takesEvent } from '@faucet/core';
import { isLineageDisabled, startLineage } from '@faucet/lineage';
import { exposeMetrics, type RowResult, type RunSettings, runPlan } from '@faucet/runtime';
import type { ShardFlags } from './flags.ts';
import { lineageOf, timeOf } from './lineage.ts';
import { tuneForManyStreams } from './many-streams.ts';
import { showProgress } from './output/progress.ts';
import { logResult, type RunRecord } from './output/summary.ts';
import type { LoadFlags, Pipeline, Session } from './session.ts';
import { sideFilesOf } from './side-files.ts';
import { spentBufferCollector } from './spent-buffers.ts';
import { ThreadPool } from './threads/pool.ts';

export interface ExecuteFlags
  extends Pick<LoadFlags, 'clock'>,
    ShardFlags,
    Pick<RunSettings, 'dryRun' | 'limit' | 'fullRefresh' | 'keepBookmark' | 'dropPending' | 'followUntil'> {}

export interface RunWatcher {
  readonly observer: RunObserver;
  onResult(result: RowResult): void;
}

/** Runs a loaded pipeline with its lineage and metrics, for `run`, `dlq replay` and the library. */
export async function execute(
  session: Session,
  pipeline: Pipeline,
  flags: ExecuteFlags,
  signal: AbortSignal,
  ownsProcess = false,
  watcher?: RunWatcher,
): Promise<Pick<RunRecord, 'results' | 'lineage'>> {
  const { plan, lineageByRow, env } = pipeline;
  const { log } = session;
  const { dryRun = false, shard } = flags;
  log.namesRows = plan.rows.length > 1 || plan.rows.some((row) => row.partition);
  const exposition = await exposeMetrics(
    dryRun ? undefined : pipeline.prometheus,
    plan.name,
    log,
    shard?.index,
  );
  const { metrics } = exposition;
  const threadCount = plan.threads ?? 1;
  const threads = threadCount > 1 ? new ThreadPool(threadCount, log, ownsProcess) : undefined;
  try {
    const isReported = lineageByRow.size > 0 && !dryRun && !isLineageDisabled(env, log);
    const alertsOfSla = pipeline.alerts?.notifications.some((rule) => takesEvent(rule, 'sla_breach'));
    if (pipeline.maxStalenessSecs !== undefined && lineageByRow.size === 0 && !alertsOfSla)
      log.warn('Nothing checks sla: faucet status does so from lineage events, and this config sends none.', {
        hint: 'Add a lineage block.',
      });
    const lineage = isReported
      ? await startLineage({
          ...lineageOf(pipeline, session),
          env,
          shard,
          isFollowing: flags.followUntil !== undefined,
          nominalTime: flags.clock && timeOf(flags.clock),
          follows: flags.followUntil !== undefined,
          metrics,
        })
      : undefined;
    const observers = [
      ownsProcess ? tuneForManyStreams(plan.rows.length) : undefined,
      watcher?.observer,
      lineage?.observer,
      log.isInteractive ? showProgress(log) : undefined,
    ].filter((each) => each !== undefined);
    const onResult = (result: RowResult): void => {
      logResult(log, result, dryRun);
      watcher?.onResult(result);
    };
    const settings = {
      ...flags,
      context: session,
      metrics,
      observers,
      signal,
      threads,
      freeSpentBuffers: ownsProcess ? spentBufferCollector() : undefined,
      sideFiles: sideFilesOf(pipeline),
    };
    const results = await runPlan(plan, settings, onResult);
    return { results, lineage: await lineage?.close() };
  } finally {
    await threads?.close();
    await exposition.close();
  }
}
