// Messages pass between faucet and fastavro on a real broker. The schema registry is a fake.
import { describe, expect, test } from 'vitest';
import { pipeline, project, use } from '../support/cli.ts';
import { schemaOf } from '../support/events.ts';
import { startRegistry } from '../support/fake-schema-registry.ts';
import { fullProject, here } from '../support/full-lineage.ts';
import {
  brokers,
  drain,
  fromKafka,
  groupOffsets,
  messagesIn,
  newTopic,
  pour,
  send,
  toKafka,
} from '../support/kafka.ts';
import { usePython } from '../support/parquet-peers.ts';

const python = usePython(
  'formats',
  `import fastavro, io, json, uuid
from datetime import *
from decimal import Decimal
def show(value): print(json.dumps(value))
def encode(id, schema, value):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, schema, value)
    show((b'\\0' + id.to_bytes(4, 'big') + out.getvalue()).hex())
def decode(schema, message): return fastavro.schemaless_reader(io.BytesIO(bytes.fromhex(message)[5:]), schema)
`,
);
const inPython = (value) => `json.loads(${JSON.stringify(JSON.stringify(value))})`;
const hex = (text) => Buffer.from(text, 'hex');
const avro = ({ url }, auth) => ({ type: 'confluent_avro', schema_registry: { url, auth } });
const record = (name, fields) => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([key, type]) => ({
    name: key,
    ...(type.default === undefined ? { type } : type),
  })),
});
const logical = (type, logicalType, more) => ({ type, logicalType, ...more });
const ONCE = { row: { resilience: { retry: { max_attempts: 1 }, retry_on: [] } } };

// Each field's type, its value in Python, and its value as JSON.
const FIELDS = {
  long: ['long', '-2**63', '-9223372036854775808'],
  int: ['int', '2**31 - 1', '2147483647'],
  double: ['double', '0.1', '0.1'],
  float: ['float', '0.5', '0.5'],
  flag: ['boolean', 'True', 'true'],
  text: ['string', '"é😀"', '"é😀"'],
  bytes: ['bytes', 'b"\\x00\\xff"', '"AP8="'],
  fixed: [{ type: 'fixed', name: 'Two', size: 2 }, 'b"ab"', '"YWI="'],
  kind: [{ type: 'enum', name: 'Kind', symbols: ['A', 'B'] }, '"B"', '"B"'],
  money: [
    logical('bytes', 'decimal', { precision: 25, scale: 2 }),
    'Decimal("-12345678901234567890.10")',
    '-12345678901234567890.10',
  ],
  rate: [
    logical('fixed', 'decimal', { name: 'Rate', size: 8, precision: 9, scale: 4 }),
    'Decimal("-1.2500")',
    '-1.2500',
  ],
  day: [logical('int', 'date'), 'date(1969, 12, 31)', '"1969-12-31"'],
  noon: [logical('int', 'time-millis'), 'time(12, 0, 1, 5000)', '"12:00:01.005"'],
  tick: [logical('long', 'time-micros'), 'time(23, 59, 59, 999999)', '"23:59:59.999999"'],
  at: [
    logical('long', 'timestamp-micros'),
    'datetime(2024, 2, 29, 1, 2, 3, 456789, timezone.utc)',
    '"2024-02-29T01:02:03.456789Z"',
  ],
  local: [
    logical('long', 'local-timestamp-millis'),
    'datetime(1960, 1, 1, 0, 0, 0, 1000)',
    '"1960-01-01T00:00:00.001"',
  ],
  id: [logical('string', 'uuid'), 'uuid.UUID(int=1)', '"00000000-0000-0000-0000-000000000001"'],
  none: [['null', 'string'], 'None', 'null'],
  either: [
    { type: 'array', items: ['double', 'string', 'null', 'Two'] },
    '["7", 1.5, None]',
    '[{"string":"7"},{"double":1.5},null]',
  ],
  counts: [{ type: 'map', values: 'long' }, '{"a": 1}', '{"a":1}'],
  chain: [
    record('Link', { n: 'int', next: ['null', 'Link'] }),
    '{"n": 1, "next": {"n": 2, "next": None}}',
    '{"n":1,"next":{"n":2,"next":null}}',
  ],
};
const column = (at) => Object.entries(FIELDS).map(([name, each]) => [name, each[at]]);
const objectOf = (at, colon) => `{${column(at).map(([name, value]) => `"${name}"${colon}${value}`)}}`;
const EVERYTHING = { ...record('All', Object.fromEntries(column(0))), namespace: 'shop' };
const SALE = record('Sale', { id: 'long' });

