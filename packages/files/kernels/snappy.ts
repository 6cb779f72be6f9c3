// Snappy's elements. The caller has the block's length, and cuts the work into pieces that fit.

import { SnappyTag } from '../src/kernels/layout';

/** A longer literal gives its length in the bytes that follow the tag. */
const SHORT_LITERAL = 60;
const LONGEST_COPY = 64;
/** Copying this much at once, needed or not, is cheaper than a loop whose length the processor cannot predict. */
const STRIDE = 32;
const HASH_BITS = 14;

function copyStride(to: i32, from: i32): void {
  const second = v128.load(from, 16);
  v128.store(to, v128.load(from));
  v128.store(to, second, 16);
}

/** The first four bytes are known to match. */
function matchLength(earlier: i32, at: i32, end: i32): i32 {
  let length = 4;
  for (; at + length < end; length += 16) {
    const same = i8x16.bitmask(i8x16.eq(v128.load(earlier + length), v128.load(at + length)));
    if (same === 0xffff) continue;
    length += ctz(~same);
    break;
  }
  return min(length, end - at);
}

function putLiteral(to: i32, start: i32, length: i32): i32 {
  const isShort = length <= SHORT_LITERAL;
  store<i32>(to, isShort ? (length - 1) << 2 : ((SHORT_LITERAL + 1) << 2) | ((length - 1) << 8));
  const first = to + (isShort ? 1 : 3);
  for (let done = 0; done < length; done += STRIDE) copyStride(first + done, start + done);
  return first + length;
}

function putCopy(first: i32, offset: i32, length: i32): i32 {
  let to = first;
  let left = length;
  for (; left > LONGEST_COPY; left -= LONGEST_COPY, to += 3)
    store<i32>(to, SnappyTag.Copy2 | ((LONGEST_COPY - 1) << 2) | (offset << 8));
  const isShort = i32(u32(left - 4) < 8) & i32(offset < 2048);
  const short = SnappyTag.Copy1 | ((left - 4) << 2) | ((offset >> 8) << 5);
  store<i32>(to, select<i32>(short, SnappyTag.Copy2 | ((left - 1) << 2), isShort !== 0) | (offset << 8));
  return to + 3 - isShort;
}

/** Packs at most 64 KiB, and gives the end of the output. `table` has, by the hash of four bytes, where they were last seen. */
export function packSnappy(start: i32, end: i32, table: i32, first: i32): i32 {
  // A small input clears only the part of the table that it uses.
  const shift = max(32 - HASH_BITS, clz(end - start));
  memory.fill(table, 0, 2 << (32 - shift));
  let to = first;
  let written = start;
  for (let at = start + 1; at + 4 <= end; ) {
    const word = load<u32>(at);
    const slot = table + 2 * i32((word * 0x1e35a7bd) >>> shift);
    const earlier = start + i32(load<u16>(slot));
    store<u16>(slot, at - start);
    if (load<u32>(earlier) !== word) {
      // The longer nothing repeats, the more is skipped.
      at += 1 + ((at - written) >> 5);
      continue;
    }
    const length = matchLength(earlier, at, end);
    if (at > written) to = putLiteral(to, written, at - written);
    to = putCopy(to, at - earlier, length);
    at += length;
    written = at;
  }
  return written < end ? putLiteral(to, written, end - written) : to;
}

let unpackedTo = 0;

export function snappyOutputEnd(): i32 {
  return unpackedTo;
}

/**
 * Unpacks elements until one is damaged, reaches back before `history`, or passes the end of the input or of the room.
 * Gives the offset of that one.
 */
export function unpackSnappy(start: i32, end: i32, history: i32, first: i32, roomEnd: i32): i32 {
  let at = start;
  let to = first;
  while (at < end) {
    // Literals and copies take one path, since the processor cannot predict which comes next.
    const word = load<i32>(at);
    const kind = word & 3;
    const isLiteral = kind === SnappyTag.Literal;
    const isNear = kind === SnappyTag.Copy1;
    let length = select<i32>(((word >> 2) & 7) + 4, ((word >> 2) & 63) + 1, isNear);
    const offset = select<i32>(((word << 3) & 0x700) | ((word >> 8) & 0xff), (word >> 8) & 0xffff, isNear);
    let from = select<i32>(at + 1, to - offset, isLiteral);
    let next = at + 1 + select<i32>(length, kind, isLiteral);
    const isTooFar = i32(u32(offset - 1) >= u32(to - history)) & i32(!isLiteral);
    if (isTooFar | i32(kind === SnappyTag.Copy4) | i32(next > end) | i32(to + length > roomEnd)) break;
    if (i32(length > STRIDE) | (i32(offset < length) & i32(!isLiteral))) {
      if (isLiteral && length > SHORT_LITERAL) {
        const lengthBytes = length - SHORT_LITERAL;
        length = ((word >> 8) & (lengthBytes === 1 ? 0xff : 0xffff)) + 1;
        from += lengthBytes;
        next = from + length;
        if (lengthBytes > 2 || next > end || to + length > roomEnd) break;
      }
      if (isLiteral || offset >= STRIDE)
        for (let done = 0; done < length; done += STRIDE) copyStride(to + done, from + done);
      else for (let done = 0; done < length; done++) store<u8>(to + done, load<u8>(from + done));
    } else {
      copyStride(to, from);
    }
    at = next;
    to += length;
  }
  unpackedTo = to;
  return at;
}
