import { Ascii } from '../basics/ascii.ts';

/** Room past the end of a buffer, so that a loop over words needs no separate loop for the last bytes. */
export const WORD_SLACK = 32;

/** Gives the offset after the copy. `Buffer.copy` is several times as slow with memory that threads share. */
export function copyInto(target: Buffer, at: number, source: Uint8Array): number {
  if (source.length > 0) target.fill(source, at, at + source.length);
  return at + source.length;
}

/** Room for the unfinished record that the bytes before ended with. */
const FRONT_MARGIN = 16 * 1024;
const withMargins = new WeakSet<Uint8Array>();

/** A buffer that a chunk can be made around, once. Its bytes must then stay as they are. */
export function bufferWithMargins(length: number): Buffer {
  const buffer = Buffer.allocUnsafeSlow(FRONT_MARGIN + length + WORD_SLACK).subarray(
    FRONT_MARGIN,
    -WORD_SLACK,
  );
  withMargins.add(buffer);
  return buffer;
}

/** Bytes as they arrived. Hot loops read them four at a time, which is about three times as fast. */
export class Chunk {
  readonly bytes: Buffer;
  /** Reaches past the end of `bytes`, where it holds line feeds: they stop any search. */
  readonly words: DataView;

  constructor(parts: readonly Uint8Array[]) {
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    const last = parts.at(-1);
    const isInPlace = last !== undefined && length - last.length <= FRONT_MARGIN && withMargins.delete(last);
    const padded = isInPlace
      ? Buffer.from(last.buffer, FRONT_MARGIN + last.length - length)
      : Buffer.allocUnsafe(length + WORD_SLACK);
    padded.fill(Ascii.LineFeed, length);
    (isInPlace ? parts.slice(0, -1) : parts).reduce((at, part) => copyInto(padded, at, part), 0);
    this.bytes = padded.subarray(0, length);
    this.words = new DataView(padded.buffer, padded.byteOffset, padded.length);
  }
}
