import { type CommittedStates, counted, messageOf, type PlannedRow, type RowCounts } from '@faucet/core';
import type { RunSettings } from '../plan/settings.ts';
import { hasReceipt, receiptKey } from '../state/receipts.ts';
import type { LinkedTask, ParentRecord } from './parent-records.ts';

/** A run that was cancelled still says which children are done, but not at any price. */
const AFTER_CANCELLING_MS = 5000;

/** What is kept of a task that has ended. */
export interface EndedTask extends Pick<LinkedTask, 'record' | 'records'> {
  readonly result: { readonly row: PlannedRow; readonly status: string; readonly counts: RowCounts };
  /** Unset for a record that was carried over: its receipt stays, since the run that left it may still be at work on it. */
  readonly receipt?: { readonly states: CommittedStates; readonly key: string };
}

export function receiptOf({ invocation }: LinkedTask): EndedTask['receipt'] {
  if (!hasReceipt(invocation) || invocation.pending!.isCarriedOver) return undefined;
  return { states: invocation.sink.states!, key: receiptKey(invocation) };
}

/**
 * Has each parent's state say which of its children are left for the next run. If that fails, the next run
 * takes them all up again, and their receipts, keys or bookmarks keep their rows from doubling.
 */
export async function recordChildren(ended: readonly EndedTask[], given: RunSettings): Promise<void> {
  if (given.dryRun || given.limit !== undefined) return;
  const byRecord = new Map<ParentRecord, EndedTask[]>();
  const rowsThatStored = new Set<string>();
  for (const task of ended) {
    if (task.record !== undefined) byRecord.set(task.record, [...(byRecord.get(task.record) ?? []), task]);
    if (task.result.counts.committed > 0) rowsThatStored.add(task.result.row.id);
  }

  /** Marks what has succeeded below this invocation, and gives those tasks. */
  function doneBelow({ records }: EndedTask): EndedTask[] {
    return (records?.records ?? []).flatMap((record) =>
      (byRecord.get(record) ?? []).flatMap((task) => {
        const below = doneBelow(task);
        const isDone =
          task.result.status === 'committed' &&
          (task.records?.records ?? []).every(({ rowsLeft }) => rowsLeft.size === 0);
        if (isDone) record.rowsLeft.delete(task.result.row.id);
        return isDone ? [task, ...below] : [];
      }),
    );
  }

  const { log } = given.context;
  for (const parent of ended) {
    const { records } = parent;
    const { row } = parent.result;
    if (records?.keeper === undefined || records.records.length === 0) continue;
    const done = doneBelow(parent);
    for (const id of rowsThatStored) records.childRows.noteRowsOf(id);
    const signal = given.signal.aborted ? AbortSignal.timeout(AFTER_CANCELLING_MS) : given.signal;
    try {
      const update = records.stateUpdate();
      if (await records.keeper.saveUnlessMoved(update, signal)) await clearReceipts(done, signal);
      if (update.pending !== undefined) {
        const left = `${counted(update.pending.length, 'record')} with children left for the next run`;
        log.info(`${left}; run --drop-pending gives them up`, { row: row.id });
      }
    } catch (thrown) {
      log.warn(`the next run will check its children again: ${messageOf(thrown)}`, { row: row.id });
    }
  }
}

async function clearReceipts(done: readonly EndedTask[], signal: AbortSignal): Promise<void> {
  for (const { receipt } of done) await receipt?.states.clear(receipt.key, signal);
}
