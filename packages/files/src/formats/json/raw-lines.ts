// Hands a batch of raw cells to the kernel that writes JSON Lines.

import {
  ABSENT,
  type Batch,
  type ByteWriter,
  type Cells,
  type Chunk,
  type Field,
  type JsonForm,
  RawCells,
} from '@faucet/core';
import { ColumnWriter, type ValueWriter } from '../../bytes/column-writer.ts';
import { type JsonOutput, Kernels, nullBitsOf } from '../../kernels/instance.ts';
import {
  BOUNDS_AT,
  CHUNK_AT,
  COLUMNS_AT,
  ColumnLayout,
  Form,
  MOST_CELLS,
  MOST_COLUMN_BYTES,
  MOST_TEXT_BYTES,
  OTHER_CHUNKS_AT,
  OUT_AT,
} from '../../kernels/layout.ts';

const FORMS: Record<JsonForm['kind'], Form> = {
  bare: Form.Bare,
  string: Form.String,
  csv: Form.Csv,
  plainCsv: Form.PlainCsv,
  json: Form.Json,
};
/** Up to this, a loop is quicker than a call. */
const SHORT_BYTES = 128;

const KEYS = new WeakMap<Field, Buffer>();

function keyOf(field: Field): Buffer {
  if (!KEYS.has(field)) KEYS.set(field, Buffer.from(`${JSON.stringify(field.name)}:`));
  return KEYS.get(field)!;
}

function hasForm(cells: Cells): cells is RawCells {
  return cells instanceof RawCells && cells.encoding.jsonForm !== undefined;
}

/** False, with nothing written, if the batch is too small, too large, or mostly of cells that the kernel would hand back. */
export function writeRawLines(batch: Batch, out: ByteWriter, writeValue: ValueWriter): boolean {
  const { columns, rowCount } = batch;
  const raw = columns.map(({ cells }) => cells).filter(hasForm);
  if (rowCount * columns.length > MOST_CELLS) return false;
  if (2 * raw.length <= columns.length) return false;
  const kernels = Kernels.forBatch(rowCount);
  if (kernels === undefined) return false;
  const places = loadChunks(kernels, raw);
  if (places === undefined || !loadColumns(kernels, batch, places)) return false;
  kernels.output = outputTo(out, kernels, batch, writeValue);
  try {
    kernels.call.writeJsonLines(columns.length, rowCount);
  } finally {
    kernels.output = undefined;
  }
  return true;
}

/** Gives where each chunk is, or undefined if they do not fit. */
function loadChunks(kernels: Kernels, columns: readonly RawCells[]): Map<Chunk, number> | undefined {
  const chunks = [...new Set(columns.map(({ chunk }) => chunk))];
  if (chunks.reduce((sum, { bytes }) => sum + bytes.length, 0) > MOST_TEXT_BYTES) return undefined;
  const [largest, ...others] = chunks.sort((a, b) => b.bytes.length - a.bytes.length);
  kernels.load(largest!);
  const places = new Map([[largest!, CHUNK_AT]]);
  let at = OTHER_CHUNKS_AT;
  for (const chunk of others) {
    places.set(chunk, at);
    kernels.bytes.set(chunk.bytes, at);
    at += chunk.bytes.length;
  }
  return places;
}

/** False if the keys do not fit. */
function loadColumns({ bytes, words, ints }: Kernels, batch: Batch, places: Map<Chunk, number>): boolean {
  const { columns, rowCount } = batch;
  let keyAt = COLUMNS_AT + columns.length * ColumnLayout.Size;
  for (const [index, { field, cells }] of columns.entries()) {
    const key = keyOf(field);
    if (keyAt + key.length > COLUMNS_AT + MOST_COLUMN_BYTES) return false;
    const boundsAt = BOUNDS_AT + 8 * rowCount * index;
    const set = (word: ColumnLayout, value: number): void =>
      words.setInt32(COLUMNS_AT + index * ColumnLayout.Size + word, value, true);
    bytes.set(key, keyAt);
    set(ColumnLayout.Key, keyAt);
    set(ColumnLayout.KeyLength, key.length);
    set(ColumnLayout.Bounds, boundsAt);
    keyAt += key.length;
    if (hasForm(cells)) {
      const form = cells.encoding.jsonForm!;
      set(ColumnLayout.Form, FORMS[form.kind]);
      set(ColumnLayout.Text, places.get(cells.chunk)!);
      set(ColumnLayout.NullLengths, nullBitsOf(form));
      ints.set(cells.bounds.subarray(0, 2 * rowCount), boundsAt / 4);
    } else {
      set(ColumnLayout.Form, Form.None);
      for (let row = 0; row < rowCount; row++)
        ints[boundsAt / 4 + 2 * row] = cells.isAbsent(row) ? ABSENT : 0;
    }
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
