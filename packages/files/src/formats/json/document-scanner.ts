import {
  Ascii,
  type Chunk,
  emptyBatch,
  type FaucetError,
  JsonReader,
  JsonSyntaxError,
  quoted,
} from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import { badLine } from '../../bytes/file-errors.ts';
import { type RangeScanning, recordTooLarge, type Scanned, type Scanner } from '../../bytes/scan-batches.ts';
import { checkUtf8 } from '../../bytes/text-encoding.ts';
import { guessArrayBoundary } from './boundary.ts';
import { RecordCollector, syntaxHint } from './record-collector.ts';
import { JsonSkimmer, Skim } from './skimmer.ts';

const PATH_HINT = 'Set records_path to where the array of objects is, such as $.data.items.';
const LINES_HINT = 'For one object on each line, use the jsonl source.';

/** What comes next in the document. Each step is taken whole or, for want of bytes, not at all. */
type Step = 'declare' | 'open' | 'key' | 'afterMember' | 'record' | 'afterRecord' | 'end';

/** Streams the objects of the array at a path, so that the document need not fit in memory. */
export class JsonDocumentScanner implements Scanner {
  #step: Step = 'declare';
  #line = 1;
  /** The first that is not yet counted, in the chunk being scanned. */
  #nextLineFeed = 0;
  /** How many objects on the path are open. */
  #depth = 0;
  #hasFoundRecords = false;
  readonly #records: RecordCollector;

  /** With no path, the document must be the array. */
  constructor(
    private readonly file: string,
    private readonly path: readonly string[] | undefined,
    private readonly limits: ReadLimits,
  ) {
    this.#records = new RecordCollector(file, limits);
  }

