import {
  defineSink,
  defineSource,
  destinationOptions,
  type Logger,
  type Option,
  type OptionFault,
  type OptionType,
  option,
  readOption,
} from '@faucet/core';
import { faultsUnder, rowsPerWriteOption } from '@faucet/core/components/connector-options.ts';
import { checkEncoding } from '@faucet/files/bytes/text-encoding.ts';
import { codecOf, compressionOption } from '@faucet/files/compression/stream-codecs.ts';
import { fileSink } from '@faucet/files/connector/sink.ts';
import { fileSource } from '@faucet/files/connector/source.ts';
import type { ReadFormat } from '@faucet/files/format.ts';
import { checkDialect } from '@faucet/files/formats/csv/cells/dialect.ts';
import { csvReader, csvReadOptions, csvWriteOptions, csvWriter } from '@faucet/files/formats/csv/format.ts';
import { jsonArrayReader, jsonLinesReader, jsonLinesWriter } from '@faucet/files/formats/json/format.ts';
import { checkRecordsPath, recordsPathOption } from '@faucet/files/formats/json/records-path.ts';
import {
  checkReadOptions,
  checkWriteOptions,
  readOptions,
  writeOptions,
} from '@faucet/files/formats/parquet/options.ts';
import { parquetReader } from '@faucet/files/formats/parquet/read/format.ts';
import { parquetWriter } from '@faucet/files/formats/parquet/write/format.ts';
import { rawTextReader } from '@faucet/files/formats/raw-text.ts';
import { textReadOptions } from '@faucet/files/formats/text-reader.ts';
import { inferringTypes, inferTypesOption } from '@faucet/files/inference/infer-types.ts';
import { s3Input, s3Output } from '@faucet/files/locations/s3/location.ts';
import {
  bucketOptions,
  checkLocation,
  checkNewKeys,
  prefixOption,
} from '@faucet/files/locations/s3/options.ts';
import { withPartitionColumns } from '@faucet/files/partitions/read.ts';

interface FormatOption<Format extends { type: string }> {
  readonly option: Option<Format | Format['type']>;
  /** A bare name stands for that format with its defaults. */
  resolve(given: Format | Format['type']): Format;
}

/** A format's name, or `{type, ...}` with the keys of that format, so that no key of another one is accepted. */
function formatOption<Format extends { type: string }>(
  description: string,
  tagged: Option<Format>,
): FormatOption<Format> {
  const names: Format['type'][] = Object.keys(tagged.shape.kind === 'tagged' ? tagged.shape.variants : {});
  return {
    option: option.either(description, option.choice('', names), tagged).default(names[0]!),
    resolve: (given) => (typeof given === 'string' ? readOption(tagged, new Map([['type', given]])) : given),
  };
}

const sourceFormat = formatOption(
  "A format's name, or its type and keys. raw_text gives one {key, content} for each object.",
  option.tagged('', {
    json_lines: {},
    json_array: { records_path: recordsPathOption },
    csv: csvReadOptions,
    raw_text: {},
    parquet: { columns: readOptions.columns },
  }),
);

const sourceOptions = option
  .object('', {
    ...bucketOptions,
    prefix: prefixOption('Read the objects whose keys start with this. If unset, all of them.')
      .optional()
      .essential(),
    file_format: sourceFormat.option.essential(),
    max_objects: option.integer('Read no more than this many.', { minimum: 1 }).optional().example(100),
    concurrency: option.integer('The most objects that are fetched at once.', { minimum: 1 }).default(10),
    verify_length: option
      .boolean('Fail if the bytes that come are not as many as the listing said.')
      .default(true),
    verify_checksum: option
      .boolean("Fail if they do not match the object's checksum or ETag.")
      .default(false),
    infer_types: inferTypesOption,
    ...textReadOptions,
  })
  .unsupported({ name: 'csv', instead: 'Put its keys in "file_format: {type: csv, ...}".' });

type SourceOptions = OptionType<typeof sourceOptions>;

export const s3Source = defineSource({
  type: 's3',
  summary: 'Reads the objects under a prefix, from S3 or a server with its API.',
  capabilities: { incremental: false, declares: 'types', tracesSql: false },
  identifiedBy: ['bucket', 'prefix'],
  options: sourceOptions,
  check: async (given) => [
    ...checkLocation(given),
    ...(await checkEncoding(given.encoding)),
    ...checkSourceFormat(given),
  ],
  create(given, context) {
    const format = readerFor(given, context.log);
    return fileSource(s3Input(given, context), given.infer_types ? inferringTypes(format) : format, {
      maxFiles: given.max_objects,
    });
  },
});

