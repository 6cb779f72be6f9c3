/** Compresses whole buffers. A result is the caller's to keep. */
export interface Codec {
  compress(bytes: Uint8Array): Buffer;
  /** Throws a plain Error if the bytes are not in its format, or hold more than `limit` bytes. It may ask `allocate` for its result. */
  decompress(bytes: Uint8Array, limit: number, allocate?: (size: number) => Buffer): Buffer;
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function checkSize(size: number, limit: number): void {
  if (size > limit) throw new Error(`it holds more than ${limit} bytes`);
}

/** Takes no more pieces once they pass the limit. */
export function joinWithin(pieces: Iterable<Uint8Array>, limit: number): Buffer {
  const taken: Uint8Array[] = [];
  let size = 0;
  for (const piece of pieces) {
    size += piece.length;
    checkSize(size, limit);
    taken.push(piece);
  }
  return taken.length === 1 ? asBuffer(taken[0]!) : Buffer.concat(taken, size);
}

export function* blocksOf(bytes: Uint8Array, size: number): Generator<Uint8Array> {
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
}

/** Like `subarray`, but the bytes must all be there. */
export function stretchOf(bytes: Buffer, start: number, length: number): Buffer {
  if (start + length > bytes.length) throw new Error('it is cut short');
  return bytes.subarray(start, start + length);
}
