import { FaucetError, fitsInMemory, MemoryLimitError } from '@faucet/core';
import type { FileMetaData } from 'hyparquet';
import { parquetMetadata } from 'hyparquet/src/metadata.js';
import { badFile, damaged } from '../../../bytes/file-errors.ts';
import { asBuffer } from '../../../compression/codec.ts';
import type { RangeInput } from '../../../location.ts';

const MAGIC = 'PAR1';
const ENCRYPTED_MAGIC = 'PARE';
/** The footer's length, then the magic. */
const ENDING_BYTES = 8;
/** Enough for most footers in one read. */
const TAIL_BYTES = 64 * 1024;
/** The memory that a byte of a footer takes once it is parsed. */
const FOOTER_GROWTH = 16;

export async function readFooter(input: RangeInput): Promise<FileMetaData> {
  const { name, size } = input;
  if (size === 0) throw badFile(name, 'it is empty', 'Even a Parquet file with no rows has a footer.');
  const tail = asBuffer(await input.read(Math.max(0, size - TAIL_BYTES), size));
  if (size < MAGIC.length + ENDING_BYTES || tail.toString('latin1', tail.length - MAGIC.length) !== MAGIC)
    throw whatItIs(name, asBuffer(await input.read(0, Math.min(size, MAGIC.length))));
  const length = tail.readUInt32LE(tail.length - ENDING_BYTES) + ENDING_BYTES;
  if (length > size) throw damaged(name, 'its footer', 'It claims to be longer than the file.');
  if (!fitsInMemory(FOOTER_GROWTH * length))
    throw new MemoryLimitError(`cannot read ${name}: its footer`, 'Write it again with fewer row groups.');
  const footer = length <= tail.length ? tail : await input.read(size - length, size);
  try {
    return parquetMetadata(footer, { geoparquet: false });
  } catch (thrown) {
    throw damaged(name, 'its footer', thrown);
  }
}

function whatItIs(name: string, head: Buffer): FaucetError {
  const start = head.toString('latin1');
  if (start === ENCRYPTED_MAGIC)
    return new FaucetError('NOT_SUPPORTED', `cannot read ${name}: encrypted Parquet is not supported`);
  if (MAGIC.startsWith(start)) {
    const hint = 'If it is still being written or copied, wait for that. Otherwise fetch it again.';
    return badFile(name, 'it is cut short: it starts as Parquet, but does not end with a footer', hint);
  }
  if (start.startsWith('\x1f\x8b'))
    return badFile(name, 'it is gzip, not Parquet', 'Unpack it first: Parquet compresses its own pages.');
  return badFile(
    name,
    'it is not a Parquet file',
    'For text, use the csv, jsonl or json source, or in S3 another file_format.',
  );
}
