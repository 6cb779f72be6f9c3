import { type OptionFault, type OptionValues, option } from '@faucet/core';
import { readLimitOptions, rowsPerWriteOption } from '@faucet/core/components/connector-options.ts';
import { parseTypeName, TYPE_SPELLINGS } from './column-type.ts';

const MiB = 1024 * 1024;

/** How Parquet is read, wherever it is kept. */
export const readOptions = {
  columns: option
    .list('Read only these columns, in this order.', option.string(), { nonEmpty: true })
    .optional()
    .example(['id', 'amount']),
  concurrency: option.integer('The most reads from a file at once.', { minimum: 1 }).default(4),
  batch_size: readLimitOptions.batch_size,
};

/** How Parquet is written, wherever it goes. */
export const writeOptions = {
  schema: option
    .object('How the columns are found.', {
      type: option
        .choice('From the types of the fields, and where they have none, from their values.', ['inferred'])
        .default('inferred'),
      sample_size: option
        .integer('How many rows decide the columns. Fewer do if they fill row_group_bytes.', { minimum: 1 })
        .default(10_000),
    })
    .default({}),
  column_types: option
    .map(`Types to use instead of the inferred ones: ${TYPE_SPELLINGS}.`, option.string())
    .optional()
    .example({ amount: 'decimal(12,2)' }),
  compression: option
    .choice('The codec of the pages.', ['snappy', 'uncompressed', 'gzip', 'zstd', 'lz4'])
    .default('snappy'),
  row_group_size: option.integer('The most rows in a row group.', { minimum: 1 }).default(1_048_576),
  row_group_bytes: option
    .integer('A row group ends once it has this many bytes before compression. One is held in memory.', {
      minimum: 1,
      maximum: 1024 * MiB,
    })
    .default(32 * MiB),
  max_rows_per_file: option
    .integer('Start another file after this many rows.', { minimum: 1 })
    .optional()
    .example(1_000_000),
  max_bytes_per_file: option
    .integer('Start another file after the batch that reaches this size.', { minimum: 1 })
    .optional()
    .example(256 * MiB),
  on_invalid_value: option
    .choice(
      'For a value that its column cannot hold exactly: fail, store null, or strip broken characters.',
      ['error', 'null', 'strip'],
    )
    .default('error'),
  batch_size: rowsPerWriteOption,
};

export type ReadSettings = OptionValues<typeof readOptions>;
export type WriteSettings = Omit<OptionValues<typeof writeOptions>, 'batch_size'>;

export function checkReadOptions({ columns = [] }: ReadSettings): OptionFault[] {
  return new Set(columns).size < columns.length
    ? [{ path: ['columns'], message: 'names a column twice' }]
    : [];
}

export function checkWriteOptions({ column_types }: Partial<WriteSettings>): OptionFault[] {
  return [...(column_types ?? [])]
    .filter(([, type]) => parseTypeName(type) === undefined)
    .map(([name]) => ({
      path: ['column_types', name],
      message: 'is not a Parquet type',
      hint: `The types are ${TYPE_SPELLINGS}. Inside {...}, put quotes around one that has a comma.`,
    }));
}
