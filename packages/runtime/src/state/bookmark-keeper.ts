import {
  type Bookmark,
  messageOf,
  type Sink,
  type StateChange,
  type StateLease,
  type StateStore,
} from '@faucet/core';
import type { RowMeter } from '../metrics/row-meter.ts';
import { hasTargetForEach, type Invocation } from '../plan/invocation.ts';
import type { StateSettings } from '../plan/settings.ts';
import { stringifySharingTexts } from './long-texts.ts';
import type { RowState } from './row-state.ts';
import { hasLoadedRows } from './stale-bookmark.ts';
import {
  decodeState,
  latest,
  readableState,
  type SavedState,
  STATE_FORMAT,
  timeAfter,
} from './state-format.ts';
import { currentState } from './state-pair.ts';
import { followingSubject, subjectOf } from './subject.ts';

/** What a commit changes in a state. */
export type StateUpdate = Partial<
  Pick<SavedState, 'bookmark' | 'has_rows' | 'pending' | 'children' | 'tables'>
>;

interface KeeperSetup {
  readonly key: string;
  readonly invocation: Invocation;
  readonly settings: StateSettings;
  readonly store?: StateStore;
  readonly readsSink: boolean;
  readonly commitsInSink: boolean;
  /** Unset for a key that can be of nothing else. */
  readonly rowState?: RowState;
  readonly meter?: RowMeter;
  /** The row keeps no state, and takes its key only to keep other runs out. */
  readonly isLockOnly?: boolean;
}

/** A load of no rows. */
export async function commitState(sink: Sink, change: StateChange, signal: AbortSignal): Promise<void> {
  const load = await sink.begin(signal, { commitsState: true });
  await load.commit(change).catch(async (thrown: unknown) => {
    await load.abort();
    throw thrown;
  });
}

/** One invocation's state, through all its attempts. It moves only after the rows before it have committed. */
export class BookmarkKeeper {
  /** What the invocation goes on from. None at the start of a full refresh. */
  state: SavedState | undefined;
  #lease: StateLease | undefined;
  /** What the store and the sink are known to hold. */
  #inStore: string | undefined;
  #inSink: string | undefined;
  /** Committed rows that the store has yet to hear of. */
  #unsaved: string | undefined;
  #startsOver: boolean;
  #readsSink: boolean;

  constructor(private readonly setup: KeeperSetup) {
    this.#startsOver = setup.settings.fullRefresh ?? false;
    this.#readsSink = setup.readsSink;
  }

  static ofRow(
    rowState: RowState,
    setup: Pick<KeeperSetup, 'key' | 'invocation' | 'settings' | 'meter'>,
  ): BookmarkKeeper {
    const { store, readsSink } = rowState.found;
    return new BookmarkKeeper({
      ...setup,
      store,
      readsSink,
      commitsInSink: rowState.commitsInSink,
      rowState,
    });
  }

  get bookmark(): Bookmark | undefined {
    return this.state?.bookmark ?? undefined;
  }

  /** The state of the rows that the target has, also when a full refresh does not go on from it. */
  get lastState(): SavedState | undefined {
    const json = this.#inSink ?? this.#inStore;
    return this.state ?? (json === undefined ? undefined : readableState(json));
  }

  get commitsInSink(): boolean {
    return this.setup.commitsInSink;
  }

  get isDurable(): boolean {
    return this.commitsInSink || Boolean(this.setup.store?.isDurable);
  }

  /** The state must be saved although no row came, since it does not say what it is of, or no longer holds. */
  get isOutdated(): boolean {
    return (
      this.#startsOver ||
      (this.state !== undefined && (this.state.of === undefined || Boolean(this.setup.settings.keepBookmark)))
    );
  }

