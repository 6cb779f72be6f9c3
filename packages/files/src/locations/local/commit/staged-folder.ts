import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { v7 as uuidV7 } from 'uuid';
import type { FileOpener, FileSeries, Staging } from '../../../location.ts';
import { commitRenames } from './journalled.ts';
import { realTarget } from './paths.ts';
import { clearAbandonedWork } from './recovery.ts';
import { StagedFile } from './staged-file.ts';
import type { FileStates } from './states.ts';

/** New files for a folder. They are written under temporary names, and the commit renames all of them. */
export async function stageInFolder(
  path: string,
  stagedAs: string,
  exists: boolean,
  { extension, codec, states }: Staging<FileStates>,
): Promise<FileSeries> {
  const target = await realTarget(path);
  const workName = join(target, stagedAs);
  // A run with no rows opens no file, and must still take back a killed run's.
  if (exists) await clearAbandonedWork(workName);
  const staged = new Map<string, StagedFile>();
  function within(subfolder: string): FileOpener {
    let last: StagedFile;
    return {
      async open() {
        // Version 7 starts with the time, so the files sort in the order of writing.
        const name = uuidV7() + extension;
        last = await StagedFile.open(
          join(target, name),
          { append: false, codec, isCleared: staged.size > 0 },
          workName,
        );
        staged.set(join(target, subfolder, name), last);
        return last;
      },
      close: () => last.close(),
    };
  }
  return {
    name: path,
    ...within(''),
    within,
    async commit(change) {
      const state = change && states && { ...change, folder: states.folder };
      if (staged.size === 0 && state === undefined) return { created: false };
      for (const folder of new Set([target, ...[...staged.keys()].map(dirname)]))
        await mkdir(folder, { recursive: true });
      const files = new Map(Array.from(staged, ([name, file]) => [name, file.staged]));
      await commitRenames({ target: workName, state }, files);
      await Promise.allSettled(Array.from(files.values(), (file) => file.remove()));
      return { created: !exists && staged.size > 0 };
    },
    async abort() {
      await Promise.allSettled(Array.from(staged.values(), (file) => file.abort()));
    },
  };
}
