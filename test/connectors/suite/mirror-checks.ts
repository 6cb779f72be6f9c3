// What the table kit decides for a load of many tables, held true on every database under it.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NEVER, probed } from './ends.ts';
import { mirrorInto, table } from './mirror-loads.ts';

const DELETED_AT = '_faucet_deleted_at';
const COLUMNS = { id: 'integer', v: 'text', w: 'text' };
const [a, b] = [table('a', COLUMNS), table('b', COLUMNS)];
const heap = table('heap', { v: 'text', n: 'integer' }, []);
const row = (id, v, w = v) => ({ id, v, w });
const state = (json, previous) => ({ state: { key: 'k', json, previous } });

export function checkMirrorSink({ harness, shared }) {
  const has = (feature) => !harness.lacks?.includes(feature);

  async function opened(changes) {
    const place = await harness.openMirror(shared);
    const into = (more) => mirrorInto(harness.sink, { ...place.sink, ...changes, ...more });
    /** Each row as its cells with `|` between, and `-` for null. */
    const stored = async (name, columns = 'id, v, w') =>
      (await place.select(columns.split(/, (?![^(]*\))/), name))
        .map((cells) => cells.map((cell) => cell ?? '-').join('|'))
        .sort();
    return { place, into, stored, ...(await into()) };
  }

  test('makes the schema and its tables from interleaved copies, and commits one state with them', async () => {
    const { place, sink, load, stored } = await opened();
    const one = await sink.tables.sinkFor({ name: 'a', key: ['id'] });
    expect([await sink.states.read('k', NEVER), await one.hasRows(NEVER)]).toEqual([undefined, false]);
    expect([await probed(sink.probe(NEVER, [])), await probed(one.probe(NEVER, []))]).toEqual([
      ['passed'],
      ['passed'],
    ]);
    await load(
      [a.start(), b.start(), a.rows([row(1, 'x')]), b.rows([row(1, 'y')]), a.rows([row(2, null)]), a.end],
      [heap.copy([]), b.end, a.changes(['update', row(1, 'z')]), state('1')],
    );
    expect([await stored('a'), await stored('b'), await stored('heap', 'v')]).toEqual([
      ['1|z|z', '2|-|-'],
      ['1|y|y'],
      [],
    ]);
    expect([await place.keyOf('a'), await place.keyOf('heap')]).toEqual([['id'], []]);
    expect([await sink.states.read('k', NEVER), await one.hasRows(NEVER)]).toEqual(['1', true]);

    const again = [a.copy([row(3, 'new')]), b.changes(['delete', { id: 1 }])];
    await expect(load(...again, state('3', '2'))).rejects.toMatchObject({ code: 'STATE_LOCKED' });
    await expect(load(...again, () => Promise.reject(new Error('lost')))).rejects.toThrow('lost');
    expect([await stored('a'), await stored('b')]).toEqual([['1|z|z', '2|-|-'], ['1|y|y']]);
    await load(...again, state('2', '1'));
    expect([await stored('a'), await stored('b')]).toEqual([['3|new|new'], []]);
  });

  test('adds and widens columns, retypes one at a copy, and drops none', async () => {
    const { load, stored } = await opened();
    const decimal = (size) => ({ kind: 'decimal', native: { system: 'other', name: `numeric(${size})` } });
    await load(table('t', { id: 'integer', v: 'text', n: decimal('4,1') }).copy([{ id: 1, v: 'x', n: 1.5 }]));
    const wider = table('t', { id: 'integer', v: 'text', n: decimal('12,3'), more: 'text' });
    await load(wider.changes(['insert', { id: 2, v: 'y', n: 123456.125, more: 'm' }]));
    expect(await stored('t', 'id, v, more')).toEqual(['1|x|-', '2|y|m']);
    expect((await stored('t', 'n')).map(Number)).toEqual([1.5, 123456.125]);
    await load(table('t', { id: 'integer', v: 'integer' }).copy([{ id: 1, v: 7 }]));
    expect(await stored('t', 'id, v + 1, n, more')).toEqual(['1|8|-|-']);
    await load(table('t', { id: 'integer', v: 'text' }).copy([{ id: 1, v: '007' }]));
    expect(await stored('t', 'id, v')).toEqual(['1|007']);
  });

  test.runIf(harness.sink === 'mysql')("keeps MySQL's own sizes, and follows them", async () => {
    const { place, load, stored } = await opened();
    const own = (name, kind = 'text') => ({ kind, native: { system: 'mysql', name } });
    const of = (text, number) => table('t', { id: own(text), v: own(text), n: own(number, 'integer') });
    await load(of('varchar(2)', 'int').copy(['a', 'A'].map((id) => ({ id, v: id, n: 1 }))));
    await load(of('varchar(9)', 'bigint').changes(['insert', { id: 'longer', v: 'longer', n: 2 ** 40 }]));
    expect(await stored('t', 'id, n')).toEqual(['A|1', 'a|1', `longer|${2 ** 40}`]);
    const columns = "information_schema.columns where table_schema = database() and table_name = 't'";
    expect((await place.select(['column_type'], columns)).flat().sort().join()).toMatch(
      /^bigint(\(20\))?,varchar\(9\),varchar\(9\)$/,
    );
  });

  test('gives a column with no declared type one that holds all of its values', async () => {
    const { load, stored } = await opened();
    const loose = table('t', { id: 'any', n: 'any' });
    const copy = [loose.start(), loose.rows([{ id: 1, n: null }]), loose.rows([{ id: 2, n: 2 }])];
    for (let run = 0; run < 2; run++) await load(copy, loose.rows([{ id: 3, n: 2.5 }]), loose.end);
    expect((await stored('t', 'id + coalesce(n, 0)')).map(Number)).toEqual([1, 4, 5.5]);
  });

  test('deletes by key alone from a table with NOT NULL columns, and relaxes one that the source lost', async () => {
    const { place, load, stored } = await opened();
    await load(b.copy([]));
    await place.create('a', 'id $integer not null, v $text not null, w $text not null', 'id');
    await load(a.copy([row(1, 'x'), row(2, 'x')]));
    await load(a.changes(['delete', { id: 1 }], ['update', { id: 2, v: 'y' }], ['delete', { id: 9 }]));
    expect(await stored('a')).toEqual(['2|y|x']);
    await load(table('a', { id: 'integer', v: 'text' }).copy([{ id: 3, v: 'z' }]));
    expect(await stored('a')).toEqual(['3|z|-']);
  });

  test.runIf(has('unique keys'))('never loads by a key that the table does not have', async () => {
    const { place, load, stored } = await opened();
    await load(a.copy([row(1, 'x')]));
    const rekeyed = table('a', COLUMNS, ['id', 'v']);
    const refusal = /no primary key or unique index on \(id, v\)/;
    await expect(load(rekeyed.changes(['insert', row(1, 'y')]))).rejects.toThrow(refusal);
    const copying = load(rekeyed.copy([row(1, 'x'), row(1, 'y')]));
    await (harness.sink === 'postgres' ? copying : expect(copying).rejects.toThrow(refusal));
    expect([await stored('a'), await place.keyOf('a')]).toEqual(
      harness.sink === 'postgres'
        ? [
            ['1|x|x', '1|y|y'],
            ['id', 'v'],
          ]
        : [['1|x|x'], ['id']],
    );
  });

  test('deletes exactly one equal row from a table with no key', async () => {
    const { load, stored } = await opened();
    const [x, upper, blank] = [
      { v: 'x', n: 1 },
      { v: 'X', n: 1 },
      { v: null, n: 1 },
    ];
    await load(heap.copy([upper, x, x, x, blank, blank]));
    await load(heap.changes(['delete', x], ['insert', { v: 'y', n: 2 }], ['delete', blank], ['delete', x]));
    expect(await stored('heap', 'v, n')).toEqual(['-|1', 'X|1', 'x|1', 'y|2']);
  });

  test('adds or merges rows as write_mode says, and then deletes none', async () => {
    const { into, load, stored } = await opened({ write_mode: 'append' });
    for (const v of ['x', 'y']) await load(a.copy([row(1, v)]));
    const merging = await into({ write_mode: 'upsert' });
    await merging.load(b.copy([row(1, 'x'), row(2, 'x')]));
    await merging.load(b.copy([row(2, 'y', null), row(3, 'y')]));
    expect([await stored('a'), await stored('b')]).toEqual([
      ['1|x|x', '1|y|y'],
      ['1|x|x', '2|y|-', '3|y|y'],
    ]);
    await expect(merging.load(heap.copy([]))).rejects.toThrow('has no key, which upsert needs');
    await expect(merging.load(b.changes(['delete', { id: 1 }]))).rejects.toThrow(
      'cannot follow a change log',
    );
  });

  test('makes no table for changes, nor any that create_table forbids', async () => {
    const { into, load } = await opened();
    const forbidden = await into({ create_table: false });
    await expect(forbidden.load(a.copy([]))).rejects.toMatchObject({ code: 'NOT_FOUND' });
    await expect(load(a.changes(['insert', row(1, 'x')]))).rejects.toMatchObject({
      code: 'NOT_FOUND',
      hint: expect.stringContaining('--full-refresh'),
    });
    await expect(load(table('faucet_bookmarks', COLUMNS).copy([]))).rejects.toThrow('is in use');
  });

  test('keeps the time of the first soft delete, until the key comes back', async () => {
    const { sink, load, stored } = await opened({ deletes: 'soft' });
    const times = async () => (await stored('a', `id, ${DELETED_AT}`)).map((line) => line.slice(2));
    await load(a.copy([row(1, 'x'), row(2, 'x'), row(3, 'x')]));
    await load(a.changes(['delete', { id: 1 }]));
    const [first] = await times();
    await load(a.copy([row(3, 'y')]));
    const [, second] = await times();
    expect(await times()).toEqual([first, second, '-']);
    expect(new Set([first, second, '-']).size).toBe(3);
    await load(a.copy([row(1, 'back', null)]));
    expect((await times()).slice(0, 2)).toEqual(['-', second]);
    expect(await stored('a')).toEqual(['1|back|-', '2|x|x', '3|y|y']);
    await expect(load(heap.copy([]))).rejects.toThrow('has no key, which deletes: soft needs');
    const keyless = await sink.tables.sinkFor({ name: 'heap', key: [] });
    expect(await probed(keyless.probe(NEVER, []))).toContainEqual(expect.stringContaining('has no key'));
  });

  const cell = fc.constantFrom('p', 'q', 'tab\t\\', null);
  const change = fc.record({
    id: fc.integer({ min: 1, max: 4 }),
    choice: fc.constantFrom('delete', 'whole', 'v', 'w', 'rekey'),
    v: cell,
    w: cell,
  });
  const event = fc.record({
    on: fc.constantFrom(a, b),
    kind: fc.constantFrom('truncate', 'copy', ...new Array(5).fill('changes')),
    changes: fc.array(change, { minLength: 1, maxLength: 12, size: 'max' }),
  });

  test.for(['hard', 'soft'])(
    'applies random operations as a model does, with %s deletes',
    async (deletes) => {
      const { load, stored } = await opened({ deletes });
      const models = new Map([a, b].map((each) => [each, new Map()]));
      await load(a.copy([]), b.copy([]));
      const numRuns = harness.sink === 'bigquery' ? 3 : 12;
      for (const events of fc.sample(fc.array(event, { minLength: 1, maxLength: 6, size: 'max' }), numRuns)) {
        await load(events.map((each) => modelled(each, models.get(each.on))));
        for (const [{ name }, model] of models) {
          const rows = [...model.values()].filter(({ isLive }) => isLive || deletes === 'soft');
          const isLive = deletes === 'soft' ? `case when ${DELETED_AT} is null then 1 else 0 end` : '1';
          expect(await stored(name, `id, v, w, ${isLive}`), JSON.stringify(events)).toEqual(
            rows.map(({ id, v, w, isLive }) => [id, v ?? '-', w ?? '-', Number(isLive)].join('|')).sort(),
          );
        }
      }
    },
  );
}

/** What a source would send for an event. The model's rows change to match, and stay when they are deleted. */
function modelled({ on, kind, changes }, model) {
  const put = (given) => model.set(given.id, { ...model.get(given.id), ...given, isLive: true });
  if (kind !== 'changes') for (const each of model.values()) each.isLive = false;
  if (kind === 'truncate') return [on.truncate];
  if (kind === 'copy') {
    const rows = [...new Map(changes.map(({ id, v, w }) => [id, { id, v, w }])).values()];
    rows.forEach(put);
    return on.copy(rows, rows.length % 2 === 0);
  }
  const sent = changes.flatMap(({ id, choice, v, w }) => {
    const old = model.get(id);
    const store = (operation, given) => put(given) && [operation, given];
    if (choice === 'delete' || (choice === 'rekey' && old?.isLive)) {
      if (old) old.isLive = false;
      const moves = choice === 'rekey' && !model.get(id + 1)?.isLive;
      return [['delete', { id }], ...(moves ? [store('insert', { id: id + 1, v: old.v, w: old.w })] : [])];
    }
    if (!old?.isLive) return [store('insert', { id, v, w })];
    return [store('update', choice === 'whole' ? { id, v, w } : { id, [choice]: v })];
  });
  return [on.changes(...sent)];
}
