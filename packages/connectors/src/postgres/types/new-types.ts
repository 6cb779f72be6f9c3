// The types of the columns that a load adds, and the wider ones that an old column can take.
import {
  ANY,
  type Cell,
  type Column,
  exceedsInt64,
  exceedsMicroseconds,
  type FieldType,
  kindOf,
  Numeral,
  type TypeKind,
  textOf,
  type Value,
} from '@faucet/core';
import { fitsInt64 } from '@faucet/core/fit/number-fit.ts';
import { succeeds } from '@faucet/core/fit/unfit.ts';
import type { ColumnType, TypePicker } from '@faucet/tables/write/dialect.ts';
import { hasLargerSize } from '@faucet/tables/write/mirror/shape.ts';
import { MODIFIER_HEADER } from './altering-types.ts';
import { scaleOf, textForColumn } from './to-text.ts';
import { POSTGRES, type PostgresType } from './types.ts';

const TYPE_BY_KIND: Record<Exclude<TypeKind, 'any' | 'array'>, string> = {
  text: 'text',
  boolean: 'boolean',
  integer: 'bigint',
  decimal: 'numeric',
  float: 'double precision',
  date: 'date',
  time: 'time',
  timestamp: 'timestamp',
  timestamptz: 'timestamptz',
  bytes: 'bytea',
  json: 'jsonb',
};

/** A column's SQL type; null while it has held only nulls. */
type Sql = string | null;

/** A type as it is planned. The catalog gives the rest once a column has it. */
export interface NewType extends ColumnType {
  readonly hasOnlyNulls?: boolean;
}

/** `hasType` says whether this database has a type that the source's has, such as an enum. */
export function typePicker(
  hasType: (name: string) => Promise<boolean>,
  before: Sql = null,
): TypePicker<NewType> {
  async function declared(type: FieldType): Promise<string> {
    if (type.native?.system === POSTGRES && (await hasType(type.native.name))) return type.native.name;
    if (type.kind === 'array' && type.element !== undefined && type.element.kind !== 'any')
      return `${await declared(type.element)}[]`;
    if (exceedsInt64(type)) return 'numeric';
    if (exceedsMicroseconds(type)) return 'text';
    return type.kind === 'any' || type.kind === 'array' ? 'jsonb' : TYPE_BY_KIND[type.kind];
  }
  return async ({ field, cells }) => {
    const needed =
      field.type.kind === 'any' ? cells.values().reduce(widenFor, null) : await declared(field.type);
    const sql = widen(before, needed);
    const type = { sql: sql ?? 'text', kind: field.type.kind, hasOnlyNulls: sql === null };
    return { type, next: typePicker(hasType, sql) };
  };
}

function widenFor(type: Sql, cell: Cell): Sql {
  if (cell === undefined || cell === null) return type;
  switch (kindOf(cell)) {
    case 'string':
      return widen(type, 'text');
    case 'boolean':
      return widen(type, 'boolean');
    case 'integer':
      return widen(type, fitsInt64(cell as Numeral) ? 'bigint' : 'numeric');
    case 'number':
      return widen(type, 'numeric');
    default:
      return 'jsonb';
  }
}

function widen(a: Sql, b: Sql): Sql {
  if (a === b || b === null) return a;
  if (a === null) return b;
  return [a, b].every((type) => type === 'bigint' || type === 'numeric') ? 'numeric' : 'jsonb';
}

const INTEGER_TYPES = [
  ['smallint', 16],
  ['integer', 32],
  ['bigint', 64],
] as const;

/** The type that a column must be widened to for these cells, if one of them needs it and widening can help. */
export function widerType({ field, cells }: Column, type: PostgresType): string | undefined {
  if (field.type.native?.name === type.native?.name) return undefined;
  const values = (): Value[] => cells.values().filter((cell) => cell !== undefined && cell !== null);
  const rank = INTEGER_TYPES.findIndex(([name]) => name === type.native?.name);
  if (rank >= 0) {
    const needed = values().reduce<number>((most, value) => Math.max(most, integerRank(value)), rank);
    return needed === rank ? undefined : (INTEGER_TYPES[needed]?.[0] ?? 'numeric');
  }
  if (type.native?.name === 'real') return field.type.kind === 'float' ? 'double precision' : undefined;
  if (type.modifier < 0) return undefined;
  if (type.isString)
    return values().some((value) => [...textOf(value)].length > type.modifier - MODIFIER_HEADER)
      ? 'text'
      : undefined;
  if (type.kind === 'decimal')
    return values().some((value) => !fitsNumeric(value, type)) ? 'numeric' : undefined;
  return undefined;
}

/** An index into INTEGER_TYPES, or past it for numeric. What is no number at all needs no widening. */
function integerRank(value: Value): number {
  const number = Numeral.parse(textOf(value));
  if (number === undefined) return 0;
  const rank = number.isInteger
    ? INTEGER_TYPES.findIndex(([, bits]) => BigInt.asIntN(bits, BigInt(number.text)) === BigInt(number.text))
    : -1;
  return rank < 0 ? INTEGER_TYPES.length : rank;
}

function fitsNumeric(value: Value, type: PostgresType): boolean {
  const wholeDigits = ((type.modifier - MODIFIER_HEADER) >> 16) - scaleOf(type);
  if (!succeeds(() => textForColumn(value, ANY, type))) return false;
  return (Numeral.parse(textOf(value))?.toScientific().exponent ?? 0) <= wholeDigits;
}

/** As the catalog spells it. */
function inFull({ sql }: NewType): string {
  return sql
    .replace(/^time(stamp)?(?=$|\[)/, '$& without time zone')
    .replace(/^timestamptz(?=$|\[)/, 'timestamp with time zone');
}

export function isSameType(one: NewType, other: NewType): boolean {
  return inFull(one) === inFull(other);
}

const WIDER_TYPES = new Map([
  ['smallint', ['integer', 'bigint', 'numeric']],
  ['integer', ['bigint', 'numeric']],
  ['bigint', ['numeric']],
  ['character varying', ['text']],
]);

/** Whether a column can go from one type to the other with no change to any value. */
export function widens(from: NewType, to: NewType): boolean {
  const [old, wanted] = [inFull(from), inFull(to)];
  const unsized = old.replace(/\(.*\)/, '');
  if (WIDER_TYPES.get(unsized)?.includes(wanted)) return true;
  return /^(numeric|character varying|time)/.test(old) && (wanted === unsized || hasLargerSize(old, wanted));
}
