import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { use } from './cli.ts';
import { scratchFolder } from './scratch.ts';

const SETTINGS = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false', threads: '1' };

/** Runs SQL through DuckDB's own driver, with none of faucet's code, and gives the last statement's rows. */
export async function inDuckdb(path, sql, settings = {}) {
  const instance = await DuckDBInstance.create(path, { ...SETTINGS, ...settings });
  const connection = await instance.connect();
  try {
    await connection.run("set TimeZone = 'UTC'");
    return (await connection.runAndReadAll(sql)).getRowsJson();
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

/** A database file that does not exist yet. */
export function freshDuckdb(path = join(scratchFolder(), 'shop.duckdb')) {
  // Read-only, so that it can look while faucet has the file open in this process.
  const rows = (sql) => inDuckdb(path, sql, { access_mode: 'read_only' });
  return {
    path,
    rows,
    sql: (sql) => inDuckdb(path, sql),
    lines: async (sql) => (await rows(sql)).map((row) => row.map((cell) => cell ?? '-').join('|')),
    /** Each column's name and type. */
    columns: async (table) =>
      existsSync(path)
        ? rows(
            `select column_name, data_type from duckdb_columns() where table_name = '${table}' order by column_index`,
          )
        : [],
    use: (config) => use('duckdb', { database: path, threads: 1, ...config }),
  };
}
