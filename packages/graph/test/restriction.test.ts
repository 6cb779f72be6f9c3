import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  answer,
  copies,
  Disguise,
  GraphBuilder,
  isRestrictedId,
  Restriction,
  restrictedEvent,
  status,
  tagged,
  traceAll,
} from '../src/index.ts';
import { canariesIn, randomEvents, SEEN } from './random-events.ts';
import { EPOCH, event, lineage, reach, schema } from './support.ts';

const NOW = EPOCH + 86_400_000;

function built(events, options) {
  const builder = new GraphBuilder(expect.unreachable, options);
  for (const each of events) builder.add({ event: JSON.parse(JSON.stringify(each)), location: 'event' });
  return { builder, graph: builder.build() };
}

const WAYS = {
  graph: (graph, _events, disguise) => [new Restriction(disguise).of(graph)],
  events(_graph, events, disguise) {
    const shown = events.map((each) => restrictedEvent(each, disguise));
    return [built(shown, { keepsEveryRun: true }).graph, shown];
  },
};

describe.each(Object.keys(WAYS))('the restricted %s', (way) => {
  function restricted(events, seen = SEEN, secret = 'secret') {
    const { builder, graph } = built(events, { keepsEveryRun: true });
    const disguise = new Disguise((each) => seen.includes(each), Buffer.from(secret), builder.names);
    const [shown, sent] = WAYS[way](graph, events, disguise);
    return { graph, shown, sent };
  }

  test('holds nothing of the rest, and clears nothing that the whole does not', () => {
    const exposed = ({ places }) =>
      places
        .filter(({ dataset, exposure }) => dataset.startsWith('db://team') && exposure !== 'masked')
        .map(({ dataset }) => dataset);
    const seenIn = (list) => list.map(({ dataset }) => dataset).filter((id) => id.startsWith('db://team'));
    fc.assert(
      fc.property(randomEvents(25), (events) => {
        const { graph, shown, sent } = restricted(events);
        expect(canariesIn([shown, sent])).toEqual([]);
        for (const dataset of graph.datasets.filter(({ namespace }) => namespace === 'db://team')) {
          const own = shown.datasets.find(({ id }) => id === dataset.id);
          for (const direction of ['upstream', 'downstream']) {
            const [ours, all] = [shown, graph].map((each) =>
              seenIn(traceAll(each, direction, [dataset.id]).places),
            );
            expect(ours).toEqual(expect.arrayContaining(all));
          }
          expect([dataset.id, ...exposed(copies(shown, own))]).toEqual(
            expect.arrayContaining(exposed(copies(graph, dataset))),
          );
        }
        const [ours, all] = [shown, graph].map((each) => status(each, { now: NOW }));
        expect(seenIn(ours.stale)).toEqual(expect.arrayContaining(seenIn(all.stale)));
        expect(seenIn(ours.failedChecks)).toEqual(expect.arrayContaining(seenIn(all.failedChecks)));
      }),
      { numRuns: Number(process.env.FAUCET_TEST_FUZZ ?? 1) * 40 },
    );
  });

  const owned = { ownership: { owners: [{ name: 'team:hr' }] } };
  const hidden = (name, facets) => ({ namespace: 'hr', name, facets: { ...owned, ...facets } });
  const theirs = (made) => ({ ...made, job: { namespace: 'hr', name: made.job.name, facets: owned } });
  const source = (namespace, name) => ({
    columnLineage: { fields: { id: { inputFields: [{ namespace, name, field: 'id' }] } } },
  });
  const EVENTS = [
    theirs(
      event(
        'in',
        ['a'],
        [hidden('pay', { ...source('db', 'a'), tags: { tags: [{ key: 'pii', value: '' }] } })],
      ),
    ),
    event('out', [hidden('pay')], [{ namespace: 'db', name: 'b', facets: source('hr', 'pay') }], {
      facets: { sql: { query: 'from pay' } },
    }),
    event(
      'own',
      ['b'],
      [{ namespace: 'db', name: 'c', facets: { ...lineage({ id: ['b.id'] }), ...schema({ id: 'int' }) } }],
      { facets: { sql: { query: 'from b' } } },
    ),
    theirs(event('apart', [], [hidden('other')], { type: 'FAIL' })),
  ];
  const ours = (events = EVENTS, secret = undefined) => restricted(events, ['db', 'jobs'], secret).shown;

  test('a trace goes on through it, as unknown, and names its owner', () => {
    const found = answer(ours(), { kind: 'trace', direction: 'downstream', name: 'db:a', now: NOW });
    expect(found.places.map(({ dataset }) => dataset)).toEqual([
      expect.stringMatching(/^restricted:dataset-\w{12}$/),
      'db:b',
      'db:c',
    ]);
    expect(found.owners).toEqual(['team:hr']);
    expect(reach(ours(), 'downstream', 'db:a', 'id')).toMatchObject({ b: 'possible', c: 'possible' });
    expect(reach(ours(), 'downstream', 'db:b', 'id')).toEqual({ 'c.id': 'direct' });
  });

  test('a job shows its SQL only if it names nothing restricted', () => {
    expect(ours().jobs.map(({ sql }) => sql)).toEqual([undefined, 'from b', undefined, undefined]);
  });

  test.each([
    ['permission denied for table PAY', false],
    ['select * from "HR"."b"', false],
    ['no such file: staff.csv', false],
    ['cannot reach hr-db.internal', false],
    ['waited for apart', false],
    ['select payment from b', true],
    ['not a csv file', true],
  ])('the text %j of a job that names nothing restricted is shown: %s', (text, isShown) => {
    const others = [hidden('hr.b'), { namespace: 'sftp://hr-db.internal:22', name: '/in/staff.csv' }];
    const early = event('early', [], [], { type: 'FAIL', facets: { sql: { query: text } } });
    early.run.facets = { errorMessage: { message: text, programmingLanguage: 'sql' } };
    const { shown, sent } = restricted([...EVENTS, early, theirs(event('more', [], others))], ['db', 'jobs']);
    const { sql, lastRun } = shown.jobs.find(({ name }) => name === 'early');
    expect([sql, lastRun.error]).toEqual(isShown ? [text, text] : [undefined, 'restricted']);
    expect(JSON.stringify([shown, sent]).includes(JSON.stringify(text))).toBe(isShown);
  });

  test('what a restricted source feeds may have any tag', () => {
    const { places, restricted: count } = tagged(ours(), 'pii');
    expect(places.filter(({ dataset }) => !isRestrictedId(dataset))).toMatchObject([
      { dataset: 'db:b', exposure: 'unknown', doubt: 'restricted' },
      { dataset: 'db:c', exposure: 'unknown', doubt: 'restricted' },
    ]);
    expect(count).toBe(2);
  });

  test("another team's failure counts only upstream of what is seen", () => {
    expect(status(ours(), { now: NOW })).toMatchObject({ ok: true, stale: [] });
    const failed = theirs(event('in', ['a'], [hidden('pay')], { type: 'FAIL', at: 1 }));
    const { ok, stale } = status(ours([...EVENTS, failed]), { now: NOW });
    expect([ok, ...stale.slice(1).map(({ dataset }) => dataset)]).toEqual([false, 'db:b', 'db:c']);
  });

  test("a restricted name depends on the server's secret", () => {
    const ids = (secret) =>
      ours(EVENTS, secret)
        .datasets.map(({ id }) => id)
        .filter(isRestrictedId);
    expect(ids('one')).toEqual(ids('one'));
    expect(new Set([...ids('one'), ...ids('two')]).size).toBe(4);
  });
});
