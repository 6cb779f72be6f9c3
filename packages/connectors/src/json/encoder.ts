import {
  Ascii,
  type Batch,
  type ByteWriter,
  presentColumns,
  recordAt,
  type StoredField,
  stringifyJson,
  type Value,
} from '@faucet/core';
import type { RecordEncoder } from '../files/text-writer.ts';
import { ColumnWriter } from '../shared/column-writer.ts';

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

export function everyField(batch: Batch): StoredField[] {
  return presentColumns(batch).map(({ field }) => ({ field }));
}

export const JSON_LINES: RecordEncoder = {
  encode(batch: Batch, out: ByteWriter): StoredField[] {
    const writers = batch.columns.map(
      ({ field, cells }) => new ColumnWriter(cells, 'json', writeValue, `,${JSON.stringify(field.name)}:`),
    );
    for (let row = 0; row < batch.rowCount; row++) {
      const rowStart = out.length;
      ColumnWriter.writeRow(out, writers, row);
      // Every member was written after a comma, and the first one's becomes the brace.
      if (out.length === rowStart) out.byte(Ascii.OpenBrace);
      else out.bytes[rowStart] = Ascii.OpenBrace;
      out.byte(Ascii.CloseBrace);
      out.byte(Ascii.LineFeed);
    }
    return everyField(batch);
  },
};

export const PRETTY_JSON: RecordEncoder = {
  encode(batch: Batch, out: ByteWriter): StoredField[] {
    for (let row = 0; row < batch.rowCount; row++) out.text(`${stringifyJson(recordAt(batch, row), '  ')}\n`);
    return everyField(batch);
  },
};
