import { type OptionType, option, type SourceDefinition } from '@faucet/core';
import { patternFault } from '@faucet/tables/mirror/patterns.ts';
import { sourceOptions } from '@faucet/tables/sql/source.ts';
import { checkConnectionUrl, connectionUrlOption } from './options.ts';

const MOST_UINT32 = 2 ** 32 - 1;

const options = option.object('', {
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

export type CdcOptions = OptionType<typeof options>;

export const mysqlCdcSource: SourceDefinition<CdcOptions> = {
  kind: 'source',
  type: 'mysql-cdc',
  summary: 'Reads a record for each change in the binary log of MySQL or MariaDB.',
  capabilities: { incremental: true, declares: 'types', tracesSql: false },
  identifiedBy: ['connection_url'],
  options,
  check: (given) => [
    ...checkConnectionUrl(given.connection_url),
    ...(['include_tables', 'exclude_tables'] as const).flatMap((key) =>
      given[key]
        .map(patternFault)
        .flatMap((fault, index) => (fault ? [{ path: [key, index], ...fault }] : [])),
    ),
  ],
  create: async (given, context) => (await import('./mirror/feed.ts')).mysqlFeed(given, context),
};
