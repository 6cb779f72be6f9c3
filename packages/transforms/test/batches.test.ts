import { ANY, FaucetError, parseJson, RawCells } from '@faucet/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { transforms } from '../src/index.ts';
import { chain, leavesOrderOpen, record, runs, stepMaker, table } from './chains.ts';
import { apply, batchOf, faultsOf, rawRow, recordsOf } from './support.ts';

test.each([
  ['select', { fields: ['a', 'bC'] }, []],
  ['drop', { fields: ['a'] }, []],
  ['set', { values: { a: 1 } }, []],
  ['redact', { fields: ['a'] }, []],
  ['rename_field', { fields: { a: 'z' } }, []],
  ['keys_case', { mode: 'snake' }, []],
  ['spell_symbols', {}, []],
  ['rename_keys', { pattern: 'C', replacement: 'x' }, []],
  ['flatten', {}, []],
  ['cast', { fields: { a: 'int' } }, ['a']],
  ['hash', { fields: ['a'] }, ['a']],
  ['value_case', { fields: ['a'], mode: 'upper' }, ['a']],
  ['filter', { path: 'a', op: 'eq', value: '1' }, ['a']],
  ['json_parse', { fields: ['a'] }, ['a']],
  ['json_encode', { fields: ['a'] }, []],
  ['coalesce', { field: 'a', from: ['bC'] }, ['a']],
  ['split', { field: 'a', delimiter: ',' }, ['a']],
  ['join', { field: 'a', delimiter: ',' }, []],
  ['lookup', { values: [{ k: 1 }], on: { record: 'a', ref: 'k' }, add: { a: 'k' } }, ['a']],
])('%s decodes only what it must', async (type, config, expected) => {
  const { batch, decoded } = rawRow(
    { a: '1', bC: '{x}' },
    { bC: { kind: 'array', element: { kind: 'text' } } },
  );
  const result = await apply(type, config, batch);
  expect([...decoded]).toEqual(expected);
  expect(result.columns.at(-1).cells).toBe(batch.columns[1].cells);
});

test.each([
  ['keys_case', { mode: 'snake' }, '{"k":1}'],
  ['flatten', {}, '[{"k":1}]'],
])('%s keeps the raw cells of JSON that it did not change', async (type, config, json) => {
  const { batch } = rawRow({ aB: json }, { aB: ANY }, parseJson);
  expect((await apply(type, config, batch)).columns[0].cells).toBe(batch.columns[0].cells);
});

test('explode repeats the other columns without decoding them', async () => {
  const { batch, decoded } = rawRow({ a: '[1,2]', b: '"x"' }, { a: ANY }, parseJson);
  expect((await apply('explode', { path: 'a' }, batch)).columns[1].cells).toBeInstanceOf(RawCells);
  expect([...decoded]).toEqual(['a']);
});

test('the examples of the required options make a working step', async () => {
  for (const { type, options, check } of transforms.filter((each) => each.type !== 'custom')) {
    const required = Object.entries(options.shape.properties).filter(
      ([, shape]) => shape.essential || (!shape.optional && shape.default === undefined),
    );
    const config = Object.fromEntries(required.map(([key, { example }]) => [key, example]));
    expect(Object.values(config), type).not.toContain(undefined);
    expect(check ? await faultsOf(type, config) : [], type).toEqual([]);
    const record = type === 'cdc_unwrap' ? { op: 'c', after: { id: 1 } } : { status: 'paid' };
    expect((await apply(type, config, [record])).rowCount, type).toBe(1);
  }
});

const byName = ([one], [other]) => (one < other ? -1 : 1);

/** The records that come out of the chain, or that it failed. */
async function outcome(creating, batches) {
  const output = [];
  try {
    const steps = await Promise.all(creating);
    for (const records of [[], ...batches]) {
      let batch = batchOf(records);
      for (const transform of steps) batch = await transform.apply(batch);
      output.push(batch);
    }
  } catch (thrown) {
    if (thrown instanceof FaucetError) return 'failed';
    throw thrown;
  }
  return output.flatMap(recordsOf);
}

test('where batches are cut does not change the records, or whether a chain fails', {
  timeout: runs(60_000),
}, async () => {
  const make = stepMaker();
  const cuts = fc.array(fc.array(record, { minLength: 1, maxLength: 3 }), { minLength: 2, maxLength: 4 });
  const property = fc.asyncProperty(chain, table, cuts, async (steps, rows, batches) => {
    const run = (given) =>
      outcome(
        steps.map((step) => make(step, rows)),
        given,
      );
    const compared = (output) =>
      leavesOrderOpen(steps) && output !== 'failed'
        ? output.map((each) => JSON.stringify(Object.entries(each).sort(byName))).sort()
        : output;
    expect(compared(await run(batches))).toEqual(compared(await run([batches.flat()])));
  });
  await fc.assert(property, { numRuns: runs(1000) });
});
