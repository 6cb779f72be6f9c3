import { type FieldType, type TypeKind, UINT64_DIGITS } from '@faucet/core';

const PARQUET = 'parquet';

/** Digits after the second. */
export type TimeDigits = 3 | 6 | 9;

export interface DecimalType {
  readonly kind: 'decimal';
  readonly precision: number;
  readonly scale: number;
}

export interface IntegerType {
  readonly kind: 'integer';
  readonly bits: number;
  readonly isSigned: boolean;
}

export interface TimeType {
  readonly kind: 'time' | 'timestamp' | 'timestamptz';
  readonly digits: TimeDigits;
}

const PLAIN_KINDS = ['string', 'json', 'bytes', 'uuid', 'boolean', 'date', 'float', 'double'] as const;

interface PlainType {
  readonly kind: (typeof PLAIN_KINDS)[number];
  /** Of a double whose numbers were not declared as floats, so that every digit of theirs counts. */
  readonly isInferred?: boolean;
}

export type LeafType = PlainType | DecimalType | IntegerType | TimeType;

/** What a Parquet column means, apart from how it is laid out. Every level may be null, but a map's key. */
export type ColumnType =
  | LeafType
  | { readonly kind: 'list'; readonly item: ColumnType }
  | { readonly kind: 'map'; readonly key: ColumnType; readonly value: ColumnType }
  | { readonly kind: 'struct'; readonly members: ReadonlyMap<string, ColumnType> };

/** To DuckDB, these and their negatives are the infinite dates and timestamps. */
export const END_OF_DAYS = 2 ** 31 - 1;
export const END_OF_TICKS = 2n ** 63n - 1n;

/** In the metadata of a file with no fields, whose one column is there only because readers need one. */
export const PLACEHOLDER_KEY = 'faucet.placeholder';

/** The most that Arrow reads. */
export const MOST_DECIMAL_DIGITS = 76;

export const TYPE_SPELLINGS = `${PLAIN_KINDS.join(', ')}, int8 to int64, uint8 to uint64, decimal(P,S), and time, timestamp or timestamptz with an optional (3), (6) or (9)`;

export function typeName(type: ColumnType): string {
  switch (type.kind) {
    case 'integer':
      return `${type.isSigned ? '' : 'u'}int${type.bits}`;
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`;
    case 'time':
    case 'timestamp':
    case 'timestamptz':
      return `${type.kind}(${type.digits})`;
    case 'list':
      return `list<${typeName(type.item)}>`;
    case 'map':
      return `map<${typeName(type.key)}, ${typeName(type.value)}>`;
    case 'struct':
      return `struct<${Array.from(type.members, ([name, member]) => `${name}: ${typeName(member)}`).join(', ')}>`;
    default:
      return type.kind;
  }
}

export function parseTypeName(typed: string): LeafType | undefined {
  const name = typed.toLowerCase().replaceAll(' ', '');
  const plain = PLAIN_KINDS.find((kind) => kind === name);
  if (plain !== undefined) return { kind: plain };
  const [, unsigned, bits] = /^(u?)int(8|16|32|64)$/.exec(name) ?? [];
  if (bits !== undefined) return { kind: 'integer', bits: Number(bits), isSigned: unsigned === '' };
  const [, kind, digits = '6'] = /^(time|timestamp|timestamptz)(?:\(([369])\))?$/.exec(name) ?? [];
  if (kind !== undefined) return { kind, digits: Number(digits) } as TimeType;
  const [, precision = 0, scale = 0] = /^decimal\((\d+),(\d+)\)$/.exec(name)?.map(Number) ?? [];
  const isDecimal = precision >= 1 && precision <= MOST_DECIMAL_DIGITS && scale <= precision;
  return isDecimal ? { kind: 'decimal', precision, scale } : undefined;
}

const FIELD_KINDS: Partial<Record<ColumnType['kind'], TypeKind>> = {
  string: 'text',
  uuid: 'text',
  double: 'float',
  map: 'json',
  struct: 'json',
};

export function fieldTypeOf(column: ColumnType): FieldType {
  const native = { system: PARQUET, name: typeName(column), column };
  // Other systems' integers end at 63 bits.
  if (native.name === 'uint64') return { kind: 'decimal', ...UINT64_DIGITS, native };
  if ('digits' in column) return { kind: column.kind, scale: column.digits, native };
  if (column.kind !== 'list') return { kind: FIELD_KINDS[column.kind] ?? (column.kind as TypeKind), native };
  const item = fieldTypeOf(column.item);
  // Lists of lists may be ragged, which an array of several dimensions may not.
  return item.kind === 'array' || item.kind === 'json'
    ? { kind: 'json', native }
    : { kind: 'array', element: item, native };
}

/** The type of the column that a field was read from, while its values are still that column's. */
export function nativeColumnOf({ native }: FieldType): ColumnType | undefined {
  return native?.system === PARQUET ? (native as { column?: ColumnType }).column : undefined;
}
