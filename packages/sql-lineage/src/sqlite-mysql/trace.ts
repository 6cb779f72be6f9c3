import { createHash } from 'node:crypto';
import {
  type CatalogRelation,
  type QueryEdge,
  type QueryLineage,
  quoted,
  type SqlCatalog,
  type SqlName,
} from '@faucet/core';
import { type Token, tokenize, wordSet } from '@faucet/core/basics/sql-tokens.ts';
import type { ColumnRef } from 'libpg-query';
import { keyOf } from '../trace/lookups.ts';
import { stringsOf } from '../trace/nodes.ts';
import { traceQuery } from '../trace/query.ts';
import { QueryText } from '../trace/query-text.ts';
import { allColumns, columnIn, type Dialect, nearest, rangeIn, read, type Scope } from '../trace/scope.ts';
import { type Column, findColumn, noColumn, type Value, visible } from '../trace/values.ts';
import { fromClausesOf, type Meaning, type Path } from '../translation/from-clauses.ts';
import { identifierOf, spelled } from '../translation/keywords.ts';
import { piecesOf, RELATIONS_SCHEMA } from '../translation/pieces.ts';
import { catalogOf, implicitName, relationsNamed, tablesOnly, tokensOfQuery } from '../translation/steps.ts';
import { isPlainName, translate } from '../translation/translate.ts';
import { checkSize, Unresolved, UnresolvedAt, withinStack } from '../unresolved.ts';
import { builtInOverloads, isTableFunction } from './functions.ts';
import { rephrased } from './phrases.ts';
import { asGoogleSql } from './respell.ts';

type Found = readonly (CatalogRelation | undefined)[];

async function relationsOf(paths: readonly Path[], catalog: Pick<SqlCatalog, 'relations'>): Promise<Found> {
  const names = paths.map(({ parts, isCall }): SqlName | undefined =>
    isCall || parts.length > 2 ? undefined : { schema: parts.at(-2), name: parts.at(-1)! },
  );
  const found = await relationsNamed(names, catalog);
  return found.map((relation) => relation && found.find((same) => same && keyOf(same) === keyOf(relation)));
}

/** Throws where the translation would not mean what the query does. */
function checkIsCertain(tokens: readonly Token[], paths: readonly Path[], found: Found): void {
  const words = tokens.map(spelled);
  const hasBareStar = words.some(
    (word, at) => word === '*' && ['select', 'distinct', 'all', ','].includes(words[at - 1]!),
  );
  const using = tokens.find((_, at) => words[at] === 'using' && words[at + 1] === '(');
  if (hasBareStar && using) throw new UnresolvedAt('it takes * from a join with USING', using.start);
  const columns = new Set(
    found.flatMap((each) => each?.columns.map(({ name }) => `"${name.toLowerCase()}"`) ?? []),
  );
  const doubtful = tokens.find(({ kind, text }) => kind === 'literal' && columns.has(text.toLowerCase()));
  if (doubtful)
    throw new UnresolvedAt(
      "whether double quotes make a name depends on the server's sql_mode",
      doubtful.start,
    );
  const names = paths.map(({ parts }) => parts.join('.').toLowerCase());
  if (names.some((name, index) => found[names.indexOf(name)] !== found[index]))
    throw new Unresolved('two of its tables differ only in case');
}

