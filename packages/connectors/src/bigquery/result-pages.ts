import { FaucetError, wait } from '@faucet/core';
import type { Api } from './api.ts';
import { type JobRequest, SubmittedJob } from './jobs.ts';
import type { ResultPage } from './rest-types.ts';

/** BigQuery may answer "not yet" at once, rather than hold the request. */
const PAUSE_BETWEEN_POLLS_MS = 100;

export interface PagingSettings {
  readonly max_results_per_page: number;
  readonly statement_timeout: number;
  readonly poll_timeout: number;
}

type PageFetcher = (pageToken: string | undefined, timeoutMs: number) => Promise<ResultPage>;

/** Runs a query and gives its pages. Each is fetched while the one before it is in use. */
export async function* resultPages(
  api: Api,
  query: JobRequest,
  settings: PagingSettings,
  signal: AbortSignal,
): AsyncGenerator<ResultPage> {
  const job = new SubmittedJob(api, query);
  const reading = new AbortController();
  const onAbort = (): void => reading.abort(signal.reason);
  signal.throwIfAborted();
  signal.addEventListener('abort', onAbort);
  const fetchPage: PageFetcher = (pageToken, timeoutMs) => {
    const paging = { pageToken, timeoutMs, maxResults: settings.max_results_per_page };
    // Without this, a TIMESTAMP comes as a double.
    const options = { ...paging, location: query.location, 'formatOptions.useInt64Timestamp': 'true' };
    return api.call(
      { method: 'GET', path: `queries/${job.id}`, query: options, heldMs: timeoutMs },
      reading.signal,
    );
  };
  let page: ResultPage | undefined;
  try {
    await job.submit(signal);
    page = await firstPage(fetchPage, settings, api, signal);
    while (page.pageToken) {
      const next = fetchPage(page.pageToken, Math.ceil(1000 * settings.statement_timeout));
      // If the reader stops early, nobody awaits it.
      next.catch(() => {});
      yield page;
      page = await next;
    }
    yield page;
  } finally {
    signal.removeEventListener('abort', onAbort);
    reading.abort();
    if (page === undefined) await job.cancel();
  }
}

async function firstPage(
  fetchPage: PageFetcher,
  { statement_timeout, poll_timeout }: PagingSettings,
  api: Api,
  signal: AbortSignal,
): Promise<ResultPage> {
  const deadline = performance.now() + 1000 * (poll_timeout || Infinity);
  for (let msLeft = deadline - performance.now(); msLeft > 0; msLeft = deadline - performance.now()) {
    const page = await fetchPage(undefined, Math.ceil(Math.min(1000 * statement_timeout, msLeft)));
    if (page.jobComplete) return page;
    await wait(PAUSE_BETWEEN_POLLS_MS, signal);
  }
  throw new FaucetError('QUERY_FAILED', `${api.purpose.doing}: the query still ran after ${poll_timeout} s`, {
    hint: 'Raise poll_timeout, or set it to 0 for no limit.',
    kind: 'timeout',
  });
}
