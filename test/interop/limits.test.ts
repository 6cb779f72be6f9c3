import { createRequire } from 'node:module';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { pipeline, project, use } from '../support/cli.ts';
import { startScript } from '../support/http-api.ts';
import { freshMysql } from '../support/mysql.ts';
import { fromParquet, toParquet } from '../support/parquet.ts';
import { describeWithPostgres, useDatabase } from '../support/postgres.ts';
import { recordMessage, schemaMessage, scriptTap, stateMessage } from '../support/taps.ts';

const MiB = 2 ** 20;
const CPU_SECONDS = 10;
const REPORT_PEAK = `process.on('exit', () => require('fs').writeFileSync('peak', String(process.resourceUsage().maxRSS)));`;
const SINK = use('jsonl', { path: 'out.jsonl' });

/** Runs the CLI with a small heap and little CPU time. `feed` is a shell command that gives its stdin. */
async function capped(config, { files, args = ['run'], feed = 'true', heapMiB = 160, peakMiB = 200 } = {}) {
  const { start, read, exists } = project(config, { ...files, 'peak.cjs': REPORT_PEAK });
  const result = await start(args, {
    env: { NODE_OPTIONS: `--max-old-space-size=${heapMiB} --require ./peak.cjs` },
    wrapper: `ulimit -t ${CPU_SECONDS}; { ${feed}; } 2>/dev/null | "$@"`,
  }).done;
  expect(exists('peak'), `it was killed: ${result.stderr}`).toBe(true);
  expect(read('peak') / 1024).toBeLessThan(peakMiB);
  expect(result.stderr.length).toBeLessThan(2000);
  expect(exists('out.jsonl')).toBe(false);
  return result;
}

/** For what is turned into values before it is refused. */
const inGibibyte = (config, options) => capped(config, { heapMiB: 1024, peakMiB: 1024, ...options });

const refusal = (code, words) => ({ code, stderr: expect.stringContaining(words) });
const reading = (type, options = {}) => pipeline(use(type, { path: '-', ...options }), SINK);
const numbered = (count, spell) => Array.from({ length: count }, (_, index) => spell(index));
const nested = (depth) => `${'['.repeat(depth)}${']'.repeat(depth)}`;
const listOf = (item, count) => `[${`${item},`.repeat(count - 1)}${item}]`;
const objects = (megabytes) => listOf('{}', Math.floor((megabytes * 1e6) / 3));
const fromFile = (type, transforms = [], sink = SINK) =>
  pipeline(use(type, { path: 'in' }), sink, { transforms });
/** The heap's size, and so the number, differs a little between versions of Node. */
const outOfMemory = (subject) => ({
  code: 1,
  stderr: expect.stringMatching(
    new RegExp(`${subject} would take memory past the limit of 2\\d\\d MiB[^]*--max-old-space-size=2048`),
  ),
});

