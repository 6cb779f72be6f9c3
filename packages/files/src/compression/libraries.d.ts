declare module 'lz4js' {
  const lz4js: {
    compressBound(length: number): number;
    /** The length written, or 0 if nothing repeats. */
    compressBlock(
      from: Uint8Array,
      to: Uint8Array,
      start: number,
      length: number,
      table: Uint32Array,
    ): number;
    /** Where its output ends, even if that is past the end of `to`. */
    decompressBlock(from: Uint8Array, to: Uint8Array, start: number, length: number, toStart: number): number;
  };
  export default lz4js;
}
