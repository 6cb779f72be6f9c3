import { type Edges, type Use, union, usedAs } from '../trace/edges.ts';
import { unsupported } from '../trace/nodes.ts';
import { anyOf, CONSTANT, computed, type Value, visible } from '../trace/values.ts';
import { Unresolved } from '../unresolved.ts';
import { traceCall, traceWindow } from './calls.ts';
import { derived, fieldOf, type Scope, valueAt } from './scope.ts';
import { traceQueryNode } from './select.ts';
import { copiesOf } from './stars.ts';
import type { Expression } from './tree.ts';

export type Operands = readonly (Expression | null | undefined)[];

export const also = (value: Value, edges: Edges): Value => ({
  shape: value.shape,
  edges: union([value.edges, edges]),
});

export function traceExpression(node: Expression, scope: Scope): Value {
  try {
    const value = (EXPRESSIONS[node.class] ?? unsupported(node.class))(node, scope);
    scope.tracing.spend(1 + value.edges.size);
    return value;
  } catch (thrown) {
    if (thrown instanceof Unresolved) thrown.location ??= node.query_location;
    throw thrown;
  }
}

export function traceAll(nodes: Operands, scope: Scope): Value[] {
  return nodes.flatMap((node) => (node ? [traceExpression(node, scope)] : []));
}

/** For a clause, where COLUMNS stands for each column that it picks. */
export function traceEach(nodes: Operands, scope: Scope): Value[] {
  return nodes.flatMap((node) =>
    node ? copiesOf(node, scope).map((copy) => traceExpression(node, copy)) : [],
  );
}

export function traceAs(use: Use, nodes: Operands, scope: Scope): Edges {
  return usedAs(use, traceAll(nodes, scope));
}

function traceOperator({ type, children = [] }: Expression, scope: Scope): Value {
  if (type === 'OPERATOR_UNPACK') return derived(traceEach(children, { ...scope, picked: undefined }));
  // It tells which grouping set made the row, whatever its arguments hold.
  if (type === 'GROUPING_FUNCTION') return also(CONSTANT, traceAs('CONDITIONAL', children, scope));
  const values = traceAll(children, scope);
  return type === 'STRUCT_EXTRACT' ? fieldOf(values[0]!, String(children[1]!.value!.value)) : derived(values);
}

function traceCase({ case_checks: checks = [], else_expr }: Expression, scope: Scope): Value {
  const conditions = traceAs(
    'CONDITIONAL',
    checks.map((each) => each.when_expr),
    scope,
  );
  return also(derived(traceAll([...checks.map((each) => each.then_expr), else_expr], scope)), conditions);
}

function traceSubquery({ subquery, subquery_type: kind, child }: Expression, scope: Scope): Value {
  const { columns, influences } = traceQueryNode(subquery!.node, scope);
  if (kind === 'EXISTS' || kind === 'NOT_EXISTS') return also(CONSTANT, influences);
  if (kind === 'SCALAR') return also(anyOf(columns, 'IDENTITY'), influences);
  return also(computed([...traceAll([child], scope), ...columns]), influences);
}

const scalarFrom = (nodes: Operands, scope: Scope): Value => computed(traceAll(nodes, scope));

const EXPRESSIONS: Readonly<Record<string, (node: Expression, scope: Scope) => Value>> = {
  CONSTANT: () => CONSTANT,
  PARAMETER: () => CONSTANT,
  COLUMN_REF: (node, scope) => valueAt(node.column_names!, scope),
  POSITIONAL_REFERENCE: ({ index }, { from }) => visible(from?.columns ?? [])[index! - 1] ?? unsupported('#'),
  STAR: (_, { picked }) => picked ?? unsupported('*'),
  FUNCTION: (node, scope) => traceCall(node, scope),
  WINDOW: (node, scope) => traceWindow(node, scope),
  OPERATOR: traceOperator,
  CASE: traceCase,
  SUBQUERY: traceSubquery,
  CAST: ({ child, cast_type }, scope) =>
    computed(traceAll([child], scope), /struct/i.test(JSON.stringify(cast_type)) ? 'unknown' : 'scalar'),
  COLLATE: ({ child }, scope) => traceExpression(child!, scope),
  COMPARISON: ({ left, right }, scope) => scalarFrom([left, right], scope),
  CONJUNCTION: ({ children }, scope) => scalarFrom(children!, scope),
  BETWEEN: ({ input, lower, upper }, scope) => scalarFrom([input, lower, upper], scope),
  // Anywhere but in a function that takes a lambda, the arrow is JSON's.
  LAMBDA: ({ lhs, expr }, scope) => scalarFrom([lhs, expr], scope),
};
