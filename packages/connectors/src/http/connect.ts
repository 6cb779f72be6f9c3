import { basicAuthorization, type ComponentContext, type ProbeResult, probe } from '@faucet/core';
import { type ClientSetup, HttpClient, type Login } from '@faucet/net';
import { type Auth, spelledOut } from './auth-options.ts';
import { tokenCacheOf } from './token-cache.ts';

export interface Connection {
  readonly headers: ReadonlyMap<string, string>;
  readonly auth: Auth | undefined;
  readonly timeout: number | undefined;
}

/** A client whose credentials belong to the origin of `url`. It opens nothing until it sends. */
export function connect(
  url: URL,
  { headers, auth, timeout }: Connection,
  setup: Pick<ClientSetup, 'retry' | 'failure' | 'handsOn'>,
  context: ComponentContext,
): HttpClient {
  const ofAuth = loginOf(auth, context);
  const login = { url, ...ofAuth, headers: [...headers, ...(ofAuth.headers ?? [])] };
  return new HttpClient({ timeout, login, ...setup }, context);
}

function loginOf(auth: Auth | undefined, context: ComponentContext): Omit<Login, 'url'> {
  if (auth === undefined) return {};
  switch (auth.type) {
    case 'none':
      return {};
    case 'bearer':
      return { headers: [['authorization', `Bearer ${auth.config.token.trim()}`]] };
    case 'basic':
      return { headers: [['authorization', basicAuthorization(auth.config.username, auth.config.password)]] };
    case 'api_key':
      return { headers: [[auth.config.header, auth.config.value]] };
    case 'api_key_query':
      return { parameter: auth.config };
    case 'custom':
      return { headers: auth.config.headers };
    case 'static':
      return loginOf(spelledOut(auth), context);
    default:
      return { tokens: tokenCacheOf(auth, context) };
  }
}

/** For `doctor`: whether the server answers a HEAD, which changes nothing, whatever a run would send. */
export async function* probeWithHead(
  url: URL,
  shown: string,
  connection: Connection,
  context: ComponentContext,
  signal: AbortSignal,
): AsyncGenerator<ProbeResult> {
  const spendsToken = connection.auth?.type === 'oauth2_refresh';
  if (spendsToken)
    yield {
      name: 'auth',
      status: 'skip',
      message: 'using the refresh token could replace it, so only a run does',
    };
  const usable = spendsToken ? { ...connection, auth: undefined } : connection;
  const client = connect(url, usable, { retry: undefined, failure: 'READ_FAILED' }, context);
  const call = { method: 'HEAD', url, what: `HEAD ${shown}`, accepts: (): boolean => true };
  let doubt: Partial<ProbeResult> = {};
  const reached = await probe('server', async () => {
    const answer = await client.send(call, signal);
    const { hint } = client.errorOf(call, answer);
    if (hint !== undefined && !(spendsToken && answer.status !== 404))
      doubt = { status: 'warn', hint: `${hint} Some servers answer so to any HEAD.` };
    return `${shown} answers a HEAD with HTTP ${answer.status}`;
  }).finally(() => client.close());
  yield { ...reached, ...doubt };
}
