// Turns a column of CSV cells into Parquet's plain integers, decimals or doubles. It takes only bare digits with a sign and a point.

import { BOUNDS_AT, CHUNK_AT, LINES_AT, OUT_AT } from '../src/kernels/layout';
import { DOT, digitsAt, MINUS, QUOTE, SAFE_DIGITS, ZEROS } from './bytes';
import { doubleWithDigits, powerOfTen } from './doubles';

const MOST_DIGITS = 19;
const VECTOR_BYTES = 16;
const NOT_PLAIN = -1;

/** What `scaleOfCell` last read, without its sign and its point. */
export let digits: u64 = 0;

/** Of up to 16 digits. Neighbours are joined in pairs, fours and eights, with no branch on how many there are. */
function numberBefore(end: i32, count: i32): u64 {
  const places = i8x16(16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1);
  const values = i8x16.sub(v128.load(end - VECTOR_BYTES), ZEROS);
  const ones = v128.andnot(values, i8x16.gt_s(places, i8x16.splat(i8(count))));
  const pairs = i16x8.shr_u(i16x8.mul(ones, i16x8.splat(0x0a01)), 8);
  const fours = i32x4.dot_i16x8_s(pairs, i32x4.splat(0x10000 + 100));
  const eights = i32x4.dot_i16x8_s(i16x8.narrow_i32x4_s(fours, fours), i32x4.splat(0x10000 + 10_000));
  return u64(i32x4.extract_lane(eights, 0)) * 100_000_000 + u64(i32x4.extract_lane(eights, 1));
}

function longNumberBefore(end: i32, count: i32): u64 {
  const last = numberBefore(end, count);
  if (count <= VECTOR_BYTES) return last;
  return numberBefore(end - VECTOR_BYTES, count - VECTOR_BYTES) * powerOfTen(VECTOR_BYTES) + last;
}

/** Sets `digits`, and gives how many of them follow the point, or NOT_PLAIN. */
export function scaleOfCell(first: i32, end: i32): i32 {
  const length = end - first;
  if (u32(length - 1) > u32(MOST_DIGITS)) return NOT_PLAIN;
  const others = ~(digitsAt(first) | (digitsAt(first + VECTOR_BYTES) << VECTOR_BYTES)) | (1 << length);
  const whole = ctz(others);
  if (u32(whole - 1) >= u32(MOST_DIGITS)) return NOT_PLAIN;
  digits = longNumberBefore(first + whole, whole);
  if (whole === length) return 0;
  const scale = length - whole - 1;
  if (scale === 0 || load<u8>(first + whole) !== DOT || ctz(others & (others - 1)) !== length)
    return NOT_PLAIN;
  digits = digits * powerOfTen(scale) + longNumberBefore(end, scale);
  return scale;
}

/**
 * Puts at LINES_AT where each row's bytes end, as `packCsvTexts` does. A `width` of 0 asks for doubles. Otherwise each
 * value has `scale` digits after the point, and its size is below `limit`.
 */
export function packCsvNumbers(
  rowCount: i32,
  nullLengths: u32,
  width: i32,
  scale: i32,
  limit: f64,
  isSigned: bool,
): void {
  let to = OUT_AT;
  for (let row = 0; row < rowCount; row++) {
    const offset = load<i32>(BOUNDS_AT + 8 * row);
    let start = CHUNK_AT + offset;
    let length = load<i32>(BOUNDS_AT + 8 * row, 4) - offset;
    if (offset >= 0 && ((nullLengths >> min(length, 31)) & 1) === 0) {
      if (load<u8>(start) === QUOTE && load<u8>(start + length - 1) === QUOTE) {
        start++;
        length -= 2;
      }
      const isNegative = i32(load<u8>(start) === MINUS) & i32(isSigned);
      const found = scaleOfCell(start + isNegative, start + length);
      if (found !== NOT_PLAIN && width === 0) {
        let double = f64(digits) / f64(powerOfTen(found));
        if (length > SAFE_DIGITS) double = doubleWithDigits(digits, found, double);
        store<u64>(to, reinterpret<u64>(double) | (u64(isNegative) << 63));
        to += double >= 0 ? 8 : 0;
      } else if (found !== NOT_PLAIN && u32(scale - found) <= u32(MOST_DIGITS)) {
        const padding = powerOfTen(scale - found);
        store<u64>(to, ((digits * padding) ^ u64(-i64(isNegative))) + u64(isNegative));
        to += f64(digits) * f64(padding) < limit ? width : 0;
      }
    }
    store<i32>(LINES_AT + 4 * row, to);
  }
}
