import { isUtf8 } from 'node:buffer';
import {
  type Batch,
  ByteWriter,
  type Cells,
  Chunk,
  DecodedCells,
  FaucetError,
  type Field,
  JsonReader,
  JsonSyntaxError,
  Numeral,
  RawCells,
  sourceBatch,
  type Value,
} from '@faucet/core';
import { JSON_ENCODING } from '@faucet/files/formats/json/encoding.ts';
import type { Decoders } from './avro/codecs.ts';
import type { Part } from './avro/options.ts';
import { valueOfHeaders } from './headers.ts';
import { nameOf, type TopicPartition } from './partitions.ts';
import type { Message } from './record-batch.ts';
import type { SourceOptions } from './source.ts';

const BATCH_BYTES = 4 * 1024 * 1024;
const BOM = 0xefbbbf;
const NULL = Buffer.from('null');

export interface Layout {
  readonly fields: readonly Field[];
  readonly decoders: Decoders;
}

/** Gathers the messages of one partition into a batch. JSON stays bytes. */
export class MessageRows {
  readonly #json = new ByteWriter();
  #messages: Message[] = [];
  /** By row, for a part that is Avro. */
  #decoded: Record<Part, Value[]> = { key: [], value: [] };
  #bytes = 0;
  #rowsGiven = 0;

  constructor(
    private readonly options: Pick<SourceOptions, 'key_format' | 'value_format' | 'batch_size'>,
    private readonly layout: Layout,
  ) {}

  get isFull(): boolean {
    return this.#messages.length >= (this.options.batch_size || Infinity) || this.#bytes >= BATCH_BYTES;
  }

  /** Gives what to await before `add`, if the message has a schema that is new. */
  prepare(message: Message): Promise<unknown> | undefined {
    for (const [part, decoder] of this.layout.decoders) {
      const asking = decoder.prepare(message[part]);
      if (asking !== undefined) return asking.then(() => this.prepare(message));
    }
    return undefined;
  }

  /** Gives the fault of a message that is not in its formats, and does not take it. */
  add(message: Message, from: TopicPartition): FaucetError | undefined {
    const fault = this.#faultOf(message, 'key', from) ?? this.#faultOf(message, 'value', from);
    if (fault !== undefined) return fault;
    this.#messages.push(message);
    this.#bytes += (message.key?.length ?? 0) + (message.value?.length ?? 0);
    for (const [, value] of message.headers) this.#bytes += value?.length ?? 0;
    return undefined;
  }

  take(from: TopicPartition): Batch {
    const messages = this.#messages;
    this.#messages = [];
    this.#bytes = 0;
    const each = (valueFor: (message: Message) => Value): Cells => new DecodedCells(messages.map(valueFor));
    const partition = new Numeral(String(from.partition));
    const cells: Record<string, Cells> = {
      key: this.#cells(messages, 'key'),
      value: this.#cells(messages, 'value'),
      topic: each(() => from.topic),
      partition: each(() => partition),
      offset: each(({ offset }) => new Numeral(String(offset))),
      timestamp: each(({ timestamp }) => (timestamp < 0n ? null : new Numeral(String(timestamp)))),
      headers: each(({ headers }) => valueOfHeaders(headers)),
    };
    const columns = this.layout.fields.map((field) => ({ field, cells: cells[field.name]! }));
    this.#decoded = { key: [], value: [] };
    const offsets = messages.map(({ offset }) => Number(offset));
    const firstRow = this.#rowsGiven + 1;
    this.#rowsGiven += messages.length;
    // A place is a double, and a rounded offset would point at another message.
    return Number.isSafeInteger(offsets.at(-1))
      ? sourceBatch(columns, { file: nameOf(from), unit: 'offset', numbers: offsets })
      : sourceBatch(columns, { numbers: offsets.map((_, index) => firstRow + index) });
  }

  #faultOf(message: Message, part: Part, from: TopicPartition): FaucetError | undefined {
    const { type } = this.options[`${part}_format`];
    const bytes = message[part];
    if (bytes === null || type === 'bytes') return undefined;
    const decoded = this.layout.decoders.get(part)?.decode(bytes);
    if (decoded !== undefined && decoded.problem === undefined) {
      this.#decoded[part][this.#messages.length] = decoded.value;
      return undefined;
    }
    const problem =
      decoded?.problem ?? (isUtf8(bytes) ? type === 'json' && jsonProblem(bytes) : 'it is not UTF-8');
    if (!problem) return undefined;
    const advice =
      bytes[0] === 0 && decoded === undefined
        ? `It starts as a schema registry's messages do. If it is Avro, set ${part}_format to confluent_avro.`
        : `Read it with another ${part}_format, such as {type: bytes}.`;
    return new FaucetError('BAD_INPUT', `${nameOf(from)} offset ${message.offset}, ${part}: ${problem}`, {
      hint: `${advice} To go past such messages, add a dlq or set on_decode_error: skip.`,
    });
  }

  #cells(messages: readonly Message[], part: Part): Cells {
    const { type } = this.options[`${part}_format`];
    const parts = messages.map((message) => message[part]);
    // A message that was refused may have left its key in the row of the next.
    if (type === 'confluent_avro')
      return new DecodedCells(parts.map((each, row) => (each === null ? null : this.#decoded[part][row]!)));
    const encoding = type === 'bytes' ? 'base64' : 'utf8';
    if (type !== 'json') return new DecodedCells(parts.map((each) => each?.toString(encoding) ?? null));
    const out = this.#json;
    const bounds = new Int32Array(2 * parts.length);
    parts.forEach((given, row) => {
      const part = given ?? NULL;
      let end = part.length;
      // It is valid JSON, so any control character here is white space.
      while (part[end - 1]! <= 0x20) end--;
      bounds[2 * row] = out.length + readerOf(part).offset;
      bounds[2 * row + 1] = out.length + end;
      out.reserve(part.length);
      out.bytes.set(part, out.length);
      out.length += part.length;
    });
    return new RawCells(new Chunk([out.drain()]), bounds, JSON_ENCODING);
  }
}

/** At the start of the value. */
function readerOf(json: Buffer): JsonReader {
  const hasBom = json[0] === BOM >> 16 && json.length >= 3 && json.readUIntBE(0, 3) === BOM;
  const reader = new JsonReader(json, hasBom ? 3 : 0, json.length);
  reader.peek();
  return reader;
}

function jsonProblem(json: Buffer): string | undefined {
  const reader = readerOf(json);
  try {
    reader.skipValue();
    reader.expectEnd();
    return undefined;
  } catch (thrown) {
    if (thrown instanceof JsonSyntaxError) return thrown.message;
    throw thrown;
  }
}
