import fc from 'fast-check';
import { expect, test } from 'vitest';
import { project, use } from '../../test/support/cli.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

const CANARY = 'canary@example.com';
const STEPS = 16;
const LINEAGE = { namespace: 'test', mode: 'full', transport: use('file', { path: 'events.jsonl' }) };
const COLUMNS = ['a', 'b'];
const SHAPE = '(id int, a text, b text)';

const partitioned = (name) => `
  create table ${name} ${SHAPE} partition by list (id);
  create table ${name}_1 partition of ${name} for values in (1);
  create table ${name}_rest partition of ${name} default;`;

const SELECTS = [
  (from) => `select id, a, b from ${from}`,
  (from) => `select id, b as a, a as b from ${from}`,
  (from) => `select id, md5(a) as a, b || '!' as b from ${from}`,
  (from) => `with w as (select * from ${from}) select id, to_jsonb(w)::text as a, '-'::text as b from w`,
  (from) => `select id, (select max(b) from ${from}) as a, a as b from ${from} union all select 9, '-', '-'`,
];

const viaFunction = (name, declaration, isOpaque) => ({
  sql: `create function ${name}_of(wanted int) returns text ${declaration};
    create view ${name} as select id, '-'::text as a, ${name}_of(id) as b from ids;`,
  isOpaque,
});

/** Each makes a relation of the same shape from an earlier one. `load` is a pipeline that fills a table. */
const KINDS = [
  (name, from) => ({
    sql: `create table ${name} ${SHAPE}; create unique index on ${name} (id);
      create view ${name}_in as select id, a as b, b as a from ${name};`,
    load: { query: `select id, min(a) as a, min(b) as b from ${from} group by id` },
    into: `${name}_in`,
    mode: { write_mode: 'upsert', key: ['id'] },
    isOpaque: true,
  }),
  (name, _, select) => ({ sql: `create view ${name} as ${select};` }),
  (name, from) => viaFunction(name, `language sql begin atomic select a from ${from} where id = wanted; end`),
  (name, from) => viaFunction(name, `language sql as 'select b from ${from} where id = $1'`),
  (name, from) =>
    viaFunction(
      name,
      `immutable language plpgsql as 'begin return (select max(a || b) from ${from}); end'`,
      true,
    ),
  (name, _, select) => ({
    sql: `create function ${name}_rows() returns table ${SHAPE} language sql as $$${select}$$;
      create view ${name} as select * from ${name}_rows();`,
  }),
  (name, _, select) => ({ sql: partitioned(name), load: { query: select }, readAs: `${name}_1` }),
  (name, from) => ({
    sql: partitioned(name),
    load: { query: `table ${from} order by id limit 1` },
    into: `${name}_1`,
  }),
  (name, from) => ({
    sql: `create table ${name} (id int, a text, b text generated always as (a || '?') stored);`,
    load: { query: `select id, b as a from ${from}` },
  }),
  (name, from) => ({
    sql: `create table ${name} ${SHAPE};`,
    load: { table: from },
    transforms: [use('redact', { fields: ['a'] })],
  }),
];

/** The SQL and the matrix of random chains that start at `people`. Every relation is also copied to a file. */
function chains(url) {
  const choices = fc.sample(fc.array(fc.nat(9999), { minLength: 3, maxLength: 3 }), {
    numRuns: STEPS,
    unbiased: true,
  });
  const postgres = (config) => use('postgres', { connection_url: url, ...config });
  const relations = [
    { name: 'people', needs: [] },
    { name: 'people_1', needs: [] },
  ];
  const tagged = relations[choices[0][0] % 2].name;
  const matrix = [];
  let sql = `create table ids as select 1 as id; ${partitioned('people')}
    insert into people values (1, '${CANARY}', 'plain'), (2, 'other', 'plain');`;
  for (const [step, [kind, source, shape]] of choices.entries()) {
    const [name, from] = [`r${step}`, relations.at(-1 - (source % Math.min(relations.length, 5)))];
    const select = SELECTS[shape % SELECTS.length](from.name);
    const made = KINDS[(step < KINDS.length ? step + choices[0][1] : kind) % KINDS.length](
      name,
      from.name,
      select,
    );
    sql += made.sql;
    if (made.load)
      matrix.push({
        id: `load_${name}`,
        depends_on: from.needs,
        source: postgres(made.load),
        transforms: made.transforms,
        sink: postgres({ table_name: made.into ?? name, ...made.mode }),
      });
    const needs = made.load ? [`load_${name}`] : from.needs;
    relations.push({ name: made.readAs ?? name, needs, isOpaque: made.isOpaque || from.isOpaque });
  }
  for (const [index, { name, needs }] of relations.entries()) {
    const dataset = name === tagged ? { columns: { a: { tags: { pii: 'email' } } } } : undefined;
    const source = { ...postgres(index % 2 ? { table: name } : { query: `select * from ${name}` }), dataset };
    matrix.push({ id: name, depends_on: needs, source, sink: use('jsonl', { path: `${name}.jsonl` }) });
  }
  return { sql, matrix, relations, tagged };
}

