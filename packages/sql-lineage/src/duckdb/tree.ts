// The parts of DuckDB's parse tree that tracing reads, as `json_serialize_sql` gives them.

type Maybe<Node> = Node | null | undefined;

export interface Order {
  readonly expression: Expression;
}

interface QualifiedName {
  readonly table?: string;
  readonly column: string;
}

/** One type for every class: each has only its own members. */
export interface Expression {
  readonly class: string;
  readonly type: string;
  readonly alias: string;
  /** In bytes. Absent for what the parser made up. */
  readonly query_location?: number;
  readonly column_names?: readonly string[];
  readonly value?: { readonly value?: unknown };
  readonly index?: number;
  readonly function_name?: string;
  readonly schema?: string;
  readonly catalog?: string;
  readonly is_operator?: boolean;
  readonly children?: readonly Expression[];
  readonly child?: Maybe<Expression>;
  readonly left?: Expression;
  readonly right?: Expression;
  readonly input?: Expression;
  readonly lower?: Expression;
  readonly upper?: Expression;
  readonly lhs?: Expression;
  readonly expr?: Maybe<Expression>;
  readonly cast_type?: unknown;
  readonly case_checks?: readonly { readonly when_expr: Expression; readonly then_expr: Expression }[];
  readonly else_expr?: Expression;
  readonly subquery_type?: string;
  readonly subquery?: Statement;
  readonly filter?: Maybe<Expression>;
  readonly order_bys?: { readonly orders: readonly Order[] };
  // Of a window function
  readonly partitions?: readonly Expression[];
  readonly orders?: readonly Order[];
  readonly arg_orders?: readonly Order[];
  readonly filter_expr?: Maybe<Expression>;
  readonly start_expr?: Maybe<Expression>;
  readonly end_expr?: Maybe<Expression>;
  readonly offset_expr?: Maybe<Expression>;
  readonly default_expr?: Maybe<Expression>;
  // Of a star
  readonly columns?: boolean;
  readonly relation_name?: string;
  readonly exclude_list?: readonly string[];
  readonly qualified_exclude_list?: readonly QualifiedName[];
  readonly replace_list?: readonly { readonly key: string; readonly value: Expression }[];
  readonly rename_list?: readonly { readonly key: QualifiedName; readonly value: string }[];
}

export interface TableReference {
  readonly type: string;
  readonly alias: string;
  readonly column_name_alias?: readonly string[];
  readonly catalog_name?: string;
  readonly schema_name?: string;
  readonly table_name?: string;
  readonly subquery?: Statement;
  readonly function?: Expression;
  readonly with_ordinality?: string;
  readonly values?: readonly (readonly Expression[])[];
  readonly left?: TableReference;
  readonly right?: TableReference;
  readonly condition?: Maybe<Expression>;
  readonly join_type?: string;
  readonly ref_type?: string;
  readonly using_columns?: readonly string[];
}

export interface Modifier {
  readonly type: string;
  readonly orders?: readonly Order[];
  readonly distinct_on_targets?: readonly Expression[];
  readonly limit?: Maybe<Expression>;
  readonly offset?: Maybe<Expression>;
}

export interface Cte {
  readonly aliases: readonly string[];
  readonly query: Statement;
}

export interface Query {
  readonly type: string;
  readonly modifiers: readonly Modifier[];
  readonly cte_map: { readonly map: readonly { readonly key: string; readonly value: Cte }[] };
  readonly select_list?: readonly Expression[];
  readonly from_table?: TableReference;
  readonly where_clause?: Maybe<Expression>;
  readonly group_expressions?: readonly Expression[];
  readonly aggregate_handling?: string;
  readonly having?: Maybe<Expression>;
  readonly qualify?: Maybe<Expression>;
  readonly setop_type?: string;
  readonly setop_all?: boolean;
  readonly left?: Query;
  readonly right?: Query;
  // Of a recursive CTE
  readonly cte_name?: string;
  readonly union_all?: boolean;
  readonly aliases?: readonly string[];
  readonly key_targets?: readonly Expression[];
}

export interface Statement {
  readonly node: Query;
}

/** Every node at or below this one, but for those below a node that `descends` refuses. */
export function nodesIn(
  root: object,
  descends: (node: Partial<Expression>) => boolean = () => true,
): object[] {
  const nodes = [root];
  for (const node of nodes)
    if (descends(node))
      for (const child of Object.values(node))
        if (typeof child === 'object' && child !== null) nodes.push(child);
  return nodes;
}

/** DuckDB ignores the case of ASCII letters in names, quoted or not. */
export const fold = (name: string): string => name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
