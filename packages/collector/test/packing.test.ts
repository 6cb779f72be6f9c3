import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pack, unpack } from '../src/graph/packing.ts';

test('any JSON comes back as it was', () => {
  fc.assert(
    fc.property(fc.json(), (text) => {
      const value = [JSON.parse(text), JSON.parse('{"a": 1, "__proto__": {"b": 2}}')];
      expect(JSON.stringify(unpack(pack(value)))).toBe(JSON.stringify(value));
    }),
  );
});

test('so do Maps, cycles, shared parts, every number and long lists', () => {
  const shared = { numbers: [undefined, -Infinity, 2 ** 28, -(2 ** 28), 2 ** 28 - 1, -5, 0.5] };
  const root = {
    map: new Map([[shared, shared]]),
    shared,
    long: Array.from({ length: 300_000 }, (_, at) => at),
  };
  const copy = unpack(pack(Object.assign(root, { root })));
  expect(copy.root).toBe(copy);
  expect(copy.map.get(copy.shared)).toBe(copy.shared);
  expect(copy.shared).toEqual(shared);
  expect(copy.long.join()).toBe(root.long.join());
});
