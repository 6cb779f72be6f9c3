// Whether a query works row by row: each row of its result then comes from one record, whatever the others are.
import { fold } from './names.ts';
import type { Tables } from './reach.ts';
import { aliasOf, functionOf, type Node, nodesIn, partsOf, tablesIn } from './syntax.ts';

/** One SELECT that the records pass through, and the table of its FROM that gives them. */
export interface Stage {
  readonly select: Node;
  readonly table: Node;
}

export interface Route {
  /** From the records to the result. */
  readonly stages: readonly Stage[];
  /** A record may give several rows. */
  readonly multiplies: boolean;
  /** Each record gives one row, in order. */
  readonly keepsRows: boolean;
}

const MODIFIERS: Readonly<Record<string, string>> = {
  DISTINCT_MODIFIER: 'has a distinct',
  ORDER_MODIFIER: 'has an order by',
};
/** DuckDB lists these as macros. */
const AGGREGATE_MACROS = /^(wavg|weighted_avg|geomean|geometric_mean|json_group_\w+)$/;
const UNNESTS = ['unnest', 'unlist', 'regexp_split_to_table', 'generate_subscripts'];
export const RANDOM = /^(random|uuid(v\d)?|gen_random_uuid)$/;

const isQuery = (node: Node): boolean => node.modifiers !== undefined;

/** The route of the records, or why the query needs them all at once. What is not known to be safe needs them all. */
export function routeOf(root: Node, tables: Tables, aggregates: ReadonlySet<string>): Route | string {
  return follow(root, tables, aggregates, false);
}

/** The route of a query that needs all the records, if each of its rows still comes from one. */
export function wholeRouteOf(root: Node, tables: Tables, aggregates: ReadonlySet<string>): Route | undefined {
  const route = follow(root, tables, aggregates, true);
  return typeof route === 'string' ? undefined : route;
}

function follow(
  root: Node,
  tables: Tables,
  aggregates: ReadonlySet<string>,
  isWhole: boolean,
): Route | string {
  const counts = new Map<Node, number>();
  /** How often the records are read, with each use of a WITH counted. */
  function readsIn(node: Node): number {
    const table = tables.get(node);
    if (typeof table === 'string') return Number(table === 'records');
    if (counts.has(node)) return counts.get(node)!;
    counts.set(node, 0);
    const defined = node.cte_map?.map.map(({ value }) => value.query.node) ?? [];
    const parts = table ? [table] : partsOf(node).filter((part) => !defined.includes(part));
    const count = parts.reduce((sum, part) => sum + readsIn(part), 0);
    counts.set(node, count);
    return count;
  }

  const stages: Stage[] = [];
  for (let select: Node | undefined = root; select !== undefined; ) {
    const obstacle = obstacleIn(select, aggregates, isWhole);
    if (obstacle !== undefined) return obstacle;
    if (!isWhole && readsIn(select) > 1) return 'reads the records more than once';
    let table: Node = select.from_table!;
    if (readsIn(table) === 0) return 'does not take its rows from the records';
    while (table.type === 'JOIN') {
      const isLeft = readsIn(table.left!) > 0;
      if (isLeft && readsIn(table.right!) > 0) return 'reads the records more than once';
      const keeping = isLeft ? ['INNER', 'LEFT', 'SEMI', 'ANTI'] : ['INNER', 'RIGHT'];
      const kinds = isLeft ? ['REGULAR', 'CROSS', 'ASOF'] : ['REGULAR', 'CROSS'];
      if (table.ref_type === 'NATURAL') return 'has a natural join';
      const isKept = keeping.includes(table.join_type!) && kinds.includes(table.ref_type!);
      // In a full join, a column of USING may come from either side.
      const isOwn = !table.using_columns?.length && (isLeft || !['SEMI', 'ANTI'].includes(table.join_type!));
      if (!isKept && !(isWhole && isOwn)) return 'has a join whose rows depend on which records there are';
      table = isLeft ? table.left! : table.right!;
      if (readsIn(table) === 0) return 'reads the records in a subquery';
    }
    if (table.type === 'PIVOT') return 'has a pivot';
    if (table.type !== 'BASE_TABLE' && table.type !== 'SUBQUERY') return 'reads the records in a subquery';
    stages.unshift({ select, table });
    const named = tables.get(table);
    select = named === 'records' ? undefined : (table.subquery?.node ?? (named as Node));
  }
  // Any other `*` over the records would take in the column that follows the route.
  const isStray = (node: Node): boolean =>
    Boolean(node.select_list?.some((item) => item.class === 'STAR')) &&
    readsIn(node.from_table!) > 0 &&
    !stages.some(({ select }) => select === node);
  if (isWhole && [...nodesIn(root)].some(isStray)) return 'reads the records more than once';
  return doubtAbout(root, stages, tables) ?? { stages, ...shapeOf(stages) };
}

function obstacleIn(select: Node, aggregates: ReadonlySet<string>, isWhole: boolean): string | undefined {
  if (select.type !== 'SELECT_NODE') return 'has a union, intersect or except';
  if (select.group_sets!.length > 0 || select.aggregate_handling !== 'STANDARD_HANDLING' || select.having)
    return 'has a group by';
  for (const node of nodesIn(select, isQuery)) {
    const name = functionOf(node);
    if (node.class === 'WINDOW' && isWhole) continue;
    if (node.class === 'WINDOW') return 'has a window function';
    if (aggregates.has(name) || AGGREGATE_MACROS.test(name)) return `has the aggregate ${name}`;
  }
  const modifier = select.modifiers!.find(
    ({ type, distinct_on_targets }) =>
      !isWhole || (type === 'DISTINCT_MODIFIER' && !distinct_on_targets?.length),
  );
  return modifier && (MODIFIERS[modifier.type!] ?? 'has a limit');
}

