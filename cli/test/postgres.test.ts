import { expect, it } from 'vitest';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { edgesOf, schemaOf, typesOf } from '../../test/support/events.ts';
import { move, moveAll } from '../../test/support/in-process.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

const ORDERS = `
  create table orders (id bigint, created_at timestamptz, customer_email text, status text);
  insert into orders values (1, '2025-01-01Z', 'a@example.com', 'paid'), (2, '2025-02-01Z', 'b@example.com', 'paid'), (3, '2025-02-02Z', 'c@example.com', 'open')`;

describeWithPostgres('the postgres source', () => {
  const db = useDatabase(ORDERS);
  const postgres = (config) => use('postgres', { connection_url: db.url, ...config });
  async function read(config) {
    const here = project();
    const { error } = await move(postgres(config), use('jsonl', { path: here.path('out') }));
    return error ?? here.records('out');
  }

  it("gives no hint about CSV files when a query's own cast fails", async () => {
    const error = await read({ query: 'select status::int from orders' });
    expect([error.code, error.hint]).toEqual(['VALUE_REJECTED', undefined]);
  });

  it('takes a query with parameters through rename_field and select to a file and a table, with lineage', async () => {
    const query = 'select * from orders where created_at >= $1 and status = $2';
    const transforms = [
      use('rename_field', { fields: { customer_email: 'contact_email' } }),
      use('select', { fields: ['id', 'contact_email'] }),
    ];
    const here = project({
      name: 'orders',
      ...pipeline(
        postgres({ query, params: ['2025-01-15', 'paid'] }),
        use('jsonl', { path: 'out/orders.jsonl' }),
        { transforms },
      ),
      matrix: [{ id: 'jsonl' }, { id: 'table', sink: postgres({ table_name: 'contacts' }) }],
    });
    await here.run();

    expect(here.lines('out/orders.jsonl')).toEqual(['{"id":2,"contact_email":"b@example.com"}']);
    expect(await db.query('select * from contacts')).toEqual([{ id: '2', contact_email: 'b@example.com' }]);
    const server = db.url.replace(/\/\/.*@/, '//');
    for (const [row, output] of Object.entries({
      jsonl: 'file://out/orders.jsonl',
      table: `${server}?table=contacts`,
    })) {
      const events = here.events().filter(({ job }) => job.name === `orders::${row}`);
      expect(typesOf(events)).toEqual(['START', 'COMPLETE']);
      const { inputs, outputs } = events[1];
      expect([inputs[0].name, outputs[0].name]).toEqual([`${server}?query=${query}`, output]);
      expect(schemaOf(inputs[0])).toEqual({
        id: 'integer',
        created_at: 'string',
        customer_email: 'string',
        status: 'string',
      });
      expect(schemaOf(outputs[0])).toEqual({ id: 'integer', contact_email: 'string' });
      expect(outputs[0].outputFacets.outputStatistics.rowCount).toBe(1);
      expect(edgesOf(events[1])).toEqual({ id: ['id'], contact_email: ['customer_email'] });
    }
  });

  it('keeps parameters as data, typed as the server reads the query', async () => {
    const hostile = "'); drop table orders; -- \\' $2 $$";
    const query = `select $1::text as a, '$1' as b, $2::int[] as c, $3::jsonb as d, $4::date is null as e, 2 = any($2) as f limit $5; -- $6`;
    expect(await read({ query, params: [hostile, [1, 2], { k: [true] }, null, 1] })).toEqual([
      { a: hostile, b: '$1', c: [1, 2], d: { k: [true] }, e: true, f: true },
    ]);
  });

  it.each([
    ['select 1 as a) to stdout; drop table orders; --', 'syntax error'],
    ['select 1; select 2', 'syntax error'],
    ['delete from orders returning id', 'read-only transaction'],
    ['select 1 as a, 2 as a', 'two columns named "a"'],
    ['select * from ordrs', 'relation "ordrs" does not exist'],
    ['select 1 / (3 - id) as a from orders', 'SQLSTATE 22012'],
  ])('refuses %s', async (query, message) => {
    expect((await read({ query })).message).toContain(message);
    expect(await db.value('select count(*) from orders')).toBe('3');
  });

  it('creates a table and a CSV header from the declared fields when no row comes', async () => {
    const here = project();
    const none = postgres({ query: 'select id, status from orders where false' });
    await moveAll(none, use('csv', { path: here.path('out') }));
    await moveAll(none, postgres({ table_name: 'public.No "rows"' }));
    expect(here.read('out')).toBe('id,status\n');
    expect(await db.query('select id, status from "No ""rows"""')).toEqual([]);
  });
});

