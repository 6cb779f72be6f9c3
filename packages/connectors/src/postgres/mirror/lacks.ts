import type { ProbeResult } from '@faucet/core';
import { quoteName } from '../connection/session.ts';
import type { LogNames } from '../log/options.ts';
import type { PostgresTable, Storage, TableRow } from './catalog.ts';

/** From this version on, a generated column in a published replica identity makes the table's updates fail. */
const REFUSES_GENERATED_IDENTITY = 180_000;

/** The columns of the old row that the log has for a change to this table or partition. */
function identityOf(table: TableRow, storage: Storage): string[] {
  const generated = table.columns.filter(({ is_generated }) => is_generated).map(({ name }) => name);
  const identity = storage.is_full ? table.columns.map(({ name }) => name) : (storage.identity ?? []);
  const kept = identity.filter((name) => !generated.includes(name));
  const isRefused = kept.length < identity.length && table.server_version >= REFUSES_GENERATED_IDENTITY;
  return storage.is_durable && !isRefused ? kept : [];
}

const storagesOf = (table: TableRow): readonly Storage[] =>
  table.partitions?.length ? table.partitions : [table];

/** The columns that the log has of every old row. A key that is checked only at commit may be held by two rows. */
export function loggedColumns(table: TableRow): string[] {
  if (table.is_deferrable) return [];
  return storagesOf(table)
    .map((storage) => identityOf(table, storage))
    .reduce((common, identity) => common.filter((name) => identity.includes(name)));
}

/** Why the log cannot be used for it, and the cure. */
function whyUnlogged(table: TableRow, key: readonly string[]): [why: string, hint: string] | undefined {
  const storages = storagesOf(table);
  const fleeting = storages.find(({ is_durable }) => !is_durable);
  if (fleeting !== undefined)
    return ['it has rows that are unlogged or foreign', `ALTER TABLE ${fleeting.label} SET LOGGED;`];
  if (key.length === 0) return ['it has no key', `ALTER TABLE ${table.label} ADD PRIMARY KEY (...);`];
  if (table.is_deferrable) return ['its primary key is deferrable', 'Make the key NOT DEFERRABLE.'];
  if (table.columns.some(({ name, is_generated }) => is_generated && key.includes(name)))
    return ['its key has a generated column', 'Give it a key of plain columns.'];
  const blind = storages.find((storage) => key.some((name) => !identityOf(table, storage).includes(name)));
  return (
    blind && ['its replica identity lacks its key', `ALTER TABLE ${blind.label} REPLICA IDENTITY DEFAULT;`]
  );
}

function whyUnpublished(table: TableRow, { publication }: LogNames): ProbeResult | undefined {
  const name = quoteName(publication);
  const fault = { name: 'publication', status: 'fail', code: 'CONFIG_INVALID' } as const;
  if (table.is_filtered) {
    return {
      ...fault,
      message: `the publication ${name} has only some of its rows or columns`,
      hint: `ALTER PUBLICATION ${name} DROP TABLE ${table.label}; ALTER PUBLICATION ${name} ADD TABLE ${table.label};`,
    };
  }
  if (table.membership !== null) return undefined;
  const viaRoot = table.partitions
    ? ` ALTER PUBLICATION ${name} SET (publish_via_partition_root = true);`
    : '';
  return {
    ...fault,
    message: `it is not in the publication ${name}`,
    hint: `ALTER PUBLICATION ${name} ADD TABLE ${table.label};${viaRoot}`,
  };
}

export function lacksOf(
  table: TableRow,
  key: readonly string[],
  names: LogNames | undefined,
): Pick<PostgresTable, 'lacks' | 'unpublished'> {
  const { label, user } = table;
  const lacks: ProbeResult[] = [];
  const denied = (message: string, hint: string): number =>
    lacks.push({ name: 'rights', status: 'fail', code: 'PERMISSION_DENIED', message, hint });
  if (!table.may_read) {
    denied(
      'the user may not read all of it',
      `GRANT USAGE ON SCHEMA ${quoteName(table.schema)} TO ${user}; GRANT SELECT ON ${label} TO ${user};`,
    );
  }
  if (table.hides_rows)
    denied('row-level security may hide some of its rows', `ALTER ROLE ${user} BYPASSRLS;`);
  if (table.columns.every(({ is_dropped }) => is_dropped))
    lacks.push({ name: 'columns', status: 'fail', message: 'it has no columns', hint: 'Put it in exclude.' });
  if (names === undefined) return { lacks };

  const unpublished = names.ownsPublication ? undefined : whyUnpublished(table, names);
  const unlogged = whyUnlogged(table, key);
  if (unlogged !== undefined) {
    const [why, hint] = unlogged;
    lacks.push({
      // A key under per_table is all that a table with a full identity lacks.
      name: key.length === 0 && loggedColumns(table).length > 0 ? 'key' : 'replica identity',
      status: 'warn',
      message: `${why}, so each run copies it whole`,
      hint,
    });
  } else if (unpublished !== undefined) {
    lacks.push(unpublished);
  } else if (table.membership === null && !table.is_owner) {
    denied(
      'only its owner may publish it',
      `GRANT ${table.owner} TO ${user}; or have the owner make a publication, and set publication_name.`,
    );
  }
  return { lacks, unpublished };
}
