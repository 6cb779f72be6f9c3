import { constants } from 'node:os';
import { FaucetError } from '@faucet/core';
import { EXIT } from './exit-codes.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** A terminal and a wrapper such as npm each pass on the same Ctrl-C. */
const ECHO_MS = 1000;
/** Well inside the 30 s that Kubernetes gives before it kills. */
const STOP_GRACE_MS = 15_000;

export interface Cancellation {
  readonly signal: AbortSignal;
  /** With `follows`: a signal has asked the run to end at its next checkpoint. */
  readonly stop?: AbortSignal;
  /** For a run that did not succeed. */
  exitCode(): number;
}

/** The first signal, or the timeout, cancels in good order. A later signal ends the process at once. */
export function watchForCancellation(timeoutSeconds?: number, follows = false): Cancellation {
  const controller = new AbortController();
  const stop = follows ? new AbortController() : undefined;
  let exitCode: number = EXIT.failed;
  function onSignal(name: NodeJS.Signals): void {
    if (!controller.signal.aborted) exitCode = EXIT.signalBase + constants.signals[name];
    const reason = new FaucetError('CANCELLED', `cancelled by ${name}`, { cause: name });
    (stop ?? controller).abort(reason);
    if (stop) setTimeout(() => controller.abort(reason), STOP_GRACE_MS).unref();
    setTimeout(() => {
      for (const each of SIGNALS) process.off(each, onSignal);
    }, ECHO_MS).unref();
  }
  for (const name of SIGNALS) process.on(name, onSignal);
  if (timeoutSeconds !== undefined) {
    const timedOut = new FaucetError('TIMED_OUT', `cancelled by --timeout after ${timeoutSeconds} s`, {
      retryable: true,
    });
    setTimeout(() => controller.abort(timedOut), timeoutSeconds * 1000);
  }
  return { signal: controller.signal, stop: stop?.signal, exitCode: () => exitCode };
}
