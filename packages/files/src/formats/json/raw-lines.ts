// Hands a batch of raw cells to the kernel that writes JSON Lines.

import type { Batch, ByteWriter, Field } from '@faucet/core';
import { ColumnWriter, type ValueWriter } from '../../bytes/column-writer.ts';
import type { JsonOutput, Kernels } from '../../kernels/instance.ts';
import {
  COLUMNS_AT,
  ColumnLayout,
  MOST_COLUMN_BYTES,
  MOST_TEXT_BYTES,
  OUT_AT,
} from '../../kernels/layout.ts';
import { kernelsWith } from '../../kernels/raw-columns.ts';

/** Up to this, a loop is quicker than a call. */
const SHORT_BYTES = 128;

const KEYS = new WeakMap<Field, Buffer>();

function keyOf(field: Field): Buffer {
  if (!KEYS.has(field)) KEYS.set(field, Buffer.from(`${JSON.stringify(field.name)}:`));
  return KEYS.get(field)!;
}

/** False, with nothing written, if the batch is too small, too large, or mostly of cells that the kernel would hand back. */
export function writeRawLines(batch: Batch, out: ByteWriter, writeValue: ValueWriter): boolean {
  const { columns, rowCount } = batch;
  const kernels = kernelsWith(
    columns.map(({ cells }) => cells),
    rowCount,
  );
  if (kernels === undefined || !loadKeys(kernels, batch)) return false;
  kernels.output = outputTo(out, kernels, batch, writeValue);
  try {
    kernels.call.writeJsonLines(columns.length, rowCount);
  } finally {
    kernels.output = undefined;
  }
  return true;
}

/** False if they do not fit. */
function loadKeys({ bytes, words }: Kernels, { columns }: Batch): boolean {
  let keyAt = COLUMNS_AT + columns.length * ColumnLayout.Size;
  for (const [index, { field }] of columns.entries()) {
    const key = keyOf(field);
    if (keyAt + key.length > COLUMNS_AT + MOST_COLUMN_BYTES) return false;
    const column = COLUMNS_AT + index * ColumnLayout.Size;
    bytes.set(key, keyAt);
    words.setInt32(column + ColumnLayout.Key, keyAt, true);
    words.setInt32(column + ColumnLayout.KeyLength, key.length, true);
    keyAt += key.length;
  }
  return true;
}

function outputTo(out: ByteWriter, kernels: Kernels, batch: Batch, writeValue: ValueWriter): JsonOutput {
  const writers: ColumnWriter[] = [];

  function flush(to: number): void {
    out.reserve(to - OUT_AT);
    out.length += kernels.bytes.copy(out.bytes, out.length, OUT_AT, to);
  }

  return {
    flush,
    writeValue(column: number, row: number, to: number): number {
      writers[column] ??= new ColumnWriter(batch.columns[column]!.cells, 'json', writeValue);
      // It is written past the end of the output, and then moved, unless the kernel has no room for it.
      const start = out.length;
      writers[column].write(out, row);
      const end = out.length;
      out.length = start;
      if (end - start <= SHORT_BYTES) {
        for (let at = start; at < end; at += 4)
          kernels.words.setInt32(to + at - start, out.words.getInt32(at, true), true);
        return to + end - start;
      }
      if (end - start <= MOST_TEXT_BYTES) return to + out.bytes.copy(kernels.bytes, to, start, end);
      flush(to);
      writers[column].write(out, row);
      return OUT_AT;
    },
  };
}
