import { abortable, asFaucetError, FaucetError } from '@faucet/core';
import type { Answer } from './survey.ts';

const LONGEST_ATTEMPT_MS = 30_000;

/** A question to a system, asked beside a run. It never throws, and is never waited on for long. */
export class BackgroundQuery<Found> {
  /** The final answer. A temporary fault leaves it unset until the last attempt. */
  answer: Answer<Found> | undefined;
  readonly #ask: (signal: AbortSignal) => Promise<Found>;
  readonly #over = new AbortController();
  #first: Promise<void> | undefined;

  constructor(ask: (signal: AbortSignal) => Promise<Found>) {
    this.#ask = ask;
  }

  begin(): Promise<void> {
    this.#first ??= this.#attempt(false);
    return this.#first;
  }

  /** Settles the answer within this time. `isStale` asks again even if there is one. */
  async conclude(withinMs: number, isStale = false): Promise<void> {
    const timer = setTimeout(() => this.abandon(), withinMs);
    await this.#first;
    if (this.answer === undefined || isStale) await this.#attempt(true);
    clearTimeout(timer);
  }

  abandon(): void {
    this.#over.abort(tooSlow());
  }

  async #attempt(isLast: boolean): Promise<void> {
    const expiry = new AbortController();
    const timer = setTimeout(() => expiry.abort(tooSlow()), LONGEST_ATTEMPT_MS);
    const signal = AbortSignal.any([this.#over.signal, expiry.signal]);
    try {
      signal.throwIfAborted();
      this.answer = { found: await abortable(this.#ask(signal), signal) };
    } catch (thrown) {
      const problem = asFaucetError(thrown);
      if (isLast || !problem.retryable) this.answer ??= { problem };
    } finally {
      clearTimeout(timer);
    }
  }
}

function tooSlow(): FaucetError {
  return new FaucetError('TIMED_OUT', 'the catalog did not answer in time', { retryable: true });
}
