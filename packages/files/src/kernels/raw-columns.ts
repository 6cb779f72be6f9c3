// Puts the raw cells of a batch's columns in the kernels' memory.

import { ABSENT, type Cells, type Chunk, type JsonForm, RawCells } from '@faucet/core';
import { Kernels, nullBitsOf } from './instance.ts';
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
} from './layout.ts';

const FORMS: Record<JsonForm['kind'], Form> = {
  bare: Form.Bare,
  string: Form.String,
  csv: Form.Csv,
  plainCsv: Form.PlainCsv,
  json: Form.Json,
};

function hasForm(cells: Cells): cells is RawCells {
  return cells instanceof RawCells && cells.encoding.jsonForm !== undefined;
}

/**
 * Gives the kernels, with a `ColumnLayout` for each column but for its key. Undefined if the columns are too short,
 * too large, or mostly of cells that a kernel would hand back.
 */
export function kernelsWith(columns: readonly Cells[], rowCount: number): Kernels | undefined {
  const raw = columns.filter(hasForm);
  if (rowCount * columns.length > MOST_CELLS || 2 * raw.length <= columns.length) return undefined;
  if (columns.length * ColumnLayout.Size > MOST_COLUMN_BYTES) return undefined;
  const kernels = Kernels.forBatch(rowCount);
  const places = kernels && loadChunks(kernels, raw);
  if (kernels === undefined || places === undefined) return undefined;
  const { words, ints } = kernels;
  for (const [index, cells] of columns.entries()) {
    const boundsAt = BOUNDS_AT + 8 * rowCount * index;
    const set = (word: ColumnLayout, value: number): void =>
      words.setInt32(COLUMNS_AT + index * ColumnLayout.Size + word, value, true);
    set(ColumnLayout.Bounds, boundsAt);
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
  return kernels;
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
