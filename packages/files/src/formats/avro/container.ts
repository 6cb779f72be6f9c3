// Avro's object container file: a header with the schema, then blocks of records that each end in the file's marker.

import { randomBytes } from 'node:crypto';
import { crc32, deflateRawSync, inflateRawSync } from 'node:zlib';
import { ByteWriter, FaucetError, LIMITS, quoted } from '@faucet/core';
import { badFile } from '../../bytes/file-errors.ts';
import { type Codec, loadCodec } from '../../compression/index.ts';
import { AvroInput, CutShort, writeBytes, writeFixed, writeLong, writeString } from './binary.ts';

const MAGIC = Buffer.from('Obj\x01');
const MARKER_BYTES = 16;
const SUM_BYTES = 4;
const MOST_BLOCK_BYTES = 4 * LIMITS.recordBytes;

export interface Block {
  readonly count: number;
  readonly bytes: Buffer;
}

/** Undefined for a codec that faucet lacks. */
export async function blockCodec(name: string): Promise<Codec | undefined> {
  if (name === 'null')
    return { compress: (bytes) => bytes as Buffer, decompress: (bytes) => bytes as Buffer };
  if (name === 'zstandard') return loadCodec('zstd');
  if (name === 'deflate')
    return {
      compress: (bytes) => deflateRawSync(bytes),
      decompress: (bytes, limit) => inflateRawSync(bytes, { maxOutputLength: limit }),
    };
  if (name !== 'snappy') return undefined;
  const snappy = await loadCodec('snappy');
  function sumOf(bytes: Uint8Array): Buffer {
    const sum = Buffer.alloc(SUM_BYTES);
    sum.writeUInt32BE(crc32(bytes));
    return sum;
  }
  return {
    compress: (bytes) => Buffer.concat([snappy.compress(bytes), sumOf(bytes)]),
    decompress(packed, limit) {
      const bytes = snappy.decompress(packed.subarray(0, -SUM_BYTES), limit);
      if (!sumOf(bytes).equals(packed.subarray(-SUM_BYTES))) throw new Error('Its checksum is wrong.');
      return bytes;
    },
  };
}

export class ContainerReader {
  #waiting: Buffer = Buffer.alloc(0);
  #marker: Buffer = Buffer.alloc(0);
  #codec: Codec | undefined;

  constructor(
    private readonly name: string,
    private readonly chunks: AsyncIterator<Buffer>,
  ) {}

  /** The file's metadata. Call it first. */
  async header(): Promise<ReadonlyMap<string, string>> {
    const metadata = await this.#parse((input) => {
      if (!input.take(MAGIC.length).equals(MAGIC))
        throw badFile(this.name, 'it is not an Avro container file');
      const entries = new Map<string, string>();
      input.items(() => entries.set(input.take().toString(), input.take().toString()));
      this.#marker = input.take(MARKER_BYTES);
      return entries;
    });
    if (metadata === undefined)
      throw badFile(this.name, 'it is empty', 'Even an Avro file with no rows has a header.');
    const codec = metadata.get('avro.codec') ?? 'null';
    this.#codec = await blockCodec(codec);
    if (this.#codec !== undefined) return metadata;
    throw new FaucetError('NOT_SUPPORTED', `cannot read ${this.name}: its codec is ${quoted(codec)}`, {
      hint: 'Write it again with deflate, snappy or zstandard.',
    });
  }

  /** Undefined at the end of the file. */
  nextBlock(): Promise<Block | undefined> {
    return this.#parse((input) => {
      const [count, packed] = [Number(input.long()), input.take()];
      if (count < 0 || !input.take(MARKER_BYTES).equals(this.#marker))
        throw new Error('A block does not end in the marker.');
      return { count, bytes: this.#codec!.decompress(packed, MOST_BLOCK_BYTES) };
    });
  }

  async #parse<Result>(parse: (input: AvroInput) => Result): Promise<Result | undefined> {
    for (;;) {
      const input = new AvroInput(this.#waiting);
      try {
        const result = parse(input);
        this.#waiting = this.#waiting.subarray(input.offset);
        return result;
      } catch (thrown) {
        if (!(thrown instanceof CutShort)) throw thrown;
        if (await this.#fetch()) continue;
        if (this.#waiting.length === 0) return undefined;
        throw thrown;
      }
    }
  }

  /** Doubles what is waiting, which keeps the parsing of a large block linear. False if nothing is left. */
  async #fetch(): Promise<boolean> {
    if (this.#waiting.length > MOST_BLOCK_BYTES)
      throw new Error(`A block claims more than ${MOST_BLOCK_BYTES} bytes.`);
    const parts = [this.#waiting];
    let added = 0;
    while (added <= this.#waiting.length) {
      const { done, value } = await this.chunks.next();
      if (done) break;
      parts.push(value);
      added += value.length;
    }
    this.#waiting = Buffer.concat(parts);
    return added > 0;
  }
}

export class ContainerWriter {
  readonly #marker = randomBytes(MARKER_BYTES);

  constructor(
    private readonly codecName: string,
    private readonly codec: Codec,
  ) {}

  header(schema: string, more: readonly (readonly [string, string])[] = []): Buffer {
    const out = new ByteWriter();
    writeFixed(out, MAGIC);
    writeLong(out, 2 + more.length);
    for (const text of ['avro.schema', schema, 'avro.codec', this.codecName, ...more.flat()])
      writeString(out, text);
    writeLong(out, 0);
    writeFixed(out, this.#marker);
    return out.drain();
  }

  block(out: ByteWriter, { count, bytes }: Block): void {
    writeLong(out, count);
    writeBytes(out, this.codec.compress(bytes));
    writeFixed(out, this.#marker);
  }
}
