import {
  type Batch,
  type Bookmark,
  type Cells,
  type Column,
  dropRows,
  type Field,
  findColumn,
  rowError,
  textOf,
} from '@faucet/core';
import { type Compare, countWhile, isSame, startOfTie } from './cursor-values.ts';
import { DigestList, SavedDigests } from './digests.ts';
import { FloorLimit } from './floor-limit.ts';
import { type Activity, isUnseen } from './open-transactions.ts';
import type { Incremental } from './options.ts';
import { bookmarkOf, type Position, positionOf, refuseRepeats } from './position.ts';
import { Ranges } from './ranges.ts';

/** Past this many rows above the floor, it rises as far as it can, and a keyed sink's rows are not remembered. */
const MANY_ROWS = 100_000;
/** The most rows above the floor that a bookmark remembers, at 11 bytes each. */
export const MOST_ROWS = 1_000_000;

const sizeOf = (saved: readonly SavedDigests[]): number => saved.reduce((sum, { size }) => sum + size, 0);

/** What a source knows beyond its rows. */
export interface SourceFacts {
  readonly takesRepeats?: boolean;
  /** Without it, no transaction is taken to be open, and the clock is this machine's. */
  readonly activity?: Activity;
  /** From `keyOf`. */
  readonly key?: readonly string[];
  /** A source with `activity` gives this or `isAtMost`. */
  readonly compare?: Compare;
  /** Of a row in the batch being taken, and one of the tracker's `bounds`. */
  isAtMost?(row: number, bound: string): boolean;
}

/** The columns that tell rows apart. */
export function identityOf(
  incremental: Incremental,
  fields: readonly Field[],
  key: readonly string[] | undefined,
): string[] {
  return [...new Set([...(key ?? fields.map(({ name }) => name)), incremental.cursor_field])];
}

/**
 * Takes rows in cursor order, nulls last, from the floor on. It drops those that were given before, raises the floor
 * as far as it may, and remembers the rows from there on. Below the floor it decodes only a few cursors of a batch.
 */
export class CursorTracker {
  readonly #saved: Position;
  readonly #hasBookmark: boolean;
  readonly #limit: FloorLimit;
  readonly #takesRepeats: boolean;
  readonly #savedRows: SavedDigests[];
  readonly #savedNulls: SavedDigests[];
  readonly #rows: DigestList;
  /** Apart from the others, so that a later read need not digest the rows in between. */
  readonly #futureRows: DigestList;
  readonly #nulls: DigestList;
  readonly #ranges: Ranges;
  readonly #usesRanges: boolean;
  #floor: string | null;
  /** The last cursor read that is not in the future, and how many rows have it. */
  #last: string | null = null;
  #lastTies = 0;
  #rowsAboveFloor = 0;
  #isCrowded = false;
  #remembers: boolean;
  #hasRows = false;
  #hasNulls = false;
  #isFinished = false;

