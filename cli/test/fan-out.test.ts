import { describe, expect, it } from 'vitest';
import { FILE_LINEAGE, project, use } from '../../test/support/cli.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

const jsonl = (path, rest) => use('jsonl', { path, ...rest });
const linesOf = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
const USERS = { id: 'users', source: jsonl('users.jsonl'), sink: jsonl('out/users.jsonl') };
const config = (...rows) => ({
  pipeline: {},
  matrix: [USERS, ...rows],
  execution: { max_concurrent: 4 },
  lineage: FILE_LINEAGE,
});

async function outcomes(folder, ...args) {
  const { stdout } = await folder.faucet('run', '--output', 'json', ...args);
  return JSON.parse(stdout).rows.map((row) =>
    [row.row_id, row.parent_key, row.error_code ?? row.rows_out]
      .filter((each) => each !== undefined)
      .join(' '),
  );
}

describe('a row with a parent', () => {
  const orders = {
    id: 'orders',
    parent: 'users',
    source: jsonl('in/${users.name}.jsonl'),
    sink: jsonl('out/${users.id}.jsonl'),
  };
  const items = {
    id: 'items',
    parent: 'orders',
    source: jsonl('item-${orders.id}*.jsonl'),
    sink: jsonl('items.jsonl', { append: true }),
  };
  const total = {
    id: 'total',
    depends_on: ['items'],
    source: jsonl('items.jsonl'),
    sink: jsonl('total.jsonl'),
  };
  const files = {
    'users.jsonl': linesOf({ id: 1, name: 'ann' }, { id: 2, name: '[a]*' }, { id: 3, name: 'left out' }),
    'in/ann.jsonl': linesOf({ id: 'a' }, { id: 'b' }),
    'in/[a]*.jsonl': linesOf({ id: '(c)' }),
    'item-a1.jsonl': linesOf({ n: 1 }),
    'item-b1.jsonl': linesOf({ n: 2 }),
    'item-(c)1.jsonl': linesOf({ n: 3 }),
  };

  it('runs once for each stored record, at any depth, and what depends on it waits for all', async () => {
    const written = config(orders, items, total);
    written.matrix[0] = { ...USERS, transforms: [use('filter', { path: 'id', op: 'ne', value: 3 })] };
    const folder = project(written, files);
    const [validated, examined, dry] = await Promise.all([
      folder.faucet('validate'),
      folder.faucet('doctor'),
      outcomes(folder, '--dry-run', '--skip', 'total'),
    ]);
    expect(validated.stdout).toContain('orders: jsonl -> jsonl (for each record of users)');
    expect([examined.code, examined.stdout]).toEqual([
      0,
      expect.stringMatching(/skip {2}\[orders\] source jsonl/),
    ]);
    expect([dry.length, folder.exists('out')]).toEqual([6, false]);

    const results = await outcomes(folder);
    expect(results.sort()).toEqual([
      'items (c) 1',
      'items a 1',
      'items b 1',
      'orders 1 2',
      'orders 2 1',
      'total 3',
      'users 2',
    ]);
    expect(folder.records('out/2.jsonl')).toEqual([{ id: '(c)' }]);
    const runs = folder
      .events()
      .filter(({ eventType, job }) => eventType === 'COMPLETE' && job.name === 'faucet::items');
    expect(new Set(runs.map(({ run }) => run.runId)).size).toBe(3);
  });

  it('fails only the invocations whose record does not suit, before they write', async () => {
    const users = [
      { id: 1, name: 'ann' },
      { id: 2 },
      { id: '../up', name: 'ann' },
      { id: 'twin', name: 'ann' },
      { id: 'twin', name: 'ann' },
      { id: 'users', name: 'ann' },
      { id: 7, name: 'a*' },
      { id: 8, name: 'nobody' },
    ];
    const folder = project(config(orders, items, total), { ...files, 'users.jsonl': linesOf(...users) });
    expect(await outcomes(folder)).toEqual([
      'users 8',
      'orders 1 2',
      'orders 2 UNKNOWN_FIELD',
      'orders ../up BAD_INPUT',
      'orders twin DESTINATION_CONFLICT',
      'orders twin DESTINATION_CONFLICT',
      'orders users DESTINATION_CONFLICT',
      'orders 7 NOT_FOUND',
      'orders 8 NOT_FOUND',
      'items a 1',
      'items b 1',
      'items CANCELLED',
      'total CANCELLED',
    ]);
    expect(folder.list('out')).toEqual(['1.jsonl', 'users.jsonl']);
    const messages = folder.events().flatMap(({ run }) => run.facets.errorMessage?.message ?? []);
    expect(messages).toHaveLength(7);
    expect(messages.join()).not.toMatch(/nobody|twin|\.\.\/up/);
  });

  it('has nothing to do without records, and is skipped when its parent fails', async () => {
    const next = { ...total, depends_on: ['orders'], source: jsonl('in/ann.jsonl') };
    const [empty, torn] = ['', '{"id": 1, "name": "ann"}\n{'].map((text) =>
      outcomes(project(config(orders, next), { ...files, 'users.jsonl': text })),
    );
    expect(await empty).toEqual(['users 0', 'total 2']);
    expect(await torn).toEqual(['users BAD_INPUT', 'orders CANCELLED', 'total CANCELLED']);
  });
});

