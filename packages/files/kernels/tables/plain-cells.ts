// Tells the commonest spellings that a table's column stores as they are. Each gives the end of the text to store, or BY_VALUE.

import { Plain, RuleLayout, Seen } from '../../src/kernels/layout';
import { MINUS, PLUS, SAFE_DIGITS, SPACE, UPPER_Z, within, ZERO } from '../bytes';
import { digits, scaleOfCell } from '../csv-numbers';
import { doubleWithDigits, powerOfTen } from '../doubles';
import { BY_VALUE } from '../json-cells';
import { momentAt, pairAt } from '../known-cells';

/** `2000-01-01 00:00:00.` */
const BEFORE_FRACTION = 20;

/** With no needless first zero. A negative zero goes by value. */
export function plainNumber(rule: i32, kind: i32, start: i32, end: i32): i32 {
  const isNegative = load<u8>(start) === MINUS;
  const first = start + i32(isNegative);
  const scale = scaleOfCell(first, end);
  const whole = end - first - scale - i32(scale > 0);
  if (scale < 0 || (whole > 1 && load<u8>(first) === ZERO)) return BY_VALUE;
  if (isNegative && (digits === 0 || load<i32>(rule, RuleLayout.IsUnsigned) !== 0)) return BY_VALUE;
  if (kind === Plain.Double) {
    if (whole + scale <= SAFE_DIGITS) return end;
    return doubleWithDigits(digits, scale, f64(digits) / f64(powerOfTen(scale))) > 0 ? end : BY_VALUE;
  }
  const most = load<f64>(rule, RuleLayout.Most);
  if (kind === Plain.Decimal)
    return f64(whole) <= most && scale <= load<i32>(rule, RuleLayout.Scale) ? end : BY_VALUE;
  // Both may be rounded, so only a smaller one is sure to fit.
  return scale === 0 && f64(digits) < most ? end : BY_VALUE;
}

/** Where a zone of `Z`, `+00` or `+00:00` starts, in a valid time that has a zone. */
function beforeUtc(end: i32): i32 {
  if (load<u8>(end - 1) === UPPER_Z) return end - 1;
  if (pairAt(end - 2) !== 0) return BY_VALUE;
  if (load<u8>(end - 3) === PLUS) return end - 3;
  return load<u8>(end - 6) === PLUS && pairAt(end - 5) === 0 ? end - 6 : BY_VALUE;
}

/** In UTC or with no zone. It drops the zone. */
export function plainMoment(rule: i32, kind: i32, start: i32, end: i32): i32 {
  const seen = momentAt(start, end);
  if (seen === 0 || (kind === Plain.Date && seen !== Seen.Date)) return BY_VALUE;
  const year = 100 * pairAt(start) + pairAt(start + 2);
  if (kind === Plain.Timestamp && (year < 1971 || year > 2037)) return BY_VALUE;
  const clockEnd = seen === Seen.Timestamptz ? beforeUtc(end) : end;
  return clockEnd - start - BEFORE_FRACTION > load<i32>(rule, RuleLayout.Scale) ? BY_VALUE : clockEnd;
}

export function plainText(rule: i32, start: i32, end: i32): i32 {
  if (f64(end - start) > load<f64>(rule, RuleLayout.Most)) return BY_VALUE;
  if (load<i32>(rule, RuleLayout.DropsEndSpaces) !== 0 && load<u8>(end - 1) === SPACE) return BY_VALUE;
  const firstLacked = load<i32>(rule, RuleLayout.FirstLacked);
  for (let at = start; firstLacked !== 0 && at < end; at += 16) {
    const lacked = i8x16.ge_u(v128.load(at), i8x16.splat(i8(firstLacked)));
    if ((i8x16.bitmask(lacked) & within(end - at)) !== 0) return BY_VALUE;
  }
  return end;
}
