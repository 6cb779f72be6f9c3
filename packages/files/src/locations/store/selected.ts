import { FaucetError } from '@faucet/core';
import picomatch from 'picomatch';
import type { FileEntry } from '../../location.ts';
import {
  entersFolder,
  fixedFolder,
  fixedStart,
  isGlob,
  isSettledName,
  type PathSelection,
} from '../selection.ts';
import { type Store, type StoredObject, unlessDenied, unlessNotFound } from './store.ts';

/** What consoles and Hadoop make to stand for a folder. */
const FOLDER_MARKER = /\/$|_\$folder\$$/;

/** One object, all whose keys start with a prefix, or what a path selects as it would on a disk. */
export type ObjectSelection =
  { readonly key: string } | { readonly prefix: string; readonly mayBeEmpty?: boolean } | PathSelection;

/** The objects that a listing is narrowed to. */
interface Filter {
  readonly listed: string;
  /** For `FileEntry.prefix`. */
  readonly prefix: string;
  readonly hint: string;
  enters(folder: string): boolean;
  takes(key: string): boolean;
}

function filterOf(selection: Exclude<ObjectSelection, { key: string }>, shown: string): Filter {
  if ('prefix' in selection) {
    const { prefix } = selection;
    const hint =
      'A prefix is the start of a key, as in orders/2025-: with no slash in front, and no wildcards.';
    return { listed: prefix, prefix, hint, enters: () => true, takes: (key) => key.startsWith(prefix) };
  }
  const { path, recursive } = selection;
  if (isGlob(path)) {
    const depth = /\*\*|\{/.test(path) ? Infinity : path.split('/').length;
    return {
      listed: fixedStart(path),
      prefix: fixedFolder(path),
      hint: 'A * matches within one folder, and ** across folders.',
      enters: (folder) => folder.split('/').length <= depth,
      takes: picomatch(path),
    };
  }
  const prefix = path.replace(/[^/]$/, '$&/');
  const foldersIn = (key: string): string[] => key.slice(prefix.length).split('/').slice(0, -1);
  const enters = (folder: string): boolean =>
    foldersIn(folder).every((name) => entersFolder(name, recursive, shown));
  return {
    listed: prefix,
    prefix,
    hint: `It names no file, and no folder with files.${recursive ? '' : ' For files in folders below it, set recursive: true.'}`,
    enters,
    takes: (key) =>
      key.startsWith(prefix) && enters(key) && isSettledName(key.slice(key.lastIndexOf('/') + 1)),
  };
}

/** In the order of their keys. As with a glob, no match is a fault; an empty folder is not. */
export async function* selectedObjects(
  store: Store,
  selection: ObjectSelection,
  signal: AbortSignal,
): AsyncGenerator<[object: StoredObject, prefix?: string]> {
  if ('key' in selection) return yield [await store.find(selection.key, signal)];
  const path = 'prefix' in selection ? selection.prefix : selection.path;
  let denial: unknown;
  // As on a disk, a file that exists is never taken for a glob or a folder.
  if ('path' in selection && !/(^|\/)$|\*/.test(path)) {
    const found = store.find(path, signal).catch(unlessNotFound);
    const object = await found.catch((thrown: unknown) => {
      denial = thrown;
      return unlessDenied(thrown);
    });
    if (object !== undefined) return yield [object];
  }
  const { listed, prefix, hint, enters, takes } = filterOf(selection, store.placeOf(path));
  let hasMatched = false;
  try {
    for await (const object of store.list(listed, signal, enters)) {
      if (!takes(object.key)) continue;
      hasMatched = true;
      if (object.size > 0 || !FOLDER_MARKER.test(object.key)) yield [object, prefix];
    }
  } catch (thrown) {
    throw hasMatched ? thrown : (denial ?? thrown);
  }
  // A path with no slash at its end and no wildcard may be the name of a file that is missing.
  const mayBeEmpty = selection.mayBeEmpty && ('prefix' in selection || /(^|\/)$/.test(path) || isGlob(path));
  if (hasMatched || mayBeEmpty) return;
  throw denial ?? new FaucetError('NOT_FOUND', `no object matches ${store.placeOf(path)}`, { hint });
}

/** An object that a sink with this key or prefix could write, if the selection would then give it. */
export function wouldSelect(selection: ObjectSelection, written: string): FileEntry | undefined {
  if ('key' in selection) return written === selection.key ? { path: written } : undefined;
  if ('path' in selection && selection.path === written) return { path: written };
  const { prefix, takes } = filterOf(selection, written);
  if ('prefix' in selection) return takes(written) ? { path: `${written}0`, prefix } : undefined;
  const extension = /\.[\w.]+$/.exec(selection.path)?.[0] ?? '';
  const key = /(^|\/)$/.test(written) ? `${written}0${extension}` : written;
  return takes(key) ? { path: key } : undefined;
}
