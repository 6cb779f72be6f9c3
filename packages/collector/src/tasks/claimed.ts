import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@faucet/core';
import type { ServerContext } from '../context.ts';

const RENEW_MS = 1500;
/** How long a killed replica's task stands still. */
const CLAIM_MS = 6000;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

export const pause = (ms: number, signal: AbortSignal): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => {});

/** Calls `progressed` whenever it gets on, and ends on the signal. If it ends or throws before that, it is begun again. */
export type Task = (signal: AbortSignal, progressed: () => void) => Promise<void>;

async function persist(
  { log }: ServerContext,
  doing: string,
  task: Task,
  signal: AbortSignal,
): Promise<void> {
  let fault: string | undefined;
  let pauseMs = FIRST_PAUSE_MS;
  function progressed(): void {
    if (fault !== undefined) log.info(`able to ${doing} again`);
    [fault, pauseMs] = [undefined, FIRST_PAUSE_MS];
  }
  while (!signal.aborted) {
    try {
      await task(signal, progressed);
    } catch (thrown) {
      if (signal.aborted) return;
      if (messageOf(thrown) !== fault)
        log.warn(`cannot ${doing}, and will keep trying: ${messageOf(thrown)}`);
      fault = messageOf(thrown);
      await pause(pauseMs, signal);
      pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
    }
  }
}

/**
 * Runs a task on one replica at a time, until the server stops. `doing` follows "cannot", and names the claim.
 * A stalled replica may overlap with the next for a moment, so the task must be safe to do twice.
 */
export function runClaimed(context: ServerContext, doing: string, task: Task): void {
  const { store, signal } = context;
  async function contend(): Promise<void> {
    let running: { readonly ending: AbortController; readonly ended: Promise<void> } | undefined;
    for (let isOver = false; !isOver; await pause(RENEW_MS, signal)) {
      isOver = signal.aborted;
      if (!isOver && (await store.claim(doing, CLAIM_MS).catch(() => false))) {
        const ending = new AbortController();
        running ??= { ending, ended: persist(context, doing, task, ending.signal) };
      } else {
        running?.ending.abort();
        await running?.ended;
        running = undefined;
      }
    }
  }
  const contending = contend();
  context.onStop(() => contending);
}
