// Finds where JSON values end, as JsonSkimmer does. Each function gives the offset after its text, or FAILED.

import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  controlsAndBackslashes,
  DOT,
  FALS_WORD,
  LINE_FEED,
  LOWER_E,
  LOWER_U,
  MINUS,
  NINES,
  NULL_WORD,
  OPEN_BRACE,
  OPEN_BRACKET,
  PLUS,
  QUOTE,
  QUOTES,
  RETURN,
  SLASH,
  SPACE,
  TAB,
  TRUE_WORD,
  ZERO,
  ZEROS,
} from './bytes';

export const FAILED = -1;
/** Deeper values are left to the caller, which has the limit. */
export const MOST_DEPTH = 64;

let textEnd = 0;
let spansLines: bool = false;
/** Those in the white space that was passed. */
export let lineFeeds = 0;
/** Grows with white space, and with each escape that a writer may spell otherwise. */
export let looseness = 0;

/** Line feeds must follow `end`. Unless `mayBreak`, any line feed is an end. */
export function beginText(end: i32, mayBreak: bool): void {
  textEnd = end;
  spansLines = mayBreak;
  lineFeeds = 0;
}

export function afterSpace(start: i32): i32 {
  let at = start;
  while (load<u8>(at) <= SPACE && at < textEnd) {
    const byte = load<u8>(at);
    if (byte === LINE_FEED && spansLines) lineFeeds++;
    else if (byte !== SPACE && byte !== TAB && byte !== RETURN) break;
    looseness++;
    at++;
  }
  return at;
}

/** Marks what ends the plain text of a string. */
export function stringEnds(bytes: v128): i32 {
  return i8x16.bitmask(v128.or(inline.always(controlsAndBackslashes(bytes)), i8x16.eq(bytes, QUOTES)));
}

function isHexDigit(byte: u32): bool {
  return u32(byte - ZERO) < 10 || u32((byte | SPACE) - 97) < 6;
}

/** `at` is after the backslash. */
function isEscape(at: i32): bool {
  const letter = load<u8>(at);
  if (letter === QUOTE || letter === BACKSLASH) return true;
  // n, r, t, b and f.
  if (letter === 110 || letter === 114 || letter === 116 || letter === 98 || letter === 102) return true;
  looseness++;
  if (letter !== LOWER_U) return letter === SLASH;
  for (let digit = 1; digit <= 4; digit++) if (!isHexDigit(load<u8>(at + digit))) return false;
  return true;
}

function afterString(start: i32): i32 {
  let at = start + 1;
  while (true) {
    const marks = inline.always(stringEnds(v128.load(at)));
    if (marks === 0) {
      at += 16;
      continue;
    }
    at += ctz(marks);
    if (load<u8>(at) === QUOTE) return at + 1;
    if (load<u8>(at) !== BACKSLASH || !isEscape(at + 1)) return FAILED;
    at += 2;
  }
}

/** `start` itself if there is none. */
function afterDigits(start: i32): i32 {
  let at = start;
  let count = 0;
  do {
    const values = i8x16.sub(v128.load(at), ZEROS);
    count = ctz(~i8x16.bitmask(i8x16.eq(i8x16.min_u(values, NINES), values)));
    at += count;
  } while (count === 16);
  return at;
}

function afterNumber(start: i32): i32 {
  const first = start + i32(load<u8>(start) === MINUS);
  let at = inline.always(afterDigits(first));
  if ((i32(at === first) | (i32(load<u8>(first) === ZERO) & i32(at > first + 1))) !== 0) return FAILED;
  if (load<u8>(at) === DOT) {
    const fraction = at + 1;
    at = inline.always(afterDigits(fraction));
    if (at === fraction) return FAILED;
  }
  if ((load<u8>(at) | SPACE) !== LOWER_E) return at;
  const sign = load<u8>(at, 1);
  const exponent = at + 1 + i32(sign === PLUS || sign === MINUS);
  at = afterDigits(exponent);
  return at === exponent ? FAILED : at;
}

/** It has no branch between the three, which data takes at random. */
function afterWord(start: i32): i32 {
  const word = load<u32>(start);
  const isFalse = i32(word === FALS_WORD) & i32(load<u8>(start, 4) === LOWER_E);
  return (isFalse | i32(word === TRUE_WORD) | i32(word === NULL_WORD)) !== 0 ? start + 4 + isFalse : FAILED;
}

/** `depth` counts the brackets that are open. */
export function afterValue(start: i32, depth: i32): i32 {
  const first = load<u8>(start);
  if (first === QUOTE) return inline.always(afterString(start));
  if (first < COLON) return inline.always(afterNumber(start));
  return first === OPEN_BRACE || first === OPEN_BRACKET
    ? afterNested(start, depth + 1)
    : inline.always(afterWord(start));
}

function afterNested(start: i32, depth: i32): i32 {
  if (depth > MOST_DEPTH) return FAILED;
  const isObject = load<u8>(start) === OPEN_BRACE;
  const closing = isObject ? CLOSE_BRACE : CLOSE_BRACKET;
  let at = inline.always(afterSpace(start + 1));
  if (load<u8>(at) === closing) return at + 1;
  while (true) {
    if (isObject) {
      at = load<u8>(at) === QUOTE ? inline.always(afterString(at)) : FAILED;
      if (at === FAILED) return FAILED;
      at = inline.always(afterSpace(at));
      if (load<u8>(at) !== COLON) return FAILED;
      at = inline.always(afterSpace(at + 1));
    }
    at = afterValue(at, depth);
    if (at === FAILED) return FAILED;
    at = inline.always(afterSpace(at));
    if (load<u8>(at) !== COMMA) return load<u8>(at) === closing ? at + 1 : FAILED;
    at = inline.always(afterSpace(at + 1));
  }
}
