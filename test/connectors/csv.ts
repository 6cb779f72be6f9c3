import { parse } from 'csv-parse/sync';
import { filePlace } from './suite/file-place.ts';
import type { Harness } from './suite/harness.ts';
import { csvText } from './suite/tables.ts';

export const decodeCsv = (bytes) =>
  parse(bytes, { columns: true, cast: (text, { quoting }) => (text === '' && !quoting ? null : text) });

export default {
  source: 'csv',
  sink: 'csv',
  open: () =>
    filePlace('rows.csv', { encode: csvText, decode: decodeCsv, sourceOptions: { null_values: [''] } }),
} satisfies Harness;
