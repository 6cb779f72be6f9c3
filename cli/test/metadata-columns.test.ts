import { expect, test } from 'vitest';
import { FILE_LINEAGE, pipeline, project, use } from '../../test/support/cli.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';
import { zipOf } from '../../test/support/workbooks.ts';

const metadata_columns = { columns: ['run_id', 'file', 'line'] };
const DROPS = use('file', { path: 'in/', incremental: { by: 'file' } });

test('line is the one that an editor shows, and the events list the file', async () => {
  const csv = 'Report\nid,tags,note\n1,a|b,"two\nlines"\n\n2,c,out\n3,d,x\n';
  const transforms = [
    use('filter', { path: 'id', op: 'ne', value: '2' }),
    use('split', { field: 'tags', delimiter: '|' }),
    use('explode', { path: 'tags' }),
    use('select', { fields: ['tags'] }),
  ];
  const columns = ['run_id', 'file', 'line', 'source', 'sequence', 'loaded_at', 'extracted_at'];
  const here = project(
    pipeline(use('file', { path: 'in/', csv: { skip_rows: 1 } }), use('jsonl', { path: 'out.jsonl' }), {
      transforms,
      metadata_columns: { prefix: 'm', columns },
      lineage: { ...FILE_LINEAGE, mode: 'full' },
    }),
    { 'in/a.csv': csv },
  );
  await here.run();
  const rows = here.records('out.jsonl');
  expect(rows.map((row) => [row.tags, row.m_line, row.m_sequence])).toEqual([
    ['a', 3, 1],
    ['b', 3, 2],
    ['d', 7, 3],
  ]);
  const { run, inputs, outputs } = here.events().at(-1);
  expect(rows[0]).toMatchObject({ m_run_id: run.runId, m_file: 'in/a.csv', m_source: 'file' });
  expect(Date.parse(rows[0].m_extracted_at)).toBeLessThanOrEqual(Date.parse(rows[0].m_loaded_at));
  expect(outputs[0].facets.columnLineage.fields.m_line).toEqual({ inputFields: [] });
  expect(inputs).toHaveLength(1);
  expect(inputs[0].inputFacets.faucet_files.files).toEqual([
    { name: expect.stringMatching(/\/in\/a\.csv$/), size: csv.length, version: expect.any(String) },
  ]);
});

test('a field of the same name is refused', async () => {
  const config = pipeline(use('file', { path: 'a.csv' }), use('jsonl', { path: 'out.jsonl' }), {
    metadata_columns,
  });
  const here = project(config, { 'a.csv': 'id,_FAUCET_file\n1,x\n' });
  expect((await here.faucet('run')).stderr).toContain('would replace the field "_FAUCET_file"');
  expect(here.exists('out.jsonl')).toBe(false);
});

test('a changed file or zip replaces its own rows in SQLite', async () => {
  const sink = use('sqlite', { database_url: 'a.db', table_name: 't' });
  const files = {
    'in/a.csv': 'id\n1\n2\n',
    'in/b.csv': 'id\n3\n',
    'in/c.zip': await zipOf({ 'inside.csv': 'id\n5\n' }),
  };
  const here = project(pipeline(DROPS, sink, { metadata_columns }), files);
  await here.run();
  here.write('in/c.zip', await zipOf({ 'inside.csv': 'id\n6\n' }));
  here.write('in/a.csv', 'id\n4\n');
  await here.run();
  const { stdout } = await here.faucet('copy', 'sqlite:a.db', '-', '--query', 'select id from t order by 1');
  expect(stdout).toBe('{"id":"3"}\n{"id":"4"}\n{"id":"6"}\n');
});

test('without run_id a changed file is refused, for rows of its name may be those of another pipeline', async () => {
  const sink = use('sqlite', { database_url: 'a.db', table_name: 't' });
  const config = pipeline(DROPS, sink, { metadata_columns: { columns: ['file'] } });
  const here = project(config, { 'in/a.csv': 'id\n1\n' });
  await here.run();
  here.write('in/a.csv', 'id\n2\n');
  expect((await here.faucet('run')).stderr).toMatch(/has changed since.*file and run_id/s);
});

