// The `file` source and sink, on a disk and against fakes. test/interop/file-places.test.ts has the real servers.
import { generateKeyPairSync } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { DEAD_LETTERS, readOption } from '@faucet/core';
import { describe, expect, test } from 'vitest';
import { toValue } from '../../test/support/batches.ts';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { startApi, startScript } from '../../test/support/http-api.ts';
import { configured, move, moveAll } from '../../test/support/in-process.ts';
import { filesUnder } from '../../test/support/places.ts';
import { scratchFolder } from '../../test/support/scratch.ts';
import { catalog } from '../src/catalog.ts';

const lines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
const recordsIn = (path) => readFileSync(path, 'utf8').split('\n').slice(0, -1).map(JSON.parse);

/** A scratch folder, and `file` components for paths in it. */
function disk(files) {
  const folder = scratchFolder(files);
  const path = (name) => join(folder, name);
  return { path, file: (name, more) => use('file', { path: path(name), ...more }) };
}

async function read(source) {
  const path = join(scratchFolder(), 'out.jsonl');
  const { error } = await move(source, use('jsonl', { path }));
  return error ?? recordsIn(path);
}

test.each([
  ['source', { path: 'ftp://host/a.csv' }, 'path is a URL of a kind that is not supported'],
  ['source', { path: 's3://key:secret@lake/a.csv' }, 'path has credentials in it'],
  ['source', { path: 'az://lake/a.csv?sv=1&sig=x' }, 'path has a signature in it'],
  ['source', { path: 'a.csv', s3: { region: 'eu-west-1' } }, 's3 does not apply to this path'],
  ['source', { path: 'a.csv', anonymous: true }, 'anonymous does not apply to this path'],
  ['source', { path: 'gs://lake/a.csv', headers: { a: 'b' } }, 'headers does not apply to this path'],
  ['source', { path: '-' }, 'path is stdin, which has no extension'],
  [
    'source',
    { path: '-', format: 'csv', incremental: { by: 'file' } },
    'incremental does not apply to this path',
  ],
  ['sink', { path: 'https://host/a.csv' }, 'path is a web address, which can only be read'],
  ['sink', { path: 'out/' }, 'path has no extension that names a format'],
  [
    'sink',
    { path: 'out/', format: 'csv', if_exists: 'replace' },
    'if_exists cannot replace a folder in one step',
  ],
  ['sink', { path: 'a.parquet', if_exists: 'append' }, 'if_exists cannot append to a file of this format'],
  ['sink', { path: 's3://lake/a.csv', append: true }, 'if_exists cannot append to a file at a URL'],
  ['sink', { path: 'a.csv', max_records_per_file: 5 }, 'max_records_per_file needs a folder'],
])('the %s %j is refused', async (kind, config, message) => {
  const { definition, options } = configured(kind, use('file', config));
  const faults = await definition.check(options);
  expect(faults.map((fault) => `${fault.path.join('.')} ${fault.message}`)).toEqual([message]);
});

test("runs faucet-stream's keys, and reads stdin into stdout", async () => {
  const source = use('file', { path: '-', format: 'csv', csv: { delimiter: ';' } });
  const here = project(pipeline(source, use('file', { path: '-', format: 'tsv' })));
  expect(await here.start(['run'], { input: 'a;b\n1;2\n' }).done).toMatchObject({
    code: 0,
    stdout: 'a\tb\n1\t2\n',
  });
  here.configure(pipeline(source, use('file', { path: 'out.jsonl', mode: 'error' })));
  const run = async () => (await here.start(['run'], { input: 'a;b\n1;2\n' }).done).stderr;
  expect([await run(), await run()]).toEqual([
    expect.stringContaining('wrote 1'),
    expect.stringContaining('out.jsonl has rows already'),
  ]);
});

