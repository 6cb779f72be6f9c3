import { hash } from 'node:crypto';
import { endianness } from 'node:os';
import { type Batch, type Cells, findColumn, stringifyJson, textOf } from '@faucet/core';
import { type Compare, isSame } from './cursor-values.ts';

const DIGEST_BYTES = 8;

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

/** A row that comes again is both looked up and remembered, and is digested once. Zero stands for not yet. */
const digestsByBatch = new WeakMap<Batch, { readonly of: string; readonly digests: BigUint64Array }>();

function digester(batch: Batch, columns: readonly string[]): (row: number) => bigint {
  const cells = columns.map((name) => findColumn(batch, name)?.cells);
  const of = JSON.stringify(columns);
  if (digestsByBatch.get(batch)?.of !== of)
    digestsByBatch.set(batch, { of, digests: new BigUint64Array(batch.rowCount) });
  const { digests } = digestsByBatch.get(batch)!;
  const digestOf = (row: number): bigint => {
    // A Buffer for each row would be memory outside the heap, which is freed late.
    const hex = hash('sha256', stringifyJson(cells.map((each) => each?.at(row) ?? null)), 'hex');
    return BigInt(`0x${hex.slice(0, 2 * DIGEST_BYTES)}`);
  };
  return (row) => (digests[row] ||= digestOf(row));
}

function encode(digests: BigUint64Array): string {
  return swapToOrFromBigEndian(digests.toSorted()).toString('base64');
}

function decode(text: string): BigUint64Array {
  const digests = new BigUint64Array(Math.floor(Buffer.byteLength(text, 'base64') / DIGEST_BYTES));
  Buffer.from(digests.buffer).write(text, 'base64');
  swapToOrFromBigEndian(digests);
  return digests;
}

function swapToOrFromBigEndian({ buffer }: BigUint64Array): Buffer {
  return endianness() === 'BE' ? Buffer.from(buffer) : Buffer.from(buffer).swap64();
}

/** The digests of a bookmark in format 1 are a longer start of the same hash. */
export function shortened(digests: readonly string[]): string {
  return encode(BigUint64Array.from(digests, (text) => Buffer.from(text, 'base64url').readBigUInt64BE()));
}

/** Remembers rows as they are read, in cursor order. */
export class DigestList {
  #digests = new BigUint64Array(64);
  #size = 0;
  #first: string | null = null;
  #last: string | null = null;

  constructor(private readonly columns: readonly string[]) {}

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
    const digestOf = digester(batch, this.columns);
    for (let row = start; row < end; row++) this.#digests[this.#size++] = digestOf(row);
  }

  /** Forgets all but the last rows, which share one cursor. */
  keepLast(count: number): void {
    this.#digests.copyWithin(0, this.#size - count, this.#size);
    this.#size = count;
    this.#first = this.#last;
  }

  stored(): StoredDigests[] {
    if (this.#size === 0) return [];
    const digests = encode(this.#digests.subarray(0, this.#size));
    return [{ columns: this.columns, first: this.#first, last: this.#last, digests }];
  }
}

/** The rows that an earlier read gave, ticked off as they come again. */
export class SavedDigests {
  readonly #digests: BigUint64Array;
  /** How often each digest has come, kept at the first place that it has. */
  readonly #timesSeen: Uint32Array;
  #unseen: number;

  constructor(
    private readonly saved: StoredDigests,
    private readonly compare: Compare | undefined,
  ) {
    this.#digests = decode(saved.digests);
    this.#unseen = this.#digests.length;
    this.#timesSeen = new Uint32Array(this.#unseen);
  }

  /** Adds to `repeated` those of these rows that were given before. */
  findRepeats(batch: Batch, cursors: Cells, start: number, end: number, repeated: Set<number>): void {
    if (start >= end || this.#unseen === 0 || this.#liesApart(cursors, start, end)) return;
    const { columns, first, last } = this.saved;
    const onlyCursor = first === last ? first : null;
    const digestOf = digester(batch, columns);
    for (let row = start; row < end && this.#unseen > 0; row++) {
      if (repeated.has(row) || (onlyCursor !== null && !isSame(cursors.at(row), onlyCursor))) continue;
      if (this.#tickOff(digestOf(row))) repeated.add(row);
    }
  }

  /** The rows that have not come again so far. */
  unseen(): StoredDigests[] {
    if (this.#unseen === 0) return [];
    const left = new BigUint64Array(this.#unseen);
    for (let index = 0, count = 0, skipTo = 0; index < this.#digests.length; index++) {
      skipTo = Math.max(skipTo, index + this.#timesSeen[index]!);
      if (index >= skipTo) left[count++] = this.#digests[index]!;
    }
    return [{ ...this.saved, digests: encode(left) }];
  }

  #liesApart(cursors: Cells, start: number, end: number): boolean {
    const { first, last } = this.saved;
    if (this.compare === undefined || first === null || last === null) return false;
    return (
      this.compare(textOf(cursors.at(end - 1)!), first) < 0 ||
      this.compare(textOf(cursors.at(start)!), last) > 0
    );
  }

  #tickOff(digest: bigint): boolean {
    let [low, high] = [0, this.#digests.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#digests[middle]! < digest) low = middle + 1;
      else high = middle;
    }
    if (low === this.#digests.length || this.#digests[low + this.#timesSeen[low]!] !== digest) return false;
    this.#timesSeen[low]!++;
    this.#unseen--;
    return true;
  }
}
