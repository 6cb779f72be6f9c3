import { createHash } from 'node:crypto';
import type { SqlDialect } from '@faucet/core';
import { isSignificant, type Token, tokenize } from '@faucet/core/basics/sql-tokens.ts';
import { fromClausesOf } from './from-clauses.ts';
import { RESERVED } from './keywords.ts';

function maskedTokens(sql: string, dialect: SqlDialect): Token[] {
  const tokens = tokenize(sql, dialect);
  // The digits of my-project-42.shop.orders are part of a name.
  const paths = dialect === 'bigquery' ? fromClausesOf(tokens.filter(isSignificant)).paths : [];
  const inNames = new Set(paths.flatMap((path) => path.tokens));
  return tokens.map((token) =>
    token.kind === 'literal' && !inNames.has(token) ? { ...token, text: '?' } : token,
  );
}

/** The SQL, valid or not, with no comments and a `?` for each string and number. */
export function withoutLiterals(sql: string, dialect: SqlDialect): string {
  let text = '';
  let blank = '';
  for (const token of maskedTokens(sql, dialect)) {
    if (isSignificant(token)) {
      text += (text === '' ? '' : blank) + token.text;
      blank = '';
    } else if (token.kind === 'comment') {
      blank ||= ' ';
    } else if (!blank.includes('\n') || token.text.includes('\n')) {
      blank = token.text;
    }
  }
  return text;
}

function spelling({ kind, text }: Token, dialect: SqlDialect): string {
  const lower = text.toLowerCase();
  // BigQuery's and MySQL's table names are case-sensitive.
  return kind === 'word' && ((dialect !== 'bigquery' && dialect !== 'mysql') || RESERVED.has(lower))
    ? lower
    : text;
}

/** A short name for a query that stays the same across literals, comments and white space. */
export function fingerprint(sql: string, dialect: SqlDialect): string {
  const outline = maskedTokens(sql, dialect)
    .filter(isSignificant)
    .map((token) => spelling(token, dialect))
    .join(' ')
    .replace(/ ;$/, '')
    // A number's sign, and the length of an IN list, are part of the value.
    .replace(/([(,=<>[]| between| and| then| else) - \?/g, '$1 ?')
    .replace(/ in \( \?(?: , \?)+ \)/g, ' in ( ? )');
  return createHash('sha256').update(outline).digest('hex').slice(0, 12);
}
