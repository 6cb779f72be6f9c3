import { isUtf8 } from 'node:buffer';
import {
  ANY,
  Ascii,
  type Batch,
  BY_VALUE,
  ByteWriter,
  type CellEncoding,
  Chunk,
  copyVerbatim,
  rowError,
  sourceBatch,
  stringifyJson,
  type Value,
} from '@faucet/core';
import { Unfit } from '@faucet/core/fit/unfit.ts';
import { CellGrid } from '@faucet/files/bytes/cell-grid.ts';
import { copyEscaped, inQuotes, JSON_ESCAPES } from '@faucet/files/bytes/copiers.ts';
import { MOST_CELLS_IN_BATCH, recordTooLarge } from '@faucet/files/bytes/scan-batches.ts';
import { JSON_ENCODING } from '@faucet/files/formats/json/encoding.ts';
import type { ResultColumn, ResultSettings } from './columns.ts';
import { copyPlainJson } from './plain-json.ts';

const MOST_BYTES_IN_BATCH = 4 * 1024 * 1024;
const LONGEST_NUMBER = 32;
const TOP_BITS = 0x80808080 | 0;
const NULL_WORD = Buffer.from('null').readInt32LE();

/** A cell is its value's JSON, as faucet writes that. */
const ENCODING: CellEncoding = {
  decode: JSON_ENCODING.decode,
  copiers: { json: copyVerbatim, text: JSON_ENCODING.copiers.text },
  jsonForm: { kind: 'bare' },
};

/** Bytes, and a view of them that reaches WORD_SLACK past the last cell. */
export interface Arrived extends Pick<Chunk, 'bytes' | 'words'> {
  /** Set if every cell is known to be UTF-8. */
  readonly isAllText?: boolean;
}

function isText({ bytes, words, isAllText }: Arrived, start: number, end: number): boolean {
  if (isAllText) return true;
  let seen = 0;
  let at = start;
  for (; at + 4 <= end; at += 4) seen |= words.getInt32(at, true);
  seen |= words.getInt32(at, true) & ((1 << (8 * (end - at))) - 1);
  return (seen & TOP_BITS) === 0 || isUtf8(bytes.subarray(start, end));
}

/**
 * Gathers a result's rows into batches of raw cells, bounded in rows and in bytes. An engine spells each cell
 * in turn: straight from its own bytes where it can, and otherwise by value.
 */
export class ResultRows {
  /** An engine may write a cell's JSON here, and then call `endCell`. */
  readonly out = new ByteWriter();
  /** The batches that are full, for the engine to take. */
  readonly ready: Batch[] = [];
  #columns: readonly ResultColumn[] = [];
  #grid = new CellGrid(0, 0);
  /** The columns in which this batch has a value of another type than the field's. */
  readonly #mixed = new Set<number>();
  #rowsBefore = 0;
  #rowCount = 0;
  #rowBytes = 0;
  #column = 0;
  #cellStart = 0;

  constructor(
    readonly settings: ResultSettings,
    private readonly adjusted?: () => void,
  ) {}

  /** Starts a result. Rows are numbered on from those of the one before. */
  begin(columns: readonly ResultColumn[]): void {
    this.flush();
    const fitting = Math.ceil(MOST_CELLS_IN_BATCH / columns.length);
    this.#columns = columns;
    this.#grid = new CellGrid(columns.length, Math.min(this.settings.batch_size || fitting, fitting));
  }

  /** Counts the bytes of a text or a blob against `max_record_bytes`, before they are copied. */
  count(bytes: number): void {
    this.#rowBytes += bytes;
    if (this.#rowBytes > this.settings.max_record_bytes)
      throw recordTooLarge(`row ${this.#rowNumber}`, this.settings);
  }

  null(): void {
    const { out } = this;
    out.reserve(4);
    out.words.setInt32(out.length, NULL_WORD, true);
    this.endCell(out.length + 4);
  }

  /** For a number that is spelt as JSON. */
  number({ words }: Arrived, start: number, end: number): void {
    const { out } = this;
    out.reserve(end - start);
    // Not by copyVerbatim, which is only for UTF-8: any bytes may follow these.
    for (let at = start; at < end; at += 4)
      out.words.setInt32(out.length + at - start, words.getInt32(at, true), true);
    this.endCell(out.length + end - start);
  }

  /** For JSON that needs no check. */
  spelt(json: string): void {
    this.out.text(json);
    this.endCell(this.out.length);
  }

  /** For a double that is the nearest to so many millionths, fewer than 10^15. */
  #millionths(count: number): void {
    const { out } = this;
    out.reserve(LONGEST_NUMBER);
    if (count < 0) out.byte(Ascii.Minus);
    const whole = Math.floor(Math.abs(count) / 1e6);
    const wholeEnd = writeDigits(out.bytes, out.length, whole);
    this.endCell(writeMillionths(out.bytes, wholeEnd, Math.abs(count) - whole * 1e6));
  }

  double(number: number): void {
    const count = Math.round(number * 1e6);
    if (number === 0 || !Number.isFinite(number)) this.byValue(number);
    else if (Math.abs(number) < 1e9 && count / 1e6 === number) this.#millionths(count);
    else this.spelt(String(number));
  }

