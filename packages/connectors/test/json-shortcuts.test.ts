import { Chunk, JsonReader, parseJson, recordsOf, stringifyJson, takeRows } from '@faucet/core';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { JsonDocumentScanner } from '../../files/src/formats/json/document-scanner.ts';
import { JsonLinesScanner } from '../../files/src/formats/json/lines-scanner.ts';
import { JsonSkimmer, Skim } from '../../files/src/formats/json/skimmer.ts';
import { anyRecords } from './json-texts.ts';
import { decoded, LIMITS, linesOf, scanAll, written } from './scanning.ts';

it('skims just what the reader takes', () => {
  const edit = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom('', ...'"\\{}[],:.-+0eEux \n\0'));
  const endByReader = ({ bytes }) => {
    const reader = new JsonReader(bytes, 0, bytes.length);
    try {
      reader.skipValue();
      return reader.offset;
    } catch {
      return Skim.Failed;
    }
  };
  const agree = (text) => {
    const chunk = new Chunk([Buffer.from(text)]);
    const skimmer = new JsonSkimmer(chunk, chunk.bytes.length);
    expect(skimmer.afterValue(skimmer.afterSpace(0), 0), text).toBe(endByReader(chunk));
  };
  fc.assert(
    fc.property(anyRecords, fc.array(edit, { minLength: 30, maxLength: 30 }), ([text], edits) => {
      for (const [at, dropped, put] of edits)
        agree(text.slice(0, at % text.length) + put + text.slice((at % text.length) + dropped));
      for (let end = 0; end <= text.length; end++) agree(text.slice(0, end));
    }),
  );
  for (const depth of [512, 513]) agree('['.repeat(depth) + ']'.repeat(depth));
});

it('writes whole records as it would write their values, and counts their lines', async () => {
  await fc.assert(
    fc.asyncProperty(anyRecords, async (texts) => {
      const text = `[${texts.join()}]`;
      const [, batch] = await scanAll([Buffer.from(text)], new JsonDocumentScanner('in', undefined, LIMITS));
      const byCells = takeRows(batch, [...texts.keys()]);
      expect([recordsOf(batch) !== undefined, recordsOf(byCells)]).toEqual([true, undefined]);
      expect(written(batch).json).toBe(texts.map((own) => `${stringifyJson(parseJson(own))}\n`).join(''));
      expect(written(byCells).json).toBe(written(decoded(batch)).json);
      expect(linesOf([batch]).map((line) => JSON.parse(line))).toEqual(JSON.parse(text));
      const linesTo = (own, row) => (texts.slice(0, row).join() + own.split('{')[0]).split('\n').length;
      expect(batch.places.numbers).toEqual(texts.map(linesTo));
    }),
  );
});

it('keeps nothing of a bad line among good ones', async () => {
  const bad = ['{"a":1,"x":2,"a":3}', '{"a":1,"y":2} 3', '{"a":1,"z":', '4}', '{"a":1,}', '{"a":1{"a":1}'];
  const rejected = [];
  const scanner = new JsonLinesScanner('in', LIMITS, (_, text) => rejected.push(text));
  const [, batch] = await scanAll([Buffer.from(`{"a":1}\n${bad.join('\n')}\n{"a":2,"b":3}\r\n`)], scanner);
  expect(rejected).toEqual(bad);
  expect(batch.columns.map(({ field }) => field.name)).toEqual(['a', 'b']);
  expect([written(batch).json, batch.places.numbers]).toEqual(['{"a":1}\n{"a":2,"b":3}\n', [1, 8]]);
});

it('reads records whose spacing never repeats', async () => {
  const rows = Array.from({ length: 3000 }, (_, row) => row);
  const text = rows.map((row) => `{"a":${row},${' '.repeat(row)}"b":0}\n`).join('');
  const batches = await scanAll([Buffer.from(text)], new JsonLinesScanner('in', LIMITS));
  expect(linesOf(batches)).toEqual(rows.map((row) => `{"a":${row},"b":0}`));
});
