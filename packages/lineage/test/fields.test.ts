import {
  ANY,
  ByteWriter,
  computedFrom,
  emptyBatch,
  originOf,
  recordsOf,
  sourceField,
  TEXT,
  takeRows,
} from '@faucet/core';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { batchOf } from '../../../test/support/batches.ts';
import { edgesOf, schemaOf } from '../../../test/support/events.ts';
import { ScanFeed } from '../../files/src/bytes/scan-batches.ts';
import { JSON_LINES } from '../../files/src/formats/json/encoder.ts';
import { JsonLinesScanner } from '../../files/src/formats/json/lines-scanner.ts';
import { emitted, SOURCE, TRACED } from './harness.ts';

const declared = (types) => emptyBatch(Object.entries(types).map(([name, type]) => sourceField(name, type)));

/** The batch as a transform would leave it: `{output name: [column, origins]}`. */
const reshaped = (batch, outputs) => ({
  ...batch,
  columns: Object.entries(outputs).map(([name, [from, origins = originOf(from)]]) => {
    const { field, cells } = batch.columns.find((column) => column.field.name === from);
    return { field: { ...field, name, origins }, cells };
  }),
});

/** Each move is a batch, or `[read, written, stored]`. */
async function completed(moves, block = {}) {
  const { last } = await emitted({ ...TRACED, ...block }, ({ begin }) => {
    const run = begin();
    for (const move of moves) run.move(...[move].flat(1));
    run.commit();
  });
  return last;
}

const inputTypes = async (moves, block) => schemaOf((await completed(moves, block)).inputs[0]);

describe('types', () => {
  test.each([
    ['integer', [1, null, 2]],
    ['number', [1, 2.5]],
    ['string', ['a']],
    ['string', [1, 'a']],
    ['boolean', [null, true]],
    ['object', [{}]],
    ['array', [[1]]],
    ['null', [null, null]],
  ])('%s from %j', async (type, values) => {
    expect(await inputTypes(values.map((v) => batchOf([{ v }])))).toEqual({ v: type });
  });

  test.each(['float', 'decimal'])('NaN in a %s column is a number', async (kind) => {
    const batch = batchOf([{ a: 'NaN', b: 'Infinity' }, { a: 1 }], { a: { kind }, b: { kind } });
    expect(await inputTypes([batch])).toEqual({ a: 'number', b: 'number' });
  });

  test('JSON records make their columns only for the sample', async () => {
    const limits = { batch_size: 1, max_record_bytes: 100 };
    const text = Buffer.from('{"a":1}\n{"b":true}\n{"a":2}\n{"a":3,"b":true}\n');
    const [, ...batches] = new ScanFeed(new JsonLinesScanner('in', limits), limits).add([text]);
    const made = batches.map((batch) => vi.spyOn(recordsOf(batch), 'makeColumns'));
    const moves = batches.map((batch) => [batch, batch, JSON_LINES.encode(batch, new ByteWriter())]);
    const { inputs, outputs } = await completed(moves, { sample_records: 1 });
    const types = { a: 'integer', b: 'boolean' };
    expect([schemaOf(inputs[0]), schemaOf(outputs[0])]).toEqual([types, types]);
    expect(made.map(({ mock }) => mock.calls.length)).toEqual([1, 0, 0, 0]);
  });

  test('a field that the sample missed takes a later value, or its declared type', async () => {
    const late = batchOf(
      [
        { id: 'x', n: null },
        { n: 1.5, day: null },
      ],
      { day: { kind: 'date' } },
    );
    expect(await inputTypes([batchOf([{ id: 1 }]), late], { sample_records: 1 })).toEqual({
      id: 'integer',
      n: 'number',
      day: 'string',
    });
  });

  test('only sampled cells are touched', async () => {
    const touched = [];
    const at = (row) => {
      touched.push(row);
      return 'text';
    };
    const cells = { at, nextPresent: (row) => row };
    const batch = { ...batchOf([{}, {}, {}]), columns: [{ field: sourceField('a', ANY), cells }] };
    const move = [batch, emptyBatch([])];
    expect(await inputTypes([move, move, move], { sample_records: 4 })).toEqual({ a: 'string' });
    expect(touched).toEqual([0, 1, 2, 0]);
  });
});

