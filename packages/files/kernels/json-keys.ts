// Remembers keys by their bytes, so that the caller decodes each name once. All files and steps of a thread share the table.

import { KEY_SLOTS_AT, KEYS_AT, KEYS_END, KeyLayout } from '../src/kernels/layout';
import { QUOTE } from './bytes';
import { FAILED, stringEnds } from './json-values';

/** Keys that were chosen to collide are left to the caller. */
const MOST_PROBES = 64;
const MOST_KEY_BYTES = 0xffff;
/** No key lies in the first 32 bytes, so slot 0 is an empty one. They hold 16 set bytes and 16 clear ones, to cut masks from. */
const NO_KEY = KEYS_AT + 32;

const MULTIPLIER: u64 = (u64(0x9e3779b9) << 32) | 0x7f4a7c15;

/** Where the next key goes. At the end, the table is cleared before its next use. */
let freeAt = KEYS_END;

/** Gives a key that nothing matches, to come before the first. */
export function prepareKeys(): i32 {
  if (freeAt < KEYS_END) return NO_KEY;
  freeAt = NO_KEY + 32;
  memory.fill(KEY_SLOTS_AT, 0, freeAt - KEY_SLOTS_AT);
  memory.fill(KEYS_AT, 0xff, 16);
  store<i32>(NO_KEY, NO_KEY, KeyLayout.Next);
  return NO_KEY;
}

/** Whether this key is short, and its text is at `start`. */
export function isKeyAt(key: i32, start: i32, parent: i32): bool {
  const same = ctz(~i8x16.bitmask(i8x16.eq(v128.load(start), v128.load(key, KeyLayout.Text))));
  return same > i32(load<u16>(key, KeyLayout.Length)) && load<i32>(key, KeyLayout.Parent) === parent;
}

function mixed(hash: u64, bytes: v128): u64 {
  const low = (hash ^ i64x2.extract_lane(bytes, 0)) * MULTIPLIER;
  return (low ^ (low >> 32) ^ i64x2.extract_lane(bytes, 1)) * MULTIPLIER;
}

/** The address of the key whose text is at `start`, or FAILED if that has an escape. A new one has no id yet. */
export function keyAt(start: i32, parent: i32, noRecord: i32): i32 {
  let hash = u64(parent) * MULTIPLIER;
  let whole = 0;
  let last = v128.load(start);
  let marks = inline.always(stringEnds(last));
  while (marks === 0) {
    hash = mixed(hash, last);
    whole += 16;
    last = v128.load(start + whole);
    marks = stringEnds(last);
  }
  const length = whole + ctz(marks);
  if (load<u8>(start + length) !== QUOTE || length > MOST_KEY_BYTES) return FAILED;
  last = v128.and(last, v128.load(KEYS_AT + 15 - ctz(marks)));
  const first = i32(inline.always(mixed(hash, last)) >> 48);
  for (let probe = 0; probe < MOST_PROBES; probe++) {
    const slot = KEY_SLOTS_AT + 2 * ((first + probe) & 0xffff);
    const key = KEYS_AT + 16 * i32(load<u16>(slot));
    if (key === KEYS_AT) return added(slot, start, length, last, parent, noRecord);
    if (load<i32>(key, KeyLayout.Parent) !== parent || i32(load<u16>(key, KeyLayout.Length)) !== length)
      continue;
    let differences = v128.xor(last, v128.load(key + whole, KeyLayout.Text));
    for (let at = 0; at < whole; at += 16)
      differences = v128.or(
        differences,
        v128.xor(v128.load(start + at), v128.load(key + at, KeyLayout.Text)),
      );
    if (!v128.any_true(differences)) return key;
  }
  return FAILED;
}

function added(slot: i32, start: i32, length: i32, last: v128, parent: i32, noRecord: i32): i32 {
  const key = freeAt;
  const whole = length & ~15;
  freeAt = min(key + KeyLayout.Text + whole + 16, KEYS_END);
  if (freeAt === KEYS_END) return FAILED;
  store<u16>(slot, u16((key - KEYS_AT) >> 4));
  store<i32>(key, parent, KeyLayout.Parent);
  store<i32>(key, key, KeyLayout.Next);
  store<u16>(key, length, KeyLayout.Length);
  store<i16>(key, FAILED, KeyLayout.Id);
  store<i32>(key, noRecord, KeyLayout.LastRecord);
  memory.copy(key + KeyLayout.Text, start, whole);
  v128.store(key + whole, last, KeyLayout.Text);
  return key;
}
