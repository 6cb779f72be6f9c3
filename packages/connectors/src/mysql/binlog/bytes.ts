/** Something in the binary log that does not say exactly what became of a table's rows. */
export class Unreadable {
  /** `why` follows the table's name, as in "a change to it was logged without all its columns". */
  constructor(readonly why: string) {}
}

/** Reads an event from left to right. Its integers are little-endian. */
export class Bytes {
  constructor(
    readonly buffer: Buffer,
    public at = 0,
  ) {}

  get isDone(): boolean {
    return this.at >= this.buffer.length;
  }

  /** Of up to 6 bytes. */
  integer(size: number): number {
    this.at += size;
    return this.buffer.readUIntLE(this.at - size, size);
  }

  /** An integer whose first byte says how long it is. */
  packed(): number {
    const first = this.integer(1);
    if (first < 251) return first;
    return first === 254 ? Number(this.take(8).readBigUInt64LE()) : this.integer(first - 250);
  }

  take(size: number): Buffer {
    this.at += size;
    return this.buffer.subarray(this.at - size, this.at);
  }

  /** Bytes that follow their own length. */
  counted(): Buffer {
    return this.take(this.packed());
  }

  /** One bit for each of so many things, for `hasBit`. */
  bitmap(bits: number): Buffer {
    return this.take((bits + 7) >> 3);
  }

  rest(): Buffer {
    return this.take(this.buffer.length - this.at);
  }
}

export function hasBit(bitmap: Buffer, index: number): boolean {
  return (bitmap[index >> 3]! & (1 << (index & 7))) !== 0;
}
