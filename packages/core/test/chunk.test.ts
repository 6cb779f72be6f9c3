import { expect, test } from 'vitest';
import { bufferWithMargins, Chunk, WORD_SLACK } from '../src/data/chunk.ts';

test.each([
  [0, true],
  [100, true],
  [16 * 1024, true],
  [16 * 1024 + 1, false],
])('a buffer with margins joins the %i bytes before it, in place: %s', (count, isInPlace) => {
  const buffer = bufferWithMargins(50).fill('b');
  const first = new Chunk([Buffer.alloc(count, 'a'), buffer]);
  const second = new Chunk([Buffer.from('c'), buffer]);
  expect(first.bytes.buffer === buffer.buffer).toBe(isInPlace);
  const { words } = first;
  expect(Buffer.from(words.buffer, words.byteOffset, words.byteLength).toString()).toBe(
    'a'.repeat(count) + 'b'.repeat(50) + '\n'.repeat(WORD_SLACK),
  );
  expect(second.bytes.toString()).toBe(`c${'b'.repeat(50)}`);
});
