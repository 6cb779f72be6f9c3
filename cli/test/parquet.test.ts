import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { peek, recordAt, stringifyJson } from '@faucet/core';
import { describe, expect, test, vi } from 'vitest';
import { preflight, prepareInvocation } from '../../packages/runtime/src/index.ts';
import { batchOf, testContext } from '../../test/support/batches.ts';
import { FILE_LINEAGE, pipeline, project, use } from '../../test/support/cli.ts';
import { configured, move, moveAll } from '../../test/support/in-process.ts';
import { fromParquet, parquetFolder, toParquet } from '../../test/support/parquet.ts';

const SMALL_SAMPLE = { schema: { type: 'inferred', sample_size: 2 } };
const numbered = (count) => Array.from({ length: count }, (_, n) => `{"n":${n}}`);

async function typesOf(path) {
  const source = await configured('source', fromParquet(path)).create(testContext());
  for await (const { columns } of peek(source, new AbortController().signal))
    return columns.map(({ field }) => field.type.native.name);
}

describe('inferred types', () => {
  test.each([
    [['9007199254740993', '-9223372036854775808'], 'int64'],
    [['1', '2', '19.99'], 'double'],
    [['18446744073709551616.000000000000000000'], 'decimal(38,18)'],
    [['0.333333333333333333333333'], 'decimal(38,24)'],
    [['1e400', '1'], 'json'],
    [['1', '"1"', '[true]'], 'json'],
    [['{}'], 'json'],
    [['null'], 'string'],
    [['[]', '[null]', '[[1],[],null]'], 'list<list<int64>>'],
    [
      ['{"__proto__":[{"2":true,"1":"x"}]}', 'null'],
      'struct<__proto__: list<struct<2: boolean, 1: string>>>',
    ],
  ])('%j is %s, and reads back the same', async (values, type) => {
    const files = parquetFolder();
    const lines = values.map((value) => `{"a":${value}}`);
    await files.write('out.parquet', lines);
    expect(await typesOf(files.path('out.parquet'))).toEqual([type]);
    expect(await files.read('out.parquet')).toEqual(lines);
  });

  test.each([
    ['1', '1.5', 'it would be rounded, and the Parquet column is int64'],
    ['1', '9223372036854775808', 'it is out of range'],
    ['1', '"2"', 'it is text'],
    ['null', '2', 'it is a number, and the Parquet column is string'],
    ['0.5', '18446744073709551616', 'it would be rounded, and the Parquet column is double'],
    [
      '[{"k":1}]',
      '[{"k":1},{"private":2}]',
      'it has a key that the first rows lacked, and the Parquet column is list',
    ],
    ['"x"', '"\\ud800"', 'half of a surrogate pair'],
  ])('after %s, the value %s fails, or is null with a count', async (early, late, problem) => {
    const files = parquetFolder();
    const lines = [early, early, late, early].map((value) => `{"a":${value}}`);
    const { error } = await files.write('out.parquet', lines, SMALL_SAMPLE);
    expect(error.message).toContain('line 3, column "a": ');
    expect(error.message).toContain(problem);
    expect(readdirSync(files.folder)).toEqual([]);
    const result = await files.write('out.parquet', lines, { ...SMALL_SAMPLE, on_invalid_value: 'null' });
    expect(result.valuesAdjusted).toBe(1);
    expect(await files.read('out.parquet')).toEqual(lines.with(2, '{"a":null}'));
  });

  test('strip takes broken characters out', async () => {
    const files = parquetFolder();
    const result = await files.write('out.parquet', ['{"a":["x\\ud800y"]}'], { on_invalid_value: 'strip' });
    expect([result.valuesAdjusted, await files.read('out.parquet')]).toEqual([1, ['{"a":["xy"]}']]);
  });

  test('a new field is written within the sample or with a chosen type, and else fails by name', async () => {
    const files = parquetFolder();
    const lines = ['{"a":1}', '{"a":2}', '{"a":3,"b":4}'];
    const expected = ['{"a":1,"b":null}', '{"a":2,"b":null}', '{"a":3,"b":4}'];
    for (const config of [{}, { ...SMALL_SAMPLE, column_types: { b: 'int32' } }]) {
      await files.write('out.parquet', lines, config);
      expect(await files.read('out.parquet')).toEqual(expected);
    }
    const { error } = await files.write('out.parquet', lines, SMALL_SAMPLE);
    expect([error.code, error.message]).toEqual([
      'UNKNOWN_FIELD',
      expect.stringContaining('line 3, column "b"'),
    ]);
    expect(await files.read('out.parquet')).toEqual(expected);
  });

  test('column_types reads CSV cells, and warns of a name that no record has', async () => {
    const files = parquetFolder({
      'in.csv': 'n,d,at,ok,doc,zip\n7,1.5,2024-01-01 01:00:00.000000001+01,true,"{""a"":1}",007\n,,,,,\n',
    });
    const column_types = {
      n: 'uint8',
      d: 'DECIMAL(5, 2)',
      at: 'timestamptz(9)',
      ok: 'boolean',
      doc: 'json',
      typo: 'date',
    };
    const sink = toParquet(files.path('out.parquet'), { column_types });
    const { logged } = await moveAll(use('csv', { path: files.path('in.csv') }), sink);
    expect(await files.read('out.parquet')).toEqual([
      '{"n":7,"d":1.50,"at":"2024-01-01T00:00:00.000000001Z","ok":true,"doc":{"a":1},"zip":"007","typo":null}',
      '{"n":null,"d":null,"at":null,"ok":null,"doc":null,"zip":"","typo":null}',
    ]);
    expect(logged.find(({ level }) => level === 'warn').message).toContain('"typo"');
  });

  test('empty text from JSON is bytes of no length, and not null', async () => {
    const files = parquetFolder();
    const lines = ['{"a":""}', '{"a":null}', '{"a":"AQ=="}'];
    await files.write('out.parquet', lines, { column_types: { a: 'bytes' } });
    expect(await files.read('out.parquet')).toEqual(lines);
  });

  test.each([
    ['float', '16777217'],
    ['float', '1e39'],
    ['uint64', '-1'],
    ['decimal(3,1)', '100'],
    ['decimal(3,1)', '"NaN"'],
    ['date', '"2023-02-29"'],
    ['date', '"0000-00-00"'],
    ['date', '"2024-01-01T10:00:00"'],
    ['time', '"24:00:00"'],
    ['timestamp', '"2024-01-01T10:00:00+02:00"'],
    ['timestamp', '"2024-01-01T10:00:00.1234567"'],
    ['timestamp(9)', '"2300-01-01T00:00:00"'],
    ['uuid', '"x"'],
    ['bytes', '"not base64"'],
  ])('%s refuses %s', async (type, value) => {
    const { error } = await parquetFolder().write('out.parquet', [`{"a":${value}}`], {
      column_types: { a: type },
    });
    expect(error.code).toBe('VALUE_REJECTED');
  });
});

