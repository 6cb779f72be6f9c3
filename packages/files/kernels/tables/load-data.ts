// Writes raw cells as the tab-separated lines of MySQL's LOAD DATA. The caller writes each cell that is not plain.

import {
  CELL_AT,
  COLUMNS_AT,
  ColumnLayout,
  Form,
  OUT_AT,
  OUT_FULL_AT,
  Plain,
  RuleLayout,
} from '../../src/kernels/layout';
import {
  BACKSLASH,
  BACKSLASHES,
  controlsAndBackslashes,
  LINE_FEED,
  NULL_WORD,
  QUOTE,
  TAB,
  within,
} from '../bytes';
import { unquote } from '../csv-texts';
import { BY_VALUE, escapeOf } from '../json-cells';
import { plainMoment, plainNumber, plainText } from './plain-cells';
import { copyPlainJson } from './plain-json';

const MOST_CELL_BYTES = 512 * 1024;
/** `\N` */
const NULL: u16 = 0x4e5c;

let outputEnd = 0;

export function loadDataEnd(): i32 {
  return outputEnd;
}

function putNull(rule: i32, to: i32): i32 {
  store<u16>(to, NULL);
  return load<i32>(rule, RuleLayout.TakesNull) !== 0 ? to + 2 : BY_VALUE;
}

function putEscaped(first: i32, start: i32, end: i32): i32 {
  let to = first;
  for (let at = start; at < end; ) {
    const bytes = v128.load(at);
    v128.store(to, bytes);
    const count = min(end - at, 16);
    const plainCount = ctz(i8x16.bitmask(controlsAndBackslashes(bytes)) | (1 << count));
    at += plainCount;
    to += plainCount;
    if (plainCount === count) continue;
    const letter = escapeOf(load<u8>(at++));
    if (letter === 0) return BY_VALUE;
    store<u16>(to, u16(BACKSLASH) | (u16(letter) << 8));
    to += 2;
  }
  return to;
}

function putDocument(to: i32, start: i32, end: i32): i32 {
  const compactEnd = copyPlainJson(CELL_AT, start, end);
  return compactEnd === BY_VALUE ? BY_VALUE : putEscaped(to, CELL_AT, compactEnd);
}

/** For a cell whose value is this text. */
function putText(rule: i32, to: i32, start: i32, end: i32): i32 {
  const kind = load<i32>(rule, RuleLayout.Kind);
  if (kind === Plain.None) return BY_VALUE;
  const isFromText = load<i32>(rule, RuleLayout.IsFromText) !== 0;
  if (start === end) return kind === Plain.Text ? to : isFromText ? putNull(rule, to) : BY_VALUE;
  // Only text with no type of its own is read as JSON.
  if (kind === Plain.Json) return isFromText ? putDocument(to, start, end) : BY_VALUE;
  if (kind === Plain.Text) return plainText(rule, start, end) === end ? putEscaped(to, start, end) : BY_VALUE;
  const plainEnd =
    kind <= Plain.Double ? plainNumber(rule, kind, start, end) : plainMoment(rule, kind, start, end);
  // No plain number or time is longer.
  v128.store(to, v128.load(start));
  v128.store(to, v128.load(start, 16), 16);
  return plainEnd === BY_VALUE ? BY_VALUE : to + plainEnd - start;
}

function hasBackslash(start: i32, end: i32): bool {
  for (let at = start; at < end; at += 16)
    if ((i8x16.bitmask(i8x16.eq(v128.load(at), BACKSLASHES)) & within(end - at)) !== 0) return true;
  return false;
}

function putJsonValue(rule: i32, to: i32, start: i32, end: i32): i32 {
  if (load<u8>(start) === QUOTE) {
    const isPlain = load<u8>(end - 1) === QUOTE && !hasBackslash(start, end);
    return isPlain ? putText(rule, to, start + 1, end - 1) : BY_VALUE;
  }
  if (end - start === 4 && load<u32>(start) === NULL_WORD) return putNull(rule, to);
  const kind = load<i32>(rule, RuleLayout.Kind);
  if (kind === Plain.Json) return putDocument(to, start, end);
  return kind <= Plain.Double ? putText(rule, to, start, end) : BY_VALUE;
}

function putCell(column: i32, rule: i32, to: i32, offset: i32, length: i32): i32 {
  if (offset < 0) return putNull(rule, to);
  const form = load<i32>(column, ColumnLayout.Form);
  if (form === Form.None || length > MOST_CELL_BYTES) return BY_VALUE;
  const start = load<i32>(column, ColumnLayout.Text) + offset;
  const mayBeNull = ((load<u32>(column, ColumnLayout.NullLengths) >> min(length, 31)) & 1) !== 0;
  if (form >= Form.Csv) {
    if (load<u8>(start) === QUOTE) {
      const end = unquote(CELL_AT, start + 1, start + length - 1);
      return end === BY_VALUE ? BY_VALUE : putText(rule, to, CELL_AT, end);
    }
    if (mayBeNull) return length === 0 ? putNull(rule, to) : BY_VALUE;
  } else if (length === 0 || offset === 0) return mayBeNull ? putNull(rule, to) : BY_VALUE;
  else if (form !== Form.String) return putJsonValue(rule, to, start, start + length);
  return putText(rule, to, start, start + length);
}

/**
 * Writes at OUT_AT the cells from `first` on, which count row by row, and gives the next one that it did not write. A
 * `RuleLayout` for each column follows the `ColumnLayout`s.
 */
export function writeLoadData(columnCount: i32, rowCount: i32, first: i32): i32 {
  const rules = COLUMNS_AT + columnCount * ColumnLayout.Size;
  let row = first / columnCount;
  let index = first % columnCount;
  let to = OUT_AT;
  while (row < rowCount && to < OUT_FULL_AT) {
    const column = COLUMNS_AT + index * ColumnLayout.Size;
    const bounds = load<i32>(column, ColumnLayout.Bounds) + 8 * row;
    const offset = load<i32>(bounds);
    const end = putCell(column, rules + index * RuleLayout.Size, to, offset, load<i32>(bounds, 4) - offset);
    if (end === BY_VALUE) break;
    const endsRow = ++index === columnCount;
    store<u8>(end, endsRow ? LINE_FEED : TAB);
    to = end + 1;
    row += i32(endsRow);
    if (endsRow) index = 0;
  }
  outputEnd = to;
  return row * columnCount + index;
}
