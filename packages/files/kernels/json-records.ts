// Finds the cells of JSON records, as RecordCollector does, and writes both as lists of its `Entry`. It stops at a record
// that is not valid, or that has a key twice or with an escape.

import { BOUNDS_AT, CHUNK_AT, KeyLayout, LINES_AT, MET_KEYS_AT, RECORDS_AT } from '../src/kernels/layout';
import { CLOSE_BRACE, COLON, COMMA, LINE_FEED, OPEN_BRACE, QUOTE } from './bytes';
import { isKeyAt, keyAt, prepareKeys } from './json-keys';
import { afterSpace, afterValue, beginText, FAILED, lineFeeds, looseness, MOST_DEPTH } from './json-values';

const ENTRY_BYTES = 12;

/** In place of an id: the key has had only empty objects, and the caller knows. */
const ONLY_EMPTY = -2;

/** Gives FAILED for a key that the caller does not take. A negated address only tells of a key with an empty object. */
declare function idOfKey(address: i32): i32;

let cellsEnd = 0;
let lastKey = 0;
let flattens: bool = false;
/** Records are numbered through all calls, and the numbers may wrap. */
let record = 0;
let firstRecord = 0;
/** The keys that this call has met. */
let keyCount = 0;
let end = 0;
let cellCount = 0;
let keysTaken = 0;
let lineFeedsTaken = 0;

// After a call: what the records that it took came to.
export function skimEnd(): i32 {
  return end - CHUNK_AT;
}

export function skimCellCount(): i32 {
  return cellCount;
}

/** Puts the ids of their keys at MET_KEYS_AT, in the order in which they first came, and gives their count. */
export function listSkimmedKeys(): i32 {
  for (let at = MET_KEYS_AT; at < MET_KEYS_AT + 4 * keysTaken; at += 4)
    store<i32>(at, load<i16>(load<i32>(at), KeyLayout.Id));
  return keysTaken;
}

export function skimLineFeeds(): i32 {
  return lineFeedsTaken;
}

function begin(chunkLength: i32, spansLines: bool, isFlattening: bool): void {
  lastKey = prepareKeys();
  beginText(CHUNK_AT + chunkLength, spansLines);
  flattens = isFlattening;
  cellsEnd = BOUNDS_AT;
  firstRecord = record + 1;
  keyCount = keysTaken = cellCount = lineFeedsTaken = 0;
}

/** Makes a cell of each member of the object at `start`. */
function afterMembers(start: i32, parent: i32, depth: i32): i32 {
  if (depth > MOST_DEPTH) return FAILED;
  let at = inline.always(afterSpace(start + 1));
  if (load<u8>(at) === CLOSE_BRACE) {
    if (depth > 1 && i32(load<i16>(parent, KeyLayout.Id)) === FAILED) {
      idOfKey(-parent);
      store<i16>(parent, ONLY_EMPTY, KeyLayout.Id);
    }
    return at + 1;
  }
  while (true) {
    if (load<u8>(at) !== QUOTE) return FAILED;
    let key = load<i32>(lastKey, KeyLayout.Next);
    if (!inline.always(isKeyAt(key, at + 1, parent))) {
      key = keyAt(at + 1, parent, firstRecord - 1);
      if (key === FAILED) return FAILED;
      store<i32>(lastKey, key, KeyLayout.Next);
    }
    lastKey = key;
    const recordsSince = u32(record - load<i32>(key, KeyLayout.LastRecord));
    if (recordsSince === 0) return FAILED;
    if (recordsSince > u32(record - firstRecord)) store<i32>(MET_KEYS_AT + 4 * keyCount++, key);
    store<i32>(key, record, KeyLayout.LastRecord);
    at = inline.always(afterSpace(at + i32(load<u16>(key, KeyLayout.Length)) + 2));
    if (load<u8>(at) !== COLON) return FAILED;
    at = inline.always(afterSpace(at + 1));
    at =
      flattens && load<u8>(at) === OPEN_BRACE
        ? afterMembers(at, key, depth + 1)
        : inline.always(afterCell(at, key, depth));
    if (at === FAILED) return FAILED;
    at = inline.always(afterSpace(at));
    if (load<u8>(at) !== COMMA) return load<u8>(at) === CLOSE_BRACE ? at + 1 : FAILED;
    at = inline.always(afterSpace(at + 1));
  }
}