  constructor(
    private readonly incremental: Incremental,
    fields: readonly Field[],
    saved: Bookmark | undefined,
    private readonly facts: SourceFacts,
  ) {
    const { activity, compare } = facts;
    const field = fields.find(({ name }) => name === incremental.cursor_field)!;
    this.#saved = positionOf(incremental, fields, saved);
    this.#hasBookmark = saved !== undefined;
    this.#floor = this.#saved.floor;
    // With a lookback the sink is keyed, and is meant to get rows again.
    this.#remembers = incremental.lookback === undefined;
    this.#takesRepeats = facts.takesRepeats || !this.#remembers;
    if (!this.#takesRepeats) refuseRepeats(this.#saved, fields);
    const here = { clock: Date.now() / 1000, utcOffset: -60 * new Date().getTimezoneOffset(), open: [] };
    this.#limit = new FloorLimit(field, activity ?? here, this.#saved);
    this.#savedRows = this.#saved.given.map((stored) => new SavedDigests(stored, compare));
    this.#savedNulls = this.#saved.nulls.map((stored) => new SavedDigests(stored, compare));
    // A keyed sink should get a row that has changed, even if its cursor has stayed.
    const found = this.#takesRepeats ? undefined : facts.key;
    const key = incremental.key.length > 0 ? incremental.key : found;
    const identity = identityOf(incremental, fields, key);
    this.#rows = new DigestList(identity, sizeOf(this.#savedRows));
    this.#futureRows = new DigestList(identity);
    this.#nulls = new DigestList(identity, sizeOf(this.#savedNulls));
    this.#ranges = new Ranges(this.#saved.ranges);
    const isKey = key !== undefined && identity.length === 1;
    this.#usesRanges = isKey && field.type.kind === 'integer' && compare !== undefined;
  }

  /** Not for a source that has never had a row. */
  get hasPosition(): boolean {
    return this.#hasRows || this.#hasNulls || this.#hasBookmark;
  }

  /** Whether it remembers so many rows that its bookmark is costly. */
  get isLarge(): boolean {
    return Math.max(sizeOf([...this.#savedRows, ...this.#savedNulls]), this.#rows.size) > MANY_ROWS;
  }

  get bounds(): string[] {
    return this.#limit.bounds;
  }

  /** Whether there is more above the floor than a bookmark can hold. Rows that tie are always held. */
  get isFull(): boolean {
    const size = this.#usesRanges ? this.#ranges.size : this.#rowsBesideTies;
    return this.#remembers && size > MOST_ROWS;
  }

  get rowsAboveFloor(): number {
    return this.#rowsAboveFloor;
  }

  /** Whether the floor is held by a row that was found uncommitted. */
  get hasUncommitted(): boolean {
    return this.facts.activity?.isTopUncommitted ?? false;
  }

  /** What messages call the oldest open transaction that the source can name. */
  get holder(): string | undefined {
    const name = this.#limit.holds
      .flatMap(({ transactions }) => transactions)
      .find((each) => !isUnseen(each));
    return this.facts.activity?.open.find((transaction) => transaction.name === name)?.label;
  }

  get #rowsBesideTies(): number {
    return this.#rowsAboveFloor - (this.#last === this.#floor ? 0 : this.#lastTies);
  }

  take(batch: Batch): Batch {
    const column = findColumn(batch, this.incremental.cursor_field)!;
    const { cells } = column;
    const firstNull = countWhile(batch.rowCount, (row) => cells.at(row) !== null);
    this.#checkCursors(batch, column, firstNull);
    this.#hasRows ||= firstNull > 0;
    this.#hasNulls ||= firstNull < batch.rowCount;
    this.#advance(batch, cells, firstNull);
    if (this.incremental.lookback !== undefined) return batch;
    this.#nulls.add(batch, cells, firstNull, batch.rowCount);

    const repeated = new Set<number>();
    this.#ranges.findRepeats(cells, firstNull, repeated);
    for (const saved of this.#savedRows) saved.findRepeats(batch, cells, 0, firstNull, repeated);
    for (const saved of this.#savedNulls)
      saved.findRepeats(batch, cells, firstNull, batch.rowCount, repeated);
    return dropRows(batch, repeated);
  }

  /** After the last row. A remembered row that has not come by now is gone from the source. */
  finish(): void {
    this.#isFinished = true;
    this.#rows.settle(this.#savedRows);
    this.#nulls.settle(this.#savedNulls);
  }

  bookmark(): Bookmark {
    // A source that gave no row at all may be in the middle of a reload, so nothing is forgotten then.
    const unseen = (saved: SavedDigests[], hasRead: boolean): Position['given'] =>
      this.#isFinished && hasRead ? [] : saved.flatMap((each) => each.unseen());
    const value = this.#last ?? this.#saved.value;
    const isReplaced = this.#isFinished && this.#hasRows;
    const given = [...this.#rows.stored(), ...this.#futureRows.stored()];
    const position: Position = {
      value,
      floor: this.#floor,
      given: this.#remembers ? [...unseen(this.#savedRows, this.#hasRows), ...given] : [],
      ranges: this.#remembers ? this.#ranges.stored(this.#floor) : undefined,
      nulls: [...unseen(this.#savedNulls, this.#hasNulls), ...this.#nulls.stored()],
      repeats: !this.#remembers || (this.#saved.repeats && !isReplaced) || undefined,
      ...(this.facts.activity && this.#history(value)),
    };
    return bookmarkOf(position, this.incremental.cursor_field);
  }

  #history(value: string | null): Pick<Position, 'mark' | 'holds'> {
    const mark = this.#limit.markAfter(value);
    // Unseen writers at the mark itself would be given it anyway. Without them, an idle table's bookmark stays the same.
    const holds = this.#limit.holds.filter(
      (hold) =>
        !hold.transactions.every(isUnseen) || hold.mark.cursor !== mark.cursor || 'clock' in hold.mark,
    );
    return { mark, holds };
  }

  #advance(batch: Batch, cursors: Cells, end: number): void {
    const cursorAt = (row: number): string => textOf(cursors.at(row)!);
    const firstFuture = countWhile(end, (row) => !this.#limit.isInFuture(cursorAt(row)));
    const settled = this.#countSettled(cursorAt, firstFuture);
    const continuesTie = (start: number): boolean => start === 0 && isSame(cursors.at(0), this.#last);
    let firstKept = 0;
    if (settled > 0) {
      firstKept = startOfTie(cursors, settled);
      this.#floor = cursorAt(settled - 1);
      this.#rowsAboveFloor = 0;
      this.#rows.keepLast(
        this.#remembers && !this.#usesRanges && continuesTie(firstKept) ? this.#lastTies : 0,
      );
      this.#ranges.clearAdded();
    }
    if (firstFuture > 0) {
      const start = startOfTie(cursors, firstFuture);
      this.#lastTies = (continuesTie(start) ? this.#lastTies : 0) + firstFuture - start;
      this.#last = cursorAt(firstFuture - 1);
    }
    this.#rowsAboveFloor += end - settled;
    if (this.#takesRepeats && !this.#usesRanges && this.#rowsBesideTies > MANY_ROWS) this.#remembers = false;
    if (!this.#remembers) return;
    if (this.#usesRanges) this.#ranges.add(cursors, firstKept, firstFuture);
    else this.#rows.add(batch, cursors, firstKept, firstFuture);
    this.#futureRows.add(batch, cursors, firstFuture, end);
    if (this.#takesRepeats && this.#ranges.size > MANY_ROWS) this.#remembers = false;
  }

  /** How many of these rows the floor may rise to. */
  #countSettled(cursorAt: (row: number) => string, rowCount: number): number {
    const { compare, isAtMost = (row, bound) => compare!(cursorAt(row), bound) <= 0 } = this.facts;
    const countBy = (rule: 'allows' | 'barelyAllows'): number =>
      countWhile(rowCount, (row) => this.#limit[rule](cursorAt(row), (bound) => isAtMost(row, bound)));
    const count = countBy('allows');
    this.#isCrowded ||= this.#rowsAboveFloor + rowCount - count > MANY_ROWS;
    return this.#isCrowded ? countBy('barelyAllows') : count;
  }

  #checkCursors({ places, rowCount }: Batch, { field, cells }: Column, firstNull: number): void {
    if (firstNull < rowCount && this.incremental.on_null === 'error') {
      throw rowError('BAD_INPUT', {
        places,
        row: firstNull,
        column: field.name,
        problem: 'the cursor is null',
        hint: 'Set incremental.on_null to include or skip.',
      });
    }
    const last = firstNull > 0 ? cells.at(firstNull - 1)! : '';
    if (field.type.kind === 'text' || !/^(infinity|nan)$/i.test(textOf(last))) return;
    throw rowError('BAD_INPUT', {
      places,
      row: firstNull - 1,
      column: field.name,
      problem: 'no later row could ever pass this cursor',
      value: last,
      hint: 'Leave such rows out in the query.',
    });
  }
}
