import { crc32 } from 'node:zlib';
import { FaucetError, fitsInMemory, LIMITS, MemoryLimitError, quoted, type Value } from '@faucet/core';
import type { ColumnMetaData, SchemaTree } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import type { ColumnDecoder, DataReader, PageHeader } from 'hyparquet/src/types.js';
import { asBuffer, stretchOf } from '../../../compression/codec.ts';
import type { Decompress } from '../codecs.ts';
import { countDefined } from '../levels.ts';
import type { LeafValues, Reading } from './leaf-values.ts';
import { ByteValues, decodeData, decodeDictionary, readerOf, type StoredValues } from './pages.ts';

/** A larger dictionary is mostly values that come once, which are not worth keeping converted. */
const MOST_CACHED_VALUES = 4096;
/** An entry's two levels, and its index, offset or number. */
const ENTRY_BYTES = 10;
/** The library makes a view of each value in these encodings. */
const VIEW_BYTES = 112;
const SMALLER_PAGES = 'Write the file again with smaller pages or row groups.';

/** Entries that follow each other in one page. */
export interface Stretch {
  readonly length: number;
  /** How many of them have a value. */
  readonly count: number;
  /** By entry, 0 for a null. Undefined if the page has none. */
  readonly definitions: Uint8Array | undefined;
  /** The values are those at `indexes` if this is a dictionary, and else those from `first` on. */
  readonly stored: StoredValues;
  readonly first: number;
  readonly indexes: Uint32Array | undefined;
}

/** Steps through the entries of one leaf column, with one page decoded at a time. */
export class LeafCursor {
  entriesInChunk = 0;
  #chunk: DataReader = readerOf(new Uint8Array());
  #decoder!: ColumnDecoder;
  #entriesAfterPage = 0;
  #dictionary: StoredValues = [];
  #converted: (Value | undefined)[] = [];

  #definitions: Uint8Array = new Uint8Array();
  #repetitions: ArrayLike<number> = [];
  #stored: StoredValues = [];
  #isIndexed = false;
  #hasNulls = false;
  #entryCount = 0;
  #entry = 0;
  #value = 0;
  /** Each data page is expanded here in turn. New buffers would each last until a full collection. */
  #pageRoom = Buffer.alloc(0);
  #allocate: ((size: number) => Buffer) | undefined;

  constructor(
    /** From the root down to the leaf. */
    readonly schemaPath: SchemaTree[],
    readonly values: LeafValues,
    private readonly reading: Reading,
  ) {}

