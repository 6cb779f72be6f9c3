import { defineSource, option } from '@faucet/core';
import { checkSource, queryOption, SOURCE_CAPABILITIES, sourceOptions, sqlSource } from '../sql/source.ts';
import {
  checkDatabaseUrl,
  databaseUrlOption,
  lockTimeoutOption,
  SQLITE_SQL,
  sqliteDatabase,
} from './options.ts';

export const sqliteSource = defineSource({
  type: 'sqlite',
  summary: 'Reads a query or a table from an SQLite file.',
  capabilities: SOURCE_CAPABILITIES,
  options: option.object('', {
    database_url: databaseUrlOption,
    ...sourceOptions,
    lock_timeout: lockTimeoutOption,
  }),
  query: queryOption(SQLITE_SQL),
  check: (given) => [...checkDatabaseUrl(given, ['ro', 'rw', 'rwc']), ...checkSource(given, SQLITE_SQL)],
  create: (given, context) => sqlSource(given, context, sqliteDatabase(given, context), SQLITE_SQL),
});
