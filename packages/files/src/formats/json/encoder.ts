import {
  Ascii,
  type Batch,
  type ByteWriter,
  type Column,
  everyField,
  type Field,
  LIMITS,
  recordAt,
  recordsOf,
  type StoredField,
  stringifyJson,
  type Value,
} from '@faucet/core';
import { ColumnWriter, type Prefix, prefixOf, sparseRows } from '../../bytes/column-writer.ts';
import type { RecordEncoder } from '../text-writer.ts';
import { writeRawLines } from './raw-lines.ts';

/** Printable ASCII, but for the quote and the backslash. */
const NEEDS_NO_ESCAPE = /^[ !#-[\]-~]*$/;

function writeValue(out: ByteWriter, value: Value): void {
  if (typeof value === 'string' && NEEDS_NO_ESCAPE.test(value)) {
    out.byte(Ascii.Quote);
    out.text(value);
    out.byte(Ascii.Quote);
  } else {
    out.text(stringifyJson(value));
  }
}

/** By name, since a step makes its fields anew for each batch. */
const KEYS = new Map<string, Prefix>();

function keyOf({ name }: Field): Prefix {
  if (KEYS.size > LIMITS.columns) KEYS.clear();
  if (!KEYS.has(name)) KEYS.set(name, prefixOf(`,${JSON.stringify(name)}:`));
  return KEYS.get(name)!;
}

/** Writes a cell as a member, after a comma. */
export function memberWriter({ field, cells }: Column): ColumnWriter {
  return new ColumnWriter(cells, 'json', writeValue, keyOf(field));
}

/** Every member since `rowStart` was written after a comma, and the first one's becomes the brace. */
export function closeRecord(out: ByteWriter, rowStart: number): void {
  if (out.length === rowStart) out.byte(Ascii.OpenBrace);
  else out.bytes[rowStart] = Ascii.OpenBrace;
  out.byte(Ascii.CloseBrace);
}

/** Writes records on lines of their own. In an array, the line break comes before each, after any comma. */
function writeRecords(batch: Batch, out: ByteWriter, rowsInArray?: number): readonly StoredField[] {
  const records = recordsOf(batch);
  if (records !== undefined) {
    if (rowsInArray === undefined) {
      records.writeLines(out);
      return records.stored;
    }
    const write = records.writerTo(out);
    for (let row = 0; row < batch.rowCount; row++) {
      out.text(rowsInArray + row === 0 ? '\n' : ',\n');
      write(row);
    }
    return records.stored;
  }
  const columnsByRow = sparseRows(batch.columns, batch.rowCount);
  if (rowsInArray === undefined && columnsByRow === undefined && writeRawLines(batch, out, writeValue))
    return everyField(batch);
  const writers = batch.columns.map(memberWriter);
  for (let row = 0; row < batch.rowCount; row++) {
    if (rowsInArray !== undefined) out.text(rowsInArray + row === 0 ? '\n' : ',\n');
    const rowStart = out.length;
    ColumnWriter.writeRow(out, columnsByRow?.[row]?.map((column) => writers[column]!) ?? writers, row);
    closeRecord(out, rowStart);
    if (rowsInArray === undefined) out.byte(Ascii.LineFeed);
  }
  return everyField(batch);
}

export const JSON_LINES: RecordEncoder = {
  encode: (batch, out) => writeRecords(batch, out),
  recipe: { type: 'jsonl', options: {} },
};

export const JSON_ARRAY: RecordEncoder = {
  heading: () => Buffer.from('['),
  encode: (batch, out, rowsBefore = 0) => writeRecords(batch, out, rowsBefore),
  ending: '\n]\n',
};

export const PRETTY_JSON: RecordEncoder = {
  encode(batch: Batch, out: ByteWriter): StoredField[] {
    for (let row = 0; row < batch.rowCount; row++) out.text(`${stringifyJson(recordAt(batch, row), '  ')}\n`);
    return everyField(batch);
  },
};
