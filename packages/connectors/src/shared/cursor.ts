import {
  type Batch,
  type Bookmark,
  type Cell,
  type Column,
  didYouMean,
  dropRows,
  FaucetError,
  type Field,
  findColumn,
  type Logger,
  Numeral,
  quoted,
  rowError,
  sliceRows,
  stringifyJson,
  textOf,
} from '@faucet/core';
import type { Incremental } from './incremental-options.ts';
import { countOff, tieDigest } from './ties.ts';

/** Rows that share a cursor and have been given already, as digests of these columns. A repeat counts twice. */
type Given = { readonly columns: readonly string[]; readonly digests: string[] };
type Context = { readonly cursor_field: string; readonly ties: Given; readonly nulls: Given };

/** The cursor's text to read from, inclusively; undefined for all rows. Checks that the config fits the fields and the bookmark. */
export function startOf(
  incremental: Incremental,
  fields: readonly Field[],
  saved: Bookmark | undefined,
): string | undefined {
  const names = fields.map(({ name }) => name);
  const missing = [incremental.cursor_field, ...incremental.key].find((name) => !names.includes(name));
  if (missing !== undefined) {
    throw new FaucetError(
      'QUERY_FAILED',
      `incremental names ${quoted(missing)}, which the source has no column for`,
      {
        hint: didYouMean(missing, names) ?? 'Select it; a transform can drop it afterwards.',
      },
    );
  }
  const savedField = (saved?.context as Context | undefined)?.cursor_field ?? incremental.cursor_field;
  if (savedField !== incremental.cursor_field) {
    throw new FaucetError(
      'STATE_INVALID',
      `the bookmark is of ${quoted(savedField)}, but cursor_field is ${quoted(incremental.cursor_field)}`,
      {
        hint: 'Change it back, or start again from the first row with faucet state reset.',
      },
    );
  }
  return saved === undefined || saved.value === null ? undefined : String(saved.value);
}

/**
 * Takes rows in cursor order, nulls last, from `startOf` on. It drops those that tie with the bookmark and
 * were given before, and puts a bookmark on each batch that a later read could go on from.
 */
export async function* withBookmarks(
  batches: AsyncIterable<Batch>,
  declared: Batch,
  incremental: Incremental,
  saved: Bookmark | undefined,
  log: Logger,
): AsyncGenerator<Batch> {
  const tracker = new CursorTracker(incremental, declared, saved, log);
  const bookmark = (): Bookmark => tracker.bookmark();
  let hasRead = false;
  for await (const batch of batches) {
    hasRead = true;
    const fresh = tracker.take(batch);
    if (fresh.rowCount > 0) yield tracker.isResumable ? { ...fresh, bookmark } : fresh;
  }
  if (hasRead) yield { ...declared, bookmark };
}

class CursorTracker {
  readonly #identity: readonly string[];
  readonly #saved: Context | undefined;
  readonly #start: string | undefined;
  readonly #skipTie: Skipper;
  readonly #skipNull: Skipper;
  #cursor: string | undefined;
  /** Built afresh from what this read sees, so that they follow a change of columns. Undefined until one comes. */
  #ties: string[] | undefined;
  #nulls: string[] | undefined;

  constructor(
    private readonly incremental: Incremental,
    declared: Batch,
    saved: Bookmark | undefined,
    log: Logger,
  ) {
    const fields = declared.columns.map(({ field }) => field);
    this.#identity = incremental.key.length > 0 ? incremental.key : fields.map(({ name }) => name);
    this.#start = startOf(incremental, fields, saved);
    this.#cursor = this.#start;
    this.#saved = saved?.context as Context | undefined;
    this.#skipTie = skipper(this.#saved?.ties, declared, log);
    this.#skipNull = skipper(this.#saved?.nulls, declared, log);
  }

  /** Not while a set of digests is half rebuilt. */
  get isResumable(): boolean {
    return this.#cursor !== this.#start && this.#nulls === undefined;
  }

