import { GraphBuilder, revived, STATE_SHARING } from '@faucet/graph';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { randomEvents } from '../../graph/test/random-events.ts';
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

test('what is not looked at for sharing is copied, and the rest stays shared', () => {
  const [copied, kept] = [{ a: 1 }, { b: 2 }];
  const sharing = new Map([
    ['tree', false],
    ['leaf', true],
  ]);
  const copy = unpack(pack({ tree: [copied, copied, { leaf: kept }], kept }, sharing));
  expect(copy.tree).toEqual([copied, copied, { leaf: kept }]);
  expect(copy.tree[0]).not.toBe(copy.tree[1]);
  expect(copy.tree[2].leaf).toBe(copy.kept);
});

test('a builder that goes on from snapshots gives the same graph', () => {
  fc.assert(
    fc.property(randomEvents(60), (events) => {
      const whole = new GraphBuilder(expect.unreachable);
      let resumed = new GraphBuilder(expect.unreachable);
      for (const [position, event] of events.entries()) {
        for (const builder of [whole, resumed]) builder.add({ event, location: 'log', position });
        if (position % 7 === 6)
          resumed = new GraphBuilder(
            expect.unreachable,
            {},
            revived(unpack(pack(resumed.state, STATE_SHARING))),
          );
      }
      expect(JSON.stringify(resumed.build())).toBe(JSON.stringify(whole.build()));
    }),
    { numRuns: 8 },
  );
});
