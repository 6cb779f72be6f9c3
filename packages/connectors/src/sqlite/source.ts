import { defineSource, option } from '@faucet/core';
import { checkMirror, tablesOptions } from '@faucet/tables/mirror/options.ts';
import { SOURCE_CAPABILITIES } from '@faucet/tables/read/table-source.ts';
import { checkSource, queryOption, sourceOptions, sqlSource } from '@faucet/tables/sql/source.ts';
import { checkDatabaseUrl, databaseUrlOption, lockTimeoutOption, sqliteDatabase } from './options.ts';

const READS_TIMES = /\b(where|on|having)\b.*\b(datetime|julianday|unixepoch|strftime)\s*\(/is;
const TIMES_AS_TEXT = {
  message: "compares a partition's times as text, which misses rows that spell theirs another way",
  hint: 'Write datetime(column) >= ${partition.start}. For seconds since 1970, use ${partition.start_unix}.',
};

/** SQLite has one writer at a time, so such rows commit in the order of their cursors. */
const IN_ORDER = 'each row gets its cursor inside the transaction that writes it, and no id is used twice';

export const sqliteSource = defineSource({
  type: 'sqlite',
  summary: 'Reads a query or a table from an SQLite file, or mirrors many tables.',
  capabilities: SOURCE_CAPABILITIES,
  identifiedBy: ['database_url', 'table', 'query', 'params'],
  options: option
    .object('', {
      database_url: databaseUrlOption,
      ...sourceOptions,
      ...tablesOptions,
      lock_timeout: lockTimeoutOption,
    })
    .unsupported({
      name: 'changes',
      instead: 'SQLite keeps no log of changes. Leave it out, and each run copies the tables.',
    }),
  query: queryOption('sqlite', (query) => (READS_TIMES.test(query) ? undefined : TIMES_AS_TEXT)),
  check: (given) => [
    ...checkDatabaseUrl(given, ['ro', 'rw', 'rwc']),
    ...checkMirror(given),
    ...(given.tables ? [] : checkSource(given, 'sqlite')),
  ],
  createTables: async (given, context) =>
    given.tables &&
    (await import('./mirror.ts')).sqliteMirror(given, context, sqliteDatabase(given, context), IN_ORDER),
  create: (given, context) => sqlSource(given, context, sqliteDatabase(given, context), IN_ORDER),
});
