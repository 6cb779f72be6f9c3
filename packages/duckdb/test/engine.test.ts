import { existsSync } from 'node:fs';
import { ANY, DecodedCells, parseJson, sourceBatch, sourceField, stringifyJson } from '@faucet/core';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { Database } from '../src/database.ts';
import { Query } from '../src/read/query.ts';
import { conversion, pickType } from '../src/types/pick.ts';
import { duckType } from '../src/types/type.ts';
import { Appender } from '../src/write/appender.ts';
import { encodeRows } from '../src/write/encode.ts';

let database;
let connection;
beforeAll(async () => {
  database = await Database.open({ isLockedDown: true, threads: 2 }, 'cannot open');
  connection = await database.connect('cannot test');
});
afterAll(() => database.close());

function batchOf(values, type = ANY) {
  const column = { field: sourceField('v', type), cells: new DecodedCells(values) };
  return sourceBatch([column], { numbers: values.map((_, row) => row + 1) });
}

async function batchesOf(sql, on = connection) {
  const batches = [];
  for await (const batch of (await Query.prepare(on, sql)).batches()) batches.push(batch);
  return batches;
}

const read = async (sql) =>
  stringifyJson((await batchesOf(sql)).flatMap(({ columns }) => columns[0].cells.values()));

async function store(batches, sql) {
  await connection.run(`create or replace table t (v ${sql})`);
  const appender = await Appender.open(connection, { name: 't' });
  for (const batch of batches) await appender.append(encodeRows(batch, [{ name: 'v', type: duckType(sql) }]));
  await appender.close();
}

const AWKWARD = String.raw`"","NULL"," a ","\u0000","${'\ufeff'}é😀","\"'\\","[{,=:}]","twelve bytes","thirteen bytes\\"`;

test.each([
  ['VARCHAR', `[${AWKWARD},null]`],
  ['BOOLEAN', '[true,false,null]'],
  ['TINYINT', '[-128,127,0]'],
  ['BIGINT', '[-9223372036854775808,9223372036854775807,null,1]'],
  ['UBIGINT', '[18446744073709551615]'],
  ['HUGEINT', '[-170141183460469231731687303715884105728,170141183460469231731687303715884105727]'],
  ['UHUGEINT', '[340282366920938463463374607431768211455]'],
  ['BIGNUM', `[-${'9'.repeat(60)},0]`],
  ['DECIMAL(38,10)', '[-9999999999999999999999999999.9999999999,0.1000000000]'],
  ['DECIMAL(2,2)', '[0.30,-0.01,0.00]'],
  ['DOUBLE', '[0.1,-0,100,5e-324,1.7976931348623157e+308,0.30000000000000004,"NaN","Infinity","-Infinity"]'],
  ['FLOAT', '[0.1,16777216,3.4028235e+38]'],
  ['DATE', '["2024-02-29","0000-01-01","-4713-11-24","+12345-01-01","infinity","-infinity",null]'],
  ['TIME', '["00:00:00","23:59:59.999999","24:00:00"]'],
  ['TIMESTAMP', '["2024-01-02T03:04:05.000001","0000-12-31T23:59:59","+290000-01-01T00:00:00","infinity"]'],
  ['TIMESTAMP_NS', '["2024-01-02T03:04:05.123456789"]'],
  [
    'TIMESTAMP WITH TIME ZONE',
    '["2024-01-02T03:04:05.12Z","1500-03-01T00:00:00Z","-0044-03-15T12:00:00Z","-infinity",null]',
  ],
  ['BLOB', '["","AFwiJ/94","XHg0MQ==",null]'],
  ['UUID', '["123e4567-e89b-12d3-a456-426614174000"]'],
  ["ENUM('a', 'b''c, d')", `["a","b'c, d"]`],
  ['INTERVAL', '["1 year 2 months 3 days 04:05:06.000007","-1 month 2 days -100:00:00.5","00:00:00"]'],
  ['BIT', '["0010",null]'],
  ['TIME WITH TIME ZONE', '["10:00:00.000001+05:30","24:00:00-15:59:59","00:00:00+00"]'],
  ['JSON', `[{"n":12345678901234567890123.10,"a":[${AWKWARD}]},"text",1e999,null]`],
  ['VARCHAR[]', `[[${AWKWARD},null],[],null]`],
  ['VARCHAR[][]', `[[[${AWKWARD}],null,[]]]`],
  ['BLOB[2]', '[["AFwiJ/94",""]]'],
  ['JSON[]', `[[{"a":[${AWKWARD}]},"text",1.10]]`],
  ['TIMESTAMP WITH TIME ZONE[]', '[["1500-03-01T00:00:00.5Z","infinity"]]'],
  [
    'STRUCT("a ""b" DECIMAL(38,2), c STRUCT(d VARCHAR[]))',
    `[{"a \\"b":1.10,"c":{"d":[${AWKWARD}]}},{"a \\"b":null,"c":null}]`,
  ],
  ['MAP(VARCHAR, DOUBLE[])', '[{"NULL":["NaN",1.5],"a=\\"b":null,"":[]},{}]'],
])('%s keeps every value, from values and from raw cells', async (sql, json) => {
  await store([batchOf(parseJson(json))], sql);
  expect(await read('from t')).toBe(json);
  await store(await batchesOf('from t; -- all'), sql);
  expect(await read('from t')).toBe(json);
});

