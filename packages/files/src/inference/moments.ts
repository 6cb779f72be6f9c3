// Tells ISO 8601 dates and timestamps by their bytes. It takes only what every sink stores exactly.

import { Ascii, ifOnCalendar, isDigit } from '@faucet/core';

export type MomentKind = 'date' | 'timestamp' | 'timestamptz';

const DATE_LENGTH = '2000-01-01'.length;
const MINUTES_END = '2000-01-01T00:00'.length;
const MOST_FRACTION_DIGITS = 6;
/** The widest that Postgres reads. */
const MOST_OFFSET_HOURS = 15;
const NOT_DIGITS = 1000_000;

function twoDigits(bytes: Buffer, at: number): number {
  const tens = bytes[at]! - Ascii.Zero;
  const ones = bytes[at + 1]! - Ascii.Zero;
  return tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9 ? 10 * tens + ones : NOT_DIGITS;
}

export function momentKindOf(bytes: Buffer, start: number, end: number): MomentKind | undefined {
  if (end - start < DATE_LENGTH || bytes[start + 4] !== Ascii.Minus || bytes[start + 7] !== Ascii.Minus)
    return undefined;
  const year = 100 * twoDigits(bytes, start) + twoDigits(bytes, start + 2);
  if (!isDay(year, twoDigits(bytes, start + 5), twoDigits(bytes, start + 8))) return undefined;
  if (end - start === DATE_LENGTH) return 'date';

  const divider = bytes[start + DATE_LENGTH];
  let at = start + MINUTES_END;
  if (at > end || (divider !== Ascii.UpperT && divider !== Ascii.Space)) return undefined;
  if (twoDigits(bytes, at - 5) > 23 || !isSixtieths(bytes, at - 3, end)) return undefined;
  if (isSixtieths(bytes, at, end)) {
    at += 3;
    if (at < end && bytes[at] === Ascii.Dot) {
      const first = ++at;
      while (at < end && isDigit(bytes[at]!)) at++;
      if (at === first || at - first > MOST_FRACTION_DIGITS) return undefined;
    }
  }
  if (at === end) return 'timestamp';
  if (bytes[at] === Ascii.UpperZ) return at + 1 === end ? 'timestamptz' : undefined;
  const offset = minutesOfOffset(bytes, at, end);
  // In the first and the last year, an offset could take the moment out of a database's range.
  return offset === 0 || (offset > 0 && year > 1 && year < 9999) ? 'timestamptz' : undefined;
}

function isDay(year: number, month: number, day: number): boolean {
  if (year < 1 || year > 9999 || month < 1 || month > 12 || day < 1) return false;
  if (day <= 28) return true;
  const moment = { year, month, day, hour: 0, minute: 0, second: 0, fraction: '', offset: undefined };
  return ifOnCalendar(moment) !== undefined;
}

/** `:00` to `:59`. */
function isSixtieths(bytes: Buffer, at: number, end: number): boolean {
  return at + 3 <= end && bytes[at] === Ascii.Colon && twoDigits(bytes, at + 1) < 60;
}

/** Of `+01`, `+0130` or `+01:30`, without its sign. It is -1 for anything else. */
function minutesOfOffset(bytes: Buffer, at: number, end: number): number {
  if (at + 3 > end || (bytes[at] !== Ascii.Plus && bytes[at] !== Ascii.Minus)) return -1;
  const hours = twoDigits(bytes, at + 1);
  const hasMinutes = end === at + 5 || (end === at + 6 && bytes[at + 3] === Ascii.Colon);
  const minutes = hasMinutes ? twoDigits(bytes, end - 2) : end === at + 3 ? 0 : NOT_DIGITS;
  return hours <= MOST_OFFSET_HOURS && minutes < 60 ? 60 * hours + minutes : -1;
}
