import type { RowMeter } from '../metrics/row-meter.ts';
import { commitsBookmarkInSink } from '../plan/guarantee.ts';
import type { Invocation } from '../plan/invocation.ts';
import { retrying } from '../plan/retry.ts';
import type { RunSettings } from '../plan/settings.ts';
import { isSpread } from '../plan/shards.ts';
import { BookmarkKeeper } from './bookmark-keeper.ts';
import { hiddenKey, keyOfChild } from './hidden-keys.ts';
import type { Progress } from './progress.ts';
import { hasReceipt, receiptKey } from './receipts.ts';
import { checkNoLogIsLeft, markReloaded } from './reload.ts';
import { RowState } from './row-state.ts';
import { stateKey } from './state-format.ts';

export interface StatefulInvocation extends Invocation {
  /** A partition's: where the state says how much of it is loaded. */
  readonly progress?: Progress;
  /** The states of its row, if they were read for all of the row's invocations at once. */
  readonly rowState?: RowState;
}

/** Whether the row has states: bookmarks, or finished partitions. */
export function keepsState(invocation: Invocation): boolean {
  const { row, source } = invocation;
  const hasPlace = row.state !== undefined || commitsBookmarkInSink(invocation);
  return hasPlace && (source.increments ?? row.partition) !== undefined;
}

/** Undefined for an invocation with no state and no state store. It throws if the row's states cannot be trusted. */
export async function keeperFor(
  pipeline: string,
  invocation: StatefulInvocation,
  settings: RunSettings,
  meter: RowMeter,
): Promise<BookmarkKeeper | undefined> {
  const { row, parentKey, parentPrivacy, progress, pending } = invocation;
  // Each shard of a mirror has tables of its own, and so a state of its own.
  const { shard } = settings;
  const share =
    shard && invocation.source.hasTables && isSpread(row)
      ? `shard-${shard.index}-of-${shard.count}`
      : undefined;
  if (keepsState(invocation)) {
    const rowState =
      progress?.rowState ??
      invocation.rowState ??
      (await retrying(row, settings, () => RowState.verified(pipeline, invocation, settings)));
    const key =
      progress?.key ??
      (share && rowState.keyFor(share)) ??
      (await retrying(row, settings, () => keyOfChild(invocation, rowState, settings)));
    return BookmarkKeeper.ofRow(rowState, { key, invocation, settings, meter });
  }
  if (hasReceipt(invocation)) {
    const readsSink = pending!.isCarriedOver;
    return new BookmarkKeeper({
      key: receiptKey(invocation),
      invocation,
      settings,
      readsSink,
      commitsInSink: true,
    });
  }
  await retrying(row, settings, () => checkNoLogIsLeft(pipeline, invocation, settings));
  await retrying(row, settings, () => markReloaded(invocation, settings));
  const store = await row.state?.create(settings.context);
  const clear = stateKey(pipeline, row.id, '', parentKey ?? share);
  const key = parentPrivacy?.keyLabel === undefined ? clear : hiddenKey(stateKey(pipeline, row.id), clear);
  const lock = { readsSink: false, commitsInSink: false, isLockOnly: true };
  return store && new BookmarkKeeper({ key, invocation, settings, store, meter, ...lock });
}
