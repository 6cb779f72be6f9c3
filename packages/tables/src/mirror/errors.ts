import { FaucetError } from '@faucet/core';

/** For a log that no longer goes on from the bookmark. `why` is such as "the replication slot x is gone". */
export function logGap(why: string): FaucetError {
  return new FaucetError('STATE_INVALID', `${why}, so changes since the last run may be missing`, {
    hint: 'Run with --full-refresh to start again from the tables as they are now.',
  });
}
