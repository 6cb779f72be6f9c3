import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { audit, runHistory, tagged, toDot } from '../src/index.ts';
import {
  dataset,
  edgesOf,
  event,
  graphOf,
  jobEvent,
  lineage,
  minute,
  reach,
  schema,
  sqlJob,
  table,
} from './support.ts';

const rows = (rowCount) => ({ outputFacets: { outputStatistics: { rowCount } } });
const plain = (value) => JSON.parse(JSON.stringify(value));

describe('after runs with no column edges', () => {
  const first = event('j', ['a'], [table('b', lineage({ x: ['a.y'] }), rows(5))], { run: 'first', at: 0 });
  const later = (input, rowCount) =>
    Array.from({ length: 30 }, (_, index) =>
      event('j', [input], [table('b', {}, rows(rowCount))], { run: `r${index}`, at: index + 1 }),
    );
  const sourcesOf = async (events) => Object.keys(reach(await graphOf(events), 'upstream', 'b', 'x'));

  test('the earlier ones hold if no row was written, in any order', async () => {
    const events = [first, ...later('a', 0)];
    expect([await sourcesOf(events), await sourcesOf(events.toReversed())]).toEqual([['a.y'], ['a.y']]);
  });

  test('they go if rows were written, or if the datasets changed', async () => {
    expect(await sourcesOf([first, ...later('a', 1)])).toEqual(['a']);
    expect(await sourcesOf([first, ...later('c', 0)])).toEqual(['c']);
  });
});

test("a run's events are merged", async () => {
  const graph = await graphOf([
    event('j', [], [], { run: 'r', at: 3 }),
    event('j', [], [table('b', schema({ x: 'int' }), rows(5))], { run: 'r', at: 2, type: 'RUNNING' }),
    event('j', ['a'], [table('b', { ...schema({ x: 'text' }), ...lineage({ x: ['a.y'] }) }, rows(0))], {
      run: 'r',
      at: 1,
      type: 'START',
      facets: { sql: { query: 'select y' } },
    }),
    event('j', [], [], { run: 'r', at: 4, type: 'OTHER' }),
  ]);
  expect(plain(graph.jobs[0])).toMatchObject({
    evidence: 'run',
    sql: 'select y',
    runs: [
      { state: 'COMPLETE', startedAt: minute(1), at: minute(3), outputs: [{ dataset: 'db:b', rows: 5 }] },
    ],
  });
  expect(dataset(graph, 'b').columns).toMatchObject([{ name: 'x', type: 'int', writtenBy: ['jobs:j'] }]);
  expect(reach(graph, 'upstream', 'b', 'x')).toEqual({ 'a.y': 'direct' });
});

test('edges are those of the latest COMPLETE run that has any, however many runs follow', async () => {
  const later = (type, from, inputs) =>
    Array.from({ length: 30 }, (_, at) => event('j', inputs, inputs, { type, at: from + at }));
  const graph = await graphOf([
    event('j', ['old'], ['out'], { at: 1 }),
    event('j', ['new'], ['out'], { at: 2 }),
    ...later('COMPLETE', 10, []),
    ...later('FAIL', 50, ['broken']),
    jobEvent('j', ['planned'], ['out'], { at: 99 }),
  ]);
  expect(edgesOf(graph)).toEqual(['new>out']);
  expect(graph.jobs[0].runs).toHaveLength(10);
});

test('with no COMPLETE run, the latest static event counts, and then a run that did not complete', async () => {
  const failed = event('j', ['tried'], ['out'], { type: 'FAIL', at: 9 });
  const planned = [jobEvent('j', ['new'], ['out'], { at: 2 }), jobEvent('j', ['old'], ['out'], { at: 1 })];
  expect((await graphOf([failed, ...planned])).jobs).toMatchObject([
    { evidence: 'static', inputs: ['db:new'] },
  ]);
  expect((await graphOf([failed])).jobs).toMatchObject([{ evidence: 'attempt', inputs: ['db:tried'] }]);
});

