import {
  ABSENT,
  ANY,
  Ascii,
  type Batch,
  CellBudget,
  type Chunk,
  checkColumnCount,
  decodeJsonString,
  type Field,
  type JsonReader,
  JsonSyntaxError,
  jsonSlipHint,
  quoted,
  sourceBatch,
  sourceField,
  UNMEASURED_BYTES,
} from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import { CellGrid } from '../../bytes/cell-grid.ts';
import { MOST_CELLS_IN_BATCH } from '../../bytes/scan-batches.ts';
import { ENCODING_HINT } from '../../bytes/text-encoding.ts';
import { JSON_ENCODING } from './encoding.ts';

interface Key {
  readonly field: Field;
  /** As it was first written, with its quotes. */
  readonly spelling: Buffer;
  /** The key that followed it last time, which is nearly always the one that does now. */
  follower: Key | undefined;
  /** Its column in the batch being collected, or -1. */
  column: number;
  /** The last record that had it. */
  seenIn: number;
}

/** Turns JSON objects into raw columns, one for each top-level key, without decoding a value. */
export class RecordCollector {
  readonly #keys = new Map<string, Key>();
  #firstKey: Key | undefined;
  #recordsBegun = 0;
  #columns: Key[] = [];
  #lines: number[] = [];
  /** Column, row, start and end of each cell. The batch's width is not known until it ends. */
  #cells = new Int32Array(4096);
  #cellsLength = 0;
  #byteCount = 0;

  constructor(
    private readonly file: string,
    private readonly limits: ReadLimits,
  ) {}

  get isFull(): boolean {
    const rows = this.#lines.length;
    return (
      (rows > 0 && rows === this.limits.batch_size) ||
      // Large records go one to a batch, so that only one at a time is turned into values.
      this.#byteCount > UNMEASURED_BYTES ||
      rows * (this.#columns.length + 1) >= MOST_CELLS_IN_BATCH
    );
  }

  /** Takes the object that the reader is at. If that throws, nothing of it is kept. */
  add(reader: JsonReader, line: number, isWholeText = false): void {
    if (reader.peek() !== Ascii.OpenBrace) throw reader.expected('an object');
    const [cellsBefore, columnsBefore] = [this.#cellsLength, this.#columns.length];
    const start = reader.offset;
    try {
      this.#addMembers(reader, line);
      if (isWholeText) reader.expectEnd();
      this.#lines.push(line);
      this.#byteCount += reader.offset - start;
    } catch (thrown) {
      this.#cellsLength = cellsBefore;
      for (const key of this.#columns.splice(columnsBefore)) key.column = -1;
      throw thrown;
    }
  }

  /** The records added since the last call, which all lie in this chunk. */
  takeBatch(chunk: Chunk): Batch | undefined {
    const rowCount = this.#lines.length;
    if (rowCount === 0) return undefined;
    const grid = new CellGrid(this.#columns.length, rowCount);
    const cells = this.#cells;
    grid.bounds.fill(ABSENT);
    for (let at = 0; at < this.#cellsLength; at += 4) {
      const slot = cells[at]! * grid.stride + 2 * cells[at + 1]!;
      grid.bounds[slot] = cells[at + 2]!;
      grid.bounds[slot + 1] = cells[at + 3]!;
    }
    if (this.#byteCount > UNMEASURED_BYTES)
      CellBudget.of(grid.bounds, `${this.file} line ${this.#lines.at(-1)}: the record's values`);
    const fields = this.#columns.map((key) => key.field);
    const batch = sourceBatch(
      grid.columns(chunk, rowCount, fields, () => JSON_ENCODING),
      { file: this.file, numbers: this.#lines },
    );
    for (const key of this.#columns) key.column = -1;
    this.#columns = [];
    this.#lines = [];
    this.#cellsLength = 0;
    this.#byteCount = 0;
    return batch;
  }

  #addMembers(reader: JsonReader, line: number): void {
    const record = ++this.#recordsBegun;
    let previous: Key | undefined;
    for (let more = reader.enter(Ascii.CloseBrace); more; more = reader.next(Ascii.CloseBrace)) {
      reader.peek();
      const keyStart = reader.offset;
      const key = this.#takeKey(reader, previous, line);
      if (key.seenIn === record)
        throw new JsonSyntaxError(`the record has ${quoted(key.field.name)} twice`, keyStart, false);
      key.seenIn = record;
      if (key.column < 0) key.column = this.#columns.push(key) - 1;
      reader.peek();
      const start = reader.offset;
      reader.skipValue();
      this.#addCell(key.column, start, reader.offset);
      previous = key;
    }
  }

  #addCell(column: number, start: number, end: number): void {
    if (this.#cellsLength === this.#cells.length) {
      const larger = new Int32Array(2 * this.#cells.length);
      larger.set(this.#cells);
      this.#cells = larger;
    }
    this.#cells[this.#cellsLength++] = column;
    this.#cells[this.#cellsLength++] = this.#lines.length;
    this.#cells[this.#cellsLength++] = start;
    this.#cells[this.#cellsLength++] = end;
  }

  #takeKey(reader: JsonReader, previous: Key | undefined, line: number): Key {
    const likely = previous === undefined ? this.#firstKey : previous.follower;
    if (likely !== undefined && reader.skipKeySpelt(likely.spelling)) return likely;
    const { bytes, offset: start } = reader;
    const end = reader.skipKey();
    const name = decodeJsonString(bytes, start, end);
    let key = this.#keys.get(name);
    if (key === undefined) {
      checkColumnCount(this.#keys.size + 1, `${this.file} line ${line}`);
      key = {
        field: sourceField(name, ANY),
        spelling: Buffer.from(bytes.subarray(start, end)),
        follower: undefined,
        column: -1,
        seenIn: 0,
      };
      this.#keys.set(name, key);
    }
    if (previous === undefined) this.#firstKey = key;
    else previous.follower = key;
    return key;
  }
}

/** The cure for a syntax error at this offset, in a source that has an `encoding` option. */
export function syntaxHint(bytes: Buffer, offset: number): string | undefined {
  return bytes[offset] === 0 ? ENCODING_HINT : jsonSlipHint(bytes, offset);
}