function afterCell(start: i32, key: i32, depth: i32): i32 {
  if (load<i16>(key, KeyLayout.Id) < 0) store<i16>(key, idOfKey(key), KeyLayout.Id);
  const id = i32(load<i16>(key, KeyLayout.Id));
  const cell = cellsEnd;
  if (id === FAILED || cell + ENTRY_BYTES > LINES_AT) return FAILED;
  const before = looseness;
  const after = inline.always(afterValue(start, depth));
  store<i32>(cell, 2 * id + i32(looseness !== before));
  store<i32>(cell, start - CHUNK_AT, 4);
  store<i32>(cell, after - CHUNK_AT, 8);
  cellsEnd = cell + ENTRY_BYTES;
  return after;
}

/**
 * Takes records that a line feed follows, or in an array a comma, and gives their count. It stops where a batch that has `rows`,
 * `columns` and `cells` already may be full. The line feeds before each record go to LINES_AT.
 */
export function skimJson(
  scope: i32,
  start: i32,
  chunkLength: i32,
  isArray: bool,
  rows: i32,
  columns: i32,
  cells: i32,
  mostRows: i32,
  mostCells: i32,
  mostBytes: i32,
  mostRecordBytes: i32,
): i32 {
  begin(chunkLength, isArray, false);
  end = CHUNK_AT + start;
  let count = 0;
  let byteCount = 0;
  while (
    rows + count < mostRows &&
    (rows + count) * (columns + keyCount + 1) < mostCells &&
    byteCount <= mostBytes
  ) {
    const first = isArray ? afterSpace(end) : end;
    if (load<u8>(first) !== OPEN_BRACE) break;
    store<i32>(LINES_AT + 4 * count, isArray ? lineFeeds : count);
    record++;
    const before = looseness;
    const after = afterMembers(first, scope, 1);
    if (after === FAILED) break;
    const entry = RECORDS_AT + ENTRY_BYTES * count;
    store<i32>(entry, looseness === before ? first - CHUNK_AT : ~(first - CHUNK_AT));
    store<i32>(entry, after - CHUNK_AT, 4);
    store<i32>(entry, cells + 3 * cellCount, 8);
    const next = afterSpace(after);
    if (next === CHUNK_AT + chunkLength || load<u8>(next) !== (isArray ? COMMA : LINE_FEED)) break;
    if (next - first > mostRecordBytes) break;
    count++;
    byteCount += after - first;
    end = next + 1;
    cellCount = (cellsEnd - BOUNDS_AT) / ENTRY_BYTES;
    keysTaken = keyCount;
    lineFeedsTaken = isArray ? lineFeeds : count;
  }
  return count;
}

/** Finds the cells of the records at RECORDS_AT anew, with the members of objects in their place. False if any is unusual. */
export function flattenJson(scope: i32, chunkLength: i32, rowCount: i32): bool {
  begin(chunkLength, true, true);
  for (let entry = RECORDS_AT; entry < RECORDS_AT + ENTRY_BYTES * rowCount; entry += ENTRY_BYTES) {
    const given = load<i32>(entry);
    const start = given < 0 ? ~given : given;
    store<i32>(entry, ~start);
    store<i32>(entry, 3 * cellCount, 8);
    record++;
    if (afterMembers(CHUNK_AT + start, scope, 1) === FAILED) return false;
    cellCount = (cellsEnd - BOUNDS_AT) / ENTRY_BYTES;
  }
  return true;
}
