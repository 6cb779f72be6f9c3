import { mkdir } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { FaucetError, messageOf } from '@faucet/core';
import Libsql from 'libsql/promise';
import type { Database, Inserted, Parameter, Query, Transaction } from './database.ts';
import type { NewEvent } from './event-store.ts';
import { checkFormat, createTables, HEAD } from './schema.ts';

const LOCK_WAIT_MS = 30_000;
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
  close(): void;
}

function queryOn(handle: Handle): Query {
  return async <Row>(sql: string, values: readonly Parameter[] = []): Promise<Row[]> => {
    const statement = await handle.prepare(sql.replaceAll('$', '?'));
    if (statement.columns().length > 0) return [...(await statement.raw().iterate(values))] as Row[];
    statement.run(values);
    return [];
  };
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

async function connect(path: string): Promise<Handle> {
  const handle = new Libsql(path, {}) as unknown as Handle;
  await handle.exec(
    `pragma busy_timeout = ${LOCK_WAIT_MS}; pragma synchronous = full; pragma fullfsync = on`,
  );
  return handle;
}

async function setUp(writer: Handle, name: string): Promise<void> {
  const query = queryOn(writer);
  await writer.exec('pragma page_size = 8192; begin immediate');
  const tables = (await query<[string]>(`select name from sqlite_schema where type = 'table'`)).flat();
  if (tables.length === 0) await createTables(query, { position: 'integer', bytes: 'blob' });
  else if (!tables.includes('faucet_lineage_store'))
    throw new FaucetError('STATE_INVALID', `${name} is a database of something else`, {
      hint: 'Give --store a file of its own.',
    });
  await checkFormat(query, name);
  await writer.exec('commit');
  await query('pragma journal_mode = wal');
}

export async function openSqlite(given: string): Promise<Database> {
  // An absolute path is never taken for a URL, or for a database in memory.
  const path = resolve(given);
  const name = `the store ${given}`;
  let writer: Handle | undefined;
  try {
    await mkdir(dirname(path), { recursive: true });
    writer = await connect(path);
    await setUp(writer, name);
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
  const insert = await writer.prepare(INSERT);
  const head = (await writer.prepare(HEAD)).raw();
  const transaction: Transaction = {
    query: queryOn(writer),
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
    await writer.exec('begin immediate');
    try {
      const result = await work(transaction);
      await writer.exec('commit');
      return result;
    } catch (thrown) {
      if (writer.inTransaction) await writer.exec('rollback');
      throw thrown;
    }
  }) as Database['write'];
  const read = inTurn(queryOn(reader)) as Query;
  const scan = inTurn(queryOn(scanner)) as Query;
  return {
    name,
    now: `cast(unixepoch('subsec') * 1000 as integer)`,
    read,
    scan,
    write,
    async close(): Promise<void> {
      await Promise.allSettled([read('select 1'), scan('select 1'), write(async () => {})]);
      // A stopped server leaves one file, which can be copied.
      await transaction.query('pragma wal_checkpoint(truncate)');
      for (const handle of [scanner, reader, writer]) handle.close();
    },
  };
}
