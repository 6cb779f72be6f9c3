// Finds a snapshot's place in the binary log. It locks nothing: a lock that waits can deadlock with an
// application's transaction, and the server then fails the application's.
import { FaucetError } from '@faucet/core';
import { binlogEvents, EventType } from '../binlog/events.ts';
import { comparePositions, type Position } from '../binlog/position.ts';
import type { Server } from '../connection/options.ts';
import type { MysqlSession } from '../connection/session.ts';
import { logStatus, randomServerId } from './server.ts';

export const BEGIN = 'start transaction with consistent snapshot';
/** How long it tries for a moment with no commit, in which a snapshot has an exact place. */
const QUIET_WAIT_MS = 250;
const COMMIT_WAIT_MS = 60_000;
/** A transaction has at most one of these. */
const ENDS: readonly number[] = [EventType.commit, EventType.compressedTransaction, EventType.xaPrepare];

/** The snapshot has every transaction before `from`, none from `to` on, and maybe some between. */
export interface Span {
  readonly from: Position;
  readonly to: Position;
}

/** MySQL logs a transaction before others see it. From the one to the other, it owns a GTID or counts as anonymous. */
async function commitsUnderWay(session: MysqlSession): Promise<number> {
  const [status] = await session.show("show global status like 'Ongoing_anonymous_transaction_count'");
  const owned = String(await session.show('select @@global.gtid_owned'));
  return Number(status?.[1]) + owned.split('#').length - 1;
}

/** A recent place before which all transactions can be seen. They come into sight in the order of the log. */
async function visiblePlace(session: MysqlSession, server: Server, signal: AbortSignal): Promise<Position> {
  const isOrdered = Number(await session.show('select @@global.binlog_order_commits')) === 1;
  const places = [(await logStatus(session)).end];
  const deadline = Date.now() + COMMIT_WAIT_MS;
  for await (const events of binlogEvents(server, places[0]!, randomServerId(), signal)) {
    for (const { type, next } of events) if (next !== undefined && ENDS.includes(type)) places.push(next);
    const unseen = await commitsUnderWay(session);
    if (unseen === 0 || (isOrdered && unseen < places.length)) return places.at(-1 - unseen)!;
    if (Date.now() > deadline) break;
  }
  throw new FaucetError('QUERY_FAILED', 'cannot take a snapshot: commits have been under way for a minute', {
    hint: isOrdered
      ? 'SHOW PROCESSLIST shows which. Run again when they have ended.'
      : 'Run: SET PERSIST binlog_order_commits = ON;',
    retryable: true,
    kind: 'timeout',
  });
}

/** Begins the session's snapshot. */
export async function beginInLog(session: MysqlSession, server: Server, signal: AbortSignal): Promise<Span> {
  if (session.flavour === 'mariadb') {
    await session.run(BEGIN);
    const rows = await session.show("show status like 'binlog_snapshot_%'");
    const status = new Map(rows as [string, string][]);
    const file = status.get('Binlog_snapshot_file')!;
    const place = { file, offset: Number(status.get('Binlog_snapshot_position')) };
    return { from: place, to: place };
  }
  async function beginAfter(from: Position): Promise<Span> {
    await session.run(BEGIN);
    return { from, to: (await logStatus(session)).end };
  }
  for (const deadline = Date.now() + QUIET_WAIT_MS; Date.now() < deadline; ) {
    const { end } = await logStatus(session);
    if ((await commitsUnderWay(session)) !== 0) continue;
    const span = await beginAfter(end);
    if (comparePositions(span.from, span.to) === 0) return span;
  }
  return beginAfter(await visiblePlace(session, server, signal));
}
