// The fixture holds the names that the build of commit ca31cf5 gave to jobs, datasets and states. A job's name is
// that of its pipeline and its row, of which its state key is made. The examples are those of that commit, less the
// one for S3, which cannot be exported with no server. SQLite's tables have new names, which the graph joins to these.
import { readFileSync, realpathSync } from 'node:fs';
import Database from 'libsql';
import { expect, it } from 'vitest';
import { project, use } from '../../test/support/cli.ts';

const RELEASED = JSON.parse(readFileSync(new URL('fixtures/names-ca31cf5.json', import.meta.url), 'utf8'));

function namesIn(lines, { folder }) {
  const events = lines
    .replace(/"sqlite:\/\/local","name":"([^"]*\.db)\./g, '"sqlite:$1","name":"')
    .replaceAll(realpathSync(folder), '/here')
    .trim()
    .split('\n')
    .map(JSON.parse);
  const names = events.flatMap(({ job, inputs, outputs }) =>
    Object.entries({ job: [job], input: inputs, output: outputs }).flatMap(([role, all]) =>
      all.map(({ namespace, name }) => `${job.name}: ${role} ${namespace} ${name}`),
    ),
  );
  return [...new Set(names)].sort();
}

it('the released examples are valid, and keep their jobs and datasets', async () => {
  const examples = Object.entries(RELEASED.examples);
  const configs = Object.fromEntries(examples.map(([name, { config }]) => [name, config]));
  const here = project(undefined, { ...configs, '.env': RELEASED.env });
  const files = Object.keys(configs);
  const validated = await here.faucet('validate', ...files);
  expect(validated.code, validated.stdout + validated.stderr).toBe(0);
  const { code, stdout, stderr } = await here.faucet(
    'lineage',
    'export',
    '--offline',
    '--kind',
    'job',
    ...files,
  );
  expect(code, stderr).toBe(0);
  expect(namesIn(stdout, here)).toEqual(examples.flatMap(([, { names }]) => names).sort());
});

it.each(Object.entries(RELEASED.runs))(
  'a run with %s keeps its state keys and datasets',
  async (_, released) => {
    const here = project(released.config, RELEASED.files);
    await here.run('seed.json');
    await here.run();
    const { states } = JSON.parse((await here.faucet('state', 'show', '--json')).stdout);
    expect({
      config: released.config,
      keys: states.map(({ key }) => key),
      stateFiles: here.list('state').filter((name) => name.endsWith('.json')),
      names: namesIn(here.read('events.jsonl'), here),
    }).toEqual(released);
  },
);

it("joins a SQLite table's name to the one in released events", async () => {
  const here = project({
    pipeline: {
      source: use('sqlite', { database_url: 'copy.db', query: 'select rowid, shout from v' }),
      sink: use('jsonl', { path: 'out.jsonl' }),
    },
    lineage: { namespace: 'n', mode: 'full', transport: use('file', { path: 'e.jsonl' }) },
  });
  const db = new Database(here.path('copy.db'));
  db.exec(`create table t2 (id integer primary key, email text, "up, per" text as (upper(email)));
    create view v as select id as rowid, "up, per" as shout from t2`);
  db.close();
  const released = readFileSync(new URL('fixtures/sqlite-events-ca31cf5.jsonl', import.meta.url), 'utf8');
  here.write('e.jsonl', released.replaceAll('/here', realpathSync(here.folder)));
  await here.run();
  const { places } = JSON.parse((await here.faucet('lineage', 'tagged', 'pii', '--json')).stdout);
  expect(
    places
      .map(
        ({ dataset, column, exposure }) =>
          `${dataset.replace(realpathSync(here.folder), '')} ${column} ${exposure}`,
      )
      .sort(),
  ).toEqual([
    'file:/out.jsonl shout clear',
    'sqlite://local/copy.db.t2 email clear',
    'sqlite://local/copy.db.v shout clear',
    'sqlite:/a b.db:t email clear',
  ]);
});
