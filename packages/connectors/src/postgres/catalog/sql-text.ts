import type { QuerySlot } from '@faucet/core';
import { tokenize } from '@faucet/core/basics/sql-tokens.ts';
import { IN_COMMENT, IN_NAME, IN_STRING, lexemesOf } from '@faucet/tables/read/sql-text.ts';

/** A query in pieces: text, or a parameter's number. It has no `;`. */
export function splitAtParameters(sql: string): (string | number)[] {
  return tokenize(sql, 'postgres').map(({ kind, text }) =>
    kind === 'parameter' ? Number(text.slice(1)) : text === ';' ? ' ' : text,
  );
}

export function parameterCount(sql: string): number {
  return splitAtParameters(sql).reduce<number>(
    (most, part) => (typeof part === 'number' ? Math.max(most, part) : most),
    0,
  );
}

/** Stands in each gap while the query is read. It starts no lexeme, and ends a word. */
const GAP = '?';
const NAME_BEFORE = /[\w$."\P{ASCII}]$/u;
const NAME_AFTER = /^[\w$."\P{ASCII}]/u;
const TYPE_BEFORE =
  /\b(date|time|timestamp|timestamptz|interval|uuid|numeric|jsonb?|time(?:stamp)?\s+with(?:out)?\s+time\s+zone)\s*$/i;

/** The parameter that goes between each two of these texts of a query, numbered after those in use. */
export function slotsBetween(texts: readonly string[], valueCount: number): QuerySlot[] {
  const sql = texts.join(GAP);
  const lexemes = lexemesOf(sql, 'postgres');
  const taken = Math.max(valueCount, parameterCount(sql));
  let at = -1;
  return texts.slice(0, -1).map((text, index): QuerySlot => {
    at += text.length + GAP.length;
    const marker = `$${taken + index + 1}`;
    const around = lexemes.find(({ start, end }) => start <= at && at < end);
    const [before, after] = [sql.slice(0, around?.start ?? at), sql.slice(around?.end ?? at + 1)];
    if (around === undefined) {
      const touchesGap = (index > 0 && text === '') || (texts[index + 1] === '' && after !== '');
      return touchesGap || NAME_BEFORE.test(before.slice(-2)) || NAME_AFTER.test(after)
        ? IN_NAME
        : { marker, replacesQuotes: false };
    }
    if (around.kind === 'comment') return IN_COMMENT;
    if (around.kind === 'name') return IN_NAME;
    if (sql.slice(around.start, around.end) !== `'${GAP}'`) return IN_STRING;
    const type = TYPE_BEFORE.exec(before)?.[1];
    if (type !== undefined)
      return { problem: 'cannot be a typed literal', hint: (token) => `Write ${token}::${type}.` };
    // In like'...', the word would run into the parameter.
    return { marker: /\w$/.test(before) ? ` ${marker}` : marker, replacesQuotes: true };
  });
}
