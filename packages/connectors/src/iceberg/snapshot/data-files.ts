import { randomUUID } from 'node:crypto';
import { quoteName, quoteText } from '@faucet/duckdb/quoting.ts';
import { under } from '../catalog/locations.ts';
import { type IcebergType, type Schema, specOf, type TableMetadata } from '../catalog/metadata.ts';
import type { Engine } from '../storage/engine.ts';
import type { AvroField } from './avro.ts';
import { DATA, type DataFile, type PartitionSummary } from './manifest-schemas.ts';
import {
  needsExtension,
  type PartitionColumn,
  type PartitionValues,
  partitionColumns,
  partitionRecord,
  partitionSummaries,
} from './partitions.ts';
import { singleValue, singleValueSql } from './single-values.ts';
import { type Pairs, statisticsOf } from './statistics.ts';

const TARGET_FILE_BYTES = 512 * 1024 ** 2;
const CODECS = ['zstd', 'snappy', 'gzip', 'brotli', 'uncompressed'];

/** Folders are named by it, and not by a partition's values, which may be too long for a name, or private. */
export const PARTITION_NUMBER = '_faucet_partition';

export interface NewFiles {
  readonly files: readonly DataFile[];
  readonly partitionFields: readonly AvroField[];
  readonly summaries: readonly PartitionSummary[];
}

/** A row of COPY's RETURN_STATS. */
interface Written {
  readonly filename: string;
  readonly count: string;
  readonly file_size_bytes: string;
  readonly column_statistics: Pairs<Pairs<string>>;
  readonly partition_keys: Pairs<string> | null;
}

/** Readers find columns by these ids, and not by their names. */
function fieldIds(id: number | undefined, type: IcebergType): string {
  if (typeof type === 'string') return String(id);
  const parts =
    type.type === 'struct'
      ? type.fields.map((field) => `${quoteName(field.name)}: ${fieldIds(field.id, field.type)}`)
      : type.type === 'list'
        ? [`element: ${fieldIds(type['element-id'], type.element)}`]
        : [`key: ${fieldIds(type['key-id'], type.key)}`, `value: ${fieldIds(type['value-id'], type.value)}`];
  return `{${[...(id === undefined ? [] : [`__duckdb_field_id: ${id}`]), ...parts].join(', ')}}`;
}

/** Numbers the partitions that the rows fall in, from 0. Gives their values, and the rows with their numbers. */
async function numberPartitions(
  { connection }: Engine,
  rows: string,
  columns: readonly PartitionColumn[],
): Promise<{ values: PartitionValues[]; numbered: string }> {
  const name = (at: number): string => `${PARTITION_NUMBER}_${at}`;
  await connection.run(`create or replace table partitions as
    select row_number() over () - 1 as ${PARTITION_NUMBER}, *
    from (select distinct ${columns.map(({ sql }, at) => `${sql} as ${name(at)}`).join(', ')} from ${rows})`);
  const found = await connection.all<{ texts: (string | null)[] }>(
    `select [${columns.map(({ type }, at) => singleValueSql(name(at), type)).join(', ')}] as texts
    from partitions order by ${PARTITION_NUMBER}`,
  );
  const matches = columns.map(({ sql }, at) => `${sql} is not distinct from ${name(at)}`);
  return {
    values: found.map(({ texts }) =>
      texts.map((text, at) => (text === null ? null : singleValue(text, columns[at]!.type))),
    ),
    // In order, so that each partition gets one file however many there are.
    numbered: `select given.*, ${PARTITION_NUMBER} from ${rows} as given join partitions on ${matches.join(' and ')}
      order by ${PARTITION_NUMBER}`,
  };
}

/** Writes the rows of a relation, which has the schema's columns, as Parquet files that no snapshot has yet. */
export async function writeDataFiles(
  engine: Engine,
  rows: string,
  metadata: TableMetadata,
  schema: Schema,
): Promise<NewFiles> {
  const { connection } = engine;
  const { properties = {}, location } = metadata;
  const spec = specOf(metadata);
  const columns = partitionColumns(spec, schema);
  const partitionFields = columns.map(({ avro }) => avro);
  if ((await connection.all(`select 1 from ${rows} limit 1`)).length === 0)
    return { files: [], partitionFields, summaries: [] };

  if (needsExtension(spec)) await engine.loadIceberg();
  const partitions = columns.length === 0 ? undefined : await numberPartitions(engine, rows, columns);
  const folderName = randomUUID();
  const folder = under(properties['write.data.path'] ?? under(location, 'data'), folderName);
  const codec = CODECS.find((each) => each === properties['write.parquet.compression-codec']?.toLowerCase());
  const fileBytes =
    Number.parseInt(properties['write.target-file-size-bytes'] ?? '', 10) || TARGET_FILE_BYTES;
  await engine.makeFolder(folder);
  const written = await connection.all<Written>(
    `copy (${partitions?.numbered ?? `from ${rows}`}) to ${quoteText(folder)} (
      format parquet, compression ${codec ?? CODECS[0]}, field_ids ${fieldIds(undefined, schema)},
      ${partitions === undefined ? `file_size_bytes ${fileBytes}` : `partition_by ${PARTITION_NUMBER}`},
      overwrite_or_ignore true, return_stats)`,
  );
  const kept = written.filter(({ count }) => count !== '0');
  await engine.flush(kept.map(({ filename }) => filename));
  const figures = kept.map(({ column_statistics }) => column_statistics);
  const statistics = await statisticsOf(connection, figures, schema.fields, properties);
  const files = kept.map((file, at): DataFile => {
    const values = partitions?.values[Number(file.partition_keys![0]!.value)] ?? [];
    return {
      content: DATA,
      // DuckDB may drop the scheme, without which a reader would look in its own default file system.
      file_path:
        folder +
        file.filename.slice(file.filename.lastIndexOf(folderName) + folderName.length).replaceAll('\\', '/'),
      file_format: 'PARQUET',
      partition: partitionRecord(columns, values),
      record_count: BigInt(file.count),
      file_size_in_bytes: BigInt(file.file_size_bytes),
      ...statistics[at],
    };
  });
  return { files, partitionFields, summaries: partitionSummaries(columns, partitions?.values ?? []) };
}
