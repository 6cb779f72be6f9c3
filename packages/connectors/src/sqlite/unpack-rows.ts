// Takes apart the rows that packed-rows.ts has SQLite pack.

import { isUtf8 as isValidUtf8 } from 'node:buffer';
import { Ascii, type Chunk, type TypeKind } from '@faucet/core';
import { byteSet } from '@faucet/files/bytes/copiers.ts';
import { Kernels } from '@faucet/files/kernels/instance.ts';
import {
  BOUNDS_AT,
  COLUMNS_AT,
  MOST_TEXT_BYTES,
  OUT_AT,
  OUT_FULL_AT,
  PackedTag as Tag,
  Takes,
} from '@faucet/files/kernels/layout.ts';
import type { Arrived, ResultRows } from '@faucet/tables/sql/bulk/result-rows.ts';
import type { ResultColumn } from '@faucet/tables/sql/engine.ts';
import { StoredBlob } from './results.ts';

const TAGS = byteSet(Tag.Null, Tag.Integer, Tag.Whole, Tag.Real, Tag.Text, Tag.Blob);
const NUMBERS = Takes.Integers | Takes.Reals;
const TAKES: Partial<Record<TypeKind, number>> = {
  boolean: Takes.Booleans,
  bytes: 0,
  integer: Takes.Integers,
  text: NUMBERS | Takes.Text,
  any: NUMBERS | Takes.Text,
  json: NUMBERS | Takes.Documents,
};
const FRACTION_UNIT = 1 / Number(1n << 62n);
/** To guess how many rows a chunk has. */
const USUAL_ROW_BYTES = 64;

function integerAt(bytes: Buffer, start: number, end: number): number {
  let number = 0;
  for (let at = start; at < end; at++) number = 10 * number + bytes[at]! - Ascii.Zero;
  return number;
}

/** For one with at most 53 significant bits. Its two parts are exact as doubles, and so is their sum. */
function longIntegerAt(bytes: Buffer, start: number, end: number): number {
  if (bytes[start] === Ascii.Minus) return -longIntegerAt(bytes, start + 1, end);
  const split = Math.max(start, end - 10);
  return integerAt(bytes, start, split) * 1e10 + integerAt(bytes, split, end);
}

/** Gives the offset of the next cell. */
function unpackCell(
  arrived: Arrived,
  start: number,
  takes: number,
  isUtf8: boolean,
  rows: ResultRows,
): number {
  const { bytes } = arrived;
  let end = start;
  while (TAGS[bytes[end]!] === 0) end++;
  const tag: Tag = bytes[end]!;
  let next = end + 1;
  if (start === end) rows.null();
  else if (tag === Tag.Text || tag === Tag.Blob) {
    const size = integerAt(bytes, start, end);
    rows.count(size);
    next += isUtf8 ? size : 2 * size;
    if (tag === Tag.Text && isUtf8) {
      if (takes & Takes.Text && rows.text(arrived, end + 1, next)) return next;
      if (takes & Takes.Documents && rows.document(arrived, end + 1, next)) return next;
    }
    const stored = isUtf8
      ? bytes.subarray(end + 1, next)
      : Buffer.from(bytes.toString('latin1', end + 1, next), 'hex');
    rows.byValue(tag === Tag.Text ? stored : new StoredBlob(stored));
  } else if (tag === Tag.Integer) {
    if (takes & Takes.Integers) rows.number(arrived, start, end);
    else rows.byValue(BigInt(bytes.toString('latin1', start, end)));
  } else {
    if (tag === Tag.Whole) while (bytes[next++] !== Tag.Fraction);
    const real =
      tag === Tag.Whole
        ? longIntegerAt(bytes, start, end) + longIntegerAt(bytes, end + 1, next - 1) * FRACTION_UNIT
        : Number(bytes.toString('latin1', start, end).replace('Inf', 'Infinity'));
    if (takes & Takes.Reals) rows.double(real);
    else rows.byValue(real);
  }
  return next;
}

export function unpackRows(
  chunk: Chunk,
  columns: readonly ResultColumn[],
  isUtf8: boolean,
  rows: ResultRows,
): void {
  const { bytes, words } = chunk;
  // Each cell has ASCII on both sides, so no character spans two.
  const arrived = { bytes, words, isAllText: isValidUtf8(bytes) };
  const takes = columns.map(({ field }) => TAKES[field.type.kind] ?? NUMBERS);
  const width = takes.length;
  const suitsKernel =
    isUtf8 && arrived.isAllText && bytes.length <= Math.min(MOST_TEXT_BYTES, rows.settings.max_record_bytes);
  const kernels = suitsKernel ? Kernels.forBatch(bytes.length / USUAL_ROW_BYTES) : undefined;
  kernels?.load(chunk);
  kernels?.bytes.set(takes, COLUMNS_AT);
  for (let at = 0, column = 0; at < bytes.length; ) {
    const mostBytes = Math.min(rows.bytesLeft, OUT_FULL_AT - OUT_AT);
    const count = kernels?.call.spellPackedCells(at, bytes.length, column, width, rows.cellsLeft, mostBytes);
    if (kernels !== undefined && count) {
      const ends = kernels.ints.subarray(BOUNDS_AT / 4 + 1, BOUNDS_AT / 4 + 1 + count);
      at = kernels.ints[BOUNDS_AT / 4]!;
      rows.cells(kernels.bytes.subarray(OUT_AT, OUT_AT + ends[count - 1]!), ends);
    } else at = unpackCell(arrived, at, takes[column]!, isUtf8, rows);
    column = (column + (count || 1)) % width;
  }
}
