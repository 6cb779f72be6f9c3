import { chmodSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import Fastify from 'fastify';
import { describe, expect, it } from 'vitest';
import { lineageServer, runEvent } from '../../../test/support/lineage-server.ts';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { guardRoutes } from '../src/access/guard.ts';
import { addKey, revokeKey } from '../src/access/key-changes.ts';
import { readKeys } from '../src/access/key-file.ts';

/** A route that joins these must show nothing of the events. */
const PUBLIC = ['/', '/healthz'];
const HIDDEN = 'payroll';
const KEYS = {
  writer: { write: ['finance'] },
  otherWriter: { write: ['etl', 'team-*'] },
  reader: { read: ['*'] },
  otherReader: { read: ['etl'] },
  oldWriter: { write: ['*'] },
  oldReader: { read: ['*'] },
};

const hiddenEvent = (changes) =>
  runEvent({
    job: { namespace: 'finance', name: HIDDEN },
    inputs: [],
    outputs: [{ namespace: 'postgres://finance:5432', name: HIDDEN }],
    ...changes,
  });

/** `fetch` cannot set Host. */
function ask(server, { method, url }, headers = {}, body = method === 'POST' ? hiddenEvent() : undefined) {
  return new Promise((resolve, reject) => {
    const options = { method, headers: { 'content-type': 'application/json', ...headers } };
    request(server.url + url, options, async (response) =>
      resolve({ status: response.statusCode, text: (await response.toArray()).join('') }),
    )
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
}

const bearer = (key) => ({ authorization: `Bearer ${key}` });
const contents = async ({ store }) => [await store.head(), await store.deadLetterCounts()];

describe('with keys', () => {
  it('lets a missing, wrong, revoked or out-of-scope key read and write nothing, on every route', async () => {
    const server = await lineageServer({ keys: KEYS });
    const { tokens } = server.keys;
    await server.post([hiddenEvent(), hiddenEvent({ eventTime: 0 })], { key: tokens.oldWriter });
    const all = { method: 'GET', url: '/api/v1/events' };
    expect((await ask(server, all, bearer(tokens.oldReader))).text).toContain(HIDDEN);
    server.keys.revoke('oldWriter');
    server.keys.revoke('oldReader');
    const before = await contents(server);
    const [{ sha256 }] = readKeys(server.keys.path);
    const strangers = [
      {},
      { authorization: 'Bearer' },
      { authorization: tokens.reader },
      { cookie: `key=${tokens.reader}` },
      ...[`${tokens.reader}x`, sha256, tokens.oldWriter, tokens.oldReader].map(bearer),
    ];
    const refused = {
      write: ['reader', 'otherReader'],
      read: ['writer', 'otherWriter'],
      'read-all': ['writer', 'otherWriter', 'otherReader'],
    };

    expect(server.routes.length).toBeGreaterThan(8);
    for (const route of [...server.routes, { method: 'GET', url: '/no/such/route' }]) {
      const name = `${route.method} ${route.url}`;
      expect(route.access === 'public', name).toBe(PUBLIC.includes(route.url));
      for (const headers of strangers) {
        const { status, text } = await ask(server, route, headers);
        if (route.access !== 'public') expect(status, name).toBe(401);
        expect(text, name).not.toContain(HIDDEN);
      }
      for (const key of refused[route.access] ?? [])
        expect((await ask(server, route, bearer(tokens[key]))).status, `${name} ${key}`).toBe(403);
      if (route.access === 'write' && route.method !== 'HEAD')
        expect((await ask(server, route, bearer(tokens.otherWriter))).status, name).toBe(403);
      expect(
        (await ask(server, route, bearer(tokens.otherReader), route.method === 'POST' ? {} : undefined)).text,
        name,
      ).not.toContain(HIDDEN);
    }
    expect(await contents(server)).toEqual(before);
  });

  it('holds a writer to its namespaces, in every part of a body', async () => {
    const server = await lineageServer({ keys: KEYS });
    const post = async (body) => (await server.post(body, { key: server.keys.tokens.otherWriter })).status;
    const job = (namespace) => ({ namespace, name: HIDDEN });
    const withView = (view) =>
      runEvent({ run: { ...runEvent().run, facets: { faucet_views: { jobs: [view] } } } });
    const ownLineage = [{ ...job('finance'), facets: { lineage: { inputs: [] } } }];
    const { eventTime, producer, schemaURL } = runEvent();
    for (const body of [
      [runEvent(), hiddenEvent()],
      hiddenEvent({ eventTime: 'broken' }),
      runEvent({ job: job('etl2') }),
      { eventTime, producer, schemaURL, dataset: job('postgres://finance:5432') },
      withView({ job: job('finance') }),
      withView({ job: job('etl'), inputs: ownLineage }),
      runEvent({ inputs: ownLineage }),
    ])
      expect(await post(body)).toBe(403);
    expect(await contents(server)).toEqual([0, []]);
    expect(await post([runEvent({ job: job('team-a') }), withView({ job: job('postgres://db:5432') })])).toBe(
      200,
    );
  });

  it('takes a new key at once, and no key while the file is broken', async () => {
    const server = await lineageServer({ keys: KEYS });
    const { path } = server.keys;
    const key = await addKey(path, { name: 'new', role: 'write', namespaces: ['etl'] });
    const status = async () => (await server.post(runEvent(), { key })).status;
    expect(await status()).toBe(200);
    const text = readFileSync(path, 'utf8');
    writeFileSync(path, text.slice(0, -20));
    expect(await status()).toBe(503);
    expect(server.logged.join()).toContain('not valid JSON');
    writeFileSync(path, `\ufeff${text.replaceAll('\n', '\r\n')}`);
    expect(await status()).toBe(200);
    await revokeKey(path, 'new');
    expect(await status()).toBe(401);
  });
});

describe('the key file', () => {
  it('holds no key, loses no change that is made at the same time, and keeps its mode', async () => {
    const path = join(scratchFolder(), 'keys.json');
    const add = (name) => addKey(path, { name, role: 'read', namespaces: ['*'] });
    const first = await add('first');
    expect(readFileSync(path, 'utf8')).not.toContain(first.slice(7));
    expect(statSync(path).mode & 0o777).toBe(0o600);
    chmodSync(path, 0o640);
    await Promise.all([add('a'), revokeKey(path, 'first'), add('b'), add('c')]);
    expect(
      readKeys(path)
        .map(({ name }) => name)
        .sort(),
    ).toEqual(['a', 'b', 'c']);
    expect(statSync(path).mode & 0o777).toBe(0o640);
    await expect(add('a')).rejects.toThrow('already has a key called "a"');
    await expect(revokeKey(path, 'first')).rejects.toThrow('no key of that name');
  });

  it('is refused with another format version', () => {
    const folder = scratchFolder({ 'keys.json': '{"version": 2, "keys": []}' });
    expect(() => readKeys(join(folder, 'keys.json'))).toThrow('format version 2');
  });
});

describe('without keys', () => {
  it('listens on loopback only', async () => {
    for (const host of ['0.0.0.0', '::', 'lineage.example'])
      await expect(lineageServer({ listen: { host, port: 0 } })).rejects.toThrow('loopback only');
  });

  it('refuses a foreign Host or Origin on every route', async () => {
    const server = await lineageServer();
    const foreign = [
      ...['evil.example', 'localhost.evil.example', '127.0.0.1.evil.example:80'].map((host) => ({ host })),
      ...['https://evil.example', 'null', 'http://127.0.0.1:1'].map((origin) => ({ origin })),
    ];
    for (const route of server.routes)
      for (const headers of foreign) expect((await ask(server, route, headers)).status, route.url).toBe(403);
    expect(await contents(server)).toEqual([0, []]);
    for (const headers of [{ host: 'localhost:8080' }, { host: '[::1]:80' }, { origin: server.url }])
      expect((await ask(server, { method: 'POST', url: '/api/v1/lineage' }, headers)).status).toBe(200);
  });
});

it('does not take a route that does not say what access it needs', () => {
  const app = Fastify();
  guardRoutes(app, undefined);
  expect(() => app.get('/new', () => 'open')).toThrow('does not say what access it needs');
});
