import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  type Batch,
  type Bookmark,
  counted,
  FaucetError,
  type ReadOptions,
  RecordBatch,
  takeRows,
  wait,
} from '@faucet/core';
import { connect } from '../http/connect.ts';
import { retryPolicy } from '../http/retry-policy.ts';
import { DEFAULT_RETRIES, isIncremental } from './api/options.ts';
import type { Page } from './api/page.ts';
import { baseRequest, type PageRequest, type Partition, partitionsOf, urlOf } from './api/request.ts';
import { idleOptions } from './check.ts';
import { Marks } from './incremental/bookmark.ts';
import { Increment } from './incremental/increment.ts';
import { interleave } from './interleave.ts';
import type { Stop } from './paging/pager.ts';
import { pagerOf } from './paging/styles.ts';
import { Pass, type RestSetup } from './pass.ts';

/** Without a reason, each abort makes an error with a stack, and a parent may have thousands of children. */
const ENDED = new DOMException('the read has ended', 'AbortError');

interface PageRecords extends Pick<Page, 'batches' | 'unfit'> {
  readonly place: string;
}

function pagesLeft(place: string): FaucetError {
  return new FaucetError(
    'LIMIT_EXCEEDED',
    `${place}: there are more pages than max_pages, and a bookmark needs them all`,
    {
      hint: 'Raise max_pages or remove it. To try a few records, use faucet run --limit.',
    },
  );
}

/** Gives every partition's records, and returns the bookmark that follows them. */
export async function* readRest(
  { options, context, shown }: RestSetup,
  cancelled: AbortSignal,
  readOptions: ReadOptions,
): AsyncGenerator<Batch, Bookmark | undefined> {
  const { log } = context;
  const { reject, resilience, takesRepeats = false } = readOptions;
  const marks = isIncremental(options) ? new Marks(options, readOptions, log) : undefined;
  for (const warning of idleOptions(options)) log.warn(warning);
  const partitions = partitionsOf(options);
  const retry = retryPolicy(options, DEFAULT_RETRIES, resilience);
  const client = connect(
    urlOf(options, partitions[0]!),
    options,
    { retry, failure: 'READ_FAILED', handsOn: true },
    context,
  );
  const ending = new AbortController();
  const { signal } = ending;
  // AbortSignal.any would keep something of every child for as long as the run's signal lives.
  const cancel = (): void => ending.abort(cancelled.reason);
  setMaxListeners(0, signal);
  let requests = 0;
  const { max_pages: maxPages = Infinity } = options;
  // No bookmark covers only some of the pages, so the next run would give their rows again.
  const mustReadAll = marks !== undefined && !takesRepeats;

  async function* readPartition(partition: Partition, index: number): AsyncGenerator<PageRecords> {
    const label = `${shown}${partitions.length > 1 ? `, partition ${index + 1}` : ''}`;
    const name = options.name === undefined ? label : `${options.name} (${label})`;
    const increment = marks && new Increment(options, marks.get(partition), takesRepeats);
    const pager = pagerOf(options, baseRequest(options, partition, increment?.position));
    const pass = new Pass(options, client, pager, label);
    let next: PageRequest | Stop = pager.first;
    while (!('reason' in next) && (mustReadAll || pass.pageCount < maxPages)) {
      if (requests++ > 0 && options.request_delay > 0) await wait(options.request_delay * 1000, signal);
      const step = await pass.turn(next, signal);
      next = step.next;
      for (const page of step.pages) {
        if (pass.pageCount > maxPages && page.recordCount > 0) throw pagesLeft(pass.place);
        yield { batches: increment?.take(page) ?? page.batches, unfit: page.unfit, place: pass.place };
      }
    }
    const reason = 'reason' in next ? next.reason : 'max_pages was reached';
    log.info(
      `${name}: ${counted(pass.recordCount, 'record')} in ${counted(pass.pageCount, 'page')}; stopped because ${reason}`,
      {
        pages: pass.pageCount,
        stop_reason: reason,
      },
    );
    marks?.set(partition, increment!.finish('reason' in next));
    if (marks !== undefined && !('reason' in next))
      log.warn(`${name}: max_pages left pages unread, so the bookmark stays where it was`);
  }

  try {
    cancelled.throwIfAborted();
    cancelled.addEventListener('abort', cancel);
    let rowsBefore = 0;
    for await (const { batches, unfit, place } of interleave(
      partitions.map(readPartition),
      options.partition_concurrency,
    )) {
      // A request leaves two turns after it is made. The server then works on the next page while this one is written.
      await nextTurn();
      await nextTurn();
      for (const { problem, text } of unfit) {
        const error = new FaucetError('BAD_INPUT', `${place}: ${problem}`);
        if (reject === undefined) throw error;
        reject(error, text);
      }
      for (const batch of batches) {
        cancelled.throwIfAborted();
        const numbers = new Float64Array(batch.rowCount);
        for (let row = 0; row < numbers.length; row++) numbers[row] = ++rowsBefore;
        // A copy, or the page would hold the decoded values of all its batches until it ends.
        if (batch instanceof RecordBatch) yield RecordBatch.withPlaces(batch, { numbers });
        else yield { ...takeRows(batch, [...numbers.keys()]), places: { numbers } };
      }
    }
    return marks?.bookmark();
  } finally {
    cancelled.removeEventListener('abort', cancel);
    ending.abort(ENDED);
    await client.close();
  }
}
