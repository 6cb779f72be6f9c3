import { hash } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Database, Query } from './database.ts';
import type { LogEntry, NewDeadLetter, NewEvent } from './event-store.ts';

const MOST_GROUP_SIZE = 8 * 1024 * 1024;
/** Writers that have their answers and send no more within this time are taken to have paused. */
const PAUSE_MS = 2;

interface Waiting {
  readonly events: readonly NewEvent[];
  readonly deadLetters: readonly NewDeadLetter[];
  resolve(skipped: NewEvent[]): void;
  reject(thrown: unknown): void;
}

export interface CommitListener {
  /** A commit has added these entries, which directly follow position `after`. */
  onCommit(after: number, entries: LogEntry[]): void;
  /** The thread is about to wait: for the disk, or for writers. Work that it does now delays no answer. */
  onLull(): void;
}

async function insertDeadLetter(query: Query, letter: NewDeadLetter, receivedAt: number): Promise<void> {
  const { fault, namespace, sender, body } = letter;
  const id = hash('sha256', body).slice(0, 32);
  // The namespace is kept as JSON, since PostgreSQL's text cannot hold every string.
  const values = [id, receivedAt, fault, JSON.stringify(namespace) ?? null, sender ?? null, body];
  await query(
    'insert into faucet_lineage_dead_letters values ($1, $2, $3, $4, $5, $6) on conflict do nothing',
    values,
  );
}

/** What arrives during one commit goes into the next, so that many writers share each wait for the disk. */
export class GroupCommit {
  readonly #waiting: Waiting[] = [];
  readonly #pause: NodeJS.Timeout;
  #draining: Promise<void> | undefined;

  constructor(
    private readonly database: Database,
    private readonly listener: CommitListener,
  ) {
    this.#pause = setTimeout(() => listener.onLull(), PAUSE_MS).unref();
  }

  /** Gives the events that were left out, since one with their digest is stored. */
  add(events: readonly NewEvent[], deadLetters: readonly NewDeadLetter[]): Promise<NewEvent[]> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ events, deadLetters, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  async settled(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    do {
      // The other requests that have already arrived join this group.
      await nextTurn();
      const group = this.#nextGroup();
      this.listener.onLull();
      await this.#commit(group).catch((thrown: unknown) => {
        for (const { reject } of group) reject(thrown);
      });
    } while (this.#waiting.length > 0);
    this.#draining = undefined;
    this.#pause.refresh();
  }

  #nextGroup(): Waiting[] {
    let count = 0;
    for (let size = 0; count < this.#waiting.length && size < MOST_GROUP_SIZE; count++)
      for (const { text } of this.#waiting[count]!.events) size += text.length;
    return this.#waiting.splice(0, count);
  }

  async #commit(group: readonly Waiting[]): Promise<void> {
    const receivedAt = Date.now();
    const all: NewEvent[] = [];
    for (const { events } of group) for (const event of events) all.push(event);
    const { after, positions } = await this.database.write(async ({ query, insertEvents }) => {
      const inserted = await insertEvents(all, receivedAt);
      for (const { deadLetters } of group)
        for (const letter of deadLetters) await insertDeadLetter(query, letter, receivedAt);
      return inserted;
    });
    const entries: LogEntry[] = [];
    let at = 0;
    for (const { events, resolve } of group) {
      const skipped: NewEvent[] = [];
      for (const each of events) {
        const position = positions[at++];
        if (position === undefined) skipped.push(each);
        else entries.push({ position, receivedAt, text: each.text, event: each.event });
      }
      resolve(skipped);
    }
    if (entries.length > 0) this.listener.onCommit(after, entries);
  }
}
