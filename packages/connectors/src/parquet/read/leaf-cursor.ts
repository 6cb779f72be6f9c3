import { crc32 } from 'node:zlib';
import type { Value } from '@faucet/core';
import type { ColumnMetaData, SchemaTree } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { decompressPage, readDataPage, readDataPageV2 } from 'hyparquet/src/datapage.js';
import { readPlain } from 'hyparquet/src/plain.js';
import type { ColumnDecoder, DataReader, PageHeader } from 'hyparquet/src/types.js';
import { stretchOf } from '../../codecs/codec.ts';
import type { Decompress } from '../codecs.ts';
import type { LeafValues, Reading } from './leaf-values.ts';

/** A larger dictionary is mostly values that come once, which are not worth keeping converted. */
const MOST_CACHED_VALUES = 16 * 1024;

/** Steps through the entries of one leaf column, with one page decoded at a time. */
export class LeafCursor {
  #chunk: DataReader = readerOf(new Uint8Array());
  #decoder!: ColumnDecoder;
  #entriesAfterPage = 0;
  #dictionary: ArrayLike<unknown> = [];
  #converted: (Value | undefined)[] = [];

  #definitions: ArrayLike<number> = [];
  #repetitions: ArrayLike<number> = [];
  #stored: ArrayLike<unknown> = [];
  #isIndexed = false;
  #entryCount = 0;
  #entry = 0;
  #value = 0;

  constructor(
    /** From the root down to the leaf. */
    readonly schemaPath: SchemaTree[],
    private readonly values: LeafValues,
    private readonly reading: Reading,
  ) {}

  /** Starts on the column's chunk of a row group. */
  start(bytes: Uint8Array, { codec, num_values }: ColumnMetaData, decompress: Decompress): void {
    const { schemaPath } = this;
    const { element, path } = schemaPath.at(-1)!;
    const compressors = { [codec]: decompress };
    const parsers = DEFAULT_PARSERS;
    this.#decoder = {
      pathInSchema: path,
      type: element.type!,
      element,
      schemaPath,
      codec,
      parsers,
      compressors,
    };
    this.#chunk = readerOf(bytes);
    this.#entriesAfterPage = Number(num_values);
  }

  /** Lets go of the chunk, which must be used up. */
  finish(): void {
    if (this.#entry < this.#entryCount || this.#entriesAfterPage !== 0)
      throw new Error('The column has more values than its row group has rows.');
    this.#chunk = readerOf(new Uint8Array());
    [this.#dictionary, this.#converted, this.#stored] = [[], [], []];
  }

  /** How many of the optional and repeated levels above the next entry are there. */
  get definition(): number {
    if (this.#entry === this.#entryCount) this.#turnPage();
    return this.#definitions[this.#entry]!;
  }

  /** The depth of the list that the next entry goes on with; 0 for a new row. */
  get repetition(): number {
    if (this.#entry === this.#entryCount) {
      if (this.#entriesAfterPage === 0) return 0;
      this.#turnPage();
    }
    return this.#repetitions[this.#entry]!;
  }

  /** Passes an entry that has no value. */
  skip(): void {
    if (this.#entry === this.#entryCount) this.#turnPage();
    this.#entry++;
  }

  take(): Value {
    this.skip();
    const stored = this.#stored[this.#value++];
    return this.#isIndexed ? this.#lookUp(stored as number) : this.#convert(stored);
  }

  #convert(stored: unknown): Value {
    if (stored === undefined) throw new Error('A value is missing from its page or dictionary.');
    return this.values.convert(stored as never);
  }

  #lookUp(index: number): Value {
    const known = this.#converted[index];
    if (known !== undefined) return known;
    const value = this.#convert(this.#dictionary[index]);
    if (index < this.#converted.length && this.reading.problem === undefined) this.#converted[index] = value;
    return value;
  }

  #turnPage(): void {
    do {
      if (this.#entriesAfterPage <= 0)
        throw new Error('The column has fewer values than its row group needs.');
      const header = parquetHeader(this.#chunk);
      const { view, offset } = this.#chunk;
      const chunk = Buffer.from(view.buffer, view.byteOffset, view.byteLength);
      const bytes = stretchOf(chunk, offset, header.compressed_page_size >>> 0);
      this.#chunk.offset += bytes.length;
      if (header.crc !== undefined && crc32(bytes) !== header.crc >>> 0)
        throw new Error('A page does not match its checksum.');
      if (header.type === 'DICTIONARY_PAGE') this.#loadDictionary(header, bytes);
      else if (header.type !== 'INDEX_PAGE') this.#loadData(header, bytes);
    } while (this.#entry === this.#entryCount);
  }

  #expand({ uncompressed_page_size }: PageHeader, bytes: Buffer): Uint8Array {
    return decompressPage(bytes, uncompressed_page_size, this.#decoder.codec, this.#decoder.compressors);
  }

  #loadDictionary(header: PageHeader, bytes: Buffer): void {
    const { type, element } = this.#decoder;
    const count = header.dictionary_page_header!.num_values;
    this.#dictionary = readPlain(readerOf(this.#expand(header, bytes)), type, count, element.type_length);
    this.#converted = new Array(Math.min(count, MOST_CACHED_VALUES)).fill(undefined);
  }

  #loadData(header: PageHeader, bytes: Buffer): void {
    const { num_values, encoding } = (header.data_page_header ?? header.data_page_header_v2)!;
    if (!(num_values >= 0 && num_values <= this.#entriesAfterPage))
      throw new Error('A page has more values than its column.');
    const page = header.data_page_header
      ? readDataPage(this.#expand(header, bytes), header.data_page_header, this.#decoder)
      : readDataPageV2(bytes, header, this.#decoder);
    this.#definitions = page.definitionLevels;
    this.#repetitions = page.repetitionLevels;
    this.#stored = page.dataPage;
    this.#isIndexed = encoding.endsWith('_DICTIONARY');
    this.#entriesAfterPage -= num_values;
    [this.#entryCount, this.#entry, this.#value] = [num_values, 0, 0];
  }
}

function readerOf(bytes: Uint8Array): DataReader {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
}
