import type { CatalogRelation } from '@faucet/core';
import { type Token, wordSet } from '@faucet/core/basics/sql-tokens.ts';
import { identifierOf, isIdentifier, spelled } from './keywords.ts';

/** A name where a table can stand. It may turn out to be a CTE, an array or a function. */
export interface Path {
  readonly tokens: readonly Token[];
  readonly parts: readonly string[];
  readonly isCall: boolean;
  readonly hasAlias: boolean;
}

/** What a name in FROM stands for. */
export type Meaning =
  | { readonly kind: 'relation'; readonly relation: CatalogRelation }
  | { readonly kind: 'cte' | 'array' }
  | { readonly kind: 'unknown'; readonly gap: string };

export interface FromClauses {
  readonly paths: readonly Path[];
  /** The commas that join two items. */
  readonly commas: ReadonlySet<Token>;
  /** Every alias in the query, of a table or a column, written or implied. */
  readonly aliases: ReadonlySet<string>;
  readonly cteNames: ReadonlySet<string>;
}

/** What is going on within one pair of brackets. */
interface Level {
  inFrom: boolean;
  expectsItem: boolean;
  readonly isExtract: boolean;
}

const ENDS_FROM = wordSet(
  'select with where group having qualify window order limit union intersect except |>',
);

/** The functions that have a FROM of their own. */
const TAKE_FROM = wordSet('extract substr substring trim');

function continuesPath(last: Token, next: Token): boolean {
  const isPart = next.kind === 'word' || next.kind === 'quoted';
  if (next.text === '.' || (last.text.endsWith('.') && isPart)) return true;
  const touches = next.start === last.start + last.text.length;
  return touches && last.kind !== 'quoted' && /^(?:[\w.]+|[-:*])$/.test(next.text);
}

function pathAt(tokens: readonly Token[], start: number): Path {
  let end = start + 1;
  while (end < tokens.length && continuesPath(tokens[end - 1]!, tokens[end]!)) end++;
  // `a-1.5` is arithmetic in the wrong place, not a name.
  while (tokens[end - 1]!.kind === 'literal') end--;
  const own = tokens.slice(start, end);
  const next = tokens[end];
  return {
    tokens: own,
    parts: own
      .map((token) => token.text.replaceAll('`', ''))
      .join('')
      .split('.'),
    isCall: spelled(next) === '(',
    hasAlias: spelled(next) === 'as' || isIdentifier(next),
  };
}

/** Finds what the FROM clauses name, without parsing: any tokens will do, valid SQL or not. */
export function fromClausesOf(tokens: readonly Token[]): FromClauses {
  const paths: Path[] = [];
  const [commas, aliases, cteNames] = [new Set<Token>(), new Set<string>(), new Set<string>()];
  const levels: Level[] = [{ inFrom: false, expectsItem: false, isExtract: false }];
  for (let at = 0; at < tokens.length; at++) {
    const [token, level] = [tokens[at]!, levels.at(-1)!];
    const [before, after] = [spelled(tokens[at - 1]), spelled(tokens[at + 1])];
    // After a dot, even a reserved word is a name.
    const word = before === '.' && token.kind === 'word' ? '' : spelled(token);
    const { expectsItem } = level;
    level.expectsItem = false;
    if (word === '(' || word === '[') {
      levels.push({ inFrom: expectsItem, expectsItem, isExtract: TAKE_FROM.has(before) });
    } else if (word === ')' || word === ']') {
      if (levels.length > 1) levels.pop();
    } else if (word === 'join' || (word === 'from' && before !== 'distinct' && !level.isExtract)) {
      level.inFrom = level.expectsItem = true;
    } else if (word === ',' && level.inFrom) {
      commas.add(token);
      level.expectsItem = true;
    } else if (word === 'table' && ['(', ',', '=>'].includes(before) && isIdentifier(tokens[at + 1])) {
      level.expectsItem = true;
    } else if (ENDS_FROM.has(word)) {
      level.inFrom &&= word === 'with' && after === 'offset';
    } else if (isIdentifier(token) && expectsItem) {
      const path = pathAt(tokens, at);
      paths.push(path);
      if (!path.hasAlias) aliases.add(path.parts.at(-1)!.toLowerCase());
      at += path.tokens.length - 1;
    } else if (isIdentifier(token)) {
      if (after === 'as' && spelled(tokens[at + 2]) === '(') cteNames.add(identifierOf(token));
      if (before === 'as' || before === ')' || isIdentifier(tokens[at - 1])) aliases.add(identifierOf(token));
    }
  }
  return { paths, commas, aliases, cteNames };
}
