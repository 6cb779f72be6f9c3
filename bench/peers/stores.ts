import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type MysqlService, mysqlClient, startMysql } from '../../scripts/services/mysql.ts';
import * as mysql from '../connectors/mysql.ts';
import * as parquet from '../connectors/parquet.ts';
import * as sqlite from '../connectors/sqlite.ts';
import { use } from '../contenders.ts';
import { duckdbProgram } from '../duckdb.ts';
import { typedCsvRows } from '../orders.ts';
import type { Workbench } from '../workbench.ts';

/** A place other than a text file or one Postgres table, from or to which faucet and its peers move the orders. */
export interface Store {
  /** Puts the orders there. */
  seed(bench: Workbench): unknown;
  source(bench: Workbench): object;
  sink(bench: Workbench): object;
  /** Empties the target. */
  reset(bench: Workbench): void;
  /** Writes the target's rows to `output`, as JSON Lines. */
  dump(bench: Workbench): void;
}

export const MIRRORED_TABLES: readonly string[] = Array.from({ length: 50 }, (_, at) => `t${at}`);
/** Sling spells out true and false. */
const targetColumns = (bench: Workbench): string => mysql.columnsOf(bench).replace('char(1)', 'varchar(5)');

let mariadb: MysqlService | undefined;
export const stopStores = async (): Promise<void> => mariadb?.stop();
export const mysqlUrl = ({ rows }: Workbench): string => `${mariadb!.url}/shop${rows}`;
const inMysql = (bench: Workbench, script: string, url = mysqlUrl(bench)): string =>
  bench.run(['sh', '-c', '"$@" > output', 'sh', ...mysqlClient(url), '--local-infile', '-e', script]);
const inDuckdb = (bench: Workbench, sql: string): string => bench.run([duckdbProgram(), '-c', sql]);
const remove = (bench: Workbench, path: string): void =>
  rmSync(join(bench.folder, path), { force: true, recursive: true });

export const STORES = {
  mysql: {
    async seed(bench) {
      mariadb ??= await startMysql(mysql.SERVER_SETTINGS);
      inMysql(bench, `create database shop${bench.rows}`, mariadb.url);
      inMysql(bench, `create table orders ${mysql.columnsOf(bench)}; ${mysql.loadData(bench, 'orders')}`);
    },
    source: (bench) => use('mysql', { connection_url: mysqlUrl(bench), table: 'orders' }),
    sink: (bench) => use('mysql', { connection_url: mysqlUrl(bench), table_name: 'target' }),
    reset: (bench) =>
      inMysql(
        bench,
        `drop table if exists target, _dlt_version, _dlt_loads, _dlt_pipeline_state; create table target ${targetColumns(bench)}`,
      ),
    dump: (bench) => inMysql(bench, `select ${mysql.recordOf(bench)} from target`),
  },
  sqlite: {
    seed: (bench) => bench.run(['sqlite3', 'orders.db', sqlite.createTable(bench), sqlite.IMPORT]),
    source: () => use('sqlite', { database_url: 'orders.db', table: 'orders' }),
    sink: () => use('sqlite', { database_url: 'target.db', table_name: 'target' }),
    reset(bench) {
      for (const ending of ['', '-wal', '-shm', '-journal']) remove(bench, `target.db${ending}`);
      bench.run(['sqlite3', 'target.db', sqlite.createTable(bench, 'target')]);
    },
    dump: (bench) =>
      bench.run(['sqlite3', 'target.db', '.once output', `select ${mysql.recordOf(bench)} from target`]),
  },
  parquet: {
    seed: (bench) => inDuckdb(bench, `copy (from ${typedCsvRows(bench)}) to 'orders.parquet'`),
    source: () => use('parquet', { source: { type: 'local_path', path: 'orders.parquet' } }),
    sink: (bench) =>
      use('parquet', {
        destination: { type: 'local_path', path: 'files/target.parquet' },
        column_types: parquet.columnTypes(bench),
      }),
    reset: (bench) => remove(bench, 'files'),
    dump: (bench) => inDuckdb(bench, "copy (from 'files/**/*.parquet') to 'output' (format json)"),
  },
  /** The orders in 50 tables of the schema `whole`, to be copied to `copy`. */
  tables: {
    seed: (bench) =>
      bench.sql(
        `create schema whole; ${MIRRORED_TABLES.map(
          (
            name,
            at,
          ) => `create table whole.${name} as select * from orders where id % ${MIRRORED_TABLES.length} = ${at};
          alter table whole.${name} add primary key (id);`,
        ).join('\n')} vacuum freeze analyze`,
      ),
    source: ({ url }) => use('postgres', { connection_url: url, tables: ['whole.*'] }),
    sink: ({ url }) => use('postgres', { connection_url: url, schema: 'copy' }),
    reset: (bench) => bench.sql('drop schema if exists copy cascade; create schema copy; checkpoint'),
    dump(bench) {
      const rows = MIRRORED_TABLES.map((name) => `select row_to_json(t) from copy.${name} t`).join(
        ' union all ',
      );
      bench.sql(`\\copy (${rows}) to 'output' (format csv, quote E'\\x01', delimiter E'\\x02')`);
    },
  },
} satisfies Record<string, Store>;

export type StoreName = keyof typeof STORES;
export const isStore = (name: string): name is StoreName => name in STORES;
