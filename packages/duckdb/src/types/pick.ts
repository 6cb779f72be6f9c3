// Which of DuckDB's types a field gets.
import {
  ANY,
  type Cell,
  type Column,
  exceedsInt64,
  exceedsMicroseconds,
  type FieldType,
  isList,
  Numeral,
  type TypeKind,
  type Value,
} from '@faucet/core';
import { fitsDouble, fitsInt64, SAFE_DIGITS } from '@faucet/core/fit/number-fit.ts';
import {
  BIGINT,
  BOOLEAN,
  DOUBLE,
  DUCKDB,
  type DuckType,
  decimalType,
  duckType,
  JSON_TYPE,
  MOST_DECIMAL_DIGITS,
  VARCHAR,
} from './type.ts';

const TYPE_BY_KIND: Partial<Record<TypeKind, DuckType>> = {
  text: VARCHAR,
  boolean: BOOLEAN,
  integer: BIGINT,
  float: DOUBLE,
  date: duckType('DATE'),
  time: duckType('TIME'),
  timestamp: duckType('TIMESTAMP'),
  timestamptz: duckType('TIMESTAMP WITH TIME ZONE'),
  bytes: duckType('BLOB'),
  json: JSON_TYPE,
};

function declaredDecimal({ precision, scale = 0, native }: FieldType): DuckType | undefined {
  const named = /^(?:decimal|numeric)\((\d+)(?:, ?(\d+))?\)/i.exec(native?.name ?? '');
  const [digits, after] =
    precision === undefined ? [Number(named?.[1]), Number(named?.[2] ?? 0)] : [precision, scale];
  return digits <= MOST_DECIMAL_DIGITS && after >= 0 && after <= digits
    ? decimalType(digits, after)
    : undefined;
}

/** Undefined if the values decide: for an undeclared field, a list, or a decimal that may have over 38 digits. */
export function declaredType(type: FieldType): DuckType | undefined {
  const { kind, native } = type;
  if (native?.system === DUCKDB) {
    const own = duckType(native.name);
    if (isWritable(own)) return own;
  }
  if (kind === 'text' && native?.name === 'uuid' && native.system === 'postgres') return duckType('UUID');
  if (exceedsInt64(type)) return duckType('UBIGINT');
  if (exceedsMicroseconds(type)) return VARCHAR;
  return kind === 'decimal' ? declaredDecimal(type) : TYPE_BY_KIND[kind];
}

function isWritable({ name, element, members }: DuckType): boolean {
  if (name === 'STRUCT') return members?.every(({ type }) => isWritable(type)) ?? false;
  return name !== 'UNION' && name !== 'VARIANT' && (element === undefined || isWritable(element));
}

/** What the numbers so far need. */
interface Digits {
  readonly whole: number;
  readonly fraction: number;
  /** The most digits after the point as they were written, zeros at the end included. */
  readonly written: number;
  readonly fitInt64: boolean;
  readonly fitDouble: boolean;
}

const NO_DIGITS: Digits = { whole: 0, fraction: 0, written: 0, fitInt64: true, fitDouble: true };

/** A type, with what is remembered of the values that it was picked for. */
export interface Picked {
  readonly type: DuckType;
  /** Nothing has shown the type yet, so any other may follow. */
  readonly hasOnlyNulls?: boolean;
  readonly digits?: Digits;
  readonly items?: Picked;
}

/**
 * A type that holds every value of the column, and of the columns that `before` was picked for. Where the field
 * declares a type, that is the one, and no cell is decoded. `conversion` takes a column from the old type to the new.
 */
export function pickType({ field, cells }: Column, before?: Picked): Picked {
  return pickFor(field.type, () => cells.values(), before);
}

/** As `pickType`, for a caller that leaves some cells out. */
export function pickFor(from: FieldType, cells: () => readonly Cell[], last: Picked | undefined): Picked {
  const before = last?.hasOnlyNulls ? undefined : last;
  const declared = declaredType(from);
  if (declared !== undefined && (before === undefined || before.type.sql === declared.sql))
    return before ?? { type: declared };
  const values = cells().filter((cell) => cell !== undefined && cell !== null);
  if (values.length === 0) return before ?? emptyPick(from);
  if (from.kind === 'array') return pickList(from.element ?? ANY, values, before);
  if (
    values.every((value) => value instanceof Numeral) &&
    (before === undefined || before.type.precision || before.digits)
  )
    return pickNumber(from, values, before);
  if (from.kind === 'decimal' && (before === undefined || before.digits !== undefined))
    return { type: VARCHAR, digits: NO_DIGITS };
  const type = declared ?? undeclaredType(values);
  if (before === undefined || before.type.sql === type.sql) return before ?? { type };
  const areStrings = [type, before.type].every(({ kind }) => kind === 'text' || /^(date|time)/.test(kind));
  return { type: areStrings && before.digits === undefined ? VARCHAR : JSON_TYPE };
}

