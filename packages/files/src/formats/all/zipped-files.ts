import { Readable } from 'node:stream';
import type { Batch, ReadOptions } from '@faucet/core';
import { badFile } from '../../bytes/file-errors.ts';
import type { ReadFormat } from '../../format.ts';
import type { InputFile } from '../../location.ts';
import { openOnDisk } from '../../temp-file.ts';
import { zipEntries } from '../../zip.ts';

/** What macOS and editors add to a zip. */
const HIDDEN = /(^|\/)(\.|__MACOSX\/|~\$)/;

/** Reads a zip as a folder: those of its files that `isData` takes, in name order, or else its only file. */
export async function* readZip(
  format: ReadFormat,
  isData: (path: string) => boolean,
  zip: InputFile,
  signal: AbortSignal,
  reject: ReadOptions['reject'],
): AsyncGenerator<Batch> {
  const input = await openOnDisk(zip, 'A zip', signal);
  try {
    const all = (await zipEntries(input)).filter(({ path }) => !HIDDEN.test(path));
    const entries = all.length === 1 ? all : all.filter(({ path }) => isData(path));
    if (entries.length === 0)
      throw badFile(zip.name, 'no file in it has the extension of the format', 'Unpack it, and set format.');
    for (const { path, read } of entries.sort((a, b) => (a.path < b.path ? -1 : 1))) {
      const file: InputFile = {
        name: `${zip.name}/${path}`,
        path,
        open: async () => Readable.from(read(), { objectMode: false }),
        openRanges: (name) => openOnDisk(file, name, signal),
      };
      yield* format.read(file, signal, reject);
    }
  } finally {
    await input.close?.();
  }
}
