import {
  type ComponentContext,
  defineSource,
  type OneStreamSource,
  type OptionFault,
  type OptionType,
  type OptionValues,
  option,
} from '@faucet/core';
import { fileSource } from '@faucet/files/connector/source.ts';
import { checkReadFormat, readFormatOptions } from '@faucet/files/formats/all/index.ts';
import type { SourceLocation } from '@faucet/files/location.ts';
import { httpInput, httpOptions } from '@faucet/files/locations/https/location.ts';
import { localSelection, STDIN } from '@faucet/files/locations/local/input.ts';
import { storeInput } from '@faucet/files/locations/store/location.ts';
import { withPartitionColumns } from '@faucet/files/partitions/read.ts';
import { httpAddress, shownUrl } from '../http/naming.ts';
import { anyFormat } from './any-format.ts';
import { checkPlace, placeOf, placeOptions, storeAt, strayKey } from './places.ts';

const BY_FILE = 'Write "by: file", which also loads a file that comes late.';

/** The keys that say which of a place's files are read, and how. */
export const readingOptions = {
  ...readFormatOptions,
  incremental: option
    .object('Load each file once.', {
      by: option
        .choice('By a record of the files that were loaded.', ['file'])
        .unsupported({ name: 'mtime', instead: BY_FILE }, { name: 'name', instead: BY_FILE }),
      checkpoint_rows: option
        .integer('Commit at the end of a file once there are this many rows, so that a long load resumes.', {
          minimum: 1,
        })
        .default(250_000),
    })
    .optional()
    .example({ by: 'file' }),
  stable_for_secs: option
    .number('Leave a file that changed less than this long ago for a later run.', { minimum: 0 })
    .optional()
    .example(60),
  strict: option
    .boolean('A file of no known format in a folder fails the run. If false, it gives a warning.')
    .default(true),
  hive_partitioning: option.boolean('A folder named column=value gives its files that column.').default(true),
};

export type ReadingSettings = OptionValues<typeof readingOptions>;

export const recursiveOption = option
  .boolean("Of a folder: also read the folders below it. A partition's folder is read in any case.")
  .default(false);

export const READING_CAPABILITIES = { incremental: true, declares: 'types', tracesSql: false } as const;

export function readFiles(
  location: SourceLocation,
  settings: ReadingSettings & { readonly max_objects?: number },
  { log }: ComponentContext,
): OneStreamSource {
  const format = anyFormat(settings, log);
  const hasPartitions = settings.hive_partitioning && settings.parquet?.columns === undefined;
  return fileSource(location, hasPartitions ? withPartitionColumns(format) : format, {
    ...settings,
    maxFiles: settings.max_objects,
  });
}

const options = option
  .object('', {
    path: option
      .string('A file, a folder or a glob, local or as a URL, or - for stdin.')
      .syntax('glob')
      .example('orders.csv'),
    recursive: recursiveOption,
    ...readingOptions,
    anonymous: option.boolean('Read a public bucket, with no credentials.').default(false),
    ...placeOptions,
    ...httpOptions,
  })
  .unsupported(
    'encryption',
    'xml',
    'orc',
    {
      name: 'max_object_bytes',
      instead: 'No file is held whole in memory. "max_record_bytes" limits a record.',
    },
    { name: 'http_connect_timeout_secs', instead: 'Connecting may take 10 seconds.' },
  );

type Settings = OptionType<typeof options>;

function checkPath(settings: Settings): OptionFault[] {
  const { kind, path } = placeOf(settings.path);
  const httpKeys = Object.keys(httpOptions) as (keyof typeof httpOptions)[];
  const faults = httpKeys.filter((key) => kind !== 'http' && settings[key] !== undefined).map(strayKey);
  if (kind !== 'local' || path !== STDIN) return faults;
  if (settings.format === 'auto')
    faults.push({
      path: ['path'],
      message: 'is stdin, which has no extension',
      hint: 'Set format, such as csv or json_lines.',
    });
  return [
    ...faults,
    ...(['incremental', 'stable_for_secs'] as const)
      .filter((key) => settings[key] !== undefined)
      .map(strayKey),
  ];
}

export const fileSourceType = defineSource({
  type: 'file',
  summary: 'Reads files of any format, from a disk, a bucket, an SFTP server or the web.',
  capabilities: READING_CAPABILITIES,
  identifiedBy: ['path'],
  options,
  check: async (settings) => [
    ...checkPlace(settings),
    ...checkPath(settings),
    ...(await checkReadFormat(settings, placeOf(settings.path).path)),
  ],
  create(settings, context) {
    const { kind, path } = placeOf(settings.path);
    if (kind === 'http') {
      const url = settings.path;
      // Any part of a query may be a signature.
      const names = {
        uri: shownUrl(url, context.secrets).replace(/[?#].*/s, ''),
        dataset: httpAddress(url, '', context),
      };
      return readFiles(
        httpInput(url, names, settings, context),
        { ...settings, hive_partitioning: false },
        context,
      );
    }
    const selection = { path, recursive: settings.recursive, mayBeEmpty: settings.incremental !== undefined };
    const location =
      kind === 'local'
        ? localSelection(selection, context)
        : storeInput(...storeAt(settings, context), selection);
    return readFiles(location, settings, context);
  },
});
