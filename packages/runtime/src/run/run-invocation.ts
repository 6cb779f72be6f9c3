import {
  asFaucetError,
  type Bookmark,
  FaucetError,
  type Partition,
  type PlannedRow,
  type RowCounts,
  type RunOutcome,
} from '@faucet/core';
import type { LinkedTask } from '../children/parent-records.ts';
import type { PipelineMetrics } from '../metrics/pipeline-metrics.ts';
import { RowMeter } from '../metrics/row-meter.ts';
import { ofTable } from '../mirror/tables.ts';
import type { Invocation } from '../plan/invocation.ts';
import type { RunSettings } from '../plan/settings.ts';
import { formsOf } from '../plan/table-rows.ts';
import { publicBookmark } from '../privacy/bookmark.ts';
import { ErrorFilter } from '../privacy/error-filter.ts';
import { concealing } from '../privacy/parent-privacy.ts';
import { ActiveRun, Totals } from './active-run.ts';
import { runToCompletion } from './attempts.ts';

/** How an invocation ended, for logs and summaries. It holds no value of a masked or tagged field. */
export interface RowResult {
  readonly row: PlannedRow;
  readonly parentKey?: string;
  readonly partition?: Partition;
  /** It is a partition that an earlier run finished, so it had no run. */
  readonly wasFinished?: boolean;
  readonly sinkUri: string;
  /** A skipped row never started, so it has no run. */
  readonly status: 'committed' | 'failed' | 'cancelled' | 'skipped';
  readonly error?: FaucetError;
  readonly counts: Readonly<RowCounts>;
  readonly valuesAdjusted: number;
  readonly rowsCollapsed: number;
  /** Where the next run will go on from. */
  readonly bookmark?: Bookmark;
  readonly durationMs: number;
  /** Set for a mirror that has found its tables. */
  readonly tables?: readonly TableResult[];
}

export interface TableResult {
  readonly id: string;
  readonly sinkUri: string;
  readonly counts: Readonly<RowCounts>;
}

function resultOf(
  invocation: Invocation,
  totals: Totals | ActiveRun,
): Omit<RowResult, 'status' | 'durationMs'> {
  const { row, parentKey, parentPrivacy, partition, sink } = invocation;
  const { counts, valuesAdjusted, rowsCollapsed, bookmark } = totals;
  return {
    row,
    parentKey: parentPrivacy?.keyLabel ?? parentKey,
    partition,
    sinkUri: parentPrivacy?.conceal(sink.uri) ?? sink.uri,
    counts,
    valuesAdjusted,
    rowsCollapsed,
    tables:
      'tables' in totals && invocation.source.hasTables
        ? Array.from(totals.tables, ([id, run]) => ({
            id,
            sinkUri: run.invocation.sink.uri,
            counts: { ...run.counts },
          }))
        : undefined,
    bookmark: bookmark && publicBookmark(bookmark, invocation),
  };
}

export function skipped(invocation: Invocation, error: FaucetError): RowResult {
  return { ...resultOf(invocation, new Totals()), status: 'skipped', error, durationMs: 0 };
}

export function finishedEarlier(invocation: Invocation): RowResult {
  return { ...resultOf(invocation, new Totals()), status: 'committed', wasFinished: true, durationMs: 0 };
}

function end(run: ActiveRun, outcome: RunOutcome): void {
  for (const each of [...run.tables.values(), run])
    each.listener.ended(
      outcome.status === 'committed' ? { created: each.created, copied: each.copied, ...outcome } : outcome,
    );
}

/** Runs one invocation under its observers. It never throws. */
export async function runInvocation(
  pipeline: string,
  task: LinkedTask,
  given: RunSettings,
  metrics: PipelineMetrics,
): Promise<RowResult> {
  const { invocation, refusal, conceal } = task;
  const { row, parentPrivacy } = invocation;
  // An error may be about any table of a mirror, so it passes the filter of each.
  const filters = formsOf(row)
    .map((each) => new ErrorFilter(each, parentPrivacy))
    .filter(({ isNeeded }) => isNeeded);
  const settings = {
    ...given,
    context: parentPrivacy ? concealing(given.context, parentPrivacy.conceal) : given.context,
    observers: [...given.observers, ...filters.map(({ observer }) => observer)],
  };
  const startedAt = performance.now();
  const run = new ActiveRun(pipeline, task, settings, new RowMeter(metrics, pipeline, row));
  try {
    await run.meter.run(settings.context.log, () =>
      refusal ? Promise.reject(refusal) : runToCompletion(run),
    );
    end(run, { status: 'committed' });
    return { status: 'committed', durationMs: performance.now() - startedAt, ...resultOf(invocation, run) };
  } catch (thrown) {
    const error = asFaucetError(thrown);
    const status = error === settings.signal.reason ? 'cancelled' : 'failed';
    const named = (fault: FaucetError): FaucetError =>
      run.failedTable === undefined || status === 'cancelled' ? fault : ofTable(run.failedTable, fault);
    end(run, {
      status,
      error: conceal ? new FaucetError(error.code, conceal(error.message), error) : named(error),
    });
    return {
      ...resultOf(invocation, run),
      status,
      error: named(filters.reduce((fault, filter) => filter.filtered(fault), error)),
      durationMs: performance.now() - startedAt,
    };
  }
}
