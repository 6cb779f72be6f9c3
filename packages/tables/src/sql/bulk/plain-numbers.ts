import { Ascii, BY_VALUE } from '@faucet/core';
import { SAFE_DIGITS } from '@faucet/core/fit/number-fit.ts';
import { afterDigits } from '@faucet/files/bytes/digits.ts';
import { Plain } from '@faucet/files/kernels/layout.ts';
import { type PlainSpelling, withRule } from './columns.ts';

export interface NumberLimits {
  /** The most digits before the point, after it, and in all. */
  readonly whole: number;
  readonly fraction: number;
  readonly total?: number;
  readonly isUnsigned?: boolean;
}

/** Numbers with no exponent, plus sign or needless first zero. A negative zero goes by value. */
export function plainNumber({ whole, fraction, total = Infinity, isUnsigned }: NumberLimits): PlainSpelling {
  return (words, start, end) => {
    const first = words.getUint8(start) === Ascii.Minus ? start + 1 : start;
    const point = afterDigits(words, first, end);
    const decimals = Math.max(0, end - point - 1);
    if (point === first || point - first > whole || decimals > fraction) return BY_VALUE;
    if (point - first + decimals > total || (words.getUint8(first) === Ascii.Zero && point - first > 1))
      return BY_VALUE;
    if (
      point < end &&
      (words.getUint8(point) !== Ascii.Dot || decimals === 0 || afterDigits(words, point + 1, end) < end)
    )
      return BY_VALUE;
    if (first === start) return end;
    let at = first;
    while (at < end && words.getUint8(at) <= Ascii.Zero) at++;
    return isUnsigned || at === end ? BY_VALUE : end;
  };
}

export function plainDecimal(whole: number, scale: number, isUnsigned: boolean): PlainSpelling {
  const rule = { kind: Plain.Decimal, most: whole, scale, isUnsigned };
  return withRule(rule, plainNumber({ whole, fraction: scale, isUnsigned }));
}

/** Those that any double keeps. */
const plainShortDouble = plainNumber({ whole: SAFE_DIGITS, fraction: SAFE_DIGITS, total: SAFE_DIGITS });

const MOST_DOUBLE_DIGITS = 17;
/** Those that are exact as doubles. */
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));
const plainFraction = plainNumber({ whole: SAFE_DIGITS, fraction: POWERS_OF_TEN.length - 1 });

/** The first 26 bits of a double. */
function upperHalf(number: number): number {
  const spread = number * (2 ** 27 + 1);
  return spread - (spread - number);
}

/** `high + low - a * b` where the two nearly cancel, with the product's rounding error made good by Dekker's method. */
function shortfall(high: number, low: number, a: number, b: number): number {
  const product = a * b;
  const a1 = upperHalf(a);
  const b1 = upperHalf(b);
  const error = a1 * b1 - product + a1 * (b - b1) + (a - a1) * b1 + (a - a1) * (b - b1);
  return high - product + low - error;
}

/**
 * The double that gives a plain number back, or NaN. For 16 or 17 digits, which is what programs print, that is the
 * nearest double, if it is within half of their last place.
 */
export function doubleOf(words: DataView, start: number, end: number): number {
  // The digits as a whole number are high + low, of which each is exact.
  let high = 0;
  let low = 0;
  let count = 0;
  let point = end - 1;
  for (let at = start; at < end; at++) {
    const digit = words.getUint8(at) - Ascii.Zero;
    if (digit === Ascii.Dot - Ascii.Zero) point = at;
    if (digit < 0 || (count === 0 && digit === 0)) continue;
    if (++count <= 9) high = 10 * high + digit;
    else low = 10 * low + digit;
  }
  if (count > MOST_DOUBLE_DIGITS) return NaN;
  high *= POWERS_OF_TEN[Math.max(0, count - 9)]!;
  const sign = words.getUint8(start) === Ascii.Minus ? -1 : 1;
  const scale = POWERS_OF_TEN[end - 1 - point]!;
  const guess = (high + low) / scale;
  // Both parts of that quotient were exact.
  if (count <= SAFE_DIGITS) return sign * guess;
  const nearest = guess + shortfall(high, low, guess, scale) / scale;
  const left = shortfall(high, low, nearest, scale);
  // What is left has a tiny error of its own, so a near tie between two doubles is not decided here.
  const isSure = Math.abs(left) < 0.4999 && nearest + (1.0001 * left) / scale === nearest;
  return isSure && words.getUint8(end - 1) !== Ascii.Zero ? sign * nearest : NaN;
}

/** The numbers that a double gives back. For an engine that rounds text to the nearest double, or that is given `doubleOf` them. */
export const plainDouble = withRule({ kind: Plain.Double }, (words, start, end) => {
  if (end - start <= SAFE_DIGITS) return plainShortDouble(words, start, end);
  const isPlain = plainFraction(words, start, end) === end && !Number.isNaN(doubleOf(words, start, end));
  return isPlain ? end : BY_VALUE;
});

/** Integers up to `most`, and down to its negative unless `isUnsigned`. */
export function plainInteger(most: bigint, isUnsigned = false): PlainSpelling {
  const digits = Buffer.from(String(most));
  const plain = plainNumber({ whole: digits.length, fraction: 0, isUnsigned });
  return withRule({ kind: Plain.Integer, most: Number(most), isUnsigned }, (words, start, end) => {
    const first = words.getUint8(start) === Ascii.Minus ? start + 1 : start;
    if (end - first === digits.length) {
      let same = 0;
      while (same < digits.length && words.getUint8(first + same) === digits[same]) same++;
      if (same < digits.length && words.getUint8(first + same) > digits[same]!) return BY_VALUE;
    }
    return plain(words, start, end);
  });
}
