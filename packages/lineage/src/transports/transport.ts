import { type Configured, type Definition, type Option, option, type ProbeResult } from '@faucet/core';

/** One place that events go to. It makes single attempts; order, retries and deadlines are the queue's. */
export interface Transport {
  /** Equal for equal settings, so that rows share a queue. It may hold secrets: never show it. */
  readonly identity: string;
  /** What messages call it. */
  readonly label: string;
  /** The file that it appends to, if it does. */
  readonly file?: string;
  readonly timeoutMs: number;
  /** Sends one event, given as a line of JSON. Throws `Unavailable` when trying again may help. */
  send(line: string, signal: AbortSignal): Promise<void>;
  /** Checks that events could be sent, and sends none. */
  probe(signal: AbortSignal): Promise<ProbeResult>;
  close?(): Promise<void>;
}

/** The receiver could not be reached, or could not take any event just now. */
export class Unavailable extends Error {
  constructor(
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

/** The HTTP status of a failure that came from the receiver's answer. */
export const statusOf = (failure: unknown): number | undefined => (failure as { status?: number }).status;

export const DEFAULT_TIMEOUT_SECONDS = 10;

/** A definition creates a list, so that the children of a composite each get a queue of their own. */
export function defineTransport<Options>(
  declared: Omit<Definition<readonly Transport[], Options>, 'kind'>,
): Definition<readonly Transport[], Options> {
  return { kind: 'transport', ...declared };
}

export function transportOption(description: string): Option<Configured<readonly Transport[]>> {
  return option.component<readonly Transport[]>(description, 'transport');
}
