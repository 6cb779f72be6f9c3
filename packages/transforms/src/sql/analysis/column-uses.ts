// What a query does with each column. It goes by name alone, so a use of one column counts for its namesakes too.
import { wordSet } from '@faucet/core/basics/sql-tokens.ts';
import { fold } from './names.ts';
import type { Route } from './route.ts';
import { aliasOf, comparedBy, functionOf, type Node, nodesIn, tablesIn } from './syntax.ts';

/** `typed` is arithmetic, or any other use that makes no sense for text. `ordered` is a use that orders values. */
export type Use = 'typed' | 'ordered' | 'text';

const TYPED_FUNCTIONS =
  wordSet(`+ - * / // % ** ^ sum avg mean median product abs round ceil ceiling floor trunc sign
  sqrt ln log exp pow power stddev stddev_pop stddev_samp variance var_pop var_samp quantile quantile_cont
  quantile_disc year quarter month week day hour minute second dayofweek dayname monthname last_day epoch age`);
/** Their first argument is the name of a part, such as 'month'. */
const DATE_FUNCTIONS = wordSet('date_part datepart date_trunc datetrunc date_diff datediff');
const ORDERING_FUNCTIONS = wordSet('min max least greatest');
/** They give one of their arguments. */
const CHOOSING_FUNCTIONS = wordSet(
  'min max least greatest nullif any_value first last first_value last_value lag lead',
);
const NEUTRAL_FUNCTIONS = wordSet('count list array_agg struct_pack');
const NOT_TEXT = /^(\w*INT(EGER)?|DECIMAL|DOUBLE|FLOAT|DATE|TIMESTAMP.*)$/;
const ISO_DATE = /^\d{4}-\d\d-\d\d/;

const nameOf = ({ column_names }: Node): string | undefined => column_names && fold(column_names.at(-1)!);
const isNumbered = (node: Node): boolean => node.value?.type?.id === 'INTEGER';

/** The expressions of which this one gives one. */
function choicesOf(node: Node): Node[] | undefined {
  if (node.class === 'CASE') return [...node.case_checks!.map(({ then_expr }) => then_expr), node.else_expr!];
  if (node.type !== 'OPERATOR_COALESCE' && !CHOOSING_FUNCTIONS.has(functionOf(node))) return undefined;
  return node.children;
}

function leavesOf(node: Node): Node[] {
  return choicesOf(node)?.flatMap(leavesOf) ?? [node];
}

/** What an expression shows of the columns that are compared with it. */
function useBeside(node: Node): Use | undefined {
  const type = (node.value?.type ?? node.cast_type)?.id ?? '';
  if (NOT_TEXT.test(type) || TYPED_FUNCTIONS.has(functionOf(node))) return 'typed';
  if (/^(current_(date|timestamp)|now|today)$/.test(nameOf(node) ?? functionOf(node))) return 'typed';
  return type === 'VARCHAR' && !ISO_DATE.test(String(node.value?.value)) ? 'text' : undefined;
}

export class ColumnUses {
  /** Every name that may be a column's, folded, with its first spelling. */
  readonly mentioned = new Map<string, string>();
  /** The names that the query gives to expressions. */
  readonly aliases = new Set<string>();
  /** The columns of the result whose type no input can change. */
  readonly settled: ReadonlySet<string>;
  #hasStar = false;
  #computesAll = false;
  readonly #computed = new Set<string>();
  readonly #uses: Record<Use, Set<string>> = { typed: new Set(), ordered: new Set(), text: new Set() };
  /** Each alias, with a column whose values it may have. */
  readonly #links: [string, string][] = [];

