import { parse, resolve } from 'node:path';
import {
  type ComponentContext,
  checkLocalPath,
  type DatasetAddress,
  fileAddress,
  type OptionFault,
  type OptionValues,
  option,
  type SqlName,
} from '@faucet/core';

export const DEFAULT_SCHEMA = 'main';

export const databaseOption = option
  .string('The file, as a path or duckdb:path.')
  .syntax('path')
  .example('shop.duckdb');

export const engineOptions = {
  memory_limit: option
    .string(
      "DuckDB's memory, such as 2GB. Past it, DuckDB spills to the temporary folder. If unset: half of the machine's, or of a container's limit.",
    )
    .optional()
    .example('2GB'),
  threads: option.integer("DuckDB's threads. If unset: one for each core.", { minimum: 1 }).optional(),
  lock_timeout: option
    .integer('Seconds to wait while another program has the file open.', { minimum: 0 })
    .default(30),
};

type FileOptions = OptionValues<typeof engineOptions> & { readonly database: string };

export interface TableName extends SqlName {
  readonly schema: string;
}

/** A configured database, as far as it is known without opening it. Only `path` may hold a secret. */
export interface DatabaseFile extends OptionValues<typeof engineOptions> {
  readonly path: string;
  /** What messages call it. */
  readonly label: string;
  readonly address: DatasetAddress;
  /** What SQL calls it: the file's name without its ending. */
  readonly catalog: string;
}

/**
 * The files of the sinks that have been configured. DuckDB opens a file once in a process, for reading or for writing,
 * so a source of such a file opens it for writing too.
 */
export const filesOfSinks = new Set<string>();

const pathOf = (database: string): string => database.replace(/^duckdb:(\/\/)?/, '');

export function checkFile({ database, memory_limit }: FileOptions): OptionFault[] {
  const path = pathOf(database);
  const faults = checkLocalPath('database', path);
  if (path === '' || /^(:memory:|md:|motherduck:)/.test(path))
    faults.push({ path: ['database'], message: 'must name a local file' });
  if (memory_limit !== undefined && !/^\d+(\.\d+)? ?[KMGT]i?B$/i.test(memory_limit))
    faults.push({ path: ['memory_limit'], message: 'is not a size', hint: 'Write it as 512MB or 2GB.' });
  return faults;
}

/** The names are those that dbt-ol gives the tables of dbt-duckdb, whose profile has the absolute path. */
export function databaseFile(given: FileOptions, { secrets, templates }: ComponentContext): DatabaseFile {
  const { database, memory_limit, threads, lock_timeout } = given;
  const path = pathOf(database);
  const label = pathOf(secrets.masked(database));
  const template = pathOf(templates?.get(database) ?? label);
  const { name, uri } = fileAddress(path, { secrets, templates: new Map([[path, template]]) });
  const address = { namespace: `duckdb://${name}`, uri, connects: 'anytime' } as const;
  const stem = parse(name).base.split('.').find(Boolean) ?? '';
  const catalog = ['main', 'temp', 'system'].includes(stem) ? `${stem}_db` : stem;
  return { path: resolve(path), label, address, catalog, memory_limit, threads, lock_timeout };
}

/** With no schema given, the first dot ends one. */
export function tableName(schema: string | undefined, written: string): TableName {
  const dot = schema === undefined ? written.indexOf('.') : -1;
  return dot < 0
    ? { schema: schema ?? DEFAULT_SCHEMA, name: written }
    : { schema: written.slice(0, dot), name: written.slice(dot + 1) };
}

export function showTable({ schema = DEFAULT_SCHEMA, name }: SqlName): string {
  return schema === DEFAULT_SCHEMA ? name : `${schema}.${name}`;
}

export function datasetName({ catalog }: DatabaseFile, { schema = DEFAULT_SCHEMA, name }: SqlName): string {
  return `${catalog}.${schema}.${name}`;
}

/** The same for two spellings of one table. */
export function tableId(path: string, { schema = DEFAULT_SCHEMA, name }: SqlName): string {
  return `${path}/${`${schema}.${name}`.toLowerCase()}`;
}
