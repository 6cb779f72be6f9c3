import { PassThrough } from 'node:stream';
import { sourceField } from '@faucet/core';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  chunkSizes,
  FUZZ_OPTIONS,
  fuzz,
  inChunks,
  mutated,
  unlessRefused,
} from '../../../test/support/fuzz.ts';
import { CsvScanner } from '../../files/src/formats/csv/scanner.ts';
import { JsonDocumentScanner } from '../../files/src/formats/json/document-scanner.ts';
import { JsonLinesScanner } from '../../files/src/formats/json/lines-scanner.ts';
import { CopyOut, CopyScanner } from '../src/postgres/read/copy-out.ts';
import { copyEncoding } from '../src/postgres/types/copy-encoding.ts';
import { byColumns, decoded, LIMITS, linesOf, scanAll, written } from './scanning.ts';

const NAMES_THE_LINE = /^in line \d+: \w/;
const RECORDS = ['{"a":-1.5e3,"b":"x\\n\\u00e9\\"","c":[true,{"d":null}]}', '{"b":"😀", "e": {} }', '{}'];
const JSON_WORDS = ['null', '"a":1,', '\\u', '\\ud800', '"items":', '[]', '{}'];

/** The records, which must not depend on where chunks end, nor on whether cells are copied or decoded. */
async function readBothWays(bytes, size, scanner) {
  const read = (chunks) => unlessRefused(() => scanAll(chunks, scanner()), NAMES_THE_LINE);
  const [whole, cut] = [await read([bytes]), await read(inChunks(bytes, size))];
  // A batch's columns are in the order in which it met them.
  const recordsOf = (batches) => batches && linesOf(batches).map((line) => JSON.parse(line));
  expect(recordsOf(cut)).toEqual(recordsOf(whole));
  for (const batch of whole ?? []) {
    const write = (each) => unlessRefused(() => written(each), /surrogate/);
    expect(await write(byColumns(batch))).toEqual(await write(decoded(batch)));
  }
  return recordsOf(whole);
}

describe('damaged input is read or clearly refused', FUZZ_OPTIONS, () => {
  it('CSV', async () => {
    const samples = [
      'id,name,note\r\n1,"a ""b""",\r\n2, é ,"x\ny"\r\n',
      'sep=;\na;b\n1;NULL\n\n"";3',
      'a\n1\n',
    ];
    const settings = fc.record({
      delimiter: fc.constantFrom(undefined, undefined, 44, 32),
      quote: fc.constantFrom(34, 34, 39),
      has_headers: fc.boolean(),
      flexible: fc.boolean(),
      trim: fc.boolean(),
      skip_rows: fc.constantFrom(0, 0, 1),
      null_values: fc.constantFrom([], ['', 'NULL']),
      batch_size: fc.constantFrom(0, 1, 1000),
    });
    await fuzz(
      250,
      [mutated(samples, ['"', '""', ',', '\n', 'sep=']), chunkSizes, settings],
      (bytes, size, chosen) =>
        readBothWays(bytes, size, () => new CsvScanner('in', { ...LIMITS, ...chosen })),
    );
  });

  it('JSON Lines', async () => {
    await fuzz(250, [mutated([RECORDS.join('\n')], JSON_WORDS), chunkSizes], async (bytes, size) => {
      const records = await readBothWays(bytes, size, () => new JsonLinesScanner('in', LIMITS));
      const lines = String(bytes).split('\n');
      if (records)
        expect(records).toEqual(lines.filter((line) => line.trim()).map((line) => JSON.parse(line)));
      return records;
    });
  });

  it('a JSON document', async () => {
    const sample = `{"n":12,"items":[${RECORDS.join(',\n')}],"next":[null]}`;
    await fuzz(250, [mutated([sample], JSON_WORDS), chunkSizes], async (bytes, size) => {
      const records = await readBothWays(bytes, size, () => new JsonDocumentScanner('in', ['items'], LIMITS));
      if (records) expect(records).toEqual([JSON.parse(bytes).items].flat());
      return records;
    });
  });

  it('COPY text', async () => {
    const text = { kind: 'text', delimiter: ',' };
    const kinds = ['integer', 'text', 'boolean', 'timestamptz', 'bytes', 'json'];
    const types = [...kinds.map((kind) => ({ kind })), { kind: 'array', element: text }];
    const fields = types.map((type) => sourceField(type.kind, type));
    const sample =
      '1\ta\\tb\tt\t2024-02-29 10:00:00+00\t\\\\x00ff\t{"a": "\\\\n"}\t{{a,"b \\\\" c"},{NULL,""}}\n';
    await fuzz(250, [mutated([sample], ['\\N', '\\', '"', '{', '}']), chunkSizes], (bytes, size) =>
      unlessRefused(async () => {
        const scanner = new CopyScanner(fields, types.map(copyEncoding), LIMITS);
        const batches = await scanAll(inChunks(bytes, size), scanner);
        for (const batch of batches) written(batch);
        const lines = linesOf(batches.map(decoded));
        expect(lines).toHaveLength(String(bytes).split('\n').length - 1);
        return lines;
      }),
    );
  });

  it.each(['integer', 'date'])('an empty %s at the very start of COPY text', async (kind) => {
    const scanner = new CopyScanner([sourceField('a', { kind })], [copyEncoding({ kind })], LIMITS);
    const [batch] = await scanAll([Buffer.from('\n')], scanner);
    expect(written(batch).json).toBe('{"a":""}\n');
  });

  it("COPY's messages", async () => {
    const sample = 'H\0\0\0\x07\0\0\0d\0\0\0\x08a\tb\nN\0\0\0\x05xd\0\0\0\x06c\nc\0\0\0\x04';
    const read = (chunks) =>
      unlessRefused(async () => {
        const stream = new PassThrough().on('data', () => {});
        const copy = new CopyOut('copy');
        copy.submit({ stream, query() {} });
        for (const chunk of chunks) if (!stream.destroyed) stream.emit('data', Buffer.from(chunk));
        copy.handleReadyForQuery();
        const data = [];
        for await (const arrived of copy.chunks()) data.push(...arrived);
        return Buffer.concat(data);
      });
    await fuzz(
      200,
      [mutated([sample], ['\0', '\x03', 'd', Buffer.of(0xff)]), chunkSizes],
      async (bytes, size) => {
        const data = await read([bytes]);
        expect(await read(inChunks(bytes, size))).toEqual(data);
        return data;
      },
    );
  });
});
