import {
  Ascii,
  type Batch,
  ByteWriter,
  type Cell,
  type FaucetError,
  findColumn,
  isMap,
  jsonPathValue,
  Numeral,
  parseJsonPath,
  recordAt,
  rowError,
  stringifyJson,
  textOf,
  type Value,
} from '@faucet/core';
import { JSON_LINES } from '@faucet/files/formats/json/encoder.ts';
import { topicFaults } from '@faucet/net/kafka/index.ts';
import type { Encoders } from './avro/codecs.ts';
import type { Part } from './avro/options.ts';
import { type Header, type MessageBody, NO_HEADERS } from './batch-format.ts';
import { bytesOfBase64, headersOfValue } from './headers.ts';
import type { Format } from './options.ts';
import type { SinkOptions } from './sink.ts';

export interface Outgoing extends MessageBody {
  readonly topic: string;
  /** Set if the record chose it. */
  readonly partition: number | undefined;
  readonly row: number;
}

/** A row that `on_key_error` skips. */
interface Skipped {
  readonly row: number;
  fault(): FaucetError;
}

const OPTIONAL_PATHS = ['key_path', 'partition_path', 'headers_path'] as const;
type PathKey = (typeof OPTIONAL_PATHS)[number];

const KEY_HINT = 'To leave such records out, or to send them without, set on_key_error.';
const HEADERS_HINT =
  'Check the path. To send such records with no headers, give them null there, or set on_key_error.';

/** What the JSONPath of one option finds in each row of a batch. */
class Place {
  readonly at: (row: number) => Cell;

  constructor(
    private readonly batch: Batch,
    private readonly option: string,
    private readonly text: string,
  ) {
    const path = parseJsonPath(text)!;
    const [first, ...rest] = path;
    const cells = first?.kind === 'key' ? findColumn(batch, first.key)?.cells : undefined;
    this.at =
      first?.kind === 'key'
        ? (row) => jsonPathValue(cells?.at(row), rest)
        : (row) => jsonPathValue(recordAt(batch, row), path);
  }

  get isAbsent(): boolean {
    for (let row = 0; row < this.batch.rowCount; row++) if (this.at(row) !== undefined) return false;
    return true;
  }

  fault(row: number, problem: string, more: { value?: Value; hint?: string } = {}): FaucetError {
    const { places } = this.batch;
    return rowError('VALUE_REJECTED', {
      places,
      row,
      problem: `${this.option} ${this.text} ${problem}`,
      ...more,
    });
  }

  bytes(row: number, value: Value, { type }: Format): Buffer {
    if (type === 'json') return Buffer.from(stringifyJson(value));
    const text = textOf(value);
    const bytes = type === 'bytes' ? bytesOfBase64(value) : text.isWellFormed() && Buffer.from(text);
    if (bytes) return bytes;
    throw this.fault(
      row,
      type === 'bytes' ? 'is not base64' : 'has half a surrogate pair, which UTF-8 cannot hold',
      { value },
    );
  }
}

/** Makes a message of each row, or throws for the first that cannot be one. They last until the next batch. */
export class RowMessages {
  readonly #out = new ByteWriter();
  /** The options whose path has led nowhere in every row so far. Unset before the first row. */
  #unmet: readonly PathKey[] | undefined;

  constructor(
    private readonly options: SinkOptions,
    private readonly encoders: Encoders,
  ) {}

