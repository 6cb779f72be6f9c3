import { isDeepStrictEqual } from 'node:util';
import {
  type Batch,
  type Bookmark,
  counted,
  emptyBatch,
  FaucetError,
  type Field,
  grouped,
  type Logger,
  type ReadOptions,
} from '@faucet/core';
import { LONG_WAIT_SECONDS, type Waiting } from '../incremental/open-transactions.ts';
import type { Incremental } from '../incremental/options.ts';
import { positionOf } from '../incremental/position.ts';
import { CursorTracker, MOST_ROWS, type SourceFacts } from '../incremental/tracker.ts';

const OR_UPSERT = 'or load with write_mode upsert, which has no such limit.';

/** A query that has been checked, and has read no row yet. */
export interface PreparedRead {
  readonly fields: readonly Field[];
  /** Called once the sink is open. `waiting` is set for an incremental read. */
  begin(waiting: Waiting | undefined): Promise<ReadRows>;
}

export interface ReadRows extends Omit<SourceFacts, 'takesRepeats'> {
  /** Set if the query had to be prepared again. */
  readonly fields?: readonly Field[];
  /** An incremental read's come in cursor order, nulls last, from the floor on. `bounds` is for `isAtMost`. */
  batches(bounds: readonly string[]): AsyncIterable<Batch>;
}

interface ReadSession {
  close?(): Promise<void>;
  explain?(thrown: unknown): FaucetError;
}

/** Declares the fields, and gives the rows: for an incremental read only the new ones, each batch with its bookmark. */
export async function* readTable<Session extends object>(
  { incremental, log }: { readonly incremental: Incremental | undefined; readonly log: Logger },
  signal: AbortSignal,
  { bookmark: saved, takesRepeats, freeSpentBuffers }: ReadOptions,
  connect: () => Promise<Session & ReadSession>,
  prepare: (session: Session, bookmark: Bookmark | undefined) => Promise<PreparedRead>,
): AsyncGenerator<Batch> {
  async function* readFrom(bookmark: Bookmark | undefined, isLong: boolean): AsyncGenerator<Batch> {
    const session = await connect();
    try {
      const prepared = await prepare(session, bookmark);
      const history = incremental && positionOf(incremental, prepared.fields, bookmark);
      yield emptyBatch(prepared.fields);
      const {
        fields = prepared.fields,
        batches,
        ...facts
      } = await prepared.begin(history && { history, isLong, signal });
      if (incremental === undefined) return yield* batches([]);
      const tracker = new CursorTracker(incremental, fields, bookmark, { ...facts, takesRepeats });
      yield* tracked(batches(tracker.bounds), emptyBatch(fields), tracker, isLong ? undefined : saved, {
        log,
        freeSpentBuffers,
      });
    } catch (thrown) {
      throw session.explain?.(thrown) ?? thrown;
    } finally {
      await session.close?.();
    }
  }
  try {
    yield* readFrom(saved, false);
  } catch (thrown) {
    // A transaction holds the floor for too many rows: wait long for it, once, and read on from there.
    if (!(thrown instanceof FloorHeld)) throw thrown;
    log.warn(`waiting up to ${LONG_WAIT_SECONDS} s for ${thrown.holder} to end`);
    yield* readFrom(thrown.bookmark, true);
  }
}

/** A transaction holds the floor under more rows than a bookmark can remember. */
class FloorHeld extends FaucetError {
  constructor(
    readonly holder: string,
    readonly bookmark: Bookmark,
  ) {
    super('LIMIT_EXCEEDED', heldBy(holder), { hint: `Run again when it has ended, ${OR_UPSERT}` });
  }
}

function heldBy(holder: string): string {
  return `${holder} may still commit rows behind more than ${grouped(MOST_ROWS)} others, which is too many to remember`;
}

function tooManyRows(tracker: CursorTracker): FaucetError {
  if (tracker.holder !== undefined) return new FloorHeld(tracker.holder, tracker.bookmark());
  if (tracker.hasUncommitted) {
    return new FaucetError('LIMIT_EXCEEDED', heldBy('an open transaction'), {
      hint: `information_schema.innodb_trx lists it. Run again when it has ended, ${OR_UPSERT}`,
    });
  }
  return new FaucetError(
    'LIMIT_EXCEEDED',
    `more than ${grouped(MOST_ROWS)} rows have a cursor in the future, which is too many to remember`,
    { hint: `Leave them out in the query, ${OR_UPSERT}` },
  );
}

const ROWS_WORTH_A_COLLECTION = 100_000;

/** `saved` is the stored bookmark, if the read began there. A large one that stays as it is need not be stored again. */
async function* tracked(
  batches: AsyncIterable<Batch>,
  declared: Batch,
  tracker: CursorTracker,
  saved: Bookmark | undefined,
  { log, freeSpentBuffers }: Pick<ReadOptions, 'freeSpentBuffers'> & { readonly log: Logger },
): AsyncGenerator<Batch> {
  const bookmark = (): Bookmark => tracker.bookmark();
  let isIdle = true;
  let rowsSinceMajor = 0;
  for await (const batch of batches) {
    const fresh = tracker.take(batch);
    isIdle &&= fresh.rowCount === 0;
    rowsSinceMajor += batch.rowCount;
    // Digesting a batch makes so much garbage that its buffers grow old, and only a major collection frees them.
    const isMajor = tracker.isLarge && rowsSinceMajor >= ROWS_WORTH_A_COLLECTION;
    if (isMajor) rowsSinceMajor = 0;
    freeSpentBuffers?.(isMajor ? 'major' : 'minor');
    if (fresh.rowCount > 0) yield { ...fresh, bookmark };
    if (tracker.isFull) throw tooManyRows(tracker);
  }
  tracker.finish();
  if (tracker.rowsAboveFloor > 0) {
    const reason = tracker.holder === undefined ? '' : `, because of ${tracker.holder}`;
    log.debug(`the next run goes back over ${counted(tracker.rowsAboveFloor, 'row')}${reason}`);
  }
  if (isIdle && tracker.isLarge && isDeepStrictEqual(bookmark(), saved)) return;
  if (tracker.hasPosition) yield { ...declared, bookmark };
}
