import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../../../test/support/scratch.ts';
import {
  audit,
  copies,
  evidence,
  findRun,
  GraphBuilder,
  listing,
  loadGraph,
  pipelineHistory,
  runHistory,
  staleness,
  status,
  tagged,
  trace,
} from '../src/index.ts';
import {
  dataset,
  EPOCH,
  edgesOf,
  event,
  graphOf,
  jobEvent,
  lineage,
  minute,
  placeText,
  reach,
  schema,
  sqlJob,
  table,
} from './support.ts';

const DAY = 24 * 60;
const ms = (at) => EPOCH + at * 60_000;
const short = (id) => id.replace(/^(db|jobs):/, '');
const pii = (field) => ({ tags: { tags: [{ key: 'pii', value: 'email', field }] } });
const change = (lifecycleStateChange, previous) => ({
  lifecycleStateChange: {
    lifecycleStateChange,
    previousIdentifier: previous && { namespace: 'db', name: previous },
  },
});
const rows = (rowCount) => ({ outputFacets: { outputStatistics: { rowCount } } });
const jobType = (integration, processingType = 'BATCH') => ({ jobType: { integration, processingType } });
const gap = (task) => ({
  extractionError: { totalTasks: 3, failedTasks: 1, errors: [{ errorMessage: 'a function', task }] },
});
const checking = (name, assertion, success, more) =>
  table(
    name,
    {},
    {
      inputFacets: { dataQualityAssertions: { assertions: [{ assertion, column: 'id', success, ...more }] } },
    },
  );
const USERS = event(
  'signup',
  [],
  [table('users', { ...schema({ id: 'int', email: 'text' }), ...pii('email') })],
);
const LIMITS = { unfinishedHours: 24, silentDays: 7, unreadDays: 90 };

const verdicts = ({ places }) =>
  Object.fromEntries(places.map((place) => [placeText(place), place.doubt ?? place.exposure]));
const withYaml = (events, yaml, onProblem) =>
  graphOf(events, [join(scratchFolder({ 'd.yaml': yaml }), 'd.yaml')], onProblem);
const everyRun = (events, until) =>
  loadGraph(
    { events: events.map((each) => ({ event: each })), keepsEveryRun: true, until },
    expect.unreachable,
  );

/** What `copies` says of users.email, which must be what `tagged` says, in either order of the events. */
async function copiesOf(...events) {
  const graph = await graphOf([USERS, ...events]);
  const found = copies(graph, dataset(graph, 'db:users'), 'email');
  const reversed = await graphOf([USERS, ...events].toReversed());
  expect(verdicts(tagged(reversed, 'pii'))).toEqual({ 'users.email': 'clear', ...verdicts(found) });
  return {
    ...verdicts(found),
    ...Object.fromEntries(found.removed.map((each) => [short(each.dataset), each.by])),
  };
}

describe('checks', () => {
  test.each([
    ['one job', () => 'test'],
    ['a job each', (assertion) => assertion],
  ])("dbt's tests count one by one, sent as %s", async (_, jobOf) => {
    const run = (assertion, success, at) =>
      event(jobOf(assertion), [checking('orders', assertion, success)], [], {
        at,
        type: success ? 'COMPLETE' : 'FAIL',
      });
    const events = [run('unique', false, 1), run('not_null', true, 2), run('relationships', true, 3)];
    const graph = await graphOf(events);
    expect(
      dataset(graph, 'orders')
        .checks.map(({ success }) => success)
        .sort(),
    ).toEqual([false, true, true]);
    expect(status(graph, { now: 0 })).toMatchObject({
      ok: false,
      jobs: expect.arrayContaining([expect.objectContaining({ state: 'failed' })]),
      failedChecks: [{ assertion: 'unique' }],
    });
    expect(status(await graphOf([...events, run('unique', true, 4)]), { now: 0 }).ok).toBe(true);
  });

  test('a failed one outlasts the history of its job, and a warning fails nothing', async () => {
    const passing = Array.from({ length: 30 }, (_, at) =>
      event('test', [checking('t', `c${at}`, true)], [], { at: at + 1 }),
    );
    const statusWith = async (more) =>
      status(await graphOf([event('test', [checking('t', 'unique', false, more)], []), ...passing]), {
        now: 0,
      });
    expect(await statusWith({})).toMatchObject({ ok: false, failedChecks: [{ isWarning: false }] });
    expect(await statusWith({ severity: 'warn' })).toMatchObject({
      ok: true,
      failedChecks: [{ isWarning: true }],
    });
  });

  test("a faucet run's checks replace those of its run before", async () => {
    const run = (at, facets) => event('j', [], [table('t', facets)], { at, facets: jobType('FAUCET') });
    const graph = await graphOf([run(2, {}), run(1, checking('t', 'unique', false).inputFacets)]);
    expect(dataset(graph, 't').checks).toEqual([]);
  });
});

