import { crc32 } from 'node:zlib';
import { ByteWriter } from '@faucet/core';
import type { ColumnMetaData } from 'hyparquet';
import { ByteWriter as ThriftWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { writeRleBitPackedHybrid } from 'hyparquet-writer/src/encoding.js';
import type { PageCodec } from '../codecs.ts';
import { countDefined } from '../levels.ts';
import { Bounds, type FoundBounds } from './bounds.ts';
import type { Layout } from './elements.ts';

const FIRST_CAPACITY = 256;
/** Up to this, a loop is quicker than a call. */
const SHORT_RUN = 64;

/** Each page is put together here in turn. New buffers would pile up until a collection. */
const body = new ThriftWriter();

/** A leaf's place in the schema, with the levels of an entry that has a value. */
export interface LeafPlace {
  readonly path: readonly string[];
  readonly definition: number;
  readonly repetition: number;
}

export interface FinishedChunk {
  readonly pages: readonly Uint8Array[];
  readonly meta: Omit<ColumnMetaData, 'data_page_offset'>;
}

interface Totals {
  entries: number;
  nulls: number;
  plainBytes: number;
  storedBytes: number;
}

/** Some of a chunk's pages, as plain data that a worker thread can give back. */
export interface ChunkPart {
  readonly pages: readonly Uint8Array[];
  readonly totals: Readonly<Totals>;
  readonly bounds: FoundBounds;
}

/** One leaf column of the row group being made: compressed pages, and the open one, which can be cut back. */
export class LeafChunk {
  readonly values: ByteWriter = new ByteWriter(FIRST_CAPACITY);
  readonly #definitions = new ByteWriter(FIRST_CAPACITY);
  readonly #repetitions = new ByteWriter(FIRST_CAPACITY);
  #pages: Uint8Array[] = [];
  #bounds: Bounds;
  #totals: Totals = { entries: 0, nulls: 0, plainBytes: 0, storedBytes: 0 };

  constructor(
    readonly place: LeafPlace,
    private readonly layout: Layout,
  ) {
    this.#bounds = new Bounds(layout);
  }

  get openBytes(): number {
    return this.values.length + this.#definitions.length + this.#repetitions.length;
  }

  get plainBytes(): number {
    return this.#totals.plainBytes + this.openBytes;
  }

  /** The open page counts as if it would not compress. */
  get storedBytes(): number {
    return this.#totals.storedBytes + this.openBytes;
  }

  addEntry(definition: number, repetition: number): void {
    this.#definitions.byte(definition);
    if (this.place.repetition > 0) this.#repetitions.byte(repetition);
  }

  /** Adds entries that have a value, to a column that is not nested. */
  addPresent(count: number): void {
    const levels = this.#definitions;
    levels.reserve(count);
    const { bytes, length } = levels;
    if (count > SHORT_RUN) bytes.fill(this.place.definition, length, length + count);
    else for (let at = length; at < length + count; at++) bytes[at] = this.place.definition;
    levels.length += count;
  }

  /** Gives what takes back all that is added from now on, until the page is closed. */
  mark(): () => void {
    const [valueBytes, entries] = [this.values.length, this.#definitions.length];
    return () => {
      this.values.length = valueBytes;
      this.#definitions.length = entries;
      if (this.place.repetition > 0) this.#repetitions.length = entries;
    };
  }

  closePage(codec: PageCodec): void {
    const [values, definitions] = [this.values.drain(), this.#definitions.drain()];
    if (definitions.length === 0) return;
    this.#bounds.add(values);
    [body.offset, body.index] = [0, 0];
    if (this.place.repetition > 0) addLevels(this.#repetitions.drain(), this.place.repetition);
    addLevels(definitions, this.place.definition);
    body.appendBytes(this.layout.type === 'BOOLEAN' ? packedBits(values) : values);
    const stored = codec.compress(body.getBytes());
    const header = new ThriftWriter(64);
    writePageHeader(header, {
      type: 'DATA_PAGE',
      uncompressed_page_size: body.offset,
      compressed_page_size: stored.length,
      crc: crc32(stored) | 0,
      data_page_header: {
        num_values: definitions.length,
        encoding: 'PLAIN',
        definition_level_encoding: 'RLE',
        repetition_level_encoding: 'RLE',
      },
    });
    // A copy, since a codec's result may be a view of a much larger buffer.
    this.#pages.push(Buffer.concat([header.getBytes(), stored]));
    const totals = this.#totals;
    totals.entries += definitions.length;
    totals.nulls += definitions.length - countDefined(definitions, this.place.definition);
    totals.plainBytes += header.offset + body.offset;
    totals.storedBytes += header.offset + stored.length;
  }

  /** Gives up all that it has. */
  takePart(codec: PageCodec): ChunkPart {
    this.closePage(codec);
    const part = { pages: this.#pages, totals: this.#totals, bounds: this.#bounds.found };
    this.#pages = [];
    this.#bounds = new Bounds(this.layout);
    this.#totals = { entries: 0, nulls: 0, plainBytes: 0, storedBytes: 0 };
    return part;
  }

  addPart({ pages, totals, bounds }: ChunkPart, codec: PageCodec): void {
    this.closePage(codec);
    this.#pages.push(...pages);
    this.#bounds.merge(bounds);
    for (const key of Object.keys(totals) as (keyof Totals)[]) this.#totals[key] += totals[key];
  }

  /** Ends the chunk, and starts the next. */
  finish(codec: PageCodec): FinishedChunk {
    const bounds = this.#bounds;
    const { pages, totals } = this.takePart(codec);
    const { entries, nulls, plainBytes, storedBytes } = totals;
    return {
      pages,
      meta: {
        type: this.layout.type!,
        encodings: ['PLAIN', 'RLE'],
        path_in_schema: [...this.place.path],
        codec: codec.name,
        num_values: BigInt(entries),
        total_uncompressed_size: BigInt(plainBytes),
        total_compressed_size: BigInt(storedBytes),
        statistics: { ...bounds.statistics, null_count: BigInt(nulls) },
      },
    };
  }
}

function addLevels(levels: Uint8Array, highest: number): void {
  const at = body.offset;
  body.appendUint32(0);
  const length = writeRleBitPackedHybrid(body, levels, 32 - Math.clz32(highest));
  body.view.setUint32(at, length, true);
}

function packedBits(flags: Uint8Array): Uint8Array {
  const packed = new Uint8Array(Math.ceil(flags.length / 8));
  for (let at = 0; at < flags.length; at++) packed[at >> 3]! |= flags[at]! << (at & 7);
  return packed;
}
