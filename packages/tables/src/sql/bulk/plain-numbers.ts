import { Ascii, BY_VALUE, isDigit } from '@faucet/core';
import { SAFE_DIGITS } from '@faucet/core/fit/number-fit.ts';
import type { PlainSpelling } from './columns.ts';

export function afterDigits(bytes: Buffer, start: number, end: number): number {
  let at = start;
  while (at < end && isDigit(bytes[at]!)) at++;
  return at;
}

export interface NumberLimits {
  /** The most digits before the point, after it, and in all. */
  readonly whole: number;
  readonly fraction: number;
  readonly total?: number;
  readonly isUnsigned?: boolean;
}

/** Numbers with no exponent, plus sign or needless first zero. A negative zero goes by value. */
export function plainNumber({ whole, fraction, total = Infinity, isUnsigned }: NumberLimits): PlainSpelling {
  return (bytes, start, end) => {
    const first = bytes[start] === Ascii.Minus ? start + 1 : start;
    const point = afterDigits(bytes, first, end);
    const decimals = Math.max(0, end - point - 1);
    if (point === first || point - first > whole || decimals > fraction) return BY_VALUE;
    if (point - first + decimals > total || (bytes[first] === Ascii.Zero && point - first > 1))
      return BY_VALUE;
    if (
      point < end &&
      (bytes[point] !== Ascii.Dot || decimals === 0 || afterDigits(bytes, point + 1, end) < end)
    )
      return BY_VALUE;
    if (first === start) return end;
    let at = first;
    while (at < end && bytes[at]! <= Ascii.Zero) at++;
    return isUnsigned || at === end ? BY_VALUE : end;
  };
}

/** Those that any double keeps. */
export const plainDouble = plainNumber({ whole: SAFE_DIGITS, fraction: SAFE_DIGITS, total: SAFE_DIGITS });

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
 * As `plainDouble`, and also a fraction of 16 or 17 digits that a double gives back, which is what programs print.
 * It is one if some double is within half of its last place. For an engine that rounds text to the nearest double.
 */
export const plainPrintedDouble: PlainSpelling = (bytes, start, end) => {
  if (end - start <= SAFE_DIGITS) return plainDouble(bytes, start, end);
  if (plainFraction(bytes, start, end) === BY_VALUE) return BY_VALUE;
  // The digits as a whole number are high + low, of which each is exact.
  let high = 0;
  let low = 0;
  let count = 0;
  let point = end - 1;
  for (let at = start; at < end; at++) {
    const digit = bytes[at]! - Ascii.Zero;
    if (bytes[at] === Ascii.Dot) point = at;
    if (digit < 0 || (count === 0 && digit === 0)) continue;
    if (++count <= 9) high = 10 * high + digit;
    else low = 10 * low + digit;
  }
  if (count <= SAFE_DIGITS) return end;
  if (count > MOST_DOUBLE_DIGITS || bytes[end - 1] === Ascii.Zero) return BY_VALUE;
  high *= POWERS_OF_TEN[count - 9]!;
  const scale = POWERS_OF_TEN[end - 1 - point]!;
  const guess = (high + low) / scale;
  const nearest = guess + shortfall(high, low, guess, scale) / scale;
  return Math.abs(shortfall(high, low, nearest, scale)) < 0.4999 ? end : BY_VALUE;
};

/** Integers up to `most`, and down to its negative unless `isUnsigned`. */
export function plainInteger(most: bigint, isUnsigned = false): PlainSpelling {
  const digits = Buffer.from(String(most));
  const plain = plainNumber({ whole: digits.length, fraction: 0, isUnsigned });
  return (bytes, start, end) => {
    const first = bytes[start] === Ascii.Minus ? start + 1 : start;
    if (end - first === digits.length) {
      let same = 0;
      while (same < digits.length && bytes[first + same] === digits[same]) same++;
      if (same < digits.length && bytes[first + same]! > digits[same]!) return BY_VALUE;
    }
    return plain(bytes, start, end);
  };
}
