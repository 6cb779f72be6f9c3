import { setTimeout as sleep } from 'node:timers/promises';
import { type Batch, findColumn, type Logger } from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import { repeatedKeySql } from '@faucet/tables/mirror/copies.ts';
import type { Snapshot } from '@faucet/tables/mirror/database.ts';
import { streamId } from '@faucet/tables/mirror/patterns.ts';
import pg from 'pg';
import { canSendBinary } from '../binary/agreement.ts';
import { serverErrorOf } from '../connection/errors.ts';
import { nameList, quoteName, Session } from '../connection/session.ts';
import { WRITES_NO_ROWS } from '../read/activity.ts';
import { copyRows, READING } from '../read/read.ts';
import { textForColumn } from '../types/to-text.ts';
import { type CatalogSettings, listTables, type PostgresTable } from './catalog.ts';

const POLL_MS = 20;
const POLLS_BEFORE_NOTE = 250;
/** A table was dropped, or the locks were taken in another order than a migration's. */
const WORTH_ANOTHER_TRY = ['42P01', '3F000', '40P01'];
const MOST_TRIES = 5;
/** A connection waits while the others copy, and a policy must fail a copy and not thin it. */
const COPY_SETTINGS = 'set local idle_in_transaction_session_timeout = 0; set local row_security = off';

const WRITERS = `
  select distinct virtualtransaction as id, pid from pg_catalog.pg_locks
  where locktype = 'relation' and mode = 'RowExclusiveLock' and granted and relation = any ($1::oid[])
    and database = (select oid from pg_catalog.pg_database where datname = pg_catalog.current_database())`;

export interface SnapshotSettings extends CatalogSettings, ReadLimits {
  readonly connection_url: string;
}

/** Whether the session's snapshot lacks a transaction, by the 32 bits of its id that the log has. */
export async function unseenBy(session: Session): Promise<(id: number) => boolean> {
  const [row] = await session.query<{ text: string }>(
    'select pg_catalog.txid_current_snapshot()::text as text',
  );
  const [, next, ...open] = row!.text
    .split(/[:,]/)
    .filter(Boolean)
    .map((id) => Number(BigInt.asUintN(32, BigInt(id))));
  const running = new Set(open);
  return (id) => ((id - next!) | 0) >= 0 || running.has(id);
}

/**
 * Waits for those who are writing to these tables now. What they wrote before a table was published is not
 * in the log, so the snapshot has to have it.
 */
export async function outwaitWriters(
  query: <Row extends pg.QueryResultRow>(text: string, values: unknown[]) => Promise<Row[]>,
  tables: readonly PostgresTable[],
  log: Logger,
): Promise<void> {
  const list = (): Promise<{ id: string; pid: number | null }[]> =>
    query(WRITERS, [tables.flatMap(({ storage }) => storage)]);
  let left = await list();
  for (let polls = 1; left.length > 0; polls++) {
    if (polls === POLLS_BEFORE_NOTE)
      log.warn(`the copy waits for the open transaction of Postgres process ${left[0]!.pid ?? '(prepared)'}`);
    await sleep(polls < POLLS_BEFORE_NOTE ? POLL_MS : 25 * POLL_MS);
    // A transaction that is prepared loses its process, and may take another id.
    const waited = new Set(left.map(({ id }) => id));
    left = (await list()).filter(({ id, pid }) => waited.has(id) || pid === null);
  }
}

/** The locks come before the snapshot, since a table that is rewritten after it would look empty. */
async function lockTables(leader: Session, wanted: readonly PostgresTable[]): Promise<PostgresTable[]> {
  let tables = [...wanted];
  for (let tries = 1; ; tries++) {
    await leader.restart('repeatable read');
    try {
      await leader.query(`${COPY_SETTINGS}; ${lockStatement(tables, '')}`);
      return tables;
    } catch (thrown) {
      if (tries === MOST_TRIES || !WORTH_ANOTHER_TRY.includes(serverErrorOf(thrown)?.code ?? ''))
        throw thrown;
    }
    await leader.restart('read committed');
    const found = await leader.query<{ name: string }>(
      'select name from unnest($1::text[]) name where pg_catalog.to_regclass(name) is not null',
      [tables.map(bareName)],
    );
    const present = new Set(found.map(({ name }) => name));
    tables = tables.filter((table) => present.has(bareName(table)));
  }
}

