import { asFaucetError } from '@faucet/core';
import { watchForCancellation } from './cancellation.ts';
import { type ExecuteFlags, execute, type RunWatcher } from './execute.ts';
import { EXIT, UsageError } from './exit-codes.ts';
import { reportError } from './output/report-error.ts';
import { hasSucceeded, jsonSummary, logSummary, type RunRecord, summaryStream } from './output/summary.ts';
import type { LoadFlags, Pipeline, Session } from './session.ts';

export interface RunFlags extends LoadFlags, ExecuteFlags {
  readonly timeout?: number;
  readonly follow?: boolean;
  readonly output: 'text' | 'json' | 'ndjson';
}

export interface Alerts {
  watch(pipeline: Pipeline): Promise<RunWatcher | undefined>;
  finish(signal: AbortSignal, thrown?: unknown): Promise<void>;
}

/** Runs the pipeline that `prepare` gives, prints its summary, and gives the exit code. */
export async function runLoaded(
  session: Session,
  flags: RunFlags,
  prepare: (signal: AbortSignal) => Promise<Pipeline>,
  reportFailedLoad?: (thrown: unknown) => Promise<RunRecord['lineage']>,
  alerts?: Alerts,
): Promise<number> {
  const cancellation = watchForCancellation(flags.timeout, flags.follow);
  let record: RunRecord = {
    pipeline: null,
    startedAt: new Date(),
    dryRun: flags.dryRun ?? false,
    results: [],
  };
  try {
    const pipeline = await prepare(cancellation.signal);
    record = { ...record, pipeline: pipeline.plan.name };
    const outcome = await execute(
      session,
      pipeline,
      { ...flags, followUntil: cancellation.stop },
      cancellation.signal,
      true,
      await alerts?.watch(pipeline),
    );
    record = { ...record, ...outcome };
    logSummary(session.log, record);
  } catch (thrown) {
    if (thrown instanceof UsageError) throw thrown;
    record = { ...record, error: asFaucetError(thrown) };
    reportError(session.log, thrown);
    if (record.pipeline === null && !record.dryRun) {
      const lineage = await reportFailedLoad?.(thrown).catch(
        (fault: unknown) =>
          void session.log.warn(`reporting on the run failed: ${asFaucetError(fault).message}`),
      );
      record = { ...record, lineage };
    }
  }
  await alerts?.finish(cancellation.signal, record.error);
  if (flags.output !== 'text') printSummary(session, record, flags.output);
  return hasSucceeded(record) ? EXIT.ok : cancellation.exitCode();
}

function printSummary({ secrets }: Session, record: RunRecord, format: 'json' | 'ndjson'): void {
  const summary = jsonSummary(record, secrets);
  const stream = summaryStream(record);
  const documents = format === 'json' ? [summary] : summary.rows;
  for (const document of documents)
    stream.write(`${JSON.stringify(document, null, stream.isTTY && format === 'json' ? 2 : 0)}\n`);
}
