import { statSync, truncateSync } from 'node:fs';
import { freshDuckdb } from '../support/duckdb.ts';
import type { Harness } from './suite/harness.ts';

const TYPES = { integer: 'bigint', decimal: 'decimal(38,9)', float: 'double', bytes: 'blob' };

function literal(text, kind) {
  if (text === null || text === undefined) return 'null';
  return kind === 'bytes' ? `from_base64('${text}')` : `'${text.replaceAll("'", "''")}'`;
}

export default {
  source: 'duckdb',
  sink: 'duckdb',
  isInterop: true,
  openMirror() {
    const db = freshDuckdb();
    return {
      sink: { database: db.path, schema: 'app', threads: 1 },
      select: (list, table) =>
        db.rows(`select ${list.map((each) => `(${each})::varchar`)} from app.${table}`),
      keyOf: (table) =>
        db.lines(
          `select unnest(constraint_column_names) from duckdb_constraints() where table_name = '${table}' and constraint_type = 'PRIMARY KEY'`,
        ),
      create: (table, columns, key) =>
        db.sql(
          `create table app.${table} (${columns.replace('$integer', 'bigint').replaceAll('$', '')}, primary key (${key}))`,
        ),
    };
  },
  open() {
    const db = freshDuckdb();
    const configs = (database) => ({
      source: { database, table: 't', threads: 1 },
      // DuckDB writes rows out by the hundred thousand, or when it reaches this limit.
      sink: { database, table_name: 't', threads: 1, memory_limit: '24MB' },
    });
    return {
      ...configs(db.path),
      dataset: { namespace: `duckdb://${db.path}`, name: 'shop.main.t' },
      incremental: { incremental: { cursor_field: 'id' } },
      sql: (text) => db.sql(text.replaceAll('$table', 't').replace(') stored', ') virtual')),
      seed({ kinds, rows }) {
        const columns = Object.entries(kinds);
        const values = rows.map((row) => `(${columns.map(([name, kind]) => literal(row[name], kind))})`);
        const definitions = columns.map(([name, kind]) => `"${name}" ${TYPES[kind] ?? kind}`);
        return db.sql(
          `create table if not exists t (${definitions}); ${rows.length > 0 ? `insert into t values ${values}` : ''}`,
        );
      },
      async stored() {
        const columns = await db.columns('t');
        const cells = columns.map(([name, type]) =>
          type === 'BLOB' ? `to_base64("${name}")` : `"${name}"::varchar`,
        );
        const rows = columns.length === 0 ? [] : await db.rows(`select ${cells} from t`);
        return rows.map((row) => Object.fromEntries(row.map((cell, index) => [columns[index][0], cell])));
      },
      breakSource: () => void truncateSync(db.path, statSync(db.path).size >> 1),
      withSecret: () => configs('faucet.yaml/${secret:SUITE_SECRET}.duckdb'),
    };
  },
} satisfies Harness;
