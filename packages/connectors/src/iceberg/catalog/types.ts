// Iceberg's types, and the DuckDB types that hold the same values.
import type { FieldType } from '@faucet/core';
import { quoteName } from '@faucet/duckdb/quoting.ts';
import { type DuckType, duckType, fieldTypeOf } from '@faucet/duckdb/types/type.ts';
import type { IcebergType } from './metadata.ts';

const ICEBERG = 'iceberg';

const PRIMITIVES: ReadonlyMap<string, string> = new Map([
  ['boolean', 'BOOLEAN'],
  ['int', 'INTEGER'],
  ['long', 'BIGINT'],
  ['float', 'FLOAT'],
  ['double', 'DOUBLE'],
  ['date', 'DATE'],
  ['time', 'TIME'],
  ['timestamp', 'TIMESTAMP'],
  ['timestamptz', 'TIMESTAMP WITH TIME ZONE'],
  ['string', 'VARCHAR'],
  ['uuid', 'UUID'],
  ['binary', 'BLOB'],
]);

/** For DuckDB's types that Iceberg lacks. Any other is a string. */
const NEAREST: Readonly<Record<string, string>> = {
  TINYINT: 'int',
  SMALLINT: 'int',
  UTINYINT: 'int',
  USMALLINT: 'int',
  UINTEGER: 'long',
  UBIGINT: 'decimal(20,0)',
  TIMESTAMP_S: 'timestamp',
  TIMESTAMP_MS: 'timestamp',
};

export function typeName(type: IcebergType): string {
  if (typeof type === 'string') return type.replaceAll(' ', '');
  if (type.type === 'list') return `list<${typeName(type.element)}>`;
  if (type.type === 'map') return `map<${typeName(type.key)}, ${typeName(type.value)}>`;
  return `struct<${type.fields.map((field) => `${field.name}: ${typeName(field.type)}`).join(', ')}>`;
}

export function isWritable(type: IcebergType): boolean {
  if (typeof type === 'string') return PRIMITIVES.has(type) || type.startsWith('decimal');
  if (type.type === 'list') return isWritable(type.element);
  if (type.type === 'map') return isWritable(type.key) && isWritable(type.value);
  return type.fields.every((field) => isWritable(field.type));
}

function sqlOf(type: IcebergType): string {
  if (typeof type === 'string')
    return PRIMITIVES.get(type) ?? (type.startsWith('fixed') ? 'BLOB' : typeName(type).toUpperCase());
  if (type.type === 'list') return `${sqlOf(type.element)}[]`;
  if (type.type === 'map') return `MAP(${sqlOf(type.key)}, ${sqlOf(type.value)})`;
  return `STRUCT(${type.fields.map((field) => `${quoteName(field.name)} ${sqlOf(field.type)}`).join(', ')})`;
}

export function duckTypeOf(type: IcebergType): DuckType {
  return duckType(sqlOf(type));
}

/** Every part of it is optional, and has its id from `nextId`. */
export function icebergTypeOf(type: DuckType, nextId = (): number => 0): IcebergType {
  const { name, key, element, members } = type;
  if (name === 'LIST')
    return {
      type: 'list',
      'element-id': nextId(),
      'element-required': false,
      element: icebergTypeOf(element!, nextId),
    };
  if (name === 'MAP')
    return {
      type: 'map',
      'key-id': nextId(),
      key: icebergTypeOf(key!, nextId),
      'value-id': nextId(),
      'value-required': false,
      value: icebergTypeOf(element!, nextId),
    };
  if (name === 'STRUCT' && members !== undefined) {
    const fields = members.map((member) => ({
      id: nextId(),
      name: member.name,
      required: false,
      type: icebergTypeOf(member.type, nextId),
    }));
    return { type: 'struct', fields };
  }
  if (name === 'DECIMAL') return type.sql.toLowerCase();
  return [...PRIMITIVES].find(([, sql]) => sql === name)?.[0] ?? NEAREST[name] ?? 'string';
}

/** The type of a field that is read from a column. */
export function fieldTypeOfColumn(column: IcebergType, read = duckTypeOf(column)): FieldType {
  const native = { system: ICEBERG, name: typeName(column), column };
  return { ...fieldTypeOf(read), native };
}

/** The type of the column that a field was read from, while its values are still that column's. */
export function nativeColumnOf({ native }: FieldType): IcebergType | undefined {
  return native?.system === ICEBERG ? (native as { column?: IcebergType }).column : undefined;
}
