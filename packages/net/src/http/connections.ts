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

/** Long enough for the next child of a parent to begin, and too short for a server to have dropped the connection. */
const SPARE_MS = 200;

interface Pool {
  readonly agent: Agent;
  /** Destroying an agent leaves a socket that is still connecting; this ends that too. */
  readonly closing: AbortController;
}

/** Even the import of a module that is loaded goes through Node's resolver. */
let undici: typeof import('undici').default | undefined;
const spares = new Map<Pool, NodeJS.Timeout>();

function takeSpare(): Pool | undefined {
  const [pool, timer] = spares.entries().next().value ?? [];
  clearTimeout(timer);
  if (pool !== undefined) spares.delete(pool);
  return pool;
}

async function destroy(pool: Pool): Promise<void> {
  spares.delete(pool);
  await pool.agent.destroy();
  pool.closing.abort();
}

/**
 * Sends single requests, through a proxy where the environment names one. Its connections all end with `close`. With
 * `handsOn`, idle ones first wait a moment for another that hands on, which spares it a handshake.
 */
export class Connections {
  #pool: Pool | undefined;
  /** Requests whose answers have not been read to their end. */
  #unfinished = 0;

  constructor(
    private readonly connectTimeoutMs = CONNECT_TIMEOUT_MS,
    private readonly handsOn = false,
  ) {}

  async request({ url, headers, ...request }: HttpRequest): Promise<HttpResponse> {
    // Bundled, a CommonJS package has only its default export.
    undici ??= (await import('undici')).default;
    request.signal.throwIfAborted();
    if (this.handsOn) this.#pool ??= takeSpare();
    if (this.#pool === undefined) {
      const { Agent, buildConnector } = undici;
      const closing = new AbortController();
      setMaxListeners(0, closing.signal);
      const limits = { timeout: this.connectTimeoutMs, signal: closing.signal };
      const connect = withProxies(buildConnector(limits), limits);
      this.#pool = { agent: new Agent({ connect, headersTimeout: 0, bodyTimeout: 0 }), closing };
    }
    this.#unfinished++;
    // A tunnel has its own login, which must not reach the server.
    const forwarder = url.protocol === 'http:' ? proxyFor(url) : undefined;
    const response = await this.#pool.agent.request({
      origin: url.origin,
      ...request,
      path: (forwarder === undefined ? '' : url.origin) + url.pathname + url.search,
      headers: [...headers, ...Object.entries(forwarder?.headers ?? {})].flat(),
    });
    response.body.once('end', () => this.#unfinished--);
    if (forwarder === undefined || response.statusCode !== PROXY_LOGIN_NEEDED) return response;
    await response.body.dump();
    throw proxyRefusal(forwarder, response.statusCode);
  }

  async close(): Promise<void> {
    const pool = this.#pool;
    if (pool === undefined) return;
    if (!this.handsOn || this.#unfinished > 0) return destroy(pool);
    this.#pool = undefined;
    spares.set(pool, setTimeout(() => void destroy(pool), SPARE_MS).unref());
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
