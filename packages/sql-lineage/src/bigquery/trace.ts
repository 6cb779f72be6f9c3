import { type CatalogRelation, type QueryLineage, quoted, type SqlCatalog, type SqlName } from '@faucet/core';
import { traceQuery } from '../trace/query.ts';
import { QueryText } from '../trace/query-text.ts';
import { type FromClauses, fromClausesOf, type Meaning, type Path } from '../translation/from-clauses.ts';
import { piecesOf, RELATIONS_SCHEMA } from '../translation/pieces.ts';
import { catalogOf, relationsNamed, tablesOnly, tokensOfQuery } from '../translation/steps.ts';
import { type Exceptions, translate } from '../translation/translate.ts';
import { checkSize, Unresolved, withinStack } from '../unresolved.ts';
import { bigQueryDialect, builtInOverloads } from './dialect.ts';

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
  const text = new QueryText(sql, 'bigquery');
  try {
    if (gaps.size > 0) throw new Unresolved('it reads from something whose columns are not known');
    const exceptions: Exceptions = [];
    text.parsed = withinStack(() => translate(piecesOf(tokens, from, meanings), exceptions));
    const known = catalogOf(
      ({ schema, name }) => (schema === RELATIONS_SCHEMA ? relations[Number(name)] : undefined),
      builtInOverloads,
    );
    return await traceQuery(text, known, bigQueryDialect(exceptions));
  } catch (thrown) {
    return tablesOnly(text.placed(thrown), relations, gaps);
  }
}

function tableName({ parts, isCall }: Path, defaultProject: string): SqlName | undefined {
  // A domain-scoped project, such as example.com:shop, has dots of its own.
  const project = parts.slice(0, -2).join('.');
  const isMetadata = parts.some((part) => part.toLowerCase() === 'information_schema');
  if (isCall || isMetadata || parts.length < 2 || (parts.length > 3 && !project.includes(':')))
    return undefined;
  return { database: project || defaultProject, schema: parts.at(-2), name: parts.at(-1)! };
}

async function meaningsOf(
  { paths, aliases, cteNames }: FromClauses,
  catalog: Pick<SqlCatalog, 'relations'>,
  project: string,
): Promise<Map<Path, Meaning>> {
  const names = paths.map((path) => tableName(path, project));
  const relations = await relationsNamed(names, catalog);
  const columns = new Set(
    [...new Set(relations)].flatMap((each) => each?.columns.map((column) => column.name.toLowerCase()) ?? []),
  );

  function meaningOf({ parts, isCall, tokens }: Path, relation: CatalogRelation | undefined): Meaning {
    const written = quoted(parts.join('.'));
    const [head, next] = parts.map((part) => part.toLowerCase()) as [string, string | undefined];
    if (isCall)
      return { kind: 'unknown', gap: `The function ${written} may read tables that are not listed.` };
    if (next === undefined && cteNames.has(head)) return { kind: 'cte' };
    // In `from orders o, o.items`, the second item is an array within the first.
    const mayBeArray = next !== undefined && tokens.length > 1 && aliases.has(head);
    if (relation === undefined) {
      return mayBeArray && columns.has(next)
        ? { kind: 'array' }
        : { kind: 'unknown', gap: `${written} is left out: the catalog does not describe it.` };
    }
    return mayBeArray && columns.has(next)
      ? { kind: 'unknown', gap: `${written} is left out: it could be a table or an array column.` }
      : { kind: 'relation', relation };
  }

  return new Map(paths.map((path, index) => [path, meaningOf(path, relations[index])]));
}
