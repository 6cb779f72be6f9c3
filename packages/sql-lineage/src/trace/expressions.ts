import type {
  A_Indirection,
  CaseExpr,
  JsonFuncExpr,
  JsonKeyValue,
  Node,
  SubLink,
  TypeCast,
} from 'libpg-query';
import { noteOperator, traceCall, traceJsonAggregate } from './calls.ts';
import { type Edges, type Use, union, usedAs } from './edges.ts';
import { dispatch, type Handlers, nameOfNodes, selectOf, stringsOf, unwrap } from './nodes.ts';
import { callAround, fieldOf, type Scope } from './scope.ts';
import { traceSelect } from './select.ts';
import { anyOf, CONSTANT, castGap, commonShape, computed, shapeOfType, type Value } from './values.ts';

type Operands = readonly (Node | undefined)[] | undefined;

export function traceExpression(node: Node, scope: Scope): Value {
  const value = dispatch(EXPRESSIONS, node, scope);
  scope.trace.spend(1 + value.edges.size);
  return value;
}

export function traceAll(nodes: Operands, scope: Scope): Value[] {
  return (nodes ?? []).filter((node) => node !== undefined).map((node) => traceExpression(node, scope));
}

export function traceAs(use: Use, nodes: Operands, scope: Scope): Edges {
  return usedAs(use, traceAll(nodes, scope));
}

const scalarFrom = (nodes: Operands, scope: Scope): Value => computed(traceAll(nodes, scope));
const oneOf = (nodes: Operands, scope: Scope): Value => anyOf(traceAll(nodes, scope));
const also = (value: Value, edges: Edges): Value => ({ ...value, edges: union([value.edges, edges]) });

function traceCase({ arg, args = [], defresult }: CaseExpr, scope: Scope): Value {
  const branches = args.map((node) => unwrap('CaseWhen', node));
  return also(
    oneOf([...branches.map((branch) => branch.result), defresult], scope),
    traceAs('CONDITIONAL', [arg, ...branches.map((branch) => branch.expr)], scope),
  );
}

function traceCast({ arg, typeName }: TypeCast, scope: Scope): Value {
  const values = traceAll([arg], scope);
  const type = scope.trace.lookups.type(nameOfNodes(typeName?.names));
  if (type?.hasOwnCast) scope.notes.gaps.add(castGap(type));
  const shape = shapeOfType(type);
  return computed(values, shape !== 'scalar' && commonShape(values) === 'packed' ? 'packed' : shape);
}

function traceSubquery(link: SubLink, scope: Scope): Value {
  const { columns, influences } = traceSelect(selectOf(link.subselect), scope);
  scope.trace.subqueryNames.set(link, columns[0]?.name);
  switch (link.subLinkType) {
    case 'EXISTS_SUBLINK':
      return also(CONSTANT, influences);
    case 'EXPR_SUBLINK':
      return also(anyOf(columns, 'IDENTITY'), influences);
    case 'ARRAY_SUBLINK':
      return also(anyOf(columns, 'AGGREGATION'), influences);
    default:
      return also(computed([...traceAll([link.testexpr], scope), ...columns]), influences);
  }
}

/** Subscripts and fields. A closing `.*` leaves the value whole: the select list expands it. */
function traceIndirection({ arg, indirection = [] }: A_Indirection, scope: Scope): Value {
  return indirection.reduce(
    (value, step) => {
      if ('A_Star' in step) return value;
      if ('String' in step) return fieldOf(value, step.String.sval!, scope);
      const { lidx, uidx } = unwrap('A_Indices', step);
      return computed([value, ...traceAll([lidx, uidx], scope)], commonShape([value]));
    },
    traceExpression(arg!, scope),
  );
}

const pairOperands = (pair: JsonKeyValue | undefined): Operands => [pair?.key, pair?.value?.raw_expr];

function jsonQueryOperands(query: JsonFuncExpr): Operands {
  const { context_item, pathspec, passing = [], on_empty, on_error } = query;
  return [context_item?.raw_expr, pathspec, ...passing, on_empty?.expr, on_error?.expr];
}

const EXPRESSIONS: Handlers<Scope, Value> = {
  A_Const: () => CONSTANT,
  ParamRef: ({ number = 0 }, scope) => callAround(scope)?.args[number - 1] ?? CONSTANT,
  SQLValueFunction: () => CONSTANT,
  // It tells which grouping set made the row, whatever its arguments hold.
  GroupingFunc: ({ args }, scope) => also(CONSTANT, traceAs('CONDITIONAL', args, scope)),
  ColumnRef: (node, scope) => scope.trace.dialect.valueOf(node, scope),
  A_Indirection: traceIndirection,
  CaseExpr: traceCase,
  TypeCast: traceCast,
  SubLink: traceSubquery,
  FuncCall: (node, scope) => traceCall(node, scope).value,
  A_Expr: ({ kind, name, lexpr, rexpr }, scope) => {
    noteOperator(name, scope);
    const keepsType = kind === 'AEXPR_NULLIF' || stringsOf(name).at(-1) === '||';
    return (keepsType ? oneOf : scalarFrom)([lexpr, rexpr], scope);
  },
  BoolExpr: (node, scope) => scalarFrom(node.args, scope),
  NullTest: (node, scope) => scalarFrom([node.arg], scope),
  BooleanTest: (node, scope) => scalarFrom([node.arg], scope),
  List: (node, scope) => scalarFrom(node.items, scope),
  CoalesceExpr: (node, scope) => oneOf(node.args, scope),
  MinMaxExpr: (node, scope) => oneOf(node.args, scope),
  A_ArrayExpr: (node, scope) => oneOf(node.elements, scope),
  RowExpr: (node, scope) => computed(traceAll(node.args, scope), 'packed'),
  CollateClause: (node, scope) => traceExpression(node.arg!, scope),
  NamedArgExpr: (node, scope) => traceExpression(node.arg!, scope),
  SortBy: (node, scope) => traceExpression(node.node!, scope),
  ResTarget: (node, scope) => traceExpression(node.val!, scope),
  XmlExpr: ({ args = [], named_args = [] }, scope) => scalarFrom([...args, ...named_args], scope),
  XmlSerialize: (node, scope) => scalarFrom([node.expr], scope),
  JsonValueExpr: (node, scope) => scalarFrom([node.raw_expr], scope),
  JsonArgument: (node, scope) => scalarFrom([node.val?.raw_expr], scope),
  JsonKeyValue: (node, scope) => scalarFrom(pairOperands(node), scope),
  JsonObjectConstructor: (node, scope) => scalarFrom(node.exprs, scope),
  JsonArrayConstructor: (node, scope) => scalarFrom(node.exprs, scope),
  JsonIsPredicate: (node, scope) => scalarFrom([node.expr], scope),
  JsonScalarExpr: (node, scope) => scalarFrom([node.expr], scope),
  JsonParseExpr: (node, scope) => scalarFrom([node.expr?.raw_expr], scope),
  JsonSerializeExpr: (node, scope) => scalarFrom([node.expr?.raw_expr], scope),
  // RETURNING can name any type.
  JsonFuncExpr: (node, scope) => computed(traceAll(jsonQueryOperands(node), scope), 'unknown'),
  JsonArrayAgg: (node, scope) => traceJsonAggregate([node.arg?.raw_expr], node.constructor!, scope),
  JsonObjectAgg: (node, scope) => traceJsonAggregate(pairOperands(node.arg), node.constructor!, scope),
};
