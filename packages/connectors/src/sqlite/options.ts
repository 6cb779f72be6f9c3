import { resolve } from 'node:path';
import { type ComponentContext, checkLocalPath, fileAddress, type OptionFault, option } from '@faucet/core';
import type { Database } from '@faucet/tables/sql/engine.ts';

export const databaseUrlOption = option
  .string('The file, as a path, sqlite:path or sqlite://path.')
  .syntax('path')
  .example('shop.db');

export const lockTimeoutOption = option
  .integer('Seconds to wait while another program has the database locked.', { minimum: 0 })
  .default(30);

interface FileOptions {
  readonly database_url: string;
  readonly lock_timeout: number;
}

/** Only a URL has a query: a file's name may hold a `?`. */
export function partsOf(url: string): { path: string; query: string | undefined } {
  const [, path = url, query] = /^sqlite:(?:\/\/)?([^?]*)(?:\?(.*))?$/s.exec(url) ?? [];
  return { path, query };
}

export function checkDatabaseUrl({ database_url }: FileOptions, modes: readonly string[]): OptionFault[] {
  const { path, query } = partsOf(database_url);
  const fault = (message: string, hint: string): OptionFault[] => [{ path: ['database_url'], message, hint }];
  if (path === '' || path === ':memory:')
    return fault('must name a file', 'A database in memory is gone when the run ends.');
  if (query !== undefined && !modes.some((mode) => query === `mode=${mode}`))
    return fault('has a parameter that is not supported', `It takes only mode=${modes.join(' or ')}.`);
  return checkLocalPath('database_url', path);
}

export function sqliteDatabase(
  { database_url, lock_timeout }: FileOptions,
  { secrets, templates }: ComponentContext,
): Database {
  const { path, query } = partsOf(database_url);
  const shown = partsOf(secrets.masked(database_url)).path;
  const template = partsOf(templates?.get(database_url) ?? secrets.masked(database_url)).path;
  const { name, uri } = fileAddress(path, { secrets, templates: new Map([[path, template]]) });
  const file = { path, mayCreate: query !== 'mode=rw', lockTimeoutMs: 1000 * lock_timeout };
  return {
    dialect: 'sqlite',
    label: shown,
    uri: `sqlite://${shown}`,
    address: { namespace: `sqlite:${name}`, uri },
    name: 'main',
    id: (table) => `${resolve(path)}/${table.name.toLowerCase()}`,
    tableOf: (written) => ({ name: written }),
    nameOf: (table) => table.name,
    nameRule: (name) =>
      name.includes('\0') || !name.isWellFormed() ? 'hold no NUL or half of a surrogate pair' : undefined,
    triggers: `select 1 from sqlite_schema where ? = 'main' and type = 'trigger' and tbl_name = ? collate nocase`,
    connect: async (...purpose) => (await import('./session.ts')).SqliteSession.open(file, ...purpose),
  };
}
