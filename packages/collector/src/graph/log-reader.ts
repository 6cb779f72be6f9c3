import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf } from '@faucet/core';
import { emptyState, GraphBuilder, type Problem, type ValidEvent } from '@faucet/graph';
import type { ServerContext } from '../context.ts';
import { eventOf, type LogEntry } from '../store/event-store.ts';
import { noteArrival } from './arrivals.ts';
import { loadSnapshot, type Snapshot, saveSnapshot } from './snapshot.ts';

const MOST_EXAMPLES = 20;
/** This much of the log is read again in about a quarter of a second. */
const WORTH_SAVING = 10 * 1024 * 1024;
/** Saving stops the server. It gets at most one part in this many of the time: of a quiet server, and of a busy one. */
const [QUIET_SHARE, BUSY_SHARE] = [4, 20];

/** Feeds the log to a builder, and keeps a snapshot of how far it has got. */
export class LogReader {
  readonly builder: GraphBuilder;
  #reading: Promise<void> | undefined;
  #saving: Promise<void> | undefined;
  /** The size of the events since the last snapshot. */
  #unsaved = 0;
  #saved = { at: 0, tookMs: 0 };

  private constructor(
    private readonly context: ServerContext,
    readonly state: Snapshot,
  ) {
    this.builder = new GraphBuilder((problem) => this.#skip(problem), {}, state.builder);
  }

  static async open(context: ServerContext): Promise<LogReader> {
    const state = (await loadSnapshot(context)) ?? {
      position: 0,
      removed: await context.store.removedCount(),
      builder: emptyState(),
      skipped: { count: 0, examples: [] },
      arrivals: new Map(),
    };
    return new LogReader(context, state);
  }

  /** `head` must be a position that the store has already given out. */
  async readTo(head: number): Promise<void> {
    while (this.state.position < head) {
      this.context.signal.throwIfAborted();
      this.#reading ??= this.#readSome(head).finally(() => {
        this.#reading = undefined;
      });
      await this.#reading;
    }
  }

  async #readSome(head: number): Promise<void> {
    // Writers get their answers first.
    await nextTurn();
    const entries = await this.context.store.read(this.state.position);
    for (const entry of entries) this.#add(entry);
    this.state.position = entries.at(-1)?.position ?? head;
  }

  #add(entry: LogEntry): void {
    const { position, receivedAt, text } = entry;
    const location = `event ${position}`;
    this.#unsaved += text.length;
    try {
      const event = eventOf(entry);
      noteArrival(this.state.arrivals, event as ValidEvent, receivedAt);
      this.builder.add({ event, location, position });
    } catch (thrown) {
      // One event must not hold back all that follow it.
      this.context.log.warn(`cannot add ${location} to the graph: ${messageOf(thrown)}`);
      this.#skip({ location, message: 'it cannot be read' });
    }
  }

  #skip(problem: Problem): void {
    const { skipped } = this.state;
    if (skipped.count++ < MOST_EXAMPLES) skipped.examples.push(problem);
  }

  async saveIfDue(isQuiet: boolean): Promise<void> {
    const { at, tookMs } = this.#saved;
    const hasRested = performance.now() - at >= tookMs * (isQuiet ? QUIET_SHARE : BUSY_SHARE);
    if (this.#unsaved >= WORTH_SAVING && hasRested && this.#saving === undefined) await this.save();
  }

  async save(): Promise<void> {
    await this.#saving?.catch(() => {});
    const [unsaved, startedAt] = [this.#unsaved, performance.now()];
    if (unsaved === 0) return;
    this.#saving = saveSnapshot(this.context, this.state).then(() => {
      this.#unsaved -= unsaved;
    });
    this.#saved = { at: performance.now(), tookMs: performance.now() - startedAt };
    await this.#saving.finally(() => {
      this.#saving = undefined;
    });
  }
}
