import { Numeral } from '@faucet/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readFiles } from './formats.ts';
import { decoded, written } from './scanning.ts';

const infer = (files, keys = {}) => readFiles(files, { infer_types: true, ...keys });
const csvOf = (cells) => `n,v\n${cells.map((cell, index) => `${index},${cell}\n`).join('')}`;

test.each([
  ['integer', '1', '-7', '', '"12"', '9223372036854775807'],
  ['decimal', '1', '2.50', '1e-05'],
  ['decimal', '1', '9223372036854775808'],
  ['float', '0.30000000000000004', '1.5e+300'],
  ['boolean', 'true', 'FALSE', 'True', ''],
  ['date', '2024-02-29', ''],
  ['timestamp', '2024-02-29', '2024-03-01 10:00', '2024-03-01T10:00:00.123456'],
  ['timestamptz', '2024-03-01T10:00:00Z', '2024-03-01 10:00:00+01', '2024-03-01 10:00:00-03:30'],
  ['text', '1', '007'],
  ['text', '1', '+15550100'],
  ['text', '100', '1e5'],
  ['text', '1', ' 2'],
  ['text', '1.5', '"1,5"'],
  ['text', '1', 'true'],
  ['text', 'T', 'F'],
  ['text', '03/04/2025'],
  ['text', '2024-02-29', '2023-02-29'],
  ['text', '2024-03-01T10:00:00', '2024-03-01T10:00:00Z'],
  ['text', '2024-03-01T10:00:00.1234567'],
  ['text', '1'.repeat(39)],
  ['text', '', ''],
])('%s: %j %j', async (kind, ...cells) => {
  expect((await infer({ 'a.csv': csvOf(cells) })).kinds.v).toBe(kind);
});

test('each cell keeps its value, whatever its neighbours and however the files are cut', async () => {
  const from = (...choices) => fc.constantFrom(...choices);
  const joined = (...parts) => fc.tuple(...parts).map((each) => each.join(''));
  const digits = fc.stringMatching(/^\d{1,21}$/);
  const day = joined(
    from('0000', '0001', '1900', '2024', '9999'),
    from('-02', '-12', '-13'),
    from('-01', '-29'),
  );
  const time = joined(day, from(' ', 'T'), from('00:00', '23:59:59', '23:59:60', '10:00:00.120', '24:00:00'));
  const families = [
    fc.bigInt(-(2n ** 64n), 2n ** 64n).map(String),
    joined(fc.integer(), from('.'), digits),
    fc.double({ noNaN: true }).map(String),
    from('true', 'false', 'TRUE', 'False'),
    day,
    time,
    joined(time, from('Z', '+01', '-0330', '+05:45', '+25')),
    joined(from('', '+', '-', '0', ' '), digits, from('', '.', 'e5', 'E+2', ' ')),
    fc.string({ unit: from(...'01.-eT:aé'), maxLength: 5 }),
  ];
  const cells = from(...families).chain((usual) =>
    fc.array(
      fc.tuple(
        fc.oneof({ weight: 20, arbitrary: usual }, { weight: 2, arbitrary: from('') }, fc.oneof(...families)),
        fc.boolean(),
      ),
      { minLength: 1, maxLength: 6 },
    ),
  );
  const kinds = new Set();
  await fc.assert(
    fc.asyncProperty(cells, fc.nat(6), async (given, cut) => {
      const spelt = given.map(([text, isQuoted]) => (isQuoted ? `"${text}"` : text));
      const read = await infer(
        { 'a.csv': csvOf(spelt.slice(0, cut)), 'b.csv': csvOf(spelt.slice(cut)) },
        { batch_size: 2 },
      );
      const kind = read.kinds.v;
      kinds.add(kind);
      const values = read.batches.flatMap(({ columns }) => columns[1].cells.values());
      const expected = given.map(([text]) => {
        if (kind === 'text') return text;
        if (text === '') return null;
        if (kind === 'boolean') return JSON.parse(text.toLowerCase());
        if (/^(date|time)/.test(kind))
          return Number.isNaN(Date.parse(text.replace('T', ' '))) ? 'no moment' : text;
        if (kind === 'float') expect(Numeral.parse(String(Number(text))).compare(new Numeral(text))).toBe(0);
        if (kind === 'integer') expect(String(BigInt.asIntN(64, BigInt(text)))).toBe(text);
        return Numeral.parse(text);
      });
      expect(values).toEqual(expected);
      for (const batch of read.batches) {
        expect(batch.columns[1].field.type.kind).toBe(kind);
        expect(written(batch)).toEqual(written(decoded(batch)));
      }
    }),
    { numRuns: 300 },
  );
  expect(kinds.size).toBeGreaterThanOrEqual(6);
});

test('null_values are null, also those that look like numbers', async () => {
  const { records } = await infer(
    { 'a.csv': csvOf(['NA', '-999', '5']) },
    { csv: { null_values: ['NA', '-999'] } },
  );
  expect(records.map(({ v }) => v)).toEqual([null, null, 5]);
});

test('a column with neither a name nor a value is left out', async () => {
  expect((await infer({ 'a.csv': ',a,b,,\n,1,,x,\n' })).records).toEqual([{ a: 1, b: '', column_3: 'x' }]);
});

test("JSON's values stay as they are, and its columns get the types that they share", async () => {
  const lines = [
    '{"id":"1","at":"2024-01-01","n":null,"mixed":1}',
    '{"id":"2","n":1.50,"mixed":"a","late":true}',
  ];
  const read = await infer({ 'a.jsonl': lines[0], 'b.jsonl': lines[1] });
  expect(read.lines).toEqual(lines);
  expect(read.kinds).toEqual({ id: 'any', at: 'date', n: 'decimal', mixed: 'json', late: 'boolean' });
});
