// Rows that go from Postgres to Postgres as binary COPY.
import { expect, it } from 'vitest';
import { asCopyText, binaryRows } from '../../packages/connectors/src/postgres/binary/cells.ts';
import { BinaryScanner } from '../../packages/connectors/src/postgres/binary/scanner.ts';
import { SPELLINGS } from '../../packages/connectors/src/postgres/binary/spellings.ts';
import { Session } from '../../packages/connectors/src/postgres/connection/session.ts';
import { CopyOut } from '../../packages/connectors/src/postgres/read/copy-out.ts';
import { prepareQuery } from '../../packages/connectors/src/postgres/read/prepare.ts';
import { copyRows } from '../../packages/connectors/src/postgres/read/read.ts';
import { everyChunking, LIMITS, linesOf, scanAll } from '../../packages/connectors/test/scanning.ts';
import { takeRows, textOf } from '../../packages/core/src/index.ts';
import { testContext } from '../../test/support/batches.ts';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { configured, move, moveAll } from '../../test/support/in-process.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

const NEVER = new AbortController().signal;
const TEXTS = ['', '\\N', 'a"b\\c\td\ne\r😀'];
const TIMES = [
  '2024-02-29 23:59:59.000001',
  '1999-12-31 23:59:59.5',
  'infinity',
  '-infinity',
  '294276-12-31 23:59',
  '4713-01-01 12:00 BC',
  '0001-12-31 00:00 BC',
];
const FLOATS = [
  'NaN',
  'Infinity',
  '-Infinity',
  '-0',
  '0.1',
  '0.0001',
  '1e-5',
  '123456',
  '1234567',
  '1e15',
  '3.4028235e38',
];
const SAMPLES = {
  bool: ['t', 'f'],
  int2: ['-32768'],
  int4: ['2147483647', '-1'],
  int8: ['-9223372036854775808', '9007199254740993'],
  float4: FLOATS,
  float8: [...FLOATS, '5e-324'],
  numeric: ['0', '0.000', '-0.00000000012300', '10000', '1.10', '12345.67890', 'NaN', '-Infinity', '1e100'],
  'numeric(10,2)': ['-12345678.90'],
  text: TEXTS,
  'varchar(40)': TEXTS,
  'char(4)': ['a'],
  bytea: ['\\x00ff5c0a', '\\x', '\\xfff4000000000001fff4000000000001'],
  date: [...TIMES, '5874897-12-31'],
  time: ['24:00', '00:00', '01:02:10.0004'],
  timestamp: TIMES,
  'timestamptz(3)': [...TIMES.slice(0, 4), '2024-06-01 12:00:00.12+05:45'],
  uuid: ['a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'],
  json: ['{"b": 1.10,  "b":[9007199254740993]}', 'null'],
  jsonb: ['{"s":"a \\"b\\" \\\\ \\n"}', 'null'],
};
const COLUMNS = Object.entries(SAMPLES).map(
  ([type, texts], index) => `(array[${texts.map((text) => `'${text}'`)}])[1 + id % 13]::${type} as c${index}`,
);

