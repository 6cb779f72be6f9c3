import type { QueryLineage, SqlCatalog } from '@faucet/core';
import { traceQuery } from '../trace/query.ts';
import { fromClausesOf } from '../translation/from-clauses.ts';
import { piecesOf, RELATIONS_SCHEMA } from '../translation/pieces.ts';
import { catalogOf, tablesOnly, tokensOfQuery } from '../translation/steps.ts';
import { type Exceptions, translate } from '../translation/translate.ts';
import { checkSize, Unresolved, withinStack } from '../unresolved.ts';
import { bigQueryDialect } from './dialect.ts';
import { builtInOverloads } from './functions.ts';
import { meaningsOf } from './tables.ts';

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
    const known = catalogOf(
      ({ schema, name }) => (schema === RELATIONS_SCHEMA ? relations[Number(name)] : undefined),
      builtInOverloads,
    );
    return await traceQuery(translation, known, bigQueryDialect(exceptions));
  } catch (thrown) {
    return tablesOnly(thrown, relations, gaps);
  }
}
