import { type FieldType, type TypeKind, UINT64_DIGITS } from '@faucet/core';

export const DUCKDB = 'duckdb';
export const MOST_DECIMAL_DIGITS = 38;

export interface Member {
  readonly name: string;
  readonly type: DuckType;
}

/** One of DuckDB's types. */
export interface DuckType {
  /** As DuckDB spells it in `describe`, so two types are the same if this is. */
  readonly sql: string;
  readonly kind: TypeKind;
  /** `sql` without what follows in brackets. It is `LIST` for a list, and for an array of a fixed size. */
  readonly name: string;
  /** Of a number. */
  readonly precision?: number;
  /** The digits after the point, of a number or of a time's seconds. */
  readonly scale?: number;
  /** The least and the most of an integer. */
  readonly range?: readonly [bigint, bigint];
  /** The items of a list, or the values of a map. */
  readonly element?: DuckType;
  /** Of an array with a fixed size. */
  readonly size?: number;
  /** Of a map. */
  readonly key?: DuckType;
  /** Of a struct or a union. */
  readonly members?: readonly Member[];
  /** Of an enum. */
  readonly labels?: ReadonlySet<string>;
}

type Traits = Omit<DuckType, 'sql' | 'name'>;

function integer(bits: number, isSigned: boolean): Traits {
  const half = 2n ** BigInt(bits - 1);
  const range = isSigned ? ([-half, half - 1n] as const) : ([0n, 2n * half - 1n] as const);
  // No other system has integers of 128 bits, so they go on as decimals.
  return { kind: bits > 64 ? 'decimal' : 'integer', range, precision: String(range[1]).length, scale: 0 };
}

/** Any other type is text, in DuckDB's spelling. */
const TRAITS: Readonly<Record<string, Traits>> = {
  BOOLEAN: { kind: 'boolean' },
  TINYINT: integer(8, true),
  SMALLINT: integer(16, true),
  INTEGER: integer(32, true),
  BIGINT: integer(64, true),
  HUGEINT: integer(128, true),
  UTINYINT: integer(8, false),
  USMALLINT: integer(16, false),
  UINTEGER: integer(32, false),
  UBIGINT: integer(64, false),
  UHUGEINT: integer(128, false),
  BIGNUM: { kind: 'decimal' },
  FLOAT: { kind: 'float' },
  DOUBLE: { kind: 'float' },
  DATE: { kind: 'date' },
  TIME: { kind: 'time', scale: 6 },
  TIME_NS: { kind: 'time', scale: 9 },
  TIMESTAMP_S: { kind: 'timestamp', scale: 0 },
  TIMESTAMP_MS: { kind: 'timestamp', scale: 3 },
  TIMESTAMP: { kind: 'timestamp', scale: 6 },
  TIMESTAMP_NS: { kind: 'timestamp', scale: 9 },
  'TIMESTAMP WITH TIME ZONE': { kind: 'timestamptz', scale: 6 },
  BLOB: { kind: 'bytes' },
  JSON: { kind: 'json' },
  VARIANT: { kind: 'json' },
};

/** The parts of a list between its commas, but for those inside brackets or quotes. */
export function partsOf(list: string): string[] {
  const parts = [''];
  let depth = 0;
  for (const [token] of list.matchAll(/"[^"]*"|'[^']*'|[(),]|[^"'(),]+/g)) {
    depth += token === '(' ? 1 : token === ')' ? -1 : 0;
    if (token === ',' && depth === 0) parts.push('');
    else parts[parts.length - 1] += token;
  }
  return parts.map((part) => part.trim());
}

export function unquoted(text: string): string {
  const quote = text[0]!;
  return quote === '"' || quote === "'" ? text.slice(1, -1).replaceAll(quote + quote, quote) : text;
}

/** Undefined for a struct whose members have no names, as `row(1, 2)` gives. */
function membersOf(parts: readonly string[]): Member[] | undefined {
  const named = parts.map((part) => /^((?:"[^"]*")+|\w+) (?!WITH TIME)(.+)$/s.exec(part));
  if (named.includes(null)) return undefined;
  return named.map((match) => ({ name: unquoted(match![1]!), type: duckType(match![2]!) }));
}

/** From its name as DuckDB spells it in `describe`, such as `DECIMAL(9,2)` or `STRUCT(a INTEGER)[]`. */
export function duckType(sql: string): DuckType {
  const [, items, size] = /^(.+)\[(\d*)\]$/s.exec(sql) ?? [];
  if (items !== undefined)
    return { sql, kind: 'array', name: 'LIST', element: duckType(items), size: Number(size) || undefined };
  const [, name = sql, list = ''] = /^(\w+)\((.*)\)$/s.exec(sql) ?? [];
  const parts = partsOf(list);
  switch (name) {
    case 'DECIMAL':
      return { sql, name, kind: 'decimal', precision: Number(parts[0]), scale: Number(parts[1]) };
    case 'ENUM':
      return { sql, name, kind: 'text', labels: new Set(parts.map(unquoted)) };
    case 'MAP':
      return { sql, name, kind: 'json', key: duckType(parts[0]!), element: duckType(parts[1]!) };
    case 'STRUCT':
    case 'UNION': {
      const members = membersOf(parts);
      return { sql, name, kind: members === undefined ? 'text' : 'json', members };
    }
    default:
      return { sql, name, ...(Object.hasOwn(TRAITS, name) ? TRAITS[name]! : { kind: 'text' }) };
  }
}

export function decimalType(precision: number, scale: number): DuckType {
  return duckType(`DECIMAL(${precision},${scale})`);
}

export const VARCHAR = duckType('VARCHAR');
export const BOOLEAN = duckType('BOOLEAN');
export const BIGINT = duckType('BIGINT');
export const HUGEINT = duckType('HUGEINT');
export const DOUBLE = duckType('DOUBLE');
export const JSON_TYPE = duckType('JSON');

/** The type of a field that is read from a column of this type. */
export function fieldTypeOf(type: DuckType): FieldType {
  const { kind, precision, scale } = type;
  const native = { system: DUCKDB, name: type.sql };
  if (kind === 'array') {
    let element = type;
    while (element.kind === 'array') element = element.element!;
    return { kind, element: fieldTypeOf(element), native };
  }
  if (type.name === 'UBIGINT') return { kind, ...UINT64_DIGITS, native };
  if (kind === 'decimal') return { kind, precision, scale, native };
  return scale === 9 ? { kind, scale, native } : { kind, native };
}
