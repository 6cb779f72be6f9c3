// Finds where the table ends. Lines that may be below it are held back until a record or the file's end follows.

import { Ascii, type Chunk } from '@faucet/core';
import type { CellGrid } from '../../../bytes/cell-grid.ts';
import {
  filledIn,
  isTotal,
  isValueLike,
  type LastLine,
  MOST_NOTE_LINES,
  recordsAmong,
} from '../../table-edges.ts';
import type { LineReader } from './line-reader.ts';

const LOWER_CASE_BIT = 0x20;
/** The first and third letters of `total` and `grand total`. */
const [LOWER_T, LOWER_G, LOWER_A] = Buffer.from('tga');

export interface TableEnd {
  /** The lines that start before this offset are records. */
  readonly recordsEnd: number;
  /** What the rest of the file is, if no record follows. */
  readonly rest?: 'footer' | 'doubt';
}

export class FooterFinder {
  /** `column` is the table's first, and `firstCell` its first record's. */
  constructor(
    private readonly reader: LineReader,
    private readonly delimiter: number,
    readonly column: number,
    private readonly firstCell: string,
  ) {}

  /** A quick test of the record that was just split into this row of the grid. */
  mayBeBelowTable(bytes: Buffer, length: number, cellCount: number, grid: CellGrid, row: number): boolean {
    if (cellCount <= this.column || cellCount === 1) return true;
    const slot = 2 * row + this.column * grid.stride;
    const start = grid.bounds[slot]!;
    const end = grid.bounds[slot + 1]!;
    if (length - (cellCount - 1) === end - start) return true;
    const quotes = bytes[start] === Ascii.Quote ? 1 : 0;
    const first = bytes[start + quotes]! | LOWER_CASE_BIT;
    if (first !== LOWER_T && first !== LOWER_G) return false;
    const mayBeTotal =
      (bytes[start + quotes + 2]! | LOWER_CASE_BIT) === (first === LOWER_T ? LOWER_T : LOWER_A);
    return mayBeTotal && isTotal(bytes.toString('latin1', start + quotes, end - quotes), this.firstCell);
  }

  /** Looks on from such a record. Undefined if more bytes must come first. */
  find(
    chunk: Chunk,
    from: number,
    isLast: boolean,
    width: number,
    isSetApart: boolean,
  ): TableEnd | undefined {
    const { bytes } = chunk;
    const lines: LastLine[] = [];
    const starts: number[] = [];
    let [notes, hasGap] = [0, isSetApart];
    for (let at = from; at < bytes.length; ) {
      const emptyEnd = endOfEmptyRow(bytes, at, this.delimiter);
      if (emptyEnd !== undefined) {
        hasGap = true;
        at = afterLineBreak(bytes, emptyEnd);
        continue;
      }
      const line = this.reader.read(chunk, at, isLast);
      if (line === undefined) return isLast ? { recordsEnd: at + 1 } : undefined;
      const [text = '', ...others] = filledIn(line.cells);
      const isRecord = others.length > 0 && !isTotal(text, this.firstCell);
      if (isRecord || ++notes > MOST_NOTE_LINES) return { recordsEnd: at + 1 };
      lines.push({
        text,
        hasValues: others.some(isValueLike),
        isSetApart: hasGap,
        isShort: line.cells.length < width,
      });
      at = afterLineBreak(bytes, line.end);
      starts.push(at);
      hasGap = false;
    }
    if (!isLast) return undefined;
    // One such row may as well be a database's row of nulls. Spreadsheets end theirs in CRLF.
    const isLoneRow = lines.length === 0 && endOfEmptyRow(bytes, from, this.delimiter)! + 1 >= bytes.length;
    if (isLoneRow) return { recordsEnd: bytes.length };
    const { count, isInDoubt } = recordsAmong(lines, this.firstCell);
    return { recordsEnd: starts[count - 1] ?? from, rest: isInDoubt ? 'doubt' : 'footer' };
  }
}

function isLineBreak(byte: number | undefined): boolean {
  return byte === Ascii.LineFeed || byte === Ascii.Return;
}

function afterLineBreak(bytes: Buffer, at: number): number {
  return at + (bytes[at] === Ascii.Return && bytes[at + 1] === Ascii.LineFeed ? 2 : 1);
}

/** Undefined unless the line has delimiters alone. */
function endOfEmptyRow(bytes: Buffer, start: number, delimiter: number): number | undefined {
  let at = start;
  while (bytes[at] === delimiter) at++;
  return at === bytes.length || isLineBreak(bytes[at]) ? at : undefined;
}

/** Where the last lines start, not counting empty ones. Those just before them are below the table too. */
export function startOfLastLines(bytes: Buffer, from: number, count: number, delimiter: number): number {
  let at = bytes.length;
  const passEmpty = (): void => {
    while (at > from && (isLineBreak(bytes[at - 1]) || bytes[at - 1] === delimiter)) at--;
  };
  for (let left = count; left > 0; left--) {
    passEmpty();
    while (at > from && !isLineBreak(bytes[at - 1])) at--;
  }
  passEmpty();
  return at;
}
