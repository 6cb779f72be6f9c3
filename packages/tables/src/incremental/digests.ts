import { hash } from 'node:crypto';
import { endianness } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import { type Batch, type Cells, findColumn, stringifyJson, textOf, type Value } from '@faucet/core';
import { type Compare, isSame } from './cursor-values.ts';

const DIGEST_BYTES = 8;
const PIECE_LENGTH = 64 * 1024;

/** Rows that have been given. A row that was given twice is there twice. */
export type StoredDigests = {
  /** What tells the rows apart. */
  readonly columns: readonly string[];
  /** Their lowest and highest cursor. Null for rows that have none. */
  readonly first: string | null;
  readonly last: string | null;
  /** Base64 of 8 bytes for each row, sorted. */
  readonly digests: string;
};

/** A digest is handled as two 32-bit words, since each bigint would be garbage. These are their places in it. */
const [HIGH, LOW] = endianness() === 'BE' ? [0, 1] : [1, 0];

const wordAt = (bytes: string, at: number): number =>
  (bytes.charCodeAt(at) << 24) |
  (bytes.charCodeAt(at + 1) << 16) |
  (bytes.charCodeAt(at + 2) << 8) |
  bytes.charCodeAt(at + 3);

/** A row that comes again is both looked up and remembered, and is digested once. Zero stands for not yet. */
class BatchDigests {
  static readonly #known = new WeakMap<Batch, BatchDigests>();
  readonly words: Uint32Array;
  readonly #cells: readonly (Cells | undefined)[];
  readonly #values: Value[] = [];

  private constructor(
    batch: Batch,
    private readonly columns: readonly string[],
  ) {
    this.#cells = columns.map((name) => findColumn(batch, name)?.cells);
    this.words = new Uint32Array(2 * batch.rowCount);
  }

  static of(batch: Batch, columns: readonly string[]): BatchDigests {
    const known = BatchDigests.#known.get(batch);
    if (known !== undefined && isDeepStrictEqual(known.columns, columns)) return known;
    return BatchDigests.#known.set(batch, new BatchDigests(batch, columns)).get(batch)!;
  }