/** What would depend on where a batch ends, although each row comes from one record. */
function doubtAbout(root: Node, stages: readonly Stage[], tables: Tables): string | undefined {
  const own = new Set(stages.flatMap(({ select }) => [...nodesIn(select, isQuery)]));
  const items = new Set(stages.flatMap(({ select }) => select.select_list!));
  const names = new Set(stages.map(({ table }) => aliasOf(table)));
  // ORDER BY ALL is a star in the tree.
  const orders = new Set([...own].flatMap(({ orders = [] }) => orders.map(({ expression }) => expression)));
  const byPosition = 'takes columns by their position, which only all the records settle';
  if (stages.some(({ table }) => table.column_name_alias?.length)) return byPosition;
  for (const node of nodesIn(root)) {
    if (node.sample) return 'takes a sample';
    if (!own.has(node) && RANDOM.test(functionOf(node))) return 'has a random value in a subquery';
    if (node.class === 'POSITIONAL_REFERENCE') return byPosition;
    for (const { value } of node.cte_map?.map ?? [])
      if (value.aliases.length > 0 && stages.some(({ table }) => tables.get(table) === value.query.node))
        return byPosition;
    const isRow = node.column_names?.length === 1 && names.has(fold(node.column_names[0]!));
    const isOfRecords =
      (own.has(node) && !orders.has(node)) || (node.relation_name && names.has(fold(node.relation_name)));
    if (isRow || (node.class === 'STAR' && isOfRecords && (node.columns || !items.has(node))))
      return 'computes with whole records, whose columns only all of them settle';
  }
  return undefined;
}

function shapeOf(stages: readonly Stage[]): Omit<Route, 'stages'> {
  const nodes = stages.flatMap(({ select }) => [...nodesIn(select, isQuery)]);
  const multiplies = nodes.some(
    (node) =>
      UNNESTS.includes(functionOf(node)) ||
      (node.type === 'JOIN' && !['SEMI', 'ANTI'].includes(node.join_type!)),
  );
  const isPlain = stages.every(
    ({ select }) => !select.where_clause && tablesIn(select.from_table!).length === 1,
  );
  // A subquery is run as a join, which may change the order.
  return {
    multiplies,
    keepsRows: !multiplies && isPlain && !nodes.some((node) => node.class === 'SUBQUERY'),
  };
}

/** The column that numbers the records as they enter this stage. */
export function rowColumn(stage: number): string {
  return `faucet row ${stage}`;
}

/** A copy of the query that gives each row's record as its last column, and nowhere else. */
export function withRowNumbers(root: Node, { stages }: Route): Node {
  const [copy, own] = structuredClone([root, stages] as const);
  for (const [index, { select, table }] of own.entries()) {
    const column_names = [rowColumn(index)];
    for (const { exclude_list, relation_name } of select.select_list!)
      if (!relation_name || fold(relation_name) === aliasOf(table)) exclude_list?.push(rowColumn(index));
    select.select_list!.push({
      class: 'COLUMN_REF',
      type: 'COLUMN_REF',
      alias: rowColumn(index + 1),
      column_names,
    });
  }
  return copy;
}

/** The columns of the result that are a column of the records as it came, each with that column. All names are folded. */
export function copiedColumns({ stages }: Route, names: readonly string[]): ReadonlyMap<string, string> {
  let columns = new Map<string, string | undefined>(names.map((name) => [name, name]));
  for (const [index, { select, table }] of stages.entries()) {
    const next = new Map<string, string | undefined>();
    const put = (name: string, from?: string): unknown => next.set(name, next.has(name) ? undefined : from);
    const isAlone = select.from_table === table;
    // In the result two columns of one name are refused. Before it, the first one hides the other.
    let mayBeHidden = false;
    for (const item of select.select_list!) {
      const [name, qualifier = aliasOf(table), more] = item.column_names?.map(fold).reverse() ?? [];
      if (item.class !== 'STAR') {
        const isOwn = name !== undefined && qualifier === aliasOf(table) && more === undefined;
        put(fold(item.alias || name || ''), isOwn ? columns.get(name) : undefined);
        continue;
      }
      const isOwn = isAlone || fold(item.relation_name!) === aliasOf(table);
      mayBeHidden ||= !isOwn;
      if (item.relation_name && fold(item.relation_name) !== aliasOf(table)) continue;
      const excluded = [...item.exclude_list!, ...item.qualified_exclude_list!.map(({ column }) => column)];
      for (const [column, from] of columns) {
        if (excluded.some((each) => fold(each) === column)) continue;
        const rename = item.rename_list!.find(({ key }) => fold(key.column) === column);
        const isChanged = item.replace_list!.some(({ key }) => fold(key) === column) || (rename && !isOwn);
        put(fold(rename?.value ?? column), isChanged ? undefined : from);
      }
    }
    columns = mayBeHidden && index < stages.length - 1 ? new Map() : next;
  }
  return new Map([...columns].flatMap(([name, from]) => (from === undefined ? [] : [[name, from]])));
}