describe('files', () => {
  const open = async (path, config) =>
    (await configured('sink', toParquet(path, config)).create(testContext())).open(
      new AbortController().signal,
    );

  test('a folder gains files that sort in the order written, and none from an empty run', async () => {
    const files = parquetFolder();
    await files.write('out', numbered(7), { max_rows_per_file: 3, row_group_size: 2 });
    await files.write('out', numbered(4), { max_bytes_per_file: 1 });
    await files.write('out', []);
    expect(readdirSync(files.path('out'))).toHaveLength(5);
    writeFileSync(files.path('out/_SUCCESS'), '');
    expect(await files.read('out')).toEqual([...numbered(7), ...numbered(4)]);
  });

  test('a refused batch leaves none of its rows, though it spans files', async () => {
    const files = parquetFolder();
    const writer = await open(files.path('out'), { ...SMALL_SAMPLE, max_rows_per_file: 1 });
    await writer.write(batchOf([{ n: 0 }, { n: 1 }]));
    await expect(writer.write(batchOf([{ n: 8 }, { n: 9 }, { n: 'x' }]))).rejects.toThrow('row 3');
    await writer.write(batchOf([{ n: 2 }]));
    expect(readdirSync(files.path('out')).filter((name) => !name.startsWith('.'))).toEqual([]);
    await writer.commit();
    expect(await files.read('out')).toEqual(numbered(3));
  });

  test('large rows end the sample and the row group early', async () => {
    const files = parquetFolder();
    const writer = await open(files.path('out.parquet'), {
      row_group_bytes: 100_000,
      compression: 'uncompressed',
    });
    await writer.write(batchOf([{ text: 'x'.repeat(200_000) }]));
    expect(readFileSync(files.path(readdirSync(files.folder)[0])).length).toBeGreaterThan(200_000);
    await writer.abort();
    expect(readdirSync(files.folder)).toEqual([]);
  });

  test('a killed run leaves no visible file, and the next clears up', async () => {
    const sink = toParquet('out', { ...SMALL_SAMPLE, max_rows_per_file: 1 });
    const run = project(pipeline(use('jsonl', { path: '-' }), sink));
    const { child, done } = run.start(['run']);
    child.stdin.write(`${numbered(3).join('\n')}\n`);
    await vi.waitUntil(() => run.exists('out') && run.list('out').length === 3, 50_000);
    child.kill('SIGKILL');
    await done;
    expect(run.list('out').filter((name) => !name.startsWith('.'))).toEqual([]);
    run.write('in.jsonl', '{"n":1}');
    await moveAll(use('jsonl', { path: run.path('in.jsonl') }), toParquet(run.path('out')));
    expect(run.list('out')).toEqual([expect.stringMatching(/^[\da-f-]{36}\.parquet$/)]);
  });

  test('columns chooses and orders, and names one that is missing', async () => {
    const files = parquetFolder();
    await files.write('in.parquet', ['{"id":1,"a.b":2,"a":{"b":3}}']);
    expect(await files.read('in.parquet', { columns: ['a.b', 'id'] })).toEqual(['{"a.b":2,"id":1}']);
    const { error } = await files.tryRead('in.parquet', { columns: ['ID'] });
    expect([error.message, error.hint]).toEqual([
      expect.stringContaining('no column "ID"'),
      'Did you mean "id"?',
    ]);
  });

  test('a file that is not whole Parquet says what it is', async () => {
    const files = parquetFolder();
    await files.write('good.parquet', numbered(50), { compression: 'uncompressed' });
    const good = readFileSync(files.path('good.parquet'));
    const cases = [
      ['', 'it is empty'],
      ['id,name\n1,a\n', 'it is not a Parquet file'],
      [gzipSync(good), 'it is gzip'],
      [good.subarray(0, 2), 'it is cut short'],
      [good.subarray(0, -1), 'it is cut short'],
      [Buffer.concat([good.subarray(0, -30), good.subarray(-8)]), 'its footer is damaged'],
      [Buffer.from(good).fill(7, 100, 101), 'column "n" is damaged'],
    ];
    for (const [content, problem] of cases) {
      writeFileSync(files.path('bad.parquet'), content);
      const { error } = await files.tryRead('bad.parquet');
      expect([error.code, error.message]).toEqual([
        'BAD_INPUT',
        expect.stringContaining(`bad.parquet: ${problem}`),
      ]);
    }
    mkdirSync(files.path('none'));
    expect((await files.tryRead('none')).error.message).toContain('has no .parquet file');
    expect((await files.tryRead('missing')).error.code).toBe('NOT_FOUND');
  });

  test('a file is never replaced by a run that reads it', async () => {
    const files = parquetFolder();
    await files.write('a.parquet', numbered(1));
    const copy = move(fromParquet(files.folder), toParquet(files.path('a.parquet')));
    expect(
      await copy.then(
        ({ error }) => error,
        (error) => error.errors?.[0] ?? error,
      ),
    ).toMatchObject({ code: 'DESTINATION_CONFLICT' });
  });
});

