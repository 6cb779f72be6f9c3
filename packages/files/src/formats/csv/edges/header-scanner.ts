import { Ascii, type Chunk, checkColumnCount, type Field, LIMITS, sourceField, TEXT } from '@faucet/core';
import { CellGrid } from '../../../bytes/cell-grid.ts';
import { UNNAMED_TEXT, type UntypedEncoding } from '../../../bytes/untyped-cells.ts';
import { endOfLine, isBlankLine, isExhausted, type LineCounter } from '../cells/lines.ts';
import { NEEDS_MORE, type RecordSplitter } from '../cells/record-splitter.ts';
import { type CsvSettings, splitterFor } from '../cells/settings.ts';
import { FirstLines } from './first-lines.ts';
import {
  chooseDelimiter,
  columnNames,
  gapsIn,
  headerCells,
  headerDoubt,
  tallyDelimiters,
  unnamedColumn,
} from './header.ts';
import { LineReader } from './line-reader.ts';

/** Excel's way to name the delimiter, on a line above the header. */
const SEP_LINE = /^sep=([ -~\t])[\r\n]/;

/** What the top of a file says of its rows. */
export interface Header {
  readonly splitter: RecordSplitter;
  /** Undefined when nothing has said what it is, as with a header of one column. */
  readonly delimiter: number | undefined;
  readonly line: number;
  readonly fields: Field[];
  /** Its unnamed columns. */
  readonly gaps: readonly number[];
  /** Its bytes, if a line that repeats them is no record. In one column, a name may well be a value too. */
  readonly spelling?: Buffer | undefined;
}

interface HeaderScan {
  readonly end: number;
  readonly header?: Header;
}

/** Passes over what stands above the table, and finds the delimiter and the columns. */
export class HeaderScanner {
  #delimiter: number | undefined;
  #isPastTitle = false;

  constructor(
    private readonly file: string,
    private readonly settings: CsvSettings,
    private readonly counter: LineCounter,
    private readonly textEncoding: UntypedEncoding,
    private readonly onDoubt?: (place: string, doubt: string) => void,
  ) {
    this.#delimiter = settings.delimiter;
  }

  scan(chunk: Chunk, from: number, isLast: boolean): HeaderScan {
    const { bytes } = chunk;
    const { file, settings } = this;
    const start = this.counter.skipBreaks(bytes, from);
    const place = { file, line: this.counter.line };
    if (isExhausted(bytes, start)) {
      if (!isLast) return { end: start };
      const splitter = splitterFor(file, settings, Ascii.Comma);
      return {
        end: bytes.length,
        header: { splitter, delimiter: this.#delimiter, line: 0, fields: [], gaps: [] },
      };
    }
    const named = SEP_LINE.exec(bytes.toString('latin1', start, start + 6));
    if (named !== null || this.counter.line <= (settings.skip_rows ?? 0) || isBlankLine(bytes, start)) {
      if (named !== null) this.#delimiter ??= named[1]!.charCodeAt(0);
      const end = endOfLine(bytes, start);
      return { end: end < bytes.length || isLast ? end : start };
    }

    const tally = tallyDelimiters(bytes, start, isLast, settings.quote);
    if (tally === undefined) return { end: start };
    const first = new FirstLines(
      chunk,
      start,
      isLast,
      (delimiter) => new LineReader(splitterFor(file, settings, delimiter), this.textEncoding),
    );
    const even = tally.length > 1 ? first.onlyEven(tally.map(([delimiter]) => delimiter)) : undefined;
    if (settings.has_headers && settings.skip_rows === undefined && !this.#isPastTitle) {
      const own = this.#delimiter ?? even ?? tally[0]?.[0];
      if (first.needsMore(own)) return { end: start };
      const header = first.headerBelowTitle(own, this.#delimiter !== undefined);
      if (header !== undefined) return this.#passTitle(bytes, start, header.start, header.delimiter);
    }
    this.#delimiter ??= even ?? chooseDelimiter(tally, place);
    const splitter = splitterFor(file, settings, this.#delimiter ?? Ascii.Comma);
    const grid = new CellGrid(Math.min(LIMITS.columns, bytes.length - start + 1), 1);
    const end = splitter.split(chunk, start, isLast, grid, 0, this.counter.line);
    if (end === NEEDS_MORE) return { end: start };

    const { line } = place;
    const found = { splitter, delimiter: this.#delimiter, line };
    const unnamed = widened([], splitter.cellCount, place);
    if (!settings.has_headers) return { end: start, header: { ...found, fields: unnamed, gaps: [] } };
    const cells = headerCells(chunk, grid, splitter.cellCount, this.textEncoding);
    const fields = columnNames(
      cells.map(({ text }) => text),
      place,
      settings.skip_rows !== undefined,
    ).map((name, index) => sourceField(name, cells[index]!.text === '' ? UNNAMED_TEXT : TEXT));
    const isRepeatKept = cells.length < 2 || (settings.repeated_header ?? 'keep') === 'keep';
    const spelling = isRepeatKept ? undefined : Buffer.from(bytes.subarray(start, end));
    const gaps = settings.skip_rows === undefined ? gapsIn(cells) : [];
    const doubt = headerDoubt(cells, this.counter.line);
    if (doubt !== undefined) this.onDoubt?.(`${file} line ${this.counter.line}`, doubt);
    this.counter.line += splitter.lineBreaksInside;
    return { end, header: { ...found, fields, gaps, spelling } };
  }

  #passTitle(bytes: Buffer, start: number, end: number, delimiter: number): HeaderScan {
    const line = this.counter.line;
    for (let at = start; at < end; ) at = this.counter.skipBreaks(bytes, endOfLine(bytes, at));
    this.onDoubt?.(
      `${this.file} line ${line}`,
      `passing over a title, since line ${this.counter.line} is the header`,
    );
    this.#isPastTitle = true;
    this.#delimiter = delimiter;
    return { end };
  }
}

/** The fields, and unnamed ones after them up to this width. */
export function widened(
  fields: readonly Field[],
  width: number,
  place: { file: string; line: number },
): Field[] {
  checkColumnCount(width, `${place.file} line ${place.line}`);
  const names = Array.from({ length: width }, (_, index) => fields[index]?.name ?? unnamedColumn(index));
  return columnNames(names, place).map((name) => sourceField(name, TEXT));
}
