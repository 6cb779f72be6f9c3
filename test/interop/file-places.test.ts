// Every format through every place. A format joins with a line in FORMATS, and a place in test/support/places.ts.
import { execFileSync } from 'node:child_process';
import { createHash, createHmac } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, inject, test } from 'vitest';
import { installPython, pythonIn } from '../../scripts/services/python.ts';
import { pipeline, project, use } from '../support/cli.ts';
import { startApi } from '../support/http-api.ts';
import { move, moveAll } from '../support/in-process.ts';
import { usePython } from '../support/parquet-peers.ts';
import { filesUnder, PLACES, rclone, runningPlaces } from '../support/places.ts';
import { bulkyLines } from '../support/s3.ts';
import { scratchFolder } from '../support/scratch.ts';

const ROWS = [
  { id: '007', note: 'plain' },
  { id: 'b', note: 'a "quote", a comma\nand a line' },
  { id: 'c', note: 'Zoë 🚰' },
];
const lines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

const duck = (reader, options) => ({
  peers: 'parquet',
  write: `db.sql(f"copy rows to '{path}' (${options})")`,
  read: `db.sql(f"from ${reader}").to_arrow_table().to_pylist()`,
});
const CSV = duck("read_csv('{path}', all_varchar = true)", 'format csv');
const JSONL = duck("read_json('{path}')", 'format json');

/** By extension, Python that writes `records` to `path`, and that reads `path`. faucet only reads one with no `read`. */
const FORMATS = {
  csv: CSV,
  'csv.gz': CSV,
  tsv: duck("read_csv('{path}', all_varchar = true, delim = '\\t')", "format csv, delimiter '\\t'"),
  jsonl: JSONL,
  'jsonl.zst': JSONL,
  json: duck("read_json('{path}')", 'format json, array true'),
  parquet: duck("read_parquet('{path}')", 'format parquet'),
  'csv.zip': {
    peers: 'parquet',
    write: "with zipfile.ZipFile(path, 'w', zipfile.ZIP_DEFLATED) as zip: zip.write('rows.csv')",
  },
  avro: {
    peers: 'formats',
    write:
      "with open(path, 'wb') as out: fastavro.writer(out, {'type': 'record', 'name': 'row', 'fields': [{'name': name, 'type': 'string'} for name in records[0]]}, records)",
    read: "list(fastavro.reader(open(path, 'rb')))",
  },
  xlsx: {
    peers: 'formats',
    write:
      'book = openpyxl.Workbook(); [book.active.append(list(row)) for row in [records[0], *map(dict.values, records)]]; book.save(path)',
    read: '[dict(zip(table[0], row)) for table in [list(openpyxl.load_workbook(path).active.values)] for row in table[1:]]',
  },
};
const WRITTEN = Object.keys(FORMATS).filter((extension) => FORMATS[extension].read);

const python = usePython();
let formatsPython;
beforeAll(async () => {
  formatsPython = pythonIn(await installPython('formats'));
}, 600_000);

/** Runs a line for each of these formats where its peers are installed, and gives what the lines showed. */
function inPeers(folder, extensions, lineOf, prefix = '') {
  const script = (peers) =>
    extensions
      .filter((extension) => FORMATS[extension].peers === peers)
      .map((extension) => `path = '${prefix}rows.${extension}'\n${lineOf(FORMATS[extension])}\n`)
      .join('');
  const records = `records = ${JSON.stringify(ROWS)}\n`;
  const input = `import fastavro, json, openpyxl\ndef show(value): print(json.dumps(value))\n${records}${script('formats')}`;
  return [
    ...python(
      { folder },
      `import zipfile\n${records}rows = pa.Table.from_pylist(records)\n${script('parquet')}`,
    ),
    ...String(execFileSync(formatsPython, ['-'], { cwd: folder, input }))
      .split('\n')
      .slice(0, -1)
      .map(JSON.parse),
  ];
}

let peersFiles;
function filesOfPeers() {
  if (peersFiles) return peersFiles;
  const folder = scratchFolder();
  inPeers(folder, Object.keys(FORMATS), ({ write }) => write);
  peersFiles = filesUnder(folder);
  return peersFiles;
}

const file = (place, path, more) => use('file', { path: place.url + path, ...place.options, ...more });
const given = (text) => use('jsonl', { path: join(scratchFolder({ 'in.jsonl': text }), 'in.jsonl') });

