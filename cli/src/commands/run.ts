import { asFaucetError } from '@faucet/core';
import { isLineageDisabled, startLineage } from '@faucet/lineage';
import { exposeMetrics, type RowResult, runPlan } from '@faucet/runtime';
import { watchForCancellation } from '../cancellation.ts';
import { EXIT, UsageError } from '../exit-codes.ts';
import type { ShardFlags } from '../flags.ts';
import { lineageOf, timeOf } from '../lineage.ts';
import { showProgress } from '../output/progress.ts';
import { reportError } from '../output/report-error.ts';
import { hasSucceeded, jsonSummary, logResult, logSummary, type RunRecord } from '../output/summary.ts';
import { type LoadFlags, load, type Pipeline, type Session } from '../session.ts';
import { sideFilesOf } from '../side-files.ts';
import { freeSpentBuffers } from '../spent-buffers.ts';

export interface RunFlags extends LoadFlags, ShardFlags {
  readonly dryRun?: boolean;
  readonly limit?: number;
  readonly timeout?: number;
  readonly output: 'text' | 'json' | 'ndjson';
}

export async function run(session: Session, path: string | undefined, flags: RunFlags): Promise<number> {
  const cancellation = watchForCancellation(flags.timeout);
  let record: RunRecord = {
    pipeline: null,
    startedAt: new Date(),
    dryRun: flags.dryRun ?? false,
    results: [],
  };
  try {
    const pipeline = await load(path, flags, session);
    record = { ...record, pipeline: pipeline.plan.name };
    record = { ...record, ...(await execute(session, pipeline, flags, cancellation.signal)) };
    logSummary(session.log, record);
  } catch (thrown) {
    if (thrown instanceof UsageError) throw thrown;
    record = { ...record, error: asFaucetError(thrown) };
    reportError(session.log, thrown);
  }
  if (flags.output !== 'text') printSummary(session, record, flags.output);
  return hasSucceeded(record) ? EXIT.ok : cancellation.exitCode();
}

export async function execute(
  session: Session,
  pipeline: Pipeline,
  flags: Pick<RunFlags, 'dryRun' | 'limit' | 'clock' | 'shard'>,
  signal: AbortSignal,
): Promise<Pick<RunRecord, 'results' | 'lineage'>> {
  const { plan, lineageByRow, env } = pipeline;
  const { log } = session;
  const { dryRun = false, limit, shard } = flags;
  log.namesRows = plan.rows.length > 1 || plan.rows.some((row) => row.partition);
  const exposition = await exposeMetrics(
    dryRun ? undefined : pipeline.prometheus,
    plan.name,
    log,
    shard?.index,
  );
  const { metrics } = exposition;
  try {
    const isReported = lineageByRow.size > 0 && !dryRun && !isLineageDisabled(env, log);
    const lineage = isReported
      ? await startLineage({
          ...lineageOf(pipeline, session),
          env,
          nominalTime: flags.clock && timeOf(flags.clock),
          metrics,
        })
      : undefined;
    const observers = [
      freeSpentBuffers(),
      lineage?.observer,
      log.isInteractive ? showProgress(log) : undefined,
    ].filter((each) => each !== undefined);
    const onResult = (result: RowResult): void => logResult(log, result, dryRun);
    const results = await runPlan(
      plan,
      {
        context: session,
        metrics,
        observers,
        signal,
        limit,
        shard,
        dryRun,
        sideFiles: sideFilesOf(pipeline),
      },
      onResult,
    );
    return { results, lineage: await lineage?.close() };
  } finally {
    await exposition.close();
  }
}

function printSummary({ secrets }: Session, record: RunRecord, format: 'json' | 'ndjson'): void {
  const summary = jsonSummary(record, secrets);
  const stream = summaryStream(record);
  const documents = format === 'json' ? [summary] : summary.rows;
  for (const document of documents)
    stream.write(`${JSON.stringify(document, null, stream.isTTY && format === 'json' ? 2 : 0)}\n`);
}

/** Among records, a summary would pass for one. */
export function summaryStream({
  dryRun,
  results,
}: Pick<RunRecord, 'dryRun' | 'results'>): NodeJS.WriteStream {
  const hasPrintedRecords =
    !dryRun && results.some(({ sinkUri }) => /^(stdout:\/\/|file:\/\/(-|\/dev\/stdout))$/.test(sinkUri));
  return hasPrintedRecords ? process.stderr : process.stdout;
}
