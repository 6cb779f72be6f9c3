// The raw cells of a column, read as the type that all of them were found to have.

import {
  Ascii,
  BY_VALUE,
  type CellEncoding,
  type Cells,
  RawCells,
  type TypeKind,
  textOf,
} from '@faucet/core';
import { BARE_ENCODINGS } from '../bytes/bare-cells.ts';
import { bareBounds, type UntypedCells } from '../bytes/untyped-cells.ts';
import { JSON_ENCODING } from '../formats/json/encoding.ts';

/** For a number among text, as in a sheet's column of codes. */
const JSON_AS_TEXT: CellEncoding = {
  decode(bytes, start, end) {
    const value = JSON_ENCODING.decode(bytes, start, end);
    return value === null ? null : textOf(value);
  },
  copiers: {
    json: (target, to, source, start, end) =>
      source.getUint8(start) === Ascii.Quote
        ? JSON_ENCODING.copiers.json!(target, to, source, start, end)
        : BY_VALUE,
    text: JSON_ENCODING.copiers.text,
    // Whether empty text is NULL depends on the table's column.
    copyText: (target, to, source, start, end) =>
      end - start === 2 ? BY_VALUE : JSON_ENCODING.copiers.copyText!(target, to, source, start, end),
  },
};

export function typedCells(cells: UntypedCells, kind: TypeKind): Cells {
  const encoding = BARE_ENCODINGS[kind];
  if (encoding !== undefined) return new RawCells(cells.chunk, bareBounds(cells), encoding);
  const isJsonAsText = kind === 'text' && cells.encoding.syntax.format !== 'csv';
  return isJsonAsText ? new RawCells(cells.chunk, cells.bounds, JSON_AS_TEXT) : cells;
}
