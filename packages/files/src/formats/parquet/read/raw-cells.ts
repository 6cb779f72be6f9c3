import { isUtf8 } from 'node:buffer';
import {
  Ascii,
  BY_VALUE,
  ByteWriter,
  type CellCopier,
  type CellEncoding,
  type Cells,
  Chunk,
  copyVerbatim,
  DecodedCells,
  isNonFinite,
  Numeral,
  RawCells,
  textOf,
} from '@faucet/core';
import { BARE_ENCODINGS } from '../../../bytes/bare-cells.ts';
import { COPY_ESCAPES, copyEscaped, inQuotes, JSON_ESCAPES } from '../../../bytes/copiers.ts';
import { inEachByte } from '../../../bytes/word-search.ts';
import { JSON_ENCODING } from '../../json/encoding.ts';
import { JsonSkimmer, Skim } from '../../json/skimmer.ts';
import type { ColumnType } from '../column-type.ts';
import type { LeafCursor, Stretch } from './leaf-cursor.ts';
import { ByteValues, LENGTH_BYTES } from './pages.ts';
import { type ChosenValues, spell } from './spellers.ts';

/** A chunk of text starts with this, and every null cell points at it. */
const NULL = 'null';
const LINE_FEEDS = inEachByte(Ascii.LineFeed);
/** Up to this, a loop is quicker than a call. */
const SHORT_BYTES = 64;

const jsonString: CellCopier = (target, to, source, start, end) =>
  start === 0
    ? BY_VALUE
    : inQuotes(target, to, copyEscaped(target, to + 1, source, start, end, JSON_ESCAPES, false));

const TEXT_ENCODING: CellEncoding = {
  decode: (bytes, start, end) => (start === 0 ? null : bytes.toString('utf8', start, end)),
  copiers: {
    json: jsonString,
    text: (target, to, source, start, end) =>
      start === 0 ? BY_VALUE : copyVerbatim(target, to, source, start, end),
    // Whether empty text is NULL depends on the table's column.
    copyText: (target, to, source, start, end) =>
      start === 0 || start === end
        ? BY_VALUE
        : copyEscaped(target, to, source, start, end, COPY_ESCAPES, false),
  },
  jsonForm: { kind: 'string', nullLengths: [NULL.length] },
};

const SPELT_ENCODINGS: Partial<Record<ColumnType['kind'], CellEncoding>> = {
  ...BARE_ENCODINGS,
  double: BARE_ENCODINGS.float,
  uuid: BARE_ENCODINGS.date,
  // Booleans are spelt in lower case here, so they too can be copied as they are.
  boolean: { ...BARE_ENCODINGS.boolean!, jsonForm: { kind: 'bare', nullLengths: [0] } },
};

const gathered = new ByteWriter();

export interface GatheredCells {
  readonly cells: RawCells;
  /** If not, some cell is not what its type says, and none may be used raw. */
  readonly isValid: boolean;
}

/** The next cells of a text or JSON column that is not nested, left as bytes. */
export function gatherCells(leaf: LeafCursor, count: number, isJson: boolean): GatheredCells {
  const bounds = new Int32Array(2 * count);
  gathered.length = 0;
  gathered.text(NULL);
  for (let row = 0; row < count; ) {
    const stretch = leaf.takeStretch(count - row);
    const part = bounds.subarray(2 * row, 2 * (row + stretch.length));
    if (stretch.count > 0) gatherValues(stretch, part);
    spreadOverNulls(stretch, part, NULL.length);
    row += stretch.length;
  }
  const chunk = new Chunk([gathered.drain()]);
  const isValid = isUtf8(chunk.bytes) && (!isJson || trimToJson(chunk, bounds));
  return { cells: new RawCells(chunk, bounds, isJson ? JSON_ENCODING : TEXT_ENCODING), isValid };
}

