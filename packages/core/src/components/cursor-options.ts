import type { OptionFault } from '../basics/errors.ts';
import { type OptionValues, option } from './options.ts';

export const LOOKBACK = /^(\d+(?:\.\d+)?) ?([smhdw])?$/;

/** The keys of an `incremental` block, in a table source and under `per_table`. */
export const cursorOptions = {
  cursor_field: option
    .string('A column that never goes down for a new or changed row.')
    .example('updated_at'),
  key: option
    .list(
      "The columns that tell apart rows with the same cursor. If empty, an append goes by the table's primary key, or else all columns.",
      option.string(),
    )
    .default([]),
  lookback: option
    .string(
      'Read again this far behind the bookmark, for rows that are written with an old cursor: 30s, 5m, 2h, 1d, 1w, or a number for a numeric cursor. It needs upsert.',
    )
    .optional()
    .example('5m'),
  on_null: option
    .choice('For a row whose cursor is null: fail, read it once, or leave it out.', [
      'error',
      'include',
      'skip',
    ])
    .default('error'),
};

export type CursorOptions = OptionValues<typeof cursorOptions>;

export function checkIncremental(incremental: CursorOptions | undefined): OptionFault[] {
  if (incremental?.lookback === undefined || LOOKBACK.test(incremental.lookback)) return [];
  return [
    { path: ['incremental', 'lookback'], message: 'must be a number, or one with s, m, h, d or w after it' },
  ];
}
