import { pipeline, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { CHUNK_BYTES, type InputFile } from '../../location.ts';
import { openOnDisk } from '../../temp-file.ts';
import { download, inChunks, readRange } from './download.ts';
import type { Verification } from './location.ts';
import { type ObjectSelection, selectedObjects } from './selected.ts';
import type { Store, StoredObject } from './store.ts';

export async function* inputFiles(
  store: Store,
  selection: ObjectSelection,
  verification: Verification,
  signal: AbortSignal,
): AsyncGenerator<InputFile> {
  for await (const [object, prefix] of selectedObjects(store, selection, signal))
    yield inputFile(store, object, verification, signal, prefix);
}

export function inputFile(
  store: Store,
  object: StoredObject,
  { verify_length = true, verify_checksum }: Verification,
  signal: AbortSignal,
  prefix?: string,
): InputFile {
  const { key, size, version, modifiedMs } = object;
  const what = { store, object, signal, verifiesLength: verify_length };
  const name = store.placeOf(key);
  const unpacks = object.isGzipped && !/\.gz$/i.test(key);
  let whole: Promise<Buffer> | undefined;
  let checked: Promise<void> | undefined;

  function bytes(): AsyncIterable<Buffer> {
    return verify_checksum && size > 0 ? store.verified!(object, download(what), signal) : download(what);
  }

  /** What was fetched ahead is given once, so that a list of many files does not hold them all. */
  async function fetched(): Promise<Buffer | undefined> {
    const ahead = whole;
    whole = undefined;
    return ahead;
  }

  async function open(): Promise<Readable> {
    const ahead = await fetched();
    const stored = Readable.from(ahead ? [ahead] : inChunks(bytes()), { highWaterMark: 1 });
    // A fault in either stream ends the iteration, so the callback has nothing to do.
    return unpacks ? pipeline(stored, createGunzip({ chunkSize: CHUNK_BYTES }), () => {}) : stored;
  }

  async function read(start: number, end: number): Promise<Buffer> {
    // A checksum says nothing of a range.
    if (verify_checksum) checked ??= drain(bytes());
    await checked;
    return readRange(what, start, end);
  }

  const file: InputFile = {
    name,
    path: key,
    prefix,
    size,
    version: version?.replace(/^W\/|"/g, ''),
    modifiedMs,
    // The time of a small object is nearly all waiting.
    prefetch() {
      whole = size <= CHUNK_BYTES ? buffer(bytes()) : undefined;
      // It is awaited when its turn comes.
      whole?.catch(() => {});
    },
    open,
    async openRanges(format) {
      if (unpacks) return openOnDisk(file, format, signal);
      const ahead = await fetched();
      return { name, size, read: ahead ? async (start, end) => ahead.subarray(start, end) : read };
    },
  };
  return file;
}

async function drain(pieces: AsyncIterable<Buffer>): Promise<void> {
  for await (const _ of pieces);
}
