// Tells inference that a batch's cells are like those that it has seen. It knows only the commonest spellings.

import { BOUNDS_AT, CHUNK_AT, Seen } from '../src/kernels/layout';
import {
  COLON,
  DOT,
  digitsAt,
  MINUS,
  PLUS,
  QUOTE,
  SAFE_DIGITS,
  SPACE,
  UPPER_T,
  UPPER_Z,
  ZERO,
} from './bytes';

/** Where the digits of `2000-01-01` and `2000-01-01T00:00` are. */
const DATE_DIGITS = 0b1101101111;
const MINUTES_DIGITS = 0b1101101101101111;
/** The months of 31 days, by number. */
const LONG_MONTHS = 0b1010110101010;

/** Of two bytes that are known to be digits. */
export function pairAt(at: i32): u32 {
  return 10 * (load<u8>(at) & 15) + (load<u8>(at, 1) & 15);
}

function isKnownNumber(start: i32, end: i32, mostWhole: i32, mostScale: i32): bool {
  const first = start + i32(load<u8>(start) === MINUS);
  const length = end - first;
  if (length > SAFE_DIGITS) return false;
  const others = ~digitsAt(first) | (1 << length);
  const whole = ctz(others);
  const startsWithZero = load<u8>(first) === ZERO;
  if (u32(whole - 1) >= u32(mostWhole) || (startsWithZero && whole > 1)) return false;
  if (whole === length) return !startsWithZero || first === start;
  const scale = length - whole - 1;
  return (
    load<u8>(first + whole) === DOT &&
    u32(scale - 1) < u32(mostScale) &&
    ctz(others & (others - 1)) === length
  );
}

/** One of `Seen`, or 0. */
export function momentAt(start: i32, end: i32): i32 {
  const digits = digitsAt(start);
  if (end - start < 10 || (digits & 0x3ff) !== DATE_DIGITS) return 0;
  if (load<u8>(start, 4) !== MINUS || load<u8>(start, 7) !== MINUS) return 0;
  const month = pairAt(start + 5);
  const days: u32 = month === 2 ? 28 : 30 + ((LONG_MONTHS >> month) & 1);
  if (pairAt(start) - 1 >= 98 || month - 1 >= 12 || pairAt(start + 8) - 1 >= days) return 0;
  if (end - start === 10) return Seen.Date;

  const divider = load<u8>(start, 10);
  if (end - start < 19 || digits !== MINUTES_DIGITS || (divider !== UPPER_T && divider !== SPACE)) return 0;
  // From the colon before the seconds.
  const rest = digitsAt(start + 16);
  if (load<u8>(start, 13) !== COLON || load<u8>(start, 16) !== COLON || (rest & 6) !== 6) return 0;
  if (pairAt(start + 11) > 23 || pairAt(start + 14) > 59 || pairAt(start + 17) > 59) return 0;
  let at = start + 19;
  if (at < end && load<u8>(at) === DOT) {
    const count = min(ctz(~rest >> 4), end - at - 1);
    if (u32(count - 1) >= 6) return 0;
    at += 1 + count;
  }
  if (at === end) return Seen.Timestamp;
  const sign = load<u8>(at);
  if (sign === UPPER_Z) return at + 1 === end ? Seen.Timestamptz : 0;
  const zone = digitsAt(at);
  if ((sign !== PLUS && sign !== MINUS) || (zone & 6) !== 6 || pairAt(at + 1) > 15) return 0;
  const hasMinutes = at + 6 === end && (zone & 48) === 48 && load<u8>(at, 3) === COLON && pairAt(at + 4) < 60;
  return at + 3 === end || hasMinutes ? Seen.Timestamptz : 0;
}

/** `true`, `TRUE`, `True` and the same of `false`. */
function isBoolean(start: i32, end: i32): bool {
  const word = load<u32>(start);
  if (end - start === 4) return word === 0x65757274 || word === 0x45555254 || word === 0x65757254;
  const last = load<u32>(start, 1);
  return (
    end - start === 5 &&
    ((last === 0x65736c61 && (u8(word) | SPACE) === 102) || (last === 0x45534c41 && u8(word) === 70))
  );
}

/** Whether each CSV cell is empty or of a kind in `seen`, with no number wider than those so far. */
export function areKnownCells(count: i32, hasQuotes: bool, seen: i32, mostWhole: i32, mostScale: i32): bool {
  for (let cell = 0; cell < 8 * count; cell += 8) {
    const offset = load<i32>(cell, BOUNDS_AT);
    if (offset < 0) continue;
    let start = CHUNK_AT + offset;
    let end = CHUNK_AT + load<i32>(cell, BOUNDS_AT + 4);
    if (load<u8>(start) === QUOTE && hasQuotes && end - start > 1 && load<u8>(end - 1) === QUOTE) {
      start++;
      end--;
    }
    if (start === end) continue;
    if (seen === Seen.Number) {
      if (!isKnownNumber(start, end, mostWhole, mostScale)) return false;
    } else if (seen === Seen.Boolean ? !isBoolean(start, end) : (momentAt(start, end) & seen) === 0) {
      return false;
    }
  }
  return true;
}