const answer = async (app, ...args) => JSON.parse((await app.faucet('lineage', ...args, '--json')).stdout);

/** How exposed a file's column is said to be. A place with no column is the whole file. */
const verdictOf = ({ places }, path, column) =>
  places.find((place) => place.dataset === `file:${path}` && (place.column ?? column) === column)?.exposure;

describeWithPostgres('a canary in a tagged column', () => {
  const db = useDatabase();
  const postgres = (config) => use('postgres', { connection_url: db.url, ...config });

  test('is found wherever random chains of views, functions, partitions and pipelines take it', async () => {
    const { sql, matrix, relations, tagged } = chains(db.url);
    await db.query(sql);
    const app = project({ name: 'chains', pipeline: {}, matrix, lineage: LINEAGE });
    await app.run();
    const answers = await Promise.all([
      answer(app, 'tagged', 'pii'),
      answer(app, 'copies', `${db.name}.public.${tagged}`, '--column', 'a'),
    ]);
    const holders = relations.flatMap((relation) =>
      COLUMNS.filter((column) =>
        app.records(`${relation.name}.jsonl`).some((row) => row[column]?.includes(CANARY)),
      ).map((column) => ({ ...relation, column })),
    );
    expect(holders.length).toBeGreaterThan(2);
    for (const found of answers) {
      for (const { name, column, isOpaque } of holders) {
        const verdict = verdictOf(found, app.path(`${name}.jsonl`), column);
        expect(isOpaque ? ['clear', 'unknown'] : ['clear'], `${name}.${column} of ${sql}`).toContain(verdict);
      }
      expect(verdictOf(found, app.path('people.jsonl'), 'b')).toBeUndefined();
    }
    expect(await app.faucet('status', '--max-age', '1h')).toMatchObject({ code: 0 });
    expect(app.read('events.jsonl')).not.toContain(CANARY);
  });

  test("is followed from a parent's record, and out of a view that has since lost it", async () => {
    await db.query(`
      create table users as select 1 as id, '${CANARY}' as mail;
      create view v1 as select id, mail from users;
      create view v2 as select id, upper(mail) as contact from v1`);
    const jsonl = (path, rest) => use('jsonl', { path, ...rest });
    const values = { to: 'Dear ${users.mail}', key: '${users.mail}', n: '${users.id}', fixed: 1 };
    const app = project({
      name: 'family',
      pipeline: {},
      lineage: LINEAGE,
      matrix: [
        {
          id: 'child',
          parent: 'users',
          source: postgres({ query: 'select id from users' }),
          transforms: [use('set', { values }), use('hash', { fields: ['key'], salt: 'a salt that is long' })],
          sink: jsonl('child.jsonl', { append: true }),
        },
        {
          id: 'users',
          source: {
            ...postgres({ table: 'users' }),
            dataset: { columns: { mail: { tags: { secret: 'yes' } } } },
          },
          sink: jsonl('users.jsonl'),
        },
        {
          id: 'kept',
          source: postgres({ query: 'select contact from v2' }),
          sink: jsonl('kept.jsonl', { append: true }),
        },
        { id: 'fresh', depends_on: ['kept'], source: postgres({ table: 'v2' }), sink: jsonl('fresh.jsonl') },
      ],
    });
    const verdicts = async (...places) => {
      const found = await answer(app, 'tagged', 'secret');
      return places.map((place) =>
        verdictOf(found, app.path(`${place.split('.')[0]}.jsonl`), place.split('.')[1]),
      );
    };
    await app.run();
    expect(
      await verdicts('child.to', 'child.key', 'child.n', 'child.fixed', 'kept.contact', 'fresh.contact'),
    ).toEqual(['clear', 'masked', undefined, undefined, 'clear', 'clear']);
    const edgesOfChild = (events) =>
      events.findLast(({ job }) => job?.name === 'family::child').outputs[0].facets.columnLineage;
    const exported = (await app.faucet('lineage', 'export')).stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(edgesOfChild(exported)).toEqual(edgesOfChild(app.events()));

    await db.query(`create or replace view v1 as select id, '-' as mail from users`);
    await app.run('--select', 'kept,fresh');
    expect(await verdicts('kept.contact', 'fresh.contact')).toEqual(['unknown', undefined]);
  });
});
