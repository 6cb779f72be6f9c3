// How DuckDB's C interface lays out a vector of strings. Each is its length in four bytes, then either the string itself,
// padded with zeros, or its first four bytes and its address. Every platform that DuckDB is built for is little-endian.

export const STRING_BYTES = 16;
export const MOST_INLINE_BYTES = 12;
export const TEXT_AT = 4;
export const ADDRESS_AT = 8;
export const ROWS_IN_CHUNK = 2048;

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** A bit for each row, set unless it is NULL, in whole words of 64. */
export function validityBytes(rowCount: number): number {
  return 8 * Math.ceil(rowCount / 64);
}
