// The select list, and what stands for several columns in it.

import { computedBy } from '../trace/edges.ts';
import { visible } from '../trace/values.ts';
import { Unresolved } from '../unresolved.ts';
import { isUnnest } from './calls.ts';
import { traceExpression } from './expressions.ts';
import { columnsUnder, fieldsOf, type Labelled, labelled, type Scope } from './scope.ts';
import { type Expression, fold, nodesIn } from './tree.ts';

const isNamed = ({ name, table }: Labelled, wanted: { table?: string; column: string }): boolean =>
  name === fold(wanted.column) && (!wanted.table || table === fold(wanted.table));

/** The columns of a star or of COLUMNS, after EXCLUDE, REPLACE and RENAME. */
function columnsOfStar(star: Expression, scope: Scope): Labelled[] {
  const excluded = [
    ...star.exclude_list!.map((column) => ({ column })),
    ...(star.qualified_exclude_list ?? []),
  ];
  const all = star.relation_name ? columnsUnder(star.relation_name, scope) : (scope.from?.columns ?? []);
  const kept = (visible(all) as Labelled[]).filter((each) => !excluded.some((name) => isNamed(each, name)));
  const replaced = new Set<string>();
  const columns = kept.flatMap((column) => {
    const replacement = star.replace_list!.find(({ key }) => fold(key) === column.name)?.value;
    // Of two columns with the name, the second is left out.
    if (replacement && replaced.has(column.name)) return [];
    if (replacement) replaced.add(column.name);
    const label = star.rename_list?.find(({ key }) => isNamed(column, key))?.value ?? column.label;
    return [replacement ? target(replacement, label, scope, column.label) : labelled(label, column)];
  });
  return star.expr ? pickedBy({ ...star, alias: '' }, columns, scope) : columns;
}

function pickedBy(selector: Expression, columns: readonly Labelled[], { tracing }: Scope): Labelled[] {
  const labels = [...new Map(columns.map(({ name, label }) => [name, label])).values()];
  return tracing.pick(selector, labels).map((label) => {
    const [column, other] = columns.filter(({ name }) => name === fold(label));
    if (column === undefined || other !== undefined)
      throw new Unresolved('it is unclear which columns a pattern picks');
    return column;
  });
}

/** A scope for each copy of the expression: one, unless it has COLUMNS in it. */
export function copiesOf(node: Expression, scope: Scope): Scope[] {
  const isOpen = (each: Partial<Expression>): boolean =>
    each.class !== 'STAR' && each.type !== 'OPERATOR_UNPACK' && !('modifiers' in each);
  const star = (nodesIn(node, isOpen) as Expression[]).find((each) => each.class === 'STAR');
  return star === undefined ? [scope] : columnsOfStar(star, scope).map((picked) => ({ ...scope, picked }));
}

function target(node: Expression, label: string, scope: Scope, alias = node.alias): Labelled {
  const before = scope.aggregates?.count;
  const { edges, shape } = traceExpression(node, scope);
  const places = (nodesIn(node) as Expression[]).flatMap(({ query_location }) => query_location ?? []);
  const isShown = node.class !== 'COLUMN_REF' && node.class !== 'STAR' && places.length > 0;
  const entry =
    isShown &&
    scope.tracing.text.targetAround(
      places.reduce((a, b) => Math.min(a, b)),
      alias,
    );
  const value = { edges: entry ? computedBy(entry, edges) : edges, shape };
  return { ...labelled(label, value), isAggregate: scope.aggregates?.count !== before };
}

/** The columns that an entry of a select list stands for. */
export function traceTarget(node: Expression, scope: Scope): readonly Labelled[] {
  if (node.class === 'STAR' && !node.columns) return columnsOfStar(node, scope);
  const [first, ...others] = node.children ?? [];
  // As in `* like 'tax%'`.
  if (first?.class === 'STAR' && !first.columns) {
    const bare = { ...first, relation_name: '', exclude_list: [], qualified_exclude_list: [] };
    return pickedBy({ ...node, alias: '', children: [bare, ...others] }, columnsOfStar(first, scope), scope);
  }
  return copiesOf(node, scope).flatMap((copy) => {
    const struct = isUnnest(node) && first && others.length === 0 && traceExpression(first, copy);
    if (struct && typeof struct.shape === 'object') return fieldsOf(struct);
    const own = copy.picked?.label ?? node.column_names?.at(-1) ?? fieldNameOf(node);
    return [target(node, node.alias.replaceAll('\\0', () => own) || own, copy)];
  });
}

/** Any other expression is named by its text, which no trace refers to. */
function fieldNameOf({ type, children }: Expression): string {
  return type === 'STRUCT_EXTRACT' ? String(children![1]!.value!.value) : '';
}