  /** Takes the key, afresh for each attempt, since the fault before may have cost us the lease. */
  async acquire(): Promise<void> {
    const { key, invocation, settings, rowState, isLockOnly } = this.setup;
    await this.#read();
    if (this.#startsOver || isLockOnly) return;
    const pair = { inStore: this.#unsaved ?? this.#inStore, inSink: this.#inSink };
    const current =
      rowState === undefined ? currentState(key, pair) : rowState.current(key, pair, invocation);
    if (current !== undefined) await rowState?.check(key, current, invocation);
    this.state = current?.state;
    if (
      this.state !== undefined &&
      settings.keepBookmark &&
      (await invocation.sink.hasRows?.(settings.signal)) === false
    )
      this.state = { ...this.state, has_rows: false };
    await this.#save();
  }

  /** What a commit with this update changes. Undefined if nothing may be saved. */
  changeTo(update: StateUpdate, replacesTarget = false): StateChange | undefined {
    const { key, invocation, settings, rowState, isLockOnly } = this.setup;
    if (settings.dryRun || isLockOnly) return undefined;
    const { state } = this;
    const held = [this.#inStore, this.#inSink].map((json) => json && readableState(json)?.updated_at);
    const time = timeAfter(...held, rowState?.emptiedAt);
    const isShared = !hasTargetForEach(invocation.row) && !invocation.row.identity?.isTargetDated;
    const next: SavedState = {
      format: STATE_FORMAT,
      updated_at: time,
      table: this.commitsInSink ? invocation.sink.statesTable : undefined,
      of: followingSubject(state?.of, rowState?.found.subject ?? subjectOf(invocation)),
      has_rows: state !== undefined && hasLoadedRows(state),
      emptied_at:
        replacesTarget && isShared
          ? new Date(Date.parse(time) - 1).toISOString()
          : latest([state?.emptied_at, rowState?.emptiedAt]),
      tables: state?.tables,
      pending: state?.pending,
      children: state?.children,
      bookmark: state?.bookmark ?? null,
      ...update,
    };
    return { key, json: stringifySharingTexts(next), previous: this.#inSink };
  }

  /** Call it once the sink has committed. */
  async advance({ key, json }: StateChange): Promise<void> {
    this.#startsOver = false;
    this.state = decodeState(key, json);
    this.#unsaved = json;
    if (this.commitsInSink) this.#inSink = json;
    await this.#save();
  }

  /** Saves an update with no rows. The key must be held. */
  async commitAlone(update: StateUpdate): Promise<void> {
    const { invocation, settings } = this.setup;
    const change = this.changeTo(update);
    if (change === undefined) return;
    if (this.commitsInSink) await commitState(invocation.sink, change, settings.signal);
    await this.advance(change);
  }

  /** Takes the key, saves its state again, and lets go. `fallback` stands for a missing state. */
  async resave(fallback?: SavedState): Promise<void> {
    try {
      await this.acquire();
      this.state ??= fallback;
      if (this.state !== undefined) await this.commitAlone({});
    } finally {
      await this.release();
    }
  }

  /** For after the invocation has ended. Gives false if another run has taken the state further since. */
  async saveUnlessMoved(update: StateUpdate, signal: AbortSignal): Promise<boolean> {
    const settings = { ...this.setup.settings, signal, fullRefresh: false };
    const again = new BookmarkKeeper({ ...this.setup, settings });
    try {
      await again.acquire();
      const isUnmoved = again.state !== undefined && again.state.updated_at === this.state?.updated_at;
      if (isUnmoved) await again.commitAlone(update);
      return isUnmoved;
    } finally {
      await again.release();
    }
  }

  /** Has the store say what the sink does, after a kill between the two. */
  async catchUp(): Promise<void> {
    if (this.state?.table === undefined || this.#inSink === undefined || this.setup.settings.dryRun) return;
    this.#unsaved = this.#inSink;
    await this.#save();
  }

  async release(): Promise<void> {
    await this.#lease?.release();
    this.#lease = undefined;
  }

  async #read(): Promise<void> {
    const { key, store, invocation, settings } = this.setup;
    const { signal, dryRun } = settings;
    await this.release();
    const stored = await this.#metered('get', async () => {
      if (dryRun) return (await store?.read(key, signal))?.get(key);
      this.#lease = await store?.lease(key, signal);
      return this.#lease?.stored;
    });
    // A change is our own save, whose reply was lost, or another run's, which is newer than ours.
    if (stored !== this.#inStore) this.#unsaved = undefined;
    this.#inStore = stored;
    if (this.#readsSink) this.#inSink = await invocation.sink.states!.read(key, signal);
    // A second attempt asks the sink even for a new key, since the first may have committed it.
    this.#readsSink ||= this.commitsInSink;
  }

  async #save(): Promise<void> {
    const json = this.#unsaved;
    const lease = this.#lease;
    if (json === undefined || lease === undefined) return;
    try {
      await this.#metered('put', () => lease.save(json));
      this.#inStore = json;
      this.#unsaved = undefined;
    } catch (thrown) {
      if (!this.commitsInSink) throw thrown;
      const { log } = this.setup.settings.context;
      log.warn(`the sink has the bookmark, but the state store does not: ${messageOf(thrown)}`);
    }
  }

  #metered<Result>(operation: 'get' | 'put', work: () => Promise<Result>): Promise<Result> {
    const { meter, store } = this.setup;
    return meter === undefined || store === undefined ? work() : meter.state(operation, work);
  }
}
