import type { SqlDialect } from '@faucet/core';
import {
  isSignificant,
  type Token,
  tokenize,
  unquotedName,
  wordSet,
} from '@faucet/core/basics/sql-tokens.ts';
import type { ResTarget } from 'libpg-query';
import { Unresolved, UnresolvedAt } from '../unresolved.ts';

const ENDS_TARGET = wordSet(
  ', ; from where group having window qualify order limit offset fetch for into union intersect except',
);
/** After one of these, such a word is a name or part of a phrase. */
const CONTINUES_TARGET = wordSet('. as distinct within');
const PRECEDES_TARGET = wordSet(', ) select distinct all');
const OPENS = wordSet('( [ {');
const CLOSES = wordSet(') ] }');
const LONGEST_EXPRESSION = 300;

/** What a translation puts before a piece, to say where the query has it. */
export const markOf = (offset: number): string => `/*${offset}*/`;

/** A query as its user wrote it, and the way back to it from the text that was parsed. */
export class QueryText {
  readonly #tokens: readonly Token[];
  readonly #expressions = new Map<ResTarget, string>();
  /** Locations in the parsed text, ascending, each with the index of its token. */
  #marks: (readonly [location: number, token: number])[] | undefined;

  constructor(
    private readonly sql: string,
    private readonly dialect: SqlDialect,
    /** In PostgreSQL's syntax: the query itself, or its translation. */
    public parsed = sql,
  ) {
    this.#tokens = tokenize(sql, dialect).filter(isSignificant);
  }

  /** An entry of a select list, with a `?` for each literal, and no alias or comment. */
  expressionOf(target: ResTarget): string {
    if (!this.#expressions.has(target)) {
      const text = this.#tokensOf(target)
        .map(({ kind, text, start }, at, all) => {
          const touches = at === 0 || all[at - 1]!.start + all[at - 1]!.text.length === start;
          return (touches ? '' : ' ') + (kind === 'literal' ? '?' : text);
        })
        .join('');
      const isLong = text.length > LONGEST_EXPRESSION;
      this.#expressions.set(target, isLong ? `${text.slice(0, LONGEST_EXPRESSION).toWellFormed()}...` : text);
    }
    return this.#expressions.get(target)!;
  }

  /** For a parser that places only operands and operators: the entry of a select list whose first one is here. */
  targetAround(location: number, alias: string): ResTarget {
    let at = this.#tokenAt(location);
    const wordAt = (index: number): string => this.#tokens[index]?.text.toLowerCase() ?? ',';
    const isInReplace = (): boolean => wordAt(at - 1) === '(' && wordAt(at - 2) === 'replace';
    while (!PRECEDES_TARGET.has(wordAt(at - 1)) && !isInReplace()) at--;
    const start = this.#marks![at]![0];
    const last = this.#tokensOf({ location: start }).at(-1);
    return { location: start, name: last && unquotedName(last.text) === alias ? alias : undefined };
  }

  /** What was thrown, with its line and column if it is a fault that has a place. */
  placed(thrown: unknown): unknown {
    if (!(thrown instanceof Unresolved) || thrown.code !== 'NOT_SUPPORTED') return thrown;
    const { location, reason, detail } = thrown;
    const found = location === undefined ? undefined : this.#tokens[this.#tokenAt(location)]?.start;
    const offset = thrown instanceof UnresolvedAt ? thrown.offset : found;
    if (offset === undefined) return thrown;
    const lines = this.sql.slice(0, offset).split('\n');
    const place = `line ${lines.length}, column ${lines.at(-1)!.length + 1}`;
    return new Unresolved(`${reason}, at ${place}`, 'NOT_SUPPORTED', detail);
  }

  #tokensOf({ location = 0, name }: ResTarget): Token[] {
    const own: Token[] = [];
    const wordAt = (index: number): string | undefined => own.at(index)?.text.toLowerCase();
    for (let at = this.#tokenAt(location), depth = 0; at < this.#tokens.length; at++) {
      const token = this.#tokens[at]!;
      const word = token.text.toLowerCase();
      depth += OPENS.has(word) ? 1 : CLOSES.has(word) ? -1 : 0;
      const ends = ENDS_TARGET.has(word) && own.length > 0 && !CONTINUES_TARGET.has(wordAt(-1)!);
      if (depth < 0 || (depth === 0 && ends)) break;
      own.push(token);
    }
    return name === undefined ? own : own.slice(0, wordAt(-2) === 'as' ? -2 : -1);
  }

  #tokenAt(location: number): number {
    this.#marks ??= this.#findMarks();
    const marks = this.#marks;
    let [low, high] = [0, marks.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (marks[middle]![0] <= location) low = middle;
      else high = middle;
    }
    return marks[low]?.[1] ?? 0;
  }

  #findMarks(): [number, number][] {
    const indexes = new Map(this.#tokens.map(({ start }, index) => [start, index]));
    const places =
      this.dialect === 'postgres' || this.dialect === 'duckdb'
        ? this.#tokens.map(({ start }) => [start, start] as const)
        : Array.from(
            this.parsed.matchAll(/\/\*(\d+)\*\//g),
            (mark) => [mark.index, Number(mark[1])] as const,
          );
    let [bytes, counted] = [0, 0];
    return places.map(([inParsed, inQuery]) => {
      bytes += Buffer.byteLength(this.parsed.slice(counted, inParsed));
      counted = inParsed;
      return [bytes, indexes.get(inQuery)!];
    });
  }
}