describe('edges', () => {
  test.each([[jobType('FLINK', 'STREAMING')], [undefined]])(
    'a job that is running into a new topic has it %#',
    async (facets) => {
      const graph = await graphOf([
        event('j', ['in'], ['old'], { facets }),
        event('j', ['in'], ['new'], { facets, type: 'START', at: 1, run: 'r' }),
        event('j', [], [], { facets, type: 'RUNNING', at: 9, run: 'r' }),
      ]);
      expect(graph.jobs).toMatchObject([{ outputs: ['db:new', 'db:old'], formerOutputs: ['db:old'] }]);
      expect(dataset(graph, 'new').lastWrittenAt).toBe(facets && minute(9));
    },
  );

  test("a batch run's heartbeat leaves the column edges of the run before", async () => {
    const graph = await graphOf([
      event('j', ['a'], [table('b', lineage({ x: ['a.x'] }))]),
      event('j', ['a'], ['b'], { type: 'RUNNING', at: 1 }),
    ]);
    expect(reach(graph, 'upstream', 'b', 'x')).toEqual({ 'a.x': 'direct' });
  });

  test('each dataset keeps the run that last wrote it, until it is dropped', async () => {
    const copy = (name, at) =>
      event('j', [name], [table(`copy_${name}`, lineage({ x: [`${name}.x`] }))], { at });
    const events = [copy('a', 0), ...Array.from({ length: 30 }, (_, at) => copy('b', at + 1))];
    const graph = await graphOf(events);
    expect(edgesOf(graph).sort()).toEqual(['a>copy_a', 'b>copy_b']);
    expect(reach(graph, 'upstream', 'copy_a', 'x')).toEqual({ 'a.x': 'direct' });
    const dropped = await graphOf([
      ...events,
      event('tidy', [], [table('copy_a', change('DROP'))], { at: 50 }),
    ]);
    expect(edgesOf(dropped)).toEqual(['b>copy_b']);
    expect(dataset(dropped, 'copy_a')).toMatchObject({ removed: { by: 'DROP' }, lastWrittenAt: minute(0) });
  });

  const source = (name, field) => ({ namespace: 'db', name, type: 'DATASET', field });

  test("the job's lineage facet states exact edges, and outranks columnLineage", async () => {
    const entries = [
      { ...source('x'), fields: { n: { inputs: [source('a', 'n')] } }, inputs: [source('a', 'ok')] },
      { ...source('y'), inputs: [source('b')] },
    ];
    const graph = await graphOf([
      event('j', ['a'], [table('x', lineage({ n: ['b.n'] }), rows(7))], { facets: { lineage: { entries } } }),
    ]);
    expect(reach(graph, 'upstream', 'x', 'n')).toEqual({ 'a.n': 'direct', 'a.ok': 'indirect' });
    expect(reach(graph, 'upstream', 'y', 'any')).toEqual({ b: 'possible' });
    expect(graph.jobs[0].runs[0]).toMatchObject({
      inputs: [{ rows: undefined }, { rows: undefined }],
      outputs: [{ rows: 7 }, { rows: undefined }],
    });
    expect(graph.facetFaults).toBeUndefined();
  });

  test("a dataset's lineage facet is read on a DatasetEvent, and on an input", async () => {
    const view = (name, from) => table(name, { lineage: { fields: { c: { inputs: [source(from, 'c')] } } } });
    const graph = await graphOf([
      { eventTime: minute(0), dataset: view('v1', 't') },
      event('j', [view('v2', 'v1')], []),
    ]);
    expect(reach(graph, 'upstream', 'v2', 'c')).toEqual({ 'v1.c': 'direct', 't.c': 'direct' });
  });

  test('a builder that is asked between events gives the graph of one that is not', async () => {
    const events = [
      USERS,
      event('j', ['users'], ['out'], { type: 'RUNNING', run: 'r', at: 1 }),
      event('j', ['users'], [table('out', lineage({ id: ['users.id'] }))], { run: 'r', at: 2 }),
    ];
    const builder = new GraphBuilder(expect.unreachable);
    const graphs = events.map((each) => builder.add({ event: each }) ?? builder.build());
    expect(JSON.stringify(graphs.at(-1))).toBe(JSON.stringify(await graphOf(events)));
  });
});

