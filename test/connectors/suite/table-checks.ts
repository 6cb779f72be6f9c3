// What the table kit decides, held true on every database under it.
import { expect, test } from 'vitest';
import { project, use } from '../../support/cli.ts';
import { move, moveAll } from '../../support/in-process.ts';
import { deadLetterFile, drift, records } from '../../support/row-blocks.ts';
import { batchFor, created, NEVER, probed } from './ends.ts';
import { expectRows, fieldsOf } from './tables.ts';

const UPSERT = { write_mode: 'upsert', key: ['id'] };
const MARKED = { ...UPSERT, delete_marker: { field: 'op', values: ['d'] } };
const EVOLVE = { row: { drift: drift('evolve') } };

function tableOf(rows) {
  const entries = rows.flatMap(Object.entries).filter(([, value]) => value !== null);
  const texts = (row) =>
    Object.entries(row).map(([name, value]) => [name, value === null ? null : String(value)]);
  return {
    kinds: Object.fromEntries(
      entries.map(([name, value]) => [name, typeof value === 'number' ? 'decimal' : 'text']),
    ),
    rows: rows.map((row) => Object.fromEntries(texts(row))),
  };
}

export function checkTableSink({ harness, open }) {
  const has = (feature) => !harness.lacks?.includes(feature);

  async function opened() {
    const place = await open();
    const sink = (changes) => use(harness.sink, { ...place.sink, ...changes });
    return {
      place,
      sink,
      load: (rows, changes, settings) => moveAll(records(...rows), sink(changes), settings),
      attempt: (rows, changes, settings) => move(records(...rows), sink(changes), settings),
      expectStored: async (...rows) => expectRows(await place.stored(), tableOf(rows)),
    };
  }

  test.for([1, 1000])('applies sparse upserts and deletes in order, in writes of %i', async (batch_size) => {
    const { load, expectStored } = await opened();
    await load(
      [1, 2, 3, 4].map((id) => ({ id, v: 'old', w: 'old', x: 'old' })),
      UPSERT,
    );
    const changes = [
      { id: 1, v: 'first' },
      { id: 2, op: 'd' },
      { id: 5, v: 'a', w: 'a' },
      { id: 1, w: null },
      { id: 3, v: 'brief' },
      { id: 5, v: 'b' },
      { id: 2, v: 'back', op: 'u' },
      { id: 3, op: 'd' },
    ];
    expect((await load(changes, { ...MARKED, batch_size })).rowsCollapsed).toBe(4);
    await expectStored(
      { id: 1, v: 'first', x: 'old' },
      { id: 2, v: 'back' },
      { id: 4, v: 'old', w: 'old', x: 'old' },
      { id: 5, v: 'b', w: 'a' },
    );
  });

  test('deletes by the key alone, and refuses a row with no key', async () => {
    const { load, attempt, expectStored } = await opened();
    await load([{ id: 1 }, { id: 2 }], UPSERT);
    await load([{ id: 1, other: true }, { id: 9 }], { ...UPSERT, write_mode: 'delete' });
    expect((await attempt([{ id: 3 }, { id: null }], UPSERT)).error.message).toContain(
      'the key is missing or null',
    );
    await expectStored({ id: 2 });
  });

  test.for([1, 1000])(
    'gives a new column one type for all of its values, in writes of %i',
    async (batch_size) => {
      const { load, expectStored } = await opened();
      const rows = [
        { id: 1, a: null, b: 1 },
        { id: 2, a: 2, b: 2.5, c: 'late' },
      ];
      await load(rows, { batch_size });
      await expectStored(...rows);
    },
  );

  test('refuses an unknown field, or leaves it out as on_drift says', async () => {
    const { load, attempt, expectStored } = await opened();
    await load([{ id: 1 }]);
    expect((await attempt([{ id: 2, late: 'x' }])).error.code).toBe('UNKNOWN_FIELD');
    await load([{ id: 3, late: 'x' }], {}, { row: { drift: drift('ignore') } });
    await expectStored({ id: 1 }, { id: 3 });
  });

  test('fails on a value that does not fit, or makes a dead letter of its row', async () => {
    const { load, attempt, expectStored } = await opened();
    await load([{ id: 1, n: 1 }]);
    const rows = [
      { id: 2, n: 'x' },
      { id: 3, n: 1 },
    ];
    expect((await attempt(rows)).error.code).toBe('VALUE_REJECTED');
    const dead = deadLetterFile();
    await load(rows, {}, { row: { deadLetters: dead.policy } });
    expect(dead.lines().map((line) => JSON.parse(line).payload)).toEqual([rows[0]]);
    await expectStored({ id: 1, n: 1 }, { id: 3, n: 1 });
  });

  test('applies on_invalid_value, with a count, but never to a key', async () => {
    const { load, attempt, expectStored } = await opened();
    await load([{ id: 1, v: 'a' }], UPSERT);
    for (const [id, on_invalid_value] of [
      [2, 'null'],
      [3, 'strip'],
    ])
      expect((await load([{ id, v: 'a\ud800b' }], { on_invalid_value })).valuesAdjusted).toBe(1);
    const { error } = await attempt([{ id: '4\ud800' }], { ...UPSERT, on_invalid_value: 'strip' });
    expect(error.code).toBe('VALUE_REJECTED');
    await expectStored({ id: 1, v: 'a' }, { id: 2 }, { id: 3, v: 'ab' });
  });

  test('finds the rows that dead letters would replace, and says which is newer', async () => {
    const { load, sink } = await opened();
    await load(
      [
        { id: 1, at: 9 },
        { id: 2, at: 20 },
      ],
      UPSERT,
    );
    const rows = ['1', '2', '3'].map((id) => ({ id, at: '10' }));
    const asked = {
      batch: batchFor({ kinds: { id: 'integer', at: 'integer' }, rows }),
      key: ['id'],
      cursor: 'at',
    };
    const answers = await (await created('sink', sink(UPSERT))).lookUp(asked, NEVER);
    expect(answers.map((answer) => answer.age ?? answer)).toEqual(['older', 'newer', 'absent']);
  });

  test('overwrites and evolves in one load, or does neither to the rows', async () => {
    const { load, attempt, expectStored } = await opened();
    const overwrite = { write_mode: 'overwrite', batch_size: 1 };
    await load([{ id: 1 }]);
    expect((await attempt([{ id: 2 }, { id: 3, a: 'x' }, '{broken'], overwrite, EVOLVE)).error.code).toBe(
      'BAD_INPUT',
    );
    await expectStored({ id: 1 });
    await load([{ id: 4 }, { id: 5, b: 'y' }], overwrite, EVOLVE);
    await expectStored({ id: 4 }, { id: 5, b: 'y' });
  });

  test.runIf(has('a place in the CLI'))(
    'takes the rows of children once, in a shared load and after one that failed',
    async () => {
      const { load, sink, expectStored } = await opened();
      await load([{ id: 0, v: 'old' }]);
      const jsonl = (path) => use('jsonl', { path });
      const matrix = [
        { id: 'users', source: jsonl('users.jsonl'), sink: jsonl('out.jsonl') },
        { id: 'notes', parent: 'users', source: jsonl('${users.id}.jsonl'), sink: sink({ batch_size: 1 }) },
      ];
      const folder = project(
        { pipeline: {}, matrix },
        {
          'users.jsonl': '{"id":1}\n{"id":2}\n{"id":3}\n{"id":4}\n',
          '1.jsonl': '{"id":1}\n',
          '2.jsonl': '',
          '3.jsonl': '{"id":3,"v":"c"}\n',
          '4.jsonl': '{"v":"d","id":4}\n',
        },
      );
      expect(await folder.faucet('run')).toMatchObject({ code: 0 });
      const [one, three, four] = [{ id: 1 }, { id: 3, v: 'c' }, { id: 4, v: 'd' }];
      await expectStored({ id: 0, v: 'old' }, one, three, four);
      folder.write('3.jsonl', '{"id":5}\n{"id":6,"no_such_column":1}\n');
      expect(await folder.faucet('run')).toMatchObject({ code: 1 });
      await expectStored({ id: 0, v: 'old' }, one, one, three, four, four);
    },
  );

  test('uses the column that differs only in case', async () => {
    const { load, sink, expectStored } = await opened();
    await load([{ id: 1, note: 'a' }], UPSERT);
    const changes = { ...UPSERT, key: ['ID'] };
    const fields = fieldsOf({ kinds: { ID: 'integer', Note: 'text' } });
    expect(await probed((await created('sink', sink(changes))).probe(NEVER, fields))).toEqual(['passed']);
    await load(
      [
        { ID: 1, Note: 'b' },
        { ID: 2, Note: 'c' },
      ],
      changes,
      EVOLVE,
    );
    await expectStored({ id: 1, note: 'b' }, { id: 2, note: 'c' });
  });

  test.runIf(has('table names in any case'))('uses the table that differs only in case', async () => {
    const { place, load, sink, expectStored } = await opened();
    const changes = { table_name: place.sink.table_name.toUpperCase() };
    await load([{ id: 1 }]);
    expect(await (await created('sink', sink(changes))).hasRows(NEVER)).toBe(true);
    await load([{ id: 2 }], changes);
    await expectStored({ id: 1 }, { id: 2 });
  });

  test.runIf(has('generated columns'))('leaves a generated column to the table', async () => {
    const { place, load, expectStored } = await opened();
    await place.sql(
      'create table $table (id int primary key, n int, twice int generated always as (n * 2) stored)',
    );
    await load([
      { id: 1, n: 1, twice: 2 },
      { id: 2, n: 2, twice: 4 },
    ]);
    await load([{ id: 2, n: 5, twice: 0 }], UPSERT);
    await expectStored({ id: 1, n: 1, twice: 2 }, { id: 2, n: 5, twice: 10 });
  });

  test.runIf(harness.serial)(
    'leaves the next id past those that it loaded, and never moves it back',
    async () => {
      const { place, load, expectStored } = await opened();
      const insert = () => place.sql("insert into $table (v) values ('app')");
      await place.sql(`create table $table (id ${harness.serial}, v text)`);
      await load([{ id: 1 }]);
      await insert();
      await load([{ id: 70 }], UPSERT);
      await insert();
      await load([{ id: 3 }], { write_mode: 'overwrite' });
      await insert();
      await expectStored({ id: 3 }, { id: 72, v: 'app' });
    },
  );
}
