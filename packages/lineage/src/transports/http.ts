import { promisify } from 'node:util';
import {
  abortable,
  builtIn,
  type ComponentContext,
  FaucetError,
  messageOf,
  type ProbeResult,
  publicUrl,
  waitAskedBy,
} from '@faucet/core';
import type { Answer, HttpClient, Outgoing } from '@faucet/net';
import {
  type CatalogName,
  catalogAt,
  type Described,
  fitTo,
  hasBasicNames,
  keepDescriptions,
  type SentEvent,
} from './catalogs.ts';
import { checkHttpOptions, type HttpOptions, httpOptions } from './http-options.ts';
import { defineTransport, type Transport, Unavailable } from './transport.ts';

const DEFAULT_PATH = '/api/v1/lineage';
const LONGEST_QUOTED_BODY = 200;
const LONGEST_PAGE = 16_384;
const ENTITIES = new Map(Object.entries({ apos: "'", quot: '"', amp: '&', lt: '<', gt: '>' }));
const MOST_REDIRECTS = 5;
const STATUS_HINTS: Readonly<Record<number, string>> = {
  401: 'The collector wants credentials, or did not accept these. Check "auth".',
  403: 'The collector did not allow the request. Check what these credentials may do.',
  404: `Check the path in "url". Marquez takes events at ${DEFAULT_PATH}.`,
};

export const httpTransport = defineTransport({
  type: 'http',
  summary: 'Posts each event to an OpenLineage collector, such as Marquez.',
  options: httpOptions,
  check: checkHttpOptions,
  create: (options, context): Transport[] => [new HttpTransport(options, context)],
});

class HttpTransport implements Transport {
  readonly identity: string;
  readonly label: string;
  readonly timeoutMs: number;
  readonly #url: URL;
  readonly #headers: [name: string, value: string][];
  readonly #catalog: CatalogName;
  #hasWarned = false;
  #client: HttpClient | undefined;

