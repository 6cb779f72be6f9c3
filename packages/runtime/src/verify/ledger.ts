import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PARTS = 256;
const BLOCK_NUMBERS = 1024;
const MODULUS = 2 ** 52;

interface Part {
  readonly block: Float64Array;
  filled: number;
  readonly offsets: number[];
  /** Zero while its two sides agree. */
  balance: number;
}

/** Adds to an id's sum, and forgets one that comes to zero. */
export function addWeight(sums: Map<number, number>, id: number, weight: number): void {
  const sum = ((sums.get(id) ?? 0) + weight) % MODULUS;
  if (sum === 0) sums.delete(id);
  else sums.set(id, sum);
}

/** The digests of a table's rows: the source's with a plus, the target's with a minus. Most wait in a temporary file. */
export class DigestLedger {
  readonly #parts: (Part | undefined)[] = new Array(PARTS);
  #file: number | undefined;
  #size = 0;

  add(id: number, weight: number): void {
    const index = (id >>> 0) % PARTS;
    this.#parts[index] ??= { block: new Float64Array(BLOCK_NUMBERS), filled: 0, offsets: [], balance: 0 };
    const part = this.#parts[index];
    part.block[part.filled++] = id;
    part.block[part.filled++] = weight;
    // The id takes part, or two rows that swapped their values would cancel out.
    const size = Math.abs(weight);
    const entry = size + (Math.imul(id ^ size, 0x9e3779b1) >>> 0) * 2 ** 16;
    const balance = part.balance + (weight < 0 ? -entry : entry);
    // The remainder of a double is slow, and seldom needed.
    part.balance = Math.abs(balance) < MODULUS ? balance : balance % MODULUS;
    if (part.filled === BLOCK_NUMBERS) this.#spill(part);
  }

  /** The ids whose sides differ, each with its sum, about `most` at a time. */
  *suspects(most: number): Generator<Map<number, number>> {
    let found = new Map<number, number>();
    const read = new Float64Array(BLOCK_NUMBERS);
    for (const part of this.#parts) {
      if (part === undefined || part.balance === 0) continue;
      const sums = new Map<number, number>();
      const take = (block: Float64Array, count: number): void => {
        for (let at = 0; at < count; at += 2) addWeight(sums, block[at]!, block[at + 1]!);
      };
      for (const offset of part.offsets) {
        readSync(this.#file!, read, 0, read.byteLength, offset);
        take(read, BLOCK_NUMBERS);
      }
      take(part.block, part.filled);
      for (const [id, sum] of sums) found.set(id, sum);
      if (found.size < most) continue;
      yield found;
      found = new Map();
    }
    if (found.size > 0) yield found;
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }

  #spill(part: Part): void {
    if (this.#file === undefined) {
      const folder = mkdtempSync(join(tmpdir(), 'faucet-verify-'));
      this.#file = openSync(join(folder, 'digests'), 'w+');
      rmSync(folder, { recursive: true, force: true });
    }
    const { block } = part;
    for (let done = 0; done < block.byteLength; )
      done += writeSync(this.#file, block, done, block.byteLength - done, this.#size + done);
    part.offsets.push(this.#size);
    this.#size += block.byteLength;
    part.filled = 0;
  }
}
