import {
  Ascii,
  type Batch,
  type Chunk,
  type Field,
  type JsonReader,
  JsonSyntaxError,
  jsonSlipHint,
  quoted,
  RecordBatch,
  sourceBatch,
  UNMEASURED_BYTES,
} from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import { MOST_CELLS_IN_BATCH } from '../../bytes/scan-batches.ts';
import { ENCODING_HINT } from '../../bytes/text-encoding.ts';
import { type Key, Keys } from './keys.ts';
import { Entry, ScannedRecords } from './scanned-records.ts';
import { JsonSkimmer, Skim } from './skimmer.ts';

/** Turns JSON objects into raw columns, one for each top-level key, without decoding a value. */
export class RecordCollector {
  readonly #keys: Keys;
  readonly #fieldsSoFar: Field[] = [];
  #recordsBegun = 0;
  #columns: Key[] = [];
  #lines: number[] = [];
  /** These two are lists of `Entry`. */
  #records: Int32Array = new Int32Array(1024 * Entry.Length);
  #cells: Int32Array = new Int32Array(1024 * Entry.Length);
  #cellsLength = 0;
  #byteCount = 0;
  /** What `keep` takes of the record last skimmed. */
  readonly #skimmed = { cellsLength: 0, byteCount: 0 };
  #columnsKept = 0;

  constructor(
    private readonly file: string,
    private readonly limits: ReadLimits,
  ) {
    this.#keys = new Keys(file);
  }

