import { expect, it } from 'vitest';
import { FILE_LINEAGE, project, use } from '../../test/support/cli.ts';

const FILES = {
  'tickets.jsonl': '{"id":9007199254740993,"by":{"name":"canary"}}\n{"id":1.10,"by":{"name":null}}\n',
  'comments.csv': 'ticket,n\n9007199254740993,1\n1.10,x\n',
};
const SET = use('set', {
  values: { ticket_id: '${tickets.id}', by: '${tickets.by.name}', ref: 'T-${tickets.id}' },
});

const tickets = (transforms, pipeline = {}) =>
  project(
    {
      pipeline,
      matrix: [
        {
          id: 'tickets',
          source: use('jsonl', { path: 'tickets.jsonl' }),
          sink: use('jsonl', { path: 't.jsonl' }),
        },
        {
          id: 'comments',
          parent: 'tickets',
          source: use('csv', { path: 'comments.csv' }),
          transforms,
          sink: use('jsonl', { path: 'out.jsonl', append: true }),
        },
      ],
      execution: { max_concurrent: 1 },
      lineage: { ...FILE_LINEAGE, mode: 'full', include_source_code_facet: true },
    },
    FILES,
  );

it("gives a child's rows their parent's fields, and lineage an edge and no value", async () => {
  const here = tickets([
    use('cast', { fields: { ticket: 'decimal' } }),
    use('filter', { path: 'ticket', op: 'eq', value: '${tickets.id}' }),
    SET,
    use('drop', { fields: ['ticket'] }),
  ]);
  const [, doctor, exported] = await Promise.all([
    here.run(),
    here.faucet('doctor'),
    here.faucet('lineage', 'export'),
  ]);
  expect(here.lines('out.jsonl')).toEqual([
    '{"n":"1","ticket_id":9007199254740993,"by":"canary","ref":"T-9007199254740993"}',
    '{"n":"x","ticket_id":1.10,"by":null,"ref":"T-1.10"}',
  ]);
  expect(here.read('events.jsonl')).not.toMatch(/canary|9007199254740993/);
  const { fields } = here.events().at(-1).outputs[0].facets.columnLineage;
  expect(fields.n.inputFields).not.toEqual([]);
  expect(fields.ticket_id.inputFields).toMatchObject([{ name: here.path('t.jsonl'), field: 'id' }]);
  expect([doctor.code, exported.code, exported.stdout]).toEqual([
    0,
    0,
    expect.stringContaining('"ticket_id"'),
  ]);
});

it("replays no letter without its parent's field", async () => {
  const dlq = { sink: use('jsonl', { path: 'dlq.jsonl' }) };
  const here = tickets([use('cast', { fields: { n: 'int' } }), SET], { dlq });
  await here.run();
  const stored = here.read('out.jsonl');
  here.write('dlq.jsonl', here.read('dlq.jsonl').replaceAll('"n":"x"', '"n":"2"'));
  await here.faucet('dlq', 'replay', '--from', 'dlq.jsonl');
  expect(here.read('out.jsonl')).toBe(stored);
  expect(here.records('replay-failed.jsonl').map(({ payload }) => payload.n)).toEqual(['2', '2']);
});

it("refuses a parent's field as a name", async () => {
  const { code, stderr } = await tickets([use('select', { fields: ['${tickets.id}'] })]).faucet('validate');
  expect([code, stderr]).toEqual([1, expect.stringContaining('cannot be a name or a setting')]);
});
