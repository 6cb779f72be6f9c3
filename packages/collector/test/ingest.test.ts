import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { lineageServer, runEvent } from '../../../test/support/lineage-server.ts';
import { judge } from '../src/ingest/judge.ts';

const MiB = 1024 * 1024;
const GZIP = { headers: { 'content-encoding': 'gzip' } };
const { eventType: _, run: __, ...JOB_EVENT } = runEvent();
const { job: ___, inputs, outputs: ____, ...BASE } = JOB_EVENT;

const answerOf = async (asked) => {
  const response = await asked;
  return { status: response.status, ...(await response.json()) };
};
const linesAt = async ({ request }, path) => (await (await request(path)).text()).split('\n').slice(0, -1);
const logOf = async (server) => (await linesAt(server, '/api/v1/events')).map((line) => JSON.parse(line));
const verdictOn = (event) => judge(Buffer.from(JSON.stringify(event))).verdicts[0];

describe('POST /api/v1/lineage', () => {
  it('takes run, job and dataset events: alone, gzipped, in arrays and on lines', async () => {
    const server = await lineageServer();
    const events = [
      JOB_EVENT,
      { ...BASE, dataset: inputs[0] },
      ...Array.from({ length: 8 }, () => runEvent()),
    ];
    const text = (at) => JSON.stringify(events[at]);
    const sent = [
      [events[0]],
      [gzipSync(text(1)), GZIP],
      [events.slice(2, 4)],
      [gzipSync(JSON.stringify(events.slice(4, 6), null, 2)), { ...GZIP, path: '/api/v1/lineage/batch' }],
      [`${text(6)}\r\n\r\n${text(7)}\r\n`, { headers: { 'content-type': 'application/x-ndjson' } }],
      [`\ufeff${text(8)}`, { headers: { 'content-type': 'application/x-www-form-urlencoded' } }],
      [events[9], { path: '//api/v1/lineage/' }],
      [[]],
    ];
    for (const args of sent) expect(await answerOf(server.post(...args))).toMatchObject({ status: 200 });
    expect(await logOf(server)).toEqual(events);
    const response = await server.request('/api/v1/events?after=9');
    expect([response.headers.get('faucet-position'), await response.text()]).toEqual(['10', `${text(9)}\n`]);
  });

  it('stores a repeat once, however it is spaced or its keys are ordered', async () => {
    const server = await lineageServer();
    const event = runEvent();
    const reordered = Object.fromEntries(Object.entries(event).reverse());
    expect(await answerOf(server.post([event, event]))).toMatchObject({ stored: 1, repeated: 1 });
    for (const body of [JSON.stringify(event, null, 2), reordered])
      expect(await answerOf(server.post(body))).toMatchObject({ status: 200, stored: 0, repeated: 1 });
    expect(await logOf(server)).toEqual([event]);
  });

  it('keeps every digit, and every character', async () => {
    const server = await lineageServer();
    const text = JSON.stringify(runEvent({ n: 0, s: '\0 \ud800 "],{\\ é 😀 \u2028' })).replace(
      '"n":0',
      '"n":12345678901234567890.10',
    );
    await server.post(`[ ${text} ]`);
    expect(await linesAt(server, '/api/v1/events')).toEqual([text]);
  });

  it('names the fault of a broken event, keeps it as a dead letter, and stores the rest of its batch', async () => {
    const server = await lineageServer();
    const [good, bad] = [runEvent(), runEvent({ run: {} })];
    expect(await answerOf(server.post([good, bad]))).toMatchObject({
      status: 400,
      error: 'item 1 is not an OpenLineage event: run.runId is missing',
      stored: 1,
    });
    for (const body of [bad, '{"eventTime": ', Buffer.from([0xff, 0xfe]), ''])
      expect((await server.post(body)).status).toBe(400);
    expect(await logOf(server)).toEqual([good]);
    expect(judge(Buffer.from('{"a": 1,}')).verdicts[0].letter.fault).toMatch(/not valid JSON\. .*comma/);
    const letters = (await linesAt(server, '/api/v1/dead-letters')).map((line) => JSON.parse(line));
    expect(letters.toSorted((a, b) => a.fault.localeCompare(b.fault))).toMatchObject([
      { fault: 'it is empty', body: '' },
      { fault: 'it is not UTF-8', bodyBase64: '//4=' },
      { fault: 'it is not valid JSON', body: '{"eventTime": ' },
      { fault: 'run.runId is missing', namespace: 'etl', body: JSON.stringify(bad) },
    ]);
  });

  it('flags a bad facet, keeps the event, and counts it all', async () => {
    const server = await lineageServer();
    const withFields = (fields) => runEvent({ outputs: [{ ...inputs[0], facets: { schema: { fields } } }] });
    const [sound, event] = [withFields([{ name: 'id' }]), withFields('id')];
    expect(await answerOf(server.post(sound))).toMatchObject({ flagged: [] });
    expect(await answerOf(server.post(event))).toMatchObject({
      status: 200,
      flagged: [{ index: 0, fault: 'schema.fields must be a list' }],
    });
    expect(await logOf(server)).toEqual([sound, event]);
    await server.post({});
    expect(await linesAt(server, '/metrics')).toEqual(
      expect.arrayContaining([
        'faucet_collector_events_total{outcome="stored"} 2',
        'faucet_collector_events_total{outcome="dead_letter"} 1',
        'faucet_collector_flagged_events_total 1',
        'faucet_collector_event_delay_seconds_count 2',
        'faucet_collector_store_up 1',
      ]),
    );
  });

  it('refuses what is too large, also when it is gzipped or of unknown length, and stores none of it', async () => {
    const server = await lineageServer({ maxBodyMib: 1 });
    const large = JSON.stringify(runEvent({ padding: 'x'.repeat(4 * MiB) }));
    const bomb = Buffer.concat(Array(500).fill(gzipSync(Buffer.alloc(MiB, ' '))));
    const streamed = { body: new Blob([large]).stream(), duplex: 'half' };
    for (const args of [[large], [bomb, GZIP], ['', streamed]])
      expect(await answerOf(server.post(...args))).toEqual({
        status: 413,
        error: 'the body is over the limit of 1 MiB',
      });
    expect(await answerOf(server.post(Array(10_001).fill({})))).toMatchObject({ status: 413 });
    expect((await server.post(gzipSync('{}').subarray(0, 15), GZIP)).status).toBe(400);
    expect((await server.post('{}', { headers: { 'content-encoding': 'br' } })).status).toBe(415);
    expect([await logOf(server), await server.store.deadLetterCounts()]).toEqual([[], []]);
  });

  it('holds each key to its rate, and says how long to wait', async () => {
    const server = await lineageServer({
      rateLimit: 1,
      keys: { a: { write: ['etl'] }, b: { write: ['etl'] } },
    });
    const { a, b } = server.keys.tokens;
    expect(
      (
        await server.post(
          Array.from({ length: 60 }, () => runEvent()),
          { key: a },
        )
      ).status,
    ).toBe(200);
    const refused = await server.post(runEvent(), { key: a });
    expect(refused.status).toBe(429);
    expect(Number(refused.headers.get('retry-after'))).toBeGreaterThan(30);
    expect((await server.post(runEvent(), { key: b })).status).toBe(200);
    expect(await server.store.head()).toBe(61);
  });

  it('answers the requests under way as it stops', async () => {
    const server = await lineageServer();
    const append = server.store.append.bind(server.store);
    let stopped;
    server.store.append = (...args) => {
      stopped = server.stop();
      return append(...args);
    };
    const event = runEvent();
    expect((await server.post(event)).status).toBe(200);
    await stopped;
    expect(await logOf(await lineageServer({ store: server.location }))).toEqual([event]);
  });
});

