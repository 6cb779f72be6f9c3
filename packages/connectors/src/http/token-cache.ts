import { setTimeout as sleep } from 'node:timers/promises';
import { abortable, type ComponentContext, type Secrets } from '@faucet/core';
import { TOKEN_SLOT } from './auth-options.ts';
import { type Grant, grantsOf, type TokenAuth } from './token-grants.ts';

/** How long a run that is ending waits for a rotated refresh token to be saved. */
const SETTLE_MS = 5000;

/** By session, then by what the provider's config says. So rows share a token however they name its provider. */
const caches = new WeakMap<Secrets, Map<string, TokenCache>>();

export function tokenCacheOf(auth: TokenAuth, context: ComponentContext): TokenCache {
  const ofSession = caches.get(context.secrets) ?? new Map<string, TokenCache>();
  const identity = JSON.stringify(auth, (_, value: unknown) => (value instanceof Map ? [...value] : value));
  const cache = ofSession.get(identity) ?? new TokenCache(auth, context);
  caches.set(context.secrets, ofSession.set(identity, cache));
  return cache;
}

/** One provider's token. All who need a new one wait for the same request. */
export class TokenCache {
  readonly header: string;
  readonly #template: string;
  readonly #fetchGrant: () => Promise<Grant>;
  #current: { readonly value: string; readonly staleAt: number } | undefined;
  #fetching: Promise<string> | undefined;

  constructor(
    private readonly auth: TokenAuth,
    context: ComponentContext,
  ) {
    const own = auth.type === 'token_endpoint' ? auth.config.apply_as : undefined;
    this.header = own?.header.toLowerCase() ?? 'authorization';
    this.#template = own?.template ?? `Bearer ${TOKEN_SLOT}`;
    this.#fetchGrant = grantsOf(auth, context);
  }

  /** The header's value. One row's cancellation does not stop a request that others may be waiting for. */
  async value(signal: AbortSignal): Promise<string> {
    if (this.#current !== undefined && Date.now() < this.#current.staleAt) return this.#current.value;
    signal.throwIfAborted();
    this.#fetching ??= this.#fetch().finally(() => {
      this.#fetching = undefined;
    });
    return abortable(this.#fetching, signal);
  }

  /** Unless it has been replaced already, by another request that was refused with it. */
  forget(refused: string | undefined): void {
    if (this.#current?.value === refused) this.#current = undefined;
  }

  async settle(): Promise<void> {
    if (this.auth.type !== 'oauth2_refresh' || this.#fetching === undefined) return;
    await Promise.race([this.#fetching.catch(() => {}), sleep(SETTLE_MS, undefined, { ref: false })]);
  }

  async #fetch(): Promise<string> {
    const askedAt = Date.now();
    const { token, lifeSeconds = Infinity } = await this.#fetchGrant();
    const value = this.#template.replaceAll(TOKEN_SLOT, () => token);
    this.#current = { value, staleAt: askedAt + lifeSeconds * 1000 * this.auth.config.expiry_ratio };
    return value;
  }
}
