// What a query may read. The engine is locked down besides; this names the fault, and before a run.
import { didYouMean, FaucetError, quoted } from '@faucet/core';
import { fold, RECORDS } from './names.ts';
import { functionOf, type Node, partsOf, placeOf } from './syntax.ts';

/** What each table name in a query stands for: the records, a relation, or the query of a WITH. */
export type Tables = ReadonlyMap<Node, 'records' | 'relation' | Node>;

const ROW_MAKERS = ['unnest', 'range', 'generate_series', 'json_each', 'json_tree'];
const OF_THE_ENGINE =
  /^(current_(setting|query)|get(env|variable|_block_size)|pg_(?!typeof)\w+|format_type|write_log|sleep_ms|json_serialize_plan|(next|curr)val|setseed|stats)$/;
const ONLY_ITS_TABLES = 'A query reads only its tables. Add other data under relations.';

/** Throws a fault of the config for anything else that the query reaches for. */
export function resolveTables(root: Node, text: string, relations: readonly string[]): Tables {
  const tables = new Map<Node, 'records' | 'relation' | Node>();
  const refuse = (node: Node, problem: string, hint = ONLY_ITS_TABLES): never => {
    throw new FaucetError('CONFIG_INVALID', `${problem}${placeOf(text, node.query_location)}`, { hint });
  };

  function resolve(table: Node, ctes: ReadonlyMap<string, Node>): 'records' | 'relation' | Node {
    const written = [table.catalog_name, table.schema_name, table.table_name].filter(Boolean).join('.');
    const name = written === table.table_name ? fold(written) : '';
    if (ctes.has(name)) return ctes.get(name)!;
    if (RECORDS.includes(name)) return 'records';
    if (relations.map(fold).includes(name)) return 'relation';
    const slip = didYouMean(written, [RECORDS[0]!, ...relations, ...ctes.keys()]);
    const hint = slip ?? 'The records are the table "records". Add other data under relations.';
    return refuse(table, `there is no table ${quoted(written)}`, hint);
  }

  function visit(node: Node, outer: ReadonlyMap<string, Node>): void {
    let ctes = outer;
    const defined = new Set<Node>();
    for (const { key, value } of node.cte_map?.map ?? []) {
      visit(value.query.node, ctes);
      defined.add(value.query.node);
      ctes = new Map(ctes).set(fold(key), value.query.node);
    }
    if (node.type === 'BASE_TABLE') tables.set(node, resolve(node, ctes));
    if (node.type === 'SHOW_REF') refuse(node, 'must be one SELECT statement');
    if (node.class === 'PARAMETER')
      refuse(node, 'a query takes no parameters', 'Write the value in the query, or use a ${...} token.');
    if (node.type === 'TABLE_FUNCTION' && !ROW_MAKERS.includes(functionOf(node.function!)))
      refuse(node, `a query may not call ${functionOf(node.function!)}`);
    if (OF_THE_ENGINE.test(functionOf(node))) refuse(node, `a query may not call ${functionOf(node)}`);
    for (const part of partsOf(node)) {
      const isRecursion = node.type === 'RECURSIVE_CTE_NODE' && part === node.right;
      if (!defined.has(part)) visit(part, isRecursion ? new Map(ctes).set(fold(node.cte_name!), node) : ctes);
    }
  }

  visit(root, new Map());
  return tables;
}
