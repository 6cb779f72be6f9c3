// The raw cells of a column, read as the type that all of them were found to have.

import {
  Ascii,
  BY_VALUE,
  type CellCopier,
  type CellEncoding,
  type Cells,
  copyVerbatim,
  Numeral,
  RawCells,
  type TypeKind,
  textOf,
  type Value,
} from '@faucet/core';
import { inQuotes } from '../bytes/copiers.ts';
import { bareBounds, type UntypedCells } from '../bytes/untyped-cells.ts';
import { JSON_ENCODING } from '../formats/json/encoding.ts';

const FOUR_LOWER_CASE_BITS = 0x20202020;

const verbatim: CellCopier = (target, to, source, start, end) =>
  start === end ? BY_VALUE : copyVerbatim(target, to, source, start, end);

const quoted: CellCopier = (target, to, source, start, end) =>
  start === end ? BY_VALUE : inQuotes(target, to, copyVerbatim(target, to + 1, source, start, end));

const lowerCase: CellCopier = (target, to, source, start, end) => {
  if (start === end) return BY_VALUE;
  target.setInt32(to, source.getInt32(start) | FOUR_LOWER_CASE_BITS);
  target.setUint8(to + 4, Ascii.LowerE);
  return to + end - start;
};

/** For cells without quotes, of which an empty one is null. */
function bareEncoding(read: (text: string) => Value, json: CellCopier, text: CellCopier): CellEncoding {
  return {
    decode: (bytes, start, end) => (start === end ? null : read(bytes.toString('latin1', start, end))),
    copiers: { json, text, copyText: text },
  };
}

const NUMBER = bareEncoding((text) => new Numeral(text), verbatim, verbatim);
const MOMENT = bareEncoding((text) => text, quoted, verbatim);
const ENCODINGS: Partial<Record<TypeKind, CellEncoding>> = {
  integer: NUMBER,
  decimal: NUMBER,
  float: NUMBER,
  boolean: bareEncoding((text) => text.length === 'true'.length, lowerCase, lowerCase),
  date: MOMENT,
  timestamp: MOMENT,
  timestamptz: MOMENT,
};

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
  const encoding = ENCODINGS[kind];
  if (encoding !== undefined) return new RawCells(cells.chunk, bareBounds(cells), encoding);
  const isJsonAsText = kind === 'text' && cells.encoding.syntax.format !== 'csv';
  return isJsonAsText ? new RawCells(cells.chunk, cells.bounds, JSON_AS_TEXT) : cells;
}
