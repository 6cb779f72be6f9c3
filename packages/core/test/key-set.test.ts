import fc from 'fast-check';
import { expect, it } from 'vitest';
import { KeySet } from '../src/data/key-set.ts';

it('holds what a Set holds, through growth and truncation', () => {
  const key = fc.oneof(
    fc.nat(400).map(String),
    fc.nat(40).map((n) => `${'é'.repeat(50)}${n}`),
  );
  const step = fc.oneof({ arbitrary: key, weight: 60 }, fc.nat(30));
  fc.assert(
    fc.property(fc.array(step, { minLength: 300, maxLength: 600 }), (steps) => {
      const keys = new KeySet();
      const model = [];
      for (const each of steps) {
        if (typeof each === 'number') {
          model.length = Math.max(0, model.length - each);
          keys.truncate(model.length);
        } else if (keys.add(each) !== !model.includes(each)) return false;
        else if (!model.includes(each)) model.push(each);
      }
      expect(keys.size).toBe(model.length);
    }),
    { numRuns: 30 },
  );
});