describeWithPostgres('binary COPY', () => {
  const db = useDatabase(`
    create table hard as select id, ${COLUMNS} from generate_series(1, 20000) id;
    create table plain as select id::bigint, 'v' || id as v from generate_series(1, 20000) id;
    analyze; create table statements (query text);
    create function note() returns trigger language plpgsql as
      $$ begin insert into public.statements values (current_query()); return null; end $$`);
  const end = (config) => use('postgres', { connection_url: db.url, ...config });
  const digest = (table) => db.value(`select count(*) || ' ' || sum(hashtext(t::text)) from ${table} t`);
  const watched = (table, columns) =>
    db.query(`create table ${table} (${columns}); truncate statements;
      create trigger note before insert on ${table} execute function note()`);
  const wasBinary = () => db.value(`select bool_and(query like '%binary%') from statements`);
  const reading = (sql, work) =>
    Session.during(db.url, 'read only', 'cannot read', NEVER, async (session) =>
      work(session, await prepareQuery(session, sql, [])),
    );
  const all = async (items) => {
    const gathered = [];
    for await (const item of items) gathered.push(item);
    return gathered;
  };

  it('spells each cell as the server does, and gives the same values', () =>
    reading('select * from hard where id <= 13 order by id', async (session, query) => {
      expect(new Set(query.types.map(({ oid }) => String(oid)))).toEqual(new Set(Object.keys(SPELLINGS)));
      const text = await all(copyRows(session, query, LIMITS));
      const binary = await all(copyRows(session, query, LIMITS, true));
      const spelt = (batches) =>
        batches.flatMap(({ columns, places }) =>
          places.numbers.map((_, row) =>
            columns.map(({ cells }) => {
              const { chunk, bounds } = asCopyText(cells);
              return chunk.bytes.toString('utf8', bounds[2 * row], bounds[2 * row + 1]);
            }),
          ),
        );
      expect(spelt(binary)).toEqual(spelt(text));
      const values = (batches) =>
        query.fields.map((_, at) => batches.flatMap(({ columns }) => columns[at].cells.values()));
      expect(values(binary)).toEqual(values(text));
    }));

  it('is scanned alike at every chunk boundary, refused when cut short, and passed on only as it came', () =>
    reading(`values (1, 'a'), (null, ''), (3, null)`, async (session, { sql, fields, types }) => {
      const copy = session.client.query(new CopyOut(`copy (${sql}) to stdout (format binary)`));
      const bytes = Buffer.concat((await all(copy.chunks())).flat());
      const scan = (chunks) => scanAll(chunks, new BinaryScanner(fields, types, LIMITS));
      const [batch] = await scan([bytes]);
      expect(batch.columns.map(({ cells }) => cells.values().map(textOf))).toEqual([
        ['1', 'null', '3'],
        ['a', '', 'null'],
      ]);
      for (const chunks of everyChunking(bytes))
        expect(linesOf(await scan(chunks))).toEqual(linesOf([batch]));
      for (const length of bytes.keys())
        await expect(scan([bytes.subarray(0, length)])).rejects.toMatchObject({ code: 'READ_FAILED' });
      expect(binaryRows(batch)).toEqual(bytes.subarray(19, -2));
      expect(binaryRows(takeRows(batch, [0, 2]))).toBeUndefined();
      expect(binaryRows({ ...batch, columns: batch.columns.toReversed() })).toBeUndefined();
      expect(
        binaryRows({ ...takeRows(batch, [0]), columns: takeRows(batch, [0]).columns.slice(0, 1) }),
      ).toBeUndefined();
    }));

  it('keeps every value, in a table that exists and in a new one', async () => {
    await watched('direct', 'like hard');
    for (const table_name of ['direct', 'created']) {
      await moveAll(end({ table: 'hard' }), end({ table_name }));
      expect(await digest(table_name)).toBe(await digest('hard'));
    }
    expect(await wasBinary()).toBe(true);
  });

  it.each([
    ['columns in another order', 'v text, extra int default 1, id bigint', true],
    ['another type', 'id float8, v text', false],
    ['another size', 'id bigint, v varchar(9)', false],
    ['a transform', 'like plain', false, [use('select', { fields: ['id', 'v'] })]],
  ])('with %s', async (name, columns, isBinary, transforms = []) => {
    const table_name = name.replaceAll(' ', '_');
    await watched(table_name, columns);
    await moveAll(end({ table: 'plain' }), end({ table_name }), { transforms });
    expect(await digest(`(select id, v from ${table_name})`)).toBe(await digest('plain'));
    expect(await wasBinary()).toBe(isBinary);
  });

  it('names the row that the server refuses, and leaves none', async () => {
    await db.query(
      `create domain short as text check (value <> 'v15000'); create table checked (id bigint, v short)`,
    );
    const { error } = await move(end({ table: 'plain' }), end({ table_name: 'checked' }));
    expect(error).toMatchObject({
      code: 'VALUE_REJECTED',
      message: expect.stringMatching(/row 15,?000, column "v"/),
    });
    expect(await db.value('select count(*)::int from checked')).toBe(0);
  });

  it('goes as text into a column that was retyped after the load looked at it', async () => {
    await watched('retyped', 'like hard');
    const sink = await configured('sink', end({ table_name: 'retyped' })).create(testContext());
    const load = await sink.begin(NEVER);
    const writer = await load.writer();
    await db.query('alter table retyped alter id type real');
    await reading('select * from hard where id <= 13', async (session, query) => {
      for await (const batch of copyRows(session, query, LIMITS, true)) await writer.write(batch);
    });
    await load.commit();
    expect(await digest('retyped')).toBe(await digest('(select * from hard where id <= 13)'));
    expect(await wasBinary()).toBe(false);
  });

  it("carries a mirror's copies, with lineage sampling them", async () => {
    await db.query('create schema copy');
    await watched('copy.plain', 'like plain');
    const here = project({
      ...pipeline(end({ tables: ['public.hard', 'public.plain'] }), end({ schema: 'copy' })),
      lineage: {
        namespace: 'test',
        include_schema_facet: true,
        transport: use('file', { path: 'events.jsonl' }),
      },
    });
    expect(await here.start(['run']).done).toMatchObject({ code: 0 });
    for (const table of ['hard', 'plain']) expect(await digest(`copy.${table}`)).toBe(await digest(table));
    expect(await wasBinary()).toBe(true);
    expect(here.read('events.jsonl')).toContain('{"name":"c18","type":"object"');
  });
});
