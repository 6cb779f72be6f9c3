const WIDEST = 32;

/**
 * Fills `numbers` from Parquet's hybrid of repeated and bit-packed runs. The library's decoder trusts a
 * run's length, so one damaged byte keeps it busy for minutes.
 */
export function unpackRuns<Numbers extends Uint8Array | Uint32Array>(
  bytes: Buffer,
  width: number,
  numbers: Numbers,
): Numbers {
  if (width > WIDEST) throw new Error('A page claims numbers of more than 32 bits.');
  if (width === 0) return numbers;
  let at = 0;
  const nextByte = (): number => {
    if (at >= bytes.length) throw new Error('A page ends in the middle of a run.');
    return bytes[at++]!;
  };
  for (let filled = 0; filled < numbers.length; ) {
    let header = 0;
    for (let byte = 0x80, weight = 1; byte >= 0x80; weight *= 0x80) {
      byte = nextByte();
      header += (byte & 0x7f) * weight;
    }
    const isPacked = header % 2 === 1;
    const end = Math.min(numbers.length, filled + (isPacked ? 4 * (header - 1) : header / 2));
    if (isPacked) {
      const packedBytes = Math.ceil(((end - filled) * width) / 8);
      if (at + packedBytes > bytes.length) throw new Error('A page ends in the middle of a run.');
      unpackBits(bytes, at, width, numbers, filled, end);
      at += packedBytes;
      filled = end;
    } else {
      let number = 0;
      for (let shift = 0; shift < width; shift += 8) number |= nextByte() << shift;
      numbers.fill(number, filled, end);
      filled = end;
    }
  }
  return numbers;
}

export function unpackBits(
  bytes: Buffer,
  start: number,
  width: number,
  numbers: Uint8Array | Uint32Array,
  first: number,
  end: number,
): void {
  const mask = -1 >>> (WIDEST - width);
  let at = start;
  // The bits of the last byte read that no number has taken yet, and how many they are.
  let spare = 0;
  let spareCount = 0;
  for (let index = first; index < end; index++) {
    let number = spare;
    if (spareCount >= width) {
      spare >>= width;
    } else {
      for (; spareCount < width; spareCount += 8) number |= bytes[at++]! << spareCount;
      spare = bytes[at - 1]! >> (8 - (spareCount - width));
    }
    spareCount -= width;
    numbers[index] = number & mask;
  }
}
