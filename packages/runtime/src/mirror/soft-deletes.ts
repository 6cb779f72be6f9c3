// A copy under `deletes: soft` leaves the deleted rows as they were made, so some changes to the config would miss them.
import { isDeepStrictEqual } from 'node:util';
import { FaucetError, quoted } from '@faucet/core';
import { storesBookmark } from '../plan/guarantee.ts';
import type { Invocation } from '../plan/invocation.ts';
import type { StateSettings } from '../plan/settings.ts';
import { type MaskRecord, readMasks, saveMasks, type TableMasks } from '../state/mask-record.ts';
import type { LoadedTable } from '../state/state-format.ts';
import { hiddenColumns } from './masks.ts';
import type { MirrorTable } from './tables.ts';

/**
 * Throws if the run would leave soft-deleted rows unmasked, or among the live ones. `held` is what the bookmark says of
 * each table, and `emptyAmong` gives the names of the targets that have no rows.
 */
export async function guardDeletedRows(
  mirror: Invocation,
  tables: readonly MirrorTable[],
  held: ReadonlyMap<string, LoadedTable>,
  emptyAmong: (tables: readonly MirrorTable[]) => Promise<ReadonlySet<string>>,
  { keepBookmark, fullRefresh, dryRun, signal }: StateSettings,
): Promise<void> {
  const { sink } = mirror;
  const { keepsDeleted } = sink.tables!;
  const record = await readMasks(sink, signal);
  const faults = new Map<MirrorTable, FaucetError>();
  for (const table of keepBookmark ? [] : tables) {
    const before = held.get(table.stream.id);
    const column = keepsDeleted ? newlyHidden(table, record.get(table.target.name), before) : undefined;
    if (column !== undefined) faults.set(table, unmaskedRows(table, column));
    else if (!keepsDeleted && !fullRefresh && before?.soft) faults.set(table, revivedRows(table));
  }
  const empty = await emptyAmong([...faults.keys()]);
  for (const [{ target }, fault] of faults) if (!empty.has(target.name)) throw fault;

  // The new entries hold for the rows that are there and for those to come, so they may commit before the load.
  const changed = changedEntries(mirror, tables, record);
  if (changed.size > 0 && !dryRun) await saveMasks(sink, changed, signal);
}

/** A column that the config hides, and that the target's rows are not known to. */
function newlyHidden(
  table: MirrorTable,
  recorded: TableMasks | undefined,
  held: LoadedTable | undefined,
): string | undefined {
  // A run with no bookmark may have loaded the table since the bookmark was saved.
  const last = recorded === undefined || recorded.recipe === held?.recipe ? held : undefined;
  if ((recorded ?? last)?.recipe === table.recipe) return undefined;
  return hiddenColumns(table).find(
    (name) => !recorded?.hidden.includes(name) && (last?.soft?.clear.includes(name) ?? true),
  );
}

/** A table gets its first entry when it first hides a column, so other mirrors write nothing. */
function changedEntries(mirror: Invocation, tables: readonly MirrorTable[], record: MaskRecord): MaskRecord {
  const { row, sink } = mirror;
  const staysOutOfSink = row.delivery === 'at_least_once' && storesBookmark(mirror);
  const mayAdd = sink.tables!.keepsDeleted && !staysOutOfSink;
  const changed = new Map<string, TableMasks>();
  for (const table of mayAdd || record.size > 0 ? tables : []) {
    const recorded = record.get(table.target.name);
    // Without soft deletes, a run that fails leaves its old rows unchecked.
    const entry = sink.tables!.keepsDeleted
      ? { recipe: table.recipe, hidden: hiddenColumns(table) }
      : { recipe: '', hidden: [] };
    if (recorded ? !isDeepStrictEqual(entry, recorded) : mayAdd && entry.hidden.length > 0)
      changed.set(table.target.name, entry);
  }
  return changed;
}

function unmaskedRows({ stream, invocation }: MirrorTable, column: string): FaucetError {
  return new FaucetError(
    'STATE_INVALID',
    `the config of table ${quoted(stream.id)} now hides ${quoted(column)}, which the soft-deleted rows of ${invocation.sink.uri} may keep in the clear`,
    {
      hint: 'Nothing was changed. Drop that table, and faucet makes it again without its deleted rows. Or bring its rows in line with the config yourself, and run once with --keep-bookmark.',
    },
  );
}

function revivedRows({ stream }: MirrorTable): FaucetError {
  return new FaucetError(
    'STATE_INVALID',
    `the table ${quoted(stream.id)} was loaded with deletes: soft, so its deleted rows would pass for live ones`,
    { hint: 'Nothing was changed. Put deletes: soft back, or run with --full-refresh, which removes them.' },
  );
}
