import { createReadStream, existsSync, fstatSync } from 'node:fs';
import { type FileHandle, open, readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { type ComponentContext, FaucetError, fileAddress } from '@faucet/core';
import { failing } from '../../bytes/file-errors.ts';
import { refuseTableFormat } from '../../data-files.ts';
import {
  CHUNK_BYTES,
  type FileEntry,
  type InputFile,
  type Location,
  type RangeInput,
  type SourceLocation,
} from '../../location.ts';
import { realTarget } from './commit/paths.ts';
import { isWorkFile } from './commit/work-files.ts';
import { CommittedFiles, withoutUncommitted } from './committed-files.ts';

export const STDIN = '-';
/** What a sink calls the files that it adds to a folder, less their extension. */
const ADDED_NAME = /^[\da-f-]{36}$/;

/** `device` stands for a path that means stdin or stdout. */
export function localNames(path: string, context: ComponentContext, device?: string): Location {
  return { uri: `file://${context.secrets.masked(path)}`, dataset: fileAddress(device ?? path, context) };
}

/** A file, the matches of a glob, or stdin. With an `extension`, also a folder, which stands for its files that end so. */
export function localInput(path: string, context: ComponentContext, extension?: string): SourceLocation {
  const isStdin = path === STDIN;
  const paths = (): Promise<string[]> =>
    extension === undefined ? matchingFiles(path) : committedMatches(path, extension);

  /** A file that is missing is for the read to report, or for an earlier flow to write. */
  async function reads(): Promise<string[]> {
    const listed = isStdin ? [] : await paths().catch(() => []);
    const found = await Promise.all(listed.map((each) => realpath(each).catch(() => undefined)));
    return found.filter((each) => each !== undefined);
  }

  return {
    ...localNames(path, context, isStdin ? '/dev/stdin' : undefined),
    isStdin,
    reads,

    async *list(): AsyncGenerator<InputFile> {
      const committed = new CommittedFiles();
      for (const each of await paths()) {
        const status = isStdin ? undefined : await stat(each).catch(() => undefined);
        yield { ...inputFile(each, committed), size: status?.isFile() ? status.size : undefined };
      }
    },

    /** A glob shows that it reaches a sink's folder once it matches a file that the sink has added. */
    async wouldList(folder: string): Promise<FileEntry | undefined> {
      if (extension === undefined) return undefined;
      const real = await realTarget(path).catch(() => path);
      const isAdded = (file: string): boolean =>
        file !== real && dirname(file) === folder && ADDED_NAME.test(basename(file, extension));
      const isListed = real === folder ? !hasExtension(path, extension) : (await reads()).some(isAdded);
      return isListed ? { path: join(folder, `0${extension}`) } : undefined;
    },
  };
}

export function hasExtension(path: string, extension: string): boolean {
  return path.toLowerCase().endsWith(extension);
}

/** The files that a path names, in a stable order. A file that exists is never taken for a glob. */
export async function matchingFiles(path: string): Promise<string[]> {
  if (!/[*?[{]/.test(path) || existsSync(path)) return [path];
  const { glob } = await import('tinyglobby');
  const found = await glob(path, { expandDirectories: false, absolute: path.startsWith('/') });
  const matches = found.filter((match) => !isWorkFile(match));
  if (matches.length > 0) return matches.sort();
  throw new FaucetError('NOT_FOUND', `no file matches ${path}`, {
    hint: 'A relative path starts at the current folder; ${config.dir} is the folder of the config.',
  });
}

async function committedMatches(path: string, extension: string): Promise<string[]> {
  const names = await namesIn(path);
  if (names === undefined) return withoutUncommitted(await matchingFiles(path));
  refuseTableFormat(path, names, 'name its files with type: glob');
  const files = await dataFilesIn(path, names, extension);
  if (files.length > 0) return files;
  throw new FaucetError('NOT_FOUND', `the folder ${path} has no ${extension} file`, {
    hint: `For files in folders below it, use type: glob with a pattern such as data/**/*${extension}.`,
  });
}

/** Undefined if the path is not a folder. */
export async function namesIn(path: string): Promise<string[] | undefined> {
  const isFolder = (await stat(path).catch(() => undefined))?.isDirectory();
  return isFolder ? readdir(path).catch(failing('read', path)) : undefined;
}

/** Spark and Hive leave their own notes beside the data, under names that start with `_` or `.`. */
export function dataFilesIn(folder: string, names: readonly string[], extension: string): Promise<string[]> {
  const files = names.filter((name) => !/^[_.]/.test(name) && hasExtension(name, extension)).sort();
  return withoutUncommitted(files.map((name) => join(folder, name)));
}

export function inputFile(path: string, committed = new CommittedFiles()): InputFile {
  const isStdin = path === STDIN;
  return {
    name: path,
    path,
    isStdin,
    isLocal: async () => !isStdin && (await stat(path).catch(failing('read', path))).isFile(),
    open: async () => (isStdin ? openStdin() : committed.open(path, CHUNK_BYTES)),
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
