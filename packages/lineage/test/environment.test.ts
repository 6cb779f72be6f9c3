import { expect, test } from 'vitest';
import { testContext } from '../../../test/support/batches.ts';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { environmentTransports, transportOfEnvironment } from '../src/settings/environment.ts';

test.each([
  ['', undefined, '/api/v1/lineage'],
  ['/base/', undefined, '/base/api/v1/lineage'],
  ['/api/v1/lineage', undefined, '/api/v1/lineage'],
  ['/api/v1/lineage/', undefined, '/api/v1/lineage/'],
  ['/openapi/openlineage/api/v1/lineage?team=a', '', '/openapi/openlineage/api/v1/lineage?team=a'],
  ['/api/v1/lineage', '/events', '/events'],
])('OPENLINEAGE_URL with the path "%s" and the endpoint %j posts to %s', (path, endpoint, expected) => {
  const env = { OPENLINEAGE_URL: `http://collector.invalid${path}`, OPENLINEAGE_ENDPOINT: endpoint };
  expect(transportOfEnvironment(env, testContext()).config.url).toBe(`http://collector.invalid${expected}`);
});

const URL_ONLY = { OPENLINEAGE_URL: 'http://simple.invalid' };
const withFile = (text, env) => ({
  OPENLINEAGE_CONFIG: `${scratchFolder({ 'ol.yml': text })}/ol.yml`,
  ...URL_ONLY,
  ...env,
});

test("the client's file outranks its variables, which outrank OPENLINEAGE_URL", async () => {
  const variables = {
    OPENLINEAGE__TRANSPORT__TYPE: 'http',
    OPENLINEAGE__TRANSPORT__URL: 'http://variables.invalid',
    OPENLINEAGE__TRANSPORT__AUTH: '{"type": "api_key", "apiKey": "0123CANARY"}',
    OPENLINEAGE__TRANSPORT__TIMEOUT: '2.5',
  };
  const context = testContext();
  expect(transportOfEnvironment({ ...URL_ONLY, ...variables }, context).config.url).toBe(
    'http://variables.invalid/api/v1/lineage',
  );
  const env = withFile(
    'transport: {url: "http://file.invalid", endpoint: events, compression: gzip}',
    variables,
  );
  expect(transportOfEnvironment(env, context).config).toMatchObject({
    url: 'http://file.invalid/events',
    auth: { config: { token: '0123CANARY' } },
    compression: 'gzip',
  });
  expect(await environmentTransports(env, context)).toMatchObject([{ timeoutMs: 2500 }]);
  expect([context.secrets.scrub('0123CANARY'), context.logged]).toEqual(['***', []]);
});

test('the file is found in the home folder, and may name several transports', async () => {
  const HOME = scratchFolder({
    '.openlineage/openlineage.yml': `
      filters: []
      transport:
        type: composite
        transports:
          a: {type: file, log_file_path: events.jsonl, append: true}
          b: {type: kafka, topic: events, config: {bootstrap.servers: "broker.invalid:9092"}}
          c: {type: noop}`,
  });
  const context = testContext();
  const labels = (await environmentTransports({ HOME }, context)).map(({ label }) => label);
  expect(labels).toEqual(['events.jsonl', 'topic events on broker.invalid:9092']);
  expect(context.logged).toMatchObject([{ message: expect.stringContaining('does not follow filters') }]);
});

test.each([
  ['transport: {type: gcplineage}', 'type "gcplineage" is not supported'],
  ['transport: {type: http, url: "ftp://CANARY"}', 'its url'],
  ['transport: {type: http, url: "http://a.invalid", auth: {type: jwt, apiKey: CANARY}}', 'api_key'],
  ['transport: {type: kafka, topic: t, config: {security.protocol: SSL}}', 'security settings'],
  ['transport: [CANARY', 'not valid YAML'],
  ['CANARY', 'must hold a map'],
])('%s sends nothing, not even to OPENLINEAGE_URL, and says why', (text, cause) => {
  const context = testContext();
  expect(transportOfEnvironment(withFile(text), context)).toBeUndefined();
  expect(context.logged).toMatchObject([{ level: 'warn', message: expect.stringContaining(cause) }]);
  expect(JSON.stringify(context.logged)).not.toContain('CANARY');
});
