import { Ascii, type ByteWriter, WORD_SLACK } from '@faucet/core';
import { COPY_ESCAPES, copyEscaped } from '@faucet/files/bytes/copiers.ts';
import { COPY_NULL, unescapeCopyText } from '@faucet/files/bytes/copy-text.ts';
import { copyPlainRun } from '@faucet/files/bytes/word-search.ts';
import type { Kernels } from '@faucet/files/kernels/instance.ts';
import { COLUMNS_AT, ColumnLayout, OUT_AT, Plain, RuleLayout } from '@faucet/files/kernels/layout.ts';
import { kernelsWith } from '@faucet/files/kernels/raw-columns.ts';
import type { BulkColumn } from '@faucet/tables/sql/bulk/bulk-column.ts';
import type { Stored, TableColumn, TableColumns } from '@faucet/tables/sql/engine.ts';
import { quoteName } from '@faucet/tables/sql/quoting.ts';
import type { EncodedColumn } from '@faucet/tables/write/fit-values.ts';

/** A larger row goes by INSERT, where the server's max_allowed_packet judges it. */
const MOST_BYTES_IN_ROW = 512 * 1024;
/** In hex, as a backslash in a string depends on the sql_mode. The file's name means nothing. */
const FORMAT = `character set utf8mb4 fields terminated by x'09' escaped by x'5c' lines terminated by x'0a'`;

/** The letter that follows a backslash, for each byte that needs one. */
const ESCAPES = COPY_ESCAPES.map((letter, byte) => (byte === 0 ? Ascii.Zero : letter));

/** Escapes what was written from `start` on. */
function escapeFrom(out: ByteWriter, start: number): void {
  const end = out.length;
  const first = copyPlainRun(out.words, start, out.words, start, end);
  if (first === end) return;
  // The rest moves so far on that its escaped form cannot catch up with it.
  const moved = end + WORD_SLACK;
  out.reserve(end - first + WORD_SLACK);
  out.bytes.copyWithin(moved, first, end);
  out.length = copyEscaped(out.words, first, out.words, moved, moved + end - first, ESCAPES, false);
}

function textOf(value: NonNullable<Stored>): string {
  if (typeof value !== 'object') return String(value);
  return 'digits' in value ? value.digits : value.toString('hex');
}

/** Undoes `textOf` and the escapes. */
function storedIn(cell: string, { type: { kind } }: TableColumn): Stored {
  if (cell === COPY_NULL) return null;
  if (kind === 'bytes') return Buffer.from(cell, 'hex');
  if (kind === 'float') return Number(cell);
  if (kind === 'integer' || kind === 'decimal' || kind === 'boolean') return { digits: cell };
  return cell.replace(/\\./g, (pair) => (pair === '\\0' ? '\0' : unescapeCopyText(pair)));
}

export function decodeLines(lines: Buffer, columns: readonly TableColumn[]): EncodedColumn<Stored>[] {
  const rows = lines
    .toString('utf8', 0, lines.length - 1)
    .split('\n')
    .map((line) => line.split('\t'));
  return columns.map((column, index) => ({
    column,
    values: rows.map((cells) => storedIn(cells[index]!, column)),
  }));
}

/** For the types that would read the text of a cell as something else: `5` as the bits of a character, `0` as 2000. */
function conversionOf({ type }: TableColumn): ((variable: string) => string) | undefined {
  if (type.kind === 'bytes') return (variable) => `unhex(${variable})`;
  return /^(bit|year)/.test(type.sql) ? (variable) => `cast(${variable} as unsigned)` : undefined;
}

export function loadDataStatement(table: string, columns: readonly TableColumn[]): string {
  const assignments: string[] = [];
  const targets = columns.map((column, index) => {
    const convert = conversionOf(column);
    if (convert === undefined) return quoteName(column.name);
    assignments.push(`${quoteName(column.name)} = ${convert(`@faucet_${index}`)}`);
    return `@faucet_${index}`;
  });
  const set = assignments.length > 0 ? ` set ${assignments.join(', ')}` : '';
  return `load data local infile 'faucet' into table ${table} ${FORMAT} (${targets.join(', ')})${set}`;
}

