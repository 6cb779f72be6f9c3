import { type CatalogFunction, quoted } from '@faucet/core';
import type { FuncCall, JsonAggConstructor, Node, WindowDef } from 'libpg-query';
import { Unresolved } from '../unresolved.ts';
import { traceBody } from './bodies.ts';
import { type Edges, masked, NO_EDGES, union, usedAs } from './edges.ts';
import { traceAll, traceAs } from './expressions.ts';
import { dotted, nameOfNodes } from './nodes.ts';
import type { Scope } from './scope.ts';
import { commonShape, type Shape, shapeOfType, type Value } from './values.ts';

export interface Call {
  readonly name: string;
  readonly value: Value;
  /** The overloads that it can mean. Argument types are not worked out, so there may be several. */
  readonly overloads: readonly CatalogFunction[];
}

function overloadsOf(call: FuncCall, count: number, scope: Scope): CatalogFunction[] {
  const name = nameOfNodes(call.funcname);
  const overloads = (scope.trace.lookups.overloads(name) ?? []).filter(
    (each) => count >= each.minArguments && count <= (each.maxArguments ?? count),
  );
  if (overloads.length === 0) throw new Unresolved(`the function ${quoted(dotted(name))} is not known`);
  return overloads;
}

export function noteOperator(parts: readonly Node[] | undefined, scope: Scope): void {
  const name = nameOfNodes(parts);
  if (scope.trace.lookups.overloads(name)?.some((each) => each.mayReadTables))
    scope.notes.gaps.add(`The operator ${quoted(dotted(name))} may read tables that are not listed.`);
}

/** A fact about the function that must hold whichever overload is meant. */
export function agreed<Fact>(call: Omit<Call, 'value'>, factOf: (overload: CatalogFunction) => Fact): Fact {
  const [fact, ...others] = call.overloads.map(factOf);
  if (others.some((other) => other !== fact)) {
    throw new Unresolved(`it is unclear which of the functions named ${quoted(call.name)} it calls`);
  }
  return fact as Fact;
}

function resultShape({ name, overloads }: Omit<Call, 'value'>, args: readonly Value[]): Shape {
  const given = commonShape(args);
  // Its overload for tsvector is ruled out by the argument's shape, which would be unknown.
  if (name === 'unnest' && overloads.every((each) => each.builtIn)) return given;
  const shapes = overloads.map((each): Shape => {
    if (!/^any(element|array|nonarray|compatible\w*)$/.test(each.type)) return shapeOfType(each);
    return each.builtIn || given === 'scalar' || given === 'packed' ? given : 'unknown';
  });
  if (shapes.includes('packed')) return 'packed';
  return new Set(shapes.map((shape) => JSON.stringify(shape))).size === 1 ? shapes[0]! : 'unknown';
}

/** A window may build on one that is defined before it. */
function traceWindow(
  window: WindowDef,
  base: string | undefined,
  earlier: readonly WindowDef[],
  scope: Scope,
): Edges {
  const { partitionClause = [], orderClause = [], startOffset, endOffset } = window;
  const own = traceAs('WINDOW', [...partitionClause, ...orderClause, startOffset, endOffset], scope);
  if (base === undefined) return own;
  const index = earlier.findIndex((each) => each.name === base);
  const found = earlier[index];
  if (found === undefined) throw new Unresolved(`there is no window ${quoted(base)}`);
  return union([own, traceWindow(found, found.refname, earlier.slice(0, index), scope)]);
}

function traceModifiers({ agg_filter, agg_order, over }: JsonAggConstructor, scope: Scope): Edges {
  return union([
    traceAs('CONDITIONAL', [agg_filter], scope),
    traceAs('SORT', agg_order, scope),
    over === undefined ? NO_EDGES : traceWindow(over, over.name ?? over.refname, scope.windows ?? [], scope),
  ]);
}

export function traceCall(node: FuncCall, scope: Scope): Call {
  const { args: written = [], agg_order = [], agg_within_group, agg_filter, over } = node;
  // WITHIN GROUP (ORDER BY x) is how an ordered-set aggregate is given its input.
  const args = traceAll(agg_within_group ? [...written, ...agg_order] : written, scope);
  const call = { name: nameOfNodes(node.funcname).name, overloads: overloadsOf(node, args.length, scope) };
  const use = agreed(call, (each) => each.aggregate) ? 'AGGREGATION' : 'TRANSFORMATION';
  const given = { values: args, hasNames: written.some((each) => 'NamedArgExpr' in each) };
  const bodies = call.overloads.map((each) => traceBody(call.name, each, given, scope));
  if (call.overloads.some((each, index) => each.mayReadTables && bodies[index] === undefined)) {
    const name = dotted(nameOfNodes(node.funcname));
    scope.notes.gaps.add(`The function ${quoted(name)} may read tables that are not listed.`);
  }
  const edges = union([
    ...bodies.map((body) => body?.edges ?? NO_EDGES),
    bodies.includes(undefined) ? usedAs(use, args) : NO_EDGES,
    // Its arguments decide how many rows there are.
    call.overloads.every((each) => each.returnsRows) ? usedAs('JOIN', args) : NO_EDGES,
    traceModifiers({ agg_filter, over, agg_order: agg_within_group ? [] : agg_order }, scope),
  ]);
  const masks = scope.trace.dialect.masks.has(call.name) && call.overloads.every((each) => each.builtIn);
  const row = bodies.length === 1 && typeof bodies[0]?.shape === 'object' ? bodies[0].shape : undefined;
  return { ...call, value: { edges: masks ? masked(edges) : edges, shape: row ?? resultShape(call, args) } };
}

export function traceJsonAggregate(
  args: readonly (Node | undefined)[] | undefined,
  modifiers: JsonAggConstructor,
  scope: Scope,
): Value {
  return {
    edges: union([traceAs('AGGREGATION', args, scope), traceModifiers(modifiers, scope)]),
    shape: 'scalar',
  };
}
