// Where DuckDB would lose digits of a decimal unasked. Its plan shows the casts that it adds.
import { FaucetError } from '@faucet/core';
import { type Change, constant, decimal, operation, withNamesakes, wrap } from '../analysis/edits.ts';
import type { Analysis } from '../analysis/index.ts';
import { fold } from '../analysis/names.ts';
import { castTo, comparedBy, functionOf, type Node, nodesIn, placeOf } from '../analysis/syntax.ts';
import type { Table } from '../tables/slots.ts';
import { type Bound, scaleOf, typeOf } from './plan.ts';

const BETWEEN_VALUES = ['median', 'quantile_cont', 'mad'];

/** A `case`, `coalesce` or `union` of two decimals that together need over 38 digits gets the fewer places. */
export function checkRounding(plan: Node, { root, text }: Pick<Analysis, 'root' | 'text'>): void {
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
  const changes = [comparisons, quantiles].flatMap((find) => find(nodes, bound));
  for (const change of changes) change();
  return changes.length > 0;
}

const isTextAsNumber = (node: Bound): boolean =>
  node.expression_class === 'BOUND_CAST' &&
  typeOf(node.child!)?.id === 'VARCHAR' &&
  scaleOf(node) !== undefined;

/**
 * A join with USING has no comparison to change, and DuckDB would match '1.6' with 2. Gives the tables with a check on
 * each such key, or undefined if there is none.
 */
export function guardKeys(
  tables: readonly Table[],
  plan: Node,
  { root, uses }: Analysis,
): Table[] | undefined {
  const nodes = [...nodesIn(root)];
  const keys = new Set(nodes.flatMap(({ using_columns = [] }) => using_columns.map(fold)));
  const isNatural = nodes.some(({ ref_type }) => ref_type === 'NATURAL');
  const written = new Set(nodes.map(({ query_location }) => query_location).filter(Number.isInteger));
  const scales = new Map<string, number>();
  for (const cast of keys.size > 0 || isNatural ? [...nodesIn(plan)].filter(isTextAsNumber) : []) {
    const key = fold(cast.child!.alias ?? '');
    if (written.has(cast.query_location) || !(isNatural || keys.has(key))) continue;
    const sources = uses.sourcesOf({ column_names: [key] });
    if (!tables.some(({ slots }) => slots.some(({ field }) => sources.has(fold(field.name)))))
      throw new FaucetError('TRANSFORM_FAILED', 'sql would round text to join it to a number with USING', {
        hint: 'Join with ON, which compares the two exactly.',
      });
    for (const name of sources) scales.set(name, Math.min(scaleOf(cast)!, scales.get(name) ?? Infinity));
  }
  if (scales.size === 0) return undefined;
  return tables.map((table) => ({
    ...table,
    slots: table.slots.map((slot) => {
      const { sql, field } = slot;
      const scale = scales.get(fold(field.name));
      if (sql === undefined || scale === undefined) return slot;
      return { ...slot, sql: `faucet_key(${sql}, try_cast(${sql} as decimal(38, ${scale})))` };
    }),
  }));
}

/** `nullif(a, b)` compares its two arguments too. */
const sidesOf = (node: Node): Node[] => (functionOf(node) === 'nullif' ? node.children! : comparedBy(node));

/** DuckDB rounds text or JSON to the type of the number that it is compared with, so that '2.4' is not above 2. */
function comparisons(nodes: readonly Node[], bound: readonly Bound[]): Change[] {
  const isJson = new Map<unknown, boolean>();
  for (const node of bound) {
    if (isTextAsNumber(node) && (node.query_location as number) < 2 ** 32)
      isJson.set(node.query_location, typeOf(node.child!)!.type_info?.alias === 'JSON');
  }
  const roundedIn = (node: Node): (boolean | undefined)[] | undefined => {
    const sides = sidesOf(node).map(({ cast_type, query_location }) =>
      cast_type && cast_type.id !== 'VARCHAR' ? undefined : isJson.get(query_location),
    );
    return sides.some((side) => side !== undefined) ? sides : undefined;
  };
  const all = nodes.filter((node) => sidesOf(node).length > 0);
  return withNamesakes(all, roundedIn).map(([node, sides]) => () => {
    if (functionOf(node) === 'nullif') wrap(node, asCase);
    const comparison = node.case_checks?.[0]?.when_expr ?? node;
    for (const [at, side] of comparedBy(comparison).entries())
      if (sides[at] !== undefined)
        wrap(side, (inner) =>
          castTo(decimal(38, 18), sides[at] ? operation('->>', inner, constant('VARCHAR', '$')) : inner),
        );
  });
}

function asCase({ children: [left, right] = [] }: Node): Node {
  const when_expr = { class: 'COMPARISON', type: 'COMPARE_EQUAL', left: { ...left }, right };
  const case_checks = [{ when_expr, then_expr: constant('NULL', null) }];
  return { class: 'CASE', type: 'CASE_EXPR', case_checks, else_expr: left };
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
