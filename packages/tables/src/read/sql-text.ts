import type { QuerySlot, SqlDialect, SqlLexeme, SqlLexer } from '@faucet/core';
import { type Token, tokenize } from '@faucet/core/basics/sql-tokens.ts';

const MARKER = '?';
const NAME_BEFORE = /[\w.`@?]$/;
const NAME_AFTER = /^[\w.`?]/;
const TYPE_BEFORE = /\b(date|time|datetime|timestamp|numeric|bignumeric|json)\s*$/i;

function kindOf({ kind, text }: Token, dialect: SqlDialect): SqlLexeme['kind'] | undefined {
  if (kind === 'comment') return kind;
  // Outside Postgres, `@name` and the like are variables, which no value is bound to.
  if (kind === 'parameter') return dialect === 'postgres' || text.startsWith(MARKER) ? kind : undefined;
  if (kind === 'quoted') return 'name';
  return kind === 'literal' && !/^[\d.]/.test(text) ? 'string' : undefined;
}

/** Where each comment, string, quoted name and parameter lies. An unclosed one runs to the end. */
export function lexemesOf(sql: string, dialect: SqlDialect): SqlLexeme[] {
  return tokenize(sql, dialect).flatMap((token) => {
    const kind = kindOf(token, dialect);
    return kind === undefined ? [] : { kind, start: token.start, end: token.start + token.text.length };
  });
}

/** The SQL with each of those, and each `;`, replaced. */
export function replaceLexemes(sql: string, dialect: SqlDialect, replace: (text: string) => string): string {
  return tokenize(sql, dialect)
    .map((token) => (token.text === ';' || kindOf(token, dialect) ? replace(token.text) : token.text))
    .join('');
}

/** One statement in brackets, without its `;`, and clear of a comment at its end. */
export function asSubquery(sql: string, dialect: SqlDialect): string {
  return `(\n${replaceLexemes(sql, dialect, (text) => (text === ';' ? ' ' : text))}\n)`;
}

export function lexerOf(dialect: SqlDialect): SqlLexer {
  return {
    // MySQL takes both kinds of escape, unless its sql_mode has NO_BACKSLASH_ESCAPES.
    backslash: dialect === 'mysql' ? "_utf8mb4 x'5c'" : undefined,
    lexemesOf: (sql) => lexemesOf(sql, dialect),
    escaped(text: string, lexeme: string): string {
      // Dollar quotes, a name in brackets and a raw string have no escapes.
      if (/^([$[]|b?rb?['"])/i.test(lexeme)) return text;
      const [quote] = /['"`]/.exec(lexeme)!;
      const doubled = text.replaceAll('\\', '\\\\');
      if (dialect === 'bigquery')
        return doubled.replaceAll(quote, `\\${quote}`).replaceAll('\n', '\\n').replaceAll('\r', '\\r');
      const takesBackslashes = dialect === 'mysql' ? quote !== '`' : /^(e|u&)/i.test(lexeme);
      return (takesBackslashes ? doubled : text).replaceAll(quote, quote + quote);
    },
  };
}

/** The `?` that goes between each two of these texts of a query, and its place among all of them. */
export function positionalSlots(texts: readonly string[], dialect: SqlDialect): QuerySlot[] {
  const sql = texts.join(MARKER);
  const lexemes = lexemesOf(sql, dialect);
  let at = -1;
  let unquoted = 0;
  return texts.slice(0, -1).map((text): QuerySlot => {
    at += text.length + MARKER.length;
    const around = lexemes.find(({ start, end }) => start <= at && at < end)!;
    const before = sql.slice(0, around.start);
    const position =
      unquoted + lexemes.filter(({ kind, start }) => kind === 'parameter' && start < at).length;
    if (around.kind === 'parameter') {
      const isInName = NAME_BEFORE.test(before.slice(-1)) || NAME_AFTER.test(sql.slice(at + 1));
      return isInName ? IN_NAME : { marker: MARKER, replacesQuotes: false, position };
    }
    if (around.kind !== 'string') return around.kind === 'name' ? IN_NAME : IN_COMMENT;
    if (!/^(['"])\?\1$/.test(sql.slice(around.start, around.end))) return IN_STRING;
    const type = TYPE_BEFORE.exec(before)?.[1];
    if (type !== undefined) {
      const hint = (token: string): string =>
        /json/i.test(type) ? `Write parse_json('${token}').` : `Write cast(${token} as ${type}).`;
      return { problem: 'cannot be a typed literal', hint };
    }
    unquoted++;
    return { marker: MARKER, replacesQuotes: true, position, isText: true };
  });
}

export const IN_NAME: QuerySlot = {
  problem: 'is a value, and cannot be part of a name or a number in a query',
  hint: () => 'To read a table that the parent names, use "table" in place of "query".',
};
export const IN_STRING: QuerySlot = {
  problem: 'cannot be part of a longer SQL string',
  hint: (token) => `Join the pieces in SQL, as in '%' || ${token} || '%'.`,
};
export const IN_COMMENT: QuerySlot = { problem: 'is in an SQL comment', hint: () => 'Remove it.' };
