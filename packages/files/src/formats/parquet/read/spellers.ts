// Stored numbers and times, spelt straight into bytes as their values would be.

import { Ascii, BY_VALUE } from '@faucet/core';
import type { TimeDigits } from '../column-type.ts';
import { ByteValues, type StoredValues } from './pages.ts';

/** Spells the value at `index` and gives the offset after it, or BY_VALUE for a rare one, such as the year 10000. */
type Speller = (target: DataView, to: number, index: number) => number;

/** Gives the speller of a page or a dictionary, unless its values are held in a rare way. */
export type Spelling = (stored: StoredValues) => Speller | undefined;

/** The room that a speller may use. */
export const LONGEST_SPELLING = 48;

const MOST_SCALE = 38;
/** The bundler inlines an enum, and dividing by a literal is much quicker. */
enum Count {
  Billion = 1_000_000_000,
  TwoTo32 = 2 ** 32,
  TwoTo63 = 2 ** 63,
  SecondsInDay = 86_400,
  /** 0001-01-01 and 9999-12-31, in days since 1970. */
  FirstDay = -719_162,
  LastDay = 2_932_896,
  /** From 0000-03-01 to 1970. */
  DaysBefore1970 = 719_468,
  DaysIn400Years = 146_097,
}

const TRUE = Buffer.from('true').readInt32LE();
const FALS = Buffer.from('fals').readInt32LE();
/** The two digits of each number below 100, as they are stored. */
const PAIRS = Uint16Array.from(
  { length: 100 },
  (_, number) => 0x3030 + Math.floor(number / 10) + ((number % 10) << 8),
);

export const booleanSpelling: Spelling = (stored) => (target, to, index) => {
  const isTrue = (stored as ArrayLike<boolean>)[index];
  target.setInt32(to, isTrue ? TRUE : FALS, true);
  target.setUint8(to + 4, Ascii.LowerE);
  return to + (isTrue ? 4 : 5);
};

/** For integers, whose scale is 0, and decimals. */
export function numberSpelling(scale: number, isSigned: boolean): Spelling {
  return (stored) => {
    if (!(scale >= 0 && scale <= MOST_SCALE)) return undefined;
    if (stored instanceof Int32Array)
      return (target, to, index) =>
        putNumber(target, to, isSigned ? stored[index]! >> 31 : 0, stored[index]!, scale);
    if (stored instanceof ByteValues)
      return (target, to, index) => putBigEndian(target, to, stored, index, scale);
    const halves = halvesOf(stored);
    return (
      halves &&
      ((target, to, index) => {
        const high = halves[2 * index + 1]!;
        return high < 0 && !isSigned ? BY_VALUE : putNumber(target, to, high, halves[2 * index]!, scale);
      })
    );
  };
}

export const dateSpelling: Spelling = (stored) =>
  stored instanceof Int32Array ? (target, to, index) => putDate(target, to, stored[index]!) : undefined;

export function timestampSpelling(digits: TimeDigits, hasZone: boolean): Spelling {
  const perSecond = 10 ** digits;
  return (stored) => {
    const halves = halvesOf(stored);
    if (halves === undefined) return undefined;
    return (target, to, index) => {
      const low = halves[2 * index]!;
      const ticks = halves[2 * index + 1]! * Count.TwoTo32 + (low >>> 0);
      // The ends of the range stand for the infinities.
      if (Math.abs(ticks) === Count.TwoTo63) return BY_VALUE;
      const fraction = remainderOf(ticks, low, perSecond);
      const seconds = Math.floor((ticks - fraction) / perSecond + 0.5);
      const days = Math.floor(seconds / Count.SecondsInDay);
      const dateEnd = putDate(target, to, days);
      if (dateEnd === BY_VALUE) return BY_VALUE;
      let end = putTime(target, dateEnd, (seconds - days * Count.SecondsInDay) | 0);
      if (fraction > 0) {
        target.setUint8(end, Ascii.Dot);
        end = putDigits(target, end + 1, fraction, digits);
        while (target.getUint8(end - 1) === Ascii.Zero) end--;
      }
      target.setUint8(end, Ascii.UpperZ);
      return hasZone ? end + 1 : end;
    };
  };
}

/** 64-bit integers, each as its low and then its high half. */
function halvesOf(stored: StoredValues): Int32Array | undefined {
  return stored instanceof BigInt64Array
    ? new Int32Array(stored.buffer, stored.byteOffset, 2 * stored.length)
    : undefined;
}

