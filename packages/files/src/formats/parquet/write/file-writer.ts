import { VERSION } from '@faucet/core';
import type { ColumnChunk, FileMetaData, RowGroup, SchemaElement } from 'hyparquet';
import { ByteWriter as ThriftWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { asBuffer } from '../../../compression/codec.ts';
import { PLACEHOLDER_KEY } from '../column-type.ts';
import type { FinishedGroup } from './row-group.ts';

const MAGIC = Buffer.from('PAR1');
/** Small pages are joined into writes of about this size. */
const WRITE_BYTES = 64 * 1024;
/** Of a text column's bounds in the footer. */
const BOUND_BYTES = 64;

function placeholderUnder(root: SchemaElement): Pick<FileMetaData, 'schema' | 'key_value_metadata'> {
  return {
    schema: [
      { ...root, num_children: 1 },
      { name: '_empty', type: 'BOOLEAN', repetition_type: 'OPTIONAL' },
    ],
    key_value_metadata: [{ key: PLACEHOLDER_KEY, value: '1' }],
  };
}

/** Lays row groups and a footer out as one file. */
export class FileWriter {
  rows = 0;
  bytes = MAGIC.length;
  readonly #groups: RowGroup[] = [];
  #waiting: Uint8Array[] = [MAGIC];
  #bytesSent = 0;

  constructor(private readonly send: (bytes: Buffer) => Promise<void>) {}

  async addGroup({ rows, chunks }: FinishedGroup): Promise<void> {
    const start = this.bytes;
    const columns: ColumnChunk[] = [];
    for (const { pages, meta } of chunks) {
      const offset = BigInt(this.bytes);
      columns.push({ file_offset: offset, meta_data: { ...meta, data_page_offset: offset } });
      for (const page of pages) await this.#put(page);
    }
    this.rows += rows;
    this.#groups.push({
      columns,
      num_rows: BigInt(rows),
      total_byte_size: chunks.reduce((sum, { meta }) => sum + meta.total_uncompressed_size, 0n),
      file_offset: BigInt(start),
      total_compressed_size: BigInt(this.bytes - start),
    });
  }

  async end(schema: SchemaElement[]): Promise<void> {
    const footer = new ThriftWriter();
    const metadata = {
      version: 1,
      created_by: `faucet version ${VERSION}`,
      ...(schema.length === 1 && this.rows === 0 ? placeholderUnder(schema[0]!) : { schema }),
      num_rows: BigInt(this.rows),
      row_groups: this.#groups,
      metadata_length: 0,
    };
    // The writer's types are those of an older hyparquet.
    writeMetadata(footer, metadata as Parameters<typeof writeMetadata>[1], BOUND_BYTES);
    footer.appendBytes(MAGIC);
    await this.#put(footer.getBytes(), 0);
  }

  async #put(bytes: Uint8Array, worthSending = WRITE_BYTES): Promise<void> {
    this.#waiting.push(bytes);
    this.bytes += bytes.length;
    if (this.bytes - this.#bytesSent < worthSending) return;
    const waiting = this.#waiting;
    [this.#waiting, this.#bytesSent] = [[], this.bytes];
    await this.send(waiting.length === 1 ? asBuffer(bytes) : Buffer.concat(waiting));
  }
}
