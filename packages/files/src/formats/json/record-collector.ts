import {
  ANY,
  Ascii,
  type Batch,
  type Chunk,
  type JsonReader,
  JsonSyntaxError,
  jsonSlipHint,
  LIMITS,
  quoted,
  RecordBatch,
  sourceBatch,
  sourceField,
  UNMEASURED_BYTES,
} from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import { MOST_CELLS_IN_BATCH } from '../../bytes/scan-batches.ts';
import { ENCODING_HINT } from '../../bytes/text-encoding.ts';
import { Kernels } from '../../kernels/instance.ts';
import { BOUNDS_AT, LINES_AT, MET_KEYS_AT, MOST_TEXT_BYTES, RECORDS_AT } from '../../kernels/layout.ts';
import { Entry, Keys, KeyTally, Leads } from './keys.ts';
import { pathOfKey } from './rekeying.ts';
import { ScannedRecords } from './scanned-records.ts';
import { JsonSkimmer, Skim } from './skimmer.ts';

/** A chunk of this size is part of a large file, where the kernel pays from the first record. */
const BYTES_WORTH_KERNELS = 512 * 1024;
/** After the kernel has refused a valid record at once, it is not tried for these. */
const RECORDS_LEFT_UNTRIED = 16;

/** Turns JSON objects into raw columns, one for each top-level key, without decoding a value. */
export class RecordCollector {
  /** Those that the last `takeRun` passed. */
  lineFeedsOfRun = 0;
  readonly #keys = new Keys();
  readonly #leads: Leads;
  readonly #columns = new KeyTally(this.#keys.byId);
  #recordsBegun = 0;
  #wasRunEmpty = false;
  #untried = 0;
  #rowCount = 0;
  readonly #lines: number[] = [];
  /** These two are lists of `Entry`. */
  #records: Int32Array = new Int32Array(1024 * Entry.Length);
  #cells: Int32Array = new Int32Array(1024 * Entry.Length);
  #cellsLength = 0;
  #byteCount = 0;
  /** What `keep` takes of the record last skimmed. */
  readonly #skimmed = { cellsLength: 0, byteCount: 0 };

  constructor(
    private readonly file: string,
    private readonly limits: ReadLimits,
  ) {
    this.#leads = new Leads(file, this.#keys);
  }

  get isFull(): boolean {
    const rows = this.#rowCount;
    return (
      (rows > 0 && rows === this.limits.batch_size) ||
      // Large records go one to a batch, so that only one at a time is turned into values.
      this.#byteCount > UNMEASURED_BYTES ||
      rows * (this.#columns.count + 1) >= MOST_CELLS_IN_BATCH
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
    const record = ++this.#recordsBegun;
    let cells = this.#cells;
    let length = this.#cellsLength;
    let previous = this.#leads.start;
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
        lead = this.#leads.leadAt(skimmer, at, at === start ? at : next, line);
        if (lead === undefined) return Skim.Failed;
        previous.next = lead;
      }
      const { key } = lead;
      if (key.seenIn === record) return Skim.Failed;
      key.seenIn = record;
      if (!lead.isCompact) isVerbatim = false;
      skimmer.lineFeeds += lead.lineFeeds;
      skimmer.isCompact = true;
      const valueStart = at + lead.length;
      at = skimmer.afterValue(valueStart, 1);
      if (at === Skim.Failed) return Skim.Failed;
      if (!skimmer.isCompact) isVerbatim = false;
      if (length === cells.length) this.#cells = cells = withRoom(cells, length + 1);
      cells[length] = 2 * key.id + (skimmer.isCompact ? 0 : Entry.Loose);
      cells[length + 1] = valueStart;
      cells[length + 2] = at;
      length += Entry.Length;
      previous = lead;
    } while (words.getUint8(at) !== Ascii.CloseBrace);
    return this.#noteRecord(start, at + 1, isVerbatim, length);
  }

