import { FaucetError } from '@faucet/core';
import type { Query } from './database.ts';

export const FORMAT_VERSION = 1;

/** `head` is the highest position that was given out, as far as the events themselves do not show it. */
export const HEAD = `
  select max(position) as position from (
    select head as position from faucet_lineage_store union all select max(position) from faucet_lineage_events
  ) as heads`;

export interface ColumnTypes {
  readonly position: string;
  readonly bytes: string;
}

export async function createTables(query: Query, { position, bytes }: ColumnTypes): Promise<void> {
  const statements = [
    'create table faucet_lineage_store (format_version integer not null, head bigint not null, removed bigint not null)',
    `insert into faucet_lineage_store values (${FORMAT_VERSION}, 0, 0)`,
    // The time leads the unique key so that new events touch few pages of its index.
    `create table faucet_lineage_events (
       position ${position} primary key, received_at bigint not null, event_time bigint not null, digest text not null,
       run text not null, subject text not null, shape bigint not null, size integer not null, event text not null,
       unique (event_time, digest))`,
    `create table faucet_lineage_dead_letters (
       id text primary key, received_at bigint not null, fault text not null, namespace text, sender text,
       body ${bytes} not null)`,
    'create index faucet_lineage_dead_letters_by_time on faucet_lineage_dead_letters (received_at, id)',
    `create table faucet_lineage_slots (name text primary key, version integer not null, content ${bytes} not null)`,
    'create table faucet_lineage_claims (task text primary key, holder text not null, expires_at bigint not null)',
  ];
  for (const statement of statements) await query(statement);
}

export async function checkFormat(query: Query, name: string): Promise<void> {
  const [row] = await query<[number]>('select format_version from faucet_lineage_store');
  if (Number(row?.[0]) === FORMAT_VERSION) return;
  throw new FaucetError(
    'STATE_INVALID',
    `${name} has format version ${row?.[0] ?? 'none'}, and this faucet reads version ${FORMAT_VERSION}`,
    { hint: 'Use the faucet that wrote it, or a later one.' },
  );
}
