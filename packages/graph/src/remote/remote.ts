import { FaucetError, LIMITS, messageOf, publicUrl, Secrets } from '@faucet/core';
import type { HttpClient } from '@faucet/net';
import { visible } from '../model/names.ts';
import { type JsonObject, objectOf, textOf } from '../sources/json.ts';
import { QUESTION_FAULTS } from './protocol.ts';

const TIMEOUT_SECONDS = 60;
export const API_HINT =
  "Give the address of faucet lineage serve, or of Marquez's API, which is on port 5000 by default.";
const KEY_HINT = 'OPENLINEAGE_API_KEY is sent as a bearer token.';

/** The URL may be the server's, or the one that events are posted to. */
function rootOf(address: string): URL {
  if (!URL.canParse(address))
    throw new FaucetError('BAD_INPUT', `${publicUrl(address)} is not a valid URL`, { hint: API_HINT });
  const url = new URL(address);
  if (url.username !== '' || url.password !== '')
    throw new FaucetError('BAD_INPUT', "a server's URL cannot hold a user or a password", { hint: KEY_HINT });
  url.pathname = url.pathname.replace(/(\/api\/v1(\/events)?(\/lineage)?)?\/*$/, '');
  return url;
}

function objectIn(body: Buffer): JsonObject {
  try {
    return objectOf(JSON.parse(body.toString()));
  } catch {
    return {};
  }
}

/** A server that holds events: faucet's, or Marquez. No redirect is followed. */
export class Remote {
  private constructor(
    readonly shown: string,
    private readonly root: URL,
    private readonly client: HttpClient,
    private readonly signal: AbortSignal,
  ) {}

  static async open(
    address: string,
    apiKey: string | undefined,
    signal = new AbortController().signal,
  ): Promise<Remote> {
    const url = rootOf(address);
    const { HttpClient } = await import('@faucet/net');
    const headers = Object.entries({
      accept: 'application/json',
      ...(apiKey && { authorization: `Bearer ${apiKey}` }),
    });
    const client = new HttpClient(
      { login: { url, headers }, timeout: TIMEOUT_SECONDS, failure: 'READ_FAILED' },
      { secrets: new Secrets() },
    );
    return new Remote(publicUrl(address), url, client, signal);
  }

  /** An answer that is no JSON object is given as an empty one. */
  async request(
    path: string,
    query: Readonly<Record<string, string | number>> = {},
    json?: object,
  ): Promise<JsonObject> {
    const { shown } = this;
    const url = new URL(this.root);
    url.pathname = url.pathname.replace(/\/$/, '') + path;
    for (const [key, value] of Object.entries(query)) url.searchParams.set(key, String(value));
    const sent = json && {
      method: 'POST',
      body: { type: 'application/json', content: JSON.stringify(json) },
    };
    const { status, body } = await this.client
      .sendOnce({ method: 'GET', ...sent, url, what: shown, accepts: () => true }, this.signal)
      .catch((error: FaucetError) => Promise.reject(unanswered(error, shown)));
    const answer = objectIn(body);
    if (status === 200) return answer;
    if (status === 401 || status === 403)
      throw new FaucetError('PERMISSION_DENIED', `${shown} answered ${status}`, { hint: KEY_HINT });
    const code = QUESTION_FAULTS.find((each) => each === answer.code);
    if (status !== 422 || code === undefined)
      throw new FaucetError('READ_FAILED', `${shown} answered ${status}`, { hint: API_HINT });
    const hint = textOf(answer.hint)?.split('\n').map(visible).join('\n');
    throw new FaucetError(code, visible(String(answer.error)), { hint });
  }

  close(): Promise<void> {
    return this.client.close();
  }
}

/** The client's own hints name a connector's options, which a lineage command does not have. */
function unanswered(error: FaucetError, shown: string): FaucetError {
  if (error.cause !== undefined)
    return new FaucetError('CONNECTION_FAILED', `cannot read ${shown}: ${messageOf(error.cause)}`, {
      hint: API_HINT,
    });
  if (error.kind === 'timeout')
    return new FaucetError('TIMED_OUT', `${shown} gave no page in ${TIMEOUT_SECONDS} s`);
  if (error.code !== 'LIMIT_EXCEEDED') return error;
  return new FaucetError(
    'LIMIT_EXCEEDED',
    `${shown} sent a page of over ${LIMITS.responseBytes / 2 ** 20} MiB`,
  );
}
