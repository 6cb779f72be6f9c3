import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { use } from '../../test/support/cli.ts';
import { edgesOf, readEvents, typesOf } from '../../test/support/events.ts';
import { startMarquez } from '../../test/support/fake-marquez.ts';
import { scratchFolder } from '../../test/support/scratch.ts';
import { emitLineage, exactNumber, FaucetError, runPipeline } from '../src/library/index.ts';

const dataset = { namespace: 'app', name: 'things' };
const failureOf = (promise) => promise.then(expect.unreachable, (error) => error);

afterEach(() => vi.unstubAllEnvs());

/** A pipeline from the source `own` to a file that already has a line. */
function setUp(rest = {}) {
  const folder = scratchFolder({ 'out.jsonl': 'before\n' });
  const [out, events] = ['out.jsonl', 'events.jsonl'].map((name) => join(folder, name));
  const config = {
    name: 'things',
    pipeline: { source: use('own'), sink: use('jsonl', { path: out }) },
    lineage: { namespace: 'test', mode: 'full', transport: use('file', { path: events }) },
    ...rest,
  };
  return {
    config,
    run: (read, options) => runPipeline(config, { sources: { own: { dataset, read } }, ...options }),
    output: () => readFileSync(out, 'utf8'),
    events: () => readEvents(events),
  };
}

function* numbered(count) {
  for (let n = 1; n <= count; n++) yield { n };
}

