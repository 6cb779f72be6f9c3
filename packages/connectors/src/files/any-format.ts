// Reading a folder or a glob whose files may be of any format, or have no extension that says which.

import { FaucetError, type Logger } from '@faucet/core';
import { failing } from '@faucet/files/bytes/file-errors.ts';
import { isHidden, isJobFile } from '@faucet/files/data-files.ts';
import type { ReadFormat } from '@faucet/files/format.ts';
import {
  FORMATS,
  type FormatName,
  isKnownByName,
  type ReadSettings,
  readFormat,
} from '@faucet/files/formats/all/index.ts';
import type { FileEntry, InputFile } from '@faucet/files/location.ts';

/** What people and programs leave beside data. */
const NOTES = /^(readme|license|thumbs\.db$|desktop\.ini$)|\.(md|crc|md5|sha\d*|done|ok|sig|asc)$/i;
/** The first four bytes of the formats that say what they are. */
const SIGNATURES = new Map([
  ['PAR1', 'parquet'],
  ['Obj\x01', 'avro'],
]);

const nameOf = ({ path }: FileEntry): string => path.slice(path.lastIndexOf('/') + 1);

/** With `strict`, a file of no known format fails the run, where it would be passed over with a warning. */
export function anyFormat(settings: ReadSettings & { readonly strict: boolean }, log: Logger): ReadFormat {
  const format = readFormat(settings, log);
  const isUnknown = (file: FileEntry): boolean => settings.format === 'auto' && !isKnownByName(file);
  let hasWarned = false;
  function passOver(file: FileEntry): true {
    if (!hasWarned)
      log.warn(
        `${file.path} has no extension that names a format; it and any others like it are passed over`,
      );
    hasWarned = true;
    return true;
  }
  return {
    ...format,
    skips(file, prefix) {
      if (!isUnknown(file)) return format.skips?.(file, prefix) ?? false;
      const name = nameOf(file);
      if (file.size === 0 || isHidden(name) || NOTES.test(name) || isJobFile(file.path, prefix)) return true;
      return !settings.strict && name.includes('.') && passOver(file);
    },
    async *read(file, signal, reject, offload) {
      if (!isUnknown(file)) return yield* format.read(file, signal, reject, offload);
      const found = await formatOfContent(file);
      // The format that this name would have is the one that its bytes show.
      if (found !== undefined)
        return yield* format.read(
          { ...file, path: file.path + FORMATS[found].extensions[0] },
          signal,
          reject,
        );
      if (file.prefix !== undefined && !settings.strict) return void passOver(file);
      const others =
        file.prefix === undefined ? '' : ' To leave it out, use a glob such as *.csv, or set strict: false.';
      throw new FaucetError('BAD_INPUT', `${file.name} has no extension that names a format`, {
        hint: `Set format: ${Object.keys(FORMATS).join(', ')}.${others}`,
      });
    },
  };
}

/** Hive calls its files such as `000000_0`. A pipe cannot be looked at and then read. */
async function formatOfContent(file: InputFile): Promise<FormatName | undefined> {
  if (!file.isLocal && (file.size ?? 0) < 4) return undefined;
  const input = await file.openRanges('its format').catch(failing('read', file.name));
  const start = await input.read(0, Math.min(4, input.size)).finally(() => input.close?.());
  const name = SIGNATURES.get(Buffer.from(start).toString('latin1'));
  return Object.keys(FORMATS).find((each): each is FormatName => each === name);
}
