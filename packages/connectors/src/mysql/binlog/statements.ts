// What a statement in the log does to tables. Changes to rows are logged as rows, so most of these are DDL.
import { isAscii } from 'node:buffer';
import { Bytes } from './bytes.ts';
import type { Charsets } from './charsets.ts';
import { type BinlogEvent, EventType, inflated } from './events.ts';

export interface QualifiedName {
  readonly schema: string;
  readonly name: string;
}

export type Statement =
  | { readonly kind: 'begin' | 'commit' | 'rollback' | 'rollbackPart' | 'xaStart' | 'harmless' }
  | { readonly kind: 'xaEnd' | 'xaCommit' | 'xaRollback'; readonly xid: string }
  | { readonly kind: 'truncate'; readonly tables: readonly QualifiedName[] }
  /** `tables` are those whose rows or columns it may have changed. */
  | { readonly kind: 'ddl'; readonly tables: readonly QualifiedName[]; readonly losesRows?: boolean }
  | { readonly kind: 'dropSchema'; readonly schema: string }
  /** By a trigger, a view or a function, it may have changed any table. */
  | { readonly kind: 'write' };

interface Token {
  /** In lower case. A quoted name or a string is `?`, which is no keyword. */
  readonly word: string;
  readonly text: string;
}

/** What a comment holds that starts with `!` is run, so only its marks are skipped. */
const lexer = (string: string): RegExp =>
  new RegExp(
    String.raw`(\/\*M?!\d*|\*\/|\/\*.*?\*\/|(?:--\s|#)[^\n]*)|(\x60(?:\x60\x60|[^\x60])*\x60|"(?:""|[^"])*"|${string})|[\w$\x80-\uffff]+|\S`,
    'gs',
  );
const LEXERS = { plain: lexer("'[^']*'"), escaped: lexer(String.raw`'(?:\\.|[^'\\])*'`) };

function tokensOf(sql: string, hasEscapes: boolean): Token[] {
  const tokens: Token[] = [];
  for (const [text, comment, inQuotes] of sql.matchAll(hasEscapes ? LEXERS.escaped : LEXERS.plain)) {
    if (comment !== undefined) continue;
    if (inQuotes === undefined) tokens.push({ word: text.toLowerCase(), text });
    else tokens.push({ word: '?', text: text.slice(1, -1).replaceAll(text[0]!.repeat(2), text[0]!) });
  }
  return tokens;
}

const NAME = String.raw`\S+(?: \. \S+)?`;
const INDEX_CLAUSE = String.raw`(?:(?:add|drop|rename|alter) (?:index|key|unique|fulltext|spatial)|algorithm|lock|comment|auto_increment|(?:dis|en)able keys)\b[^,]*`;
/** These are matched against the words with a space after each. */
const ONLY_INDEXES = new RegExp(`^alter (?:online )?table ${NAME} ${INDEX_CLAUSE}(?:, ${INDEX_CLAUSE})*$`);
const TABLE_DDL =
  /^(?:alter (?:online |ignore )*|rename |drop |repair (?:\w+ )?|create or replace )tables? (?:if exists )?/;
const LOSES_ROWS =
  /^alter (online )?ignore |^repair | (drop|truncate|exchange|convert) partition | (discard|import) | convert table /;
const CONTROL: readonly [
  RegExp,
  'begin' | 'commit' | 'rollback' | 'rollbackPart' | 'xaStart' | 'harmless',
][] = [
  [/^begin $/, 'begin'],
  [/^commit /, 'commit'],
  [/^rollback to /, 'rollbackPart'],
  [/^rollback /, 'rollback'],
  [/^xa start /, 'xaStart'],
];
const XA = { end: 'xaEnd', commit: 'xaCommit', rollback: 'xaRollback' } as const;
const HARMLESS =
  /^(create|alter|drop|rename|grant|revoke|flush|analyze|optimize|savepoint|release|set|install|uninstall) |^$/;

