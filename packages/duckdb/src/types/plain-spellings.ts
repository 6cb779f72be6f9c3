// Checks on a raw cell's bytes. Each passes only everyday spellings that DuckDB casts to the value of `textForColumn`.
import { Ascii, type FieldType, isDigit } from '@faucet/core';
import { SAFE_DIGITS } from '@faucet/core/fit/number-fit.ts';
import type { CopyCheck } from '@faucet/files/bytes/column-writer.ts';
import { afterDigits, afterFraction, pairAt } from '@faucet/files/bytes/digits.ts';
import type { DuckType } from './type.ts';

const DATE_LENGTH = '2000-01-01'.length;
const SECONDS_END = '2000-01-01T00:00:00'.length;
const DAYS_IN_MONTH = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
const TRUE_WORD = Buffer.from('true').readInt32LE();
const FALS_WORD = Buffer.from('fals').readInt32LE();
const UUID_DASHES = [8, 13, 18, 23];
const UUID_LENGTH = 36;
const BACKSLASHES = 0x5c5c5c5c;
const LOWER_CASE_BIT = 0x20;

function numberCheck(wholeDigits: number, scale: number, isSigned: boolean, mostBytes = 100): CopyCheck {
  return (words, start, end) => {
    const first = isSigned && words.getUint8(start) === Ascii.Minus ? start + 1 : start;
    const point = afterDigits(words, first, end);
    const hasWhole = point > first && point - first <= wholeDigits;
    return hasWhole && end - start <= mostBytes && afterFraction(words, point, end, scale) === end;
  };
}

function isDate(words: DataView, at: number): boolean {
  const day = pairAt(words, at + 8);
  return (
    pairAt(words, at) < 100 &&
    pairAt(words, at + 2) < 100 &&
    words.getUint8(at + 4) === Ascii.Minus &&
    words.getUint8(at + 7) === Ascii.Minus &&
    day > 0 &&
    day <= (DAYS_IN_MONTH[pairAt(words, at + 5)] ?? 0)
  );
}

/** The offset after a time of day, or -1. */
function afterTime(words: DataView, at: number, end: number, scale: number): number {
  const isTime =
    at + 8 <= end &&
    pairAt(words, at) < 24 &&
    pairAt(words, at + 3) < 60 &&
    pairAt(words, at + 6) < 60 &&
    words.getUint8(at + 2) === Ascii.Colon &&
    words.getUint8(at + 5) === Ascii.Colon;
  return isTime ? afterFraction(words, at + 8, end, scale) : -1;
}

function timestampCheck(scale: number): CopyCheck {
  return (words, start, end) => {
    if (start + SECONDS_END > end || !isDate(words, start)) return false;
    const divider = words.getUint8(start + DATE_LENGTH);
    if (divider !== Ascii.UpperT && divider !== Ascii.Space) return false;
    const zone = afterTime(words, start + DATE_LENGTH + 1, end, scale);
    return zone === end || (zone + 1 === end && words.getUint8(zone) === Ascii.UpperZ);
  };
}

const isBoolean: CopyCheck = (words, start, end) =>
  end - start === 4
    ? words.getInt32(start, true) === TRUE_WORD
    : end - start === 5 &&
      words.getInt32(start, true) === FALS_WORD &&
      words.getUint8(end - 1) === Ascii.LowerE;

const isUuid: CopyCheck = (words, start, end) => {
  if (end - start !== UUID_LENGTH) return false;
  let dashes = 0;
  for (let at = start; at < end; at++) {
    const byte = words.getUint8(at);
    if (at - start === UUID_DASHES[dashes] && byte === Ascii.Minus) dashes++;
    else if (!isDigit(byte) && ((byte | LOWER_CASE_BIT) - 0x61) >>> 0 > 5) return false;
  }
  return dashes === UUID_DASHES.length;
};

function hasUnicodeEscape(words: DataView, start: number, end: number): boolean {
  for (let at = start; at < end; at++)
    if (words.getUint8(at) === Ascii.Backslash && words.getUint8(at + 1) === Ascii.LowerU) return true;
  return false;
}

/** JSON with no `\u` escape, which may be half of a surrogate pair, and that is not null, which may stand for NULL. */
const isPlainJson: CopyCheck = (words, start, end) => {
  // Four bytes at a time are searched for a backslash.
  for (let at = start; at < end; at += 4) {
    const word = words.getInt32(at, true) ^ BACKSLASHES;
    if (
      ((word - 0x01010101) & ~word & 0x80808080) !== 0 &&
      hasUnicodeEscape(words, at, Math.min(at + 4, end))
    )
      return false;
  }
  return words.getUint8(start) !== Ascii.LowerN;
};

/** Undefined if every cell must go by its value. */
export function plainSpellingOf(from: FieldType, to: DuckType): CopyCheck | undefined {
  const { precision = 0, scale = 0, range } = to;
  if (range !== undefined) return numberCheck(precision - 1, 0, range[0] < 0n);
  switch (to.name) {
    case 'BOOLEAN':
      return isBoolean;
    case 'DECIMAL':
      return numberCheck(precision - scale, scale, true);
    case 'DOUBLE':
      return numberCheck(100, 100, true, from.kind === 'float' && !from.isInferred ? 100 : SAFE_DIGITS);
    case 'DATE':
      return (words, start, end) => end - start === DATE_LENGTH && isDate(words, start);
    case 'TIME':
      return (words, start, end) => afterTime(words, start, end, scale) === end;
    case 'TIMESTAMP':
    case 'TIMESTAMP WITH TIME ZONE':
      return timestampCheck(scale);
    case 'UUID':
      return isUuid;
    case 'JSON':
      return from.kind === 'text' ? undefined : isPlainJson;
    default:
      return undefined;
  }
}
