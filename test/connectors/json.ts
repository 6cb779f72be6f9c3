import { filePlace } from './suite/file-place.ts';
import type { Harness } from './suite/harness.ts';
import { jsonRows } from './suite/tables.ts';

export default {
  source: 'json',
  open: () => filePlace('rows.json', { encode: (table) => `[${jsonRows(table)}]` }),
} satisfies Harness;
