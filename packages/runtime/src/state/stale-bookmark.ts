import { FaucetError, quoted } from '@faucet/core';
import { type Invocation, sharesTarget } from '../plan/invocation.ts';
import type { SavedState } from './state-format.ts';
import { type Subject, sourceChanges } from './subject.ts';

const OPTION_NAMES: Readonly<Record<string, string>> = {
  connection_url: 'database',
  database_url: 'database',
  filters: 'filter',
};

/** Whether the target must still hold what was loaded, and can say if it does. */
export function keepsItsRows({ row, sink }: Invocation): boolean {
  return (
    sink.hasRows !== undefined &&
    !sink.isDrained &&
    !row.identity?.isTargetDated &&
    sink.writeMode !== 'delete'
  );
}

/** Format 1 does not say. A bookmark that has moved has passed rows. */
export function hasLoadedRows({ has_rows, bookmark }: SavedState): boolean {
  return has_rows ?? bookmark?.value !== null;
}

/** Why a bookmark cannot be trusted. The hint names the ways on. */
export function stale(invocation: Invocation, message: string, otherWay = ''): FaucetError {
  const { row, sink } = invocation;
  const canReplace = sink.tables || sink.destination?.replaces || (sink.canReplace && !sharesTarget(row));
  const refresh = canReplace
    ? "Run with --full-refresh to read from the start and replace the target's rows"
    : sink.hasRows
      ? 'Empty the target and run with --full-refresh to read from the start'
      : 'Run faucet state reset to send every row again';
  const hint = `Nothing was changed. ${refresh}, or run once with --keep-bookmark to go on from where it is. ${otherWay}`;
  return new FaucetError('STATE_INVALID', message, { hint: hint.trim() });
}

const OWN_NAME = 'If the bookmark is that of another pipeline, give this one a name of its own.';

export function changedSource(
  invocation: Invocation,
  key: string,
  { of }: SavedState,
  subject: Subject,
): FaucetError | undefined {
  const changed = of === undefined ? [] : sourceChanges(of, subject);
  if (changed.length === 0) return undefined;
  const names = changed.map((option) => OPTION_NAMES[option] ?? option).join(' and ');
  const verb = changed.length === 1 ? 'has' : 'have';
  const message = `the source's ${names} ${verb} changed since the bookmark of ${quoted(key)} was saved`;
  return stale(invocation, message, OWN_NAME);
}

export function changedTarget(invocation: Invocation, key: string, { table }: SavedState): FaucetError {
  const other = table === undefined ? 'another target' : `another table, ${quoted(table)}`;
  return stale(invocation, `the bookmark of ${quoted(key)} comes from a load into ${other}`, OWN_NAME);
}

export function emptiedTarget(key: string): FaucetError {
  const message = `the target is gone or empty, but the bookmark of ${quoted(key)} says that rows were loaded into it`;
  // With no rows there, a refresh has nothing to replace.
  const hint =
    'Run with --full-refresh to load them again, or once with --keep-bookmark to go on without them. If something else takes the rows away, set drained: true on the sink.';
  return new FaucetError('STATE_INVALID', message, { hint: `Nothing was changed. ${hint}` });
}

export function sharedTarget(otherKey: string): FaucetError {
  const message = `--full-refresh would also take away the rows that were loaded into the target under ${quoted(otherKey)}`;
  const hint =
    'Nothing was changed. Empty the target, and run with --full-refresh. Each other load then starts again by itself.';
  return new FaucetError('STATE_INVALID', message, { hint });
}