test('static events of one job and one time add up', async () => {
  const graph = await graphOf([jobEvent('j', ['a'], ['x']), jobEvent('j', ['b'], ['y'])]);
  expect(graph.jobs).toMatchObject([{ inputs: ['db:a', 'db:b'], outputs: ['db:x', 'db:y'] }]);
});

test('the run that last wrote a dataset outlasts the history', async () => {
  const others = Array.from({ length: 30 }, (_, at) => event('j', [], ['other'], { at: at + 1 }));
  const graph = await graphOf([event('j', ['in'], [table('rare', {}, rows(7))]), ...others]);
  expect(runHistory(graph, dataset(graph, 'rare'))).toMatchObject({
    lastCompleteAt: minute(0),
    runs: [{ id: 'j-0', outputs: [{ rows: 7 }] }],
  });
});

test('order and repeats change nothing, also past the bound of the history', async () => {
  const run = fc.record({
    job: fc.constantFrom('j', 'k'),
    input: fc.constantFrom('a', 'b', 'c'),
    end: fc.constantFrom('COMPLETE', 'COMPLETE', 'FAIL', undefined),
    length: fc.nat(50),
  });
  const eventsOf = ({ job, input, end, length }, at) => {
    const made = (type, time) =>
      event(job, [input], [table(`${job}_out`, lineage({ x: [`${input}.x`] }), rows(time * 2))], {
        type,
        at: time,
        run: `r${at}`,
      });
    return [made('START', at), made('RUNNING', at + length / 2), ...(end ? [made(end, at + length)] : [])];
  };
  const cases = fc.array(run, { maxLength: 60, size: 'max' }).chain((runs) => {
    const events = runs.flatMap(eventsOf);
    return fc.tuple(
      fc.constant(events),
      fc.shuffledSubarray(events, { minLength: events.length }),
      fc.shuffledSubarray(events),
    );
  });
  await fc.assert(
    fc.asyncProperty(cases, async ([events, shuffled, repeats]) => {
      expect(plain(await graphOf([...shuffled, ...repeats]))).toEqual(plain(await graphOf(events)));
    }),
    { numRuns: 40 },
  );
});

test('times are compared as instants, and one with no offset is UTC', async () => {
  const at = (input, eventTime) => ({ ...event('j', [input], ['out'], { run: input }), eventTime });
  const graph = await graphOf([
    at('late', '2026-01-01T09:00:00.123456'),
    at('early', '2026-01-01T10:00:00+02:00'),
  ]);
  expect(edgesOf(graph)).toEqual(['late>out']);
  expect(graph.jobs[0].runs[0].at).toBe('2026-01-01T09:00:00.123Z');
});

test('symlinks join names, through each other too', async () => {
  const links = (name) => ({ symlinks: { identifiers: [{ namespace: 'db', name, type: 'TABLE' }] } });
  const graph = await graphOf([
    sqlJob('report', { n: ['hive.x'] }),
    event('load', ['src'], [table('path', { ...links('glue'), ...lineage({ x: ['src.x'] }) })]),
    { eventTime: minute(0), dataset: table('view', links('hive')) },
    { eventTime: minute(0), dataset: table('hive', links('glue')) },
  ]);
  expect(reach(graph, 'downstream', 'src', 'x')).toEqual({ 'hive.x': 'direct', 'report.n': 'direct' });
  expect(dataset(graph, 'glue').aliases.map(({ name }) => name)).toEqual(['path', 'view', 'glue']);
});

