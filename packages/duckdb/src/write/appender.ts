import type { DuckDBAppender, DuckDBDataChunk } from '@duckdb/node-api';
import type { Vector } from '@duckdb/node-bindings';
import type { Connection } from '../connection.ts';
import {
  ADDRESS_AT,
  MOST_INLINE_BYTES,
  ROWS_IN_CHUNK,
  STRING_BYTES,
  validityBytes,
  viewOf,
} from '../string-layout.ts';
import { type EncodedRows, NULL_CELL } from './encode.ts';

export interface TableName {
  /** `temp` for a temporary table. */
  readonly catalog?: string;
  readonly schema?: string;
  readonly name: string;
}

/** DuckDB flushes by a count of rows, however large they are. */
const MOST_UNFLUSHED_BYTES = 32 * 2 ** 20;

const STRING_WORDS = STRING_BYTES / 4;
const strings = new Int32Array(ROWS_IN_CHUNK * STRING_WORDS);
const validity = new Uint8Array(validityBytes(ROWS_IN_CHUNK));

/** By the length of an inline string: for each of its three words, the bits that are its own. */
const INLINE_MASKS = Int32Array.from({ length: 3 * (MOST_INLINE_BYTES + 1) }, (_, at) => {
  const count = Math.floor(at / 3) - 4 * (at % 3);
  return count >= 4 ? -1 : count <= 0 ? 0 : (1 << (8 * count)) - 1;
});

/**
 * Adds rows to a table, in order. The text of a batch crosses into DuckDB as one blob, and each column as one vector of
 * strings that point into it, which DuckDB casts. Close it before the table is altered.
 */
export class Appender {
  readonly #chunk: DuckDBDataChunk;
  readonly #blob: DuckDBDataChunk;
  readonly #forget: () => void;
  #isClosed = false;
  #unflushedBytes = 0;

  private constructor(
    private readonly connection: Connection,
    private readonly native: DuckDBAppender,
  ) {
    const { DuckDBDataChunk, VARCHAR, BLOB } = connection.driver.api;
    this.#chunk = DuckDBDataChunk.create(Array.from({ length: native.columnCount }, () => VARCHAR));
    this.#blob = DuckDBDataChunk.create([BLOB]);
    this.#forget = connection.onClose(() => this.#discard());
  }

  static open(connection: Connection, { catalog, schema, name }: TableName): Promise<Appender> {
    return connection.use(
      async (native) => new Appender(connection, await native.createAppender(name, schema, catalog)),
    );
  }

  /** The rows have the table's columns, in its order. Statements see them after `flush` or `close`. */
  append(rows: EncodedRows): Promise<void> {
    return this.connection.use(() => {
      const { bindings } = this.connection.driver;
      const address = this.#hold(rows);
      for (let first = 0; first < rows.rowCount; first += ROWS_IN_CHUNK) {
        const count = Math.min(ROWS_IN_CHUNK, rows.rowCount - first);
        this.#chunk.reset();
        for (const [index, bounds] of rows.bounds.entries()) {
          const vector = bindings.data_chunk_get_vector(this.#chunk.chunk, index);
          this.#fill(vector, rows.text.words, bounds.subarray(2 * first, 2 * (first + count)), address);
        }
        this.#chunk.rowCount = count;
        this.native.appendDataChunk(this.#chunk);
      }
      this.#unflushedBytes += rows.text.length;
      if (this.#unflushedBytes > MOST_UNFLUSHED_BYTES) this.#flush();
    });
  }

  flush(): Promise<void> {
    return this.connection.use(() => this.#flush());
  }

  /** Flushes first. Closing its connection instead drops what was not flushed. */
  close(): Promise<void> {
    return this.connection.use(() => {
      try {
        if (!this.#isClosed) this.native.flushSync();
      } finally {
        this.#discard();
      }
    });
  }

  #flush(): void {
    this.#unflushedBytes = 0;
    this.native.flushSync();
  }

  #discard(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#forget();
    this.#blob.reset();
    this.native.clear();
    this.native.closeSync();
  }

  /** Copies the text into DuckDB's memory until the next call, and gives its address. */
  #hold({ text }: EncodedRows): number {
    const { bindings } = this.connection.driver;
    if (text.length <= MOST_INLINE_BYTES) return 0;
    this.#blob.reset();
    const vector = bindings.data_chunk_get_vector(this.#blob.chunk, 0);
    bindings.vector_assign_string_element_len(vector, 0, text.bytes.subarray(0, text.length));
    const address = viewOf(bindings.vector_get_data(vector, STRING_BYTES)).getBigUint64(ADDRESS_AT, true);
    if (address + BigInt(text.length) > Number.MAX_SAFE_INTEGER)
      throw new RangeError('an address is over 53 bits');
    return Number(address);
  }

  #fill(vector: Vector, text: DataView, bounds: Int32Array, address: number): void {
    const count = bounds.length / 2;
    const low = address | 0;
    const high = Math.floor(address / 2 ** 32) | 0;
    const untilCarry = 2 ** 32 - (address % 2 ** 32);
    let hasNulls = false;
    validity.fill(0xff);
    for (let row = 0, to = 0; row < count; row++, to += STRING_WORDS) {
      let start = bounds[2 * row]!;
      let length = bounds[2 * row + 1]! - start;
      if (start === NULL_CELL) {
        validity[row >> 3]! &= ~(1 << (row & 7));
        hasNulls = true;
        start = length = 0;
      }
      strings[to] = length;
      if (length <= MOST_INLINE_BYTES) {
        strings[to + 1] = text.getInt32(start, true) & INLINE_MASKS[3 * length]!;
        strings[to + 2] = text.getInt32(start + 4, true) & INLINE_MASKS[3 * length + 1]!;
        strings[to + 3] = text.getInt32(start + 8, true) & INLINE_MASKS[3 * length + 2]!;
      } else {
        strings[to + 1] = text.getInt32(start, true);
        strings[to + 2] = (low + start) | 0;
        strings[to + 3] = start < untilCarry ? high : high + 1;
      }
    }
    const { bindings } = this.connection.driver;
    bindings.copy_data_to_vector(vector, 0, strings.buffer, 0, count * STRING_BYTES);
    if (!hasNulls) return;
    bindings.vector_ensure_validity_writable(vector);
    bindings.copy_data_to_vector_validity(vector, 0, validity.buffer, 0, validityBytes(count));
  }
}
