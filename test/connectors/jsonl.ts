import { filePlace, linesIn } from './suite/file-place.ts';
import type { Harness } from './suite/harness.ts';
import { jsonLines } from './suite/tables.ts';

export default {
  source: 'jsonl',
  sink: 'jsonl',
  open: () => filePlace('rows.jsonl', { encode: jsonLines, decode: linesIn }),
} satisfies Harness;