describe('a folder', () => {
  test('fails on a file of no known format, unless that is a note or strict is off', async () => {
    const { file } = disk({
      'in/a.csv': 'id\n1\n',
      'in/README.md': '#',
      'in/_SUCCESS': '{}',
      'in/b.xls': 'old',
    });
    expect((await read(file('in'))).message).toMatch(/b\.xls has no extension that names a format/);
    expect(await read(file('in', { strict: false }))).toEqual([{ id: '1' }]);
  });

  test('is refused if it is a Delta Lake table', async () => {
    const { file } = disk({ 'in/a.csv': 'id\n1\n', 'in/_delta_log/0.json': '{}' });
    expect((await read(file('in'))).code).toBe('NOT_SUPPORTED');
  });

  test("gives Hive's columns, also for its files with no extension and to the parquet source", async () => {
    const { file, path } = disk({
      'a.jsonl': '{"id":1}\n',
      'text/day=1/000000_0': 'id\n1\n',
      'own/id=9/a.csv': 'id\n1\n',
    });
    await moveAll(file('a.jsonl'), file('lake/region=e%2Fu/a.parquet'));
    renameSync(path('lake/region=e%2Fu/a.parquet'), path('lake/region=e%2Fu/000000_0'));
    const parquet = (at) => use('parquet', { source: { type: 'local_path', path: path(at) } });
    for (const source of [file('lake'), file('lake/region=*/*'), parquet('lake')])
      expect(await read(source)).toEqual([{ id: 1, region: 'e/u' }]);
    for (const source of [file('lake', { hive_partitioning: false }), parquet('lake/region=e%2Fu')])
      expect(await read(source)).toEqual([{ id: 1 }]);
    expect((await read(file('text'))).hint).toContain('Set format');
    expect(await read(file('text', { format: 'csv' }))).toEqual([{ id: '1', day: '1' }]);
    expect(await read(file('own'))).toEqual([{ id: '1' }]);
  });
});

describe('partition_by', () => {
  const byDay = { format: 'csv', partition_by: ['day'] };

  test('gives each of many unsorted partitions one file, with every column', async () => {
    const rows = Array.from({ length: 3000 }, (_, id) => ({
      id,
      day: id % 40,
      ...(id % 1000 === 7 && { rare: 'x' }),
    }));
    const { file, path } = disk({ 'in.jsonl': lines(rows) });
    await moveAll(file('in.jsonl'), file('out', byDay));
    const files = Object.entries(filesUnder(path('out')));
    expect(files.map(([name]) => dirname(name))).toEqual(
      Array.from({ length: 40 }, (_, day) => `day=${day}`).sort(),
    );
    expect(new Set(files.map(([, bytes]) => String(bytes).split('\n')[0]))).toEqual(new Set(['id,rare']));
    expect((await read(file('out'))).sort((a, b) => a.id - b.id)).toEqual(
      rows.map(({ id, day, rare = '' }) => ({ id: String(id), day: String(day), rare })),
    );
  });

  test('leaves nothing after a failure, and stores the other rows once around a dead letter', async () => {
    const rows = [
      { id: 1, day: 1 },
      { id: 2, day: [] },
      { id: 'three', day: 2 },
      { id: 4, day: 1 },
    ];
    const { file, path } = disk({ 'in.jsonl': lines(rows) });
    const sink = file('out', { ...byDay, format: 'parquet', parquet: { column_types: { id: 'int64' } } });
    expect((await move(file('in.jsonl', { batch_size: 1 }), sink)).error.message).toContain(
      'cannot name a partition',
    );
    expect(filesUnder(path('out'))).toEqual({});
    const deadLetters = readOption(DEAD_LETTERS, toValue({ sink: file('dead.jsonl') }), catalog.components);
    await moveAll(file('in.jsonl'), sink, { row: { deadLetters } });
    expect(await read(file('out'))).toEqual([
      { id: 1, day: '1' },
      { id: 4, day: '1' },
    ]);
    expect(recordsIn(path('dead.jsonl'))).toHaveLength(2);
  });

  test('fails on a field that no record has', async () => {
    const { file } = disk({ 'in.jsonl': '{"Day":1,"id":1}\n' });
    expect((await move(file('in.jsonl'), file('out', byDay))).error.message).toContain(
      'partition_by names "day"',
    );
  });
});

