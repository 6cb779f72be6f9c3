import { ANY, Numeral, RowError, sliceRows, TEXT } from '@faucet/core';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { batchOf, create, jsonLinesOf, toValue, typesOf } from '../support.ts';
import { INTEGER, MONEY, NUMERIC, values } from './support.ts';

const quoted = (arbitrary) => arbitrary.map((text) => JSON.stringify(text));
const among = (...texts) => quoted(fc.constantFrom(...texts));
const digits = (most) => fc.stringMatching(new RegExp(`^[0-9]{1,${most}}$`));
const decimal = (whole, places) =>
  fc
    .tuple(fc.constantFrom('', '-'), digits(whole), digits(places))
    .map(([sign, a, b]) => `${sign}${BigInt(a)}.${b}`);
const text = quoted(
  fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('', '\0', '\ud800', 'null', ' 007')),
);
const json = fc.oneof(fc.json({ maxDepth: 2 }), decimal(30, 30), fc.constant('{"2":1.10,"1":[1e400]}'));

/** Each type, with the JSON text of its values. DuckDB cannot hold many of them. */
const COLUMNS = {
  text: [TEXT, text],
  boolean: [{ kind: 'boolean' }, fc.constantFrom('true', 'false')],
  integer: [INTEGER, fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map(String)],
  unsigned: [{ kind: 'integer', precision: 20, scale: 0 }, fc.constant(String(2n ** 64n - 1n))],
  money: [MONEY, decimal(7, 2)],
  numeric: [NUMERIC, fc.oneof(decimal(50, 50), among('NaN'))],
  float: [{ kind: 'float' }, fc.constantFrom('-0', '1e-320', '0.1', '1.7976931348623157e308', '"-Infinity"')],
  date: [{ kind: 'date' }, among('2024-02-29', '-0043-03-15', '+5874897-12-31', 'infinity')],
  time: [{ kind: 'time' }, among('24:00:00', '01:02:03.000001', '01:02:03+02:00')],
  timestamp: [{ kind: 'timestamp' }, among('2024-02-29T01:02:03.000001', '2024-02-29T01:02:03.123456789')],
  timestamptz: [{ kind: 'timestamptz' }, among('2024-02-29T01:02:03.000001Z', '2016-12-31T23:59:60+05:30')],
  bytes: [{ kind: 'bytes' }, quoted(fc.uint8Array().map((bytes) => Buffer.from(bytes).toString('base64')))],
  array: [{ kind: 'array', element: NUMERIC }, fc.constantFrom('[]', '[[1.10,null],[2,"NaN"]]')],
  json: [{ kind: 'json' }, json],
  any: [ANY, fc.oneof(json, text)],
};

/** Any field may be null or missing. */
const recordOf = (columns) =>
  fc
    .record(Object.fromEntries(columns.map(([name, texts]) => [name, fc.option(texts)])), {
      requiredKeys: [],
    })
    .map((record) => `{${Object.entries(record).map(([name, value]) => `"${name}":${value}`)}}`);

/** One step serves all the cases, as it would many batches. */
async function stepOf(query, config) {
  const step = await create('sql', { query, threads: 1, ...config });
  onTestFinished(() => step.close());
  return async (batches) => {
    step.rewind?.();
    const results = [];
    for (const batch of batches) results.push(...(await passed(step, batch)));
    for await (const batch of step.finish?.() ?? []) results.push(batch);
    return results.filter((batch) => batch === 'failed' || batch.rowCount > 0);
  };
}

/** Steps round each row that fails, as dead letters do. */
async function passed(step, batch) {
  try {
    return [await step.apply(batch)];
  } catch (thrown) {
    if (!(thrown instanceof RowError)) throw thrown;
    if (batch.rowCount === 1) return ['failed'];
    return [
      ...(await passed(step, sliceRows(batch, 0, 1))),
      ...(await passed(step, sliceRows(batch, 1, Infinity))),
    ];
  }
}

const inBatches = (records, size, types) =>
  Array.from({ length: Math.ceil(records.length / size) }, (_, at) =>
    batchOf(records.slice(at * size, (at + 1) * size), types),
  );

/** With keys in order, since that of a batch's columns is that of its first records. */
const spelt = (batch) =>
  batch === 'failed'
    ? [batch]
    : jsonLinesOf({
        ...batch,
        columns: batch.columns.toSorted((a, b) => (a.field.name < b.field.name ? -1 : 1)),
      });

test.each(['select * from records', 'select * from records limit 100'])(
  '%s changes no value of any type',
  async (query) => {
    const run = await stepOf(query);
    const types = Object.fromEntries(Object.entries(COLUMNS).map(([name, [type]]) => [name, type]));
    const records = fc.array(recordOf(Object.entries(COLUMNS).map(([name, [, texts]]) => [name, texts])), {
      minLength: 1,
      maxLength: 12,
    });
    const holds = async (given) => {
      const batches = inBatches(given, 8, types);
      const results = await run(batches);
      expect(results.flatMap(spelt)).toEqual(batches.flatMap(spelt));
      for (const result of results) expect(types).toMatchObject(typesOf(result));
    };
    await fc.assert(fc.asyncProperty(records, holds), { numRuns: 15 });
  },
);

test('a value that the query computes with comes back exact, or fails its row', async () => {
  const run = await stepOf('select coalesce(v, v) as v from records');
  const numerals = (value) => (value instanceof Numeral ? value.toScientific() : value);
  for (const [type, texts] of Object.values(COLUMNS))
    for (const sample of new Set(fc.sample(texts, 6))) {
      const [result] = await run([batchOf([`{"v":${sample}}`], { v: type })]);
      if (result !== 'failed')
        expect(numerals(result.columns[0].cells.at(0)), sample).toEqual(numerals(toValue(sample)));
    }
});

test.each([
  'select *, a * b as product, coalesce(a, 0) as filled, upper(c) as loud from records where b is distinct from 2',
  'select a, name, c from records left join k on id = b',
  'select c, sum(a * b) as total, count(distinct a) as kinds, max(b) as most from records group by c order by c::varchar, total',
  'select *, sum(a) over (order by b) as running from records order by columns(*)::varchar',
])('the size of a batch changes no result: %s', async (query) => {
  const run = await stepOf(query, {
    relations: [
      values(
        'k',
        ['id', 'name'],
        [
          [1, 'one'],
          [2, 'two'],
        ],
      ),
    ],
  });
  const number = fc.constantFrom('1', '2', '0.10', '1.5', '"3.25"', '"x"', '12345678901.5');
  const record = recordOf([
    ['a', number],
    ['b', fc.constantFrom('1', '2', '2.0')],
    ['c', fc.constantFrom('"p"', '"q"', '1')],
  ]);
  const holds = async (records, size) => {
    const [whole, split] = [await run(inBatches(records, 100)), await run(inBatches(records, size))];
    expect(split.flatMap(spelt).sort()).toEqual(whole.flatMap(spelt).sort());
  };
  const cases = fc.asyncProperty(
    fc.array(record, { minLength: 2, maxLength: 8 }),
    fc.integer({ min: 1, max: 3 }),
    holds,
  );
  await fc.assert(cases, { numRuns: 10 });
});
