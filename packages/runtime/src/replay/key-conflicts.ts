import type { Batch, LookupAnswer, PlannedRow, Sink } from '@faucet/core';
import { cursorFieldOf } from '../privacy/bookmark.ts';
import { type Check, labelOf, pathsOf } from '../quality/check.ts';
import { keyHasher, rowDigest } from '../rejection/digests.ts';
import { keyOf, type WatchedKey } from '../rejection/ledger.ts';
import type { Letter } from './letter.ts';
import type { Hold } from './verdicts.ts';

/** Finds the letters whose rows would replace a newer row with their key, or repeat a key that must be unique. */
export class KeyConflicts {
  readonly #key: readonly string[] | undefined;
  readonly #uniqueChecks: readonly Check[];

  constructor(
    private readonly row: PlannedRow,
    private readonly sink: Sink,
    private readonly signal: AbortSignal,
  ) {
    this.#key = keyOf(row, sink);
    this.#uniqueChecks = row.quality?.batch.filter(({ type }) => type === 'unique') ?? [];
  }

  get arePossible(): boolean {
    return this.#key !== undefined || this.#uniqueChecks.length > 0;
  }

  /** Under upsert, a duplicate that the check turned away would replace the row that it let through. */
  isDuplicate({ reason, message }: Letter): boolean {
    return (
      this.#key !== undefined &&
      reason === 'quality' &&
      this.#uniqueChecks.some((check) => message.includes(`fails the check ${labelOf(check)}:`))
    );
  }

  /** For each of these transformed rows. `watchedAt` gives what the ledger knows of the key of a row's letter. */
  async holdsFor(
    batch: Batch,
    watchedAt: (row: number) => WatchedKey | undefined,
  ): Promise<(Hold | undefined)[]> {
    const holds = this.#key === undefined ? [] : await this.#staleRows(batch, this.#key, watchedAt);
    for (const paths of this.#uniqueChecks.map(pathsOf)) {
      const fields = paths.map(({ field }) => field);
      const isFlat = paths.every(({ keys }) => keys.length === 0);
      // The table has one row for each key of its own.
      if (isFlat && this.#key?.every((name) => fields.includes(name))) continue;
      const answers = isFlat ? await this.sink.lookUp?.({ batch, key: fields }, this.signal) : undefined;
      for (let row = 0; row < batch.rowCount; row++) {
        const answer = answers?.[row] ?? 'unknown';
        if (answer !== 'absent') holds[row] ??= answer === 'unknown' ? 'mayRepeatKey' : 'repeatsKey';
      }
    }
    return holds;
  }

  async #staleRows(
    batch: Batch,
    key: readonly string[],
    watchedAt: (row: number) => WatchedKey | undefined,
  ): Promise<(Hold | undefined)[]> {
    const answers = await this.sink.lookUp?.({ batch, key, cursor: cursorFieldOf(this.row) }, this.signal);
    const hashOf = keyHasher(batch, key);
    return Array.from({ length: batch.rowCount }, (_, row) => {
      const hash = hashOf(row);
      // The sink refuses a row with no key.
      if (hash === undefined) return undefined;
      const watched = watchedAt(row);
      return this.#holdFor(answers?.[row] ?? 'unknown', watched?.hash === hash ? watched : undefined);
    });
  }

  #holdFor(answer: LookupAnswer, watched: WatchedKey | undefined): Hold | undefined {
    const age = typeof answer === 'string' ? undefined : answer.age;
    if (watched?.isOvertaken || age === 'newer') return 'overtaken';
    if (age === 'older') return undefined;
    if (answer === 'unknown') return 'mayBeOvertaken';
    if (watched !== undefined) {
      const { seen } = watched;
      return seen === undefined || seen.digest === rowDigest(answer, seen.columns) ? undefined : 'changed';
    }
    // With a delete marker, a row may be absent because a later run deleted it.
    const { delete_marker } = this.row.sink.options as { delete_marker?: object };
    return answer === 'absent' && delete_marker === undefined ? undefined : 'mayBeOvertaken';
  }
}
