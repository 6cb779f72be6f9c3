import {
  ABSENT,
  BY_VALUE,
  type ByteWriter,
  type CellCopier,
  type Cells,
  type Column,
  type CopyTarget,
  RawCells,
  type Value,
} from '@faucet/core';

/** What a copier may add to a cell besides doubling its bytes: quotes, or a word such as `false`. */
const MOST_BYTES_ADDED = 8;
const NO_BOUNDS = new Int32Array(0);
const NO_WORDS = new DataView(new ArrayBuffer(0));

export type ValueWriter = (out: ByteWriter, value: Value, row: number) => void;

/** Judges what a copier wrote. If it says no, the cell goes by value after all. */
export type CopyCheck = (words: DataView, start: number, end: number) => boolean;

/** Text that goes before each cell, such as a JSON key, in words of eight bytes. */
export interface Prefix {
  readonly words: readonly number[];
  readonly length: number;
}

export function prefixOf(text: string): Prefix {
  // Eight bytes of UTF-8 never spell a NaN, so they pass through a double unchanged.
  const padded = Buffer.from(text + ' '.repeat(7));
  const length = padded.length - 7;
  const words: number[] = [];
  for (let at = 0; at < length; at += 8) words.push(padded.readDoubleLE(at));
  return { words, length };
}

const NO_PREFIX = prefixOf('');

export const SPARSE_FROM_COLUMNS = 32;

/** For each row, the places of the columns that it has. Undefined unless they are many, and the first row has few. */
export function sparseRows(
  columns: readonly (Column | undefined)[],
  rowCount: number,
): number[][] | undefined {
  if (columns.length < SPARSE_FROM_COLUMNS) return undefined;
  const inFirstRow = columns.reduce(
    (count, column) => count + Number(column?.cells.isAbsent(0) === false),
    0,
  );
  if (4 * inFirstRow >= columns.length) return undefined;
  const byRow = Array.from({ length: rowCount }, (): number[] => []);
  columns.forEach((column, place) => {
    if (column === undefined) return;
    const { cells } = column;
    for (let row = cells.nextPresent(0); row >= 0 && row < rowCount; row = cells.nextPresent(row + 1))
      byRow[row]!.push(place);
  });
  return byRow;
}

/** Writes a column's cells: raw ones straight through where their encoding can, the rest by value. */
export class ColumnWriter {
  readonly #cells: Cells;
  readonly #writeValue: ValueWriter;
  readonly #copy: CellCopier | undefined;
  readonly #source: DataView = NO_WORDS;
  readonly #bounds: Int32Array = NO_BOUNDS;
  readonly #prefixWords: readonly number[];
  readonly #prefixLength: number;

  /** With no target, every cell goes by value. */
  constructor(
    cells: Cells,
    target: CopyTarget | undefined,
    writeValue: ValueWriter,
    prefix: Prefix | string = NO_PREFIX,
    check?: CopyCheck,
  ) {
    this.#cells = cells;
    this.#writeValue = writeValue;
    if (cells instanceof RawCells && target !== undefined) {
      const copy = cells.encoding.copiers[target];
      this.#copy = copy && check ? checked(copy, check) : copy;
      this.#source = cells.chunk.words;
      this.#bounds = cells.bounds;
    }
    const { words, length } = typeof prefix === 'string' ? prefixOf(prefix) : prefix;
    this.#prefixWords = words;
    this.#prefixLength = length;
  }

  /** Writes nothing, and returns false, for an absent cell. */
  write(out: ByteWriter, row: number): boolean {
    if (this.#copy === undefined) return this.#writeByValue(out, row);
    const start = this.#bounds[2 * row]!;
    if (start === ABSENT) return false;
    const end = this.#bounds[2 * row + 1]!;
    const to = this.#writePrefix(out, 2 * (end - start) + MOST_BYTES_ADDED);
    const copiedTo = this.#copy(out.words, to, this.#source, start, end);
    if (copiedTo === BY_VALUE) return this.#writeByValue(out, row);
    out.length = copiedTo;
    return true;
  }

  /** Writes a row's cells, as `write` on each would. It is faster for keeping its place in a local. */
  static writeRow(out: ByteWriter, writers: readonly ColumnWriter[], row: number): void {
    let { words, length: to, capacity } = out;
    for (let index = 0; index < writers.length; index++) {
      const writer = writers[index]!;
      const copy = writer.#copy;
      let copiedTo = BY_VALUE;
      if (copy !== undefined) {
        const start = writer.#bounds[2 * row]!;
        const end = writer.#bounds[2 * row + 1]!;
        const cellAt = to + writer.#prefixLength;
        if (start !== ABSENT && cellAt + 2 * (end - start) + MOST_BYTES_ADDED <= capacity) {
          const prefix = writer.#prefixWords;
          for (let word = 0; word < prefix.length; word++)
            words.setFloat64(to + 8 * word, prefix[word]!, true);
          copiedTo = copy(words, cellAt, writer.#source, start, end);
        }
      }
      if (copiedTo === BY_VALUE) {
        out.length = to;
        writer.write(out, row);
        ({ words, length: copiedTo, capacity } = out);
      }
      to = copiedTo;
    }
    out.length = to;
  }

  #writeByValue(out: ByteWriter, row: number): boolean {
    const value = this.#cells.at(row);
    if (value === undefined) return false;
    out.length = this.#writePrefix(out, 0);
    this.#writeValue(out, value, row);
    return true;
  }

  /** Gives the offset after it, and leaves `out.length` alone. */
  #writePrefix(out: ByteWriter, roomAfter: number): number {
    out.reserve(this.#prefixLength + roomAfter);
    const { words, length } = out;
    const prefix = this.#prefixWords;
    for (let index = 0; index < prefix.length; index++)
      words.setFloat64(length + 8 * index, prefix[index]!, true);
    return length + this.#prefixLength;
  }
}

function checked(copy: CellCopier, check: CopyCheck): CellCopier {
  return (target, to, source, start, end) => {
    const copiedTo = copy(target, to, source, start, end);
    return copiedTo > to && check(target, to, copiedTo) ? copiedTo : BY_VALUE;
  };
}
