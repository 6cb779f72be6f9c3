import { ABSENT, Ascii, type Chunk } from '@faucet/core';
import type { CellGrid } from '../../../bytes/cell-grid.ts';
import { badLine } from '../../../bytes/file-errors.ts';
import { findStop, findStopOrSpecial, inEachByte } from '../../../bytes/word-search.ts';

export const NEEDS_MORE = -1;
const ESCAPE_HINT = "If quotes are written as \\\", set escape: '\\'.";
export const QUOTE_HINT = `A quote may be left open there. Inside a quoted cell, a quote is written twice. ${ESCAPE_HINT} If no cell is quoted, set quote: none.`;

/** Splits CSV records into cells. A cell's bounds include its quotes. */
export class RecordSplitter {
  /** Of the record that was split last. */
  cellCount = 0;
  lineBreaksInside = 0;
  /** Whether any unquoted cell so far has a byte that another format would escape. */
  hasSeenSpecials = false;

  constructor(
    protected readonly file: string,
    readonly delimiter: number,
    private readonly quote: number,
    private readonly trims: boolean,
  ) {}

  /** Fills a row of the grid, and gives the offset of the record's line break, or NEEDS_MORE. */
  split(
    { bytes, words }: Chunk,
    start: number,
    isLast: boolean,
    grid: CellGrid,
    row: number,
    line: number,
  ): number {
    const { bounds, stride, width } = grid;
    const { delimiter, quote, trims } = this;
    const delimiters = inEachByte(delimiter);
    let slot = 2 * row;
    let count = 0;
    let at = start;
    this.lineBreaksInside = 0;
    for (let stop = delimiter; stop === delimiter; at++, slot += stride) {
      if (trims) at = this.skipPadding(words, at);
      const cellStart = at;
      if (words.getUint8(at) === quote) at = this.#skipQuoted(words, at, bytes.length, isLast, line);
      for (; ; at++) {
        at = findStopOrSpecial(words, at, delimiters);
        stop = words.getUint8(at);
        if (stop === delimiter || this.#endsCell(stop)) break;
        this.hasSeenSpecials = true;
      }
      if (count++ < width) {
        bounds[slot] = cellStart;
        bounds[slot + 1] = trims ? this.endBeforePadding(words, cellStart, at) : at;
      }
    }
    if (at > bytes.length && !isLast) return NEEDS_MORE;
    for (let missing = count; missing < width; missing++) bounds[2 * row + missing * stride] = ABSENT;
    this.cellCount = count;
    return at - 1;
  }

  #endsCell(byte: number): boolean {
    return byte === this.delimiter || byte === Ascii.LineFeed || byte === Ascii.Return;
  }

  #isPadding(byte: number): boolean {
    return (byte === Ascii.Space || byte === Ascii.Tab) && byte !== this.delimiter;
  }

  protected skipPadding(words: DataView, start: number): number {
    let at = start;
    while (this.#isPadding(words.getUint8(at))) at++;
    return at;
  }

  protected endBeforePadding(words: DataView, start: number, end: number): number {
    let at = end;
    while (at > start && this.#isPadding(words.getUint8(at - 1))) at--;
    return at;
  }

  #skipQuoted(words: DataView, start: number, end: number, isLast: boolean, line: number): number {
    const { quote } = this;
    const quotes = inEachByte(quote);
    const breaksBefore = this.lineBreaksInside;
    for (let at = findStop(words, start + 1, quotes); at < end; at = findStop(words, at + 1, quotes)) {
      const byte = words.getUint8(at);
      if (byte === Ascii.LineFeed) this.lineBreaksInside++;
      if (byte !== quote || words.getUint8(++at) === quote) continue;
      if (this.#endsCell(words.getUint8(this.trims ? this.skipPadding(words, at) : at))) return at;
      if (words.getUint8(at - 2) === Ascii.Backslash)
        throw badLine(
          this.file,
          line + breaksBefore,
          'a quoted cell has a backslash before a quote',
          ESCAPE_HINT,
        );
      // Text after the closing quote is text, but across lines it means that rows have run together.
      if (this.lineBreaksInside === breaksBefore) return at;
      throw badLine(this.file, line + breaksBefore, 'a quoted cell runs into the lines after it', QUOTE_HINT);
    }
    if (isLast) throw badLine(this.file, line + breaksBefore, 'a quoted cell is never closed', QUOTE_HINT);
    return end;
  }
}
