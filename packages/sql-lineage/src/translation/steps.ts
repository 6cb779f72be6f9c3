// BigQuery, MySQL and SQLite are traced by translating a query into PostgreSQL's syntax. These steps serve all three.

import type {
  CatalogFunction,
  CatalogRelation,
  QueryLineage,
  SqlCatalog,
  SqlDialect,
  SqlName,
} from '@faucet/core';
import { isSignificant, type Token, tokenize } from '@faucet/core/basics/sql-tokens.ts';
import type { Node } from 'libpg-query';
import { Answers } from '../trace/lookups.ts';
import { Unresolved } from '../unresolved.ts';
import { spelled } from './keywords.ts';

export function tokensOfQuery(sql: string, dialect: SqlDialect): Token[] {
  const tokens = tokenize(sql, dialect).filter(isSignificant);
  const isQuery = ['select', 'with', 'from', '('].includes(spelled(tokens[0]));
  if (!isQuery || tokens.slice(0, -1).some((token) => spelled(token) === ';')) {
    throw new Unresolved('it is not a single SELECT statement');
  }
  return tokens;
}

/** Undefined for a name that is itself undefined, or that the catalog lacks. */
export async function relationsNamed(
  names: readonly (SqlName | undefined)[],
  catalog: Pick<SqlCatalog, 'relations'>,
): Promise<(CatalogRelation | undefined)[]> {
  const answers = new Answers((wanted) => catalog.relations(wanted));
  await answers.learn(names.filter((name) => name !== undefined));
  return names.map((name) => name && answers.get(name));
}

const BUILT_IN = { type: 'scalar', returnsRows: false, builtIn: true, mayReadTables: false, minArguments: 0 };

/** How one of a dialect's own functions differs from the usual one. */
export type Overload = Partial<CatalogFunction> & { readonly aggregate: boolean };

/** The catalog as the translation sees it. */
export function catalogOf(
  relation: (name: SqlName) => CatalogRelation | undefined,
  overloads: (name: SqlName) => Overload[],
): SqlCatalog {
  return {
    relations: async (names) => names.map(relation),
    functions: async (names) =>
      names.map((name) => overloads(name).map((each) => ({ ...BUILT_IN, ...each }))),
    types: async (names) => names.map(() => undefined),
  };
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

/** Only a path gives its column a name. */
export function implicitName(node: Node): string {
  const parts =
    'ColumnRef' in node ? node.ColumnRef.fields : 'A_Indirection' in node && node.A_Indirection.indirection;
  const last = (parts || []).at(-1);
  return last !== undefined && 'String' in last ? last.String.sval! : '';
}