  get ranges(): RangeScanning {
    return {
      recipe: { type: 'json', options: { path: this.path, limits: this.limits } },
      lineBetweenRecords: () => (this.#step === 'record' ? this.#line : undefined),
      skip: (lineCount) => {
        this.#line += lineCount;
      },
      guessBoundary: guessArrayBoundary,
    };
  }

  inspect(bytes: Buffer, isLast: boolean): void {
    checkUtf8(bytes, isLast, this.file, this.#line);
  }

  tooLarge(): FaucetError {
    return recordTooLarge(`${this.file} line ${this.#line}`, this.limits);
  }

  scan(chunk: Chunk, start: number, isLast: boolean): Scanned {
    const { bytes } = chunk;
    if (this.#step === 'declare') {
      this.#step = 'open';
      return { end: start, batch: emptyBatch([]) };
    }
    let at = start;
    this.#findLineFeed(bytes, start);
    while (!this.#records.isFull) {
      if (this.#step === 'record') at = this.#skimRecords(chunk, at);
      if (this.#records.isFull) break;
      const reader = new JsonReader(bytes, at, bytes.length);
      const isExhausted = reader.peek() < 0;
      at = this.#advance(bytes, reader.offset);
      if (isExhausted && (!isLast || this.#step === 'end')) break;
      if (!this.#tryStep(chunk, reader, isLast)) break;
      if (reader.offset - at > this.limits.max_record_bytes) throw this.tooLarge();
      at = this.#advance(bytes, reader.offset);
    }
    return { end: at, batch: this.#records.takeBatch(chunk) };
  }

  /** Takes records for as long as each is valid and has a comma after it. */
  #skimRecords(chunk: Chunk, first: number): number {
    const records = this.#records;
    const skimmer = new JsonSkimmer(chunk, chunk.bytes.length);
    let at = first;
    while (at < skimmer.end && !records.isFull) {
      at = records.takeRun(chunk, at, this.#line, true);
      this.#line += records.lineFeedsOfRun;
      if (records.isFull) break;
      skimmer.lineFeeds = 0;
      const start = skimmer.afterSpace(at);
      const line = this.#line + skimmer.lineFeeds;
      const end = records.skim(skimmer, start, line);
      if (end === Skim.Failed || end - start > this.limits.max_record_bytes) break;
      const comma = skimmer.afterSpace(end);
      if (chunk.words.getUint8(comma) !== Ascii.Comma) break;
      records.keep(line);
      this.#line += skimmer.lineFeeds;
      at = comma + 1;
    }
    if (at > this.#nextLineFeed) this.#findLineFeed(chunk.bytes, at);
    return at;
  }

  #advance(bytes: Buffer, to: number): number {
    for (; this.#nextLineFeed < to; this.#line++) this.#findLineFeed(bytes, this.#nextLineFeed + 1);
    return to;
  }

  #findLineFeed(bytes: Buffer, from: number): void {
    const found = bytes.indexOf(Ascii.LineFeed, from);
    this.#nextLineFeed = found < 0 ? bytes.length : found;
  }

  #tryStep(chunk: Chunk, reader: JsonReader, isLast: boolean): boolean {
    try {
      this.#step = this.#take(chunk, reader);
      return true;
    } catch (thrown) {
      if (!(thrown instanceof JsonSyntaxError)) throw thrown;
      if (thrown.truncated && !isLast) return false;
      this.#advance(reader.bytes, thrown.offset);
      const hint = syntaxHint(reader.bytes, thrown.offset) ?? (this.#step === 'end' ? LINES_HINT : undefined);
      throw badLine(this.file, this.#line, thrown.message, hint);
    }
  }

  #take(chunk: Chunk, reader: JsonReader): Step {
    switch (this.#step) {
      case 'open':
        return this.#depth < (this.path?.length ?? 0)
          ? this.#openObject(reader)
          : this.#openRecords(chunk, reader);
      case 'key':
        return this.#takeMember(reader);
      case 'afterMember':
        return reader.next(Ascii.CloseBrace) ? 'key' : this.#closeObject();
      case 'record':
        this.#records.add(chunk, reader, this.#line);
        return 'afterRecord';
      case 'afterRecord':
        return reader.next(Ascii.CloseBracket) ? 'record' : this.#afterValue();
      default:
        throw reader.expected('nothing more after the document');
    }
  }

  #openObject(reader: JsonReader): Step {
    if (reader.peek() < 0) throw reader.expected('a value');
    if (reader.peek() !== Ascii.OpenBrace) throw this.#missingKey(this.#depth);
    const hasMembers = enter(reader, Ascii.CloseBrace);
    this.#depth++;
    return hasMembers ? 'key' : this.#closeObject();
  }

  #openRecords(chunk: Chunk, reader: JsonReader): Step {
    const first = reader.peek();
    if (first === Ascii.OpenBracket) {
      const hasRecords = enter(reader, Ascii.CloseBracket);
      this.#hasFoundRecords = true;
      return hasRecords ? 'record' : this.#afterValue();
    }
    if (first !== Ascii.OpenBrace) throw reader.expected('an array of objects');
    if (this.path === undefined) {
      const hint = `${PATH_HINT} If the object is itself the one record, set it to $. ${LINES_HINT}`;
      throw badLine(this.file, this.#line, 'the document is an object, not an array', hint);
    }
    this.#records.add(chunk, reader, this.#line);
    this.#hasFoundRecords = true;
    return this.#afterValue();
  }

  #takeMember(reader: JsonReader): Step {
    if (reader.readKey() === this.path![this.#depth - 1]) return 'open';
    reader.skipValue();
    // A number at the end of the bytes may have more digits to come.
    if (reader.peek() < 0) throw reader.expected('a comma or }');
    return 'afterMember';
  }

  #closeObject(): Step {
    if (!this.#hasFoundRecords) throw this.#missingKey(this.#depth - 1);
    this.#depth--;
    return this.#afterValue();
  }

  #afterValue(): Step {
    return this.#depth === 0 ? 'end' : 'afterMember';
  }

  #missingKey(index: number): FaucetError {
    return badLine(
      this.file,
      this.#line,
      `records_path names ${quoted(this.path![index]!)}, which is not there`,
      PATH_HINT,
    );
  }
}

/** Whether a bracket is empty cannot be told until the byte after it has come. */
function enter(reader: JsonReader, closing: number): boolean {
  const hasMembers = reader.enter(closing);
  if (hasMembers && reader.peek() < 0) throw reader.expected('a value');
  return hasMembers;
}