describe('a config', () => {
  test('over 8 MiB', async () => {
    expect(await capped('a: 1\n'.repeat(2 * MiB))).toMatchObject(refusal(1, 'limit of 8 MiB'));
  });

  test('that never ends', async () => {
    const endless = { args: ['run', '/dev/stdin'], feed: 'yes "a: 1"' };
    expect(await capped(undefined, endless)).toMatchObject(refusal(1, 'limit of 8 MiB'));
  });

  test('whose aliases multiply', async () => {
    const levels = numbered(30, (at) => `  a${at + 1}: &a${at + 1} [${`*a${at}, `.repeat(9)}]\n`);
    const config = `vars:\n  a0: &a0 x\n${levels.join('')}`;
    expect(await capped(config)).toMatchObject(refusal(1, 'aliases expand past the limit of 100,000 values'));
  });

  test('whose aliases repeat a long text', async () => {
    const config = `vars:\n  a: &a ${'x'.repeat(MiB)}\n  b: ${listOf('*a ', 5000)}\n`;
    expect(await capped(config)).toMatchObject(refusal(1, 'aliases expand past the limit of 8 MiB'));
  });

  test('of millions of short values', async () => {
    expect(await capped(`vars: ${listOf(0, 4e6)}`)).toMatchObject(refusal(1, 'limit of 1,000,000 values'));
  });

  test('with an env file of over 8 MiB', async () => {
    const large = { args: ['run', '--env-file', 'vars'], files: { vars: 'A=1\n'.repeat(3 * MiB) } };
    expect(await capped(fromFile('csv'), large)).toMatchObject(refusal(1, 'limit of 8 MiB'));
  });

  test('with a token for a file that never ends', async () => {
    const config = reading('csv', { path: '${file:/dev/stdin}' });
    expect(await capped(config, { feed: 'yes' })).toMatchObject(refusal(1, 'limit of 1 MiB'));
  });

  test('with over 10,000 partitions', async () => {
    const query = 'select 1 as id where id >= ${partition.start} and id < ${partition.end}';
    const config = pipeline(use('sqlite', { database_url: 'sqlite:in.db', query }), use('stdout'), {
      partition: { kind: 'integer', bounds: 'inclusive', from: 1, to: 1e15, chunk_size: 1 },
    });
    expect(await capped(config)).toMatchObject(refusal(1, 'limit of 10,000 partitions'));
  });

  test('whose tokens multiply', async () => {
    const vars = Object.fromEntries(numbered(40, (at) => [`a${at + 1}`, `\${vars.a${at}}`.repeat(2)]));
    const config = { ...reading('csv', { path: '${vars.a40}' }), vars: { a0: 'x'.repeat(64), ...vars } };
    expect(await capped(config)).toMatchObject(refusal(1, 'limit of 8 MiB'));
  });

  test.each([600, 100_000])('nested %i deep', async (depth) => {
    expect(await capped(`vars: ${nested(depth)}`)).toMatchObject(refusal(1, 'limit of 512 levels'));
  });

  test('with over 1 MiB of SQL', async () => {
    const source = use('sqlite', { database_url: 'sqlite:in.db', query: `select ${'1+'.repeat(MiB / 2)}1` });
    expect(await capped(pipeline(source, SINK))).toMatchObject(refusal(1, 'limit of 1 MiB'));
  });
});

// These inputs have no end, so only the limit can stop the run.
test.each([
  ['csv', 'an open quote', `printf 'a,b\\n1,"'; yes 2,3`],
  ['csv', 'a row', `echo a,b; yes 1, | tr -d '\\n'`],
  ['csv', 'a header', `yes a | tr -d '\\n'`],
  ['jsonl', 'a line', `printf '{"a":"'; yes | tr -d '\\n'`],
  ['json', 'a record', `printf '[{"a":['; yes 1234567,`],
])('%s with %s of over 64 MiB', async (type, _what, feed) => {
  const result = await capped(reading(type), { feed, peakMiB: 400 });
  expect(result).toMatchObject(refusal(1, 'over the limit of 67,108,864 bytes'));
  expect(result.stderr).toContain('max_record_bytes');
});

test.each([
  ['jsonl', `{"a":${nested(MiB)}}`],
  ['json', `[{"a":${nested(512)}}]`],
])('%s nested past 512 levels', async (type, text) => {
  const result = await capped(reading(type, { path: 'in' }), { files: { in: text } });
  expect(result).toMatchObject(refusal(1, 'in line 1: JSON is nested past the limit of 512 levels'));
});

test.each([
  ['a CSV header', 'csv', numbered(1_000_000, (at) => `c${at}`).join(), []],
  ['one JSON record', 'jsonl', `{${numbered(500_000, (at) => `"c${at}":1`).join()}}`, []],
  ['a key to each record', 'jsonl', numbered(10_001, (at) => `{"c${at}":1}`).join('\n'), []],
  ['flatten', 'jsonl', numbered(10_001, (at) => `{"a":{"c${at}":1}}`).join('\n'), [use('flatten')]],
])('over 10,000 columns from %s', async (_what, type, text, transforms) => {
  const config = pipeline(use(type, { path: 'in' }), SINK, { transforms });
  expect(await capped(config, { files: { in: text } })).toMatchObject(refusal(1, 'limit of 10,000 columns'));
});

test('an HTTP answer that expands to 4 GiB', async () => {
  const body = Buffer.concat(Array(1024).fill(gzipSync(Buffer.alloc(4 * MiB, ' '))));
  const api = await startScript({ headers: { 'content-encoding': 'gzip' }, body });
  const result = await capped(pipeline(use('rest', { base_url: api.url, path: '/' }), SINK), {
    peakMiB: 450,
  });
  expect(result).toMatchObject(refusal(1, 'limit of 256 MiB'));
  expect(api.requests).toHaveLength(1);
});

