import { ByteWriter, MemoryBudget, stringifyJson, tryParseJson } from '@faucet/core';
import { AvroInput } from '@faucet/files/formats/avro/binary.ts';
import { expect, test } from 'vitest';
import { messageSchema } from '../src/kafka/avro/schema.ts';
import { describeUnfit } from '../src/kafka/avro/schema-writer.ts';

/** The JSON that is read back after this is written, or why it is refused. */
function through(type, json) {
  const { reader, writer } = messageSchema([
    typeof type === 'string' && type.includes('{') ? type : JSON.stringify(type),
  ]);
  const out = new ByteWriter();
  try {
    writer.write(out, tryParseJson(json), 'loose');
  } catch (thrown) {
    return describeUnfit(thrown, writer);
  }
  return stringifyJson(reader.read(new AvroInput(out.drain()), new MemoryBudget('')));
}

const decimal = { type: 'bytes', logicalType: 'decimal', precision: 4, scale: 2 };
const fixed = (size, more) => ({ type: 'fixed', name: 'F', size, ...more });
const record = (name, field) => ({ type: 'record', name, fields: [field] });
const id = { name: 'id', type: 'int' };
const [created, deleted] = [record('Created', id), record('shop.Deleted', id)];
const updated = { type: 'record', name: 'Updated', fields: [id, { name: 'qty', type: 'int', default: 7 }] };

test.each([
  [['null', 'long'], '"12"', '12'],
  [['null', 'long'], '""', 'null'],
  [['null', { type: 'string', logicalType: 'varchar' }], '""', '""'],
  [['long', 'string'], '"12"', '"12"'],
  [['string', 'long'], '12', '12'],
  [['double', 'long'], '9007199254740993', '9007199254740993'],
  [['int', 'long'], '2147483648', '2147483648'],
  [
    [record('A', { name: 'a', type: 'int' }), record('B', { name: 'b', type: 'int' })],
    '{"b":1}',
    '{"B":{"b":1}}',
  ],
  [[created, deleted], '{"shop.Deleted":{"id":1}}', '{"shop.Deleted":{"id":1}}'],
  [[updated, deleted], '{"id":1}', '{"shop.Deleted":{"id":1}}'],
  [[updated, deleted], '{"id":1,"qty":2}', '{"Updated":{"id":1,"qty":2}}'],
  [['null', updated], '{"id":1}', '{"id":1,"qty":7}'],
  [['null', 'string', 'bytes'], '{"bytes":"/wA="}', '{"bytes":"/wA="}'],
  [['null', 'string', 'bytes'], '"/wA="', '{"string":"/wA="}'],
  [['null', 'string', 'bytes'], 'null', 'null'],
  [[{ type: 'map', values: 'long' }, 'long'], '{"long":5}', '{"long":5}'],
  [[{ type: 'map', values: 'long' }, created], '{"map":{"id":5}}', '{"map":{"id":5}}'],
  ['double', '"NaN"', '"NaN"'],
  [decimal, '1.5', '1.50'],
  [fixed(12, { logicalType: 'duration' }), '"P1M2DT3.05S"', '"P1M2DT3.05S"'],
  [
    fixed(16, { logicalType: 'uuid' }),
    '"00000000-0000-0000-0000-00000000000a"',
    '"00000000-0000-0000-0000-00000000000a"',
  ],
  [
    { type: 'long', logicalType: 'timestamp-nanos' },
    '"2024-01-01T01:00:00.123456789+01:00"',
    '"2024-01-01T00:00:00.123456789Z"',
  ],
  [
    '{"type":"record","name":"R","fields":[{"name":"a","type":"long","default":9007199254740993}]}',
    '{}',
    '{"a":9007199254740993}',
  ],
  [record('R', { name: 'a', type: decimal, default: '\u0004\u00e2' }), '{}', '{"a":12.50}'],
  [
    record('R', { name: 'a', type: { type: 'int', logicalType: 'date' }, default: 1 }),
    '{}',
    '{"a":"1970-01-02"}',
  ],
  [record('R', { name: 'a', type: ['string', 'null'], default: 'x' }), '{"a":null}', '{"a":null}'],
])('%j holds %s', (type, json, expected) => {
  expect(through(type, json)).toBe(expected);
});

test.each([
  ['int', '2147483648', 'out of range'],
  ['double', '9007199254740993', 'rounded'],
  ['string', 'null', 'it is null'],
  ['string', '"\\ud800"', 'surrogate'],
  ['bytes', '1234', 'a number'],
  [decimal, '1.005', 'rounded'],
  [decimal, '100', 'out of range'],
  [fixed(2), '"YQ=="', '2 bytes'],
  [{ type: 'enum', name: 'E', symbols: ['A'] }, '"B"', 'none of the symbols'],
  [{ type: 'long', logicalType: 'timestamp-millis' }, '"2024-01-01T00:00:00.0001Z"', 'rounded'],
  [[created, deleted], '{"id":1}', 'fits both Created and shop.Deleted'],
  [['long', 'boolean'], '"x"', 'no type of the union'],
  [
    record('A', { name: 'a', type: record('B', { name: 'b', type: 'int' }) }),
    '{"a":{"b":1,"c":2}}',
    'at "a", it has a field that',
  ],
])('%j refuses %s', (type, json, problem) => {
  expect(through(type, json)).toContain(problem);
});

test('a message that breaks off deep inside a type that holds itself leaves the next one readable', () => {
  const { reader } = messageSchema([JSON.stringify(record('L', { name: 'next', type: ['null', 'L'] }))]);
  const read = (...bytes) => reader.read(new AvroInput(Buffer.from(bytes)), new MemoryBudget(''));
  for (let count = 0; count < 2000; count++) expect(() => read(2, 2)).toThrow('cut short');
  expect(stringifyJson(read(2, 0))).toBe('{"next":{"next":null}}');
});
