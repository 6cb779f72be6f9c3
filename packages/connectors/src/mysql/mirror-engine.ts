import { asFaucetError, FaucetError, quoted } from '@faucet/core';
import type { ColumnType, Session } from '@faucet/tables/sql/engine.ts';
import type { MirrorEngine } from '@faucet/tables/sql/mirror-session.ts';
import { quoteName, quoteTable } from '@faucet/tables/sql/quoting.ts';
import { during } from '@faucet/tables/write/dialect.ts';
import { hasLargerSize } from '@faucet/tables/write/mirror/shape.ts';
import type { Server } from './connection/options.ts';
import { withoutCharset } from './connection/schema.ts';
import { MysqlSession } from './connection/session.ts';
import { widerThan } from './types/new-types.ts';

const DATABASE = 'select 1 from information_schema.schemata where schema_name = ?';

/** A type without what two spellings of it may differ in. */
function plain({ sql }: ColumnType): string {
  return withoutCharset(sql)
    .replace(/^(\w*int|year)\(\d+\)/, '$1')
    .replace(/^(datetime|timestamp|time)$/, '$1(0)');
}

export function mysqlMirrorEngine(server: Server): MirrorEngine {
  const creation = `create database if not exists ${quoteName(server.database)} character set utf8mb4`;
  /** The URL's database may not be there to connect to. */
  const onServer = <Result>(
    signal: AbortSignal,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result> =>
    during(MysqlSession.open({ ...server, database: '' }, 'write', 'cannot write to MySQL', signal), work);
  return {
    async exists(signal) {
      if (server.database === '')
        throw new FaucetError('CONFIG_INVALID', "the sink's connection_url names no database");
      return (await onServer(signal, (session) => session.rows(DATABASE, [server.database]))).length > 0;
    },
    checkMayCreate: async (signal) =>
      void (await onServer(signal, (session) => session.fieldsOf({ sql: creation, values: [] }))),
    create: async (signal) => void (await onServer(signal, (session) => session.run(creation))),
    begin: ['set foreign_key_checks = 0', 'start transaction'],
    isSameType: (one, other) => plain(one) === plain(other),
    widens: (from, to) =>
      (/^(decimal|var|datetime|time)/.test(from.sql) && hasLargerSize(plain(from), plain(to))) ||
      widerThan(from, 'mysql').some((wider) => plain(wider) === plain(to) && plain(to) !== plain(from)),
    /** The rows are deleted only afterwards, in the load's transaction. If they do not convert, it starts as NULL. */
    async retype(session, table, { name, type }, isKey) {
      const [alter, column] = [`alter table ${quoteTable(table)}`, quoteName(name)];
      try {
        await session.run(`${alter} modify ${column} ${type.sql}${isKey ? '' : ' null'}`);
      } catch (thrown) {
        if (asFaucetError(thrown).code !== 'VALUE_REJECTED') throw thrown;
        if (isKey) {
          const message = `the key ${quoted(name)} of ${table.name} cannot become ${plain(type)}`;
          throw new FaucetError('WRITE_FAILED', message, {
            hint: 'Drop the table, so that it is made again.',
          });
        }
        const names = [...(await session.describe(table))!.columns.keys()];
        const before = names[names.indexOf(name) - 1];
        const place = before === undefined ? 'first' : `after ${quoteName(before)}`;
        await session.run(`${alter} drop ${column}, add ${column} ${type.sql} null ${place}`);
      }
    },
    holds({ name, type }, value) {
      const column = quoteName(name);
      const exactly = (sql: string): string => `cast(convert(${sql} using utf8mb4) as binary)`;
      if (type.kind === 'text') return `${exactly(column)} <=> ${exactly(value)}`;
      if (type.kind === 'json')
        return `${exactly(`json_extract(${column}, '$')`)} <=> ${exactly(`json_extract(${value}, '$')`)}`;
      return `${column} <=> ${type.sql.startsWith('float') ? `cast(${value} as float)` : value}`;
    },
    deleteOne: (table, condition) => `delete from ${table} where ${condition} limit 1`,
  };
}