describe('where values may be', () => {
  const report = (facets, options) =>
    event('report', ['users'], [table('report', { ...lineage({ id: ['users.id'] }), ...facets })], options);

  test('whole column lineage clears an output, and any gap in it does not', async () => {
    expect(await copiesOf(report())).toEqual({});
    expect(await copiesOf(report({}, { runFacets: gap('sink') }))).toEqual({});
    expect(await copiesOf(report(schema({ id: 'int', note: 'text' })))).toEqual({
      'report.note': 'no-lineage',
    });
    expect(await copiesOf(report({}, { runFacets: gap('transforms') }))).toEqual({ report: 'no-lineage' });
    const broken = {
      columnLineage: {
        fields: { ...lineage({ id: ['users.id'] }).columnLineage.fields, note: { inputFields: 'email' } },
      },
    };
    expect(await copiesOf(report(broken))).toEqual({ report: 'no-lineage' });
  });

  test('a job whose inputs are not all known may have read anything on its server', async () => {
    const mail = sqlJob('mail', { to: ['orders.cid'] }, {}, { runFacets: gap('source') });
    const far = event('far', [{ namespace: 'other', name: 't' }], ['elsewhere'], {
      runFacets: gap('source'),
    });
    expect(await copiesOf(mail, far, sqlJob('sent', { to: ['mail.to'] }))).toEqual({
      mail: 'unknown-inputs',
      'sent.to': 'unknown-inputs',
    });
    const graph = await graphOf([USERS, mail]);
    expect(trace(graph, 'downstream', dataset(graph, 'users'), 'email').possibleReaders).toMatchObject([
      { outputs: ['db:mail'], gaps: ['a function'] },
    ]);
    expect(audit(graph, { ...LIMITS, now: 0 })).toMatchObject({
      columnCoverage: { traced: 0 },
      incompleteJobs: [{ job: 'jobs:make_mail' }],
    });
  });

  const clear = (name, at, facets) => sqlJob(name, { mail: ['users.email'] }, facets, { at });
  const masked = (name, at, facets) =>
    sqlJob(name, { mail: ['users.email TRANSFORMATION masked'] }, facets, { at });
  const tidy = (name, how, at, previous) =>
    event(`tidy_${name}`, [], [table(name, change(how, previous))], { at });

  test('unmasked rows stay until an overwrite, however many runs follow', async () => {
    const later = Array.from({ length: 30 }, (_, at) => masked('crm', at + 2));
    expect(await copiesOf(clear('crm', 1), ...later)).toEqual({ 'crm.mail': 'earlier-run' });
    expect(await copiesOf(clear('crm', 1), ...later, masked('crm', 40, change('OVERWRITE')))).toEqual({
      'crm.mail': 'masked',
    });
    expect(await copiesOf(event('make_crm', ['users'], ['crm'], { at: 1 }), ...later)).toEqual({
      crm: 'no-lineage',
      'crm.mail': 'masked',
    });
  });

  test('to overwrite one file of a series, or some partitions, leaves the others', async () => {
    const series = [clear('out/*', 1, change('CREATE')), masked('out/*', 2, change('CREATE'))];
    expect(await copiesOf(...series, sqlJob('next', { m: ['out/monday.mail'] }))).toEqual({
      'out/*.mail': 'earlier-run',
      'out/monday.mail': 'earlier-run',
      'next.m': 'earlier-run',
    });
    const part = masked('crm', 2, change('OVERWRITE'));
    part.outputs[0].outputFacets = { subset: { outputCondition: { type: 'partition', partitions: [] } } };
    expect(await copiesOf(clear('crm', 1), part)).toEqual({ 'crm.mail': 'earlier-run' });
  });

  test('a copy outlasts the dataset that it was made from', async () => {
    const extract = (name, at, facets) => sqlJob(name, { to: ['crm.mail'] }, facets, { at });
    expect(await copiesOf(clear('crm', 1), extract('old', 2), tidy('crm', 'DROP', 3))).toEqual({
      crm: 'DROP',
      'old.to': 'clear',
    });
    const mended = [
      clear('crm', 1),
      masked('crm', 3, change('OVERWRITE')),
      masked('crm', 9, change('OVERWRITE')),
    ];
    const extracts = [
      extract('old', 2),
      extract('new', 4),
      extract('redone', 2),
      extract('redone', 5, change('OVERWRITE')),
    ];
    expect(await copiesOf(...mended, ...extracts)).toEqual({
      'crm.mail': 'masked',
      'old.to': 'earlier-run',
      'new.to': 'masked',
      'redone.to': 'masked',
    });
  });

  test('a drop, a truncation and a rename count, until the next write', async () => {
    expect(await copiesOf(clear('crm', 1), tidy('crm', 'TRUNCATE', 2))).toEqual({ crm: 'TRUNCATE' });
    expect(await copiesOf(clear('crm', 1), tidy('crm', 'DROP', 2), clear('crm', 3))).toEqual({
      'crm.mail': 'clear',
    });
    expect(await copiesOf(clear('crm', 1), { ...tidy('crm', 'DROP', 2), eventType: 'FAIL' })).toEqual({
      'crm.mail': 'clear',
    });
    const told = (name, how, previous) => ({
      eventTime: minute(2),
      dataset: table(name, change(how, previous)),
    });
    expect(await copiesOf(clear('crm', 1), told('crm', 'DROP'))).toEqual({ crm: 'DROP' });
    expect(await copiesOf(clear('crm', 1), told('kept', 'RENAME', 'crm'))).toEqual({
      crm: 'RENAME',
      'kept.mail': 'clear',
    });
    const swap = (at) => [
      clear('tmp', at),
      tidy('backup', 'RENAME', at + 1, 'crm'),
      tidy('crm', 'RENAME', at + 2, 'tmp'),
      tidy('backup', 'DROP', at + 3),
    ];
    expect(await copiesOf(...swap(1), ...swap(11))).toEqual({
      tmp: 'RENAME',
      'crm.mail': 'clear',
      backup: 'DROP',
    });
  });

  test("another producer's failed run may have left rows; faucet's says whether it did", async () => {
    const failed = (options) =>
      sqlJob('crm', { mail: ['users.email'] }, {}, { type: 'FAIL', at: 2, ...options });
    const ofFaucet = (rowsCommitted) =>
      failed({ facets: jobType('FAUCET'), runFacets: { faucet_run: { rowsCommitted } } });
    expect(await copiesOf(masked('crm', 1), failed())).toEqual({ 'crm.mail': 'earlier-run' });
    expect(await copiesOf(masked('crm', 1), ofFaucet(5))).toEqual({ 'crm.mail': 'earlier-run' });
    expect(await copiesOf(masked('crm', 1), ofFaucet(0))).toEqual({ 'crm.mail': 'masked' });
  });

  test('a copy of a view keeps a column that the view has since lost', async () => {
    const facets = { jobType: { integration: 'FAUCET', processingType: 'BATCH', jobType: 'VIEW' } };
    const view = (from, at) => jobEvent('v', [], [table('v', lineage({ c: [from] }))], { at, facets });
    const events = [
      view('users.email', 1),
      sqlJob('copy', { c: ['v.c'] }, {}, { at: 2 }),
      view('users.id', 3),
    ];
    expect(await copiesOf(...events)).toEqual({ v: 'OVERWRITE', 'copy.c': 'earlier-run' });
  });

  test('a tag outlasts the runs that gave it', async () => {
    const graph = await graphOf([
      event('j', [table('old', pii('email'))], ['out']),
      event('j', ['new'], ['out'], { at: 1 }),
    ]);
    expect(verdicts(tagged(graph, 'pii'))).toEqual({ 'old.email': 'clear', out: 'no-lineage' });
  });
});

