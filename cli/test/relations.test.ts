import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { readRelation } from '../../packages/transforms/src/relations/read.ts';
import { testContext } from '../../test/support/batches.ts';
import { use } from '../../test/support/cli.ts';
import { edgesOf } from '../../test/support/events.ts';
import { fullProject, here, namesOf, tagsOf, tracesOf } from '../../test/support/full-lineage.ts';
import { configured } from '../../test/support/in-process.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

const files = { 'in.csv': 'id,code\n1,DE\n2,FR\n', 'codes.csv': 'iso,name,note\nDE,Germany,a\nIT,Italy,b\n' };
const codes = use('csv', { path: here('codes.csv') });
const lookup = (source) =>
  use('lookup', { source, on: { record: 'code', ref: 'iso' }, add: { country: 'name' } });
const lookingIn = (source, { sink = use('jsonl', { path: here('out.jsonl') }), after = [], ...rest } = {}) =>
  fullProject(use('csv', { path: here('in.csv') }), sink, {
    transforms: [lookup(source), ...after],
    files,
    ...rest,
  });
const countries = (made) => made.records('out.jsonl').map(({ country }) => country);
const PII = { columns: { name: { tags: { pii: 'true' } } } };

test.each([
  ['rows in the config', use('values', { columns: ['iso', 'name'], rows: [['DE', 'Germany']] })],
  [
    "those in faucet-stream's spelling",
    { type: 'values', columns: ['iso', 'name'], rows: [['DE', 'Germany']] },
  ],
  ["a file in faucet-stream's spelling", { type: 'csv', path: here('codes.csv') }],
])('a lookup reads %s', async (_, source) => {
  const made = lookingIn(source);
  expect((await made.report()).error).toBeUndefined();
  expect(countries(made)).toEqual(['Germany', null]);
});

test('a file is an input with edges and tags, in a run and in an offline export', async () => {
  const made = lookingIn({ ...codes, dataset: PII });
  const { last, warnings } = await made.report();
  const { jobs, unknowns } = await made.forecast({ offline: true });
  expect([warnings, unknowns]).toEqual([[], []]);
  for (const event of [last, jobs[0]]) {
    expect(namesOf(event.inputs)).toEqual([made.path('in.csv'), made.path('codes.csv')]);
    expect(tracesOf(event).country).toMatch(/iso JOIN, .*name IDENTITY, .*code JOIN$/);
    expect(tagsOf(event.outputs[0])).toEqual(['country pii=true']);
  }
});

test('basic mode names it too, and a dated path is one dataset', async () => {
  const basic = await lookingIn(codes, { lineage: { mode: 'basic', include_column_lineage: true } }).report();
  expect(namesOf(basic.last.inputs)[1]).toMatch(/codes\.csv$/);
  expect(edgesOf(basic.last).country).toEqual(['name']);
  const dated = lookingIn(use('csv', { path: here('codes-${now.year}.csv') }));
  const { jobs, unknowns } = await dated.forecast();
  expect(namesOf(jobs[0].inputs)[1]).toBe(dated.path('codes-*.csv'));
  expect(unknowns.join()).toContain("The fields of the lookup's source are not known");
});

test('a tagged value stays out of an error, and needs a salt', async () => {
  const source = { ...codes, dataset: PII };
  const cast = await lookingIn(source, { after: [use('cast', { fields: { country: 'int' } })] }).report();
  expect(cast.error.detail).toContain('withheld');
  const hash = await lookingIn(source, { after: [use('hash', { fields: ['country'] })] }).faucet('validate');
  expect(hash.stderr).toContain('has no salt, and "country" is tagged pii');
});

test('validate places each fault, and refuses what cannot be read whole', async () => {
  const url = 'postgres://u:CANARY@127.0.0.1:1/db';
  const sources = [
    use('csv', { pth: 'a.csv' }),
    use('csv', { path: '-' }),
    use('postgres', { connection_url: url, table: 't', incremental: { cursor_field: 'id' } }),
    use('postgres', { connection_url: url, tables: ['t'] }),
    use('kafka', { brokers: '127.0.0.1:1', topics: ['t'], group_id: 'g', idle_timeout: 1 }),
    use('values', { columns: ['iso', 'name'], rows: [['DE']] }),
  ];
  const { code, stderr } = await lookingIn(codes, { after: sources.map(lookup) }).faucet('validate');
  expect(code).not.toBe(0);
  const problems = [
    'unknown key "pth"',
    'cannot read stdin',
    'where it stopped',
    'has `tables`',
    'where it stopped',
    '1 value for 2',
  ];
  for (const [index, problem] of problems.entries())
    expect(stderr).toMatch(
      new RegExp(`faucet.yaml:\\d+:\\d+.*transforms\\[${index + 1}\\].config.source.*${problem}`),
    );
  expect(stderr).not.toContain('CANARY');
});

