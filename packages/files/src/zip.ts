import { pipeline, type Readable } from 'node:stream';
import { crc32, createInflateRaw } from 'node:zlib';
import { FaucetError } from '@faucet/core';
import yauzl from 'yauzl';
import { badFile, damaged } from './bytes/file-errors.ts';
import type { RangeInput } from './location.ts';
import { streamOf } from './temp-file.ts';

const STORED = 0;
const DEFLATED = 8;
const PIECE_BYTES = 256 * 1024;

export interface ZipEntry {
  readonly path: string;
  /** Once it is unpacked. */
  readonly size: number;
  /** Fails at the end if the bytes do not match their checksum. */
  read(): AsyncGenerator<Buffer>;
}

class RangeReader extends yauzl.RandomAccessReader {
  constructor(private readonly input: RangeInput) {
    super();
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return streamOf(this.input, start, Math.min(end, this.input.size));
  }
}

/** The files in a zip. Nothing is unpacked to disk, so their paths are only names. */
export async function zipEntries(input: RangeInput): Promise<ZipEntry[]> {
  try {
    const options = { lazyEntries: true, autoClose: false };
    const zip = await yauzl.fromRandomAccessReaderPromise(new RangeReader(input), input.size, options);
    const entries: ZipEntry[] = [];
    for await (const entry of zip.eachEntry()) {
      const { fileName: path, uncompressedSize: size } = entry;
      if (!path.endsWith('/')) entries.push({ path, size, read: () => unpacked(input, zip, entry) });
    }
    return entries;
  } catch (thrown) {
    throw damaged(input.name, 'its list of contents', thrown);
  }
}

async function* unpacked(input: RangeInput, zip: yauzl.ZipFile, entry: yauzl.Entry): AsyncGenerator<Buffer> {
  const { compressionMethod: method, fileName } = entry;
  if (entry.isEncrypted()) throw badFile(input.name, 'it has a password', 'Unpack it first.');
  if (method !== STORED && method !== DEFLATED) {
    const message = `cannot read ${input.name}: ${fileName} is packed by method ${method}, and not by deflate`;
    throw new FaucetError('NOT_SUPPORTED', message, { hint: 'Unpack it first.' });
  }
  try {
    const { fileDataStart: start } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
    const packed = streamOf(input, start, start + entry.compressedSize, PIECE_BYTES);
    // The library's own stream comes in small pieces, and checks no sum. A fault in either of these ends the loop.
    const inflater = createInflateRaw({ chunkSize: PIECE_BYTES });
    let [size, sum] = [0, 0];
    for await (const bytes of method === STORED ? packed : pipeline(packed, inflater, () => {})) {
      size += bytes.length;
      if (size > entry.uncompressedSize) break;
      sum = crc32(bytes, sum);
      yield bytes;
    }
    if (size !== entry.uncompressedSize || sum !== entry.crc32) throw new Error('Its checksum is wrong.');
  } catch (thrown) {
    throw damaged(input.name, fileName, thrown);
  }
}