describe('staleness', () => {
  const CHAIN = [
    event('load', ['src'], ['a']),
    event('mid', ['a'], ['b']),
    event('end', ['b'], ['c']),
    event('other', ['src'], ['d']),
  ];
  const fail = (at, outputs = ['a'], options = {}) =>
    event('load', [], outputs, { type: 'FAIL', at, ...options });
  const staleIn = async (events, limits) =>
    staleness(await graphOf([...CHAIN, ...events]), { now: ms(100), ...limits }).stale.map(
      (each) => `${short(each.dataset)} ${each.reason}`,
    );
  const STALE = ['a failed', 'b upstream', 'c upstream'];

  test('a failure stands while a retry runs, and until one succeeds', async () => {
    const retry = (type, at) => event('load', ['src'], ['a'], { type, at, run: 'retry' });
    expect(await staleIn([fail(1, [])])).toEqual(STALE);
    expect(await staleIn([fail(1), retry('START', 2)])).toEqual(STALE);
    expect(await staleIn([fail(1), retry('START', 2), retry('COMPLETE', 3)])).toEqual([]);
    expect(await staleIn([retry('START', 1), fail(2), retry('COMPLETE', 3)])).toEqual(STALE);
    expect(await staleIn([fail(1)], { since: ms(2) })).toEqual([]);
  });

  test('success with another dataset, partition or shard mends nothing', async () => {
    const successes = (outputs, runFacets) =>
      Array.from({ length: 30 }, (_, at) => event('load', [], outputs, { at: at + 2, runFacets }));
    const part = (id, shard) => ({ faucet_execution: { id, shard } });
    expect(await staleIn([fail(1), ...successes(['z'])])).toEqual(STALE);
    const failed = fail(1, ['a'], { runFacets: part('one', '0/2') });
    expect(await staleIn([failed, ...successes(['a'], part('one', '0/2'))])).toEqual(STALE);
    expect(await staleIn([failed, ...successes(['a'], part('two', '1/2'))])).toEqual(STALE);
    expect(await staleIn([failed, ...successes(['a'], part('two', '0/2'))])).toEqual([]);
  });

  test("a mirror that fails before it knows its tables leaves each table's copy stale", async () => {
    const facets = jobType('FAUCET');
    const events = [
      event('m::row-0::users', ['users'], ['copy'], { facets }),
      event('m::row-0', [], [], { facets, type: 'FAIL', at: 1 }),
    ];
    expect(await staleIn(events)).toEqual(['copy failed']);
  });

  test('a faucet run that names only its dead letters has failed its sink, until the next succeeds', async () => {
    const facets = jobType('FAUCET');
    const success = (at) => event('f', [], ['sink', 'letters'], { at, facets });
    const events = [success(0), event('f', [], ['letters'], { type: 'FAIL', at: 1, facets })];
    expect([await staleIn(events), await staleIn([...events, success(2)])]).toEqual([['sink failed'], []]);
  });

  test('a dataset is overdue by its last successful write, and unknown with none', async () => {
    const fresh = (name) => table(name, { faucet_freshness: { maxAgeSecs: 3600 } });
    const events = [
      event('mid', ['a'], [fresh('b')], { at: 30 }),
      event('mid', ['a'], [fresh('b')], { type: 'START', at: 99 }),
      event('r', [fresh('src')], []),
    ];
    expect(await staleIn(events, { now: ms(90) })).toEqual([]);
    expect(await staleIn(events)).toEqual(['b overdue', 'c upstream']);
    expect(await staleIn(events, { now: ms(90), maxAgeSecs: 60 })).toEqual([
      'a overdue',
      'c overdue',
      'd overdue',
      'b upstream',
    ]);
    expect(staleness(await graphOf([...CHAIN, ...events]), { now: 0 })).toMatchObject({
      unknown: [{ dataset: 'db:src' }],
      withoutLimit: 3,
    });
  });

  test('status has failures first and newest first, and counts what --since leaves out', async () => {
    const graph = await graphOf([
      ...CHAIN,
      fail(1),
      event('end', [], [], { type: 'ABORT', at: 5 }),
      event('mid', [], [], { type: 'START', at: 9 }),
    ]);
    const told = ({ jobs }) => jobs.map(({ job, state }) => `${short(job)} ${state}`);
    expect(told(status(graph, { now: ms(10) }))).toEqual([
      'end failed',
      'load failed',
      'mid running',
      'other ok',
    ]);
    expect(status(graph, { now: ms(10), since: ms(6) })).toMatchObject({
      ok: true,
      earlier: { jobs: 3, failed: 2 },
    });
  });
});

