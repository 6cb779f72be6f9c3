import { type ComponentContext, FaucetError, JsonSyntaxError } from '@faucet/core';
import type { HttpClient } from '../http/client.ts';
import { isSuccess } from '../http/status.ts';
import type { RestOptions } from './options.ts';
import { type Page, PageParser } from './page.ts';
import type { Pager, Stop } from './paging.ts';
import { outgoing, type PageRequest } from './request.ts';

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
}

/** The pages of one partition. */
export class Pass {
  readonly #parser: PageParser;
  pageCount = 0;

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
    const answer = await this.client.send(
      { ...outgoing(method, request), what: this.place, accepts },
      signal,
    );
    if (!isSuccess(answer)) return { next: { reason: `HTTP ${answer.status} is tolerated` } };
    try {
      const page = await this.#parser.parse(answer);
      const next = this.pager.next(page);
      return 'reason' in next && next.isRepeat ? { next } : { page, next };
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
}
