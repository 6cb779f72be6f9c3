// Copies the JSON documents that parsing and writing out again would only take the spaces from.

import { KEY_HASHES_AT } from '../../src/kernels/layout';
import {
  BACKSLASH,
  COLON,
  COMMA,
  DOT,
  FALS_WORD,
  LINE_FEED,
  MINUS,
  NULL_WORD,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  RETURN,
  SPACE,
  TAB,
  TRUE_WORD,
  ZERO,
} from '../bytes';
import { BY_VALUE } from '../json-cells';

/** Within what MariaDB takes. */
const MOST_DEPTH = 30;
/** Each key is compared with those before it. */
const MOST_KEYS = 128;
const LONGEST_NUMBER = 15;
/** From an opening brace or bracket to its closing one. */
const TO_CLOSING: u8 = 2;
const LOWER_E: u8 = 101;

let at = 0;
let end = 0;
let to = 0;
/** Of the last string. */
let hash = 0;

/** Moves past white space, and gives the next byte without taking it; 0 at the end. */
function peek(): u8 {
  for (; at < end; at++) {
    const byte = load<u8>(at);
    if (byte > SPACE || (byte !== SPACE && byte !== TAB && byte !== LINE_FEED && byte !== RETURN))
      return byte;
  }
  return 0;
}

function takeHere(byte: u8): bool {
  if (at === end || load<u8>(at) !== byte) return false;
  store<u8>(to++, byte);
  at++;
  return true;
}

function take(byte: u8): bool {
  return peek() === byte && takeHere(byte);
}

function isShortEscape(letter: u8): bool {
  // The others are b, f, n, r and t.
  return (
    letter === QUOTE ||
    letter === BACKSLASH ||
    letter === 98 ||
    letter === 102 ||
    letter === 110 ||
    letter === 114 ||
    letter === 116
  );
}

function takeString(): bool {
  let from = at + 1;
  let next = to + 1;
  let sum = 0;
  store<u8>(to, QUOTE);
  while (from < end) {
    const byte = load<u8>(from++);
    store<u8>(next++, byte);
    if (byte === QUOTE) {
      at = from;
      to = next;
      hash = sum;
      return true;
    }
    if (byte < SPACE) return false;
    if (byte === BACKSLASH) {
      if (!isShortEscape(load<u8>(from))) return false;
      store<u8>(next++, load<u8>(from++));
    }
    sum = 131 * sum + byte;
  }
  return false;
}

function takeDigits(): bool {
  const start = at;
  while (at < end && u32(load<u8>(at) - ZERO) < 10) store<u8>(to++, load<u8>(at++));
  return at > start;
}

/** An exponent is left over, and so fails the document. */
function takeNumber(): bool {
  const start = at;
  takeHere(MINUS);
  if (!takeHere(ZERO) && !takeDigits()) return false;
  return (!takeHere(DOT) || takeDigits()) && at - start <= LONGEST_NUMBER;
}

function takeWord(): bool {
  const word = load<u32>(at);
  if (end - at < 4 || (word !== TRUE_WORD && word !== NULL_WORD && word !== FALS_WORD)) return false;
  store<u32>(to, word);
  at += 4;
  to += 4;
  return word !== FALS_WORD || takeHere(LOWER_E);
}

function takeKey(depth: i32, count: i32): bool {
  if (count === MOST_KEYS || peek() !== QUOTE || !takeString()) return false;
  const hashes = KEY_HASHES_AT + 4 * MOST_KEYS * depth;
  for (let key = 0; key < count; key++) if (load<i32>(hashes + 4 * key) === hash) return false;
  store<i32>(hashes + 4 * count, hash);
  return take(COLON);
}

function takeValue(depth: i32): bool {
  const first = peek();
  if (first === QUOTE) return takeString();
  if (first === MINUS || u32(first - ZERO) < 10) return takeNumber();
  if (first !== OPEN_BRACE && first !== OPEN_BRACKET) return takeWord();
  if (depth === MOST_DEPTH) return false;
  takeHere(first);
  if (take(first + TO_CLOSING)) return true;
  let count = 0;
  do if ((first === OPEN_BRACE && !takeKey(depth, count++)) || !takeValue(depth + 1)) return false;
  while (take(COMMA));
  return take(first + TO_CLOSING);
}

/** For an object or a list. It may copy in place. */
export function copyPlainJson(first: i32, start: i32, after: i32): i32 {
  if (start === after || (load<u8>(start) !== OPEN_BRACE && load<u8>(start) !== OPEN_BRACKET))
    return BY_VALUE;
  at = start;
  end = after;
  to = first;
  return takeValue(0) && peek() === 0 && at === end ? to : BY_VALUE;
}
