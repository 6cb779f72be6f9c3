import { abortable, FaucetError } from '@faucet/core';

/** Gives up on `work` after so many seconds, whether or not it heeds the signal. */
export async function within<Result>(
  seconds: number,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const deadline = new AbortController();
  const timedOut = new FaucetError('TIMED_OUT', `no answer within ${seconds} s`);
  const timer = setTimeout(() => deadline.abort(timedOut), seconds * 1000);
  try {
    return await abortable(work(deadline.signal), deadline.signal);
  } finally {
    clearTimeout(timer);
  }
}
