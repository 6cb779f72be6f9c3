import { existsSync } from 'node:fs';
import { mkdir, stat, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BUSY, resultCodeOf } from '@faucet/connectors/sqlite/errors.ts';
import { FaucetError, messageOf } from '@faucet/core';
import Libsql from 'libsql/promise';
import type { Database, Inserted, Parameter, Query, Transaction } from './database.ts';
import type { NewEvent } from './event-store.ts';
import { checkFormat, createTables, HEAD } from './schema.ts';

const LOCK_WAIT_MS = 30_000;
const MOST_STATEMENTS = 32;
const INSERT = 'insert into faucet_lineage_events values (?, ?, ?, ?, ?, ?, ?, ?, ?) on conflict do nothing';

/** The part of libsql's promise API that is used. `exec` and the first step of `iterate` run on another thread. */
interface Statement {
  raw(): Statement;
  columns(): unknown[];
  run(values: readonly Parameter[]): { readonly changes: number };
  get(values: readonly Parameter[]): unknown[];
  iterate(values: readonly Parameter[]): Promise<Iterable<unknown[]>>;
}

interface Handle {
  readonly inTransaction: boolean;
  prepare(sql: string): Promise<Statement>;
  exec(sql: string): Promise<void>;
  interrupt(): void;
  close(): void;
}

function queryOn(handle: Handle, doing: string): Query {
  // libsql frees a statement and its values only when it is garbage collected, which their size does not hasten.
  const prepared = new Map<string, Statement>();
  return async <Row>(sql: string, values: readonly Parameter[] = []): Promise<Row[]> => {
    try {
      if (values.length === 0 && !/^\s*select/.test(sql)) return await handle.exec(sql).then(() => []);
      const statement = prepared.get(sql) ?? (await handle.prepare(sql.replaceAll('$', '?')));
      if (prepared.size === MOST_STATEMENTS) prepared.clear();
      prepared.set(sql, statement);
      if (statement.columns().length > 0) return [...(await statement.raw().iterate(values))] as Row[];
      statement.run(values);
      return [];
    } catch (thrown) {
      throw sqliteError(doing, thrown);
    }
  };
}

function sqliteError(doing: string, cause: unknown): FaucetError {
  if (cause instanceof FaucetError) return cause;
  return new FaucetError('QUERY_FAILED', `${doing}: ${messageOf(cause)}`, { cause });
}

/** A connection does one thing at a time, and a call that waited for it would stop the whole server. */
function inTurn<Args extends unknown[], Result>(
  work: (...args: Args) => Promise<Result>,
): (...args: Args) => Promise<Result> {
  let last: Promise<unknown> = Promise.resolve();
  return (...args) => {
    const done = last.then(() => work(...args));
    last = done.catch(() => {});
    return done;
  };
}

/** SQLite's own wait for a lock would hold one of libsql's few threads, which the lock's holder may need. */
async function onceFree<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  for (const giveUpAt = Date.now() + LOCK_WAIT_MS; ; await sleep(1 + 10 * Math.random())) {
    try {
      return await work();
    } catch (thrown) {
      const cause = thrown instanceof FaucetError ? thrown.cause : thrown;
      if (resultCodeOf(cause ?? {}) !== BUSY || Date.now() > giveUpAt) throw thrown;
    }
  }
}

async function connect(path: string): Promise<Handle> {
  const handle = new Libsql(path, {}) as unknown as Handle;
  await onceFree(() => handle.exec('pragma synchronous = full; pragma fullfsync = on'));
  return handle;
}

