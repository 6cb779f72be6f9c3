// Raw cells that are a typed value's own spelling, with no quotes.

import {
  Ascii,
  BY_VALUE,
  type CellCopier,
  type CellEncoding,
  copyVerbatim,
  Numeral,
  type TypeKind,
  type Value,
} from '@faucet/core';
import { inQuotes } from './copiers.ts';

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
    jsonForm:
      json === lowerCase ? undefined : { kind: json === quoted ? 'string' : 'bare', nullLengths: [0] },
  };
}

export const BARE_NUMBER = bareEncoding((text) => new Numeral(text), verbatim, verbatim);
/** For ASCII text that no format escapes, such as a date or a digest. */
export const BARE_TEXT = bareEncoding((text) => text, quoted, verbatim);
export const BARE_ENCODINGS: Partial<Record<TypeKind, CellEncoding>> = {
  integer: BARE_NUMBER,
  decimal: BARE_NUMBER,
  float: BARE_NUMBER,
  boolean: bareEncoding((text) => text.length === 'true'.length, lowerCase, lowerCase),
  date: BARE_TEXT,
  timestamp: BARE_TEXT,
  timestamptz: BARE_TEXT,
};
