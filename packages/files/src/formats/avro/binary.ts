// Avro's primitive encodings.

import type { ByteWriter } from '@faucet/core';

/** A number holds this many groups of seven bits exactly. */
const SAFE_GROUPS = 7;
const MOST_GROUPS = 10;

export class CutShort extends Error {
  constructor() {
    super('It is cut short.');
  }
}

export class AvroInput {
  offset = 0;
  /** Set when a value is not what its type says. A stand-in is given, so that reading stays in step. */
  problem: string | undefined;

  constructor(readonly bytes: Buffer) {}

  /** A bigint only where a number might not be exact. */
  long(): number | bigint {
    const start = this.offset;
    let zigzag = 0;
    for (let scale = 1; this.offset - start < SAFE_GROUPS; scale *= 128) {
      const byte = this.bytes[this.skip(1)]!;
      zigzag += (byte & 0x7f) * scale;
      if (byte < 0x80) return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
    }
    let wide = BigInt(zigzag);
    for (let group = SAFE_GROUPS; group < MOST_GROUPS; group++) {
      const byte = this.bytes[this.skip(1)]!;
      wide |= BigInt(byte & 0x7f) << BigInt(7 * group);
      if (byte < 0x80) return (wide >> 1n) ^ -(wide & 1n);
    }
    throw new Error('A number has more than 64 bits.');
  }

  /** Passes over this many bytes, and gives the offset of the first. */
  skip(length: number): number {
    const start = this.offset;
    if (length < 0) throw new Error('A length is negative.');
    if (start + length > this.bytes.length) throw new CutShort();
    this.offset += length;
    return start;
  }

  /** By default, as many as the length before them says. */
  take(length = Number(this.long())): Buffer {
    return this.bytes.subarray(this.skip(length), this.offset);
  }

  /** Calls `readItem` for each item of an array or a map. */
  items(readItem: () => void): void {
    for (let count = Number(this.long()); count !== 0; count = Number(this.long())) {
      // A negative count is followed by the block's size.
      if (count < 0) this.long();
      for (let left = Math.abs(count); left > 0; left--) readItem();
    }
  }
}

export function writeLong(out: ByteWriter, long: number | bigint): void {
  if (long > -(2 ** 30) && long < 2 ** 30) {
    let zigzag = (Number(long) << 1) ^ (Number(long) >> 31);
    for (; zigzag > 0x7f; zigzag >>>= 7) out.byte((zigzag & 0x7f) | 0x80);
    out.byte(zigzag);
    return;
  }
  let zigzag = (BigInt(long) << 1n) ^ (BigInt(long) >> 63n);
  for (; zigzag > 0x7fn; zigzag >>= 7n) out.byte(Number(zigzag & 0x7fn) | 0x80);
  out.byte(Number(zigzag));
}

export function writeFixed(out: ByteWriter, bytes: Uint8Array): void {
  out.reserve(bytes.length);
  out.bytes.set(bytes, out.length);
  out.length += bytes.length;
}

export function writeBytes(out: ByteWriter, bytes: Uint8Array): void {
  writeLong(out, bytes.length);
  writeFixed(out, bytes);
}

export function writeString(out: ByteWriter, text: string): void {
  writeLong(out, Buffer.byteLength(text));
  out.text(text);
}
