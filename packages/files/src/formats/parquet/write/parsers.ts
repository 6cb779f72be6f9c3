// The usual spellings of numbers and times, read from bytes. Any other spelling, and any value that does not
// fit, goes by value to the leaf encoders, which have the rules and the messages.

import { Ascii, BY_VALUE, isDigit } from '@faucet/core';
import { SAFE_DIGITS } from '@faucet/core/fit/number-fit.ts';
import { pairAt } from '../../../bytes/digits.ts';
import { Kernels } from '../../../kernels/instance.ts';
import type { DecimalType, IntegerType, TimeType } from '../column-type.ts';
import { layoutOf } from './elements.ts';

/** Reads the text from `start` to `end`, and writes its value at `to`, which may overwrite it. Gives the offset after that, or BY_VALUE. */
export type Parser = (target: DataView, to: number, words: DataView, start: number, end: number) => number;

/** The bundler inlines an enum, and a constant it does not. */
enum Count {
  TwoTo32 = 2 ** 32,
  /** A little under 2 ** 63. */
  LargestLong = 9.2e18,
  DateLength = 10,
  UuidLength = 36,
  TimestampLength = 19,
  /** From 0000-03-01 to 1970. */
  DaysBefore1970 = 719_468,
  /** Stands for a number of days, minutes or seconds that could not be read. */
  Unread = -(2 ** 30),
}

/** Takes a limit down by more than the error of a number that was read into a double. */
const MARGIN = 1 - 1e-12;
const LONGEST_DOUBLE = 24;
/** Those that are exact as doubles. */
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
const DAYS_IN_MONTH = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
const LOWER_CASE_BITS = 0x20202020;
const TRUE = Buffer.from('true').readInt32LE();
const FALS = Buffer.from('fals').readInt32LE();

/** The digits 1 and 0 are booleans as text, but not as numbers. */
export function booleanParser(takesDigits: boolean): Parser {
  return (target, to, words, start, end) => {
    const length = end - start;
    const first = words.getUint8(start);
    const word = words.getInt32(start, true) | LOWER_CASE_BITS;
    const isTrue =
      length === 1
        ? first === Ascii.LowerT || (takesDigits && first === Ascii.Zero + 1)
        : length === 4 && word === TRUE;
    const isFalse =
      length === 1
        ? first === Ascii.LowerF || (takesDigits && first === Ascii.Zero)
        : length === 5 && word === FALS && (words.getUint8(start + 4) | Ascii.Space) === Ascii.LowerE;
    if (isTrue === isFalse) return BY_VALUE;
    target.setUint8(to, isTrue ? 1 : 0);
    return to + 1;
  };
}

/** How a whole number or a decimal is stored, and the size below which it surely fits. */
export interface NumberLayout {
  readonly width: number;
  readonly scale: number;
  readonly limit: number;
  readonly isSigned: boolean;
}

export function numberLayout(type: IntegerType | DecimalType): NumberLayout {
  const { type: stored, type_length: width = stored === 'INT32' ? 4 : 8 } = layoutOf(type);
  const isInteger = type.kind === 'integer';
  const scale = isInteger ? 0 : type.scale;
  const isSigned = !isInteger || type.isSigned;
  const range = isInteger ? 2 ** (type.bits - (isSigned ? 1 : 0)) : 10 ** type.precision;
  return { width, scale, limit: Math.min(range * MARGIN, Count.LargestLong), isSigned };
}

export function numberParser({ width, scale, limit, isSigned }: NumberLayout): Parser {
  return (target, to, words, start, end) => {
    const isNegative = isSigned && words.getUint8(start) === Ascii.Minus;
    const first = isNegative ? start + 1 : start;
    let near = 0;
    let low = 0;
    let point = end;
    for (let at = first; at < end; at++) {
      const byte = words.getUint8(at);
      if (isDigit(byte)) {
        near = near * 10 + (byte - Ascii.Zero);
        low = (Math.imul(low, 10) + (byte - Ascii.Zero)) | 0;
      } else if (byte === Ascii.Dot && point === end) point = at;
      else return BY_VALUE;
    }
    const decimals = point === end ? 0 : end - point - 1;
    if (point <= first || point === end - 1 || decimals > scale) return BY_VALUE;
    for (let padding = scale - decimals; padding > 0; padding--) {
      near *= 10;
      low = Math.imul(low, 10);
    }
    if (near >= limit) return BY_VALUE;
    if (isNegative) {
      near = -near;
      low = -low | 0;
    }
    if (width === 8) return putLong(target, to, near, low);
    if (width === 4) {
      target.setInt32(to, low, true);
    } else {
      const high = highHalfOf(near, low);
      for (let at = to; at < to + width - 8; at++) target.setInt8(at, high >> 31);
      target.setInt32(to + width - 8, high);
      target.setInt32(to + width - 4, low);
    }
    return to + width;
  };
}

