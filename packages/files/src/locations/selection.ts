// What a source's path selects, wherever the files are: one file, a folder or the matches of a glob.

import { refuseTableFormat } from '../data-files.ts';
import { isPartition } from '../partitions/names.ts';

const WILDCARD = /[*?[{]/;
/** What faucet, browsers, WinSCP, rclone and Excel call a file that is not whole, or not data. */
const UNSETTLED = /^\.|^~\$|\.(tmp|part|partial|filepart|crdownload)$/i;

export interface PathSelection {
  readonly path: string;
  /** Of a folder: also the files of every folder below it, and not only those of partitions. */
  readonly recursive: boolean;
  /** A folder or a glob with no files is no fault. */
  readonly mayBeEmpty: boolean;
}

export function isGlob(path: string): boolean {
  return WILDCARD.test(path);
}

/** What every match of a glob starts with. */
export function fixedStart(glob: string): string {
  return glob.replace(/([*?[{\\]|[!+@]?\().*/s, '');
}

/** The folder that every match is in, with its last slash. */
export function fixedFolder(glob: string): string {
  return fixedStart(glob).replace(/[^/]*$/, '');
}

/** Whether the files of a folder of this name, somewhere below the selected one, are selected too. */
export function entersFolder(name: string, recursive: boolean, selected: string): boolean {
  refuseTableFormat(selected, [name], 'name its files with a glob');
  return !name.startsWith('.') && (recursive || isPartition(name));
}

/** Whether a folder's file of this name is selected. */
export function isSettledName(name: string): boolean {
  return !UNSETTLED.test(name);
}
