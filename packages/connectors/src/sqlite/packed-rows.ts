// Each value that crosses from libsql costs more than SQLite takes to read it. libsql also cuts text short at a NUL,
// and ends the process at a byte that is not UTF-8. So SQLite packs rows into a blob, which is taken apart here.

import { isUtf8 as isValidUtf8 } from 'node:buffer';
import { Ascii, type Chunk, type TypeKind } from '@faucet/core';
import { byteSet } from '@faucet/files/bytes/copiers.ts';
import type { ResultRows } from '@faucet/tables/sql/bulk/result-rows.ts';
import type { ResultColumn } from '@faucet/tables/sql/engine.ts';
import { StoredBlob } from './results.ts';

/** A packed cell is a number and one of these. For text and a blob, it is the count of the bytes that follow. With no number, it is null. */
enum Tag {
  Null = 0x3f,
  Integer = 0x3b,
  /** A real that is the nearest to so many millionths, as most are. That is much faster to write and read. */
  Millionths = 0x2f,
  /** A real times 2^shift, which is whole. The index of the shift follows. */
  Shifted = 0x2a,
  /** Any other real, in more digits than it needs. SQLite is slow to write those. */
  Real = 0x21,
  Text = 0x3a,
  Blob = 0x23,
}

const TAGS = byteSet(Tag.Null, Tag.Integer, Tag.Millionths, Tag.Shifted, Tag.Real, Tag.Text, Tag.Blob);
/** SQLite's functions take 127. */
const MOST_ARGUMENTS = 100;
/** Each makes a 64-bit integer of any real from 2^(52 - shift) up to 2^(63 - shift). Together they start at 2^-10. */
const SHIFTS = [62, 51, 40, 29, 18];
const SCALES = SHIFTS.map((shift) => Number(1n << BigInt(shift)));
const USUAL_CLASSES: Partial<Record<TypeKind, 'integer' | 'text'>> = {
  integer: 'integer',
  boolean: 'integer',
  text: 'text',
  json: 'text',
};
const BOOLEANS = ['false', 'true'];

const quoted = (tag: Tag): string => `'${String.fromCharCode(tag)}'`;

/** No comparison has the column alone on one side, since its collation may be one that only its own program has. */
function packedCell(c: string, isUtf8: boolean): string {
  const bytes = isUtf8 ? c : `hex(${c})`;
  const millionths = `cast(round(${c} * 1e6) as integer)`;
  const shifted = SHIFTS.map(
    (shift, index) => `when abs(${c}) < (1 << ${63 - shift}) then
      cast(${c} * (1 << ${shift}) as integer) || '${String.fromCharCode(Tag.Shifted)}${index}'`,
  );
  const inDigits = `printf('%!.20e', ${c}) || ${quoted(Tag.Real)}`;
  return `case typeof(${c})
    when 'text' then octet_length(${c}) || ${quoted(Tag.Text)} || ${bytes}
    when 'integer' then ${c} || ${quoted(Tag.Integer)}
    when 'null' then ${quoted(Tag.Null)}
    when 'real' then case
      when abs(${c}) = 0 then iif(atan2(${c}, -1) < 0, '-0', '0') || ${quoted(Tag.Real)}
      when abs(${c}) < 1e9 and ${millionths} / 1e6 - ${c} = 0 then ${millionths} || ${quoted(Tag.Millionths)}
      when abs(${c}) * 1024 < 1 then ${inDigits} ${shifted.join(' ')} else ${inDigits} end
    else octet_length(${c}) || ${quoted(Tag.Blob)} || ${bytes} end`;
}

/** Calls a function on any number of arguments, and on its own results where they are too many. */
export function nestedCall(call: (some: readonly string[]) => string, all: readonly string[]): string {
  if (all.length <= MOST_ARGUMENTS) return call(all);
  const groups = Array.from({ length: Math.ceil(all.length / MOST_ARGUMENTS) }, (_, index) =>
    call(all.slice(index * MOST_ARGUMENTS, (index + 1) * MOST_ARGUMENTS)),
  );
  return call(groups);
}

/**
 * The SQL for a row of these quoted columns. A UTF-16 database would convert the bytes, so there they go as hex.
 * A row whose cells are stored as their columns say is joined in one step, which is faster than cell by cell.
 */
export function packedRow(
  names: readonly string[],
  columns: readonly ResultColumn[],
  isUtf8: boolean,
): string {
  const joined = (parts: readonly string[]): string => nestedCall((some) => `concat(${some})`, parts);
  const cells = names.map((name) => packedCell(name, isUtf8));
  const checks: string[] = [];
  const parts = names.flatMap((c, index) => {
    const usual = USUAL_CLASSES[columns[index]!.field.type.kind];
    if (usual === undefined || !isUtf8) return cells[index]!;
    checks.push(`(typeof(${c}) = '${usual}' or ${c} is null)`);
    return usual === 'integer' ? [c, quoted(Tag.Integer)] : [`octet_length(${c})`, quoted(Tag.Text), c];
  });
  if (checks.length === 0) return joined(cells);
  const isUsual = nestedCall((some) => `(${some.join(' and ')})`, checks);
  return `iif(${isUsual}, ${joined(parts)}, ${joined(cells)})`;
}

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

export function unpackRows(
  chunk: Chunk,
  columns: readonly ResultColumn[],
  isUtf8: boolean,
  rows: ResultRows,
): void {
  const { bytes, words } = chunk;
  // Each cell has ASCII on both sides, so no character spans two.
  const arrived = { bytes, words, isAllText: isValidUtf8(bytes) };
  const kinds = columns.map(({ field }) => field.type.kind);
  for (let at = 0, column = 0; at < bytes.length; column = column + 1 === kinds.length ? 0 : column + 1) {
    const kind = kinds[column]!;
    const start = at;
    while (TAGS[bytes[at]!] === 0) at++;
    const end = at++;
    const tag: Tag = bytes[end]!;
    const takesReals = kind !== 'boolean' && kind !== 'bytes' && kind !== 'integer';
    if (start === end) rows.null();
    else if (tag === Tag.Text || tag === Tag.Blob) {
      const size = integerAt(bytes, start, end);
      rows.count(size);
      at += isUtf8 ? size : 2 * size;
      if (tag === Tag.Text && isUtf8) {
        if ((kind === 'text' || kind === 'any') && rows.text(arrived, end + 1, at)) continue;
        if (kind === 'json' && rows.document(arrived, end + 1, at)) continue;
      }
      const stored = isUtf8
        ? bytes.subarray(end + 1, at)
        : Buffer.from(bytes.toString('latin1', end + 1, at), 'hex');
      rows.byValue(tag === Tag.Text ? stored : new StoredBlob(stored));
    } else if (tag === Tag.Integer) {
      const boolean =
        kind === 'boolean' && end - start === 1 ? BOOLEANS[bytes[start]! - Ascii.Zero] : undefined;
      if (takesReals || kind === 'integer') rows.number(arrived, start, end);
      else if (boolean !== undefined) rows.spelt(boolean);
      else rows.byValue(BigInt(bytes.toString('latin1', start, end)));
    } else if (tag === Tag.Millionths) {
      const count = longIntegerAt(bytes, start, end);
      if (takesReals) rows.millionths(count);
      else rows.byValue(count / 1e6);
    } else {
      const real =
        tag === Tag.Shifted
          ? longIntegerAt(bytes, start, end) / SCALES[bytes[at++]! - Ascii.Zero]!
          : Number(bytes.toString('latin1', start, end).replace('Inf', 'Infinity'));
      if (takesReals) rows.double(real);
      else rows.byValue(real);
    }
  }
}
