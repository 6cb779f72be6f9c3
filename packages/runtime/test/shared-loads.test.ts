import { defineSink, defineSource, FaucetError, NO_METRICS } from '@faucet/core';
import { expect, it } from 'vitest';
import { recordsOf, testContext } from '../../../test/support/batches.ts';
import { runPlan } from '../src/index.ts';
import { batchOfIds, component, Memory, named } from './memory.ts';

const upTo = (count, from = 1) => Array.from({ length: count }, (_, index) => from + index);

/** Runs a child for each id from 1 to `count`, one at a time. `loads` has the ids of each load that committed. */
async function fanOut(count, { idsOf = (id) => [id], onCommit, onError = 'continue', signal } = {}) {
  const memory = new Memory();
  const loads = [];
  const undurable = [];
  const sink = component(() =>
    defineSink({
      capabilities: { canRollBack: true },
      create: () => ({
        ...named('children'),
        rowsPerWrite: 0,
        canShareLoad: true,
        async open() {
          const ids = [];
          return {
            async write(batch) {
              for (const { id } of recordsOf(batch)) ids.push(id);
              return batch.columns;
            },
            async commit() {
              if (ids.includes('bad')) throw new FaucetError('VALUE_REJECTED', 'a row is refused');
              loads.push(ids);
              onCommit?.();
              return {};
            },
            abort: async () => {},
          };
        },
      }),
    }).create({}),
  );
  const sourceOf = (id) =>
    component(() =>
      defineSource({
        create: () => ({
          ...named('api'),
          async *read() {
            yield batchOfIds(idsOf(id));
          },
        }),
      }).create({}),
    );
  const bind = async (valueAt) => ({ source: sourceOf(Number(valueAt('id').text)), sink, conceal: String });
  const parents = { source: memory.source(count, { isIncremental: false }), sink: memory.sink('parents') };
  const parent = { rowId: 'parents', paths: ['id'], varies: { source: true, sink: false }, bind };
  const rows = [
    { id: 'parents', dependsOn: [], transforms: [], ...parents },
    { id: 'children', dependsOn: ['parents'], transforms: [], parent, source: sourceOf(0), sink },
  ];
  const observer = ({ parentKey }) => ({
    ended({ status }) {
      if (parentKey && status === 'committed' && !loads.flat().includes(Number(parentKey)))
        undurable.push(parentKey);
    },
  });
  const [, ...results] = await runPlan(
    { name: 'test', rows, maxConcurrent: 1, onError },
    {
      context: testContext(),
      metrics: NO_METRICS,
      observers: [observer],
      signal: signal ?? new AbortController().signal,
    },
  );
  expect(undurable).toEqual([]);
  return { loads, outcomes: results.map(({ error, counts }) => error?.code ?? counts.committed) };
}

it('commits siblings together, in their order, and at most 100 in a load', async () => {
  const { loads, outcomes } = await fanOut(250);
  expect(loads.flat()).toEqual(upTo(250));
  expect(outcomes).toEqual(upTo(250).fill(1));
  expect(loads.length).toBeLessThan(50);
  expect(Math.max(...loads.map(({ length }) => length))).toBeLessThanOrEqual(100);
});

it('gives a child of many rows a load of its own, in its turn', async () => {
  const many = [3, ...upTo(10_000, 100)];
  const { loads, outcomes } = await fanOut(6, { idsOf: (id) => (id === 3 ? many : [id]) });
  expect(loads.flat()).toEqual([1, 2, ...many, 4, 5, 6]);
  expect(loads).toContainEqual(many);
  expect(outcomes).toEqual([1, 1, 10_001, 1, 1, 1]);
});

it('fails only the child whose row is refused, and stores none of its rows', async () => {
  const { loads, outcomes } = await fanOut(6, { idsOf: (id) => (id === 3 ? [3, 'bad'] : [id]) });
  expect(loads.flat()).toEqual([1, 2, 4, 5, 6]);
  expect(outcomes).toEqual([1, 1, 'VALUE_REJECTED', 1, 1, 1]);
});

it('starts no child after one that failed, with on_error: stop', async () => {
  const idsOf = (id) => (id === 3 ? ['bad'] : [id]);
  const { loads, outcomes } = await fanOut(6, { idsOf, onError: 'stop' });
  expect(loads).toEqual([[1], [2]]);
  expect(outcomes).toEqual([1, 1, 'VALUE_REJECTED', 'CANCELLED', 'CANCELLED', 'CANCELLED']);
});

it('writes no row again after a commit that is in doubt', async () => {
  const onCommit = () => {
    throw new FaucetError('CONNECTION_FAILED', 'no answer', { kind: 'commit_in_doubt' });
  };
  const { loads, outcomes } = await fanOut(6, { onCommit });
  expect(loads.flat()).toEqual(upTo(6));
  expect(outcomes).toEqual(upTo(6).fill('CONNECTION_FAILED'));
});

it('counts as done just the children whose load committed before a cancellation', async () => {
  const cancelling = new AbortController();
  const onCommit = () => cancelling.abort(new FaucetError('CANCELLED', 'cancelled'));
  const { loads, outcomes } = await fanOut(250, { onCommit, signal: cancelling.signal });
  expect(loads).toHaveLength(1);
  expect(outcomes).toEqual(upTo(250).map((id) => (loads[0].includes(id) ? 1 : 'CANCELLED')));
});
