import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { v7 as uuidV7 } from 'uuid';
import { realTarget } from '../../files/output-path.ts';
import { StagedFile } from '../../files/staged-file.ts';
import { type FileSeries, singleFile } from './file-series.ts';
import { checkDestination, isOneFile, STAGED_AS } from './local-destination.ts';

const REPLACE = { append: false } as const;

export async function openLocalFiles(path: string): Promise<FileSeries> {
  const creates = !(await checkDestination(path));
  const target = await realTarget(path);
  if (isOneFile(path)) return singleFile(path, await StagedFile.open(target, REPLACE), creates);

  const staged = new Map<string, StagedFile>();
  let last: StagedFile;
  return {
    name: path,
    writesEmptyFile: false,
    async open() {
      // Version 7 starts with the time, so the files sort in the order of writing.
      const file = join(target, `${uuidV7()}.parquet`);
      last = await StagedFile.open(file, REPLACE, join(target, STAGED_AS));
      staged.set(file, last);
      return last;
    },
    close: () => last.close(),
    async commit() {
      for (const file of staged.values()) await file.commit();
      return { created: creates && staged.size > 0 };
    },
    // The names are new, so removing those that a failed commit got to leaves the folder as it was.
    async abort() {
      await Promise.allSettled(
        [...staged].flatMap(([name, file]) => [file.abort(), rm(name, { force: true })]),
      );
    },
  };
}
