import { Operation, type ReadOptions, type SourceMessage } from '@faucet/core';
import type { CatalogTable, DatabaseLog, RowChange } from './database.ts';
import { streamId } from './patterns.ts';

type Change = RowChange<CatalogTable, unknown>;

const MOST_BYTES = 8 * 1024 * 1024;
/** What a change costs in memory besides its cells. */
const CHANGE_BYTES = 200;
const BATCH_ROWS = 10_000;
/** How often rows that keep changing may put off one commit. */
const MOST_DELAYS = 3;

/** Changes that wait to be sent, by table, so that many small transactions make few large batches. */
export class GatheredChanges {
  /** Rows were read from their tables, so the target is consistent only once the log has come this far. */
  aheadTo: string | undefined;
  readonly #byTable = new Map<CatalogTable, Change[]>();
  #bytes = 0;
  #delays = 0;

  constructor(
    private readonly log: DatabaseLog,
    private readonly options: ReadOptions,
    private readonly signal: AbortSignal,
  ) {}

  get isFull(): boolean {
    return this.#bytes >= MOST_BYTES;
  }

  add(change: Change): void {
    const changes = this.#byTable.get(change.table);
    if (changes === undefined) this.#byTable.set(change.table, [change]);
    else changes.push(change);
    this.count(change);
  }

  /** A change that is left out may still share its buffer with one that is kept. */
  count(change: Change): void {
    this.#bytes += change.bytes + CHANGE_BYTES;
  }

  committed(): void {
    this.#delays = 0;
  }

  drop(table: CatalogTable): void {
    this.#byTable.delete(table);
  }

  async *flush(): AsyncGenerator<SourceMessage> {
    for (const [table, changes] of this.#byTable) {
      this.#byTable.delete(table);
      yield* this.send(table, changes);
    }
    this.#bytes = 0;
  }

  async *send(table: CatalogTable, changes: readonly Change[]): AsyncGenerator<SourceMessage> {
    const stream = streamId(table);
    for (let first = 0; first < changes.length; first += BATCH_ROWS) {
      const some = changes.slice(first, first + BATCH_ROWS);
      const rows: unknown[] = [];
      const operations: number[] = [];
      const wantsWhole = this.options.needsWholeRows?.(stream) ?? false;
      const partial = some.filter(
        (change) => change.needsFill || (change.isPartial && (wantsWhole || change.movesKey)),
      );
      const take = (change: Change, after: unknown): void => {
        if (change.kind === 'delete' || change.movesKey) {
          rows.push(change.before);
          operations.push(Operation.delete);
        }
        if (after === undefined) return;
        rows.push(after);
        operations.push(change.kind === 'update' && !change.movesKey ? Operation.update : Operation.insert);
      };
      const batch = (): SourceMessage => ({
        kind: 'rows',
        stream,
        batch: { ...this.log.batchOf(table, rows.splice(0), this.options), operations: operations.splice(0) },
      });
      let [asked, used] = [0, 0];
      let filled: readonly unknown[] = [];
      for (const change of some) {
        if (change !== partial[asked]) {
          take(change, change.after);
          continue;
        }
        if (used === filled.length) {
          // Filled cells are large, so each lot is sent before the next is read.
          if (asked > 0 && rows.length > 0) yield batch();
          [filled, used] = [await this.#fill(table, partial.slice(asked)), 0];
        }
        asked++;
        take(change, filled[used++]);
      }
      if (rows.length > 0) yield batch();
    }
  }

  async #fill(table: CatalogTable, changes: readonly Change[]): Promise<readonly unknown[]> {
    const { rows, aheadTo } = await this.log.fill!(table, changes, this.signal);
    if (aheadTo === undefined) return rows;
    if (this.aheadTo === undefined) this.#delays++;
    if (this.#delays <= MOST_DELAYS) this.aheadTo = aheadTo;
    return rows;
  }
}
