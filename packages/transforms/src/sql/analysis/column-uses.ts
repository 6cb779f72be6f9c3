// What a query does with each column. It goes by name alone, so a use of one column counts for its namesakes too.
import {
  choicesOf,
  copiesIn,
  DATE_FUNCTIONS,
  isNumbered,
  itemAt,
  leavesOf,
  NEUTRAL_FUNCTIONS,
  nameOf,
  ORDERING_FUNCTIONS,
  ordersOf,
  TYPED_FUNCTIONS,
  useBeside,
} from './expressions.ts';
import { type JsonRead, jsonReadsOf } from './json-reads.ts';
import { fold } from './names.ts';
import type { Route } from './route.ts';
import { aliasOf, comparedBy, functionOf, type Node, nodesIn, tablesIn } from './syntax.ts';

/**
 * `typed` is arithmetic, or any other use that makes no sense for text. `ordered` is any use that orders values, and
 * `compared` one with `<` or its like. `key` tells values apart, as GROUP BY does.
 */
export type Use = 'typed' | 'ordered' | 'compared' | 'text' | 'key';

export class ColumnUses {
  /** Every name that may be a column's, folded, with its first spelling. */
  readonly mentioned = new Map<string, string>();
  /** The names that the query gives to expressions. */
  readonly aliases = new Set<string>();
  /** The columns of the result whose type no input can change. */
  readonly settled: ReadonlySet<string>;
  #hasStar = false;
  #computesAll = false;
  #ordersAll = false;
  readonly #computed = new Set<string>();
  readonly #uses: Record<Use, Set<string>> = {
    typed: new Set(),
    ordered: new Set(),
    text: new Set(),
    key: new Set(),
    compared: new Set(),
  };
  /** The names that may stand for something else than a column's values. */
  readonly #derived = new Set<string>();
  readonly #tableNames: ReadonlySet<string>;
  readonly #jsonReads: JsonRead[];
  /** Each alias, with a column whose values it may have. */
  readonly #links: [string, string][] = [];

  constructor(root: Node, route: Route | undefined) {
    const nodes = [...nodesIn(root)];
    this.#tableNames = new Set(
      nodes.flatMap(({ from_table }) => (from_table ? tablesIn(from_table).map(aliasOf) : [])),
    );
    const copies = copiesIn(nodes, route);
    for (const node of nodes) {
      this.#noteNames(node, copies.has(node));
      this.#noteUses(node);
    }
    for (const names of [this.#computed, ...Object.values(this.#uses)])
      for (const name of names)
        for (const [alias, column] of this.#links) if (alias === name) names.add(column);
    this.#jsonReads = nodes
      .flatMap(jsonReadsOf)
      .flatMap(([name, member]) =>
        Array.from(this.sourcesOf({ column_names: [name] }), (source): JsonRead => [source, member]),
      );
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

  /** Undefined where the query shows nothing. Arithmetic does not count on a column that it also takes for text. */
  useOf(name: string): 'typed' | 'ordered' | undefined {
    const has = (use: Use): boolean => this.#uses[use].has(fold(name));
    return has('typed') && !has('text') ? 'typed' : has('ordered') || this.#ordersAll ? 'ordered' : undefined;
  }

  /** Whether text must stay text, though it is ordered as numbers: 1.1 and 1.10 may be two versions. */
  staysText(name: string): boolean {
    const has = (use: Use): boolean => this.#uses[use].has(fold(name));
    return has('text') || ((has('key') || this.#ordersAll) && !has('typed') && !has('compared'));
  }

  /** The members of this column that the query reads as JSON, folded. Undefined among them stands for all. */
  jsonMembersOf(name: string): (string | undefined)[] {
    return this.#jsonReads.filter(([column]) => column === fold(name)).map(([, member]) => member);
  }

  /** The names, folded, of the columns whose values an expression gives as they are. */
  sourcesOf(expression: Node): Set<string> {
    const names = new Set(leavesOf(expression).flatMap((leaf) => nameOf(leaf) ?? []));
    for (const name of names)
      for (const [alias, column] of this.#links) if (alias === name) names.add(column);
    return names;
  }

  /** Whether it gives nothing but the values of those columns. */
  isCopy(expression: Node): boolean {
    const isDerived = [...this.sourcesOf(expression)].some((name) => this.#derived.has(name));
    return !isDerived && leavesOf(expression).every((leaf) => this.#isColumn(leaf));
  }

  /** Whether the query orders by this column, by its name, and never casts it. */
  ordersByValue(name: string): boolean {
    return this.#uses.ordered.has(fold(name)) && !this.#uses.text.has(fold(name));
  }

  #isColumn({ column_names: path = [] }: Node): boolean {
    return path.length === 1 || (path.length === 2 && this.#tableNames.has(fold(path[0]!)));
  }

  #noteNames(node: Node, isCopy: boolean): void {
    const path = node.column_names ?? [];
    const isPlain = this.#isColumn(node);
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
    const renamed = [
      ...(node.column_name_alias ?? []),
      ...(node.cte_map?.map.flatMap(({ value }) => value.aliases) ?? []),
    ];
    for (const name of renamed) this.#derived.add(fold(name));
    this.#hasStar ||= node.class === 'STAR';
    this.#computesAll ||=
      (node.class === 'STAR' && (node.columns || !isCopy)) ||
      (path.length === 1 && this.#tableNames.has(fold(path[0]!))) ||
      node.class === 'POSITIONAL_REFERENCE' ||
      node.ref_type === 'NATURAL' ||
      node.type === 'PIVOT' ||
      Boolean(node.column_name_alias?.length && node.type !== 'TABLE_FUNCTION') ||
      Boolean(node.cte_map?.map.some(({ value }) => value.aliases.length > 0));
  }

  #link(alias: string, expression: Node): void {
    this.aliases.add(fold(alias));
    if (!leavesOf(expression).every((leaf) => this.#isColumn(leaf))) this.#derived.add(fold(alias));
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
    if (/THAN|BETWEEN/.test(node.type!)) this.#mark('compared', peers);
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
    const keys = (node.group_expressions ?? []).flatMap((key) =>
      isNumbered(key) ? itemAt(items, key) : key,
    );
    const isDistinct = node.modifiers?.some(({ type }) => type === 'DISTINCT_MODIFIER');
    const isByAll = isDistinct || node.aggregate_handling === 'FORCE_AGGREGATES';
    this.#mark('key', isByAll ? [...keys, ...items.filter(nameOf)] : keys);
    for (const order of ordersOf(node)) {
      const numbered = isNumbered(order) ? itemAt(items, order) : [];
      // Which column a `*` puts at a position is not known yet.
      this.#ordersAll ||=
        (isNumbered(order) || order.class === 'STAR') && items.some((item) => item.class === 'STAR');
      this.#mark('ordered', order.class === 'STAR' ? items : numbered);
    }
  }
}
