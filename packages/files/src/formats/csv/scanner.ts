import {
  Ascii,
  type Chunk,
  counted,
  emptyBatch,
  type FaucetError,
  type Field,
  type ReadOptions,
  sourceBatch,
} from '@faucet/core';
import { CellGrid } from '../../bytes/cell-grid.ts';
import { badLine } from '../../bytes/file-errors.ts';
import { type RangeScanning, recordTooLarge, type Scanned, type Scanner } from '../../bytes/scan-batches.ts';
import { checkUtf8 } from '../../bytes/text-encoding.ts';
import { UNNAMED_TEXT, type UntypedEncoding } from '../../bytes/untyped-cells.ts';
import { FOOTER_HINT, FOOTER_PROBLEM, FOOTER_WARNING, MOST_NOTE_LINES } from '../table-edges.ts';
import { guessCsvBoundary } from './boundary.ts';
import { showByte } from './cells/dialect.ts';
import { csvEncoding } from './cells/encoding.ts';
import { isBlankLine, isExhausted, LineCounter } from './cells/lines.ts';
import { OrdinaryRows } from './cells/ordinary-rows.ts';
import { NEEDS_MORE, QUOTE_HINT, type RecordSplitter } from './cells/record-splitter.ts';
import { type CsvSettings, encodingFor, splitterFor } from './cells/settings.ts';
import { FooterFinder, startOfLastLines, type TableEnd } from './edges/footer.ts';
import { checkBelowGaps, headerCells, tallyDelimiters, titleHint } from './edges/header.ts';
import { type Header, HeaderScanner, widened } from './edges/header-scanner.ts';
import { LineReader } from './edges/line-reader.ts';
import { REPEATED_HEADER_HINT, repeats } from './edges/repeated-header.ts';

