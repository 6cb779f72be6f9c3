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

test('snappy reads a long block with elements of every kind, and copies from any distance', async () => {
  const { compress, decompress } = await loadCodec('snappy');
  const random = noise(1 << 18);
  const plain = Buffer.alloc(1 << 22);
  const elements = [];
  let to = 0;
  const littleEndian = (number, count) => Buffer.from(Uint32Array.of(number).buffer, 0, count);
  for (let step = 0; to < plain.length - random.length; step++) {
    const [choice, number] = [random.readUInt16LE(step % 99_991), random.readUInt32LE((step * 7) % 99_989)];
    const isRare = step % 20_000 === 0;
    if (to === 0 || choice % 4 === 0) {
      const length = 1 + (number % (isRare ? 200_000 : choice % 64 === 0 ? 400 : 40));
      const count = length > 65_536 ? 3 : length > 256 ? 2 : length > 60 ? 1 : 0;
      const literal = random.subarray(number % 1000).subarray(0, length);
      elements.push(
        Buffer.of((count ? 59 + count : length - 1) << 2),
        littleEndian(length - 1, count),
        literal,
      );
      to += literal.copy(plain, to);
      continue;
    }
    const offset = 1 + (number % Math.min(to, isRare ? to : [40, 2047, 65_535][choice % 3]));
    const length = 1 + ((choice >> 4) % 64);
    if (offset > 65_535) elements.push(Buffer.of(((length - 1) << 2) | 3), littleEndian(offset, 4));
    else if (offset < 2048 && length >= 4 && length < 12)
      elements.push(Buffer.of(((offset >> 8) << 5) | ((length - 4) << 2) | 1, offset));
    else elements.push(Buffer.of(((length - 1) << 2) | 2), littleEndian(offset, 2));
    for (const end = to + length; to < end; to++) plain[to] = plain[to - offset];
  }
  const size = Buffer.of(to | 0x80, (to >> 7) | 0x80, (to >> 14) | 0x80, to >> 21);
  const whole = plain.subarray(0, to);
  expect(decompress(Buffer.concat([size, ...elements]), to).equals(whole)).toBe(true);
  expect(decompress(compress(whole), to).equals(whole)).toBe(true);
});
