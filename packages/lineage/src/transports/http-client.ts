import { setMaxListeners } from 'node:events';
import type { Agent, Dispatcher } from 'undici';

const MOST_REDIRECTS = 5;
const MOST_BODY_BYTES = 16 * 1024;

export interface HttpRequest {
  readonly method: 'POST' | 'HEAD';
  readonly headers: ReadonlyMap<string, string>;
  readonly body?: string | Buffer;
  readonly signal: AbortSignal;
}

export interface HttpAnswer {
  readonly status: number;
  readonly retryAfter: string | undefined;
  /** Where a redirect that was not followed leads. */
  readonly redirect: URL | undefined;
  /** The start of the body. */
  readonly text: string;
}

/** Requests to one origin, over connections that all end with `close`. */
export class HttpClient {
  readonly #url: URL;
  readonly #timeoutMs: number;
  readonly #closing = new AbortController();
  #agent: Agent | undefined;

  constructor(url: URL, timeoutMs: number) {
    this.#url = url;
    this.#timeoutMs = timeoutMs;
    setMaxListeners(0, this.#closing.signal);
  }

  /** Follows only redirects that keep the method and the origin, so credentials go nowhere else. */
  async request(request: HttpRequest): Promise<HttpAnswer> {
    let url = this.#url;
    for (let redirects = 0; ; redirects++) {
      const answer = await this.#requestOnce(url, request);
      const keepsMethod = answer.status === 307 || answer.status === 308;
      if (!keepsMethod || answer.redirect?.origin !== url.origin || redirects === MOST_REDIRECTS)
        return answer;
      url = answer.redirect;
    }
  }

  async close(): Promise<void> {
    await this.#agent?.destroy();
    this.#closing.abort();
  }

  async #requestOnce(url: URL, { headers, ...request }: HttpRequest): Promise<HttpAnswer> {
    // Bundled, a CommonJS package has only its default export.
    const { Agent } = (await import('undici')).default;
    request.signal.throwIfAborted();
    // Destroying an agent leaves a socket that is still connecting; the signal ends that too.
    const connect = { timeout: this.#timeoutMs, signal: this.#closing.signal };
    this.#agent ??= new Agent({ connect, headersTimeout: 0, bodyTimeout: 0 });
    const response = await this.#agent.request({
      ...request,
      origin: url.origin,
      path: url.pathname + url.search,
      headers: [...headers].flat(),
    });
    const status = response.statusCode;
    const location = status >= 300 && status < 400 ? response.headers.location?.toString() : undefined;
    return {
      status,
      retryAfter: response.headers['retry-after']?.toString(),
      redirect: location === undefined ? undefined : (URL.parse(location, url.href) ?? undefined),
      text: await startOf(response.body),
    };
  }
}

async function startOf(body: Dispatcher.ResponseData['body']): Promise<string> {
  let bytes = Buffer.alloc(0);
  try {
    for await (const chunk of body) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length >= MOST_BODY_BYTES) break;
    }
  } catch {
    // The status is the answer; a body that breaks off does not change it.
  }
  return bytes.toString('utf8', 0, MOST_BODY_BYTES);
}