describe('only new files', () => {
  const incremental = { by: 'file' };

  function dropFolder(sink = (at) => at.file('out.jsonl', { if_exists: 'append' }), more = {}) {
    const at = disk();
    mkdirSync(at.path('in'));
    return {
      ...at,
      put: (name, text) => writeFileSync(at.path(`in/${name}`), text),
      async run() {
        const { error, counts } = await move(at.file('in', { incremental, ...more }), sink(at));
        return error?.message ?? counts.read;
      },
    };
  }

  test('loads a late file, and not one that was touched, or taken away and put back', async () => {
    const { put, run, path } = dropFolder();
    expect(await run()).toBe(0);
    put('b.csv', 'id\n1\n');
    expect([await run(), await run()]).toEqual([1, 0]);
    put('a.csv', 'id\n2\n');
    utimesSync(path('in/a.csv'), 1, 1);
    utimesSync(path('in/b.csv'), 2, 2);
    expect(await run()).toBe(1);
    rmSync(path('in/b.csv'));
    expect(await run()).toBe(0);
    put('b.csv', 'id\n1\n');
    expect(await run()).toBe(0);
    expect(recordsIn(path('out.jsonl'))).toEqual([{ id: '1' }, { id: '2' }]);
  });

  test('fails by name on a changed file, before it loads any other', async () => {
    const { put, run, path } = dropFolder(undefined, { incremental: { ...incremental, checkpoint_rows: 1 } });
    put('b.csv', 'id\n1\n');
    await run();
    put('a.csv', 'id\n2\n');
    put('b.csv', 'id\n3\n');
    expect(await run()).toBe(`${path('in/b.csv')} has changed since it was loaded`);
    expect(recordsIn(path('out.jsonl'))).toEqual([{ id: '1' }]);
  });

  test('fails on a renamed file, and loads the same bytes from another day', async () => {
    const { put, run, path } = dropFolder();
    put('a.csv', 'id\n1\n');
    await run();
    renameSync(path('in/a.csv'), path('in/b.csv'));
    expect(await run()).toContain('b.csv has the time and bytes of a file that was loaded');
    utimesSync(path('in/b.csv'), 1, 1);
    expect(await run()).toBe(1);
    put('c.csv', 'id\n1\n');
    utimesSync(path('in/c.csv'), 1, 1);
    expect(await run()).toBe(1);
  });

  test('loads a file that was empty, and sees a change that keeps its size and time', async () => {
    const { put, run, path } = dropFolder();
    const runWith = (text) => {
      put('a.csv', text);
      utimesSync(path('in/a.csv'), 1, 1);
      return run();
    };
    expect([await runWith(''), await runWith('id\n'), await runWith('id\n1\n')]).toEqual([0, 0, 1]);
    expect(await runWith('id\n2\n')).toContain('has changed since it was loaded');
  });

  test('loads a changed file again by key', async () => {
    const table = (at) => ({ database_url: `sqlite:${at.path('a.db')}` });
    const at = dropFolder((at) =>
      use('sqlite', { ...table(at), table_name: 'notes', write_mode: 'upsert', key: ['id'] }),
    );
    at.put('a.csv', 'id,note\n1,old\n');
    at.put('b.csv', 'id,note\n2,same\n');
    await at.run();
    at.put('a.csv', 'id,note\n1,new\n');
    expect([await at.run(), await at.run()]).toEqual([1, 0]);
    const notes = await read(use('sqlite', { ...table(at), query: 'select note from notes order by id' }));
    expect(notes).toEqual([{ note: 'new' }, { note: 'same' }]);
  });

  test('keeps the files before a bad one, and no part of that one', async () => {
    const { put, run, path } = dropFolder(undefined, {
      batch_size: 1,
      incremental: { ...incremental, checkpoint_rows: 1 },
    });
    put('a.jsonl', '{"id":1}\n');
    put('b.jsonl', '{"id":2}\ntorn\n');
    expect(await run()).toContain('b.jsonl line 2');
    put('b.jsonl', '{"id":2}\n');
    expect(await run()).toBe(1);
    expect(recordsIn(path('out.jsonl'))).toEqual([{ id: 1 }, { id: 2 }]);
  });

  test('leaves a file that is still being written for a later run', async () => {
    const { put, run, path } = dropFolder(undefined, { stable_for_secs: 3600 });
    put('a.csv', 'id\n1\n');
    expect(await run()).toBe(0);
    utimesSync(path('in/a.csv'), 1, 1);
    expect(await run()).toBe(1);
  });
});

