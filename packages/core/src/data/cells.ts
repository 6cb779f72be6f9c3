import { Ascii } from '../basics/ascii.ts';
import { CellBudget } from './cell-budget.ts';
import type { Chunk } from './chunk.ts';
import { UNMEASURED_BYTES } from './memory-budget.ts';
import type { Cell, Value } from './value.ts';

/** The cells of one column: raw bytes as they arrived, or decoded values. */
export interface Cells {
  at(row: number): Cell;
  isAbsent(row: number): boolean;
  hasAbsent(): boolean;
  /** The first row from this one on whose cell is not absent, or -1. */
  nextPresent(from: number): number;
  /** All of them, decoded at most once. */
  values(): readonly Cell[];
  /** The cells of these rows, in this order. Nothing is decoded. */
  take(rows: ArrayLike<number>): Cells;
}

/**
 * Copies the raw cell at `start` to `to`, as its value would be written, and gives the offset after it.
 * There is room for twice the cell's bytes. For a cell that it does not handle it gives BY_VALUE, and
 * the writer asks for the value. It takes plain offsets because it runs once for every cell.
 */
export type CellCopier = (
  target: DataView,
  to: number,
  source: DataView,
  start: number,
  end: number,
) => number;

export const BY_VALUE = -1;

/** The copier of a cell that is spelt as it is wanted. */
export function copyVerbatim(
  target: DataView,
  to: number,
  source: DataView,
  start: number,
  end: number,
): number {
  // Eight bytes of UTF-8 never spell a NaN, so they pass through a double unchanged. Most cells fit the
  // first three, and copying too much is cheaper than a loop whose length the processor cannot predict.
  target.setFloat64(to, source.getFloat64(start, true), true);
  target.setFloat64(to + 8, source.getFloat64(start + 8, true), true);
  target.setFloat64(to + 16, source.getFloat64(start + 16, true), true);
  for (let offset = 24; offset < end - start; offset += 8)
    target.setFloat64(to + offset, source.getFloat64(start + offset, true), true);
  return to + end - start;
}

/** What a raw cell can be copied as: a JSON value or its bare text, each also in the escapes of COPY. */
export type CopyTarget = 'json' | 'text' | 'copyJson' | 'copyText';

/** How a raw cell becomes JSON, for a kernel that does many at once. What it is unsure of, it leaves to the copier. */
export interface JsonForm {
  /**
   * `bare`: as it is, unless it is empty. `string`: as UTF-8 text, unless it is empty or starts the chunk. `json`: as one valid
   * JSON value. `csv`: as text that may be in double quotes. `plainCsv`: the same, and no unquoted cell needs an escape.
   */
  readonly kind: 'bare' | 'string' | 'json' | 'csv' | 'plainCsv';
  /** The lengths of the cells that mean null: in CSV, if unquoted; otherwise, if empty or at the start of the chunk. */
  readonly nullLengths?: readonly number[];
}

export interface CellEncoding {
  decode(bytes: Buffer, start: number, end: number): Value;
  readonly copiers: Readonly<Partial<Record<CopyTarget, CellCopier>>>;
  readonly jsonForm?: JsonForm;
  /** Set for a database's JSON column: tells its NULL from the JSON `null`, which decodes to the same value. */
  isSqlNull?(bytes: Buffer, start: number, end: number): boolean;
}

/** The start offset of an absent raw cell. */
export const ABSENT = -1;

export class RawCells implements Cells {
  /** The bytes of the longest cell that neighbouring rows share. A writer spells it out for each of them. */
  longestRepeat = 0;
  #decoded: Cell[] | undefined;
  #budget: CellBudget | undefined;
  /** Set when rows are repeated, as after `explode`: the last cell decoded, which its repeats share. */
  #last: { start: number; end: number; value: Cell } | undefined;

  /** `bounds` holds a start and an end offset into the chunk for each row. */
  constructor(
    readonly chunk: Chunk,
    readonly bounds: Int32Array,
    readonly encoding: CellEncoding,
  ) {
    if (chunk.bytes.length > UNMEASURED_BYTES) this.#budget = CellBudget.of(bounds);
  }

