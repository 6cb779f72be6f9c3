import {
  Ascii,
  type Chunk,
  emptyBatch,
  type FaucetError,
  JsonReader,
  JsonSyntaxError,
  type ReadOptions,
} from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import { badLine } from '../../bytes/file-errors.ts';
import { type RangeScanning, recordTooLarge, type Scanned, type Scanner } from '../../bytes/scan-batches.ts';
import { checkUtf8 } from '../../bytes/text-encoding.ts';
import { RecordCollector, syntaxHint } from './record-collector.ts';
import { JsonSkimmer, Skim } from './skimmer.ts';

const FORMAT_HINT =
  'JSON Lines has one object on each line. For an array, or JSON spread over lines, use the json source.';

export class JsonLinesScanner implements Scanner {
  #line = 1;
  #hasDeclared = false;
  /** What ended the first line. */
  #lineEnd: number | undefined;
  readonly #records: RecordCollector;

  constructor(
    private readonly file: string,
    private readonly limits: ReadLimits,
    private readonly reject?: ReadOptions['reject'],
  ) {
    this.#records = new RecordCollector(file, limits);
  }

  get ranges(): RangeScanning {
    return {
      recipe: { type: 'jsonl', options: this.limits },
      lineBetweenRecords: () => (this.#lineEnd === Ascii.LineFeed ? this.#line : undefined),
      skip: (lineCount) => {
        this.#line += lineCount;
      },
      guessBoundary: (bytes) => bytes.lastIndexOf(Ascii.LineFeed) + 1,
    };
  }

  inspect(bytes: Buffer, isLast: boolean): void {
    checkUtf8(bytes, isLast, this.file, this.#line);
  }

  tooLarge(): FaucetError {
    return recordTooLarge(`${this.file} line ${this.#line}`, this.limits, FORMAT_HINT);
  }

  scan(chunk: Chunk, start: number, isLast: boolean): Scanned {
    const { bytes } = chunk;
    if (!this.#hasDeclared) {
      this.#hasDeclared = true;
      return { end: start, batch: emptyBatch([]) };
    }
    let at = start;
    while (at < bytes.length && !this.#records.isFull) {
      if (this.#lineEnd === Ascii.LineFeed) at = this.#skimLines(chunk, at);
      if (at === bytes.length || this.#records.isFull) break;
      this.#lineEnd ??= lineEndIn(bytes, at);
      const lineEnd = bytes.indexOf(this.#lineEnd ?? Ascii.LineFeed, at);
      if (lineEnd < 0 && !isLast) break;
      const end = lineEnd < 0 ? bytes.length : lineEnd;
      if (end - at > this.limits.max_record_bytes) throw this.tooLarge();
      this.#scanLine(chunk, at, end);
      this.#line++;
      at = Math.min(end + 1, bytes.length);
    }
    return { end: at, batch: this.#records.takeBatch(chunk) };
  }

  /** Takes lines for as long as each is one valid record, with no search for its end. */
  #skimLines(chunk: Chunk, start: number): number {
    const records = this.#records;
    const skimmer = new JsonSkimmer(chunk, chunk.bytes.length, false);
    let at = start;
    while (!records.isFull) {
      at = records.takeRun(chunk, at, this.#line, false);
      this.#line += records.lineFeedsOfRun;
      if (records.isFull) break;
      const recordEnd = records.skim(skimmer, at, this.#line);
      if (recordEnd === Skim.Failed) break;
      const end = skimmer.afterSpace(recordEnd);
      const isLine = end < skimmer.end && chunk.words.getUint8(end) === Ascii.LineFeed;
      if (!isLine || end - at > this.limits.max_record_bytes) break;
      records.keep(this.#line++);
      at = end + 1;
    }
    return at;
  }

  #scanLine(chunk: Chunk, start: number, end: number): void {
    const { bytes } = chunk;
    const reader = new JsonReader(bytes, start, end);
    if (reader.peek() < 0) return;
    try {
      this.#records.add(chunk, reader, this.#line, true);
    } catch (thrown) {
      if (!(thrown instanceof JsonSyntaxError)) throw thrown;
      const character = bytes.toString('utf8', start, thrown.offset).length + 1;
      const hint = syntaxHint(bytes, thrown.offset) ?? FORMAT_HINT;
      const error = badLine(this.file, this.#line, `${thrown.message} (character ${character})`, hint);
      if (this.reject === undefined) throw error;
      this.reject(error, bytes.toString('utf8', start, end));
    }
  }
}

/** CR if that alone stands between the first two records. Elsewhere it is white space. Undefined until a line has ended. */
function lineEndIn(bytes: Buffer, start: number): number | undefined {
  const lineFeed = bytes.indexOf(Ascii.LineFeed, start);
  const line = bytes.subarray(start, lineFeed < 0 ? bytes.length : lineFeed);
  if (line.includes(Ascii.Return) && /\}[ \t]*\r\s*\{/.test(line.toString('latin1'))) return Ascii.Return;
  return lineFeed < 0 || line.every((byte) => byte <= Ascii.Space) ? undefined : Ascii.LineFeed;
}