/**
 * Of a 64-bit integer, given as the nearest double and its low half, by a divisor of at most a billion.
 * The doubles' quotient may be one off, and the low halves give exactly what that leaves.
 */
function remainderOf(near: number, low: number, divisor: number): number {
  const rest = (low - Math.imul(Math.floor(near / divisor), divisor)) | 0;
  return rest < 0 ? rest + divisor : rest >= divisor ? rest - divisor : rest;
}

/** A decimal that is stored as bytes, if it fits in 64 bits. */
function putBigEndian(
  target: DataView,
  to: number,
  stored: ByteValues,
  index: number,
  scale: number,
): number {
  const { words } = stored;
  const start = stored.start(index);
  const end = stored.end(index);
  if (start === end) return BY_VALUE;
  const sign = words.getInt8(start) >> 7;
  let high = sign;
  let low = sign;
  for (let at = start; at < end; at++) {
    if (high >> 23 !== sign) return BY_VALUE;
    high = (high << 8) | (low >>> 24);
    low = (low << 8) | words.getUint8(at);
  }
  return putNumber(target, to, high, low, scale);
}

/** A signed 64-bit integer, with a point before its last `scale` digits. */
function putNumber(target: DataView, first: number, high: number, low: number, scale: number): number {
  const isNegative = high < 0;
  target.setUint8(first, Ascii.Minus);
  const to = isNegative ? first + 1 : first;
  const near = Math.abs(high * Count.TwoTo32 + (low >>> 0));
  let end: number;
  if (near < Count.Billion) {
    end = putDigits(target, to, near | 0, Math.max(digitCount(near | 0), scale + 1));
  } else {
    const lastNine = remainderOf(near, isNegative ? -low | 0 : low, Count.Billion);
    const billions = Math.floor((near - lastNine) / Count.Billion + 0.5);
    if (billions >= 2 ** 31) return BY_VALUE;
    end = putDigits(target, to, billions | 0, Math.max(digitCount(billions | 0), scale + 1 - 9));
    end = putDigits(target, end, lastNine, 9);
  }
  if (scale === 0) return end;
  for (let at = end; at > end - scale; at--) target.setUint8(at, target.getUint8(at - 1));
  target.setUint8(end - scale, Ascii.Dot);
  return end + 1;
}

function digitCount(number: number): number {
  if (number >= Count.Billion) return 10;
  let count = 1;
  for (let least = 10; number >= least; least *= 10) count++;
  return count;
}

/** With zeros in front, to make up the count. */
function putDigits(target: DataView, to: number, number: number, count: number): number {
  let left = number | 0;
  let at = to + count;
  for (; at - to >= 2; at -= 2) {
    const next = (left / 100) | 0;
    target.setUint16(at - 2, PAIRS[left - 100 * next]!, true);
    left = next;
  }
  if (at > to) target.setUint8(to, Ascii.Zero + left);
  return to + count;
}

function putDate(target: DataView, to: number, days: number): number {
  if (!(days >= Count.FirstDay && days <= Count.LastDay)) return BY_VALUE;
  // In years that start in March, the leap day comes last, and every five months have 153 days.
  const quarters = 4 * ((days | 0) + Count.DaysBefore1970) + 3;
  const century = (quarters / Count.DaysIn400Years) | 0;
  const inCentury = (quarters - century * Count.DaysIn400Years) | 3;
  const yearInCentury = (inCentury / 1461) | 0;
  const dayOfYear = (inCentury - yearInCentury * 1461) >> 2;
  const sinceMarch = ((5 * dayOfYear + 2) / 153) | 0;
  const isNextYear = sinceMarch >= 10;
  putDigits(target, to, 100 * century + yearInCentury + (isNextYear ? 1 : 0), 4);
  putPair(target, to + 4, Ascii.Minus, sinceMarch + (isNextYear ? -9 : 3));
  putPair(target, to + 7, Ascii.Minus, dayOfYear - (((153 * sinceMarch + 2) / 5) | 0) + 1);
  return to + 10;
}

function putTime(target: DataView, to: number, seconds: number): number {
  const minutes = (seconds / 60) | 0;
  putPair(target, to, Ascii.UpperT, (minutes / 60) | 0);
  putPair(target, to + 3, Ascii.Colon, minutes % 60);
  putPair(target, to + 6, Ascii.Colon, seconds % 60);
  return to + 9;
}

function putPair(target: DataView, to: number, separator: number, number: number): void {
  target.setUint8(to, separator);
  target.setUint16(to + 1, PAIRS[number]!, true);
}
