import { type CommittedStates, FaucetError, quoted } from '@faucet/core';

/** Where a sink commits bookmarks, beside the table that it loads. */
export const BOOKMARKS_TABLE = 'faucet_bookmarks';

/** States whose code and driver are loaded on first use. */
export function lazyStates(load: () => Promise<CommittedStates>): CommittedStates {
  return {
    read: async (key, signal) => (await load()).read(key, signal),
    keys: async (prefix, signal) => (await load()).keys(prefix, signal),
    clear: async (key, signal) => (await load()).clear(key, signal),
    probe: async (signal) => (await load()).probe?.(signal),
  };
}

export function stateHasMoved(key: string): FaucetError {
  return new FaucetError(
    'STATE_LOCKED',
    `another run has loaded rows for ${quoted(key)} since this one began`,
    {
      hint: 'Nothing was doubled. Give all runs of a pipeline the same state store.',
    },
  );
}
