import { type Origin, originOf } from './provenance.ts';

export type TypeKind =
  | 'text'
  | 'boolean'
  | 'integer'
  | 'decimal'
  | 'float'
  | 'date'
  | 'time'
  | 'timestamp'
  | 'timestamptz'
  | 'bytes'
  | 'array'
  /** Declared as a JSON document. */
  | 'json'
  /** Not declared: each value says what it is, as in a JSON file. */
  | 'any';

export interface FieldType {
  readonly kind: TypeKind;
  /** Of an array, however many dimensions it has. */
  readonly element?: FieldType;
  /** The most digits of a number, where the native name has no `(precision,scale)` to say so. */
  readonly precision?: number;
  /** The most digits after the point, of such a number or of a time's seconds. */
  readonly scale?: number;
  /** Found from every cell of a run's files. A raw cell is then spelt as its value, and other files may differ. */
  readonly isInferred?: boolean;
  /** The source system's own name for it, while the values are still that system's. */
  readonly native?: { readonly system: string; readonly name: string };
}

export interface Field {
  readonly name: string;
  readonly type: FieldType;
  readonly origins: readonly Origin[];
}

export const TEXT: FieldType = { kind: 'text' };
export const ANY: FieldType = { kind: 'any' };

/** The digits of an unsigned 64-bit integer, which is the one integer type that a signed 64-bit column cannot hold. */
export const UINT64_DIGITS = { precision: 20, scale: 0 };

export function exceedsInt64({ kind, precision }: FieldType): boolean {
  return kind === 'integer' && precision === UINT64_DIGITS.precision;
}

/** Databases keep times only to the microsecond, so a column that faucet creates for these is text. */
export function exceedsMicroseconds({ kind, scale = 0 }: FieldType): boolean {
  return kind.startsWith('time') && scale > 6;
}

/** A field as a source hands it over: its own origin. */
export function sourceField(name: string, type: FieldType): Field {
  return { name, type, origins: originOf(name) };
}

/** Whether a value of this type can be an object or a list. If not, nobody need decode it to see. */
export function mayBeNested(type: FieldType): boolean {
  return type.kind === 'json' || type.kind === 'any' || type.kind === 'array';
}

export function isNumeric(kind: TypeKind): boolean {
  return kind === 'integer' || kind === 'decimal' || kind === 'float';
}
