import { Ascii, ByteWriter, DecodedCells } from '@faucet/core';
import fc from 'fast-check';
import { jsonLinesOf } from '../../../test/support/batches.ts';
import { scanBatches } from '../../files/src/bytes/scan-batches.ts';
import { CsvRowWriter } from '../../files/src/formats/csv/row-writer.ts';
import { JSON_LINES } from '../../files/src/formats/json/encoder.ts';

export const LIMITS = { batch_size: 1000, max_record_bytes: 1 << 20 };

/** Text made mostly of the characters that scanners trip over. */
export const awkwardText = (extra = []) =>
  fc.string({
    unit: fc.constantFrom(...'ab1 ,;|"\'\\\t\n\r\b\v\f\x01N.{}', 'é', '€', '😀', '\u2028', ...extra),
    maxLength: 8,
  });

/** The bytes whole, cut in two at every offset, and one at a time. */
export function everyChunking(bytes) {
  const inTwo = Array.from(bytes.keys(), (at) => [bytes.subarray(0, at), bytes.subarray(at)]);
  return [[bytes], ...inTwo, Array.from(bytes.keys(), (at) => bytes.subarray(at, at + 1))];
}

export async function scanAll(chunks, scanner, limits = LIMITS) {
  const batches = [];
  for await (const batch of scanBatches(chunks, scanner, limits)) batches.push(batch);
  return batches;
}

export const linesOf = (batches) => batches.flatMap(jsonLinesOf);

/** A batch of JSON records that is written cell by cell, as after a transform. */
export const byColumns = (batch) => ({ ...batch, columns: [...batch.columns] });

export const decoded = (batch) => ({
  ...batch,
  columns: batch.columns.map(({ field, cells }) => ({ field, cells: new DecodedCells(cells.values()) })),
});

/** A batch as the JSON Lines and CSV writers put it. */
export function written(batch) {
  const [json, csv] = [new ByteWriter(1), new ByteWriter(1)];
  JSON_LINES.encode(batch, json);
  new CsvRowWriter({ delimiter: Ascii.Comma, escapeFormulas: false }).writeRows(
    csv,
    batch.columns,
    batch.places,
  );
  return { json: json.drain().toString(), csv: csv.drain().toString() };
}