async function setUp(writer: Handle, name: string, mayCreate: boolean): Promise<void> {
  const query = queryOn(writer, `cannot open ${name}`);
  if (writer.inTransaction) await writer.exec('rollback');
  await writer.exec(mayCreate ? 'pragma page_size = 8192; begin immediate' : 'begin');
  const tables = (await query<[string]>(`select name from sqlite_schema where type = 'table'`)).flat();
  if (tables.length === 0 && mayCreate) await createTables(query, { position: 'integer', bytes: 'blob' });
  else if (!tables.includes('faucet_lineage_store'))
    throw new FaucetError('STATE_INVALID', `${name} is a database of something else`, {
      hint: 'Give --store a file of its own.',
    });
  await checkFormat(query, name);
  await writer.exec('commit');
  // Each checkpoint holds up the writers for several syncs, so there is one for 32 MiB of log, not for 8.
  if (mayCreate) await query('pragma journal_mode = wal; pragma wal_autocheckpoint = 4000');
}

export async function openSqlite(given: string, mayCreate: boolean): Promise<Database> {
  // An absolute path is never taken for a URL, or for a database in memory.
  const path = resolve(given);
  const name = `the store ${given}`;
  if (!mayCreate && !existsSync(path)) throw new FaucetError('NOT_FOUND', `there is no store ${given}`);
  // libsql has a thread for each core. With one, a long scan would hold up every commit.
  process.env.TOKIO_WORKER_THREADS ??= '4';
  let writer: Handle | undefined;
  try {
    await mkdir(dirname(path), { recursive: true });
    // Keys would guard little if every user of the machine could read the file.
    if (!existsSync(path)) await writeFile(path, '', { flag: 'a', mode: 0o600 });
    if ((await stat(path)).isDirectory()) throw new Error('it is a folder');
    writer = await connect(path);
    await onceFree(() => setUp(writer!, name, mayCreate));
    return await databaseOn(name, writer, await connect(path), await connect(path));
  } catch (cause) {
    if (writer?.inTransaction) await writer.exec('rollback');
    writer?.close();
    if (cause instanceof FaucetError) throw cause;
    throw new FaucetError('READ_FAILED', `cannot open ${name}: ${messageOf(cause)}`, {
      hint: '--store takes the path of a SQLite file that faucet may write, or a postgres:// URL.',
      cause,
    });
  }
}

async function databaseOn(name: string, writer: Handle, reader: Handle, scanner: Handle): Promise<Database> {
  const begin = await writer.prepare('begin immediate');
  const insert = await writer.prepare(INSERT);
  const head = (await writer.prepare(HEAD)).raw();
  const transaction: Transaction = {
    query: queryOn(writer, `cannot write to ${name}`),
    async insertEvents(events: readonly NewEvent[], receivedAt: number): Promise<Inserted> {
      const after = Number(head.get([])[0]);
      let last = after;
      const positions = events.map(({ time, digest, run, subject, shape, text }) => {
        const row = [last + 1, receivedAt, time, digest, run, subject, shape, text.length, text];
        return insert.run(row).changes === 0 ? undefined : ++last;
      });
      return { after, positions };
    },
  };
  const write = inTurn(async (work: (transaction: Transaction) => Promise<unknown>) => {
    try {
      await onceFree(() => begin.run([]));
      const result = await work(transaction);
      await writer.exec('commit');
      return result;
    } catch (thrown) {
      if (writer.inTransaction) await writer.exec('rollback');
      throw sqliteError(`cannot write to ${name}`, thrown);
    }
  }) as Database['write'];
  function readerOn(handle: Handle): Query {
    const query = queryOn(handle, `cannot read ${name}`);
    return inTurn((sql: string, values?: readonly Parameter[]) =>
      onceFree(() => query(sql, values)),
    ) as Query;
  }
  const [read, scan] = [readerOn(reader), readerOn(scanner)];
  return {
    name,
    now: `cast(unixepoch('subsec') * 1000 as integer)`,
    read,
    scan,
    stopScan: () => scanner.interrupt(),
    write,
    async close(): Promise<void> {
      await Promise.allSettled([read('select 1'), scan('select 1'), write(async () => {})]);
      // A stopped server leaves everything in the one file, which can then be copied.
      await transaction.query('pragma busy_timeout = 1000; pragma wal_checkpoint(truncate)').catch(() => {});
      for (const handle of [scanner, reader, writer]) handle.close();
    },
  };
}
