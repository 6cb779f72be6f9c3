import { expect, test } from 'vitest';
import { freePort } from '../../scripts/services/free-port.ts';
import { project, use } from '../../test/support/cli.ts';
import { startCollector } from '../../test/support/collector.ts';
import { edgesOf, expectValidEvent, schemaOf } from '../../test/support/events.ts';
import { fullProject, here, namesOf, tracesOf } from '../../test/support/full-lineage.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

const csv = use('csv', { path: here('in.csv') });
const jsonl = use('jsonl', { path: here('out.jsonl') });
const files = { 'in.csv': 'Id,Email\n1,a@example.com\n' };

/** Exports first, so that the run has changed nothing yet. */
async function expectSameAsRun(made) {
  const { jobs, unknowns } = await made.forecast();
  const { last } = await made.report();
  expect(last.eventType).toBe('COMPLETE');
  expect(jobs[0].outputs[0].facets.columnLineage).toBeDefined();
  expect(jobs[0].outputs[0].facets.columnLineage).toEqual(last.outputs[0].facets.columnLineage);
  expect(namesOf([jobs[0].job, ...jobs[0].inputs, ...jobs[0].outputs])).toEqual(
    namesOf([last.job, ...last.inputs, ...last.outputs]),
  );
  return { job: jobs[0], unknowns };
}

test('a chain over flat fields has the edges of its run, in either mode', async () => {
  const transforms = [
    use('filter', { path: 'Id', op: 'ne', value: '0' }),
    use('hash', { fields: ['Email'] }),
  ];
  const snake = use('keys_case', { mode: 'snake' });
  const { unknowns } = await expectSameAsRun(
    fullProject(csv, jsonl, { files, transforms: [...transforms, snake] }),
  );
  expect(unknowns).toEqual([]);
  const lineage = { mode: 'basic', include_schema_facet: true, include_column_lineage: true };
  const { job } = await expectSameAsRun(fullProject(csv, jsonl, { files, transforms, lineage }));
  expect(edgesOf(job)).toEqual({ Id: ['Id'], Email: ['Email'] });
});

test('a CSV file that is appended to stores only the fields of its header', async () => {
  const sink = use('csv', { path: here('out.csv'), append: true, on_unknown_field: 'warn' });
  const { job } = await expectSameAsRun(
    fullProject(csv, sink, { files: { ...files, 'out.csv': 'Id\n0\n' } }),
  );
  expect(tracesOf(job)).toEqual({ Id: 'in.Id IDENTITY' });
});

test.each([
  [use('jsonl', { path: here('in.jsonl') }), 'only its records tell them'],
  [use('csv', { path: here('later.csv') }), 'later.csv'],
  [use('csv', { path: '-' }), 'only a run may read it'],
])('%j has a name and no edges, and says why', async (source, why) => {
  const options = { files: { 'in.jsonl': '{"a":1}\n' }, transforms: [use('set', { values: { b: 1 } })] };
  const { jobs, unknowns } = await fullProject(source, jsonl, options).forecast();
  expect([jobs[0].inputs.length, tracesOf(jobs[0]), jobs[0].outputs[0].facets.schema]).toEqual([
    1,
    undefined,
    undefined,
  ]);
  expect(unknowns).toEqual([expect.stringContaining(why)]);
});

test('the command prints the same bytes each time, writes nothing, and needs no lineage block', async () => {
  const config = (from, to) =>
    JSON.stringify({ pipeline: { source: use('csv', { path: from }), sink: use('csv', { path: to }) } });
  const made = project(undefined, {
    ...files,
    'a.json': config('in.csv', 'mid.csv'),
    'b.json': config('mid.csv', 'end.csv'),
  });
  const exporting = (...args) =>
    made.faucet('lineage', 'export', 'a.json', 'b.json', '--clock', '2025-03-01', ...args);
  const [one, other, jobs, unsent] = await Promise.all([
    exporting(),
    exporting(),
    exporting('--kind', 'job'),
    exporting('--send'),
  ]);
  expect([one.code, one.stdout]).toEqual([0, other.stdout]);
  const events = one.stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  for (const event of events) expectValidEvent(event);
  expect(namesOf(events.map(({ job, dataset }) => job ?? dataset))).toEqual([
    'a::row-0',
    'b::row-0',
    ...['in.csv', 'mid.csv', 'end.csv'].map(made.path),
  ]);
  expect(events[0]).toMatchObject({ eventTime: '2025-03-01T00:00:00.000Z', job: { namespace: 'faucet' } });
  expect(one.stderr).toContain("b.json: The source's fields are not known");
  expect(jobs.stdout).toBe(one.stdout.split(/(?<=\n)/, 2).join(''));
  expect(unsent).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('a.json does not say where events go'),
  });
  expect(made.list()).toEqual(['a.json', 'b.json', 'in.csv']);
});