describeWithPostgres('the postgres sink', () => {
  const db = useDatabase();

  /** Loads a file into a new table `t` with these columns, or with none into a missing one. */
  async function load(columns, text, sink = {}, source = {}) {
    await db.query(`drop table if exists t; ${columns ? `create table t (${columns})` : ''}`);
    const type = text.startsWith('{') ? 'jsonl' : 'csv';
    const path = project(undefined, { in: text }).path('in');
    const result = await move(
      use(type, { path, ...source }),
      use('postgres', { connection_url: db.url, table_name: 't', ...sink }),
    );
    const exists = await db.value(`select to_regclass('t') is not null`);
    const rows = exists
      ? await db.value(`select coalesce(array_agg(t::text order by t::text), '{}') from t`)
      : undefined;
    return { ...result, rows, message: result.error?.message.replace(path, 'in') };
  }

  it("encodes by the column's type", async () => {
    const { rows } = await load(
      'tags jsonb, list int[], word jsonb, note text',
      '{"tags":[{"k":1}],"list":[1,null],"word":"a","note":{"b": true}}',
    );
    expect(rows).toEqual(['("[{""k"": 1}]","{1,NULL}","""a""","{""b"":true}")']);
  });

  it('stores an empty CSV cell as NULL where the column is not text', async () => {
    const { rows } = await load(
      'a int, b text, c date, d jsonb, e int[], f bytea',
      'a,b,c,d,e,f\n,,"",,,\n1,x,2024-01-02,"{""k"":1}","[1,2]",AP8=',
    );
    expect(rows).toEqual(['(,"",,,,)', '(1,x,2024-01-02,"{""k"": 1}","{1,2}","\\\\x00ff")']);
  });

  it.each([1, 1000])(
    'stores a field that comes late, and gives an absent one its default, in batches of %i',
    async (batch_size) => {
      const { rows } = await load(
        "a int, b int, c text default 'x'",
        '{"a":1}\n{"a":2,"b":3,"c":null}\n{}\n{"a":4,"c":"y"}',
        {},
        { batch_size },
      );
      expect(rows).toEqual(['(,,x)', '(1,,x)', '(2,3,)', '(4,,y)']);
    },
  );

  it.each([1, 1000])('creates the same table from JSON, in batches of %i', async (batch_size) => {
    const text =
      '{"a":1,"b":null,"c":"x","unit cost":1}\n{"a":1.5,"b":true,"c":2,"unit-cost":9223372036854775808,"e":null}';
    expect((await load('', text, {}, { batch_size })).rows).toEqual([
      '(1,,"""x""",1,,)',
      '(1.5,t,2,,9223372036854775808,)',
    ]);
    const types = await db.value(
      `select string_agg(format_type(atttypid, null), ' ' order by attnum) from pg_attribute where attrelid = 't'::regclass and attnum > 0`,
    );
    expect(types).toBe('numeric boolean jsonb bigint numeric text');
  });

  it.each([undefined, { jsonb: { column: 'data' } }, { type: 'jsonb' }])(
    'packs records into a JSON column with the mapping %j',
    async (mapping) => {
      const { rows } = await load(
        'n serial, data jsonb',
        '{"a":9007199254740993}',
        mapping && { column_mapping: mapping },
      );
      expect(rows).toEqual(['(1,"{""a"": 9007199254740993}")']);
    },
  );

  it.each([
    ['a int', '{"a":1}\n{"a":2,"b":3}', 'the table t has no column for "b"'],
    [
      'a int',
      'a\n1\n\nsecret',
      'in line 4, column "a": cannot write to the table t: a value does not fit its type',
    ],
    ['a int, b int not null', '{"a":1,"b":1}\n{"a":2,"b":null}', 'in line 2, column "b"'],
    ['a int primary key', 'a\n1\n2\n1\n3', 'in line 4: cannot write to the table t: duplicate key'],
    ['a text', '{"a":"x\\u0000y"}', 'in line 1, column "a": Postgres cannot hold a NUL'],
    ['j jsonb', '{"j":{"k":"\\u0000"}}', 'in line 1, column "j": Postgres cannot hold a NUL'],
    ['a numeric(5,2)', 'a\n1.230\n1.239', 'in line 3, column "a": a numeric(5,2) column would round it'],
    ['a date', 'a\n01/02/2024', 'in line 2, column "a": it is not a date in ISO 8601 order'],
    ['a date', 'a\n2024-01-02 10:00', 'would lose the time of day'],
    ['a timestamp', 'a\n2024-01-02T10:00:00+02:00', 'would lose the offset'],
    ['a timestamptz', 'a\n2024-01-02T10:00:00.1234567Z', 'would round it to 6 digits'],
    ['a time', 'a\n10:00:00+00\n10:00:00+02', 'line 3, column "a": a time column without a time zone'],
    ['a time', 'a\n2024-01-02 10:00', 'would lose the date'],
    ['a time', 'a\n24:00:00\n-12:00:00', 'line 3, column "a": a time column holds only 00:00 to 24:00'],
    ['a timetz(0)', 'a\n10:00:00.0+02\n10:00:00.6+02', 'line 3, column "a": the column would round it to 0'],
    [
      'a interval(0)',
      'a\n1.5 days\nPT1.5H\n1.5 seconds',
      'line 4, column "a": the column would round it to 0',
    ],
    ['a interval', 'a\n00:00:01.123456\nPT0.1234567S', 'line 3, column "a": the column would round it to 6'],
    [
      'a interval(1)',
      'a\n1500 ms\n100000us\n1 s 50 msec',
      'line 4, column "a": the column would round it to 1',
    ],
    [
      'a interval',
      'a\n1.5 ms\n1.0 us\n.5 microseconds',
      'line 4, column "a": the column would round it to 6',
    ],
    ['a time', 'a\nallballs\nNOW', 'line 3, column "a": a time column would store the time of the load'],
    ['a "char"', 'a\nx\n\\303\nab', 'line 4, column "a": a "char" column would cut it short'],
    ['a date[]', 'a\n{Jan 2 2024}\n{01/02/2024}', 'line 3, column "a": it is not a date in ISO 8601 order'],
    ['a money', '{"a":1.230}\n{"a":1.234}', 'line 2, column "a": a money column would round it'],
    ['a varchar(2)', 'a\né \nab ', 'line 3, column "a": a character varying(2) column would cut it short'],
    ['a varchar(2)[]', '{"a":["ab "]}', 'would cut it short'],
    ['a name', `a\n${'n'.repeat(63)}\n${'n'.repeat(64)}`, 'line 3, column "a": a name column would cut'],
    [
      'a time',
      'a\n10:00 PM\n10:00 pm UTC\n10:00 PM PST',
      'line 4, column "a": a time column without a time zone',
    ],
    ['a timetz', 'a\n10:00-08\n2024/01/02 10:00', 'line 3, column "a": a time column would lose the date'],
    [
      'a interval(0)',
      'a\n1.5  days\nP0000-00-01.5\n1.5 2:00\n1.5 s ago',
      'line 5, column "a": the column would round',
    ],
    [
      'a numeric(5,2)[]',
      'a\n"[0:1]={1.230, NULL}"\n"{{1},{1.234}}"',
      'line 3, column "a": a numeric(5,2) column would round',
    ],
    [
      'a varchar(2)[]',
      'a\n"{ ab ,""\\"" ""}"\n"{""ab ""}"',
      'line 3, column "a": a character varying(2) column would cut',
    ],
    [
      'a date[]',
      'a\n{Jan 8 1999}\n{2024-01-02 10:00}',
      'line 3, column "a": a date column would lose the time',
    ],
    ['a bytea', 'a\nnot base64', 'it is not base64'],
  ])('refuses, for (%s), %j and stores nothing', async (columns, text, message) => {
    for (const write_method of ['copy', 'insert']) {
      const result = await load(columns, text, { write_method });
      expect(result).toMatchObject({ status: 'failed', rows: [], message: expect.stringContaining(message) });
      expect(result.message).not.toContain('secret');
    }
  });

  it.each([
    ['strip', '(xy,"{""k"": """"}")'],
    ['null', '(,)'],
  ])('counts what on_invalid_value: %s changes', async (on_invalid_value, row) => {
    const result = await load('a text, j jsonb', '{"a":"x\\u0000y","j":{"k":"\\u0000"}}', {
      on_invalid_value,
    });
    expect(result).toMatchObject({ rows: [row], valuesAdjusted: 2 });
  });

  it('names the line of a bad row deep in a large load', async () => {
    const lines = Array.from({ length: 60_000 }, (_, index) => (index === 31_337 ? 'x' : index));
    expect((await load('a int', `a\n${lines.join('\n')}`)).message).toContain('in line 31339, column "a"');
  });

  it.each([
    [{ create_table: false }, 'a\n1', 'the table t does not exist'],
    [{}, `${'n'.repeat(64)}\n1`, 'cannot be a name in Postgres'],
    [{}, 'a,b\n1,2\n3', 'in line 3'],
  ])('leaves no table behind with %j and %j', async (sink, text, message) => {
    expect(await load('', text, sink, { batch_size: 1 })).toMatchObject({
      rows: undefined,
      message: expect.stringContaining(message),
    });
  });

  it('lets two runs create one table at once', async () => {
    const path = project(undefined, { in: 'a\n1' }).path('in');
    await Promise.all(
      [1, 2].map(() =>
        moveAll(use('csv', { path }), use('postgres', { connection_url: db.url, table_name: 'shared' })),
      ),
    );
    expect(await db.value('select count(*) from shared')).toBe('2');
  });
});
