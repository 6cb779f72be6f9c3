import {
  ABSENT,
  Ascii,
  BY_VALUE,
  type ByteWriter,
  CellBudget,
  type CellEncoding,
  type Chunk,
  type Column,
  copyVerbatim,
  type Field,
  type JsonRecords,
  RawCells,
  stringifyJson,
} from '@faucet/core';
import { CellGrid } from '../../bytes/cell-grid.ts';
import { COMPACT_JSON_ENCODING, JSON_ENCODING } from './encoding.ts';
import type { Key } from './keys.ts';

/** The bundler inlines an enum, and a constant it does not. */
export enum Entry {
  /** A record is its start, its end and its first cell. A cell is its column, its start and its end. */
  Length = 3,
  /** As a record's start: it has white space, or an escape that a writer may spell otherwise. */
  Respelt = -1,
}

const copyJson = JSON_ENCODING.copiers.json!;

/** Knows its first and last rows. Every step looks for them, in each of a sparse batch's many columns. */
class RareCells extends RawCells {
  constructor(
    chunk: Chunk,
    bounds: Int32Array,
    encoding: CellEncoding,
    private readonly first: number,
    private readonly last: number,
  ) {
    super(chunk, bounds, encoding);
  }

  override nextPresent(from: number): number {
    return from <= this.first ? this.first : from > this.last ? -1 : super.nextPresent(from);
  }
}

/** The cells of one batch, record after record. */
export class ScannedRecords implements JsonRecords {
  /** `looseColumns` are those with a cell that is not compact. */
  constructor(
    private readonly chunk: Chunk,
    readonly stored: readonly Key[],
    readonly fieldsSoFar: readonly Field[],
    private readonly records: Int32Array,
    private readonly cells: Int32Array,
    private readonly looseColumns: ReadonlySet<number>,
  ) {}

  /** `subject` names a large batch, should its values not fit in memory. */
  makeColumns(subject?: string): Column[] {
    const { stored: keys, cells } = this;
    const rowCount = this.records.length / Entry.Length;
    const grid = new CellGrid(keys.length, rowCount);
    const { bounds, stride } = grid;
    bounds.fill(ABSENT);
    const firstRows: number[] = [];
    const lastRows: number[] = [];
    for (let row = 0, at = 0; row < rowCount; row++) {
      for (const end = this.#endOfCells(row); at < end; at += Entry.Length) {
        const column = cells[at]!;
        // Columns are numbered in the order in which they first come.
        if (column === firstRows.length) firstRows.push(row);
        lastRows[column] = row;
        const slot = column * stride + 2 * row;
        bounds[slot] = cells[at + 1]!;
        bounds[slot + 1] = cells[at + 2]!;
      }
    }
    if (subject !== undefined) CellBudget.of(bounds, subject);
    return keys.map(({ field }, column) => {
      const own = bounds.subarray(column * stride, (column + 1) * stride);
      const encoding = this.looseColumns.has(column) ? JSON_ENCODING : COMPACT_JSON_ENCODING;
      const [first, last] = [firstRows[column]!, lastRows[column]!];
      return {
        field,
        cells:
          first === 0 && last === rowCount - 1
            ? new RawCells(this.chunk, own, encoding)
            : new RareCells(this.chunk, own, encoding, first, last),
      };
    });
  }

  write(out: ByteWriter, row: number): void {
    const start = this.records[Entry.Length * row]!;
    if (start === Entry.Respelt) {
      this.#respell(out, row);
      return;
    }
    const end = this.records[Entry.Length * row + 1]!;
    out.reserve(end - start);
    out.length = copyVerbatim(out.words, out.length, this.chunk.words, start, end);
  }

  writeLines(out: ByteWriter): void {
    const { records } = this;
    for (let first = 0; first < records.length; ) {
      const start = records[first]!;
      let last = first;
      while (
        start !== Entry.Respelt &&
        last + Entry.Length < records.length &&
        records[last + Entry.Length] === records[last + 1]! + 1
      )
        last += Entry.Length;
      if (last === first) {
        this.write(out, first / Entry.Length);
      } else {
        // One copy takes records that only a comma or a line feed parts.
        const shift = out.length - start;
        out.reserve(records[last + 1]! - start);
        out.length += this.chunk.bytes.copy(out.bytes, out.length, start, records[last + 1]);
        for (let at = first; at < last; at += Entry.Length)
          out.words.setUint8(records[at + 1]! + shift, Ascii.LineFeed);
      }
      out.byte(Ascii.LineFeed);
      first = last + Entry.Length;
    }
  }

  #endOfCells(row: number): number {
    const next = Entry.Length * (row + 1);
    return next < this.records.length ? this.records[next + 2]! : this.cells.length;
  }

  #respell(out: ByteWriter, row: number): void {
    const { cells, chunk } = this;
    const first = this.records[Entry.Length * row + 2]!;
    const last = this.#endOfCells(row);
    const isCompact = this.looseColumns.size === 0;
    const rowStart = out.length;
    for (let at = first; at < last; at += Entry.Length) {
      const { prefixWords, prefixLength } = this.stored[cells[at]!]!;
      const start = cells[at + 1]!;
      const end = cells[at + 2]!;
      out.reserve(prefixLength + end - start);
      const { words, length } = out;
      for (let index = 0; index < prefixWords.length; index++)
        words.setInt32(length + 4 * index, prefixWords[index]!, true);
      const to = length + prefixLength;
      const copiedTo = isCompact
        ? copyVerbatim(words, to, chunk.words, start, end)
        : copyJson(words, to, chunk.words, start, end);
      out.length = copiedTo === BY_VALUE ? to : copiedTo;
      if (copiedTo === BY_VALUE) out.text(stringifyJson(JSON_ENCODING.decode(chunk.bytes, start, end)));
    }
    // Every member was written after a comma, and the first one's becomes the brace.
    if (first === last) out.byte(Ascii.OpenBrace);
    else out.bytes[rowStart] = Ascii.OpenBrace;
    out.byte(Ascii.CloseBrace);
  }
}
