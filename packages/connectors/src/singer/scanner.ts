import { isUtf8 } from 'node:buffer';
import {
  Ascii,
  type Batch,
  type Bookmark,
  type Cell,
  type Chunk,
  emptyBatch,
  FaucetError,
  type Field,
  isMap,
  JsonReader,
  JsonSyntaxError,
  type Logger,
  quoted,
  type ReadOptions,
  stringifyJson,
} from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import { badLine } from '@faucet/files/bytes/file-errors.ts';
import { recordTooLarge, type Scanned, type Scanner } from '@faucet/files/bytes/scan-batches.ts';
import { RecordCollector } from '@faucet/files/formats/json/record-collector.ts';
import { namesOfStream } from './discover.ts';
import { fieldsOfSchema, withSchema } from './schema.ts';
import type { SingerOptions } from './source.ts';
import { tapName } from './tap.ts';

/** One line of a tap's output, with its members found and not yet decoded. */
class Message {
  readonly #starts = new Map<string, number>();
  /** In capitals. */
  readonly type: string;

  /** Throws a JsonSyntaxError unless the line is a JSON object with a type. */
  constructor(
    readonly chunk: Chunk,
    start: number,
    private readonly end: number,
  ) {
    const { bytes } = chunk;
    if (!isUtf8(bytes.subarray(start, end))) throw new JsonSyntaxError('it is not UTF-8', start, false);
    const reader = new JsonReader(bytes, start, end);
    if (reader.peek() !== Ascii.OpenBrace) throw reader.expected('an object');
    for (let more = reader.enter(Ascii.CloseBrace); more; more = reader.next(Ascii.CloseBrace)) {
      this.#starts.set(reader.readKey(), reader.offset);
      reader.skipValue();
    }
    reader.expectEnd();
    const type = this.get('type');
    if (typeof type !== 'string') throw this.lacks('type');
    this.type = type.toUpperCase();
  }

  get(key: string): Cell {
    return this.#starts.has(key) ? this.readerAt(key).readValue() : undefined;
  }

  readerAt(key: string): JsonReader {
    const start = this.#starts.get(key);
    if (start === undefined) throw this.lacks(key);
    return new JsonReader(this.chunk.bytes, start, this.end);
  }

  lacks(key: string): JsonSyntaxError {
    return new JsonSyntaxError(`the message has no ${key}`, this.end, false);
  }
}

