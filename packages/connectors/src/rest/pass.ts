import { type ComponentContext, FaucetError, JsonSyntaxError } from '@faucet/core';
import type { HttpClient } from '../http/client.ts';
import { isSuccess } from '../http/status.ts';
import { signOfMore } from './more-pages.ts';
import { paginationOf, type RestOptions } from './options.ts';
import { type Page, PageParser } from './page.ts';
import type { Pager, Stop } from './paging.ts';
import { outgoing, type PageRequest } from './request.ts';

const FIRST_PAGE_AGAIN =
  'page 2 repeats page 1, so records may be missing; check the names and any start_page under "pagination"';
const LINK_HINT =
  'If the server answers so past its last page, follow its links with NextLinkInBody or LinkHeader.';
const PAST_THE_END = { 400: LINK_HINT, 404: LINK_HINT };

export interface RestSetup {
  readonly options: RestOptions;
  readonly context: ComponentContext;
  /** The URL for messages: no query, no secret and no record's value. */
  readonly shown: string;
}

export interface Turn {
  /** Unless the answer is not one to take records from. */
  readonly page?: Page;
  readonly next: PageRequest | Stop;
  /** Why records may be missing, though nothing failed. */
  readonly doubt?: string;
}

/** The pages of one partition. */
export class Pass {
  readonly #parser: PageParser;
  pageCount = 0;
  recordCount = 0;

  constructor(
    private readonly options: RestOptions,
    private readonly client: HttpClient,
    private readonly pager: Pager,
    /** Names it in messages. */
    private readonly label: string,
  ) {
    this.#parser = new PageParser(options.records_path);
  }

  /** Names the page last asked for. */
  get place(): string {
    return `${this.options.method} ${this.label}, page ${this.pageCount}`;
  }

  /** A page is checked whole, with its way on, before any of its records is given. */
  async turn(request: PageRequest, signal: AbortSignal): Promise<Turn> {
    const { method, tolerated_http_errors: tolerated } = this.options;
    const isFirst = ++this.pageCount === 1;
    const accepts = (status: number): boolean => isFirst && tolerated.includes(status);
    const hints = !isFirst && paginationOf(this.options).type === 'PageNumber' ? PAST_THE_END : undefined;
    const answer = await this.client.send(
      { ...outgoing(method, request), what: this.place, accepts, hints },
      signal,
    );
    if (!isSuccess(answer)) return { next: { reason: `HTTP ${answer.status} is tolerated` } };
    try {
      const page = await this.#parser.parse(answer);
      const next = this.pager.next(page);
      if ('reason' in next && next.isRepeat)
        return { next, doubt: this.pageCount === 2 ? FIRST_PAGE_AGAIN : undefined };
      this.recordCount += page.recordCount;
      return { page, next, doubt: this.#doubtOf(page, next) };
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

  #doubtOf(page: Page, next: PageRequest | Stop): string | undefined {
    if (page.lacksPath) return `page ${this.pageCount} has nothing at records_path`;
    const sign = 'reason' in next ? signOfMore(page, this.recordCount, next.isCertain ?? false) : undefined;
    return sign && `${sign}, so records may be missing; check "pagination"`;
  }
}
