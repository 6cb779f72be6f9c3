import { ABSENT, Ascii, type Chunk, quoted } from '@faucet/core';
import type { CellGrid } from '../../../bytes/cell-grid.ts';
import { badLine } from '../../../bytes/file-errors.ts';
import { ENCODING_HINT } from '../../../bytes/text-encoding.ts';
import type { UntypedEncoding } from '../../../bytes/untyped-cells.ts';
import { COMMON_DELIMITERS, showByte } from '../cells/dialect.ts';

export interface HeaderPlace {
  readonly file: string;
  readonly line: number;
}

export function titleHint(line: number): string {
  return `If line ${line} is a title and not the header, set skip_rows to the number of lines above the header.`;
}

export function unnamedColumn(index: number): string {
  return `column_${index}`;
}

/** The common delimiters that a record has outside quotes, most frequent first; undefined if it is unfinished. */
export function tallyDelimiters(
  bytes: Buffer,
  start: number,
  isLast: boolean,
  quote: number,
): [number, number][] | undefined {
  const counts = new Map<number, number>();
  let isQuoted = false;
  let mayOpenQuote = true;
  let at = start;
  for (; at < bytes.length; at++) {
    const byte = bytes[at]!;
    if (byte === quote && (isQuoted || mayOpenQuote)) {
      isQuoted = !isQuoted;
      mayOpenQuote = true;
    } else if (!isQuoted) {
      if (byte === Ascii.LineFeed || byte === Ascii.Return) break;
      mayOpenQuote = COMMON_DELIMITERS.includes(byte);
      if (mayOpenQuote) counts.set(byte, (counts.get(byte) ?? 0) + 1);
    }
  }
  return at === bytes.length && !isLast ? undefined : [...counts].sort((a, b) => b[1] - a[1]);
}

/** The delimiter that a header's tally points to, if it has any. */
export function chooseDelimiter(
  tally: readonly [number, number][],
  { file, line }: HeaderPlace,
): number | undefined {
  const [first, second] = tally;
  if (first === undefined || first[1] !== second?.[1]) return first?.[0];
  const problem = `both ${showByte(first[0])} and ${showByte(second[0])} could be the delimiter`;
  throw badLine(file, line, problem, 'Set delimiter.');
}

export function columnNames(
  cells: readonly string[],
  { file, line }: HeaderPlace,
  isChosen = false,
): string[] {
  if (cells.some((cell) => cell.includes('\0'))) {
    throw badLine(
      file,
      line,
      'the header has NUL bytes, as UTF-16 without a byte order mark does',
      ENCODING_HINT,
    );
  }
  // Spreadsheets pad a title with delimiters to the width of the table.
  if (!isChosen && cells.length > 1 && cells.slice(1).every((cell) => cell === '')) {
    throw badLine(
      file,
      line,
      `${cells[0] === '' ? 'no column' : 'only the first column'} has a name`,
      titleHint(line),
    );
  }
  const names = new Set<string>();
  for (const [index, cell] of cells.entries()) {
    const name = cell === '' ? unnamedColumn(index) : cell;
    if (names.has(name)) {
      const hint = `Rename one in the file, or set has_headers: false and skip_rows: ${line} to number the columns.`;
      throw badLine(file, line, `the header has ${quoted(name)} twice`, hint);
    }
    names.add(name);
  }
  return [...names];
}

export interface HeaderCell {
  readonly text: string;
  readonly isQuoted: boolean;
}

/** The cells of the grid's first row. */
export function headerCells(
  { bytes }: Chunk,
  grid: CellGrid,
  count: number,
  { decode, syntax: { quote } }: UntypedEncoding,
): HeaderCell[] {
  return Array.from({ length: count }, (_, index) => {
    const start = grid.bounds[index * grid.stride]!;
    if (start === ABSENT) return { text: '', isQuoted: false };
    const text = decode(bytes, start, grid.bounds[index * grid.stride + 1]!)?.toString() ?? '';
    return { text, isQuoted: bytes[start] === quote };
  });
}

/** What suggests that a header, though valid, is not being read as its author meant. */
export function headerDoubt(cells: readonly HeaderCell[], line: number): string | undefined {
  const bare = cells.filter(({ isQuoted }) => !isQuoted).map(({ text }) => text);
  const other = COMMON_DELIMITERS.find(
    (byte) => cells.length === 1 && bare[0]?.includes(String.fromCharCode(byte)),
  );
  if (other !== undefined)
    return `the header is read as one column, but has ${showByte(other)} in it. Check delimiter.`;
  const padded = bare.find((text) => /^[ \t]|[ \t]$/.test(text));
  if (padded !== undefined) {
    return `the column name ${quoted(padded)} keeps its spaces. Set trim: true to drop the spaces around cells.`;
  }
  const [gap] = gapsIn(cells);
  return gap === undefined
    ? undefined
    : `a column has no name, so it is called ${unnamedColumn(gap)}. ${titleHint(line)}`;
}

/** The unnamed columns between named ones. An unnamed first one is an index, and last ones come from trailing delimiters. */
export function gapsIn(cells: readonly HeaderCell[]): number[] {
  const lastNamed = cells.findLastIndex(({ text }) => text !== '');
  return cells.flatMap(({ text }, index) => (text === '' && index > 0 && index < lastNamed ? [index] : []));
}

/** A heading that spans columns leaves gaps above their names, which would be loaded as a record. A spacer has nothing below it. */
export function checkBelowGaps(
  gaps: readonly number[],
  firstRow: readonly HeaderCell[],
  { file, line }: HeaderPlace,
): void {
  const filled = gaps.find((index) => firstRow[index]!.text.trim() !== '');
  if (filled === undefined) return;
  throw badLine(
    file,
    line,
    `column ${filled + 1} has no name but has a cell below it, as in a header of two rows`,
    `If the next line has the names, set skip_rows: ${line}. If it is a record, set skip_rows: 0.`,
  );
}
