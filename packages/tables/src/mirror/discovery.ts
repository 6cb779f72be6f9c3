import { didYouMean, FaucetError, type ProbeResult, quoted, type Stream, uniqueBy } from '@faucet/core';
import type { CatalogTable, MirrorDatabase, TableFilter } from './database.ts';
import type { MirrorOptions } from './options.ts';
import { hasWildcard, matcherOf, streamId, tableFilter } from './patterns.ts';

export const filterOf = ({ tables, exclude }: MirrorOptions): TableFilter => tableFilter(tables!, exclude);

/** The tables that the options match. A name that matches nothing is taken for a slip, and so is a list that does. */
export async function findTables<Table extends CatalogTable>(
  database: MirrorDatabase<Table>,
  options: MirrorOptions,
  signal: AbortSignal,
): Promise<Table[]> {
  const isWanted = filterOf(options);
  const unmatched = new Map(options.tables!.map((pattern) => [pattern, matcherOf(pattern)]));
  const names: string[] = [];
  const tables = await database.listTables((table, defaultSchema) => {
    names.push(streamId(table), table.name);
    for (const [pattern, matches] of unmatched) if (matches(table, defaultSchema)) unmatched.delete(pattern);
    return isWanted(table, defaultSchema);
  }, signal);
  const missing = [...unmatched.keys()].find((pattern) => tables.length === 0 || !hasWildcard(pattern));
  if (missing !== undefined) {
    throw new FaucetError('NOT_FOUND', `no table matches ${quoted(missing)}`, {
      hint: didYouMean(missing, names) ?? 'Check its case and its schema. A view is not a table.',
    });
  }
  if (tables.length > 0) return tables;
  throw new FaucetError('NOT_FOUND', 'every table that matches is excluded', {
    hint: 'Check tables and exclude.',
  });
}

/** Changes go in by key. If two rows could share one, even for a moment, a change to one would take the other's place. */
export const isFollowed = (table: CatalogTable): boolean =>
  table.key.length > 0 && !table.mayRepeatKey && table.isLogged(table.key);

export function streamOf(table: CatalogTable, { changes }: MirrorOptions): Stream {
  const { schema, name, uri, dataset, fields, key, uniqueIndexes } = table;
  const isExplained = table.lacks.some((lack) => lack.status !== 'ok');
  const noKey: ProbeResult = {
    name: 'key',
    status: 'warn',
    message: 'it has no key, so each run copies it whole',
    hint: 'Give it a primary key.',
  };
  const lacks = changes !== undefined && key.length === 0 && !isExplained ? [noKey] : table.lacks;
  return {
    id: streamId(table),
    dataset,
    table: { schema, name, uri, dataset, fields, key, uniqueIndexes, lacks },
  };
}

/** The table under the key that the runtime chose for its stream, where that is not its own. */
export function withKey<Table extends CatalogTable>(table: Table, key: readonly string[] | undefined): Table {
  if (key === undefined) return table;
  const index = uniqueBy(table, key);
  if (key.length === 0 || index === '') return { ...table, key };
  // Rows may have repeated the key between one index and the next, so another index is another shape.
  const suffix = ` ${index ?? ''}`;
  return {
    ...table,
    key,
    mayRepeatKey: index === undefined,
    shape: table.shape + suffix,
    keepsRows: (earlier) =>
      earlier.endsWith(suffix) && Boolean(table.keepsRows?.(earlier.slice(0, -suffix.length))),
  };
}

/** Throws for a table that a run cannot read in full. */
export function checkReadable(table: CatalogTable): void {
  const lack = table.lacks.find(({ status }) => status === 'fail');
  if (lack === undefined) return;
  throw new FaucetError(lack.code ?? 'NOT_SUPPORTED', `${streamId(table)}: ${lack.message}`, lack);
}
