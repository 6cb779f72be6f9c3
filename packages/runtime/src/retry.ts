import { type FaucetError, type PlannedRow, retryDelay } from '@faucet/core';
import type { RunSettings } from './settings.ts';

/** Tells of another attempt, and gives the milliseconds before it. Throws the error if the row's policy allows none. */
export function announceRetry(
  row: PlannedRow,
  error: FaucetError,
  failures: number,
  { context, signal }: Pick<RunSettings, 'context' | 'signal'>,
): number {
  const delay = retryDelay(row.resilience, error, failures);
  if (delay === undefined || signal.aborted) throw error;
  context.log.warn(`${error.message}; trying again in ${delay} ms`, { row: row.id, code: error.code });
  return delay;
}
