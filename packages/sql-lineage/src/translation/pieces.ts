import type { Token } from '@faucet/core/basics/sql-tokens.ts';
import { Unresolved } from '../unresolved.ts';
import type { FromClauses, Meaning, Path } from './from-clauses.ts';
import { identifierOf, isIdentifier, spelled } from './keywords.ts';

/** A query as a tree of brackets, with its names told from its keywords. */
export interface Piece {
  /** A `keyword` is a reserved word or a symbol. `sql` is already in PostgreSQL's syntax. */
  readonly kind: 'keyword' | 'name' | 'literal' | 'brackets' | 'sql';
  /** In lower case. Of brackets, the opening one. */
  readonly text: string;
  readonly inside: readonly Piece[];
  /** Where the query has it, unless it was put in. */
  readonly start?: number;
}

/** The schema under which a translation refers to relations, each by its index. */
export const RELATIONS_SCHEMA = 'relations';

export const piece = (kind: Piece['kind'], text: string, inside: readonly Piece[] = []): Piece => ({
  kind,
  text,
  inside,
});

/** A name as the translation spells it. */
type Fold = (name: string) => string;

function pieceOf(token: Token, before: Token | undefined, fold: Fold): Piece {
  if (token.kind === 'parameter') return piece('literal', 'null');
  // A whole number may be a position in GROUP BY or ORDER BY.
  if (token.kind === 'literal') return piece('literal', /^\d+$/.test(token.text) ? token.text : "''");
  const isName = isIdentifier(token) || (token.kind === 'word' && spelled(before) === '.');
  return isName ? piece('name', fold(identifierOf(token))) : piece('keyword', spelled(token));
}

function piecesOfPath(path: Path, meaning: Meaning, index: number): Piece[] {
  const names = path.parts.map((part) => piece('name', part.toLowerCase()));
  if (meaning.kind === 'cte') return names;
  const alias = path.hasAlias ? [] : names.slice(-1);
  if (meaning.kind === 'relation') return [piece('sql', `${RELATIONS_SCHEMA}."${index}"`), ...alias];
  const array = names.flatMap((name) => [piece('keyword', '.'), name]).slice(1);
  return [piece('keyword', 'unnest'), piece('brackets', '(', array), ...alias];
}

export function piecesOf(
  tokens: readonly Token[],
  from: FromClauses,
  meanings: Map<Path, Meaning>,
  fold: Fold = (name) => name,
): Piece[] {
  const pathIndexes = new Map(from.paths.map((path, index) => [path.tokens[0], index]));
  const open: Piece[][] = [[]];
  for (let at = 0; at < tokens.length; at++) {
    const [token, pieces] = [tokens[at]!, open.at(-1)!];
    const [symbol, index] = [spelled(token), pathIndexes.get(token)];
    const placed = (each: Piece): Piece => ({ ...each, start: token.start });
    if (index !== undefined) {
      const path = from.paths[index]!;
      pieces.push(...piecesOfPath(path, meanings.get(path)!, index).map(placed));
      at += path.tokens.length - 1;
    } else if (from.commas.has(token)) {
      // In BigQuery a comma binds as tightly as JOIN.
      pieces.push(piece('keyword', 'cross'), piece('keyword', 'join'));
    } else if (symbol === '(' || symbol === '[') {
      open.push([]);
      pieces.push(placed(piece('brackets', symbol, open.at(-1))));
    } else if ((symbol === ')' || symbol === ']') && open.length > 1) {
      open.pop();
    } else {
      pieces.push(placed(pieceOf(token, tokens[at - 1], fold)));
    }
  }
  if (open.length > 1) throw new Unresolved('a bracket is not closed');
  return open[0]!;
}

export const isKeyword = (each: Piece | undefined, ...texts: string[]): boolean =>
  each?.kind === 'keyword' && texts.includes(each.text);

export const isName = (each: Piece | undefined, pattern = /./): boolean =>
  each?.kind === 'name' && pattern.test(each.text);

export const isParentheses = (each: Piece | undefined): boolean =>
  each?.kind === 'brackets' && each.text === '(';

export function splitAt(keyword: string, pieces: readonly Piece[]): Piece[][] {
  const parts: Piece[][] = [[]];
  for (const each of pieces) {
    if (isKeyword(each, keyword)) parts.push([]);
    else parts.at(-1)!.push(each);
  }
  return parts;
}
