// What the locations that speak HTTP themselves share.

import type { Readable } from 'node:stream';
import { type ComponentContext, FAULT_CLASSES, FaucetError } from '@faucet/core';
import { type Answer, HttpClient, headerOf, type Login } from '@faucet/net';
import { rangeIgnored } from './store.ts';

/** A commit is not cancelled once it has begun. */
export const NEVER: AbortSignal = new AbortController().signal;

/** Its idle connections do not keep the process alive, so it need not be closed. */
export function fileClient(
  login: Login,
  context: ComponentContext,
  retries = 4,
  timeout?: number,
): HttpClient {
  const retry = {
    max_attempts: retries + 1,
    backoff: 'exponential',
    base_ms: 250,
    max_ms: 30_000,
    jitter: true,
  } as const;
  return new HttpClient(
    { login, timeout, retry: { retry, retry_on: FAULT_CLASSES }, failure: 'READ_FAILED' },
    context,
  );
}

/** For `.catch`: a request that writes has failed. */
export function writeFailed(thrown: unknown): never {
  if (!(thrown instanceof FaucetError) || thrown.code !== 'READ_FAILED') throw thrown;
  throw new FaucetError('WRITE_FAILED', thrown.message, thrown);
}

/** Whether a request that failed so was turned down, and changed nothing. */
export function wasRefused(thrown: unknown): boolean {
  return thrown instanceof FaucetError && thrown.kind === undefined && !/ attempts$/.test(thrown.message);
}

/** The body of an answer to a request for the bytes from `start` on. */
export function bodyFrom(answer: Answer, start: number, place: string): Readable {
  if (start === 0 || headerOf(answer, 'content-range')?.startsWith(`bytes ${start}-`)) return answer.stream!;
  answer.stream!.destroy();
  throw rangeIgnored(place);
}

/** Headers, less those with no value. */
export function headersOf(headers: Readonly<Record<string, string | undefined>>): Map<string, string> {
  return new Map(
    Object.entries(headers).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
}