export class CsvScanner implements Scanner {
  readonly #counter = new LineCounter();
  readonly #top: HeaderScanner;
  #header: Header | undefined;
  #firstRowLine = 0;
  #fields: Field[] = [];
  /** The header's unnamed columns, until the first row has shown what they are. */
  #gaps: readonly number[] = [];
  /** Unset for a dialect that it does not know. */
  #ordinary: OrdinaryRows | undefined;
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
    this.#encoding = encodingFor(settings, settings.null_values);
    this.#textEncoding = encodingFor(settings, []);
    this.#plainEncoding = csvEncoding(settings.quote, settings.null_values, true);
    this.#top = new HeaderScanner(file, settings, this.#counter, this.#textEncoding, onDoubt);
  }

  get ranges(): RangeScanning {
    return {
      recipe: { type: 'csv', options: this.settings },
      lineBetweenRecords: () =>
        this.#firstRowLine > 0 && this.#counter.line === this.#nextRowLine && !this.settings.skip_footer
          ? this.#counter.line
          : undefined,
      skip: (lineCount) => {
        this.#nextRowLine = this.#counter.line += lineCount;
      },
      guessBoundary: (bytes) =>
        guessCsvBoundary(bytes, this.settings.quote, (this.#header ?? this.settings).delimiter),
    };
  }

  inspect(bytes: Buffer, isLast: boolean): void {
    checkUtf8(bytes, isLast, this.file, this.#counter.line);
  }

  tooLarge(): FaucetError {
    return recordTooLarge(`${this.file} line ${this.#counter.line}`, this.settings, QUOTE_HINT);
  }

  scan(chunk: Chunk, start: number, isLast: boolean): Scanned {
    if (this.#header !== undefined) return this.#scanRows(chunk, start, isLast, this.#header);
    const { end, header } = this.#top.scan(chunk, start, isLast);
    if (header === undefined) return { end };
    [this.#header, this.#fields, this.#gaps] = [header, header.fields, header.gaps];
    return { end, batch: emptyBatch(header.fields) };
  }

  #ordinaryRows(splitter: RecordSplitter): OrdinaryRows | undefined {
    const { quote, escape: escapeByte, trim, skip_footer, max_record_bytes } = this.settings;
    if (quote !== Ascii.Quote || escapeByte !== undefined || trim || skip_footer) return undefined;
    return new OrdinaryRows(splitter, max_record_bytes, this.#header!.spelling);
  }

  /** Passes over what follows the last record, once the file has ended. */
  #scanFooter(bytes: Buffer, start: number, rest: TableEnd['rest']): Scanned {
    if (rest === undefined) return { end: start };
    if (rest === 'doubt') {
      throw badLine(this.file, this.#counter.line, FOOTER_PROBLEM, FOOTER_HINT);
    }
    if (this.settings.skip_footer === undefined)
      this.onDoubt?.(`${this.file} line ${this.#counter.line}`, FOOTER_WARNING);
    return { end: bytes.length };
  }

  /** Whether the row at `start`, which may be below the table, is a record. If it is not or may not be, `#tableEnd` says so. */
  #isRecord(chunk: Chunk, start: number, isLast: boolean): boolean {
    if (this.#tableEnd?.chunk !== chunk || start >= this.#tableEnd.recordsEnd) {
      // In a file with a blank line after each row, one sets nothing apart.
      const isSetApart =
        this.#counter.line > this.#nextRowLine && this.#firstRowLine === this.#header!.line + 1;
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
    return new FooterFinder(
      new LineReader(splitterFor(this.file, this.settings, delimiter), this.#textEncoding),
      delimiter,
      column,
      text,
    );
  }

  #scanRows(chunk: Chunk, from: number, isLast: boolean, header: Header): Scanned {
    const { bytes } = chunk;
    const { splitter, spelling } = header;
    let at = this.#counter.skipBreaks(bytes, from);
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
      const run = this.#ordinary?.split(
        chunk,
        at,
        this.#counter.line,
        grid,
        lines,
        rowCount,
        this.#footer?.column,
      );
      if (run !== undefined && run > rowCount) {
        rowCount = run;
        this.#nextRowLine = this.#counter.line = this.#ordinary!.line;
        at = this.#counter.skipBreaks(bytes, this.#ordinary!.end);
        continue;
      }
      const end = splitter.split(chunk, at, isLast, grid, rowCount, this.#counter.line);
      if (end === NEEDS_MORE) break;
      if (end - at > this.settings.max_record_bytes) throw this.tooLarge();
      const mayBeBelow = this.#footer?.mayBeBelowTable(bytes, end - at, splitter.cellCount, grid, rowCount);
      if (mayBeBelow && !this.#isRecord(chunk, at, isLast)) {
        if (rowCount === 0) return this.#scanFooter(bytes, at, this.#tableEnd!.rest);
        break;
      }
      const isOrdinary = splitter.cellCount === fields.length && this.#firstRowLine > 0;
      if (spelling !== undefined && repeats(spelling, bytes, at, end)) this.#passRepeatedHeader();
      else if (isOrdinary || this.#admitsRow(bytes, at, end, splitter.cellCount)) {
        if (rowCount === 0) this.#footer ??= this.#footerFinder(chunk, grid, splitter.delimiter);
        this.#ordinary ??= this.#ordinaryRows(splitter);
        lines[rowCount++] = this.#counter.line;
      }
      // A wider row starts a batch of its own.
      if (fields !== this.#fields) break;
      this.#counter.line += splitter.lineBreaksInside;
      this.#nextRowLine = this.#counter.line + 1;
      at = this.#counter.skipBreaks(bytes, end);
    }
    if (rowCount === 0)
      return fields === this.#fields ? { end: at } : this.#scanRows(chunk, at, isLast, header);
    if (this.#gaps.length > 0) {
      const firstRow = headerCells(chunk, grid, fields.length, this.#textEncoding);
      checkBelowGaps(this.#gaps, firstRow, { file: this.file, line: this.#header!.line });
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
        this.#counter.line,
        `it repeats the header of line ${this.#header!.line}`,
        REPEATED_HEADER_HINT,
      );
  }

  /** Judges the first row, and any whose width is not the header's. */
  #admitsRow(bytes: Buffer, start: number, end: number, cellCount: number): boolean {
    const width = this.#fields.length;
    if (cellCount < width && isBlankLine(bytes, start)) return false;
    const isFirst = this.#firstRowLine === 0;
    this.#firstRowLine ||= this.#counter.line;
    const unexpected =
      isFirst && this.#header!.delimiter === undefined
        ? tallyDelimiters(bytes, start, true, this.settings.quote)![0]
        : undefined;
    if (unexpected !== undefined) {
      const hint = `${titleHint(this.#header!.line)} If the file has one column, set delimiter.`;
      throw badLine(
        this.file,
        this.#counter.line,
        `the row has ${showByte(unexpected[0])}, but the header has no delimiter`,
        hint,
      );
    }
    if (cellCount !== width && !this.settings.flexible) {
      const problem = `the row has ${counted(cellCount, 'cell')}, but line ${this.#header!.line} has ${width}`;
      const hint = widthHint(bytes.subarray(start, end), cellCount);
      const mayBeHeader = isFirst || (cellCount > width && this.#counter.line <= MOST_NOTE_LINES);
      const error = badLine(
        this.file,
        this.#counter.line,
        problem,
        mayBeHeader ? `${hint} ${titleHint(this.#header!.line)}` : hint,
      );
      if (this.reject === undefined) throw error;
      this.reject(error, bytes.toString('utf8', start, end));
      return false;
    }
    if (cellCount > width)
      this.#fields = widened(this.#fields, cellCount, { file: this.file, line: this.#counter.line });
    return cellCount <= width;
  }
}

function widthHint(row: Buffer, cellCount: number): string {
  const hint = 'Mend the row, or set flexible: true to take rows of any width.';
  if (row.includes(Ascii.Backslash))
    return `${hint} If a backslash escapes a quote, set escape: '\\'. For text that MySQL or Postgres exported, set escape_sequences: true.`;
  return cellCount === 1 ? `${hint} If it is a note below the table, set skip_footer.` : hint;
}
