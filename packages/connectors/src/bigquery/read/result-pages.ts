import { FaucetError, Numeral, parseJson, type Value, wait } from '@faucet/core';
import { reportingWait } from '@faucet/core/components/long-wait.ts';
import type { Api, ApiRequest } from '../api/api.ts';
import { Refusal } from '../api/errors.ts';
import { type JobRequest, runUntilSuccess, type SubmittedJob } from '../api/jobs.ts';
import type { Job, ResultPage } from '../api/rest-types.ts';
import { itemOf, type TableColumn } from '../types/columns.ts';
import { instantOfMicroseconds } from '../types/times.ts';

/** BigQuery may answer "not yet" at once, rather than hold the request. */
const PAUSE_BETWEEN_POLLS_MS = 100;

export interface PagingSettings {
  readonly max_results_per_page: number;
  readonly statement_timeout: number;
  readonly poll_timeout: number;
}

export interface FinishedQuery {
  readonly job: SubmittedJob;
  readonly firstPage: ResultPage;
}

/** Runs a query to its end, and again if it dies of a fault that may pass. */
export async function runQuery(
  api: Api,
  query: JobRequest,
  settings: PagingSettings,
  signal: AbortSignal,
): Promise<FinishedQuery> {
  let finished: FinishedQuery | undefined;
  await runUntilSuccess(api, query, signal, async (job) => {
    try {
      await job.submit(signal);
      const outcome = await reportingWait(
        outcomeOf(job, api, settings, signal),
        job.title,
        api.connection.log,
      );
      if ('failed' in outcome) return outcome.failed;
      finished = { job, firstPage: outcome };
      return {};
    } catch (thrown) {
      await job.cancel();
      throw thrown;
    }
  });
  return finished!;
}

/** Runs a query and gives its pages. Each is fetched while the one before it is in use. */
export async function* resultPages(
  api: Api,
  query: JobRequest,
  settings: PagingSettings,
  signal: AbortSignal,
): AsyncGenerator<ResultPage> {
  const { job, firstPage } = await runQuery(api, query, settings, signal);
  signal.throwIfAborted();
  const ending = new AbortController();
  const reading = AbortSignal.any([signal, ending.signal]);
  try {
    let page = firstPage;
    while (page.pageToken) {
      const next = api.call<ResultPage>(pageRequest(job, settings, Infinity, page.pageToken), reading);
      // If the reader stops early, nobody awaits it.
      next.catch(() => {});
      yield page;
      page = await next;
    }
    yield page;
  } finally {
    ending.abort();
  }
}

function pageRequest(
  { id, location }: SubmittedJob,
  { statement_timeout, max_results_per_page: maxResults }: PagingSettings,
  msLeft: number,
  pageToken?: string,
): ApiRequest {
  const timeoutMs = Math.ceil(Math.min(1000 * statement_timeout, msLeft));
  // Without useInt64Timestamp, a TIMESTAMP comes as a double.
  const query = { pageToken, timeoutMs, maxResults, location, 'formatOptions.useInt64Timestamp': 'true' };
  return { method: 'GET', path: `queries/${id}`, query, heldMs: timeoutMs };
}

/** The first page, or the job that failed. */
async function outcomeOf(
  job: SubmittedJob,
  api: Api,
  settings: PagingSettings,
  signal: AbortSignal,
): Promise<ResultPage | { failed: Job }> {
  // getQueryResults gives a job's failure as an HTTP error of its own. Only the job tells the two apart.
  async function unlessJobFailed(thrown: unknown): Promise<{ failed: Job }> {
    const found = thrown instanceof Refusal ? await job.find(signal) : undefined;
    if (found?.status?.errorResult === undefined) throw thrown;
    return { failed: found };
  }
  const { poll_timeout } = settings;
  const deadline = performance.now() + 1000 * (poll_timeout || Infinity);
  for (let msLeft = deadline - performance.now(); msLeft > 0; msLeft = deadline - performance.now()) {
    const request = pageRequest(job, settings, msLeft);
    const outcome = await api.retrying(signal, () =>
      api.callOnce<ResultPage>(request, signal).catch(unlessJobFailed),
    );
    if ('failed' in outcome || outcome.jobComplete) return outcome;
    await wait(PAUSE_BETWEEN_POLLS_MS, signal);
  }
  throw new FaucetError('QUERY_FAILED', `${api.purpose.doing}: the query still ran after ${poll_timeout} s`, {
    hint: 'Raise poll_timeout, or set it to 0 for no limit.',
    kind: 'timeout',
  });
}

/** The API gives every scalar as text, a list as cells, and a record as a row. */
export interface ResultCell {
  readonly v?: null | string | readonly ResultCell[] | ResultRow;
}

export interface ResultRow {
  readonly f?: readonly ResultCell[];
}

export function valueOfCell({ v }: ResultCell, column: TableColumn): Value {
  if (v === null || v === undefined) return null;
  if (column.mode === 'REPEATED') {
    const item = itemOf(column);
    return (v as readonly ResultCell[]).map((cell) => valueOfCell(cell, item));
  }
  if (column.type !== 'RECORD') return valueOfText(v as string, column);
  const cells = (v as ResultRow).f!;
  return new Map(column.fields!.map((member, index) => [member.name, valueOfCell(cells[index]!, member)]));
}

function valueOfText(text: string, column: TableColumn): Value {
  switch (column.type) {
    case 'BOOL':
      return text === 'true';
    case 'INT64':
    case 'NUMERIC':
    case 'BIGNUMERIC':
      return new Numeral(text);
    case 'FLOAT64':
      // NaN and the infinities stay strings.
      return Numeral.parse(text) ?? text;
    case 'TIMESTAMP':
      return instantOfMicroseconds(text);
    case 'DATETIME':
    case 'TIME':
      return text.includes('.') ? text.replace(/\.?0*$/, '') : text;
    case 'JSON':
      return parseJson(text);
    case 'RANGE':
      return column.rangeElementType?.type === 'TIMESTAMP'
        ? text.replace(/-?\d+/g, instantOfMicroseconds)
        : text;
    default:
      return text;
  }
}