const bareName = ({ from }: PostgresTable): string => from.replace(/^only /, '');

function lockStatement(tables: readonly PostgresTable[], suffix: string): string {
  if (tables.length === 0) return '';
  return `lock table ${tables.map(({ from }) => from).join(', ')} in access share mode ${suffix}`;
}

/** One snapshot, shared by as many connections as the server gives. */
export async function openSnapshot(
  wanted: readonly PostgresTable[],
  readers: number,
  settings: SnapshotSettings,
  signal: AbortSignal,
): Promise<Required<Omit<Snapshot<PostgresTable>, 'position' | 'replayFrom'>>> {
  const connect = (): Promise<Session> => Session.open(settings.connection_url, 'read only', READING, signal);
  const leader = await connect();
  const sessions = [leader];
  const close = async (): Promise<void> => void (await Promise.all(sessions.map((each) => each.close())));
  try {
    const locked = await lockTables(leader, wanted);
    const [exported] = await leader.query<{ id: string }>(
      `select pg_catalog.pg_export_snapshot() as id, ${WRITES_NO_ROWS}`,
    );
    const isUnseen = await unseenBy(leader);
    const ids = new Set(locked.map(streamId));
    const tables = await listTables(leader, (table) => ids.has(streamId(table)), settings);

    // A migration that waits for the leader's lock would block this one for good. Then the rest do its share.
    const join = async (): Promise<void> => {
      const session = await connect();
      try {
        await session.restart('repeatable read');
        await session.query(`set transaction snapshot ${pg.escapeLiteral(exported!.id)}; ${COPY_SETTINGS};
          select ${WRITES_NO_ROWS}; ${lockStatement(tables, 'nowait')}`);
        sessions.push(session);
      } catch {
        await session.close();
      }
    };
    await Promise.allSettled(Array.from({ length: readers - 1 }, join));
    const idle = [...sessions];
    return {
      tables,
      readers: sessions.length,
      lacks: ({ id }) => isUnseen(id as number),
      close,
      async repeatsKey({ from, key }) {
        const session = idle.pop()!;
        const found = await session.query(repeatedKeySql(from, key.map(quoteName)));
        idle.push(session);
        return found.length > 0;
      },
      async *read(table, { keys, takesBinary } = {}) {
        const session = idle.pop()!;
        try {
          const { fields, types } = table;
          const filter = keys === undefined ? '' : ` where ${keyFilter(table, keys)}`;
          const sql = `select ${nameList(fields.map(({ name }) => name))} from ${table.from}${filter}`;
          const isBinary = takesBinary && (await canSendBinary(session, types)) && (await takesBinary());
          yield* copyRows(session, { sql, fields, types }, settings, isBinary);
          idle.push(session);
        } catch (thrown) {
          throw session.explain(thrown);
        }
      },
    };
  } catch (thrown) {
    await close();
    throw thrown;
  }
}

function keyFilter({ key, fields, types }: PostgresTable, keys: Batch): string {
  if (keys.rowCount === 0) return 'false';
  const literals = key.map((name) => {
    const { field, cells } = findColumn(keys, name)!;
    const type = types[fields.findIndex((each) => each.name === name)]!;
    return cells.values().map((value) => {
      const text = textForColumn(value ?? null, field.type, type);
      return `${text === null ? 'null' : pg.escapeLiteral(text)}::${type.native!.name}`;
    });
  });
  const rows = literals[0]!.map((_, row) => `(${literals.map((column) => column[row]).join(', ')})`);
  return `(${nameList(key)}) in (values ${rows.join(', ')})`;
}
