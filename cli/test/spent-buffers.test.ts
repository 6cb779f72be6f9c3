import { GCProfiler } from 'node:v8';
import { expect, test } from 'vitest';
import { MOST_SPENT_BYTES, spentBufferCollector } from '../src/spent-buffers.ts';

function collectionsWhileReading(free) {
  const profiler = new GCProfiler();
  profiler.start();
  free();
  return profiler.stop().statistics.map(({ gcType }) => gcType);
}

test('the young generation is collected once buffers have piled up, and not at every batch', () => {
  const free = spentBufferCollector();
  free();
  // Far more than any garbage of the test runner's that may be freed meanwhile.
  const held = Buffer.allocUnsafeSlow(10 * MOST_SPENT_BYTES);

  expect(collectionsWhileReading(free)).toContain('Scavenge');
  const later = Array.from({ length: 20 }, () => collectionsWhileReading(free));
  expect(later.flat().length).toBeLessThan(3);
  expect(held).toHaveLength(10 * MOST_SPENT_BYTES);
  expect(globalThis.gc).toBeUndefined();
});
