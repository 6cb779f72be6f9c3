import {
  type CatalogRelation,
  type DatabaseContents,
  SAMPLED_CHARACTERS,
  type SqlCatalog,
  type SqlDialect,
} from '@faucet/core';
import { tokenize, unquotedName } from '@faucet/core/basics/sql-tokens.ts';
import { during } from '../write/dialect.ts';
import type { Database, Reference, Session } from './engine.ts';
import { quoteName, quoteTable } from './quoting.ts';

/** It knows relations only: the tracer has its own lists of these engines' functions. */
export function withCatalog<Result>(
  database: Database,
  signal: AbortSignal,
  use: (catalog: SqlCatalog) => Promise<Result>,
): Promise<Result> {
  const { connect, label, listing } = database;
  return during(connect('read', `cannot read the catalog of ${label}`, signal), (session) =>
    use({
      async relations(names) {
        const found = [];
        for (const name of names) {
          const relation = (await session.describe(name))?.relation;
          found.push(relation && (await withTriggers(relation, session, database)));
        }
        return found;
      },
      functions: async (names) => names.map(() => []),
      types: async (names) => names.map(() => undefined),
      contents: listing === undefined ? undefined : contentsOf(session, listing),
    }),
  );
}

/** Their bodies are not read, so each may touch any table. */
export async function withTriggers(
  relation: CatalogRelation,
  session: Session,
  { triggers }: Database,
): Promise<CatalogRelation> {
  const rows = await session.rows(triggers, [relation.schema, relation.name]);
  return rows.length === 0 ? relation : { ...relation, triggers: rows.map(() => ({})) };
}

function contentsOf(session: Session, listing: string): DatabaseContents {
  return {
    list: async () =>
      (await session.rows(listing)).map(([schema, name]) => ({
        database: String(schema),
        schema: String(schema),
        name: String(name),
      })),
    async sample(table, columns, rowCount) {
      const cells = columns.map((name) => `substr(${quoteName(name)}, 1, ${SAMPLED_CHARACTERS})`);
      const rows = await session.rows(`select ${cells} from ${quoteTable(table)} limit ${rowCount}`);
      return rows.map((row) => row.map((cell) => cell && String(cell)));
    },
  };
}

/** The columns that a generated column's expression names. */
export function columnsUsedBy(
  expression: string,
  columns: readonly { readonly name: string }[],
  dialect: SqlDialect,
): string[] {
  const names = tokenize(expression, dialect).filter(({ kind }) => kind === 'word' || kind === 'quoted');
  const used = new Set(names.map(({ text }) => unquotedName(text).toLowerCase()));
  return columns.map(({ name }) => name).filter((name) => used.has(name.toLowerCase()));
}

/** The second item of each pair, listed under the first. */
export function listsBy<Item>(pairs: readonly (readonly [unknown, Item])[]): Item[][] {
  const lists = new Map<unknown, Item[]>();
  for (const [group, item] of pairs) lists.set(group, [...(lists.get(group) ?? []), item]);
  return [...lists.values()];
}

/** From a row for each column of a foreign key: its id, then the child's and the parent's schema, table and column. */
export function referencesOf(rows: readonly (readonly unknown[])[]): Reference[] {
  return listsBy(rows.map(([id, ...names]) => [id, names as string[]])).map((parts) => ({
    child: { schema: parts[0]![0], name: parts[0]![1]! },
    parent: { schema: parts[0]![3], name: parts[0]![4]! },
    pairs: parts.map((part) => [part[2]!, part[5]!]),
  }));
}
