import { createReadStream, existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { addAbortSignal, pipeline, type Readable } from 'node:stream';
import { FaucetError } from '@faucet/core';
import { type Compression, packingOf } from './compression.ts';
import { fileError } from './file-errors.ts';

export const STDIN = '-';
export const CHUNK_BYTES = 1024 * 1024;

/** The files that a path names, in a stable order. A file that exists is never taken for a glob. */
export async function matchingFiles(path: string): Promise<string[]> {
  if (!/[*?[{]/.test(path) || existsSync(path)) return [path];
  const { glob } = await import('tinyglobby');
  const matches = await glob(path, { expandDirectories: false, absolute: path.startsWith('/') });
  if (matches.length > 0) return matches.sort();
  throw new FaucetError('NOT_FOUND', `no file matches ${path}`, {
    hint: 'A relative path starts at the current folder; ${config.dir} is the folder of the config.',
  });
}

/** For `Source.reads`. A file that is missing is for `read` to report, or for an earlier row to write. */
export async function realPaths(listing: Promise<string[]>): Promise<string[]> {
  const paths = await listing.catch(() => []);
  const found = await Promise.all(paths.map((path) => realpath(path).catch(() => undefined)));
  return found.filter((path) => path !== undefined);
}

export async function* readChunks(
  path: string,
  compression: Compression,
  signal: AbortSignal,
): AsyncGenerator<Buffer> {
  const file: Readable =
    path === STDIN ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
  yield* decompressed(path, file, compression, signal);
}

export async function* decompressed(
  path: string,
  file: Readable,
  compression: Compression,
  signal: AbortSignal,
): AsyncGenerator<Buffer> {
  const packing = packingOf(path, compression);
  // A fault in either stream ends the iteration below, so the callback has nothing to do.
  const bytes = packing ? pipeline(file, packing.unpacker(CHUNK_BYTES), () => {}) : file;
  try {
    yield* addAbortSignal(signal, bytes);
  } catch (thrown) {
    signal.throwIfAborted();
    throw fileError('read', path, thrown);
  }
}
