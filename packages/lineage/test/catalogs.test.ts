import { expect, test } from 'vitest';
import { testContext } from '../../../test/support/batches.ts';
import { startCollector } from '../../../test/support/collector.ts';
import { startMarquez } from '../../../test/support/fake-marquez.ts';
import { completedEvent } from '../src/index.ts';
import { http, settingsOf } from './harness.ts';

const facet = (body) => ({ _schemaURL: 'https://schemas.example.com/facet.json', ...body });
const table = (name, fields, facets) => ({
  namespace: 'postgres://db:5432',
  name,
  facets: { schema: facet({ fields }), ...facets },
});
const runId = () => crypto.randomUUID().replace(/(?<=^.{14})4/, '7');

function event(eventType, { name = 'load', parent, ...datasets } = {}) {
  const facets = {
    processing_engine: facet({ name: 'faucet', version: '1' }),
    ...(parent && { parent: facet({ run: { runId: runId() }, job: parent }) }),
  };
  const jobType = facet({ processingType: 'BATCH', integration: 'FAUCET', jobType: 'JOB' });
  const job = { namespace: 'shop', name, facets: { jobType } };
  return completedEvent({ eventType, run: { runId: runId(), facets }, job, ...datasets });
}

async function send(transport, ...events) {
  const context = testContext();
  const [made] = await settingsOf({ transport }).transport.create(context);
  try {
    for (const each of events) await made.send(JSON.stringify(each), new AbortController().signal);
  } finally {
    await made.close();
  }
  return context.logged.map(({ message }) => message);
}

const typesIn = ({ outputs }) => outputs[0].facets.schema.fields.map(({ type }) => type);

test("DataHub gets a parent's orchestrator, its own type names, and no early event that would wipe the edges", async () => {
  const collector = await startCollector();
  const types = ['text', 'character varying(9)', 'integer', 'timestamp with time zone', 'text[]'];
  const both = {
    inputs: [table('in', [])],
    outputs: [
      table(
        'out',
        types.map((type) => ({ name: type, type })),
      ),
    ],
  };
  await send(
    http(`${collector.url}/openapi/openlineage/api/v1/lineage`),
    event('START', { outputs: both.outputs }),
    event('COMPLETE', { ...both, parent: { namespace: 'airflow', name: 'dag.task' } }),
    event('START', { ...both, name: 'mirror::orders', parent: { namespace: 'shop', name: 'mirror' } }),
    event('FAIL'),
  );
  const orchestratorOf = ({ run }) =>
    /^https:\/\/github.com\/OpenLineage\/OpenLineage\/.*\/(.*)$/.exec(run.facets.parent?._producer)?.[1];
  expect(collector.events.map((each) => [each.eventType, orchestratorOf(each)])).toEqual([
    ['COMPLETE', 'airflow'],
    ['START', 'faucet'],
    ['FAIL', undefined],
  ]);
  expect(typesIn(collector.events[0])).toEqual(['string', 'string', 'long', 'timestamp', 'text[]']);
});

test.each([
  ['/api/v1/openlineage/lineage', {}],
  ['/behind/a/proxy', { catalog: 'openmetadata' }],
])('OpenMetadata at %s gets a type for each field and no event without datasets', async (path, config) => {
  const collector = await startCollector();
  const basic = { ...table('file://out.csv', [{ name: 'a' }]), namespace: 'shop' };
  const logged = await send(
    http(collector.url + path, config),
    event('START'),
    event('COMPLETE', { outputs: [basic] }),
  );
  expect(collector.events.map(typesIn)).toEqual([['unknown']]);
  expect(logged).toEqual([expect.stringContaining('cannot match the dataset names of basic mode')]);
});

test("Marquez's page of refusal becomes its cause, with the job", async () => {
  const { url } = await startMarquez();
  const refused = event('COMPLETE', { outputs: [{ namespace: 'a b', name: 'out' }] });
  await expect(send(http(url), refused)).rejects.toThrow(/^HTTP 400 namespace 'a b' [^<]*, for job load$/);
});

test("a reader keeps the writer's descriptions in Marquez", async () => {
  const marquez = await startMarquez();
  const name = `shop/${runId()}`;
  const written = table(name, [{ name: 'a', type: 'text', description: 'A.' }], {
    documentation: facet({ description: 'All.' }),
  });
  const read = event('COMPLETE', { inputs: [table(name, [{ name: 'a', type: 'text' }]), table('new', [])] });
  const stored = async () => {
    const found = await marquez.get(
      `namespaces/${encodeURIComponent(written.namespace)}/datasets/${encodeURIComponent(name)}`,
    );
    return [found.description, found.fields[0].description];
  };
  await send(http(marquez.url, { catalog: 'marquez' }), event('COMPLETE', { outputs: [written] }), read);
  expect(await stored()).toEqual(['All.', 'A.']);
  await send(http(marquez.url), read);
  expect(await stored()).toEqual([null, null]);
});
