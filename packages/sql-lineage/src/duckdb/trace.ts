import { type CatalogRelation, FaucetError, type QueryLineage, type SqlCatalog } from '@faucet/core';
import { keyOf } from '../trace/lookups.ts';
import { lineageOf, newLedger } from '../trace/query.ts';
import { QueryText } from '../trace/query-text.ts';
import { newNotes } from '../trace/scope.ts';
import { relationsNamed, tablesOnly } from '../translation/steps.ts';
import { checkSize, Unresolved, withinStack } from '../unresolved.ts';
import { nameOfTable } from './from.ts';
import type { FunctionFacts, Tracing } from './scope.ts';
import { traceQueryNode } from './select.ts';
import { type Expression, fold, nodesIn, type Query, type Statement, type TableReference } from './tree.ts';

type Ask = NonNullable<SqlCatalog['ask']>;

const NAMING = { fold, systemColumns: ['rowid'] };
const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** Stops a trace, which cannot wait, until DuckDB has said which columns a pattern picks. */
class Unpicked {
  constructor(
    readonly key: string,
    readonly selector: Expression,
    readonly names: readonly string[],
  ) {}
}

/**
 * Traces a query by DuckDB's own parse tree. What is not understood leaves only the tables, with the reason.
 * Throws a FaucetError when it would have nothing to report.
 */
export async function traceDuckdbQuery(
  sql: string,
  catalog: Pick<SqlCatalog, 'relations' | 'ask'>,
): Promise<QueryLineage> {
  checkSize(sql);
  const ask: Ask = (question) => catalog.ask!(question);
  const query = await parse(sql, ask);
  const nodes = nodesIn(query);
  const names = (nodes as TableReference[]).filter(({ type }) => type === 'BASE_TABLE').map(nameOfTable);
  const distinct = new Map<string, CatalogRelation>();
  const relations = (await relationsNamed(names, catalog)).map(
    (found) => found && (distinct.get(keyOf(found)) ?? distinct.set(keyOf(found), found).get(keyOf(found))),
  );
  const byName = new Map(names.map((name, at) => [keyOf(name), relations[at]]));
  const functions = await functionsIn(nodes as Expression[], ask);
  const text = new QueryText(sql, 'duckdb');
  const picks = new Map<string, readonly string[]>();
  const tracing: Tracing = {
    ...newLedger(NAMING),
    text,
    functions,
    relation: (name) => byName.get(keyOf(name)),
    pick(selector, among) {
      const key = JSON.stringify([selector, among]);
      if (!picks.has(key)) throw new Unpicked(key, selector, among);
      return picks.get(key)!;
    },
  };
  try {
    for (;;) {
      const notes = newNotes();
      try {
        return lineageOf(
          withinStack(() => traceQueryNode(query, { tracing, notes })),
          notes,
          text,
        );
      } catch (thrown) {
        if (!(thrown instanceof Unpicked)) throw thrown;
        picks.set(thrown.key, await picked(thrown, ask));
      }
    }
  } catch (thrown) {
    return tablesOnly(text.placed(thrown), relations, []);
  }
}

async function parse(sql: string, ask: Ask): Promise<Query> {
  const json = await ask(`select json_serialize_sql(${literal(sql)})::varchar`);
  // A node with no place has the largest 64-bit number for one.
  const reviver = (key: string, value: unknown): unknown =>
    key === 'query_location' && !Number.isSafeInteger(value) ? undefined : value;
  const tree: { error_type?: string; statements?: Statement[] } = withinStack(() =>
    JSON.parse(json, reviver),
  );
  // The parser's message quotes the query.
  if (tree.error_type === 'parser') throw new Unresolved('its syntax is not understood');
  if (tree.statements?.length !== 1) throw new Unresolved('it is not a single SELECT statement');
  return tree.statements[0]!.node;
}

/** A macro of the user's may call another, so if any has a subquery, each may read tables. */
async function functionsIn(nodes: readonly Expression[], ask: Ask): Promise<Map<string, FunctionFacts>> {
  const names = new Set(
    nodes.flatMap((node) =>
      node.class === 'FUNCTION' && !node.is_operator ? fold(node.function_name!) : [],
    ),
  );
  if (names.size === 0) return new Map();
  const json = await ask(`
    select coalesce(to_json(list(facts)), '[]')::varchar from (
      select lower(function_name) as name, bool_or(function_type = 'aggregate') as "isAggregate", bool_and(internal) as "isBuiltIn",
        not "isBuiltIn" and bool_or(bool_or(not internal and macro_definition ilike '%select%')) over () as "mayReadTables"
      from system.main.duckdb_functions() group by 1
    ) facts where name in (${Array.from(names, literal).join()})`);
  return new Map(
    (JSON.parse(json) as (FunctionFacts & { name: string })[]).map((facts) => [facts.name, facts]),
  );
}

/** DuckDB applies the selector to an empty table with these columns, since its patterns are not JavaScript's. */
async function picked({ selector, names }: Unpicked, ask: Ask): Promise<string[]> {
  const columns = names.map((name) => `null as "${name.replaceAll('"', '""')}"`);
  try {
    const node = {
      ...(await parse(`select 1 from (select ${columns.join()})`, ask)),
      select_list: [selector],
    };
    const sql = await ask(
      `select json_deserialize_sql(${literal(JSON.stringify({ error: false, statements: [{ node }] }))})`,
    );
    return JSON.parse(await ask(`select to_json(list(column_name))::varchar from (describe ${sql})`));
  } catch (thrown) {
    if (thrown instanceof FaucetError && (thrown.retryable || thrown.code === 'CANCELLED')) throw thrown;
    throw new Unresolved('it is unclear which columns a pattern picks');
  }
}
