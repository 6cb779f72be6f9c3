import { hash } from 'node:crypto';
import {
  type Cell,
  counted,
  FaucetError,
  grouped,
  isHttpUrl,
  isList,
  isMap,
  textOf,
  type Value,
} from '@faucet/core';
import { headerOf } from '../http/wire.ts';
import { nextLinkIn } from './link-header.ts';
import type { Pagination } from './options.ts';
import type { Page } from './page.ts';
import { type PageRequest, withBodyField, withQuery } from './request.ts';

const MOST_PAGES_ALIKE = 10;
const FLAGS = new Map([
  ['true', true],
  ['1', true],
  ['false', false],
  ['0', false],
]);
const IGNORED_HINT =
  'The server may be ignoring what is sent for the page. Check the names under "pagination".';

export interface Stop {
  /** Why there is no next page. It holds nothing of the answer. */
  readonly reason: string;
  /** The page repeats the one before, and its records are not taken. */
  readonly isRepeat?: boolean;
  /** The server marked the end, so a token or link beside it means nothing. */
  readonly isCertain?: boolean;
}

/** The requests of one pass. */
export interface Pager {
  readonly first: PageRequest;
  next(page: Page): PageRequest | Stop;
}

type Style<Type> = Extract<Pagination, { type: Type }>;

const EMPTY: Stop = { reason: 'the last page was empty', isCertain: true };

export function pagerOf(style: Pagination, base: PageRequest): Pager {
  switch (style.type) {
    case 'None':
      return { first: base, next: () => ({ reason: 'no pagination is configured' }) };
    case 'Cursor':
      return byToken(style, base, (token) => withQuery(base, style.param_name, textOf(token)));
    case 'CursorInBody':
      return byToken(style, { ...base, body: base.body ?? new Map() }, (token) =>
        withBodyField(base, style.body_cursor_field, token),
      );
    case 'LinkHeader':
      return byLink(base, 'in the Link header', ({ answer }) => nextLinkIn(headerOf(answer, 'link') ?? ''));
    case 'NextLinkInBody':
      return byLink(base, `at ${style.next_link_path}`, (page) => scalarAt(page, style.next_link_path));
    case 'PageNumber':
      return byNumber(style, base);
    case 'Offset':
      return byOffset(style, base);
  }
}

/** Undefined for the ways of saying "none". */
export function scalarAt(page: Page, path: string): Cell {
  const value = page.valueAt(path);
  if (isList(value) || isMap(value))
    throw new FaucetError('BAD_INPUT', `${path} is a list or an object, not text or a number`);
  return value === null || value === '' || value === false ? undefined : value;
}

/** Notes each token or link that is followed. Following one twice would never end. */
function loopGuard(noun: string, first: string | undefined): (text: string, page: Page) => Stop | undefined {
  const digest = (text: string): string => hash('md5', text, 'base64');
  const seen = new Set(first === undefined ? [] : [digest(first)]);
  return (text, { recordCount }) => {
    if (seen.size < seen.add(digest(text)).size) return undefined;
    if (recordCount === 0)
      return { reason: `the last page was empty, and repeated a ${noun}`, isCertain: true };
    throw new FaucetError('READ_FAILED', `the next ${noun} was followed before, so paging would never end`, {
      hint: IGNORED_HINT,
    });
  };
}

function byToken(
  style: Style<'Cursor' | 'CursorInBody'>,
  base: PageRequest,
  withToken: (token: Value) => PageRequest,
): Pager {
  const { next_token_path: tokenPath, has_more_path: flagPath } = style;
  const initial = style.initial_token ?? undefined;
  const guard = loopGuard('token', initial === undefined ? undefined : textOf(initial));
  return {
    first: initial === undefined ? base : withToken(initial),
    next(page) {
      const hasMore = flagPath === undefined ? undefined : flagAt(page, flagPath);
      if (hasMore === false) return { reason: `${flagPath} was false`, isCertain: true };
      const token = scalarAt(page, tokenPath);
      if (token !== undefined) return guard(textOf(token), page) ?? withToken(token);
      if (!hasMore) return { reason: `there was no next token at ${tokenPath}` };
      throw new FaucetError('BAD_INPUT', `${flagPath} is true, but there is no next token at ${tokenPath}`, {
        hint: 'Check next_token_path.',
      });
    },
  };
}

