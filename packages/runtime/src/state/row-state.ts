import { type Bookmark, type CommittedStates, isKeyed, quoted } from '@faucet/core';
import { commitsBookmarkInSink } from '../plan/guarantee.ts';
import { hasTargetForEach, type Invocation, isFannedOut, sharesTarget } from '../plan/invocation.ts';
import type { StateSettings } from '../plan/settings.ts';
import { BookmarkKeeper } from './bookmark-keeper.ts';
import { findRowKey, type RowKey } from './row-key.ts';
import { refusalOfStates } from './sink-rights.ts';
import {
  changedSource,
  changedTarget,
  emptiedTarget,
  hasLoadedRows,
  keepsItsRows,
  sharedTarget,
  stale,
} from './stale-bookmark.ts';
import { latest, type SavedState, stateKey } from './state-format.ts';
import { type CurrentState, currentState, isOfTarget, type StatePair } from './state-pair.ts';

/** The states of one matrix row, for this profile, these params and this target: which count, and whether they can be trusted. */
export class RowState {
  /** A state that has rows, and is no later than this, has lost them. */
  emptiedAt: string | undefined;
  commitsInSink: boolean;

  private constructor(
    private readonly pipeline: string,
    private readonly template: Invocation,
    readonly found: RowKey,
    private readonly settings: StateSettings,
  ) {
    this.emptiedAt = latest(Array.from(found.ofTarget.values(), ({ emptied_at }) => emptied_at));
    this.commitsInSink = commitsBookmarkInSink(template);
  }

  /** Changes nothing, and refuses nothing. */
  static async read(pipeline: string, template: Invocation, settings: StateSettings): Promise<RowState> {
    return new RowState(pipeline, template, await findRowKey(pipeline, template, settings), settings);
  }

  /** For a run. It throws if going on from the states would lose or double rows. */
  static async verified(pipeline: string, template: Invocation, settings: StateSettings): Promise<RowState> {
    const state = await RowState.read(pipeline, template, settings);
    await state.#checkRights();
    if (settings.fullRefresh) await state.#startOver();
    else if (settings.keepBookmark) await state.#keep();
    else await state.verify();
    await state.#noteEmptyTarget();
    await state.#moveFormer();
    return state;
  }

  keyFor(parentKey?: string): string {
    return stateKey(this.pipeline, this.template.row.id, this.found.variant, parentKey);
  }

  /** The row's states as they were read. One that is yet to move is under its former key. */
  get pairs(): ReadonlyMap<string, StatePair> {
    const { former, states } = this.found;
    return former === undefined ? states : new Map([[former.key, former.pair]]);
  }

  /** The state to go on from. None, if its rows went when another load emptied the target. */
  current(key: string, pair: StatePair, invocation = this.template): CurrentState | undefined {
    const current = currentState(key, pair);
    if (current === undefined) return undefined;
    // Only a row that commits in the sink has to share its keys with other pipelines.
    if (current.heldBy === 'sink' && !this.commitsInSink && !this.#isOfTarget(current, invocation))
      return this.current(key, { inStore: pair.inStore }, invocation);
    const { state } = current;
    const hasLostRows =
      keepsItsRows(invocation) && hasLoadedRows(state) && state.updated_at <= (this.emptiedAt ?? '');
    return hasLostRows ? undefined : current;
  }

  /** As it was read. A full refresh goes on from none. */
  bookmarkOf(key: string): Bookmark | undefined {
    const pair = this.settings.fullRefresh ? undefined : this.pairs.get(key);
    return (pair && this.current(key, pair)?.state.bookmark) ?? undefined;
  }

  /** Throws if this state is not one of the invocation's source and target. */
  async check(key: string, current: CurrentState, invocation: Invocation): Promise<void> {
    const { row, sink } = invocation;
    const { state, isMissingInSink } = current;
    if (this.settings.keepBookmark) return;
    if (!this.#isOfTarget(current, invocation)) throw changedTarget(invocation, key, state);
    const changed = changedSource(invocation, key, state, this.found.subject);
    if (changed !== undefined) throw changed;
    if (state.is_reloaded && !isKeyed(sink.writeMode))
      throw stale(invocation, `the target was loaded afresh since the bookmark of ${quoted(key)} was saved`);
    if (!keepsItsRows(invocation)) return;
    if (hasTargetForEach(row) && state.has_rows && !(await sink.hasRows!(this.settings.signal)))
      throw emptiedTarget(key);
    if (isMissingInSink && this.found.readsSink && hasLoadedRows(state))
      throw stale(
        invocation,
        `the target does not have the bookmark of ${quoted(key)}, so it may not be the one that was loaded`,
      );
  }

  /** Saves a state again, as one of today's source and target. `fallback` stands for a missing one. */
  async resave(key: string, invocation: Invocation, fallback?: SavedState): Promise<void> {
    const settings = { ...this.settings, fullRefresh: false };
    await BookmarkKeeper.ofRow(this, { key, invocation, settings }).resave(fallback);
  }

  /** A key that a run holds is refused. */
  async clear(key: string, committed: CommittedStates | undefined): Promise<void> {
    const lease = await this.found.store?.lease(key, this.settings.signal);
    try {
      // The store first: its bookmark may lag, and must not be left to take over from the sink's.
      await lease?.clear();
      await committed?.clear(key, this.settings.signal);
    } finally {
      await lease?.release();
    }
  }

  #isOfTarget(current: CurrentState, invocation: Invocation): boolean {
    return isOfTarget(current, invocation, this.found.subject.target);
  }

  #hasRowsThere(state: SavedState): boolean {
    return hasLoadedRows(state) && state.updated_at > (this.emptiedAt ?? '');
  }

