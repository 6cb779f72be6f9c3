import {
  type Batch,
  type Bookmark,
  counted,
  emptyBatch,
  FaucetError,
  type Field,
  type Logger,
  type ProbeResult,
  type ReadOptions,
  type SqlName,
} from '@faucet/core';
import { startOf, withBookmarks } from '../shared/cursor.ts';
import { parseLookback, unfitCursor } from '../shared/incremental-options.ts';
import { asSubquery, type SqlSyntax } from '../shared/positional-slots.ts';
import { checkDistinctColumns } from '../shared/result-columns.ts';
import type { Database } from './database.ts';
import type { BoundSql, RawRows, Session } from './engine.ts';
import { quoteTable } from './quoting.ts';
import { resultBatches } from './result-batches.ts';
import { probeInTurn } from './sessions.ts';
import type { SourceOptions } from './source.ts';

export interface ReadSettings extends SourceOptions {
  readonly database: Database;
  readonly syntax: SqlSyntax;
  readonly from: string | SqlName;
  readonly log: Logger;
}

const readingFrom = ({ database }: ReadSettings): string => `cannot read from ${database.label}`;

/** The fields, and the queries whose results are the rows, one after another. */
async function prepare(
  session: Session,
  settings: ReadSettings,
  bookmark: Bookmark | undefined,
): Promise<{ fields: Field[]; queries: BoundSql[] }> {
  const { from, params, incremental, syntax } = settings;
  const query = {
    sql: typeof from === 'string' ? from : `select * from ${quoteTable(from)}`,
    values: params,
  };
  const fields = await session.fieldsOf(query);
  if (fields.length === 0)
    throw new FaucetError('QUERY_FAILED', 'the query gives no rows', { hint: 'A source takes one SELECT.' });
  checkDistinctColumns(fields);
  if (incremental === undefined) return { fields, queries: [query] };

  const start = startOf(incremental, fields, bookmark);
  const field = fields.find(({ name }) => name === incremental.cursor_field)!;
  if (['boolean', 'bytes', 'json'].includes(field.type.kind)) throw unfitCursor(field);
  const cursor = session.cursor(
    field,
    incremental.lookback === undefined ? undefined : parseLookback(incremental.lookback),
  );
  const past = start === undefined ? { sql: 'true', values: [] } : cursor.from(start);
  const all = `select * from ${asSubquery(query.sql, syntax)} as faucet_source`;
  const ordered = {
    sql: `${all} where ${past.sql} and not (${cursor.isMissing}) order by ${cursor.order}`,
    values: [...params, ...past.values],
  };
  // Nulls must come last. Sorting them there would keep an index from giving the order.
  const missing = { sql: `${all} where ${cursor.isMissing}`, values: params };
  return { fields, queries: incremental.on_null === 'skip' ? [ordered] : [ordered, missing] };
}

export async function* readRows(
  settings: ReadSettings,
  signal: AbortSignal,
  { bookmark, adjusted }: ReadOptions,
): AsyncGenerator<Batch> {
  const { database, incremental, log } = settings;
  const session = await database.connect('read', readingFrom(settings), signal);
  try {
    const { fields, queries } = await prepare(session, settings, bookmark);
    const declared = emptyBatch(fields);
    yield declared;
    await session.begin();
    const batches = resultBatches(inTurn(session, queries), settings, adjusted);
    yield* incremental === undefined ? batches : withBookmarks(batches, declared, incremental, bookmark, log);
  } finally {
    await session.close();
  }
}

async function* inTurn(session: Session, queries: readonly BoundSql[]): AsyncGenerator<RawRows> {
  for (const query of queries) yield* session.stream(query);
}

export function probeQuery(settings: ReadSettings, signal: AbortSignal): AsyncIterable<ProbeResult> {
  return probeInTurn(() => settings.database.connect('read', readingFrom(settings), signal), {
    async query(session) {
      const { fields, queries } = await prepare(session, settings, undefined);
      await session.fieldsOf(queries[0]!);
      return `prepares, with ${counted(fields.length, 'column')}`;
    },
  });
}
