import { WORD_SLACK } from './chunk.ts';

/** Up to this length, a loop over ASCII text is faster than the call into Node's encoder. */
const SHORT_TEXT = 24;

/** A growing output buffer. Hot loops call `reserve`, then write and move `length` themselves. */
export class ByteWriter {
  bytes: Buffer;
  /** The same memory. A word may be written up to WORD_SLACK past what was reserved. */
  words: DataView;
  length = 0;
  capacity: number;

  constructor(capacity = 64 * 1024) {
    this.capacity = capacity;
    this.bytes = Buffer.allocUnsafeSlow(capacity + WORD_SLACK);
    this.words = new DataView(this.bytes.buffer);
  }

  reserve(count: number): void {
    if (this.length + count > this.capacity) this.#grow(this.length + count);
  }

  byte(value: number): void {
    this.reserve(1);
    this.words.setUint8(this.length++, value);
  }

  text(value: string): void {
    // Every kind of string that V8 has comes by here, which makes each look-up of a property on one slow.
    const count = value.length;
    const { charCodeAt } = String.prototype;
    this.reserve(3 * count);
    const { bytes, length } = this;
    let copied = 0;
    if (count <= SHORT_TEXT) {
      for (; copied < count && charCodeAt.call(value, copied) < 0x80; copied++)
        bytes[length + copied] = charCodeAt.call(value, copied);
    }
    this.length += copied === count ? copied : bytes.write(value, length);
  }

  /** What was written so far. It is overwritten once the writer is used again. */
  drain(): Buffer {
    const written = this.bytes.subarray(0, this.length);
    this.length = 0;
    return written;
  }

  #grow(needed: number): void {
    this.capacity = Math.max(2 * this.capacity, needed);
    const larger = Buffer.allocUnsafeSlow(this.capacity + WORD_SLACK);
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
    this.words = new DataView(larger.buffer);
  }
}
