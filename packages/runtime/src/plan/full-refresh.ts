import { FaucetError, type PlannedRow, quoted } from '@faucet/core';
import { readsOnlyNewRows } from './guarantee.ts';
import { hasTargetForEach, type Invocation, sharesTarget } from './invocation.ts';

/** Says of each row whether its commit replaces its target. It throws, before anything changes, if one would double its rows. */
export async function forFullRefresh(
  templates: readonly Invocation[],
  deferred: readonly PlannedRow[],
  signal: AbortSignal,
): Promise<Invocation[]> {
  const left = deferred.find(({ parent }) => templates.some(({ row }) => row.id === parent!.rowId));
  if (left !== undefined) {
    const message = `--full-refresh would have row ${quoted(left.id)} run again for every record, and it is not selected`;
    throw new FaucetError('CONFIG_INVALID', message, {
      hint: 'Nothing was changed. Refresh it together with its parent.',
    });
  }
  const refreshed: Invocation[] = [];
  for (const template of templates)
    refreshed.push({ ...template, replacesTarget: await replacesTarget(template, templates, signal) });
  return refreshed;
}

async function replacesTarget(
  template: Invocation,
  all: readonly Invocation[],
  signal: AbortSignal,
): Promise<boolean> {
  const { row, sink } = template;
  const refuse = (problem: string, hint: string): never => {
    const message = `--full-refresh cannot replace the rows of row ${quoted(row.id)}: ${problem}`;
    throw new FaucetError('CONFIG_INVALID', message, { hint: `Nothing was changed. ${hint}` });
  };
  // With no write mode, each copy replaces its table anyway.
  if (sink.tables && !row.sinkOfTable) return sink.writeMode !== undefined;
  const id = sink.destination?.id;
  const writers = all.filter((other) => id !== undefined && other.sink.destination?.id === id);
  if (sink.writeMode === 'delete' || writers.some((each) => each.sink.destination!.replaces)) return false;
  if (sink.hasRows === undefined) {
    if (!readsOnlyNewRows(template) && !template.remembersPartitions) return false;
    refuse('its sink cannot take rows back', 'To send every row again, run faucet state reset.');
  }
  const isShared = sharesTarget(row) || writers.length > 1;
  if (sink.canReplace && !isShared) return true;
  const hasManyTargets = hasTargetForEach(row) || sink.tables !== undefined;
  if (!hasManyTargets && !(await sink.hasRows!(signal))) return false;
  return refuse(
    isShared
      ? 'several loads write to its target, and no one commit covers them'
      : 'its sink only adds files',
    sink.tables
      ? 'Remove them, and run without --full-refresh.'
      : hasTargetForEach(row)
        ? 'Remove them, and run faucet state reset.'
        : 'Empty the target, and then run with --full-refresh.',
  );
}