describe('children that append to one target', () => {
  const ofChild = {
    1: [],
    2: [{ id: 'a', note: '=1' }],
    3: [
      { id: 'b', note: 'x' },
      { id: 'c', extra: 'unknown' },
    ],
    4: [
      { note: '=2', id: 'd' },
      { id: 'e', note: '=3' },
    ],
    5: [],
    7: [{ id: 'f' }],
  };
  const files = {
    'users.jsonl': linesOf(...[1, 2, 3, 4, 5, 6, 7].map((id) => ({ id }))),
    ...Object.fromEntries(Object.entries(ofChild).map(([id, rows]) => [`in/${id}.jsonl`, linesOf(...rows)])),
  };

  // With a state block, each child has a load of its own.
  async function run(sink, pipeline, given) {
    const notes = { id: 'notes', parent: 'users', source: jsonl('in/${users.id}.jsonl'), sink };
    const folder = project({ ...config(notes), pipeline, execution: { max_concurrent: 1 } }, given);
    const { rows } = JSON.parse((await folder.faucet('run', '--output', 'json')).stdout);
    const ends = folder
      .events()
      .filter(({ eventType }) => eventType !== 'START')
      .map(({ eventType, outputs }) => JSON.stringify([eventType, outputs[0]?.facets?.schema?.fields]));
    const results = rows.map(({ duration_ms, ...rest }) => rest);
    return { results, ends: ends.sort(), csv: folder.read('notes.csv') };
  }

  it.each([
    ['error', files],
    ['warn', files],
    ['error', { ...files, 'in/1.jsonl': linesOf({ id: 'z', note: '=0' }), 'in/3.jsonl': '' }],
  ])('give what a load for each gives (%#)', async (on_unknown_field, given) => {
    const sink = use('csv', { path: 'notes.csv', append: true, on_unknown_field });
    const [shared, apart] = await Promise.all([
      run(sink, {}, given),
      run(sink, { state: use('memory', {}) }, given),
    ]);
    expect(shared).toEqual(apart);
    expect(shared.csv).toContain("d,'=2");
    expect(shared.results[4]).toMatchObject({ rows_out: 2, values_adjusted: 2 });
  });
});

describeWithPostgres('a parent record in a query', () => {
  const db = useDatabase(`create table orders (id int, user_id bigint, name text);
    insert into orders values (1, 9007199254740993, 'o''brien'), (2, 2, 'x'), (3, 2, 'o''brien')`);
  const child = (query, params) => ({
    id: 'orders',
    parent: 'users',
    source: use('postgres', { connection_url: db.url, query, params }),
    sink: use('postgres', { connection_url: db.url, table_name: 'found' }),
  });

  it('is bound, also in quotes', async () => {
    const query = `select id from orders where id > $1 and user_id = \${users.id} and name = '\${users.name}' and id = any($<users.ids>)`;
    const folder = project(config(child(query, [0])), {
      'users.jsonl': `{"id": 9007199254740993, "name": "o'brien", "ids": [1]}\n${linesOf(
        { id: 2, name: "' or ''='", ids: [1, 2, 3] },
        { id: 2, name: 'x', ids: [2, 3] },
        { id: 4, name: null, ids: [] },
      )}`,
    });
    expect(await outcomes(folder)).toEqual([
      'users 4',
      'orders 9007199254740993 1',
      'orders 2 0',
      'orders 2 1',
      'orders 4 0',
    ]);
    expect(await db.query('select id from found order by id')).toEqual([{ id: 1 }, { id: 2 }]);
    expect(folder.read('events.jsonl')).not.toContain('brien');
  });

  it('fails only the child whose row the table refuses, and gives defaults to what a child lacks', async () => {
    await db.query(`create table notes (id int check (id > 0), note text default 'none')`);
    const sink = use('postgres', { connection_url: db.url, table_name: 'notes' });
    const folder = project(
      config({ id: 'notes', parent: 'users', source: jsonl('${users.id}.jsonl'), sink }),
      {
        'users.jsonl': linesOf({ id: 1 }, { id: 2 }, { id: 3 }),
        '1.jsonl': linesOf({ id: 1, note: 'a' }),
        '2.jsonl': linesOf({ id: 2 }, { id: -2 }),
        '3.jsonl': linesOf({ id: 3 }),
      },
    );
    expect(await outcomes(folder)).toEqual(['users 3', 'notes 1 1', 'notes 2 VALUE_REJECTED', 'notes 3 1']);
    folder.write('2.jsonl', '');
    expect(await outcomes(folder)).toEqual(['users 3', 'notes 1 1', 'notes 2 0', 'notes 3 1']);
    const rows = await db.query('select id || note as row from notes order by id');
    expect(rows.map(({ row }) => row)).toEqual(['1a', '1a', '3none', '3none']);
  });

  it('is refused inside a longer string, with the cure', async () => {
    const { code, stderr } = await project(config(child("select 1 where 'a' like '%${users.name}%'"))).faucet(
      'validate',
    );
    expect([code, stderr]).toEqual([1, expect.stringContaining("'%' || ${users.name} || '%'")]);
  });
});