describe('audit', () => {
  test('a job that only fails is silent', async () => {
    const graph = await graphOf([event('j', [], ['a']), event('j', [], [], { type: 'FAIL', at: 59 * DAY })]);
    expect(audit(graph, { ...LIMITS, now: ms(59 * DAY) }).silentJobs).toEqual([
      { job: 'jobs:j', lastRunAt: minute(59 * DAY), lastSuccessAt: minute(0) },
    ]);
  });

  test.each([
    [event('j', [], [table('t', { schema: { fields: 'id' } })]), 'schema.fields must be a list'],
    [event('j', [table('t', { tags: 7 })], []), 'tags must be an object'],
    [
      event('j', [checking('t', 'unique', 'yes')], []),
      'dataQualityAssertions.assertions[0].success must be true or false',
    ],
    [event('j', [], [table('t', {}, rows('7'))]), 'outputStatistics.rowCount must be an integer'],
    [event('j', [], [], { runFacets: { parent: { run: {} } } }), 'parent.run.runId is missing'],
    [event('j', [], [], { facets: { sql: {} } }), 'sql.query is missing'],
    [
      { eventTime: minute(0), dataset: table('t', change('GONE')) },
      'lifecycleStateChange.lifecycleStateChange must be one of',
    ],
  ])('each event whose facet breaks its schema is counted %#', async (broken, fault) => {
    const { facetFaults } = await graphOf([broken, structuredClone(broken)]);
    expect([facetFaults.count, facetFaults.examples[1].message]).toEqual([2, expect.stringContaining(fault)]);
  });

  test('coverage is given by the tag of a dataset or of its job', async () => {
    const tier = (value) => ({ tags: { tags: [{ key: 'tier', value }] } });
    const graph = await graphOf([
      sqlJob('a', { x: ['s.x'] }, tier('gold')),
      event('j', ['s'], ['b'], { facets: tier('gold') }),
      sqlJob('c', { x: ['s.x'] }, tier('silver')),
    ]);
    expect(audit(graph, { ...LIMITS, now: 0, tags: ['gold', 'tier=silver'] }).coverageByTag).toMatchObject([
      { percent: 50, untraced: ['db:b'] },
      { percent: 100 },
    ]);
  });

  test('a declared edge needs an author, and a confirmation within six months', async () => {
    const entry = (job, rest) => `- {job: ${job}, inputs: [users], reason: r, ${rest}}\n`;
    const yaml =
      entry('fine', 'author: a, confirmed: 2026-01-01') +
      entry('old', 'author: a, confirmed: 2025-12-31') +
      entry('nobody', 'confirmed: 2026-06-01');
    const { unconfirmedJobs } = audit(await withYaml([USERS], yaml), {
      ...LIMITS,
      now: Date.parse('2026-07-01T12:00Z'),
    });
    expect(unconfirmedJobs).toMatchObject([
      { job: 'manual:nobody', isOld: false },
      { job: 'manual:old', isOld: true },
    ]);
  });
});