/** A broken line with this in it was meant as a record, and to skip it would lose that. */
const MEANT_AS_RECORD = /["']type["']\s*:\s*["'](?:RECORD|BATCH)["']|["']record["']\s*:\s*\{/i;

/** Turns a tap's messages into batches. One ends at each STATE, and carries it as its bookmark. */
export class MessageScanner implements Scanner {
  /** Each stream that a message has named. */
  readonly streams = new Set<string>();
  skippedLines = 0;
  #line = 1;
  #fields: readonly Field[] = [];
  #bookmark: (() => Bookmark) | undefined;
  readonly #misfits = new Set<string>();
  readonly #name: string;
  readonly #streamNames: readonly string[];
  readonly #records: RecordCollector;

  constructor(
    private readonly options: SingerOptions & ReadLimits,
    private readonly log: Logger,
    private readonly reject: ReadOptions['reject'],
  ) {
    this.#name = `the output of ${tapName(options)}`;
    this.#streamNames = namesOfStream(options);
    this.#records = new RecordCollector(this.#name, options);
  }

  tooLarge(): FaucetError {
    return recordTooLarge(`${this.#name} line ${this.#line}`, this.options);
  }

  /** Has no rows. The last state is due even if records came after it. */
  lastBatch(): Batch {
    return { ...emptyBatch(this.#fields), bookmark: this.#bookmark };
  }

  scan(chunk: Chunk, start: number, isLast: boolean): Scanned {
    const { bytes } = chunk;
    let at = start;
    while (at < bytes.length && !this.#records.isFull) {
      const lineFeed = bytes.indexOf(Ascii.LineFeed, at);
      if (lineFeed < 0 && !isLast) break;
      const end = lineFeed < 0 ? bytes.length : lineFeed;
      if (end - at > this.options.max_record_bytes) throw this.tooLarge();
      const change = this.#scanLine(chunk, at, end);
      const next = Math.min(end + 1, bytes.length);
      if (change === 'state') {
        this.#line++;
        return {
          end: next,
          batch: { ...(this.#takeBatch(chunk) ?? this.lastBatch()), bookmark: this.#bookmark },
        };
      }
      if (change !== undefined) {
        // The records so far go by the schema before it, and the line is then scanned again.
        const batch = this.#takeBatch(chunk);
        if (batch !== undefined) return { end: at, batch };
        this.#fields = change;
        this.#line++;
        return { end: next, batch: emptyBatch(change) };
      }
      this.#line++;
      at = next;
    }
    return { end: at, batch: this.#takeBatch(chunk) };
  }

  #takeBatch(chunk: Chunk): Batch | undefined {
    const batch = this.#records.takeBatch(chunk);
    return (
      batch &&
      withSchema(batch, this.#fields, ({ name, type }) => {
        if (!this.#misfits.has(name))
          this.log.warn(
            `the schema of ${quoted(name)} says ${type.kind}, but some values are not; they go on as they came`,
          );
        this.#misfits.add(name);
      })
    );
  }

  /** Gives the fields of a SCHEMA, or says that a STATE came. */
  #scanLine(chunk: Chunk, start: number, end: number): readonly Field[] | 'state' | undefined {
    const { bytes } = chunk;
    if (new JsonReader(bytes, start, end).peek() < 0) return undefined;
    try {
      return this.#take(new Message(chunk, start, end));
    } catch (thrown) {
      if (!(thrown instanceof JsonSyntaxError)) throw thrown;
      this.#refuse(bytes.toString('utf8', start, end), thrown.message);
      return undefined;
    }
  }

  #take(message: Message): readonly Field[] | 'state' | undefined {
    const { type } = message;
    if (type === 'STATE') {
      // As text, so that its numbers keep their digits.
      const value = stringifyJson(message.readerAt('value').readValue());
      this.#bookmark = (): Bookmark => ({ value });
      return 'state';
    }
    if (type !== 'RECORD' && type !== 'SCHEMA' && type !== 'BATCH') return undefined;
    const stream = message.get('stream');
    if (typeof stream !== 'string') throw message.lacks('stream');
    const isWanted = this.#streamNames.includes(stream);
    this.streams.add(isWanted ? this.options.stream : stream);
    if (!isWanted) return undefined;
    if (type === 'RECORD')
      return void this.#records.add(message.chunk, message.readerAt('record'), this.#line);
    if (type === 'BATCH') {
      throw new FaucetError(
        'NOT_SUPPORTED',
        `${this.#name} line ${this.#line}: BATCH messages are not supported`,
        {
          hint: 'Take batch_config out of tap_config, so that the tap sends its records.',
        },
      );
    }
    const schema = message.get('schema');
    if (!isMap(schema)) throw message.lacks('schema');
    return fieldsOfSchema(schema);
  }

  #refuse(line: string, problem: string): void {
    const isRecord = MEANT_AS_RECORD.test(line);
    if (!isRecord && this.options.on_malformed === 'skip') {
      this.log.debug(`skipped ${this.#name} line ${this.#line}: ${problem}`);
      this.skippedLines++;
      return;
    }
    const hint = isRecord
      ? 'A broken record is never skipped. With a dlq, it goes there.'
      : 'A tap must log to stderr. To pass over such lines, set on_malformed: skip.';
    const error = badLine(this.#name, this.#line, problem, hint);
    if (!isRecord || this.reject === undefined) throw error;
    this.reject(error, line);
  }
}