  constructor(
    private readonly options: HttpOptions,
    private readonly context: ComponentContext,
  ) {
    this.#url = new URL(options.url);
    if (this.#url.pathname === '/') this.#url.pathname = DEFAULT_PATH;
    this.label = publicUrl(this.#url.href);
    this.timeoutMs = Math.round(options.timeout_secs * 1000);
    this.#headers = [...(options.headers ?? [])];
    if (options.auth) this.#headers.unshift(['authorization', `Bearer ${options.auth.config.token.trim()}`]);
    this.#catalog = options.catalog === 'auto' ? catalogAt(this.#url) : options.catalog;
    this.identity = JSON.stringify([
      this.#url,
      this.#headers,
      this.#catalog,
      options.compression,
      this.timeoutMs,
    ]);
  }

  async send(given: string, signal: AbortSignal): Promise<void> {
    const line = await this.#fitted(given, signal);
    if (line === undefined) return;
    const isGzip = this.options.compression === 'gzip';
    const body = {
      type: 'application/json',
      content: isGzip ? await promisify(builtIn('zlib').gzip)(line) : line,
    };
    const headers = new Map(isGzip ? [['content-encoding', 'gzip']] : []);
    const answer = await this.#ask({ method: 'POST', headers, body }, signal);
    const { status } = answer;
    if (status >= 200 && status < 300) return;
    if (status !== 408 && status !== 429 && status < 500) {
      const { job } = JSON.parse(line) as SentEvent;
      throw Object.assign(new Error(`${this.#describe(answer)}${job ? `, for job ${job.name}` : ''}`), {
        status,
      });
    }
    const waitMs = waitAskedBy(answer.headers['retry-after']?.toString()) ?? 0;
    throw Object.assign(new Unavailable(this.#describe(answer), waitMs), { status });
  }

  async probe(cancelled: AbortSignal): Promise<ProbeResult> {
    const name = 'http transport';
    const timeout = AbortSignal.timeout(this.timeoutMs);
    const signal = AbortSignal.any([cancelled, timeout]);
    try {
      const answer = await abortable(this.#ask({ method: 'HEAD' }, signal), signal);
      const hint = redirectOf(answer)
        ? 'Set "url" to the address that takes events.'
        : STATUS_HINTS[answer.status];
      if (hint === undefined) return { name, status: 'ok', message: `${this.label} is reachable` };
      return { name, status: 'warn', message: `${this.label} answers ${this.#describe(answer)}`, hint };
    } catch (thrown) {
      const cause = timeout.aborted ? `no answer in ${this.timeoutMs / 1000} s` : messageOf(thrown);
      const hint = 'Check "url", and that the collector is running. Runs succeed without it.';
      return { name, status: 'fail', message: `cannot reach ${this.label}: ${cause}`, hint };
    }
  }

  async close(): Promise<void> {
    await this.#client?.close();
  }

  async #fitted(line: string, signal: AbortSignal): Promise<string | undefined> {
    if (this.#catalog === 'generic') return line;
    const event = JSON.parse(line) as SentEvent;
    if (this.#catalog === 'marquez') {
      await keepDescriptions(event, ({ namespace = '', name = '' }) =>
        this.#describedInMarquez(namespace, name, signal),
      );
      return JSON.stringify(event);
    }
    if (!this.#hasWarned && hasBasicNames(event)) {
      this.#hasWarned = true;
      this.context.log.warn(`${this.label} cannot match the dataset names of basic mode to its tables.`, {
        hint: 'Set lineage.mode: full.',
      });
    }
    return fitTo(this.#catalog, event) ? JSON.stringify(event) : undefined;
  }

  async #describedInMarquez(
    namespace: string,
    name: string,
    signal: AbortSignal,
  ): Promise<Described | undefined> {
    const url = new URL(this.#url);
    const [space, dataset] = [namespace, name].map((part) => encodeURIComponent(part.toWellFormed()));
    url.pathname = url.pathname.replace(/(\/lineage)?\/?$/, `/namespaces/${space}/datasets/${dataset}`);
    const { status, body } = await this.#ask({ method: 'GET', url, wantsStatusOnly: false }, signal);
    return status === 200 ? (JSON.parse(body.toString()) as Described) : undefined;
  }

  /** Follows only redirects that keep the method and the origin. Any other answer is the last. */
  async #ask(
    request: Omit<Outgoing, 'url'> & { url?: URL; wantsStatusOnly?: boolean },
    signal: AbortSignal,
  ): Promise<Answer> {
    const { HttpClient } = await import('@faucet/net');
    const url = this.#url;
    // The caller's signal ends a request at the timeout, so the client's own limit is a little later.
    const limits = { timeout: this.options.timeout_secs + 1, connectTimeoutMs: this.timeoutMs };
    const login = { url, headers: this.#headers };
    this.#client ??= new HttpClient(
      { login, ...limits, failure: 'WRITE_FAILED' },
      { secrets: this.context.secrets },
    );
    let redirects = 0;
    const accepts = (answer: Answer): boolean =>
      answer.status < 307 ||
      answer.status > 308 ||
      redirectOf(answer)?.origin !== url.origin ||
      ++redirects > MOST_REDIRECTS;
    try {
      return await this.#client.sendOnce(
        { url, wantsStatusOnly: true, ...request, what: this.label, accepts },
        signal,
      );
    } catch (thrown) {
      throw new Unavailable(messageOf((thrown instanceof FaucetError && thrown.cause) || thrown));
    }
  }

  #describe(answer: Answer): string {
    const redirect = redirectOf(answer);
    return redirect === undefined
      ? `HTTP ${answer.status} ${this.#client!.saidIn(withoutMarkup(answer))?.slice(0, LONGEST_QUOTED_BODY) ?? ''}`.trim()
      : `HTTP ${answer.status}, a redirect to ${redirect.origin}${redirect.pathname} that is not followed`;
  }
}

/** Marquez refuses an event with an HTML page, whose title gives the cause. */
function withoutMarkup(answer: Answer): Answer {
  const page = answer.body.toString('utf8', 0, LONGEST_PAGE);
  if (!/^\s*<(!doctype|html)/i.test(page)) return answer;
  const text = /<title>([^<]*)/i.exec(page)?.[1] ?? page.replace(/<[^<>]*>/g, ' ');
  const plain = text
    .replace(/^Error \d+/, '')
    .replace(/&(\w+);/g, (entity, name) => ENTITIES.get(name) ?? entity);
  return { ...answer, body: Buffer.from(plain) };
}

function redirectOf({ status, headers: { location }, url }: Answer): URL | undefined {
  return (status >= 300 && status < 400 && location && URL.parse(location.toString(), url.href)) || undefined;
}
