import { stat } from 'node:fs/promises';
import {
  type Batch,
  type Bookmark,
  counted,
  FaucetError,
  isDated,
  isNumeric,
  type Logger,
  Numeral,
  type ProbeResult,
  quoted,
  type ReadOptions,
  type SqlName,
  textOf,
  type Value,
} from '@faucet/core';
import { tokenize } from '@faucet/core/basics/sql-tokens.ts';
import { Unfit } from '@faucet/core/fit/unfit.ts';
import { quoteName, quoteText } from '@faucet/duckdb/quoting.ts';
import { Query } from '@faucet/duckdb/read/query.ts';
import { textForColumn } from '@faucet/duckdb/types/to-text.ts';
import type { DuckType } from '@faucet/duckdb/types/type.ts';
import { failing } from '@faucet/files/bytes/file-errors.ts';
import {
  type Incremental,
  parseLookback,
  unfitCursor,
  unsuitedLookback,
} from '@faucet/tables/incremental/options.ts';
import { positionOf } from '@faucet/tables/incremental/position.ts';
import { keyOf } from '@faucet/tables/incremental/primary-key.ts';
import { readTable } from '@faucet/tables/read/read-table.ts';
import { asSubquery } from '@faucet/tables/read/sql-text.ts';
import { probeInTurn } from '@faucet/tables/write/inspect.ts';
import { findRelation } from '../database/catalog.ts';
import type { DatabaseFile } from '../database/options.ts';
import { Session } from '../database/session.ts';
import type { TableOrQuery } from './table-source.ts';

export interface ReadSettings extends TableOrQuery {
  readonly file: DatabaseFile;
  readonly from: string | SqlName;
  readonly log: Logger;
}

export function connect(file: DatabaseFile, signal: AbortSignal): Promise<Session> {
  return Session.open(file, 'read', `cannot read from ${file.label}`, signal);
}

/** A file keeps its inode when its folder is moved. */
export async function fileId({ path, label }: DatabaseFile): Promise<string> {
  return String((await stat(path, { bigint: true }).catch(failing('read', label))).ino);
}

function literalOf(value: Value): string {
  return value === null || typeof value === 'boolean'
    ? String(value)
    : value instanceof Numeral
      ? value.text
      : quoteText(textOf(value));
}

/** A literal takes its type from its place, as a parameter does, and a query with no parameters can be nested. */
function withParams(sql: string, params: readonly Value[]): string {
  const left = [...params];
  return tokenize(sql, 'duckdb')
    .map(({ kind, text }) => (kind === 'parameter' && text === '?' ? `(${literalOf(left.shift()!)})` : text))
    .join('');
}

function floorSql(floor: string, type: DuckType, { cursor_field, lookback }: Incremental): string {
  let text: string;
  try {
    text = textForColumn(floor, { kind: 'float' }, type)!;
  } catch (thrown) {
    if (!(thrown instanceof Unfit)) throw thrown;
    throw new FaucetError(
      'STATE_INVALID',
      `the bookmark is not a value of ${quoted(cursor_field)}, which is of type ${type.sql}`,
      {
        hint: 'Run with --full-refresh to read every row again.',
      },
    );
  }
  const literal = `${quoteText(text)}::${type.sql}`;
  if (lookback === undefined) return literal;
  const { amount } = parseLookback(lookback);
  return isDated(type.kind)
    ? `${literal} - to_microseconds((${amount} * 1e6)::BIGINT)`
    : `${literal}${type.range ? '::HUGEINT' : ''} - ${amount}`;
}

/** The rows from the floor on, in cursor order, with nulls last. */
function incrementOf(
  sql: string,
  whole: Query,
  incremental: Incremental,
  bookmark: Bookmark | undefined,
): string {
  const { cursor_field, lookback, on_null } = incremental;
  const { floor } = positionOf(incremental, whole.fields, bookmark);
  const at = whole.fields.findIndex(({ name }) => name === cursor_field);
  const { type } = whole.columns[at]!;
  if (['boolean', 'bytes', 'json', 'array'].includes(type.kind)) throw unfitCursor(whole.fields[at]!);
  const suitsLookback =
    isDated(type.kind) || (isNumeric(type.kind) && !(lookback && parseLookback(lookback).hasUnit));
  if (lookback !== undefined && !suitsLookback) throw unsuitedLookback(cursor_field);
  const cursor = quoteName(cursor_field) + (type.name === 'VARCHAR' ? ' collate "binary"' : '');
  const isPast =
    floor === null ? `${cursor} is not null` : `${cursor} >= ${floorSql(floor, type, incremental)}`;
  const condition = on_null === 'skip' ? isPast : `${isPast} or ${cursor} is null`;
  return `select * from ${asSubquery(sql, 'duckdb')} where ${condition} order by ${cursor} nulls last`;
}

async function prepare(
  session: Session,
  { from, params, incremental }: ReadSettings,
  bookmark: Bookmark | undefined,
): Promise<{ query: Query; key?: readonly string[] }> {
  const sql = typeof from === 'string' ? withParams(from, params) : `select * from ${session.quote(from)}`;
  const whole = await Query.prepare(session.connection, sql);
  if (incremental === undefined) return { query: whole };
  const query = await Query.prepare(session.connection, incrementOf(sql, whole, incremental, bookmark));
  const key = await keyOf({ incremental, from }, whole.fields, {
    async lookUp(name) {
      const table = await findRelation(session, name);
      return table?.relation.definition ?? table?.primaryKey;
    },
    fold: (word) => word,
  });
  return { query, key };
}

export function readRows(
  settings: ReadSettings,
  signal: AbortSignal,
  options: ReadOptions,
): AsyncGenerator<Batch> {
  return readTable(
    settings,
    signal,
    options,
    () => connect(settings.file, signal),
    async (session, bookmark) => {
      const { query, key } = await prepare(session, settings, bookmark);
      return {
        fields: query.fields,
        begin: async () => ({ key, batches: () => query.batches({ batchSize: settings.batch_size }) }),
      };
    },
  );
}

export function probeQuery(settings: ReadSettings, signal: AbortSignal): AsyncIterable<ProbeResult> {
  return probeInTurn(() => connect(settings.file, signal), {
    query: async (session) =>
      `prepares, with ${counted((await prepare(session, settings, undefined)).query.fields.length, 'column')}`,
  });
}
