import type { SqlDialect } from './query-lineage.ts';

export type TokenKind = 'space' | 'comment' | 'literal' | 'parameter' | 'quoted' | 'word' | 'symbol';

export interface Token {
  readonly kind: TokenKind;
  readonly text: string;
  /** Where it begins in the SQL. */
  readonly start: number;
}

type Rule = readonly [TokenKind, RegExp];

// In every dialect, whatever is opened and never closed runs to the end, so that no part of it is shown.
const POSTGRES: readonly Rule[] = [
  ['space', /[ \t\n\r\f\v]+/y],
  ['comment', /--[^\n\r]*/y],
  // A string goes on after a line break, and an escape string's later parts take escapes too.
  ['literal', /e'(?:[^'\\]+|\\.?|''|'[ \t\f]*(?:--[^\n\r]*)?[\n\r](?:\s|--[^\n\r]*[\n\r])*')*'?/isy],
  ['literal', /(?:[bxn]|u&)?'(?:[^']+|'')*'?/iy],
  ['literal', /(\$(?:[A-Za-z_\x80-\uffff][\w\x80-\uffff]*)?\$).*?(?:\1|$)/sy],
  ['literal', /0[xob][\da-f_]+|(?:\d[\d_]*(?:\.[\d_]*)?|\.\d[\d_]*)(?:e[+-]?\d[\d_]*)?/iy],
  ['parameter', /\$\d+/y],
  ['quoted', /(?:u&)?"[^"]*(?:""[^"]*)*"/iy],
  ['literal', /".*/sy],
  ['word', /[A-Za-z_\x80-\uffff][\w$\x80-\uffff]*/y],
  ['symbol', /./sy],
];

const BIGQUERY: readonly Rule[] = [
  ['space', /\s+/y],
  ['comment', /(?:--|#)[^\n\r]*|\/\*.*?(?:\*\/|$)/sy],
  // Even in a raw string, a quote after a backslash does not end it.
  ['literal', /(?:rb?|br?)?('''|"""|'|")(?:[^\\'"]+|\\.?|(?!\1)['"])*\1?/isy],
  ['literal', /0x[\da-f]+|(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?/iy],
  ['parameter', /@@?\w+|\?/y],
  ['quoted', /`[^`\\]*(?:\\.[^`\\]*)*`/sy],
  ['literal', /`.*/sy],
  ['word', /[A-Za-z_\x80-\uffff][\w\x80-\uffff]*/y],
  ['symbol', /<[=><]|>[=>]|!=|\|[|>]|[=-]>|./sy],
];

const MYSQL: readonly Rule[] = [
  ['space', /\s+/y],
  ['comment', /(?:--(?!\S)|#)[^\n]*|\/\*.*?(?:\*\/|$)/sy],
  ['literal', /(?:[bxn]|_\w+)?(['"])(?:[^\\'"]+|\\.?|\1\1|(?!\1)['"])*\1?/isy],
  ['literal', /(?:0x[\da-f]+|0b[01]+|(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)(?![\w$])/iy],
  ['parameter', /@@?[\w.]+|\?/y],
  ['quoted', /`[^`]*(?:``[^`]*)*`/y],
  ['literal', /`.*/sy],
  ['word', /[\w$\x80-\uffff]+/y],
  ['symbol', /<=>|<[=><]|>[=>]|!=|\|\||&&|->>?|./sy],
];

const SQLITE: readonly Rule[] = [
  ['space', /\s+/y],
  ['comment', /--[^\n]*|\/\*.*?(?:\*\/|$)/sy],
  ['literal', /x?'(?:[^']+|'')*'?|0x[\da-f]+|(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?/iy],
  ['parameter', /\?\d*|[:@$]\w+/y],
  ['quoted', /"[^"]*(?:""[^"]*)*"|`[^`]*(?:``[^`]*)*`|\[[^\]]*\]/y],
  ['literal', /["`[].*/sy],
  ['word', /[A-Za-z_\x80-\uffff][\w$\x80-\uffff]*/y],
  ['symbol', /<[=><]|>[=>]|[!=]=|\|\||->>?|./sy],
];

const RULES: Record<SqlDialect, readonly Rule[]> = {
  postgres: POSTGRES,
  bigquery: BIGQUERY,
  mysql: MYSQL,
  sqlite: SQLITE,
  duckdb: [['parameter', /\?\d*/y], ...POSTGRES],
};

function nestedCommentAt(sql: string, start: number): Token {
  const marks = /\/\*|\*\/|$/g;
  marks.lastIndex = start;
  let depth = 0;
  let mark: string;
  do {
    mark = marks.exec(sql)![0];
    depth += mark === '/*' ? 1 : -1;
  } while (depth > 0 && mark !== '');
  return { kind: 'comment', text: sql.slice(start, marks.lastIndex), start };
}

function tokenAt(sql: string, start: number, dialect: SqlDialect): Token {
  if ((dialect === 'postgres' || dialect === 'duckdb') && sql.startsWith('/*', start))
    return nestedCommentAt(sql, start);
  const [kind, pattern] = RULES[dialect].find(([, each]) => {
    each.lastIndex = start;
    return each.test(sql);
  })!;
  return { kind, text: sql.slice(start, pattern.lastIndex), start };
}

/** Splits any text, valid SQL or not, into tokens that join back into it. */
export function tokenize(sql: string, dialect: SqlDialect): Token[] {
  const tokens: Token[] = [];
  for (let start = 0; start < sql.length; start += tokens.at(-1)!.text.length) {
    tokens.push(tokenAt(sql, start, dialect));
  }
  return tokens;
}

export function isSignificant(token: Token): boolean {
  return token.kind !== 'space' && token.kind !== 'comment';
}

export function unquotedName(text: string): string {
  const quote = /^["'`[]/.exec(text)?.[0];
  return quote === undefined ? text : text.slice(1, -1).replaceAll(quote + quote, quote);
}

export function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}