describe('the core schema', () => {
  it.each([
    [{ eventTime: undefined }, 'eventTime is missing'],
    [{ eventTime: 'yesterday' }, 'eventTime must be an RFC 3339 time'],
    [{ eventTime: '2999-01-01T00:00:00Z' }, "eventTime is over a day ahead of the server's clock"],
    [{ eventType: 'DONE' }, 'eventType must be one of START, RUNNING, COMPLETE, ABORT, FAIL, OTHER'],
    [{ run: undefined }, 'run is missing'],
    [{ run: { runId: 'run-1' } }, 'run.runId must be a UUID'],
    [{ job: undefined }, 'job is missing'],
    [{ job: { namespace: 1, name: 'a' } }, 'job.namespace must be a string'],
    [{ job: { namespace: 'a', name: '' } }, 'job.name is empty'],
    [{ inputs: {} }, 'inputs must be a list'],
    [{ outputs: [inputs[0], { namespace: 'a' }] }, 'outputs[1].name is missing'],
    [{ producer: undefined }, 'producer is missing'],
    [{ schemaURL: 1 }, 'schemaURL must be a string'],
    [{ deep: JSON.parse(`${'['.repeat(600)}${']'.repeat(600)}`) }, 'it nests deeper than 512 levels'],
  ])('names fault %#', (changes, fault) => {
    expect(verdictOn(runEvent(changes)).letter.fault).toBe(fault);
  });

  it('takes a local time from the farthest zone', () => {
    const eventTime = new Date(Date.now() + 14 * 3_600_000).toISOString().replace('Z', '');
    expect(verdictOn(runEvent({ eventTime })).accepted.event.eventTime).toBe(eventTime);
  });

  it('gives unequal events different digests', () => {
    const event = runEvent();
    const small = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 2 },
        fc.constantFrom(1, '1', '', null, 'null', true),
        fc.array(tie('value'), { maxLength: 3 }),
        fc.dictionary(fc.constantFrom('a', 'b', '', '_producer', '_schemaURL'), tie('value'), { maxKeys: 3 }),
      ),
    })).value;
    const seen = new Map();
    fc.assert(
      fc.property(small, (value) => {
        const { accepted } = verdictOn({ ...event, value });
        if (!seen.has(accepted.digest)) seen.set(accepted.digest, accepted.event);
        expect(accepted.event).toEqual(seen.get(accepted.digest));
      }),
      { numRuns: 2000 },
    );
  });

  it('splits any array into its items', () => {
    fc.assert(
      fc.property(fc.array(fc.jsonValue()), fc.constantFrom(0, 2), (items, indent) => {
        const text = JSON.stringify(items, null, indent);
        const bodies = judge(Buffer.from(text)).verdicts.map(({ letter }) => JSON.parse(letter.body));
        expect(bodies).toEqual(JSON.parse(text));
      }),
    );
  });
});
