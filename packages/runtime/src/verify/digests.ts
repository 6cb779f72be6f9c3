// Fast digests of rows. Equal digests mean equal rows; unequal ones only make a row a suspect.
import { RawCells } from '@faucet/core';
import type { ComparedColumn } from '@faucet/core/components/stored-table.ts';
import { isRowFault } from '../rejection/isolate.ts';

/** The bytes `\N`, read as a little-endian number. */
const RAW_NULL = 0x4e5c;

let scratch = Buffer.alloc(4096);
let scratchView = viewOf(scratch);

function viewOf(bytes: Buffer): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

function mixed(given: number): number {
  let word = Math.imul(given ^ (given >>> 16), 0x85ebca6b);
  word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
  return word ^ (word >>> 16);
}

/** Adds a 64-bit digest of the bytes to the two words at `at`. */
function add(sums: Int32Array, at: number, seed: number, view: DataView, start: number, end: number): void {
  let low = seed ^ Math.imul(end - start, 0x27d4eb2f);
  let high = ~seed;
  for (let next = start; next < end; next += 4) {
    let word = 0;
    if (next + 4 <= end) word = view.getInt32(next, true);
    else if (end >= 4) word = view.getInt32(end - 4, true) >>> (8 * (next + 4 - end));
    else for (let last = end - 1; last >= next; last--) word = (word << 8) | view.getUint8(last);
    low = Math.imul(low ^ word, 0x9e3779b1);
    low ^= low >>> 15;
    high = Math.imul(high + low, 0xcc9e2d51);
    high ^= high >>> 13;
    low = (low + high) | 0;
  }
  sums[at]! += mixed(low);
  sums[at + 1]! += mixed(high ^ mixed(low + 1));
}

export interface Digests {
  /** Four words for each row: two of its key, and two of the rest. */
  readonly words: Int32Array;
  /** The rows with a value that its column cannot hold. */
  readonly unfit: Set<number>;
}

/** Digests the rows of both sides of one table in the same way. A null adds nothing, so a column may turn up late. */
export class RowDigester {
  /** Each column that the source has given, and whether it goes by its raw bytes. */
  readonly columns = new Map<string, { readonly seed: number; readonly isRaw: boolean }>();

  constructor(private readonly key: readonly string[]) {}

  of(columns: readonly ComparedColumn[], rowCount: number): Digests {
    const words = new Int32Array(4 * rowCount);
    const unfit = new Set<number>();
    for (const column of columns) {
      const { field, cells, isVerbatim } = column;
      const isKey = this.key.length === 0 || this.key.includes(field.name);
      // An integer's bytes are its form. Another key may have two spellings, and must have one digest.
      const isInteger = field.type.kind === 'integer';
      if (!this.columns.has(field.name)) {
        const isRaw = isVerbatim && (isInteger || !this.key.includes(field.name));
        this.columns.set(field.name, { seed: mixed(this.columns.size + 1), isRaw });
      }
      const { seed, isRaw } = this.columns.get(field.name)!;
      const offset = isKey ? 0 : 2;
      if (isRaw && isVerbatim && cells instanceof RawCells) {
        addRaw(words, offset, isInteger ? seed : seed + 1, cells);
        continue;
      }
      for (let row = 0; row < rowCount; row++) {
        try {
          const form = column.form(row);
          if (form !== null) addText(words, 4 * row + offset, seed, form);
        } catch (thrown) {
          if (!isRowFault(thrown)) throw thrown;
          unfit.add(row);
        }
      }
    }
    return { words, unfit };
  }
}

function addRaw(words: Int32Array, offset: number, seed: number, { chunk, bounds }: RawCells): void {
  const view = viewOf(chunk.bytes);
  for (let at = 0; at < bounds.length; at += 2) {
    const start = bounds[at]!;
    const end = bounds[at + 1]!;
    if (start < 0 || (end - start === 2 && view.getUint16(start, true) === RAW_NULL)) continue;
    add(words, 2 * at + offset, seed, view, start, end);
  }
}

function addText(words: Int32Array, at: number, seed: number, text: string): void {
  if (3 * text.length > scratch.length) {
    scratch = Buffer.alloc(3 * text.length);
    scratchView = viewOf(scratch);
  }
  add(words, at, seed, scratchView, 0, scratch.write(text));
}

/** 53 bits of a row's key. */
export function idAt(words: Int32Array, row: number): number {
  return (words[4 * row]! >>> 0) + (words[4 * row + 1]! >>> 11) * 2 ** 32;
}

/** 44 bits of the rest, and never zero, so that sums of these are exact and count the rows too. */
export function weightAt(words: Int32Array, row: number): number {
  const at = 4 * row;
  return 1 + ((words[at + 2]! ^ words[at + 1]!) >>> 0) + (words[at + 3]! >>> 20) * 2 ** 32;
}
