import { Numeral } from './numeral.ts';

/**
 * What a cell holds, in JSON's shape. Times, dates and bytes are strings in their JSON spelling, and
 * the field's type says which they are. An object is a Map, which keeps the order of keys such as
 * `2024` and has no special key.
 */
export type Value = null | boolean | string | Numeral | readonly Value[] | ValueMap;
export type ValueMap = ReadonlyMap<string, Value>;

/** `undefined` is an absent cell: the record has no such key, which is not the same as null. */
export type Cell = Value | undefined;

export type ValueKind = 'null' | 'boolean' | 'string' | 'integer' | 'number' | 'array' | 'object';

export function isList(value: Cell): value is readonly Value[] {
  return Array.isArray(value);
}

export function isMap(value: Cell): value is ValueMap {
  return value instanceof Map;
}

/** The numbers that JSON lacks, as a numeric field spells them. */
export function isNonFinite(value: Value): value is 'NaN' | 'Infinity' | '-Infinity' {
  return value === 'NaN' || value === 'Infinity' || value === '-Infinity';
}

export function kindOf(value: Value): ValueKind {
  if (value === null) return 'null';
  if (typeof value === 'string') return 'string';
  if (typeof value === 'boolean') return 'boolean';
  if (value instanceof Numeral) return value.isInteger ? 'integer' : 'number';
  return isList(value) ? 'array' : 'object';
}

/** Deep equality, with numbers compared by value and keys in any order. */
export function valuesEqual(a: Cell, b: Cell): boolean {
  if (a instanceof Numeral) return b instanceof Numeral && a.compare(b) === 0;
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, i) => valuesEqual(item, b[i]));
  if (isMap(a)) {
    return isMap(b) && a.size === b.size && [...a].every(([key, item]) => valuesEqual(item, b.get(key)));
  }
  return a === b;
}

/** Whether the result of a comparison, such as `Numeral.compare`, satisfies each operator of a config. */
export const ORDERINGS = {
  gt: (order: number): boolean => order > 0,
  gte: (order: number): boolean => order >= 0,
  lt: (order: number): boolean => order < 0,
  lte: (order: number): boolean => order <= 0,
};
