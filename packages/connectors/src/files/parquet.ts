import {
  checkLocalPath,
  defineSink,
  defineSource,
  destinationOptions,
  type OptionFault,
  type OptionType,
  option,
} from '@faucet/core';
import { faultsUnder } from '@faucet/core/components/connector-options.ts';
import { fileSink } from '@faucet/files/connector/sink.ts';
import { fileSource } from '@faucet/files/connector/source.ts';
import {
  checkReadOptions,
  checkWriteOptions,
  readOptions,
  type WriteSettings,
  writeOptions,
} from '@faucet/files/formats/parquet/options.ts';
import { parquetReader } from '@faucet/files/formats/parquet/read/format.ts';
import { parquetWriter } from '@faucet/files/formats/parquet/write/format.ts';
import { localInput, STDIN } from '@faucet/files/locations/local/input.ts';
import { hasExtension } from '@faucet/files/locations/local/listing.ts';
import { localFile, localFolder } from '@faucet/files/locations/local/output.ts';
import { s3Input, s3Output } from '@faucet/files/locations/s3/location.ts';
import {
  bucketOptions,
  checkLocation,
  checkNewKeys,
  prefixOption,
} from '@faucet/files/locations/s3/options.ts';
import { fixedFolder } from '@faucet/files/locations/selection.ts';
import { withPartitionColumns } from '@faucet/files/partitions/read.ts';

const EXTENSION = '.parquet';

const locationOption = option
  .tagged('Where the files are.', {
    local_path: {
      path: option.string('A file, or a folder of .parquet files.').syntax('glob').example('orders.parquet'),
    },
    glob: { pattern: option.string('Read in name order.').syntax('glob').example('data/*.parquet') },
    s3: {
      ...bucketOptions,
      key: option.string('One object.').syntax('path').optional().example('orders.parquet'),
      prefix: prefixOption('Instead of key: the objects whose keys start with this.').optional(),
    },
  })
  .example({ type: 'local_path', path: 'orders.parquet' });

export const parquetSource = defineSource({
  type: 'parquet',
  summary: 'Reads Parquet files, with their types.',
  capabilities: { incremental: false, declares: 'types', tracesSql: false },
  identifiedBy: ['source'],
  options: option.object('', { source: locationOption, ...readOptions }),
  check(options) {
    const { source } = options;
    if (source.type === 's3') {
      const faults = checkLocation(source);
      if ((source.key === undefined) === (source.prefix === undefined))
        faults.push({
          path: [],
          message: 'needs either key or prefix',
          hint: 'For a whole bucket, write prefix: "".',
        });
      return [...faultsUnder('source', faults), ...checkReadOptions(options)];
    }
    const [key, path] = source.type === 'glob' ? ['pattern', source.pattern] : ['path', source.path];
    const faults = checkLocalPath(key, path);
    if (path === STDIN)
      faults.push({ path: [key], message: 'cannot be stdin, since Parquet is read from its end' });
    return [...faultsUnder('source', faults), ...checkReadOptions(options)];
  },
  create({ source, ...options }, context) {
    const location =
      source.type === 's3'
        ? s3Input({ ...source, concurrency: options.concurrency }, context)
        : localInput(source.type === 'glob' ? source.pattern : source.path, context, EXTENSION);
    const path =
      source.type === 's3'
        ? (source.key ?? source.prefix!)
        : source.type === 'glob'
          ? source.pattern
          : source.path;
    // As in Spark, only the folders below the one that is named give columns.
    const named = source.type === 's3' ? path : fixedFolder(`${path}/`);
    const format = parquetReader(options);
    return fileSource(location, options.columns ? format : withPartitionColumns(format, named));
  },
});

const destinationOption = option
  .tagged('Where the files go.', {
    local_path: {
      path: option
        .string('A .parquet file to replace, or a folder to add files to. Missing folders are made.')
        .syntax('path')
        .example('out/orders.parquet'),
    },
    s3: {
      ...bucketOptions,
      prefix: prefixOption('What each key starts with. A UUID and .parquet follow.').default(''),
      allow_http: option.boolean('Take an endpoint_url that is not https.').default(false),
    },
  })
  .example({ type: 'local_path', path: 'out/orders.parquet' });

/** The most requests at once. */
const S3_CONCURRENCY = 10;

function checkPlace(
  destination: OptionType<typeof destinationOption>,
  settings: WriteSettings,
): OptionFault[] {
  if (destination.type === 'local_path') return checkPath(destination.path, settings);
  const faults = [...checkLocation(destination), ...checkNewKeys(destination.prefix)];
  if (!destination.allow_http && /^http:/i.test(destination.endpoint_url ?? ''))
    faults.push({
      path: ['endpoint_url'],
      message: 'is not encrypted',
      hint: 'Use https, or set allow_http: true.',
    });
  return faultsUnder('destination', faults);
}

function checkPath(path: string, settings: WriteSettings): OptionFault[] {
  const faults = checkLocalPath('path', path);
  if (path === '-')
    faults.push({ path: ['path'], message: 'cannot be stdout', hint: 'Name a .parquet file or a folder.' });
  const limits = (['max_rows_per_file', 'max_bytes_per_file'] as const).filter(
    (key) => settings[key] !== undefined && hasExtension(path, EXTENSION),
  );
  return [
    ...faultsUnder('destination', faults),
    ...limits.map((key) => ({
      path: [key],
      message: 'needs a folder as the destination',
      hint: 'A path that ends in .parquet is one file.',
    })),
  ];
}

export const parquetSink = defineSink({
  type: 'parquet',
  summary: 'Writes a Parquet file, or adds files to a folder.',
  capabilities: { canRollBack: true, exactlyOnce: true, columns: 'fixed', replacesByPath: true },
  identifiedBy: ['destination'],
  options: option.object('', { destination: destinationOption, ...destinationOptions, ...writeOptions }),
  check: (options) => [...checkPlace(options.destination, options), ...checkWriteOptions(options)],
  async create({ destination, batch_size, ...options }, context) {
    const format = parquetWriter(options, context.log);
    if (destination.type === 's3')
      return fileSink(s3Output({ ...destination, concurrency: S3_CONCURRENCY }, context), format, {
        batch_size,
      });
    const { path } = destination;
    const location = hasExtension(path, EXTENSION)
      ? localFile(path, context)
      : localFolder(path, context, EXTENSION);
    return fileSink(await location, format, { batch_size });
  },
});