describe('other names', () => {
  const before = [event('old', ['a'], ['b']), event('old', ['a'], ['b'], { type: 'FAIL', at: 1 })];
  const formerly = (name) => ({ faucet_job: { formerNames: [name] } });

  test('a renamed job keeps its history', async () => {
    const graphs = [
      await graphOf([...before, event('new', ['a'], ['b'], { at: 2, facets: formerly('old') })]),
      await withYaml([...before, event('new', ['a'], ['b'], { at: 2 })], '- {job: new, aliases: [old]}'),
    ];
    for (const { jobs } of graphs)
      expect(jobs).toMatchObject([{ id: 'jobs:new', failures: [], runs: [{}, {}, {}] }]);
    const back = await graphOf([
      event('b', [], [], { facets: formerly('a') }),
      event('a', [], [], { at: 1, facets: formerly('b') }),
    ]);
    expect(back.jobs).toMatchObject([{ id: 'jobs:a', aliases: [{ name: 'b' }] }]);
  });

  const writes = (namespace, name, column) =>
    event(
      'w',
      ['src'],
      [{ namespace, name, facets: { ...lineage({ [column]: ['src.x'] }), ...schema({ [column]: 'text' }) } }],
    );
  const reads = (namespace, name, field) =>
    event(
      'r',
      [{ namespace, name }],
      [table('out', { columnLineage: { fields: { y: { inputFields: [{ namespace, name, field }] } } } })],
    );
  const reachesOut = (graph) => reach(graph, 'downstream', 'src', 'x')['out.y'];

  test("Snowflake's spellings are one table, and its account's locator joins by an alias", async () => {
    const written = writes('snowflake://acme-prod', 'dw.core.orders', 'email');
    expect(
      reachesOut(
        await graphOf([
          written,
          reads('snowflake://ACME-PROD.snowflakecomputing.com', '"DW".CORE.ORDERS', 'EMAIL'),
        ]),
      ),
    ).toBe('direct');
    expect(
      reachesOut(await graphOf([written, reads('snowflake://acme-prod', 'dw.core."orders"', 'EMAIL')])),
    ).toBeUndefined();
    const events = [written, reads('snowflake://xy123.eu-west-1.aws', 'DW.CORE.ORDERS', 'EMAIL')];
    const graph = await withYaml(
      events,
      '- {namespace: "snowflake://acme-prod", aliases: ["snowflake://xy123.eu-west-1.aws"]}',
    );
    expect(reachesOut(graph)).toBe('direct');
    expect(dataset(graph, 'orders').id).toBe('snowflake://acme-prod/DW.CORE.ORDERS');
  });

  test("an Iceberg table joins by Spark's symlink, and by an alias for Trino's name", async () => {
    const written = writes('s3://lake', 'warehouse/db/t', 'email');
    written.outputs[0].facets.symlinks = {
      identifiers: [{ namespace: 'http://catalog:8181', name: 'db.t', type: 'TABLE' }],
    };
    expect(reachesOut(await graphOf([written, reads('http://catalog:8181', 'db.t', 'email')]))).toBe(
      'direct',
    );
    const events = [written, reads('trino://trino:8080', 'iceberg.db.t', 'email')];
    expect(reachesOut(await withYaml(events, '- {dataset: warehouse/db/t, aliases: [iceberg.db.t]}'))).toBe(
      'direct',
    );
  });

  test('aliases are checked', async () => {
    const problems = [];
    await withYaml(
      [USERS],
      '- {job: signup, dataset: users, aliases: [x]}\n- {dataset: users, aliases: [absent]}',
      ({ message }) => problems.push(message),
    );
    expect(problems).toEqual([
      'not a list of aliases: aliases goes with just one of job, dataset, namespace',
      'no dataset has a name that ends in "absent"',
    ]);
  });
});

