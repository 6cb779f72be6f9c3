import { randomUUID } from 'node:crypto';
import { useDatabase } from '../support/postgres.ts';
import type { Harness } from './suite/harness.ts';

const TYPES = { integer: 'bigint', decimal: 'numeric', float: 'float8', bytes: 'bytea', json: 'jsonb' };

export default {
  source: 'postgres',
  sink: 'postgres',
  services: ['postgres'],
  setUp: () => useDatabase("set timezone = 'UTC'"),
  open(db) {
    const table = `t_${randomUUID().slice(0, 8)}`;
    const { hostname, port } = new URL(db.url);
    const configs = (connection_url) => ({
      source: { connection_url, table },
      sink: { connection_url, table_name: table },
    });
    return {
      ...configs(db.url),
      dataset: { namespace: `postgres://${hostname}:${port || 5432}`, name: `${db.name}.public.${table}` },
      incremental: { incremental: { cursor_field: 'id' } },
      async seed({ kinds, rows }) {
        const columns = Object.entries(kinds).map(([name, kind]) => [name, TYPES[kind] ?? kind]);
        const cells = columns.map(([name, type]) =>
          type === 'bytea' ? `decode(r ->> '${name}', 'base64')` : `(r ->> '${name}')::${type}`,
        );
        await db.query(`create table if not exists ${table} (${columns.map((each) => each.join(' '))})`);
        await db.query(`insert into ${table} select ${cells} from json_array_elements($1) r`, [
          JSON.stringify(rows),
        ]);
      },
      async stored() {
        const columns = await db.query(
          'select column_name as name, data_type as type from information_schema.columns where table_name = $1',
          [table],
        );
        const cells = columns.map(({ name, type }) => `${name}${type === 'bytea' ? '' : '::text'}`);
        return columns.length === 0 ? [] : db.query(`select ${cells} from ${table}`);
      },
      breakSource: () => ({ table: null, query: `select id, 1 / (2400 - id) as share from ${table}` }),
      breakSink: () =>
        db.query(`select pg_terminate_backend(pid, 10000) from pg_stat_activity
          where datname = current_database() and pid <> pg_backend_pid() and backend_type = 'client backend'`),
      withSecret: (password) =>
        configs(Object.assign(new URL(db.url), { username: 'nobody', password }).href),
    };
  },
} satisfies Harness;
