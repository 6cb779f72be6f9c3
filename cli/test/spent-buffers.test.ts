import { GCProfiler } from 'node:v8';
import { expect, test } from 'vitest';
import { freeSpentBuffers, MOST_SPENT_BYTES } from '../src/spent-buffers.ts';

function collectionsWhileReading(listener) {
  const profiler = new GCProfiler();
  profiler.start();
  listener.read();
  return profiler.stop().statistics.map(({ gcType }) => gcType);
}

test('the young generation is collected once buffers have piled up, and not at every batch', () => {
  const listener = freeSpentBuffers()({});
  listener.read();
  // Far more than any garbage of the test runner's that may be freed meanwhile.
  const held = Buffer.allocUnsafeSlow(10 * MOST_SPENT_BYTES);

  expect(collectionsWhileReading(listener)).toContain('Scavenge');
  const later = Array.from({ length: 20 }, () => collectionsWhileReading(listener));
  expect(later.flat().length).toBeLessThan(3);
  expect(held).toHaveLength(10 * MOST_SPENT_BYTES);
  expect(globalThis.gc).toBeUndefined();
});