test.each([
  ['INTEGER', '1.5', 'would round it'],
  ['TINYINT', '128', 'out of range'],
  ['UINTEGER', '-1', 'out of range'],
  ['DECIMAL(4,2)', '1.005', 'would round it'],
  ['DECIMAL(4,2)', '100', 'out of range'],
  ['DECIMAL(4,2)', 'NaN', 'NaN'],
  ['DOUBLE', '9007199254740993', 'would round it'],
  ['FLOAT', '16777217', 'would round it'],
  ['DATE', '2023-02-29', 'not a date'],
  ['DATE', '2024-01-01 10:00:00', 'lose the time of day'],
  ['TIMESTAMP', '2024-01-01 10:00:00+02', 'lose the offset'],
  ['TIMESTAMP', '2024-01-01 10:00:00.1234567', 'lose digits'],
  ['TIME', '25:00:00', 'not a time'],
  ['UUID', '123e4567-e89b-12d3-a456-42661417400g', 'not a UUID'],
  ['INTERVAL', '1.5 months', 'only whole months'],
  ['INTERVAL', '00:00:01.1234567', 'only whole microseconds'],
  ['INTERVAL', '5', 'not an interval'],
  ['INTERVAL', '1 day and more', 'not an interval'],
  ['INTERVAL', 'P', 'not an interval'],
  ['INTERVAL', '2147483648 days', 'out of range'],
  ['BIT', 'x1F', '0s and 1s'],
  ['TIME WITH TIME ZONE', '10:00:00.1234567+02', 'lose digits'],
  ['TIME WITH TIME ZONE', '2024-01-01 10:00:00+02', 'not a time'],
  ['TIME WITH TIME ZONE', '10:00:00+16', 'lose the offset'],
  ['JSON', '{a}', 'not JSON'],
  ['STRUCT(a INTEGER)', '{"b":1}', 'a key that the struct lacks'],
])('%s refuses the raw text %s by its row', async (sql, text, problem) => {
  const [batch] = await batchesOf(`select '${text}' as v`);
  expect(() => encodeRows(batch, [{ name: 'v', type: duckType(sql) }])).toThrow(
    new RegExp(`^row 1, column "v": .*${problem}`),
  );
});

test.each([
  ['INTERVAL', '1 mon -2 days +03:00:00.000001', '1 month -2 days 03:00:00.000001'],
  ['INTERVAL', 'P1Y2M1W3DT4H5M6.5S', '1 year 2 months 10 days 04:05:06.5'],
  ['INTERVAL', '-PT1.5H', '-01:30:00'],
  ['INTERVAL', '@ 1 Day 2 mins ago', '-1 day -00:02:00'],
  ['TIME WITH TIME ZONE', '9:30', '09:30:00+00'],
  ['TIME WITH TIME ZONE', '09:30:00 -0230', '09:30:00-02:30'],
])('%s reads %s', async (sql, text, stored) => {
  await store([batchOf([text])], sql);
  expect(await read('from t')).toBe(`["${stored}"]`);
});

test("takes at most half of a container's memory by default", async () => {
  const limit = vi.spyOn(process, 'constrainedMemory').mockReturnValue(2 ** 29);
  const small = await Database.open({ threads: 1 }, 'cannot open').finally(() => limit.mockRestore());
  const rows = await (await small.connect('cannot test')).all(
    "select current_setting('memory_limit') as size",
  );
  await small.close();
  expect(rows).toEqual([{ size: '256.0 MiB' }]);
});

test('an instant keeps its offset, and a batch larger than a chunk its order', async () => {
  await store([batchOf(['2024-01-01T00:30:00+01:00'])], 'TIMESTAMP WITH TIME ZONE');
  expect(await read('from t')).toBe('["2023-12-31T23:30:00Z"]');
  const values = Array.from({ length: 5000 }, (_, row) =>
    row % 7 === 0 ? null : String(row).repeat(row % 9),
  );
  await store([batchOf(values)], 'VARCHAR');
  expect(await read('from t')).toBe(JSON.stringify(values));
});

