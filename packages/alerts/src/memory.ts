import { hash } from 'node:crypto';
import { asFaucetError, FaucetError, type Logger, type StateStore, tryParsePlain } from '@faucet/core';
import { within } from './time-limit.ts';

const FORMAT = 1;
const STORE_SECONDS = 5;

/** A thing that alerts know from earlier runs. */
export interface Note {
  /** In milliseconds since the epoch. */
  readonly at: number;
  /** Of the fault that a channel was told of. Absent once it has been told of the recovery. */
  readonly code?: string;
}

export type Notes = Map<string, Note>;

/** One copy of the memory. */
export interface Copy {
  readonly store: StateStore;
  readonly key: string;
}

/** Names may be long, or hold anything. */
export function digestOf(...parts: unknown[]): string {
  return hash('sha256', JSON.stringify(parts)).slice(0, 24);
}

/** Damaged text holds no notes, and is replaced by the next save. */
function notesIn(json: string | undefined): [string, Note][] {
  const { format = FORMAT, notes } = tryParsePlain<{ format?: unknown; notes?: object }>(json ?? '') ?? {};
  if (format !== FORMAT) throw new FaucetError('STATE_INVALID', 'another release of faucet wrote it');
  return Object.entries(notes ?? {}).filter(([, note]) => Number.isFinite(note?.at));
}

function newestOf(all: readonly [string, Note][]): Notes {
  return new Map(all.toSorted(([, a], [, b]) => a.at - b.at));
}

/**
 * What was sent, kept between runs. It has more than one copy, since the database that has the state
 * may be the very thing that is down, and a pod's disk ends with the pod. It never throws.
 */
export class AlertMemory {
  readonly #faults = new Map<Copy, string>();
  #notes: Notes | undefined;
  #hasWarned = false;

  constructor(
    private readonly copies: readonly Copy[],
    private readonly log: Logger,
  ) {}

  async read(): Promise<Notes> {
    this.#notes ??= newestOf(
      await this.#onEach(async ({ store, key }, signal) => notesIn((await store.read(key, signal)).get(key))),
    );
    return this.#notes;
  }

  async save(changes: Notes): Promise<void> {
    if (changes.size === 0) return;
    const notes = await this.read();
    for (const [id, note] of changes) notes.set(id, note);
    await this.#onEach(async ({ store, key }, signal) => {
      const lease = await store.lease(key, signal);
      try {
        // A run of other matrix rows may have saved meanwhile.
        const merged = new Map([...newestOf([...notesIn(lease.stored), ...notes]), ...changes]);
        await lease.save(JSON.stringify({ format: FORMAT, notes: Object.fromEntries(merged) }));
        return [];
      } finally {
        await lease.release();
      }
    });
  }

  /** A copy that has failed is left alone for the rest of the run. */
  async #onEach<Item>(work: (copy: Copy, signal: AbortSignal) => Promise<Item[]>): Promise<Item[]> {
    const results = await Promise.all(
      this.copies
        .filter((copy) => !this.#faults.has(copy))
        .map((copy) =>
          within(STORE_SECONDS, (signal) => work(copy, signal)).catch((thrown: unknown): Item[] => {
            this.#faults.set(copy, asFaucetError(thrown).message);
            return [];
          }),
        ),
    );
    if (this.#faults.size === this.copies.length && !this.#hasWarned) {
      this.#hasWarned = true;
      this.log.warn(`cannot remember which alerts were sent: ${[...this.#faults.values()].join('; ')}`, {
        hint: 'Alerts may repeat, and no recovery follows. Set XDG_STATE_HOME, or give the pipeline a state store.',
      });
    }
    return results.flat();
  }
}
