// Each value that crosses from libsql costs more than SQLite takes to read it. libsql also cuts text short at a NUL,
// and ends the process at a byte that is not UTF-8. So SQLite packs rows into a blob, which unpack-rows.ts takes apart.

import type { TypeKind } from '@faucet/core';
import { PackedTag as Tag } from '@faucet/files/kernels/layout.ts';
import type { ResultColumn } from '@faucet/tables/sql/engine.ts';

/** SQLite's functions take 127. */
const MOST_ARGUMENTS = 100;
/** From the least of these, a real's last bit is 2^-62 or more. Up to the most, its whole part is a safe integer. */
const [LEAST_SPLIT, MOST_SPLIT] = ['(1.0 / 1024)', '9e15'];
const USUAL_CLASSES: Partial<Record<TypeKind, 'integer' | 'text'>> = {
  integer: 'integer',
  boolean: 'integer',
  text: 'text',
  json: 'text',
};

const quoted = (tag: Tag): string => `'${String.fromCharCode(tag)}'`;

/** For comparing a column's value as it is stored. Its own collation may be one that only its own program has. */
const asStored = (c: string): string => `+${c} collate binary`;

/** The part of a CASE for the numbers that `Tag.Whole` spells. Comparing is much quicker than a call, even of `typeof`. */
function whenSplit(c: string): string {
  const whole = `cast(${c} as integer)`;
  const split = `${whole} || ${quoted(Tag.Whole)} || cast((${c} - ${whole}) * (1 << 62) as integer) || ${quoted(Tag.Fraction)}`;
  return `when ${asStored(c)} between ${LEAST_SPLIT} and ${MOST_SPLIT}
    or ${asStored(c)} between -${MOST_SPLIT} and -${LEAST_SPLIT} then ${split}`;
}

function packedCell(c: string, isUtf8: boolean): string {
  const bytes = isUtf8 ? c : `hex(${c})`;
  const zero = `0 || ${quoted(Tag.Whole)} || 0 || ${quoted(Tag.Fraction)}`;
  return `case typeof(${c})
    when 'text' then octet_length(${c}) || ${quoted(Tag.Text)} || ${bytes}
    when 'integer' then ${c} || ${quoted(Tag.Integer)}
    when 'null' then ${quoted(Tag.Null)}
    when 'real' then case ${whenSplit(c)}
      when ${asStored(c)} = 0 then iif(atan2(${c}, -1) < 0, '-0' || ${quoted(Tag.Real)}, ${zero})
      else printf('%!.20e', ${c}) || ${quoted(Tag.Real)} end
    else octet_length(${c}) || ${quoted(Tag.Blob)} || ${bytes} end`;
}

/** Calls a function on any number of arguments, and on its own results where they are too many. */
function nestedCall(call: (some: readonly string[]) => string, all: readonly string[]): string {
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
  const cells = names.map((c, index) => {
    const cell = packedCell(c, isUtf8);
    if (!['float', 'decimal'].includes(columns[index]!.field.type.kind)) return cell;
    return `case when ${c} is null then ${quoted(Tag.Null)} ${whenSplit(c)} else ${cell} end`;
  });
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

/** The SQL for the bytes of a row's texts and blobs. The length of a number would be that of its text, which is slow to make. */
export function rowSize(names: readonly string[], columns: readonly ResultColumn[]): string {
  const sizes = names.map((c, index) => {
    const { kind } = columns[index]!.field.type;
    if (['text', 'json', 'bytes'].includes(kind)) return `ifnull(octet_length(${c}), 0)`;
    // Every text and blob sorts after every number. Unlike a comparison, `typeof` does not read a long one.
    const isSized = kind === 'any' ? `typeof(${c}) in ('text', 'blob')` : `${asStored(c)} >= ''`;
    return `iif(${isSized}, octet_length(${c}), 0)`;
  });
  return nestedCall((some) => `(${some.join(' + ')})`, sizes);
}
