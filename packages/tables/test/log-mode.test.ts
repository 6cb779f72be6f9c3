import { DecodedCells, sourceBatch, sourceField, TEXT } from '@faucet/core';
import { expect, test } from 'vitest';
import { mirrorSource } from '../src/mirror/source.ts';

// A real server gives these orders of events only by chance.

const signal = new AbortController().signal;
const fields = [sourceField('id', TEXT)];
const table = {
  name: 't',
  uri: 't',
  dataset: {},
  fields,
  key: ['id'],
  lacks: [],
  shape: '',
  isLogged: () => true,
};
const batchOf = (_, rows) =>
  sourceBatch([{ field: fields[0], cells: new DecodedCells([...rows]) }], { numbers: rows.map(() => 0) });

/** `changes[n]` is the one change of the transaction that ends at position n + 1. */
async function messagesOf({ changes, snapshots = [], end = changes.length, bookmark, fill }) {
  const database = {
    listTables: async (isWanted) => [table].filter((each) => isWanted(each)),
    async snapshot() {
      const { rows, position, lacking, replayFrom } = snapshots.shift();
      return {
        tables: [table],
        position,
        replayFrom,
        lacks: lacking && (({ id }) => lacking.includes(id)),
        async *read() {
          yield batchOf(table, rows);
        },
        close: async () => {},
      };
    },
    log: {
      start: async (stored) => stored ?? { position: '0', origin: '' },
      end: async () => String(end),
      compare: (first, second) => first - second,
      batchOf,
      fill,
      async *read({ from }) {
        for (let id = Number(from); ; id++) {
          const change = { kind: 'insert', table, transaction: { id }, bytes: 1, ...changes[id] };
          yield [change, { kind: 'position', position: String(id + 1) }];
        }
      },
    },
    close: async () => {},
  };
  const source = mirrorSource({
    options: { tables: ['*'], exclude: [], changes: 'log' },
    open: async () => database,
  });
  const messages = [];
  for await (const message of source.read(await source.discover(signal), signal, {
    acknowledges: true,
    bookmark,
  }))
    messages.push(message);
  return messages;
}

/** The rows in their order, and the checkpoints from the first row on. */
function story(messages) {
  const lines = messages.flatMap(({ kind, batch, bookmark }) =>
    kind === 'rows' ? batch.columns[0].cells.values() : kind === 'checkpoint' ? [`@${bookmark.value}`] : [],
  );
  return [...new Set(lines.slice(lines.findIndex((line) => !line.startsWith('@'))))].join(' ');
}

const inserts = (...rows) => rows.map((after) => ({ after }));

test('a transaction that committed before the position of a snapshot, which lacks it, follows the copy', async () => {
  const snapshots = [{ rows: ['a', 'c'], position: '3', lacking: [1] }];
  const messages = await messagesOf({ changes: inserts('a', 'b', 'c'), snapshots });
  expect(story(messages)).toBe('a c b @3');
  expect(messages.find(({ kind }) => kind === 'truncate').standsAlone).toBe(false);
});

test('one that is too large to keep is left to a later snapshot', async () => {
  const snapshots = [
    { rows: ['stale'], position: '1', lacking: [0] },
    { rows: ['a', 'b'], position: '2', lacking: [] },
  ];
  const changes = [{ after: 'a', bytes: 2 ** 30 }, { after: 'b' }];
  expect(story(await messagesOf({ changes, snapshots }))).toBe('a b @2');
});

test('a snapshot with no exact place is followed by all the changes that it may lack', async () => {
  const snapshots = [{ rows: ['copy'], replayFrom: '1', position: '3' }];
  expect(story(await messagesOf({ changes: inserts('a', 'b', 'c'), snapshots }))).toBe('copy b c @3');
});

test.each([{ kind: 'truncate' }, { kind: 'ddl', recopy: [table] }])(
  'if they include a $kind, another is taken, but not for ever',
  async (change) => {
    const spoilt = (at) => ({ rows: ['stale'], replayFrom: String(at), position: String(at + 1) });
    const snapshots = [spoilt(0), { rows: ['copy'], replayFrom: '1', position: '2' }];
    expect(story(await messagesOf({ changes: [change, { after: 'b' }], snapshots }))).toBe('copy b @2');
    const changes = Array(100).fill(change);
    await expect(messagesOf({ changes, snapshots: changes.map((_, at) => spoilt(at)) })).rejects.toThrow(
      'cannot copy t',
    );
  },
);

test('a row that was read from its table ahead of the log puts off the commit until the log is there', async () => {
  const first = await messagesOf({
    changes: inserts('a'),
    snapshots: [{ rows: ['a'], position: '1', lacking: [] }],
  });
  const messages = await messagesOf({
    bookmark: first.at(-1).bookmark,
    changes: [{}, { after: 'partial', needsFill: true }, ...inserts('c', 'd', 'e')],
    end: 2,
    fill: async () => ({ rows: ['filled'], aheadTo: '4' }),
  });
  expect(story(messages)).toBe('filled c d @4');
});
