import { hash } from 'node:crypto';
import { asFaucetError, ByteWriter, FaucetError, type Field, type SqlName, type Value } from '@faucet/core';
import type { Activity, Waiting } from '@faucet/tables/incremental/open-transactions.ts';
import type { BulkColumn } from '@faucet/tables/sql/bulk/bulk-column.ts';
import type { ResultRows } from '@faucet/tables/sql/bulk/result-rows.ts';
import { listsBy } from '@faucet/tables/sql/catalog.ts';
import type {
  Access,
  BoundSql,
  BulkLines,
  ColumnChange,
  Dialect,
  LineFormat,
  Reference,
  ResultQuery,
  Row,
  Session,
  Table,
  TableColumn,
  TableColumns,
} from '@faucet/tables/sql/engine.ts';
import type { Increment } from '@faucet/tables/sql/increment.ts';
import { nameList, quoteName, quoteTable } from '@faucet/tables/sql/quoting.ts';
import { commitInDoubt } from '@faucet/tables/write/table-checks.ts';
import type { Flavour } from '../types/column-types.ts';
import { beginIncrement } from './activity.ts';
import { cursorSql, mysqlDialect, withNumbersInline } from './dialect.ts';
import { changedValue, mysqlError, refusesLoadData, requiresPrimaryKey } from './errors.ts';
import { Link, type Outcome } from './link.ts';
import { decodeLines, linesOf, loadDataStatement } from './load-data.ts';
import type { Server } from './options.ts';
import { resultColumn } from './results.ts';
import { RowPackets } from './row-packets.ts';
import { describeTable, redefinition, referencesTo } from './schema.ts';

const A_DAY_IN_SECONDS = 86_400;
const TRUNCATED_VALUE = 1292;
const TIME_WITH_OFFSET = /\d{4}-\d\d-\d\d[T ][\d:.]+[+-](?!00:?00|00(?![\d:]))\d\d/g;

/** The key of a table with none, on a server that requires one. `select *` leaves it out. */
const ROW_ID = '_faucet_row_id bigint unsigned not null auto_increment invisible primary key';

/** The timeouts are for a slow sink, and for a slow source. */
const SETTINGS = `set names utf8mb4, time_zone = '+00:00', autocommit = 1, sql_auto_is_null = 0, sql_safe_updates = 0, sql_notes = 1,
  sql_quote_show_create = 1, sql_select_limit = 18446744073709551615, net_write_timeout = ${A_DAY_IN_SECONDS}, wait_timeout = ${A_DAY_IN_SECONDS}`;
const LOADING_MODE = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION';
const LOADING = `set sql_mode = '${LOADING_MODE},NO_BACKSLASH_ESCAPES'`;
/** A query means what it does in any other client, so only the modes that change stored values go. */
const CHANGES_VALUES = /^(PAD_CHAR_TO_FULL_LENGTH|EMPTY_STRING_IS_NULL)$/;

export class MysqlSession implements Session {
  readonly dialect: Dialect;
  readonly cursor = cursorSql;
  readonly #scratch = new ByteWriter(0);
  #isStreaming = false;

  private constructor(
    private readonly link: Link,
    private readonly database: string,
    readonly flavour: Flavour,
    private readonly access: Access,
    private readonly doing: string,
    private readonly takesLoadData: boolean,
  ) {
    this.dialect = mysqlDialect(flavour);
  }

  static async open(
    server: Server,
    access: Access,
    doing: string,
    signal: AbortSignal,
  ): Promise<MysqlSession> {
    let link: Link | undefined;
    try {
      link = await Link.open(server, signal, access === 'write');
      await link.query(SETTINGS);
      const [[version, modes, localInfile]] = (await link.query<Row[]>(
        'select version(), @@sql_mode, @@local_infile',
      )) as [[string, string, unknown]];
      const kept = modes.split(',').filter((mode) => /^\w+$/.test(mode) && !CHANGES_VALUES.test(mode));
      await link.query(access === 'read' ? `set sql_mode = '${kept}'` : LOADING);
      if (access === 'read')
        await link.query('set session transaction isolation level repeatable read, read only');
      return new MysqlSession(
        link,
        server.database,
        /mariadb/i.test(version) ? 'mariadb' : 'mysql',
        access,
        doing,
        Number(localInfile) === 1,
      );
    } catch (thrown) {
      await link?.close(false);
      throw mysqlError(doing, thrown, false);
    }
  }

