// Spellings of faucet-stream's. docs.test.ts holds its page to the full lists.
import { expect, test } from 'vitest';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { startApi } from '../../test/support/http-api.ts';

const OUT = use('jsonl', { path: 'out.jsonl' });
const rest = (more) => use('rest', { base_url: 'http://127.0.0.1', path: '/{shop}', ...more });

async function faultsOf(config) {
  const { stdout } = await project(config).faucet('validate', '--json');
  return JSON.parse(stdout).files[0].errors;
}

test.each([
  [
    pipeline(use('file', { path: 'a.csv', incremental: { by: 'mtime' } }), OUT),
    'the value "mtime"',
    /by: file/,
  ],
  [pipeline(use('mssql', {}), OUT), 'the type "mssql"', /^Use one of/],
  [
    { ...pipeline(use('csv', { path: 'a' }), OUT), requires_faucet: '>=1' },
    'the key "requires_faucet"',
    /Remove it/,
  ],
  [
    pipeline(use('postgres', { connection_url: 'postgres://localhost/a', table: 't', replication: {} }), OUT),
    'the key "replication"',
    /incremental: \{cursor_field/,
  ],
  [
    pipeline(rest({ path: '/', auth: use('bearer', { token: '${azure-kv:team/api}' }) }), OUT),
    'the token ${azure-kv:...}',
    /\$\{secret:NAME\}/,
  ],
])('what is missing is named, with what to write instead: %#', async (config, what, hint) => {
  expect(await faultsOf(config)).toMatchObject([
    { code: 'NOT_SUPPORTED', message: `${what} is not supported`, hint: expect.stringMatching(hint) },
  ]);
});

test('requests and request_concurrency stand for partitions and partition_concurrency', async () => {
  const api = await startApi(({ path }) => ({ json: [{ path }] }));
  const requests = [{ shop: 'north' }, { shop: 'south' }];
  const here = project(pipeline(rest({ base_url: api.url, requests, request_concurrency: 2 }), OUT));
  expect(await here.faucet('run')).toMatchObject({ code: 0 });
  expect(api.requests.map(({ path }) => path).sort()).toEqual(['/north', '/south']);
});

test('a fault in a second spelling is shown where it was written', async () => {
  const requests = [{ shop: 'north' }];
  expect(await faultsOf(pipeline(rest({ requests, request_concurrency: 0 }), OUT))).toMatchObject([
    { path: 'pipeline.source.config.request_concurrency', message: 'must be at least 1' },
  ]);
  expect(await faultsOf(pipeline(rest({ partitions: requests, requests }), OUT))).toMatchObject([
    { path: 'pipeline.source.config.requests', message: 'the key "partitions" is repeated' },
  ]);
});
