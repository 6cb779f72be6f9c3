// Writes raw cells as JSON Lines, 16 bytes at a time. The caller writes each cell that is not in its column's form.

import { COLUMNS_AT, ColumnLayout, Form, OUT_AT, OUT_FULL_AT } from '../src/kernels/layout';
import { COMMA, NULL_WORD, OPEN_BRACE, QUOTE } from './bytes';
import { BY_VALUE, copyJson, copyQuoted, copyString } from './json-cells';

const ABSENT = -1;
const BRACE_AND_LINE_FEED: u16 = 0x0a7d;

/** Takes the output so far. */
declare function flush(to: i32): void;
/** Writes a value at `to`, and gives the offset after it. It may flush. */
declare function writeValue(column: i32, row: i32, to: i32): i32;

function copy(to: i32, start: i32, length: i32): i32 {
  v128.store(to, v128.load(start));
  v128.store(to, v128.load(start, 16), 16);
  if (length > 32) memory.copy(to + 32, start + 32, length - 32);
  return to + length;
}

function copyCell(column: i32, to: i32, offset: i32, length: i32): i32 {
  const form = load<i32>(column, ColumnLayout.Form);
  const start = load<i32>(column, ColumnLayout.Text) + offset;
  if (form >= Form.Csv) {
    if (load<u8>(start) === QUOTE) return copyQuoted(to, start, start + length);
    if (((load<u32>(column, ColumnLayout.NullLengths) >> min(length, 31)) & 1) !== 0) {
      store<u32>(to, NULL_WORD);
      return length === 0 ? to + 4 : BY_VALUE;
    }
    if (form === Form.Csv) return copyString(to, start, start + length, false);
    store<u8>(to, QUOTE);
    store<u8>(copy(to + 1, start, length), QUOTE);
    return to + length + 2;
  }
  if (form === Form.None) return BY_VALUE;
  if (length === 0 || offset === 0) {
    store<u32>(to, NULL_WORD);
    if (((load<u32>(column, ColumnLayout.NullLengths) >> min(length, 31)) & 1) !== 0) return to + 4;
    if (length === 0) return BY_VALUE;
  }
  if (form === Form.Bare) return copy(to, start, length);
  if (form === Form.Json) return copyJson(to, start, start + length);
  return offset === 0 ? BY_VALUE : copyString(to, start, start + length, false);
}

export function writeJsonLines(columnCount: i32, rowCount: i32): void {
  let to = OUT_AT;
  for (let row = 0; row < rowCount; row++) {
    let opening = OPEN_BRACE;
    for (let index = 0; index < columnCount; index++) {
      const column = COLUMNS_AT + index * ColumnLayout.Size;
      const bounds = load<i32>(column, ColumnLayout.Bounds) + 8 * row;
      const offset = load<i32>(bounds);
      if (offset === ABSENT) continue;
      if (to > OUT_FULL_AT) {
        flush(to);
        to = OUT_AT;
      }
      store<u8>(to, opening);
      opening = COMMA;
      to = copy(to + 1, load<i32>(column, ColumnLayout.Key), load<i32>(column, ColumnLayout.KeyLength));
      const copiedTo = copyCell(column, to, offset, load<i32>(bounds, 4) - offset);
      to = copiedTo === BY_VALUE ? writeValue(index, row, to) : copiedTo;
    }
    if (opening === OPEN_BRACE) store<u8>(to++, opening);
    store<u16>(to, BRACE_AND_LINE_FEED);
    to += 2;
  }
  flush(to);
}
