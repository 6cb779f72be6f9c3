import { quoted } from '@faucet/core';
import { wordSet } from '@faucet/core/basics/sql-tokens.ts';
import { markOf } from '../trace/query-text.ts';
import { Unresolved, UnresolvedAt } from '../unresolved.ts';
import { SHARED } from './keywords.ts';
import { isKeyword, isName, isParentheses, type Piece, splitAt } from './pieces.ts';

// The translation is never run. It only has to use the same columns in the same ways. Whatever has no rule
// here is refused, by this file or by PostgreSQL's parser.

/** The names after each `* EXCEPT`. The nth becomes a column called `*n`, which no real column can be. */
export type Exceptions = string[][];

/** SQL for the pieces from `at` on, and how many it stands for; undefined if the rule does not apply. */
type Rule = (pieces: readonly Piece[], at: number, exceptions: Exceptions) => [string, number] | undefined;

const SYMBOLS = wordSet(', . ; + - * / = < > <= >= <> != || & | ^ ~ << >> =>');
const DATE_PART = /^(microsecond|millisecond|second|minute|hour|day|week|month|quarter|year)$/;
const TYPE_OF_LITERAL = /^(date|datetime|time|timestamp|numeric|bignumeric|decimal|bigdecimal|json)$/;
const POSTGRES_NAME_BYTES = 63;

function refuse(what: string): never {
  throw new Unresolved(`it uses syntax that is not traced (${what})`);
}

export const isPlainName = (name: string): boolean =>
  Buffer.byteLength(name) <= POSTGRES_NAME_BYTES && !/[*\\.]/.test(name);

function identifier(name: string): string {
  if (!isPlainName(name)) refuse(`the name ${quoted(name)}`);
  return `"${name.replaceAll('"', '""')}"`;
}

/** Which argument is a keyword, such as MONTH, and not a column of that name. */
function keywordArgumentOf(name: string): number | undefined {
  if (/^(date|datetime|time|timestamp)_diff$/.test(name)) return 2;
  return /^((date|datetime|time|timestamp)_trunc|last_day|normalize(_and_casefold)?)$/.test(name)
    ? 1
    : undefined;
}

function translateCall(name: string, inside: readonly Piece[], exceptions: Exceptions): string {
  const sql = (pieces: readonly Piece[] = []): string => translate(pieces, exceptions);
  if (name === 'extract') return `"extract"(${sql(splitAt('from', inside)[1])})`;
  if (name === 'cast' || name === 'safe_cast') {
    const [value, [type, ...rest] = []] = splitAt('as', inside);
    if (!isName(type) || !rest.every(isParentheses)) refuse('a CAST to a nested type or with a format');
    return `"cast"(${sql(value)})`;
  }
  if (name === 'struct') return `row(${splitAt(',', inside).map((field) => sql(splitAt('as', field)[0]))})`;
  // An aggregate's own LIMIT is a constant.
  const args = splitAt(',', splitAt('limit', inside)[0]!).filter(
    (_, index) => index !== keywordArgumentOf(name),
  );
  if (name === 'if') return `case when ${sql(args[0])} then ${sql(args[1])} else ${sql(args[2])} end`;
  return `${identifier(name)}(${args.map(sql)})`;
}

const call: Rule = (pieces, at, exceptions) => {
  const [head, next] = [pieces[at]!, pieces[at + 1]];
  const isFunction = isName(head) || isKeyword(head, 'cast', 'extract', 'if', 'struct', 'left', 'right');
  if (!isFunction || !isParentheses(next)) return undefined;
  if (head.text === 'sets' && isKeyword(pieces[at - 1], 'grouping')) return ['sets', 1];
  return [translateCall(head.text, next!.inside, exceptions), 2];
};

/** An alias at this position, and how many pieces it takes. */
function aliasAt(pieces: readonly Piece[], at: number): [string | undefined, number] {
  const skipped = isKeyword(pieces[at], 'as') ? 1 : 0;
  return isName(pieces[at + skipped]) ? [pieces[at + skipped]!.text, skipped + 1] : [undefined, 0];
}

