// Each writes a raw cell as JSON at `first`, and gives the offset after it, or BY_VALUE.

import {
  BACKSLASH,
  BACKSLASHES,
  controlsAndBackslashes,
  LINE_FEED,
  LOWER_U,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  QUOTES,
  RETURN,
  SLASH,
  SPACE,
  SPACES,
  TAB,
  within,
} from './bytes';

export const BY_VALUE = -1;

/** The letter that follows the backslash, or 0. */
export function escapeOf(byte: u8): u8 {
  if (byte === QUOTE || byte === BACKSLASH) return byte;
  return byte === LINE_FEED ? 110 : byte === RETURN ? 114 : byte === TAB ? 116 : 0;
}

export function copyString(first: i32, start: i32, end: i32, doublesQuotes: bool): i32 {
  store<u8>(first, QUOTE);
  let to = first + 1;
  for (let at = start; at < end; ) {
    const bytes = v128.load(at);
    v128.store(to, bytes);
    let count = min(end - at, 16);
    let marks =
      i8x16.bitmask(v128.or(controlsAndBackslashes(bytes), i8x16.eq(bytes, QUOTES))) & within(count);
    while (marks !== 0) {
      const index = ctz(marks);
      const byte = load<u8>(at + index);
      const letter = escapeOf(byte);
      if (letter === 0) return BY_VALUE;
      store<u16>(to + index, u16(BACKSLASH) | (u16(letter) << 8));
      if (!doublesQuotes || byte !== QUOTE) {
        count = index + 1;
        to++;
        break;
      }
      // `""` is as long as `\"`, so the rest of the copy stands.
      if (at + index + 1 === end || load<u8>(at + index, 1) !== QUOTE) return BY_VALUE;
      count = max(count, index + 2);
      marks &= ~(3 << index);
    }
    at += count;
    to += count;
  }
  store<u8>(to, QUOTE);
  return to + 1;
}

/** Leaves out the white space between tokens. Escapes that have another spelling go by value. */
export function copyJson(first: i32, start: i32, end: i32): i32 {
  const opening = load<u8>(start);
  const isNested = opening === OPEN_BRACE || opening === OPEN_BRACKET;
  let marks = 0;
  for (let at = start; at < end && marks === 0; at += 16) {
    const bytes = v128.load(at);
    v128.store(first + at - start, bytes);
    marks = i8x16.bitmask(controlsAndBackslashes(bytes));
    if (isNested) marks |= i8x16.bitmask(i8x16.eq(bytes, SPACES));
    marks &= within(end - at);
  }
  if (marks === 0) return first + end - start;
  let to = first;
  let inString = 0;
  for (let at = start; at < end; at++) {
    const byte = load<u8>(at);
    store<u8>(to, byte);
    inString ^= i32(byte === QUOTE);
    to += i32(byte > SPACE) | inString;
    if (byte !== BACKSLASH) continue;
    const letter = load<u8>(++at);
    if (letter === LOWER_U || letter === SLASH) return BY_VALUE;
    store<u8>(to++, letter);
  }
  return to;
}

/** For a CSV cell that starts with a quote. Most have nothing to escape but lone pairs of quotes, and those need no branch. */
export function copyQuoted(first: i32, start: i32, end: i32): i32 {
  const closing = end - 1;
  if (load<u8>(closing) !== QUOTE) return BY_VALUE;
  let unusual = i32(load<u8>(start, 1) === QUOTE) | i32(load<u8>(closing - 1) === QUOTE);
  for (let at = start; at + 1 < closing; at += 16) {
    const bytes = v128.load(at, 1);
    const quotes = i8x16.eq(bytes, QUOTES);
    const beforeQuotes = i8x16.eq(v128.load(at, 2), QUOTES);
    const pairs = v128.xor(beforeQuotes, i8x16.eq(v128.load(at), QUOTES));
    v128.store(first + at - start, v128.bitselect(BACKSLASHES, bytes, v128.and(quotes, beforeQuotes)), 1);
    const marks = v128.or(controlsAndBackslashes(bytes), v128.andnot(quotes, pairs));
    unusual |= i8x16.bitmask(marks) & within(closing - at - 1);
  }
  if (unusual !== 0) return copyString(first, start + 1, closing, true);
  store<u8>(first, QUOTE);
  store<u8>(first + closing - start, QUOTE);
  return first + end - start;
}
