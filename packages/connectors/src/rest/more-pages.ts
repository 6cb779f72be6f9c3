import { type Cell, grouped, isList, isMap, Numeral, textOf, type Value } from '@faucet/core';
import { headerOf } from '../http/wire.ts';
import { nextLinkIn } from './link-header.ts';
import type { Page } from './page.ts';

const NEXT_KEY = /^(@odata\.)?(next_?(page)?_?(link|url|cursor|token)?|has_?more|has_?next(_?page)?)$/i;
const TOTAL_KEY = /^(@odata\.)?(count|total_?(count|results|records|items|size)?)$/i;
const NONE = /^(|0|-1|false|null)$/i;
const MOST_LEVELS = 4;

/**
 * What in the last page suggests that paging stopped short. A wrong path or style looks just like the end, so
 * this goes by the names that APIs commonly use. `isCertain` says that the server itself marked the end.
 */
export function signOfMore(page: Page, records: number, isCertain: boolean): string | undefined {
  if (!isCertain && nextLinkIn(headerOf(page.answer, 'link') ?? '') !== undefined)
    return 'the last page has a next link in its Link header';
  for (const { path, key, value } of scalarsIn(page.envelope, '$', MOST_LEVELS)) {
    const text = textOf(value ?? '');
    if (!isCertain && NEXT_KEY.test(key) && !NONE.test(text)) return `the last page has ${path}`;
    if (TOTAL_KEY.test(key) && value instanceof Numeral && /^\d+$/.test(text) && Number(text) > records)
      return `${path} is more than the ${grouped(records)} read`;
  }
  return undefined;
}

function* scalarsIn(
  holder: Cell,
  start: string,
  levels: number,
): Generator<{ path: string; key: string; value: Value }> {
  if (!isMap(holder) || levels === 0) return;
  for (const [key, value] of holder) {
    const path = /^\w+$/.test(key) ? `${start}.${key}` : `${start}['${key}']`;
    if (isMap(value)) yield* scalarsIn(value, path, levels - 1);
    else if (!isList(value)) yield { path, key, value };
  }
}
