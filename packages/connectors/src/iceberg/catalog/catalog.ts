import {
  type ComponentContext,
  type ErrorCode,
  FaucetError,
  isMap,
  suggestsCredential,
  tryParseJson,
} from '@faucet/core';
import type { Answer, HttpClient } from '@faucet/net';
import { percentEncoded } from '@faucet/net/http/query.ts';
import type { Auth } from '../../http/auth-options.ts';
import { connect } from '../../http/connect.ts';
import { retryPolicy } from '../../http/retry-policy.ts';
import { HEADER_PREFIX, levelsOf, type TableAddress } from '../options/address.ts';
import { jsonOf, type LoadedTable, type Properties, plainOf } from './metadata.ts';

const NOT_FOUND = 404;
const CONFLICT = 409;
const RETRIES = { max_retries: 3, retry_backoff: 0.25 };
const HINTS = {
  401: 'Check catalog.credential, or the token in catalog.properties.',
  404: 'Check catalog.uri, which ends before /v1, and catalog.warehouse.',
};

export interface Purpose {
  /** Starts the message of each error. */
  readonly doing: string;
  readonly failure: ErrorCode;
  /** For `doctor`: nothing is tried twice. */
  readonly isProbe?: boolean;
}

export interface TableCommit {
  readonly requirements: readonly object[];
  readonly updates: readonly object[];
}

interface Request {
  /** What the catalog is asked to do, for messages. */
  readonly to: string;
  readonly body?: object;
  readonly accepts?: number;
}

/** A client of Iceberg's REST protocol, for one namespace. */
export class Catalog {
  /** The catalog's defaults, then the config's properties, then the catalog's overrides. */
  layers: readonly Properties[] = [];
  readonly #client: HttpClient;
  readonly #levels: readonly string[];

