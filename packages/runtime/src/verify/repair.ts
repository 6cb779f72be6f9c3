import { type Batch, counted, DecodedCells, sourceBatch, takeRows } from '@faucet/core';
import type { StoredTable } from '@faucet/core/components/stored-table.ts';
import { MetadataStamp } from '../plan/metadata.ts';
import { type Match, rowsAmong, type Sides } from './sides.ts';

const KEYS_IN_DELETE = 1000;
const MAY_BE_ANOTHERS =
  'faucet cannot tell rows that the source has lost from those of another writer. If nothing else writes to the table, add --delete-extra';

/**
 * Mends these rows, which are by their identities. The source is read once the target's writers are held off, so the
 * target cannot have a newer row than it.
 */
export async function repairRows(
  sides: Sides,
  faults: Map<string, Match>,
  otherFlow: string | undefined,
): Promise<void> {
  const { found, subject, table, access } = sides;
  const refuse = (why: string): void => void found.unrepaired.add(why);
  if (found.key.length === 0)
    return refuse('the table has no key; faucet run --full-refresh copies it again');
  if (otherFlow !== undefined && [...faults.values()].some(({ storedCount }) => storedCount > 0)) {
    refuse(`${otherFlow} also writes to it, and its rows may be the newer ones`);
    for (const [identity, { storedCount }] of faults) if (storedCount > 0) faults.delete(identity);
  }
  for (const [identity, { storedCount }] of faults) {
    if (storedCount < 2) continue;
    refuse('a key is there more than once; faucet run --full-refresh copies the table again');
    faults.delete(identity);
  }
  if (faults.size === 0) return;
  const state = table.hasLocks ? undefined : await subject.unmovedState();
  if (!table.hasLocks && state === undefined)
    return refuse('the target has neither locks nor a bookmark to keep a run out; faucet run loads it again');
  const ids = new Map(Array.from(faults.values(), ({ id }) => [id, 0]));
  const [written, gone] = [new Set<string>(), new Set(faults.keys())];
  /** The source has no row with these keys, so nothing says who wrote them. */
  const unknown = new Set(faults.keys());
  const metadata = new MetadataStamp(subject.row, await subject.row.source.create(access.context));
  const repair = await table.repair(found.key);
  try {
    let hasRows = false;
    for await (const page of sides.source()) {
      hasRows = true;
      const rows = rowsAmong(page, ids).filter((row) => {
        const [identity, fate] = [sides.identity(sides.formsAt(page, row)), page.fate(row)];
        unknown.delete(identity);
        if (!faults.has(identity) || (fate === 'rejected' && !subject.keepsOldVersions)) return false;
        if (fate === 'deleted') gone.add(identity);
        else gone.delete(identity);
        if (fate === 'stored') written.add(identity);
        else if (fate === 'deleted') written.delete(identity);
        return fate === 'stored';
      });
      if (rows.length > 0) await repair.upsert(metadata.apply(withNulls(takeRows(page.batch, rows), table)));
    }
    const isEmptied = !hasRows && !subject.sink.allowsEmpty && subject.row.table === undefined;
    const why =
      subject.keepsRows ?? (isEmptied ? 'the source is empty, and allow_empty is not set' : undefined);
    const spare = (identities: ReadonlySet<string>, reason: string): void => {
      const spared = [...identities].filter((each) => gone.delete(each) && faults.get(each)!.storedCount > 0);
      if (spared.length > 0) refuse(`${counted(spared.length, 'row')} not deleted: ${reason}`);
    };
    if (why !== undefined) spare(gone, why);
    else if (!subject.replacesRows && !access.deletesExtra) spare(unknown, MAY_BE_ANOTHERS);
    const deleted = Array.from(gone, (identity) => faults.get(identity)!).filter(
      (each) => each.storedCount > 0,
    );
    for (let start = 0; start < deleted.length; start += KEYS_IN_DELETE)
      await repair.delete(keysOf(sides, deleted.slice(start, start + KEYS_IN_DELETE)));
    if (written.size + deleted.length > 0) await repair.commit(state);
    found.written += written.size;
    found.deleted += deleted.length;
    found.repaired += written.size + deleted.length;
  } finally {
    await repair.close();
  }
}

function keysOf({ keyFields }: Sides, matches: readonly Match[]): Batch {
  const columns = keyFields.map((field, part) => ({
    field,
    cells: new DecodedCells(matches.map(({ key }) => key[part])),
  }));
  return sourceBatch(columns, { numbers: matches.map((_, index) => index + 1) });
}

/** An upsert would keep the wrong value of a field that its row lacks. */
function withNulls(batch: Batch, table: StoredTable): Batch {
  const columns = batch.columns.map(({ field, cells }) =>
    cells.hasAbsent() && !table.defaulted.has(table.columnOf(field.name))
      ? { field, cells: new DecodedCells(cells.values().map((cell) => cell ?? null)) }
      : { field, cells },
  );
  return { ...batch, columns };
}
