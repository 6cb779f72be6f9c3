// Splits the ordinary records of a CSV file, 64 bytes at a time. Each kind of byte has a mask, with a bit for each place.

import { BLOCK_BYTES, BOUNDS_AT, CHUNK_AT, LINES_AT } from '../src/kernels/layout';
import { controlsAndBackslashes, LINE_FEED, QUOTE, QUOTES, RETURN } from './bytes';

/** Takes a word's first and third letters, and `LOWER_CASE` makes them small. */
const FIRST_AND_THIRD: u32 = 0xff00ff;
const LOWER_CASE: u32 = 0x200020;
const AS_IN_TOTAL: u32 = 0x740074;
const AS_IN_GRAND: u32 = 0x610067;
const BOM_BYTES = 3;

let end = 0;
let line: f64 = 0;
let hasSpecials = false;

/** Where the last split stopped: the offset after a line break, and the line that starts there. */
export function splitEnd(): i32 {
  return end;
}

export function splitLine(): f64 {
  return line;
}

export function splitSawSpecials(): bool {
  return hasSpecials;
}

function maskOf(a: v128, b: v128, c: v128, d: v128): u64 {
  const low = u32(i8x16.bitmask(a) | (i8x16.bitmask(b) << 16));
  return u64(low) | (u64(u32(i8x16.bitmask(c) | (i8x16.bitmask(d) << 16))) << 32);
}

/** Sets the bits from each odd quote up to the next one. */
function betweenQuotes(quotes: u64): u64 {
  let mask = quotes ^ (quotes << 1);
  mask ^= mask << 2;
  mask ^= mask << 4;
  mask ^= mask << 8;
  mask ^= mask << 16;
  return mask ^ (mask << 32);
}

/** True of every record of which `FooterFinder.mayBeBelowTable` is. */
function mayBeBelowTable(cell: usize, othersLength: i32): bool {
  const start = load<i32>(cell);
  if (othersLength === load<i32>(cell, 4) - start) return true;
  const first = start + i32(load<u8>(start, CHUNK_AT) === QUOTE);
  const letters = (load<u32>(first, CHUNK_AT) & FIRST_AND_THIRD) | LOWER_CASE;
  return letters === AS_IN_TOTAL || letters === AS_IN_GRAND;
}

/**
 * Fills a grid from `firstRow` on, and gives the row at which it stopped: the first that the scanner must judge itself.
 * `footerColumn` is -1 if no row is a footer, and `headerTail` is the header's last four bytes.
 */
export function splitCsv(
  from: i32,
  length: i32,
  firstLine: f64,
  delimiter: u8,
  width: i32,
  firstRow: i32,
  capacity: i32,
  mostRecordBytes: i32,
  footerColumn: i32,
  headerLength: i32,
  headerTail: i32,
): i32 {
  const wanted = i8x16.splat(delimiter);
  const stride = 8 * capacity;
  let row = firstRow;
  let slot = BOUNDS_AT + 8 * row;
  let lastSlot = slot + (width - 1) * stride;
  let cellStart = from;
  let linesInRow = 1;
  let wasInside: u64 = 0;
  let wasEdge: u64 = 1;
  let wasClosing: u64 = 0;
  end = from;
  line = firstLine;
  hasSpecials = false;
  for (let block = from; block < length; block += BLOCK_BYTES) {
    const a = v128.load(block, CHUNK_AT);
    const b = v128.load(block, CHUNK_AT + 16);
    const c = v128.load(block, CHUNK_AT + 32);
    const d = v128.load(block, CHUNK_AT + 48);
    const quotes = maskOf(i8x16.eq(a, QUOTES), i8x16.eq(b, QUOTES), i8x16.eq(c, QUOTES), i8x16.eq(d, QUOTES));
    const delimiters = maskOf(
      i8x16.eq(a, wanted),
      i8x16.eq(b, wanted),
      i8x16.eq(c, wanted),
      i8x16.eq(d, wanted),
    );
    const controls =
      maskOf(
        controlsAndBackslashes(a),
        controlsAndBackslashes(b),
        controlsAndBackslashes(c),
        controlsAndBackslashes(d),
      ) & ~delimiters;
    const inside = betweenQuotes(quotes) ^ wasInside;
    const closing = quotes & ~inside;
    const edges = ((delimiters | controls) & ~inside) | closing;
    // A quote opens only after an edge, and only an edge or its double follows one that closes.
    const strays =
      (quotes & inside & ~((edges << 1) | wasEdge)) | (((closing << 1) | wasClosing) & ~(edges | quotes));
    wasInside = u64(i64(inside) >> 63);
    wasEdge = edges >> 63;
    wasClosing = closing >> 63;

    let stops = ((delimiters & ~inside) | controls) & ((strays & (0 - strays)) - 1);
    for (; stops !== 0; stops &= stops - 1) {
      const bit = ctz(stops);
      const at = block + i32(bit);
      const byte = load<u8>(at, CHUNK_AT);
      if (byte === delimiter) {
        if (slot === lastSlot) return row;
        store<i32>(slot, cellStart);
        store<i32>(slot, at, 4);
        slot += stride;
        cellStart = at + 1;
      } else if (((inside >> bit) & 1) !== 0) {
        linesInRow += i32(byte === LINE_FEED);
      } else if (byte !== LINE_FEED && byte !== RETURN) {
        if (load<u8>(at, CHUNK_AT - 1) === QUOTE || load<u8>(at, CHUNK_AT + 1) === QUOTE) return row;
        hasSpecials = true;
      } else if (at >= cellStart) {
        // That passes over the line feed of a CRLF, since the next cell starts after it.
        const next = at + 1 + i32(byte === RETURN);
        const size = at - end;
        if (next > length || load<u8>(next, CHUNK_AT - 1) !== LINE_FEED) return row;
        if (slot !== lastSlot || size === 0 || size > mostRecordBytes) return row;
        store<i32>(slot, cellStart);
        store<i32>(slot, at, 4);
        if (size <= headerLength + BOM_BYTES && load<i32>(at, CHUNK_AT - 4) === headerTail) return row;
        if (
          footerColumn >= 0 &&
          mayBeBelowTable(BOUNDS_AT + 8 * row + footerColumn * stride, size - width + 1)
        )
          return row;
        store<f64>(8 * row, line, LINES_AT);
        line += linesInRow;
        linesInRow = 1;
        end = cellStart = next;
        if (++row === capacity) return row;
        slot = BOUNDS_AT + 8 * row;
        lastSlot += 8;
      }
    }
    if (strays !== 0) return row;
  }
  return row;
}
