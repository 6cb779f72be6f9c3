import { asBuffer, blocksOf, type Codec, joinWithin, stretchOf } from './codec.ts';
import { compressBlock, decompressBlock } from './snappy-block.ts';

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
/** The magic, the version, and the oldest version that can read it. */
const XERIAL_HEADER = Buffer.concat([XERIAL_MAGIC, Buffer.of(0, 0, 0, 1, 0, 0, 0, 1)]);
const XERIAL_BLOCK_BYTES = 32 * 1024;

export const snappy: Codec = {
  compress: compressBlock,
  decompress: (bytes, limit, allocate) => decompressBlock(asBuffer(bytes), limit, allocate),
};

export const xerialSnappy: Codec = {
  compress(bytes: Uint8Array): Buffer {
    const pieces: Buffer[] = [XERIAL_HEADER];
    for (const block of blocksOf(bytes, XERIAL_BLOCK_BYTES)) {
      const packed = snappy.compress(block);
      const length = Buffer.alloc(4);
      length.writeUInt32BE(packed.length);
      pieces.push(length, packed);
    }
    return Buffer.concat(pieces);
  },
  decompress(bytes: Uint8Array, limit: number): Buffer {
    const input = asBuffer(bytes);
    return hasMagic(input, 0)
      ? joinWithin(xerialBlocks(input, limit), limit)
      : snappy.decompress(input, limit);
  },
};

function hasMagic(input: Buffer, at: number): boolean {
  return XERIAL_MAGIC.equals(input.subarray(at, at + XERIAL_MAGIC.length));
}

function* xerialBlocks(input: Buffer, limit: number): Generator<Buffer> {
  for (let at = 0; at < input.length; ) {
    if (hasMagic(input, at)) {
      at += XERIAL_HEADER.length;
      continue;
    }
    const length = stretchOf(input, at, 4).readUInt32BE();
    yield snappy.decompress(stretchOf(input, at + 4, length), limit);
    at += 4 + length;
  }
}
