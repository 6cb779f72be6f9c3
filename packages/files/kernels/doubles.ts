// The fewest digits that name a float or a double, by Giulietti's Schubfach method. It takes only the usual sizes, from
// 2 ** -19 to where a fraction no longer fits. There a power of five has 64 bits, so the arithmetic is exact.

const LEAST_POWER_OF_TWO = -19;
/** Over 2 ** 22: the logarithms of 2 and of 4 / 3. */
const LOG_OF_TWO = 1262611;
const LOG_OF_FOUR_THIRDS = 524031;
const LOW_HALF: u64 = 0xffffffff;

/** How many of the digits that `shortestDigits` last gave come after the point. */
export let shortestScale = 0;

/** Up to the 19th, with no branch. */
export function powerOfTen(power: i32): u64 {
  const low = select<u64>(10, 1, (power & 1) !== 0) * select<u64>(100, 1, (power & 2) !== 0);
  const high = select<u64>(10_000, 1, (power & 4) !== 0) * select<u64>(100_000_000, 1, (power & 8) !== 0);
  return low * high * select<u64>(10_000_000_000_000_000, 1, power >= 16);
}

/** The product without its last bits. It is made odd if any of those was set, which keeps comparisons exact. */
function scaled(number: u64, factor: u64, shift: i32): u64 {
  const least = (number & LOW_HALF) * (factor & LOW_HALF);
  const middle = (number >> 32) * (factor & LOW_HALF) + (number & LOW_HALF) * (factor >> 32) + (least >> 32);
  const high = (number >> 32) * (factor >> 32) + (middle >> 32);
  const low = number * factor;
  return (high << u64(64 - shift)) | (low >> u64(shift)) | u64(low << u64(64 - shift) !== 0);
}

function withoutEndZeros(given: u64, givenScale: i32): u64 {
  let digits = given;
  let scale = givenScale;
  for (; scale >= 4 && digits % 10000 === 0; scale -= 4) digits /= 10000;
  for (; scale > 0 && digits % 10 === 0; scale--) digits /= 10;
  shortestScale = scale;
  return digits;
}

/** Of a number's bits without its sign. Gives 0 for one of another size. */
export function shortestDigits(bits: u64, isFloat: bool): u64 {
  const fractionBits = isFloat ? 23 : 52;
  const size = i32(bits >> u64(fractionBits)) - (isFloat ? 127 : 1023);
  const power = size - fractionBits;
  if (size < LEAST_POWER_OF_TWO || power > -2) return 0;
  const leadingBit = u64(1) << u64(fractionBits);
  const significand = leadingBit | (bits & (leadingBit - 1));
  // The neighbour below a power of two is half as far as the one above.
  const isPowerOfTwo = significand === leadingBit;
  const scale = -((power * LOG_OF_TWO - (isPowerOfTwo ? LOG_OF_FOUR_THIRDS : 0)) >> 22);
  const factor = u64(5) ** u64(scale);
  const shift = -power - scale;
  // These three count quarters of the last digit. Any decimal from `lower` to `upper` reads back as the number.
  const exact = scaled(4 * significand, factor, shift);
  const lower = scaled(4 * significand - 2 + u64(isPowerOfTwo), factor, shift) + (significand & 1);
  const upper = scaled(4 * significand + 2, factor, shift) - (significand & 1);
  const below = exact >> 2;
  const tens = below / 10;
  if (lower <= 40 * tens) return withoutEndZeros(tens, scale - 1);
  if (40 * tens + 40 <= upper) return withoutEndZeros(tens + 1, scale - 1);
  // As in JavaScript: `String` takes a tie to the even digit, and `toPrecision`, which spells floats, takes it up.
  const isAboveNearer = (exact & 3) + (isFloat ? 1 : below & 1) > 2;
  const takesAbove = lower > 4 * below || (isAboveNearer && 4 * below + 4 <= upper);
  return withoutEndZeros(below + u64(takesAbove), scale);
}

/** `doubleWithDigits` for JavaScript, which gives the digits as two halves. */
export function doubleSpelt(high: i32, low: i32, scale: i32, near: f64): f64 {
  return doubleWithDigits((u64(high) << 32) | u64(u32(low)), scale, near);
}

/** The double whose fewest digits are these, or NaN. `near` is at most one double away from it. */
export function doubleWithDigits(digits: u64, scale: i32, near: f64): f64 {
  if (digits === 0) return f64.NaN;
  for (let step = 0; step < 3; step++) {
    const bits = reinterpret<u64>(near) + u64(i64(step === 2 ? -1 : step));
    if (shortestDigits(bits, false) === digits && shortestScale === scale) return reinterpret<f64>(bits);
  }
  return f64.NaN;
}
