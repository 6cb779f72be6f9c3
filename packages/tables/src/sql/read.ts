import {
  type Batch,
  type Bookmark,
  counted,
  FaucetError,
  type Field,
  type Logger,
  type ProbeResult,
  type ReadOptions,
  type SqlName,
} from '@faucet/core';
import { positionOf } from '../incremental/position.ts';
import { type KeyCatalog, keyOf } from '../incremental/primary-key.ts';
import { identityOf } from '../incremental/tracker.ts';
import { readTable } from '../read/read-table.ts';
import { asSubquery } from '../read/sql-text.ts';
import { checkDistinctColumns } from '../read/table-source.ts';
import { during } from '../write/dialect.ts';
import { probeInTurn } from '../write/inspect.ts';
import { resultBatches } from './bulk/result-rows.ts';
import type { Database, ResultQuery, Session } from './engine.ts';
import { Increment } from './increment.ts';
import { quoteTable } from './quoting.ts';
import type { SourceOptions } from './source.ts';

export interface ReadSettings extends SourceOptions {
  readonly database: Database;
  readonly from: string | SqlName;
  readonly log: Logger;
}

function connect({ database }: ReadSettings, signal: AbortSignal): Promise<Session> {
  return database.connect('read', `cannot read from ${database.label}`, signal);
}

/** The results of `queries` are the rows, one after another. */
async function prepare(
  session: Session,
  { from, params, incremental, database }: ReadSettings,
  bookmark: Bookmark | undefined,
): Promise<{ fields: Field[]; queries: ResultQuery[]; increment?: Increment; key?: readonly string[] }> {
  const query = {
    sql: typeof from === 'string' ? from : `select * from ${quoteTable(from)}`,
    values: params,
    table: typeof from === 'string' ? undefined : from,
  };
  const fields = await session.fieldsOf(query);
  if (fields.length === 0)
    throw new FaucetError('QUERY_FAILED', 'the query gives no rows', { hint: 'A source takes one SELECT.' });
  checkDistinctColumns(fields);
  if (incremental === undefined) return { fields, queries: [query] };

  const { floor } = positionOf(incremental, fields, bookmark);
  const key = await keyOf({ incremental, from }, fields, keyCatalog(session));
  const source = { sql: asSubquery(query.sql, database.dialect), values: params };
  const identity = identityOf(incremental, fields, key);
  const increment = new Increment(session, source, fields, incremental, floor, identity);
  return { fields, queries: increment.queries, increment, key };
}

function keyCatalog(session: Session): KeyCatalog {
  return {
    async lookUp(relation) {
      const { sql, values } = session.dialect.primaryKey(relation);
      const key = (await session.rows(sql, values)).map(([column]) => String(column));
      return key.length > 0 ? key : (await session.describe(relation))?.relation.definition;
    },
    fold: (word) => word,
  };
}

export function readRows(
  settings: ReadSettings,
  signal: AbortSignal,
  options: ReadOptions,
): AsyncGenerator<Batch> {
  const open = (): Promise<Session> => connect(settings, signal);
  return readTable(settings, signal, options, open, async (session, bookmark) => {
    const { fields, queries, increment, key } = await prepare(session, settings, bookmark);
    const batches = (): AsyncIterable<Batch> => resultBatches(session, queries, settings, options.adjusted);
    return {
      fields,
      async begin(waiting) {
        const activity = waiting && (await session.beginIncrement?.(increment!, waiting, open));
        if (activity === undefined) await session.begin();
        return { batches, activity, key, compare: activity && increment!.compare };
      },
    };
  });
}

export function serverId(settings: ReadSettings, signal: AbortSignal): Promise<string> {
  return during(connect(settings, signal), (session) => session.serverId());
}

export function probeQuery(settings: ReadSettings, signal: AbortSignal): AsyncIterable<ProbeResult> {
  return probeInTurn(() => connect(settings, signal), {
    async query(session) {
      const { fields, queries } = await prepare(session, settings, undefined);
      await session.fieldsOf(queries[0]!);
      return `prepares, with ${counted(fields.length, 'column')}`;
    },
  });
}
