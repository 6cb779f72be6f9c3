import { defineSink, option } from '@faucet/core';
import { maxConnectionsOption } from '@faucet/core/components/connector-options.ts';
import { sinkOptions, sqlSink } from '@faucet/tables/sql/sink.ts';
import { checkSinkOptions } from '@faucet/tables/write/mirror/options.ts';
import { TABLE_CAPABILITIES } from '@faucet/tables/write/table-sink.ts';
import { checkTableOptions } from '@faucet/tables/write/write-options.ts';
import {
  checkDatabaseUrl,
  databaseUrlOption,
  lockTimeoutOption,
  partsOf,
  sqliteDatabase,
} from './options.ts';

export const sqliteSink = defineSink({
  type: 'sqlite',
  summary: 'Loads a table of an SQLite file in one transaction, and creates either if it is missing.',
  capabilities: TABLE_CAPABILITIES,
  identifiedBy: ['database_url', 'table_name', 'deletes'],
  options: option.object('', {
    database_url: databaseUrlOption.example('copy.db'),
    ...sinkOptions,
    lock_timeout: lockTimeoutOption,
    max_connections: maxConnectionsOption.default(1),
  }),
  check: (given) => [
    ...checkDatabaseUrl(given, ['rw', 'rwc']),
    ...checkSinkOptions(given, 'table_name', checkTableOptions),
  ],
  create(given, context) {
    const database = sqliteDatabase(given, context);
    const { path } = partsOf(given.database_url);
    return sqlSink(given, context, database, {
      place: `the database ${database.label}`,
      engine: async () => (await import('./mirror-engine.ts')).sqliteMirrorEngine(database, path),
    });
  },
});