  keep(line: number): void {
    if (this.#wasRunEmpty) this.#untried = RECORDS_LEFT_UNTRIED;
    this.#wasRunEmpty = false;
    this.#lines[this.#rowCount++] = line;
    this.#columns.addCells(this.#cells, this.#cellsLength, this.#skimmed.cellsLength);
    this.#cellsLength = this.#skimmed.cellsLength;
    this.#byteCount += this.#skimmed.byteCount;
  }

  /**
   * Has the kernel take the ordinary records from `start` on that a line feed follows, or in an array a comma. Gives the
   * offset after the last of those. The batch must not be full.
   */
  takeRun(chunk: Chunk, start: number, line: number, isArray: boolean): number {
    this.lineFeedsOfRun = 0;
    const { length } = chunk.bytes;
    this.#untried = Math.max(-1, this.#untried - 1);
    if (this.#untried >= 0 || length > MOST_TEXT_BYTES) return start;
    const mostRows = this.limits.batch_size || MOST_CELLS_IN_BATCH;
    const kernels = Kernels.forBatch(mostRows, length < BYTES_WORTH_KERNELS ? 1 : Infinity);
    if (kernels === undefined) return start;
    const { call, ints } = kernels;
    const rows = this.#rowCount;
    kernels.load(chunk);
    kernels.idOfKey = (address) => this.#idOf(pathOfKey(kernels, address)[0]!);
    const count = call.skimJson(
      this.#keys.scope,
      start,
      length,
      Number(isArray),
      rows,
      this.#columns.count,
      this.#cellsLength,
      mostRows,
      MOST_CELLS_IN_BATCH,
      UNMEASURED_BYTES - this.#byteCount,
      this.limits.max_record_bytes,
    );
    kernels.idOfKey = undefined;
    this.#wasRunEmpty = count === 0;
    if (count === 0) return start;
    const records = ints.subarray(RECORDS_AT / 4, RECORDS_AT / 4 + Entry.Length * count);
    const cells = ints.subarray(BOUNDS_AT / 4, BOUNDS_AT / 4 + Entry.Length * call.skimCellCount());
    this.#records = withRoom(this.#records, Entry.Length * rows + records.length);
    this.#records.set(records, Entry.Length * rows);
    this.#cells = withRoom(this.#cells, this.#cellsLength + cells.length);
    this.#cells.set(cells, this.#cellsLength);
    this.#cellsLength += cells.length;
    this.#columns.addIds(ints, MET_KEYS_AT / 4, MET_KEYS_AT / 4 + call.listSkimmedKeys());
    for (let row = 0; row < count; row++) {
      const first = records[Entry.Length * row]!;
      this.#byteCount += records[Entry.Length * row + 1]! - (first < 0 ? ~first : first);
      this.#lines[this.#rowCount++] = line + ints[LINES_AT / 4 + row]!;
    }
    this.lineFeedsOfRun = call.skimLineFeeds();
    return call.skimEnd();
  }

  /** The records kept since the last call, which all lie in this chunk. */
  takeBatch(chunk: Chunk): Batch | undefined {
    if (this.#rowCount === 0) return undefined;
    const places = { file: this.file, numbers: this.#lines.slice(0, this.#rowCount) };
    const isLarge = this.#byteCount > UNMEASURED_BYTES;
    const records = new ScannedRecords(
      chunk,
      this.#keys,
      this.#records.slice(0, Entry.Length * this.#rowCount),
      this.#cells.slice(0, this.#cellsLength),
      this.#columns.take(),
    );
    this.#rowCount = this.#cellsLength = this.#byteCount = 0;
    if (!isLarge) return new RecordBatch(records, places, () => records.makeColumns());
    // Only columns count the memory that their values take.
    const subject = `${this.file} line ${places.numbers.at(-1)}: the record's values`;
    return sourceBatch(records.makeColumns(subject), places);
  }

  /** Past the limit on columns, `skim` gives the error. */
  #idOf(name: string): number {
    const keys = this.#keys;
    const known = keys.byName.get(name);
    if (known !== undefined) return known.id;
    return keys.byId.length < LIMITS.columns ? keys.add(sourceField(name, ANY)).id : -1;
  }

  #noteRecord(start: number, end: number, isVerbatim: boolean, cellsLength: number): number {
    const at = Entry.Length * this.#rowCount;
    this.#records = withRoom(this.#records, at + Entry.Length);
    this.#records[at] = isVerbatim ? start : ~start;
    this.#records[at + 1] = end;
    this.#records[at + 2] = this.#cellsLength;
    this.#skimmed.cellsLength = cellsLength;
    this.#skimmed.byteCount = end - start;
    return end;
  }
}

/** The list, doubled until it has this length. */
function withRoom(numbers: Int32Array, length: number): Int32Array {
  if (length <= numbers.length) return numbers;
  const larger = new Int32Array(2 * numbers.length);
  larger.set(numbers);
  return withRoom(larger, length);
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
