import type { CatalogFunction, CatalogRelation, CatalogType, SqlCatalog, SqlName } from '@faucet/core';
import type { A_Expr, FuncCall, RangeVar, SelectStmt, TypeName } from 'libpg-query';
import { parseSelect } from '../parser.ts';
import { checkSize, Unresolved } from '../unresolved.ts';
import { nameOfNodes, nameOfRange } from './nodes.ts';

/** The catalog's answers for every name in one query. */
export interface Lookups {
  /** The same object however the relation is spelled. */
  relation(name: SqlName): CatalogRelation | undefined;
  overloads(name: SqlName): readonly CatalogFunction[] | undefined;
  body(overload: CatalogFunction): SelectStmt | undefined;
  type(name: SqlName): CatalogType | undefined;
}

export const keyOf = ({ database, schema, name }: SqlName): string =>
  JSON.stringify([database, schema, name]);

type Names = Record<'relations' | 'functions' | 'types', SqlName[]>;

function namesIn(statements: readonly SelectStmt[]): Names {
  const names: Names = { relations: [], functions: [], types: [] };
  const pending: object[] = [...statements];
  for (const node of pending) {
    for (const [key, child] of Object.entries(node)) {
      if (typeof child !== 'object' || child === null) continue;
      if (key === 'RangeVar') names.relations.push(nameOfRange(child as RangeVar));
      if (key === 'FuncCall') names.functions.push(nameOfNodes((child as FuncCall).funcname));
      if (key === 'A_Expr') names.functions.push(nameOfNodes((child as A_Expr).name));
      if (key === 'typeName') names.types.push(nameOfNodes((child as TypeName).names));
      pending.push(child);
    }
  }
  return names;
}

/** Asks a catalog about each name once. */
export class Answers<Answer> {
  readonly #byKey = new Map<string, Answer>();

  constructor(private readonly ask: (names: readonly SqlName[]) => Promise<Answer[]>) {}

  /** Gives the answers that are new. */
  async learn(names: readonly SqlName[]): Promise<Answer[]> {
    const wanted = [...new Map(names.map((name) => [keyOf(name), name]))].filter(
      ([key]) => !this.#byKey.has(key),
    );
    const answers = wanted.length === 0 ? [] : await this.ask(wanted.map(([, name]) => name));
    for (const [index, [key]] of wanted.entries()) this.#byKey.set(key, answers[index]!);
    return answers;
  }

  get(name: SqlName): Answer | undefined {
    return this.#byKey.get(keyOf(name));
  }
}

/** How many functions deep a body is followed. */
const MOST_DEPTH = 8;

async function parseBody(sql: string): Promise<SelectStmt | undefined> {
  try {
    checkSize(sql);
    return await parseSelect(sql);
  } catch (thrown) {
    if (thrown instanceof Unresolved) return undefined;
    throw thrown;
  }
}

/** Looks up the names in a query, then those in the bodies of its functions, and so on. */
export async function lookUpNames(statement: SelectStmt, catalog: SqlCatalog): Promise<Lookups> {
  const relations = new Answers((names) => catalog.relations(names));
  const functions = new Answers((names) => catalog.functions(names));
  const types = new Answers((names) => catalog.types(names));
  const bodies = new Map<CatalogFunction, SelectStmt | undefined>();
  let statements = [statement];
  for (let depth = 0; statements.length > 0; depth++) {
    const names = namesIn(statements);
    await relations.learn(names.relations);
    const overloads = (await functions.learn(names.functions)).flat();
    await types.learn(names.types);
    const followed = overloads.filter(({ body }) => body !== undefined && depth < MOST_DEPTH);
    for (const overload of followed) bodies.set(overload, await parseBody(overload.body!));
    statements = followed.flatMap((overload) => bodies.get(overload) ?? []);
  }
  const distinct = new Map<string, CatalogRelation>();
  return {
    relation(name) {
      const found = relations.get(name);
      if (found !== undefined && !distinct.has(keyOf(found))) distinct.set(keyOf(found), found);
      return found && distinct.get(keyOf(found));
    },
    overloads: (name) => functions.get(name),
    body: (overload) => bodies.get(overload),
    type: (name) => types.get(name),
  };
}
