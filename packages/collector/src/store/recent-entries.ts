import type { LogEntry } from './event-store.ts';

/** Small, so that the parsed events die young, which is much cheaper for the garbage collector. */
const MOST_SIZE = 256 * 1024;

interface Commit {
  readonly after: number;
  readonly entries: readonly LogEntry[];
  readonly size: number;
}

/** This replica's latest commits, so that a reader who keeps up neither queries nor parses. */
export class RecentEntries {
  #commits: Commit[] = [];
  #size = 0;

  add(after: number, entries: readonly LogEntry[]): void {
    const size = entries.reduce((sum, { text }) => sum + text.length, 0);
    this.#commits.push({ after, entries, size });
    this.#size += size;
    // Readers hear of a commit while the next is under way.
    while (this.#size > MOST_SIZE && this.#commits.length > 2) this.#size -= this.#commits.shift()!.size;
  }

  /** Only those that are known to follow the position with none between. */
  after(position: number): LogEntry[] {
    const found: LogEntry[] = [];
    for (const { after, entries } of this.#commits) {
      if (after > position) break;
      for (const entry of entries) if (entry.position > position) found.push(entry);
      position = found.at(-1)?.position ?? position;
    }
    return found;
  }

  clear(): void {
    this.#commits = [];
    this.#size = 0;
  }
}
