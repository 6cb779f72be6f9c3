import { setTimeout as sleep } from 'node:timers/promises';
import { FaucetError } from '@faucet/core';
import { repeatedKeySql } from '@faucet/tables/mirror/copies.ts';
import type { Snapshot } from '@faucet/tables/mirror/database.ts';
import { streamId } from '@faucet/tables/mirror/patterns.ts';
import { resultBatches } from '@faucet/tables/sql/bulk/result-rows.ts';
import { inTable } from '@faucet/tables/sql/mirror.ts';
import { nameList, quoteName, quoteTable } from '@faucet/tables/sql/quoting.ts';
import type { ResultSettings } from '@faucet/tables/sql/result-batches.ts';
import { comparePositions, type Position, spellPosition } from '../binlog/position.ts';
import { errorNumber } from '../connection/errors.ts';
import type { Server } from '../connection/options.ts';
import type { MysqlSession } from '../connection/session.ts';
import type { MysqlTable } from './catalog.ts';
import { confirmed, logStatus, openSession } from './server.ts';
import { BEGIN, beginInLog } from './snapshot-place.ts';

/** Writers queue behind a lock that is waited for, so the wait is short and is tried again. */
const LOCK_WAIT_SECONDS = 1;
const LOCK_ATTEMPTS = 30;
const LOCK_NOT_GIVEN = [1205, 1213];
const NO_SUCH_TABLE = 1146;
const IN_USE_LOOKS = 20;

export interface SnapshotSettings extends ResultSettings {
  readonly server: Server;
  /** Those of the tables that still exist, as they are now. */
  relist(tables: readonly MysqlTable[]): Promise<MysqlTable[]>;
}

/** Waits until the statements that are writing to these tables have ended. */
async function outwaitStatements(session: MysqlSession, tables: readonly MysqlTable[]): Promise<void> {
  let left = tables;
  for (let looks = 0; looks < IN_USE_LOOKS && left.length > 0; looks++) {
    const rows = await session.show('show open tables where In_use > 0');
    const inUse = new Set(rows.map(([schema, name]) => `${schema}.${name}`.toLowerCase()));
    left = left.filter(({ schema, name }) => inUse.has(`${schema}.${name}`.toLowerCase()));
  }
  // Readers may always have these in use. Each statement releases the lock of the one before.
  for (const table of left) await session.run(`lock tables ${quoteTable(table)} read`);
}

/**
 * Locks the tables that have no transactions. On MySQL, a plain READ lock holds one table while it waits for a
 * transaction in the next, and a deadlock fails that transaction. READ LOCAL waits only for statements, but lets
 * rows be appended out of its sight, so there this gives a place in the log before which it sees them all.
 */
async function lock(
  session: MysqlSession,
  tables: readonly MysqlTable[],
  inLog: boolean,
): Promise<Position | undefined> {
  const isMysql = session.flavour === 'mysql';
  await session.run(`set lock_wait_timeout = ${LOCK_WAIT_SECONDS}`);
  const place = isMysql && inLog ? (await logStatus(session)).end : undefined;
  if (place !== undefined) await outwaitStatements(session, tables);
  const mode = isMysql ? 'read local' : 'read';
  await session.run(`lock tables ${tables.map((table) => `${quoteTable(table)} ${mode}`).join(', ')}`);
  return place;
}

/**
 * One transaction reads the tables that have transactions. The others come first and are locked until all have been
 * read, on the connection that holds the lock, since any other would queue behind the writers that wait for it.
 */
async function attempt(
  wanted: readonly MysqlTable[],
  inLog: boolean,
  settings: SnapshotSettings,
  signal: AbortSignal,
): Promise<Snapshot<MysqlTable>> {
  const { server } = settings;
  const open = (): Promise<MysqlSession> => openSession(server, signal);
  const versioned = wanted.filter((table) => table.hasTransactions);
  const plain = wanted.filter((table) => !table.hasTransactions);
  const reader = await open();
  let holder: MysqlSession | undefined;
  const close = async (): Promise<void> => void (await Promise.all([reader.close(), holder?.close()]));
  try {
    if (plain.length > 0) holder = await open();
    const lockedFrom = holder && (await lock(holder, plain, inLog));
    const span = inLog ? await beginInLog(reader, server, signal) : void (await reader.run(BEGIN));
    // A table that a transaction has used keeps its columns and its name until that ends.
    await reader.run(`set lock_wait_timeout = ${LOCK_WAIT_SECONDS}`);
    for (const table of versioned) await reader.show(`select 1 from ${quoteTable(table)} limit 0`);
    const locked = new Set(plain.map(streamId));
    const tables = await settings.relist(wanted);
    const isLocked = (table: MysqlTable): boolean => locked.has(streamId(table));
    const spell = async (place: Position): Promise<string> =>
      spellPosition(await confirmed(server, place, signal));
    const position = span && (await spell(span.to));
    const from = lockedFrom ?? span?.from;

    return {
      tables: [...tables.filter(isLocked), ...tables.filter((table) => !isLocked(table))],
      position,
      replayFrom: from && comparePositions(from, span!.to) < 0 ? await spell(from) : undefined,
      readers: 1,
      async repeatsKey(table: MysqlTable) {
        const sql = repeatedKeySql(quoteTable(table), table.key.map(quoteName));
        return (await (isLocked(table) ? holder! : reader).show(sql)).length > 0;
      },
      async *read(table: MysqlTable, { adjusted } = {}) {
        // By name, since `*` leaves out invisible columns.
        const sql = `select ${nameList(table.columns.map(({ name }) => name))} from ${quoteTable(table)}`;
        const session = isLocked(table) ? holder! : reader;
        try {
          yield* resultBatches(session, [{ sql, values: [], columns: table.results }], settings, adjusted);
          if (locked.delete(streamId(table)) && locked.size === 0) await session.run('unlock tables');
        } catch (thrown) {
          throw inTable(table, thrown);
        }
      },
      close,
    };
  } catch (thrown) {
    await close();
    throw thrown;
  }
}

export async function takeSnapshot(
  tables: readonly MysqlTable[],
  inLog: boolean,
  settings: SnapshotSettings,
  signal: AbortSignal,
): Promise<Snapshot<MysqlTable>> {
  let wanted = tables;
  for (let attempts = 0; attempts < LOCK_ATTEMPTS; attempts++) {
    try {
      return await attempt(wanted, inLog, settings, signal);
    } catch (thrown) {
      if (errorNumber(thrown) === NO_SUCH_TABLE) wanted = await settings.relist(wanted);
      else if (LOCK_NOT_GIVEN.includes(errorNumber(thrown)))
        await sleep(1000 * LOCK_WAIT_SECONDS, undefined, { signal });
      else throw thrown;
    }
  }
  throw new FaucetError(
    'QUERY_FAILED',
    'cannot take a snapshot: another session has held one of the tables for a minute',
    {
      hint: 'information_schema.innodb_trx and SHOW PROCESSLIST show which. Run again when it has ended.',
      retryable: true,
      kind: 'timeout',
    },
  );
}