describe('runPipeline', () => {
  test('keeps exact values and absent keys, and traces columns from the dataset of the source', async () => {
    const app = setUp();
    const summary = await app.run(() => [
      { id: 2n ** 70n, nested: [{ price: exactNumber('0.10') }] },
      new Map([['2024', Buffer.from('hi')]]),
    ]);
    expect(app.output()).toBe('{"id":1180591620717411303424,"nested":[{"price":0.10}]}\n{"2024":"aGk="}\n');
    expect(summary).toMatchObject({ status: 'ok', totals: { rows_out: 2 }, lineage: { delivered: 2 } });
    const complete = app.events().at(-1);
    expect(complete.inputs).toMatchObject([dataset]);
    expect(edgesOf(complete)).toEqual({ id: ['id'], nested: ['nested'], 2024: ['2024'] });
  });

  test('runs a file with params, where an own source wins over a built-in one', async () => {
    const config =
      'params: {out: {}}\npipeline: {source: {type: csv}, sink: {type: jsonl, config: {path: "${param.out}"}}}';
    const folder = scratchFolder({ 'a.yaml': config });
    const out = join(folder, 'a=b.jsonl');
    await runPipeline(join(folder, 'a.yaml'), {
      params: { out },
      sources: { csv: { dataset, read: () => numbered(2500) } },
    });
    expect(readFileSync(out, 'utf8')).toBe(
      Array.from(numbered(2500), (each) => `${JSON.stringify(each)}\n`).join(''),
    );
  });

  test('lets a source take the name of a type that is not supported', async () => {
    const app = setUp();
    app.config.pipeline.source.type = 'redis';
    await runPipeline(app.config, { sources: { redis: { dataset, read: () => numbered(1) } } });
    expect(app.output()).toBe('{"n":1}\n');
  });

  test('takes an undefined param as not given, and refuses one that has no text of its own', async () => {
    const app = setUp({ params: { region: { default: 'eu' } } });
    app.config.pipeline.transforms = [use('set', { values: { region: '${param.region}' } })];
    await app.run(() => [{}], { params: { region: undefined } });
    expect(app.output()).toBe('{"region":"eu"}\n');
    for (const region of [null, new Date(0), {}, ['a']])
      expect((await failureOf(app.run(() => [{}], { params: { region } }))).message).toContain(
        '"region" must be',
      );
  });

  test('awaits a promise of records, unless it can be iterated itself', async () => {
    const app = setUp();
    await app.run(async () => [{ n: 1 }]);
    expect(app.output()).toBe('{"n":1}\n');
    await app.run(() => Object.assign(Promise.resolve([]), { [Symbol.iterator]: () => numbered(2) }));
    expect(app.output()).toBe('{"n":1}\n{"n":2}\n');
    for (const read of [() => {}, () => 'text', async () => ({ rows: [] })])
      expect((await failureOf(app.run(read))).message).toContain('gave no iterable');
  });

  test('warns of an option that it does not have', async () => {
    const log = vi.fn();
    await setUp().run(() => numbered(1), {
      log,
      param: {},
      fullRefresh: false,
      keepBookmark: false,
      dropPending: false,
    });
    expect(log.mock.calls.flat().filter(({ level }) => level === 'warn')).toEqual([
      { level: 'warn', message: '"param" is not an option. Did you mean "params"?' },
    ]);
  });

  test('declares every key of the summary', async () => {
    const declared = readFileSync(new URL('../src/library/index.ts', import.meta.url), 'utf8');
    const summary = await setUp().run(() => numbered(1));
    const keys = Object.keys({ ...summary, ...summary.rows[0] });
    expect(keys.filter((key) => !new RegExp(`readonly ${key}\\??:`).test(declared))).toEqual([]);
  });

  test('a source that throws leaves the sink as it was, and its message out of lineage', async () => {
    const app = setUp();
    const thrown = new Error('customer 17 is odd');
    const error = await failureOf(
      app.run(async function* () {
        yield* numbered(1500);
        throw thrown;
      }),
    );
    expect(error).toBeInstanceOf(FaucetError);
    expect(error).toMatchObject({ code: 'READ_FAILED', cause: thrown, summary: { status: 'failed' } });
    expect(error.message).toBe('the source "own" threw an error. customer 17 is odd');
    expect(app.output()).toBe('before\n');
    expect(typesOf(app.events())).toEqual(['START', 'FAIL']);
    expect(JSON.stringify(app.events())).not.toContain('customer 17');
  });

  test.each([
    [{ f() {} }, 'row 1002, column "f": the source "own" gave a function'],
    ['text', 'row 1002: the source "own" gave something that is not a record'],
  ])('names the row of a bad record: %o', async (bad, message) => {
    const error = await failureOf(setUp().run(() => [...numbered(1001), bad]));
    expect(error).toMatchObject({ code: 'BAD_INPUT', message });
  });

  test('refuses a generator that has been read, which would replace the file with nothing', async () => {
    const app = setUp();
    const records = numbered(1);
    await app.run(() => records);
    expect((await failureOf(app.run(() => records))).message).toContain('has been read already');
    expect(app.output()).toBe('{"n":1}\n');
  });

  test.each([
    ['never answers', () => new Promise(() => {})],
    ['never ends', () => {}],
  ])('is cancelled while the source %s', async (_, pause) => {
    const app = setUp();
    const controller = new AbortController();
    async function* read() {
      setTimeout(() => controller.abort('enough'));
      for (;;) yield { value: await pause() };
    }
    expect(await failureOf(app.run(read, { signal: controller.signal }))).toMatchObject({
      code: 'CANCELLED',
      cause: 'enough',
    });
    expect(app.output()).toBe('before\n');
    expect(typesOf(app.events())).toEqual(['START', 'ABORT']);
  });

  test('closes the source when a later step fails', async () => {
    const app = setUp();
    app.config.pipeline.transforms = [use('cast', { fields: { n: 'bool' } })];
    const closed = vi.fn();
    function* read() {
      try {
        yield* numbered(Infinity);
      } finally {
        closed();
      }
    }
    expect((await failureOf(app.run(read))).message).toMatch(/^row 2, column "n"/);
    expect(closed).toHaveBeenCalledOnce();
  });

  test('masks secrets in errors and log lines, and outlives a log function that throws', async () => {
    vi.stubEnv('TOKEN', 'hunter2-hunter2');
    const app = setUp({ vars: { token: '${secret:TOKEN}' } });
    const log = vi.fn(() => expect.unreachable());
    const read = () => {
      throw new Error('hunter2-hunter2 was refused');
    };
    const error = await failureOf(app.run(read, { log }));
    expect(error.message).toContain('*** was refused');
    expect(log).toHaveBeenCalledWith(expect.objectContaining({ level: 'error', code: 'READ_FAILED' }));
    expect(JSON.stringify([error, log.mock.calls])).not.toContain('hunter2');
  });

  test('names the key of a fault in an object, and refuses what is no config or source', async () => {
    const read = () => [];
    expect(await failureOf(setUp({ matrx: [] }).run(read))).toMatchObject({
      code: 'CONFIG_INVALID',
      message: expect.stringMatching(/^matrx: /),
      hint: expect.stringContaining('matrix'),
    });
    const { config } = setUp();
    for (const call of [[null], [{ ...config, name: undefined }], [config, { sources: { own: { read } } }]])
      expect((await failureOf(runPipeline(...call))).code).toBe('CONFIG_INVALID');
    for (const digits of ['1,5', '', 1.5]) expect(() => exactNumber(digits)).toThrow(FaucetError);
  });
});

