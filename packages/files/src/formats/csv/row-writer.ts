import {
  Ascii,
  type ByteWriter,
  type Column,
  type RowPlaces,
  rowError,
  type TypeKind,
  textOf,
} from '@faucet/core';
import { ColumnWriter, sparseRows } from '../../bytes/column-writer.ts';
import { byteSet } from '../../bytes/copiers.ts';
import { isFormula, MAY_START_FORMULA } from './formulas.ts';

const APOSTROPHE = 0x27;
/** A Buffer's own takes longer to check its arguments than to fill a row. */
const fillBytes = Uint8Array.prototype.fill;
const FREE_TEXT: readonly TypeKind[] = ['text', 'any', 'json'];

export interface CsvStyle {
  readonly delimiter: number;
  readonly escapeFormulas: boolean;
}

/** Writes CSV rows: null and absent as nothing, the empty string as `""`, quotes only where needed. */
export class CsvRowWriter {
  readonly #needsQuotes: Uint8Array;
  /** Set while a cell is written: only the value's writer sees the difference from an empty string. */
  #wasNull = false;
  /** How many cells got an apostrophe before them. */
  formulasEscaped = 0;

  constructor(private readonly style: CsvStyle) {
    this.#needsQuotes = byteSet(style.delimiter, Ascii.Quote, Ascii.LineFeed, Ascii.Return);
  }

  /** A column may be undefined: its cells are then empty. */
  writeRows(out: ByteWriter, columns: readonly (Column | undefined)[], places: RowPlaces): void {
    const writers = columns.map((column) => column && this.#writerFor(column, places));
    // Numbers, times and base64 may start with a sign too, and must stay as they are.
    const mayBeFormula = columns.map(
      (column) =>
        this.style.escapeFormulas && column !== undefined && FREE_TEXT.includes(column.field.type.kind),
    );
    const rowCount = places.numbers.length;
    const columnsByRow = sparseRows(columns, rowCount);
    const everyColumn = columnsByRow === undefined ? [...columns.keys()] : [];
    let escaped = 0;
    for (let row = 0; row < rowCount; row++) {
      const rowStart = out.length;
      const own = columnsByRow?.[row] ?? everyColumn;
      let previous = 0;
      for (let at = 0; at < own.length; at++) {
        const index = own[at]!;
        this.#writeDelimiters(out, index - previous);
        previous = index;
        const start = out.length;
        this.#wasNull = false;
        if (!writers[index]?.write(out, row) || this.#wasNull) continue;
        if (MAY_START_FORMULA[out.bytes[start]!] === 1 && mayBeFormula[index] && escapeFormula(out, start))
          escaped++;
        this.#quoteIfNeeded(out, start);
      }
      this.#writeDelimiters(out, columns.length - 1 - previous);
      // Readers skip a blank line, which would lose the row.
      if (out.length === rowStart) out.text('""');
      out.byte(Ascii.LineFeed);
    }
    this.formulasEscaped += escaped;
  }

  #writeDelimiters(out: ByteWriter, count: number): void {
    if (count === 1) out.byte(this.style.delimiter);
    if (count <= 1) return;
    out.reserve(count);
    fillBytes.call(out.bytes, this.style.delimiter, out.length, out.length + count);
    out.length += count;
  }

  #writerFor({ field, cells }: Column, places: RowPlaces): ColumnWriter {
    return new ColumnWriter(cells, 'text', (out, value, row) => {
      this.#wasNull = value === null;
      if (value === null) return;
      const text = textOf(value);
      if (!text.isWellFormed()) {
        throw rowError('VALUE_REJECTED', {
          places,
          row,
          column: field.name,
          problem: 'UTF-8 cannot hold half of a surrogate pair',
          value,
        });
      }
      out.text(text);
    });
  }

  /** Quotes, in place, the cell that runs from `start` to the end of the output. */
  #quoteIfNeeded(out: ByteWriter, start: number): void {
    const end = out.length;
    let at = start;
    while (at < end && this.#needsQuotes[out.bytes[at]!] === 0) at++;
    if (at === end && end > start) return;
    let added = 2;
    for (; at < end; at++) if (out.bytes[at] === Ascii.Quote) added++;
    out.reserve(added);
    const { bytes } = out;
    out.length = end + added;
    let to = out.length;
    bytes[--to] = Ascii.Quote;
    for (let from = end - 1; from >= start; from--) {
      const byte = bytes[from]!;
      bytes[--to] = byte;
      if (byte === Ascii.Quote) bytes[--to] = byte;
    }
    bytes[start] = Ascii.Quote;
  }
}

/** Puts an apostrophe before the cell that runs from `start` to the end of the output, if it is a formula. */
function escapeFormula(out: ByteWriter, start: number): boolean {
  if (!isFormula(out.bytes, start, out.length)) return false;
  out.reserve(1);
  out.bytes.copyWithin(start + 1, start, out.length++);
  out.bytes[start] = APOSTROPHE;
  return true;
}