function checkSourceFormat(given: SourceOptions): OptionFault[] {
  const format = sourceFormat.resolve(given.file_format);
  switch (format.type) {
    case 'csv':
      return faultsUnder('file_format', checkDialect(format.delimiter, format.quote, format.escape));
    case 'json_array':
      return faultsUnder('file_format', checkRecordsPath(format.records_path));
    case 'parquet':
      return [
        ...faultsUnder('file_format', checkReadOptions({ ...given, ...format })),
        ...(['compression', 'encoding', 'max_record_bytes'] as const)
          .filter((key) => given[key] !== 'none' && given[key] !== textReadOptions[key].shape.default)
          .map((key) => ({ path: [key], message: 'does not apply to Parquet', hint: 'Leave it out.' })),
      ];
    default:
      return [];
  }
}

function readerFor(given: SourceOptions, log: Logger): ReadFormat {
  const settings = { ...given, ...sourceFormat.resolve(given.file_format) };
  switch (settings.type) {
    case 'json_lines':
      return jsonLinesReader(settings);
    case 'json_array':
      return jsonArrayReader(settings);
    case 'csv':
      return csvReader(settings, log);
    case 'parquet':
      return settings.columns
        ? parquetReader(settings)
        : withPartitionColumns(parquetReader(settings), given.prefix);
    case 'raw_text':
      return rawTextReader(settings);
  }
}

// The sink has keys of its own for these two.
const { batch_size, max_rows_per_file, ...parquetOptions } = writeOptions;

const sinkFormat = formatOption(
  "A format's name, or its type and keys.",
  option.tagged('', { json_lines: {}, csv: csvWriteOptions, parquet: parquetOptions }),
);

const sinkOptions = option.object('', {
  ...bucketOptions,
  prefix: prefixOption('What each key starts with. A UUID and the extension follow.'),
  format: sinkFormat.option.essential(),
  file_extension: option
    .string("If unset, the format's own, with .gz or .zst after it if compression is set.", {
      allowEmpty: true,
    })
    .syntax('path')
    .optional()
    .example('.jsonl.gz'),
  max_records_per_file: option
    .integer('Start another object after this many rows.', { minimum: 1 })
    .optional()
    .example(1_000_000),
  concurrency: option.integer('The most requests at once.', { minimum: 1 }).default(10),
  drained: destinationOptions.drained,
  compression: compressionOption,
  batch_size: rowsPerWriteOption,
});

type SinkOptions = OptionType<typeof sinkOptions>;

export const s3Sink = defineSink({
  type: 's3',
  summary: 'Adds objects under a prefix, in S3 or a server with its API. They appear at the commit.',
  capabilities: { canRollBack: true, exactlyOnce: false, columns: 'fixed' },
  identifiedBy: ['bucket', 'prefix'],
  options: sinkOptions,
  check: (given) => [
    ...checkLocation(given),
    ...checkNewKeys(given.prefix),
    ...checkExtension(given),
    ...checkSinkFormat(given),
  ],
  async create(given, context) {
    const format = { max_rows_per_file: given.max_records_per_file, ...sinkFormat.resolve(given.format) };
    const writer =
      format.type === 'parquet'
        ? parquetWriter(format, context.log)
        : format.type === 'csv'
          ? csvWriter({ ...given, ...format }, context.log)
          : jsonLinesWriter(given);
    const sink = await fileSink(s3Output(given, context), writer, given);
    return { ...sink, columns: format.type === 'json_lines' ? undefined : 'fixed' };
  },
});

function checkExtension({ format, file_extension = '' }: SinkOptions): OptionFault[] {
  const path = ['file_extension'];
  if (/^[a-z]/i.test(file_extension))
    return [{ path, message: 'needs a dot in front', hint: `Write .${file_extension}.` }];
  const { type } = sinkFormat.resolve(format);
  const named = /\.(parquet|csv)(\.|$)/i.exec(file_extension)?.[1]?.toLowerCase() ?? type;
  if (named === type) return [];
  return [{ path, message: `does not choose the format, which is ${type}`, hint: `Set format: ${named}.` }];
}

function checkSinkFormat({ format: given, file_extension = '', compression }: SinkOptions): OptionFault[] {
  const format = sinkFormat.resolve(given);
  if (format.type === 'parquet') {
    const faults = faultsUnder('format', checkWriteOptions({ ...format, max_rows_per_file: undefined }));
    const codec = codecOf(file_extension, compression);
    if (codec === undefined) return faults;
    const path = [compression === 'auto' ? 'file_extension' : 'compression'];
    const hint = `It compresses its own pages: write format: {type: parquet, compression: ${codec.name}}.`;
    return [...faults, { path, message: `would ${codec.name} a whole Parquet file`, hint }];
  }
  return format.type === 'csv' ? faultsUnder('format', checkDialect(format.delimiter, '"')) : [];
}
