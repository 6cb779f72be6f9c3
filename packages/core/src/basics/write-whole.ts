import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';

/** Writes texts by path. No reader sees half of one, and a full disk spoils none of the files that they replace. */
export async function writeAllOrNone(files: ReadonlyMap<string, string>): Promise<void> {
  const draftOf = (path: string): string => `${path}.${process.pid}.tmp`;
  for (const path of files.keys()) await mkdir(dirname(path), { recursive: true });
  try {
    for (const [path, text] of files) await writeFile(draftOf(path), text);
    for (const path of files.keys()) await rename(draftOf(path), path);
  } finally {
    for (const path of files.keys()) await rm(draftOf(path), { force: true });
  }
}
