// Against Apache's REST catalog, with pyiceberg as the other reader and writer. The connector suite has the rest.
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, inject, onTestFinished, test, vi } from 'vitest';
import { startIceberg } from '../../scripts/services/iceberg.ts';
import { batchFor, created, NEVER, probed, scripted } from '../connectors/suite/ends.ts';
import { numbered } from '../connectors/suite/tables.ts';
import { project, use } from '../support/cli.ts';
import { fullProject, here } from '../support/full-lineage.ts';
import { startApi } from '../support/http-api.ts';
import { useIceberg } from '../support/iceberg.ts';
import { move, moveAll } from '../support/in-process.ts';
import { drift, records } from '../support/row-blocks.ts';
import { s3Folder } from '../support/s3.ts';
import { scratchFolder } from '../support/scratch.ts';

const services = inject('services');
const UPSERT = { write_mode: 'upsert', key: ['id'] };
const EVOLVE = { row: { drift: drift('evolve', { relax_nullability_on_missing: true }) } };
const isCommit = ({ text }) => text.includes('"requirements"');

/** The catalog behind a front, which `handle` may answer for. Its second argument passes the request on. */
function startFront(uri, handle) {
  return startApi((request) =>
    handle(request, async () => {
      const { method, url, text } = request;
      const answer = await fetch(uri + url, { method, body: text || undefined });
      return { status: answer.status, body: await answer.text() };
    }),
  );
}

