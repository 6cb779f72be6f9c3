import { copyInto } from '@faucet/core';

/** A row's output is seldom more than this many times its input. Pages that are never written cost nothing. */
const ROOM_FOR_EACH_BYTE = 4;

/**
 * The bytes of one range and the room for its output, in memory that all threads share. It is used again and again: buffers
 * that wait their turn outlive minor collections, and freeing those would take a full one every few ranges.
 */
export class RangeMemory {
  readonly pieces: Buffer[] = [];
  readonly room: Uint8Array;
  #input: Buffer;
  #used = 0;

  constructor(rangeBytes: number) {
    this.#input = Buffer.from(new SharedArrayBuffer(2 * rangeBytes));
    this.room = new Uint8Array(new SharedArrayBuffer(2 * rangeBytes * ROOM_FOR_EACH_BYTE));
  }

  /** Adds these parts as one piece. */
  add(parts: readonly Buffer[]): void {
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    if (this.#used + length > this.#input.length) {
      this.#input = Buffer.from(new SharedArrayBuffer(2 * (this.#used + length)));
      this.#used = 0;
    }
    const start = this.#used;
    for (const part of parts) this.#used = copyInto(this.#input, this.#used, part);
    this.pieces.push(this.#input.subarray(start, this.#used));
  }

  clear(): void {
    this.pieces.length = this.#used = 0;
  }
}
