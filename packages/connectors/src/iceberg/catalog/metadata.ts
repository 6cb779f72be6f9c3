// The parts of a table's metadata that faucet uses, by the names of Iceberg's specification.
import { isList, isMap, Numeral, type Value } from '@faucet/core';

export interface IcebergField {
  readonly id: number;
  readonly name: string;
  readonly required: boolean;
  readonly type: IcebergType;
  readonly doc?: string;
}

export type IcebergType =
  | string
  | { readonly type: 'struct'; readonly fields: readonly IcebergField[] }
  | {
      readonly type: 'list';
      readonly 'element-id': number;
      readonly 'element-required': boolean;
      readonly element: IcebergType;
    }
  | {
      readonly type: 'map';
      readonly 'key-id': number;
      readonly key: IcebergType;
      readonly 'value-id': number;
      readonly 'value-required': boolean;
      readonly value: IcebergType;
    };

export interface Schema {
  readonly type: 'struct';
  readonly 'schema-id': number;
  readonly 'identifier-field-ids'?: readonly number[];
  readonly fields: readonly IcebergField[];
}

export interface PartitionField {
  readonly 'source-id': number;
  readonly 'field-id': number;
  readonly name: string;
  readonly transform: string;
}

export interface PartitionSpec {
  readonly 'spec-id': number;
  readonly fields: readonly PartitionField[];
}

export type Properties = Readonly<Record<string, string | undefined>>;

export interface Snapshot {
  readonly 'snapshot-id': bigint;
  readonly 'parent-snapshot-id'?: bigint;
  readonly 'sequence-number'?: number;
  readonly 'timestamp-ms': number;
  readonly 'manifest-list': string;
  readonly 'schema-id'?: number;
  readonly summary?: Properties;
}

export interface TableMetadata {
  readonly 'format-version': number;
  readonly 'table-uuid': string;
  readonly location: string;
  readonly 'last-sequence-number'?: number;
  readonly 'last-updated-ms'?: number;
  readonly 'last-column-id': number;
  readonly 'current-schema-id': number;
  readonly schemas: readonly Schema[];
  readonly 'default-spec-id': number;
  readonly 'partition-specs': readonly PartitionSpec[];
  readonly properties?: Properties;
  readonly 'current-snapshot-id'?: bigint;
  readonly snapshots?: readonly Snapshot[];
  readonly refs?: Readonly<Record<string, object>>;
}

/** What a catalog says of a table. One that is staged, and does not exist yet, has no `metadata-location`. */
export interface LoadedTable {
  readonly 'metadata-location'?: string;
  readonly metadata: TableMetadata;
  readonly config?: Properties;
  readonly 'storage-credentials'?: readonly { readonly prefix: string; readonly config: Properties }[];
}

export function schemaOf(metadata: TableMetadata, id = metadata['current-schema-id']): Schema {
  return metadata.schemas.find((schema) => schema['schema-id'] === id)!;
}

export function specOf(metadata: TableMetadata): PartitionSpec {
  return metadata['partition-specs'].find((spec) => spec['spec-id'] === metadata['default-spec-id'])!;
}

/** By default the current one, which a table that was never written to lacks. */
export function snapshotOf(
  metadata: TableMetadata,
  id = metadata['current-snapshot-id'],
): Snapshot | undefined {
  return metadata.snapshots?.find((snapshot) => snapshot['snapshot-id'] === id);
}

/** JSON as objects, with no nulls. A snapshot's id has 63 bits, so it and any other such number is a bigint. */
export function plainOf(value: Value, key = ''): unknown {
  if (value instanceof Numeral) {
    const isExact =
      key.endsWith('snapshot-id') || (value.isInteger && !Number.isSafeInteger(Number(value.text)));
    return isExact ? BigInt(value.text) : Number(value.text);
  }
  if (isList(value)) return value.map((item) => plainOf(item));
  if (!isMap(value)) return value;
  const given = [...value].filter(([, item]) => item !== null);
  return Object.fromEntries(given.map(([name, item]) => [name, plainOf(item, name)]));
}

/** As `JSON.stringify`, and a bigint is a number. */
export function jsonOf(plain: unknown): string {
  if (typeof plain === 'bigint') return String(plain);
  if (Array.isArray(plain)) return `[${plain.map(jsonOf).join(',')}]`;
  if (typeof plain !== 'object' || plain === null) return JSON.stringify(plain);
  const given = Object.entries(plain).filter(([, item]) => item !== undefined);
  return `{${given.map(([name, item]) => `${JSON.stringify(name)}:${jsonOf(item)}`).join(',')}}`;
}
