import { FaucetError, quoted } from '@faucet/core';
import { type Invocation, isFannedOut } from '../plan/invocation.ts';
import type { StateSettings } from '../plan/settings.ts';
import { commitState } from './bookmark-keeper.ts';
import { statesIn } from './sink-rights.ts';
import { hasLoadedRows } from './stale-bookmark.ts';
import { readableState, stateKey, timeAfter } from './state-format.ts';

/**
 * Before a run replaces its target's rows: marks the bookmarks that the target holds. The run brings rows from past
 * them, which an append would add again. If the run then fails, the mark costs one refusal that names its cure.
 */
export async function markReloaded({ row, sink }: Invocation, settings: StateSettings): Promise<void> {
  if (
    settings.dryRun ||
    sink.tables ||
    !sink.destination?.replaces ||
    isFannedOut(row) ||
    row.identity?.isTargetDated
  )
    return;
  const { context, signal } = settings;
  const adding = await row.sink.create(context, { append: true, write_mode: sink.writeMode && 'append' });
  for (const [key, previous] of (await statesIn(adding, signal)) ?? []) {
    const state = readableState(previous);
    if (
      state === undefined ||
      state.table !== adding.statesTable ||
      !hasLoadedRows(state) ||
      state.is_reloaded
    )
      continue;
    const json = JSON.stringify({ ...state, is_reloaded: true, updated_at: timeAfter(state.updated_at) });
    await commitState(adding, { key, json, previous }, signal);
  }
}

/** Before a mirror with no bookmark replaces its tables: throws if it had a change log, which the server still keeps for it. */
export async function checkNoLogIsLeft(
  pipeline: string,
  { row, source, sink }: Invocation,
  { signal }: StateSettings,
): Promise<void> {
  if (!source.hasTables) return;
  for (const [key, json] of (await statesIn(sink, signal)) ?? []) {
    const state = key.split('@')[0] === stateKey(pipeline, row.id) ? readableState(json) : undefined;
    if (state?.table === sink.statesTable && state?.of?.source.changes !== undefined)
      throw new FaucetError(
        'STATE_INVALID',
        `the bookmark of ${quoted(key)} is a place in the change log, but changes is not set`,
        {
          hint: 'Nothing was changed. Put changes: log back and run faucet state reset, so that the server stops keeping its log.',
        },
      );
  }
}
