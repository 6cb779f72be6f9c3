import { setTimeout as sleep } from 'node:timers/promises';
import { FaucetError } from '@faucet/core';
import type { Snapshot } from '@faucet/tables/mirror/database.ts';
import { streamId } from '@faucet/tables/mirror/patterns.ts';
import { resultBatches } from '@faucet/tables/sql/bulk/result-rows.ts';
import { inTable } from '@faucet/tables/sql/mirror.ts';
import { nameList, quoteTable } from '@faucet/tables/sql/quoting.ts';
import type { ResultSettings } from '@faucet/tables/sql/result-batches.ts';
import { during } from '@faucet/tables/write/dialect.ts';
import { type Position, spellPosition } from '../binlog/position.ts';
import { errorNumber } from '../connection/errors.ts';
import type { Server } from '../connection/options.ts';
import type { MysqlSession } from '../connection/session.ts';
import type { MysqlTable } from './catalog.ts';
import { confirmed, logStatus, openSession } from './server.ts';

/** Writers queue behind a lock that is waited for, so the wait is short and is tried again. */
const LOCK_WAIT_SECONDS = 1;
const LOCK_ATTEMPTS = 30;
const LOCK_NOT_GIVEN = [1205, 1213];
const NO_SUCH_TABLE = 1146;
const BEGIN = 'start transaction with consistent snapshot';

export interface SnapshotSettings extends ResultSettings {
  readonly server: Server;
  /** Those of the tables that still exist, as they are now. */
  relist(tables: readonly MysqlTable[]): Promise<MysqlTable[]>;
}

async function lock(session: MysqlSession, tables: readonly MysqlTable[]): Promise<void> {
  await session.run(`set lock_wait_timeout = ${LOCK_WAIT_SECONDS}`);
  await session.run(`lock tables ${tables.map((table) => `${quoteTable(table)} read`).join(', ')}`);
}

/** Begins the snapshot, and gives its exact place in the log. */
async function beginInLog(
  reader: MysqlSession,
  tables: readonly MysqlTable[],
  open: () => Promise<MysqlSession>,
): Promise<Position> {
  if (reader.flavour === 'mariadb') {
    await reader.run(BEGIN);
    const status = new Map((await reader.show("show status like 'binlog_snapshot_%'")) as [string, string][]);
    return {
      file: status.get('Binlog_snapshot_file')!,
      offset: Number(status.get('Binlog_snapshot_position')),
    };
  }
  // MySQL logs a transaction before others see it. With no writer in these tables, the log and the snapshot agree on them.
  return during(open(), async (locker) => {
    if (tables.length > 0) await lock(locker, tables);
    await reader.run(BEGIN);
    return (await logStatus(locker)).end;
  });
}

/**
 * One transaction reads the tables that have transactions. The others are locked until it is closed, and read on
 * the connection that holds the lock, since any other would queue behind the writers that wait for it.
 */
async function attempt(
  wanted: readonly MysqlTable[],
  inLog: boolean,
  settings: SnapshotSettings,
  signal: AbortSignal,
): Promise<Snapshot<MysqlTable>> {
  const open = (): Promise<MysqlSession> => openSession(settings.server, signal);
  const versioned = wanted.filter((table) => table.hasTransactions);
  const plain = wanted.filter((table) => !table.hasTransactions);
  const reader = await open();
  let holder: MysqlSession | undefined;
  const close = async (): Promise<void> => void (await Promise.all([reader.close(), holder?.close()]));
  try {
    if (plain.length > 0) {
      holder = await open();
      await lock(holder, plain);
    }
    const position = inLog ? await beginInLog(reader, versioned, open) : void (await reader.run(BEGIN));
    // A table that a transaction has used keeps its columns and its name until that ends.
    await reader.run(`set lock_wait_timeout = ${LOCK_WAIT_SECONDS}`);
    for (const table of versioned) await reader.show(`select 1 from ${quoteTable(table)} limit 0`);
    const locked = new Set(plain.map(streamId));

    return {
      tables: await settings.relist(wanted),
      position: position && spellPosition(await confirmed(settings.server, position, signal)),
      readers: 1,
      async *read(table: MysqlTable, { adjusted } = {}) {
        // By name, since `*` leaves out invisible columns.
        const sql = `select ${nameList(table.columns.map(({ name }) => name))} from ${quoteTable(table)}`;
        const session = locked.has(streamId(table)) ? holder! : reader;
        try {
          yield* resultBatches(session, [{ sql, values: [], columns: table.results }], settings, adjusted);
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
