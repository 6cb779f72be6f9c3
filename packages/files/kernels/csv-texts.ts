// Turns a column of CSV cells into Parquet's plain texts, each of which follows its length.

import { BOUNDS_AT, CHUNK_AT, LINES_AT, MOST_TEXT_BYTES, OUT_AT } from '../src/kernels/layout';
import { QUOTE, QUOTES, within } from './bytes';
import { BY_VALUE } from './json-cells';

/** Copies what is between a cell's quotes, with one quote for each pair. */
export function unquote(first: i32, start: i32, closing: i32): i32 {
  if (closing < start || load<u8>(closing) !== QUOTE) return BY_VALUE;
  let to = first;
  for (let block = start; block < closing; ) {
    let at = block;
    const blockEnd = min(block + 16, closing);
    let marks = i8x16.bitmask(i8x16.eq(v128.load(block), QUOTES)) & within(closing - block);
    for (; marks !== 0; marks &= ~(3 << ctz(marks))) {
      const quote = block + ctz(marks);
      if (quote + 1 === closing || load<u8>(quote, 1) !== QUOTE) return BY_VALUE;
      v128.store(to, v128.load(at));
      to += quote + 1 - at;
      at = quote + 2;
    }
    v128.store(to, v128.load(at));
    to += max(blockEnd - at, 0);
    block = max(blockEnd, at);
  }
  return to;
}

/** Puts at LINES_AT where each row's bytes end. One that is absent, may be null, is oddly quoted or does not fit has none. */
export function packCsvTexts(rowCount: i32, nullLengths: u32): void {
  let to = OUT_AT;
  for (let row = 0; row < rowCount; row++) {
    const offset = load<i32>(BOUNDS_AT + 8 * row);
    const length = load<i32>(BOUNDS_AT + 8 * row, 4) - offset;
    const start = CHUNK_AT + offset;
    let end = BY_VALUE;
    // Rows may repeat a cell any number of times.
    const fits = offset >= 0 && to + length < OUT_AT + 2 * MOST_TEXT_BYTES;
    if (fits && length > 0 && load<u8>(start) === QUOTE) {
      end = unquote(to + 4, start + 1, start + length - 1);
    } else if (fits && ((nullLengths >> min(length, 31)) & 1) === 0) {
      for (let done = 0; done < length; done += 16) v128.store(to + done, v128.load(start + done), 4);
      end = to + 4 + length;
    }
    if (end !== BY_VALUE) {
      store<i32>(to, end - to - 4);
      to = end;
    }
    store<i32>(LINES_AT + 4 * row, to);
  }
}