  /** Starts on the column's chunk of a row group. */
  start(bytes: Uint8Array, { codec, num_values }: ColumnMetaData, decompress: Decompress): void {
    const { schemaPath } = this;
    const { element, path } = schemaPath.at(-1)!;
    const compressors = {
      [codec]: (packed: Uint8Array, size: number) => decompress(packed, size, this.#allocate),
    };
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
    this.entriesInChunk = Number(num_values);
    this.#entriesAfterPage = this.entriesInChunk;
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
    const index = this.#value++;
    return this.#isIndexed
      ? this.#lookUp((this.#stored as ArrayLike<number>)[index]!)
      : this.convert(this.#stored, index);
  }

  /** Takes up to this many entries of a column that is not nested, as far as the end of a page. */
  takeStretch(most: number): Stretch {
    if (this.#entry === this.#entryCount) this.#turnPage();
    const length = Math.min(most, this.#entryCount - this.#entry);
    const definitions = this.#hasNulls
      ? this.#definitions.subarray(this.#entry, this.#entry + length)
      : undefined;
    const count = definitions === undefined ? length : countDefined(definitions, 1);
    const first = this.#value;
    this.#entry += length;
    this.#value += count;
    if (count > 0) checkIndex(this.#stored, first + count - 1);
    if (!this.#isIndexed || count === 0)
      return { length, count, definitions, stored: this.#stored, first, indexes: undefined };
    const indexes = (this.#stored as Uint32Array).subarray(first, first + count);
    let greatest = 0;
    for (let at = 0; at < count; at++) if (indexes[at]! > greatest) greatest = indexes[at]!;
    checkIndex(this.#dictionary, greatest);
    return { length, count, definitions, stored: this.#dictionary, first: 0, indexes };
  }

  /** How long a value can be that takes up next to nothing in its page. */
  longestInDictionary(): number {
    if (this.#entry === this.#entryCount) this.#turnPage();
    const dictionary = this.#dictionary;
    let longest = 0;
    for (let index = 0; dictionary instanceof ByteValues && index < dictionary.length; index++)
      longest = Math.max(longest, dictionary.end(index) - dictionary.start(index));
    return longest;
  }

  convert(stored: StoredValues, index: number): Value {
    checkIndex(stored, index);
    const { convert } = this.values;
    if (stored instanceof ByteValues)
      return convert(stored.bytes as never, stored.start(index), stored.end(index));
    const one = stored[index];
    return one instanceof Uint8Array
      ? convert(asBuffer(one) as never, 0, one.length)
      : convert(one as never, 0, 0);
  }

  #lookUp(index: number): Value {
    const known = this.#converted[index];
    if (known !== undefined) return known;
    const value = this.convert(this.#dictionary, index);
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
      checkPageSize(header, this.#decoder, this.reading.file);
      if (header.type === 'DICTIONARY_PAGE') this.#loadDictionary(header, bytes);
      else if (header.type !== 'INDEX_PAGE') this.#loadData(header, bytes);
    } while (this.#entry === this.#entryCount);
  }

  #loadDictionary(header: PageHeader, bytes: Buffer): void {
    this.#allocate = undefined;
    this.#dictionary = decodeDictionary(header, bytes, this.#decoder);
    this.#converted = new Array(
      this.#dictionary.length > MOST_CACHED_VALUES ? 0 : this.#dictionary.length,
    ).fill(undefined);
  }

  #roomFor(size: number): Buffer {
    if (size > this.#pageRoom.length) this.#pageRoom = Buffer.allocUnsafeSlow(size + (size >> 3));
    return this.#pageRoom.subarray(0, size);
  }

  #loadData(header: PageHeader, bytes: Buffer): void {
    const { num_values, encoding } = (header.data_page_header ?? header.data_page_header_v2)!;
    if (!(num_values >= 0 && num_values <= this.#entriesAfterPage))
      throw new Error('A page has more values than its column.');
    this.#isIndexed = encoding.endsWith('_DICTIONARY');
    // The library, which reads the other encodings, would read a damaged page past its end.
    this.#allocate = this.#isIndexed || encoding === 'PLAIN' ? (size) => this.#roomFor(size) : undefined;
    const page = decodeData(header, bytes, this.#decoder);
    this.#definitions = page.definitionLevels;
    this.#repetitions = page.repetitionLevels;
    this.#stored = page.dataPage;
    this.#hasNulls = page.valueCount < num_values;
    this.#entriesAfterPage -= num_values;
    [this.#entryCount, this.#entry, this.#value] = [num_values, 0, 0];
  }
}

function checkIndex(stored: StoredValues, index: number): void {
  if (!(index >= 0 && index < stored.length))
    throw new Error('A value is missing from its page or dictionary.');
}

/** Refuses a page by its header, since a few bytes can expand to gigabytes. */
function checkPageSize(header: PageHeader, column: ColumnDecoder, file: string): void {
  const subject = (): string => `cannot read ${file}: a page of column ${quoted(column.pathInSchema[0]!)}`;
  if (header.uncompressed_page_size > LIMITS.parquetPageBytes) {
    const limit = `${LIMITS.parquetPageBytes / 2 ** 20} MiB`;
    throw new FaucetError('LIMIT_EXCEEDED', `${subject()} is over the limit of ${limit}`, {
      hint: SMALLER_PAGES,
    });
  }
  const page = header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header;
  const bytes = (page?.num_values ?? 0) * (page?.encoding?.endsWith('BYTE_ARRAY') ? VIEW_BYTES : ENTRY_BYTES);
  if (!fitsInMemory(bytes)) throw new MemoryLimitError(subject(), SMALLER_PAGES);
}
