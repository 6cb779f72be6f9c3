import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { FaucetError, type Field, type SqlName, type Value } from '@faucet/core';
import type { BulkColumn } from '@faucet/tables/sql/bulk/bulk-column.ts';
import type { ResultRows } from '@faucet/tables/sql/bulk/result-rows.ts';
import type {
  Access,
  BoundSql,
  BulkLoad,
  ColumnChange,
  Reference,
  ResultColumn,
  ResultQuery,
  Row,
  Session,
  Stored,
  Table,
  TableColumns,
} from '@faucet/tables/sql/engine.ts';
import { nameList, quoteName, quoteTable } from '@faucet/tables/sql/quoting.ts';
import { cursorSql, parameterOf, sqliteDialect } from './dialect.ts';
import { type DatabaseFile, type Handle, locate, openHandle, type Statement } from './driver.ts';
import { BUSY, resultCodeOf, sqliteError } from './errors.ts';
import { ColumnPacker } from './packed-columns.ts';
import { PackedReader } from './reader.ts';
import { resultColumn } from './results.ts';
import { describeTable, readyDefinition, referencesAround } from './schema.ts';
import { unpackRows } from './unpack-rows.ts';

const LOCK_POLL_MS = 20;
const MOST_KEPT_STATEMENTS = 256;

/** When this process last worked on each file. A row waits for as long as another row's work goes on. */
const lastProgress = new Map<string, number>();

