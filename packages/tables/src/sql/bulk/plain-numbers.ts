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
