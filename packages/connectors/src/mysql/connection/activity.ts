import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { asFaucetError } from '@faucet/core';
import {
  type Activity,
  type OpenTransaction,
  UNSEEN_ROWS,
  unseenWriters,
  type Waiting,
  waitForEnd,
} from '@faucet/tables/incremental/open-transactions.ts';
import type { Session } from '@faucet/tables/sql/engine.ts';
import { type Increment, textRows } from '@faucet/tables/sql/increment.ts';
import { quoteName } from '@faucet/tables/sql/quoting.ts';
import { during } from '@faucet/tables/write/dialect.ts';

/** The server refreshes innodb_trx only after nobody has read it for 100 ms. */
const POLL_MS = 110;
const MOST_STALE_LISTS = 4;
/** How long a statement may have waited for its table before InnoDB began its transaction. */
const TABLE_LOCK_SECONDS = 60;

const SERVER = `select unix_timestamp(now(6)), @@global.read_only,
  coalesce(timestampdiff(second, now(), convert_tz(now(), '+00:00', @@global.time_zone)), 0)`;
/** A statement has its time and its ids from its start, and may wait for a lock before it writes. */
const STATEMENTS = `select id, crc32(info), unix_timestamp() - time - 1 from information_schema.processlist
  where id <> connection_id() and info is not null and lower(ltrim(left(info, 100))) not regexp '^(select|show)'`;

/** Begins the read's transaction, and says what else was under way. */
export async function beginIncrement(
  session: Session,
  increment: Increment,
  waiting: Waiting,
  connect: () => Promise<Session>,
): Promise<Activity> {
  const [clock, isReplica, utcOffset] = (await session.rows(SERVER))[0]!.map(Number) as [
    number,
    number,
    number,
  ];
  const nearTop = (): Promise<string | null> => increment.cursorBelowTop(session, UNSEEN_ROWS);
  if (await hasProcessRight(session)) {
    const top = await increment.cursorBelowTop(session, 0);
    const first = await listFresh(session);
    if (first !== undefined) {
      const open = await waitForEnd(first, () => listOpen(session), POLL_MS, waiting);
      await session.begin();
      if (!isReplica) return { clock, utcOffset, top, open };
      return { clock, utcOffset, top, nearTop: await nearTop(), open: [...open, ...unseenWriters(clock)] };
    }
  }
  await session.run('start transaction with consistent snapshot');
  const top = await during(connect(), (other) => lowestUncommitted(session, other, increment));
  return {
    clock,
    utcOffset,
    top,
    isTopUncommitted: top !== undefined,
    nearTop: await nearTop(),
    open: unseenWriters(clock),
  };
}

async function hasProcessRight(session: Session): Promise<boolean> {
  try {
    await session.rows('select 1 from information_schema.innodb_buffer_pool_stats limit 1');
    return true;
  } catch (thrown) {
    if (['PERMISSION_DENIED', 'NOT_FOUND', 'QUERY_FAILED'].includes(asFaucetError(thrown).code)) return false;
    throw thrown;
  }
}

/** Undefined if other clients read the list so often that it is never refreshed. */
async function listFresh(session: Session): Promise<OpenTransaction[] | undefined> {
  for (let attempt = 1; ; attempt++) {
    const open = await listOpen(session);
    if (open !== undefined || attempt === MOST_STALE_LISTS) return open;
    await sleep(POLL_MS * (1 + Math.random()));
  }
}

/** Statements first, so that one which ends meanwhile is found as its transaction. Undefined for a stale list. */
async function listOpen(session: Session): Promise<OpenTransaction[] | undefined> {
  const statements = await session.rows(STATEMENTS);
  // A fresh list shows this very query, as that of this session's transaction.
  const token = randomUUID();
  await session.run('start transaction with consistent snapshot');
  const transactions = await session.rows(
    `select trx_query like '%${token}%', trx_id, trx_mysql_thread_id, unix_timestamp(trx_started), unix_timestamp()
     from information_schema.innodb_trx
     where trx_rows_modified > 0 or trx_mysql_thread_id = connection_id()`,
  );
  await session.run('commit and no chain no release');
  const own = transactions.find(([isOwn]) => Number(isOwn) === 1);
  if (own === undefined) return undefined;
  // trx_started is in the system's time zone, which this session's own start gives away.
  const toClock = Number(own[4]) - Number(own[3]);
  return [
    ...statements.map(([connection, digest, startedAt]) => ({
      name: `statement ${connection} ${digest}`,
      label: `the running statement of connection ${connection}`,
      startedAt: Number(startedAt),
    })),
    ...transactions
      .filter((row) => row !== own)
      .map(([, id, connection, started]) => ({
        name: `transaction ${id}`,
        label: `the open transaction of connection ${connection}`,
        startedAt: Number(started) + toClock - TABLE_LOCK_SECONDS,
        continues: (earlier: string) => earlier.startsWith(`statement ${connection} `),
      })),
  ];
}

/** The rows of one cursor: how many have each checksum. */
interface Tie {
  readonly cursor: string;
  readonly counts: Map<string, number>;
}

/**
 * The lowest cursor of a row that has been written and is not in the snapshot; undefined if there is none.
 * It needs only SELECT: a second session reads uncommitted rows, and the two are compared.
 */
async function lowestUncommitted(
  snapshot: Session,
  other: Session,
  increment: Increment,
): Promise<string | undefined> {
  await other.run('set session transaction isolation level read uncommitted');
  const parts = increment.identity.map((name) => `ifnull(crc32(${quoteName(name)}), '-')`);
  const checksum = `crc32(concat_ws(',', ${parts.join(', ')}))`;
  const totals = increment.select(`count(*), sum(${checksum})`);
  const [before, now] = await Promise.all(
    [snapshot, other].map((each) => each.rows(totals.sql, totals.values)),
  );
  if (isDeepStrictEqual(before, now)) return undefined;

  const committed = tiesOf(snapshot, increment, checksum);
  let next = await committed.next();
  let lowest: string | undefined;
  for await (const { cursor, counts } of tiesOf(other, increment, checksum)) {
    while (!next.done && increment.compare(next.value.cursor, cursor) < 0) next = await committed.next();
    // Above the snapshot's last row, there is nothing that the floor could rise to.
    if (next.done) return undefined;
    const known = increment.compare(next.value.cursor, cursor) === 0 ? next.value.counts : undefined;
    if ([...counts].every(([row, count]) => count <= (known?.get(row) ?? 0))) continue;
    lowest = cursor;
    break;
  }
  // The session is of no use until its result has been read.
  while (!next.done) next = await committed.next();
  return lowest;
}

async function* tiesOf(session: Session, increment: Increment, checksum: string): AsyncGenerator<Tie> {
  let tie: Tie | undefined;
  const query = increment.select(`${increment.column}, ${checksum}`, `order by ${increment.order}`);
  for await (const rows of textRows(session, query)) {
    for (const [cursor = null, sum] of rows) {
      if (cursor === null) continue;
      if (tie !== undefined && tie.cursor !== cursor) yield tie;
      if (tie?.cursor !== cursor) tie = { cursor, counts: new Map() };
      tie.counts.set(String(sum), (tie.counts.get(String(sum)) ?? 0) + 1);
    }
  }
  if (tie !== undefined) yield tie;
}