  private constructor(
    private readonly given: TableAddress,
    private readonly purpose: Purpose,
    private readonly context: ComponentContext,
  ) {
    const { uri, properties } = given.catalog;
    const headers = new Map([['x-iceberg-access-delegation', 'vended-credentials']]);
    for (const [name, value] of properties)
      if (name.startsWith(HEADER_PREFIX)) headers.set(name.slice(HEADER_PREFIX.length).toLowerCase(), value);
    const retry = purpose.isProbe ? undefined : retryPolicy(RETRIES, 0, undefined);
    const connection = { headers, auth: this.#auth(), timeout: undefined };
    this.#client = connect(new URL(uri), connection, { retry, failure: purpose.failure }, context);
    this.#levels = levelsOf(given);
  }

  static async open(
    given: TableAddress,
    purpose: Purpose,
    context: ComponentContext,
    signal: AbortSignal,
  ): Promise<Catalog> {
    const catalog = new Catalog(given, purpose, context);
    await catalog.#configure(signal).catch(async (thrown: unknown) => {
      await catalog.close();
      throw thrown;
    });
    return catalog;
  }

  /** Undefined if it does not exist. */
  async load(table: string, signal: AbortSignal): Promise<LoadedTable | undefined> {
    const answer = await this.#send(this.#tableUrl(table), { to: 'load it', accepts: NOT_FOUND }, signal);
    return answer.status === NOT_FOUND ? undefined : this.#tableIn(answer);
  }

  /**
   * Has the catalog pick a new table's location and ids. The table exists only once it is committed.
   * Undefined if another writer has made it meanwhile.
   */
  async stage(table: object, signal: AbortSignal): Promise<LoadedTable | undefined> {
    await this.#createNamespace(this.#levels, signal);
    const request = { to: 'stage it', body: { ...table, 'stage-create': true }, accepts: CONFLICT };
    const answer = await this.#send(this.#tableUrl(), request, signal);
    if (answer.status === CONFLICT) return undefined;
    return { ...this.#tableIn(answer), 'metadata-location': undefined };
  }

  /** Sends it once, and is not cancelled. Undefined if a requirement does not hold. */
  async commit(table: string, commit: TableCommit): Promise<LoadedTable | undefined> {
    const body = { identifier: { namespace: this.#levels, name: table }, ...commit };
    const call = this.#call(this.#tableUrl(table), { to: 'commit', body, accepts: CONFLICT });
    const answer = await this.#client.sendOnce(call, new AbortController().signal);
    return answer.status === CONFLICT ? undefined : this.#tableIn(answer);
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  async #configure(signal: AbortSignal): Promise<void> {
    const { warehouse, properties } = this.given.catalog;
    const url = this.#url('config');
    if (warehouse !== undefined) url.searchParams.set('warehouse', warehouse);
    const answer = await this.#send(url, { to: 'give its settings' }, signal);
    const { defaults = {}, overrides = {} } = this.#objectIn<Record<string, Properties>>(answer);
    this.layers = [defaults, Object.fromEntries(properties), overrides];
    for (const layer of this.layers) this.#keepSecret(layer);
  }

  /** Asks first, since the right to create tables may come without the right to create namespaces. */
  async #createNamespace(levels: readonly string[], signal: AbortSignal): Promise<void> {
    const request = { to: 'find its namespace', accepts: NOT_FOUND };
    if ((await this.#send(this.#namespaceUrl(levels), request, signal)).status !== NOT_FOUND) return;
    if (levels.length > 1) await this.#createNamespace(levels.slice(0, -1), signal);
    const creation = { to: 'create its namespace', body: { namespace: levels }, accepts: CONFLICT };
    await this.#send(this.#url(this.#setting('prefix'), 'namespaces'), creation, signal);
  }

  #auth(): Auth | undefined {
    const { credential, properties } = this.given.catalog;
    const token = properties.get('token');
    if (credential === undefined)
      return token === undefined ? undefined : { type: 'bearer', config: { token } };
    const colon = credential.indexOf(':');
    const client_secret = credential.slice(colon + 1).trim();
    this.context.secrets.add(client_secret);
    const config = {
      token_url: properties.get('oauth2-server-uri') ?? this.#url('oauth/tokens').href,
      client_id: credential.slice(0, Math.max(colon, 0)).trim(),
      client_secret,
      client_auth: 'body' as const,
      scopes: [properties.get('scope') ?? 'catalog'],
      audience: properties.get('audience'),
      resource: properties.get('resource'),
      expiry_ratio: 0.9,
    };
    return { type: 'oauth2', config };
  }

  #setting(name: string): string | undefined {
    return this.layers.findLast((layer) => layer[name] !== undefined)?.[name];
  }

  #url(...parts: (string | undefined)[]): URL {
    const url = new URL(this.given.catalog.uri);
    url.pathname = [url.pathname.replace(/\/+$/, ''), 'v1', ...parts.filter(Boolean)].join('/');
    return url;
  }

  #namespaceUrl(levels: readonly string[], ...below: (string | undefined)[]): URL {
    const path = levels.map(percentEncoded).join(this.#setting('namespace-separator') ?? '%1F');
    return this.#url(this.#setting('prefix'), 'namespaces', path, ...below);
  }

  #tableUrl(table?: string): URL {
    return this.#namespaceUrl(this.#levels, 'tables', table && percentEncoded(table));
  }

  #call(url: URL, { to, body, accepts }: Request): Parameters<HttpClient['send']>[0] {
    return {
      method: body === undefined ? 'GET' : 'POST',
      url,
      body: body && { type: 'application/json', content: jsonOf(body) },
      what: `${this.purpose.doing}: asking the catalog to ${to}`,
      accepts: ({ status }) => status === accepts,
      hints: HINTS,
    };
  }

  #send(url: URL, request: Request, signal: AbortSignal): Promise<Answer> {
    return this.#client.send(this.#call(url, request), signal);
  }

  /** An answer is never quoted, as it may hold credentials. */
  #objectIn<Result>({ body }: Answer, needed?: string): Result {
    const value = tryParseJson(body.toString()) ?? null;
    if (isMap(value) && (needed === undefined || value.has(needed))) return plainOf(value) as Result;
    throw new FaucetError('BAD_INPUT', `${this.purpose.doing}: the answer is not an Iceberg catalog's`, {
      hint: HINTS[NOT_FOUND],
    });
  }

  #tableIn(answer: Answer): LoadedTable {
    const table = this.#objectIn<LoadedTable>(answer, 'metadata');
    for (const { config = {} } of [table, ...(table['storage-credentials'] ?? [])]) this.#keepSecret(config);
    return table;
  }

  #keepSecret(properties: Properties): void {
    for (const [name, value = ''] of Object.entries(properties))
      if (suggestsCredential(name) && /(key|key-id|token|credential|secret)$/.test(name))
        this.context.secrets.add(value);
  }
}