  async about(): Promise<string> {
    const [[version, database, user]] = (await this.rows('select version(), database(), current_user()')) as [
      Row,
    ];
    return `${this.flavour === 'mysql' ? 'MySQL' : 'MariaDB'} ${String(version).replace(/-.*/, '')}, database ${database ?? 'none'}, as ${user}`;
  }

  async serverId(): Promise<string> {
    const [row] = await this.rows(
      this.flavour === 'mysql' ? 'select @@server_uuid' : 'select @@hostname, @@port, @@server_id',
    );
    return row!.join(' ');
  }

  describe(table: SqlName): Promise<Table | undefined> {
    return describeTable(this, this.#inFull(table), this.flavour);
  }

  rows(sql: string, values: readonly Value[] = []): Promise<Row[]> {
    return this.#explained(this.link.execute(...withNumbersInline({ sql, values })));
  }

  /** As `rows`, for a statement that cannot be prepared or is seldom the same. */
  show(sql: string): Promise<Row[]> {
    return this.#explained(this.link.query<Row[]>(sql));
  }

  async fieldsOf(query: BoundSql): Promise<Field[]> {
    const fields = await this.#explained(this.link.prepare(withNumbersInline(query)[0]));
    return fields.map((field) => resultColumn(field).field);
  }

  async *stream(query: ResultQuery, rows: ResultRows): AsyncGenerator<void> {
    const [sql, texts] = withNumbersInline(query);
    await this.#explained(this.link.prepare(sql));
    this.#isStreaming = true;
    try {
      yield* this.link.stream(
        sql,
        texts,
        (fields) => new RowPackets(fields, query.columns ?? fields.map(resultColumn), rows),
        () => rows.ready.length > 0,
      );
    } catch (thrown) {
      throw mysqlError(this.doing, thrown, false);
    }
    this.#isStreaming = false;
    await this.#checkOffsets([sql, ...texts]);
  }

  /** MariaDB compares a time as if it had no offset, and only warns of that. */
  async #checkOffsets(sent: readonly string[]): Promise<void> {
    const times = sent.flatMap((text) => text.match(TIME_WITH_OFFSET) ?? []);
    if (times.length === 0) return;
    const warnings = await this.#explained(this.link.query<Row[]>('show warnings'));
    const misread = times.find((time) =>
      warnings.some(([, code, text]) => Number(code) === TRUNCATED_VALUE && String(text).includes(time)),
    );
    if (misread === undefined) return;
    throw new FaucetError(
      'QUERY_FAILED',
      `${this.doing}: the server ignored the offset of a time in the query`,
      {
        detail: `The time is ${misread}.`,
        hint: 'Give it in UTC, as 2025-01-31 23:00:00, or as from_unixtime(${now.unix}).',
      },
    );
  }

  async begin(): Promise<void> {
    await this.run('start transaction');
  }

  beginIncrement(increment: Increment, waiting: Waiting, connect: () => Promise<Session>): Promise<Activity> {
    return beginIncrement(this, increment, waiting, connect);
  }

  /** Even in strict mode, the server only warns of some of the changes that it makes to a value. */
  async run(sql: string): Promise<number> {
    const { affectedRows, warningStatus } = await this.#explained(this.link.query<Outcome>(sql));
    const warnings =
      warningStatus > 0 && /^(insert|update)/.test(sql)
        ? await this.#explained(this.link.query<Row[]>('show warnings'))
        : [];
    const [, errno, sqlMessage] = warnings.find(([, code]) => changedValue(Number(code))) ?? [];
    if (errno === undefined) return affectedRows;
    // The statement has taken effect, so this cannot be left to the dead letters.
    const { message, detail } = mysqlError(this.doing, { errno: Number(errno), sqlMessage }, true);
    throw new FaucetError('WRITE_FAILED', message, {
      detail,
      hint: 'The server would have changed it. Use a column that holds it.',
    });
  }

