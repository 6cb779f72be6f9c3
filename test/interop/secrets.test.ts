// Secrets from a real Vault and from moto, through the built CLI.
import { expect, inject, test } from 'vitest';
import { pipeline, project, use } from '../support/cli.ts';
import { NO_PROXIES, startHttpProxy } from '../support/http-proxy.ts';
import { describeWithPostgres, useDatabase } from '../support/postgres.ts';

const { VAULT_ADDR, VAULT_TOKEN, AWS_ENDPOINT_URL_SECRETS_MANAGER: MOTO_URL } = inject('services');
const ENV = {
  VAULT_ADDR,
  VAULT_TOKEN,
  AWS_ENDPOINT_URL_SECRETS_MANAGER: MOTO_URL,
  AWS_REGION: 'eu-west-1',
  AWS_ACCESS_KEY_ID: 'testing-key',
  AWS_SECRET_ACCESS_KEY: 'testing-secret',
};

async function post(url, headers, body) {
  const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });
  const text = await response.text();
  expect(response.ok, text).toBe(true);
  return text && JSON.parse(text);
}

const vault = (path, body) => post(`${VAULT_ADDR}/v1/${path}`, { 'x-vault-token': VAULT_TOKEN }, body);
const aws = (action, body) =>
  post(
    MOTO_URL,
    {
      'x-amz-target': `secretsmanager.${action}`,
      'content-type': 'application/x-amz-json-1.1',
      authorization: 'AWS4-HMAC-SHA256 Credential=testing-key/20250101/eu-west-1/secretsmanager/aws4_request',
    },
    body,
  );

/** Runs a pipeline whose one row has these values. */
function runWith(values, env) {
  const config = pipeline(use('csv', { path: 'in.csv' }), use('stdout'), {
    transforms: [use('set', { values })],
  });
  return project(config, { 'in.csv': 'id\n1\n' }).start(['run'], { env: { ...ENV, ...env } }).done;
}

test.skipIf(!VAULT_ADDR)(
  'Vault: both forms of a path, both KV versions, and a policy of one path',
  async () => {
    await vault('sys/mounts/team/kv', { type: 'kv', options: { version: '2' } });
    await vault('sys/mounts/old', { type: 'kv' });
    await vault('old/api', { key: 'of-version-1' });
    await vault('secret/data/my api', { data: { key: 'in-secret' } });
    // A new mount of version 2 upgrades itself before it takes a write.
    await expect
      .poll(() => vault('team/kv/data/api', { data: { key: 'in-team' } }), { timeout: 20_000 })
      .toBeTruthy();
    const paths = ['old/api', 'secret/data/my api', 'secret/data/gone', 'team/kv/data/api'];
    await vault('sys/policy/loader', {
      policy: paths.map((path) => `path "${path}" { capabilities = ["read"] }`).join('\n'),
    });
    const env = {
      VAULT_TOKEN: (await vault('auth/token/create', { policies: ['loader'] })).auth.client_token,
    };

    const { stdout, stderr } = await runWith(
      {
        a: '${vault:secret/data/my api#key}',
        b: '${vault:secret/my api#key}',
        c: '${vault:team/kv/api#key}',
        d: '${vault:team/kv/data/api#key}',
        e: '${vault:old/api#key}',
      },
      env,
    );
    expect(stdout, stderr).toBe(
      '{"id":"1","a":"in-secret","b":"in-secret","c":"in-team","d":"in-team","e":"of-version-1"}\n',
    );
    const refused = await runWith({ a: '${vault:secret/gone#key}', b: '${vault:secret/other#key}' }, env);
    expect(refused.stderr).toMatch(
      /"secret\/gone" from Vault: .*HTTP 404.*"secret\/other" from Vault: .*HTTP 403/s,
    );
  },
);

test.skipIf(!MOTO_URL)('AWS: by name and by ARN, text and binary, through a proxy', async () => {
  const { ARN } = await aws('CreateSecret', {
    Name: 'prod/api',
    SecretString: '{"key": "from-aws", "port": 5432}',
  });
  await aws('CreateSecret', { Name: 'bytes', SecretBinary: btoa('as-bytes') });
  const proxy = await startHttpProxy();
  const { stdout, stderr } = await runWith(
    { a: '${aws-sm:prod/api#key}', b: '${aws-sm:prod/api#port}', c: '${aws-sm:bytes}' },
    { ...NO_PROXIES, HTTP_PROXY: proxy.urlAs() },
  );
  expect(stdout, stderr).toBe('{"id":"1","a":"from-aws","b":"5432","c":"as-bytes"}\n');
  expect(proxy.seen).toHaveLength(2);
  const elsewhere = await runWith(
    { a: `\${aws-sm:${ARN}#key}`, b: '${aws-sm:prod/api#key}' },
    { AWS_REGION: 'us-east-2' },
  );
  expect(elsewhere.stderr.match(/^error.*/gm)).toEqual([
    expect.stringMatching(/"prod\/api" from AWS Secrets Manager: ResourceNotFoundException/),
  ]);
});

describeWithPostgres('a rotated login', () => {
  const shop = useDatabase('create table orders (id int primary key); grant select on orders to public');

  test.skipIf(!VAULT_ADDR || !MOTO_URL)('keeps the bookmark, and is in no state, event or log', async () => {
    const { host, pathname } = new URL(shop.url);
    const row = (id, connection_url) => ({
      id,
      source: { config: { connection_url } },
      sink: { config: { path: `${id}.jsonl` } },
    });
    const config = pipeline(
      use('postgres', { table: 'orders', incremental: { cursor_field: 'id' } }),
      use('jsonl', { append: true }),
      {
        matrix: [
          row(
            'parts',
            `postgres://\${vault:secret/shop#user}:\${vault:secret/shop#password}@${host}${pathname}`,
          ),
          row('whole', '${aws-sm:shop-url}'),
        ],
      },
    );
    config.lineage = { ...config.lineage, mode: 'full' };
    config.pipeline.state = use('file', { path: 'state' });
    const app = project(config);
    await aws('CreateSecret', { Name: 'shop-url' });
    for (const id of [1, 2]) {
      const [user, password] = [`${shop.name}_${id}`, `private/#%${id}`];
      await shop.query(
        `create role ${user} login password '${password}' in role pg_monitor; insert into orders values (${id})`,
      );
      await vault('secret/data/shop', { data: { user, password } });
      const SecretString = `postgres://${user}:${encodeURIComponent(password)}@${host}${pathname}`;
      await aws('PutSecretValue', { SecretId: 'shop-url', SecretString });
      const { code, stderr } = await app.start(['run', '--log-level=debug'], { env: ENV }).done;
      await shop.query(`drop role ${user}`);
      expect(code, stderr).toBe(0);
      const states = app.list('state').filter((name) => name.endsWith('.json'));
      expect(
        [stderr, app.read('events.jsonl'), states, states.map((name) => app.read(`state/${name}`))].join(),
      ).not.toContain('private');
    }
    for (const file of ['parts.jsonl', 'whole.jsonl'])
      expect(app.records(file)).toEqual([{ id: 1 }, { id: 2 }]);
  });
});
