// What needs a server is in test/interop.

import { expect, test } from 'vitest';
import { preflight } from '../../packages/runtime/src/index.ts';
import { createComponent } from '../../test/support/batches.ts';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { startScript } from '../../test/support/http-api.ts';
import { configured } from '../../test/support/in-process.ts';

const PLACE = { bucket: 'lake', prefix: 'a/', endpoint_url: 'http://127.0.0.1:9000' };
const s3 = (config) => use('s3', { ...PLACE, ...config });

test.each([
  ['source', s3({ bucket: 's3://lake' }), 'bucket'],
  ['sink', s3({ prefix: 's3://lake/a' }), 'prefix'],
  ['sink', s3({ endpoint_url: 'localhost:9000' }), 'endpoint_url'],
  ['source', s3({ file_format: { type: 'csv', delimiter: 'ab' } }), 'file_format.delimiter'],
  ['source', s3({ file_format: { type: 'json_array', records_path: '$..a' } }), 'file_format.records_path'],
  ['source', s3({ file_format: 'parquet', encoding: 'latin1' }), 'encoding'],
  ['sink', s3({ format: 'parquet', compression: 'gzip' }), 'compression'],
  ['sink', s3({ format: { type: 'parquet', column_types: { a: 'big' } } }), 'format.column_types.a'],
  ['sink', s3({ format: 'parquet', file_extension: '.parquet.zst' }), 'file_extension'],
  ['sink', s3({ file_extension: 'jsonl' }), 'file_extension'],
  ['sink', s3({ file_extension: '.parquet' }), 'file_extension'],
  ['sink', s3({ file_extension: '.csv.gz' }), 'file_extension'],
  ['sink', s3({ prefix: 'a/orders.jsonl' }), 'prefix'],
  [
    'sink',
    use('parquet', { destination: { type: 's3', bucket: 'lake', prefix: 'a.parquet' } }),
    'destination.prefix',
  ],
  ['source', use('parquet', { source: { type: 's3', ...PLACE, key: 'a' } }), 'source'],
  ['source', use('parquet', { source: { type: 's3', bucket: 'lake' } }), 'source'],
  ['sink', use('parquet', { destination: { type: 's3', ...PLACE } }), 'destination.endpoint_url'],
])('the %s %j is refused at %s', async (kind, given, key) => {
  const { definition, options } = configured(kind, given);
  expect((await definition.check(options)).map(({ path }) => path.join('.'))).toEqual([key]);
});

test.each([
  ['source', undefined, 's3://lake', '/'],
  ['sink', '', 's3://lake/', '/'],
  ['source', 'a/b/', 's3://lake/a/b/', 'a/b'],
  ['sink', '/a/b-', 's3://lake//a/b-', 'a/b-'],
])('the %s with the prefix %j is named %s, and in full lineage %s', async (kind, prefix, uri, name) => {
  const { definition } = configured(kind, s3());
  const made = await createComponent(definition, { ...PLACE, prefix });
  expect(made).toMatchObject({ uri, dataset: { namespace: 's3://lake', name } });
});

test.each([
  [{}, {}, true],
  [{}, { prefix: 'a/clean/' }, true],
  [{ prefix: 'a' }, { prefix: 'a-clean/' }, true],
  [{ prefix: undefined, endpoint_url: undefined }, { endpoint_url: undefined }, true],
  [{}, { prefix: 'a-clean/' }, false],
  [{}, { prefix: '' }, false],
  [{}, { bucket: 'lake2' }, false],
  [{}, { endpoint_url: 'http://127.0.0.1:9001' }, false],
  [{ endpoint_url: undefined }, {}, false],
  [{ file_format: 'parquet' }, { prefix: 'a/_clean/' }, false],
])('the source %j would read again what the sink %j writes: %s', async (read, written, isRefused) => {
  const make = (kind, config) => createComponent(configured(kind, s3()).definition, { ...PLACE, ...config });
  const ends = { source: await make('source', read), sink: await make('sink', written) };
  const row = { id: 'a', source: configured('source', s3()), sink: configured('sink', s3()), transforms: [] };
  const conflicts = await preflight([{ row, ...ends }], {}, {});
  expect(conflicts.map(({ code }) => code)).toEqual(isRefused ? ['DESTINATION_CONFLICT'] : []);
});

test('lineage export --offline asks the server nothing', async () => {
  const api = await startScript({ status: 403 });
  const place = { endpoint_url: api.url, region: 'us-east-1' };
  const here = project(pipeline(s3({ ...place, file_format: 'csv' }), s3({ ...place, prefix: 'b/' })));
  const env = { AWS_ACCESS_KEY_ID: 'key', AWS_SECRET_ACCESS_KEY: 'secret' };
  const { code, stderr } = await here.start(['lineage', 'export', '--offline'], { env }).done;
  expect([code, stderr, api.requests]).toEqual([0, expect.stringContaining('Offline'), []]);
});
