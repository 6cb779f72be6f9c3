import {
  counted,
  type FaucetError,
  grouped,
  type Partition,
  type PlannedRow,
  type Secrets,
  textOf,
} from '@faucet/core';
import type { LineageReport } from '@faucet/lineage';
import type { RowResult } from '@faucet/runtime';
import { shownBookmark } from './bookmark.ts';
import type { TerminalLogger } from './logger.ts';
import { errorText, reportError } from './report-error.ts';
import { duration, rate } from './style.ts';

const ROWS_WORTH_A_RATE = 10_000;
const MOST_TABLES_LISTED = 50;

export interface RunRecord {
  /** Null when the config could not be loaded. */
  readonly pipeline: string | null;
  readonly startedAt: Date;
  readonly dryRun: boolean;
  readonly results: readonly RowResult[];
  readonly lineage?: LineageReport;
  /** What stopped the run before any row began. */
  readonly error?: FaucetError;
}

export function hasSucceeded({ results, error }: RunRecord): boolean {
  return error === undefined && results.every(({ status }) => status === 'committed');
}

function statusOf({ status }: RowResult): 'ok' | 'failed' | 'skipped' {
  return status === 'committed' ? 'ok' : status === 'skipped' ? 'skipped' : 'failed';
}

export function invocationId(row: PlannedRow, partition: Partition | undefined): string {
  return partition === undefined ? row.id : `${row.id}::partition::${partition.id}`;
}

/** Its tokens. Bounds are text, so that a reader of JSON rounds none. */
export function partitionJson({ tokens, index }: Partition): Record<string, string | number> {
  return { ...Object.fromEntries(Array.from(tokens, ([name, value]) => [name, textOf(value)])), index };
}

/** The result of `run --output json`. Programs depend on these keys. */
export function jsonSummary(
  record: RunRecord,
  secrets: Secrets,
): { rows: object[] } & Record<string, unknown> {
  const { results } = record;
  const errorKeys = (error: FaucetError | undefined): object =>
    error ? { error: secrets.scrub(errorText(error)), error_code: error.code } : {};
  const sum = (count: (result: RowResult) => number): number =>
    results.reduce((total, result) => total + count(result), 0);
  return {
    pipeline: record.pipeline,
    started_at: record.startedAt.toISOString(),
    finished_at: new Date().toISOString(),
    status: hasSucceeded(record) ? 'ok' : 'failed',
    dry_run: record.dryRun,
    ...errorKeys(record.error),
    totals: {
      rows: results.length,
      rows_out: sum(({ counts }) => counts.committed),
      dlq_count: sum(({ counts }) => counts.rejected),
      ok: sum((result) => Number(statusOf(result) === 'ok')),
      failed: sum((result) => Number(statusOf(result) === 'failed')),
      skipped: sum((result) => Number(statusOf(result) === 'skipped')),
    },
    rows: results.map((result) => ({
      row_id: result.row.id,
      parent_key: result.parentKey,
      ...(result.partition && {
        id: invocationId(result.row, result.partition),
        partition: partitionJson(result.partition),
        finished_earlier: result.wasFinished ?? false,
      }),
      source: result.row.source.definition.type,
      sink: result.row.sink.definition.type,
      status: statusOf(result),
      rows_in: result.counts.read,
      rows_out: result.counts.committed,
      duration_ms: Math.round(result.durationMs),
      dlq_count: result.counts.rejected,
      values_adjusted: result.valuesAdjusted,
      transform_delta: result.counts.transformDelta,
      rows_collapsed: result.rowsCollapsed,
      rows_left_out: result.counts.leftOut,
      bookmark: result.bookmark && shownBookmark(result.bookmark, secrets),
      tables: result.tables?.map(({ id, sinkUri, counts }) => ({
        table: id,
        target: sinkUri,
        rows_in: counts.read,
        rows_out: counts.committed,
        dlq_count: counts.rejected,
        transform_delta: counts.transformDelta,
      })),
      ...errorKeys(result.error),
    })),
    lineage: record.lineage,
  };
}

