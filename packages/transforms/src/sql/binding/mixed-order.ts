// DuckDB orders JSON by its text, so among values of several types 10 would come before 9.
import type { ColumnUses } from '../analysis/column-uses.ts';
import { column } from '../analysis/edits.ts';
import { isNumbered, itemAt, ordersOf } from '../analysis/expressions.ts';
import { fold } from '../analysis/names.ts';
import { type Node, nodesIn } from '../analysis/syntax.ts';
import { noOneType } from '../tables/kept-table.ts';
import type { Table } from '../tables/slots.ts';

/** Throws if an ORDER BY sorts such a column, by name, by position or by ALL. `names` are those of the result's columns. */
export function checkOrders(
  root: Node,
  tables: readonly Table[],
  uses: ColumnUses,
  names: readonly string[],
): void {
  const mixed = tables.flatMap(({ slots }) => slots.filter(({ isMixed }) => isMixed));
  for (const query of mixed.length > 0 ? nodesIn(root) : [])
    for (const order of ordersOf(query))
      for (const sorted of sortedBy(order, query, query === root ? names : undefined)) {
        const sources = uses.sourcesOf(sorted);
        const slot = mixed.find(({ field }) => sorted.class === 'STAR' || sources.has(fold(field.name)));
        if (slot !== undefined) noOneType(slot.field, 'values of several types');
      }
}

/** A `*` among them stands for columns that are not known. */
function sortedBy(order: Node, query: Node, names: readonly string[] | undefined): Node[] {
  const items = query.select_list;
  if (items === undefined)
    return [query.left, query.right].flatMap((side) => (side ? sortedBy(order, side, names) : []));
  const made = [
    ...items.map((item) => [item.alias, item] as const),
    ...items.flatMap(({ replace_list = [] }) => replace_list.map(({ key, value }) => [key, value] as const)),
  ];
  const named = (name: string): Node =>
    made.find(([alias]) => alias && fold(alias) === fold(name))?.[1] ?? column(name);
  if (order.class !== 'STAR' && !isNumbered(order))
    return [order.column_names?.length === 1 ? named(order.column_names[0]!) : order];
  const hasStar = items.some((item) => item.class === 'STAR');
  if (hasStar && names === undefined) return items;
  const listed = hasStar ? names!.map(named) : items;
  return isNumbered(order) ? itemAt(listed, order) : listed;
}