/** A 64-bit integer is kept as a double near to it and its exact low half, which together fix the high half. */
function highHalfOf(near: number, low: number): number {
  return Math.floor((near - (low >>> 0)) / Count.TwoTo32 + 0.5) | 0;
}

function putLong(target: DataView, to: number, near: number, low: number): number {
  target.setInt32(to, low, true);
  target.setInt32(to + 4, highHalfOf(near, low), true);
  return to + 8;
}

export const doubleParser: Parser = (target, to, words, start, end) => {
  let double = plainDouble(words, start, end);
  if (Number.isNaN(double) && end - start > SAFE_DIGITS) double = longDouble(words, start, end);
  if (!Number.isFinite(double)) return BY_VALUE;
  target.setFloat64(to, double, true);
  return to + 8;
};

/** Takes a short number that the nearest float gives back to as many places. */
export const floatParser: Parser = (target, to, words, start, end) => {
  const double = end - start > SAFE_DIGITS ? Number.NaN : plainDouble(words, start, end);
  let point = start;
  while (point < end - 1 && words.getUint8(point) !== Ascii.Dot) point++;
  const float = Math.fround(double);
  if (!(2 * Math.abs(float - double) * POWERS_OF_TEN[end - 1 - point]! <= 1)) return BY_VALUE;
  target.setFloat32(to, float, true);
  return to + 4;
};

/** One with no exponent. A long one is taken only in the shortest spelling of its double. */
function plainDouble(words: DataView, start: number, end: number): number {
  const first = words.getUint8(start) === Ascii.Minus ? start + 1 : start;
  let digits = 0;
  let low = 0;
  let point = end;
  for (let at = first; at < end; at++) {
    const byte = words.getUint8(at);
    if (isDigit(byte)) {
      digits = digits * 10 + (byte - Ascii.Zero);
      low = (Math.imul(low, 10) + (byte - Ascii.Zero)) | 0;
    } else if (byte === Ascii.Dot && point === end) point = at;
    else return Number.NaN;
  }
  const scale = point === end ? 0 : end - point - 1;
  if (point <= first || point === end - 1 || scale >= POWERS_OF_TEN.length) return Number.NaN;
  // Few digits and their power of ten are both exact as doubles, so their quotient is the nearest double.
  let double = digits / POWERS_OF_TEN[scale]!;
  if (end - start > SAFE_DIGITS) {
    if (digits === 0 || digits >= Count.LargestLong) return Number.NaN;
    double = Kernels.get().call.doubleSpelt(highHalfOf(digits, low), low, scale, double);
  }
  return first > start ? -double : double;
}

const letters = Buffer.alloc(LONGEST_DOUBLE);

/** Only in the shortest spelling of its double, which shows that no digit is lost. */
function longDouble(words: DataView, start: number, end: number): number {
  if (end - start > LONGEST_DOUBLE) return Number.NaN;
  for (let at = start; at < end; at++) letters[at - start] = words.getUint8(at);
  const text = letters.toString('latin1', 0, end - start);
  const double = Number(text);
  return String(double) === text ? double : Number.NaN;
}

/** By a letter's byte, or -1. */
const HEX_DIGITS = Int8Array.from({ length: 256 }, (_, byte) =>
  /[\da-f]/i.test(String.fromCharCode(byte)) ? Number.parseInt(String.fromCharCode(byte), 16) : -1,
);

/** Four hex digits. Negative if any is not one. */
function hexAt(words: DataView, at: number): number {
  const word = words.getInt32(at);
  const high = (HEX_DIGITS[word >>> 24]! << 12) | (HEX_DIGITS[(word >> 16) & 255]! << 8);
  return high | (HEX_DIGITS[(word >> 8) & 255]! << 4) | HEX_DIGITS[word & 255]!;
}