test('a dataset gathers what its writer, its readers and its DatasetEvent say', async () => {
  const checks = (success) => ({ dataQualityAssertions: { assertions: [{ assertion: 'unique', success }] } });
  const notes = {
    documentation: { description: 'Orders' },
    tags: { tags: [{ key: 'pii', value: 'email', field: 'y' }] },
  };
  const graph = await graphOf([
    event(
      'read',
      [
        table('t', {
          ...schema({ x: 'string', y: 'string' }),
          ownership: { owners: [{ name: 'team:a', type: 'data' }] },
        }),
      ],
      [],
      { at: 5 },
    ),
    event('write', [], [table('t', { ...schema({ x: 'int' }), ...checks(true) })], { at: 1 }),
    event('test', [table('t', {}, { inputFacets: checks(false) })], [], { at: 2, type: 'FAIL' }),
    { eventTime: minute(9), dataset: table('t', { ...schema({ x: 'stale' }), ...notes }) },
  ]);
  expect(plain(graph.datasets)).toMatchObject([
    {
      description: 'Orders',
      owners: [{ name: 'team:a', role: 'data' }],
      columns: [
        { name: 'x', type: 'int' },
        { name: 'y', tags: [{ key: 'pii', value: 'email' }], writtenBy: [] },
      ],
      checks: [
        { job: 'jobs:test', assertion: 'unique', success: false },
        { job: 'jobs:write', assertion: 'unique', success: true },
      ],
      lastWrittenAt: minute(1),
      lastReadAt: minute(5),
    },
  ]);
});

test('different names that read the same stay apart', async () => {
  const graph = await graphOf([
    event('j', [{ namespace: 'a:b', name: 'c' }], [{ namespace: 'a', name: 'b:c' }]),
  ]);
  expect(edgesOf(graph)).toEqual(['a:b:c (2)>a:b:c']);
});

test('an invalid event is reported and skipped', async () => {
  const good = event('j', ['a'], ['b']);
  const problems = [];
  const bad = [
    {},
    { ...good, job: {} },
    { ...good, run: {} },
    { ...good, inputs: [7] },
    { ...good, eventTime: '1' },
  ];
  const graph = await graphOf([...bad, { ...good, inputs: null }], [], (problem) => problems.push(problem));
  expect(problems.map(({ message }) => message.replace('not an OpenLineage event: ', ''))).toEqual([
    'it names neither a job nor a dataset',
    'its job lacks a namespace or a name',
    'its run has no runId',
    'an input or output lacks a namespace or a name',
    'its eventTime is no RFC 3339 time',
  ]);
  expect(graph.jobs).toMatchObject([{ inputs: [], outputs: ['db:b'] }]);
});

test('a facet of any shape harms no query', async () => {
  const whole = event(
    'j',
    [table('a', { tags: { tags: [{ key: 'k', value: 'v', field: 'x' }] } })],
    [
      table(
        'b',
        {
          ...schema({ x: 'int' }),
          ...lineage({ x: ['a.x'], '*': ['a.y FILTER'] }),
          symlinks: { identifiers: [{ namespace: 'n', name: 'm' }] },
          tags: { tags: [{ key: 'k', value: 'v' }] },
          ownership: { owners: [{ name: 'o' }] },
          dataQualityAssertions: { assertions: [{ assertion: 'a', success: true }] },
        },
        rows(1),
      ),
    ],
    { runFacets: { errorMessage: { message: 'm' } }, facets: { jobType: { integration: 'X' } } },
  );
  const pathsIn = (value) =>
    typeof value !== 'object'
      ? []
      : Object.entries(value).flatMap(([key, item]) => [
          [key],
          ...pathsIn(item).map((path) => [key, ...path]),
        ]);
  const intact = event('k', [], [table('c', { tags: { tags: [{ key: 'k', value: 'v' }] } })]);
  for (const path of pathsIn(plain(whole))) {
    for (const junk of [null, 7, '__proto__', [null], { toString: 1 }]) {
      const broken = plain(whole);
      path.slice(0, -1).reduce((part, key) => part[key], broken)[path.at(-1)] = junk;
      const graph = await graphOf([broken, plain(broken), intact], [], () => {});
      const answers = [tagged(graph, 'k'), audit(graph, { now: 0 }), toDot(graph, String), graph];
      expect(JSON.stringify(answers), path.join('.')).not.toContain('"toString":');
    }
  }
});

