import { authorizationIn, Secrets, suggestsCredential } from '@faucet/core';
import type { Credentials } from './client.ts';
import { withParameter } from './query.ts';
import { saidIn } from './status.ts';
import type { TokenCache } from './token-cache.ts';
import type { Answer, Outgoing } from './wire.ts';

export interface Proofs {
  /** With its `user:password@`, and the query that every request starts from. */
  readonly url: URL;
  /** Later ones replace earlier ones of the same name. */
  readonly headers?: Iterable<readonly [name: string, value: string]>;
  readonly parameter?: { readonly param: string; readonly value: string };
  readonly tokens?: TokenCache;
}

export class OriginCredentials implements Credentials {
  readonly origin: string;
  readonly #headers = new Map<string, string>();
  /** Any header may be a credential, though most are too plain to scrub from everything. */
  readonly #headerValues = new Secrets();
  readonly #secretValues: ReadonlySet<string>;

  constructor(
    private readonly proofs: Proofs,
    private readonly secrets: Secrets,
  ) {
    const { url, headers = [], parameter } = proofs;
    this.origin = url.origin;
    const inUrl = authorizationIn(url);
    if (inUrl !== undefined) this.#headers.set('authorization', inUrl);
    for (const [name, value] of headers) this.#headers.set(name.toLowerCase(), value.trim());
    for (const [name, value] of this.#headers) {
      this.#headerValues.add(value);
      // What follows a scheme such as Basic.
      if (name === 'authorization') secrets.add(value.split(' ').at(-1)!);
    }
    const inQuery = [...url.searchParams]
      .filter(([name]) => suggestsCredential(name))
      .map(([, value]) => value);
    if (parameter !== undefined) secrets.add(parameter.value);
    this.#secretValues = new Set([...inQuery, parameter?.value ?? ''].filter((value) => value !== ''));
  }

  async apply(request: Outgoing, isTrusted: boolean, signal: AbortSignal): Promise<Outgoing> {
    const { parameter, tokens } = this.proofs;
    if (!isTrusted) return { ...request, url: this.#withoutSecrets(request.url), headers: undefined };
    const headers = new Map([...this.#headers, ...(request.headers ?? [])]);
    if (tokens !== undefined) headers.set(tokens.header, await tokens.value(signal));
    const url =
      parameter === undefined ? request.url : withParameter(request.url, parameter.param, parameter.value);
    return { ...request, url, headers };
  }

  renew({ headers }: Outgoing): boolean {
    const { tokens } = this.proofs;
    tokens?.forget(headers?.get(tokens.header));
    return tokens !== undefined;
  }

  quote(answer: Answer): string | undefined {
    return saidIn(answer, this.secrets, this.#headerValues);
  }

  async close(): Promise<void> {
    await this.proofs.tokens?.settle();
  }

  /** A redirect or a next link often repeats the query that it was asked with. */
  #withoutSecrets(url: URL): URL {
    const echoed = [...url.searchParams].filter(([, value]) => this.#secretValues.has(value));
    return echoed.reduce((rest, [name]) => withParameter(rest, name), url);
  }
}