export const uuidParser: Parser = (target, to, words, start, end) => {
  if (end - start !== Count.UuidLength) return BY_VALUE;
  for (let pair = 0, at = start; pair < 8; pair++, at += 4) {
    if (pair >= 2 && pair < 6 && words.getUint8(at++) !== Ascii.Minus) return BY_VALUE;
    const bytes = hexAt(words, at);
    if (bytes < 0) return BY_VALUE;
    target.setUint16(to + 2 * pair, bytes);
  }
  return to + 16;
};

export const dateParser: Parser = (target, to, words, start, end) => {
  const days = end - start === Count.DateLength ? daysAt(words, start) : Count.Unread;
  if (days === Count.Unread) return BY_VALUE;
  target.setInt32(to, days, true);
  return to + 4;
};

export function timestampParser({ kind, digits }: TimeType): Parser {
  const perSecond = 10 ** digits;
  const hasZone = kind === 'timestamptz';
  return (target, to, words, start, end) => {
    let at = start + Count.TimestampLength;
    if (at > end) return BY_VALUE;
    const days = daysAt(words, start);
    const time = secondsAt(words, start + Count.DateLength);
    let fraction = 0;
    if (at < end && words.getUint8(at) === Ascii.Dot) {
      const first = ++at;
      for (; at < end && at - first < digits && isDigit(words.getUint8(at)); at++)
        fraction = fraction * 10 + (words.getUint8(at) - Ascii.Zero);
      if (at === first) return BY_VALUE;
      fraction *= POWERS_OF_TEN[digits - (at - first)]!;
    }
    const offset = offsetAt(words, at, end);
    if (
      days === Count.Unread ||
      time === Count.Unread ||
      offset === Count.Unread ||
      (offset !== 0 && !hasZone)
    )
      return BY_VALUE;
    const seconds = days * 86_400 + time - offset * 60;
    const near = seconds * perSecond + fraction;
    if (Math.abs(near) >= Count.LargestLong) return BY_VALUE;
    return putLong(target, to, near, (Math.imul(seconds, perSecond) + fraction) | 0);
  };
}

/** `YYYY-MM-DD`, as days since 1970. */
function daysAt(words: DataView, at: number): number {
  const year = 100 * pairAt(words, at) + pairAt(words, at + 2);
  const month = pairAt(words, at + 5);
  const day = pairAt(words, at + 8);
  if (words.getUint8(at + 4) !== Ascii.Minus || words.getUint8(at + 7) !== Ascii.Minus) return Count.Unread;
  if (year === 0 || year > 9999 || month > 12 || day === 0) return Count.Unread;
  const hasLeapDay = month === 2 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  if (day > (hasLeapDay ? 29 : DAYS_IN_MONTH[month]!)) return Count.Unread;
  // In years that start in March, the leap day comes last, and every five months have 153 days.
  const years = month < 3 ? year - 1 : year;
  const centuries = (years / 100) | 0;
  const dayOfYear = (((153 * (month < 3 ? month + 9 : month - 3) + 2) / 5) | 0) + day - 1;
  return 365 * years + (years >> 2) - centuries + (centuries >> 2) + dayOfYear - Count.DaysBefore1970;
}

/** `THH:MM:SS`, or the same after a space, as seconds since midnight. */
function secondsAt(words: DataView, at: number): number {
  const lead = words.getUint8(at);
  const hour = pairAt(words, at + 1);
  const minute = pairAt(words, at + 4);
  const second = pairAt(words, at + 7);
  const hasColons = words.getUint8(at + 3) === Ascii.Colon && words.getUint8(at + 6) === Ascii.Colon;
  const isTime =
    (lead === Ascii.UpperT || lead === Ascii.Space) && hasColons && hour < 24 && minute < 60 && second < 60;
  return isTime ? 3600 * hour + 60 * minute + second : Count.Unread;
}

/** Nothing, `Z`, `+HH` or `+HH:MM`, as minutes ahead of UTC. */
function offsetAt(words: DataView, at: number, end: number): number {
  const sign = words.getUint8(at);
  if (at === end || (at + 1 === end && sign === Ascii.UpperZ)) return 0;
  const hasMinutes = at + 6 === end && words.getUint8(at + 3) === Ascii.Colon;
  if ((sign !== Ascii.Plus && sign !== Ascii.Minus) || (at + 3 !== end && !hasMinutes)) return Count.Unread;
  const hours = pairAt(words, at + 1);
  const minutes = hasMinutes ? pairAt(words, at + 4) : 0;
  if (hours > 14 || minutes > 59) return Count.Unread;
  return sign === Ascii.Plus ? 60 * hours + minutes : 0 - 60 * hours - minutes;
}
