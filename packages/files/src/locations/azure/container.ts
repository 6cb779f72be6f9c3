import { createHmac } from 'node:crypto';
import { type ComponentContext, FaucetError } from '@faucet/core';
import type { Answer, Call, HttpClient, Tokens } from '@faucet/net';
import { fileClient, headersOf } from '../store/http.ts';
import type { AzureAccount, AzureAuth } from './options.ts';

const API_VERSION = '2021-12-02';
/** In the order in which a shared key signs them, after the method. */
const SIGNED_HEADERS = [
  'content-encoding',
  'content-language',
  'content-length',
  'content-md5',
  'content-type',
  'date',
  'if-modified-since',
  'if-match',
  'if-none-match',
  'if-unmodified-since',
  'range',
];
const RENEW_BEFORE_MS = 300_000;

export interface BlobRequest extends Pick<Call, 'method' | 'body' | 'accepts' | 'wantsStream'> {
  readonly action: 'list' | 'read' | 'write' | 'delete';
  /** A blob's name, or for a listing its prefix. */
  readonly key: string;
  readonly query?: Readonly<Record<string, string>>;
  readonly headers?: Readonly<Record<string, string | undefined>>;
}

/** Signs requests to one container of Azure Blob Storage, and sends them. */
export class Container {
  #client: HttpClient | undefined;

  constructor(
    readonly root: string,
    private readonly name: string,
    private readonly account: AzureAccount,
    private readonly isAnonymous: boolean,
    private readonly context: ComponentContext,
  ) {}

  async send(
    { action, key, query = {}, headers: given, ...call }: BlobRequest,
    signal: AbortSignal,
  ): Promise<Answer> {
    this.#client ??= this.#connect();
    const { auth, endpoint } = this.account;
    const names = [this.name, ...(action === 'list' ? [] : key.split('/'))];
    const what = `cannot ${action} ${this.root}${key}`;
    if (names.some((name) => /^\.\.?$/.test(name)))
      throw new FaucetError('CONFIG_INVALID', `${what}: the name of a blob cannot have . or .. as a folder`);
    const pairs = Object.entries(query).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
    if (auth?.type === 'sas_token') pairs.push(auth.config.sas_token.replace(/^\?/, ''));
    const url = new URL(`${endpoint}/${names.map(encodeURIComponent).join('/')}?${pairs.join('&')}`);
    const headers = headersOf({
      ...given,
      'x-ms-date': new Date().toUTCString(),
      'x-ms-version': API_VERSION,
    });
    if (auth?.type === 'account_key')
      headers.set(
        'authorization',
        this.#signature({ ...call, url, headers }, query, auth.config.account_key),
      );
    const refused = auth
      ? `The credentials were not accepted, or may not ${action} there. Check "auth".`
      : 'It is not public. Leave anonymous out, and give credentials.';
    const missing = `Check the container${action === 'read' ? ' and the path' : '. faucet makes no containers'}.`;
    const hints = { 401: refused, 403: refused, 404: missing };
    return this.#client.send({ ...call, url, headers, what, hints }, signal);
  }

  #connect(): HttpClient {
    const { name, endpoint, auth } = this.account;
    if (endpoint === undefined || (auth?.type === 'account_key' && name === undefined)) {
      throw new FaucetError('CONFIG_INVALID', `there is no storage account for ${this.root}`, {
        hint: 'Set account or AZURE_STORAGE_ACCOUNT, or write abfss://container@account.dfs.core.windows.net/path.',
      });
    }
    if (auth === undefined && !this.isAnonymous) {
      throw new FaucetError('PERMISSION_DENIED', `there are no Azure credentials for ${this.root}`, {
        hint: "Set auth, or this account's AZURE_STORAGE_CONNECTION_STRING, AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN. For a public container, set anonymous: true.",
      });
    }
    const { secrets } = this.context;
    if (auth?.type === 'account_key') secrets.add(auth.config.account_key);
    if (auth?.type === 'sas_token') secrets.add(new URLSearchParams(auth.config.sas_token).get('sig') ?? '');
    const tokens = auth?.type === 'service_principal' ? entraTokens(auth.config, this.context) : undefined;
    return fileClient({ url: new URL(endpoint), tokens }, this.context);
  }

  #signature(
    { method, url, headers, body }: Omit<Call, 'what'>,
    query: Readonly<Record<string, string>>,
    key: string,
  ): string {
    const all = new Map(headers)
      .set('content-type', body?.type ?? '')
      .set('content-length', String(Buffer.byteLength(body?.content ?? '') || ''));
    const lines = (entries: Iterable<[string, string]>): string[] =>
      [...entries].sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, value]) => `${name}:${value}`);
    const text = [
      method,
      ...SIGNED_HEADERS.map((name) => all.get(name) ?? ''),
      ...lines([...all].filter(([name]) => name.startsWith('x-ms-'))),
      `/${this.account.name}${url.pathname}`,
      ...lines(Object.entries(query)),
    ].join('\n');
    return `SharedKey ${this.account.name}:${createHmac('sha256', Buffer.from(key, 'base64')).update(text).digest('base64')}`;
  }
}

/** By OAuth's client credentials grant. */
function entraTokens(
  {
    authority_host,
    tenant_id,
    client_id,
    client_secret,
  }: Extract<AzureAuth, { type: 'service_principal' }>['config'],
  context: ComponentContext,
): Tokens {
  context.secrets.add(client_secret);
  const url = new URL(
    `${authority_host.replace(/\/+$/, '')}/${encodeURIComponent(tenant_id)}/oauth2/v2.0/token`,
  );
  const form = {
    grant_type: 'client_credentials',
    scope: 'https://storage.azure.com/.default',
    client_id,
    client_secret,
  };
  const body = { type: 'application/x-www-form-urlencoded', content: String(new URLSearchParams(form)) };
  const client = fileClient({ url }, context);
  let token: string | undefined;
  let renewAt = 0;
  return {
    header: 'authorization',
    async value(signal) {
      if (Date.now() < renewAt) return `Bearer ${token}`;
      const answer = await client.send(
        { what: 'cannot sign in to Microsoft Entra ID', method: 'POST', url, body },
        signal,
      );
      const { access_token, expires_in } = JSON.parse(answer.body.toString());
      context.secrets.add(access_token);
      token = access_token;
      renewAt = Date.now() + Number(expires_in) * 1000 - RENEW_BEFORE_MS;
      return `Bearer ${token}`;
    },
    forget() {
      renewAt = 0;
    },
    settle: async () => {},
  };
}
