// Vault is a fake here, to count requests and inject faults: test/interop/secrets.test.ts has the real one, and moto.
// Google's Secret Manager has no emulator, so this fake is its only test.
import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { startApi } from '../../test/support/http-api.ts';
import { NO_PROXIES, startHttpProxy } from '../../test/support/http-proxy.ts';
import { scratchFolder } from '../../test/support/scratch.ts';
import { runPipeline } from '../src/library/index.ts';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

const TOKEN = 'hvs.private-token';
const kv2 = (data) => ({ json: { data: { data, metadata: { version: 1 } } } });

async function vault(answer) {
  const api = await startApi(answer);
  const env = { VAULT_ADDR: api.url, VAULT_TOKEN: TOKEN };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  return { ...api, env };
}

/** What a token gives, or the error. */
async function given(token) {
  const path = join(scratchFolder(), 'out.jsonl');
  const config = {
    name: 'secrets',
    pipeline: {
      source: use('own'),
      transforms: [use('set', { values: { v: token } })],
      sink: use('jsonl', { path }),
    },
  };
  const sources = { own: { dataset: { namespace: 'app', name: 'one' }, read: () => [{ id: 1 }] } };
  return runPipeline(config, { sources, log() {} }).then(
    () => JSON.parse(readFileSync(path, 'utf8')).v,
    (error) => error,
  );
}

test('a field keeps its digits, and is encoded only in the login of a URL', async () => {
  const body =
    '{"data": {"data": {"pin": 12345678901234567890, "user": "a@b", "pw": "p/#%41:?"}, "metadata": {}}}';
  const { requests } = await vault(() => ({ body }));
  vi.stubEnv('VAULT_NAMESPACE', 'team');
  const field = (name) => `\${vault:secret/data/db#${name}}`;
  expect(
    await given(
      `$<vault:secret/data/db#pin> ${field('pw')} x://${field('user')}:${field('pw')}@h/${field('pw')}`,
    ),
  ).toBe('12345678901234567890 p/#%41:? x://a%40b:p%2F%23%2541%3A%3F@h/p/#%41:?');
  expect(await given('$${vault:secret/data/db#pw}')).toBe('${vault:secret/data/db#pw}');
  expect(requests).toMatchObject([{ headers: { 'x-vault-token': TOKEN, 'x-vault-namespace': 'team' } }]);
});

test.each([
  ['${vault:secret/data/db#pasword}', kv2({ password: 'private' }), 'NOT_FOUND', /has no field "pasword"/],
  ['${vault:secret/data/db#a}', { body: '<html>private' }, 'READ_FAILED', /the answer holds no secret/],
  ['${vault:secret/data/db#a}', { status: 403, body: TOKEN }, 'PERMISSION_DENIED', /from Vault: .*HTTP 403/],
  ['${vault:secret/data/../../sys/x#a}', undefined, 'CONFIG_INVALID', /does not name a secret/],
  ['${vault:secret/data/db#}', undefined, 'CONFIG_INVALID', /does not name a secret/],
  ['${gcp-sm:db}', undefined, 'CONFIG_INVALID', /does not name a secret/],
])('%s fails clearly: %#', async (token, reply, code, message) => {
  const { requests } = await vault(() => reply);
  const error = await given(token);
  expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
  expect(error.message + error.hint).not.toContain('private');
  expect(requests).toHaveLength(reply ? 1 : 0);
});

test('a passing fault is tried again, and a manager that never answers is given up', async () => {
  await vault(
    (_, index) => [{ status: 502 }, kv2({ a: 'b' })][index] ?? (vi.advanceTimersByTime(30_000) && 'hang'),
  );
  expect(await given('${vault:secret/data/db#a}')).toBe('b');
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  expect(await given('${vault:secret/data/db#a}')).toMatchObject({ code: 'TIMED_OUT' });
});

test('a secret is fetched once for all rows and children, through a proxy, and is in nothing that a run writes', async () => {
  const { env, requests } = await vault(() => kv2({ key: 'private-key', tenant: 'private-tenant' }));
  const proxy = await startHttpProxy();
  const api = await startApi(({ path, headers }) =>
    path.endsWith('/2')
      ? { status: 400, body: `${path} ${headers.authorization}` }
      : { json: [{ id: 1 }, { id: 2 }] },
  );
  const auth = use('bearer', { token: '${vault:secret/data/api#key}' });
  const path = '/${vault:secret/data/api#tenant}';
  const config = pipeline(
    use('rest', { base_url: api.url, path, auth }),
    use('jsonl', { path: 'out.jsonl' }),
    {
      matrix: [
        { id: 'all' },
        {
          id: 'each',
          parent: 'all',
          source: { config: { path: `${path}/\${all.id}` } },
          sink: { config: { path: '${all.id}.jsonl' } },
        },
      ],
    },
  );
  config.lineage = { ...config.lineage, mode: 'full', include_source_code_facet: true };
  const app = project(config);
  const run = await app.start(['run', '--log-level=debug', '--output=json'], {
    env: { ...env, ...NO_PROXIES, HTTP_PROXY: proxy.urlAs() },
  }).done;
  expect(api.urls().sort()).toEqual(['/private-tenant', '/private-tenant/1', '/private-tenant/2']);
  expect(requests).toHaveLength(1);
  expect(proxy.seen).toContain(`GET ${env.VAULT_ADDR}/v1/secret/data/api`);
  expect(run.stderr).toContain('HTTP 400');
  expect(run.stdout + run.stderr + app.read('events.jsonl')).not.toContain('private');
});