  bulkLoad(
    table: string,
    all: TableColumns,
    columns: readonly BulkColumn[],
    rowCount: number,
  ): BulkLines | undefined {
    const lines = this.takesLoadData ? linesOf(all, columns, rowCount, this.#scratch) : undefined;
    return (
      lines && {
        lines,
        format: this.#formatOf(
          table,
          columns.map(({ column }) => column),
        ),
      }
    );
  }

  /** With LOCAL, the server skips a row or changes a value where INSERT would fail, and only warns of it. */
  #formatOf(table: string, columns: readonly TableColumn[]): LineFormat {
    const statement = loadDataStatement(table, columns);
    return {
      statement,
      loadOf: (lines, rowCount) => (sent) =>
        this.#explained(this.link.loadData(statement, lines, sent)).then(
          ({ affectedRows, warningStatus }) => affectedRows === rowCount && warningStatus === 0,
          (thrown: unknown) => (refusesLoadData(thrown) ? false : Promise.reject(thrown)),
        ),
      decode: (lines) => decodeLines(lines, columns),
    };
  }

  async reserve(table: SqlName): Promise<Table | undefined> {
    let found = await this.describe(table);
    if (found === undefined) {
      const lock = hash('sha256', quoteTable(this.#inFull(table)));
      await this.rows(`select get_lock(?, ${A_DAY_IN_SECONDS})`, [lock]);
      found = await this.describe(table);
      // A new table is made at the commit, so a lack of the right would show only then.
      if (found === undefined)
        await this.fieldsOf({ sql: `create table ${quoteTable(table)} (id int)`, values: [] });
      else await this.run('do release_all_locks()');
    }
    await this.begin();
    return found;
  }

  async create(table: SqlName, columns: TableColumns, key: readonly string[]): Promise<void> {
    const parts = Array.from(
      columns.values(),
      ({ name, type }) => `${quoteName(name)} ${type.sql}${key.includes(name) ? '' : ' null'}`,
    );
    if (key.length > 0) parts.push(`primary key (${nameList(key)})`);
    const create = (all: readonly string[]): Promise<number> =>
      this.run(
        `create table ${quoteTable(table)} (${all.join(', ')}) engine = InnoDB character set = utf8mb4`,
      );
    await create(parts).catch((thrown: unknown) => {
      if (!requiresPrimaryKey(thrown)) throw thrown;
      return create([...parts, ROW_ID]);
    });
  }

  async alter(table: SqlName, changes: readonly ColumnChange[]): Promise<void> {
    const [[, creation]] = (await this.#explained(
      this.link.query<Row[]>(`show create table ${quoteTable(table)}`),
    )) as [[string, string]];
    const clauses = listsBy(changes.map((change) => [change.column.name, change])).map((ofColumn) => {
      const { action, column } = ofColumn[0]!;
      if (action === 'widen' || action === 'relax') return `modify ${redefinition(creation, ofColumn)}`;
      return `${action === 'add' ? 'add' : 'modify'} ${quoteName(column.name)} ${column.type.sql} null`;
    });
    // SHOW CREATE TABLE writes its strings with backslashes.
    await this.run(`set sql_mode = '${LOADING_MODE}'`);
    await this.run(`alter table ${quoteTable(table)} ${clauses.join(', ')}`);
    await this.run(LOADING);
  }

  /** Not TRUNCATE, which commits. */
  async empty(table: SqlName): Promise<readonly Reference[]> {
    await this.run('set foreign_key_checks = 0');
    await this.run(`delete from ${quoteTable(table)}`);
    await this.run('set foreign_key_checks = 1');
    return referencesTo(this, this.#inFull(table));
  }

  async commit(): Promise<void> {
    // Tells a connection that was lost before the commit from one lost during it.
    await this.run('do 0');
    this.link.ignoreSignal();
    await this.run('commit and no chain no release').catch((thrown: unknown) => {
      const error = asFaucetError(thrown);
      throw error.code === 'CONNECTION_FAILED' ? commitInDoubt(error) : error;
    });
  }

  close(): Promise<void> {
    return this.link.close(!this.#isStreaming);
  }

  #inFull({ schema = this.database, name }: SqlName): SqlName {
    return { schema, name };
  }

  #explained<Result>(work: Promise<Result>): Promise<Result> {
    return work.catch((thrown: unknown) =>
      Promise.reject(mysqlError(this.doing, thrown, this.access === 'write')),
    );
  }
}
