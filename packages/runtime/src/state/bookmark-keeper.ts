import {
  type Bookmark,
  type CommittedStates,
  type Logger,
  messageOf,
  type StateChange,
  type StateLease,
  type StateStore,
} from '@faucet/core';
import type { RowMeter } from '../metrics/row-meter.ts';
import { checkOwnState, decodeState, encodeState } from './state-format.ts';

export interface KeeperSetup {
  readonly key: string;
  readonly store: StateStore;
  /** The sink's, when the bookmark commits with the rows. It then outranks the store. */
  readonly committed: CommittedStates | undefined;
  /** The table that it then commits with. */
  readonly table: string | undefined;
  /** Read the bookmark, but take no lease and save nothing. */
  readonly isReadOnly: boolean;
  readonly meter: RowMeter;
  readonly log: Logger;
}

/** One invocation's bookmark, through all its attempts. It moves only after the rows before it have committed. */
export class BookmarkKeeper {
  #lease: StateLease | undefined;
  /** What the store and the sink are known to hold. */
  #inStore: string | undefined;
  #inSink: string | undefined;
  /** Committed rows that the store has yet to hear of. */
  #unsaved: string | undefined;

  constructor(private readonly setup: KeeperSetup) {}

  get bookmark(): Bookmark | undefined {
    const json = this.#inSink ?? this.#unsaved ?? this.#inStore;
    return json === undefined ? undefined : decodeState(this.setup.key, json).bookmark;
  }

  /** Takes the key, afresh for each attempt, since the fault before may have cost us the lease. */
  async acquire(signal: AbortSignal): Promise<void> {
    const { key, store, committed, table, isReadOnly, meter } = this.setup;
    await this.release();
    const stored = await meter.state('get', async () => {
      if (isReadOnly) return (await store.read(key, signal)).get(key);
      this.#lease = await store.lease(key, signal);
      return this.#lease.stored;
    });
    // A change is our own save, whose reply was lost, or another run's, which is newer than ours.
    if (stored !== this.#inStore) this.#unsaved = undefined;
    this.#inStore = stored;
    this.#inSink = await committed?.read(key, signal);
    checkOwnState(key, this.#inSink, stored, table);
    await this.#save();
  }

  /** What a commit up to this bookmark changes. Undefined if there is nothing to save. */
  changeTo(bookmark: Bookmark | undefined): StateChange | undefined {
    if (bookmark === undefined || this.setup.isReadOnly) return undefined;
    return { key: this.setup.key, json: encodeState(bookmark, this.setup.table), previous: this.#inSink };
  }

  get isDurable(): boolean {
    return this.setup.store.isDurable;
  }

  get commitsInSink(): boolean {
    return this.setup.committed !== undefined;
  }

  /** Call it once the sink has committed. */
  async advance({ json }: StateChange): Promise<void> {
    this.#unsaved = json;
    if (this.commitsInSink) this.#inSink = json;
    await this.#save();
  }

  /** Has the store say what the sink does, after a kill between the two. */
  async catchUp(): Promise<void> {
    if (this.#inSink === undefined || this.setup.isReadOnly) return;
    this.#unsaved = this.#inSink;
    await this.#save();
  }

  async release(): Promise<void> {
    await this.#lease?.release();
    this.#lease = undefined;
  }

  async #save(): Promise<void> {
    const json = this.#unsaved;
    if (json === undefined) return;
    try {
      await this.setup.meter.state('put', () => this.#lease!.save(json));
      this.#inStore = json;
      this.#unsaved = undefined;
    } catch (thrown) {
      if (!this.commitsInSink) throw thrown;
      this.setup.log.warn(`the sink has the bookmark, but the state store does not: ${messageOf(thrown)}`);
    }
  }
}