describe('a URL', () => {
  const CSV = { body: 'id\n1\n' };

  test('is followed to another origin with no credentials, and tried again', async () => {
    const other = await startScript(
      { status: 503 },
      { body: gzipSync('id\n1\n'), headers: { 'content-encoding': 'gzip' } },
    );
    const api = await startScript({ status: 302, headers: { location: `${other.url}/blob` } });
    expect(await read(use('file', { path: `${api.url}/a.csv`, headers: { 'X-Key': 'k' } }))).toEqual([
      { id: '1' },
    ]);
    expect([api, other].map(({ requests }) => requests[0].headers['x-key'])).toEqual(['k', undefined]);
  });

  test.each([
    ['cut', 'the download broke off'],
    [
      { body: '<!DOCTYPE html>\n<p>Log in</p>\n', headers: { 'content-type': 'text/html' } },
      'the server sent a web page',
    ],
    [{ status: 404 }, 'HTTP 404'],
  ])('fails on %j', async (reply, message) => {
    expect((await read(use('file', { path: `${(await startScript(reply)).url}/a.csv` }))).message).toContain(
      message,
    );
  });

  test('shows no secret, keeps its bookmark under a new one, and keeps a param in its path', async () => {
    const api = await startScript(CSV, CSV, { status: 403 });
    const here = project();
    let said = '';
    for (const secret of ['first-canary', 'second-canary', 'third-canary']) {
      const path = `${api.url.replace('//', `//ada:${secret}@`)}/\${param.name}.csv?code=${secret}-too`;
      const sink = use('file', { path: 'out.jsonl', if_exists: 'append' });
      here.configure(
        pipeline(use('file', { path, incremental: { by: 'file' } }), sink, {
          params: { name: { default: 'a#b' } },
        }),
      );
      said += (await here.faucet('run', '--log-level', 'debug')).stderr;
    }
    expect([here.records('out.jsonl'), api.requests[0].path]).toEqual([[{ id: '1' }], '/a%23b.csv']);
    expect(
      here
        .events()
        .map(({ eventType }) => eventType)
        .filter((type) => type !== 'START'),
    ).toEqual(['COMPLETE', 'COMPLETE', 'FAIL']);
    expect(said + here.read('events.jsonl')).not.toContain('canary');
  });

  test('of a public bucket is asked for with no signature', async () => {
    const api = await startScript({ ...CSV, headers: { 'content-length': 5 } });
    expect(
      await read(use('file', { path: 's3://open/a.csv', anonymous: true, s3: { endpoint_url: api.url } })),
    ).toEqual([{ id: '1' }]);
    expect(api.requests.map(({ path, headers }) => [path, headers.authorization])).toEqual(
      Array(2).fill(['/open/a.csv', undefined]),
    );
  });

  test("is asked for with the token of Google's service account, or of Azure's service principal", async () => {
    const api = await startApi(({ method, headers, query }) => {
      if (method === 'POST')
        return {
          json: { access_token: 'the-token', expires_in: 3600 },
          headers: { 'content-type': 'application/json' },
        };
      if (headers.authorization !== 'Bearer the-token') return { status: 401 };
      return query.fields
        ? { json: { name: 'a.csv', size: '5' } }
        : { ...CSV, headers: { 'content-length': 5 } };
    });
    const private_key = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({
      type: 'pkcs8',
      format: 'pem',
    });
    const json = JSON.stringify({
      type: 'service_account',
      project_id: 'p',
      client_email: 'a@b.invalid',
      private_key,
      token_uri: `${api.url}/token`,
    });
    const gcs = { storage_host: api.url, auth: { type: 'service_account_json_inline', config: { json } } };
    const config = { tenant_id: 't', client_id: 'c', client_secret: 'the-secret', authority_host: api.url };
    const azure = { endpoint: api.url, auth: { type: 'service_principal', config } };
    for (const source of [
      { path: 'gs://lake/a.csv', gcs },
      { path: 'az://lake/a.csv', azure },
    ])
      expect(await read(use('file', source))).toEqual([{ id: '1' }]);
    expect(api.requests.filter(({ method }) => method === 'POST').map(({ path }) => path)).toEqual([
      '/token',
      '/t/oauth2/v2.0/token',
    ]);
  });
});
