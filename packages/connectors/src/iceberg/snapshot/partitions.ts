import { quoted } from '@faucet/core';
import { quoteName } from '@faucet/duckdb/quoting.ts';
import { avroName } from '@faucet/files/formats/avro/value-writer.ts';
import type { IcebergField, PartitionSpec, Schema } from '../catalog/metadata.ts';
import { typeName } from '../catalog/types.ts';
import type { AvroField } from './avro.ts';
import { optional, type PartitionSummary } from './manifest-schemas.ts';
import {
  avroTypeOf,
  avroValueOf,
  boundOf,
  compareSingle,
  familyOf,
  type SingleValue,
} from './single-values.ts';

const MICROS_IN_HOUR = 3_600_000_000;
const MOMENTS = ['timestamp', 'timestamptz'];
const TRUNCATED = ['int', 'long', 'decimal', 'string', 'binary'];

interface Transform {
  /** The types of column that it takes. */
  readonly takes: readonly string[];
  /** If unset, the column's. */
  readonly gives?: string;
  sql(column: string, width: string): string;
}

/** The session's time zone is UTC. */
const TRANSFORMS: Readonly<Record<string, Transform>> = {
  identity: { takes: [...TRUNCATED, ...MOMENTS, 'date', 'time', 'boolean'], sql: (column) => column },
  year: { takes: [...MOMENTS, 'date'], gives: 'int', sql: (column) => `(year(${column}) - 1970)` },
  month: {
    takes: [...MOMENTS, 'date'],
    gives: 'int',
    sql: (column) => `((year(${column}) - 1970) * 12 + month(${column}) - 1)`,
  },
  day: { takes: [...MOMENTS, 'date'], gives: 'date', sql: (column) => `${column}::DATE` },
  hour: {
    takes: MOMENTS,
    gives: 'int',
    sql: (column) => `(epoch_us(date_trunc('hour', ${column})) // ${MICROS_IN_HOUR})`,
  },
  bucket: {
    takes: [...TRUNCATED, ...MOMENTS, 'date', 'time', 'uuid'],
    gives: 'int',
    sql: (column, count) => `iceberg_bucket(${count}, ${column})`,
  },
  truncate: { takes: TRUNCATED, sql: (column, width) => `iceberg_truncate(${width}, ${column})` },
};

/** One field of a partition spec, as it is worked out for a row. */
export interface PartitionColumn {
  readonly type: string;
  readonly sql: string;
  readonly avro: AvroField;
}

export type PartitionValues = readonly (SingleValue | null)[];

export function needsExtension({
  fields,
}: {
  readonly fields: readonly { readonly transform: string }[];
}): boolean {
  return fields.some(({ transform }) => transform.includes('['));
}

function sourceOf({ fields }: Schema, id: number): IcebergField | undefined {
  return fields.find((field) => field.id === id);
}

/** Such as `day(created_at), bucket[16](id)`. A field that was dropped from the spec is void, and left out. */
export function specText({ fields }: PartitionSpec, schema: Schema): string {
  return fields
    .filter(({ transform }) => transform !== 'void')
    .map((field) => `${field.transform}(${sourceOf(schema, field['source-id'])?.name})`)
    .join(', ');
}

/** Why rows cannot be partitioned so, if they cannot. */
export function partitionProblem({ fields }: PartitionSpec, schema: Schema): string | undefined {
  for (const { transform, name, 'source-id': id } of fields) {
    const source = sourceOf(schema, id);
    if (source === undefined) return `its partition ${quoted(name)} is of a column that is nested or gone`;
    const type = typeName(source.type);
    if (!TRANSFORMS[transform === 'void' ? 'identity' : familyOf(transform)]?.takes.includes(familyOf(type)))
      return `the column ${quoted(source.name)} is of type ${type}, which faucet cannot partition by ${transform}`;
  }
  return undefined;
}

export function partitionColumns({ fields }: PartitionSpec, schema: Schema): PartitionColumn[] {
  return fields.map(({ transform, name, 'source-id': sourceId, 'field-id': id }) => {
    const source = sourceOf(schema, sourceId)!;
    const column = quoteName(source.name);
    const known = TRANSFORMS[familyOf(transform)];
    const type = known?.gives ?? typeName(source.type);
    const safeName = avroName(name) === name ? name : `${avroName(name)}_${id}`;
    return {
      type,
      sql: known?.sql(column, /\d+/.exec(transform)?.[0] ?? '') ?? `if(false, ${column}, null)`,
      avro: optional(id, safeName, avroTypeOf(type, `fixed_${id}`)),
    };
  });
}

export function partitionRecord(
  columns: readonly PartitionColumn[],
  values: PartitionValues,
): Record<string, unknown> {
  const pairs = columns.map(({ avro, type }, at) => [
    avro.name,
    values[at] == null ? null : avroValueOf(values[at], type),
  ]);
  return Object.fromEntries(pairs);
}

/** What lets a reader skip a whole manifest. */
export function partitionSummaries(
  columns: readonly PartitionColumn[],
  partitions: readonly PartitionValues[],
): PartitionSummary[] {
  return columns.map(({ type }, at) => {
    const values = partitions.flatMap((each) => each[at] ?? []).sort(compareSingle);
    const [lower_bound, upper_bound] = [values[0], values.at(-1)].map((each) =>
      each === undefined ? undefined : boundOf(each, type),
    );
    return {
      contains_null: values.length < partitions.length,
      contains_nan: false,
      lower_bound,
      upper_bound,
    };
  });
}
