// Text that is spelt as numbers is ordered as numbers, also where the query needs it to stay text.
import type { DuckType } from '@faucet/duckdb/types/type.ts';
import type { ColumnUses } from '../analysis/column-uses.ts';
import { type Change, call, column, constant, decimal, wrap } from '../analysis/edits.ts';
import { fold } from '../analysis/names.ts';
import { castTo, comparedBy, functionOf, type Node, nodesIn } from '../analysis/syntax.ts';
import type { Slot, Table } from '../tables/slots.ts';
import { isUntypedText } from '../tables/value-types.ts';

const EXTREMES: Readonly<Record<string, string>> = { min: 'arg_min', max: 'arg_max' };
const BY_SECOND = /^(arg_?(min|max)|(min|max)_by)$/;

/** `names` are those of the result's columns. Tells whether it changed the tree. */
export function orderAsNumbers(
  root: Node,
  tables: readonly Table[],
  uses: ColumnUses,
  names: readonly string[],
): boolean {
  const slots = tables.flatMap((table) => table.slots);
  const slotsOf = (expression: Node): Slot[] => {
    if (!uses.isCopy(expression)) return [];
    const sources = uses.sourcesOf(expression);
    return slots.filter(({ field }) => sources.has(fold(field.name)));
  };
  const keyOf = (expression: Node): Node | undefined => {
    const types = slotsOf(expression).map(({ orderedAs }) => orderedAs);
    if (types.length === 0 || types.includes(undefined)) return undefined;
    return numberIn(structuredClone({ ...expression, alias: '' }), types as DuckType[]);
  };
  const isText = (expression: Node): boolean => {
    const own = slotsOf(expression);
    return own.length > 0 && own.every(({ field }) => isUntypedText(field) && uses.staysText(field.name));
  };

  /** `select` is set for the ORDER BY of one, which may name its columns by alias or position. */
  function sorting(orders: Node[], select?: Node): Change[] {
    const items = select?.select_list ?? [];
    const hasStar = items.some((item) => item.class === 'STAR');
    const listed = hasStar && select === root ? names.map(column) : hasStar ? [] : items;
    const keyed = orders.flatMap((order) => {
      const { class: kind, value } = order.expression!;
      const position = kind === 'CONSTANT' && listed[Number(value!.value) - 1];
      const all = kind === 'STAR' && listed.length > 0;
      return (all ? listed : [position || order.expression!]).flatMap((named, at) => {
        const [name, more] = named.column_names ?? [];
        const aliased = name && !more && items.find(({ alias }) => fold(alias ?? '') === fold(name));
        const key = keyOf(aliased || named);
        const own = all ? { ...order, expression: constant('INTEGER', at + 1) } : order;
        return key
          ? [{ order: { ...order, expression: key }, isKey: true }, { order: own }]
          : [{ order: own }];
      });
    });
    if (!keyed.some(({ isKey }) => isKey)) return [];
    return [() => orders.splice(0, orders.length, ...keyed.map(({ order }) => order))];
  }

  const nodes = [...nodesIn(root)];
  const selects = new Map(
    nodes.flatMap((node) => (node.modifiers ?? []).map((each) => [each, node] as const)),
  );
  const changes = nodes.flatMap((node): Change[] => {
    const select = selects.get(node);
    if (select !== undefined) return select.select_list && node.orders ? sorting(node.orders, select) : [];
    const sorts = [node.orders, node.arg_orders].flatMap((orders) => (orders ? sorting(orders) : []));
    const name = functionOf(node);
    const [first, second] = node.children ?? [];
    const key = EXTREMES[name] ? keyOf(first!) : BY_SECOND.test(name) && second ? keyOf(second) : undefined;
    if (key !== undefined) {
      const children = EXTREMES[name] ? node.children!.toSpliced(1, 0, key) : node.children!.with(1, key);
      return [...sorts, () => Object.assign(node, { function_name: EXTREMES[name] ?? name, children })];
    }
    if (/^(least|greatest)$/.test(name) && node.children!.every(isText))
      return [() => wrap(node, ({ children }) => children!.reduce((a, b) => call(`faucet_${name}`, a, b)))];
    const sides = /THAN|BETWEEN/.test(node.type!) ? comparedBy(node) : [];
    return sides.length > 0 && sides.every(isText) ? [() => wrap(node, asNumbersOrText)] : sorts;
  });
  for (const change of changes) change();
  return changes.length > 0;
}

function numberIn(text: Node, types: readonly DuckType[]): Node {
  const scale = Math.max(...types.map((type) => type.scale ?? 0));
  const width = Math.max(...types.map((type) => (type.precision ?? 0) - (type.scale ?? 0))) + scale;
  const all = (name: string): boolean => types.every((type) => type.name === name);
  const isExact = width <= 38 && types.every(({ precision }) => precision !== undefined);
  const type = all('BIGINT') ? { id: 'BIGINT' } : isExact ? decimal(width, scale) : { id: 'DOUBLE' };
  return { ...castTo(type, text), try_cast: true } as Node;
}

function asNumbersOrText(comparison: Node): Node {
  const ofNumbers = structuredClone(comparison);
  for (const side of comparedBy(ofNumbers)) wrap(side, (inner) => call('faucet_number', inner));
  return { class: 'OPERATOR', type: 'OPERATOR_COALESCE', children: [ofNumbers, comparison] };
}
