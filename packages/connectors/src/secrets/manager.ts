// What the clients of all the secret managers have in common.

import { isUtf8 } from 'node:buffer';
import { type ComponentContext, FAULT_CLASSES, FaucetError, type Resilience } from '@faucet/core';

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Access {
  readonly env: Environment;
  readonly context: ComponentContext;
  readonly signal: AbortSignal;
}

/** An error says what went wrong, without the secret's name or any of its text. */
export type ReadSecret = (name: string, access: Access) => Promise<string>;

export const REQUEST_SECONDS = 8;

export const RETRY: Resilience = {
  retry: { max_attempts: 3, backoff: 'exponential', base_ms: 200, max_ms: 1000, jitter: true },
  retry_on: FAULT_CLASSES,
};

export function textOfSecret(bytes: Uint8Array): string {
  if (isUtf8(bytes)) return new TextDecoder().decode(bytes);
  throw new FaucetError('BAD_INPUT', 'it is binary, and a config holds only text', {
    hint: 'Store it as UTF-8.',
  });
}
