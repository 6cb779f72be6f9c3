import { computedFrom, maskedFrom, originOf } from '@faucet/core';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { transforms } from '../src/index.ts';
import { CONFIGS, chain, record, runs, stepMaker, table, value } from './chains.ts';
import { falseCopies, falseTypes, leaks } from './lineage/false-claims.ts';
import { judgeEdges } from './lineage/invented-edges.ts';
import { missingEdges } from './lineage/missing-edges.ts';
import { changed, observe } from './lineage/observe.ts';

const TIMEOUT = runs(60_000);

const world = fc.record({ records: fc.array(record, { minLength: 1, maxLength: 3 }), table });
const trial = fc.record({
  steps: chain,
  world,
  cells: fc.array(fc.option(value, { nil: undefined, freq: 3 }), { minLength: 1, maxLength: 3 }),
  row: fc.option(fc.nat(2), { freq: 2 }),
});

function inputsOf({ steps, world: { records } }) {
  const readsFile = steps.some(([type]) => type === 'lookup') && !steps.some(([, config]) => config.isInline);
  const columns = new Set(['a', 'b', ...records.flatMap(Object.keys)]);
  return [
    ...Array.from(columns, (column) => ({ side: 'records', column })),
    ...(readsFile ? ['id', 'a'] : []).map((column) => ({ side: 'table', column })),
  ];
}

/** Each checks one trial, and counts what it judged. */
const CHECKS = {
  async missing(make, given, count) {
    const { steps, world: before, cells, row } = given;
    // One row or all of them get another value, of any type, or null, or lose the field.
    const edit = (cell, index) => (row === null || row === index ? cells[index % cells.length] : cell);
    for (const input of inputsOf(given)) {
      const { differing, missing } = await missingEdges(
        make,
        steps,
        [before, changed(before, input, edit)],
        input,
      );
      expect(missing, `fields changed by ${input.side} ${input.column}, with no edge`).toEqual([]);
      for (const _ of differing) count('changed');
    }
  },
  async invented(make, { steps, world: given }, count) {
    const verdicts = await judgeEdges(make, steps, given);
    expect(verdicts.filter(({ verdict }) => !verdict.startsWith('shown'))).toEqual([]);
    for (const { verdict } of verdicts) count(verdict);
  },
  async claims(make, given, count) {
    const run = await observe(make, given.steps, given.world);
    if (run === undefined || run.untracedBy !== undefined) return;
    expect(falseTypes(run), 'fields of a false type').toEqual([]);
    expect(falseCopies(run, given.steps, given.world), 'fields that are no copy').toEqual([]);
    for (const input of inputsOf(given)) {
      expect(await leaks(make, given.steps, given.world, input), `fields that leak ${input.column}`).toEqual(
        [],
      );
    }
    count('runs');
  },
};

async function holds(check, numRuns) {
  const make = stepMaker();
  const counts = {};
  const count = (key) => {
    counts[key] = (counts[key] ?? 0) + 1;
  };
  await fc.assert(
    fc.asyncProperty(trial, (given) => check(make, given, count)),
    { numRuns },
  );
  return counts;
}

test('chains are built from every transform', () => {
  // No random record is one of a change feed, so its own test has the edges of cdc_unwrap. So do those of sql.
  expect(Object.keys(CONFIGS)).toEqual(
    transforms.map(({ type }) => type).filter((type) => type !== 'cdc_unwrap' && type !== 'sql'),
  );
});

test('a field that changes with an input column has an edge from it', { timeout: TIMEOUT }, async () => {
  expect((await holds(CHECKS.missing, runs(500))).changed).toBeGreaterThan(runs(500));
});

test('every direct edge can be shown by a change, and is masked if every route is', {
  timeout: TIMEOUT,
}, async () => {
  const counts = await holds(CHECKS.invented, runs(150));
  expect(counts.shown).toBeGreaterThan(runs(150));
  expect(counts['shown link by link']).toBeLessThan(counts.shown / 5);
});

test('a copy is a copy, a type is true, and a masked value cannot be read', {
  timeout: TIMEOUT,
}, async () => {
  expect((await holds(CHECKS.claims, runs(400))).runs).toBeGreaterThan(runs(200));
});

test('a field that an absent column lets through has an edge from that column', async () => {
  const steps = [
    ['coalesce', { field: 'a', default: { k: 1 } }],
    ['flatten', {}],
  ];
  const given = { steps, world: { records: [{ a: 5 }], table: [] }, cells: [undefined], row: null };
  await CHECKS.missing(stepMaker(), given, () => {});
});

describe('the checks catch a step whose origins are broken', () => {
  const given = { records: [{ a: 'x', b: 'y' }], table: [{ id: 'x', a: 'p' }] };
  const lookup = ['lookup', { on: { record: 'a', ref: 'id' }, add: { b: 'a' } }];
  const upper = ['value_case', { fields: ['b'], mode: 'upper' }];
  const ofB = (change) => (batch) => ({
    ...batch,
    columns: batch.columns.map(({ field, cells }) => ({
      field: field.name === 'b' ? { ...field, origins: change(field.origins) } : field,
      cells,
    })),
  });

  test.each([
    ['a lost origin', 'missing', upper, ofB(() => [])],
    ['a lost key', 'missing', lookup, ofB((origins) => origins.filter(({ kind }) => kind !== 'join'))],
    [
      'a lost filter',
      'missing',
      ['filter', { path: 'a', op: 'eq', value: 'x', on_mismatch: 'no_match' }],
      (batch) => ({ ...batch, influences: [] }),
    ],
    ['an extra origin', 'invented', upper, ofB((origins) => [...origins, ...computedFrom(originOf('a'))])],
    ['a lost mask', 'invented', ['hash', { fields: ['b'] }], ofB(() => computedFrom(originOf('b')))],
    ['a false mask', 'claims', upper, ofB(maskedFrom)],
    ['a false identity', 'claims', upper, ofB(() => originOf('b'))],
  ])('%s', async (_, check, step, damage) => {
    const make = stepMaker();
    const broken = async (...args) => {
      const transform = await make(...args);
      return { apply: async (batch) => damage(await transform.apply(batch)) };
    };
    const judge = (maker) =>
      CHECKS[check](maker, { steps: [step], world: given, cells: [1], row: null }, () => {});
    await judge(make);
    await expect(judge(broken)).rejects.toMatchObject({ name: 'AssertionError' });
  });
});