export class SqliteSession implements Session {
  readonly dialect = sqliteDialect;
  readonly cursor = cursorSql;
  readonly #statements = new Map<string, Statement>();
  /** Again and again, since SQLite forgets an interruption that comes just before a statement starts. */
  readonly #interrupt = (): void => {
    this.#interrupting = setInterval(() => this.handle.interrupt(), LOCK_POLL_MS).unref();
  };
  #interrupting: NodeJS.Timeout | undefined;
  #isClosed = false;
  /** Set once a table is described, as before any load, unless the database's text is UTF-16. */
  #packer: ColumnPacker | undefined;
  #bulkLoad: Promise<unknown> | undefined;
  #references: readonly Reference[] = [];

  private constructor(
    private readonly handle: Handle,
    private readonly file: DatabaseFile & { readonly id: string },
    private readonly doing: string,
    private readonly signal: AbortSignal,
  ) {
    signal.addEventListener('abort', this.#interrupt);
  }

  static async open(
    file: DatabaseFile,
    access: Access,
    doing: string,
    signal: AbortSignal,
  ): Promise<SqliteSession> {
    const { uri, id } = await locate(file, access);
    const handle = await openHandle(uri).catch((thrown: unknown) =>
      Promise.reject(sqliteError(doing, thrown)),
    );
    const session = new SqliteSession(handle, { ...file, id }, doing, signal);
    if (access !== 'write') await handle.exec('pragma query_only = on');
    return session;
  }

  async about(): Promise<string> {
    const [[version, tables]] = (await this.rows(
      `select sqlite_version(), count(*) from sqlite_schema where type = 'table'`,
    )) as [Row];
    return `SQLite ${version}, tables: ${tables}`;
  }

  /** A file keeps its inode when its folder is moved. */
  async serverId(): Promise<string> {
    return String((await stat(this.file.id, { bigint: true })).ino);
  }

  async describe(table: SqlName): Promise<Table | undefined> {
    if ((await this.#encoding()) === 'UTF-8') this.#packer ??= new ColumnPacker();
    return describeTable(this, table);
  }

  /** A statement that met a lock is run again. Left under way, it would keep the file locked until it is collected. */
  async rows(sql: string, values: readonly Value[] = []): Promise<Row[]> {
    const statement = await this.#whenUnlocked(async () => (await this.handle.prepare(sql)).raw());
    return this.#whenUnlocked(async () => [...(await statement.iterate(values.map(parameterOf)))]);
  }

  async fieldsOf({ sql }: BoundSql): Promise<Field[]> {
    return (await this.#columnsOf(sql)).map(({ field }) => field);
  }

  async *stream(query: ResultQuery, rows: ResultRows): AsyncGenerator<void> {
    const columns = await this.#columnsOf(query.sql);
    const isUtf8 = (await this.#encoding()) === 'UTF-8';
    const reader = new PackedReader(this.handle, (work) => this.#whenUnlocked(work), columns, isUtf8);
    rows.begin(columns);
    for await (const chunk of reader.read(query, query.table)) {
      lastProgress.set(this.file.id, performance.now());
      unpackRows(chunk, columns, isUtf8, rows);
      yield;
    }
  }

  begin(): Promise<void> {
    return this.#exec('begin');
  }

  run(sql: string, bound: readonly Stored[] = []): Promise<number> {
    if (bound.length === 0) return this.#exec(sql).then(() => 0);
    return this.#change(sql, (statement) => statement.run(bound).changes);
  }

  bulkLoad(
    table: string,
    _: TableColumns,
    columns: readonly BulkColumn[],
    rowCount: number,
  ): BulkLoad | undefined {
    const insert = this.#packer?.insertOf(table, columns, rowCount);
    if (insert === undefined) return undefined;
    const [sql, bound] = insert;
    return (sent) => {
      const load = this.#change(sql, async (statement) => {
        // Unlike `run`, this works on another thread.
        const stepping = statement.iterate(bound);
        sent();
        return Boolean((await stepping).next().done);
      });
      this.#bulkLoad = load;
      return load;
    };
  }

  async reserve(table: SqlName, overwrites: boolean): Promise<Table | undefined> {
    const references = overwrites ? await referencesAround(this, table) : [];
    // Deleting every row would fail on a foreign key, or cascade. This cannot be set within a transaction.
    if (references.some(({ parent }) => parent.name.toLowerCase() === table.name.toLowerCase())) {
      this.#references = references;
      await this.#exec('pragma foreign_keys = off');
    }
    await this.#exec('begin immediate');
    return this.describe(table);
  }

  create(table: SqlName, columns: TableColumns, key: readonly string[]): Promise<void> {
    const parts = Array.from(columns.values(), ({ name, type }) => `${quoteName(name)} ${type.sql}`);
    if (key.length > 0) parts.push(`primary key (${nameList(key)})`);
    return this.#exec(`create table ${quoteTable(table)} (${parts.join(', ')})`);
  }

  /** ALTER COLUMN is libsql's. It changes only the text of the schema, which any SQLite then reads. */
  async alter(table: SqlName, changes: readonly ColumnChange[]): Promise<void> {
    this.#statements.clear();
    for (const change of changes) {
      const { action, column } = change;
      const name = quoteName(column.name);
      const definition = action === 'add' ? column.type.sql : await readyDefinition(this, table, change);
      await this.#exec(
        `alter table ${quoteTable(table)} ${action === 'add' ? 'add column' : `alter column ${name} to`} ${name} ${definition}`,
      );
    }
  }

  async empty(table: SqlName): Promise<readonly Reference[]> {
    await this.#exec(`delete from ${quoteTable(table)}`);
    return this.#references;
  }

  async commit(): Promise<void> {
    this.signal.removeEventListener('abort', this.#interrupt);
    this.signal.throwIfAborted();
    await this.#exec('commit');
    // In WAL mode, so that a copy of the file alone has the rows.
    await this.rows('pragma wal_checkpoint(passive)').catch(() => {});
  }

  /** The file stays open until its statements are collected, so its locks and its cache are let go first. */
  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    // After a rollback, it would commit its own rows.
    await this.#bulkLoad?.catch(() => {});
    clearInterval(this.#interrupting);
    this.signal.removeEventListener('abort', this.#interrupt);
    if (this.handle.inTransaction) await this.handle.exec('rollback').catch(() => {});
    await this.handle.exec('pragma shrink_memory').catch(() => {});
    this.handle.close();
  }

  async #change<Result>(
    sql: string,
    run: (statement: Statement) => Result | Promise<Result>,
  ): Promise<Result> {
    if (this.#statements.size >= MOST_KEPT_STATEMENTS) this.#statements.clear();
    const wasInTransaction = this.handle.inTransaction;
    try {
      return await this.#whenUnlocked(async () => {
        if (!this.#statements.has(sql)) this.#statements.set(sql, await this.handle.prepare(sql));
        const result = await run(this.#statements.get(sql)!);
        lastProgress.set(this.file.id, performance.now());
        return result;
      });
    } catch (thrown) {
      if (
        !(thrown instanceof FaucetError) ||
        thrown.code !== 'VALUE_REJECTED' ||
        this.handle.inTransaction === wasInTransaction
      )
        throw thrown;
      throw new FaucetError('WRITE_FAILED', `${thrown.message}, and rolled back the load`, thrown);
    }
  }

  async #encoding(): Promise<string> {
    return String((await this.rows('pragma encoding'))[0]![0]);
  }

  #exec(sql: string): Promise<void> {
    return this.#whenUnlocked(() => this.handle.exec(sql));
  }

  async #columnsOf(sql: string): Promise<ResultColumn[]> {
    const encoding = await this.#encoding();
    const statement = await this.#whenUnlocked(() => this.handle.prepare(sql));
    return statement.columns().map(({ name, type }) => resultColumn(name, type ?? '', encoding));
  }

  /** Waits for a lock here and not in SQLite, where the wait would stop the row that holds it. */
  async #whenUnlocked<Result>(attempt: () => Result | Promise<Result>): Promise<Result> {
    for (const start = performance.now(); ; await sleep(LOCK_POLL_MS)) {
      this.signal.throwIfAborted();
      try {
        return await attempt();
      } catch (thrown) {
        this.signal.throwIfAborted();
        const waited = performance.now() - Math.max(start, lastProgress.get(this.file.id) ?? 0);
        if (resultCodeOf(thrown) !== BUSY || waited >= this.file.lockTimeoutMs)
          throw sqliteError(this.doing, thrown);
      }
    }
  }
}
