import {
  counted,
  type ErrorCode,
  FaucetError,
  isHttpUrl,
  type Logger,
  type Resilience,
  retryDelay,
  type Secrets,
  wait,
} from '@faucet/core';
import { proxySecrets } from '../proxy/proxy.ts';
import { Connections } from './connections.ts';
import { Credentials, type Login } from './credentials.ts';
import { isSuccess, StatusError } from './status.ts';
import { type Answer, exchange, headerOf, type Outgoing } from './wire.ts';

const REDIRECTS = [301, 302, 303, 307, 308];
const MOST_REDIRECTS = 10;
const MOST_RATE_LIMITS_IN_A_ROW = 10;
const RATE_LIMIT_WAIT_MS = 60_000;
const LONGEST_WAIT_MS = 3_600_000;

export interface ClientSetup {
  readonly login: Login;
  /** The seconds that a request may take, with its whole answer. */
  readonly timeout: number | undefined;
  readonly connectTimeoutMs?: number;
  /** It is one of many short-lived clients, which take over each other's idle connections. */
  readonly handsOn?: boolean;
  /** With none, nothing is tried twice or waited for. */
  readonly retry?: Resilience;
  /** The code of a failure that has no better one. */
  readonly failure: ErrorCode;
}

export interface Call extends Outgoing {
  /** Names it in errors and logs. It is not built from `url`, which may hold secrets and a record's values. */
  readonly what: string;
  /** Statuses that are answers and not faults, beside 2xx. */
  readonly accepts?: (answer: Answer) => boolean;
  /** By status, in place of the usual ones. */
  readonly hints?: Readonly<Record<number, string>>;
}

/** Sends a request until it is answered: through redirects, rate limits, expired tokens and passing faults. */
export class HttpClient {
  readonly #connections: Connections;
  readonly #credentials: Credentials;

  constructor(
    private readonly setup: ClientSetup,
    private readonly context: { readonly secrets: Secrets; readonly log?: Logger },
  ) {
    for (const secret of proxySecrets()) context.secrets.add(secret);
    this.#connections = new Connections(setup.connectTimeoutMs, setup.handsOn);
    this.#credentials = new Credentials(setup.login, context.secrets);
  }

  async send(call: Call, signal: AbortSignal): Promise<Answer> {
    const { retry } = this.setup;
    let failures = 0;
    let rateLimits = 0;
    for (let attempts = 1; ; attempts++) {
      try {
        return await this.sendOnce(call, signal);
      } catch (error) {
        if (!(error instanceof FaucetError) || signal.aborted) throw error;
        const isLimited = error.kind === 'rate_limited' && retry?.retry_on.includes('rate_limited');
        rateLimits = isLimited ? rateLimits + 1 : 0;
        const backoff = isLimited ? 0 : retryDelay(retry, error, ++failures);
        if (backoff === undefined || rateLimits > MOST_RATE_LIMITS_IN_A_ROW)
          throw final(error, attempts > 1 ? `, after ${counted(attempts, 'attempt')}` : '');
        const asked = error instanceof StatusError ? error.waitAsked : undefined;
        if ((asked ?? 0) > LONGEST_WAIT_MS)
          throw final(error, ', and the wait that it asks for is over the limit of an hour');
        const delay = Math.max(backoff, asked ?? (isLimited ? RATE_LIMIT_WAIT_MS : 0));
        this.context.log?.warn(`${error.message}; trying again in ${delay} ms`, { code: error.code });
        await wait(delay, signal);
      }
    }
  }

  /** Leaves a retry to the caller. */
  async sendOnce(call: Call, signal: AbortSignal): Promise<Answer> {
    const answer = await this.#follow(call, signal);
    if (isSuccess(answer) || call.accepts?.(answer)) return answer;
    throw this.errorOf(call, answer);
  }

  errorOf({ what, hints }: Call, answer: Answer): FaucetError {
    const { origin } = answer.url;
    const wentWithout =
      origin !== this.#credentials.origin && (answer.status === 401 || answer.status === 403);
    const hint = `A redirect or link led to ${origin}, and credentials go to no other origin than the configured one. If it is the right one, configure it.`;
    return new StatusError(
      what,
      answer,
      this.setup.failure,
      this.quote(answer),
      wentWithout ? hint : hints?.[answer.status],
    );
  }

  /** For an error's detail. */
  quote(answer: Answer): string | undefined {
    const said = this.saidIn(answer);
    return said && `The server said: ${said}`;
  }

  /** The start of the answer's body, on one line, with no secret in it. */
  saidIn(answer: Answer): string | undefined {
    return this.#credentials.saidIn(answer);
  }

  async close(): Promise<void> {
    await Promise.all([this.#connections.close(), this.setup.login.tokens?.settle()]);
  }

  async #follow(call: Call, signal: AbortSignal): Promise<Answer> {
    const credentials = this.#credentials;
    const limits = { what: call.what, timeout: this.setup.timeout, log: this.context.log };
    let request: Outgoing = call;
    // Once a redirect has left the origin, a stranger chooses the rest of the way.
    let isTrusted = true;
    let mayRenew = true;
    for (let redirects = 0; ; ) {
      isTrusted &&= request.url.origin === credentials.origin;
      if (!isTrusted && request.body !== undefined)
        throw this.#refusal(call, `the body would go to another origin, ${request.url.origin}`);
      const sent = await credentials.apply(request, isTrusted, signal);
      const answer = { ...(await exchange(this.#connections, sent, limits, signal)), url: request.url };
      if (answer.status === 401 && isTrusted && mayRenew && credentials.renew(sent)) {
        mayRenew = false;
        continue;
      }
      if (!REDIRECTS.includes(answer.status) || call.accepts?.(answer)) return answer;
      if (++redirects > MOST_REDIRECTS) throw this.#refusal(call, `more than ${MOST_REDIRECTS} redirects`);
      request = this.#redirected(call, request, answer);
    }
  }

  #redirected(call: Call, request: Outgoing, answer: Answer): Outgoing {
    const { status } = answer;
    const location = headerOf(answer, 'location');
    const url = location === undefined ? null : URL.parse(location, request.url.href);
    if (!isHttpUrl(url)) throw this.#refusal(call, `HTTP ${status} with no http:// or https:// Location`);
    if (status >= 307 || request.method === 'GET' || request.method === 'HEAD') return { ...request, url };
    // A write that is sent on as a GET, perhaps to a login page, would be lost and still succeed.
    if (status === 303 && this.setup.failure === 'READ_FAILED')
      return { ...request, url, method: 'GET', body: undefined };
    throw this.#refusal(call, `HTTP ${status}, a redirect to ${url.origin} that would drop the body`);
  }

  #refusal({ what }: Call, problem: string): FaucetError {
    return new FaucetError(this.setup.failure, `${what}: ${problem}`, {
      hint: 'Configure the address that answers the request itself.',
    });
  }
}

/** Its retries are used up. Were it retryable, `resilience` would start the whole run again. */
function final(error: FaucetError, remark: string): FaucetError {
  const { code, message, hint, detail, kind, cause } = error;
  return new FaucetError(code, message + remark, { hint, detail, kind, cause });
}