const unnest: Rule = (pieces, at, exceptions) => {
  if (!isKeyword(pieces[at], 'unnest') || !isParentheses(pieces[at + 1])) return undefined;
  const array = `(${translate(pieces[at + 1]!.inside, exceptions)})`;
  if (isKeyword(pieces[at - 1], 'in')) return [array, 2];
  const [alias, aliasLength] = aliasAt(pieces, at + 2);
  const element = identifier(alias ?? `element ${at}`);
  let [sql, end] = [`unnest${array} ${element}`, at + 2 + aliasLength];
  if (isKeyword(pieces[end], 'with') && isName(pieces[end + 1], /^offset$/)) {
    const [offset, offsetLength] = aliasAt(pieces, end + 2);
    sql = `(${sql} cross join "offset"(${element}) ${identifier(offset ?? 'offset')})`;
    end += 2 + offsetLength;
  }
  const needsCondition = isKeyword(pieces[at - 1], 'join') && !isKeyword(pieces[at - 2], 'cross');
  return [needsCondition && !isKeyword(pieces[end], 'on', 'using') ? `${sql} on true` : sql, end - at];
};

const starExcept: Rule = (pieces, at, exceptions) => {
  if (!isKeyword(pieces[at], '*') || !isKeyword(pieces[at + 1], 'except') || !isParentheses(pieces[at + 2])) {
    return undefined;
  }
  const names = pieces[at + 2]!.inside.filter((each) => isName(each)).map((each) => each.text);
  return [`"*${exceptions.push(names) - 1}"`, 3];
};

/** Only an amount of one piece, so that its unit cannot be mistaken for a column. */
const interval: Rule = (pieces, at, exceptions) => {
  if (!isKeyword(pieces[at], 'interval')) return undefined;
  const amount = isKeyword(pieces[at + 1], '-') ? at + 2 : at + 1;
  if (!isName(pieces[amount + 1], DATE_PART)) refuse('INTERVAL');
  return [`"cast"(${translate([pieces[amount]!], exceptions)})`, amount + 2 - at];
};

/** Both filter the result, and both see its aliases. */
const qualify: Rule = (pieces, at) => {
  if (!isKeyword(pieces[at], 'qualify')) return undefined;
  const last = pieces.slice(0, at).findLast((each) => isKeyword(each, 'select', 'having'));
  return [isKeyword(last, 'having') ? 'and' : 'having', 1];
};

/** Words that are keywords only in their place, and pieces that can go. */
const phrase: Rule = (pieces, at) => {
  const [before, piece, next] = [pieces[at - 1], pieces[at]!, pieces[at + 1]];
  if (isKeyword(piece, 'ignore', 'respect') && isKeyword(next, 'nulls')) return ['', 2];
  if (isKeyword(piece, 'at') && isName(next, /^time$/)) return [',', 3];
  if (isKeyword(piece, ',') && isKeyword(next, 'from')) return ['', 1];
  if (isName(piece, TYPE_OF_LITERAL) && next?.kind === 'literal') return ['null', 2];
  if (isName(piece, /^current_(date|datetime|time|timestamp)$/) && !isKeyword(before, '.', 'as')) {
    return ['current_date', 1];
  }
  const isPlaced =
    (isName(piece, /^(first|last)$/) && isKeyword(before, 'nulls')) ||
    (isName(piece, /^row$/) && isKeyword(before, 'current')) ||
    (isName(piece, /^offset$/) && isKeyword(pieces[at - 2], 'limit'));
  return isPlaced ? [piece.text, 1] : undefined;
};

function translatePiece(piece: Piece, before: Piece | undefined, exceptions: Exceptions): string {
  const { kind, text, inside } = piece;
  if (kind === 'name') return identifier(text);
  if (kind === 'keyword' && !SHARED.has(text) && !SYMBOLS.has(text)) refuse(text.toUpperCase());
  if (kind !== 'brackets') return text;
  if (text === '(') return `(${translate(inside, exceptions)})`;
  const isArray = before === undefined || (before.kind === 'keyword' && before.text !== 'array');
  return `${isArray ? 'array' : ''}[${translate(inside, exceptions)}]`;
}

const RULES: readonly Rule[] = [call, unnest, starExcept, interval, qualify, phrase];

/** The query in PostgreSQL's syntax, with marks that lead back to it. */
export function translate(pieces: readonly Piece[], exceptions: Exceptions): string {
  const parts: string[] = [];
  for (let at = 0; at < pieces.length; ) {
    const { start } = pieces[at]!;
    try {
      let step: [string, number] | undefined;
      for (const rule of RULES) step ??= rule(pieces, at, exceptions);
      const [sql, length] = step ?? [translatePiece(pieces[at]!, pieces[at - 1], exceptions), 1];
      parts.push(start === undefined ? sql : markOf(start) + sql);
      at += length;
    } catch (thrown) {
      const lacksPlace = thrown instanceof Unresolved && !(thrown instanceof UnresolvedAt);
      throw lacksPlace && start !== undefined ? new UnresolvedAt(thrown.reason, start) : thrown;
    }
  }
  return parts.join(' ');
}
