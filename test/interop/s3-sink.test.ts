import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { batchOf, createComponent } from '../support/batches.ts';
import { pipeline, project, use } from '../support/cli.ts';
import { configured, move, moveAll } from '../support/in-process.ts';
import { bulkyLines, s3Folder, startS3Proxy } from '../support/s3.ts';
import { scratchFolder } from '../support/scratch.ts';

const BULK = bulkyLines(12_000);
const FIVE = [1, 2, 3, 4, 5].map((n) => `{"n":${n}}\n`).join('');
const DENIED = { status: 403, code: 'AccessDenied' };
const PATIENCE = { timeout: 120_000, interval: 100 };

const from = (text) => use('jsonl', { path: join(scratchFolder({ in: text }), 'in') });
const texts = async (s3) => (await s3.contents()).map(String);
const leftovers = async (s3) => [...(await s3.keys()), ...(await s3.unfinished())];

describe('objects', () => {
  test('a small run is one object, sent in one request', async () => {
    const s3 = s3Folder();
    const proxy = await startS3Proxy(s3.url);
    const text = '{"id":9007199254740993,"x":1.10}\n{"é":null}\n';
    await moveAll(
      from(text),
      use('s3', s3.config({ endpoint_url: proxy.url, prefix: `${s3.prefix}día 1/a+b-` })),
    );
    expect(await s3.keys()).toEqual([expect.stringMatching(/^día 1\/a\+b-[\da-f-]{36}\.jsonl$/)]);
    expect(await texts(s3)).toEqual([text]);
    expect(proxy.seen.map(({ operation }) => operation)).toEqual(['list', 'put']);
  });

  test.each([
    [{}, '.jsonl', String],
    [{ compression: 'gzip' }, '.jsonl.gz', gunzipSync],
    [{ file_extension: '.ndjson.gz', concurrency: 1 }, '.ndjson.gz', gunzipSync],
  ])('a large one goes in parts, with %j', async (config, extension, decode) => {
    const s3 = s3Folder();
    const proxy = await startS3Proxy(s3.url);
    await moveAll(from(BULK), use('s3', s3.config({ endpoint_url: proxy.url, ...config })));
    expect((await s3.keys()).map((key) => key.slice(36))).toEqual([extension]);
    expect(String(decode((await s3.contents())[0])) === BULK).toBe(true);
    expect(proxy.count('part')).toBeGreaterThan(1);
    expect(await s3.unfinished()).toEqual([]);
  });

  test('max_records_per_file makes objects that sort in order, each with the CSV header', async () => {
    const s3 = s3Folder();
    const config = s3.config({ format: { type: 'csv', delimiter: ';' }, max_records_per_file: 2 });
    await moveAll(from('{"a":1,"b":"x;y"}\n{"a":2}\n{"b":""}\n{"a":4}\n{"a":5}\n'), use('s3', config));
    expect(await texts(s3)).toEqual(['a;b\n1;"x;y"\n2;\n', 'a;b\n;""\n4;\n', 'a;b\n5;\n']);
    expect(await s3.keys()).toEqual(Array(3).fill(expect.stringMatching(/\.csv$/)));
  });

  test('no rows make no object', async () => {
    const s3 = s3Folder();
    await moveAll(
      use('csv', { path: join(scratchFolder({ in: 'a,b\n' }), 'in') }),
      use('s3', s3.config({ format: 'csv' })),
    );
    expect(await leftovers(s3)).toEqual([]);
  });

  test('a batch with a bad row gives none of its rows to any object', async () => {
    const s3 = s3Folder();
    const { definition } = configured('sink', use('s3', s3.config()));
    const sink = await createComponent(definition, s3.config({ format: 'csv', max_records_per_file: 2 }));
    const writer = await sink.open(new AbortController().signal);
    await writer.write(batchOf([{ a: 1 }]));
    await expect(writer.write(batchOf([{ a: 2 }, { a: 3 }, { b: 4 }]))).rejects.toMatchObject({
      code: 'UNKNOWN_FIELD',
    });
    await writer.write(batchOf([{ a: 5 }]));
    await expect(writer.write(batchOf([{ b: 6 }]))).rejects.toMatchObject({ code: 'UNKNOWN_FIELD' });
    await writer.commit();
    expect(await texts(s3)).toEqual(['a\n1\n5\n']);
  });

  test('credentials that may only write are enough', async () => {
    const s3 = s3Folder();
    const proxy = await startS3Proxy(
      s3.url,
      ({ operation }) => ['list', 'listUploads', 'head'].includes(operation) && DENIED,
    );
    await moveAll(from(FIVE), use('s3', s3.config({ endpoint_url: proxy.url, max_records_per_file: 3 })));
    expect((await texts(s3)).join('')).toBe(FIVE);
  });
});

