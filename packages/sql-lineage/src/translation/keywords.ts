import { type Token, wordSet } from '@faucet/core/basics/sql-tokens.ts';

/** Reserved words that mean the same in PostgreSQL. */
export const SHARED = wordSet(`all and any array as asc between by case cross cube current desc distinct else
  end except exists false following from full group grouping having in inner intersect is join left like limit
  not null nulls on or order outer over partition preceding range recursive right rollup rows select some then
  true unbounded union using when where window with`);

export const RESERVED: ReadonlySet<string> = new Set([
  ...SHARED,
  ...wordSet(`assert_rows_modified at cast collate contains create default define enum escape exclude extract
    fetch for groups hash if ignore interval into lateral lookup merge natural new no of proto qualify respect
    set struct tablesample to treat unnest within`),
]);

/** A word in lower case, or a symbol; nothing for the tokens whose text is the user's own. */
export function spelled(token: Token | undefined): string {
  return token?.kind === 'word' || token?.kind === 'symbol' ? token.text.toLowerCase() : '';
}

export function isIdentifier(token: Token | undefined): boolean {
  return token?.kind === 'quoted' || (token?.kind === 'word' && !RESERVED.has(spelled(token)));
}

/** Columns, aliases and CTEs are the same in any case. */
export function identifierOf(token: Token): string {
  return token.text.replaceAll('`', '').toLowerCase();
}