  async of(batch: Batch): Promise<{ messages: Outgoing[]; skipped: Skipped[] }> {
    const { options, encoders } = this;
    const [value, key, partition, headers] = (
      ['value_path', 'key_path', 'partition_path', 'headers_path'] as const
    ).map((name) => (options[name] === undefined ? undefined : new Place(batch, name, options[name])));
    const topic =
      options.topic.type === 'fixed'
        ? options.topic.name
        : new Place(batch, 'the topic at', options.topic.path);
    const records = value === undefined && !encoders.has('value') ? this.#wholeRecords(batch) : undefined;
    const bytesOf = (
      part: Part,
      place: Place | undefined,
      row: number,
      cell: Value,
      name: string,
    ): Buffer => {
      const encoded =
        encoders.get(part)?.encode(name, cell) ?? place!.bytes(row, cell, options[`${part}_format`]);
      if (Buffer.isBuffer(encoded)) return encoded;
      throw rowError('VALUE_REJECTED', { places: batch.places, row, ...encoded });
    };
    const messages: Outgoing[] = [];
    const skipped: Skipped[] = [];
    for (let row = 0; row < batch.rowCount; row++) {
      const keyCell = key?.at(row) ?? null;
      const partitionCell = partition?.at(row) ?? null;
      const lacking = (keyCell === null && key) || (partitionCell === null && partition);
      if (lacking && options.on_key_error === 'fail')
        throw lacking.fault(row, 'is missing or null', { hint: KEY_HINT });
      if (lacking && options.on_key_error === 'skip') {
        skipped.push({ row, fault: () => lacking.fault(row, 'is missing or null') });
        continue;
      }
      const name = typeof topic === 'string' ? topic : topicAt(topic, row);
      for (const encoder of encoders.values()) {
        const asking = encoder.prepare(name);
        if (asking !== undefined) await asking;
      }
      const valueCell = records ? null : value ? valueAt(value, row) : recordAt(batch, row);
      messages.push({
        row,
        topic: name,
        partition: partitionCell === null ? undefined : partitionOf(partition!, row, partitionCell),
        key: keyCell === null ? null : bytesOf('key', key, row, keyCell, name),
        value: records?.[row] ?? (valueCell === null ? null : bytesOf('value', value, row, valueCell, name)),
        headers: headers === undefined ? NO_HEADERS : headersAt(headers, row, options),
      });
    }
    if (batch.rowCount > 0) {
      const places = { key_path: key, partition_path: partition, headers_path: headers };
      this.#unmet = (this.#unmet ?? OPTIONAL_PATHS).filter((name) => places[name]?.isAbsent);
    }
    return { messages, skipped };
  }

  /** A record may lack these, so a slip in one shows only in that all do. */
  get unmetPaths(): readonly PathKey[] {
    return this.#unmet ?? [];
  }

  #wholeRecords(batch: Batch): Buffer[] {
    JSON_LINES.encode(batch, this.#out);
    const lines = this.#out.drain();
    const records: Buffer[] = [];
    for (let start = 0; start < lines.length; ) {
      const end = lines.indexOf(Ascii.LineFeed, start);
      records.push(lines.subarray(start, end));
      start = end + 1;
    }
    return records;
  }
}

function valueAt(place: Place, row: number): Value {
  const value = place.at(row);
  // Taken for null, a slip in the path would delete every key of a compacted topic.
  if (value === undefined) throw place.fault(row, 'is missing');
  return value;
}

function topicAt(place: Place, row: number): string {
  const value = place.at(row) ?? null;
  if (typeof value === 'string' && topicFaults([], value).length === 0) return value;
  throw place.fault(row, 'is not a name that Kafka allows', { value });
}

function partitionOf(place: Place, row: number, value: Value): number {
  const text = value instanceof Numeral ? value.text : value;
  if (typeof text === 'string' && /^\d{1,9}$/.test(text)) return Number(text);
  throw place.fault(row, "is not a partition's number", { value });
}

function headersAt(place: Place, row: number, { on_key_error }: SinkOptions): readonly Header[] {
  const value = place.at(row);
  // Taken for none, a slip in the path would drop every header.
  if (value === undefined && on_key_error === 'fail')
    throw place.fault(row, 'is missing', { hint: HEADERS_HINT });
  if (value === undefined || value === null) return NO_HEADERS;
  if (isMap(value)) return headersOfValue(value);
  throw place.fault(row, 'is not an object', { value });
}
