import { Ascii } from '../basics/ascii.ts';

/** Room past the end of a buffer, so that a loop over words needs no separate loop for the last bytes. */
export const WORD_SLACK = 32;

/** Gives the offset after the copy. `Buffer.copy` is several times as slow with memory that threads share. */
export function copyInto(target: Buffer, at: number, source: Uint8Array): number {
  if (source.length > 0) target.fill(source, at, at + source.length);
  return at + source.length;
}

/** Bytes as they arrived. Hot loops read them four at a time, which is about three times as fast. */
export class Chunk {
  readonly bytes: Buffer;
  /** Reaches past the end of `bytes`, where it holds line feeds: they stop any search. */
  readonly words: DataView;

  constructor(parts: readonly Uint8Array[]) {
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    const padded = Buffer.allocUnsafe(length + WORD_SLACK).fill(Ascii.LineFeed, length);
    parts.reduce((at, part) => copyInto(padded, at, part), 0);
    this.bytes = padded.subarray(0, length);
    this.words = new DataView(padded.buffer, padded.byteOffset, padded.length);
  }
}
