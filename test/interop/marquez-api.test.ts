import { randomUUID } from 'node:crypto';
import { beforeEach, expect, test } from 'vitest';
import { startMarquez } from '../support/fake-marquez.ts';

// These hold the fake to Marquez's rules. With FAUCET_TEST_MARQUEZ_URL they check the rules themselves.

const SPEC = 'https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs';
const facet = (members) => ({ _producer: 'urn:test', _schemaURL: `${SPEC}/BaseFacet`, ...members });
const schema = (...names) => facet({ fields: names.map((name) => ({ name, type: 'text' })) });

let marquez;
let namespace;
let runId;
let clock;

beforeEach(async () => {
  marquez = await startMarquez();
  namespace = `test-${randomUUID()}`;
  runId = randomUUID();
  clock = Date.now();
});

const dataset = (name, facets = {}) => ({ namespace, name, facets });
const get = (path) => marquez.get(`/namespaces/${namespace}/${path}`);

async function postText(body) {
  const headers = { 'content-type': 'application/json' };
  return (await fetch(`${marquez.url}/api/v1/lineage`, { method: 'POST', headers, body })).status;
}

const post = (eventType, members = {}) =>
  postText(
    JSON.stringify({
      eventType,
      eventTime: new Date(clock++).toISOString(),
      producer: 'urn:test',
      schemaURL: `${SPEC}/RunEvent`,
      run: { runId },
      job: { namespace, name: 'load' },
      ...members,
    }),
  );

test('refuses malformed events, each with its own status', async () => {
  const jobType = facet({ processingType: 'BATCH', integration: 'TEST' });
  expect(await postText('{')).toBe(500);
  expect(await post('START', { producer: undefined })).toBe(422);
  expect(await post('START', { job: { namespace, name: 'load', facets: { jobType } } })).toBe(422);
  expect(await post('START', { inputs: [{ namespace: `${namespace}?x`, name: 'in' }] })).toBe(400);
  expect(await post('START', { outputs: [dataset('out', { schema: schema('x'.repeat(256)) })] })).toBe(500);
  await expect(marquez.get('/lineage')).rejects.toThrow('400');
  await expect(get('jobs/other')).rejects.toThrow('404');
});

test("refuses an illegal character in an output's namespace", async () => {
  expect(await post('COMPLETE', { outputs: [{ namespace: `${namespace}?a=b`, name: 'out' }] })).toBe(400);
});

test('keeps a column edge only when both ends are in schema facets and the run read the input', async () => {
  const from = (name, field) => ({ inputFields: [{ namespace, name, field }] });
  const fields = {
    kept: from('in', 'a'),
    wrong_case: from('in', 'A'),
    unread: from('unread', 'a'),
    not_in_schema: from('in', 'a'),
  };
  const facets = { schema: schema('kept', 'wrong_case', 'unread'), columnLineage: facet({ fields }) };
  await post('COMPLETE', {
    run: { runId: randomUUID() },
    outputs: [dataset('unread', { schema: schema('a') })],
  });
  await post('START', { inputs: [dataset('in', { schema: schema('a') })] });
  expect(await post('COMPLETE', { outputs: [dataset('out', facets)] })).toBe(201);

  const [input, output] = ['in:a', 'out:kept'].map((field) => `datasetField:${namespace}:${field}`);
  expect((await marquez.get(`/column-lineage?nodeId=dataset:${namespace}:out`)).graph).toMatchObject([
    { id: input, inEdges: [], outEdges: [{ origin: input, destination: output }] },
    { id: output, data: { inputFields: [{ dataset: 'in', field: 'a' }] }, inEdges: [{ destination: input }] },
  ]);
  expect((await get('datasets/out')).columnLineage.map(({ name }) => name)).toEqual(['kept']);
});

test('lets the last event set the state, unlinks on an empty event and relinks at the end', async () => {
  const nodes = async () =>
    (await marquez.get(`/lineage?nodeId=job:${namespace}:load`)).graph.map(({ data }) => data.name);
  await post('START', { inputs: [dataset('in')], outputs: [dataset('out')] });
  await post('RUNNING');
  expect(await nodes()).toEqual(['load']);
  await post('FAIL');
  expect(await nodes()).toEqual(['in', 'out', 'load']);
  expect((await get('jobs/load/runs')).runs).toMatchObject([{ id: runId, state: 'FAILED' }]);
  await post('OTHER');
  expect((await marquez.get(`/jobs/runs/${runId}`)).state).toBe('RUNNING');
});

test('names a job after its parent, and invents an unknown parent in the same namespace', async () => {
  const parent = facet({ run: { runId: randomUUID() }, job: { namespace: 'elsewhere', name: 'dag' } });
  await post('COMPLETE', { run: { runId, facets: { parent } } });
  expect(await get('jobs/dag.load')).toMatchObject({ simpleName: 'load', parentJobName: 'dag' });
  expect((await marquez.get(`/jobs/runs/${parent.run.runId}`)).state).toBe('COMPLETED');
  expect((await get('jobs/dag')).namespace).toBe(namespace);
});

test('finds a dataset by its symlink', async () => {
  const symlinks = facet({ identifiers: [{ namespace, name: 'alias', type: 'TABLE' }] });
  await post('COMPLETE', { outputs: [dataset('out', { schema: schema('a'), symlinks })] });
  expect((await get('datasets/alias')).fields).toMatchObject([{ name: 'a', type: 'text' }]);
});

test('knows static events only by schemaURL, and pages through run events alone', async () => {
  const after = new Date(clock).toISOString();
  const described = { run: undefined, job: { namespace, name: 'static' }, inputs: [dataset('in')] };
  expect(await post(undefined, described)).toBe(422);
  expect(await post(undefined, { ...described, schemaURL: `${SPEC}/JobEvent` })).toBe(201);
  expect(await get('jobs/static')).toMatchObject({ inputs: [{ name: 'in' }], latestRun: null });
  for (const type of ['START', 'RUNNING', 'COMPLETE']) await post(type);

  const list = (query) =>
    marquez.get(`/events/lineage?after=${after}&before=${new Date(clock).toISOString()}&${query}`);
  expect(await list('limit=1')).toMatchObject({ events: [{ eventType: 'COMPLETE' }], totalCount: 4 });
  expect(await list('sortDirection=asc&offset=1&limit=5')).toMatchObject({
    events: [{ eventType: 'RUNNING' }, { eventType: 'COMPLETE' }],
  });
});
