import { FaucetError, quoted } from '@faucet/core';
import { filledIn, headerIndex, isValueLike, type Line } from '../../table-edges.ts';
import type { Merge } from './merges.ts';
import { type Row, textsOf } from './sheet-rows.ts';

export interface Header {
  /** By column; '' where one has no name. */
  readonly names: readonly string[];
  /** Its first row's number, and its last. */
  readonly top: number;
  readonly bottom: number;
}

export function badRow(place: string, row: number, problem: string, hint: string): FaucetError {
  return new FaucetError('BAD_INPUT', `${place} row ${row}: ${problem}`, { hint });
}

/** Finds the header among a sheet's first rows. With `isChosen` it is the first of them, whatever it looks like. */
export function findHeader(
  place: string,
  rows: readonly Row[],
  merges: ReadonlyMap<number, readonly Merge[]>,
  isChosen: boolean,
): Header {
  const lines: Line[] = [];
  const rowOfLine: number[] = [];
  for (const [index, row] of rows.entries()) {
    if (index > 0 && row.number > rows[index - 1]!.number + 1) lines.push([]);
    // A sheet has no delimiters to count, so each line is as if padded.
    rowOfLine[lines.push([...spread(row, merges), '']) - 1] = index;
  }
  const index = isChosen ? 0 : rowOfLine[headerIndex(lines)]!;
  const [row, next] = [rows[index]!, rows[index + 1]];
  const below = next === undefined ? [] : textsOf(next);
  const hasTwoRows =
    next?.number === row.number + 1 && isUpperRow(merges.get(row.number) ?? [], textsOf(row), below);
  const names = hasTwoRows ? joined(spread(row, merges), below) : textsOf(row);

  const cure = `If another row has the names, set skip_rows to the number of rows above it. If this one has, set skip_rows: ${row.number - 1}.`;
  const first = names.findIndex((name) => name !== '');
  const unnamed = below.flatMap((text, column) => (text !== '' && !names[column] ? [column] : []));
  // One unnamed column at either end is an index, or remarks.
  const isRagged = unnamed.length > 1 || unnamed.some((column) => column > first && column < names.length);
  const isLone = filledIn(names).length === 1 && unnamed.some((column) => column > first);
  if (!isChosen && (isRagged || isLone))
    throw badRow(
      place,
      row.number,
      'the row may be a title or half of a header, for columns below it have no name',
      cure,
    );
  const twice = names.find((name, column) => name !== '' && names.indexOf(name) < column);
  if (twice !== undefined) {
    const hint = `Rename one in the sheet, or set has_headers: false and skip_rows: ${row.number} to number the columns.`;
    throw badRow(place, row.number, `the header has ${quoted(twice)} twice`, hint);
  }
  return { names, top: row.number, bottom: hasTwoRows ? next.number : row.number };
}

/** With each heading in all the columns that it is merged across. A title stays one cell. */
function spread(row: Row, merges: ReadonlyMap<number, readonly Merge[]>): string[] {
  const texts = textsOf(row);
  if (filledIn(texts).length < 2) return texts;
  for (const { left, right } of merges.get(row.number) ?? [])
    for (let column = left + 1; column <= right; column++) texts[column] = texts[left] ?? '';
  return Array.from(texts, (text) => text ?? '');
}

/** Whether a row has headings that are merged over columns whose own names are in the next. */
function isUpperRow(merges: readonly Merge[], texts: Line, below: Line): boolean {
  const spans = merges.some(({ left, right }) => filledIn(below.slice(left, right + 1)).length > 1);
  if (!spans || filledIn(texts).length < 2) return false;
  return merges.some(({ top, bottom }) => bottom > top) || !below.some(isValueLike);
}

function joined(upper: Line, lower: Line): string[] {
  return Array.from({ length: Math.max(upper.length, lower.length) }, (_, column) =>
    [...new Set(filledIn([upper[column] ?? '', lower[column] ?? '']))].join(' '),
  );
}
