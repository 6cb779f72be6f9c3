import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FUZZ_OPTIONS, fuzz, misshapen, mutated, unlessRefused } from '../../../test/support/fuzz.ts';
import { scratchFolder } from '../../../test/support/scratch.ts';
import {
  audit,
  copies,
  diff,
  evidence,
  listing,
  loadGraph,
  status,
  tagged,
  toDot,
  toMermaid,
  trace,
} from '../src/index.ts';
import { event, graphOf, lineage, minute, schema, table } from './support.ts';

const described = {
  ...schema({ id: 'int', email: 'text' }),
  symlinks: { identifiers: [{ namespace: 'db', name: 'alias', type: 'TABLE' }] },
  tags: { tags: [{ key: 'pii', value: 'true', field: 'email' }] },
  ownership: { owners: [{ name: 'team:data' }] },
  documentation: { description: 'People' },
};
const output = table('b', lineage({ x: ['a.email TRANSFORMATION masked'], '*': ['a.id FILTER'] }), {
  outputFacets: { outputStatistics: { rowCount: 3 } },
});
const runFacets = {
  parent: { run: { runId: 'p' }, job: { namespace: 'jobs', name: 'dag' } },
  errorMessage: { message: 'no' },
};
const EVENTS = [
  event('j', [table('a', described)], [output], { runFacets, facets: { sql: { query: 'select 1' } } }),
  event('k', ['b'], [table('c', lineage({ y: ['b.x'] }))], { type: 'FAIL', at: 1 }),
  { eventTime: minute(2), dataset: table('c', { lifecycleStateChange: { lifecycleStateChange: 'DROP' } }) },
];
const asLines = (events) => events.map((each) => JSON.stringify(each)).join('\n');

test(
  'a damaged event file gives a graph that can be asked, and its faults by line',
  FUZZ_OPTIONS,
  async () => {
    const file = join(scratchFolder(), 'events.jsonl');
    const sound = await graphOf(EVENTS);
    const files = fc.oneof(
      mutated([asLines(EVENTS), JSON.stringify(EVENTS, null, 1)]),
      misshapen([EVENTS], ['a', 'db', '+275760-09-14T00:00:00Z']).map(asLines),
    );
    await fuzz(150, [files], async (content) => {
      writeFileSync(file, content);
      const problems = [];
      const graph = await loadGraph({ locations: [file], keepsEveryRun: true }, (problem) =>
        problems.push(problem),
      );
      for (const { location, message } of problems)
        expect(`${location}: ${message}`).toMatch(/ line \d+: \w/);
      for (const dataset of graph.datasets)
        for (const direction of ['upstream', 'downstream']) trace(graph, direction, dataset);
      const answers = [
        graph,
        audit(graph, { now: 0, unfinishedHours: 0 }),
        await unlessRefused(() => tagged(graph, 'pii')),
        status(graph, { now: 0, maxAgeSecs: 1 }),
        listing(graph),
        graph.datasets.map((each) => [copies(graph, each), evidence(graph, each)]),
        diff(sound, graph, graph),
        toDot(graph, String),
        toMermaid(graph, String),
      ];
      expect(JSON.stringify(answers)).not.toMatch(/undefined|NaN|\[object /);
      return problems.length === 0 ? graph : undefined;
    });
  },
);