/** Line feeds go before each value, or else two broken halves of a character could pass for a whole one. */
function gatherValues({ stored, count, first, indexes }: ChosenValues, bounds: Int32Array): void {
  if (stored instanceof ByteValues && indexes === undefined) {
    // One copy takes them all, and the line feeds replace their lengths.
    const start = stored.start(first) - LENGTH_BYTES;
    const shift = gathered.length - start;
    append(stored.bytes.subarray(start, stored.end(first + count - 1)));
    const { words } = gathered;
    for (let at = 0; at < count; at++) {
      bounds[2 * at] = stored.start(first + at) + shift;
      bounds[2 * at + 1] = stored.end(first + at) + shift;
      words.setInt32(bounds[2 * at]! - LENGTH_BYTES, LINE_FEEDS);
    }
    return;
  }
  if (stored instanceof ByteValues && stored.length <= count) {
    // A small dictionary is copied once, and its rows share the copy.
    const entries = new Int32Array(2 * stored.length);
    gatherValues({ stored, count: stored.length, first: 0, indexes: undefined }, entries);
    for (let at = 0; at < count; at++) {
      bounds[2 * at] = entries[2 * indexes![at]!]!;
      bounds[2 * at + 1] = entries[2 * indexes![at]! + 1]!;
    }
    return;
  }
  for (let at = 0; at < count; at++) {
    const index = indexes === undefined ? first + at : indexes[at]!;
    gathered.byte(Ascii.LineFeed);
    bounds[2 * at] = gathered.length;
    if (stored instanceof ByteValues) appendValue(stored, index);
    else append(stored[index] as Uint8Array);
    bounds[2 * at + 1] = gathered.length;
  }
}

function append(bytes: Uint8Array): void {
  gathered.reserve(bytes.length);
  gathered.bytes.set(bytes, gathered.length);
  gathered.length += bytes.length;
}

function appendValue(stored: ByteValues, index: number): void {
  const start = stored.start(index);
  const end = stored.end(index);
  if (end - start > SHORT_BYTES || end + 4 > stored.bytes.length) {
    append(stored.bytes.subarray(start, end));
    return;
  }
  gathered.reserve(end - start);
  const { words, length } = gathered;
  for (let at = start; at < end; at += 4)
    words.setInt32(length + at - start, stored.words.getInt32(at, true), true);
  gathered.length += end - start;
}

/** The next cells of a column that has a `spelling` and is not nested, spelt with no value made. */
export function speltCells(leaf: LeafCursor, count: number): Cells {
  const bounds = new Int32Array(2 * count);
  let hasWords = false;
  gathered.length = 0;
  for (let row = 0; row < count; ) {
    const stretch = leaf.takeStretch(count - row);
    const part = bounds.subarray(2 * row, 2 * (row + stretch.length));
    hasWords = spellValues(leaf, stretch, part) || hasWords;
    spreadOverNulls(stretch, part, 0);
    row += stretch.length;
  }
  const encoding = SPELT_ENCODINGS[leaf.values.type.kind]!;
  const cells = new RawCells(new Chunk([gathered.drain()]), bounds, encoding);
  if (!hasWords) return cells;
  // NaN and the infinities are strings, which no raw cell of a number can be.
  return new DecodedCells(
    cells.values().map((cell) => (cell instanceof Numeral && isNonFinite(cell.text) ? cell.text : cell)),
  );
}

/** Gives whether any is a float that is not finite. */
function spellValues(leaf: LeafCursor, stretch: Stretch, bounds: Int32Array): boolean {
  let hasWords = false;
  const { stored, count, first, indexes } = stretch;
  spell(stretch, leaf.values.spelling!, gathered, bounds);
  for (let at = 0; at < count; at++) {
    if (bounds[2 * at] !== bounds[2 * at + 1]) continue;
    bounds[2 * at] = gathered.length;
    const value = leaf.convert(stored, indexes === undefined ? first + at : indexes[at]!);
    hasWords ||= isNonFinite(value);
    gathered.text(textOf(value));
    bounds[2 * at + 1] = gathered.length;
  }
  return hasWords;
}

/** Moves the values' bounds, which come first, to their rows. A null is the chunk's first `nullLength` bytes. */
function spreadOverNulls({ definitions, count }: Stretch, bounds: Int32Array, nullLength: number): void {
  if (definitions === undefined) return;
  for (let row = definitions.length - 1, left = count; row >= left; row--) {
    const isNull = definitions[row] === 0;
    if (!isNull) left--;
    bounds[2 * row] = isNull ? 0 : bounds[2 * left]!;
    bounds[2 * row + 1] = isNull ? nullLength : bounds[2 * left + 1]!;
  }
}

/** Takes the white space off each cell, and says whether all are JSON. */
function trimToJson(chunk: Chunk, bounds: Int32Array): boolean {
  const skimmer = new JsonSkimmer(chunk, 0);
  for (let at = 0; at < bounds.length; at += 2) {
    skimmer.end = bounds[at + 1]!;
    const start = skimmer.afterSpace(bounds[at]!);
    const end = skimmer.afterValue(start, 0);
    if (end === Skim.Failed || skimmer.afterSpace(end) !== skimmer.end) return false;
    bounds[at] = start;
    bounds[at + 1] = end;
  }
  return true;
}