/** Says how one row ended. */
export function logResult(log: TerminalLogger, result: RowResult, dryRun: boolean): void {
  const { row, status, counts, error, sinkUri, durationMs, valuesAdjusted } = result;
  const name = { row: row.id, parent_key: result.parentKey, partition: result.partition?.id };
  const fields = {
    ...name,
    status: statusOf(result),
    rows_in: counts.read,
    rows_out: counts.committed,
    duration_ms: Math.round(durationMs),
  };
  if (result.wasFinished) {
    log.debug('finished in an earlier run', fields);
  } else if (status === 'skipped') {
    log.warn(`skipped: ${error?.message}`, fields);
  } else if (error !== undefined) {
    reportError(log, error, name);
    log.result(
      `${status} after reading ${counted(counts.read, 'row')}; ${grouped(dryRun ? 0 : counts.committed)} stored in ${sinkUri}`,
      fields,
    );
  } else {
    const speed = counts.read < ROWS_WORTH_A_RATE ? '' : ` (${rate(counts.read, durationMs)})`;
    const wrote = dryRun ? 'would write' : 'wrote';
    const busy = result.tables?.filter((table) => table.counts.read > 0) ?? [];
    for (const { id, counts: own } of busy)
      log[busy.length > MOST_TABLES_LISTED ? 'debug' : 'info'](
        `${id}: read ${counted(own.read, 'row')}, ${wrote} ${grouped(own.committed)}`,
        { ...name, table: id },
      );
    const tables = result.tables === undefined ? '' : ` of ${counted(result.tables.length, 'table')}`;
    log.result(
      `read ${counted(counts.read, 'row')}${tables}, ${wrote} ${grouped(counts.committed)} to ${sinkUri} in ${duration(durationMs)}${speed}`,
      fields,
    );
  }
  if (counts.rejected > 0)
    log.warn(`${counted(counts.rejected, 'row')} ${dryRun ? 'would go' : 'went'} to the dead-letter queue`, {
      row: row.id,
      dlq_count: counts.rejected,
    });
  if (counts.leftOut > 0)
    log.result(`${counted(counts.leftOut, 'row')} left out, as the sink's options ask`, { row: row.id });
  if (result.rowsCollapsed > 0)
    log.result(`${counted(result.rowsCollapsed, 'row')} gave way to a later one with the same key`, {
      row: row.id,
    });
  if (valuesAdjusted > 0)
    log.warn(`${adjustingOptions(row)} changed ${counted(valuesAdjusted, 'value')}`, { row: row.id });
}

/** A CSV sink adjusts only formulas, but its source may have adjusted values too. */
function adjustingOptions({ source, sink }: PlannedRow): string {
  const { on_invalid_value = 'error' } = (source.options ?? {}) as { on_invalid_value?: string };
  const options = (sink.options ?? {}) as {
    escape_formulas?: boolean;
    format?: string | { escape_formulas?: boolean };
    path?: string;
    csv?: { escape_formulas?: boolean };
  };
  const { format, path = '', csv } = options;
  const isCsvFile =
    format === 'auto' ? /\.[ct]sv(\.\w+)?$/i.test(path) : format === 'csv' || format === 'tsv';
  const ofFormat =
    typeof format === 'object' ? format : isCsvFile ? (csv ?? { escape_formulas: true }) : undefined;
  if (!(options.escape_formulas ?? ofFormat?.escape_formulas)) return 'on_invalid_value';
  return on_invalid_value === 'error' ? 'escape_formulas' : 'on_invalid_value or escape_formulas';
}

export function logSummary(log: TerminalLogger, record: RunRecord): void {
  const { pipeline, results, lineage, startedAt, dryRun } = record;
  const status = hasSucceeded(record) ? 'ok' : 'failed';
  const parts = [
    `${pipeline}: ${status}${dryRun ? ' (dry run)' : ''} in ${duration(Date.now() - startedAt.getTime())}`,
  ];
  if (results.length > 1)
    parts.push(
      `${results.filter((each) => each.status === 'committed').length} of ${results.length} ${results.some(({ row }) => row.parent ?? row.partition) ? 'invocations' : 'matrix rows'} succeeded`,
    );
  if (lineage !== undefined) {
    parts.push(
      `${counted(lineage.delivered, 'lineage event')} delivered${lineage.dropped > 0 ? `, ${lineage.dropped} not` : ''}`,
    );
  }
  log.result(parts.join('; '), { pipeline: pipeline ?? undefined, status });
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
