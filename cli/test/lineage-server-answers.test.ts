import { describe, expect, test, vi } from 'vitest';
import { SNAPSHOT_VERSION } from '../../packages/collector/src/graph/snapshot.ts';
import { ask, loadGraph } from '../../packages/graph/src/index.ts';
import { CANARY, canariesIn, eventsOfSeed, SEEN } from '../../packages/graph/test/random-events.ts';
import { project } from '../../test/support/cli.ts';
import { lineageServer, runEvent } from '../../test/support/lineage-server.ts';

const EVENTS = eventsOfSeed(7, 70);
const CLOCK = '2026-01-02T00:00:00Z';
const NOW = Date.parse(CLOCK);
const KEYS = { writer: { write: ['*'] }, all: { read: ['*'] }, team: { read: SEEN } };
const DECLARED =
  '- { job: upload, inputs: ["db://team/a"], outputs: [{ namespace: mail, name: list }], reason: by hand, confirmed: 2026-01-01 }';
const FOREVER = { keepRunsDays: 100_000 };
const lines = (events) => events.map((each) => `${JSON.stringify(each)}\n`).join('');

async function filled(events, settings) {
  const server = await lineageServer({ ...FOREVER, ...settings });
  const { status } = await server.post(events, { key: server.keys?.tokens.writer });
  expect(status).toBeLessThan(300);
  return server;
}

const asked = (locations, question, apiKey) =>
  ask({ locations, apiKey }, { now: NOW, ...question }, expect.unreachable).catch(
    ({ code, message, hint }) => ({ code, message, hint }),
  );
/** A file and a server say in their own ways where a faulty event is. */
const plain = (value) =>
  JSON.parse(JSON.stringify(value, (key, each) => (key === 'location' ? undefined : each)));

function questionsOf({ datasets, jobs }) {
  return [
    ...[...datasets.map(({ id }) => id), 'nothing', 'a', 'cnary_x'].flatMap((name) => [
      { kind: 'trace', direction: 'downstream', name },
      { kind: 'trace', direction: 'upstream', name, column: 'email', depth: 2 },
      { kind: 'copies', name },
      { kind: 'runs', name, limit: 100 },
      { kind: 'evidence', name },
    ]),
    ...[...jobs.map(({ id }) => id), 'load'].map((name) => ({ kind: 'runs', name, limit: 100 })),
    { kind: 'evidence', name: 'db://team/a', asOf: '2026-01-01T03:00:00Z' },
    { kind: 'tagged', tag: 'pii' },
    { kind: 'tagged', tag: 'pi' },
    { kind: 'list' },
    { kind: 'status', maxAgeSecs: 60 },
    { kind: 'audit', unfinishedHours: 1, silentDays: 1, unreadDays: 1, tags: ['pii'] },
  ];
}

test('a server answers every question as a file of its events does', async () => {
  const { url } = await filled(EVENTS);
  const file = project(undefined, { 'e.jsonl': lines(EVENTS) }).path('e.jsonl');
  const [graph, served] = await Promise.all(
    [file, `${url}/api/v1/lineage`].map((each) => loadGraph({ locations: [each] }, expect.unreachable)),
  );
  expect(plain(served)).toEqual(plain(graph));
  for (const question of questionsOf(graph))
    expect(plain(await asked([url], question)), JSON.stringify(question)).toEqual(
      plain(await asked([file], question)),
    );
});

test('every command prints the same from a server, alone or beside files', async () => {
  const half = EVENTS.length >> 1;
  const [whole, part] = await Promise.all([filled(EVENTS, { keys: KEYS }), filled(EVENTS.slice(0, half))]);
  const config = {
    pipeline: {
      source: { type: 'csv', config: { path: 'in.csv' } },
      sink: { type: 'csv', config: { path: 'out.csv' } },
    },
  };
  const folder = project(config, {
    'e.jsonl': lines(EVENTS),
    'rest.jsonl': lines(EVENTS.slice(half)),
    'd.yaml': DECLARED,
    'in.csv': 'id\n1\n',
  });
  const base = {
    ...runEvent(),
    job: { namespace: 'team', name: 'gone' },
    outputs: [{ namespace: 'db://team', name: 'a' }],
  };
  folder.write('base.jsonl', lines([base]));
  const env = { OPENLINEAGE_API_KEY: whole.keys.tokens.all };
  async function printed(command, sources) {
    const args = [...command.split(' '), '--clock', CLOCK, ...sources.flatMap((each) => ['--from', each])];
    const { code, stdout, stderr } = await folder.start(args, { env }).done;
    expect(stdout + stderr).not.toBe('');
    return { code, stdout, stderr };
  }
  const cases = [
    ...[
      'status',
      'lineage downstream db://team/a --column email',
      'lineage upstream nothing',
      'lineage tagged pii --json',
      'lineage copies db://team/b',
      'lineage runs load',
      `lineage runs --run ${EVENTS.find(({ run }) => run).run.runId}`,
      'lineage evidence db://team/a --as-of 2026-01-01T03:00:00Z',
      'lineage list',
      'lineage view --format dot',
      'lineage diff faucet.yaml --base base.jsonl',
    ].map((command) => [command, ['e.jsonl'], [whole.url]]),
    ['lineage copies db://team/a', ['e.jsonl', 'd.yaml'], [part.url, 'rest.jsonl', 'd.yaml']],
  ];
  for (const [command, files, servers] of cases) {
    const [expected, got] = await Promise.all([printed(command, files), printed(command, servers)]);
    expect(got, command).toEqual(expected);
    expect(got.code, got.stderr).toBeLessThanOrEqual(command.includes('nothing') ? 2 : 1);
  }
}, 180_000);

