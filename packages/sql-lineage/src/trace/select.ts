import { counted, LIMITS } from '@faucet/core';
import { wordSet } from '@faucet/core/basics/sql-tokens.ts';
import type { Node, ResTarget, SelectStmt } from 'libpg-query';
import { Unresolved } from '../unresolved.ts';
import { withCtes } from './ctes.ts';
import { computedBy, type Edges, NO_EDGES, union, usedAs } from './edges.ts';
import { traceAs, traceExpression } from './expressions.ts';
import { traceFrom } from './from.ts';
import { itemsOf, unsupported, unwrap } from './nodes.ts';
import { callAround, columnIn, type Scope, withColumns, within } from './scope.ts';
import { anyOf, type Column, fieldsOf, named, type Table, type Value } from './values.ts';

const KNOWN_CLAUSES = wordSet(`withClause distinctClause targetList fromClause whereClause groupClause
  groupDistinct havingClause windowClause valuesLists sortClause limitOffset limitCount limitOption
  lockingClause op all larg rarg`);

/** What a query level costs before its edges are counted. */
const STEPS_PER_SELECT = 100;

/** The columns that an entry of a select list or of VALUES stands for: several, if it is a star. */
function traceTarget(target: ResTarget, scope: Scope): readonly Column[] {
  const node = target.val!;
  const { dialect } = scope.trace;
  const expanded = 'ColumnRef' in node ? dialect.expand(node.ColumnRef, scope) : undefined;
  if (expanded !== undefined) return expanded;
  const value = traceExpression(node, scope);
  if ('A_Indirection' in node && 'A_Star' in node.A_Indirection.indirection!.at(-1)!) return fieldsOf(value);
  // A function's body is not in the query's text.
  const isShown = target.location !== undefined && !('ColumnRef' in node) && callAround(scope) === undefined;
  const edges = isShown ? computedBy(target, value.edges) : value.edges;
  return [named(target.name ?? dialect.nameOf(node, scope), { ...value, edges })];
}

/** Each column of the result is the column at that position in any of the rows or queries. */
function byPosition(lists: readonly (readonly Column[])[]): Column[] {
  const first = lists[0]!;
  if (lists.some((list) => list.length !== first.length)) {
    throw new Unresolved('it combines rows with different numbers of columns');
  }
  const at = (index: number): Value[] => lists.map((list) => list[index]!);
  return first.map((column, index) => named(column.name, anyOf(at(index), 'IDENTITY')));
}

function traceValues(lists: readonly Node[], scope: Scope): Table {
  const rows = lists.map((list) => itemsOf(list).flatMap((val) => traceTarget({ val, name: '' }, scope)));
  const columns = byPosition(rows).map((column, index) => named(`column${index + 1}`, column));
  return { columns, influences: NO_EDGES };
}

/** The operands of `a UNION b UNION c ...`, which the parser nests one level each. */
function operandsOf(query: SelectStmt): SelectStmt[] {
  const operands = [query.rarg!];
  let left = query.larg!;
  const hasOwnClauses = (): unknown =>
    left.withClause ?? left.sortClause ?? left.limitCount ?? left.limitOffset;
  for (; left.op === query.op && left.all === query.all && !hasOwnClauses(); left = left.larg!) {
    operands.push(left.rarg!);
  }
  return [left, ...operands.reverse()];
}

function traceSetOperation(query: SelectStmt, scope: Scope): Table {
  const tables = operandsOf(query).map((operand) => traceSelect(operand, scope));
  const combined = byPosition(tables.map((table) => table.columns));
  const keepsEveryRow = query.op === 'SETOP_UNION' && query.all;
  const comparing = keepsEveryRow
    ? NO_EDGES
    : usedAs(query.op === 'SETOP_UNION' ? 'GROUP_BY' : 'FILTER', combined);
  return {
    // No value of EXCEPT's right side reaches the result.
    columns: query.op === 'SETOP_EXCEPT' ? tables[0]!.columns : combined,
    influences: union([...tables.map((table) => table.influences), comparing]),
  };
}

function traceDistinct(keys: readonly Node[], columns: readonly Column[], scope: Scope): Edges {
  // Plain DISTINCT is a list of one empty node.
  const isPlain = keys.some((key) => Object.keys(key).length === 0);
  return usedAs('GROUP_BY', isPlain ? columns : sortKeys(keys, columns, scope));
}

