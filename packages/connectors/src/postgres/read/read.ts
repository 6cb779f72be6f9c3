import {
  type Batch,
  type Bookmark,
  counted,
  type Logger,
  type ProbeResult,
  type ReadOptions,
  type Value,
} from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import { scanBatches } from '@faucet/files/bytes/scan-batches.ts';
import { compareFor } from '@faucet/tables/incremental/cursor-values.ts';
import type { Activity } from '@faucet/tables/incremental/open-transactions.ts';
import type { Incremental } from '@faucet/tables/incremental/options.ts';
import { keyOf } from '@faucet/tables/incremental/primary-key.ts';
import { type PreparedRead, readTable } from '@faucet/tables/read/read-table.ts';
import { probeInTurn } from '@faucet/tables/write/inspect.ts';
import { canSendBinary } from '../binary/agreement.ts';
import { BinaryScanner } from '../binary/scanner.ts';
import type { TableName } from '../connection/options.ts';
import { quoteTable, Session } from '../connection/session.ts';
import { copyEncoding } from '../types/copy-encoding.ts';
import { settle, takeSnapshot } from './activity.ts';
import { CopyOut, CopyScanner } from './copy-out.ts';
import { Increment, keyCatalog, ServerOrder } from './increment.ts';
import { type PreparedQuery, prepareQuery } from './prepare.ts';

export const READING = 'cannot read from Postgres';
/** Below this, binary saves less than asking the sink costs. */
const ROWS_WORTH_ASKING = 20_000;

export interface ReadSettings extends ReadLimits {
  readonly connection_url: string;
  readonly from: string | TableName;
  readonly incremental: Incremental | undefined;
  readonly params: readonly Value[];
  readonly log: Logger;
}

function prepare(session: Session, { from, params }: ReadSettings): Promise<PreparedQuery> {
  return prepareQuery(session, typeof from === 'string' ? from : `select * from ${quoteTable(from)}`, params);
}

/** By the planner's estimate. */
async function isLarge(session: Session, { sql }: PreparedQuery): Promise<boolean> {
  const [row] = await session.query<{ 'QUERY PLAN': { Plan?: { 'Plan Rows': number } }[] }>(
    `explain (format json) ${sql}`,
  );
  return (row?.['QUERY PLAN'][0]?.Plan?.['Plan Rows'] ?? 0) >= ROWS_WORTH_ASKING;
}

export function copyRows(
  session: Session,
  { sql, fields, types }: PreparedQuery,
  limits: ReadLimits,
  isBinary = false,
): AsyncIterable<Batch> {
  const copy = session.client.query(
    new CopyOut(`copy (${sql}) to stdout${isBinary ? ' (format binary)' : ''}`),
  );
  const scanner = isBinary
    ? new BinaryScanner(fields, types, limits)
    : new CopyScanner(fields, types.map(copyEncoding), limits);
  return scanBatches(copy.chunks(), scanner, limits);
}

export function readRows(
  settings: ReadSettings,
  signal: AbortSignal,
  options: ReadOptions,
): AsyncGenerator<Batch> {
  const { connection_url, incremental } = settings;
  const connect = (): Promise<Session> => Session.open(connection_url, 'read only', READING, signal);
  return readTable(settings, signal, options, connect, async (session, bookmark) => {
    if (incremental !== undefined) return prepareIncrement(session, { ...settings, incremental }, bookmark);
    const query = await prepare(session, settings);
    const { fields, types } = query;
    const { takesBinary } = options;
    return {
      fields,
      async begin() {
        const isBinary =
          takesBinary &&
          (await canSendBinary(session, types)) &&
          (await isLarge(session, query)) &&
          (await takesBinary(fields));
        return { batches: () => copyRows(session, query, settings, isBinary) };
      },
    };
  });
}

async function prepareIncrement(
  session: Session,
  settings: ReadSettings & { readonly incremental: Incremental },
  bookmark: Bookmark | undefined,
): Promise<PreparedRead> {
  const { incremental } = settings;
  // Before the fields are declared, since that opens the sink, whose transaction may be in this database.
  const look = await takeSnapshot(session);
  // A lookback that does not suit the cursor fails here, before the sink is opened.
  let increment = new Increment(await prepare(session, settings), incremental, bookmark);
  return {
    fields: increment.query.fields,
    async begin(waiting) {
      let activity: Activity = look;
      if (!look.isQuiet) {
        activity = await settle(session, look, (rows) => increment.cursorBelowTop(session, rows), waiting!);
        // The new transaction has to lock the tables again, and they may have changed meanwhile.
        increment = new Increment(await prepare(session, settings), incremental, bookmark);
      }
      const { fields } = increment.query;
      const key = await keyOf(settings, fields, keyCatalog(session));
      const compare = compareFor(fields.find(({ name }) => name === incremental.cursor_field)!);
      const order = new ServerOrder();
      const batches = (bounds: readonly string[]): AsyncIterable<Batch> => {
        if (compare === undefined) order.bounds = bounds;
        return order.strip(copyRows(session, increment.rows(order.bounds), settings));
      };
      return { fields, batches, activity, key, compare, isAtMost: compare ? undefined : order.isAtMost };
    },
  };
}

export function probeQuery(settings: ReadSettings, signal: AbortSignal): AsyncIterable<ProbeResult> {
  const { connection_url, incremental } = settings;
  let sql: string;
  return probeInTurn(() => Session.open(connection_url, 'read only', READING, signal), {
    async query(session) {
      const prepared = await prepare(session, settings);
      sql = (incremental ? new Increment(prepared, incremental, undefined).rows() : prepared).sql;
      return `prepares, with ${counted(prepared.fields.length, 'column')}`;
    },
    async permissions(session) {
      // EXPLAIN checks rights and parameter values as a run would, and reads no row.
      await session.query(`explain ${sql}`);
      if (incremental !== undefined) await takeSnapshot(session);
      return 'the user may read all that the query needs';
    },
  });
}
