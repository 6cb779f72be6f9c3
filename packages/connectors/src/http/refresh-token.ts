import { hash } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type ComponentContext, FaucetError, isMap, tryParsePlain, type Value } from '@faucet/core';
import { failing } from '@faucet/files/bytes/file-errors.ts';
import { replaceFile } from '@faucet/files/locations/local/commit/staged-file.ts';
import { takeLock } from '@faucet/files/locations/local/commit/work-files.ts';
import { percentEncoded } from '@faucet/net/http/query.ts';
import type { AuthOf } from './auth-options.ts';

/** Longer than a token request may take. */
const LOCK_TIMEOUT_MS = 90_000;

interface Saved {
  /** A digest of the configured token that this one descends from. Configuring another starts afresh. */
  readonly configured: string;
  readonly refresh_token: string;
}

type Ask = (refreshToken: string) => Promise<Value>;

/** A refresh token that the server may replace each time that it is used. */
export class RefreshToken {
  readonly #configured: string;
  #latest: string;

  constructor(
    private readonly config: AuthOf<'oauth2_refresh'>['config'],
    private readonly context: ComponentContext,
  ) {
    const { token_url, client_id, refresh_token } = config;
    this.#configured = hash('sha256', JSON.stringify([token_url, client_id, refresh_token])).slice(0, 32);
    this.#latest = refresh_token.trim();
  }

  /** Gives the server's answer once any new token in it is safe. Runs that share a file take turns. */
  async spend(ask: Ask): Promise<Value> {
    const { persist, refresh_token } = this.config;
    if (persist === undefined) {
      const wasConfigured = this.#latest === refresh_token.trim();
      const answer = await ask(this.#latest);
      if (this.#adopt(answer) && wasConfigured)
        this.context.log.warn(
          'the server has replaced the refresh token, so the next run may be refused; "persist" keeps the new one',
        );
      return answer;
    }
    const path = join(persist.path, `${percentEncoded(persist.key ?? this.#configured)}.token.json`);
    return this.#spendSaved(path, ask).catch(failing('write', path));
  }

  async #spendSaved(path: string, ask: Ask): Promise<Value> {
    // Made before the token is spent, so that a bad folder costs nothing. Replacing the file keeps its mode.
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(path, '', { flag: 'a', mode: 0o600 });
    const lock = await takeLock(path, 'lease', { timeoutMs: LOCK_TIMEOUT_MS });
    if (lock === undefined) throw new FaucetError('STATE_LOCKED', `another run holds ${path}`);
    try {
      const saved = savedIn(await readFile(path, 'utf8'), path);
      if (saved?.configured === this.#configured) this.#latest = saved.refresh_token;
      this.context.secrets.add(this.#latest);
      const answer = await ask(this.#latest);
      if (this.#adopt(answer)) {
        const changed: Saved = { configured: this.#configured, refresh_token: this.#latest };
        await replaceFile(path, `${JSON.stringify(changed)}\n`);
      }
      return answer;
    } finally {
      await lock.remove();
    }
  }

  /** Takes a new token from the answer, and says whether it had one. */
  #adopt(answer: Value): boolean {
    const token = isMap(answer) ? answer.get('refresh_token') : undefined;
    if (typeof token !== 'string' || token === '' || token === this.#latest) return false;
    this.context.secrets.add(token);
    this.#latest = token;
    return true;
  }
}

function savedIn(text: string, path: string): Saved | undefined {
  if (text === '') return undefined;
  const saved = tryParsePlain<Saved>(text);
  if (typeof saved?.refresh_token === 'string') return saved;
  throw new FaucetError('STATE_INVALID', `${path} is damaged, or was not written by faucet`, {
    hint: 'Restore it, or remove it and configure a valid refresh_token.',
  });
}
