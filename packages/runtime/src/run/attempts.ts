import {
  asFaucetError,
  FaucetError,
  isKeyed,
  messageOf,
  metadataNames,
  type PlannedRow,
  quoted,
  RESILIENCE,
  readOption,
  wait,
} from '@faucet/core';
import { storesBookmark } from '../plan/guarantee.ts';
import { announceRetry, retrying } from '../plan/retry.ts';
import { DeadLetters } from '../rejection/dead-letters.ts';
import { DriftGuard } from '../rejection/drift.ts';
import type { BookmarkKeeper } from '../state/bookmark-keeper.ts';
import { keeperFor } from '../state/keeper-for.ts';
import { isFinished } from '../state/progress.ts';
import { hasReceipt } from '../state/receipts.ts';
import type { ActiveRun } from './active-run.ts';
import { Committer } from './committer.ts';
import { Lane } from './lane.ts';
import { Mirror } from './mirror.ts';
import { pump } from './pump.ts';

/** Runs an invocation to its last commit, trying again from the one before where its policy allows and no row can double. */
export async function runToCompletion(run: ActiveRun): Promise<void> {
  const { invocation, settings } = run;
  const { row, source, sink } = invocation;
  const keeper = await keeperFor(run.pipeline, invocation, settings, run.meter);
  const deadLetters = deadLettersOf(run, keeper);
  const drift =
    row.drift &&
    sink.columns &&
    new DriftGuard(
      row.drift,
      settings.context.log,
      row.id,
      source.uri === sink.uri,
      new Set(metadataNames(row.metadataColumns).values()),
    );
  const lanes: Lane[] = [];
  const mirror = source.hasTables ? new Mirror(run, deadLetters) : undefined;
  try {
    // A mirror finds its tables afresh for each attempt.
    const streams = mirror ? [] : await retrying(row, settings, () => source.discover(settings.signal));
    if (streams.length > 1 && sink.takesOneStream) {
      const message = `the source has ${streams.length} streams, and a ${quoted(row.sink.definition.type)} sink takes one`;
      throw new FaucetError('NOT_SUPPORTED', message, { hint: 'Give each stream a row of the matrix.' });
    }
    for (const stream of streams)
      lanes.push(await retrying(row, settings, () => Lane.create(stream, run, deadLetters)));
    run.inputs.push(...(lanes[0]?.chain.inputs ?? []));
    await attemptUntilDone(run, new Committer(run, lanes, keeper, deadLetters, drift, mirror));
    await noteIfEmptied(run, keeper);
  } catch (thrown) {
    await deadLetters?.commit().catch(async (second: unknown) => {
      run.warn(`the dead letters of the failed run were not kept: ${messageOf(second)}`);
      await deadLetters.discard();
    });
    throw thrown;
  } finally {
    run.assertions.push(
      ...lanes.flatMap(({ quality }) => quality?.assertions ?? []),
      ...(drift?.assertions ?? []),
    );
    for (const { run: own, quality } of mirror?.lanes ?? [])
      own.assertions.push(...(quality?.assertions ?? []));
    for (const { chain } of mirror?.lanes ?? lanes) await chain.close();
    await sink.tables?.close?.();
    await keeper?.release();
  }
}

async function attemptUntilDone(run: ActiveRun, committer: Committer): Promise<void> {
  const { invocation, settings } = run;
  const { keeper, mirror } = committer;
  const followUntil = invocation.source.changeLog && settings.followUntil;
  const signal = followUntil ? AbortSignal.any([settings.signal, followUntil]) : settings.signal;
  const row = followUntil ? reconnecting(invocation.row) : invocation.row;
  for (;;) {
    try {
      // After the last commit only its bookmark can be left, and this saves it.
      await keeper?.acquire();
      if (!committer.isDone && keeper !== undefined) await run.records?.resume(keeper, settings);
      committer.isDone ||= hasReceipt(invocation) && keeper?.state !== undefined;
      if (invocation.progress !== undefined) {
        await keeper?.catchUp();
        committer.isDone ||= isFinished(invocation.progress, keeper?.bookmark);
      }
      if (!committer.isDone) await pump(run, committer);
      run.bookmark = invocation.source.increments && keeper?.bookmark;
      return;
    } catch (thrown) {
      const error = asFaucetError(thrown);
      if (error.code === 'SOURCE_EMPTY' && !mirror?.mayBeEmpty && (await mirror?.hasNothingToLose()))
        continue;
      if (!isSafeToRepeat(run, committer, error)) throw error;
      const delay = announceRetry(row, error, ++committer.failures, { ...settings, signal });
      await committer.deadLetters?.discard();
      mirror?.rewind();
      Object.assign(run.counts, committer.countsAtCommit);
      await wait(delay, signal).catch(() => Promise.reject(settings.signal.reason ?? error));
    }
  }
}

/** A run that follows a log outlives any outage, unless its own `resilience` block says when to give up. */
function reconnecting(row: PlannedRow): PlannedRow {
  const policy = readOption(RESILIENCE, new Map());
  return {
    ...row,
    resilience: row.resilience ?? { ...policy, retry: { ...policy.retry, max_attempts: Infinity } },
  };
}

function isSafeToRepeat(
  { invocation, counts }: ActiveRun,
  committer: Committer,
  error: FaucetError,
): boolean {
  const { source, sink, replacesTarget } = invocation;
  if (source.readsOnce) return false;
  // A table's copy replaces its rows, but the loads of files and topics commit one by one.
  if (invocation.row.sinkOfTable)
    return counts.written === 0 || Boolean(sink.destination?.replaces || replacesTarget);
  if (source.hasTables && !source.changeLog && sink.writeMode !== 'append') return true;
  if (error.kind !== 'commit_in_doubt')
    return sink.canRollBack || counts.written === committer.countsAtCommit.written;
  return (
    isKeyed(sink.writeMode) ||
    sink.writeMode === 'overwrite' ||
    Boolean(committer.keeper?.commitsInSink || replacesTarget)
  );
}

/** An upsert's own deletes may leave the table empty, which the next run must not take for a loss. */
async function noteIfEmptied(run: ActiveRun, keeper: BookmarkKeeper | undefined): Promise<void> {
  const { sink } = run.invocation;
  if (sink.writeMode !== 'upsert' || run.counts.written === 0 || !keeper?.state?.has_rows) return;
  // Failing here costs nothing but a refusal that names its cure.
  const hasRows = await sink.hasRows?.(run.settings.signal).catch(() => true);
  if (hasRows === false) await keeper.commitAlone({ has_rows: false }).catch(() => {});
}

function deadLettersOf(run: ActiveRun, keeper: BookmarkKeeper | undefined): DeadLetters | undefined {
  const { pipeline, invocation, settings, counts, meter } = run;
  const { row, parentKey } = invocation;
  if (row.deadLetters === undefined) return undefined;
  const sink = settings.dryRun || settings.isPreview ? undefined : invocation.deadLetterSink;
  const context = {
    pipeline,
    parentKey,
    includesPayload: row.deadLetters.include_original_payload,
    secrets: settings.context.secrets,
    invocation,
    position: () => (storesBookmark(invocation) ? (keeper?.state?.updated_at ?? 'start') : undefined),
  };
  return new DeadLetters(row.deadLetters, sink, context, counts, meter);
}
