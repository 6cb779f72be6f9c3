// The records of manifests and manifest lists in format version 2, with the ids that the specification gives their fields.
import type { AvroField, AvroRecord, AvroType } from './avro.ts';

export const [EXISTING, ADDED, DELETED] = [0, 1, 2];
export const DATA = 0;

export type ByColumn<Item> = readonly { readonly key: number; readonly value: Item }[];

export interface DataFile {
  /** Unset in format version 1, as are the sequence numbers. */
  readonly content?: number;
  readonly file_path: string;
  readonly file_format: string;
  readonly partition: Readonly<Record<string, unknown>>;
  readonly record_count: bigint;
  readonly file_size_in_bytes: bigint;
  readonly column_sizes?: ByColumn<bigint>;
  readonly value_counts?: ByColumn<bigint>;
  readonly null_value_counts?: ByColumn<bigint>;
  readonly lower_bounds?: ByColumn<Buffer>;
  readonly upper_bounds?: ByColumn<Buffer>;
}

/** What is null or unset is inherited from its manifest. */
export interface ManifestEntry {
  readonly status: number;
  readonly snapshot_id?: bigint | null;
  readonly sequence_number?: bigint | null;
  readonly file_sequence_number?: bigint | null;
  readonly data_file: DataFile;
}

export interface PartitionSummary {
  readonly contains_null: boolean;
  readonly contains_nan?: boolean;
  readonly lower_bound?: Buffer;
  readonly upper_bound?: Buffer;
}

export interface Manifest {
  readonly manifest_path: string;
  readonly manifest_length: bigint;
  readonly partition_spec_id: number;
  readonly content: number;
  readonly sequence_number: bigint;
  readonly min_sequence_number: bigint;
  readonly added_snapshot_id: bigint;
  readonly added_files_count: number;
  readonly existing_files_count: number;
  readonly deleted_files_count: number;
  readonly added_rows_count: bigint;
  readonly existing_rows_count: bigint;
  readonly deleted_rows_count: bigint;
  readonly partitions?: readonly PartitionSummary[] | null;
}

function required(id: number, name: string, type: AvroType): AvroField {
  return { name, type, 'field-id': id };
}

export function optional(id: number, name: string, type: AvroType): AvroField {
  return { name, type: ['null', type], default: null, 'field-id': id };
}

function record(name: string, fields: readonly AvroField[]): AvroRecord {
  return { type: 'record', name, fields };
}

function listOf(id: number, items: AvroType): AvroType {
  return { type: 'array', items, 'element-id': id };
}

function byColumn(keyId: number, type: string): AvroType {
  const pair = [required(keyId, 'key', 'int'), required(keyId + 1, 'value', type)];
  return { type: 'array', logicalType: 'map', items: record(`k${keyId}_v${keyId + 1}`, pair) };
}

export const MANIFEST_LIST = record('manifest_file', [
  required(500, 'manifest_path', 'string'),
  required(501, 'manifest_length', 'long'),
  required(502, 'partition_spec_id', 'int'),
  required(517, 'content', 'int'),
  required(515, 'sequence_number', 'long'),
  required(516, 'min_sequence_number', 'long'),
  required(503, 'added_snapshot_id', 'long'),
  required(504, 'added_files_count', 'int'),
  required(505, 'existing_files_count', 'int'),
  required(506, 'deleted_files_count', 'int'),
  required(512, 'added_rows_count', 'long'),
  required(513, 'existing_rows_count', 'long'),
  required(514, 'deleted_rows_count', 'long'),
  optional(
    507,
    'partitions',
    listOf(
      508,
      record('r508', [
        required(509, 'contains_null', 'boolean'),
        optional(518, 'contains_nan', 'boolean'),
        optional(510, 'lower_bound', 'bytes'),
        optional(511, 'upper_bound', 'bytes'),
      ]),
    ),
  ),
  optional(519, 'key_metadata', 'bytes'),
]);

export function entrySchema(partition: readonly AvroField[]): AvroRecord {
  const file = record('r2', [
    required(134, 'content', 'int'),
    required(100, 'file_path', 'string'),
    required(101, 'file_format', 'string'),
    required(102, 'partition', record('r102', partition)),
    required(103, 'record_count', 'long'),
    required(104, 'file_size_in_bytes', 'long'),
    optional(108, 'column_sizes', byColumn(117, 'long')),
    optional(109, 'value_counts', byColumn(119, 'long')),
    optional(110, 'null_value_counts', byColumn(121, 'long')),
    optional(137, 'nan_value_counts', byColumn(138, 'long')),
    optional(125, 'lower_bounds', byColumn(126, 'bytes')),
    optional(128, 'upper_bounds', byColumn(129, 'bytes')),
    optional(131, 'key_metadata', 'bytes'),
    optional(132, 'split_offsets', listOf(133, 'long')),
    optional(135, 'equality_ids', listOf(136, 'int')),
    optional(140, 'sort_order_id', 'int'),
    optional(143, 'referenced_data_file', 'string'),
  ]);
  return record('manifest_entry', [
    required(0, 'status', 'int'),
    optional(1, 'snapshot_id', 'long'),
    optional(3, 'sequence_number', 'long'),
    optional(4, 'file_sequence_number', 'long'),
    required(2, 'data_file', file),
  ]);
}

/** Of the schema that another writer's manifest has. */
export function partitionFieldsIn(entry: AvroRecord): readonly AvroField[] {
  const inner = ({ fields }: AvroRecord, id: number): AvroRecord =>
    fields.find((field) => field['field-id'] === id)!.type as AvroRecord;
  return inner(inner(entry, 2), 102).fields;
}
