import { createReadStream, type Stats } from 'node:fs';
import { type FileHandle, open, readFile, rm, stat, truncate, writeFile } from 'node:fs/promises';
import { Ascii, FaucetError } from '@faucet/core';
import { unlessMissing } from './file-errors.ts';
import { findWorkFiles, takeLock, type WorkFile } from './work-files.ts';

/** What a lock file holds while its owner appends: the file's inode, and its size before and after. */
const JOURNAL = /^faucet-append 1 (\d+) (\d+) (\d+)\n$/;

export interface Journal {
  readonly inode: number;
  readonly sizeBefore: number;
  readonly sizeAfter: number;
}

export interface Addition {
  readonly stagedPath: string;
  /** What the file must start with, such as a CSV header. It is written if the file is empty. */
  readonly heading: Buffer | undefined;
  readonly isCompressed: boolean;
}

/** Clears up after killed runs: their staged files, and an append that one of them left half done. */
export async function clearAbandonedWork(target: string): Promise<void> {
  for (const { path, isAbandoned } of await findWorkFiles(target, 'tmp')) {
    if (isAbandoned) await rm(path, { force: true });
  }
  if ((await findWorkFiles(target, 'lock')).some((lock) => lock.isAbandoned))
    await (await takeAppendLock(target)).remove();
}

/** Appends all of the staged file or none of it, whatever other runs do. */
export async function appendWhole(target: string, addition: Addition): Promise<void> {
  const lock = await takeAppendLock(target);
  try {
    const file = await open(target, 'a+');
    await appendJournalled(file, lock, addition, target).finally(() => file.close());
  } finally {
    await lock.remove();
  }
}

async function appendJournalled(
  file: FileHandle,
  lock: WorkFile,
  addition: Addition,
  target: string,
): Promise<void> {
  const { ino, size } = await file.stat();
  const lead = await leadIn(file, size, addition, target);
  const finalSize = size + lead.length + (await stat(addition.stagedPath)).size;
  await writeFile(lock.path, `faucet-append 1 ${ino} ${size} ${finalSize}\n`, { flush: true });
  try {
    await file.appendFile(lead);
    for await (const chunk of createReadStream(addition.stagedPath, { highWaterMark: 1024 * 1024 })) {
      await file.appendFile(chunk);
    }
    await file.sync();
  } catch (thrown) {
    await file.truncate(size);
    throw thrown;
  }
}

/** What must go before the new rows for the file to stay well formed. */
async function leadIn(file: FileHandle, size: number, addition: Addition, target: string): Promise<Buffer> {
  const { heading = Buffer.alloc(0), isCompressed } = addition;
  if (size === 0) return heading;
  const bytesAt = async (position: number, length: number): Promise<Buffer> =>
    (await file.read(Buffer.alloc(length), 0, length, position)).buffer;
  if (!heading.equals(await bytesAt(0, heading.length))) {
    throw new FaucetError('DESTINATION_CONFLICT', `another run started ${target} with other columns`, {
      retryable: true,
      hint: 'Run again.',
    });
  }
  if (['fffe', 'feff'].includes((await bytesAt(0, 2)).toString('hex'))) {
    throw new FaucetError('WRITE_FAILED', `cannot append UTF-8 to ${target}, which is UTF-16`, {
      hint: 'Save it as UTF-8.',
    });
  }
  const endsLine = isCompressed || (await bytesAt(size - 1, 1))[0] === Ascii.LineFeed;
  return Buffer.from(endsLine ? '' : '\n');
}

export async function takeAppendLock(target: string): Promise<WorkFile> {
  return (await takeLock(target, 'lock', { beforeClearing: (path) => undoTornAppend(target, path) }))!;
}

async function undoTornAppend(target: string, lockPath: string): Promise<void> {
  const journal = await readJournal(lockPath);
  const status = await stat(target).catch(unlessMissing);
  if (journal !== undefined && status !== undefined && isUnfinished(journal, status))
    await truncate(target, journal.sizeBefore);
}

export async function readJournal(lockPath: string): Promise<Journal | undefined> {
  const parts = JOURNAL.exec((await readFile(lockPath, 'utf8').catch(unlessMissing)) ?? '');
  if (parts === null) return undefined;
  return { inode: Number(parts[1]), sizeBefore: Number(parts[2]), sizeAfter: Number(parts[3]) };
}

/** Whether the file ends in that append. If someone has changed it since, their bytes are not ours to cut. */
export function isUnfinished({ inode, sizeBefore, sizeAfter }: Journal, { ino, size }: Stats): boolean {
  return ino === inode && size > sizeBefore && size <= sizeAfter;
}
