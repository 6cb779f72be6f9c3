import { type CatalogRelation, quoted, type SqlName } from '@faucet/core';
import { datasetWide, NO_EDGES, union, usedAs } from '../trace/edges.ts';
import { dotted, unsupported } from '../trace/nodes.ts';
import { anyOf, columnOf, computed, visible } from '../trace/values.ts';
import { Unresolved } from '../unresolved.ts';
import { elementOf, isUnnest } from './calls.ts';
import { also, traceAll, traceAs } from './expressions.ts';
import { type FromItem, type Labelled, labelled, type Rows, type Scope, within } from './scope.ts';
import { traceQueryNode } from './select.ts';
import { fold, type TableReference } from './tree.ts';

const JSON_COLUMNS = ['key', 'value', 'type', 'atom', 'id', 'parent', 'fullkey', 'path'];
/** The table functions that read nothing but their arguments, with their columns. */
const TABLE_FUNCTIONS = new Map([
  ['range', ['range']],
  ['generate_series', ['generate_series']],
  ['json_each', JSON_COLUMNS],
  ['json_tree', JSON_COLUMNS],
]);

export function nameOfTable({ catalog_name, schema_name, table_name }: TableReference): SqlName {
  return { database: catalog_name || undefined, schema: schema_name || undefined, name: table_name! };
}

/** Applies a list of column aliases. A name that comes again gets a number, as in DuckDB. */
export function relabelled(columns: readonly Labelled[], aliases: readonly string[] = []): Labelled[] {
  const taken = new Set<string>();
  return columns.map((column, index) => {
    if (column.hidden) return column;
    const wanted = aliases[index] ?? column.label;
    let label = wanted;
    for (let number = 1; wanted !== '' && taken.has(fold(label)); number++) label = `${wanted}_${number}`;
    taken.add(fold(label));
    return { ...labelled(label, column), gap: column.gap };
  });
}

function item(rows: Rows, node: TableReference, ownName: string, schema?: string): FromItem {
  const name = fold(node.alias || ownName);
  const columns = relabelled(rows.columns, node.column_name_alias).map((column) => ({
    ...column,
    table: name,
  }));
  return {
    columns,
    influences: rows.influences,
    ranges: [{ name, schema: node.alias ? undefined : schema, columns }],
  };
}

function storedColumns(relation: CatalogRelation, { tracing }: Scope): Labelled[] {
  const columns = tracing.columnsOf(relation).map((column, index): Labelled => {
    const { name = column.name, type = '' } = relation.columns[index] ?? {};
    const isList = column.shape !== 'scalar' && type.endsWith(']');
    return { ...column, label: name, shape: isList ? 'packed' : column.shape };
  });
  // A column of the table's own hides `rowid`.
  return columns.filter(
    (column) => !column.hidden || columns.find(({ name }) => name === column.name) === column,
  );
}

function traceTable(node: TableReference, scope: Scope): FromItem {
  const wanted = nameOfTable(node);
  for (let level: Scope | undefined = scope; level && wanted.schema === undefined; level = level.parent) {
    const cte = level.ctes?.get(fold(wanted.name));
    if (cte !== undefined) return item(cte(scope.notes), node, wanted.name);
  }
  const relation = scope.tracing.relation(wanted);
  // A file's path may stand for a table, and is a literal.
  if (relation === undefined)
    throw new Unresolved(
      /\W/.test(wanted.name)
        ? 'it reads a file or a table that is not known'
        : `there is no table or view ${quoted(dotted(wanted))}`,
    );
  scope.notes.relations.add(relation);
  return item(
    { columns: storedColumns(relation, scope), influences: NO_EDGES },
    node,
    wanted.name,
    fold(relation.schema),
  );
}

function traceFunction(node: TableReference, scope: Scope): FromItem {
  const call = node.function!;
  const name = fold(call.function_name!);
  const labels = isUnnest(call) ? ['unnest'] : TABLE_FUNCTIONS.get(name);
  if (labels === undefined || scope.tracing.functions.get(name)?.isBuiltIn === false)
    throw new Unresolved(`the function ${quoted(name)} may read tables or files that are not listed`);
  const args = isUnnest(call) ? [] : traceAll(call.children!, scope);
  const value = isUnnest(call) ? elementOf(call, scope) : also(computed(args), usedAs('JOIN', args));
  const all = node.with_ordinality === 'WITH_ORDINALITY' ? [...labels, 'ordinality'] : labels;
  return item(
    { columns: all.map((label) => labelled(label, value)), influences: datasetWide(value.edges) },
    node,
    name,
  );
}

function traceValues(node: TableReference, scope: Scope): FromItem {
  const rows = node.values!.map((row) => traceAll(row, scope));
  const columns = rows[0]!.map((_, at) =>
    labelled(
      `col${at}`,
      anyOf(
        rows.flatMap((row) => row[at] ?? []),
        'IDENTITY',
      ),
    ),
  );
  return item({ columns, influences: NO_EDGES }, node, '');
}

function traceJoin(node: TableReference, scope: Scope): FromItem {
  const left = traceFrom(node.left!, scope);
  // Any item may use those to its left, with or without LATERAL.
  const right = traceFrom(node.right!, within(scope, left));
  const [ours, theirs] = [visible(left.columns), visible(right.columns)] as [Labelled[], Labelled[]];
  const names =
    node.ref_type === 'NATURAL'
      ? ours.map(({ name }) => name).filter((name) => theirs.some((each) => each.name === name))
      : node.using_columns!.map(fold);
  const pairs = new Map(names.map((name) => [name, [columnOf(ours, name), columnOf(theirs, name)] as const]));
  const ranges = [...left.ranges, ...right.ranges];
  scope.tracing.spend(ours.length + theirs.length);
  const both = { columns: [...ours, ...theirs], ranges, influences: NO_EDGES };
  const influences = union([
    left.influences,
    right.influences,
    usedAs('JOIN', [...pairs.values()].flat()),
    traceAs('JOIN', [node.condition], within(scope, both)),
  ]);
  const { join_type: type } = node;
  if (type === 'SEMI' || type === 'ANTI') return { ...left, influences };
  if (!['INNER', 'LEFT', 'RIGHT', 'FULL'].includes(type!)) unsupported(`${type} JOIN`);
  // A column of USING keeps the place that it has on the left.
  const merged = ours.map((column) => {
    const pair = pairs.get(column.name);
    if (pair === undefined || type === 'INNER' || type === 'LEFT') return column;
    return { ...column, ...labelled(column.label, type === 'FULL' ? anyOf(pair) : pair[1]) };
  });
  return { columns: [...merged, ...theirs.filter(({ name }) => !pairs.has(name))], ranges, influences };
}

export function traceFrom(node: TableReference, scope: Scope): FromItem {
  switch (node.type) {
    case 'EMPTY':
      return { columns: [], ranges: [], influences: NO_EDGES };
    case 'BASE_TABLE':
      return traceTable(node, scope);
    case 'SUBQUERY':
      return item(traceQueryNode(node.subquery!.node, scope), node, '');
    case 'TABLE_FUNCTION':
      return traceFunction(node, scope);
    case 'EXPRESSION_LIST':
      return traceValues(node, scope);
    case 'JOIN':
      return traceJoin(node, scope);
    default:
      return unsupported(node.type);
  }
}