test("audit counts the server's dead letters and its delay", async () => {
  const eventTime = new Date(Date.now() - 3_600_000).toISOString();
  const server = await filled([runEvent({ eventTime })]);
  for (const name of ['a', 'b']) await server.post(runEvent({ run: { runId: name } }));
  const audit = (...flags) =>
    project().faucet('lineage', 'audit', '--from', server.url, '--max', 'invalid=0', ...flags);
  const [json, text] = await Promise.all([audit('--json'), audit()]);
  const { counts, servers } = JSON.parse(json.stdout);
  expect([json.code, counts.invalid]).toEqual([1, 2]);
  expect(servers).toMatchObject([
    { deadLetters: [{ count: 2 }], delay: { events: 1, maxSecs: expect.closeTo(3600, -2) } },
  ]);
  expect(text.stdout).toMatch(
    / {2}2 dead letters\.\n {2}Delay from event to arrival: 60 min \d+ s on average/,
  );
});

test('an answer says that it lacks the events that the server refused', async () => {
  const server = await filled([runEvent()]);
  for (const runId of ['a', 'b']) await server.post(runEvent({ eventType: 'FAIL', run: { runId } }));
  await server.store.append(
    [],
    [{ fault: 'marquez refused it when it was forwarded', body: Buffer.from('{}') }],
  );
  const { stdout, stderr } = await project().faucet('status', '--from', server.url);
  expect(stdout).toContain('2 events that could not be read.');
  expect(stderr).toMatch(/^warning: skipped 2 dead letters of http\S+: run.runId must be a UUID\n$/);
});

test('a reader who is limited to namespaces gets nothing of the rest on any route', async () => {
  const server = await filled(EVENTS, { keys: KEYS });
  const { writer, team, all } = server.keys.tokens;
  await server.post(runEvent({ job: { namespace: 'canary_team', name: 'canary', facets: 'canary' } }), {
    key: writer,
  });
  const graph = await loadGraph({ locations: [server.url], apiKey: team }, expect.unreachable);
  const answers = [];
  for (const question of questionsOf(graph)) answers.push(await asked([server.url], question, team));
  expect(answers.filter(({ code }) => code === 'READ_FAILED')).toEqual([]);
  expect(JSON.stringify(answers)).toMatch(/restricted:dataset-.*"them"/);
  const gets = server.routes.filter(({ method, access }) => method === 'GET' && access !== 'public');
  const bodiesFor = (key) =>
    Promise.all(gets.map(async ({ url }) => (await server.request(url, { key })).text()));
  expect((await bodiesFor(all)).join()).toMatch(CANARY);
  expect(canariesIn([answers, await bodiesFor(team)])).toEqual([]);

  const [there, absent] = await Promise.all(
    ['canary_x', 'canary_q'].map((name) => asked([server.url], { kind: 'copies', name }, team)),
  );
  expect(JSON.stringify(there).replace('canary_x', 'canary_q')).toBe(JSON.stringify(absent));

  const folder = project(undefined, { 'd.yaml': DECLARED });
  const args = ['lineage', 'copies', 'db://team/a', '--from', server.url, '--from', 'd.yaml'];
  const { stdout } = await folder.start(args, { env: { OPENLINEAGE_API_KEY: team } }).done;
  expect(stdout).toMatch(/mail:list.*This key may not see \d datasets, so there may be more/s);
  expect(stdout).not.toMatch(CANARY);
});