  bookmark(): Bookmark {
    const given = (digests: string[] | undefined, before: Given | undefined): Given =>
      digests === undefined && before !== undefined
        ? before
        : { columns: this.#identity, digests: digests ?? [] };
    const context: Context = {
      cursor_field: this.incremental.cursor_field,
      ties: given(this.#ties, this.#saved?.ties),
      nulls: given(this.#nulls, this.#saved?.nulls),
    };
    return { value: this.#cursor ?? null, context };
  }

  /** Only the two ends of a batch are decoded: its ties with the bookmark, and those with its last row. */
  take(batch: Batch): Batch {
    const cursors = findColumn(batch, this.incremental.cursor_field)!;
    let firstNull = batch.rowCount;
    while (firstNull > 0 && cursors.cells.at(firstNull - 1) === null) firstNull--;
    if (firstNull < batch.rowCount && this.incremental.on_null === 'error') {
      const hint = 'Set incremental.on_null to include or skip.';
      throw rowError('BAD_INPUT', {
        places: batch.places,
        row: firstNull,
        column: cursors.field.name,
        problem: 'the cursor is null',
        hint,
      });
    }
    const tiedRows = firstNull > 0 ? this.#noteLastCursor(sliceRows(batch, 0, firstNull), cursors) : 0;
    // With a lookback the sink is keyed, and takes any row again.
    if (this.incremental.lookback !== undefined) return batch;
    for (let row = firstNull - tiedRows; row < firstNull; row++)
      this.#ties!.push(digest(batch, row, this.#identity));

    const repeated = new Set<number>();
    for (let row = 0; row < firstNull && isSame(cursors.cells.at(row), this.#start); row++) {
      if (this.#skipTie(batch, row)) repeated.add(row);
    }
    for (let row = firstNull; row < batch.rowCount; row++) {
      this.#nulls ??= [];
      this.#nulls.push(digest(batch, row, this.#identity));
      if (this.#skipNull(batch, row)) repeated.add(row);
    }
    return dropRows(batch, repeated);
  }

  /** Gives how many rows at the end of the batch have that cursor. */
  #noteLastCursor({ rowCount, places }: Batch, { field, cells }: Column): number {
    const last = cells.at(rowCount - 1)!;
    if (field.type.kind !== 'text' && /^(infinity|nan)$/i.test(textOf(last))) {
      const problem = 'no later row could ever pass this cursor';
      throw rowError('BAD_INPUT', {
        places,
        row: rowCount - 1,
        column: field.name,
        problem,
        value: last,
        hint: 'Leave such rows out in the query.',
      });
    }
    if (!isSame(last, this.#cursor)) {
      this.#cursor = textOf(last);
      this.#ties = undefined;
    }
    this.#ties ??= [];
    let first = rowCount - 1;
    while (first > 0 && isSame(cells.at(first - 1), this.#cursor)) first--;
    return rowCount - first;
  }
}

type Skipper = (batch: Batch, row: number) => boolean;

/** Says yes once for each time that a row was given. */
function skipper(given: Given | undefined, declared: Batch, log: Logger): Skipper {
  if (given === undefined || given.digests.length === 0) return () => false;
  const gone = given.columns.find((name) => findColumn(declared, name) === undefined);
  if (gone !== undefined)
    log.warn(
      `the source has lost ${quoted(gone)}, so rows that tie with the bookmark are read again; incremental.key prevents that`,
    );
  const wasGiven = countOff(given.digests);
  return (batch, row) => wasGiven(digest(batch, row, given.columns));
}

function digest(batch: Batch, row: number, columns: readonly string[]): string {
  const values = columns.map((name) => findColumn(batch, name)?.cells.at(row) ?? null);
  return tieDigest(stringifyJson(values));
}

function isSame(cell: Cell, cursor: string | undefined): boolean {
  if (cell === undefined || cursor === undefined) return false;
  const number = cell instanceof Numeral ? Numeral.parse(cursor) : undefined;
  return number === undefined ? textOf(cell) === cursor : number.compare(cell as Numeral) === 0;
}
