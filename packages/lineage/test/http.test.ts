import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { testContext } from '../../../test/support/batches.ts';
import { startCollector } from '../../../test/support/collector.ts';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { probeLineage } from '../src/index.ts';
import { composite, file, http, lineageFor, settingsOf } from './harness.ts';

const bearer = (token) => ({ type: 'bearer', config: { token } });

async function send(transport) {
  const lineage = await lineageFor({ transport, emit_on: { start: false } });
  lineage.begin().commit();
  return { ...(await lineage.close()), warning: lineage.warnings()[0] };
}

describe('requests', () => {
  test.each([
    ['', '/api/v1/lineage'],
    ['/?team=a', '/api/v1/lineage?team=a'],
    ['/openapi/events', '/openapi/events'],
  ])('%j is posted to %s', async (suffix, path) => {
    const collector = await startCollector();
    await send(http(collector.url + suffix));
    expect(collector.requests).toMatchObject([{ path, headers: { 'content-type': 'application/json' } }]);
  });

  test('carry the token, the headers and a compressed body', async () => {
    const collector = await startCollector();
    const config = { auth: bearer('t0ken\n'), headers: { 'X-Team': 'data' }, compression: 'gzip' };
    expect((await send(http(collector.url, config))).delivered).toBe(1);
    expect(collector.requests[0].headers).toMatchObject({
      authorization: 'Bearer t0ken',
      'x-team': 'data',
      'content-encoding': 'gzip',
    });
  });

  test('credentials in the URL are basic auth, and stay out of the warning', async () => {
    const collector = await startCollector(({ headers }) => ({
      status: 401,
      body: `bad ${headers.authorization}`,
    }));
    const { warning } = await send(http(`${collector.url.replace('//', '//ann:p%40ss100%@')}?key=CANARY1`));
    expect(collector.requests[0].headers.authorization).toBe(`Basic ${btoa('ann:p@ss100%')}`);
    expect(warning).toContain(`${collector.url}/api/v1/lineage?key=***: HTTP 401 bad Basic ***`);
  });

  test('a header that the collector quotes back stays out of the warning', async () => {
    const collector = await startCollector(({ headers }) => ({
      status: 403,
      body: `no ${headers['x-who']}`,
    }));
    const { warning } = await send(
      http(collector.url, { headers: { 'X-Who': 'CANARY3', 'X-Version': '1' } }),
    );
    expect(warning).toContain(`(1 COMPLETE): ${collector.url}/api/v1/lineage: HTTP 403 no ***`);
  });

  test('a redirect within the origin is followed', async () => {
    const moved = { status: 308, headers: { location: '/new' } };
    const collector = await startCollector(({ path }) => (path === '/new' ? undefined : moved));
    expect((await send(http(collector.url, { auth: bearer('t') }))).delivered).toBe(1);
    expect(collector.requests[1]).toMatchObject({ path: '/new', headers: { authorization: 'Bearer t' } });
  });

  test('a redirect to another origin, to a login page or in a loop is a failure', async () => {
    const elsewhere = await startCollector();
    for (const [status, location] of [
      [307, elsewhere.url],
      [302, '/login'],
      [307, '/again'],
    ]) {
      const collector = await startCollector({ status, headers: { location } });
      const { dropped, warning } = await send(http(collector.url, { auth: bearer('CANARY2') }));
      expect(dropped).toBe(1);
      expect(warning).toContain(location);
    }
    expect(elsewhere.requests).toEqual([]);
  });

  test('only the start of an answer is read', async () => {
    // The body never reaches the length that it announces.
    const reply = { status: 400, headers: { 'content-length': 2 ** 30 }, body: 'x'.repeat(2 ** 20) };
    const collector = await startCollector(reply);
    expect((await send(http(collector.url))).warning).toMatch(/HTTP 400 x{200}, for job orders\./);
  });
});

describe('check', () => {
  const url = 'http://127.0.0.1:5000';
  const faultsOf = (given) => {
    const { definition, options } = settingsOf({ transport: given }).transport;
    return definition.check(options);
  };

  test.each([
    [['url'], http('localhost:5000/CANARY')],
    [['url'], http('http://ann:CAN/ARY@127.0.0.1')],
    [['auth', 'config', 'token'], http(url, { auth: bearer('CANARY\nmore') })],
    [['headers'], http(url, { headers: { 'Authorization: CANARY': 'x' } })],
    [['headers', 'X-Key'], http(url, { headers: { 'X-Key': 'CANARY\r\nX-Other: 1' } })],
    [['headers', 'X-Key'], http(url, { headers: { 'X-Key': '“CANARY”' } })],
    [['headers', 'Content-Length'], http(url, { headers: { 'Content-Length': '1' } })],
    [[], http('http://ann:CANARY@127.0.0.1', { auth: bearer('CANARY') })],
    [[], http(url, { auth: bearer('CANARY'), headers: { authorization: 'CANARY' } })],
  ])('faults %j without quoting it', (path, transport) => {
    expect(faultsOf(transport)).toMatchObject([{ path, hint: expect.any(String) }]);
    expect(JSON.stringify(faultsOf(transport))).not.toContain('CAN');
  });

  test('accepts a sound config', () => {
    expect(faultsOf(http(url, { auth: bearer('abc\n'), headers: { 'X-Team': 'data eng' } }))).toEqual([]);
  });
});

describe('probe', () => {
  async function probed(...blocks) {
    const results = [];
    const signal = new AbortController().signal;
    for await (const result of probeLineage(
      blocks.map((block) => settingsOf(block)),
      testContext(),
      signal,
    ))
      results.push(result);
    return results;
  }

  test.each([
    [{ status: 400 }, 'ok', 'reachable'],
    [{ status: 500 }, 'ok', 'reachable'],
    [{ status: 401 }, 'warn', '401'],
    [{ status: 403 }, 'warn', '403'],
    [{ status: 404 }, 'warn', '404'],
    [{ status: 302, headers: { location: '/login' } }, 'warn', '/login'],
    ['reset', 'fail', 'cannot reach'],
    ['hang', 'fail', 'no answer in 2 s'],
  ])('%j is %s', async (fault, status, text) => {
    const collector = await startCollector(fault);
    const results = await probed({
      transport: http(collector.url, { timeout_secs: 2, auth: bearer('abc') }),
    });
    expect(results).toMatchObject([{ status, message: expect.stringContaining(text) }]);
    expect(collector.requests).toMatchObject([{ method: 'HEAD', headers: { authorization: 'Bearer abc' } }]);
  });

  test('probes a transport once for all rows, and again for other headers', async () => {
    const collector = await startCollector();
    const ofTenant = (tenant) => ({ transport: http(collector.url, { headers: { 'x-tenant': tenant } }) });
    expect(await probed(ofTenant('a'), ofTenant('a'), ofTenant('b'))).toHaveLength(2);
    expect(collector.requests.map(({ headers }) => headers['x-tenant']).sort()).toEqual(['a', 'b']);
  });

  test('covers each child and the spool, and makes nothing', async () => {
    const folder = scratchFolder();
    const transport = composite(file(join(folder, 'new', 'events.jsonl')), { type: 'console' });
    expect(await probed({ transport, spool_path: folder })).toMatchObject([
      { name: 'file transport', status: 'ok' },
      { name: 'console transport', status: 'ok' },
      { name: 'spool', status: 'fail' },
    ]);
    expect(readdirSync(folder)).toEqual([]);
  });
});
