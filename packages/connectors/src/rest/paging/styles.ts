import { hash } from 'node:crypto';
import { type Cell, FaucetError, isHttpUrl, textOf, type Value } from '@faucet/core';
import { headerOf } from '@faucet/net';
import { type PaginationOf, paginationOf, type RestOptions } from '../api/options.ts';
import { type Page, scalarAt } from '../api/page.ts';
import { type PageRequest, withBodyField, withQuery } from '../api/request.ts';
import { CountingPager } from './counting.ts';
import { nextLinkIn } from './link-header.ts';
import { flagOf, flagOfMore, signOfMore } from './more-pages.ts';
import { type Pager, pagingError, type Stop } from './pager.ts';
import { SeenPages } from './repeats.ts';

export function pagerOf(options: RestOptions, base: PageRequest): Pager {
  const style = paginationOf(options);
  const { primary_keys: key } = options;
  switch (style.type) {
    case 'None':
      return onePage(base, options.pagination !== undefined || options.max_pages === 1);
    case 'Cursor':
      return byToken(style, key, base, (token) => withQuery(base, style.param_name, textOf(token)));
    case 'CursorInBody':
      return byToken(style, key, { ...base, body: base.body ?? new Map() }, (token) =>
        withBodyField(base, style.body_cursor_field, token),
      );
    case 'LinkHeader':
      return byLink(key, base, 'in the Link header', ({ answer }) =>
        nextLinkIn(headerOf(answer, 'link') ?? ''),
      );
    case 'NextLinkInBody':
      return byLink(
        key,
        base,
        `at ${style.next_link_path}`,
        (page) => scalarAt(page, style.next_link_path),
        style.next_link_path,
      );
    case 'PageNumber':
    case 'Offset':
      return new CountingPager(style, key, base);
  }
}

function onePage(first: PageRequest, isOnPurpose: boolean): Pager {
  return {
    first,
    step(page) {
      const sign = isOnPurpose ? undefined : signOfMore(page, page.recordCount);
      if (sign === undefined) return { pages: [page], next: { reason: 'no pagination is configured' } };
      throw pagingError(
        `${sign}, but no pagination is configured`,
        'Set "pagination" to read the other pages, or write "pagination: None" to read only this one.',
      );
    },
  };
}

/** The tokens or links that a pass has followed. Following one twice would never end. */
class Trail {
  readonly #followed = new Set<string>();
  readonly #pages: SeenPages;
  #latest: string | undefined;
  #hasLedOn = false;
  #records = 0;

  constructor(
    private readonly noun: 'token' | 'link',
    key: readonly string[],
    first: string | undefined,
  ) {
    this.#pages = new SeenPages(key);
    if (first !== undefined) this.#isNew(first);
  }

  pager(first: PageRequest, after: (page: Page) => PageRequest | Stop): Pager {
    return {
      first,
      step: (page) => {
        this.#records += page.recordCount;
        const next = after(page);
        this.#pages.add(page);
        return { pages: [page], next };
      },
    };
  }

  /** A feed that has nothing more for now gives an empty page, and the token that it was asked with. */
  follow(text: string, page: Page, hasMore?: boolean): Stop | undefined {
    const isSame = text === this.#latest;
    this.#hasLedOn = true;
    if (this.#isNew(text)) return undefined;
    if (isSame && page.recordCount === 0 && !hasMore && flagOfMore(page) === undefined)
      return { reason: `the last page was empty, and repeated a ${this.noun}` };
    throw pagingError(`the next ${this.noun} was followed before, so paging would never end`);
  }

  /** A wrong path looks like the last page, so one that has never matched is checked against the rest of the page. */
  end(page: Page, place: string, path: string | undefined): Stop {
    const isPathRight = this.#hasLedOn || (path !== undefined && page.valueAt(path) !== undefined);
    const sign = isPathRight ? flagOfMore(page) : signOfMore(page, this.#records);
    const reason = `there was no next ${this.noun} ${place}`;
    if (sign === undefined) return { reason };
    throw pagingError(
      `${reason}, but ${sign}`,
      'Check the type and the paths under "pagination". To read only the first page, write "pagination: None".',
    );
  }

  #isNew(text: string): boolean {
    this.#latest = text;
    return this.#followed.size < this.#followed.add(hash('md5', text, 'base64')).size;
  }
}

function byToken(
  style: PaginationOf<'Cursor' | 'CursorInBody'>,
  key: readonly string[],
  base: PageRequest,
  withToken: (token: Value) => PageRequest,
): Pager {
  const { next_token_path: path, next_token_header: header, has_more_path: flagPath } = style;
  const place = path === undefined ? `in the header ${header}` : `at ${path}`;
  const tokenIn = (page: Page): Cell =>
    path === undefined ? headerOf(page.answer, header!.toLowerCase()) || undefined : scalarAt(page, path);
  const initial = style.initial_token ?? undefined;
  const trail = new Trail('token', key, initial === undefined ? undefined : textOf(initial));
  return trail.pager(initial === undefined ? base : withToken(initial), (page) => {
    const hasMore = flagPath === undefined ? undefined : flagAt(page, flagPath);
    if (hasMore === false) return { reason: `${flagPath} was false` };
    const token = tokenIn(page);
    // A header cannot be null, so some servers spell that out.
    if (token !== undefined && !(path === undefined && token === 'null'))
      return trail.follow(textOf(token), page, hasMore) ?? withToken(token);
    if (!hasMore) return trail.end(page, place, path);
    throw new FaucetError('BAD_INPUT', `${flagPath} is true, but there is no next token ${place}`, {
      hint: `Check ${path === undefined ? 'next_token_header' : 'next_token_path'}.`,
    });
  });
}

function flagAt(page: Page, path: string): boolean | undefined {
  const value = page.valueAt(path) ?? undefined;
  const flag = flagOf(value);
  if (value === undefined || flag !== undefined) return flag;
  throw new FaucetError('BAD_INPUT', `${path} is neither true nor false`, { hint: 'Check has_more_path.' });
}

function byLink(
  key: readonly string[],
  base: PageRequest,
  place: string,
  linkIn: (page: Page) => Cell,
  path?: string,
): Pager {
  const trail = new Trail('link', key, base.url.href);
  return trail.pager(base, (page) => {
    const link = linkIn(page);
    if (link === undefined) return trail.end(page, place, path);
    const url = typeof link === 'string' ? URL.parse(link, page.answer.url.href) : null;
    if (isHttpUrl(url)) return trail.follow(url.href, page) ?? { ...base, url };
    throw new FaucetError('BAD_INPUT', `the next link ${place} is not an http:// or https:// URL`, {
      hint: 'For a token or a page number, use the Cursor style.',
    });
  });
}
