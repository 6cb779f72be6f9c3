import type { ReadFormat } from '../../format.ts';
import { inferringTypes } from '../../inference/infer-types.ts';
import type { FileEntry } from '../../location.ts';

export interface RecordReadSettings {
  readonly compression: string;
  readonly infer_types: boolean;
}

/** Adds what every format shares: reading from a zip, whose data files `isData` picks, and inferring types. */
export function recordReader(
  format: ReadFormat,
  settings: RecordReadSettings,
  isData: (path: string) => boolean,
): ReadFormat {
  const isZip = ({ path }: FileEntry): boolean => settings.compression === 'auto' && /\.zip$/i.test(path);
  const unzipping: ReadFormat = {
    skips: (file, prefix) => !isZip(file) && (format.skips?.(file, prefix) ?? false),
    untyped: (file) => (isZip(file) ? 'text' : format.untyped?.(file)),
    read(file, signal, reject, offload) {
      if (!isZip(file)) return format.read(file, signal, reject, offload);
      return (async function* () {
        yield* (await import('./zipped-files.ts')).readZip(format, isData, file, signal, reject);
      })();
    },
  };
  return settings.infer_types ? inferringTypes(unzipping) : unzipping;
}