describe('emitLineage', () => {
  const event = (rest) => ({
    eventType: 'COMPLETE',
    run: { runId: randomUUID() },
    job: { namespace: `library-${randomUUID()}`, name: 'report' },
    ...rest,
  });

  test('sends to OPENLINEAGE_URL, with what the standard requires filled in', async () => {
    const marquez = await startMarquez();
    vi.stubEnv('OPENLINEAGE_URL', marquez.url);
    const cost = { _schemaURL: 'https://schemas.example.com/cost.json', cents: 5 };
    const run = { runId: randomUUID(), facets: { cost } };
    expect(await emitLineage(event({ run, producer: 'urn:mine' }))).toBe(true);
    expect(await marquez.get(`jobs/runs/${run.runId}`)).toMatchObject({
      state: 'COMPLETED',
      facets: { cost: { ...cost, _producer: 'urn:mine' } },
    });
  });

  test('gives false, and does not throw, when the event is refused, has nowhere to go, or is disabled', async () => {
    const { url } = await startMarquez();
    const log = vi.fn();
    const transport = use('http', { url: `${url}/elsewhere/api/v1/lineage` });
    expect(await emitLineage(event(), { transport, log })).toBe(false);
    vi.stubEnv('OPENLINEAGE_URL', '');
    expect(await emitLineage(event(), { log })).toBe(false);
    expect(log.mock.calls.map(([{ message }]) => message)).toEqual([
      expect.stringContaining('404'),
      expect.stringContaining('no transport'),
    ]);
    vi.stubEnv('OPENLINEAGE_DISABLED', 'true');
    const path = join(scratchFolder(), 'events.jsonl');
    expect(await emitLineage(event(), { transport: use('file', { path }) })).toBe(false);
    expect(existsSync(path)).toBe(false);
  });

  test.each([
    [{ eventType: 'DONE' }, 'eventType must be one of'],
    [{ eventTime: 'noon' }, 'eventTime must be'],
    [{ eventTime: '2025-02-30T10:00:00Z' }, 'eventTime must be'],
    [{ run: { runId: 'manual__2025' } }, 'run.runId must be a UUID'],
    [{ job: undefined }, 'job must be an object'],
    [{ inputs: [{ name: 'a' }] }, 'inputs[0].namespace must be text'],
    [{ outputs: [{ ...dataset, facets: { a: {} } }] }, 'outputs[0].facets.a._schemaURL must be a URI'],
  ])('refuses %o', async (fault, message) => {
    await expect(emitLineage(event(fault))).rejects.toThrow(message);
  });

  test('checks a transport as a config does', async () => {
    const error = await failureOf(emitLineage(event(), { transport: use('file', { pth: 'a' }) }));
    expect(error).toMatchObject({ code: 'CONFIG_INVALID', message: expect.stringContaining('config.pth') });
  });
});
