import {
  accessSync,
  closeSync,
  constants,
  type Dirent,
  fsync,
  lstatSync,
  opendirSync,
  openSync,
  readlinkSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { fitsInMemory, MemoryLimitError } from '@faucet/core';
import { fileError, unlessMissing } from '../../../bytes/file-errors.ts';

/** Each flow looks at its paths many times, and handing a look to another thread costs ten times the look. */
export function look<Found>(at: () => Found, onFault: (thrown: unknown) => undefined): Found | undefined {
  try {
    return at();
  } catch (thrown) {
    return onFault(thrown);
  }
}

const ignore = (): undefined => undefined;
/** An error for a missing file costs several times the look. */
const MAY_BE_MISSING = { throwIfNoEntry: false } as const;

/** The real path that writing to `path` would reach, through symlinks, whether or not it exists yet. */
export async function realTarget(path: string): Promise<string> {
  const isAbsent = look(() => lstatSync(path, MAY_BE_MISSING) === undefined, ignore);
  const real = isAbsent ? undefined : look(() => realpathSync.native(path), unlessMissing);
  if (real !== undefined) return real;
  const folder = await realTarget(dirname(path));
  const link = isAbsent ? undefined : look(() => readlinkSync(path), ignore);
  return link === undefined ? join(folder, basename(path)) : realTarget(resolve(folder, link));
}

export async function syncPath(path: string): Promise<void> {
  const fd = openSync(path, 'r');
  await new Promise<void>((resolve, reject) =>
    fsync(fd, (fault) => (fault ? reject(fault) : resolve())),
  ).finally(() => closeSync(fd));
}

/** In no order. For a large folder, `readdir` takes twice as long: it sorts the entries, and holds them all. */
export function entriesIn(folder: string, isWanted: (entry: Dirent) => boolean): Dirent[] {
  const wanted: Dirent[] = [];
  const opened = opendirSync(folder, { bufferSize: 128 });
  try {
    for (let entry = opened.readSync(); entry !== null; entry = opened.readSync())
      if (isWanted(entry)) wanted.push(entry);
  } finally {
    opened.closeSync();
  }
  return wanted;
}

/** Syncs a folder, and those between it and each of these files. Some file systems cannot. */
export async function syncFolders(top: string, files: Iterable<string>): Promise<void> {
  const folders = new Set([top]);
  for (const file of files)
    for (let folder = dirname(file); folder.length > top.length; folder = dirname(folder))
      folders.add(folder);
  for (const folder of folders) await syncPath(folder).catch(() => {});
}

/** Whether the path is a FIFO, a device or an inherited descriptor: written to as it is, never replaced. */
export async function isStream(path: string): Promise<boolean> {
  const status = look(() => statSync(path, MAY_BE_MISSING), ignore);
  return status !== undefined && (path.startsWith('/dev/fd/') || !(status.isFile() || status.isDirectory()));
}

/** Throws what writing a regular file there would throw, and says whether the file exists. Changes nothing. */
export async function checkWritable(path: string): Promise<boolean> {
  const target = await realTarget(path);
  const status = look(() => statSync(target), unlessMissing);
  if (status?.isDirectory() || path.endsWith('/')) throw fileError('write', path, { code: 'EISDIR' });
  if (status !== undefined) accessSync(target, constants.W_OK);
  let folder = dirname(target);
  while (look(() => statSync(folder), unlessMissing) === undefined) folder = dirname(folder);
  accessSync(folder, constants.W_OK | constants.X_OK);
  return status !== undefined;
}

/** The text of a file that faucet keeps for itself, such as a state. */
export async function readWhole(path: string): Promise<string> {
  if (!fitsInMemory((await stat(path)).size)) throw new MemoryLimitError(`the text of ${path}`);
  return readFile(path, 'utf8');
}