async function textOf(source) {
  const path = join(scratchFolder(), 'out.jsonl');
  await moveAll(source, use('jsonl', { path }));
  return readFileSync(path, 'utf8');
}

const digest = (text) => createHash('md5').update(text).digest('hex');
/** More than one part of an upload. */
const BULKY = bulkyLines(5500);

describe.each(runningPlaces())('%s', (kind, { open }) => {
  test('gives what other programs wrote, in every format', async () => {
    const place = open();
    await place.put(filesOfPeers());
    for (const extension of Object.keys(FORMATS))
      expect(await textOf(file(place, `rows.${extension}`)), extension).toBe(lines(ROWS));
    expect(await textOf(file(place, ''))).toBe(lines(ROWS).repeat(Object.keys(FORMATS).length));
  });

  test('takes every format, for other programs to read', async () => {
    const place = open();
    for (const extension of WRITTEN) await moveAll(given(lines(ROWS)), file(place, `new/rows.${extension}`));
    const files = await place.files();
    expect(Object.keys(files)).toEqual(WRITTEN.map((extension) => `new/rows.${extension}`).sort());
    expect(inPeers(scratchFolder(files), WRITTEN, ({ read }) => `show(${read})`, 'new/')).toEqual(
      WRITTEN.map(() => ROWS),
    );
  });

  test('selects by file, folder and glob alike', async () => {
    const place = open();
    const names = [
      'a.csv',
      'a b&c#%20+é[1].csv',
      'day=1/b.csv',
      'old/c.csv',
      'old/deep/d.csv',
      '.hidden.csv',
      'e.csv.part',
    ];
    await place.put({
      ...Object.fromEntries(names.map((name, id) => [`in/${name}`, `id\n${id}\n`])),
      'in/_SUCCESS': '',
      'in.csv': 'id\n9\n',
    });
    const ids = async (path, more) =>
      (await textOf(file(place, path, more))).match(/(?<="id":")\d/g).join('');
    expect(await ids('in')).toBe('102');
    expect(await ids('in/', { recursive: true })).toBe('10234');
    expect(await ids('in/?.csv')).toBe('0');
    expect(await ids('in/*/*.csv')).toBe('23');
    expect(await ids('in/**/{c,d}.csv')).toBe('34');
    expect(await ids(`in/${names[1]}`)).toBe('1');
    for (const path of ['in/none.csv', 'in/*.tsv', 'none/'])
      expect((await move(file(place, path), use('stdout'))).error.code, path).toBe('NOT_FOUND');
    await expect(move(file(place, 'in/'), file(place, 'in/day=2/', { format: 'csv' }))).rejects.toThrow(
      'its next run would read those rows again',
    );
  });

  test('writes Hive folders that DuckDB reads, and reads them back', async () => {
    const place = open();
    const regions = ['eu', '../up', 'a=b/c%41 ', null, '', 'NULL', '__HIVE_DEFAULT_PARTITION__', 'Zoë'];
    const rows = regions.map((region, id) => ({ id: String(id), region, day: '01' }));
    await moveAll(
      given(lines(rows)),
      file(place, 'lake/', { format: 'parquet', partition_by: ['region', 'day'] }),
    );
    const query =
      "select id, region, day from read_parquet('lake/*/*/*.parquet', hive_types_autocast = false) order by id";
    const folder = scratchFolder(await place.files());
    expect(python({ folder }, `show(db.sql("${query}").to_arrow_table().to_pylist())`)).toEqual([rows]);
    expect((await textOf(file(place, 'lake'))).split('\n').sort().join('\n')).toBe(`\n${lines(rows).trim()}`);
  });

  test('replaces a large file whole, and a failed or killed run leaves the old one', async () => {
    const place = open();
    await place.put({ 'rows.jsonl': '{"old":1}\n' });
    const failed = await move(given(`${BULKY}torn\n`), file(place, 'rows.jsonl'));
    expect([failed.error.code, Object.entries(await place.files()).join()]).toEqual([
      'BAD_INPUT',
      'rows.jsonl,{"old":1}\n',
    ]);

    const { child, done } = project(pipeline(use('jsonl', { path: '-' }), file(place, 'rows.jsonl'))).start([
      'run',
    ]);
    // The pipe takes the last bytes only once most of the others have been sent on.
    await new Promise((resolve) => child.stdin.write(BULKY.repeat(2), resolve));
    child.kill('SIGKILL');
    expect((await done).signal).toBe('SIGKILL');
    expect(await textOf(file(place, ''))).toBe('{"old":1}\n');

    await moveAll(given(BULKY), file(place, 'rows.jsonl'));
    expect(digest((await place.files())['rows.jsonl'])).toBe(digest(BULKY));
    await moveAll(
      file(place, 'rows.jsonl'),
      file(place, 'rows.parquet', { parquet: { compression: 'uncompressed' } }),
    );
    expect(digest(await textOf(file(place, 'rows.parquet')))).toBe(digest(BULKY));
  });

  test('loads each file once, also one that is uploaded again, and names one that changed', async () => {
    const place = open();
    const path = join(scratchFolder(), 'out.jsonl');
    const run = () =>
      move(file(place, '*.csv', { incremental: { by: 'file' } }), use('file', { path, if_exists: 'append' }));
    for (const files of [{ 'b.csv': 'id\n1\n' }, { 'a.csv': 'id\n2\n', 'b.csv': 'id\n1\n' }]) {
      await place.put(files);
      expect((await run()).error).toBeUndefined();
    }
    await place.put({ 'b.csv': 'id\n1\n3\n' });
    expect((await run()).error.message).toMatch(/\/b\.csv has changed since it was loaded$/);
    expect(readFileSync(path, 'utf8')).toBe('{"id":"1"}\n{"id":"2"}\n');
  });

  test.runIf(kind !== 'local')('has its standard names, and no password in them', async () => {
    const place = open();
    await place.put({ 'in.csv': 'id\n1\n' });
    const config = pipeline(file(place, '*.csv'), file(place, 'out/${now.date}/rows.jsonl'));
    const here = project({ ...config, lineage: { ...config.lineage, mode: 'full' } });
    const { stdout, stderr } = await here.run('--log-level', 'debug');
    const { inputs, outputs } = here.events().at(-1);
    expect([...inputs, ...outputs].map(({ namespace, name }) => `${namespace} ${name}`)).toEqual(
      ['*.csv', 'out/*/rows.jsonl'].map((name) => `${place.namespace} ${place.name}/${name}`),
    );
    expect(stdout + stderr + here.read('events.jsonl')).not.toContain(
      new URL(place.url).password || 'AccountKey',
    );
  });
});

test('https gives every format', async () => {
  const files = filesOfPeers();
  const { url } = await startApi(({ path }) => ({ body: files[path.slice(1)] }));
  for (const name of Object.keys(files))
    expect(await textOf(file({ url }, `/${name}?sig=1`)), name).toBe(lines(ROWS));
});

describe.runIf(inject('services').SFTP_URL)('SFTP', () => {
  const { SFTP_URL, SFTP_KNOWN_HOSTS, SFTP_KEY_FILE } = inject('services');
  async function attempt(sftp, url = SFTP_URL) {
    const place = PLACES.sftp.open();
    await place.put({ 'a.csv': 'id\n1\n' });
    const source = use('file', { path: `${url}${place.name}/a.csv`, sftp });
    return (await move(source, use('jsonl', { path: join(scratchFolder(), 'out') }))).error;
  }
  const knowing = (text, mode = 'strict') => ({
    known_hosts: { mode, known_hosts_path: join(scratchFolder({ hosts: text }), 'hosts') },
  });

  test('refuses a host that it does not know, by default', async () => {
    const here = project(pipeline(use('file', { path: `${SFTP_URL}/a.csv` }), use('stdout')));
    const { code, stderr } = await here.start(['run'], { env: { HOME: here.folder } }).done;
    expect([code, stderr]).toEqual([1, expect.stringContaining(`is not in ${here.folder}/.ssh/known_hosts`)]);
    const [sha256] = /SHA256:[\w+/]+/.exec(stderr);
    expect(await attempt({ known_hosts: { mode: 'fingerprint', sha256 } })).toBeUndefined();
    expect(
      (await attempt({ known_hosts: { mode: 'fingerprint', sha256: 'SHA256:other' } })).message,
    ).toContain('is not the one');
  });

  test('reads known_hosts as OpenSSH does', async () => {
    const line = readFileSync(SFTP_KNOWN_HOSTS, 'utf8');
    const [host, ...key] = line.split(' ');
    const hashed = knowing(line);
    execFileSync('ssh-keygen', ['-H', '-f', hashed.known_hosts.known_hosts_path], { stdio: 'ignore' });
    expect(await attempt(hashed)).toBeUndefined();
    expect(await attempt(knowing(`# note\nother,[127.0.0.?]:* ${key.join(' ')}`))).toBeUndefined();
    expect((await attempt(knowing(`*,!${line}`))).message).toContain('is not in');
    expect((await attempt(knowing(`${line}@revoked * ${key.join(' ')}`))).message).toContain('is revoked');
    const other = `${host} ${readFileSync(`${SFTP_KEY_FILE}.pub`)}`;
    expect((await attempt(knowing(other, 'accept_new'))).message).toContain('is not the one');
    const { known_hosts } = knowing('# no line feed', 'accept_new');
    expect(await attempt({ known_hosts })).toBeUndefined();
    expect(String(execFileSync('ssh-keygen', ['-F', host, '-f', known_hosts.known_hosts_path]))).toContain(
      'ssh-ed25519',
    );
  });

  test('logs in with a key, and says when a login is refused', async () => {
    const path = join(scratchFolder(), 'key');
    writeFileSync(path, readFileSync(SFTP_KEY_FILE), { mode: 0o600 });
    execFileSync('ssh-keygen', ['-p', '-N', 'open sesame', '-f', path], { stdio: 'ignore' });
    const { known_hosts } = PLACES.sftp.open().options.sftp;
    const withKey = (passphrase) =>
      attempt(
        { known_hosts, auth: { type: 'private_key', config: { path, passphrase } } },
        SFTP_URL.replace(/:\w+@/, '@'),
      );
    expect(await withKey('open sesame')).toBeUndefined();
    expect((await withKey('wrong')).code).toBe('CONFIG_INVALID');
    expect((await attempt({ known_hosts }, SFTP_URL.replace('@', 'x@'))).code).toBe('PERMISSION_DENIED');
  });
});

describe.runIf(inject('services').AZURE_URL)('Azure', () => {
  const { AZURE_URL: endpoint } = inject('services');

  test('reads a public container, and takes a signature and a Data Lake URL', async () => {
    const local = scratchFolder({ 'a.csv': 'id\n1\n' });
    await rclone('copy', '--azureblob-public-access=container', local, 'azure:open');
    const source = (more) =>
      use('file', { path: 'abfss://open@shoplake.dfs.core.windows.net/*.csv', azure: { endpoint }, ...more });
    expect(await textOf(source({ anonymous: true }))).toBe('{"id":"1"}\n');
    await rclone('copy', local, 'azure:closed');
    const signed = (auth) => source({ path: 'az://closed/', azure: { account: 'shoplake', endpoint, auth } });
    const { error } = await move(
      signed({ type: 'account_key', config: { account_key: 'd3Jvbmc=' } }),
      use('jsonl', { path: join(local, 'out') }),
    );
    expect(error.code).toBe('PERMISSION_DENIED');
    const fields = { sp: 'rl', se: '2099-01-01T00:00:00Z', sv: '2020-12-06', sr: 'c' };
    const text = [
      fields.sp,
      '',
      fields.se,
      '/blob/shoplake/closed',
      '',
      '',
      '',
      fields.sv,
      fields.sr,
      ...Array(7).fill(''),
    ].join('\n');
    const sig = createHmac('sha256', Buffer.from(inject('services').RCLONE_CONFIG_AZURE_KEY, 'base64'))
      .update(text)
      .digest('base64');
    const auth = { type: 'sas_token', config: { sas_token: `?${new URLSearchParams({ ...fields, sig })}` } };
    expect(await textOf(signed(auth))).toBe('{"id":"1"}\n');
  });
});

test.runIf(inject('services').GCS_URL)(
  'Cloud Storage gives an object that is stored gzip-encoded',
  async () => {
    const place = PLACES.gcs.open();
    await place.put({ 'a.csv': gzipSync('id\n1\n') }, '&contentEncoding=gzip');
    expect(await textOf(file(place, 'a.csv'))).toBe('{"id":"1"}\n');
  },
);