function flagAt(page: Page, path: string): boolean | undefined {
  const value = page.valueAt(path) ?? undefined;
  const flag = FLAGS.get(textOf(value ?? '').toLowerCase());
  if (value === undefined || flag !== undefined) return flag;
  throw new FaucetError('BAD_INPUT', `${path} is neither true nor false`, { hint: 'Check has_more_path.' });
}

function byLink(base: PageRequest, place: string, linkIn: (page: Page) => Cell): Pager {
  const guard = loopGuard('link', base.url.href);
  return {
    first: base,
    next(page) {
      const link = linkIn(page);
      if (link === undefined) return { reason: `there was no next link ${place}` };
      const url = typeof link === 'string' ? URL.parse(link, page.answer.url.href) : null;
      if (isHttpUrl(url)) return guard(url.href, page) ?? { ...base, url };
      throw new FaucetError('BAD_INPUT', `the next link ${place} is not an http:// or https:// URL`, {
        hint: 'For a token or a page number, use the Cursor style.',
      });
    },
  };
}

/** Past its end, a server may give the last page again. One that ignores the number may still stamp each answer. */
function repeatGuard(): (page: Page) => Stop | undefined {
  let previous: { readonly body: Buffer; readonly records: Buffer } | undefined;
  let alike = 1;
  return ({ answer: { body }, bytes: records }) => {
    if (previous?.body.equals(body))
      return { reason: 'the last page repeated the one before, and was left out', isRepeat: true };
    alike = previous?.records.equals(records) ? alike + 1 : 1;
    previous = { body, records };
    if (alike < MOST_PAGES_ALIKE) return undefined;
    throw new FaucetError('READ_FAILED', `${counted(alike, 'page')} in a row have the same records`, {
      hint: IGNORED_HINT,
    });
  };
}

function byNumber(
  { param_name, start_page, page_size, page_size_param }: Style<'PageNumber'>,
  base: PageRequest,
): Pager {
  const sized =
    page_size === undefined || page_size_param === undefined
      ? base
      : withQuery(base, page_size_param, page_size);
  const guard = repeatGuard();
  let number = start_page;
  return {
    first: withQuery(sized, param_name, number),
    next: (page) =>
      page.recordCount === 0 ? EMPTY : (guard(page) ?? withQuery(sized, param_name, ++number)),
  };
}

function byOffset(
  { offset_param, limit_param, limit, total_path }: Style<'Offset'>,
  base: PageRequest,
): Pager {
  const from = (offset: number): PageRequest =>
    withQuery(withQuery(base, offset_param, offset), limit_param, limit);
  const guard = repeatGuard();
  let offset = 0;
  /** Kept until the second page, which shows whether the server heeds the offset. */
  let first: Page | undefined;
  return {
    first: from(0),
    next(page) {
      if (page.recordCount === 0) return EMPTY;
      const isFirstAgain = first?.bytes.equals(page.bytes);
      first = offset === 0 ? page : undefined;
      offset += page.recordCount;
      const total = total_path === undefined ? undefined : totalAt(page, total_path);
      if (total !== undefined) {
        if (isFirstAgain)
          throw new FaucetError('READ_FAILED', 'it has the same records as page 1', { hint: IGNORED_HINT });
        if (offset < total) return from(offset);
        return { reason: `the total of ${grouped(total)} was reached`, isCertain: true };
      }
      return guard(page) ?? (page.recordCount < limit ? { reason: 'the last page was short' } : from(offset));
    },
  };
}

function totalAt(page: Page, path: string): number | undefined {
  const value = scalarAt(page, path);
  const total = value === undefined ? undefined : Number(textOf(value));
  if (Number.isNaN(total))
    throw new FaucetError('BAD_INPUT', `${path} is not a number`, { hint: 'Check total_path.' });
  // Servers say -1 of a total that they do not know.
  return total !== undefined && total < 0 ? undefined : total;
}
