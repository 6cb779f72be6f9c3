import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { JsonDocumentScanner } from '../../files/src/formats/json/document-scanner.ts';
import { JsonLinesScanner } from '../../files/src/formats/json/lines-scanner.ts';
import { parseRecordsPath } from '../../files/src/formats/json/records-path.ts';
import {
  awkwardText,
  byColumns,
  decoded,
  everyChunking,
  LIMITS,
  linesOf,
  scanAll,
  written,
} from './scanning.ts';

const scanLines = (chunks, limits = LIMITS) =>
  scanAll(chunks, new JsonLinesScanner('in.jsonl', limits), limits);
const scanDocument = (chunks, path) =>
  scanAll(chunks, new JsonDocumentScanner('in.json', path && parseRecordsPath(path), LIMITS));
const whole = (text) => [Buffer.from(text)];
const parsed = (batches) => linesOf(batches).map((line) => JSON.parse(line));

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    awkwardText(),
    fc.integer(),
    fc.constantFrom(null, true, false, 1.5e-9),
    fc.array(tie('value'), { maxLength: 2 }),
    fc.dictionary(awkwardText(), tie('value'), { maxKeys: 2 }),
  ),
}));
const records = fc.array(fc.dictionary(fc.constantFrom('a', 'b', 'é"', ''), value), { maxLength: 4 });

describe('JSON Lines', () => {
  it('reads what JSON.parse does, at every chunk boundary', async () => {
    await fc.assert(
      fc.asyncProperty(
        records,
        fc.constantFrom('\n', '\r\n', '\n \n'),
        fc.constantFrom(0, 1, 1000),
        async (expected, lineBreak, batch_size) => {
          const bytes = Buffer.from(expected.map((record) => JSON.stringify(record)).join(lineBreak));
          for (const chunks of everyChunking(bytes))
            expect(parsed(await scanLines(chunks, { ...LIMITS, batch_size }))).toEqual(expected);
        },
      ),
    );
  });

  it('keeps digits, key order, and absent apart from null', async () => {
    const lines = [
      '{"id":9007199254740993,"2024":{"2":1.10,"1":1E+400},"__proto__":null}',
      '{"id":-0}',
      '{}',
    ];
    const batches = await scanLines(whole(`${lines.join('\n')}\n`));
    expect(linesOf(batches)).toEqual(lines);
    expect(written(batches[1]).json).toBe(`${lines.join('\n')}\n`);
  });

  it.each([
    ['{"a":1}\n\n{"a":}', 'in.jsonl line 3: invalid JSON: expected a value (character 6)'],
    ['{"a":1} {"a":2}', 'line 1: invalid JSON: expected nothing more'],
    ['[{"a":1}]', 'line 1: invalid JSON: expected an object'],
    ['{"a":1,"\\u0061":2}', 'line 1: the record has "a" twice'],
    [`{"a":${'['.repeat(512)}${']'.repeat(512)}}`, 'past the limit of 512 levels'],
  ])('refuses %s', async (text, message) => {
    await expect(scanLines(whole(text))).rejects.toThrow(message);
  });

  it('bounds a batch of sparse records by its cells', async () => {
    const text = Array.from({ length: 5000 }, (_, index) => `{"k${index}":1}`).join('\n');
    const batches = await scanLines(whole(text), { ...LIMITS, batch_size: 0 });
    expect(Math.max(...batches.map((batch) => batch.rowCount * batch.columns.length))).toBeLessThan(140_000);
    expect(linesOf(batches).join('\n')).toBe(text);
  });
});

describe('JSON documents', () => {
  it('finds the records, at every chunk boundary', async () => {
    await fc.assert(
      fc.asyncProperty(records, value, fc.constantFrom(0, 1), async (expected, other, indent) => {
        const bytes = Buffer.from(
          JSON.stringify(
            { before: other, n: 123, data: { items: expected, after: other }, last: 45 },
            null,
            indent,
          ),
        );
        for (const chunks of everyChunking(bytes))
          expect(parsed(await scanDocument(chunks, '$.data.items[*]'))).toEqual(expected);
      }),
      { numRuns: 25 },
    );
  });

  it('copies raw cells exactly as it would write their values', async () => {
    await fc.assert(
      fc.asyncProperty(records, async (given) => {
        const text = JSON.stringify(given, null, 2).replaceAll('€', '\\u20ac');
        for (const batch of await scanDocument(whole(text)))
          expect(written(byColumns(batch))).toEqual(written(decoded(batch)));
      }),
    );
  });

  it.each([
    [' [ ] ', undefined, []],
    ['{"a":1}', '$', [{ a: 1 }]],
    ['{"a.b":[{"c":1}]}', "$['a.b']", [{ c: 1 }]],
    ['{"data":[{"c":1}]}', 'data', [{ c: 1 }]],
  ])('reads %s at %s', async (text, path, expected) => {
    for (const chunks of everyChunking(Buffer.from(text)))
      expect(parsed(await scanDocument(chunks, path))).toEqual(expected);
  });

  it.each([
    ['{"data":[]}', undefined, 'the document is an object, not an array'],
    ['{"data":{"item":[]}}', '$.data.items', 'records_path names "items", which is not there'],
    ['[\n{"a":1},\n{"a":2}', undefined, 'line 3: invalid JSON: expected a comma or ], but the text ends'],
    ['[\n{"a":1},\n]', undefined, 'line 3: invalid JSON: expected an object'],
    ['[{"a":1}]\n[{"a":2}]', undefined, 'line 2: invalid JSON: expected nothing more'],
    ['', undefined, 'expected an array of objects, but the text ends'],
  ])('refuses %j', async (text, path, message) => {
    for (const chunks of everyChunking(Buffer.from(text)))
      await expect(scanDocument(chunks, path)).rejects.toThrow(message);
  });

  it.each(['$.a[0]', '$..a', '$.a[*].b', '$.*'])('takes no path like %s', (path) => {
    expect(parseRecordsPath(path)).toBeUndefined();
  });
});

describe('the usual slips', () => {
  it.each([
    ['{"a":NaN}', 'no NaN'],
    ['{"a":-Infinity}', 'no NaN'],
    ["{'a':1}", 'double quotes'],
    ['{"a":None}', 'lower case'],
    ['// note\n{"a":1}', 'no comments'],
    ['{"a":1, }', 'Remove the comma'],
  ])('names the cure for %j in both formats', async (text, cure) => {
    const fault = { hint: expect.stringContaining(cure) };
    await expect(scanLines(whole(text))).rejects.toMatchObject(fault);
    await expect(scanDocument(whole(`[${text}]`))).rejects.toMatchObject(fault);
  });

  it.each([
    ['{"a":1},\n{"a":2}', 'comma after the object'],
    ['[{"a":1}]', 'use the json source'],
  ])('names the cure for the lines %j', async (text, cure) => {
    await expect(scanLines(whole(text))).rejects.toMatchObject({ hint: expect.stringContaining(cure) });
  });
});
