import { Ascii, BY_VALUE, type CellCopier, copyVerbatim, JsonReader } from '@faucet/core';
import { COPY_ESCAPES, copyEscaped } from '../../bytes/copiers.ts';
import type { UntypedEncoding } from '../../bytes/untyped-cells.ts';
import { copyPlainRun } from '../../bytes/word-search.ts';

const FOUR_ZEROS = 0x30303030;
const LOWER_CASE_BIT = 0x20;

function isNested(first: number): boolean {
  return first === Ascii.OpenBrace || first === Ascii.OpenBracket;
}

/** Copies JSON without the white space between its tokens. Escapes that have another spelling go by value. */
const json: CellCopier = (target, first, source, start, end) => {
  if (
    !isNested(source.getUint8(start)) &&
    copyPlainRun(target, first + 1, source, start + 1, end) >= end - 1
  ) {
    target.setUint8(first, source.getUint8(start));
    return first + end - start;
  }
  let to = first;
  let inString = false;
  for (let at = start; at < end; at++) {
    let byte = source.getUint8(at);
    if (byte === Ascii.Quote) {
      inString = !inString;
    } else if (byte === Ascii.Backslash) {
      target.setUint8(to++, byte);
      byte = source.getUint8(++at);
      if (byte === Ascii.LowerU || byte === Ascii.Slash) return BY_VALUE;
    } else if (byte <= Ascii.Space && !inString) {
      continue;
    }
    target.setUint8(to++, byte);
  }
  return to;
};

/** Copies the bare text of a number, a boolean, or a string with no escape. None needs one in COPY either. */
const text: CellCopier = (target, to, source, start, end) => {
  const first = source.getUint8(start);
  if (first === Ascii.Quote)
    return copyPlainRun(target, to, source, start + 1, end - 1) === end - 1 ? to + end - start - 2 : BY_VALUE;
  return first === Ascii.LowerN || isNested(first) ? BY_VALUE : copyVerbatim(target, to, source, start, end);
};

/** Copies an object or a list as it was written, which a Postgres `json` column keeps. */
const copyJson: CellCopier = (target, to, source, start, end) => {
  if (!isNested(source.getUint8(start))) return BY_VALUE;
  const copiedTo = copyEscaped(target, to, source, start, end, COPY_ESCAPES, false);
  const hasEscapes = copiedTo - to > end - start;
  return hasEscapes && mayBeRefused(source, start, end) ? BY_VALUE : copiedTo;
};

/** jsonb refuses NUL and lone surrogates, and the value's writer knows what to do about them. */
function mayBeRefused(source: DataView, start: number, end: number): boolean {
  for (let at = start; at < end; at++) {
    if (source.getUint8(at) !== Ascii.Backslash || source.getUint8(++at) !== Ascii.LowerU) continue;
    if (source.getInt32(at + 1) === FOUR_ZEROS || (source.getUint8(at + 1) | LOWER_CASE_BIT) === Ascii.LowerD)
      return true;
  }
  return false;
}

/** A raw cell that is one JSON value, which its scanner has found valid. */
export const JSON_ENCODING: UntypedEncoding = {
  syntax: { format: 'json', quote: Ascii.Quote, nulls: [Buffer.from('null')] },
  decode: (bytes, start, end) => new JsonReader(bytes, start, end).readValue(),
  copiers: { json, text, copyText: text, copyJson },
  jsonForm: { kind: 'json' },
};

/** For cells with no white space between their tokens, and no escape that has another spelling. */
export const COMPACT_JSON_ENCODING: UntypedEncoding = {
  ...JSON_ENCODING,
  copiers: { ...JSON_ENCODING.copiers, json: copyVerbatim },
  jsonForm: { kind: 'bare' },
};
