import { type Chunk, FaucetError, type Field, sourceBatch } from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import { CellGrid } from '@faucet/files/bytes/cell-grid.ts';
import { recordTooLarge, type Scanned, type Scanner } from '@faucet/files/bytes/scan-batches.ts';
import type { PostgresType } from '../types/types.ts';
import { BinaryEncoding, COUNT_BYTES, HEADER, LENGTH_BYTES, TRAILER } from './cells.ts';

const INCOMPLETE = -1;

/** Splits binary COPY into cells. */
export class BinaryScanner implements Scanner {
  readonly #encodings: readonly BinaryEncoding[];
  #hasHeader = false;
  #nextRow = 1;

  constructor(
    private readonly fields: readonly Field[],
    types: readonly PostgresType[],
    private readonly limits: ReadLimits,
  ) {
    this.#encodings = types.map((type) => new BinaryEncoding(type));
  }

  tooLarge(): FaucetError {
    return recordTooLarge(`row ${this.#nextRow}`, this.limits);
  }

  /** The trailer is never consumed, so that the last scan can see that it is all that is left. */
  scan(chunk: Chunk, start: number, isLast: boolean): Scanned {
    const { bytes } = chunk;
    if (!this.#hasHeader) {
      if (bytes.length < HEADER.length && !isLast) return { end: start };
      if (!HEADER.equals(bytes.subarray(0, HEADER.length))) throw this.#malformed();
      this.#hasHeader = true;
      return { end: HEADER.length };
    }
    const grid = CellGrid.forText(this.fields.length, (bytes.length - start) / LENGTH_BYTES, this.limits);
    const numbers: number[] = [];
    let at = start;
    while (numbers.length < grid.capacity) {
      const end = this.#splitRow(chunk, at, grid, numbers.length);
      if (end === INCOMPLETE) break;
      if (end - at > this.limits.max_record_bytes) throw this.tooLarge();
      numbers.push(this.#nextRow++);
      at = end;
    }
    if (numbers.length === 0) {
      if (isLast && !TRAILER.equals(bytes.subarray(start))) throw this.#malformed();
      return { end: start };
    }
    const columns = grid.columns(chunk, numbers.length, this.fields, (column) => this.#encodings[column]!);
    return { end: at, batch: sourceBatch(columns, { numbers }) };
  }

  /** Gives the offset after the row. */
  #splitRow(
    { bytes, words }: Chunk,
    start: number,
    { bounds, stride, width }: CellGrid,
    row: number,
  ): number {
    const { length } = bytes;
    let at = start + COUNT_BYTES;
    if (at >= length) return INCOMPLETE;
    if (words.getInt16(start) !== width) throw this.#malformed();
    for (let column = 0, slot = 2 * row; column < width; column++, slot += stride) {
      bounds[slot] = at;
      at += LENGTH_BYTES + Math.max(0, words.getInt32(at));
      if (at > length) return INCOMPLETE;
      bounds[slot + 1] = at;
    }
    return at;
  }

  #malformed(): FaucetError {
    return new FaucetError(
      'READ_FAILED',
      `row ${this.#nextRow}: the server sent other columns than it described`,
    );
  }
}
