import { counted, FaucetError, messageOf } from '@faucet/core';
import { prepareInvocations, RowStates } from '@faucet/runtime';
import { watchForCancellation } from '../cancellation.ts';
import { EXIT } from '../exit-codes.ts';
import { shownBookmark } from '../output/bookmark.ts';
import { print, printable, printJson } from '../output/style.ts';
import { type LoadFlags, load, type Session } from '../session.ts';

interface StateFlags extends LoadFlags {
  readonly json?: boolean;
}

async function statesOf(
  session: Session,
  path: string | undefined,
  flags: StateFlags,
): Promise<[rowId: string, RowStates][]> {
  const { signal } = watchForCancellation();
  // No row runs, so one can be chosen without those that it depends on.
  const { plan, path: file } = await load(path, { ...flags, includeParents: 'all' }, session);
  const { select = [] } = flags;
  const found: [string, RowStates][] = [];
  for (const invocation of await prepareInvocations(plan, session)) {
    const states = await RowStates.of(plan.name, invocation, session, signal, plan.rows);
    if (states !== undefined && (select.length === 0 || select.includes(invocation.row.id)))
      found.push([invocation.row.id, states]);
  }
  if (found.length > 0) return found;
  throw new FaucetError('NOT_FOUND', `${file} keeps no state`, {
    hint: 'Add pipeline.state, or give the --state-path that its runs use.',
  });
}

export async function showState(
  session: Session,
  path: string | undefined,
  flags: StateFlags,
): Promise<number> {
  const states: object[] = [];
  for (const [rowId, row] of await statesOf(session, path, flags)) {
    const entries = row.show();
    if (entries.length === 0 && !flags.json) print(`${rowId}: no bookmark yet`);
    const lag = await row
      .lag()
      .catch(
        (thrown: unknown) => void session.log.warn(`the lag of ${rowId} is not known: ${messageOf(thrown)}`),
      );
    for (const { key, bookmark, updated_at, heldBy, format, pending } of entries) {
      const value = bookmark && shownBookmark(bookmark, session.secrets);
      states.push({
        row_id: rowId,
        key,
        bookmark: value,
        updated_at,
        held_by: heldBy,
        format,
        pending_records: pending?.length,
        behind_bytes: lag?.behindBytes,
        retained_bytes: lag?.retainedBytes,
      });
      const shown = typeof value === 'string' ? value : JSON.stringify(value);
      const left = pending === undefined ? '' : `; ${counted(pending.length, 'record')} with children left`;
      if (!flags.json) print(printable(`${key}: ${shown} (saved ${updated_at}, in the ${heldBy})${left}`));
    }
    if (lag?.behindBytes !== undefined && !flags.json)
      print(`${rowId}: ${counted(lag.behindBytes, 'byte')} behind the change log`);
    if (lag?.retainedBytes !== undefined && !flags.json)
      print(`${rowId}: the source keeps ${counted(lag.retainedBytes, 'byte')} of log for it`);
  }
  if (flags.json) printJson({ states });
  return EXIT.ok;
}

export async function resetState(
  session: Session,
  path: string | undefined,
  flags: StateFlags,
): Promise<number> {
  const cleared: string[] = [];
  const removed: string[] = [];
  const starts = new Set<string>();
  for (const [rowId, row] of await statesOf(session, path, flags)) {
    // The server refuses to drop a slot that a run is reading, and then the bookmark must stay too.
    const released = await row.release();
    removed.push(...released);
    if (!flags.json) for (const name of released) print(printable(`${rowId}: removed ${name}`));
    const keys = await row.reset();
    cleared.push(...keys);
    if (keys.length > 0)
      starts.add(row.sourceKeepsPlace ? 'the place that the source keeps' : 'the first row');
    if (!flags.json)
      print(
        keys.length === 0
          ? `${rowId}: no bookmark to clear`
          : keys.map((key) => `${key}: cleared`).join('\n'),
      );
  }
  if (flags.json) printJson({ cleared, ...(removed.length > 0 && { removed }) });
  else if (cleared.length > 0)
    session.log.info(
      `the next run reads from ${[...starts].join(' or ')}; the rows already loaded are still there, unless it runs with --full-refresh`,
    );
  return EXIT.ok;
}