test('the built CLI reads a glob, and names both ends in lineage', async () => {
  const files = parquetFolder();
  await files.write('in/1.parquet', ['{"n":1}'], { compression: 'zstd' });
  await files.write('in/2.parquet', ['{"n":2}'], { compression: 'lz4' });
  const source = use('parquet', { source: { type: 'glob', pattern: files.path('in/*.parquet') } });
  const run = project(
    pipeline(source, toParquet(files.path('out/')), { lineage: { ...FILE_LINEAGE, mode: 'full' } }),
  );
  await run.run();
  expect(await files.read('out')).toEqual(['{"n":1}', '{"n":2}']);
  const { inputs, outputs } = run.events().at(-1);
  expect([inputs[0].name, outputs[0].name]).toEqual([files.path('in/*.parquet'), files.path('out')]);
  expect(inputs[0].facets.schema.fields).toMatchObject([{ name: 'n', type: 'int64' }]);
  expect(outputs[0].facets.columnLineage.fields.n.inputFields).toMatchObject([{ field: 'n' }]);
});

test('options that cannot work are refused by name', async () => {
  const sink = toParquet('out.parquet', { max_rows_per_file: 5, column_types: { a: 'decimal(2,3)' } });
  const { stderr } = await project(pipeline(fromParquet('-'), sink)).faucet('validate');
  for (const problem of ['cannot be stdin', 'needs a folder', 'is not a Parquet type'])
    expect(stderr).toContain(problem);
});

test('a folder that its own source would read is refused', async () => {
  const files = parquetFolder();
  for (const name of ['in/a.parquet', 'in/clean']) await files.write(name, numbered(1));
  const [added] = readdirSync(files.path('in/clean'));
  async function isRefused(from, to) {
    const source = configured('source', fromParquet(files.path(from)));
    const sink = configured('sink', toParquet(files.path(to)));
    const invocation = await prepareInvocation({ id: 'a', source, sink, transforms: [] }, testContext());
    return (await preflight([invocation], testContext(), {})).length === 1;
  }
  expect(await isRefused('in', 'in/')).toBe(true);
  expect(await isRefused('in/**/*.parquet', 'in/clean')).toBe(true);
  expect(await isRefused('in', 'in/clean')).toBe(false);
  expect(await isRefused('in/a*.parquet', 'in')).toBe(false);
  expect(await isRefused(`in/clean/${added}`, 'in/clean')).toBe(false);
});

test('a batch keeps its values after later row groups are read', async () => {
  const files = parquetFolder();
  const lines = ['a', 'b', 'c', 'd'].map(
    (text) => `{"text":"${text}","json":["${text}"],"list":["${text}"]}`,
  );
  const settings = { compression: 'uncompressed', row_group_size: 1, column_types: { json: 'json' } };
  await files.write('a.parquet', lines, settings);
  const source = await configured('source', fromParquet(files.path('a.parquet'))).create(testContext());
  const batches = [];
  for await (const batch of peek(source, new AbortController().signal)) batches.push(batch);
  expect(batches.slice(1).map((batch) => stringifyJson(recordAt(batch, 0)))).toEqual(lines);
});
