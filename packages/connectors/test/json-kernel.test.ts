// The kernel that skims JSON changes nothing but the time.
import { JsonReader, recordsOf } from '@faucet/core';
import fc from 'fast-check';
import { beforeAll, expect, it, vi } from 'vitest';
import { JsonDocumentScanner } from '../../files/src/formats/json/document-scanner.ts';
import { JsonLinesScanner } from '../../files/src/formats/json/lines-scanner.ts';
import { RecordCollector } from '../../files/src/formats/json/record-collector.ts';
import { Kernels } from '../../files/src/kernels/instance.ts';
import { anyRecords, recordTexts } from './json-texts.ts';
import { byColumns, LIMITS, scanAll, written } from './scanning.ts';

beforeAll(() => void Kernels.get());

async function outcomeOf(chunks, isArray, limits) {
  const rejected = [];
  const scanner = isArray
    ? new JsonDocumentScanner('in', undefined, limits)
    : new JsonLinesScanner('in', limits, (error, text) => rejected.push([error.message, text]));
  try {
    const batches = (await scanAll(chunks, scanner, limits)).map((batch) => [
      [...batch.places.numbers],
      batch.columns.map(({ field }) => field.name),
      written({ ...batch }).json,
      written(byColumns(batch)).json,
    ]);
    return { batches, rejected };
  } catch (error) {
    return { error: error.message, rejected };
  }
}

/** Gives the outcome, and how many records the kernel took. */
async function agreed(text, isArray, overrides = {}, cut = 0) {
  const bytes = Buffer.from(text);
  const given = [[bytes.subarray(0, cut), bytes.subarray(cut)], isArray, { ...LIMITS, ...overrides }];
  const none = vi.spyOn(Kernels, 'forBatch').mockReturnValue(undefined);
  const expected = await outcomeOf(...given);
  none.mockRestore();
  const keep = vi.spyOn(RecordCollector.prototype, 'keep');
  expect(await outcomeOf(...given)).toEqual(expected);
  const taken = (expected.batches?.flatMap(([lines]) => lines).length ?? 0) - keep.mock.calls.length;
  keep.mockRestore();
  return { ...expected, taken };
}

const asArray = (texts) => `[${texts.join()}]`;
const asLines = (texts) => `${texts.join('\n')}\n`;
const edit = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom('', ...'"\\{}[],:.-+0eEux \n\0'));
const edited = (text, [at, dropped, put]) =>
  text.slice(0, at % text.length) + put + text.slice((at % text.length) + dropped);
/** The kernel leaves a key with an escape to its caller. */
const withPlainKeys = (text) => text.replace(/"(\\u0062|é\\"|\\ud800)"/g, (key) => `"é${key.length}"`);

it.each([
  ['an array', anyRecords, asArray],
  ['lines', fc.oneof(recordTexts(['']), recordTexts(['', '', ' ', '\t\r'])), asLines],
])('gives the same batches, lines and errors for %s', async (_, records, join) => {
  const limits = fc.record({
    batch_size: fc.constantFrom(0, 16, 1000),
    max_record_bytes: fc.constantFrom(300, 1 << 20, 1 << 20),
  });
  const edits = fc.array(edit, { minLength: 6, maxLength: 6 });
  let taken = 0;
  await fc.assert(
    fc.asyncProperty(records, limits, fc.nat(500), edits, async (given, overrides, cut, changes) => {
      const plain = given.map(withPlainKeys);
      const whole = await agreed(
        join([...plain, ...plain, ...given, ...plain]),
        join === asArray,
        overrides,
        cut,
      );
      if (whole.batches) taken += whole.taken;
      for (const change of changes)
        await agreed(join([plain[0], plain[0], edited(plain[1], change), plain[0]]), join === asArray);
    }),
    { numRuns: 100 * Number(process.env.FAUCET_TEST_FUZZ ?? 1) },
  );
  expect(taken).toBeGreaterThan(500);
});

it('takes just the values that the reader takes', async () => {
  const values = [
    ...'01 -01 - -a 1. .5 1.e1 1e 1e+ 1E-07 +1 0e0 0x1 tru truee fals falsy nul True /'.split(' '),
    ...String.raw`"\u12" "\u12g4" "\u@000" "\uaBcF" "\x" "\" [1,] [,] [1} {"a"} {"a":} {"a":1,} {a:1} {"a":1]`.split(
      ' ',
    ),
    '"\t"',
    ...[63, 64, 511, 512].map((depth) => '['.repeat(depth) + ']'.repeat(depth)),
  ];
  for (const value of values) {
    const text = Buffer.from(`{"v":${value}}`);
    const { rejected } = await agreed(asLines(['{}', '{}', text, '{}']), false);
    const skip = () => new JsonReader(text, 0, text.length).skipValue();
    if (rejected.length > 0) expect(skip, value).toThrow();
    else expect(skip, value).not.toThrow();
  }
  expect((await agreed('{}\n{"a":1,"b":2,"a":3}\n', false)).rejected).toHaveLength(1);
});

it('cuts sparse batches at the same rows, also with more keys than its table holds', async () => {
  const record = (row) => `{"id":${row},"${String((row * 7919) % 3000).padEnd(400, '.')}":${row}}`;
  const text = asLines(Array.from({ length: 6000 }, (_, row) => record(row)));
  const { batches, taken } = await agreed(text, false);
  expect(batches.map(([, , json]) => json).join('')).toBe(text);
  expect(taken).toBeGreaterThan(5000);
});

it('refuses one key too many at its line', async () => {
  const text = asLines(Array.from({ length: 10_001 }, (_, row) => `{"k${row}":0}`));
  await expect(scanAll([Buffer.from(text)], new JsonLinesScanner('in', LIMITS))).rejects.toThrow(
    'in line 10001: over the limit of 10,000 columns',
  );
});

it('keeps the keys of two files apart', async () => {
  for (const text of ['{"a":1}\n{"a":1,"b":2}\n', '{"b":1}\n{"b":1,"c":3,"a":2}\n']) {
    const [, batch] = await scanAll([Buffer.from(text)], new JsonLinesScanner('in', LIMITS));
    expect([recordsOf(batch).stored.length, written(byColumns(batch)).json]).toEqual([
      batch.columns.length,
      text,
    ]);
  }
});