  at(row: number): Cell {
    if (this.#decoded !== undefined) return this.#decoded[row];
    const start = this.bounds[2 * row]!;
    if (start === ABSENT) return undefined;
    const end = this.bounds[2 * row + 1]!;
    const last = this.#last;
    if (last === undefined) return this.#decode(start, end);
    if (last.start !== start || last.end !== end) {
      last.value = this.#decode(start, end);
      last.start = start;
      last.end = end;
    }
    return last.value;
  }

  /** Tells a JSON object or list by its first byte, so that nothing is decoded. Undefined for any other cell. */
  nestedKindAt(row: number): 'object' | 'array' | undefined {
    if (this.encoding.copiers.copyJson === undefined) return undefined;
    const first = this.chunk.bytes[this.bounds[2 * row]!];
    return first === Ascii.OpenBrace ? 'object' : first === Ascii.OpenBracket ? 'array' : undefined;
  }

  isAbsent(row: number): boolean {
    return this.bounds[2 * row] === ABSENT;
  }

  hasAbsent(): boolean {
    return this.bounds.includes(ABSENT);
  }

  nextPresent(from: number): number {
    const { bounds } = this;
    for (let at = 2 * from; at < bounds.length; at += 2) if (bounds[at] !== ABSENT) return at >> 1;
    return -1;
  }

  values(): readonly Cell[] {
    if (this.#decoded !== undefined) return this.#decoded;
    const decoded: Cell[] = [];
    for (let row = 0; row < this.bounds.length / 2; row++) decoded.push(this.at(row));
    this.#decoded = decoded;
    return decoded;
  }

  take(rows: ArrayLike<number>): Cells {
    const bounds = new Int32Array(2 * rows.length);
    let { longestRepeat } = this;
    for (let to = 0; to < rows.length; to++) {
      bounds[2 * to] = this.bounds[2 * rows[to]!]!;
      bounds[2 * to + 1] = this.bounds[2 * rows[to]! + 1]!;
      if (to > 0 && rows[to] === rows[to - 1] && bounds[2 * to] !== ABSENT)
        longestRepeat = Math.max(longestRepeat, bounds[2 * to + 1]! - bounds[2 * to]!);
    }
    return this.#with(bounds, this.#decoded && gather(this.#decoded, rows), longestRepeat);
  }

  /** As `take` of these rows, with no copy of their bounds. */
  slice(start: number, end: number): Cells {
    return this.#with(
      this.bounds.subarray(2 * start, 2 * end),
      this.#decoded?.slice(start, end),
      this.longestRepeat,
    );
  }

  #with(bounds: Int32Array, decoded: Cell[] | undefined, longestRepeat: number): RawCells {
    const taken = new RawCells(this.chunk, bounds, this.encoding);
    taken.#decoded = decoded;
    taken.longestRepeat = longestRepeat;
    if (longestRepeat > 0) taken.#last = { start: ABSENT, end: ABSENT, value: undefined };
    taken.#budget = this.#budget;
    return taken;
  }

  #decode(start: number, end: number): Value {
    const { encoding, chunk } = this;
    return this.#budget === undefined
      ? encoding.decode(chunk.bytes, start, end)
      : this.#budget.decode(encoding, chunk.bytes, start, end);
  }
}

export class DecodedCells implements Cells {
  readonly #cells: readonly Cell[];

  constructor(cells: readonly Cell[]) {
    this.#cells = cells;
  }

  at(row: number): Cell {
    return this.#cells[row];
  }

  isAbsent(row: number): boolean {
    return this.#cells[row] === undefined;
  }

  hasAbsent(): boolean {
    return this.#cells.includes(undefined);
  }

  nextPresent(from: number): number {
    for (let row = from; row < this.#cells.length; row++) if (this.#cells[row] !== undefined) return row;
    return -1;
  }

  values(): readonly Cell[] {
    return this.#cells;
  }

  take(rows: ArrayLike<number>): Cells {
    return new DecodedCells(gather(this.#cells, rows));
  }
}

export function gather<Item>(items: ArrayLike<Item>, rows: ArrayLike<number>): Item[] {
  const gathered: Item[] = [];
  for (let index = 0; index < rows.length; index++) gathered.push(items[rows[index]!]!);
  return gathered;
}