describe('edges', () => {
  test('follow the origins of what was written', async () => {
    const input = batchOf([{ id: 1, customer_email: 'a@example.com', note: 'x' }]);
    const output = reshaped(input, {
      id: ['id', computedFrom(originOf('id'))],
      contact_email: ['customer_email'],
      constant: ['note', []],
    });
    const event = await completed([[input, output]]);
    expect(schemaOf(event.inputs[0])).toEqual({ id: 'integer', customer_email: 'string', note: 'string' });
    expect(edgesOf(event)).toEqual({ id: ['id'], contact_email: ['customer_email'], constant: [] });
    expect(event.outputs[0].facets.columnLineage.fields.id).toEqual({
      inputFields: [{ namespace: 'shop', name: SOURCE, field: 'id' }],
    });
  });

  test('declared fields stand when no row comes', async () => {
    const input = declared({ id: { kind: 'integer' }, mail: TEXT, doc: { kind: 'json' } });
    const event = await completed([[input, reshaped(input, { email: ['mail'] })]]);
    expect(schemaOf(event.inputs[0])).toEqual({ id: 'integer', mail: 'string', doc: undefined });
    expect(edgesOf(event)).toEqual({ email: ['mail'] });
  });

  test('what the sink stored replaces what was declared', async () => {
    const forecast = declared({ id: ANY, unmapped: ANY });
    for (const batch of [batchOf([{ id: 1, unmapped: 2 }]), forecast]) {
      const stored = [{ field: batch.columns[0].field, packedInto: 'data' }];
      expect(edgesOf(await completed([forecast, [batch, batch, stored]]))).toEqual({ id: ['id'] });
    }
  });

  test('a field goes by the name that the sink gave it', async () => {
    const batch = batchOf([{ ID: 1 }]);
    const stored = [{ field: { ...batch.columns[0].field, name: 'id' } }];
    expect(edgesOf(await completed([[batch, batch, stored]]))).toEqual({ id: ['ID'] });
  });

  test('origins merge across batches, but not from a column that no row has', async () => {
    const moves = ['a', 'b'].map((name) => batchOf([{ [name]: 1 }]));
    const sparse = batchOf([{ c: 1 }, {}]);
    const event = await completed([
      ...moves.map((batch) => [batch, reshaped(batch, { out: [batch.columns[0].field.name] })]),
      [sparse, takeRows(reshaped(sparse, { out: ['c'], ghost: ['c'] }), [1])],
    ]);
    expect(edgesOf(event)).toEqual({ out: ['a', 'b'] });
  });

  test('an origin that the source never gave is no edge', async () => {
    const batch = batchOf([{ a: 1 }]);
    expect(edgesOf(await completed([[batch, reshaped(batch, { a: ['a', originOf('b')] })]]))).toEqual({
      a: [],
    });
  });

  test.each([
    ['flatten', [{ type: 'select' }, { type: 'flatten', restructures: true }], undefined],
    ['custom', [], 'custom'],
  ])('%s leaves the facet out, and is named once', async (step, transforms, untracedBy) => {
    const { last, warnings } = await emitted(TRACED, ({ begin }) => {
      for (const run of [begin({ transforms }), begin({ transforms })]) {
        run.move(batchOf([{ a: 1 }]), { ...batchOf([{ a: 1 }]), untracedBy });
        run.commit();
      }
    });
    expect(Object.keys(last.outputs[0].facets)).toEqual(['schema']);
    expect(warnings).toEqual([expect.stringContaining(step)]);
  });

  test('any records give each of their keys once, in the order first seen', async () => {
    const keys = fc.uniqueArray(fc.constantFrom('a', 'b', '2024', '__proto__', 'constructor', 'é "', ''));
    const batches = fc.array(fc.array(keys, { minLength: 1 }));
    const record = (names) => `{${names.map((name) => `${JSON.stringify(name)}:1`)}}`;
    const property = fc.asyncProperty(batches, fc.nat(5), async (given, sample_records) => {
      const moves = [[['id']], ...given].map((rows) => batchOf(rows.map(record)));
      const event = await completed(moves, { sample_records });
      const names = [...new Set(['id', ...given.flat(2)])];
      expect(event.outputs[0].facets.schema.fields).toEqual(names.map((name) => ({ name, type: 'integer' })));
      expect(new Map(Object.entries(edgesOf(event)))).toEqual(new Map(names.map((name) => [name, [name]])));
    });
    await fc.assert(property, { numRuns: 30 });
  });
});
