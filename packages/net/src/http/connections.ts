import { setMaxListeners } from 'node:events';
import type { Agent, buildConnector, Dispatcher } from 'undici';
import { PROXY_LOGIN_NEEDED, proxyFor, proxyRefusal } from '../proxy/proxy.ts';
import { CONNECT_TIMEOUT_MS, type ConnectLimits, socketThrough } from '../proxy/tunnel.ts';

export interface HttpRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: Iterable<readonly [name: string, value: string]>;
  readonly body?: string | Buffer;
  /** The only limit on the wait for an answer. */
  readonly signal: AbortSignal;
  /** The milliseconds that a body may be silent while it is being read. */
  readonly bodyTimeout?: number;
}

export type HttpResponse = Dispatcher.ResponseData;

/** Even the import of a module that is loaded goes through Node's resolver. */
let undici: typeof import('undici').default | undefined;

/** Sends single requests, through a proxy where the environment names one. Its connections all end with `close`. */
export class Connections {
  readonly #closing = new AbortController();
  #agent: Agent | undefined;

  constructor(private readonly connectTimeoutMs = CONNECT_TIMEOUT_MS) {
    setMaxListeners(0, this.#closing.signal);
  }

  async request({ url, headers, ...request }: HttpRequest): Promise<HttpResponse> {
    // Bundled, a CommonJS package has only its default export.
    undici ??= (await import('undici')).default;
    request.signal.throwIfAborted();
    if (this.#agent === undefined) {
      const { Agent, buildConnector } = undici;
      // Destroying an agent leaves a socket that is still connecting; the signal ends that too.
      const limits = { timeout: this.connectTimeoutMs, signal: this.#closing.signal };
      this.#agent = new Agent({
        connect: withProxies(buildConnector(limits), limits),
        headersTimeout: 0,
        bodyTimeout: 0,
      });
    }
    // A tunnel has its own login, which must not reach the server.
    const forwarder = url.protocol === 'http:' ? proxyFor(url) : undefined;
    const response = await this.#agent.request({
      ...request,
      origin: url.origin,
      path: (forwarder === undefined ? '' : url.origin) + url.pathname + url.search,
      headers: [...headers, ...Object.entries(forwarder?.headers ?? {})].flat(),
    });
    if (forwarder === undefined || response.statusCode !== PROXY_LOGIN_NEEDED) return response;
    await response.body.dump();
    throw proxyRefusal(forwarder, response.statusCode);
  }

  async close(): Promise<void> {
    await this.#agent?.destroy();
    this.#closing.abort();
  }
}

function withProxies(connect: buildConnector.connector, limits: ConnectLimits): buildConnector.connector {
  const open: (...given: Parameters<buildConnector.connector>) => Promise<void> = async (options, done) => {
    const target = new URL(`${options.protocol}//${options.host}`);
    const proxy = proxyFor(target);
    if (proxy === undefined) return connect(options, done);
    const socket = await socketThrough(proxy, target, limits);
    if (target.protocol === 'https:') connect({ ...options, httpSocket: socket }, done);
    else done(null, socket);
  };
  return (options, done) => void open(options, done).catch((thrown: Error) => done(thrown, null));
}
