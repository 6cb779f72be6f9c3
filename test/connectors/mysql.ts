import { freshMysql } from '../support/mysql.ts';
import { rowsFromHex, seedSql } from '../support/seed-sql.ts';
import type { Harness } from './suite/harness.ts';

const TYPES = {
  integer: 'bigint',
  decimal: 'decimal(38,9)',
  float: 'double',
  boolean: 'bit(1)',
  timestamp: 'datetime(6)',
  timestamptz: 'timestamp(6) null',
  bytes: 'blob',
};

function textOf(hex, kind) {
  const text = `convert(${hex} using utf8mb4)`;
  return kind.startsWith('timestamp') ? `replace(${text}, 'Z', '')` : text;
}

export default {
  source: 'mysql',
  sink: 'mysql',
  services: ['mysql'],
  serial: 'int auto_increment primary key',
  lacks: ['table names in any case'],
  openMirror() {
    const db = freshMysql();
    db.sql(`drop database ${db.name}`);
    return {
      sink: { connection_url: db.url },
      select: (list, table) =>
        db
          .lines(`select ${list.map((each) => `coalesce(hex(concat(${each})), '-')`)} from ${table}`)
          .map((line) =>
            line.split('\t').map((hex) => (hex === '-' ? null : Buffer.from(hex, 'hex').toString())),
          ),
      keyOf: (table) =>
        db.lines(`select column_name from information_schema.statistics
          where table_schema = database() and table_name = '${table}' and index_name = 'PRIMARY' order by seq_in_index`),
      create: (table, columns, key) =>
        db.sql(
          `create table ${table} (${columns.replaceAll('$integer', 'bigint').replaceAll('$text', 'longtext')}, primary key (${key}))`,
        ),
    };
  },
  open() {
    const db = freshMysql();
    const configs = (connection_url) => ({
      source: { connection_url, table: 't' },
      sink: { connection_url, table_name: 't' },
    });
    return {
      ...configs(db.url),
      dataset: { namespace: db.namespace, name: db.nameOf('t') },
      incremental: { incremental: { cursor_field: 'id' } },
      sql: (text) => db.sql(text.replaceAll('$table', 't')),
      seed: (table) => db.sql(seedSql(table, TYPES, textOf)),
      stored() {
        const columns = db.lines(`select column_name, data_type from information_schema.columns
          where table_schema = database() and table_name = 't'`);
        const types = Object.fromEntries(columns.map((line) => line.split('\t')));
        const names = Object.keys(types);
        const cells = names.map((name) => `coalesce(hex(concat(\`${name}\`)), '-')`);
        return names.length === 0
          ? []
          : rowsFromHex(db.lines(`select ${cells} from t`), names, (name) => types[name].endsWith('blob'));
      },
      breakSource: () => ({
        table: null,
        query: 'select id, pow(if(id < 2400, 1, 10), 999) as large from t',
      }),
      breakSink: db.disconnect,
      withSecret: (password) =>
        configs(Object.assign(new URL(db.url), { username: 'nobody', password }).href),
    };
  },
} satisfies Harness;
