import { type FileHandle, open, readdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { type Batch, FaucetError, type ReadOptions } from '@faucet/core';
import { failing } from '../../files/file-errors.ts';
import { matchingFiles, realPaths } from '../../files/input-files.ts';
import { realTarget } from '../../files/output-path.ts';
import type { ReadSettings } from '../options.ts';
import { isOneFile } from '../write/local-destination.ts';

/** Spark and Hive leave their own notes beside the data, under names that start with `_` or `.`. */
const DATA_FILE = /^[^_.].*\.parquet$/is;
const ADDED_FILE = /^[\da-f-]{36}\.parquet$/;

/** The file, the files of the folder or the matches of the glob, in name order. */
export async function listFiles(path: string): Promise<string[]> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory()) return matchingFiles(path);
  const names = await readdir(path).catch(failing('read', path));
  const files = names.filter((name) => DATA_FILE.test(name)).sort();
  if (files.length > 0) return files.map((name) => join(path, name));
  throw new FaucetError('NOT_FOUND', `the folder ${path} has no .parquet file`, {
    hint: 'For files in folders below it, use type: glob with a pattern such as data/**/*.parquet.',
  });
}

/** A glob shows that it reaches a sink's folder once it matches a file that the sink has added. */
export async function readsFolder(path: string, folder: string): Promise<boolean> {
  const real = await realTarget(path).catch(() => path);
  if (real === folder) return !isOneFile(path);
  const files = await realPaths(listFiles(path));
  return files.some((file) => file !== real && dirname(file) === folder && ADDED_FILE.test(basename(file)));
}

export async function* readLocalFile(
  name: string,
  settings: ReadSettings,
  signal: AbortSignal,
  reject?: ReadOptions['reject'],
): AsyncGenerator<Batch> {
  const { readParquet } = await import('./read-file.ts');
  const fail = failing('read', name);
  // Opening a FIFO would wait for a writer.
  const status = await stat(name).catch(fail);
  if (!status.isFile()) fail(new Error('it is not a regular file, and Parquet is read from its end'));
  const handle = await open(name).catch(fail);
  try {
    const { size } = await handle.stat();
    const read = (start: number, end: number, room?: Buffer): Promise<Buffer> =>
      readRange(handle, start, room ?? Buffer.allocUnsafeSlow(end - start)).catch(fail);
    yield* readParquet({ name, size, read }, settings, signal, reject);
  } finally {
    await handle.close();
  }
}

async function readRange(handle: FileHandle, start: number, bytes: Buffer): Promise<Buffer> {
  for (let filled = 0; filled < bytes.length; ) {
    const { bytesRead } = await handle.read(bytes, filled, bytes.length - filled, start + filled);
    if (bytesRead === 0) throw new Error('it shrank while it was being read');
    filled += bytesRead;
  }
  return bytes;
}