test('runs are found by pipeline and by id, with their parent and children', async () => {
  const facets = jobType('FAUCET');
  const runFacets = { parent: { run: { runId: 'dag-0' }, job: { namespace: 'jobs', name: 'dag' } } };
  const graph = await everyRun([
    event('dag', [], []),
    ...Array.from({ length: 12 }, (_, at) => event('shop::a', [], ['a'], { at, facets })),
    event('custom', [], [], {
      run: 'child',
      runFacets,
      facets: { ...facets, faucet_job: { pipeline: 'shop' } },
    }),
  ]);
  expect(pipelineHistory(graph, 'shop').runs).toHaveLength(13);
  expect(runHistory(graph, dataset(graph, 'db:a')).runs).toHaveLength(12);
  expect(findRun(graph, 'chi')).toMatchObject({ parent: { job: 'jobs:dag' }, parentRun: { id: 'dag-0' } });
  expect(findRun(graph, 'dag-0').children).toMatchObject([{ id: 'child' }]);
  expect(findRun(graph, 'shop::a-1').at).toBe(minute(1));
  expect(() => findRun(graph, 'shop')).toThrow('more than one run');
});

test('a listing finds datasets, jobs, columns and tags', async () => {
  const graph = await graphOf([USERS, sqlJob('mail_list', { id: ['users.id'] })]);
  expect(listing(graph, 'MAIL')).toMatchObject({
    datasets: [{ id: 'db:mail_list' }],
    jobs: [{ id: 'jobs:make_mail_list' }],
    columns: [{ dataset: 'db:users', name: 'email' }],
    tags: [{ key: 'pii', columns: 1 }],
  });
  expect(listing(graph, 'us*.id')).toMatchObject({
    datasets: [],
    columns: [{ dataset: 'db:users', name: 'id' }],
  });
});

describe('evidence', () => {
  const make = (output, columns, at, version, facets = change('OVERWRITE')) =>
    event(`make_${output}`, [], [table(output, { ...lineage(columns), ...facets }, rows(at))], {
      at,
      facets: {
        sql: { query: `select ${version}` },
        sourceCodeLocation: { type: 'git', url: 'https://git/x', version },
      },
    });
  const EVENTS = [
    make('net', { amount: ['orders.gross'], other: ['noise.x'] }, 1, 'v1'),
    event('test', [checking('net', 'not_null', true)], [], { at: 2 }),
    make('kpi', { total: ['net.amount AGGREGATION'] }, 3, 'k1'),
    make('net', { amount: ['refunds.sum'] }, 4, 'v2'),
    event('test', [checking('net', 'not_null', false)], [], { at: 5 }),
  ];
  const ask = async (events, until) => {
    const graph = await everyRun(events, until);
    return evidence(graph, dataset(graph, 'db:kpi'), 'total');
  };

  test('follows the runs that made the figure, and not later ones', async () => {
    const report = await ask(EVENTS);
    expect(report).toMatchObject({
      sources: [{ dataset: 'db:orders', column: 'gross' }],
      steps: [
        {
          dataset: 'db:net',
          sql: 'select v1',
          run: { code: { version: 'v1' }, outputs: [{ rows: 1 }] },
          checks: [{ success: true }],
        },
        {
          dataset: 'db:kpi',
          edges: [{ to: { dataset: 'db:net', column: 'amount' }, subtypes: ['AGGREGATION'] }],
        },
      ],
      gaps: [{ dataset: 'db:kpi', gap: 'No check or verification of these rows is known.' }],
    });
    const redone = [...EVENTS, make('kpi', { total: ['net.amount'] }, 6, 'k2')];
    expect((await ask(redone)).sources).toEqual([{ dataset: 'db:refunds', column: 'sum' }]);
    expect(JSON.stringify(await ask([...redone, ...redone].toReversed(), ms(5)))).toBe(
      JSON.stringify(report),
    );
  });

  test('names each gap', async () => {
    const { gaps } = await ask([
      jobEvent('planned', ['raw'], ['orders']),
      event('script', ['orders', 'net'], ['net'], { at: 1 }),
      event('script', ['orders', 'net'], ['net'], { at: 2 }),
      event('script', [], [], { at: 3, type: 'FAIL' }),
      make('kpi', { total: ['net.amount'] }, 4, 'k'),
    ]);
    expect(gaps.map(({ dataset, gap }) => `${short(dataset)}: ${gap}`)).toEqual(
      expect.arrayContaining([
        'orders: No completed run of the job is known.',
        'net: No column lineage from db:orders.',
        `net: Run script-3 ended in FAIL at ${minute(3)}.`,
        'net: Rows of 1 earlier run may remain. Only the last is shown.',
        'net: It is made from its own earlier rows, which are not followed.',
        'net: The run names no commit.',
        'net: The run gives no row count.',
      ]),
    );
  });
});