describe('a run that fails leaves no object and no part', () => {
  test('on bad input, after whole objects and parts were sent', async () => {
    const s3 = s3Folder();
    const proxy = await startS3Proxy(s3.url);
    const config = s3.config({ endpoint_url: proxy.url, max_records_per_file: 5500 });
    const { error } = await move(from(`${BULK}{oops\n`), use('s3', config));
    expect([error.code, proxy.count('start'), proxy.count('abort')]).toEqual(['BAD_INPUT', 2, 2]);
    expect(await leftovers(s3)).toEqual([]);
  });

  test.each([
    ['start', 2, DENIED, 'PERMISSION_DENIED'],
    ['start', 2, { losesAnswer: true }, 'CONNECTION_FAILED'],
    ['part', 2, { status: 500, code: 'InternalError' }, 'WRITE_FAILED'],
    ['part', 1, { losesAnswer: true }, 'CONNECTION_FAILED'],
    ['complete', 2, { status: 503, code: 'SlowDown' }, 'WRITE_FAILED'],
    ['put', 1, DENIED, 'PERMISSION_DENIED'],
  ])('when %s fails from its request %i on, with %j', async (failing, first, fault, code) => {
    const s3 = s3Folder();
    const proxy = await startS3Proxy(
      s3.url,
      ({ operation, nth }) => operation === failing && nth >= first && fault,
    );
    const { error } = await move(
      from(FIVE),
      use('s3', s3.config({ endpoint_url: proxy.url, max_records_per_file: 2 })),
    );
    expect(error.code).toBe(code);
    expect(error.kind).not.toBe('commit_in_doubt');
    expect(await leftovers(s3)).toEqual([]);
  });

  test('nor a version of one', async () => {
    const s3 = s3Folder();
    const bucket = `versions-${randomUUID()}`;
    await s3.rclone('mkdir', `store:${bucket}`);
    await s3.rclone('backend', 'versioning', `store:${bucket}`, 'Enabled');
    const proxy = await startS3Proxy(s3.url, ({ operation }) => operation === 'put' && DENIED);
    const config = s3.config({ bucket, endpoint_url: proxy.url, max_records_per_file: 2, concurrency: 1 });
    expect((await move(from(FIVE), use('s3', config))).error.code).toBe('PERMISSION_DENIED');
    expect(proxy.count('complete')).toBe(2);
    expect(String(await s3.rclone('lsf', '-R', '--files-only', '--s3-versions', `store:${bucket}`))).toBe('');
  });

  test('or names the objects that it could not delete, and is not retried', async () => {
    const s3 = s3Folder();
    const proxy = await startS3Proxy(
      s3.url,
      ({ operation }) => ['put', 'delete'].includes(operation) && DENIED,
    );
    const config = s3.config({ endpoint_url: proxy.url, max_records_per_file: 3, concurrency: 1 });
    const { error } = await move(from(FIVE), use('s3', config));
    const [key] = await s3.keys();
    expect(error).toMatchObject({ kind: 'commit_in_doubt', detail: `s3://${s3.bucket}/${s3.prefix}${key}` });
  });

  test('or warns of the parts that it could not remove', async () => {
    const s3 = s3Folder();
    const proxy = await startS3Proxy(s3.url, ({ operation }) => operation === 'abort' && DENIED);
    const { logged } = await move(from(`${BULK}{oops\n`), use('s3', s3.config({ endpoint_url: proxy.url })));
    expect(logged).toContainEqual({
      level: 'warn',
      message: expect.stringContaining('unfinished uploads may be left'),
    });
  });
});

test.each(['start', 'part', 'complete', 'put'])('a lost answer to %s costs nothing', async (lost) => {
  const s3 = s3Folder();
  const proxy = await startS3Proxy(s3.url, ({ operation, nth }) => ({
    losesAnswer: operation === lost && nth === 1,
  }));
  await moveAll(from(FIVE), use('s3', s3.config({ endpoint_url: proxy.url, max_records_per_file: 3 })));
  expect([(await texts(s3)).join(''), await s3.unfinished()]).toEqual([FIVE, []]);
});

describe('a run that is stopped', () => {
  /** It has sent one whole object and a part of the next, and waits for more input. */
  async function runUnderWay(s3, fault) {
    const proxy = await startS3Proxy(s3.url, fault);
    const sink = use('s3', s3.config({ endpoint_url: proxy.url, max_records_per_file: 6000 }));
    const app = project(pipeline(use('jsonl', { path: '-' }), sink));
    const run = app.start(['run']);
    run.child.stdin.write(BULK.slice(0, -2000));
    await vi.waitFor(() => expect(proxy.count('part')).toBe(3), PATIENCE);
    expect([await s3.keys(), (await s3.unfinished()).length]).toEqual([[], 2]);
    return { app, ...run };
  }

  test.each([
    ['idle', undefined],
    [
      'waiting for a part',
      ({ operation, nth }) => operation === 'part' && nth === 3 && new Promise(() => {}),
    ],
  ])('by SIGINT while %s leaves nothing', async (_, fault) => {
    const s3 = s3Folder();
    const { child, done } = await runUnderWay(s3, fault);
    child.kill('SIGINT');
    expect((await done).code).toBe(130);
    expect(await leftovers(s3)).toEqual([]);
  });

  test('by SIGKILL leaves no object, and doctor tells of its parts', async () => {
    const s3 = s3Folder();
    const { app, child, done } = await runUnderWay(s3);
    child.kill('SIGKILL');
    await done;
    const { stdout, code } = await app.faucet('doctor');
    expect([code, stdout]).toEqual([0, expect.stringContaining('2 unfinished uploads')]);
    expect([await s3.keys(), (await s3.unfinished()).length]).toEqual([[], 2]);
  });
});
