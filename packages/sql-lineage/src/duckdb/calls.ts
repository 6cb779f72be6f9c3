import { quoted } from '@faucet/core';
import { wordSet } from '@faucet/core/basics/sql-tokens.ts';
import { masked, union, usedAs } from '../trace/edges.ts';
import { computed, rowOf, type Shape, type Value } from '../trace/values.ts';
import { Unresolved } from '../unresolved.ts';
import { also, traceAll, traceAs, traceExpression } from './expressions.ts';
import { derived, fieldOf, findValue, labelled, type Scope } from './scope.ts';
import { type Expression, fold, type Order } from './tree.ts';

const MASKS = wordSet(`count count_if countif approx_count_distinct hash md5 md5_number md5_number_lower
  md5_number_upper sha1 sha256`);
const TAKE_LAMBDA =
  wordSet(`apply array_apply array_filter array_reduce array_transform filter list_apply list_filter
  list_reduce list_transform reduce`);
/** Macros, which the catalog does not call aggregates. */
const AGGREGATING_MACROS =
  wordSet(`geomean geometric_mean json_group_array json_group_object json_group_structure
  wavg weighted_avg`);
/** These may make a struct of values that are none. */
const MAKE_STRUCT = wordSet(`array_zip date_part datepart from_json from_json_strict json_transform
  json_transform_strict list_zip map_entries regexp_extract regexp_extract_all row unpivot_list`);
const MAKE_LIST = wordSet('array_agg list list_pack list_value');
/** How many arguments each has when WITHIN GROUP gives its input. */
const ORDERED_SET = new Map([
  ['mode', 0],
  ['quantile_cont', 1],
  ['quantile_disc', 1],
]);

const keysOf = (orders: readonly Order[] = []): Expression[] => orders.map(({ expression }) => expression);

export const isUnnest = (node: Expression): boolean =>
  node.class === 'FUNCTION' && ['unnest', 'unlist'].includes(fold(node.function_name!));

/** `email.lower()` is `lower(email)`. The parser takes `email` for a schema. */
function receiverOf({ catalog, schema }: Expression, scope: Scope): Value[] {
  const path = [catalog, schema].filter((part) => part) as string[];
  if (path.length === 0 || schema === 'main') return [];
  const receiver = findValue(path, scope);
  if (receiver === undefined) throw new Unresolved(`it calls a function of ${quoted(path.join('.'))}`);
  return [receiver];
}

function argumentsOf(node: Expression, scope: Scope): Value[] {
  const { children = [] } = node;
  const lambda = TAKE_LAMBDA.has(fold(node.function_name!))
    ? children.findLast((each) => each.class === 'LAMBDA')
    : undefined;
  const values = [
    ...receiverOf(node, scope),
    ...traceAll(
      children.filter((each) => each !== lambda),
      scope,
    ),
  ];
  if (lambda === undefined) return values;
  const lambdaParameters = new Map(scope.lambdaParameters);
  for (const { column_names: names } of lambda.lhs!.children ?? [lambda.lhs!]) {
    if (names?.length !== 1) throw new Unresolved("a lambda's parameters are not understood");
    lambdaParameters.set(fold(names[0]!), derived(values));
  }
  return [...values, traceExpression(lambda.expr!, { ...scope, lambdaParameters })];
}

function shapeOf(name: string, args: readonly Value[]): Shape {
  const { shape } = derived(args);
  return MAKE_STRUCT.has(name) ? 'unknown' : shape !== 'scalar' && MAKE_LIST.has(name) ? 'packed' : shape;
}

/** What unnest gives of a list. Where it may be given a struct, the number of columns is not known. */
export function elementOf(node: Expression, scope: Scope): Value {
  const args = argumentsOf(node, scope);
  const [{ shape }] = args as [Value];
  if (args.length !== 1 || (shape !== 'scalar' && shape !== 'packed'))
    throw new Unresolved('the columns that "unnest" returns are not known');
  // The list decides how many rows there are.
  return also(derived(args), usedAs('JOIN', args));
}

export function traceCall(node: Expression, outer: Scope): Value {
  if (node.is_operator) return derived(traceAll(node.children!, outer));
  if (isUnnest(node)) return elementOf(node, outer);
  const name = fold(node.function_name!);
  const facts = outer.tracing.functions.get(name);
  if (facts === undefined) throw new Unresolved(`the function ${quoted(name)} is not known`);
  const { isBuiltIn, mayReadTables } = facts;
  if (mayReadTables)
    outer.notes.gaps.add(`The function ${quoted(name)} may read tables that are not listed.`);
  const isAggregate = facts.isAggregate || AGGREGATING_MACROS.has(name);
  if (isAggregate && outer.aggregates) outer.aggregates.count++;
  const scope = isAggregate ? { ...outer, isHaving: false } : outer;
  const args = argumentsOf(node, scope);
  const { children = [] } = node;
  if (isBuiltIn && name === 'struct_pack' && args.length === children.length)
    return rowOf(
      children.map(({ alias, column_names }, at) =>
        labelled(alias || (column_names?.at(-1) ?? ''), args[at]!),
      ),
    );
  const key = children[1]?.value?.value;
  if (isBuiltIn && name === 'struct_extract' && typeof key === 'string' && args.length === 2)
    return fieldOf(args[0]!, key);

  const orders = traceAll(keysOf(node.order_bys?.orders), scope);
  const isOrderedSet = ORDERED_SET.get(name) === args.length;
  const edges = union([
    usedAs(isAggregate ? 'AGGREGATION' : 'TRANSFORMATION', isOrderedSet ? [...args, ...orders] : args),
    usedAs('SORT', isOrderedSet ? [] : orders),
    traceAs('CONDITIONAL', [node.filter], scope),
  ]);
  return {
    edges: isBuiltIn && MASKS.has(name) ? masked(edges) : edges,
    shape: isBuiltIn ? shapeOf(name, args) : 'unknown',
  };
}

export function traceWindow(node: Expression, scope: Scope): Value {
  const name = fold(node.function_name!);
  const args = [
    ...receiverOf(node, scope),
    ...traceAll([...node.children!, node.offset_expr, node.default_expr], scope),
  ];
  const edges = union([
    node.type === 'WINDOW_AGGREGATE' ? usedAs('AGGREGATION', args) : computed(args).edges,
    traceAs('CONDITIONAL', [node.filter_expr], scope),
    traceAs('SORT', keysOf(node.arg_orders), scope),
    traceAs('WINDOW', [...node.partitions!, ...keysOf(node.orders), node.start_expr, node.end_expr], scope),
  ]);
  // A window is no key of GROUP BY ALL.
  if (scope.aggregates) scope.aggregates.count++;
  return { edges: MASKS.has(name) ? masked(edges) : edges, shape: shapeOf(name, args) };
}
