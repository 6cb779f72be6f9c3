// Steps take shortcuts through JSON records. The same rows as plain columns give the right answers here.
import { ByteWriter, FaucetError, recordsOf as jsonRecordsOf, presentFields } from '@faucet/core';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { ScanFeed } from '../../files/src/bytes/scan-batches.ts';
import { JSON_ARRAY, JSON_LINES } from '../../files/src/formats/json/encoder.ts';
import { JsonLinesScanner } from '../../files/src/formats/json/lines-scanner.ts';
import { RunFields } from '../../lineage/src/fields/run-fields.ts';
import { CONFIGS, chain, record, runs, stepMaker, table } from './chains.ts';
import { create, jsonLinesOf, originsOf } from './support.ts';

const LIMITS = { batch_size: 40, max_record_bytes: 1 << 20 };

function scanned(lines) {
  const text = Buffer.from(`${lines.join('\n')}\n`);
  return [...new ScanFeed(new JsonLinesScanner('in', LIMITS), LIMITS).add([text])].slice(1);
}

function encoded(batch, encoder = JSON_LINES) {
  const out = new ByteWriter(1);
  encoder.encode(batch, out);
  return out.drain().toString();
}

/** A key twice would parse as once, so the length counts too. */
const parsed = (line) => [JSON.parse(line), line.length];

async function outcome(creating, batches, tally) {
  const output = [];
  const fields = new RunFields(3);
  try {
    const steps = await Promise.all(creating);
    for (let batch of batches) {
      for (const transform of steps) batch = await transform.apply(batch);
      if (tally) tally.shortcuts += Number(jsonRecordsOf(batch) !== undefined);
      fields.written(batch, JSON_LINES.encode(batch, new ByteWriter(1)));
      const written = encoded(batch).split('\n').slice(0, -1);
      expect(encoded(batch, JSON_ARRAY).trim()).toBe(written.join(',\n'));
      const names = presentFields(batch).map(({ field }) => field.name);
      output.push([written.map(parsed), names.sort(), jsonLinesOf(batch), originsOf(batch), batch.places]);
    }
    const inAnyOrder = (origins) => origins.map((origin) => JSON.stringify(origin)).sort();
    const stored = new Map(
      fields.output.fields().map(({ name, origins, ...rest }) => [name, [inAnyOrder(origins), rest]]),
    );
    return [output, stored, steps.map((step) => step.unmatchedFields?.().map(({ name }) => name))];
  } catch (thrown) {
    // Of two faults in a batch, either may be the one that is named.
    if (thrown instanceof FaucetError) return thrown.code;
    throw thrown;
  }
}

const SPELLINGS = [
  (text) => text,
  (text) => text,
  (text) => JSON.stringify(JSON.parse(text), null, 1).replaceAll('\n', ''),
  (text) => text.replaceAll(':"x"', ':"\\u0078"'),
];
const RARE = {
  none: () => ({}),
  top: (row) => ({ [`k${row}`]: row, [`Rare${row % 7}`]: ['é'] }),
  nested: (row) => ({ tags: { [`k${row}`]: row, empty: {} } }),
};

/** Two batches, in which these records repeat, with rare keys. */
const lines = fc
  .tuple(fc.array(record, { minLength: 1, maxLength: 5 }), fc.constantFrom('none', 'top', 'top', 'nested'))
  .map(([records, rare]) =>
    Array.from({ length: 80 }, (_, row) => {
      const own = row % 11 === 10 ? {} : { ...RARE[rare](row), ...records[row % records.length] };
      return SPELLINGS[row % SPELLINGS.length](JSON.stringify(own));
    }),
  );