/** `schema` is the session's default. */
export function statementOf(sql: string, schema: string, hasEscapes = true): Statement {
  let tokens = tokensOf(sql, hasEscapes);
  if (tokens[0]?.word === 'set' && tokens[1]?.word === 'statement')
    tokens = tokens.slice(tokens.findIndex(({ word }) => word === 'for') + 1);
  const words = tokens.map(({ word }) => `${word} `).join('');
  const nameAt = (index: number): QualifiedName =>
    tokens[index + 1]?.word === '.'
      ? { schema: tokens[index]!.text, name: tokens[index + 2]?.text ?? '' }
      : { schema, name: tokens[index]?.text ?? '' };
  /** The name that follows these words at the start. */
  const nameAfter = (start: RegExp): QualifiedName | undefined => {
    const [found] = start.exec(words) ?? [];
    return found === undefined ? undefined : nameAt(found.split(' ').length - 1);
  };

  const control = CONTROL.find(([pattern]) => pattern.test(words));
  if (control !== undefined) return { kind: control[1] };
  const [, step, xid] = /^XA (END|COMMIT|ROLLBACK) (\S+)/.exec(sql) ?? [];
  if (xid !== undefined) return { kind: XA[step!.toLowerCase() as keyof typeof XA], xid };
  const emptied = nameAfter(/^truncate (table )?/);
  if (emptied !== undefined) return { kind: 'truncate', tables: [emptied] };
  const dropped = nameAfter(/^(drop|create or replace) (database|schema) (if exists )?/);
  if (dropped !== undefined) return { kind: 'dropSchema', schema: dropped.name };
  if (
    /^create table |^(create (\w+ )*?|drop )index /.test(words) ||
    ONLY_INDEXES.test(outsideBrackets(words))
  )
    return { kind: 'ddl', tables: [] };
  const first = nameAfter(TABLE_DDL);
  if (first !== undefined) {
    const leadsToName = words.startsWith('alter') ? /^(table|rename( (to|as))?)$/ : /^(,|to)$/;
    const others = [...(words.startsWith('create') ? [] : tokens.keys())].filter((index) =>
      [1, 2].some((back) =>
        leadsToName.test(
          tokens
            .slice(Math.max(index - back, 0), index)
            .map(({ word }) => word)
            .join(' '),
        ),
      ),
    );
    return { kind: 'ddl', tables: [first, ...others.map(nameAt)], losesRows: LOSES_ROWS.test(words) };
  }
  // Amazon RDS keeps a heartbeat in the mysql schema, with statements.
  const written = nameAfter(/^((insert|replace) into|delete from) /);
  return { kind: HARMLESS.test(words) || written?.schema === 'mysql' ? 'harmless' : 'write' };
}

function outsideBrackets(words: string): string {
  const shorter = words.replace(/\( [^()]*\) /g, '');
  return shorter === words ? words : outsideBrackets(shorter);
}

const Status = { flags: 0, sqlMode: 1, autoIncrement: 3, charsets: 4, catalog: 6 } as const;
const NO_BACKSLASH_ESCAPES = 1 << 20;

/** The text is in the character set of the client that sent it. Throws Unreadable. */
export async function statementIn({ type, body }: BinlogEvent, charsets: Charsets): Promise<Statement> {
  const bytes = new Bytes(body, 11);
  const status = new Bytes(bytes.take(bytes.integer(2)));
  const schema = bytes.take(body[8]! + 1).toString('utf8', 0, body[8]);
  const sql = type === EventType.compressedQuery ? inflated(bytes.rest()) : bytes.rest();
  let [mode, collation] = [0, 0];
  // These come first, in this order.
  while (!status.isDone && collation === 0) {
    const code = status.integer(1);
    if (code === Status.sqlMode) mode = status.take(8).readInt32LE();
    else if (code === Status.charsets) collation = status.integer(2);
    else if (code === Status.catalog) status.take(status.integer(1));
    else if (code === Status.flags || code === Status.autoIncrement) status.take(4);
    else break;
  }
  const decode =
    isAscii(sql) || collation === 0
      ? undefined
      : await charsets.decoder(await charsets.ofCollation(collation));
  const text = decode?.(sql, 0, sql.length) ?? sql.toString('utf8');
  return statementOf(text, schema, (mode & NO_BACKSLASH_ESCAPES) === 0);
}
