import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import {
  type CommittedStates,
  type ComponentContext,
  defineSink,
  destinationOptions,
  FaucetError,
  type OneStreamSink,
  type OptionFault,
  type OptionType,
  type OptionValues,
  option,
} from '@faucet/core';
import { rowsPerWriteOption } from '@faucet/core/components/connector-options.ts';
import { codecOf, compressionOption } from '@faucet/files/compression/stream-codecs.ts';
import { fileSink } from '@faucet/files/connector/sink.ts';
import {
  checkWriteFormat,
  FORMATS,
  formatOfPath,
  writeFormat,
  writeFormatOptions,
} from '@faucet/files/formats/all/index.ts';
import type { SinkLocation } from '@faucet/files/location.ts';
import { localFolder, localOutput } from '@faucet/files/locations/local/output.ts';
import { storeOutput } from '@faucet/files/locations/store/location.ts';
import { checkPlace, placeOf, placeOptions, storeAt, strayKey } from './places.ts';

const TO_A_FOLDER = 'End the path in / for a folder, to which each run adds files, and set format.';

/** The keys that say how a place's files are written. */
export const writingOptions = {
  ...writeFormatOptions,
  partition_by: option
    .list(
      'For a folder: the fields whose values name the folders below it, as in region=eu/.',
      option.string(),
      { nonEmpty: true },
    )
    .optional()
    .example(['region']),
  max_records_per_file: option
    .integer('For a folder: start another file after this many rows.', { minimum: 1 })
    .optional()
    .example(1_000_000),
  ...destinationOptions,
  compression: compressionOption,
  batch_size: rowsPerWriteOption,
};

export type WritingSettings = OptionValues<typeof writingOptions>;

/** `path` is what the format follows, if it is `auto`. */
export function checkWriting(settings: WritingSettings, path: string): OptionFault[] {
  const { partition_by = [] } = settings;
  const repeats = new Set(partition_by).size < partition_by.length;
  return [
    ...checkWriteFormat(settings, path),
    ...(repeats ? [{ path: ['partition_by'], message: 'names a field twice' }] : []),
  ];
}

export async function writeFiles<States extends CommittedStates>(
  location: SinkLocation<States>,
  settings: WritingSettings & { readonly append?: boolean; readonly file_extension?: string },
  path: string,
  { log }: ComponentContext,
): Promise<OneStreamSink> {
  const format = writeFormat(settings, path, log);
  const { columns } = format;
  const partitioning = settings.partition_by && {
    columns: settings.partition_by,
    hasFixedColumns: columns === 'fixed',
  };
  const sink = await fileSink(location, format, { ...settings, partitioning });
  return { ...sink, columns };
}

const options = option
  .object('', {
    path: option
      .string('A file, or a folder if it ends in /, local or as a URL; or - for stdout.')
      .syntax('path')
      .example('out/orders.csv'),
    if_exists: option
      .choice(
        'If unset, a file is replaced and a folder is added to. With error, one that has rows fails the run.',
        ['replace', 'append', 'error'],
      )
      .unsupported(
        { name: 'overwrite', instead: 'Write "replace".' },
        { name: 'error_if_exists', instead: 'Write "error".' },
      )
      .optional()
      .example('append'),
    append: option.boolean('As on the other file sinks: true is if_exists: append.').optional().loose(),
    create_dirs: option.boolean('For a local path: make the folders that are missing.').default(true),
    ...writingOptions,
    ...placeOptions,
  })
  .keyAliases({ mode: 'if_exists', max_rows_per_file: 'max_records_per_file' })
  .unsupported(
    'encryption',
    'xml',
    { name: 'write_mode', instead: 'Use "if_exists". One file is replaced in one step; a folder cannot be.' },
    {
      name: 'max_bytes_per_file',
      instead: 'Use "max_records_per_file", or for Parquet "parquet.max_bytes_per_file".',
    },
  );

type Settings = OptionType<typeof options>;

function isFolder({ path: given, partition_by }: Settings): boolean {
  return /(^|\/)$/.test(placeOf(given).path) || partition_by !== undefined;
}

/** With `partition_by`, `out.parquet` is a folder, as in Spark. */
function formatPath(settings: Settings): string {
  return placeOf(settings.path).path.replace(/\/$/, '');
}

