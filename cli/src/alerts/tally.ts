import type { RowReport } from '@faucet/alerts/conditions.ts';
import { type FaucetError, grouped, type Run, type RunObserver } from '@faucet/core';
import type { RowResult } from '@faucet/runtime';

/** One matrix row, over all its partitions, or its runs for a parent's records. */
interface RowTally {
  readonly live: Set<Run>;
  runs: number;
  failures: number;
  /** As events have it: with no value of a parent's record. */
  error?: FaucetError;
  committedAt?: number;
  written: number;
  rejected: number;
  /** This run sees only a part of its rows. */
  isPartial: boolean;
  follows: boolean;
  /** It has only one run, and that has ended. */
  hasEnded?: boolean;
}

/** Adds up what becomes of each matrix row. */
export class Tally {
  readonly #rows = new Map<string, RowTally>();

  constructor(private readonly settings: { readonly isShard: boolean; readonly follows: boolean }) {}

  readonly observer: RunObserver = (run) => {
    // What a table of a mirror counts, the mirror counts too.
    if (run.mirrorId !== undefined) return { ended: (): void => {} };
    const row = this.#of(run.row.id);
    row.live.add(run);
    row.follows ||= this.settings.follows && Boolean(run.source.changeLog);
    return {
      committed(): void {
        if (row.follows) row.committedAt = Date.now();
      },
      ended(outcome): void {
        row.live.delete(run);
        row.rejected += run.counts.rejected;
        if (outcome.status !== 'committed') keepError(row, outcome.error);
      },
    };
  };

  add({ row: { id, partition, parent }, status, error, counts, wasFinished = false }: RowResult): void {
    const row = this.#of(id);
    row.runs++;
    row.hasEnded = (partition ?? parent) === undefined;
    row.written += counts.committed;
    row.isPartial ||= wasFinished || (this.settings.isShard && partition !== undefined);
    if (status !== 'committed') row.failures++;
    if (status === 'skipped') keepError(row, error!);
  }

  /** Until the run has ended, it has only what no later partition or child can change. */
  reports(hasEnded: boolean): RowReport[] {
    const reports = Array.from(this.#rows, ([id, row]): RowReport => {
      const { error, failures, runs } = row;
      const isDone = (hasEnded || row.hasEnded) && error === undefined;
      const rejected = [...row.live].reduce((sum, { counts }) => sum + counts.rejected, row.rejected);
      const share = runs > 1 ? `${grouped(failures)} of ${grouped(runs)} runs failed, the first so: ` : '';
      return {
        row: id,
        failure: error && { code: error.code, message: share + error.message },
        succeededAt: isDone ? Date.now() : row.committedAt,
        written: isDone && !row.isPartial && !row.follows ? row.written : undefined,
        rejected,
      };
    });
    // The row that failed comes before those that it stopped.
    const isStopped = ({ failure }: RowReport): number => Number(failure?.code === 'CANCELLED');
    return reports.sort((a, b) => isStopped(a) - isStopped(b));
  }

  get written(): number {
    return [...this.#rows.values()].reduce((sum, { written }) => sum + written, 0);
  }

  #of(id: string): RowTally {
    const counts = { runs: 0, failures: 0, written: 0, rejected: 0 };
    const row = this.#rows.get(id) ?? { live: new Set(), ...counts, isPartial: false, follows: false };
    this.#rows.set(id, row);
    return row;
  }
}

function keepError(row: RowTally, error: FaucetError): void {
  if (row.error === undefined || (row.error.code === 'CANCELLED' && error.code !== 'CANCELLED'))
    row.error = error;
}