  /** Gives where the row's words start. */
  fill(row: number): number {
    const { words } = this;
    const at = 2 * row;
    if (words[at] !== 0) return at;
    for (let nth = 0; nth < this.#cells.length; nth++) this.#values[nth] = this.#cells[nth]?.at(row) ?? null;
    // A Buffer for each row would be memory outside the heap, which is freed late.
    const bytes = hash('sha256', stringifyJson(this.#values), 'binary');
    words[at + HIGH] = wordAt(bytes, 0);
    words[at + LOW] = wordAt(bytes, 4);
    return at;
  }
}

function encode(digests: BigUint64Array): string {
  return encodeSorted(digests.toSorted());
}

/** It makes no copy, and leaves the digests as they were. */
function encodeSorted(digests: BigUint64Array): string {
  const text = swapToOrFromBigEndian(digests).toString('base64');
  swapToOrFromBigEndian(digests);
  return text;
}

function decode(text: string): BigUint64Array {
  const digests = new BigUint64Array(Math.floor(Buffer.byteLength(text, 'base64') / DIGEST_BYTES));
  const bytes = Buffer.from(digests.buffer);
  // Node copies all of a text that it is given to decode.
  for (let at = 0, filled = 0; at < text.length; at += PIECE_LENGTH)
    filled += bytes.write(text.slice(at, at + PIECE_LENGTH), filled, 'base64');
  swapToOrFromBigEndian(digests);
  return digests;
}

function swapToOrFromBigEndian({ buffer, byteOffset, byteLength }: BigUint64Array): Buffer {
  const bytes = Buffer.from(buffer, byteOffset, byteLength);
  return endianness() === 'BE' ? bytes : bytes.swap64();
}

/** The digests of a bookmark in format 1 are a longer start of the same hash. */
export function shortened(digests: readonly string[]): string {
  return encode(BigUint64Array.from(digests, (text) => Buffer.from(text, 'base64url').readBigUInt64BE()));
}

/** Remembers rows as they are read, in cursor order. */
export class DigestList {
  #digests: BigUint64Array;
  #size = 0;
  #first: string | null = null;
  #last: string | null = null;
  #settled: string | undefined;

  /** Room for the `expected` rows takes no memory until it is used, and growing would hold two copies. */
  constructor(
    private readonly columns: readonly string[],
    expected = 0,
  ) {
    this.#digests = new BigUint64Array(64 + 2 * expected);
  }

  get size(): number {
    return this.#size;
  }

  add(batch: Batch, cursors: Cells, start: number, end: number): void {
    if (start >= end) return;
    const cursorAt = (row: number): string | null =>
      cursors.at(row) === null ? null : textOf(cursors.at(row)!);
    if (this.#size === 0) this.#first = cursorAt(start);
    this.#last = cursorAt(end - 1);
    if (this.#size + end - start > this.#digests.length) {
      const larger = new BigUint64Array(2 * (this.#size + end - start));
      larger.set(this.#digests);
      this.#digests = larger;
    }
    const digests = BatchDigests.of(batch, this.columns);
    for (let row = start; row < end; row++) digests.fill(row);
    new Uint32Array(this.#digests.buffer).set(digests.words.subarray(2 * start, 2 * end), 2 * this.#size);
    this.#size += end - start;
  }

  /** Forgets all but the last rows, which share one cursor. */
  keepLast(count: number): void {
    this.#digests.copyWithin(0, this.#size - count, this.#size);
    this.#size = count;
    this.#first = this.#last;
  }

  /** After the last row, when their order no longer matters. Rows that were saved before keep the text that they have. */
  settle(saved: readonly SavedDigests[]): void {
    const sorted = this.#digests.subarray(0, this.#size).sort();
    this.#settled = saved.map((each) => each.textOf(sorted)).find(Boolean) ?? encodeSorted(sorted);
  }

  stored(): StoredDigests[] {
    if (this.#size === 0) return [];
    const digests = this.#settled ?? encode(this.#digests.subarray(0, this.#size));
    return [{ columns: this.columns, first: this.#first, last: this.#last, digests }];
  }
}

/** The rows that an earlier read gave, ticked off as they come again. */
export class SavedDigests {
  readonly #digests: BigUint64Array;
  readonly #words: Uint32Array;
  /** 1 for each that has come again. Equal digests are ticked off from the first. */
  readonly #isSeen: Uint8Array;
  #unseen: number;

  constructor(
    private readonly saved: StoredDigests,
    private readonly compare: Compare | undefined,
  ) {
    this.#digests = decode(saved.digests);
    this.#words = new Uint32Array(this.#digests.buffer);
    this.#unseen = this.#digests.length;
    this.#isSeen = new Uint8Array(this.#unseen);
  }

  get size(): number {
    return this.#digests.length;
  }

  /** Undefined unless these are just its digests. */
  textOf({ buffer, byteOffset, byteLength }: BigUint64Array): string | undefined {
    const isSame = Buffer.from(buffer, byteOffset, byteLength).equals(Buffer.from(this.#digests.buffer));
    return isSame ? this.saved.digests : undefined;
  }

  /** Adds to `repeated` those of these rows that were given before. */
  findRepeats(batch: Batch, cursors: Cells, start: number, end: number, repeated: Set<number>): void {
    if (start >= end || this.#unseen === 0 || this.#liesApart(cursors, start, end)) return;
    const { columns, first, last } = this.saved;
    const onlyCursor = first === last ? first : null;
    const digests = BatchDigests.of(batch, columns);
    for (let row = start; row < end && this.#unseen > 0; row++) {
      if (repeated.has(row) || (onlyCursor !== null && !isSame(cursors.at(row), onlyCursor))) continue;
      const at = digests.fill(row);
      if (this.#tickOff(digests.words[at + HIGH]!, digests.words[at + LOW]!)) repeated.add(row);
    }
  }

  /** The rows that have not come again so far. */
  unseen(): StoredDigests[] {
    if (this.#unseen === 0) return [];
    const left = new BigUint64Array(this.#unseen);
    for (let index = 0, count = 0; index < this.#digests.length; index++)
      if (this.#isSeen[index] === 0) left[count++] = this.#digests[index]!;
    return [{ ...this.saved, digests: encodeSorted(left) }];
  }

  #liesApart(cursors: Cells, start: number, end: number): boolean {
    const { first, last } = this.saved;
    if (this.compare === undefined || first === null || last === null) return false;
    return (
      this.compare(textOf(cursors.at(end - 1)!), first) < 0 ||
      this.compare(textOf(cursors.at(start)!), last) > 0
    );
  }

  #tickOff(high: number, low: number): boolean {
    const words = this.#words;
    let first = 0;
    for (let end = this.#digests.length; first < end; ) {
      const middle = (first + end) >> 1;
      const order = words[2 * middle + HIGH]! - high || words[2 * middle + LOW]! - low;
      if (order < 0 || (order === 0 && this.#isSeen[middle] === 1)) first = middle + 1;
      else end = middle;
    }
    if (words[2 * first + HIGH] !== high || words[2 * first + LOW] !== low) return false;
    this.#isSeen[first] = 1;
    this.#unseen--;
    return true;
  }
}
