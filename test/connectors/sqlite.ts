import { existsSync, statSync, truncateSync } from 'node:fs';
import { rowsFromHex, seedSql } from '../support/seed-sql.ts';
import { freshSqlite, hasSqliteShell } from '../support/sqlite.ts';
import type { Harness } from './suite/harness.ts';

const TYPES = { decimal: 'decimal_text', float: 'real', bytes: 'blob', json: 'json_text' };

export default {
  source: 'sqlite',
  sink: 'sqlite',
  isInterop: !hasSqliteShell,
  serial: 'integer primary key autoincrement',
  openMirror() {
    const db = freshSqlite();
    return {
      sink: { database_url: db.path },
      select: (list, table) =>
        db.lines(`select json_array(${list}) from ${table}`).map((line) => JSON.parse(line)),
      keyOf: (table) => db.lines(`select name from pragma_table_info('${table}') where pk > 0`),
      create: (table, columns, key) =>
        db.sql(`create table ${table} (${columns.replaceAll('$', '')}, primary key (${key}))`),
    };
  },
  open() {
    const db = freshSqlite();
    const configs = (database_url) => ({
      source: { database_url, table: 't' },
      sink: { database_url, table_name: 't' },
    });
    return {
      ...configs(db.path),
      dataset: { namespace: db.namespace, name: db.nameOf('t') },
      incremental: { incremental: { cursor_field: 'id' } },
      sql: (text) => db.sql(text.replaceAll('$table', 't')),
      seed: (table) => db.sql(seedSql(table, TYPES, (hex) => `cast(${hex} as text)`)),
      stored() {
        const columns = existsSync(db.path) ? db.lines("select name, type from pragma_table_xinfo('t')") : [];
        const types = Object.fromEntries(columns.map((line) => line.split('|')));
        const names = Object.keys(types);
        const text = (name) => `iif(typeof(${name}) = 'real', quote(${name}), ${name})`;
        const cells = names.map((name) => `iif(${name} is null, '-', hex(${text(name)}))`);
        const rows =
          names.length === 0
            ? []
            : rowsFromHex(db.lines(`select ${cells} from t`), names, (name) => types[name] === 'BLOB');
        // The shell writes a REAL with more digits than tell it apart.
        const reals = names.filter((name) => types[name] === 'REAL');
        for (const row of rows) for (const name of reals) row[name] &&= String(Number(row[name]));
        return rows;
      },
      breakSource: () => void truncateSync(db.path, statSync(db.path).size >> 1),
      withSecret: () => configs('faucet.yaml/${secret:SUITE_SECRET}.db'),
    };
  },
} satisfies Harness;
