// The phrases that MySQL and SQLite have and BigQuery lacks, each rewritten to use the same columns in the same ways.

import { isKeyword, isName, isParentheses, type Piece, piece, splitAt } from '../translation/pieces.ts';

/** What stands for the pieces from `at` on, and how many those are; undefined if the rule does not apply. */
type Rule = (pieces: readonly Piece[], at: number) => [readonly Piece[], number] | undefined;

const COMMA = piece('keyword', ',');
const UNIT =
  /^((year|day|hour|minute|second)_)?(microsecond|second|minute|hour|day|week|month|quarter|year)$/;
const ENDS_JOIN =
  'join left right full inner cross where group having window order limit union intersect except ;'.split(
    ' ',
  );

const before = (pieces: readonly Piece[], ...keywords: string[]): readonly Piece[] => {
  const end = pieces.findIndex((each) => isKeyword(each, ...keywords));
  return end < 0 ? pieces : pieces.slice(0, end);
};

function asList(pieces: readonly Piece[], ...separators: string[]): readonly Piece[] {
  const list = pieces.map((each) => (isKeyword(each, ...separators) ? COMMA : each));
  return list[0] === COMMA ? list.slice(1) : list;
}

/** A call's arguments as a plain list, without the types, units and keywords among them. */
function argumentsOf(name: string, inside: readonly Piece[]): readonly Piece[] | undefined {
  switch (name) {
    case 'substr':
    case 'substring':
    case 'mid':
      return asList(inside, 'from', 'for');
    case 'trim': {
      const hasSide = isName(inside[0], /^(both|leading|trailing)$/) && splitAt('from', inside).length > 1;
      return asList(inside.slice(hasSide ? 1 : 0), 'from');
    }
    case 'position':
      return asList(inside, 'in');
    case 'convert':
      return before(inside, 'using', ',');
    case 'char':
      return before(inside, 'using');
    case 'cast':
      return [...before(inside, 'as'), piece('keyword', 'as'), piece('name', 'type')];
    case 'timestampdiff':
    case 'timestampadd':
    case 'get_format':
      return inside.slice(2);
    default:
      return undefined;
  }
}

const call: Rule = (pieces, at) => {
  const [head, brackets] = [pieces[at]!, pieces[at + 1]];
  if (!isParentheses(brackets)) return undefined;
  if (isName(head, /^filter$/) && isKeyword(brackets!.inside[0], 'where'))
    return [[{ ...head, kind: 'sql' }, brackets!], 2];
  const inside = argumentsOf(head.text, brackets!.inside);
  return inside && [[head, { ...brackets!, inside }], 2];
};

/** Its amount may be any expression, up to the first unit that follows a value. */
const interval: Rule = (pieces, at) => {
  if (!isKeyword(pieces[at], 'interval')) return undefined;
  const unit = pieces.findIndex(
    (each, index) => index > at + 1 && isName(each, UNIT) && pieces[index - 1]!.kind !== 'keyword',
  );
  const amount = piece('brackets', '(', pieces.slice(at + 1, unit));
  return unit < 0 ? undefined : [[pieces[at]!, amount, piece('name', 'day')], unit + 1 - at];
};

const phrase: Rule = (pieces, at) => {
  const [own, next] = [pieces[at]!, pieces[at + 1]];
  if (isKeyword(own, 'with') && isKeyword(next, 'rollup')) return [[], 2];
  if (isKeyword(own, 'escape')) return [[{ ...own, text: '||' }], 1];
  if (isKeyword(own, 'collate')) return [[], 2];
  if (isKeyword(own, 'binary', '!')) return [[{ ...own, text: '-' }], 1];
  if (isKeyword(own, 'isnull', 'notnull') && !isParentheses(next)) return [[{ ...own, kind: 'sql' }], 1];
  if (isKeyword(own, 'isnull')) return [[{ ...own, kind: 'name' }], 1];
  if (isKeyword(own, ',') && isKeyword(pieces[at - 2], 'limit')) return [[piece('sql', 'offset')], 1];
  return undefined;
};

/** A JOIN may have no condition. */
function withConditions(pieces: readonly Piece[]): Piece[] {
  const all: Piece[] = [];
  let isOpen = false;
  for (const [at, each] of pieces.entries()) {
    // In `a join b join c on ... on ...` the first condition comes last.
    const isNested = isOpen && isKeyword(each, ...ENDS_JOIN) && hasSpareCondition(pieces.slice(at));
    if (isOpen && isKeyword(each, ...ENDS_JOIN) && !isNested) all.push(piece('sql', 'on true'));
    if (isKeyword(each, 'on', 'using', ...ENDS_JOIN)) isOpen = false;
    if (isKeyword(each, 'join')) isOpen = !isKeyword(pieces[at - 1], 'cross');
    all.push(each);
  }
  return isOpen ? [...all, piece('sql', 'on true')] : all;
}

function hasSpareCondition(pieces: readonly Piece[]): boolean {
  const count = (...keywords: string[]): number =>
    pieces.filter((each) => isKeyword(each, ...keywords)).length;
  return count('on', 'using') > count('join') - count('cross');
}

export function rephrased(pieces: readonly Piece[]): Piece[] {
  const all: Piece[] = [];
  for (let at = 0; at < pieces.length; ) {
    const [made, length] = call(pieces, at) ??
      interval(pieces, at) ??
      phrase(pieces, at) ?? [[pieces[at]!], 1];
    for (const each of made)
      all.push(each.inside.length > 0 ? { ...each, inside: rephrased(each.inside) } : each);
    at += length;
  }
  return withConditions(all);
}