/** Each name that a WITH may define, also with a list of columns. */
function mayBeCte(name: string, tokens: readonly Token[]): boolean {
  return tokens.some((token, at) => {
    const [before, after] = [spelled(tokens[at - 1]), spelled(tokens[at + 1])];
    const isListed =
      before === ',' &&
      spelled(tokens[at - 2]) === ')' &&
      (after === '(' || (after === 'as' && /^(\(|not|materialized)$/.test(spelled(tokens[at + 2]))));
    return (
      (before === 'with' || before === 'recursive' || isListed) && identifierOf(token) === name.toLowerCase()
    );
  });
}

const isSameEdge = (a: QueryEdge, b: QueryEdge): boolean =>
  a.relation === b.relation && a.column === b.column && a.subtype === b.subtype;

/**
 * The tables that a query of MySQL or SQLite reads and, if all of it is understood, the edges of its columns.
 * Throws a FaucetError when it would have nothing to report.
 */
export async function traceEngine(
  sql: string,
  catalog: Pick<SqlCatalog, 'relations'>,
  dialect: 'mysql' | 'sqlite',
): Promise<QueryLineage> {
  checkSize(sql);
  if (
    dialect === 'mysql' &&
    tokenize(sql, dialect).some(({ kind, text }) => kind === 'comment' && /^\/\*M?!/.test(text))
  )
    throw new Unresolved('it has a comment that the server runs');
  const tokens = asGoogleSql(tokensOfQuery(sql, dialect));
  const from = fromClausesOf(tokens);
  const { paths } = from;
  const found = await relationsOf(paths, catalog);
  const isTable = paths.map(
    ({ parts, isCall }) =>
      parts.length > 1 || !(isCall ? isTableFunction(parts[0]!) : mayBeCte(parts[0]!, tokens)),
  );
  const missing = paths.filter((_, index) => isTable[index] && found[index] === undefined);
  const gaps = missing.map(
    ({ parts }) => `${quoted(parts.join('.'))} is left out: the catalog does not describe it.`,
  );
  // A bare name is left for the tracer, which knows where a CTE hides a table.
  const meanings = new Map(
    paths.map((path, index): [Path, Meaning] => [
      path,
      path.parts.length > 1 ? { kind: 'relation', relation: found[index]! } : { kind: 'cte' },
    ]),
  );
  const known = catalogOf(
    ({ schema, name }) =>
      found[
        schema === RELATIONS_SCHEMA
          ? Number(name)
          : paths.findIndex(({ parts }) => parts.join('.').toLowerCase() === name)
      ],
    builtInOverloads,
  );
  const text = new QueryText(sql, dialect);
  try {
    if (missing[0])
      throw new UnresolvedAt(
        'it reads from something whose columns are not known',
        missing[0].tokens[0]!.start,
      );
    checkIsCertain(tokens, paths, found);
    text.parsed = withinStack(() => translate(rephrased(piecesOf(tokens, from, meanings, fold)), []));
    const lineage = await traceQuery(text, known, engineDialect(dialect, true));
    // Whether an alias hides a column in GROUP BY, HAVING and ORDER BY varies, so only what holds both ways is kept.
    const other = await traceQuery(text, known, engineDialect(dialect, false)).catch(() => lineage);
    return {
      ...lineage,
      dataset: lineage.dataset.filter((edge) => other.dataset.some((each) => isSameEdge(each, edge))),
    };
  } catch (thrown) {
    return tablesOnly(
      text.placed(thrown),
      found.filter((_, index) => isTable[index]),
      gaps,
    );
  }
}

/** A name is a column, with or without its table, and never a row or a field. */
function columnAt({ fields }: ColumnRef, scope: Scope): Value {
  const [name, table] = stringsOf(fields).reverse() as [string, string | undefined];
  const column = nearest(scope, (level) =>
    table === undefined
      ? columnIn(level, name)
      : findColumn([rangeIn(level, { name: table })?.columns ?? []], name),
  );
  return read(column ?? noColumn(name), scope);
}

function expand({ fields = [] }: ColumnRef, scope: Scope): Column[] | undefined {
  if (!('A_Star' in fields.at(-1)!)) return undefined;
  const name = stringsOf(fields.slice(0, -1)).at(-1);
  return name === undefined
    ? allColumns(scope)
    : visible((rangeIn(scope, { name }) ?? noColumn(name)).columns);
}

/** A view names a column after its expression, as in `count(*)`, which PostgreSQL's parser may not keep whole. */
function fold(name: string): string {
  const lower = name.toLowerCase();
  return isPlainName(lower) ? lower : createHash('sha1').update(lower).digest('hex');
}

function engineDialect(dialect: 'mysql' | 'sqlite', aliasesComeFirst: boolean): Dialect {
  return {
    fold,
    rowIds: dialect === 'sqlite' ? ['rowid', '_rowid_', 'oid'] : [],
    systemColumns: [],
    masks: wordSet('count md5 sha sha1 sha2'),
    aliasesComeFirst,
    valueOf: columnAt,
    expand,
    nameOf: implicitName,
  };
}