describe.runIf(services.ICEBERG_URL)('iceberg', () => {
  const newTable = useIceberg();

  function opened(where) {
    const table = newTable(where);
    const end = (more) => use('iceberg', table.config(more));
    return {
      ...table,
      end,
      load: (rows, more, settings) => moveAll(records(...rows), end(more), settings),
      attempt: (rows, more, settings) => move(records(...rows), end(more), settings),
      ids: async () => (await table.rows()).map(({ id }) => id),
      async read(more, source = end(more)) {
        const path = join(scratchFolder(), 'out.jsonl');
        await moveAll(source, use('jsonl', { path }));
        return readFileSync(path, 'utf8').split('\n').slice(0, -1).sort();
      },
      /** A load that has its rows, and has not committed. */
      async begun(rows, more) {
        const writer = await (await created('sink', end(more))).open(NEVER, { commitsState: true });
        onTestFinished(() => writer.abort());
        await writer.write(batchFor(rows));
        return writer;
      },
    };
  }

  test('writes every type into a table that pyiceberg made, and copies it to a new one', async () => {
    const table = opened({ namespace: ['all types', 'é'], table: "it's" });
    await table.python(`
T = types
kinds = dict(id=T.IntegerType(), f=T.FloatType(), d=T.DoubleType(), n=T.DecimalType(38, 2), t=T.TimeType(), u=T.UUIDType(),
  l=T.ListType(20, T.LongType(), False), m=T.MapType(21, T.StringType(), 22, T.DateType(), False),
  s=T.StructType(T.NestedField(23, 'a b', T.DecimalType(5, 1)), T.NestedField(24, 'r', T.StringType(), required=True)),
  filename=T.StringType())
create(Schema(*[T.NestedField(at + 1, key, kind, required=key == 'id') for at, (key, kind) in enumerate(kinds.items())]))`);
    const full = `{"id":1,"f":0.5,"d":"NaN","n":-999999999999999999999999999999999999.99,"t":"23:59:59.999999","u":"f79c3e09-677c-4bbd-a479-3f349cb785e7","l":[9007199254740993,null],"m":{"k\\"=":"0001-01-01"},"s":{"a b":1.5,"r":"NULL"},"filename":"\\u0000'"}`;
    await table.load([full, { id: 2 }]);
    // This writes the first row again.
    await table.load([{ id: 2, l: [] }], UPSERT);
    const expected = [
      {
        ...{ id: 1, f: '0.5', d: 'nan', n: '-999999999999999999999999999999999999.99', t: '23:59:59.999999' },
        ...{ u: 'f79c3e09-677c-4bbd-a479-3f349cb785e7', l: ['9007199254740993', null] },
        ...{ m: [['k"=', '0001-01-01']], s: { 'a b': '1.5', r: 'NULL' }, filename: "\0'" },
      },
      { id: 2, f: null, d: null, n: null, t: null, u: null, l: [], m: null, s: null, filename: null },
    ];
    expect(await table.rows()).toEqual(expected);
    expect((await table.read())[0]).toBe(full);

    const copy = opened();
    await moveAll(table.end(), copy.end());
    expect(await copy.rows()).toEqual(expected);
    const primitives =
      'show([str(f.field_type) for f in table().schema().fields if f.field_type.is_primitive])';
    expect(await copy.python(primitives)).toEqual(await table.python(primitives));

    for (const [row, said] of [
      [{ id: null }, 'the column is required'],
      [{ f: 1 }, 'the column is required'],
      [{ id: 3, s: { 'a b': 1 } }, 'a null where one is required'],
      [{ id: 3, m: { k: 'infinity' } }, 'a time that Iceberg lacks'],
      [{ id: 3, t: '24:00:00' }, '24:00'],
      [{ id: 3, n: 0.001 }, 'would round it'],
    ])
      expect((await table.attempt([row])).error.message).toContain(said);
    expect(await table.ids()).toEqual([1, 2]);
  });

  test('leaves a new decimal room for later runs, and has no infinite times', async () => {
    const table = opened();
    await table.load(
      [
        { id: 1, n: 1.5, mixed: 1 },
        { id: 2, mixed: 'a' },
      ],
      { batch_size: 1 },
    );
    await table.load([{ id: 3, n: 0.30000000000000004 }]);
    expect((await table.rows()).map(({ n, mixed }) => [n, mixed])).toEqual([
      ['1.500000000000000000', '1'],
      [null, 'a'],
      ['0.300000000000000040', null],
    ]);
    const times = opened();
    const endless = { kinds: { id: 'integer', at: 'timestamp' }, rows: [{ id: '1', at: '-infinity' }] };
    expect((await move(scripted(endless), times.end())).error.message).toContain('no infinite times');
    expect((await moveAll(scripted(endless), times.end({ on_invalid_value: 'null' }))).valuesAdjusted).toBe(
      1,
    );
    expect(await times.rows()).toEqual([{ id: 1, at: null }]);
  });

  test('partitions as pyiceberg does, and gives bounds that hide no row from it', async () => {
    const table = opened();
    const moments = [
      '1969-12-31T23:59:59.999999',
      '1970-01-01T00:00:00',
      '2024-02-29T13:30:00',
      '1903-06-01T00:59:59',
    ];
    const columns = {
      long: ['integer', ['-1', '0', '9007199254740993', '34'], ['identity', 'bucket[7]', 'truncate[10]']],
      number: ['decimal', ['-0.01', '1.28', '14.2', '-1.29'], ['identity', 'bucket[7]', 'truncate[50]']],
      'a text': [
        'text',
        ['NULL', '', `é😀/${'z'.repeat(300)}`, '../x'],
        ['identity', 'bucket[7]', 'truncate[2]'],
      ],
      bytes: ['bytes', ['AP8=', '', 'gA==', 'AAECAw=='], ['identity', 'bucket[7]', 'truncate[1]']],
      flag: ['boolean', ['true', 'false', 'true', 'false'], ['identity']],
      time: ['time', moments.map((each) => each.slice(11)), ['identity', 'bucket[7]']],
      date: [
        'date',
        moments.map((each) => each.slice(0, 10)),
        ['identity', 'bucket[7]', 'year', 'month', 'day'],
      ],
      wall: ['timestamp', moments, ['identity', 'bucket[7]', 'year', 'month', 'day', 'hour']],
      instant: [
        'timestamptz',
        moments.map((each) => `${each}+01:00`),
        ['identity', 'bucket[7]', 'year', 'month', 'day', 'hour'],
      ],
    };
    const parts = Object.entries(columns).flatMap(([name, [kind, values, transforms]]) =>
      transforms.map((transform, at) => ({ source: `${name} ${at}`, transform, kind, values })),
    );
    const rowAt = (at) => Object.fromEntries(parts.map(({ source, values }) => [source, values[at] ?? null]));
    const given = {
      kinds: { id: 'integer', ...Object.fromEntries(parts.map(({ source, kind }) => [source, kind])) },
      rows: [0, 1, 2, 3, 4].map((at) => ({ id: String(at), ...rowAt(at) })),
    };
    const partition_spec = parts.map(({ source, transform }) => ({ source, transform }));
    await moveAll(scripted(given), table.end({ partition_spec }));
    // The row moves to another partition, and the manifest is written again.
    const moved = {
      ...given,
      rows: [
        { id: '0', ...rowAt(2) },
        { id: '5', ...rowAt(0) },
      ],
    };
    await moveAll(scripted(moved), table.end({ ...UPSERT, partition_spec }));
    expect(await table.ids()).toEqual([0, 1, 2, 3, 4, 5]);

    const [checked, faults] = await table.python(`
import pyarrow.parquet as pq
from pyiceberg.conversions import from_bytes
from pyiceberg.partitioning import _to_partition_representation as plain
t, faults, checked = table(), [], 0
for manifest in t.current_snapshot().manifests(t.io):
  for entry in manifest.fetch_manifest_entry(t.io):
    file = entry.data_file
    if not file.file_path.startswith(t.location()): faults.append(file.file_path)
    for row in pq.ParquetFile(file.file_path.removeprefix('file://')).read().to_pylist():
      for at, part in enumerate(t.spec().fields):
        field = t.schema().find_field(part.source_id)
        value = plain(field.field_type, row[field.name])
        right, summary = part.transform.transform(field.field_type)(value), manifest.partitions[at]
        within = lambda kind, value, low, high: from_bytes(kind, low) <= value <= from_bytes(kind, high)
        low, high = file.lower_bounds.get(field.field_id), file.upper_bounds.get(field.field_id)
        checked += 1
        if file.partition[at] != right: faults.append([part.name, file.partition[at], right])
        if value is None:
          if not summary.contains_null or not file.null_value_counts[field.field_id]: faults.append(['null', part.name])
          continue
        if not within(part.transform.result_type(field.field_type), right, summary.lower_bound, summary.upper_bound): faults.append(['summary', part.name])
        if not isinstance(value, bytes) and not within(field.field_type, value, low, high): faults.append(['bounds', part.name])
show(checked); show(faults)`);
    expect([checked, faults]).toEqual([6 * parts.length, []]);
    const plain = opened();
    for (const rows of [given, moved]) await moveAll(scripted(rows), plain.end(UPSERT));
    expect(await table.read()).toEqual(await plain.read());
    expect(await table.rows()).toEqual(await plain.rows());

    const other = await table.attempt([{ id: 9 }], { partition_spec: [{ source: 'id' }] });
    expect(other.error.message).toContain('partition_spec says identity(id)');
    const ofText = await opened().attempt([{ at: 'x' }], {
      partition_spec: [{ source: 'at', transform: 'day' }],
    });
    expect(ofText.error.message).toContain('"at" is of type string, which faucet cannot partition by day');
  });

  test('follows what pyiceberg changes, and changes columns and rows in one commit', async () => {
    const table = opened();
    await table.python(`
schema = pa.schema([('id', pa.int32()), pa.field('old', pa.string(), False), ('gone', pa.string())])
t = create(schema, properties={'format-version': '1'})
t.append(pa.table([[1, 2, 3], ['a', 'b', 'c'], ['x', 'y', 'z']], schema=schema))
with t.update_spec() as change: change.add_identity('id')`);
    expect((await table.attempt([{ id: 4, old: 'd' }])).error.message).toContain('format version 1');
    await table.python('table().transaction().upgrade_table_version(2).commit_transaction()');
    expect((await table.attempt([{ id: 4, old: 'd' }], UPSERT)).error.hint).toContain('rewrite_manifests');
    await table.load([{ id: 4, old: 'd' }]);
    const [first] = await table.python(`
t = table(); show(str(t.current_snapshot().snapshot_id))
with t.update_schema() as change: change.rename_column('old', 'note').delete_column('gone')
t.transaction().set_properties({'write.metadata.metrics.column.note': 'counts'}).commit_transaction()`);
    expect((await table.attempt([{ id: 5 }], UPSERT)).error.message).toContain(
      'no value for the required column "note"',
    );

    const front = await startFront(table.uri, (_, pass) => pass());
    await table.load(
      [{ id: 2, gone: 'new' }, { id: 2 ** 40 }],
      { ...UPSERT, catalog: { uri: front.url } },
      EVOLVE,
    );
    expect(front.requests.filter(isCommit)).toHaveLength(1);
    await table.python("table().delete('id = 3')");
    const rows = [
      { id: 1, note: 'a', gone: null },
      { id: 2, note: 'b', gone: 'new' },
      { id: 4, note: 'd', gone: null },
      { id: 2 ** 40, note: null, gone: null },
    ];
    expect(await table.rows()).toEqual(rows);
    expect(await table.read()).toEqual(rows.map((row) => JSON.stringify(row)).sort());
    const atFirst = use('iceberg', JSON.stringify(table.config()).replace('{', `{"snapshot_id":${first},`));
    expect((await table.read({}, atFirst))[0]).toBe('{"id":1,"old":"a","gone":"x"}');

    await table.load([{ id: 7, note: 'private' }], { write_mode: 'overwrite' });
    expect(
      await table.python(`
t = table(); summary = t.current_snapshot().summary
show([summary.operation.value, summary['deleted-records'], summary['total-records']])
show([list(task.file.lower_bounds) for task in t.scan().plan_files()])`),
    ).toEqual([['overwrite', '4', '1'], [[1]]]);
  });

  test('ends as a replay of any changes does, with a key of two columns and rows that change partition', async () => {
    const table = opened();
    const cell = fc.option(fc.constantFrom('a', 'b', 'c'));
    const change = fc.record(
      {
        id: fc.nat(20),
        old: fc.constantFrom('x', 'y'),
        op: fc.constantFrom('u', 'u', 'd'),
        c0: cell,
        fields: cell,
        rowid: cell,
      },
      { requiredKeys: ['id', 'old'], noNullPrototype: true },
    );
    const empty = { c0: null, fields: null, rowid: null };
    const expected = new Map();
    const settings = {
      ...UPSERT,
      key: ['id', 'old'],
      delete_marker: { field: 'op', values: ['d'] },
      batch_size: 7,
    };
    for (const changes of fc.sample(fc.noBias(fc.array(change, { minLength: 40, maxLength: 60 })), 3)) {
      await table.load(changes, { ...settings, partition_spec: [{ source: 'c0' }] });
      for (const { op, ...row } of changes) {
        const key = `${row.id} ${row.old}`;
        if (op === 'd') expected.delete(key);
        else expected.set(key, { ...empty, ...expected.get(key), ...row });
      }
      const rows = await table.rows();
      expect([rows.length, new Map(rows.map((row) => [`${row.id} ${row.old}`, row]))]).toEqual([
        expected.size,
        expected,
      ]);
    }
  });

  test('is compared by verify', async () => {
    const table = opened();
    const lines = (...ids) =>
      ids.map((id) => `{"id":${id},"n":1.5,"doc":{"a":[${id}]},"ok":true}\n`).join('');
    const here = project(
      { pipeline: { source: use('jsonl', { path: 'in.jsonl' }), sink: table.end(UPSERT) } },
      { 'in.jsonl': lines(1, 2) },
    );
    await table.load([...lines(1, 3).trim().split('\n'), { id: 2, n: 7 }]);
    const { code, stdout } = await here.faucet('verify', '--json');
    expect([code, JSON.parse(stdout).tables]).toMatchObject([1, [{ missing: 0, extra: 1, different: 1 }]]);
  });

  test.for([
    ['its answer is lost', async (pass) => (await pass()) && 'reset'],
    ['a gateway times out after it', async (pass) => (await pass()) && { status: 504 }],
    ['a gateway sends it twice', async (pass) => (await pass()) && pass()],
    ['it is lost', () => 'reset'],
  ])('stores the rows once when a commit is sent and %s', async ([, fault]) => {
    const table = opened();
    let isDue;
    const front = await startFront(table.uri, (request, pass) => {
      if (!isCommit(request) || !isDue) return pass();
      isDue = false;
      return fault(pass);
    });
    for (const id of [1, 2]) {
      isDue = true;
      await table.load([{ id }], { catalog: { uri: front.url } });
    }
    expect(await table.ids()).toEqual([1, 2]);
  });

  test('takes a commit that lands late for its own, and says when it cannot know', async () => {
    const table = opened();
    await table.load([{ id: 1 }]);
    const held = [];
    let isAway = false;
    const front = await startFront(table.uri, async (request, pass) => {
      if (!isCommit(request)) return isAway ? { status: 403 } : pass();
      isAway = held.push(pass) === 3;
      if (held.length === 1) return 'reset';
      await held[isAway ? 2 : 0]();
      return isAway ? 'reset' : pass();
    });
    await table.load([{ id: 2 }], { catalog: { uri: front.url } });
    expect((await table.attempt([{ id: 3 }], { catalog: { uri: front.url } })).error.kind).toBe(
      'commit_in_doubt',
    );
    expect(await table.ids()).toEqual([1, 2, 3]);
  });

  test('lets writers race to create, append and upsert, but not to move one bookmark', async () => {
    const table = opened();
    const race = async (...loads) => {
      const writers = await Promise.all(loads.map(([rows, more]) => table.begun(rows, more)));
      return Promise.allSettled(writers.map((writer, at) => writer.commit(loads[at][2])));
    };
    const outcomes = async (...loads) =>
      (await race(...loads)).map(({ reason }) => reason?.code ?? 'ok').sort();
    const wider = { kinds: { late: 'text', id: 'integer' }, rows: [{ late: 'x', id: '3' }] };
    expect(await outcomes([numbered(1, 1)], [numbered(2, 2)], [wider])).toEqual(['ok', 'ok', 'ok']);
    expect(await outcomes([numbered(4, 5), UPSERT], [numbered(5, 6), UPSERT])).toEqual(['ok', 'ok']);
    const moving = [numbered(7, 7), {}, { key: 'k', json: '{}', previous: undefined }];
    expect(await outcomes(moving, moving)).toEqual(['STATE_LOCKED', 'ok']);
    const rows = await table.rows();
    expect(rows.map(({ id }) => id)).toEqual([1, 2, 3, 4, 5, 6, 7]);
    expect(rows[2]).toEqual({ id: 3, note: null, late: 'x' });
  });

  test('has a bookmark that goes back with a rollback, and outlives its snapshot', async () => {
    const table = opened();
    const { states } = await created('sink', table.end());
    const load = async (id, previous) =>
      (await table.begun(numbered(id, id))).commit({ key: 'k', json: `${id}`, previous });
    const rollBack =
      't = table(); t.manage_snapshots().rollback_to_snapshot(t.current_snapshot().parent_snapshot_id).commit()';
    const expire = (kept) =>
      `t = table(); t.maintenance.expire_snapshots().by_ids([s.snapshot_id for s in sorted(t.snapshots(), key=lambda s: s.sequence_number)][:-${kept}]).commit()`;
    await load(1, undefined);
    await load(2, '1');
    await table.python(rollBack);
    expect(await states.read('k', NEVER)).toBe('1');
    await table.load([{ id: 8 }]);
    await load(2, '1');
    await table.load([{ id: 9 }]);
    await table.python(expire(1));
    expect(await states.read('k', NEVER)).toBe('2');
    await load(3, '2');
    await table.python(rollBack);
    expect(await states.read('k', NEVER)).toBeUndefined();
    await expect(load(1, undefined)).rejects.toThrow('rolled back');
    expect(await table.ids()).toEqual([1, 2, 8, 9]);
  });

  // Apache's catalog checks no login, so the front does.
  test('signs in by OAuth or a token, and follows the prefix of a warehouse', async () => {
    const table = opened();
    const front = await startFront(table.uri, async (request, pass) => {
      const { path, headers, text, query } = request;
      if (path === '/v1/oauth/tokens') {
        const isKnown =
          text === 'grant_type=client_credentials&scope=catalog&client_id=me&client_secret=canary%3Asecret';
        return isKnown ? { json: { access_token: 'canary-token' } } : { status: 401, body: text };
      }
      if (headers.authorization !== 'Bearer canary-token' || headers['x-realm'] !== 'eu')
        return { status: 401, body: headers.authorization };
      if (path === '/v1/config')
        return { json: { defaults: {}, overrides: { prefix: `w/${query.warehouse}` } } };
      if (!path.startsWith('/v1/w/sales/')) return { status: 400 };
      request.url = request.url.replace('/w/sales', '');
      return pass();
    });
    const login = (credential, token) => ({
      catalog: {
        uri: `${front.url}/`,
        warehouse: 'sales',
        credential,
        properties: { 'header.X-Realm': 'eu', token },
      },
    });
    const plain = (given) => JSON.parse(JSON.stringify(given));
    await table.load([{ id: 1 }], plain(login('me:canary:secret')));
    await table.load([{ id: 2 }], plain(login(undefined, 'canary-token')));
    expect(await table.ids()).toEqual([1, 2]);
    for (const wrong of [login('me:canary-wrong'), login(undefined, 'canary-wrong')]) {
      const { error } = await table.attempt([{ id: 3 }], plain(wrong));
      expect(error.code).toBe('PERMISSION_DENIED');
      expect([error.message, error.detail, error.hint].join()).not.toContain('canary');
    }
  });

  test('refuses a table on a disk that only the catalog has', async () => {
    const table = opened();
    await table.load([{ id: 1 }]);
    const front = await startFront(table.uri, async (_, pass) => {
      const { status, body } = await pass();
      return { status, body: body.replaceAll('/warehouse/', '/elsewhere/') };
    });
    const { error } = await table.attempt([{ id: 2 }], { catalog: { uri: front.url } });
    expect(error.message).toContain('a disk that cannot be seen here');
  });

  test('says how to install an extension that it cannot fetch, and fetches one that it can', async () => {
    const table = opened();
    await table.load([{ id: 1 }]);
    const [directory, empty] = [scratchFolder(), join(scratchFolder(), 'empty')];
    mkdirSync(empty);
    vi.stubEnv('FAUCET_DUCKDB_EXTENSION_DIRECTORY', directory);
    vi.stubEnv('FAUCET_DUCKDB_EXTENSION_REPOSITORY', empty);
    const { error } = await table.attempt([{ id: 2 }], UPSERT);
    expect(error.message).toContain("DuckDB's avro extension is not installed, and cannot be fetched");
    expect(error.hint).toContain('"INSTALL avro; INSTALL iceberg; INSTALL httpfs" in DuckDB v1.5.5');
    expect(await probed((await created('source', table.end())).probe(NEVER))).toContainEqual(
      expect.stringContaining('cannot be fetched'),
    );
    vi.stubEnv('FAUCET_DUCKDB_EXTENSION_REPOSITORY', services.FAUCET_DUCKDB_EXTENSION_REPOSITORY);
    expect(await table.read()).toEqual(['{"id":1}']);
    expect(readdirSync(directory)).toEqual(['v1.5.5']);
  });

  test("gives lineage its folder and its snapshot, and joins Spark's events", async () => {
    const table = opened();
    const files = { 'in.jsonl': '{"id":1}\n' };
    const writing = fullProject(use('jsonl', { path: here('in.jsonl') }), table.end(), { files });
    const { first, last } = await writing.report();
    const read = (await fullProject(table.end(), use('jsonl', { path: here('out.jsonl') })).report()).last;
    const [location, snapshot] = await table.python(
      't = table(); show(t.location()); show(str(t.current_snapshot().snapshot_id))',
    );
    const folder = { namespace: 'file', name: location.replace('file://', '') };
    expect(first.outputs[0].facets.version).toBeUndefined();
    for (const dataset of [last.outputs[0], read.inputs[0]])
      expect(dataset).toMatchObject({
        namespace: table.uri,
        name: table.name,
        facets: {
          symlinks: { identifiers: [{ ...folder, type: 'LOCATION' }] },
          version: { datasetVersion: snapshot },
          schema: { fields: [{ name: 'id', type: 'long' }] },
        },
      });
    const spark = {
      ...last,
      run: { runId: '01890000-0000-7000-8000-000000000000' },
      job: { namespace: 'spark', name: 'report' },
      inputs: [folder],
      outputs: [{ namespace: 's3://lake', name: 'daily_report' }],
    };
    writing.write('all.jsonl', [last, spark].map((event) => `${JSON.stringify(event)}\n`).join(''));
    const { stdout } = await writing.faucet('lineage', 'downstream', 'in.jsonl', '--from', 'all.jsonl');
    expect(stdout).toContain('daily_report');
  });

  test.runIf(services.S3_URL)(
    'keeps a table in S3, with keys from the config, the catalog or the environment',
    async () => {
      const { url, bucket, prefix } = s3Folder();
      const place = {
        's3.endpoint': url,
        's3.region': 'us-east-1',
        'client.region': 'us-east-1',
        's3.path-style-access': 'true',
      };
      const keys = (id, secret) => ({ 's3.access-key-id': id, 's3.secret-access-key': secret });
      const right = keys(services.AWS_ACCESS_KEY_ID, services.AWS_SECRET_ACCESS_KEY);
      const catalog = await startIceberg({
        'io-impl': 'org.apache.iceberg.aws.s3.S3FileIO',
        's3.chunked-encoding-enabled': 'false',
        warehouse: `s3://${bucket}/${prefix}lake`,
        ...place,
        ...right,
      });
      onTestFinished(catalog.stop);
      const table = opened({ uri: catalog.url, properties: { ...place, ...right } });
      const through = (uri, properties) => ({ catalog: { uri, properties } });
      await table.load(
        [
          { id: 1, v: 'a' },
          { id: 2, v: 'a' },
        ],
        { partition_spec: [{ source: 'v' }] },
      );
      await table.load([{ id: 2, v: 'b' }], { ...UPSERT, ...through(catalog.url, { 's3.endpoint': url }) });

      const wrong = { ...place, ...keys(services.AWS_ACCESS_KEY_ID, 'canary-wrong-secret') };
      const vending = await startFront(catalog.url, async ({ path }, pass) => {
        const { status, body } = await pass();
        const vended = JSON.stringify([{ prefix: `s3://${bucket}/`, config: right }]);
        return {
          status,
          body: path.endsWith('/t') ? `{"storage-credentials":${vended},${body.slice(1)}` : body,
        };
      });
      const { last, text } = await fullProject(
        records({ id: 3, v: 'c' }),
        table.end(through(vending.url, wrong)),
      ).report();
      expect(last.outputs[0].facets.symlinks.identifiers).toEqual([
        {
          namespace: `s3://${bucket}`,
          name: `${prefix}lake/${table.name.replace('.', '/')}`,
          type: 'LOCATION',
        },
      ]);
      expect(text).not.toContain(services.AWS_SECRET_ACCESS_KEY);

      const reader = { ...place, ...keys(services.S3_READER_KEY_ID, services.S3_READER_SECRET) };
      for (const properties of [wrong, reader])
        expect((await table.attempt([{ id: 4 }], through(catalog.url, properties))).error.code).toBe(
          'PERMISSION_DENIED',
        );
      const rows = [
        { id: 1, v: 'a' },
        { id: 2, v: 'b' },
        { id: 3, v: 'c' },
      ];
      expect(await table.rows()).toEqual(rows);
      expect(await table.read(through(catalog.url, reader))).toEqual(rows.map((row) => JSON.stringify(row)));
    },
  );
});