describe('declared edges', () => {
  const declared = async (yaml, events) => {
    const folder = scratchFolder({ 'm.yaml': yaml });
    const problems = [];
    const graph = await graphOf(events, [join(folder, 'm.yaml')], ({ location, message }) =>
      problems.push(`${location.replace(`${folder}/`, '')}: ${message}`),
    );
    return { graph, problems };
  };
  const entry = (rest) => `- {reason: by hand, confirmed: 2026-01-31, ${rest}}\r\n`;

  test('join the graph as manual', async () => {
    const { graph, problems } = await declared(
      `\ufeff${entry('job: mail, inputs: 2024, owners: [team:a]')}${entry('job: copy, inputs: [b], outputs: [{namespace: sheets, name: 2024}]')}`,
      [sqlJob('b', { x: ['a.x'] })],
    );
    expect(problems).toEqual([]);
    expect(reach(graph, 'downstream', 'a', 'x')).toEqual({ 'b.x': 'direct', 'sheets:2024': 'possible' });
    expect(graph.datasetEdges.map(({ manual }) => manual)).toEqual([false, true]);
    expect(graph.jobs.at(-1)).toMatchObject({
      id: 'manual:mail',
      manual: { reason: 'by hand', confirmed: '2026-01-31' },
      owners: [{ name: 'team:a' }],
    });
  });

  test('are outranked by a run of the job, or between the datasets', async () => {
    const yaml = entry('job: j, inputs: [b], outputs: [a]') + entry('job: other, inputs: [a], outputs: [b]');
    const { graph } = await declared(yaml, [event('j', ['a'], ['b'])]);
    expect(graph.jobs.map(({ id }) => id)).toEqual(['jobs:j']);
    expect(edgesOf(graph)).toEqual(['a>b']);
  });

  test('fill in a job whose runs name no dataset', async () => {
    const { graph } = await declared(entry('job: bash, inputs: [b], outputs: [a]'), [
      event('bash', [], []),
      event('j', ['a'], ['b']),
    ]);
    expect(graph.jobs[0]).toMatchObject({ id: 'jobs:bash', evidence: 'manual', runs: [{ id: 'bash-0' }] });
  });

  const BLOCK = '- job: café\n  inputs: [{namespace: n, name: a}]\n  reason: r\n  confirmed: 2026-01-31\n';

  test.each([
    ['lines that end in CR', BLOCK.replaceAll('\n', '\r')],
    ['big-endian UTF-16', Buffer.from(`\ufeff${BLOCK}`, 'utf16le').swap16()],
  ])('are read from %s', async (_, yaml) => {
    expect((await declared(yaml, [])).graph.jobs).toMatchObject([{ id: 'manual:café' }]);
  });

  test.each([
    [`\`\`\`yaml\n${BLOCK}\`\`\``, 'line 1: invalid YAML: this is a code fence'],
    [BLOCK.replace('job: ', 'job:\u00a0'), 'line 1: there is a non-breaking'],
    [BLOCK.replace('  reason', '\treason'), 'line 3: invalid YAML: a tab is used to indent'],
    [`${BLOCK}  reason: again`, 'line 5: invalid YAML: a key is repeated'],
    ['['.repeat(20_000), 'past the limit of 512 levels'],
  ])('name the cause of a syntax error %#', async (yaml, cause) => {
    await expect(declared(yaml, [])).rejects.toThrow(cause);
  });

  test('give no garbled name', async () => {
    expect((await declared(Buffer.from(BLOCK, 'latin1'), [])).problems).toEqual([
      expect.stringContaining('a name is not valid UTF-8'),
    ]);
  });

  test('are checked', async () => {
    const yaml = `${entry('job: j, input: [a]')}${entry('job: j, inputs: [absent]')}- {job: j, inputs: a, reason: r, confirmed: 2026-02-30}`;
    expect((await declared(yaml, [])).problems).toEqual([
      'm.yaml line 1: not a declared edge: "input" is not a key. Did you mean "inputs"?',
      'm.yaml line 3: not a declared edge: confirmed must be a date, such as 2026-01-31',
      'm.yaml line 2: no dataset has a name that ends in "absent"',
    ]);
    await expect(declared('pipeline: {}', [])).rejects.toThrow(/m\.yaml is not a list/);
    await expect(declared('- a\n- [', [])).rejects.toThrow(/m\.yaml line 2/);
  });
});