  #live(): [key: string, CurrentState][] {
    return [...this.pairs].flatMap(([key, pair]) => {
      const current = this.current(key, pair);
      return current === undefined ? [] : [[key, current]];
    });
  }

  /** Before a row is read, and only until the sink has a state. By key, the store alone gives exactly once too. */
  async #checkRights(): Promise<void> {
    const { template, found, settings } = this;
    const hasCommitted = [...found.states.values()].some(({ inSink }) => inSink !== undefined);
    if (!this.commitsInSink || hasCommitted || hasTargetForEach(template.row)) return;
    const refusal = await refusalOfStates(template, settings.signal);
    if (refusal === undefined) return;
    if (!(isKeyed(template.sink.writeMode) && found.store?.isDurable)) throw refusal;
    this.commitsInSink = false;
  }

  /** Where each invocation has a target of its own, its keeper checks its state. */
  async verify(): Promise<void> {
    const { template, found } = this;
    if (found.doubt !== undefined) throw found.doubt;
    if (hasTargetForEach(template.row)) return;
    const live = this.#live();
    const [loaded] = live.find(([, { state }]) => hasLoadedRows(state)) ?? [];
    if (loaded !== undefined && keepsItsRows(template) && (await found.isTargetEmpty()))
      throw emptiedTarget(loaded);
    for (const [key, current] of live) await this.check(key, current, template);
  }

  /** `--keep-bookmark`: saves each state again as one of today's source and target, also those that will not run. */
  async #keep(): Promise<void> {
    if (!sharesTarget(this.template.row)) return;
    for (const [key] of this.#live()) await this.resave(key, this.template);
  }

  /** `--full-refresh`. */
  async #startOver(): Promise<void> {
    const { row, sink, replacesTarget } = this.template;
    const [other] =
      [...this.found.ofTarget].find(([key, state]) => !this.pairs.has(key) && this.#hasRowsThere(state)) ??
      [];
    if (other !== undefined && replacesTarget && !sink.tables && !(await this.found.isTargetEmpty()))
      throw sharedTarget(other);
    // Of many invocations, some may not run again. Their rows are gone, or will be replaced.
    if (this.settings.dryRun || !(sharesTarget(row) || (isFannedOut(row) && sink.destination?.replaces)))
      return;
    for (const [key, pair] of this.found.states)
      await this.clear(key, pair.inSink === undefined ? undefined : sink.states);
  }

  /** Other loads into an empty target have lost their rows too. Once this one has filled it, they could not tell. */
  async #noteEmptyTarget(): Promise<void> {
    const { template, found, settings } = this;
    const states = [...found.ofTarget.values()];
    const mayHaveLost = states.some((state) => this.#hasRowsThere(state));
    if (settings.keepBookmark || !(keepsItsRows(template) || settings.fullRefresh) || !mayHaveLost) return;
    if (await found.isTargetEmpty()) this.emptiedAt = latest(states.map(({ updated_at }) => updated_at));
  }

  async #moveFormer(): Promise<void> {
    const { former } = this.found;
    if (former === undefined || this.settings.dryRun) return;
    const current = this.current(former.key, former.pair);
    if (current !== undefined) await this.resave(this.keyFor(), this.template, current.state);
    await this.clear(former.key, former.pair.inSink === undefined ? undefined : this.template.sink.states);
  }
}
