import type { DuckDBAppender, DuckDBDataChunk } from '@duckdb/node-api';
import type { Vector } from '@duckdb/node-bindings';
import type { Connection } from '../connection.ts';
import {
  ADDRESS_AT,
  MOST_INLINE_BYTES,
  ROWS_IN_CHUNK,
  STRING_BYTES,
  TEXT_AT,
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

const strings = new DataView(new ArrayBuffer(ROWS_IN_CHUNK * STRING_BYTES));
const validity = new Uint8Array(validityBytes(ROWS_IN_CHUNK));

/** The first bytes of a word, for a string that ends within it. */
function firstBytes(word: number, count: number): number {
  return count >= 4 ? word : count <= 0 ? 0 : word & ((1 << (8 * count)) - 1);
}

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
    const [low, high] = [address % 2 ** 32, Math.floor(address / 2 ** 32)];
    let hasNulls = false;
    validity.fill(0xff);
    for (let row = 0, to = 0; row < count; row++, to += STRING_BYTES) {
      let start = bounds[2 * row]!;
      let length = bounds[2 * row + 1]! - start;
      if (start === NULL_CELL) {
        validity[row >> 3]! &= ~(1 << (row & 7));
        hasNulls = true;
        start = length = 0;
      }
      strings.setInt32(to, length, true);
      strings.setInt32(to + TEXT_AT, firstBytes(text.getInt32(start, true), length), true);
      if (length <= MOST_INLINE_BYTES) {
        strings.setInt32(to + 8, firstBytes(text.getInt32(start + 4, true), length - 4), true);
        strings.setInt32(to + 12, firstBytes(text.getInt32(start + 8, true), length - 8), true);
      } else {
        strings.setUint32(to + ADDRESS_AT, low + start, true);
        strings.setUint32(to + ADDRESS_AT + 4, low + start < 2 ** 32 ? high : high + 1, true);
      }
    }
    const { bindings } = this.connection.driver;
    bindings.copy_data_to_vector(vector, 0, strings.buffer, 0, count * STRING_BYTES);
    if (!hasNulls) return;
    bindings.vector_ensure_validity_writable(vector);
    bindings.copy_data_to_vector_validity(vector, 0, validity.buffer, 0, validityBytes(count));
  }
}
