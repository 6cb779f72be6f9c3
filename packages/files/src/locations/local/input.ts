import { createReadStream, fstatSync, type Stats, statSync } from 'node:fs';
import { type FileHandle, open, stat } from 'node:fs/promises';
import { basename, dirname, join, relative, sep } from 'node:path';
import type { Readable } from 'node:stream';
import { type ComponentContext, fileAddress } from '@faucet/core';
import { failing } from '../../bytes/file-errors.ts';
import {
  CHUNK_BYTES,
  type FileEntry,
  type InputFile,
  type Location,
  type RangeInput,
  type SourceLocation,
} from '../../location.ts';
import { isPartition } from '../../partitions/names.ts';
import { entersFolder, isGlob, type PathSelection } from '../selection.ts';
import { realTarget } from './commit/paths.ts';
import { CommittedFiles } from './committed-files.ts';
import {
  filesEndingIn,
  hasExtension,
  isFolder,
  type Listed,
  matchingFiles,
  realPaths,
  type Shortcuts,
  selectedFiles,
} from './listing.ts';

export const STDIN = '-';
/** What a sink calls the files that it adds to a folder. */
const ADDED_NAME = /^[\da-f-]{36}\./;

type Listing = (shortcuts?: Shortcuts) => Promise<Listed>;

/** `device` stands for a path that means stdin or stdout. */
export function localNames(path: string, context: ComponentContext, device?: string): Location {
  return { uri: `file://${context.secrets.masked(path)}`, dataset: fileAddress(device ?? path, context) };
}

/** A file, the matches of a glob, or stdin. With an `extension`, also a folder, which stands for its files that end so. */
export function localInput(path: string, context: ComponentContext, extension?: string): SourceLocation {
  if (extension === undefined)
    return listedInput(path, context, async () => ({ paths: await matchingFiles(path) }));
  const listing = async (): Promise<Listed> => ({ paths: await filesEndingIn(path, extension) });
  return {
    ...listedInput(path, context, listing),
    async wouldList(folder: string): Promise<FileEntry | undefined> {
      const isSame = (await realTarget(path).catch(() => path)) === folder;
      const isListed = isSame ? !hasExtension(path, extension) : await reaches(path, listing, folder);
      return isListed ? { path: join(folder, `0${extension}`) } : undefined;
    },
  };
}

/** A file, a folder, the matches of a glob, or stdin, of any format. */
export function localSelection(selection: PathSelection, context: ComponentContext): SourceLocation {
  const { path, recursive } = selection;
  const listing: Listing = (shortcuts) => selectedFiles(selection, shortcuts);
  return {
    ...listedInput(path, context, listing),
    async wouldList(id: string): Promise<FileEntry | undefined> {
      if (isGlob(path)) return (await reaches(path, listing, id)) ? { path: id } : undefined;
      const real = await realTarget(path).catch(() => path);
      if (!(id === real || id.startsWith(real + sep)) || !(path.endsWith('/') || (await isFolder(path))))
        return undefined;
      const names = relative(real, id).split(sep);
      // The last name is that of a file, unless it is a folder already.
      const folders = (await isFolder(id)) ? names.filter(Boolean) : names.slice(0, -1);
      return folders.every((name) => entersFolder(name, recursive, path)) ? { path: id } : undefined;
    },
  };
}

function listedInput(path: string, context: ComponentContext, listing: Listing): SourceLocation {
  const isStdin = path === STDIN;
  return {
    isStdin,
    ...localNames(path, context, isStdin ? '/dev/stdin' : undefined),

    /** A file that is missing is for the read to report, or for an earlier flow to write. */
    async reads(among: readonly string[]): Promise<string[]> {
      const files = among.filter((id) => statusOf(id) !== undefined);
      if (isStdin || files.length === 0) return [];
      const names = new Set(files.map((file) => basename(file)));
      return (await realPathsOf(() => listing({ names }))).filter((real) => files.includes(real));
    },

    async *list(): AsyncGenerator<InputFile> {
      const committed = new CommittedFiles();
      const { paths, prefix } = await listing();
      for (const each of paths) yield openable(entryOf(each, prefix), committed);
    },

    listWanted: async (isWanted) => wantedFiles(await listing({ isRaw: true }), isWanted),
  };
}