function tracePlainSelect(query: SelectStmt, outer: Scope): Table {
  const items = traceFrom(query.fromClause ?? [], outer);
  const windows = query.windowClause?.map((node) => unwrap('WindowDef', node));
  const scope = { ...within(outer, items), windows };
  const columns = (query.targetList ?? []).flatMap((node) => {
    const expanded = traceTarget(unwrap('ResTarget', node), scope);
    scope.trace.spend(expanded.length);
    return expanded;
  });
  const late = scope.trace.dialect.aliasesComeFirst
    ? withColumns(scope, { columns, influences: NO_EDGES })
    : scope;
  const influences = union([
    ...items.map((item) => item.influences),
    traceAs('FILTER', [query.whereClause], scope),
    usedAs('GROUP_BY', groupingKeys(query.groupClause ?? [], columns, scope)),
    traceAs('FILTER', [query.havingClause], late),
    traceDistinct(query.distinctClause ?? [], columns, scope),
    usedAs('SORT', sortKeys(query.sortClause ?? [], columns, late)),
    traceAs('FILTER', [query.limitCount, query.limitOffset], outer),
  ]);
  return { columns, influences };
}

/** ORDER BY and LIMIT after VALUES or a set operation, where only the result's columns can be named. */
function sortedAndLimited(table: Table, query: SelectStmt, scope: Scope): Table {
  const influences = union([
    table.influences,
    usedAs('SORT', sortKeys(query.sortClause ?? [], table.columns, withColumns(scope, table))),
    traceAs('FILTER', [query.limitCount, query.limitOffset], scope),
  ]);
  return { columns: table.columns, influences };
}

function traceBody(query: SelectStmt, scope: Scope): Table {
  if (query.larg !== undefined) return sortedAndLimited(traceSetOperation(query, scope), query, scope);
  if (query.valuesLists !== undefined)
    return sortedAndLimited(traceValues(query.valuesLists, scope), query, scope);
  return tracePlainSelect(query, scope);
}

export function traceSelect(query: SelectStmt, outer: Scope): Table {
  for (const clause of Object.keys(query)) if (!KNOWN_CLAUSES.has(clause)) unsupported(clause);
  const table = traceBody(query, withCtes(query.withClause, outer));
  if (table.columns.length > LIMITS.columns) {
    throw new Unresolved(`it has more than ${counted(LIMITS.columns, 'column')}`, 'LIMIT_EXCEEDED');
  }
  outer.trace.spend(
    table.columns.reduce((sum, column) => sum + column.edges.size, STEPS_PER_SELECT + table.influences.size),
  );
  return table;
}

function bareName(key: Node): string | undefined {
  const [only, ...others] = 'ColumnRef' in key ? key.ColumnRef.fields! : [];
  return only !== undefined && others.length === 0 && 'String' in only ? only.String.sval : undefined;
}

/** A key is the position of a result column, the name of one, or an expression over the input. */
function traceKey(key: Node, results: readonly Column[], scope: Scope): Value {
  if ('A_Const' in key && key.A_Const.ival !== undefined) {
    const column = results[(key.A_Const.ival.ival ?? 0) - 1];
    if (column === undefined)
      throw new Unresolved('it sorts or groups by a position that is not in the result');
    return column;
  }
  const name = bareName(key);
  return results.find((column) => column.name === name) ?? traceExpression(key, scope);
}

/** For ORDER BY and DISTINCT ON, where a result's name outranks an input column. */
function sortKeys(keys: readonly Node[], results: readonly Column[], scope: Scope): Value[] {
  return keys.map((key) => traceKey('SortBy' in key ? key.SortBy.node! : key, results, scope));
}

function groupingKeys(keys: readonly Node[], results: readonly Column[], scope: Scope): Value[] {
  return keys.flatMap((key) => {
    if ('GroupingSet' in key) return groupingKeys(key.GroupingSet.content ?? [], results, scope);
    if ('RowExpr' in key && key.RowExpr.row_format === 'COERCE_IMPLICIT_CAST') {
      return groupingKeys(key.RowExpr.args ?? [], results, scope);
    }
    const name = bareName(key);
    const isInput = name !== undefined && !scope.trace.dialect.aliasesComeFirst && columnIn(scope, name);
    return isInput ? traceExpression(key, scope) : traceKey(key, results, scope);
  });
}
