import { type CatalogRelation, quoted, type SqlName } from '@faucet/core';
import { wordSet } from '@faucet/core/basics/sql-tokens.ts';
import { usedAs } from '../trace/edges.ts';
import type { QueryText } from '../trace/query-text.ts';
import type { Notes, Trace } from '../trace/scope.ts';
import {
  anyOf,
  CONSTANT,
  type Column,
  columnOf,
  computed,
  findColumn,
  noColumn,
  rowOf,
  type Table,
  type Value,
} from '../trace/values.ts';
import { Unresolved } from '../unresolved.ts';
import { type Expression, fold } from './tree.ts';

/** A column's `name` is folded. Its shape is 'packed' for a list of structs, and 'unknown' for what may be a struct. */
export interface Labelled extends Column {
  /** The name as it is spelled, which a pattern in COLUMNS matches. */
  readonly label: string;
  /** The name of the FROM item that it is in. */
  readonly table?: string;
  readonly isAggregate?: boolean;
}

export interface Rows extends Table {
  readonly columns: readonly Labelled[];
}

export interface Range {
  readonly name: string;
  readonly schema?: string;
  readonly columns: readonly Labelled[];
}

export interface FromItem extends Rows {
  readonly ranges: readonly Range[];
}

export interface FunctionFacts {
  readonly isAggregate: boolean;
  readonly isBuiltIn: boolean;
  readonly mayReadTables: boolean;
}

/** The state of tracing one query. */
export interface Tracing extends Pick<Trace, 'columnsOf' | 'spend'> {
  readonly text: QueryText;
  relation(name: SqlName): CatalogRelation | undefined;
  readonly functions: ReadonlyMap<string, FunctionFacts>;
  /** Those of these names that a pattern, a list or a lambda picks, in its order. */
  pick(selector: Expression, names: readonly string[]): readonly string[];
}

export interface Scope {
  readonly tracing: Tracing;
  readonly notes: Notes;
  readonly parent?: Scope;
  readonly from?: FromItem;
  readonly ctes?: ReadonlyMap<string, (reader: Notes) => Rows>;
  /** The select list so far. A name means one of these if no column has it. */
  readonly aliases?: readonly Labelled[];
  /** In HAVING, outside an aggregate, a name that is both may mean either. */
  readonly isHaving?: boolean;
  readonly lambdaParameters?: ReadonlyMap<string, Value>;
  /** What COLUMNS stands for in this copy of its expression. */
  readonly picked?: Labelled;
  /** Counts the aggregates that this query level has used so far. */
  readonly aggregates?: { count: number };
}

const CONSTANTS =
  wordSet(`current_catalog current_date current_role current_schema current_time current_timestamp
  current_user localtime localtimestamp session_user user`);

export const labelled = (label: string, { edges, shape }: Value): Labelled => ({
  name: fold(label),
  label,
  edges,
  shape,
});

export function within(parent: Scope, from?: FromItem): Scope {
  return { tracing: parent.tracing, notes: parent.notes, parent, from };
}

/** A value computed from these, which is a struct if any of them may be. */
export function derived(values: readonly Value[]): Value {
  return computed(values, values.every(({ shape }) => shape === 'scalar') ? 'scalar' : 'unknown');
}

export function fieldOf(value: Value, name: string): Value {
  const { shape } = value;
  const field = typeof shape === 'object' && 'row' in shape ? columnOf(shape.row, fold(name)) : undefined;
  return field ? { edges: usedAs('TRANSFORMATION', [field]), shape: field.shape } : derived([value]);
}

function rangeIn({ from }: Scope, name: string, schema?: string): Range | undefined {
  const [range, other] = (from?.ranges ?? []).filter(
    (each) => each.name === name && (!schema || each.schema === schema),
  );
  if (other !== undefined) throw new Unresolved(`the table name ${quoted(name)} is ambiguous`);
  return range;
}

/** What the start of a path means at one level, and how many of its parts that takes. */
function startIn(level: Scope, path: readonly string[]): [Value, number] | undefined {
  const [name] = path as [string];
  const parameter = level.lambdaParameters?.get(name);
  if (parameter !== undefined) return [parameter, 1];
  for (let at = Math.min(3, path.length - 1); at > 0; at--) {
    const range = rangeIn(level, path[at - 1]!, path[at - 2]);
    const column = range && findColumn([range.columns], path[at]!);
    if (column !== undefined) return [column, at + 1];
  }
  const column = level.from && findColumn([level.from.columns], name);
  const alias = level.aliases?.findLast((each) => each.name === name);
  if (column !== undefined) return [alias && level.isHaving ? anyOf([column, alias]) : column, 1];
  const range = rangeIn(level, name);
  if (range !== undefined) return [rowOf(range.columns), 1];
  if (alias?.isAggregate && level.aggregates) level.aggregates.count++;
  return alias && [alias, 1];
}

/** A path starts at a column, which a table may qualify, and goes on through struct fields. */
export function findValue(written: readonly string[], scope: Scope): Value | undefined {
  const path = written.map(fold);
  for (let level: Scope | undefined = scope; level !== undefined; level = level.parent) {
    const [start, used] = startIn(level, path) ?? [];
    if (start === undefined) continue;
    const { gap } = start as Column;
    if (gap !== undefined) scope.notes.gaps.add(gap);
    return path.slice(used).reduce(fieldOf, start);
  }
  return path.length === 1 && CONSTANTS.has(path[0]!) ? CONSTANT : undefined;
}

export function valueAt(path: readonly string[], scope: Scope): Value {
  return findValue(path, scope) ?? noColumn(path.join('.'));
}

/** The columns that `name.*` stands for: those of a table, or the fields of a struct. */
export function columnsUnder(name: string, scope: Scope): readonly Labelled[] {
  return rangeIn(scope, fold(name))?.columns ?? fieldsOf(valueAt([name], scope));
}

export function fieldsOf(value: Value): readonly Labelled[] {
  const { shape } = value;
  if (typeof shape === 'string') throw new Unresolved('it expands a value whose fields are not known');
  const names = 'row' in shape ? shape.row.map(({ name }) => name) : shape.fields;
  return names.map((name) => labelled(name, fieldOf(value, name)));
}
