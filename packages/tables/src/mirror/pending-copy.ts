import type { CatalogTable, LogEvent, RowChange, Snapshot } from './database.ts';
import { streamId } from './patterns.ts';

const MOST_LATE_BYTES = 16 * 1024 * 1024;

/**
 * A snapshot that waits for the log to reach it, with the changes before its position that it may lack. They go in
 * by key and in order, so one that the snapshot has already does no harm.
 */
export class PendingCopy {
  readonly late: Map<string, RowChange<CatalogTable, unknown>[]> = new Map();
  /** The log is being read from the snapshot's `replayFrom`. */
  isReplaying = false;
  /** A table that `late` cannot bring up to the snapshot's position, so that another snapshot is needed. */
  spoiler: string | undefined;
  #bytes = 0;

  constructor(
    readonly snapshot: Snapshot,
    readonly tables: ReadonlyMap<string, CatalogTable>,
  ) {}

  /** Undefined if its changes are not wanted. */
  tableOf(id: string): CatalogTable | undefined {
    return this.isReplaying || this.snapshot.lacks ? this.tables.get(id) : undefined;
  }

  keepIfLate(change: Exclude<LogEvent, { kind: 'position' | 'ddl' }>): void {
    if (!this.isReplaying && !this.snapshot.lacks?.(change.transaction)) return;
    const id = streamId(change.table);
    if (change.kind !== 'truncate') this.#bytes += change.bytes;
    if (change.kind === 'truncate' || this.#bytes > MOST_LATE_BYTES) this.spoiler = id;
    else if (this.late.has(id)) this.late.get(id)!.push(change);
    else this.late.set(id, [change]);
  }

  /** The log does not say what became of these tables' rows. */
  lose(tables: readonly CatalogTable[]): void {
    if (this.isReplaying) this.spoiler ??= tables.map(streamId).find((id) => this.tables.has(id));
  }
}
