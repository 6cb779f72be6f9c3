import { symlinkSync } from 'node:fs';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { project, use } from '../../test/support/cli.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

const CANARY = 'canary@example.com';
const LINEAGE = { namespace: 'test', mode: 'full', transport: use('file', { path: 'events.jsonl' }) };
const tag = (key, column = 'email') => ({ dataset: { columns: { [column]: { tags: { [key]: 'yes' } } } } });
const trigger = (table, body, when = 'after') => `
  create function ${table}_fn() returns trigger language plpgsql as $$begin ${body}; return new; end$$;
  create trigger fires ${when} insert on ${table} for each row execute function ${table}_fn();`;

/** The verdict on each dataset, by the last part of its name, and the jobs that report no output. */
async function exposureOf(app, ...question) {
  const { places, readers } = JSON.parse((await app.faucet('lineage', ...question, '--json')).stdout);
  const short = (id) => id.replace(/^file:.*\/|^(?!file:).*\./, '');
  const verdicts = places.toReversed().map((place) => [short(place.dataset), place.doubt ?? place.exposure]);
  return {
    ...Object.fromEntries(verdicts),
    readers: [...new Set(readers.map(({ job }) => short(job)))].sort(),
  };
}

describeWithPostgres('values that the database moves by itself', () => {
  const db = useDatabase(`
    create table people as select 1 as id, '${CANARY}' as email;
    create view mailing as select email as address from people;
    create table stamped (id int primary key, email text, at timestamptz);
    create table child (id int references stamped);
    create table audited (id int, email text); create table trail (note text);
    create table ruled (id int, email text); create table ruled_log (note text);
    create table parted (id int, email text) partition by list (id); create table part_log (note text);
    create table parted_1 partition of parted default;
    create table apart (note text);
    ${trigger('stamped', 'new.at := now()', 'before')}
    ${trigger('audited', 'insert into trail values (new.email)')}
    ${trigger('parted_1', 'insert into part_log values (new.email)')}
    create rule logs as on insert to ruled do also insert into ruled_log values ('inserted');
    create type contact as (value text);
    create function contact_of(int) returns contact language plpgsql as 'begin return row((select email from people)); end';
    create cast (int as contact) with function contact_of(int);`);
  const other = useDatabase(`
    create table dynamic (email text); create table hidden (note text);
    ${trigger('dynamic', `execute 'insert into hid' || 'den values ($1)' using new.email`)}
    insert into dynamic values ('${CANARY}');
    create foreign data wrapper nowhere; create server far foreign data wrapper nowhere;
    create foreign table linked (note text) server far options (table_name 'trail');
    create view outside as table linked;`);
  const postgres = (config, { url } = db) => use('postgres', { connection_url: url, ...config });
  const extract = (id, source, rest) => ({
    id,
    source,
    sink: use('jsonl', { path: `${id}.jsonl` }),
    ...rest,
  });

  test('are never given as safe', async () => {
    const loads = ['stamped', 'audited', 'ruled', 'parted'];
    const app = project({
      pipeline: {},
      lineage: LINEAGE,
      matrix: [
        extract('mailing', { ...postgres({ table: 'mailing' }), ...tag('pii', 'address') }),
        ...loads.map((id) => ({
          id,
          source: postgres({ table: 'people' }),
          sink: postgres({ table_name: id }),
        })),
        extract('trail', postgres({ table: 'trail' }), { depends_on: ['audited'] }),
        extract('apart', postgres({ query: 'select note::text from apart' })),
        extract('cast', postgres({ query: 'select (1::contact).value from apart' })),
        extract('dynamic', { ...postgres({ table: 'dynamic' }, other), ...tag('secret') }),
        extract('hidden', postgres({ table: 'hidden' }, other)),
      ],
    });
    const [, scan] = await Promise.all([app.run(), app.faucet('lineage', 'scan', other.url, '--no-sample')]);
    app.write('scan.jsonl', scan.stdout);
    expect(app.read('trail.jsonl') + app.read('hidden.jsonl')).toMatch(/canary.*canary/s);
    const [pii, secret, scanned] = await Promise.all([
      exposureOf(app, 'tagged', 'pii'),
      exposureOf(app, 'tagged', 'secret'),
      exposureOf(
        app,
        'copies',
        'mailing',
        '--column',
        'address',
        '--from',
        'events.jsonl',
        '--from',
        'scan.jsonl',
      ),
    ]);
    expect(pii).toMatchObject({
      people: 'clear',
      stamped: 'clear',
      trail: 'side-effect',
      'trail.jsonl': 'side-effect',
      ruled_log: 'side-effect',
      part_log: 'side-effect',
      'cast.jsonl': 'unknown-inputs',
      readers: ['audited (triggers)', 'parted (triggers)', 'ruled (triggers)'],
    });
    expect([pii['apart.jsonl'], pii['hidden.jsonl'], secret['apart.jsonl']]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
    expect(secret).toMatchObject({ 'hidden.jsonl': 'side-effect', readers: ['dynamic (triggers)'] });
    expect(scanned).toMatchObject({
      people: 'clear',
      outside: expect.stringMatching(/side-effect|unknown-inputs/),
      readers: expect.arrayContaining(['linked (remote side)']),
    });
  });
});

describeWithPostgres('a mirror that gains a mask', () => {
  const db = useDatabase(
    `create table people (id int primary key, email text); insert into people values (1, '${CANARY}'), (2, 'b')`,
  );

  test('is not called masked while it keeps its old rows, and fails status once verify has seen them', async () => {
    const config = (transforms) => ({
      name: 'shop',
      lineage: LINEAGE,
      pipeline: {
        source: use('postgres', { connection_url: db.url, tables: ['people'] }),
        sink: use('postgres', { connection_url: db.url, schema: 'copy' }),
        per_table: { people: { incremental: { cursor_field: 'id' }, transforms, ...tag('pii') } },
      },
    });
    const app = project(config([]));
    await app.run();
    await db.query(`insert into people values (3, 'c')`);
    app.write('faucet.yaml', JSON.stringify(config([use('redact', { fields: ['email'] })])));
    await app.run('--keep-bookmark');
    expect(JSON.stringify(await db.query('table copy.people'))).toContain(CANARY);
    const { places } = JSON.parse((await app.faucet('lineage', 'tagged', 'pii', '--json')).stdout);
    expect(places.find(({ dataset }) => dataset.endsWith('copy.people'))).toMatchObject({
      exposure: 'unknown',
      doubt: 'earlier-run',
    });
    expect(await app.faucet('verify')).toMatchObject({ code: 1 });
    expect(await app.faucet('status')).toMatchObject({ code: 1 });
  });
});

test("a SQLite trigger may reach any table of its file, and no other file's", async () => {
  const sqlite = (file, config) => use('sqlite', { database_url: `sqlite:${file}`, ...config });
  const extract = (id, file) => ({
    id,
    depends_on: ['load'],
    source: sqlite(file, { table: 'trail' }),
    sink: use('jsonl', { path: `${id}.jsonl` }),
  });
  const load = {
    id: 'load',
    source: { ...use('csv', { path: 'in.csv' }), ...tag('pii') },
    sink: sqlite('a.db', { table_name: 'people' }),
  };
  const app = project({
    pipeline: {},
    lineage: LINEAGE,
    matrix: [load, extract('near', 'a.db'), extract('far', 'b.db')],
  });
  app.write('in.csv', `email\n${CANARY}\n`);
  for (const file of ['a.db', 'b.db']) {
    const db = new Database(app.path(file));
    db.exec(`create table people (email text); create table trail (note text);
      create trigger fires after insert on people begin insert into trail values (new.email); end`);
    db.close();
  }
  await app.run();
  const found = await exposureOf(app, 'tagged', 'pii');
  expect([app.read('near.jsonl').includes(CANARY), found['near.jsonl'], found['far.jsonl']]).toEqual([
    true,
    'side-effect',
    undefined,
  ]);
});

test('a file that is read through a symbolic link is the same dataset', async () => {
  const csv = (path, more) => ({ ...use('csv', { path }), ...more });
  const flow = (name, source, sink) => ({ name, pipeline: { source, sink }, lineage: LINEAGE });
  const app = project(flow('first', csv('people.csv', tag('pii')), csv('extract.csv')), {
    'people.csv': `email\n${CANARY}\n`,
  });
  await app.run();
  symlinkSync('extract.csv', app.path('latest.csv'));
  app.configure(flow('second', csv('latest.csv'), csv('mailing.csv')));
  await app.run();
  expect(await exposureOf(app, 'tagged', 'pii')).toMatchObject({ 'mailing.csv': 'clear' });
});
