// The types of the columns that a load adds, and the wider ones that an old column can take.
import { type FieldType, isList, type Numeral, textOf, type Value } from '@faucet/core';
import { numberIn } from '@faucet/core/fit/typed-text.ts';
import { succeeds } from '@faucet/core/fit/unfit.ts';
import { declaredType, digitsOfType, type Picked, pickFor } from '@faucet/duckdb/types/pick.ts';
import { textForColumn } from '@faucet/duckdb/types/to-text.ts';
import {
  BIGINT,
  DOUBLE,
  type DuckType,
  decimalType,
  duckType,
  MOST_DECIMAL_DIGITS,
} from '@faucet/duckdb/types/type.ts';
import type { FieldValues, TypePicker } from '@faucet/tables/write/dialect.ts';

/** A decimal whose scale comes from its values gets at least this one, which leaves room for those of later loads. */
const ROOMY_SCALE = 9;
const INTEGERS = [duckType('SMALLINT'), duckType('INTEGER'), BIGINT];

export interface ColumnType extends DuckType {
  /** No value has shown the type, so it says nothing against the one that a column has. */
  readonly isOpen?: boolean;
}

function roomy({ type, digits, items, hasOnlyNulls }: Picked): DuckType {
  if (items !== undefined) return duckType(`${roomy(items).sql}[]`);
  if (type.name !== 'DECIMAL' || (digits === undefined && !hasOnlyNulls)) return type;
  const room = MOST_DECIMAL_DIGITS - (digits?.whole ?? 0);
  return decimalType(MOST_DECIMAL_DIGITS, Math.max(type.scale!, Math.min(ROOMY_SCALE, room)));
}

export function typePicker(before?: Picked): TypePicker<ColumnType> {
  return async ({ field, values }) => {
    const picked = pickFor(field.type, values, before);
    // The digits of one run's files say little of the next run's.
    const seen = field.type.isInferred ? { digits: digitsOfType(picked.type), ...picked } : picked;
    return { type: { ...roomy(seen), isOpen: picked.hasOnlyNulls }, next: typePicker(picked) };
  };
}

export function isSameType(one: ColumnType, other: ColumnType): boolean {
  return one.sql === other.sql && !one.isOpen && !other.isOpen;
}

/** Whether a column can go from one type to the other with no change to any value. */
export function widens(from: ColumnType, to: ColumnType): boolean {
  if (from.isOpen || to.isOpen) return Boolean(from.isOpen);
  if (from.kind === 'array' && to.kind === 'array')
    return to.size === undefined && widens(from.element!, to.element!);
  if (from.range && to.range) return to.range[0] <= from.range[0] && from.range[1] <= to.range[1];
  if (to.name === 'DECIMAL' && from.precision !== undefined)
    return to.scale! >= from.scale! && to.precision! - to.scale! >= from.precision - from.scale!;
  return (from.name === 'FLOAT' && to.name === 'DOUBLE') || (from.name === 'ENUM' && to.name === 'VARCHAR');
}

export function widerType(type: ColumnType, { field, values }: FieldValues): ColumnType | undefined {
  const declared = declaredType(field.type);
  if (declared !== undefined && (declared.sql === type.sql || widens(declared, type))) return undefined;
  if (type.name === 'ENUM' && declared?.name === 'ENUM') return widerFor(type, field.type, values());
  return type.kind === 'text' ? undefined : widerFor(type, field.type, values());
}

function widerFor(type: DuckType, from: FieldType, values: readonly Value[]): DuckType | undefined {
  if (type.kind === 'array') {
    const items = values.filter(isList).flat(1) as Value[];
    const wider = widerFor(type.element!, from.element ?? from, items);
    return wider && duckType(`${wider.sql}[${type.size ?? ''}]`);
  }
  const holds = (candidate: DuckType, value: Value): boolean =>
    succeeds(() => textForColumn(value, from, candidate));
  const unfit = values.filter((value) => !holds(type, value));
  if (unfit.length > 0 && type.name === 'ENUM') return duckType('VARCHAR');
  // What is no number at all needs no widening.
  const numbers = unfit
    .map(textOf)
    .filter((text) => succeeds(() => numberIn(text)))
    .map(numberIn);
  if (numbers.length === 0) return undefined;
  const ladder =
    type.name === 'FLOAT' ? [DOUBLE] : type.precision === undefined ? [] : exactLadder(type, numbers);
  return ladder.find((wider) => numbers.every((number) => holds(wider, number)));
}

/** The last may have fewer whole digits than the column has now. DuckDB refuses the change if an old value needs them. */
function exactLadder(type: DuckType, numbers: readonly Numeral[]): DuckType[] {
  const picked = roomy(pickFor({ kind: 'decimal' }, () => numbers, undefined));
  const isWhole = numbers.every((number) => number.isInteger);
  const scale = Math.max(type.scale!, isWhole ? 0 : (picked.scale ?? 0));
  return [...INTEGERS.filter((integer) => widens(type, integer)), decimalType(MOST_DECIMAL_DIGITS, scale)];
}
