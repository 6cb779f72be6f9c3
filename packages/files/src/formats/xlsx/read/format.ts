import type { Logger } from '@faucet/core';
import type { ReadFormat } from '../../../format.ts';
import { warningOnce } from '../../text-reader.ts';
import type { ExcelReadSettings } from '../options.ts';

/** Excel keeps such a file beside a workbook that is open. */
const LOCK_FILE = /(^|\/)~\$[^/]*$/;

export function excelReader(settings: ExcelReadSettings, log: Logger): ReadFormat {
  const warn = warningOnce(log);
  return {
    skips: ({ path }) => LOCK_FILE.test(path),
    untyped: () => 'sheet',
    async *read(file, signal, reject) {
      const { readWorkbook } = await import('./read-workbook.ts');
      yield* readWorkbook(file, settings, warn, signal, reject);
    },
  };
}
