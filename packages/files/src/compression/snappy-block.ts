// Snappy's block format. It is Parquet's default codec, and the JavaScript libraries, which move a byte at a
// time, took longer over a page than all the rest. Those in WebAssembly keep the memory of their largest page.

import { checkSize } from './codec.ts';

/** The low two bits of an element's first byte. A copy repeats earlier output, and differs by its offset's bytes. */
enum Tag {
  Literal = 0,
  Copy1 = 1,
  Copy2 = 2,
}

/** The bundler inlines an enum, and a constant it does not. */
enum Bytes {
  /** A longer literal gives its length in the bytes that follow the tag. */
  ShortLiteral = 60,
  LongestCopy = 64,
  /** Copying this much at once, needed or not, is cheaper than a loop whose length the processor cannot predict. */
  Stride = 16,
  /** Copies are looked for within this many bytes, so that an offset fits in two. */
  Window = 1 << 16,
}

const HASH_BITS = 14;

/** By the hash of four bytes: where in the window they were last seen. */
const lastSeen = new Uint16Array(1 << HASH_BITS);

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Word by word, so the two may overlap if they are four bytes apart. */
function copyStride(target: DataView, to: number, source: DataView, from: number): void {
  target.setInt32(to, source.getInt32(from, true), true);
  target.setInt32(to + 4, source.getInt32(from + 4, true), true);
  target.setInt32(to + 8, source.getInt32(from + 8, true), true);
  target.setInt32(to + 12, source.getInt32(from + 12, true), true);
}

export function compressBlock(input: Uint8Array): Buffer {
  const output = Buffer.allocUnsafe(2 * Bytes.Stride + input.length + Math.ceil(input.length / 6));
  let to = 0;
  let size = input.length;
  for (; size >= 0x80; size >>>= 7) output[to++] = size | 0x80;
  output[to++] = size;
  const target = viewOf(output);
  for (let start = 0; start < input.length; start += Bytes.Window) {
    const window = input.subarray(start, start + Bytes.Window);
    to = compressWindow(target, to, viewOf(window), window.length);
  }
  return output.subarray(0, to);
}

function compressWindow(target: DataView, first: number, source: DataView, end: number): number {
  // A small input clears only the part of the table that it uses.
  const shift = Math.max(32 - HASH_BITS, Math.clz32(end));
  const table = lastSeen.fill(0, 0, 1 << (32 - shift));
  let to = first;
  let written = 0;
  for (let at = 1; at < end - Bytes.Stride; ) {
    const word = source.getInt32(at, true);
    const slot = Math.imul(word, 0x1e35a7bd) >>> shift;
    const earlier = table[slot]!;
    table[slot] = at;
    if (source.getInt32(earlier, true) !== word) {
      // The longer nothing repeats, the more is skipped.
      at += 1 + ((at - written) >> 5);
      continue;
    }
    const length = matchLength(source, earlier, at, end);
    if (at > written) to = putLiteral(target, to, source, written, at, end);
    to = putCopy(target, to, at - earlier, length);
    at += length;
    written = at;
  }
  return written < end ? putLiteral(target, to, source, written, end, end) : to;
}

/** The first four bytes are known to match. */
function matchLength(source: DataView, earlier: number, at: number, end: number): number {
  let length = 4;
  for (; at + length + 4 <= end; length += 4) {
    const difference = source.getInt32(earlier + length, true) ^ source.getInt32(at + length, true);
    if (difference !== 0) return length + ((31 - Math.clz32(difference & -difference)) >> 3);
  }
  return length;
}

function putLiteral(
  target: DataView,
  first: number,
  source: DataView,
  start: number,
  end: number,
  sourceEnd: number,
): number {
  const isShort = end - start <= Bytes.ShortLiteral;
  const lengthCode = end - start - 1;
  target.setInt32(
    first,
    isShort ? lengthCode << 2 : ((Bytes.ShortLiteral + 1) << 2) | (lengthCode << 8),
    true,
  );
  const shift = first + (isShort ? 1 : 3) - start;
  let at = start;
  for (; at < end && at + Bytes.Stride <= sourceEnd; at += Bytes.Stride)
    copyStride(target, at + shift, source, at);
  for (; at < end; at++) target.setUint8(at + shift, source.getUint8(at));
  return end + shift;
}

function putCopy(target: DataView, first: number, offset: number, length: number): number {
  if (length < 12 && offset < 2048) {
    target.setUint16(first, Tag.Copy1 | ((length - 4) << 2) | ((offset >> 8) << 5) | (offset << 8), true);
    return first + 2;
  }
  let to = first;
  for (let left = length; left > 0; left -= Bytes.LongestCopy, to += 3)
    target.setInt32(to, Tag.Copy2 | ((Math.min(left, Bytes.LongestCopy) - 1) << 2) | (offset << 8), true);
  return to;
}

export function decompressBlock(input: Buffer, limit: number): Buffer {
  let size = 0;
  let at = 0;
  for (let byte = 0x80; byte >= 0x80; at++) {
    if (at === input.length || at === 5) throw notSnappy();
    byte = input[at]!;
    size += (byte & 0x7f) * 2 ** (7 * at);
  }
  checkSize(size, limit);
  const output = Buffer.allocUnsafeSlow(size);
  if (!expand(output, input, at)) throw notSnappy();
  return output;
}

function notSnappy(): Error {
  return new Error('it is not valid Snappy data');
}

/** Whether the input is whole elements that fill the output exactly. */
function expand(output: Buffer, input: Buffer, first: number): boolean {
  const [target, source] = [viewOf(output), viewOf(input)];
  const size = output.length;
  const end = input.length;
  let to = 0;
  let at = first;
  while (at < end) {
    const tag = source.getUint8(at++);
    const kind = tag & 3;
    let length = (tag >> 2) + 1;
    if (kind === Tag.Literal) {
      if (length <= Bytes.Stride && at + Bytes.Stride <= end && to + Bytes.Stride <= size) {
        copyStride(target, to, source, at);
      } else {
        if (length > Bytes.ShortLiteral) {
          const lengthBytes = length - Bytes.ShortLiteral;
          if (at + lengthBytes > end) return false;
          length = input.readUIntLE(at, lengthBytes) + 1;
          at += lengthBytes;
        }
        if (at + length > end || to + length > size) return false;
        if (length > Bytes.ShortLiteral) output.set(input.subarray(at, at + length), to);
        else for (let done = 0; done < length; done++) target.setUint8(to + done, source.getUint8(at + done));
      }
      at += length;
    } else {
      const offsetBytes = 1 << (kind - 1);
      if (at + offsetBytes > end) return false;
      let offset: number;
      if (kind === Tag.Copy1) {
        length = ((tag >> 2) & 7) + 4;
        offset = ((tag >> 5) << 8) | source.getUint8(at);
      } else {
        offset = kind === Tag.Copy2 ? source.getUint16(at, true) : source.getInt32(at, true);
      }
      at += offsetBytes;
      if (offset <= 0 || offset > to || to + length > size) return false;
      const from = to - offset;
      if (offset >= 4 && to + length + Bytes.Stride <= size)
        for (let done = 0; done < length; done += Bytes.Stride)
          copyStride(target, to + done, target, from + done);
      else for (let done = 0; done < length; done++) target.setUint8(to + done, target.getUint8(from + done));
    }
    to += length;
  }
  return to === size;
}