describe.runIf(brokers)('Avro on Kafka', () => {
  test('what fastavro writes is read exactly, with keys and tombstones', async () => {
    const [registry, topic] = [await startRegistry(), await newTopic()];
    const [value, key] = python(
      project(),
      `encode(${registry.add(`${topic}-value`, EVERYTHING)}, ${inPython(EVERYTHING)}, ${objectOf(1, ':')})
encode(${registry.add(`${topic}-key`, '"long"')}, 'long', 2**53 + 1)`,
    ).map(hex);
    await send(topic, [
      { key, value },
      { key, value: null },
    ]);
    const { text, error } = await drain(
      fromKafka(topic, { key_format: avro(registry), value_format: avro(registry) }),
    );
    expect(error).toBeUndefined();
    const [first, second] = text.split('\n');
    expect(first).toContain(`{"key":9007199254740993,"value":${objectOf(2, ':')},`);
    expect(second).toContain('{"key":9007199254740993,"value":null,');
  });

  test('fastavro reads what faucet writes, and would write the same bytes', async () => {
    const [registry, topic] = [await startRegistry(), await newTopic()];
    const formats = { key_format: avro(registry), value_format: avro(registry) };
    const sink = toKafka(topic, {
      ...formats,
      key_schema: 'string',
      value_schema: EVERYTHING,
      key_path: '$.k',
      value_path: '$.v',
    });
    expect(
      (await pour([`{"k":"a","v":${objectOf(2, ':')}}`, { k: 'a', v: null }], sink)).error,
    ).toBeUndefined();
    const [{ key, value }, tombstone] = await messagesIn(topic);
    const [{ id, schema }] = registry.subjects.get(`${topic}-value`);
    const said = python(
      project(),
      `schema, row = ${inPython(JSON.parse(schema))}, ${objectOf(1, ':')}
show(decode(schema, '${value.toString('hex')}') == row)
show(decode('string', '${key.toString('hex')}'))
encode(${id}, schema, row)`,
    );
    expect(said).toEqual([true, 'a', value.toString('hex')]);
    expect(tombstone.value).toBeNull();
  });

  test('each message is read by its own schema, with those that it refers to, and written by the newest', async () => {
    const [registry, topic] = [await startRegistry(), await newTopic()];
    const place = { ...record('Place', { city: 'string' }), namespace: 'geo' };
    registry.add('geo/place', place);
    const fields = (type) => ({ id: 'long', at: { type, default: { city: 'Oslo' } } });
    const old = record('Sale', { id: 'int', gone: 'string' });
    const references = [{ name: 'geo.Place', subject: 'geo/place', version: 1 }];
    const ids = [
      registry.add(`${topic}-value`, old),
      registry.add(`${topic}-value`, record('Sale', fields('geo.Place')), { references }),
    ];
    const script = `encode(${ids[1]}, ${inPython(record('Sale', fields(place)))}, {'id': 1, 'at': {'city': 'Rome'}})
encode(${ids[0]}, ${inPython(old)}, {'id': 2, 'gone': 'x'})`;
    await send(topic, python(project(), script).map(hex));
    expect(
      (await pour([{ id: '3' }], toKafka(topic, { value_format: avro(registry) }))).error,
    ).toBeUndefined();
    // A consumer may have no right to a subject.
    registry.fault = ({ path }) => (path.endsWith('/latest') ? { status: 403, json: {} } : undefined);
    expect((await drain(fromKafka(topic, { value_format: avro(registry) }))).values).toEqual([
      { id: 1, at: { city: 'Rome' } },
      { id: 2, gone: 'x' },
      { id: 3, at: { city: 'Oslo' } },
    ]);
  });

  test('a bad message is a dead letter, and a fault of the registry never is', async () => {
    const [registry, topic] = [await startRegistry(), await newTopic()];
    registry.add('other', SALE);
    registry.add('proto', 'message A {}', { schemaType: 'PROTOBUF' });
    const bad = ['7b7d', '0000000001', '00000000010200', '000000006302', '000000000202'];
    await send(topic, [...bad, '000000000104'].map(hex));
    const source = fromKafka(topic, { value_format: avro(registry), on_decode_error: 'skip' });
    for (const reply of [
      { status: 503 },
      'reset',
      { status: 404, body: 'no' },
      { status: 401 },
      { body: '<html>' },
    ]) {
      registry.fault = ({ path }) => (path === '/schemas/ids/1' ? reply : undefined);
      const { error, records } = await drain(source, { ...ONCE });
      expect([error.message, records]).toEqual([expect.stringContaining('the schema registry at'), []]);
    }
    expect(await groupOffsets(topic)).toEqual(['0']);

    let failures = 1;
    registry.fault = () => (failures-- > 0 ? { status: 503 } : undefined);
    const config = pipeline(source, use('jsonl', { path: 'out.jsonl', append: true }));
    config.pipeline.dlq = { sink: use('jsonl', { path: 'dead.jsonl' }) };
    const made = project(config);
    await made.faucet('run');
    expect(made.records('out.jsonl').map(({ value }) => value)).toEqual([{ id: 2 }]);
    const problems = ['zero byte', 'cut short', 'left over', 'no schema 99', 'PROTOBUF'];
    for (const [at, line] of made.lines('dead.jsonl').entries())
      for (const part of [problems.shift(), hex(bad[at]).toString('base64')]) expect(line).toContain(part);
    expect(problems).toEqual([]);
  });

  test('a record that does not fit is a dead letter, and an incompatible schema sends nothing', async () => {
    const [registry, topic] = [await startRegistry(), await newTopic()];
    const sink = (value_schema) => toKafka(topic, { value_format: avro(registry), value_schema });
    const config = pipeline(use('jsonl', { path: 'in.jsonl' }), sink(JSON.stringify(SALE)));
    config.pipeline.dlq = { sink: use('jsonl', { path: 'dead.jsonl' }) };
    const made = project(config, { 'in.jsonl': '{"id":1}\n{"id":1.5}\n{"id":2,"more":1}\n{}\n{"id":3}\n' });
    await made.faucet('run');
    expect(made.read('dead.jsonl')).toMatch(/would be rounded.*\n.*schema lacks.*\n.*it is missing.*\n$/);

    const wider = sink(record('Sale', { id: 'long', more: 'long' }));
    expect((await pour([{ id: 4, more: 1 }], wider)).error.hint).toContain('compatibility rule');
    made.configure(pipeline(config.pipeline.source, wider));
    expect((await made.faucet('doctor')).stdout).toContain('value_schema is not compatible');
    expect((await messagesIn(topic)).map(({ value }) => value.toString('hex'))).toEqual([
      '000000000102',
      '000000000106',
    ]);
    expect(registry.subjects.get(`${topic}-value`)).toHaveLength(1);
  });

  test('lineage has the fields and their types, and nothing has the password', async () => {
    const [registry, from, to] = [
      await startRegistry({ login: 'me:CANARY-pw' }),
      await newTopic(),
      await newTopic(),
    ];
    const value_schema = record('Sale', { id: 'long', total: FIELDS.money[0] });
    const value_format = avro(registry, { username: 'me', password: 'CANARY-pw' });
    await pour([{ id: 1, total: 2.5 }], toKafka(from, { value_format, value_schema }));
    const made = fullProject(
      fromKafka(from, { value_format }),
      toKafka(to, { value_format, value_schema, value_path: '$.value' }),
    );
    const { last, text, error } = await made.report();
    const { jobs } = await made.forecast();
    expect(error).toBeUndefined();
    for (const { inputs, outputs } of [last, jobs[0]])
      for (const dataset of [inputs[0], outputs[0]])
        expect(schemaOf(dataset).value).toBe('struct<id: int64, total: decimal(25,2)>');
    const asked = registry.requests.length;
    await made.forecast({ offline: true });
    expect(registry.requests).toHaveLength(asked);

    const inUrl = avro({ url: registry.url.replace('//', '//me:CANARY-wrong@') });
    made.configure({
      ...pipeline(fromKafka(from, { value_format: inUrl }), use('stdout')),
      lineage: { namespace: 'n', mode: 'full', transport: use('file', { path: here('events.jsonl') }) },
    });
    const { stderr } = await made.faucet('run');
    expect(stderr).toContain('Check schema_registry.auth');
    for (const secret of ['CANARY', btoa('me:CANARY-wrong')])
      expect(text + stderr + made.read('events.jsonl')).not.toContain(secret);
  });
});
