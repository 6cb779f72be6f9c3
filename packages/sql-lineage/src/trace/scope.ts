import { type CatalogFunction, type CatalogRelation, quoted, type SqlName } from '@faucet/core';
import type { ColumnRef, Node, SubLink, WindowDef } from 'libpg-query';
import { Unresolved } from '../unresolved.ts';
import { datasetWide } from './edges.ts';
import type { Lookups } from './lookups.ts';
import { dotted } from './nodes.ts';
import {
  type Column,
  columnOf,
  computed,
  findColumn,
  rowOf,
  type Table,
  type Value,
  visible,
} from './values.ts';

/** Where dialects differ in what a name means. */
export interface Dialect {
  /** A column's name in the catalog, as the parsed query spells it. */
  fold(name: string): string;
  readonly systemColumns: readonly string[];
  /** The names of a row's number, which a table's integer key may stand for. */
  readonly rowIds?: readonly string[];
  /** The built-in functions whose result hides their input. */
  readonly masks: ReadonlySet<string>;
  /** Whether result names hide input columns throughout HAVING and ORDER BY, and alone in GROUP BY. */
  readonly aliasesComeFirst: boolean;
  valueOf(reference: ColumnRef, scope: Scope): Value;
  /** The columns that a star stands for; undefined for any other reference. */
  expand(reference: ColumnRef, scope: Scope): readonly Column[] | undefined;
  /** The name of a result column that was given none. */
  nameOf(expression: Node, scope: Scope): string;
}

/** The state of tracing one query. */
export interface Trace {
  readonly dialect: Dialect;
  readonly lookups: Lookups;
  /** The columns of a stored relation. */
  columnsOf(relation: CatalogRelation): readonly Column[];
  /** Counts work, and gives up on a query that would stall the run. */
  spend(steps: number): void;
  /** The first column name of each subquery in an expression. */
  readonly subqueryNames: Map<SubLink, string | undefined>;
}

/** Kept apart for each CTE, as one that nothing uses reads nothing. */
export interface Notes {
  readonly relations: Set<CatalogRelation>;
  readonly gaps: Set<string>;
}

export const newNotes = (): Notes => ({ relations: new Set(), gaps: new Set() });

/** Something in FROM that can qualify a column. */
export interface Range {
  readonly name: string;
  readonly columns: readonly Column[];
  /** Set when the relation has no alias, so that its schema may qualify it too. */
  readonly relation?: CatalogRelation;
  /** A function of one plain value: the range's name stands for that value, not for a row. */
  readonly isScalar?: boolean;
}

export interface FromItem extends Table {
  readonly ranges: readonly Range[];
}

export interface Scope {
  readonly trace: Trace;
  readonly notes: Notes;
  readonly parent?: Scope;
  readonly items: readonly FromItem[];
  readonly ctes?: ReadonlyMap<string, (reader: Notes) => Table>;
  readonly windows?: readonly WindowDef[];
  /** Set at the top of a function's body. */
  readonly call?: BodyCall;
}

export interface BodyCall {
  readonly args: readonly Value[];
  /** This function, and those whose bodies led to it. */
  readonly stack: readonly CatalogFunction[];
}

export const callAround = (scope: Scope): BodyCall | undefined => nearest(scope, (level) => level.call);

export function addNotes(notes: Notes, { relations, gaps }: Notes): void {
  for (const relation of relations) notes.relations.add(relation);
  for (const gap of gaps) notes.gaps.add(gap);
}

export function within(parent: Scope, items: readonly FromItem[]): Scope {
  return { trace: parent.trace, notes: parent.notes, parent, items };
}

/** A scope in which these columns can be named, unqualified. */
export function withColumns(parent: Scope, table: Table): Scope {
  return { ...within(parent, [{ ...table, ranges: [] }]), windows: parent.windows };
}

/** The first thing found, looking from this scope outwards. */
export function nearest<Found>(scope: Scope, find: (level: Scope) => Found | undefined): Found | undefined {
  for (let level: Scope | undefined = scope; level !== undefined; level = level.parent) {
    const found = find(level);
    if (found !== undefined) return found;
  }
  return undefined;
}

export function columnIn(level: Scope, name: string): Column | undefined {
  return findColumn(
    level.items.map((item) => item.columns),
    name,
  );
}

export function rangeIn(level: Scope, wanted: SqlName): Range | undefined {
  const [range, other] = level.items
    .flatMap((item) => item.ranges)
    .filter(
      ({ name, relation }) =>
        name === wanted.name &&
        (wanted.schema === undefined || wanted.schema === relation?.schema) &&
        (wanted.database === undefined || wanted.database === relation?.database),
    );
  if (other !== undefined) throw new Unresolved(`the table name ${quoted(dotted(wanted))} is ambiguous`);
  return range;
}

/** The columns of a bare `*`. */
export function allColumns(scope: Scope): Column[] {
  return scope.items.flatMap((item) => visible(item.columns));
}

export function read(column: Column, scope: Scope): Value {
  if (column.gap !== undefined) scope.notes.gaps.add(column.gap);
  return column;
}

export function wholeRange(range: Range): Value {
  return range.isScalar ? range.columns[0]! : rowOf(range.columns);
}

export function fieldOf(value: Value, name: string, scope: Scope): Value {
  const { shape } = value;
  if (typeof shape === 'object' && 'row' in shape) return columnOf(shape.row, name);
  if (shape !== 'packed') return computed([value], shape === 'scalar' ? 'scalar' : 'unknown');
  scope.notes.gaps.add(
    `The field ${quoted(name)} has no edges: it is taken from a row that the query builds.`,
  );
  return { edges: datasetWide(value.edges), shape };
}