test('the page shows a limited reader nothing of the rest, whatever is selected or searched', async () => {
  const errorMessage = { message: 'permission denied for "canary_x"', programmingLanguage: 'sql' };
  const early = runEvent({
    eventType: 'FAIL',
    job: { namespace: 'team', name: 'early' },
    inputs: [],
    outputs: [],
  });
  const server = await filled([...EVENTS, { ...early, run: { ...early.run, facets: { errorMessage } } }], {
    keys: KEYS,
  });
  const { team, all } = server.keys.tokens;
  async function posted(route, body, key) {
    const response = await server.post(body, { path: `/api/v1/page/${route}`, key });
    expect(response.status).toBe(200);
    return response.json();
  }
  const viewOf = (selection, key) =>
    posted('view', { request: { selection, depth: 9, more: [], rows: [], lengths: [] } }, key);
  async function pagesFor(key) {
    const { datasets, jobs } = await loadGraph({ locations: [server.url], apiKey: key }, expect.unreachable);
    const subjects = [
      undefined,
      ...jobs.map(({ id }) => ({ job: id })),
      ...datasets.flatMap(({ id, columns }) =>
        [{}, ...columns].map(({ name }) => ({ dataset: id, column: name })),
      ),
    ];
    const pages = [];
    for (const subject of subjects) pages.push(await viewOf(subject, key));
    for (const typed of ['a', 'e', 'pii', 'canary']) pages.push(await posted('search', { typed }, key));
    return pages;
  }
  // The whole graph's views come first, so that any which were shared would show.
  expect(JSON.stringify(await pagesFor(all))).toContain('permission denied');
  const pages = await pagesFor(team);
  expect(JSON.stringify(pages)).toMatch(/restricted:dataset-/);
  expect(canariesIn(pages)).toEqual([]);
  expect(pages.at(-1).total).toBe(0);
  const guess = (name) => viewOf({ dataset: `db://canary/${name}` }, team);
  expect(await guess('canary_x')).toEqual(await guess('canary_q'));
});

describe('the live graph', () => {
  const graphAt = async ({ url }) => plain(await loadGraph({ locations: [url] }, expect.unreachable));

  test("has another replica's event as soon as that is acknowledged", async () => {
    const first = await lineageServer();
    const second = await lineageServer({ store: first.location });
    for (let nth = 1; nth <= 5; nth++) {
      await first.post(runEvent({ job: { namespace: 'etl', name: `job ${nth}` } }));
      expect((await graphAt(second)).jobs).toHaveLength(nth);
    }
  });

  test('goes on from its snapshot, or from the log if that is damaged or of another version', async () => {
    const whole = await graphAt(await filled(EVENTS));
    const first = await filled(EVENTS.slice(0, 100));
    await graphAt(first);
    await first.stop();
    const settings = { ...FOREVER, store: first.location };
    let server = await filled(EVENTS.slice(100), settings);
    expect(await server.store.load('graph', SNAPSHOT_VERSION)).toBeDefined();
    expect(await graphAt(server)).toEqual(whole);
    for (const [version, logged] of [
      [SNAPSHOT_VERSION, [expect.stringContaining("cannot read the graph's snapshot")]],
      [0, []],
    ]) {
      await server.store.save('graph', version, Buffer.from('damaged'));
      server = await lineageServer(settings);
      expect(await graphAt(server)).toEqual(whole);
      expect(server.logged).toEqual(logged);
    }
  });

  test('keeps where data went when old runs are removed, also if it is built again', async () => {
    const day = (nth) => new Date(Date.UTC(2020, 0, nth)).toISOString();
    const table = (name, facets) => ({ namespace: 'db', name, facets });
    const copying = (nth, to) =>
      runEvent({ eventTime: day(nth), inputs: [table('users')], outputs: [table(to)] });
    const truncated = table('users', { lifecycleStateChange: { lifecycleStateChange: 'DROP' } });
    const events = [
      ...Array.from({ length: 20 }, (_, nth) => copying(nth + 1, 'extract')),
      runEvent({
        eventTime: day(5),
        job: { namespace: 'etl', name: 'drop' },
        inputs: [],
        outputs: [truncated],
      }),
      copying(30, 'later'),
    ];
    const first = await filled(events);
    const copiesAt = async ({ url }) => (await asked([url], { kind: 'copies', name: 'users' })).places;
    const before = await copiesAt(first);
    expect(before).toMatchObject([{ dataset: 'db:extract' }]);
    await first.stop();

    const trimmed = await lineageServer({ store: first.location });
    await vi.waitFor(async () => expect(await trimmed.store.removedCount()).toBe(18), 20_000);
    await vi.waitFor(async () => expect((await graphAt(trimmed)).jobs[1].runs).toHaveLength(2), 20_000);
    expect(await copiesAt(trimmed)).toEqual(before);
    await trimmed.store.save('graph', 0, Buffer.from(''));
    expect(await copiesAt(await lineageServer({ store: first.location }))).toEqual(before);
  });

  test('refuses a question that is not one', async () => {
    const server = await lineageServer();
    for (const body of [
      {},
      { kind: 'constructor' },
      { kind: 'trace', name: 'a' },
      { kind: 'evidence', name: 'a', asOf: CLOCK },
    ])
      expect((await server.post(body, { path: '/api/v1/graph/answers' })).status).toBe(400);
  });
});
