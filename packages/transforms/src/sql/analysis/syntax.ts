// DuckDB's own syntax tree of a query, as `json_serialize_sql` gives it.
import { FaucetError } from '@faucet/core';
import type { Connection } from '@faucet/duckdb/connection.ts';
import { fold } from './names.ts';

/** A query, a table or an expression, with the members that faucet reads. Each has only some of them. */
export interface Node {
  readonly type?: string;
  /** Set on an expression. */
  readonly class?: string;
  alias?: string;
  /** In bytes. */
  readonly query_location?: number | object;

  readonly cte_map?: { readonly map: { key: string; value: { aliases: string[]; query: { node: Node } } }[] };
  readonly cte_name?: string;
  readonly select_list?: Node[];
  readonly from_table?: Node;
  readonly where_clause?: Node | null;
  readonly group_expressions?: Node[];
  readonly group_sets?: unknown[];
  readonly aggregate_handling?: string;
  readonly having?: Node | null;
  readonly qualify?: Node | null;
  readonly sample?: object | null;
  readonly modifiers?: Node[];
  readonly distinct_on_targets?: Node[];
  readonly orders?: Node[];
  readonly order_bys?: Node;
  readonly arg_orders?: Node[];
  readonly expression?: Node;

  readonly table_name?: string;
  readonly schema_name?: string;
  readonly catalog_name?: string;
  readonly column_name_alias?: string[];
  readonly subquery?: { readonly node: Node };
  readonly function?: Node;
  readonly left?: Node;
  readonly right?: Node;
  readonly join_type?: string;
  readonly ref_type?: string;
  readonly using_columns?: string[];
  readonly aggregates?: Node[];

  readonly column_names?: string[];
  readonly function_name?: string;
  readonly schema?: string;
  readonly catalog?: string;
  children?: Node[];
  readonly child?: Node;
  readonly lhs?: Node;
  readonly expr?: Node;
  readonly input?: Node;
  readonly lower?: Node;
  readonly upper?: Node;
  readonly case_checks?: { readonly when_expr: Node; readonly then_expr: Node }[];
  readonly else_expr?: Node;
  readonly subquery_type?: string;
  readonly cast_type?: SqlType;
  readonly value?: { readonly type?: SqlType; readonly value?: unknown };
  readonly relation_name?: string;
  readonly columns?: boolean;
  readonly exclude_list?: string[];
  readonly qualified_exclude_list?: { readonly column: string }[];
  readonly replace_list?: { readonly key: string; readonly value: Node }[];
  readonly rename_list?: { readonly key: { table: string; column: string }; readonly value: string }[];
}

export interface SqlType {
  readonly id: string;
  readonly type_info?: { readonly width?: number; readonly scale?: number; readonly alias?: string } | null;
}

/** What DuckDB's `json_serialize_*` functions give in place of a result. */
export interface Refusal {
  readonly error: boolean;
  readonly error_type: string;
  readonly error_message: string;
  readonly position?: string;
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Throws a fault of the config. A number that a double could change is kept as its digits. */
export async function parse(connection: Connection, text: string): Promise<Node> {
  const json = await textOfCall(connection, 'json_serialize_sql($1::varchar)', text);
  const parsed: Refusal & { statements: { node: Node }[] } = JSON.parse(
    json.replace(STRING_OR_NUMBER, (token) => (/^("|-?\d{1,15}$)/.test(token) ? token : `{"#":"${token}"}`)),
  );
  if (parsed.error && parsed.error_type === 'parser') {
    const before = [...text].slice(0, Number(parsed.position)).join('');
    const place = placeOf(text, parsed.position === undefined ? undefined : Buffer.byteLength(before));
    throw new FaucetError('CONFIG_INVALID', `${parsed.error_message.split('\n', 1)[0]}${place}`);
  }
  if (parsed.error || parsed.statements.length !== 1)
    throw new FaucetError('CONFIG_INVALID', 'must be one SELECT statement', {
      hint: /\bpivot\b/i.test(text) ? 'List the values of a PIVOT with IN.' : undefined,
    });
  return parsed.statements[0]!.node;
}

/** The tree as SQL again. */
export function print(connection: Connection, root: Node): Promise<string> {
  const doubles = new Set([...nodesIn(root)].filter(({ value }) => value?.type?.id === 'DOUBLE'));
  // DuckDB prints 1e3 as 1000.0, which it then reads as a decimal.
  const json = JSON.stringify({ error: false, statements: [{ node: root }] }, (_, node: Node) =>
    doubles.has(node) ? { ...castTo({ id: 'DOUBLE' }, { ...node, alias: '' }), alias: node.alias } : node,
  );
  return textOfCall(connection, 'json_deserialize_sql($1::json)', json.replace(/\{"#":"([^"]+)"\}/g, '$1'));
}

export async function textOfCall(connection: Connection, call: string, argument: string): Promise<string> {
  const [row] = await connection.all<{ text: string }>(`select ${call}::varchar as text`, [argument]);
  return row!.text;
}

export function castTo(type: SqlType, child: Node): Node {
  return { class: 'CAST', type: 'OPERATOR_CAST', child, cast_type: type };
}

/** The nearest nodes inside this one. */
export function partsOf(node: object): Node[] {
  return Object.entries(node).flatMap(([key, part]) => {
    if (typeof part !== 'object' || part === null || key === 'cast_type') return [];
    if (key === 'value' && (node as Node).class?.endsWith('CONSTANT')) return [];
    return typeof part.type === 'string' ? [part] : partsOf(part);
  });
}

/** The node and all inside it, but for what is inside those that `isOpaque` picks. */
export function* nodesIn(node: Node, isOpaque?: (node: Node) => boolean): Generator<Node> {
  yield node;
  for (const part of partsOf(node)) yield* isOpaque?.(part) ? [part] : nodesIn(part, isOpaque);
}

/** The sides of a comparison, a BETWEEN or an IN with a list. Empty for any other node. */
export function comparedBy(node: Node): Node[] {
  if (node.class !== 'COMPARISON' && node.class !== 'BETWEEN' && !node.type?.endsWith('_IN')) return [];
  return (
    node.children ?? [node.left, node.right, node.input, node.lower, node.upper].flatMap((side) => side ?? [])
  );
}

/** The tables of a FROM clause, through its joins. */
export function tablesIn(from: Node): Node[] {
  return from.type === 'JOIN' ? [...tablesIn(from.left!), ...tablesIn(from.right!)] : [from];
}

/** Folded. */
export function aliasOf(table: Node): string {
  return fold(table.alias || table.table_name || '');
}

/** Folded, and empty for a node that is no call. */
export function functionOf(node: Node): string {
  return fold(node.function_name ?? '');
}

/** Words that end a message, for an offset in bytes. */
export function placeOf(text: string, offset: unknown): string {
  if (typeof offset !== 'number' || Number.isNaN(offset)) return '';
  const lines = Buffer.from(text).subarray(0, offset).toString().split('\n');
  return ` (line ${lines.length}, column ${[...lines.at(-1)!].length + 1} of the query)`;
}