test('an error names the config and the row that it is from', async () => {
  const lookup = use('lookup', { jsonl: 'bad.jsonl', on: { record: 'Id', ref: 'id' }, add: { a: 'a' } });
  const config = {
    pipeline: { source: use('csv', { path: 'in.csv' }), sink: use('stdout') },
    matrix: [{ id: 'good' }, { id: 'bad', transforms: [lookup] }],
  };
  const made = project(undefined, { ...files, 'a.json': JSON.stringify(config), 'bad.jsonl': '{' });
  const { code, stdout, stderr } = await made.faucet('lineage', 'export', 'a.json');
  expect([code, ...stdout.match(/a::\w+/g)]).toEqual([1, 'a::good']);
  expect(stderr).toMatch(/a\.json, row bad: bad\.jsonl line 1: invalid JSON.*A lookup file is JSON Lines/s);
});

test('--send reports each event that is refused', async () => {
  const collector = await startCollector(({ event }) => (event.job ? { status: 422 } : undefined));
  const made = fullProject(csv, jsonl, {
    files,
    lineage: { transport: use('http', { url: collector.url }) },
  });
  const { code, stdout, stderr } = await made.faucet('lineage', 'export', '--send');
  expect([code, stdout, collector.events.length]).toEqual([1, '', 2]);
  expect(stderr).toMatch(/job faucet::row-0: .* HTTP 422.*Sent 2 events; 1 failed/s);
});

describeWithPostgres('export with Postgres', () => {
  const db = useDatabase(`
    create table orders (id int, amount numeric, status text, extra jsonb);
    insert into orders values (1, 2, 'paid', '{"a": 1}');
    create view paid as select id, amount * 100 as cents from orders where status = 'LITERAL';
    create view totals as select sum(cents) as total from paid;
    create table documents (data jsonb)`);
  const postgres = (config) => use('postgres', { connection_url: db.url, ...config });
  const query = 'select o.id, md5(o.status) as s, t.total from orders o, totals t where o.amount > 1';

  test.each([
    [{ query }, 'documents', 'data'],
    [{ query }, 'fresh', 'total'],
    [{ table: 'paid' }, 'fresh_too', 'cents'],
  ])('%j into %s has the edges of its run', async (source, table_name, column) => {
    const made = fullProject(postgres(source), postgres({ table_name }));
    expect(Object.keys(tracesOf((await expectSameAsRun(made)).job))).toContain(column);
    const { jobs, unknowns } = await made.forecast();
    expect([schemaOf(jobs[0].outputs[0]), unknowns]).toEqual([
      schemaOf((await made.report()).last.outputs[0]),
      [],
    ]);
  });

  test('each view behind the source is a job, down to the tables', async () => {
    const { jobs, datasets } = await fullProject(postgres({ table: 'totals' }), jsonl).forecast();
    const [totals, paid, orders] = ['totals', 'paid', 'orders'].map((name) => `${db.name}.public.${name}`);
    expect(jobs.map(({ job, inputs }) => [job.name, job.facets.jobType.jobType, ...namesOf(inputs)])).toEqual(
      [
        ['faucet::row-0', 'JOB', totals],
        [totals, 'VIEW', paid],
        [paid, 'VIEW', orders],
      ],
    );
    expect(jobs.slice(1).map(tracesOf)).toEqual([
      { total: expect.stringMatching(/^paid.cents AGGREGATION \(sum\((paid\.)?cents\)\)$/) },
      {
        id: 'orders.id IDENTITY',
        cents: expect.stringMatching(/^orders.amount TRANSFORMATION .*amount \* \(\?\)/),
        '*': 'orders.status FILTER',
      },
    ]);
    expect(datasets).toHaveLength(4);
    expect(jobs[2].job.facets.sql.query).toContain('status = ?');
    expect(JSON.stringify(jobs)).not.toContain('LITERAL');
  });

  test('what depends on the data is left out, and said', async () => {
    const made = fullProject(postgres({ query: 'select id, extra from orders' }), jsonl, {
      transforms: [use('flatten')],
    });
    const { jobs, unknowns } = await made.forecast();
    expect(tracesOf(jobs[0])).toEqual({ id: 'orders.id IDENTITY' });
    expect(unknowns).toEqual([expect.stringContaining('transform 1 (flatten) makes depends on the data')]);
  });
});

test('a server that is down fails an export, unless it is offline', async () => {
  const connection_url = `postgres://127.0.0.1:${await freePort()}/app`;
  const sink = use('postgres', { connection_url, table_name: 'raw.people', column_mapping: 'auto_map' });
  const loading = fullProject(csv, sink, { files });
  await expect(loading.forecast()).rejects.toMatchObject({ code: 'CONNECTION_FAILED' });
  const { jobs } = await loading.forecast({ offline: true });
  expect([namesOf(jobs[0].outputs), tracesOf(jobs[0])]).toEqual([
    ['app.raw.people'],
    { Id: 'in.Id IDENTITY', Email: 'in.Email IDENTITY' },
  ]);

  const source = use('postgres', { connection_url, query: 'select 1' });
  const blind = await fullProject(source, use('postgres', { connection_url, table_name: 't' })).forecast({
    offline: true,
  });
  expect([blind.jobs[0].inputs, blind.jobs[0].outputs]).toEqual([[], []]);
  expect(blind.unknowns).toEqual([
    "Offline, the source's tables and fields are not known.",
    "Offline, the sink's full name, columns and comments are not known.",
  ]);
});
