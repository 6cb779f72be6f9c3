import type { DataChunk } from '@duckdb/node-bindings';
import { Ascii, ByteWriter, Chunk, FaucetError, LIMITS } from '@faucet/core';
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

/** A chunk of large rows is cut into pieces of about this size. */
const PIECE_BYTES = 8 * 2 ** 20;
const MOST_ROW_BYTES = 4 * LIMITS.recordBytes;

export interface CopiedStrings {
  readonly rowCount: number;
  readonly chunk: Chunk;
  /** For each column, a start and an end offset into the chunk for each row. */
  readonly bounds: readonly Int32Array[];
}

/** Some rows of a vector of strings. */
interface Strings {
  readonly strings: DataView;
  readonly validity: Uint8Array | null;
  readonly first: number;
}

/** Copies a chunk whose vectors all hold strings out of DuckDB's memory. */
export function copyStrings({ bindings }: Driver, source: DataChunk): CopiedStrings[] {
  const rowCount = bindings.data_chunk_get_size(source);
  const vectors = Array.from({ length: bindings.data_chunk_get_column_count(source) }, (_, index) => {
    const vector = bindings.data_chunk_get_vector(source, index);
    const strings = viewOf(bindings.vector_get_data(vector, rowCount * STRING_BYTES));
    return { strings, validity: bindings.vector_get_validity(vector, validityBytes(rowCount)), first: 0 };
  });
  const sizes = new Float64Array(rowCount);
  for (const { strings, validity } of vectors)
    for (let row = 0; row < rowCount; row++)
      if (!isNull(validity, row)) sizes[row]! += strings.getUint32(row * STRING_BYTES, true);

  const pieces: CopiedStrings[] = [];
  for (let first = 0, end = 0; first < rowCount; first = end) {
    let byteCount = 0;
    while (end < rowCount && byteCount < PIECE_BYTES) byteCount += sizes[end++]!;
    if (sizes[end - 1]! > MOST_ROW_BYTES)
      throw new FaucetError('LIMIT_EXCEEDED', `a row is over the limit of ${MOST_ROW_BYTES / 2 ** 20} MiB`);
    const rows = vectors.map((vector) => ({ ...vector, first }));
    pieces.push(copyPiece(rows, end - first, byteCount, bindings));
  }
  return pieces;
}

function copyPiece(
  vectors: readonly Strings[],
  rowCount: number,
  byteCount: number,
  bindings: Driver['bindings'],
): CopiedStrings {
  const out = new ByteWriter(1 + byteCount);
  out.byte(Ascii.Space);
  const all = new Int32Array(2 * rowCount * vectors.length).fill(NULL_AT);
  const bounds = vectors.map((vector, index) => {
    const own = all.subarray(2 * rowCount * index, 2 * rowCount * (index + 1));
    copyInline(out, own, vector);
    copyLong(out, own, vector, bindings);
    return own;
  });
  return { rowCount, chunk: new Chunk([out.drain()]), bounds };
}

function isNull(validity: Uint8Array | null, row: number): boolean {
  return validity !== null && (validity[row >> 3]! & (1 << (row & 7))) === 0;
}

function copyInline(out: ByteWriter, bounds: Int32Array, { strings, validity, first }: Strings): void {
  const { words } = out;
  let to = out.length;
  for (let row = 0, at = first * STRING_BYTES; 2 * row < bounds.length; row++, at += STRING_BYTES) {
    const length = strings.getUint32(at, true);
    if (length > MOST_INLINE_BYTES || isNull(validity, first + row)) continue;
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
  { strings, validity, first }: Strings,
  bindings: Driver['bindings'],
): void {
  let runAt = 0;
  let runBytes = 0;

  function endRun(): void {
    if (runBytes === 0) return;
    const pointerAt = strings.byteOffset + runAt + ADDRESS_AT;
    out.bytes.set(
      bindings.get_data_from_pointer(strings.buffer as ArrayBuffer, pointerAt, runBytes),
      out.length,
    );
    out.length += runBytes;
    runBytes = 0;
  }

  for (let row = 0, at = first * STRING_BYTES; 2 * row < bounds.length; row++, at += STRING_BYTES) {
    const length = strings.getUint32(at, true);
    if (length <= MOST_INLINE_BYTES || isNull(validity, first + row)) continue;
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
