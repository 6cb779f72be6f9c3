import { counted, LIMITS } from '@faucet/core';
import { type Edges, NO_EDGES, union, usedAs, weightOf } from '../trace/edges.ts';
import { unsupported } from '../trace/nodes.ts';
import { addNotes, type Notes, newNotes } from '../trace/scope.ts';
import { anyOf, type Value } from '../trace/values.ts';
import { Unresolved } from '../unresolved.ts';
import { traceAs, traceEach } from './expressions.ts';
import { relabelled, traceFrom } from './from.ts';
import { type Labelled, labelled, type Rows, type Scope, within } from './scope.ts';
import { traceTarget } from './stars.ts';
import { type Cte, type Expression, fold, type Query } from './tree.ts';

/** What a query level costs before its edges are counted. */
const STEPS_PER_SELECT = 100;

/** A key is the position of a result column, the name of one, or an expression over the input. */
function traceKey(key: Expression, results: readonly Labelled[], scope: Scope): readonly Value[] {
  const position = key.class === 'POSITIONAL_REFERENCE' ? key.index : key.value?.value;
  if (typeof position === 'number' && results[position - 1] !== undefined) return [results[position - 1]!];
  if (key.class === 'COLLATE') return traceKey(key.child!, results, scope);
  // ORDER BY ALL
  if (key.class === 'STAR' && key.columns && !key.expr && key.exclude_list!.length === 0) return results;
  const name = key.column_names?.length === 1 ? fold(key.column_names[0]!) : undefined;
  const result = results.findLast((column) => column.name === name);
  return result === undefined ? traceEach([key], scope) : [result];
}

function traceModifiers({ modifiers }: Query, results: readonly Labelled[], scope: Scope): Edges {
  const keys = (nodes: readonly Expression[]): Value[] =>
    nodes.flatMap((key) => traceKey(key, results, scope));
  return union(
    modifiers.map(({ orders, distinct_on_targets: distinct, limit, offset }) => {
      if (orders !== undefined) return usedAs('SORT', keys(orders.map(({ expression }) => expression)));
      if (distinct !== undefined) return usedAs('GROUP_BY', distinct.length === 0 ? results : keys(distinct));
      return traceAs('FILTER', [limit, offset], scope);
    }),
  );
}

/** In GROUP BY, an input column outranks a result's name. */
function groupingKeys(query: Query, results: readonly Labelled[], scope: Scope): readonly Value[] {
  if (query.aggregate_handling === 'FORCE_AGGREGATES')
    return results.filter(({ isAggregate }) => !isAggregate);
  return query.group_expressions!.flatMap((key) =>
    key.class === 'CONSTANT' ? traceKey(key, results, scope) : traceEach([key], scope),
  );
}

function traceSelect(query: Query, outer: Scope): Rows {
  const from = traceFrom(query.from_table!, outer);
  const [columns, aliases]: [Labelled[], Labelled[]] = [[], []];
  const scope = { ...within(outer, from), aliases, aggregates: { count: 0 } };
  for (const node of query.select_list!) {
    const expanded = traceTarget(node, scope);
    scope.tracing.spend(expanded.length);
    columns.push(...expanded);
    if (node.alias) aliases.push(...expanded);
  }
  const influences = union([
    from.influences,
    usedAs('FILTER', traceEach([query.where_clause, query.qualify], scope)),
    usedAs('GROUP_BY', groupingKeys(query, columns, scope)),
    usedAs('FILTER', traceEach([query.having], { ...scope, isHaving: true })),
    traceModifiers(query, columns, scope),
  ]);
  return { columns, influences };
}

function combined(left: Rows, right: Rows, operation: string, keepsRepeats: boolean): Rows {
  const isByName = operation === 'UNION_BY_NAME';
  const all = [...left.columns, ...right.columns];
  if (isByName ? all.some(({ name }) => name === '') : left.columns.length !== right.columns.length)
    throw new Unresolved(
      isByName
        ? 'it combines by name a column that has no alias'
        : 'it combines rows with different numbers of columns',
    );
  const groups = isByName
    ? Array.from(new Set(all.map(({ name }) => name)), (name) => all.filter((each) => each.name === name))
    : left.columns.map((column, at) => [column, right.columns[at]!]);
  const columns = groups.map((group) => labelled(group[0]!.label, anyOf(group, 'IDENTITY')));
  const isUnion = operation.startsWith('UNION');
  const comparing = isUnion && keepsRepeats ? NO_EDGES : usedAs(isUnion ? 'GROUP_BY' : 'FILTER', columns);
  return {
    // No value of EXCEPT's right side reaches the result.
    columns: operation === 'EXCEPT' ? left.columns : columns,
    influences: union([left.influences, right.influences, comparing]),
  };
}

function traceRecursion(query: Query, scope: Scope): Rows {
  if (query.key_targets?.length) unsupported('USING KEY');
  const weigh = ({ columns, influences }: Rows): number =>
    columns.reduce((sum, { edges }) => sum + weightOf(edges), weightOf(influences));
  const seed = traceQueryNode(query.left!, scope);
  for (let assumed = seed; ; ) {
    const itself = { ...assumed, columns: relabelled(assumed.columns, query.aliases) };
    const ctes = new Map([[fold(query.cte_name!), (): Rows => itself]]);
    const rows = combined(
      assumed,
      traceQueryNode(query.right!, { ...within(scope), ctes }),
      'UNION',
      query.union_all!,
    );
    if (weigh(rows) <= weigh(assumed)) return rows;
    assumed = rows;
  }
}

function traceBody(query: Query, scope: Scope): Rows {
  if (query.type === 'SELECT_NODE') return traceSelect(query, scope);
  if (query.type !== 'SET_OPERATION_NODE' && query.type !== 'RECURSIVE_CTE_NODE') unsupported(query.type);
  const rows =
    query.type === 'RECURSIVE_CTE_NODE'
      ? traceRecursion(query, scope)
      : combined(
          traceQueryNode(query.left!, scope),
          traceQueryNode(query.right!, scope),
          query.setop_type!,
          query.setop_all!,
        );
  const modified = traceModifiers(query, rows.columns, within(scope, { ...rows, ranges: [] }));
  return { columns: rows.columns, influences: union([rows.influences, modified]) };
}

/** Traces a CTE when it is first read, so one that nothing uses reads nothing. */
function cteReader({ query, aliases }: Cte, outer: Scope): (reader: Notes) => Rows {
  const notes = newNotes();
  let rows: Rows | undefined;
  return (reader) => {
    rows ??= traceQueryNode(query.node, { ...outer, notes });
    addNotes(reader, notes);
    return { ...rows, columns: relabelled(rows.columns, aliases) };
  };
}

export function traceQueryNode(query: Query, outer: Scope): Rows {
  // Each CTE sees those before it.
  const scope = query.cte_map.map.reduce(
    (before: Scope, { key, value }) => ({
      ...within(before),
      ctes: new Map([[fold(key), cteReader(value, before)]]),
    }),
    outer,
  );
  const rows = traceBody(query, scope);
  if (rows.columns.length > LIMITS.columns)
    throw new Unresolved(`it has more than ${counted(LIMITS.columns, 'column')}`, 'LIMIT_EXCEEDED');
  outer.tracing.spend(
    rows.columns.reduce((sum, { edges }) => sum + edges.size, STEPS_PER_SELECT + rows.influences.size),
  );
  return rows;
}
