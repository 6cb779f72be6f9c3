import { expect, it } from 'vitest';
import { JsonLinesScanner } from '../../files/src/formats/json/lines-scanner.ts';
import { decoded, LIMITS, scanAll, written } from './scanning.ts';

it('writes each record of a wide, sparse batch with just its own keys', async () => {
  const record = (row) => (row % 7 === 6 ? {} : { id: row, [`a${row}`]: null, [`b${row}`]: [`é\n${row}`] });
  const text = Array.from({ length: 50 }, (_, row) => `${JSON.stringify(record(row))}\n`).join('');
  const [, batch] = await scanAll([Buffer.from(text)], new JsonLinesScanner('in', LIMITS));
  expect([written(batch).json, written(decoded(batch)).json]).toEqual([text, text]);
});

it('writes a wide, sparse batch as CSV with each cell in its column', async () => {
  const records = Array.from({ length: 40 }, (_, row) =>
    row === 7 ? {} : { [`a${row}`]: `${row},`, b: row },
  );
  const text = records.map((record) => `${JSON.stringify(record)}\n`).join('');
  const [, batch] = await scanAll([Buffer.from(text)], new JsonLinesScanner('in', LIMITS));
  const names = batch.columns.map(({ field }) => field.name);
  const lines = records.map((record) => `${names.map((name) => JSON.stringify(record[name]))}\n`);
  expect(written(batch).csv).toBe(lines.join(''));
});