describe('no false all-clear', () => {
  const at = (namespace, name, facets = {}) => ({ namespace, name, facets });
  const reading = async (source, other) =>
    verdicts(
      tagged(
        await graphOf([
          event('a', [at(...source, pii('email'))], [table('x')]),
          event('b', [at(...other)], [table('y')]),
        ]),
        'pii',
      ),
    ).y;

  test.each([
    [['file', '/in/a.csv'], ['file', '/in'], 'same-files'],
    [['file', '/in'], ['file', '/in/day/*.csv'], 'same-files'],
    [['s3://b', 'in/a.csv'], ['s3://b', '/'], 'same-files'],
    [['file', '/in/*.csv'], ['file', '/in/2026*'], 'same-files'],
    [['file', '/in/x'], ['file', '/in/*/*.csv'], 'same-files'],
    [['postgres://localhost:5432', 'd.s.t'], ['postgres://127.0.0.1:5432', 'd.s.t'], 'same-table'],
    [['file', '/in/a.csv'], ['file', '/i'], undefined],
    [['file', '/in/*.csv'], ['file', '/in/*.json'], undefined],
    [['file', '/in/a*.csv'], ['file', '/in/b*.csv'], undefined],
    [['https://api', '/users'], ['https://api', '/users/count'], undefined],
  ])('a tag on %j, and a job that reads %j: %s', async (source, other, doubt) => {
    expect(await reading(source, other)).toBe(doubt);
  });

  test('status is not ok when nothing has run', async () => {
    const graph = await graphOf([USERS]);
    expect(status(graph, { now: ms(DAY) }).ok).toBe(true);
    expect(status(graph, { now: ms(9 * DAY), since: ms(8 * DAY) }).ok).toBe(false);
    expect(status(await graphOf([]), { now: ms(0) }).ok).toBe(false);
  });

  test('a replay of dead letters makes its sink no fresher', async () => {
    const replay = {
      ...event('signup.dlq_replay', [table('letters')], [table('users')]),
      eventTime: minute(9 * DAY),
    };
    const { overdue } = staleness(await graphOf([USERS, replay]), { now: ms(9 * DAY), maxAgeSecs: 3600 });
    expect(overdue.map(({ dataset }) => short(dataset))).toEqual(['users']);
  });
});

test("a trigger is a gap in evidence and audit, and verify is not its pipeline's last success", async () => {
  const faucet = jobType('FAUCET');
  const withFacets = (each, facets, at) => ({
    ...each,
    producer: 'urn:faucet:0.1.0',
    eventTime: minute(at),
    job: { ...each.job, facets },
  });
  const graph = await everyRun([
    withFacets(event('shop::users', [table('raw')], [table('users')]), faucet, 1),
    withFacets(event('shop::users::verify', [table('users')], []), faucet, 9),
    withFacets(
      jobEvent('users (triggers)', [table('users')], []),
      { faucet_job: { mayExchangeWith: [] } },
      1,
    ),
  ]);
  const users = graph.datasets.find(({ name }) => name === 'users');
  expect(JSON.stringify(evidence(graph, users).gaps)).toContain('A trigger, a rule');
  expect(audit(graph, { ...LIMITS, now: ms(10) }).incompleteJobs.map(({ job }) => short(job))).toEqual([
    'users (triggers)',
  ]);
  expect(Date.parse(pipelineHistory(graph, 'shop').lastCompleteAt)).toBe(ms(1));
});
