import {
  ABSENT,
  ByteWriter,
  Chunk,
  DecodedCells,
  RawCells,
  sourceBatch,
  sourceField,
  TEXT,
} from '@faucet/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { copyEncoding } from '../../packages/connectors/src/postgres/types/copy-encoding.ts';
import { csvEncoding } from '../../packages/files/src/formats/csv/cells/encoding.ts';
import { CsvRowWriter } from '../../packages/files/src/formats/csv/row-writer.ts';
import { JSON_LINES } from '../../packages/files/src/formats/json/encoder.ts';
import { JSON_ENCODING } from '../../packages/files/src/formats/json/encoding.ts';
import { cast } from '../../packages/transforms/src/cast.ts';
import { createComponent } from '../../test/support/batches.ts';

/** Each with how it spells a text, and its null. */
const ENCODINGS = {
  CSV: [csvEncoding(0x22, ['-999', 'NULL']), (text) => text, 'NULL'],
  'quoted CSV': [csvEncoding(0x22, ['']), (text) => `"${text}"`, ''],
  JSON: [JSON_ENCODING, (text) => (/^-?(0|[1-9]\d*)(\.\d+)?$/.test(text) ? text : `"${text}"`), 'null'],
  COPY: [copyEncoding({ kind: 'text' }), (text) => text, '\\N'],
};

function rawCells(encoding, spelt) {
  let text = '';
  const bounds = spelt.flatMap((cell) => {
    if (cell === undefined) return [ABSENT, ABSENT];
    text += `${cell}\n`;
    return [text.length - cell.length - 1, text.length - 1];
  });
  return new RawCells(new Chunk([Buffer.from(text)]), Int32Array.from(bounds), encoding);
}

async function castTo(target, cells, rowCount) {
  const transform = await createComponent(cast, { fields: { n: target }, on_error: 'skip' });
  const numbers = Array.from({ length: rowCount }, (_, row) => row + 1);
  return transform.apply(sourceBatch([{ field: sourceField('n', TEXT), cells }], { numbers }));
}

function written(batch) {
  const out = new ByteWriter();
  JSON_LINES.encode(batch, out);
  new CsvRowWriter({ delimiter: 0x2c, escapeFormulas: false }).writeRows(out, batch.columns, batch.places);
  return { text: out.drain().toString(), values: batch.columns[0].cells.values() };
}

const texts = fc.oneof(
  fc.stringMatching(/^-?[0-9]{1,3}(\.[0-9]{1,3})?$/),
  fc.stringMatching(/^[-+0-2.,e ]{0,5}$/),
  fc.constantFrom('-0', '-0.0', '-999', '999999999999999999', '9223372036854775808', '1e999'),
);
const targets = fc
  .tuple(fc.constantFrom('int', 'float', 'decimal'), fc.constantFrom(undefined, '.', ','))
  .map(([type, mark]) => (mark === undefined ? type : { type, decimal_separator: mark }));

test.each(Object.entries(ENCODINGS))(
  '%s cells cast as their values do',
  async (_, [encoding, spell, nothing]) => {
    const cell = fc.oneof(
      { weight: 6, arbitrary: texts.map(spell) },
      { weight: 1, arbitrary: fc.constantFrom(nothing, undefined) },
    );
    await fc.assert(
      fc.asyncProperty(targets, fc.array(cell, { minLength: 1, maxLength: 3 }), async (target, spelt) => {
        const decoded = new DecodedCells(rawCells(encoding, spelt).values());
        expect(written(await castTo(target, rawCells(encoding, spelt), spelt.length))).toEqual(
          written(await castTo(target, decoded, spelt.length)),
        );
      }),
      { numRuns: 1000 },
    );
  },
);

test.each(Object.entries(ENCODINGS))('plain %s numbers stay bytes', async (_, [encoding, spell, nothing]) => {
  const batch = await castTo('decimal', rawCells(encoding, [spell('-1.50'), nothing, undefined]), 3);
  expect(batch.columns[0].cells).toBeInstanceOf(RawCells);
  expect(written(batch).text).toBe('{"n":-1.50}\n{"n":null}\n{}\n-1.50\n""\n""\n');
});
