// What inference needs to know of a format's raw cells.

import { ABSENT, type CellEncoding, type Column, type FieldType, RawCells } from '@faucet/core';

export interface CellSyntax {
  /** In CSV everything is text. In JSON and in a sheet, a quoted cell is text because its author said so. */
  readonly format: 'csv' | 'json' | 'sheet';
  readonly quote: number;
  /** The unquoted cells that mean null. */
  readonly nulls: readonly Buffer[];
}

export interface UntypedEncoding extends CellEncoding {
  readonly syntax: CellSyntax;
}

export type UntypedCells = RawCells & { readonly encoding: UntypedEncoding };

/** The type of a CSV column with no name in the header. With no value either, it is no part of the table. */
export const UNNAMED_TEXT: FieldType = { kind: 'text' };

export function untypedCellsOf({ field, cells }: Column): UntypedCells | undefined {
  const isUntyped = field.type.kind === 'text' || field.type.kind === 'any';
  return isUntyped && cells instanceof RawCells && 'syntax' in cells.encoding
    ? (cells as UntypedCells)
    : undefined;
}

/** The cells' bounds without their quotes, and with no bytes for a null. */
export function bareBounds({ bounds, chunk: { bytes }, encoding }: UntypedCells): Int32Array {
  const { quote } = encoding.syntax;
  const nulls = encoding.syntax.nulls.filter(({ length }) => length > 0);
  let bare = bounds;
  for (let at = 0; at < bounds.length; at += 2) {
    const start = bounds[at]!;
    const end = bounds[at + 1]!;
    if (start === ABSENT || start === end) continue;
    const isQuoted = bytes[start] === quote && bytes[end - 1] === quote && end - start > 1;
    if (!isQuoted && (nulls.length === 0 || !isAmong(nulls, bytes, start, end))) continue;
    if (bare === bounds) bare = bounds.slice();
    bare[at] = isQuoted ? start + 1 : end;
    bare[at + 1] = isQuoted ? end - 1 : end;
  }
  return bare;
}

export function isAmong(words: readonly Buffer[], bytes: Buffer, start: number, end: number): boolean {
  for (let index = 0; index < words.length; index++) {
    const word = words[index]!;
    if (word.length !== end - start) continue;
    let same = 0;
    while (same < word.length && word[same] === bytes[start + same]) same++;
    if (same === word.length) return true;
  }
  return false;
}