const refusesNull = ({ isRequired, isInKey, isCounter }: TableColumn): boolean =>
  Boolean(isRequired || isInKey || isCounter);

function kernelsFor(columns: readonly BulkColumn[], rowCount: number): Kernels | undefined {
  const kernels = kernelsWith(
    columns.map(({ cells }) => cells),
    rowCount,
  );
  if (kernels === undefined) return undefined;
  for (const [index, { column, isFromText }] of columns.entries()) {
    const rule = column.type.plain?.rule ?? { kind: Plain.None };
    const at = COLUMNS_AT + columns.length * ColumnLayout.Size + index * RuleLayout.Size;
    const set = (word: RuleLayout, value: number | boolean = 0): void =>
      kernels.words.setInt32(at + word, Number(value), true);
    kernels.words.setFloat64(at + RuleLayout.Most, rule.most ?? 0, true);
    set(RuleLayout.Kind, rule.kind);
    set(RuleLayout.Scale, rule.scale);
    set(RuleLayout.IsUnsigned, rule.isUnsigned);
    set(RuleLayout.DropsEndSpaces, rule.dropsEndSpaces);
    set(RuleLayout.FirstLacked, rule.firstLacked);
    set(RuleLayout.TakesNull, !refusesNull(column));
    set(RuleLayout.IsFromText, isFromText);
  }
  return kernels;
}

/** False for a null that the column refuses. */
function writeCell(out: ByteWriter, cells: BulkColumn, row: number): boolean {
  const start = out.length;
  const value = cells.copy(out, row) ? undefined : cells.stored(row);
  if (value === null) {
    out.text(COPY_NULL);
    return !refusesNull(cells.column);
  }
  if (value !== undefined) out.text(textOf(value));
  const { kind } = cells.column.type;
  if (kind === 'text' || kind === 'json') escapeFrom(out, start);
  return true;
}

/** A line feed within a cell is escaped, so each one ends a row. */
function hasLongRow(data: Buffer): boolean {
  for (let start = 0; data.length - start > MOST_BYTES_IN_ROW; ) {
    const end = data.lastIndexOf(Ascii.LineFeed, start + MOST_BYTES_IN_ROW - 1);
    if (end < start) return true;
    start = end + 1;
  }
  return false;
}

/**
 * Undefined where a NOT NULL column gets no value. MySQL's LOAD DATA may then store a zero with no warning, and for
 * rows that it numbers it reserves too many numbers, which leaves gaps.
 */
export function linesOf(
  all: TableColumns,
  columns: readonly BulkColumn[],
  rowCount: number,
  out: ByteWriter,
): Buffer | undefined {
  const given = new Set(columns.map(({ column }) => column.name));
  for (const column of all.values() as Iterable<TableColumn>)
    if (!given.has(column.name) && (column.isCounter || (refusesNull(column) && !column.hasDefault)))
      return undefined;
  const width = columns.length;
  const kernels = kernelsFor(columns, rowCount);
  out.length = 0;
  for (let cell = 0; cell < width * rowCount; cell++) {
    if (kernels !== undefined) {
      cell = kernels.call.writeLoadData(width, rowCount, cell);
      const end = kernels.call.loadDataEnd();
      out.reserve(end - OUT_AT);
      out.length += kernels.bytes.copy(out.bytes, out.length, OUT_AT, end);
      if (cell === width * rowCount) break;
    }
    const index = cell % width;
    if (!writeCell(out, columns[index]!, (cell - index) / width)) return undefined;
    out.byte(index + 1 < width ? Ascii.Tab : Ascii.LineFeed);
  }
  const data = out.drain();
  return hasLongRow(data) ? undefined : Buffer.from(data);
}
