// Where DuckDB would lose digits of a decimal unasked. Its plan shows the casts that it adds.
import { FaucetError } from '@faucet/core';
import type { Analysis } from '../analysis/index.ts';
import {
  castTo,
  comparedBy,
  functionOf,
  type Node,
  nodesIn,
  placeOf,
  type SqlType,
} from '../analysis/syntax.ts';

interface Bound extends Node {
  readonly expression_class?: string;
  readonly name?: string;
  readonly return_type?: SqlType;
}

const MOST_SCALE_OF_DIVISION = 9;
const BETWEEN_VALUES = ['median', 'quantile_cont', 'mad'];

const typeOf = (node: Bound): SqlType | undefined => node.return_type ?? node.value?.type;

/** Undefined for a type that is not exact. */
function scaleOf(node: Bound): number | undefined {
  const { id = '', type_info } = typeOf(node) ?? {};
  return id === 'DECIMAL' ? (type_info?.scale ?? 0) : /INT(EGER)?$/.test(id) ? 0 : undefined;
}

/** A `case`, `coalesce` or `union` of two decimals that together need over 38 digits gets the fewer places. */
export function checkRounding(plan: Node, { root, text }: Analysis): void {
  const asked = new Set(
    [...nodesIn(root)].filter((node) => node.class === 'CAST').map((node) => node.query_location),
  );
  for (const node of nodesIn(plan) as Iterable<Bound>) {
    if (node.expression_class !== 'BOUND_CAST' || typeOf(node)!.id !== 'DECIMAL') continue;
    const [from = 0, to = 0] = [scaleOf(node.child!), scaleOf(node)];
    const { query_location: location } = node;
    if (from <= to || (asked.has(location) && location !== node.child!.query_location)) continue;
    const place = placeOf(text, (location as number) < text.length * 4 ? location : undefined);
    throw new FaucetError(
      'TRANSFORM_FAILED',
      `sql would round a decimal from ${from} places to ${to}${place}`,
      {
        hint: `Cast the values that it is chosen among to one type, such as decimal(38, ${from}).`,
      },
    );
  }
}

/** Changes the tree where the plan shows that DuckDB would lose digits. Tells whether it did. */
export function keepDigits(root: Node, plan: Node): boolean {
  const nodes = [...nodesIn(root)];
  const bound: Bound[] = [...nodesIn(plan)];
  const changes = [divisions, comparisons, quantiles].flatMap((find) => find(nodes, bound));
  for (const change of changes) change();
  return changes.length > 0;
}

type Change = () => void;

const decimal = (width: number, scale: number): SqlType =>
  ({ id: 'DECIMAL', type_info: { type: 'DECIMAL_TYPE_INFO', width, scale } }) as SqlType;

const constant = (id: string, value: unknown): Node =>
  ({ class: 'CONSTANT', type: 'VALUE_CONSTANT', value: { type: { id }, is_null: false, value } }) as Node;

const operation = (name: string, ...children: Node[]): Node =>
  ({ class: 'FUNCTION', type: 'FUNCTION', function_name: name, is_operator: true, children }) as Node;

/** Puts another expression in the place of this one, around it. */
function wrap(node: Node, around: (inner: Node) => Node): void {
  const inner = { ...node };
  for (const key of Object.keys(node)) Reflect.deleteProperty(node, key);
  Object.assign(node, around(inner));
}

/** What `find` gives for each node, or else for one that is spelt like it: the plan has what GROUP BY repeats only once. */
function withNamesakes<Found>(
  nodes: readonly Node[],
  find: (node: Node) => Found | undefined,
): [Node, Found][] {
  const spellingOf = (node: Node): string =>
    JSON.stringify(node, (key, value) => (key === 'query_location' || key === 'alias' ? undefined : value));
  const bySpelling = new Map(
    nodes.flatMap((node) => (find(node) === undefined ? [] : [[spellingOf(node), find(node)]])),
  );
  if (bySpelling.size === 0) return [];
  return nodes.flatMap((node): [Node, Found][] => {
    const found = find(node) ?? bySpelling.get(spellingOf(node));
    return found === undefined ? [] : [[node, found]];
  });
}

/**
 * DuckDB divides decimals as doubles, so 0.30 / 3 gives 0.09999999999999999. Both sides become whole numbers,
 * which a double holds, and the quotient is then the nearest one.
 */
function divisions(nodes: readonly Node[], bound: readonly Bound[]): Change[] {
  const scales = new Map<unknown, number>();
  for (const { expression_class, name, children, query_location } of bound) {
    if (expression_class !== 'BOUND_FUNCTION' || name !== '/') continue;
    const sides = children!.map((side: Bound) =>
      side.expression_class === 'BOUND_CAST' ? scaleOf(side.child!) : undefined,
    );
    const scale = Math.max(...sides.map((each) => each ?? Infinity));
    if (scale > 0 && scale <= MOST_SCALE_OF_DIVISION) scales.set(query_location, scale);
  }
  const all = nodes.filter((node) => functionOf(node) === '/');
  return withNamesakes(all, (node) => scales.get(node.query_location)).map(([node, scale]) => () => {
    const factor = castTo(decimal(19, 0), constant('BIGINT', 10 ** scale));
    node.children = node.children!.map((side) => operation('*', side, factor));
  });
}

/** DuckDB rounds text or JSON to the type of the number that it is compared with, so that '2.4' is not above 2. */
function comparisons(nodes: readonly Node[], bound: readonly Bound[]): Change[] {
  const isJson = new Map<unknown, boolean>();
  for (const node of bound) {
    const from = node.expression_class === 'BOUND_CAST' ? typeOf(node.child!) : undefined;
    if (from?.id === 'VARCHAR' && scaleOf(node) !== undefined && (node.query_location as number) < 2 ** 32)
      isJson.set(node.query_location, from.type_info?.alias === 'JSON');
  }
  const roundedIn = (node: Node): (boolean | undefined)[] | undefined => {
    const sides = comparedBy(node).map(({ cast_type, query_location }) =>
      cast_type && cast_type.id !== 'VARCHAR' ? undefined : isJson.get(query_location),
    );
    return sides.some((side) => side !== undefined) ? sides : undefined;
  };
  const all = nodes.filter((node) => comparedBy(node).length > 0);
  return withNamesakes(all, roundedIn).map(([node, sides]) => () => {
    for (const [at, side] of comparedBy(node).entries())
      if (sides[at] !== undefined)
        wrap(side, (inner) =>
          castTo(decimal(38, 18), sides[at] ? operation('->>', inner, constant('VARCHAR', '$')) : inner),
        );
  });
}

/** DuckDB gives the middle of two decimals with no more places than they have. */
function quantiles(nodes: readonly Node[], bound: readonly Bound[]): Change[] {
  const isOfDecimals = ({ name, children }: Bound): boolean =>
    BETWEEN_VALUES.includes(name!) && typeOf(children![0]!)?.id === 'DECIMAL';
  if (!bound.some(isOfDecimals)) return [];
  return nodes
    .filter((node) => BETWEEN_VALUES.includes(functionOf(node)))
    .map((node) => () => {
      const isMedian = functionOf(node) === 'median';
      const ordered = isMedian ? undefined : node.order_bys?.orders?.[0]?.expression;
      const oneMorePlace = castTo(decimal(19, 1), constant('BIGINT', 1));
      wrap(ordered ?? node.children![0]!, (inner) =>
        isMedian ? operation('*', inner, oneMorePlace) : castTo({ id: 'DOUBLE' }, inner),
      );
    });
}
