import type { CatalogRelation, QueryLineage, SqlCatalog, SqlDialect } from '@faucet/core';
import { isSignificant, type Token, tokenize } from '../text/tokens.ts';
import { traceQuery } from '../trace/query.ts';
import { checkSize, Unresolved, withinStack } from '../unresolved.ts';
import { bigQueryDialect } from './dialect.ts';
import { fromClausesOf } from './from-clauses.ts';
import { builtInOverloads } from './functions.ts';
import { spelled } from './keywords.ts';
import { piecesOf, RELATIONS_SCHEMA } from './pieces.ts';
import { meaningsOf } from './tables.ts';
import { type Exceptions, translate } from './translate.ts';

export function tokensOfQuery(sql: string, dialect: SqlDialect): Token[] {
  const tokens = tokenize(sql, dialect).filter(isSignificant);
  const isQuery = ['select', 'with', 'from', '('].includes(spelled(tokens[0]));
  if (!isQuery || tokens.slice(0, -1).some((token) => spelled(token) === ';')) {
    throw new Unresolved('it is not a single SELECT statement');
  }
  return tokens;
}

/** The catalog as the translation sees it. */
function catalogOf(relations: readonly (CatalogRelation | undefined)[]): SqlCatalog {
  return {
    relations: async (names) =>
      names.map(({ schema, name }) => (schema === RELATIONS_SCHEMA ? relations[Number(name)] : undefined)),
    functions: async (names) => names.map(builtInOverloads),
    types: async (names) => names.map(() => undefined),
  };
}

/**
 * The tables that a GoogleSQL query reads and, if all of it is understood, the edges of its columns.
 * Throws a FaucetError when it would have nothing to report.
 */
export async function traceBigQuery(
  sql: string,
  catalog: Pick<SqlCatalog, 'relations'>,
  defaults: { readonly project: string },
): Promise<QueryLineage> {
  checkSize(sql);
  const tokens = tokensOfQuery(sql, 'bigquery');
  const from = fromClausesOf(tokens);
  const meanings = await meaningsOf(from, catalog, defaults.project);
  const relations = [...meanings.values()].map((each) =>
    each.kind === 'relation' ? each.relation : undefined,
  );
  const gaps = new Set([...meanings.values()].flatMap((each) => (each.kind === 'unknown' ? each.gap : [])));
  try {
    if (gaps.size > 0) throw new Unresolved('it reads from something whose columns are not known');
    const exceptions: Exceptions = [];
    const translation = withinStack(() => translate(piecesOf(tokens, from, meanings), exceptions));
    return await traceQuery(translation, catalogOf(relations), bigQueryDialect(exceptions));
  } catch (thrown) {
    return tablesOnly(thrown, relations, gaps);
  }
}

/** What is left to report of a query that could not be traced. With no relation, it throws on. */
export function tablesOnly(
  thrown: unknown,
  relations: readonly (CatalogRelation | undefined)[],
  gaps: Iterable<string>,
): QueryLineage {
  const found = [...new Set(relations)].filter((relation) => relation !== undefined);
  if (!(thrown instanceof Unresolved) || found.length === 0) throw thrown;
  const reasons = new Set([...gaps, `The query's columns have no edges: ${thrown.reason}.`]);
  return { relations: found, columns: undefined, dataset: [], gaps: [...reasons] };
}
