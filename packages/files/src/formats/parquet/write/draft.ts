import { type FieldType, isList, isMap, isShortestDouble, Numeral, type Value } from '@faucet/core';
import { fitsInt64 } from '@faucet/core/fit/number-fit.ts';
import { type ColumnType, type LeafType, MOST_DECIMAL_DIGITS, nativeColumnOf } from '../column-type.ts';

/** The most that Spark, DuckDB and the warehouses read as a decimal. */
const USUAL_DECIMAL_DIGITS = 38;
const USUAL_SCALE = 18;
/** An object with more keys than this has data for keys. */
const MOST_MEMBERS = 200;
/** Readers refuse a schema that is much deeper. */
const DEEPEST_NESTING = 16;

interface Digits {
  readonly whole: number;
  readonly scale: number;
}

/** What is known so far of a column's type. Seeing more values only widens it, so it holds all that it has seen. */
export type Draft =
  | { readonly is: 'settled'; readonly type: ColumnType }
  | { readonly is: 'unseen' }
  | ({ readonly is: 'number'; readonly allInt64: boolean; readonly allDouble: boolean } & Digits)
  /** Declared as exact, with no precision. */
  | ({ readonly is: 'decimal' } & Digits)
  /** Declared as an array of any number of dimensions. */
  | { readonly is: 'array'; readonly element: Draft }
  | { readonly is: 'list'; readonly item: Draft }
  | { readonly is: 'object'; readonly members: ReadonlyMap<string, Draft> }
  | { readonly is: 'string' | 'boolean' };

const UNSEEN: Draft = { is: 'unseen' };
const MIXED: Draft = { is: 'settled', type: { kind: 'json' } };
const NO_NUMBER: Draft & { is: 'number' } = {
  is: 'number',
  allInt64: true,
  allDouble: true,
  whole: 0,
  scale: 0,
};

export function draftOf(type: FieldType): Draft {
  const settled = nativeColumnOf(type) ?? declaredType(type);
  if (settled !== undefined) return { is: 'settled', type: settled };
  if (type.kind === 'decimal') return { is: 'decimal', whole: 0, scale: 0 };
  const element = type.element && draftOf(type.element);
  if (element === undefined || element === UNSEEN) return UNSEEN;
  // The lists inside an array of JSON are its values.
  return type.element!.kind === 'json' ? { is: 'list', item: element } : { is: 'array', element };
}

function declaredType({ kind, native, isInferred, precision, scale = 0 }: FieldType): LeafType | undefined {
  const name = native === undefined ? '' : `${native.system} ${native.name}`.toLowerCase();
  switch (kind) {
    case 'any':
    case 'array':
      return undefined;
    case 'text':
      return { kind: name === 'postgres uuid' ? 'uuid' : 'string' };
    case 'integer':
      return {
        kind,
        bits: /^postgres (smallint|integer)$/.test(name) ? 32 : 64,
        isSigned: !/bigint.*unsigned|^mysql bit/.test(name),
      };
    case 'float':
      return { kind: name === 'postgres real' ? 'float' : 'double' };
    case 'decimal':
      if (isInferred && precision !== undefined) return { kind, precision, scale };
      return declaredDecimal(name === 'bigquery numeric' ? '(38,9)' : name);
    case 'time':
    case 'timestamp':
    case 'timestamptz':
      return { kind, digits: 6 };
    default:
      return { kind };
  }
}

function declaredDecimal(name: string): LeafType | undefined {
  const [, digits, givenScale = '0'] = /\((\d+)(?:, ?(-?\d+))?\)/.exec(name) ?? [];
  // Postgres allows a scale that is negative, or above the precision.
  const scale = Math.max(0, Number(givenScale));
  const precision = Math.max(0, Number(digits) - Number(givenScale)) + scale;
  return precision <= MOST_DECIMAL_DIGITS ? { kind: 'decimal', precision, scale } : undefined;
}

export function widened(draft: Draft, value: Value, depth = 0): Draft {
  if (value === null || draft.is === 'settled') return draft;
  if (draft.is === 'decimal') {
    // A value that cannot fit is refused when it is written.
    const digits = value instanceof Numeral ? withDigits(draft, value) : draft;
    return digits.whole + digits.scale <= USUAL_DECIMAL_DIGITS ? { ...draft, ...digits } : draft;
  }
  if (draft.is === 'array') {
    if (!isList(value) || value.every((item) => item === null)) return draft;
    return widened({ is: 'list', item: value.some(isList) ? draft : draft.element }, value, depth);
  }
  const fits = (is: Draft['is']): boolean => draft.is === is || draft === UNSEEN;
  if (typeof value === 'string') return fits('string') ? { is: 'string' } : MIXED;
  if (typeof value === 'boolean') return fits('boolean') ? { is: 'boolean' } : MIXED;
  if (value instanceof Numeral) {
    if (!fits('number')) return MIXED;
    const known = draft.is === 'number' ? draft : NO_NUMBER;
    const allInt64 = known.allInt64 && value.isInteger && fitsInt64(value);
    return {
      is: 'number',
      allInt64,
      allDouble: known.allDouble && isShortestDouble(value),
      ...withDigits(known, value),
    };
  }
  if (depth === DEEPEST_NESTING || !fits(isMap(value) ? 'object' : 'list')) return MIXED;
  if (isList(value)) {
    const known = draft.is === 'list' ? draft.item : UNSEEN;
    return { is: 'list', item: value.reduce<Draft>((item, each) => widened(item, each, depth + 1), known) };
  }
  const members = new Map(draft.is === 'object' ? draft.members : []);
  for (const [key, each] of value) members.set(key, widened(members.get(key) ?? UNSEEN, each, depth + 1));
  const areNames = members.size <= MOST_MEMBERS && [...value.keys()].every((key) => key.isWellFormed());
  return areNames ? { is: 'object', members } : MIXED;
}

function withDigits({ whole, scale }: Digits, number: Numeral): Digits {
  const { digits, exponent } = number.toScientific();
  return { whole: Math.max(whole, exponent), scale: Math.max(scale, digits.length - exponent) };
}

export function settledType(draft: Draft): ColumnType {
  switch (draft.is) {
    case 'settled':
      return draft.type;
    case 'unseen':
      return { kind: 'string' };
    case 'number':
      if (draft.allInt64) return { kind: 'integer', bits: 64, isSigned: true };
      if (draft.allDouble) return { kind: 'double', isInferred: true };
      return draft.whole + draft.scale <= USUAL_DECIMAL_DIGITS ? roomyDecimal(draft) : { kind: 'json' };
    case 'decimal':
      return roomyDecimal(draft);
    case 'array':
      return { kind: 'list', item: settledType(draft.element) };
    case 'list':
      return { kind: 'list', item: settledType(draft.item) };
    case 'object': {
      const members = new Map(Array.from(draft.members, ([key, member]) => [key, settledType(member)]));
      // A struct must have a member.
      return members.size === 0 ? { kind: 'json' } : { kind: 'struct', members };
    }
    default:
      return { kind: draft.is };
  }
}

/** The same type for most samples, so that the files of different runs agree and later values have room. */
function roomyDecimal({ whole, scale }: Digits): LeafType {
  const precision = USUAL_DECIMAL_DIGITS;
  return { kind: 'decimal', precision, scale: Math.max(scale, Math.min(USUAL_SCALE, precision - whole)) };
}