test('validate --no-secrets and the offline commands ask no manager', async () => {
  const { env, requests } = await vault(() => kv2({}));
  const into = (connection_url) =>
    JSON.stringify(
      pipeline(use('csv', { path: 'in.csv' }), use('postgres', { connection_url, table_name: 't' })),
    );
  const app = project(undefined, {
    'in.csv': 'id\n1\n',
    'login.json': into('postgres://app:${vault:secret/data/db#pw}@db.invalid/shop'),
    'whole.json': into('${vault:secret/data/db#url}'),
  });
  const [validated, doctor, exported] = await Promise.all(
    [
      'validate --no-secrets login.json whole.json',
      'doctor --offline whole.json',
      'lineage export --offline login.json whole.json',
    ].map((command) => app.start(command.split(' '), { env }).done),
  );
  expect(requests).toEqual([]);
  expect(validated).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('value: vault:secret/data/db#url'),
  });
  expect(doctor).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('does not fetch vault:secret/data/db#url'),
  });
  expect(exported.stdout).toContain('"name":"login::row-0"');
  expect(exported).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('whole.json names its datasets by vault:'),
  });
});

test('a manager that refuses is asked once, and the failure is an event and an alert', async () => {
  const hook = await startApi(() => ({ body: 'ok' }));
  const { env, urls } = await vault(({ path }) =>
    path.endsWith('hook') ? kv2({ url: hook.url }) : { status: 403 },
  );
  const app = project(
    pipeline(use('csv', { path: '${vault:secret/data/db#path}' }), use('stdout'), {
      notifications: [{ name: 'ops', channel: use('webhook', { url: '${vault:secret/data/hook#url}' }) }],
    }),
  );
  const { stdout } = await app.start(['run', '--output=json'], {
    env: { ...env, XDG_STATE_HOME: app.folder },
  }).done;
  expect(JSON.parse(stdout).error_code).toBe('PERMISSION_DENIED');
  expect(urls().sort()).toEqual(['/v1/secret/data/db', '/v1/secret/data/hook']);
  expect(app.events().map(({ eventType }) => eventType)).toEqual(['START', 'FAIL']);
  expect(JSON.parse(hook.requests[0].text).message).toContain(
    'cannot read the secret "secret/data/db" from Vault',
  );
});

test("Google's secrets are read with the default credentials", async () => {
  const secrets = {
    '/v1/projects/shop/secrets/plain/versions/latest:access': Buffer.from('pässword\n'),
    '/v1/projects/shop/secrets/db/versions/3:access': Buffer.from('{"user": "app"}'),
    '/v1/projects/shop/secrets/binary/versions/1:access': Buffer.from([0xff]),
  };
  const google = await startApi(({ path, headers }) => {
    if (path === '/token')
      return {
        headers: { 'content-type': 'application/json' },
        json: { access_token: 'ya29.x', expires_in: 3600 },
      };
    if (headers.authorization !== 'Bearer ya29.x') return { status: 401 };
    return secrets[path]
      ? { json: { payload: { data: secrets[path].toString('base64') } } }
      : { status: 404 };
  });
  const private_key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
    type: 'pkcs8',
    format: 'pem',
  });
  const key = {
    type: 'service_account',
    project_id: 'shop',
    client_email: 'loader@shop.invalid',
    private_key,
    token_uri: `${google.url}/token`,
  };
  vi.stubEnv(
    'GOOGLE_APPLICATION_CREDENTIALS',
    join(scratchFolder({ 'key.json': JSON.stringify(key) }), 'key.json'),
  );
  vi.stubEnv('GOOGLE_CLOUD_PROJECT', 'shop');
  vi.stubEnv('CLOUDSDK_API_ENDPOINT_OVERRIDES_SECRETMANAGER', `${google.url}/`);
  const token = (name) => `\${gcp-sm:projects/shop/secrets/${name}}`;
  expect(await given(`${token('plain')}|${token('db/versions/3#user')}`)).toBe('pässword|app');
  expect(await given(token('plain#user'))).toMatchObject({
    message: expect.stringContaining('is no JSON object'),
  });
  expect(await given(token('binary/versions/1'))).toMatchObject({ code: 'BAD_INPUT' });
  expect(await given(token('db/versions/4'))).toMatchObject({ code: 'NOT_FOUND' });
});