  constructor(root: Node, route: Route | undefined) {
    const nodes = [...nodesIn(root)];
    const tableNames = new Set(
      nodes.flatMap(({ from_table }) => (from_table ? tablesIn(from_table).map(aliasOf) : [])),
    );
    const copies = copiesIn(nodes, route);
    for (const node of nodes) {
      this.#noteNames(node, copies.has(node), tableNames);
      this.#noteUses(node);
    }
    for (const names of [this.#computed, ...Object.values(this.#uses)])
      for (const name of names)
        for (const [alias, column] of this.#links) if (alias === name) names.add(column);
    const isSettled = (item: Node): boolean =>
      item.class === 'CAST' || /^count(_star)?$/.test(functionOf(item));
    this.settled = new Set(root.select_list?.filter(isSettled).map(({ alias }) => fold(alias!)));
  }

  /** Whether the result can depend on this column. */
  reads(name: string): boolean {
    return this.#hasStar || this.#computesAll || this.mentioned.has(fold(name));
  }

  /** Whether DuckDB needs its values. If not, the query at most selects it. */
  computes(name: string): boolean {
    return this.#computesAll || this.#computed.has(fold(name));
  }

  /** Undefined where the query takes it for text, or shows nothing. */
  useOf(name: string): Exclude<Use, 'text'> | undefined {
    const found = (['text', 'typed', 'ordered'] as const).find((use) => this.#uses[use].has(fold(name)));
    return found === 'text' ? undefined : found;
  }

  #noteNames(node: Node, isCopy: boolean, tableNames: ReadonlySet<string>): void {
    const path = node.column_names ?? [];
    const isPlain = path.length === 1 || (path.length === 2 && tableNames.has(fold(path[0]!)));
    // `name.upper()` calls a function on a column.
    const computed = [
      ...(isCopy && isPlain ? [] : path),
      ...(node.using_columns ?? []),
      node.schema,
      node.catalog,
    ];
    const listed = [
      ...(node.exclude_list ?? []),
      ...(node.qualified_exclude_list ?? []).map(({ column }) => column),
      ...(node.replace_list ?? []).map(({ key }) => key),
      ...(node.rename_list ?? []).map(({ key }) => key.column),
    ];
    for (const name of computed) if (name) this.#computed.add(fold(name));
    for (const name of [...path, ...computed, ...listed])
      if (name && !this.mentioned.has(fold(name))) this.mentioned.set(fold(name), name);
    if (node.class !== undefined && node.alias) this.#link(node.alias, node);
    for (const { key, value } of node.replace_list ?? []) this.#link(key, value);
    for (const { key, value } of node.rename_list ?? []) this.#link(value, { column_names: [key.column] });
    this.#hasStar ||= node.class === 'STAR';
    this.#computesAll ||=
      (node.class === 'STAR' && (node.columns || !isCopy)) ||
      (path.length === 1 && tableNames.has(fold(path[0]!))) ||
      node.class === 'POSITIONAL_REFERENCE' ||
      node.ref_type === 'NATURAL' ||
      node.type === 'PIVOT' ||
      Boolean(node.column_name_alias?.length && node.type !== 'TABLE_FUNCTION') ||
      Boolean(node.cte_map?.map.some(({ value }) => value.aliases.length > 0));
  }

  #link(alias: string, expression: Node): void {
    this.aliases.add(fold(alias));
    for (const name of leavesOf(expression).map(nameOf)) if (name) this.#links.push([fold(alias), name]);
  }

  #mark(use: Use, expressions: readonly Node[]): void {
    for (const name of expressions.flatMap(leavesOf).map(nameOf)) if (name) this.#uses[use].add(name);
  }

  #noteUses(node: Node): void {
    const name = functionOf(node);
    const { children = [] } = node;
    const peers = choicesOf(node) ?? comparedBy(node);
    for (const use of peers.flatMap(leavesOf).map(useBeside)) if (use) this.#mark(use, peers);
    if (ORDERING_FUNCTIONS.has(name) || /THAN|BETWEEN/.test(node.type!)) this.#mark('ordered', peers);
    else if (TYPED_FUNCTIONS.has(name)) this.#mark('typed', children);
    else if (DATE_FUNCTIONS.has(name)) this.#mark('typed', children.slice(1));
    else if (name === 'strftime') this.#mark('typed', children.slice(0, 1));
    else if (/^(arg_?(min|max)|(min|max)_by)$/.test(name)) this.#mark('ordered', children.slice(1));
    else if (node.class === 'CAST') this.#mark('text', [node.child!]);
    else if (name && peers.length === 0 && !NEUTRAL_FUNCTIONS.has(name)) this.#mark('text', children);
    const orders = [...(node.orders ?? []), ...(node.arg_orders ?? [])];
    this.#mark(
      'ordered',
      orders.map(({ expression }) => expression!),
    );
    const items = (node.select_list ?? node.left?.select_list ?? []) as readonly Node[];
    for (const order of ordersOf(node)) {
      const numbered = isNumbered(order) ? items.slice(Number(order.value!.value) - 1).slice(0, 1) : [];
      this.#mark('ordered', order.class === 'STAR' ? items : numbered);
    }
  }
}

function ordersOf({ modifiers = [] }: Node): Node[] {
  return modifiers.flatMap(({ orders = [] }) => orders.map(({ expression }) => expression!));
}

/** The entries of select lists whose values the query neither compares nor looks into. */
function copiesIn(nodes: readonly Node[], route: Route | undefined): Set<Node> {
  const compared = new Set<Node | undefined>(
    nodes.flatMap((node) => {
      if (node.class === 'SUBQUERY') return node.subquery_type === 'EXISTS' ? [] : [node.subquery!.node];
      return node.modifiers && !node.select_list
        ? [...nodesIn(node, (part) => part.select_list !== undefined)]
        : [];
    }),
  );
  const copies = nodes.flatMap((select) => {
    const { select_list: items, modifiers, group_expressions: groups } = select;
    if (items === undefined || compared.has(select)) return [];
    if (select.aggregate_handling !== 'STANDARD_HANDLING' || groups!.some(isNumbered)) return [];
    if (modifiers!.some(({ type }) => type === 'DISTINCT_MODIFIER') || ordersOf(select).some(isNumbered))
      return [];
    // A record's cells that DuckDB never gets cannot follow it through a lateral join.
    const isAside = route !== undefined && !route.stages.some((stage) => stage.select === select);
    return isAside ? items.filter((item) => item.class === 'STAR' && !item.relation_name) : items;
  });
  return new Set(copies);
}