test('an event of over 32 MiB is skipped, and the next is read', async () => {
  const next = {
    eventTime: '2026-01-01T00:00:00Z',
    job: { namespace: 'n', name: 'j' },
    inputs: [{ namespace: 'n', name: 'orders' }],
    outputs: [{ namespace: 'n', name: 'report' }],
  };
  const result = await capped(undefined, {
    args: ['lineage', 'downstream', 'orders', '--from', '/dev/stdin'],
    feed: `printf '{"a":"'; head -c ${200 * MiB} /dev/zero | tr '\\0' x; echo '"}'; echo '${JSON.stringify(next)}'`,
    peakMiB: 250,
  });
  expect(result).toMatchObject(refusal(0, 'line 1: the event is over the limit of 32 MiB'));
  expect(result.stdout).toContain('report');
});

describe('a record that is small as text and huge as values', () => {
  const custom = use('custom', { module: './same.mjs' });
  const modules = { 'same.mjs': 'export default (record) => record;' };

  test.each(
    [
      ['keys_case', [use('keys_case', { mode: 'snake' })]],
      ['flatten', [use('flatten')]],
      ['redact', [use('redact', { fields: ['a[].b'] })]],
      ['json_encode', [use('json_encode', { fields: ['a'] })]],
      ['unpivot', [use('unpivot', { key_name: 'k', value_name: 'v' })]],
      ['custom', [custom]],
      ['a CSV file', [], use('csv', { path: 'out.csv' })],
      ['indented JSON', [], use('jsonl', { path: 'out.jsonl', pretty: true })],
      ['a Parquet file', [], toParquet('out.parquet')],
      ['a table', [], use('sqlite', { database_url: 'sqlite:out.db', table_name: 't' })],
    ].map(([name, transforms, sink]) => ({ name, transforms, sink })),
  )('through $name', async ({ transforms, sink }) => {
    const files = { ...modules, in: `{"a":[]}\n{"a":${objects(48)}}\n` };
    expect(await inGibibyte(fromFile('jsonl', transforms, sink), { files })).toMatchObject(
      outOfMemory('in line 2: .*'),
    );
  });

  test('as a dead letter', async () => {
    const config = fromFile('jsonl', [use('cast', { fields: { n: 'int' } })]);
    config.pipeline.dlq = { sink: use('jsonl', { path: 'dlq.jsonl' }) };
    const files = { in: `{"n":"x","a":${objects(48)}}\n` };
    expect(await inGibibyte(config, { files })).toMatchObject(outOfMemory("the record's values"));
  });

  const explode = (path) => use('explode', { path });
  const members = (count, value) => numbered(count, (at) => `"k${at}":${value}`).join();
  const cell = (text) => `a\n"${text}"\n`;

  test.each(
    [
      [
        'numbers to explode',
        'jsonl',
        () => `{"a":${listOf(0, 24e6)}}`,
        [explode('a')],
        "the record's values",
      ],
      [
        'many fields that each fit',
        'jsonl',
        () => `{${members(5000, listOf('{}', 3000))}}`,
        [custom],
        "the record's values",
      ],
      [
        'two lists to multiply',
        'jsonl',
        () => `{"a":${listOf(0, 1e5)},"b":${listOf(0, 1e5)}}`,
        [explode('a'), explode('b')],
        'in line 1: the records that explode makes',
      ],
      [
        'a wide object around the list',
        'jsonl',
        () => `{"a":{${members(5000, 0)},"b":${listOf(0, 1e5)}}}`,
        [explode('a.b')],
        'the records that explode makes',
      ],
      [
        'a list to explode and an object to unpivot',
        'jsonl',
        () => `{"a":${listOf(0, 1e5)},"b":{${members(5000, 0)}}}`,
        [explode('a'), use('unpivot', { from: 'b', key_name: 'k', value_name: 'v' })],
        'the records that unpivot makes',
      ],
      [
        'ever new keys to flatten',
        'jsonl',
        () => `{"a":{${members(6e5, '{}')}}}`,
        [use('flatten')],
        'the keys that flatten has seen',
      ],
      [
        'text to parse',
        'csv',
        () => cell(objects(48)),
        [use('json_parse', { fields: ['a'] })],
        'in line 2: the values that json_parse makes',
      ],
      [
        'text to split',
        'csv',
        () => cell('ab,'.repeat(20e6)),
        [use('split', { field: 'a', delimiter: ',' })],
        'in line 2: the values that split makes',
      ],
    ].map(([name, type, text, transforms, subject]) => ({ name, type, text, transforms, subject })),
  )('with $name', async ({ type, text, transforms, subject }) => {
    const files = { ...modules, in: text() };
    expect(await inGibibyte(fromFile(type, transforms), { files })).toMatchObject(outOfMemory(subject));
  });

  test('that a function returns', async () => {
    const files = { in: '{}', 'same.mjs': 'export default () => ({ a: Array(2e7).fill({}) });' };
    expect(await inGibibyte(fromFile('jsonl', [custom]), { files })).toMatchObject(
      outOfMemory('same.mjs returns'),
    );
  });

  test('that indenting would multiply', async () => {
    const files = { in: `{"a":${'['.repeat(500)}${listOf(0, 6e5)}${']'.repeat(500)}}` };
    const config = fromFile('jsonl', [], use('jsonl', { path: 'out.jsonl', pretty: true }));
    expect(await inGibibyte(config, { files })).toMatchObject(outOfMemory('the indented JSON of a value'));
  });

  /** Runs a pipeline that must succeed, and gives the length of each line that it wrote. */
  async function lengthsAfter(transforms, text, heapMiB) {
    const { start, lines } = project(fromFile('jsonl', transforms), { ...modules, in: text });
    const env = { NODE_OPTIONS: `--max-old-space-size=${heapMiB}` };
    expect(await start(['run'], { env }).done).toMatchObject({ code: 0 });
    return lines('out.jsonl').map(({ length }) => length);
  }

  test('is still copied, in a small heap', async () => {
    const line = `{"a":${objects(48)}}`;
    expect(await lengthsAfter([use('rename_field', { fields: { a: 'b' } })], line, 160)).toEqual([
      line.length,
    ]);
  });

  test.each([
    ['keys_case', '{"A":0}', 6.5e5, [use('keys_case', { mode: 'snake' })]],
    ['custom', '{}', 1e6, [custom]],
  ])('passes %s just below the limit', async (_step, item, count, transforms) => {
    const line = `{"a":${listOf(item, count)}}`;
    expect(await lengthsAfter(transforms, line, 1024)).toEqual([line.length]);
  });

  test('passes with a larger heap', async () => {
    const line = `{"a":${objects(4.5)}}`;
    expect(await lengthsAfter([use('flatten')], line, 2048)).toEqual([line.length]);
  });

  test('does not count against the records around it', async () => {
    // The long text makes the reader take in all the others at once.
    const lines = [`{"t":"${'x'.repeat(17e6)}"}`, ...Array(5).fill(`{"a":${objects(1.6)}}`)];
    expect(await lengthsAfter([use('flatten')], lines.join('\n'), 1024)).toEqual(
      lines.map(({ length }) => length),
    );
  });

  test('is shared by the records that explode repeats it in', async () => {
    const steps = [explode('a'), use('keys_case', { mode: 'snake' }), use('select', { fields: ['a'] })];
    const line = `{"a":${listOf(0, 1e4)},"b":${listOf('{"A":0}', 1e4)}}`;
    expect(await lengthsAfter(steps, line, 160)).toEqual(Array(1e4).fill('{"a":0}'.length));
  });
});