test("DuckDB's own additions to JSON are read as JSON, by value and by copying", async () => {
  const documents = [
    String.raw`{ "a" : [true, false, null, 1.10E+2], "s": " ,] nan \" " }`,
    '[NaN, -inf, Infinity]',
    '{"a":[1, ],}',
    'null',
  ];
  const expected = String.raw`[{"a":[true,false,null,1.10E+2],"s":" ,] nan \" "},["NaN","-Infinity","Infinity"],{"a":[1]},null]`;
  const sql = `select unnest([${documents.map((text) => `'${text}'`)}])::json as v`;
  expect(await read(sql)).toBe(expected);
  await store(await batchesOf(sql), 'JSON');
  const stored = await connection.all("select coalesce(v::varchar, 'null') as v from t");
  expect(`[${stored.map(({ v }) => v)}]`).toBe(expected);
});

test('a chunk of large rows is read in pieces', async () => {
  const batches = await batchesOf(
    "select case when i % 3 > 0 then i || repeat('x', 2000000) end as v from range(9) t(i)",
  );
  expect(batches.map(({ places }) => [...places.numbers])).toEqual([[1, 2, 3, 4, 5, 6, 7, 8], [9]]);
  const starts = batches.flatMap(({ columns }) =>
    columns[0].cells.values().map((text) => text?.slice(0, 2) ?? '-'),
  );
  expect(starts.join()).toBe('-,1x,2x,-,4x,5x,-,7x,8x');
});

test('a union and a variant are read as their values', async () => {
  expect(await read('select union_value(n := 1.50)::union(n decimal(3,2), s varchar)')).toBe('[1.50]');
  expect(await read("select {'a': [1]}::variant")).toBe('[{"a":[1]}]');
});

test.each([
  [
    ANY,
    ['[null]', '[1]', '[0.10]', '["a"]'],
    ['VARCHAR', 'BIGINT', 'DECIMAL(38,2)', 'JSON'],
    '[null,1,0.1,"a"]',
  ],
  [ANY, ['[0.1]', '[1e+300]', '[true]'], ['DECIMAL(38,1)', 'DOUBLE', 'JSON'], '[0.1,1e300,true]'],
  [
    { kind: 'decimal' },
    ['[1]', '["NaN"]', '[2.5]'],
    ['DECIMAL(38,0)', 'VARCHAR', 'VARCHAR'],
    '["1","NaN","2.5"]',
  ],
  [
    { kind: 'array', element: { kind: 'integer' } },
    ['[[1]]', '[[[2]]]'],
    ['BIGINT[]', 'JSON[]'],
    '[[1],[[2]]]',
  ],
])('a picked type widens with the values: %j %j', async (from, batches, types, all) => {
  let picked;
  for (const [index, json] of batches.entries()) {
    const batch = batchOf(parseJson(json), from);
    const before = picked?.type;
    picked = pickType(batch.columns[0], picked);
    const { type } = picked;
    expect(type.sql).toBe(types[index]);
    if (before === undefined) await store([], type.sql);
    else
      await connection.run(`alter table t alter v type ${type.sql} using ${conversion('v', before, type)}`);
    const appender = await Appender.open(connection, { name: 't' });
    await appender.append(encodeRows(batch, [{ name: 'v', type }]));
    await appender.close();
  }
  expect(await read('from t')).toBe(all);
});

describe('errors', () => {
  test('a query that fails after its first rows does not pass for complete, and its value stays out of the message', async () => {
    const sql = "select case when i < 300000 then '1' else 'secret' end::int from range(400000) t(i)";
    const error = await batchesOf(sql).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'VALUE_REJECTED', detail: expect.stringContaining('secret') });
    expect(error.message).not.toContain('secret');
  });

  test('a stream that another statement cut short does not pass for complete', async () => {
    const reading = async () => {
      for await (const _ of (await Query.prepare(connection, 'from range(1000000)')).batches())
        await connection.run('select 1');
    };
    await expect(reading()).rejects.toThrow('stopped before its last row');
  });

  test.each([
    ['select nope from range(1)', 'Referenced column "nope" not found'],
    ['select 1 +', 'cannot test: syntax error'],
    ['select 1; select 2', 'one SELECT'],
    ['create table u (a int)', 'one SELECT'],
    ['select 1 a, 2 a', 'two columns named "a"'],
    [`from read_text('${import.meta.filename}')`, 'may not reach files'],
  ])('%s', (sql, message) => expect(batchesOf(sql)).rejects.toThrow(message));

  test('a locked-down database keeps its settings', () =>
    expect(connection.run('set enable_external_access = true')).rejects.toMatchObject({
      name: 'FaucetError',
    }));

  test('an abort interrupts a query, and closing removes the spill folder', async () => {
    const own = await Database.open({ threads: 1 }, 'cannot open');
    const controller = new AbortController();
    const endless = batchesOf(
      'select sum(hash(i)) from range(1000000000000) t(i)',
      await own.connect('x', controller.signal),
    );
    setTimeout(() => controller.abort(new Error('stop')), 30);
    await expect(endless).rejects.toThrow('stop');
    await own.close();
    expect(existsSync(own.spillFolder)).toBe(false);
  });
});
