import { decompressPage, readDataPage } from 'hyparquet/src/datapage.js';
import { readPlain } from 'hyparquet/src/plain.js';
import { getMaxDefinitionLevel, getMaxRepetitionLevel } from 'hyparquet/src/schema.js';
import type { ColumnDecoder, DataPageHeader, DataReader, Encoding, PageHeader } from 'hyparquet/src/types.js';
import { asBuffer, stretchOf } from '../../../compression/codec.ts';
import { countDefined } from '../levels.ts';
import { unpackBits, unpackRuns } from './runs.ts';

export const LENGTH_BYTES = 4;
const PLAIN_BITS = { BOOLEAN: 1, INT32: 32, FLOAT: 32, INT64: 64, DOUBLE: 64, INT96: 96 };

/** Byte values left where they are in their page. The library's view of each would take ten times the memory. */
export class ByteValues {
  /** Where each value starts, and where the one after the last would. */
  readonly #starts: Uint32Array;
  readonly words: DataView;

  constructor(
    readonly bytes: Buffer,
    readonly length: number,
    private readonly fixedLength: number | undefined,
  ) {
    if (length > bytes.length) throw new Error('A page is too short for its values.');
    this.#starts = new Uint32Array(fixedLength === undefined ? length + 1 : 0);
    this.words = readerOf(bytes).view;
    let at = LENGTH_BYTES;
    for (let index = 0; index < this.#starts.length; index++) {
      this.#starts[index] = at;
      if (index === length) break;
      if (at > bytes.length) throw new Error('A page is too short for its values.');
      at += this.words.getUint32(at - LENGTH_BYTES, true) + LENGTH_BYTES;
    }
    const end = fixedLength === undefined ? at - LENGTH_BYTES : length * fixedLength;
    if (end > bytes.length) throw new Error('A page is too short for its values.');
  }

  start(index: number): number {
    return this.fixedLength === undefined ? this.#starts[index]! : index * this.fixedLength;
  }

  end(index: number): number {
    return this.start(index + 1) - (this.fixedLength === undefined ? LENGTH_BYTES : 0);
  }
}

export type StoredValues = ArrayLike<unknown> | ByteValues;

export interface DataPage {
  readonly definitionLevels: Uint8Array;
  readonly repetitionLevels: ArrayLike<number>;
  readonly valueCount: number;
  /** Those that are not null, or their places in the dictionary. */
  readonly dataPage: StoredValues;
}

export function readerOf(bytes: Uint8Array): DataReader {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
}

function expanded(bytes: Uint8Array, size: number, { codec, compressors }: ColumnDecoder): Uint8Array {
  return size === 0 ? new Uint8Array() : decompressPage(bytes, size, codec, compressors);
}

function plainValues(bytes: Buffer, count: number, { type, element }: ColumnDecoder): StoredValues {
  if (type === 'BYTE_ARRAY') return new ByteValues(bytes, count, undefined);
  if (type === 'FIXED_LEN_BYTE_ARRAY') return new ByteValues(bytes, count, element.type_length);
  if (count * PLAIN_BITS[type] > 8 * bytes.length) throw new Error('A page is too short for its values.');
  if (type !== 'BOOLEAN') return readPlain(readerOf(bytes), type, count, undefined);
  const flags = new Uint8Array(count);
  unpackBits(bytes, 0, 1, flags, 0, count);
  return flags;
}

export function decodeDictionary(
  header: PageHeader,
  stored: Uint8Array,
  column: ColumnDecoder,
): StoredValues {
  const bytes = expanded(stored, header.uncompressed_page_size, column);
  return plainValues(asBuffer(bytes), header.dictionary_page_header!.num_values, column);
}

export function decodeData(header: PageHeader, stored: Uint8Array, column: ColumnDecoder): DataPage {
  const { data_page_header: v1, data_page_header_v2: v2, uncompressed_page_size: size } = header;
  const { encoding, num_values } = (v1 ?? v2)!;
  // The second version compresses only what follows the levels, and gives their lengths in its header.
  let rest = asBuffer(v1 ? expanded(stored, size, column) : stored);
  const take = (given: number | undefined): Buffer => {
    const start = given === undefined ? LENGTH_BYTES : 0;
    const taken = stretchOf(rest, start, given ?? rest.readUInt32LE());
    rest = rest.subarray(start + taken.length);
    return taken;
  };
  const takeLevels = (highest: number, length: number | undefined): Uint8Array => {
    const bytes = take(highest === 0 ? (length ?? 0) : length);
    return unpackRuns(bytes, 32 - Math.clz32(highest), new Uint8Array(highest === 0 ? 0 : num_values));
  };
  const defined = getMaxDefinitionLevel(column.schemaPath);
  const repetitionLevels = takeLevels(
    getMaxRepetitionLevel(column.schemaPath),
    v2?.repetition_levels_byte_length,
  );
  const definitionLevels = takeLevels(defined, v2?.definition_levels_byte_length);
  const valueCount = defined === 0 ? num_values : countDefined(definitionLevels, defined);
  const levelBytes = stored.length - rest.length;
  const values = v2?.is_compressed ? asBuffer(expanded(rest, size - levelBytes, column)) : rest;
  return {
    definitionLevels,
    repetitionLevels,
    valueCount,
    dataPage: decodeValues(values, valueCount, encoding, column),
  };
}

function decodeValues(bytes: Buffer, count: number, encoding: Encoding, column: ColumnDecoder): StoredValues {
  if (count === 0) return [];
  if (encoding.endsWith('_DICTIONARY'))
    return unpackRuns(bytes.subarray(1), bytes.readUInt8(), new Uint32Array(count));
  if (encoding === 'RLE') return unpackRuns(bytes.subarray(LENGTH_BYTES), 1, new Uint8Array(count));
  if (encoding === 'PLAIN') return plainValues(bytes, count, column);
  // With no path, it reads no levels.
  const header = { num_values: count, encoding } as DataPageHeader;
  return readDataPage(bytes, header, { ...column, schemaPath: [] }).dataPage;
}