describe('a lookup file', () => {
  const lookup = use('lookup', { jsonl: 'rows', on: { record: 'k', ref: 'k' }, add: { v: 'v' } });
  const lookUpIn = (rows) => inGibibyte(fromFile('jsonl', [lookup]), { files: { in: '{"k":1}', rows } });

  test('with a line of 200 MB', async () => {
    expect(await lookUpIn(`{"k":1,"v":1}\n{"k":"${'x'.repeat(200e6)}"}`)).toMatchObject(
      refusal(1, 'rows line 2: the line is over the limit of 64 MiB'),
    );
  });

  test('with a line of too many values', async () => {
    expect(await lookUpIn(`{"k":1,"v":${objects(48)}}`)).toMatchObject(
      outOfMemory("rows line 1: the row's values"),
    );
  });

  test('with too many rows', async () => {
    const rows = numbered(2e6, (at) => `{"k":"${at}","v":"name"}\n`).join('');
    expect(await lookUpIn(rows)).toMatchObject(outOfMemory('the lookup table of rows'));
  });
});

describe('a Parquet file', () => {
  const fromFiles = createRequire(new URL('../../packages/files/package.json', import.meta.url));
  const read = (bytes) => inGibibyte(pipeline(fromParquet('in'), SINK), { files: { in: bytes } });

  /** One column of lists of text. */
  async function fileOf(lists) {
    const { parquetWriteBuffer } = await import(fromFiles.resolve('hyparquet-writer'));
    const schema = [
      { name: 'root', num_children: 1 },
      { name: 'a', repetition_type: 'OPTIONAL', converted_type: 'LIST', num_children: 1 },
      { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
      { name: 'element', repetition_type: 'OPTIONAL', type: 'BYTE_ARRAY', converted_type: 'UTF8' },
    ];
    return Buffer.from(parquetWriteBuffer({ schema, columnData: [{ name: 'a', data: lists }] }));
  }

  /** The file with other bytes at the start of its first page, which follows the magic. */
  async function withPageHeader(bytes) {
    const file = await fileOf([numbered(20, (at) => `text ${at}`)]);
    file.set(bytes, 'PAR1'.length);
    return file;
  }
  /** Thrift's compact form: the next field, as a 32-bit integer. */
  const field = (number) => {
    const bytes = [0x15];
    let rest = 2 * number;
    for (; rest > 127; rest = Math.floor(rest / 128)) bytes.push(0x80 | (rest % 128));
    return [...bytes, rest];
  };

  test('with a list that repeats a long text', async () => {
    expect(await read(await fileOf([Array(1e4).fill('x'.repeat(3e4))]))).toMatchObject(
      outOfMemory('in row 1: the nested values'),
    );
  });

  test('with a page that expands to 1 GiB', async () => {
    const file = await withPageHeader([...field(0), ...field(2 ** 30), ...field(1), 0]);
    expect(await read(file)).toMatchObject(refusal(1, 'a page of column "a" is over the limit of 512 MiB'));
  });

  test('with a page of a billion values', async () => {
    const dataPage = [0x2c, ...field(1e9), ...field(0), ...field(3), ...field(3), 0];
    const file = await withPageHeader([...field(0), ...field(1), ...field(1), ...dataPage, 0]);
    expect(await read(file)).toMatchObject(outOfMemory('a page of column "a"'));
  });

  test('with a footer of 50 MB', async () => {
    const file = Buffer.alloc(50e6 + 12);
    file.writeUInt32LE(50e6, file.length - 8);
    for (const at of [0, file.length - 4]) file.write('PAR1', at);
    expect(await read(file)).toMatchObject(outOfMemory('its footer'));
  });
});

test('an HTTP answer with too many values beside its records', async () => {
  const api = await startScript({ body: `{"data":[{"id":1}],"meta":${objects(100)}}` });
  const source = use('rest', { base_url: api.url, path: '/', records_path: '$.data' });
  expect(await inGibibyte(pipeline(source, SINK))).toMatchObject(outOfMemory('the values of a JSON text'));
});

test.each([
  ['state', () => stateMessage(objects(48))],
  ['record', () => schemaMessage({ a: { type: 'array' } }) + recordMessage(`{"a":${objects(48)}}`)],
])("a tap's %s of too many values", async (_what, output) => {
  const { executable } = scriptTap('cat output', { output: output() });
  const config = pipeline(use('singer', { executable, stream: 'items' }), SINK, {
    transforms: [use('flatten')],
  });
  expect(await inGibibyte(config)).toMatchObject(outOfMemory('(the values of a JSON text|values)'));
});

test.each([
  [48, 'would take memory past the limit'],
  [70, 'limit of 64 MiB'],
])("a tap's catalog of %i MB", async (megabytes, words) => {
  const { executable } = scriptTap('cat output', { output: `{"streams":${objects(megabytes)}}` });
  const args = ['init', '--source', 'singer', '--discover', '--executable', executable, '--stream', 'a'];
  expect(await inGibibyte(undefined, { args })).toMatchObject(refusal(1, words));
});

describeWithPostgres('a Postgres row', () => {
  const db = useDatabase();
  const reads = (query, transforms) =>
    inGibibyte(pipeline(use('postgres', { connection_url: db.url, query }), SINK, { transforms }));
  const json = (count) => `('[' || repeat('{},', ${count}) || '{}]')::json`;

  test.each([
    ['many documents', `select ${numbered(100, (at) => `${json(15e4)} as a${at}`).join()}`],
    ['a long array', 'select array_fill(0::int2, array[20000000]) as a'],
  ])('with %s', async (_what, query) => {
    const steps = [use('flatten'), use('explode', { path: 'a' })];
    expect(await reads(query, steps)).toMatchObject(outOfMemory('the values of a record'));
  });

  test('with one large document', async () => {
    expect(await reads(`select ${json(16e6)} as a`, [use('flatten')])).toMatchObject(
      outOfMemory('the values of a record'),
    );
  });
});

describe('a file of dead letters', () => {
  const inspect = (text) => inGibibyte(undefined, { args: ['dlq', 'inspect', 'in'], files: { in: text } });

  test('with a line of 200 MB', async () => {
    expect(await inspect('x'.repeat(200e6))).toMatchObject(refusal(1, 'limit of 96 MiB for a line'));
  });

  test('with a line of too many values', async () => {
    expect(await inspect(objects(60))).toMatchObject(outOfMemory("in line 1: the letter's values"));
  });
});

describe('a lineage command', () => {
  const event = `${JSON.stringify({
    eventTime: '2026-01-01T00:00:00Z',
    job: { namespace: 'n', name: 'j' },
    inputs: [{ namespace: 'n', name: 'orders' }],
    outputs: [{ namespace: 'n', name: 'report' }],
  })}\n`;
  const downstream = ['lineage', 'downstream', 'orders', '--from', 'in'];

  test('skips an event of too many values', async () => {
    const result = await capped(undefined, {
      args: downstream,
      files: { in: `{"a":${objects(30)}}\n${event}` },
      peakMiB: 250,
    });
    expect(result).toMatchObject(refusal(0, 'line 1: the event is over the limit of 4,000,000 values'));
    expect(result.stdout).toContain('report');
  });

  test('refuses declared edges of millions of short values', async () => {
    const files = { in: event, 'edges.yaml': listOf(0, 4e6) };
    expect(await capped(undefined, { args: [...downstream, '--from', 'edges.yaml'], files })).toMatchObject(
      refusal(1, 'edges.yaml is past the limit of 1,000,000 values'),
    );
  });
});

describe('an HTTP answer', () => {
  test('of 30 million records', async () => {
    const api = await startScript({ body: objects(90) });
    expect(await inGibibyte(pipeline(use('rest', { base_url: api.url, path: '/' }), SINK))).toMatchObject(
      outOfMemory('the records of the answer'),
    );
  });

  test('whose batches each fit is read', async () => {
    const api = await startScript({ body: listOf(`{"a":${listOf('{}', 50)}}`, 50_000) });
    const source = use('rest', { base_url: api.url, path: '/' });
    const { start, lines } = project(pipeline(source, SINK, { transforms: [use('flatten')] }));
    const env = { NODE_OPTIONS: '--max-old-space-size=160' };
    expect(await start(['run'], { env }).done).toMatchObject({ code: 0 });
    expect(lines('out.jsonl')).toHaveLength(50_000);
  });
});

test.each([
  ['too many values', () => objects(60), 'the values of a state'],
  ['too much text', () => Buffer.alloc(300e6, ' '), 'the text of .*'],
])('a state file with %s', async (_what, text, subject) => {
  const config = { ...fromFile('jsonl'), name: 'p' };
  config.pipeline.state = use('file', { path: '.' });
  const files = { in: '{}', 'p%3A%3Arow-0.json': text() };
  expect(await inGibibyte(config, { args: ['state', 'show'], files })).toMatchObject(outOfMemory(subject));
});

test('a long text that explode repeats is written a few rows at a time', async () => {
  const config = fromFile('jsonl', [use('explode', { path: 'a' })], use('stdout'));
  const files = { in: `{"a":${listOf(0, 1000)},"b":"${'x'.repeat(5e5)}"}`, 'peak.cjs': REPORT_PEAK };
  const { start, read } = project(config, files);
  const env = { NODE_OPTIONS: '--require ./peak.cjs' };
  expect((await start(['run'], { env, wrapper: '"$@" | wc -l' }).done).stdout.trim()).toBe('1000');
  expect(read('peak') / 1024).toBeLessThan(300);
});

test('JSON from MySQL that is over the limit is not taken for an invalid value', async () => {
  const query = "select json_extract(concat('[', repeat('{},', 1500000), '{}]'), '$') as a";
  const source = use('mysql', { connection_url: freshMysql().url, query, on_invalid_value: 'null' });
  // With no step that reads it, the cell would pass as bytes.
  const config = pipeline(source, SINK, { transforms: [use('json_encode', { fields: ['a'] })] });
  expect(await inGibibyte(config)).toMatchObject(outOfMemory('the .*'));
});
