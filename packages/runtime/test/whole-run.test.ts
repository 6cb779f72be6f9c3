import { emptyBatch, rowError } from '@faucet/core';
import { expect, it } from 'vitest';
import { recordsOf } from '../../../test/support/batches.ts';
import { batchOfIds, FIELDS, Memory, RETRIES, run, withEachFault } from './memory.ts';

const step = (make, declared = {}) => ({
  definition: { type: 'step', ...declared },
  options: {},
  create: async () => ({ expectedFields: [], ...make() }),
});

/** Gives the rows of the run, last first. */
const reverse = (log = []) =>
  step(
    () => {
      const kept = [];
      return {
        apply(batch) {
          kept.push(...recordsOf(batch).map(({ id }) => id));
          return emptyBatch(batch.rowCount === 0 ? FIELDS : []);
        },
        async *finish() {
          yield emptyBatch(FIELDS);
          for (const id of kept.toReversed()) yield batchOfIds([id]);
        },
        rewind: () => void kept.splice(0),
        close: async () => void log.push('closed'),
      };
    },
    { needsWholeRun: async () => 'reverses' },
  );

const refusing = (id) =>
  step(() => ({
    apply(batch) {
      const row = recordsOf(batch).findIndex((record) => record.id === id);
      if (row < 0) return batch;
      throw rowError('TRANSFORM_FAILED', { places: batch.places, row, problem: 'refused' });
    },
  }));

const rowOf = (memory, transforms) => ({
  source: memory.source(6, { isIncremental: false }),
  sink: memory.sink('target', { writeMode: 'upsert' }),
  transforms,
});

it('passes kept rows through the later steps, sends those that fail to the dead letters, and counts right', async () => {
  const memory = new Memory();
  const log = [];
  const steps = [reverse(log), reverse(log), reverse(log), refusing(2), refusing(5)];
  const { counts } = await run({ ...rowOf(memory, steps), deadLetters: memory.dlq });
  expect([memory.ids(), memory.ids('dlq')]).toEqual([
    [6, 4, 3, 1],
    [5, 2],
  ]);
  expect(counts).toMatchObject({ read: 6, written: 4, rejected: 2, transformDelta: 0 });
  expect(log).toEqual(['closed', 'closed', 'closed']);
});

it.each([[[refusing(2), reverse()]], [[reverse(), refusing(2), reverse()]]])(
  'fails on a row that a later step of the whole run would lack (%#)',
  async (steps) => {
    const memory = new Memory();
    const { error } = await run({ ...rowOf(memory, steps), deadLetters: memory.dlq });
    expect(error.hint).toContain('The dlq cannot take this row');
    expect([memory.ids(), memory.ids('dlq')]).toEqual([[], []]);
  },
);

it('keeps no row twice when the source is read again', async () => {
  const retried = (memory) => ({ ...rowOf(memory, [reverse()]), resilience: RETRIES });
  for await (const { memory, results, label } of withEachFault(retried)) {
    expect(memory.ids(), label).toEqual([6, 5, 4, 3, 2, 1]);
    expect(results.at(-1).counts.written, label).toBe(6);
  }
});

it('refuses an incremental source, and says why', async () => {
  const memory = new Memory();
  await expect(
    run({ ...rowOf(memory, [reverse()]), source: memory.source(6), state: memory.store }),
  ).rejects.toThrow(
    'transform 1 (step) reverses, so it needs all rows, and an incremental source gives only the new ones',
  );
  expect(memory.steps).toEqual([]);
});