test('a chain gives the same records, columns, lineage and errors as from plain columns', {
  timeout: runs(60_000),
}, async () => {
  const make = stepMaker();
  const tally = { shortcuts: 0 };
  const flatten = CONFIGS.flatten.map((config) => [['flatten', config]]);
  const mask = fc
    .constantFrom('tags', 'tags.k3', 'a.b', 'k3', 'Rare1', '*')
    .map((name) => [['redact', { fields: [name] }]]);
  const recase = CONFIGS.keys_case.map((config) => [['keys_case', config]]);
  const perhaps = (steps) => fc.oneof(fc.constant([]), fc.constant([]), steps);
  const masks = fc
    .constantFrom('drop', 'redact', 'hash')
    .chain((type) => CONFIGS[type].map((config) => [type, JSON.parse(JSON.stringify(config))]));
  const few = masks.filter(([, { into, fields }]) => !into || fields.length === 1).map((step) => [step]);
  const chains = fc
    .tuple(perhaps(flatten), perhaps(few), perhaps(recase), chain, perhaps(mask))
    .map((parts) => parts.flat());
  const property = fc.asyncProperty(chains, table, lines, async (steps, rows, given) => {
    const creating = () => steps.map((step) => make(step, rows));
    const plain = scanned(given).map((batch) => ({ ...batch, columns: [...batch.columns] }));
    expect(await outcome(creating(), scanned(given), tally)).toEqual(await outcome(creating(), plain));
  });
  await fc.assert(property, { numRuns: runs(250) });
  expect(tally.shortcuts).toBeGreaterThan(30);
});

test('sparse records keep their own order, and get no column for a field that no step names', async () => {
  let [batch] = scanned(
    Array.from({ length: 40 }, (_, row) => `{"k${row}":1.50,"id":"${row}","x":0,"z${row}":[]}`),
  );
  const makeColumns = vi.spyOn(jsonRecordsOf(batch), 'makeColumns');
  for (const [type, config] of [
    ['cast', { fields: { id: 'int' } }],
    ['drop', { fields: ['x'] }],
    ['filter', { path: 'id', op: 'gt', value: 37 }],
    ['rename_field', { fields: { k38: 'first' } }],
    ['set', { values: { last: true } }],
  ])
    batch = (await create(type, config)).apply(batch);
  expect(encoded(batch)).toBe(
    '{"first":1.50,"id":38,"z38":[],"last":true}\n{"k39":1.50,"id":39,"z39":[],"last":true}\n',
  );
  expect(makeColumns).not.toHaveBeenCalled();
});

test.each([
  [[['rename_field', { fields: { email: 'contact' } }]], 'contact'],
  [
    [
      ['rename_field', { fields: { email: 'x' } }],
      ['rename_field', { fields: { x: 'contact' } }],
    ],
    'contact',
  ],
  [[['rename_keys', { pattern: '^email', replacement: 'contact' }]], 'contact'],
  [[['flatten', {}]], 'user'],
  [
    [
      ['flatten', {}],
      ['rename_field', { fields: { user: 'contact' } }],
    ],
    'contact',
  ],
])('a mask follows sparse records through %j', async (steps, name) => {
  const secret = steps[0][0] === 'flatten' ? '"user":{"mail":"secret"}' : '"Email":"secret"';
  let [batch] = scanned(Array.from({ length: 40 }, (_, row) => `{"k${row}":0,${secret}}`));
  for (const [type, config] of [...steps, ['redact', { fields: [name] }]])
    batch = (await create(type, config)).apply(batch);
  expect(encoded(batch).match(/secret|\*\*\*/g)).toEqual(Array(40).fill('***'));
});

test.each([
  ['{"a":{"b":1,"c":2,"b":3}}', '{"a__b":3,"a__c":2}'],
  ['{"a":{"\\u0062":1e400,"c":{}}}', '{"a__b":1e400}'],
  [`${'{"a":'.repeat(70)}0${'}'.repeat(70)}`, `{"${Array(70).fill('a').join('__')}":0}`],
])('flatten of many records like %s', async (line, expected) => {
  const [batch] = scanned(Array(20).fill(line));
  expect(encoded((await create('flatten')).apply(batch))).toBe(`${expected}\n`.repeat(20));
});

test('flatten puts the columns of an object where it first came, also if it was empty', async () => {
  const [batch] = scanned(['{"a":{"b":{},"c":1}}', ...Array(20).fill('{"a":{"c":1,"b":{"d":2}}}')]);
  expect(Object.keys(originsOf((await create('flatten')).apply(batch)))).toEqual(['a__b__d', 'a__c']);
});
