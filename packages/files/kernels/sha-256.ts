// SHA-256, as FIPS 180-4 defines it, of four texts at once: each has one lane of every vector.

import { BOUNDS_AT, OTHER_CHUNKS_AT, OUT_AT, SHA_AT } from '../src/kernels/layout';

/** The 64 round constants and the 8 first words of the state are at SHA_AT. These are vectors. */
const SCHEDULE_AT = SHA_AT + 4 * 72;
const STATE_AT = SCHEDULE_AT + 16 * 64;

function rotated(words: v128, bits: i32): v128 {
  return v128.or(i32x4.shr_u(words, bits), i32x4.shl(words, 32 - bits));
}

function xor(a: v128, b: v128, c: v128): v128 {
  return v128.xor(v128.xor(a, b), c);
}

function bigEndian(words: v128): v128 {
  return i8x16.shuffle(words, words, 3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12);
}

function lengthOf(row: i32): i32 {
  return load<i32>(8 * row, BOUNDS_AT + 4) - load<i32>(8 * row, BOUNDS_AT);
}

/** The last block of a text has room for the byte that ends it, and for its length in eight. */
function lastBlockOf(row: i32): i32 {
  return (lengthOf(row) + 8) >> 6;
}

/** Puts a block of a row's padded text into its lane of the schedule. */
function loadBlock(row: i32, block: i32): void {
  const lane = SCHEDULE_AT + 4 * (row & 3);
  const start = load<i32>(8 * row, BOUNDS_AT) + 64 * block;
  const length = lengthOf(row);
  const left = i8x16.splat(i8(max(min(length - 64 * block, 64), -1)));
  let places = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  for (let at = 0; at < 64; at += 16) {
    const text = v128.and(v128.load(start + at, OTHER_CHUNKS_AT), i8x16.lt_s(places, left));
    const words = bigEndian(v128.or(text, v128.and(i8x16.eq(places, left), i8x16.splat(-128))));
    store<i32>(lane + 4 * at, i32x4.extract_lane(words, 0));
    store<i32>(lane + 4 * at, i32x4.extract_lane(words, 1), 16);
    store<i32>(lane + 4 * at, i32x4.extract_lane(words, 2), 32);
    store<i32>(lane + 4 * at, i32x4.extract_lane(words, 3), 48);
    places = i8x16.add(places, i8x16.splat(16));
  }
  if (block === lastBlockOf(row)) store<i32>(lane, 8 * length, 16 * 15);
}

function addToState(index: i32, words: v128): void {
  v128.store(16 * index, i32x4.add(v128.load(16 * index, STATE_AT), words), STATE_AT);
}

function compress(): void {
  for (let at = SCHEDULE_AT; at < SCHEDULE_AT + 16 * 48; at += 16) {
    const early = v128.load(at, 16);
    const late = v128.load(at, 16 * 14);
    const sigma0 = xor(rotated(early, 7), rotated(early, 18), i32x4.shr_u(early, 3));
    const sigma1 = xor(rotated(late, 17), rotated(late, 19), i32x4.shr_u(late, 10));
    const sum = i32x4.add(i32x4.add(v128.load(at), v128.load(at, 16 * 9)), i32x4.add(sigma0, sigma1));
    v128.store(at, sum, 16 * 16);
  }
  let a = v128.load(STATE_AT);
  let b = v128.load(STATE_AT, 16);
  let c = v128.load(STATE_AT, 32);
  let d = v128.load(STATE_AT, 48);
  let e = v128.load(STATE_AT, 64);
  let f = v128.load(STATE_AT, 80);
  let g = v128.load(STATE_AT, 96);
  let h = v128.load(STATE_AT, 112);
  for (let round = 0; round < 64; round++) {
    const input = i32x4.add(v128.load(16 * round, SCHEDULE_AT), v128.load32_splat(4 * round, SHA_AT));
    const choice = v128.xor(v128.and(v128.xor(f, g), e), g);
    const majority = v128.xor(v128.and(v128.xor(a, b), v128.xor(b, c)), b);
    const first = i32x4.add(
      i32x4.add(i32x4.add(h, input), choice),
      xor(rotated(e, 6), rotated(e, 11), rotated(e, 25)),
    );
    const second = i32x4.add(xor(rotated(a, 2), rotated(a, 13), rotated(a, 22)), majority);
    h = g;
    g = f;
    f = e;
    e = i32x4.add(d, first);
    d = c;
    c = b;
    b = a;
    a = i32x4.add(first, second);
  }
  addToState(0, a);
  addToState(1, b);
  addToState(2, c);
  addToState(3, d);
  addToState(4, e);
  addToState(5, f);
  addToState(6, g);
  addToState(7, h);
}

/** Spells a row's lane of the state in 64 hex digits. */
function writeDigest(row: i32): void {
  const digits = i8x16(48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 97, 98, 99, 100, 101, 102);
  for (let half = 0; half < 2; half++) {
    const lane = STATE_AT + 64 * half + 4 * (row & 3);
    const words = i32x4(load<i32>(lane), load<i32>(lane, 16), load<i32>(lane, 32), load<i32>(lane, 48));
    const bytes = bigEndian(words);
    const high = i8x16.swizzle(digits, i8x16.shr_u(bytes, 4));
    const low = i8x16.swizzle(digits, v128.and(bytes, i8x16.splat(15)));
    const to = OUT_AT + 64 * row + 32 * half;
    v128.store(to, i8x16.shuffle(high, low, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23));
    v128.store(
      to,
      i8x16.shuffle(high, low, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31),
      16,
    );
  }
}

/** The texts are at OTHER_CHUNKS_AT, and their digests go to OUT_AT. */
export function digestTexts(count: i32): void {
  for (let first = 0; first < count; first += 4) {
    const end = min(first + 4, count);
    for (let word = 0; word < 8; word++)
      v128.store(16 * word, v128.load32_splat(4 * word, SHA_AT + 4 * 64), STATE_AT);
    for (let block = 0, left = end - first; left > 0; block++) {
      for (let row = first; row < end; row++) if (block <= lastBlockOf(row)) loadBlock(row, block);
      compress();
      for (let row = first; row < end; row++) {
        if (block !== lastBlockOf(row)) continue;
        writeDigest(row);
        left--;
      }
    }
  }
}
