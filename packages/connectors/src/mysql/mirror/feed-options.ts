import { type OptionType, option } from '@faucet/core';
import { sourceOptions } from '@faucet/tables/sql/source.ts';
import { connectionUrlOption } from '../connection/options.ts';

const MOST_UINT32 = 2 ** 32 - 1;

export const cdcOptions = option.object('', {
  connection_url: connectionUrlOption,
  server_id: option
    .integer('What the server knows this reader by. No replica may have it. If unset, a random one.', {
      minimum: 1,
      maximum: MOST_UINT32,
    })
    .optional()
    .example(1001),
  include_tables: option
    .list(
      'The tables, each as database.table, where * stands for any characters. If empty, all.',
      option.string(),
    )
    .default([])
    .example(['shop.orders']),
  exclude_tables: option.list('Leave out the tables that match.', option.string()).default([]),
  start_position: option
    .tagged('Where the first run starts: at the end of the log, at its oldest file, or at a place in it.', {
      current: {},
      earliest: {},
      file_pos: {
        file: option.string('A file of the binary log.').example('binlog.000007'),
        pos: option.integer('Where a transaction starts in it.', { minimum: 4, maximum: MOST_UINT32 }),
      },
    })
    .unsupported({ name: 'gtid_set', instead: 'Give the place as file_pos.' })
    .default({ type: 'current' }),
  idle_timeout: option
    .number('When a run has caught up, it goes on until this many seconds pass with no change.', {
      minimum: 0,
    })
    .default(0),
  on_invalid_value: sourceOptions.on_invalid_value,
  max_record_bytes: sourceOptions.max_record_bytes,
});

export type CdcOptions = OptionType<typeof cdcOptions>;