test('a run does not replace the file that it looks in', async () => {
  const made = lookingIn(codes, { sink: codes });
  expect((await made.faucet('run')).stderr).toContain('is both the lookup source and the output');
  expect(made.read('codes.csv')).toBe(files['codes.csv']);
});

test('a bad row of it fails the run', async () => {
  const made = lookingIn(codes);
  made.write('codes.csv', 'iso,name\nDE,Germany,extra\n');
  const { error } = await made.report();
  expect(error.message).toMatch(/^the lookup's source: .*codes.csv line 2/);
  expect(made.exists('out.jsonl')).toBe(false);
});

test('an API that fails once is asked again', async () => {
  let asked = 0;
  const server = createServer((_, response) =>
    asked++ === 0 ? response.writeHead(503).end() : response.end('[{"iso":"FR","name":"France"}]'),
  );
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  const made = lookingIn(
    use('rest', { base_url: `http://127.0.0.1:${server.address().port}`, path: '/codes' }),
  );
  expect((await made.forecast({ offline: true })).unknowns.join()).toContain(
    'Offline, the tables and fields of',
  );
  expect(asked).toBe(0);
  expect((await made.report()).error).toBeUndefined();
  expect(countries(made)).toEqual([null, 'France']);
});

test('the digest follows the rows, in any order', async () => {
  const made = lookingIn(codes);
  const digestOf = async (text) => {
    made.write('codes.csv', text);
    const source = configured('source', use('csv', { path: made.path('codes.csv') }));
    const context = { ...testContext(), relations: { depth: 'digest' } };
    return (await readRelation(source, 'codes', context, () => {}))[0].digest;
  };
  const first = await digestOf('a\n1\n2\n');
  expect(await digestOf('a\n2\n1\n')).toBe(first);
  for (const other of ['a\n1\n3\n', 'a\n1\n2\n2\n', 'b\n1\n2\n'])
    expect(await digestOf(other)).not.toBe(first);
});

describeWithPostgres('in PostgreSQL', () => {
  const database = useDatabase();
  const postgres = (config) => use('postgres', { connection_url: database.url, ...config });

  test('a query is traced to its tables, and its values keep their types', async () => {
    await database.query(`create table rates (iso text, rate numeric(30,2), live bool);
      insert into rates values ('DE', 12345678901234567890.10, true); create view live as select * from rates where live`);
    const made = lookingIn({ ...postgres({ query: 'select iso, rate as name from live' }), dataset: PII });
    const { last, warnings } = await made.report();
    expect(warnings).toEqual([]);
    expect(made.read('out.jsonl')).toContain('"country":12345678901234567890.10');
    const { jobs } = await made.forecast();
    for (const event of [last, jobs.find(({ job }) => job.namespace === 'test')]) {
      expect(namesOf(event.inputs)[1]).toMatch(/\.public\.live$/);
      expect(tracesOf(event).country).toContain('live.rate IDENTITY');
      expect(tagsOf(event.outputs[0])).toEqual(['country pii=true']);
    }
    expect(jobs.flatMap(({ inputs }) => namesOf(inputs)).join()).toContain('.public.rates');
  });

  test('doctor checks it', async () => {
    const { code, stdout } = await lookingIn(postgres({ table: 'missing' })).faucet('doctor');
    expect(code).not.toBe(0);
    expect(stdout).toMatch(/lookup source.*missing/s);
  });

  test('a mirror copies a table again when a row that it looks in has changed, and only then', async () => {
    await database.query(`create schema a; create schema b; create table a.t (id int primary key, code text);
      insert into a.t values (1, 'DE'); create table names (iso text, name text, seen int); insert into names values ('DE', 'old', 1)`);
    const made = lookingIn(codes);
    made.configure({
      pipeline: {
        source: postgres({ tables: ['a.*'] }),
        sink: postgres({ schema: 'b' }),
        per_table: {
          t: { incremental: { cursor_field: 'id' }, transforms: [lookup(postgres({ table: 'names' }))] },
        },
      },
    });
    await made.run();
    await database.query('update names set seen = 2');
    expect((await made.run()).stderr).not.toContain('again');
    await database.query("update names set name = 'new'");
    expect((await made.run()).stderr).toContain('the rows of a lookup have changed');
    expect(await database.query('select country from b.t')).toMatchObject([{ country: 'new' }]);
  });
});
