import {
  type Batch,
  type Cell,
  counted,
  didYouMean,
  FaucetError,
  findColumn,
  quoted,
  recordAt,
  takeRows,
  valueKey,
} from '@faucet/core';
import { countOff, tieDigest } from '../shared/ties.ts';
import type { Mark } from './bookmark.ts';
import type { RestOptions } from './options.ts';
import type { Page } from './page.ts';
import { scalarAt } from './paging.ts';
import { compareRanks, isUnorderedDate, type Rank, rankOf } from './rank.ts';

/** The largest key so far, and the records that have it: digests of the fields `key`, or of all if it is empty. */
interface Peak {
  readonly rank: Rank;
  readonly key: readonly string[];
  readonly ties: string[];
}

/** One partition's way past its bookmark. Unlike a query's rows, its records come in any order. */
export class Increment {
  readonly #field: string;
  /** Records below it are old. So are those at it, if `#isSavedTie` says so or no ties were saved. */
  readonly #floor: Rank | undefined;
  readonly #isSavedTie: ((digest: string) => boolean) | undefined;
  #peak: Peak | undefined;
  #advancedTo: Cell;
  #keyed = 0;
  #keyless = 0;
  #unordered = 0;
  #otherNames: readonly string[] = [];

  constructor(
    private readonly options: RestOptions,
    private readonly saved: Mark | undefined,
  ) {
    this.#field = options.replication_key!;
    // What the server advances need not be a value of the key at all.
    const start =
      options.replication_bind?.advance_from === undefined ? options.start_replication_value : undefined;
    this.#floor = rankOf(saved?.largest ?? start);
    if (saved?.largest === undefined) return;
    this.#peak = { rank: this.#floor!, key: saved.key, ties: [...saved.ties] };
    this.#isSavedTie = countOff(saved.ties);
  }

  /** What to tell the server. */
  get position(): Cell {
    const { saved, options } = this;
    const own = options.replication_bind?.advance_from === undefined ? saved?.largest : saved?.position;
    return own ?? options.start_replication_value;
  }

  /** The page's new records. */
  take(page: Page): Batch[] {
    const path = this.options.replication_bind?.advance_from;
    if (path !== undefined) this.#advancedTo = scalarAt(page, path) ?? this.#advancedTo;
    return page.batches.map((batch) => this.#newRows(batch)).filter(({ rowCount }) => rowCount > 0);
  }

  /** Where the next run starts. After only some of the pages, that is where this one did: any of the others may hold older records. */
  finish(hasReadAll: boolean, warn: (message: string) => void): Mark | undefined {
    const field = quoted(this.#field);
    if (this.#keyless > 0 && this.#keyed === 0) {
      throw new FaucetError('BAD_INPUT', `no record has the replication_key ${field}`, {
        hint: didYouMean(this.#field, this.#otherNames) ?? 'It must be a top-level field.',
      });
    }
    if (this.#keyless > 0) warn(`left out ${counted(this.#keyless, 'record')} with no ${field}`);
    if (this.#unordered > 0)
      warn(
        `every run takes the ${counted(this.#unordered, 'record')} whose ${field} is null or of another type than the bookmark`,
      );
    if (!hasReadAll) {
      warn('max_pages left pages unread, so the bookmark stays where it was');
      return this.saved;
    }
    const position = rankOf(this.#advancedTo)?.value ?? this.saved?.position;
    if (this.#peak === undefined && position === undefined) return undefined;
    return {
      largest: this.#peak?.rank.value,
      key: this.#peak?.key ?? [],
      ties: this.#peak?.ties ?? [],
      position,
    };
  }

  #newRows(batch: Batch): Batch {
    const cells = findColumn(batch, this.#field)?.cells;
    if (cells === undefined) this.#otherNames = batch.columns.map(({ field }) => field.name);
    const rows: number[] = [];
    let rowsAtPeak: number[] = [];
    for (let row = 0; row < batch.rowCount; row++) {
      const cell = cells?.at(row);
      if (cell === undefined) {
        this.#keyless++;
        continue;
      }
      this.#keyed++;
      const rank = rankOf(cell);
      if (isUnorderedDate(rank)) throw unorderedDate(this.#field, rank!);
      const toFloor = rank && (this.#floor === undefined ? 1 : compareRanks(rank, this.#floor));
      if (toFloor === undefined) this.#unordered++;
      else if (toFloor < 0 || (toFloor === 0 && this.#wasGiven(batch, row))) continue;
      rows.push(row);
      const toPeak = rank && (this.#peak === undefined ? 1 : compareRanks(rank, this.#peak.rank));
      if (toPeak === undefined || toPeak < 0) continue;
      if (toPeak > 0) {
        this.#peak = { rank: rank!, key: this.options.primary_keys, ties: [] };
        rowsAtPeak = [];
      }
      rowsAtPeak.push(row);
    }
    for (const row of rowsAtPeak) this.#peak!.ties.push(digestOf(batch, row, this.#peak!.key));
    return rows.length === batch.rowCount ? batch : takeRows(batch, rows);
  }

  /** Says yes once for each time that the record was given. */
  #wasGiven(batch: Batch, row: number): boolean {
    return this.#isSavedTie?.(digestOf(batch, row, this.saved!.key)) ?? true;
  }
}

function unorderedDate(field: string, { value }: Rank): FaucetError {
  return new FaucetError(
    'BAD_INPUT',
    `the replication_key ${quoted(field)} has a date that cannot be ordered`,
    {
      detail: `It is ${quoted(String(value))}.`,
      hint: 'Use a field that is an ISO 8601 time or a number, or read every record and upsert.',
    },
  );
}

/** A record that lacks part of its key is told from others by all its fields, or a misspelt key would make all alike. */
function digestOf(batch: Batch, row: number, key: readonly string[]): string {
  const values = key.map((name) => findColumn(batch, name)?.cells.at(row) ?? null);
  const identity = values.length === 0 || values.includes(null) ? recordAt(batch, row) : values;
  return tieDigest(valueKey(identity));
}
