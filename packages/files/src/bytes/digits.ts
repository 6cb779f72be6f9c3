// Steps over digits in a raw cell, for the checks that let it pass as it is spelt.

import { Ascii, isDigit } from '@faucet/core';

export function afterDigits(words: DataView, start: number, end: number): number {
  let at = start;
  while (at < end && isDigit(words.getUint8(at))) at++;
  return at;
}

/** The offset after any fraction at `start`, or -1 if it has more digits than these. */
export function afterFraction(words: DataView, start: number, end: number, mostDigits: number): number {
  if (start === end || words.getUint8(start) !== Ascii.Dot) return start;
  const after = afterDigits(words, start + 1, end);
  return after > start + 1 && after - start - 1 <= mostDigits ? after : -1;
}

/** The number of the two digits at this offset. If they are not digits, it is past the range of every part of a date. */
export function pairAt(words: DataView, at: number): number {
  const tens = words.getUint8(at) - Ascii.Zero;
  const ones = words.getUint8(at + 1) - Ascii.Zero;
  return tens >>> 0 < 10 && ones >>> 0 < 10 ? 10 * tens + ones : 10_000;
}
