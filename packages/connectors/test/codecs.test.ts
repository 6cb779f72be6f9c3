import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadCodec } from '../../files/src/compression/index.ts';
import { ZstdDecoder } from '../../files/src/compression/zstd.ts';

const noise = (length) => createHash('shake128', { outputLength: length }).update('seed').digest();
const text = (length) => Buffer.alloc(length, 'order 17, shipped; ');
const SAMPLES = [0, 1, 14, 15, 270, 140_000].flatMap((length) => [noise(length), text(length)]);

describe.each(['gzip', 'snappy', 'snappy_xerial', 'lz4_block', 'lz4_frame', 'zstd'] as const)(
  '%s',
  (name) => {
    test('gives back what it was given', async () => {
      const codec = await loadCodec(name);
      for (const sample of SAMPLES)
        expect(codec.decompress(codec.compress(sample), sample.length).equals(sample)).toBe(true);
      expect(codec.compress(text(140_000)).length).toBeLessThan(14_000);
    });

    test('stops at the limit', async () => {
      const codec = await loadCodec(name);
      expect(() => codec.decompress(codec.compress(text(140_000)), 139_999)).toThrow();
    });
  },
);

test.each(['snappy_xerial', 'lz4_frame', 'zstd'] as const)(
  '%s reads every frame, and no part of one',
  async (name) => {
    const codec = await loadCodec(name);
    const two = Buffer.concat([codec.compress(text(50)), codec.compress(noise(50))]);
    expect(codec.decompress(two, 100)).toEqual(Buffer.concat([text(50), noise(50)]));
    expect(() => codec.decompress(two.subarray(0, -1), 100)).toThrow('cut short');
  },
);

test("Kafka's snappy reads a bare block, which librdkafka writes", async () => {
  const bare = (await loadCodec('snappy')).compress(text(500));
  expect((await loadCodec('snappy_xerial')).decompress(bare, 500)).toEqual(text(500));
});

test('an LZ4 block starts no match in its last 12 bytes, which the format forbids', async () => {
  const late = Buffer.concat([noise(40), noise(11)]);
  expect((await loadCodec('lz4_block')).compress(late).subarray(-51)).toEqual(late);
});

test('zstd is read in chunks cut anywhere, past skippable frames', async () => {
  const frame = (await loadCodec('zstd')).compress(text(300));
  const input = Buffer.concat([Buffer.from('502a4d1803000000010203', 'hex'), frame, frame]);
  const decoder = new ZstdDecoder();
  const pieces = [...input].flatMap((byte) => [...decoder.push(Buffer.of(byte))]);
  expect(decoder.isWhole).toBe(true);
  expect(Buffer.concat(pieces)).toEqual(Buffer.concat([text(300), text(300)]));
});

test('zstd notices a changed byte', async () => {
  const codec = await loadCodec('zstd');
  const frame = codec.compress(noise(100));
  frame[50] ^= 1;
  expect(() => codec.decompress(frame, 100)).toThrow('checksum');
});

test('snappy gives back any mix of noise and repeats, and refuses a block that is cut anywhere', async () => {
  const { compress, decompress } = await loadCodec('snappy');
  const pieces = fc.array(
    fc.tuple(fc.uint8Array({ maxLength: 90, size: 'max' }), fc.constantFrom(1, 1, 2, 9, 900)),
  );
  for (const each of fc.sample(pieces, 200)) {
    const plain = Buffer.concat(each.flatMap(([bytes, times]) => Array(times).fill(bytes)));
    expect(decompress(compress(plain), plain.length).equals(plain)).toBe(true);
  }
  const packed = compress(text(500));
  for (let end = 0; end < packed.length; end++)
    expect(() => decompress(packed.subarray(0, end), 500)).toThrow('not valid Snappy');
});

test('snappy reads an offset of four bytes, and refuses one that points before the start', async () => {
  const { decompress } = await loadCodec('snappy');
  const withOffset = (offset) => Buffer.of(5, 1 << 2, 0x61, 0x62, (2 << 2) | 3, offset, 0, 0, 0);
  expect(decompress(withOffset(2), 5).toString()).toBe('ababa');
  for (const offset of [0, 3]) expect(() => decompress(withOffset(offset), 5)).toThrow('not valid Snappy');
});
