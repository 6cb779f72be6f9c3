import { type CatalogType, quoted } from '@faucet/core';
import { Unresolved } from '../unresolved.ts';
import { type Edges, NO_EDGES, type Use, usedAs } from './edges.ts';

/** As much of a type as it takes to count and name columns. An array has the shape of its elements. */
export type Shape =
  | 'scalar'
  | 'unknown'
  /** Built from several columns, and it is no longer known which field holds which. */
  | 'packed'
  /** A composite whose fields all have the origins of the whole. */
  | { readonly fields: readonly string[] }
  /** A whole-row reference. */
  | { readonly row: readonly Column[] };

export interface Value {
  readonly edges: Edges;
  readonly shape: Shape;
}

export interface Column extends Value {
  readonly name: string;
  /** Can be named, but is no part of `*`. */
  readonly hidden?: boolean;
  /** To be reported if the column is used. */
  readonly gap?: string;
}

/** What a query or an item of FROM yields. */
export interface Table {
  readonly columns: readonly Column[];
  /** What decides which rows there are, and their order. */
  readonly influences: Edges;
}

export const CONSTANT: Value = { edges: NO_EDGES, shape: 'scalar' };

export const named = (name: string, { edges, shape }: Value): Column => ({ name, edges, shape });
export const visible = (columns: readonly Column[]): Column[] => columns.filter((column) => !column.hidden);

const isRow = (shape: Shape): boolean => shape === 'packed' || (typeof shape === 'object' && 'row' in shape);

export function shapeOfType(type: CatalogType | undefined): Shape {
  if (type?.fields !== undefined) return { fields: type.fields };
  // unnest makes three columns of a tsvector.
  return type === undefined || /^(record|tsvector)\b|\bstruct\b/i.test(type.type) ? 'unknown' : 'scalar';
}

/** The shape of a value that has the type of one of these. A scalar among composites is a NULL or an index. */
export function commonShape(values: readonly Pick<Value, 'shape'>[]): Shape {
  const shapes = values.map((value) => value.shape).filter((shape) => shape !== 'scalar');
  if (shapes.some(isRow)) return 'packed';
  return new Set(shapes.map((shape) => JSON.stringify(shape))).size > 1 ? 'unknown' : (shapes[0] ?? 'scalar');
}

export function computed(values: readonly Value[], shape: Shape = 'scalar'): Value {
  return { edges: usedAs('TRANSFORMATION', values), shape };
}

/** A value that is one of these, or an array of them. */
export function anyOf(values: readonly Value[], use: Use = 'TRANSFORMATION'): Value {
  return { edges: usedAs(use, values), shape: commonShape(values) };
}

export function rowOf(columns: readonly Column[]): Value {
  const row = visible(columns);
  return computed(row, { row });
}

/** The columns of `(value).*`. */
export function fieldsOf(value: Value): readonly Column[] {
  const { shape } = value;
  if (typeof shape === 'string') throw new Unresolved('it expands a value whose fields are not known');
  if ('row' in shape) return shape.row;
  const field = computed([value], 'unknown');
  return shape.fields.map((name) => named(name, field));
}

const indexes = new WeakMap<readonly Column[], Map<string, Column[]>>();

function indexOf(columns: readonly Column[]): Map<string, Column[]> {
  let index = indexes.get(columns);
  if (index === undefined) {
    index = new Map();
    for (const column of columns)
      index.set(column.name, [...(index.get(column.name) ?? []).slice(0, 1), column]);
    indexes.set(columns, index);
  }
  return index;
}

export function findColumn(lists: readonly (readonly Column[])[], name: string): Column | undefined {
  const [column, other] = lists.flatMap((columns) => indexOf(columns).get(name) ?? []);
  if (other !== undefined) throw new Unresolved(`the column name ${quoted(name)} is ambiguous`);
  return column;
}

export function noColumn(name: string): never {
  throw new Unresolved(`there is no column ${quoted(name)}`);
}

export function columnOf(columns: readonly Column[], name: string): Column {
  return findColumn([columns], name) ?? noColumn(name);
}

/** Applies a list of column aliases, which may be shorter than the columns. */
export function renamed(columns: readonly Column[], names: readonly string[]): readonly Column[] {
  if (names.length === 0) return columns;
  if (names.length > visible(columns).length) throw new Unresolved('it has more column aliases than columns');
  return columns.map((column, index) => ({ ...column, name: names[index] ?? column.name }));
}

export function castGap({ type }: CatalogType): string {
  return `A cast to or from the type ${quoted(type)} may read tables that are not listed.`;
}