describeWithPostgres('metadata columns in PostgreSQL', () => {
  const db = useDatabase(`
    create table old (id text); insert into old values ('0');
    create table strict (id int check (id <> 2), _faucet_run_id text, _faucet_file text, _faucet_line int);
    create schema app; create table app.t (id int primary key); insert into app.t values (1)`);
  const into = (table_name) => use('postgres', { connection_url: db.url, table_name });
  const column = async (sql) => (await db.query(sql)).map((row) => Object.values(row).join(' '));

  test('a table gains them only by evolve, and a changed file replaces its rows or nothing', async () => {
    const files = { 'in/a.csv': 'id\n1\n2\n', 'in/b.csv': 'id\n3\n' };
    const here = project(undefined, files);
    const source = use('file', { path: 'in/', incremental: { by: 'file', checkpoint_rows: 1 } });
    const withDrift = (on_drift) => {
      const config = pipeline(source, into('old'), { metadata_columns });
      here.configure({ ...config, pipeline: { ...config.pipeline, schema: { on_drift } } });
    };
    const rows = () => column('select id, _faucet_file from old order by 1');
    withDrift('ignore');
    expect((await here.faucet('run')).stderr).toMatch(/lacks "_faucet_run_id".*on_drift: evolve/s);
    withDrift('evolve');
    expect((await here.run()).stderr).not.toContain('drift');
    const loaded = ['0 ', '1 in/a.csv', '2 in/a.csv', '3 in/b.csv'];
    here.write('in/a.csv', 'id\n4\n');
    here.write('in/b.csv', 'id\n"5');
    expect((await here.faucet('run')).code).toBe(1);
    expect(await rows()).toEqual(loaded);
    here.write('in/b.csv', 'id\n5\n');
    await here.run();
    expect(await rows()).toEqual(['0 ', '4 in/a.csv', '5 in/b.csv']);
    here.write('in/b.csv', 'id\n6\n');
    await db.query("insert into old (id, _faucet_file) values ('theirs', 'in/b.csv')");
    expect((await here.faucet('run')).stderr).toContain("may be another pipeline's");
    await db.query("update old set _faucet_file = null where _faucet_file = 'in/b.csv'");
    expect((await here.faucet('run')).stderr).toContain('may be among those with no _faucet_file');
  });

  test('a replayed row keeps its file and line, and names the run of the replay', async () => {
    const transforms = [use('cast', { fields: { id: 'int' } })];
    const config = pipeline(use('file', { path: 'a.jsonl' }), into('strict'), {
      transforms,
      metadata_columns,
    });
    config.pipeline.dlq = { sink: use('jsonl', { path: 'dlq.jsonl' }) };
    const here = project(config, { 'a.jsonl': '{"id":1}\n{"id":2}\n\n{"id":"three"}\n{oops\n' });
    await here.run();
    await db.query('alter table strict drop constraint strict_id_check');
    const mended = { transform: { id: 3 }, parse: { id: 4 } };
    const letters = here
      .records('dlq.jsonl')
      .map((each) => ({ ...each, payload: mended[each.stage] ?? each.payload }));
    here.write('dlq.jsonl', letters.map((each) => `${JSON.stringify(each)}\n`).join(''));
    const replay = await here.faucet('dlq', 'replay', 'faucet.yaml', '--from', 'dlq.jsonl');
    expect(replay.code, replay.stderr).toBe(0);
    const [first, second] = [here.events()[0].run.runId, here.events().at(-1).run.runId];
    expect(await column('select * from strict order by id')).toEqual([
      `1 ${first} a.jsonl 1`,
      `2 ${second} a.jsonl 2`,
      `3 ${second} a.jsonl 4`,
      `4 ${second} a.jsonl 5`,
    ]);
  });

  test('a row that verify repairs names its line, and no run', async () => {
    const sink = use('postgres', {
      connection_url: db.url,
      table_name: 'keyed',
      write_mode: 'upsert',
      key: ['id'],
    });
    const config = pipeline(use('file', { path: 'a.csv' }), sink, {
      metadata_columns: { ...metadata_columns, prefix: 'm' },
    });
    const here = project(config, { 'a.csv': 'id\n1\n2\n' });
    await here.run();
    await db.query("delete from keyed where id = '2'");
    expect((await here.faucet('verify', '--repair')).code).toBe(0);
    expect(await column('select id, m_file, m_line, m_run_id is null from keyed order by 1')).toEqual([
      '1 a.csv 2 false',
      '2 a.csv 3 true',
    ]);
  });

  test("a mirror's row names the run of its table that last wrote it", async () => {
    const here = project(
      pipeline(
        use('postgres', { connection_url: db.url, tables: ['app.*'], changes: 'log' }),
        use('postgres', { connection_url: db.url, schema: 'mirrored' }),
        { metadata_columns },
      ),
    );
    const lastRun = () => here.events().findLast(({ job }) => job.name.endsWith('app.t')).run.runId;
    await here.run();
    expect(await column('select * from mirrored.t')).toEqual([`1 ${lastRun()}  `]);
    await db.query('update app.t set id = 2');
    await here.run();
    expect(await column('select * from mirrored.t')).toEqual([`2 ${lastRun()}  `]);
    await here.faucet('state', 'reset');
  });
});
