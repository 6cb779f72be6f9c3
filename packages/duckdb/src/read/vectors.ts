import type { DataChunk } from '@duckdb/node-bindings';
import { ByteWriter, Chunk } from '@faucet/core';
import type { Driver } from '../driver.ts';
import {
  ADDRESS_AT,
  MOST_INLINE_BYTES,
  STRING_BYTES,
  TEXT_AT,
  validityBytes,
  viewOf,
} from '../string-layout.ts';
import { NULL_AT } from './rendering.ts';

export interface CopiedStrings {
  readonly chunk: Chunk;
  /** For each column, a start and an end offset into the chunk for each row. */
  readonly bounds: readonly Int32Array[];
}

/** Copies a chunk whose vectors all hold strings out of DuckDB's memory. */
export function copyStrings({ bindings }: Driver, source: DataChunk, rowCount: number): CopiedStrings {
  const width = bindings.data_chunk_get_column_count(source);
  const out = new ByteWriter(16 * rowCount * width);
  out.byte(0x20);
  const all = new Int32Array(2 * rowCount * width).fill(NULL_AT);
  const bounds = Array.from({ length: width }, (_, index) => {
    const own = all.subarray(2 * rowCount * index, 2 * rowCount * (index + 1));
    const vector = bindings.data_chunk_get_vector(source, index);
    const strings = viewOf(bindings.vector_get_data(vector, rowCount * STRING_BYTES));
    const validity: Uint8Array | null = bindings.vector_get_validity(vector, validityBytes(rowCount));
    copyInline(out, own, strings, validity);
    copyLong(out, own, strings, validity, bindings);
    return own;
  });
  return { chunk: new Chunk([out.drain()]), bounds };
}

function isNull(validity: Uint8Array | null, row: number): boolean {
  return validity !== null && (validity[row >> 3]! & (1 << (row & 7))) === 0;
}

function copyInline(
  out: ByteWriter,
  bounds: Int32Array,
  strings: DataView,
  validity: Uint8Array | null,
): void {
  out.reserve((bounds.length / 2) * MOST_INLINE_BYTES);
  const { words } = out;
  let to = out.length;
  for (let row = 0, at = 0; 2 * row < bounds.length; row++, at += STRING_BYTES) {
    const length = strings.getUint32(at, true);
    if (length > MOST_INLINE_BYTES || isNull(validity, row)) continue;
    words.setInt32(to, strings.getInt32(at + TEXT_AT, true), true);
    words.setInt32(to + 4, strings.getInt32(at + TEXT_AT + 4, true), true);
    words.setInt32(to + 8, strings.getInt32(at + TEXT_AT + 8, true), true);
    bounds[2 * row] = to;
    to += length;
    bounds[2 * row + 1] = to;
  }
  out.length = to;
}

/** Long strings mostly lie end to end, so one call fetches a whole run of them. */
function copyLong(
  out: ByteWriter,
  bounds: Int32Array,
  strings: DataView,
  validity: Uint8Array | null,
  bindings: Driver['bindings'],
): void {
  let runAt = 0;
  let runBytes = 0;

  function endRun(): void {
    if (runBytes === 0) return;
    const pointerAt = strings.byteOffset + runAt + ADDRESS_AT;
    out.reserve(runBytes);
    out.bytes.set(
      bindings.get_data_from_pointer(strings.buffer as ArrayBuffer, pointerAt, runBytes),
      out.length,
    );
    out.length += runBytes;
    runBytes = 0;
  }

  for (let row = 0, at = 0; 2 * row < bounds.length; row++, at += STRING_BYTES) {
    const length = strings.getUint32(at, true);
    if (length <= MOST_INLINE_BYTES || isNull(validity, row)) continue;
    const follows =
      strings.getUint32(at + ADDRESS_AT, true) === strings.getUint32(runAt + ADDRESS_AT, true) + runBytes &&
      strings.getUint32(at + ADDRESS_AT + 4, true) === strings.getUint32(runAt + ADDRESS_AT + 4, true);
    if (!follows) endRun();
    if (runBytes === 0) runAt = at;
    bounds[2 * row] = out.length + runBytes;
    runBytes += length;
    bounds[2 * row + 1] = out.length + runBytes;
  }
  endRun();
}
