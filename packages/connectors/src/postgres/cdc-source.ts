import { nameMask, type OptionType, option, type SourceDefinition } from '@faucet/core';
import { readLimitOptions } from '@faucet/core/components/connector-options.ts';
import { databaseDataset } from './catalog/dataset.ts';
import { addPasswords, impliedPath, shownDatabase } from './connection/names.ts';
import { checkConnectionUrl, connectionUrlOption } from './connection/options.ts';
import { LSN } from './log/lsn.ts';
import { checkLogNames, logNames } from './log/options.ts';

const options = option
  .object('', {
    connection_url: connectionUrlOption,
    slot_name: option.string('The replication slot. No other reader may use it.').example('orders_feed'),
    publication_name: option
      .string('The publication that names the tables. It must exist.')
      .example('orders_feed'),
    create_slot_if_missing: option
      .boolean('Make the slot on the first run. If false, faucet neither makes nor drops it.')
      .default(true),
    slot_type: option
      .choice('The slot keeps the changes between runs.', ['permanent'])
      .unsupported({ name: 'temporary', instead: 'A temporary slot loses every change between two runs.' })
      .default('permanent'),
    start_lsn: option
      .string("Where the first run starts. If unset, at the slot's position.")
      .optional()
      .example('0/16B3748'),
    idle_timeout: option
      .number(
        'Once a run has all that was committed before it began, go on until this many seconds pass with no change.',
        { minimum: 0 },
      )
      .default(0),
    max_messages: option
      .integer('End the run with the transaction that reaches this many records.', { minimum: 1 })
      .optional()
      .example(100_000),
    status_update_interval: option
      .number('The most seconds between two reports to the server.', { minimum: 0.1, maximum: 30 })
      .default(10),
    max_record_bytes: readLimitOptions.max_record_bytes,
  })
  .unsupported({ name: 'tls', instead: 'Put sslmode and sslrootcert in connection_url.' });

export const postgresCdcSource: SourceDefinition<OptionType<typeof options>> = {
  kind: 'source',
  type: 'postgres-cdc',
  summary: "Reads a record for each change in PostgreSQL's log.",
  capabilities: { incremental: true, declares: 'types', tracesSql: false },
  identifiedBy: ['connection_url', 'slot_name'],
  impliedPath,
  options,
  check: (given) => [
    ...checkConnectionUrl(given.connection_url),
    ...checkLogNames(given, true),
    ...(LSN.test(given.start_lsn ?? '0/0')
      ? []
      : [{ path: ['start_lsn'], message: 'must be such as 0/16B3748' }]),
  ],
  async create(given, context) {
    const { secrets, log } = context;
    const { connection_url } = given;
    addPasswords(connection_url, secrets);
    const mask = nameMask(context);
    const publication = mask.masked(given.publication_name);
    const names = { ...logNames(given, context), isFeed: true };
    const { changeFeed } = await import('@faucet/tables/mirror/feed.ts');
    return changeFeed({
      ...given,
      uri: `${secrets.maskedUrl(connection_url)}?publication=${publication}`,
      dataset: {
        ...databaseDataset({ connection_url, max_connections: 1 }, mask),
        name: `${shownDatabase(connection_url, mask).database}.${publication}`,
      },
      open: async () => (await import('./log/feed.ts')).openFeed({ ...given, names, log }),
    });
  },
};
