import { Secrets } from '@faucet/core';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { faultsOf, load, withSource } from './support.ts';

async function loadWithSecrets(lines, env = {}, rest = '') {
  const secrets = new Secrets();
  const loaded = await load(withSource('db', lines, rest), { env, secrets, files: { key: 'CANARY-file\n' } });
  const yaml = loaded.publicConfig('row-0');
  return { secrets, yaml, config: parse(yaml).pipeline.source.config };
}

describe('secrets', () => {
  it('are registered from every place, and masked in the public config', async () => {
    const { secrets, yaml, config } = await loadWithSecrets(
      [
        'url: postgres://me:CANARY-url@db/shop?sslpassword=CANARY-query',
        "query: select '${secret:S}', '${file:key}', '${env:T}', '${env:OPEN}', '${vars.pw}', dblink('pg://u:CANARY-sql@h/d')",
        'params: [9007199254740993, 1.10, "1", $<vars.all>]',
        'headers: {Authorization: "Bearer ${env:T}", Pin: 12345678}',
        'auth: {type: basic, config: {username: me, password: $<vars.pw>}}',
      ],
      { S: 'CANARY-secret', T: 'CANARY-env', OPEN: 'open' },
      'vars: {pw: CANARY-var, all: {k: $<secret:S>}}',
    );
    const canaries = ['url', 'query', 'secret', 'file', 'env', 'var', 'sql'].map((each) => `CANARY-${each}`);
    expect(secrets.scrub(`${canaries.join(' ')} 12345678 open Bearer`)).toBe(
      `${'*** '.repeat(8)}open Bearer`,
    );
    expect(yaml).not.toContain('CANARY');
    expect(yaml).toMatch(/- 9007199254740993\n +- 1\.10\n +- "1"\n/);
    expect(config).toMatchObject({
      url: 'postgres://db/shop?sslpassword=***',
      query: "select '***', '***', '***', 'open', '***', dblink('pg://h/d')",
      headers: { Authorization: '***', Pin: '***' },
      auth: { type: 'basic', config: { username: 'me', password: '***' } },
    });
  });

  it.each(['${secret:S}', 'load-${file:key}', '${vars.v}', '${param.p}', '${vault:kv/shop#name}'])(
    'cannot be in the name or a row id, as %s',
    async (name) => {
      const rest = `name: ${name}\nmatrix:\n  - id: ${name}\nvars: {v: $<secret:S>}\nparams: {p: {secret: true, default: CANARY}}`;
      const faults = await faultsOf(withSource('csv', ['path: a.csv'], rest), {
        env: { S: 'CANARY' },
        files: { key: 'CANARY' },
        fetchSecret: async () => '{"name": "CANARY"}',
      });
      const message = expect.stringMatching(/^cannot hold a secret/);
      expect(faults).toMatchObject([
        { path: 'name', message },
        { path: 'matrix[0].id', message },
      ]);
      expect(JSON.stringify(faults)).not.toContain('CANARY');
    },
  );

  it('leave a lookalike alone', async () => {
    const lines = [
      'url: postgres://app:${env:PW}@db/${env:DB}',
      'table: app',
      'query: app ${env:PW}',
      'headers: {a: $<env:PW>}',
    ];
    const { secrets, config } = await loadWithSecrets(lines, { PW: 'app', DB: 'app' });
    expect(config).toMatchObject({ url: 'postgres://db/app', table: 'app', query: 'app ***' });
    expect(['app', 'app app'].map((text) => secrets.masked(text))).toEqual(['app', 'app ***']);
  });

  it('are only the password of a URL that a variable holds', async () => {
    const url = 'postgres://me:CANARY-url@db/shop';
    const { secrets, config } = await loadWithSecrets(['url: ${env:URL}'], { URL: url });
    expect([secrets.masked(url), secrets.scrub(url), config.url]).toEqual([
      url,
      'postgres://me:***@db/shop',
      'postgres://db/shop',
    ]);
  });

  it('include a password that breaks its URL', async () => {
    const { secrets, config } = await loadWithSecrets(['url: postgres://me:${env:PW}@db/shop'], {
      PW: 'CAN/ARY?1',
    });
    expect([secrets.scrub('CAN/ARY?1'), config.url]).toEqual(['***', 'postgres://db/shop']);
  });

  it.each([
    withSource('csv', ['path: bad/${secret:S}']),
    withSource('csv', ['path: a', 'compression: ${env:S}', 'batch_size: ${env:S}', '${env:S}: 1']),
    withSource('db', ['url: u', 'auth: {type: bearer, config: {token:CANARY}}']),
    withSource('db', ['url: pg://u:a${CANARY}@h', 'headers: {a: "${CANARY}"}']),
    withSource('db', ['url: u', 'auth: CANARY']),
    ...['"CANARY', '"a\\CANARY"', '*CANARY', '!CANARY', '@CANARY', '|CANARY', 'a: CANARY'].map((text) =>
      withSource('db', [`url: ${text}`]),
    ),
  ])('never show in a fault: %#', async (text) => {
    expect(JSON.stringify(await faultsOf(text, { env: { S: 'CANARY' } }))).not.toContain('CANARY');
  });
});
