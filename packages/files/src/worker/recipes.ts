// Makes a scanner or an encoder again, in a worker thread.

import type { Logger, Recipe } from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import type { Scanner } from '../bytes/scan-batches.ts';
import type { CsvSettings } from '../formats/csv/cells/settings.ts';
import { CsvEncoder, type CsvLayout } from '../formats/csv/encoder.ts';
import { CsvScanner } from '../formats/csv/scanner.ts';
import { JsonDocumentScanner } from '../formats/json/document-scanner.ts';
import { JSON_LINES } from '../formats/json/encoder.ts';
import { JsonLinesScanner } from '../formats/json/lines-scanner.ts';
import type { PageLayout } from '../formats/parquet/write/range-pages.ts';
import type { RecordEncoder } from '../formats/text-writer.ts';

/** No message of a worker thread is shown, so its file needs no name. */
const FILE = '';

/** `notice` hears of each doubt and each bad record. */
export function scannerFrom({ type, options }: Recipe, notice: () => void): Scanner {
  if (type === 'csv') return new CsvScanner(FILE, options as CsvSettings, notice, notice);
  if (type === 'jsonl') return new JsonLinesScanner(FILE, options as ReadLimits, notice);
  const { path, limits } = options as { path: readonly string[] | undefined; limits: ReadLimits };
  return new JsonDocumentScanner(FILE, path, limits);
}

export async function encoderFrom({ type, options }: Recipe, log: Logger): Promise<RecordEncoder> {
  if (type === 'parquet')
    return (await import('../formats/parquet/write/range-pages.ts')).pageEncoder(options as PageLayout);
  return type === 'csv' ? new CsvEncoder(options as CsvLayout, log) : JSON_LINES;
}