  get isFull(): boolean {
    const rows = this.#lines.length;
    return (
      (rows > 0 && rows === this.limits.batch_size) ||
      // Large records go one to a batch, so that only one at a time is turned into values.
      this.#byteCount > UNMEASURED_BYTES ||
      rows * (this.#columnsKept + 1) >= MOST_CELLS_IN_BATCH
    );
  }

  /** Takes the object that the reader is at, whose `end` is at a line break. If that throws, nothing of it is kept. */
  add(chunk: Chunk, reader: JsonReader, line: number, isWholeText = false): void {
    if (reader.peek() !== Ascii.OpenBrace) throw reader.expected('an object');
    const end = this.skim(new JsonSkimmer(chunk, reader.end), reader.offset, line);
    if (end === Skim.Failed) throw faultIn(reader);
    reader.offset = end;
    if (isWholeText) reader.expectEnd();
    this.keep(line);
  }

  /** Finds the cells of the object at `start`, and gives its end. They count only once `keep` is called. */
  skim(skimmer: JsonSkimmer, start: number, line: number): number {
    const { words } = skimmer;
    if (words.getUint8(start) !== Ascii.OpenBrace) return Skim.Failed;
    this.#dropUnkeptColumns();
    const record = ++this.#recordsBegun;
    let cells = this.#cells;
    let length = this.#cellsLength;
    let previous = this.#keys.start;
    let isVerbatim = true;
    let at = start;
    do {
      let lead = previous.next;
      if (lead === undefined || !lead.isAt(skimmer, at)) {
        const { lineFeeds } = skimmer;
        const next = skimmer.afterSpace(at === start ? at + 1 : at);
        if (words.getUint8(next) === Ascii.CloseBrace) {
          isVerbatim = false;
          at = next;
          break;
        }
        skimmer.lineFeeds = lineFeeds;
        if (at !== start && words.getUint8(next) !== Ascii.Comma) return Skim.Failed;
        lead = this.#keys.leadAt(skimmer, at, at === start ? at : next, line);
        if (lead === undefined) return Skim.Failed;
        previous.next = lead;
      }
      const { key } = lead;
      if (key.seenIn === record) return Skim.Failed;
      key.seenIn = record;
      if (key.column < 0) key.column = this.#columns.push(key) - 1;
      if (!lead.isCompact) isVerbatim = false;
      skimmer.lineFeeds += lead.lineFeeds;
      skimmer.isCompact = true;
      const valueStart = at + lead.length;
      at = skimmer.afterValue(valueStart, 1);
      if (at === Skim.Failed) return Skim.Failed;
      if (!skimmer.isCompact) key.isCompact = isVerbatim = false;
      if (length === cells.length) this.#cells = cells = doubled(cells);
      cells[length] = key.column;
      cells[length + 1] = valueStart;
      cells[length + 2] = at;
      length += Entry.Length;
      previous = lead;
    } while (words.getUint8(at) !== Ascii.CloseBrace);
    return this.#noteRecord(start, at + 1, isVerbatim, length);
  }

  keep(line: number): void {
    this.#lines.push(line);
    this.#cellsLength = this.#skimmed.cellsLength;
    this.#byteCount += this.#skimmed.byteCount;
    this.#columnsKept = this.#columns.length;
  }

  /** The records kept since the last call, which all lie in this chunk. */
  takeBatch(chunk: Chunk): Batch | undefined {
    const places = { file: this.file, numbers: this.#lines };
    const isLarge = this.#byteCount > UNMEASURED_BYTES;
    const records = this.#takeRecords(chunk);
    if (records === undefined) return undefined;
    if (!isLarge) return new RecordBatch(records, places);
    // Only columns count the memory that their values take.
    const subject = `${this.file} line ${places.numbers.at(-1)}: the record's values`;
    return sourceBatch(records.makeColumns(subject), places);
  }

  #takeRecords(chunk: Chunk): ScannedRecords | undefined {
    if (this.#lines.length === 0) return undefined;
    this.#dropUnkeptColumns();
    const looseColumns = new Set<number>();
    const records = new ScannedRecords(
      chunk,
      this.#columns,
      this.#fieldsSoFar,
      this.#records.slice(0, Entry.Length * this.#lines.length),
      this.#cells.slice(0, this.#cellsLength),
      looseColumns,
    );
    for (const key of this.#columns) {
      if (!key.wasGiven) this.#fieldsSoFar.push(key.field);
      if (!key.isCompact) looseColumns.add(key.column);
      key.wasGiven = key.isCompact = true;
      key.column = -1;
    }
    this.#columns = [];
    this.#lines = [];
    this.#cellsLength = this.#byteCount = this.#columnsKept = 0;
    return records;
  }

  #noteRecord(start: number, end: number, isVerbatim: boolean, cellsLength: number): number {
    const at = Entry.Length * this.#lines.length;
    if (at === this.#records.length) this.#records = doubled(this.#records);
    this.#records[at] = isVerbatim ? start : Entry.Respelt;
    this.#records[at + 1] = end;
    this.#records[at + 2] = this.#cellsLength;
    this.#skimmed.cellsLength = cellsLength;
    this.#skimmed.byteCount = end - start;
    return end;
  }

  #dropUnkeptColumns(): void {
    while (this.#columns.length > this.#columnsKept) this.#columns.pop()!.column = -1;
  }
}

function doubled(numbers: Int32Array): Int32Array {
  const larger = new Int32Array(2 * numbers.length);
  larger.set(numbers);
  return larger;
}

/** Of an object that could not be skimmed. The reader throws any fault but a repeated key. */
export function faultIn(reader: JsonReader): Error {
  const names = new Set<string>();
  for (let more = reader.enter(Ascii.CloseBrace); more; more = reader.next(Ascii.CloseBrace)) {
    reader.peek();
    const keyStart = reader.offset;
    const name = reader.readKey();
    if (names.has(name)) return new JsonSyntaxError(`the record has ${quoted(name)} twice`, keyStart, false);
    names.add(name);
    reader.skipValue();
  }
  return new Error('a valid JSON record could not be skimmed');
}

/** The cure for a syntax error at this offset, in a source that has an `encoding` option. */
export function syntaxHint(bytes: Buffer, offset: number): string | undefined {
  return bytes[offset] === 0 ? ENCODING_HINT : jsonSlipHint(bytes, offset);
}
