import { createHash } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { answer, copies, GraphBuilder, revived, STATE_VERSION, status } from '../src/index.ts';
import { packTrace, unpackTrace } from '../src/remote/packed-trace.ts';
import { eventsOfSeed, randomEvents } from './random-events.ts';
import { EPOCH, event, graphOf, lineage, table } from './support.ts';

const NOW = EPOCH + 86_400_000;
const plain = (value) => JSON.parse(JSON.stringify(value));
const cloneOf = (builder) =>
  new GraphBuilder(expect.unreachable, {}, revived(deserialize(serialize(builder.state))));

function builderOf(events, options) {
  const builder = new GraphBuilder(expect.unreachable, options);
  for (const [at, each] of events.entries())
    builder.add({ event: each, location: `event ${at}`, position: at });
  return builder;
}

test('graphs that are built along the way, and snapshots, change nothing', () => {
  fc.assert(
    fc.property(randomEvents(90), fc.integer({ min: 1, max: 5 }), (events, every) => {
      let builder = new GraphBuilder(expect.unreachable);
      for (const [at, each] of events.entries()) {
        builder.add({ event: each, location: `event ${at}`, position: at });
        if (at % every === 0) builder.build();
        if (at % 61 === 60) builder = cloneOf(builder);
      }
      expect(JSON.stringify(builder.build())).toBe(JSON.stringify(builderOf(events).build()));
    }),
    { numRuns: 8 },
  );
});

test('each graph along the way is the one that its events give at once', () => {
  fc.assert(
    fc.property(randomEvents(60), fc.boolean(), (events, isReversed) => {
      const live = new GraphBuilder(expect.unreachable);
      for (const [at, each] of (isReversed ? events.toReversed() : events).entries()) {
        live.add({ event: each, location: `event ${at}`, position: at });
        if (at % 29 === 28) live.expire(EPOCH + at * 60_000);
        const whole = cloneOf(live);
        expect(JSON.stringify(live.build())).toBe(JSON.stringify(whole.build()));
      }
    }),
    { numRuns: Number(process.env.FAUCET_TEST_FUZZ ?? 1) * 4 },
  );
});

test('a run that changes no edge leaves the lists of edges, and other jobs, as they were', () => {
  const run = (name, at) => event(name, ['a'], [table(name, lineage({ id: ['a.id'] }))], { at });
  const builder = builderOf([run('b', 0), run('c', 0)]);
  const before = builder.build();
  builder.add({ event: run('c', 1) });
  const after = builder.build();
  expect(after.columnEdges).toBe(before.columnEdges);
  expect(after.jobs[0]).toBe(before.jobs[0]);
  expect(after.datasets[1]).toBe(before.datasets[1]);
  expect([before, after].map(({ jobs }) => jobs[1].runs.length)).toEqual([1, 2]);
});

test('the events of its basis give the same graph, and the same copies', () => {
  const lasting = (graph) =>
    plain({
      datasets: graph.datasets,
      edges: [graph.datasetEdges, graph.columnEdges, graph.earlierEdges],
      copies: graph.datasets.map((dataset) => copies(graph, dataset)),
      stale: status(graph, { now: NOW }).stale,
    });
  fc.assert(
    fc.property(randomEvents(200), (events) => {
      const builder = builderOf(events);
      const whole = lasting(builder.build());
      const basis = builder.basis(NOW);
      expect(lasting(builderOf(events.filter((_, at) => basis.has(at))).build())).toEqual(whole);
      builder.expire(NOW);
      expect(lasting(builder.build())).toEqual(whole);
    }),
    { numRuns: 25 },
  );
  const repeats = Array.from({ length: 30 }, (_, at) => event('job', ['a'], ['b'], { at }));
  expect([...builderOf(repeats).basis(NOW)].sort()).toEqual([0, 29]);
});

test('the runs of the jobs upstream give the same evidence as those of all', async () => {
  await fc.assert(
    fc.asyncProperty(randomEvents(120), async (events) => {
      const builder = builderOf(events);
      const everyRun = builder.everyRun(builder.build());
      const whole = builderOf(events, { keepsEveryRun: true });
      const graph = whole.build();
      for (const { id } of everyRun.graph.datasets) {
        const names = everyRun.upstreamOf(id).map(({ name }) => name);
        const some = everyRun.with(whole.state.histories.filter(({ name }) => names.includes(name)));
        const question = { kind: 'evidence', name: id };
        expect(plain(answer(some, question))).toEqual(plain(answer(graph, question)));
      }
    }),
    { numRuns: 8 },
  );
});

test('STATE_VERSION goes up with any change to what a builder keeps', () => {
  const seen = new Set();
  const shapes = new Set();
  const queue = [deserialize(serialize(builderOf(eventsOfSeed(1, 150)).state))];
  for (const value of queue) {
    if (typeof value !== 'object' || value === null || seen.size === seen.add(value).size) continue;
    if (!Array.isArray(value)) for (const key of Object.keys(value)) shapes.add(key);
    queue.push(...(value instanceof Map ? value.values() : Object.values(value)));
  }
  const digest = createHash('sha256')
    .update([...shapes].sort().join())
    .digest('hex')
    .slice(0, 12);
  expect([STATE_VERSION, digest]).toEqual([1, '94e40113763c']);
});

test('a column named __proto__ is held like any other', async () => {
  const fields = JSON.parse(
    '{"__proto__": {"inputFields": [{"namespace": "db", "name": "a", "field": "id"}]}}',
  );
  const graph = await graphOf([event('job', ['a'], [table('b', { columnLineage: { fields } })])]);
  expect(graph.columnEdges).toMatchObject([{ fromColumn: 'id', toColumn: '__proto__' }]);
});

test('a trace that a server sends arrives as it was', () => {
  fc.assert(
    fc.property(randomEvents(60), fc.constantFrom(undefined, 1), (events, depth) => {
      const graph = builderOf(events).build();
      for (const { id, columns } of graph.datasets)
        for (const column of [undefined, ...columns.map(({ name }) => name)])
          for (const direction of ['upstream', 'downstream']) {
            const trace = answer(graph, { kind: 'trace', name: id, column, direction, depth, now: NOW });
            expect(JSON.stringify(unpackTrace(plain(packTrace(trace))))).toBe(JSON.stringify(trace));
          }
    }),
    { numRuns: 15 },
  );
});
