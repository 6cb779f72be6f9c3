import type { Logger } from '@faucet/core';
import { hasRow } from '../../../connector/source.ts';
import type { WriteFormat } from '../../../format.ts';
import { TextWriter } from '../../text-writer.ts';
import { excelReader } from '../read/format.ts';

export function excelWriter(
  settings: { readonly sheet: string; readonly max_records_per_file?: number },
  log: Logger,
): WriteFormat {
  const asWritten = { has_headers: true, skip_rows: 0, skip_footer: 0, merged_cells: 'first' } as const;
  const { read } = excelReader({ ...asWritten, sheet: undefined, null_values: [], batch_size: 1 }, log);
  return {
    extension: '.xlsx',
    contentType: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
    commitsOnce: true,
    dataset: (address) => ({ ...address, plan: (fields) => fields.map((field) => ({ field })) }),
    hasRecord: (file, signal) => hasRow(read(file, signal)),
    async writer(files, signal) {
      const { SheetEncoder } = await import('./sheet-encoder.ts');
      const { asWorkbooks } = await import('./workbook-output.ts');
      const workbooks = asWorkbooks(files, settings.sheet);
      return new TextWriter(workbooks, new SheetEncoder(), signal, settings.max_records_per_file);
    },
  };
}
