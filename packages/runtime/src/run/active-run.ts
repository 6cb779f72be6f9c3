import {
  type Assertion,
  type Bookmark,
  type Logger,
  messageOf,
  type RowCounts,
  type Run,
  type RunListener,
  type RunObserver,
  type TransformInput,
} from '@faucet/core';
import { v7 as uuidV7 } from 'uuid';
import type { LinkedTask, ParentRecords } from '../children/parent-records.ts';
import type { SharedLoads } from '../children/shared-loads.ts';
import type { RowMeter } from '../metrics/row-meter.ts';
import type { RunSettings } from '../plan/settings.ts';
import type { StatefulInvocation } from '../state/keeper-for.ts';

/** What a run has done so far. It is filled in on the way, so that a failed run has it too. */
export class Totals {
  readonly counts: RowCounts;
  valuesAdjusted = 0;
  rowsCollapsed = 0;
  created: boolean | undefined;
  copied: boolean | undefined;
  bookmark: Bookmark | undefined;

  /** What a table of a mirror counts is added to the `whole` too. */
  constructor(whole?: RowCounts) {
    const own = { read: 0, written: 0, committed: 0, rejected: 0, leftOut: 0, transformDelta: 0 };
    this.counts =
      whole === undefined
        ? own
        : new Proxy(own, {
            set(_, name: keyof RowCounts, count: number): boolean {
              whole[name] += count - own[name];
              own[name] = count;
              return true;
            },
          });
  }
}

/** An invocation that has started. Making one tells the observers. */
export class ActiveRun extends Totals {
  readonly id: string = uuidV7();
  readonly inputs: TransformInput[] = [];
  readonly assertions: Assertion[] = [];
  /** A mirror has a run for each table, by its stream's id. */
  readonly tables = new Map<string, ActiveRun>();
  /** The table whose rows were on their way when the run failed. */
  failedTable: string | undefined;
  readonly invocation: StatefulInvocation;
  readonly records: ParentRecords | undefined;
  readonly sharedLoads: SharedLoads | undefined;
  readonly listener: Required<RunListener>;

  constructor(
    readonly pipeline: string,
    { invocation, records, sharedLoads, conceal }: LinkedTask,
    readonly settings: RunSettings,
    readonly meter: RowMeter,
    mirror?: ActiveRun,
  ) {
    super(mirror?.counts);
    this.invocation = invocation;
    this.records = records;
    this.sharedLoads = sharedLoads;
    const { id, counts, inputs, assertions } = this;
    this.listener = observe(
      { id, mirrorId: mirror?.id, pipeline, ...invocation, conceal, counts, inputs, assertions },
      [...settings.observers, ...(records ? [records.observer] : [])],
      settings.context.log,
    );
  }

  warn(message: string): void {
    const { id, table } = this.invocation.row;
    this.settings.context.log.warn(table === undefined ? message : `${table}: ${message}`, { row: id });
  }
}

/** All the observers of a run as one listener, from which nothing is thrown. */
function observe(run: Run, observers: readonly RunObserver[], log: Logger): Required<RunListener> {
  let hasWarned = false;
  function guarded<Result>(call: () => Result): Result | undefined {
    try {
      return call();
    } catch (thrown) {
      if (!hasWarned) log.warn(`reporting on the run failed: ${messageOf(thrown)}`, { row: run.row.id });
      hasWarned = true;
      return undefined;
    }
  }
  const listeners = observers.flatMap((observer) => guarded(() => observer(run)) ?? []);
  function tell(news: (listener: RunListener) => void): void {
    for (const listener of listeners) guarded(() => news(listener));
  }
  return {
    read: (batch) => tell((listener) => listener.read?.(batch)),
    transformed: (batch) => tell((listener) => listener.transformed?.(batch)),
    written: (batch, stored) => tell((listener) => listener.written?.(batch, stored)),
    needsEveryBatch: () => listeners.some((listener) => listener.needsEveryBatch?.()),
    committed: () => tell((listener) => listener.committed?.()),
    rolledBack: () => tell((listener) => listener.rolledBack?.()),
    ended: (outcome) => tell((listener) => listener.ended(outcome)),
  };
}
