import { FaucetError, type ProbeResult } from '@faucet/core';
import type { TableName } from '@faucet/tables/mirror/database.ts';
import { streamId } from '@faucet/tables/mirror/patterns.ts';
import { quoteName, type Session } from '../connection/session.ts';
import type { LogNames } from './options.ts';

export interface Publishable extends TableName {
  readonly oid: number;
  /** What a statement calls it. A table that inherits from it is a table of its own. */
  readonly from: string;
  /** Why a named publication would leave out some of its changes. */
  readonly unpublished?: ProbeResult;
}

const MEMBERS = `
  select c.oid, format('only %I.%I', n.nspname, c.relname) as name
  from pg_catalog.pg_publication p join pg_catalog.pg_publication_rel r on r.prpubid = p.oid
  join pg_catalog.pg_class c on c.oid = r.prrelid join pg_catalog.pg_namespace n on n.oid = c.relnamespace
  where p.pubname = $1`;

/** Whether it exists. One that a user named has to, and for a mirror it has to have every kind of change. */
export async function checkPublication(session: Session, names: LogNames): Promise<boolean> {
  const name = quoteName(names.publication);
  const [found] = await session.query<{ is_whole: boolean }>(
    `select pubinsert and pubupdate and pubdelete and pubtruncate as is_whole
     from pg_catalog.pg_publication where pubname = $1`,
    [names.publication],
  );
  if (found === undefined && !names.ownsPublication) {
    throw new FaucetError('NOT_FOUND', `the publication ${name} does not exist`, {
      hint: `CREATE PUBLICATION ${name} FOR TABLE ... WITH (publish_via_partition_root = true);`,
    });
  }
  if (found?.is_whole === false && !names.isFeed) {
    throw new FaucetError('CONFIG_INVALID', `the publication ${name} leaves out some kinds of change`, {
      hint: `ALTER PUBLICATION ${name} SET (publish = 'insert, update, delete, truncate');`,
    });
  }
  return found !== undefined;
}

/** It lists its tables, since FOR ALL TABLES would break the updates of each table that has no replica identity. */
export async function createPublication(session: Session, { publication }: LogNames): Promise<void> {
  await session.query(
    `create publication ${quoteName(publication)} with (publish_via_partition_root = true)`,
  );
}

export async function publishOnly(
  session: Session,
  names: LogNames,
  tables: readonly Publishable[],
): Promise<void> {
  await checkPublication(session, names);
  if (!names.ownsPublication) {
    const table = tables.find(({ unpublished }) => unpublished !== undefined);
    if (table === undefined) return;
    throw new FaucetError(
      'CONFIG_INVALID',
      `${streamId(table)}: ${table.unpublished!.message}`,
      table.unpublished,
    );
  }
  const members = await session.query<{ oid: number; name: string }>(MEMBERS, [names.publication]);
  const [present, wanted] = [members, tables].map((list) => new Set(list.map(({ oid }) => oid)));
  const changes = {
    drop: members.filter(({ oid }) => !wanted!.has(oid)).map(({ name }) => name),
    add: tables.filter(({ oid }) => !present!.has(oid)).map(({ from }) => from),
  };
  for (const [verb, list] of Object.entries(changes)) {
    if (list.length > 0)
      await session.query(
        `alter publication ${quoteName(names.publication)} ${verb} table ${list.join(', ')}`,
      );
  }
}
