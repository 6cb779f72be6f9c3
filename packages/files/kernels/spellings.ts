// Spells 64-bit words as the numbers, times and booleans that they stand for.

import { BOUNDS_AT, LINES_AT, OUT_AT, Spelt } from '../src/kernels/layout';
import { COLON, DOT, FALSE_WORD, MINUS, TRUE_WORD, UPPER_T, UPPER_Z, ZERO } from './bytes';
import { powerOfTen, shortestDigits, shortestScale } from './doubles';

const SECONDS_IN_DAY = 86400;
/** From 0001-01-01 to 1970, and to the year 10000. */
const DAYS_BEFORE_1970 = 719162;
const DAYS_SPELT = 3652059;
const DAYS_FROM_MARCH_TO_JANUARY = 306;
const DAYS_IN_400_YEARS = 146097;

/** With a point before the last `scale` digits. */
function putNumber(first: i32, number: i64, scale: i32): i32 {
  store<u8>(first, MINUS);
  const start = first + i32(number < 0);
  let left = u64(abs(number));
  // 1233 / 4096 is the logarithm of 2.
  const fewest = ((64 - i32(clz(left | 1))) * 1233) >> 12;
  const count = fewest + i32((left | 1) >= powerOfTen(fewest));
  const point = start + max(count - scale, 1);
  const end = scale === 0 ? point : point + 1 + scale;
  store<u8>(point, DOT);
  if (scale > 0) left = putDigits(point + 1, end, left);
  putDigits(start, point, left);
  return end;
}

/** Fills the places with the number's last digits, and gives the rest of it. */
function putDigits(start: i32, end: i32, number: u64): u64 {
  let left = number;
  let at = end;
  for (; at - start >= 4; at -= 4) {
    const next = left / 10_000;
    const four = u32(left - 10_000 * next);
    // Both pairs are split at once, each in its half of the word.
    const pairs = four / 100 + ((four % 100) << 16);
    const tens = ((pairs * 103) >> 10) & 0x000f000f;
    store<u32>(at - 4, 0x30303030 + tens + ((pairs - 10 * tens) << 8));
    left = next;
  }
  for (; at > start; at--) {
    const next = left / 10;
    store<u8>(at - 1, ZERO + u8(left - 10 * next));
    left = next;
  }
  return left;
}

function putPair(to: i32, number: u32): void {
  const tens = number / 10;
  store<u16>(to, 0x3030 + tens + ((number - 10 * tens) << 8));
}

function putPart(to: i32, separator: u8, number: u32): void {
  store<u8>(to, separator);
  putPair(to + 1, number);
}

/** `days` count from 0001-01-01. */
function putDate(to: i32, days: u32): i32 {
  // In years that start in March, the leap day comes last, and every five months have 153 days.
  const quarters = 4 * (days + DAYS_FROM_MARCH_TO_JANUARY) + 3;
  const century = quarters / DAYS_IN_400_YEARS;
  const inCentury = (quarters - century * DAYS_IN_400_YEARS) | 3;
  const yearInCentury = inCentury / 1461;
  const dayOfYear = (inCentury - yearInCentury * 1461) >> 2;
  const sinceMarch = (5 * dayOfYear + 2) / 153;
  const isNextYear = u32(sinceMarch >= 10);
  const year = 100 * century + yearInCentury + isNextYear;
  putPair(to, year / 100);
  putPair(to + 2, year % 100);
  putPart(to + 4, MINUS, sinceMarch + 3 - 12 * isNextYear);
  putPart(to + 7, MINUS, dayOfYear - (153 * sinceMarch + 2) / 5 + 1);
  return to + 10;
}

/** Gives `to` for a year that has not four digits. */
function putTimestamp(to: i32, ticks: i64, digits: i32, hasZone: bool): i32 {
  // Dividing by a literal is much quicker.
  let seconds = digits === 6 ? ticks / 1000000 : digits === 3 ? ticks / 1000 : ticks / 1000000000;
  const perSecond = digits === 6 ? 1000000 : digits === 3 ? 1000 : 1000000000;
  let fraction = i32(ticks - seconds * perSecond);
  if (fraction < 0) {
    fraction += perSecond;
    seconds--;
  }
  const sinceFirstDay = u64(seconds + i64(DAYS_BEFORE_1970) * SECONDS_IN_DAY);
  const days = sinceFirstDay / SECONDS_IN_DAY;
  if (days >= u64(DAYS_SPELT)) return to;
  const time = u32(sinceFirstDay - days * SECONDS_IN_DAY);
  let end = putDate(to, u32(days));
  putPart(end, UPPER_T, time / 3600);
  putPart(end + 3, COLON, (time / 60) % 60);
  putPart(end + 6, COLON, time % 60);
  end += 9;
  if (fraction > 0) {
    // The zero before the point lands on the last digit of the seconds.
    const last = load<u8>(end - 1);
    const point = end;
    end = putNumber(point - 1, fraction, digits);
    store<u8>(point - 1, last);
    while (load<u8>(end - 1) === ZERO) end--;
  }
  store<u8>(end, UPPER_Z);
  return end + i32(hasZone);
}

export function putFloat(to: i32, bits: i64, isFloat: bool): i32 {
  if (bits === 0) return putNumber(to, 0, 0);
  const digits = i64(shortestDigits(bits & (isFloat ? i64(i32.MAX_VALUE) : i64.MAX_VALUE), isFloat));
  return digits === 0 ? to : putNumber(to, bits < 0 ? -digits : digits, shortestScale);
}

function put(to: i32, number: i64, kind: i32, digits: i32): i32 {
  // The ends of the range stand for the infinities, and the caller marks with the lower one what does not fit.
  if (number === i64.MIN_VALUE || abs(number) === i64.MAX_VALUE) return to;
  if (kind === Spelt.Number) return putNumber(to, number, digits);
  if (kind >= Spelt.Float) return putFloat(to, number, kind === Spelt.Float);
  if (kind === Spelt.Boolean) {
    store<u64>(to, select<u64>(FALSE_WORD, TRUE_WORD, number === 0));
    return to + 4 + i32(number === 0);
  }
  if (kind !== Spelt.Date) return putTimestamp(to, number, digits, kind === Spelt.Timestamptz);
  const days = u64(number + DAYS_BEFORE_1970);
  return days < u64(DAYS_SPELT) ? putDate(to, u32(days)) : to;
}

/** Spells the integers at LINES_AT, and gives the end of the output. Bounds count from `origin`, and are empty for a rare value. */
export function spellIntegers(count: i32, kind: i32, digits: i32, origin: i32): i32 {
  let to = OUT_AT;
  for (let index = 0; index < count; index++) {
    store<i32>(BOUNDS_AT + 8 * index, to - OUT_AT + origin);
    to = put(to, load<i64>(LINES_AT + 8 * index), kind, digits);
    store<i32>(BOUNDS_AT + 8 * index, to - OUT_AT + origin, 4);
  }
  return to;
}
