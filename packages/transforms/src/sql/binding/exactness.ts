// Where DuckDB would lose digits of a decimal unasked. Its plan shows the casts that it adds.
import { FaucetError } from '@faucet/core';
import type { Analysis } from '../analysis/index.ts';
import { castTo, functionOf, type Node, nodesIn, placeOf, type SqlType } from '../analysis/syntax.ts';

interface Bound extends Node {
  readonly expression_class?: string;
  readonly name?: string;
  readonly return_type?: SqlType;
}

const MOST_SCALE_OF_DIVISION = 9;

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

const spellingOf = ({ children }: Node): string =>
  JSON.stringify(children, (key, value) => (key === 'query_location' ? undefined : value));

/**
 * DuckDB divides decimals as doubles, so 0.30 / 3 gives 0.09999999999999999. This makes both sides whole numbers,
 * which a double holds, and the quotient is then the nearest one. Tells whether it changed the tree.
 */
export function divideWholeNumbers(root: Node, plan: Node): boolean {
  const scales = new Map<unknown, number>();
  for (const node of nodesIn(plan) as Iterable<Bound>) {
    if (node.expression_class !== 'BOUND_FUNCTION' || node.name !== '/') continue;
    const sides = node.children!.map((side: Bound) =>
      side.expression_class === 'BOUND_CAST' ? scaleOf(side.child!) : undefined,
    );
    const scale = Math.max(...sides.map((each) => each ?? Infinity));
    if (scale > 0 && scale <= MOST_SCALE_OF_DIVISION) scales.set(node.query_location, scale);
  }
  const divisions = [...nodesIn(root)].filter((node) => functionOf(node) === '/');
  // The plan has an expression once where both the select list and GROUP BY have it.
  const bySpelling = new Map(
    divisions
      .filter((node) => scales.has(node.query_location))
      .map((node) => [spellingOf(node), scales.get(node.query_location)!]),
  );
  const changes = divisions.map(
    (node) => [node, scales.get(node.query_location) ?? bySpelling.get(spellingOf(node))] as const,
  );
  for (const [node, scale] of changes) {
    if (scale === undefined) continue;
    const value = { type: { id: 'BIGINT' }, is_null: false, value: 10 ** scale };
    const wide = { id: 'DECIMAL', type_info: { type: 'DECIMAL_TYPE_INFO', width: 19, scale: 0 } };
    const factor = castTo(wide, { class: 'CONSTANT', type: 'VALUE_CONSTANT', value });
    node.children = node.children!.map((side) => ({
      ...node,
      alias: '',
      function_name: '*',
      children: [side, factor],
    }));
  }
  return bySpelling.size > 0;
}
