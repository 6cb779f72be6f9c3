import { setTimeout as sleep } from 'node:timers/promises';
import { type Logger, messageOf } from '@faucet/core';
import type { EventStore, LogEntry } from './event-store.ts';

const RETRY_MS = 1000;

/** The log after a position, and then each event as it arrives, until the signal. It waits out faults of the store. */
export async function* follow(
  store: EventStore,
  after: number,
  signal: AbortSignal,
  log: Logger,
): AsyncGenerator<LogEntry[]> {
  let head: number | undefined;
  let isFailing = false;
  let wake = (): void => {};
  const stopListening = store.onAppend((position) => {
    head = Math.max(head ?? 0, position);
    wake();
  });
  const onAbort = (): void => wake();
  signal.addEventListener('abort', onAbort);
  try {
    while (!signal.aborted) {
      if (head !== undefined && after >= head) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
        continue;
      }
      const known = head ?? 0;
      const entries = await store.read(after).catch((thrown: unknown) => {
        if (!isFailing) log.warn(`cannot read the log, and will try again: ${messageOf(thrown)}`);
      });
      isFailing = entries === undefined;
      if (entries === undefined) await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
      else if (entries.length > 0) {
        after = entries.at(-1)!.position;
        yield entries;
      } else {
        head ??= after;
        after = Math.max(after, known);
      }
    }
  } finally {
    stopListening();
    signal.removeEventListener('abort', onAbort);
  }
}
