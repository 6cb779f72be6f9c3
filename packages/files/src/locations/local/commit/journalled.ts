import { rename } from 'node:fs/promises';
import { basename, dirname, relative } from 'node:path';
import { FaucetError, type StateChange } from '@faucet/core';
import { stateHasMoved } from '@faucet/core/components/sink-bookmarks.ts';
import { failing, fileError } from '../../../bytes/file-errors.ts';
import { type Journal, writeJournal } from './journal.ts';
import { syncFolders } from './paths.ts';
import { settleCommit, takeAppendLock } from './recovery.ts';
import { committedPath, pendingPath, publishPending, readCommitted, writePending } from './state-files.ts';
import { lockState } from './states.ts';
import type { WorkFile } from './work-files.ts';

/** A state, and the folder of `FileStates` that it goes in. */
export interface FileStateChange extends StateChange {
  readonly folder: string;
}

export interface Commit {
  /** The file whose lock it takes. */
  readonly target: string;
  readonly state?: FileStateChange;
  /** What the next run needs to settle it, and is left for that run if this one cannot. */
  readonly workFiles: readonly WorkFile[];
}

/** Changes the files, once it has given `begin` the journal of that change. */
type Change = (begin: (journal: Journal) => Promise<void>) => Promise<void>;

/** The journal, the pending state, the rows, then the state: after a kill, the rows decide whether the state counts. */
export async function commitJournalled(commit: Commit, change: Change): Promise<void> {
  const { state } = commit;
  if (state === undefined) return changeUnderLock(commit, change);
  const pending = pendingPath(state.folder, state.key);
  const lock = await lockState(pending).catch(failing('write', state.folder));
  try {
    if ((await readCommitted(committedPath(pending)))?.state !== state.previous)
      throw stateHasMoved(state.key);
    await changeUnderLock(commit, change, pending);
  } finally {
    await lock.remove().catch(() => {});
  }
}

async function changeUnderLock(commit: Commit, change: Change, pending?: string): Promise<void> {
  const { target, state } = commit;
  const lock = await takeAppendLock(target);
  try {
    await change(async (journal) => {
      await writeJournal(lock.path, {
        ...journal,
        pendingState: pending && relative(dirname(target), pending),
      });
      if (pending === undefined) return;
      const output = relative(dirname(pending), target);
      await writePending(pending, { key: state!.key, state: state!.json, output, lock: basename(lock.path) });
    });
    if (pending !== undefined) await publishPending(pending);
  } catch (thrown) {
    const stands = await settleCommit(target, lock.path).catch(async () => {
      for (const file of [...commit.workFiles, lock]) await file.abandon();
      const { code, message } = fileError('write', target, thrown);
      const hint = 'Mend that and run again: the next run completes this commit or takes it back.';
      throw new FaucetError(code, message, { hint, cause: thrown, kind: 'commit_in_doubt' });
    });
    if (!stands) throw thrown;
  } finally {
    await lock.remove();
  }
}

/** Gives each staged file, which is in the target's folder, its name there or below. Only a single one may replace a file. */
export function commitRenames(
  commit: Omit<Commit, 'workFiles'>,
  files: ReadonlyMap<string, WorkFile>,
  replaces = false,
): Promise<void> {
  return commitJournalled({ ...commit, workFiles: [...files.values()] }, async (begin) => {
    const folder = dirname(commit.target);
    const renames = Array.from(files, ([to, { path }]) => ({
      from: basename(path),
      to: relative(folder, to),
    }));
    // A replaced file cannot be brought back, so without a state there is nothing to settle.
    if (!replaces || commit.state !== undefined) await begin({ kind: 'rename', renames });
    for (const [to, { path }] of files) await rename(path, to);
    await syncFolders(folder, files.keys());
  });
}
