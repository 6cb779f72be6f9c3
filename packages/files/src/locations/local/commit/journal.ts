import { type Stats, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { checkParsedSize, FaucetError } from '@faucet/core';
import { unlessMissing } from '../../../bytes/file-errors.ts';
import { syncPath } from './paths.ts';

const FORMAT = 2;
/** Format 1 had only appends: the file's inode, and its size before and after. */
const FORMAT_1 = /^faucet-append 1 (\d+) (\d+) (\d+)\n$/;

export interface AppendJournal {
  readonly kind: 'append';
  readonly inode: number;
  readonly sizeBefore: number;
  readonly sizeAfter: number;
  /** The work file with the new rows, which are the last bytes of the append. */
  readonly staged?: { readonly name: string; readonly size: number };
  /** A hard link to the file, which shows how far the append got after the file has been taken away. */
  readonly link?: string;
}

export interface RenameJournal {
  readonly kind: 'rename';
  readonly renames: readonly { readonly from: string; readonly to: string }[];
}

/** What a lock file holds while its owner commits. Its names start at the lock's folder. */
export type Journal = (AppendJournal | RenameJournal) & {
  /** The state that commits with the rows. */
  readonly pendingState?: string;
};

export async function writeJournal(lockPath: string, journal: Journal): Promise<void> {
  writeFileSync(lockPath, JSON.stringify({ format: FORMAT, ...journal }));
  await syncPath(lockPath);
}

/** Undefined if it is missing or cut short: its owner had then changed nothing. */
export async function readJournal(lockPath: string): Promise<Journal | undefined> {
  const text = (await readFile(lockPath, 'utf8').catch(unlessMissing)) ?? '';
  const [, inode, before, after] = FORMAT_1.exec(text) ?? [];
  if (inode === undefined) return parseVersioned<Journal>(lockPath, text, FORMAT);
  return { kind: 'append', inode: Number(inode), sizeBefore: Number(before), sizeAfter: Number(after) };
}

/** The content of one of faucet's own JSON files, or undefined if it is not whole. */
export function parseVersioned<Content>(path: string, text: string, format: number): Content | undefined {
  let content: (Content & { format?: unknown }) | null;
  checkParsedSize(text, `the values of ${path}`);
  try {
    content = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (content?.format === format) return content;
  if (typeof content?.format !== 'number' || content.format < format) return undefined;
  throw new FaucetError('STATE_INVALID', `${path} is in format ${content.format}, from a later faucet`, {
    hint: 'Upgrade faucet.',
  });
}

/** Whether the file ends in an append that has not committed. One with a state commits with its last byte. */
export function isUnfinished(journal: Journal & AppendJournal, { ino, size }: Stats): boolean {
  const { inode, sizeBefore, sizeAfter, pendingState } = journal;
  return ino === inode && size > sizeBefore && (pendingState ? size < sizeAfter : size <= sizeAfter);
}
