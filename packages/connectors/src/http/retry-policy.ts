import { FAULT_CLASSES, type Resilience } from '@faucet/core';
import { DEFAULT_BACKOFF_SECONDS } from './options.ts';

const LONGEST_BACKOFF_MS = 60_000;

export interface RetryOptions {
  readonly max_retries: number;
  readonly retry_backoff: number;
}

/** The pipeline's `resilience`, unless there is none or the connector's own options differ from their defaults. */
export function retryPolicy(
  options: RetryOptions,
  defaultRetries: number,
  resilience: Resilience | undefined,
): Resilience {
  const { max_retries, retry_backoff } = options;
  if (resilience !== undefined && max_retries === defaultRetries && retry_backoff === DEFAULT_BACKOFF_SECONDS)
    return resilience;
  return {
    retry: {
      max_attempts: max_retries + 1,
      backoff: 'exponential',
      base_ms: retry_backoff * 1000,
      max_ms: LONGEST_BACKOFF_MS,
      jitter: true,
    },
    retry_on: FAULT_CLASSES,
  };
}
