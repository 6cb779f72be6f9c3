import { Ascii, type ByteWriter, WORD_SLACK } from '@faucet/core';
import { COPY_ESCAPES, copyEscaped } from '@faucet/files/bytes/copiers.ts';
import { copyPlainRun } from '@faucet/files/bytes/word-search.ts';
import type { BulkColumn } from '@faucet/tables/sql/bulk/bulk-column.ts';
import type { Stored, TableColumn, TableColumns } from '@faucet/tables/sql/engine.ts';
import { quoteName } from '@faucet/tables/sql/quoting.ts';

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

/** For the types that would read the text of a cell as something else: `5` as the bits of a character, `0` as 2000. */
function conversionOf({ type }: TableColumn): ((variable: string) => string) | undefined {
  if (type.kind === 'bytes') return (variable) => `unhex(${variable})`;
  return /^(bit|year)/.test(type.sql) ? (variable) => `cast(${variable} as unsigned)` : undefined;
}

function statementFor(table: string, columns: readonly BulkColumn[]): string {
  const assignments: string[] = [];
  const targets = columns.map(({ column }, index) => {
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

/**
 * Undefined where a NOT NULL column gets no value. MySQL's LOAD DATA may then store a zero with no warning, and for
 * rows that it numbers it reserves too many numbers, which leaves gaps.
 */
export function loadDataOf(
  table: string,
  all: TableColumns,
  columns: readonly BulkColumn[],
  rowCount: number,
  out: ByteWriter,
): { sql: string; data: Buffer } | undefined {
  const given = new Set(columns.map(({ column }) => column.name));
  for (const column of all.values() as Iterable<TableColumn>)
    if (!given.has(column.name) && (column.isCounter || (refusesNull(column) && !column.hasDefault)))
      return undefined;
  const mayNeedEscapes = columns.map(({ column }) => ['text', 'json'].includes(column.type.kind));
  out.length = 0;
  for (let row = 0; row < rowCount; row++) {
    const rowStart = out.length;
    for (let index = 0; index < columns.length; index++) {
      const cells = columns[index]!;
      const start = out.length;
      const value = cells.copy(out, row) ? undefined : cells.stored(row);
      if (value === null) {
        if (refusesNull(cells.column)) return undefined;
        out.text('\\N');
      } else {
        if (value !== undefined) out.text(textOf(value));
        if (mayNeedEscapes[index]) escapeFrom(out, start);
      }
      out.byte(index + 1 < columns.length ? Ascii.Tab : Ascii.LineFeed);
    }
    if (out.length - rowStart > MOST_BYTES_IN_ROW) return undefined;
  }
  return { sql: statementFor(table, columns), data: Buffer.from(out.drain()) };
}
