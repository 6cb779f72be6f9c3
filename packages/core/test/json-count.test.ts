import fc from 'fast-check';
import { expect, test } from 'vitest';
import { countJsonValues } from '../src/json/count.ts';

test('commas and brackets inside strings are not counted, whatever is escaped', () => {
  const text = fc.string({ unit: fc.constantFrom('"', '\\', ',', '[', '{', 'a') });
  fc.assert(
    fc.property(fc.array(text, { minLength: 1 }), (texts) => {
      expect(countJsonValues(JSON.stringify(texts))).toBe(1 + texts.length);
    }),
  );
});

test('a string that never ends counts as one value', () => {
  expect(countJsonValues('[1,"a,\\",b')).toBe(3);
});