function emptyPick(from: FieldType): Picked {
  if (from.kind === 'array') return { ...pickList(from.element ?? ANY, [], undefined), hasOnlyNulls: true };
  return {
    type: from.kind === 'decimal' ? decimalType(MOST_DECIMAL_DIGITS, 0) : VARCHAR,
    hasOnlyNulls: true,
  };
}

function undeclaredType(values: readonly Value[]): DuckType {
  if (values.every((value) => typeof value === 'string')) return VARCHAR;
  return values.every((value) => typeof value === 'boolean') ? BOOLEAN : JSON_TYPE;
}

/** A field's element is that of its innermost lists, so the values say how deep they go. */
function pickList(element: FieldType, lists: readonly Value[], before: Picked | undefined): Picked {
  if (!lists.every(isList) || (before !== undefined && before.items === undefined))
    return { type: JSON_TYPE };
  const values = lists.flat(1) as Value[];
  const old = before?.items?.hasOnlyNulls ? undefined : before?.items;
  const isDeeper = element.kind !== 'json' && (values.some(isList) || old?.items !== undefined);
  const items = pickFor(isDeeper ? { kind: 'array', element } : element, () => values, old);
  return { type: duckType(`${items.type.sql}[]`), items };
}

export function digitsOfType({ precision = 0, scale = 0, sql }: DuckType): Digits {
  const fitDouble = precision <= SAFE_DIGITS;
  return { whole: precision - scale, fraction: scale, written: scale, fitInt64: sql === 'BIGINT', fitDouble };
}

function pickNumber(from: FieldType, numbers: readonly Numeral[], before: Picked | undefined): Picked {
  if (before?.type.name === 'VARCHAR') return before;
  let { whole, fraction, written, fitInt64, fitDouble } =
    before === undefined ? NO_DIGITS : (before.digits ?? digitsOfType(before.type));
  for (const number of numbers) {
    const { digits, exponent } = number.toScientific();
    whole = Math.max(whole, exponent);
    fraction = Math.max(fraction, digits.length - exponent);
    written = Math.max(written, fraction, /\.(\d+)$/.exec(number.text)?.[1]?.length ?? 0);
    fitInt64 &&= number.isInteger && fitsInt64(number);
    fitDouble &&= fitsDouble(number);
  }
  const digits = { whole, fraction, written, fitInt64, fitDouble };
  const isDecimal = from.kind === 'decimal';
  if (fitInt64 && !isDecimal && before?.type.kind !== 'decimal') return { type: BIGINT, digits };
  const room = MOST_DECIMAL_DIGITS - whole;
  if (fraction <= room) return { type: decimalType(MOST_DECIMAL_DIGITS, Math.min(written, room)), digits };
  // Only text holds a decimal of more digits. JSON keeps an undeclared number a number.
  if (isDecimal) return { type: VARCHAR, digits };
  return fitDouble ? { type: DOUBLE, digits } : { type: JSON_TYPE };
}

/** SQL that takes a value from a type that was picked to one that was picked later, with no change to it. */
export function conversion(sql: string, from: DuckType, to: DuckType): string {
  if (to.precision !== undefined && from.precision !== undefined) return `${sql}::${to.sql}`;
  if (from.kind === 'array' && to.kind === 'array')
    return `list_transform(${sql}, lambda item: ${conversion('item', from.element!, to.element!)})`;
  if (to.name === 'JSON')
    return from.kind === 'decimal' ? `${spelt(sql, from)}::JSON` : `to_json(${spelt(sql, from)})`;
  // A decimal that is cast straight to a double may miss the nearest one.
  return `${spelt(sql, from)}::VARCHAR::${to.sql}`;
}

/** SQL for a value in faucet's spelling, where DuckDB's text for it is another. */
function spelt(sql: string, { kind, scale }: DuckType): string {
  if (kind === 'timestamp' || kind === 'timestamptz')
    return `replace(replace(${sql}::VARCHAR, ' ', 'T'), '+00', 'Z')`;
  if (kind === 'bytes') return `to_base64(${sql})`;
  if (kind !== 'decimal') return sql;
  // The zeros at its end came from its column, and the zero before its point may be missing.
  return scale
    ? `rtrim(rtrim(regexp_replace(${sql}::VARCHAR, '^(-?)[.]', '\\10.'), '0'), '.')`
    : `${sql}::VARCHAR`;
}
