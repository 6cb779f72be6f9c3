// Snappy's block format. It is Parquet's default codec, and the JavaScript libraries, which move a byte at a
// time, took longer over a page than all the rest. Those in WebAssembly keep the memory of their largest page.

import { Kernels } from '../kernels/instance.ts';
import { BOUNDS_AT, OTHER_CHUNKS_AT, OUT_AT, SnappyTag } from '../kernels/layout.ts';
import { checkSize } from './codec.ts';

/** Copies are looked for within this many bytes, so that an offset fits in two. */
const WINDOW_BYTES = 64 * 1024;
/** What the kernel is given of a block at a time, and the most that it makes of that. */
const PIECE_BYTES = 128 * 1024;
const ROOM_BYTES = 512 * 1024;
/** A longer literal gives its length in the bytes that follow the tag. */
const SHORT_LITERAL = 60;

export function compressBlock(input: Uint8Array): Buffer {
  const output = Buffer.allocUnsafe(32 + input.length + Math.ceil(input.length / 6));
  let to = 0;
  let size = input.length;
  for (; size >= 0x80; size >>>= 7) output[to++] = size | 0x80;
  output[to++] = size;
  const { bytes, call } = Kernels.get();
  for (let start = 0; start < input.length; start += WINDOW_BYTES) {
    const window = input.subarray(start, start + WINDOW_BYTES);
    bytes.set(window, OTHER_CHUNKS_AT);
    const end = call.packSnappy(OTHER_CHUNKS_AT, OTHER_CHUNKS_AT + window.length, BOUNDS_AT, OUT_AT);
    to += bytes.copy(output, to, OUT_AT, end);
  }
  return output.subarray(0, to);
}

export function decompressBlock(
  input: Buffer,
  limit: number,
  allocate: (size: number) => Buffer = Buffer.allocUnsafeSlow,
): Buffer {
  let size = 0;
  let at = 0;
  for (let byte = 0x80; byte >= 0x80; at++) {
    if (at === input.length || at === 5) throw notSnappy();
    byte = input[at]!;
    size += (byte & 0x7f) * 2 ** (7 * at);
  }
  checkSize(size, limit);
  const block = new Unpacking(input, at, allocate(size));
  while (block.at < input.length) {
    const before = block.to;
    block.takeUsualElements();
    // Where the kernel keeps stopping, as at copies from far back, setting it up again would cost more than it saves.
    const until = block.to - before < WINDOW_BYTES ? block.to + WINDOW_BYTES : 0;
    while (block.at < input.length && block.to < until) block.takeElement();
  }
  if (block.to < size) throw notSnappy();
  return block.output;
}

function notSnappy(): Error {
  return new Error('it is not valid Snappy data');
}

class Unpacking {
  to = 0;

  constructor(
    private readonly input: Buffer,
    public at: number,
    readonly output: Buffer,
  ) {}

  takeUsualElements(): void {
    const { input, output, at, to } = this;
    const { bytes, call } = Kernels.get();
    const end = OTHER_CHUNKS_AT + input.copy(bytes, OTHER_CHUNKS_AT, at, at + PIECE_BYTES);
    const first = OUT_AT + output.copy(bytes, OUT_AT, Math.max(0, to - WINDOW_BYTES), to);
    const roomEnd = first + Math.min(ROOM_BYTES, output.length - to);
    this.at += call.unpackSnappy(OTHER_CHUNKS_AT, end, OUT_AT, first, roomEnd) - OTHER_CHUNKS_AT;
    this.to += bytes.copy(output, to, first, call.snappyOutputEnd());
  }

  takeElement(): void {
    const { input, output, to } = this;
    const tag = input[this.at++]!;
    const kind = tag & 3;
    let length = kind === SnappyTag.Copy1 ? ((tag >> 2) & 7) + 4 : (tag >> 2) + 1;
    if (kind === SnappyTag.Literal) {
      if (length > SHORT_LITERAL) length = this.#takeNumber(length - SHORT_LITERAL) + 1;
      if (this.at + length > input.length || to + length > output.length) throw notSnappy();
      this.at += input.copy(output, to, this.at, this.at + length);
    } else {
      const offset = this.#takeNumber(1 << (kind - 1)) + (kind === SnappyTag.Copy1 ? (tag >> 5) << 8 : 0);
      if (offset === 0 || offset > to || to + length > output.length) throw notSnappy();
      for (let at = to; at < to + length; at++) output[at] = output[at - offset]!;
    }
    this.to += length;
  }

  #takeNumber(byteCount: number): number {
    if (this.at + byteCount > this.input.length) throw notSnappy();
    this.at += byteCount;
    return this.input.readUIntLE(this.at - byteCount, byteCount);
  }
}
