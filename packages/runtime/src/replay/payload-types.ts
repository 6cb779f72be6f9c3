import {
  ANY,
  type Cell,
  type FieldType,
  isList,
  isNonFinite,
  Numeral,
  type TypeKind,
  type Value,
  type ValueMap,
} from '@faucet/core';
import type { Letter } from './letter.ts';

const isText = (value: Value): boolean => typeof value === 'string';
const isNumber = (value: Value): boolean => value instanceof Numeral || isNonFinite(value);

const FITS: Record<Exclude<TypeKind, 'any'>, (value: Value) => boolean> = {
  text: isText,
  boolean: (value) => typeof value === 'boolean',
  integer: (value) => value instanceof Numeral && value.isInteger,
  decimal: isNumber,
  float: isNumber,
  date: isText,
  time: isText,
  timestamp: isText,
  timestamptz: isText,
  bytes: isText,
  array: isList,
  json: () => true,
};

function typeNamed(name: Cell): FieldType {
  if (typeof name !== 'string') return ANY;
  if (name.endsWith('[]')) return { kind: 'array', element: typeNamed(name.slice(0, -2)) };
  return Object.hasOwn(FITS, name) ? { kind: name as TypeKind } : ANY;
}

/** The declared types of a payload's fields. A value that someone has edited into another type speaks for itself. */
export function typesOf({ types, payload }: Letter): Map<string, FieldType> {
  const restored = new Map<string, FieldType>();
  for (const [field, name] of types) {
    const type = typeNamed(name);
    const value = (payload as ValueMap).get(field) ?? null;
    if (type.kind !== 'any' && (value === null || FITS[type.kind](value))) restored.set(field, type);
  }
  return restored;
}