  /** False if the cell must go by value. */
  text(arrived: Arrived, start: number, end: number): boolean {
    const { out } = this;
    out.reserve(2 * (end - start) + 2);
    const copiedTo = copyEscaped(out.words, out.length + 1, arrived.words, start, end, JSON_ESCAPES, false);
    if (copiedTo === BY_VALUE || !isText(arrived, start, end)) return false;
    this.endCell(inQuotes(out.words, out.length, copiedTo));
    return true;
  }

  /** False if the cell must go by value. */
  document(arrived: Arrived, start: number, end: number): boolean {
    const { out } = this;
    out.reserve(end - start);
    const copiedTo = copyPlainJson(out.words, out.length, arrived.words, start, end);
    if (copiedTo === BY_VALUE || !isText(arrived, start, end)) return false;
    this.endCell(copiedTo);
    return true;
  }

  /** For what the column's `decode` takes. */
  byValue(raw: unknown): void {
    const { out } = this;
    const value = this.#decoded(raw);
    if (value !== null && this.#columns[this.#column]!.isTyped?.(value) === false)
      this.#mixed.add(this.#column);
    const json = stringifyJson(value);
    // `text` makes room for three bytes for each character, which is much for a large blob.
    if (json.length < MOST_BYTES_IN_BATCH) out.text(json);
    else {
      out.reserve(Buffer.byteLength(json));
      out.length += out.bytes.write(json, out.length);
    }
    this.endCell(out.length);
  }

  /** How many cells the batch has room for. */
  get cellsLeft(): number {
    const { width, capacity } = this.#grid;
    return (capacity - this.#rowCount) * width - this.#column;
  }

  get bytesLeft(): number {
    return MOST_BYTES_IN_BATCH - this.out.length;
  }

  /** For the JSON of several cells, and where each ends in it. Only the last may use up the batch's room. */
  cells(json: Uint8Array, ends: Int32Array): void {
    const { out } = this;
    const start = out.length;
    out.reserve(json.length);
    out.bytes.set(json, start);
    for (let index = 0; index < ends.length; index++) this.endCell(start + ends[index]!);
  }

  endCell(end: number): void {
    const { bounds, stride, width, capacity } = this.#grid;
    const at = this.#column * stride + 2 * this.#rowCount;
    bounds[at] = this.#cellStart;
    bounds[at + 1] = this.#cellStart = this.out.length = end;
    if (++this.#column < width) return;
    this.#column = this.#rowBytes = 0;
    if (++this.#rowCount === capacity || end >= MOST_BYTES_IN_BATCH) this.flush();
  }

  flush(): void {
    if (this.#rowCount === 0) return;
    const grid = this.#grid;
    const fields = this.#columns.map(({ field }, index) =>
      this.#mixed.has(index) ? { ...field, type: ANY } : field,
    );
    const numbers: number[] = [];
    while (numbers.length < this.#rowCount) numbers.push(++this.#rowsBefore);
    const columns = grid.columns(new Chunk([this.out.drain()]), this.#rowCount, fields, () => ENCODING);
    this.ready.push(sourceBatch(columns, { numbers }));
    this.#grid = new CellGrid(grid.width, grid.capacity);
    this.#rowCount = this.#cellStart = 0;
    this.#mixed.clear();
  }

  get #rowNumber(): number {
    return this.#rowsBefore + this.#rowCount + 1;
  }

  #decoded(raw: unknown): Value {
    const { decode, field } = this.#columns[this.#column]!;
    try {
      return decode(raw as never);
    } catch (thrown) {
      if (!(thrown instanceof Unfit)) throw thrown;
      const places = { numbers: [this.#rowNumber] };
      if (this.settings.on_invalid_value === 'error')
        throw rowError('BAD_INPUT', { places, row: 0, column: field.name, ...thrown });
      this.adjusted?.();
      return null;
    }
  }
}

/** Writes a whole number from 0 to 2^53, in at least `least` digits, and gives the offset after it. */
export function writeDigits(target: Uint8Array, to: number, number: number, least = 1): number {
  if (number >= 1e9) {
    const low = number % 1e9;
    return writeDigits(target, writeDigits(target, to, (number - low) / 1e9, least - 9), low, 9);
  }
  let count = 1;
  for (let bound = 10; number >= bound; bound *= 10) count++;
  const end = to + Math.max(count, least);
  for (let at = end - 1, left = number | 0; at >= to; at--) {
    const tens = (left / 10) | 0;
    target[at] = Ascii.Zero + left - 10 * tens;
    left = tens;
  }
  return end;
}

/** Writes millionths as a fraction with no zero at its end, or nothing for none. */
export function writeMillionths(target: Uint8Array, to: number, millionths: number): number {
  if (millionths === 0) return to;
  target[to] = Ascii.Dot;
  let end = writeDigits(target, to + 1, millionths, 6);
  while (target[end - 1] === Ascii.Zero) end--;
  return end;
}

/** The rows of these queries, one after another. */
export async function* resultBatches<Query>(
  session: { stream(query: Query, rows: ResultRows): AsyncIterable<void> },
  queries: readonly NoInfer<Query>[],
  settings: ResultSettings,
  adjusted?: () => void,
): AsyncGenerator<Batch> {
  const rows = new ResultRows(settings, adjusted);
  try {
    for (const query of queries)
      for await (const _ of session.stream(query, rows)) yield* rows.ready.splice(0);
    rows.flush();
  } catch (thrown) {
    // The batches before a bad row do not depend on how the rows arrived.
    yield* rows.ready.splice(0);
    throw thrown;
  }
  yield* rows.ready;
}