/** A drop folder may have millions of files, so each is kept as its path and three numbers. */
async function wantedFiles(
  { paths, prefix }: Listed,
  isWanted: (file: FileEntry) => boolean,
): Promise<Iterable<InputFile>> {
  const wanted: string[] = [];
  // It takes no memory until it is used. NaN stands for what is not a regular file.
  const statuses = new Float64Array(3 * paths.length);
  for (const path of paths) {
    const entry = entryOf(path, prefix);
    if (!isWanted(entry)) continue;
    const { size = Number.NaN, modifiedMs = 0, changedMs = 0 } = entry;
    statuses.set([size, modifiedMs, changedMs], 3 * (wanted.push(path) - 1));
  }
  const order = Int32Array.from(wanted.keys()).sort((a, b) => (wanted[a]! < wanted[b]! ? -1 : 1));
  const committed = new CommittedFiles();
  const unfinished = await committed.among(wanted);
  return {
    *[Symbol.iterator](): Generator<InputFile> {
      for (const index of order) {
        const path = wanted[index]!;
        if (unfinished.get(path) === null) continue;
        const size = unfinished.get(path) ?? statuses[3 * index]!;
        const entry = Number.isNaN(size)
          ? { path, prefix }
          : { path, prefix, size, modifiedMs: statuses[3 * index + 1], changedMs: statuses[3 * index + 2] };
        yield openable(entry, committed, entry);
      }
    },
  };
}

function realPathsOf(listing: () => Promise<Listed>): Promise<string[]> {
  return listing().then(
    ({ paths }) => realPaths(paths),
    () => [],
  );
}

/** A glob or a folder shows that it reaches a sink's folder once it has a file that the sink added. */
async function reaches(path: string, listing: () => Promise<Listed>, folder: string): Promise<boolean> {
  if (!(await isFolder(folder))) return false;
  const real = await realTarget(path).catch(() => path);
  const isAdded = (file: string): boolean =>
    file !== real &&
    folderAbovePartitions(dirname(file), folder) === folder &&
    ADDED_NAME.test(basename(file));
  return (await realPathsOf(listing)).some(isAdded);
}

function folderAbovePartitions(folder: string, top: string): string {
  return folder !== top && isPartition(basename(folder))
    ? folderAbovePartitions(dirname(folder), top)
    : folder;
}

/** Synchronous, which lists a large folder several times as fast. A fault is for the read to report. */
function statusOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Only a regular file has a size and times. */
function entryOf(path: string, prefix?: string): FileEntry {
  const found = path === STDIN ? undefined : statusOf(path);
  const status = found?.isFile() ? found : undefined;
  return { path, prefix, size: status?.size, modifiedMs: status?.mtimeMs, changedMs: status?.ctimeMs };
}

export function inputFile(path: string): InputFile {
  return openable(entryOf(path), new CommittedFiles());
}

function openable(entry: FileEntry, committed: CommittedFiles, checked?: FileEntry): InputFile {
  const { path, modifiedMs } = entry;
  const isStdin = path === STDIN;
  return {
    name: path,
    ...entry,
    isStdin,
    isLocal: modifiedMs !== undefined,
    version: modifiedMs === undefined ? undefined : new Date(modifiedMs).toISOString(),
    open: async () => (isStdin ? openStdin() : committed.open(path, CHUNK_BYTES, checked)),
    openRanges: (format) => openRanges(path, format).catch(failing('read', path)),
  };
}

/** A file on stdin ends where it did at the start, or `faucet run < f >> f` would chase its own output. */
function openStdin(): Readable {
  const status = fstatSync(0);
  if (!status.isFile() || status.size === 0) return process.stdin;
  return createReadStream('', { fd: 0, autoClose: false, end: status.size - 1 });
}

async function openRanges(name: string, format: string): Promise<RangeInput> {
  // Opening a FIFO would wait for a writer.
  if (!(await stat(name)).isFile())
    throw new Error(`it is not a regular file, and ${format} is read from its end`);
  const handle = await open(name);
  return {
    name,
    size: (await handle.stat()).size,
    read: (start, end, room) =>
      readRange(handle, start, room ?? Buffer.allocUnsafeSlow(end - start)).catch(failing('read', name)),
    close: () => handle.close(),
  };
}

async function readRange(handle: FileHandle, start: number, bytes: Buffer): Promise<Buffer> {
  for (let filled = 0; filled < bytes.length; ) {
    const { bytesRead } = await handle.read(bytes, filled, bytes.length - filled, start + filled);
    if (bytesRead === 0) throw new Error('it shrank while it was being read');
    filled += bytesRead;
  }
  return bytes;
}
