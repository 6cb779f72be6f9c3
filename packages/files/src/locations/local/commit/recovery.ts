import { createReadStream, existsSync } from 'node:fs';
import { open, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import { Ascii, FaucetError } from '@faucet/core';
import { unlessMissing } from '../../../bytes/file-errors.ts';
import { isPartition } from '../../../partitions/names.ts';
import { type AppendJournal, type RenameJournal, readJournal } from './journal.ts';
import { syncFolders, syncPath } from './paths.ts';
import { publishPending, readPending, unknownOutcome } from './state-files.ts';
import { findWorkFiles, takeLockInTurn, type WorkFile } from './work-files.ts';

/** The lock that every commit to a shared file takes. It settles the commits of dead holders first. */
export function takeAppendLock(target: string, signal?: AbortSignal): Promise<WorkFile> {
  return takeLockInTurn(target, { signal, beforeClearing: (path) => settleCommit(target, path) });
}

/** Clears up after killed runs: a commit that one of them left half done, and their staged files. */
export async function clearAbandonedWork(target: string): Promise<void> {
  const abandoned = (await findWorkFiles(target, 'tmp')).filter((file) => file.isAbandoned);
  const locks = await findWorkFiles(target, 'lock');
  if (locks.some((lock) => lock.isAbandoned)) await (await takeAppendLock(target)).remove();
  // Settling a commit needs its staged files, and a dead run's lock may not look dead yet.
  else if (locks.length > 0) return;
  for (const { path } of abandoned) await rm(path, { force: true });
}

/**
 * Completes or takes back the commit in a lock's journal, and says whether it stands. One with no state
 * is taken back, since its run will be repeated. Each step can be repeated after another kill.
 */
export async function settleCommit(target: string, lockPath: string): Promise<boolean> {
  const journal = await readJournal(lockPath);
  if (journal === undefined) return false;
  const folder = dirname(target);
  if (journal.pendingState === undefined) {
    if (journal.kind === 'append') await settleAppend(target, journal, lockPath);
    else for (const { to } of journal.renames) await rm(inFolder(folder, to), { force: true });
    return false;
  }
  const pending = join(folder, journal.pendingState);
  // The state is pending from before the first row until the commit is settled.
  if ((await readPending(pending))?.lock !== basename(lockPath)) return false;
  const stands =
    journal.kind === 'append'
      ? await settleAppend(target, journal, lockPath, pending)
      : await completeRenames(folder, journal);
  await (stands ? publishPending(pending) : rm(pending));
  return stands;
}

/** A journal's names lead no further than into a partition's folder. */
function inFolder(folder: string, name: string): string {
  return join(folder, ...dirname(name).split(sep).filter(isPartition), basename(name));
}

/** The first rename commits, since a reader may take that file at once. */
async function completeRenames(folder: string, { renames }: RenameJournal): Promise<boolean> {
  const left = renames.filter(({ from }) => existsSync(inFolder(folder, from)));
  if (left.length === renames.length) return false;
  for (const { from, to } of left) await rename(inFolder(folder, from), inFolder(folder, to));
  await syncFolders(
    folder,
    left.map(({ to }) => inFolder(folder, to)),
  );
  return true;
}

async function settleAppend(
  target: string,
  journal: AppendJournal,
  lockPath: string,
  pending?: string,
): Promise<boolean> {
  const { inode, sizeBefore, sizeAfter, link } = journal;
  const isInPlace = (await stat(target).catch(unlessMissing))?.ino === inode;
  const path = isInPlace || link === undefined ? target : inFolder(dirname(target), link);
  const status = await stat(path).catch(unlessMissing);
  if (status?.ino !== inode || status.size < sizeBefore) {
    if (pending === undefined) return false;
    throw unknownOutcome(target, pending);
  }
  if (status.size === sizeBefore) return false;

  const found = await findRows(path, journal).catch(() => undefined);
  if (pending !== undefined && found?.end === sizeAfter) {
    await syncPath(path);
    return true;
  }
  // Without the staged rows, as after a power cut, only the size tells whose the last bytes are.
  const isLast = found === undefined ? status.size <= sizeAfter : found.end >= status.size;
  if (pending !== undefined && !isInPlace) throw unknownOutcome(target, pending);
  if (isLast) await cut(path, sizeBefore);
  else if (found?.hasLine ?? true) {
    throw new FaucetError(
      'DESTINATION_CONFLICT',
      `${target} has rows of a killed run from byte ${sizeBefore} on, and another program has written after them`,
      { hint: `Remove the killed run's rows from the file, then delete ${pending ?? lockPath}.` },
    );
  }
  return false;
}

/** Where the file stops agreeing with the staged rows, and whether a whole line of them comes before that. */
async function findRows(
  path: string,
  { staged, sizeAfter }: AppendJournal,
): Promise<{ end: number; hasLine: boolean } | undefined> {
  if (staged === undefined) return undefined;
  const stagedPath = inFolder(dirname(path), staged.name);
  if ((await stat(stagedPath)).size !== staged.size) return undefined;
  const found = { end: sizeAfter - staged.size, hasLine: false };
  const file = await open(path, 'r');
  try {
    const chunks: AsyncIterable<Buffer> = createReadStream(stagedPath, { highWaterMark: 1024 * 1024 });
    for await (const chunk of chunks) {
      const { buffer, bytesRead } = await file.read(Buffer.alloc(chunk.length), 0, chunk.length, found.end);
      const isSame = bytesRead === chunk.length && buffer.equals(chunk);
      const length = isSame
        ? bytesRead
        : chunk.findIndex((byte, at) => at >= bytesRead || byte !== buffer[at]);
      found.end += length;
      found.hasLine ||= chunk.subarray(0, length).includes(Ascii.LineFeed);
      if (!isSame) break;
    }
    return found;
  } finally {
    await file.close();
  }
}

async function cut(path: string, size: number): Promise<void> {
  const file = await open(path, 'r+');
  try {
    await file.truncate(size);
    await file.sync();
  } finally {
    await file.close();
  }
}