function checkTarget(settings: Settings): OptionFault[] {
  const if_exists = settings.append ? 'append' : settings.if_exists;
  const { create_dirs, max_records_per_file, parquet } = settings;
  const { kind, path } = placeOf(settings.path);
  const fault = (key: string, message: string, hint: string): OptionFault[] => [
    { path: key.split('.'), message, hint },
  ];
  if (settings.append !== undefined && settings.if_exists !== undefined)
    return fault('append', 'says what if_exists does', 'Give only one.');
  if (kind === 'http')
    return fault(
      'path',
      'is a web address, which can only be read',
      'To send rows to an API, use type: http.',
    );
  if (path.includes('{part}'))
    return fault('path', 'has {part}, and faucet names the files of a folder itself', TO_A_FOLDER);
  if (kind !== 'local' && !create_dirs) return [strayKey('create_dirs')];
  const isStdout = kind === 'local' && path === '-';
  if (isStdout && (settings.partition_by ?? if_exists) !== undefined)
    return [strayKey(if_exists ? 'if_exists' : 'partition_by')];
  if (isFolder(settings)) {
    const hint = 'A run adds files to a folder. Name one file, or put ${now.*} in the name of the folder.';
    return if_exists === 'replace' ? fault('if_exists', 'cannot replace a folder in one step', hint) : [];
  }
  if (max_records_per_file !== undefined) return fault('max_records_per_file', 'needs a folder', TO_A_FOLDER);
  if (parquet?.max_bytes_per_file !== undefined)
    return fault('parquet.max_bytes_per_file', 'needs a folder', TO_A_FOLDER);
  if (if_exists !== 'append' || canAppend(settings)) return [];
  return fault(
    'if_exists',
    `cannot append to ${kind === 'local' ? 'a file of this format' : 'a file at a URL'}`,
    TO_A_FOLDER,
  );
}

function canAppend({ path, format }: Settings): boolean {
  const name = format === 'auto' ? formatOfPath(path) : format;
  return placeOf(path).kind === 'local' && (name === undefined || Boolean(FORMATS[name].appends));
}

/** What the run refuses before its first load. Later loads of the run meet its own rows. */
function guarded(sink: OneStreamSink, settings: Settings, name: string): OneStreamSink {
  let hasLooked = false;
  return {
    ...sink,
    async open(signal, loadOptions) {
      if (!settings.create_dirs && !existsSync(isFolder(settings) ? name : dirname(name)))
        throw new FaucetError('NOT_FOUND', `cannot write ${name}: there is no such folder`, {
          hint: 'Make it, or leave create_dirs out.',
        });
      if (settings.if_exists === 'error' && !hasLooked && (await sink.hasRows?.(signal))) {
        const hint = 'Nothing was changed. Remove it, write elsewhere, or change if_exists.';
        throw new FaucetError('DESTINATION_CONFLICT', `${name} has rows already`, { hint });
      }
      hasLooked = true;
      return sink.open(signal, loadOptions);
    },
  };
}

export const fileSinkType = defineSink({
  type: 'file',
  summary:
    'Writes a file of any format, or adds files to a folder: on a disk, in a bucket or on an SFTP server.',
  capabilities: { canRollBack: true, exactlyOnce: true, columns: 'fixed' },
  identifiedBy: ['path', 'partition_by'],
  options,
  check: (settings) => [
    ...checkPlace(settings),
    ...checkTarget(settings),
    ...checkWriting(settings, formatPath(settings)),
  ],
  async create(given, context) {
    const { kind, path } = placeOf(given.path);
    const named = formatPath(given);
    const folder = isFolder(given);
    // A dead-letter sink is told to append after its check.
    const append = given.if_exists === 'append' || (given.append === true && canAppend(given));
    const compression = codecOf(named, given.compression)?.name ?? 'none';
    const settings = { ...given, append, compression } as const;
    let location: SinkLocation;
    if (kind === 'local') {
      const { extension } = writeFormat(settings, named, context.log);
      const ofFiles = extension + (codecOf('', compression)?.extension ?? '');
      location = await (folder ? localFolder(path, context, ofFiles) : localOutput(path, context));
    } else {
      const [access, names] = storeAt(given, context);
      location = storeOutput(access, names, folder ? { prefix: named && `${named}/` } : { key: path });
    }
    return guarded(await writeFiles(location, settings, named, context), given, location.name);
  },
});
