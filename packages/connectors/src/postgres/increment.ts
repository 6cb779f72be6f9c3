import { ANY, isDated, isNumeric } from '@faucet/core';
import pg from 'pg';
import { type Incremental, parseLookback, unsuitedLookback } from '../shared/incremental-options.ts';
import type { PreparedQuery } from './prepare.ts';
import { quoteName } from './session.ts';
import { textForColumn } from './to-text.ts';
import type { PostgresType } from './types.ts';

/** The query's rows from a cursor on, in cursor order with nulls last. The planner pushes the filter down to any index. */
export function incrementOf(
  { sql, fields, types }: PreparedQuery,
  incremental: Incremental,
  start: string | undefined,
): string {
  const { cursor_field, on_null } = incremental;
  const cursor = quoteName(cursor_field);
  const type = types[fields.findIndex(({ name }) => name === cursor_field)]!;
  const lookback = lookbackOf(incremental, type);
  // The type's own precision may have changed since, and must not round the bookmark.
  const literal =
    start === undefined ? undefined : pg.escapeLiteral(textForColumn(start, ANY, { ...type, modifier: -1 })!);
  const from =
    start === undefined
      ? `${cursor} is not null`
      : `${cursor} >= ${lookback ? `${literal}::${type.native?.name}${lookback}` : literal}`;
  return `select * from (${sql}) as faucet_source where ${from}${on_null === 'skip' ? '' : ` or ${cursor} is null`} order by ${cursor}\n`;
}

function lookbackOf({ lookback, cursor_field }: Incremental, { kind }: PostgresType): string {
  if (lookback === undefined) return '';
  const { amount, hasUnit } = parseLookback(lookback);
  if (isDated(kind)) return ` - interval '${amount} seconds'`;
  if (isNumeric(kind) && !hasUnit) return ` - ${amount}`;
  throw unsuitedLookback(cursor_field);
}
