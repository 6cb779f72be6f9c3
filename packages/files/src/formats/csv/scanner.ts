import {
  Ascii,
  type Chunk,
  checkColumnCount,
  counted,
  emptyBatch,
  type FaucetError,
  type Field,
  LIMITS,
  type ReadOptions,
  sourceBatch,
  sourceField,
  TEXT,
} from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import { CellGrid } from '../../bytes/cell-grid.ts';
import { badLine } from '../../bytes/file-errors.ts';
import { type RangeScanning, recordTooLarge, type Scanned, type Scanner } from '../../bytes/scan-batches.ts';
import { checkUtf8 } from '../../bytes/text-encoding.ts';
import { UNNAMED_TEXT, type UntypedEncoding } from '../../bytes/untyped-cells.ts';
import { FOOTER_HINT, FOOTER_PROBLEM, FOOTER_WARNING, MOST_NOTE_LINES } from '../table-edges.ts';
import { guessCsvBoundary } from './boundary.ts';
import { showByte } from './dialect.ts';
import { csvEncoding } from './encoding.ts';
import { type EscapeDialect, EscapeSplitter, escapeEncoding } from './escapes.ts';
import { FirstLines } from './first-lines.ts';
import { FooterFinder, startOfLastLines, type TableEnd } from './footer.ts';
import {
  checkBelowGaps,
  chooseDelimiter,
  columnNames,
  gapsIn,
  headerCells,
  headerDoubt,
  tallyDelimiters,
  titleHint,
  unnamedColumn,
} from './header.ts';
import { LineReader } from './line-reader.ts';
import { OrdinaryRows } from './ordinary-rows.ts';
import { NEEDS_MORE, QUOTE_HINT, RecordSplitter } from './record-splitter.ts';
import { REPEATED_HEADER_HINT, repeats } from './repeated-header.ts';

/** Excel's way to name the delimiter, on a line above the header. */
const SEP_LINE = /^sep=([ -~\t])[\r\n]/;

export interface CsvSettings extends ReadLimits {
  readonly delimiter: number | undefined;
  readonly quote: number;
  readonly escape?: number;
  readonly escape_sequences?: boolean;
  readonly has_headers: boolean;
  readonly flexible: boolean;
  readonly trim: boolean;
  /** Set, it says where the header is. */
  readonly skip_rows: number | undefined;
  /** Set, it says where the table ends. */
  readonly skip_footer?: number;
  readonly repeated_header?: 'error' | 'skip' | 'keep';
  readonly null_values: readonly string[];
}

export class CsvScanner implements Scanner {
  #line = 1;
  #headerLine = 0;
  #firstRowLine = 0;
  #fields: Field[] = [];
  /** The header's unnamed columns, until the first row has shown what they are. */
  #gaps: readonly number[] = [];
  /** Undefined when nothing has said what it is, as with a header of one column. */
  #delimiter: number | undefined;
  #splitter: RecordSplitter | undefined;
  /** Unset for a dialect that it does not know. */
  #ordinary: OrdinaryRows | undefined;
  #isPastTitle = false;
  /** The header's bytes, if a line that repeats them is no record. In one column, a name may well be a value too. */
  #header: Buffer | undefined;
  /** Set once the first row has come, unless the settings say where the table ends. */
  #footer: FooterFinder | undefined;
  /** The line after the last row. */
  #nextRowLine = 0;
  /** How far the rows of one chunk are known to be records, and what comes after them. */
  #tableEnd: (TableEnd & { readonly chunk: Chunk }) | undefined;
  readonly #encoding: UntypedEncoding;
  readonly #plainEncoding: UntypedEncoding;
  /** It takes no cell for null. */
  readonly #textEncoding: UntypedEncoding;

  constructor(
    private readonly file: string,
    private readonly settings: CsvSettings,
    private readonly onDoubt?: (place: string, doubt: string) => void,
    private readonly reject?: ReadOptions['reject'],
  ) {
    this.#delimiter = settings.delimiter;
    const dialect = escapeDialectOf(settings);
    const encodingWith = (nulls: readonly string[]): UntypedEncoding =>
      dialect === undefined ? csvEncoding(settings.quote, nulls) : escapeEncoding(dialect, nulls);
    this.#encoding = encodingWith(settings.null_values);
    this.#textEncoding = encodingWith([]);
    this.#plainEncoding = csvEncoding(settings.quote, settings.null_values, true);
  }

