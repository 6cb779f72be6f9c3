import { type Token, wordSet } from '@faucet/core/basics/sql-tokens.ts';
import { isIdentifier, spelled } from '../translation/keywords.ts';

/** Reserved in BigQuery alone. */
const NAMES =
  wordSet(`assert_rows_modified at contains define enum exclude groups hash lookup merge new no of proto
  qualify respect struct tablesample treat unnest within`);

/** Keywords that could pass for a column or an alias. As symbols, the translation refuses those that it has no rule for. */
const UNTRACED =
  wordSet(`binary distinctrow high_priority indexed isnull notnull sounds sql_big_result sql_buffer_result
  sql_cache sql_calc_found_rows sql_no_cache sql_small_result`);

/** Each as something that uses its operands in the same way. */
const EQUIVALENTS = new Map([
  ...['div', 'mod', '%', '->', '->>'].map((each) => [each, '+'] as const),
  ...['glob', 'regexp', 'rlike'].map((each) => [each, 'like'] as const),
  ...['<=>', '=='].map((each) => [each, '='] as const),
  ['&&', 'and'],
  ['xor', 'or'],
  ['straight_join', 'join'],
]);

/** How many tokens from here on say nothing of where values come from. */
function idleAt(tokens: readonly Token[], at: number): number {
  const [word, next] = [spelled(tokens[at]), spelled(tokens[at + 1])];
  if (['use', 'force', 'ignore'].includes(word) && ['index', 'key'].includes(next))
    return tokens.slice(at).findIndex((token) => spelled(token) === ')') + 1;
  if ((word === 'from' && next === 'dual') || (word === 'separator' && tokens[at + 1]?.kind === 'literal'))
    return 2;
  return word === 'straight_join' && ['select', 'distinct'].includes(spelled(tokens[at - 1])) ? 1 : 0;
}

function respelled(token: Token, before: Token | undefined, next: Token | undefined): Token {
  const word = spelled(before) === '.' ? '' : spelled(token);
  const isAlias = token.kind === 'literal' && spelled(before) === 'as' && /^['"]/.test(token.text);
  if (token.kind === 'quoted' || isAlias)
    return { ...token, kind: 'quoted', text: `\`${token.text.slice(1, -1)}\`` };
  if (NAMES.has(word)) return { ...token, kind: 'quoted', text: `\`${token.text}\`` };
  if (word === 'iif' && spelled(next) === '(') return { ...token, text: 'if' };
  if (UNTRACED.has(word)) return { ...token, kind: 'symbol' };
  // As in mod(a, b).
  const isCall =
    token.kind === 'word' && spelled(next) === '(' && !isIdentifier(before) && spelled(before) !== ')';
  return EQUIVALENTS.has(word) && !isCall
    ? { ...token, kind: 'symbol', text: EQUIVALENTS.get(word)! }
    : token;
}

/** A query of MySQL or SQLite in the tokens of BigQuery, whose translation then serves. */
export function asGoogleSql(tokens: readonly Token[]): Token[] {
  const kept: Token[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const idle = idleAt(tokens, at);
    if (idle > 0) at += idle - 1;
    else kept.push(respelled(tokens[at]!, tokens[at - 1], tokens[at + 1]));
  }
  return kept;
}
