import { configure, FaucetError, Operation } from '@faucet/core';
import { expect, it } from 'vitest';
import { batchOf, recordsOf, toValue } from '../../../test/support/batches.ts';
import { transforms } from '../../transforms/src/index.ts';
import { component, FIELDS, Memory, named, RETRIES, run, withEachFault } from './memory.ts';

const { insert, update, delete: remove } = Operation;
const step = (type, config) =>
  configure(
    transforms.find((each) => each.type === type),
    toValue(config),
  );
const fields = [...FIELDS, { ...FIELDS[0], name: 'n' }].map((field) => ({
  ...field,
  type: { kind: 'integer' },
}));

/** The transactions after the copy, which has the ids 1 and 2. */
const LOG = [
  [
    [update, 1, -1],
    [insert, 3, 3],
    [update, 3, 4],
  ],
  [
    [remove, 2],
    [insert, 2, 5],
    [insert, 4, 4],
    [remove, 4],
  ],
];

/** A mirror of the tables `a` and `b`, which get the same changes, into `memory.tables`. */
function mirrorRow(memory, steps) {
  const source = {
    ...named('origin'),
    hasTables: true,
    changeLog: {},
    increments: { checkpointRows: 100, repeatsRows: false },
    async discover() {
      memory.step('discover');
      return ['a', 'b'].map((id) => ({
        id,
        table: { ...named(id), name: id, fields, key: ['id'], lacks: [] },
      }));
    },
    async *read(streams, _, { bookmark }) {
      for (let at = bookmark?.value ?? 0; at <= LOG.length; at++) {
        for (const { id: stream } of streams) {
          memory.step('read');
          if (at === 0) yield { kind: 'truncate', stream, startsCopy: true };
          const changes = LOG[at - 1];
          const rows = changes?.map(([, id, n]) => ({ id, ...(n && { n }) })) ?? [
            { id: 1, n: 1 },
            { id: 2, n: 2 },
          ];
          yield {
            kind: 'rows',
            stream,
            batch: { ...batchOf(rows), operations: changes?.map(([operation]) => operation) },
          };
          if (at === 0) yield { kind: 'copied', stream };
        }
        yield { kind: 'checkpoint', bookmark: { value: at + 1 }, isDue: true };
      }
    },
  };
  const sink = {
    ...named('target'),
    canRollBack: true,
    states: memory.states,
    statesTable: '*',
    tables: {
      copiesAtOnce: 1,
      sinkFor: async ({ name }) => ({ ...named(`target/${name}`), canRollBack: true }),
    },
    async begin() {
      const tables = structuredClone(memory.tables);
      return {
        writer: async (_, { name, key: [key] }) => ({
          async truncate() {
            tables[name] = {};
          },
          async write(batch) {
            memory.step('write');
            for (const [row, record] of recordsOf(batch).entries())
              if (batch.operations?.[row] === remove) delete tables[name][record[key]];
              else tables[name][record[key]] = record.n;
            return batch.columns;
          },
        }),
        async commit(state) {
          memory.step('before commit');
          if (state && state.previous !== memory.sinkStates.get(state.key))
            throw new FaucetError('STATE_LOCKED', 'moved');
          memory.tables = tables;
          if (state) memory.sinkStates.set(state.key, state.json);
          memory.step('after commit', 'commit_in_doubt');
          return {};
        },
        abort: async () => {},
      };
    },
  };
  return {
    source: component(() => source),
    sink: component(() => sink),
    transforms: steps,
    resilience: RETRIES,
  };
}

it('ends as a fresh copy through the transforms would, whichever step fails', async () => {
  const steps = [
    step('filter', { path: 'n', op: 'gt', value: 0 }),
    step('rename_field', { fields: { id: 'key' } }),
    step('cast', { fields: { key: 'string' } }),
  ];
  for await (const { memory, results, label } of withEachFault((each) => mirrorRow(each, steps))) {
    expect(memory.tables, label).toEqual({ a: { 2: 5, 3: 4 }, b: { 2: 5, 3: 4 } });
    const { counts, tables } = results.at(-1);
    expect(counts.read + counts.transformDelta, label).toBe(counts.committed);
    expect(tables[0].counts.committed + tables[1].counts.committed, label).toBe(counts.committed);
  }
});

it.each([
  ['select', { fields: ['n'] }, 'drops the key column "id"'],
  ['set', { values: { id: 1 } }, 'drops the key column "id"'],
  ['cast', { fields: { id: 'bool' } }, 'may give two keys the same value'],
  ['unpivot', { id_fields: ['id'], key_name: 'k', value_name: 'v' }, 'may make several rows of one'],
])('refuses %s on a change log, before anything is read', async (type, config, words) => {
  const memory = new Memory();
  const { error } = await run(mirrorRow(memory, [step(type, config)]));
  expect([error.message, memory.steps.includes('read')]).toEqual([expect.stringContaining(words), false]);
});
