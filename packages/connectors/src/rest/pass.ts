import { type ComponentContext, counted, FaucetError, JsonSyntaxError } from '@faucet/core';
import { type Answer, type HttpClient, isRateLimit, isSuccess } from '@faucet/net';
import type { RestOptions } from './api/options.ts';
import { PageParser } from './api/page.ts';
import { outgoing, type PageRequest } from './api/request.ts';
import { type Pager, pagingError, type Step } from './paging/pager.ts';

export interface RestSetup {
  readonly options: RestOptions;
  readonly context: ComponentContext;
  /** The URL for messages: no query, no secret and no record's value. */
  readonly shown: string;
}

/** The pages of one partition. */
export class Pass {
  readonly #parser: PageParser;
  #emptyInARow = 0;
  pageCount = 0;
  recordCount = 0;

  constructor(
    private readonly options: RestOptions,
    private readonly client: HttpClient,
    private readonly pager: Pager,
    /** Names it in messages. */
    private readonly label: string,
  ) {
    this.#parser = new PageParser(options);
  }

  /** Names the page last asked for. */
  get place(): string {
    return `${this.options.method} ${this.label}, page ${this.pageCount}`;
  }

  /** A page is checked whole, with its way on, before any of its records is given. */
  async turn(request: PageRequest, signal: AbortSignal): Promise<Step> {
    const { options, pager } = this;
    const isFirst = ++this.pageCount === 1;
    const accepts = (answer: Answer): boolean =>
      !isRateLimit(answer) &&
      (isFirst
        ? options.tolerated_http_errors.includes(answer.status)
        : (pager.endsOn?.(answer.status) ?? false));
    const answer = await this.client.send(
      { what: this.place, accepts, hints: pager.hints, ...outgoing(options.method, request) },
      signal,
    );
    if (!isSuccess(answer)) {
      const reason = `HTTP ${answer.status} ${isFirst ? 'is tolerated' : 'followed the last page'}`;
      return { pages: [], next: { reason } };
    }
    try {
      return this.#counted(pager.step(await this.#parser.parse(answer)));
    } catch (thrown) {
      if (!(thrown instanceof FaucetError)) throw thrown;
      const isSyntax = thrown instanceof JsonSyntaxError;
      throw new FaucetError(thrown.code, `${this.place}: ${thrown.message}`, {
        hint: isSyntax
          ? 'Check that the URL gives JSON, and not a login page or another format.'
          : thrown.hint,
        detail: this.client.quote(answer),
      });
    }
  }

  #counted(step: Step): Step {
    const records = step.pages.reduce((sum, { recordCount }) => sum + recordCount, 0);
    this.recordCount += records;
    this.#emptyInARow = records === 0 ? this.#emptyInARow + 1 : 0;
    if ('reason' in step.next || this.#emptyInARow <= this.options.max_empty_pages) return step;
    throw pagingError(
      `more than ${counted(this.options.max_empty_pages, 'page')} in a row had no new record, and none was the last`,
      'If a flag marks the last page, set has_more_path under "pagination". If records do follow so many empty pages, raise max_empty_pages.',
    );
  }
}