  get ranges(): RangeScanning {
    return {
      recipe: { type: 'csv', options: this.settings },
      lineBetweenRecords: () =>
        this.#firstRowLine > 0 && this.#line === this.#nextRowLine && !this.settings.skip_footer
          ? this.#line
          : undefined,
      skip: (lineCount) => {
        this.#nextRowLine = this.#line += lineCount;
      },
      guessBoundary: (bytes) => guessCsvBoundary(bytes, this.settings.quote, this.#delimiter),
    };
  }

  inspect(bytes: Buffer, isLast: boolean): void {
    checkUtf8(bytes, isLast, this.file, this.#line);
  }

  tooLarge(): FaucetError {
    return recordTooLarge(`${this.file} line ${this.#line}`, this.settings, QUOTE_HINT);
  }

  scan(chunk: Chunk, start: number, isLast: boolean): Scanned {
    return this.#splitter === undefined
      ? this.#scanHeader(chunk, start, isLast)
      : this.#scanRows(chunk, start, isLast, this.#splitter);
  }

  /** Moves past line breaks. It stops at a final CR, which may be half of a CRLF. */
  #skipLineBreaks(bytes: Buffer, start: number): number {
    for (let at = start; ; at++) {
      if (at === bytes.length) return at;
      if (bytes[at] === Ascii.LineFeed) this.#line++;
      else if (bytes[at] !== Ascii.Return || at + 1 === bytes.length) return at;
      else if (bytes[at + 1] !== Ascii.LineFeed) this.#line++;
    }
  }

  #scanHeader(chunk: Chunk, from: number, isLast: boolean): Scanned {
    const { bytes } = chunk;
    const { file, settings } = this;
    const start = this.#skipLineBreaks(bytes, from);
    const place = { file, line: this.#line };
    if (isExhausted(bytes, start)) {
      if (!isLast) return { end: start };
      this.#splitter = this.#splitterFor(Ascii.Comma);
      return { end: bytes.length, batch: emptyBatch([]) };
    }
    const named = SEP_LINE.exec(bytes.toString('latin1', start, start + 6));
    if (named !== null || this.#line <= (settings.skip_rows ?? 0) || isBlankLine(bytes, start)) {
      if (named !== null) this.#delimiter ??= named[1]!.charCodeAt(0);
      const end = endOfLine(bytes, start);
      return { end: end < bytes.length || isLast ? end : start };
    }

    const tally = tallyDelimiters(bytes, start, isLast, settings.quote);
    if (tally === undefined) return { end: start };
    const first = new FirstLines(chunk, start, isLast, (delimiter) => this.#lineReader(delimiter));
    const even = tally.length > 1 ? first.onlyEven(tally.map(([delimiter]) => delimiter)) : undefined;
    if (settings.has_headers && settings.skip_rows === undefined && !this.#isPastTitle) {
      const own = this.#delimiter ?? even ?? tally[0]?.[0];
      if (first.needsMore(own)) return { end: start };
      const header = first.headerBelowTitle(own, this.#delimiter !== undefined);
      if (header !== undefined) return this.#passTitle(bytes, start, header.start, header.delimiter);
    }
    this.#delimiter ??= even ?? chooseDelimiter(tally, place);
    const splitter = this.#splitterFor(this.#delimiter ?? Ascii.Comma);
    const grid = new CellGrid(Math.min(LIMITS.columns, bytes.length - start + 1), 1);
    const end = splitter.split(chunk, start, isLast, grid, 0, this.#line);
    if (end === NEEDS_MORE) return { end: start };

    this.#splitter = splitter;
    this.#headerLine = this.#line;
    this.#widenTo(splitter.cellCount);
    if (!settings.has_headers) return { end: start, batch: emptyBatch(this.#fields) };
    const cells = headerCells(chunk, grid, splitter.cellCount, this.#textEncoding);
    this.#fields = columnNames(
      cells.map(({ text }) => text),
      place,
      settings.skip_rows !== undefined,
    ).map((name, index) => sourceField(name, cells[index]!.text === '' ? UNNAMED_TEXT : TEXT));
    if (cells.length > 1 && (settings.repeated_header ?? 'keep') !== 'keep')
      this.#header = Buffer.from(bytes.subarray(start, end));
    if (settings.skip_rows === undefined) this.#gaps = gapsIn(cells);
    const doubt = headerDoubt(cells, this.#line);
    if (doubt !== undefined) this.onDoubt?.(`${file} line ${this.#line}`, doubt);
    this.#line += splitter.lineBreaksInside;
    return { end, batch: emptyBatch(this.#fields) };
  }

  #passTitle(bytes: Buffer, start: number, end: number, delimiter: number): Scanned {
    const line = this.#line;
    for (let at = start; at < end; ) at = this.#skipLineBreaks(bytes, endOfLine(bytes, at));
    this.onDoubt?.(
      `${this.file} line ${line}`,
      `passing over a title, since line ${this.#line} is the header`,
    );
    this.#isPastTitle = true;
    this.#delimiter = delimiter;
    return { end };
  }

  #splitterFor(delimiter: number): RecordSplitter {
    const { file, settings } = this;
    const dialect = escapeDialectOf(settings);
    return dialect === undefined
      ? new RecordSplitter(file, delimiter, settings.quote, settings.trim)
      : new EscapeSplitter(file, delimiter, dialect);
  }

  #ordinaryRows(splitter: RecordSplitter): OrdinaryRows | undefined {
    const { quote, escape: escapeByte, trim, skip_footer, max_record_bytes } = this.settings;
    if (quote !== Ascii.Quote || escapeByte !== undefined || trim || skip_footer) return undefined;
    return new OrdinaryRows(splitter, max_record_bytes, this.#header);
  }

  #lineReader(delimiter: number): LineReader {
    return new LineReader(this.#splitterFor(delimiter), this.#textEncoding);
  }

  /** Passes over what follows the last record, once the file has ended. */
  #scanFooter(bytes: Buffer, start: number, rest: TableEnd['rest']): Scanned {
    if (rest === undefined) return { end: start };
    if (rest === 'doubt') {
      throw badLine(this.file, this.#line, FOOTER_PROBLEM, FOOTER_HINT);
    }
    if (this.settings.skip_footer === undefined)
      this.onDoubt?.(`${this.file} line ${this.#line}`, FOOTER_WARNING);
    return { end: bytes.length };
  }

  /** Whether the row at `start`, which may be below the table, is a record. If it is not or may not be, `#tableEnd` says so. */
  #isRecord(chunk: Chunk, start: number, isLast: boolean): boolean {
    if (this.#tableEnd?.chunk !== chunk || start >= this.#tableEnd.recordsEnd) {
      // In a file with a blank line after each row, one sets nothing apart.
      const isSetApart = this.#line > this.#nextRowLine && this.#firstRowLine === this.#headerLine + 1;
      const found = this.#footer!.find(chunk, start, isLast, this.#fields.length, isSetApart);
      this.#tableEnd = { chunk, ...(found ?? { recordsEnd: start }) };
    }
    return start < this.#tableEnd.recordsEnd;
  }

  #footerFinder(chunk: Chunk, grid: CellGrid, delimiter: number): FooterFinder | undefined {
    const { has_headers, flexible, skip_footer } = this.settings;
    const column = this.#fields.findIndex(({ type }) => type !== UNNAMED_TEXT);
    if (!has_headers || flexible || skip_footer !== undefined || column < 0 || this.#fields.length < 2)
      return undefined;
    const { text } = headerCells(chunk, grid, column + 1, this.#textEncoding)[column]!;
    return new FooterFinder(this.#lineReader(delimiter), delimiter, column, text);
  }

  #scanRows(chunk: Chunk, from: number, isLast: boolean, splitter: RecordSplitter): Scanned {
    const { bytes } = chunk;
    let at = this.#skipLineBreaks(bytes, from);
    if (isExhausted(bytes, at)) return { end: at };
    const { skip_footer = 0 } = this.settings;
    const limit =
      skip_footer > 0 ? startOfLastLines(bytes, at, skip_footer, splitter.delimiter) : bytes.length;
    if (at >= limit) return this.#scanFooter(bytes, at, isLast ? 'footer' : undefined);
    const fields = this.#fields;
    const grid = CellGrid.forText(fields.length, bytes.length - at, this.settings);
    const lines = new Float64Array(grid.capacity);
    let rowCount = 0;
    while (rowCount < grid.capacity && at < limit && !isExhausted(bytes, at) && fields === this.#fields) {
      const run = this.#ordinary?.split(chunk, at, this.#line, grid, lines, rowCount, this.#footer?.column);
      if (run !== undefined && run > rowCount) {
        rowCount = run;
        this.#nextRowLine = this.#line = this.#ordinary!.line;
        at = this.#skipLineBreaks(bytes, this.#ordinary!.end);
        continue;
      }
      const end = splitter.split(chunk, at, isLast, grid, rowCount, this.#line);
      if (end === NEEDS_MORE) break;
      if (end - at > this.settings.max_record_bytes) throw this.tooLarge();
      const mayBeBelow = this.#footer?.mayBeBelowTable(bytes, end - at, splitter.cellCount, grid, rowCount);
      if (mayBeBelow && !this.#isRecord(chunk, at, isLast)) {
        if (rowCount === 0) return this.#scanFooter(bytes, at, this.#tableEnd!.rest);
        break;
      }
      const isOrdinary = splitter.cellCount === fields.length && this.#firstRowLine > 0;
      if (this.#header !== undefined && repeats(this.#header, bytes, at, end)) this.#passRepeatedHeader();
      else if (isOrdinary || this.#admitsRow(bytes, at, end, splitter.cellCount)) {
        if (rowCount === 0) this.#footer ??= this.#footerFinder(chunk, grid, splitter.delimiter);
        this.#ordinary ??= this.#ordinaryRows(splitter);
        lines[rowCount++] = this.#line;
      }
      // A wider row starts a batch of its own.
      if (fields !== this.#fields) break;
      this.#line += splitter.lineBreaksInside;
      this.#nextRowLine = this.#line + 1;
      at = this.#skipLineBreaks(bytes, end);
    }
    if (rowCount === 0)
      return fields === this.#fields ? { end: at } : this.#scanRows(chunk, at, isLast, splitter);
    if (this.#gaps.length > 0) {
      const firstRow = headerCells(chunk, grid, fields.length, this.#textEncoding);
      checkBelowGaps(this.#gaps, firstRow, { file: this.file, line: this.#headerLine });
      this.#gaps = [];
    }
    const encoding = splitter.hasSeenSpecials ? this.#encoding : this.#plainEncoding;
    const columns = grid.columns(chunk, rowCount, fields, () => encoding);
    return {
      end: at,
      batch: sourceBatch(columns, { file: this.file, numbers: lines.subarray(0, rowCount) }),
    };
  }

  #passRepeatedHeader(): void {
    if (this.settings.repeated_header === 'error')
      throw badLine(
        this.file,
        this.#line,
        `it repeats the header of line ${this.#headerLine}`,
        REPEATED_HEADER_HINT,
      );
  }

  /** Judges the first row, and any whose width is not the header's. */
  #admitsRow(bytes: Buffer, start: number, end: number, cellCount: number): boolean {
    const width = this.#fields.length;
    if (cellCount < width && isBlankLine(bytes, start)) return false;
    const isFirst = this.#firstRowLine === 0;
    this.#firstRowLine ||= this.#line;
    const unexpected =
      isFirst && this.#delimiter === undefined
        ? tallyDelimiters(bytes, start, true, this.settings.quote)![0]
        : undefined;
    if (unexpected !== undefined) {
      const hint = `${titleHint(this.#headerLine)} If the file has one column, set delimiter.`;
      throw badLine(
        this.file,
        this.#line,
        `the row has ${showByte(unexpected[0])}, but the header has no delimiter`,
        hint,
      );
    }
    if (cellCount !== width && !this.settings.flexible) {
      const problem = `the row has ${counted(cellCount, 'cell')}, but line ${this.#headerLine} has ${width}`;
      const hint = widthHint(bytes.subarray(start, end), cellCount);
      const mayBeHeader = isFirst || (cellCount > width && this.#line <= MOST_NOTE_LINES);
      const error = badLine(
        this.file,
        this.#line,
        problem,
        mayBeHeader ? `${hint} ${titleHint(this.#headerLine)}` : hint,
      );
      if (this.reject === undefined) throw error;
      this.reject(error, bytes.toString('utf8', start, end));
      return false;
    }
    if (cellCount > width) this.#widenTo(cellCount);
    return cellCount <= width;
  }

  #widenTo(width: number): void {
    checkColumnCount(width, `${this.file} line ${this.#line}`);
    const names = Array.from(
      { length: width },
      (_, index) => this.#fields[index]?.name ?? unnamedColumn(index),
    );
    this.#fields = columnNames(names, { file: this.file, line: this.#line }).map((name) =>
      sourceField(name, TEXT),
    );
  }
}

function escapeDialectOf(settings: CsvSettings): EscapeDialect | undefined {
  return settings.escape === undefined
    ? undefined
    : { ...settings, escape: settings.escape, escape_sequences: settings.escape_sequences ?? false };
}

function widthHint(row: Buffer, cellCount: number): string {
  const hint = 'Mend the row, or set flexible: true to take rows of any width.';
  if (row.includes(Ascii.Backslash))
    return `${hint} If a backslash escapes a quote, set escape: '\\'. For text that MySQL or Postgres exported, set escape_sequences: true.`;
  return cellCount === 1 ? `${hint} If it is a note below the table, set skip_footer.` : hint;
}

function isExhausted(bytes: Buffer, at: number): boolean {
  return at === bytes.length || bytes[at] === Ascii.Return;
}

function endOfLine(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length && bytes[at] !== Ascii.LineFeed && bytes[at] !== Ascii.Return) at++;
  return at;
}

function isBlankLine(bytes: Buffer, start: number): boolean {
  return bytes
    .subarray(start, endOfLine(bytes, start))
    .every((byte) => byte === Ascii.Space || byte === Ascii.Tab);
}
