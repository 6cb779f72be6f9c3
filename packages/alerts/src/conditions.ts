import { type AlertEvent, counted } from '@faucet/core';
import type { Cause } from './alert.ts';
import { digestOf, type Notes } from './memory.ts';

/** What is known so far of one matrix row, or with no `row`, of the pipeline's start. */
export interface RowReport {
  readonly row?: string;
  readonly failure?: Pick<Required<Cause>, 'code' | 'message'>;
  /** When it last committed, in milliseconds since the epoch. */
  readonly succeededAt?: number;
  /** Set if these are all the rows of a whole run. */
  readonly written?: number;
  readonly rejected?: number;
}

export interface Sla {
  readonly max_staleness_secs?: number;
  readonly min_rows_per_run?: number;
}

/** One check of one row. */
export interface Condition {
  readonly event: AlertEvent;
  readonly check: 'run' | keyof Sla | 'dlq_threshold';
  readonly row?: string;
  /** With none, the check has passed. */
  readonly code?: string;
  /** The fault, or how its end reads. */
  readonly message: string;
  /** Of dead letters. */
  readonly count?: number;
}

const writeId = (row: string | undefined): string => digestOf('written', row);

/** The times from which staleness counts: each row's last success, or with none, its first failure. */
export function lastWrites(reports: readonly RowReport[], notes: Notes, now: number): Notes {
  return new Map(
    reports.flatMap(({ row, failure, succeededAt }) => {
      const at = succeededAt ?? (failure && !notes.has(writeId(row)) ? now : undefined);
      return at === undefined ? [] : [[writeId(row), { at }]];
    }),
  );
}

export function conditionsOf(report: RowReport, sla: Sla, notes: Notes, now: number): Condition[] {
  const { row, failure, succeededAt, written, rejected = 0 } = report;
  const { max_staleness_secs: maxAge, min_rows_per_run: minRows } = sla;
  const found: Condition[] = [];
  const add = (event: AlertEvent, check: Condition['check'], message: string, code?: string): void =>
    void found.push({ event, check, row, message, code, count: rejected });

  if (failure) add('run_failure', 'run', failure.message, failure.code);
  else if (succeededAt) add('run_failure', 'run', row === undefined ? 'it starts again' : 'it loads again');

  const since = succeededAt ?? notes.get(writeId(row))?.at ?? now;
  if (maxAge !== undefined && failure && now - since > maxAge * 1000) {
    const message = `no run has succeeded since ${new Date(since).toISOString()}, and the limit is ${maxAge} s`;
    add('sla_breach', 'max_staleness_secs', message, 'max_staleness_secs');
  } else if (succeededAt && !failure) add('sla_breach', 'max_staleness_secs', 'it is up to date again');

  if (minRows !== undefined && written !== undefined) {
    const wrote = `it wrote ${counted(written, 'row')}`;
    if (written >= minRows) add('sla_breach', 'min_rows_per_run', wrote);
    else
      add(
        'sla_breach',
        'min_rows_per_run',
        `${wrote}, and the least expected is ${minRows}`,
        'min_rows_per_run',
      );
  }
  if (rejected > 0) add('dlq_threshold', 'dlq_threshold', counted(rejected, 'dead letter'), 'dlq_threshold');
  return found;
}
