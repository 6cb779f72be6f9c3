// The types `gcs`, `azure-blob` and `sftp`: the `file` source and sink, with the place given as keys and not as a URL.

import {
  type ComponentContext,
  defineSink,
  defineSource,
  type Option,
  type OptionFault,
  type OptionValues,
  option,
  type SinkDefinition,
  type SourceDefinition,
} from '@faucet/core';
import { checkReadFormat, writeFormatOptions } from '@faucet/files/formats/all/index.ts';
import type { Location } from '@faucet/files/location.ts';
import { azureAccess, azureNames } from '@faucet/files/locations/azure/location.ts';
import { azureOptions, checkAzure } from '@faucet/files/locations/azure/options.ts';
import { checkNewKeys, prefixOption } from '@faucet/files/locations/s3/options.ts';
import { sftpAccess, sftpNames } from '@faucet/files/locations/sftp/location.ts';
import { sftpOptions } from '@faucet/files/locations/sftp/options.ts';
import { bucketNames, storeInput, storeOutput } from '@faucet/files/locations/store/location.ts';
import type { StoreAccess } from '@faucet/files/locations/store/store.ts';
import { checkWriting, writeFiles, writingOptions } from './file-sink.ts';
import { READING_CAPABILITIES, readFiles, readingOptions, recursiveOption } from './file-source.ts';
import { checkGcs, gcsAccess, gcsOptions } from './gcs.ts';

const concurrency = option.integer('The most requests at once.', { minimum: 1 }).default(10);

const prefixReading = {
  prefix: prefixOption('Read the objects whose keys start with this. If unset, all of them.')
    .optional()
    .essential(),
  ...readingOptions,
  max_objects: option
    .integer('Read no more than this many in a run.', { minimum: 1 })
    .optional()
    .example(100),
  concurrency,
};

const { allow_empty: _, ...folderOptions } = writingOptions;

const folderWriting = {
  ...folderOptions,
  format: writeFormatOptions.format.default('json_lines'),
  file_extension: option
    .string("If unset, the format's own, with .gz or .zst after it if compression is set.")
    .syntax('path')
    .optional()
    .example('.jsonl.gz'),
  concurrency,
};

const prefixWriting = {
  prefix: prefixOption('What each key starts with. A UUID and the extension follow.').default(''),
  ...folderWriting,
};

const WRITING_CAPABILITIES = { canRollBack: true, exactlyOnce: false, columns: 'fixed' } as const;

type Options = Readonly<Record<string, Option<unknown>>>;

interface Preset<Keys extends Options> {
  readonly type: string;
  readonly system: string;
  readonly options: Keys;
  /** The keys that name the bucket. */
  readonly identifiedBy: readonly string[];
  check(settings: OptionValues<Keys>): OptionFault[];
  at(
    settings: OptionValues<Keys> & { readonly concurrency: number },
    path: string,
    context: ComponentContext,
  ): [StoreAccess, Location];
}

type FolderSettings = OptionValues<typeof folderWriting>;

function checkFolder(settings: FolderSettings): OptionFault[] {
  const { file_extension = '' } = settings;
  if (/^[^.]/.test(file_extension)) return [{ path: ['file_extension'], message: 'needs a dot in front' }];
  const faults = checkWriting({ ...settings, allow_empty: false }, file_extension);
  return faults.map((fault) => (fault.path[0] === 'path' ? { ...fault, path: ['file_extension'] } : fault));
}

function writeFolder(
  place: [StoreAccess, Location],
  prefix: string,
  settings: FolderSettings,
  context: ComponentContext,
): ReturnType<typeof writeFiles> {
  return writeFiles(
    storeOutput(...place, { prefix }),
    { ...settings, allow_empty: false },
    settings.file_extension ?? '',
    context,
  );
}

function bucketTypes<Keys extends Options>(preset: Preset<Keys>): [SourceDefinition, SinkDefinition] {
  const { type, system } = preset;
  const identifiedBy = [...preset.identifiedBy, 'prefix'];
  const optionsWith = <More extends Options>(more: More): Option<OptionValues<Keys> & OptionValues<More>> =>
    option.object('', { ...preset.options, ...more }) as Option<OptionValues<Keys> & OptionValues<More>>;
  const source = defineSource({
    type,
    summary: `Reads the objects under a prefix, from ${system}.`,
    capabilities: READING_CAPABILITIES,
    identifiedBy,
    options: optionsWith(prefixReading).keyAliases({ file_format: 'format' }),
    check: async (settings) => [...preset.check(settings), ...(await checkReadFormat(settings, ''))],
    create(settings, context) {
      const { prefix = '', incremental } = settings;
      const location = storeInput(...preset.at(settings, prefix, context), {
        prefix,
        mayBeEmpty: incremental !== undefined,
      });
      return readFiles(location, settings, context);
    },
  });
  const sink = defineSink({
    type,
    summary: `Adds objects under a prefix, in ${system}. They appear at the commit.`,
    capabilities: WRITING_CAPABILITIES,
    identifiedBy,
    options: optionsWith(prefixWriting),
    check(settings) {
      const { prefix, partition_by } = settings;
      const isMisplaced = partition_by !== undefined && /[^/]$/.test(prefix);
      const ofPartitions = isMisplaced
        ? [{ path: ['prefix'], message: 'must end in / for partition_by' }]
        : [];
      return [...preset.check(settings), ...checkNewKeys(prefix), ...ofPartitions, ...checkFolder(settings)];
    },
    create: (settings, context) =>
      writeFolder(preset.at(settings, settings.prefix, context), settings.prefix, settings, context),
  });
  return [source, sink];
}

function checkName(key: string, name: string): OptionFault[] {
  return name.includes('/')
    ? [{ path: [key], message: 'must be the name alone', hint: 'For a URL, use type: file.' }]
    : [];
}

export const [gcsSource, gcsSink] = bucketTypes({
  type: 'gcs',
  system: 'Google Cloud Storage',
  options: {
    bucket: option.string('The name of the bucket.').syntax('path').example('shop-lake'),
    ...gcsOptions,
  },
  identifiedBy: ['bucket'],
  check: (settings) => [...checkName('bucket', settings.bucket), ...checkGcs(settings)],
  at: (settings, path, context) => [
    gcsAccess(settings.bucket, settings, context),
    bucketNames((name) => `gs://${name}`, settings.bucket, path, context),
  ],
});

export const [azureSource, azureSink] = bucketTypes({
  type: 'azure-blob',
  system: 'Azure Blob Storage',
  options: {
    container: option.string('The name of the container.').syntax('path').example('shop-lake'),
    ...azureOptions,
  },
  identifiedBy: ['account', 'container'],
  check: (settings) => [...checkName('container', settings.container), ...checkAzure(settings)],
  at: (settings, path, context) => [azureAccess(settings, context), azureNames(settings, path, context)],
});

const serverOptions = {
  host: option.string("The server's name or address.").example('sftp.example.com'),
  port: option.integer('Its port.', { minimum: 1, maximum: 65_535 }).default(22),
  username: option.string('Who logs in.').example('shop'),
  ...sftpOptions,
};

const LOGIN_KEYS = ['type', 'config'].map((name) => ({
  name,
  instead: 'Put "type" and "config" under "auth".',
}));

/** As a key of the store, a path from the root has no slash in front, and any other has `~/`. */
function serverAt(
  settings: OptionValues<typeof serverOptions> & { readonly path: string; readonly concurrency: number },
  context: ComponentContext,
): { place: [StoreAccess, Location]; key: string } {
  const keyOf = (path: string): string =>
    path.startsWith('/') ? path.slice(1) : `~/${path.replace(/^[~.](\/|$)/, '')}`;
  const { path } = settings;
  const masked = context.secrets.masked(path);
  const { uri } = sftpNames(settings, keyOf(masked), context);
  const { dataset } = sftpNames(settings, keyOf(context.templates?.get(path) ?? masked), context);
  return { place: [sftpAccess(settings, context), { uri, dataset }], key: keyOf(path) };
}

export const sftpSource = defineSource({
  type: 'sftp',
  summary: 'Reads files from an SFTP server.',
  capabilities: READING_CAPABILITIES,
  identifiedBy: ['host', 'path', 'glob'],
  options: option
    .object('', {
      ...serverOptions,
      path: option
        .string("A file, a folder or a glob. Without a slash in front, it starts at the user's own folder.")
        .syntax('glob')
        .example('/exports/'),
      glob: option
        .string('Of the folder: only the files whose names match this.')
        .syntax('glob')
        .optional()
        .example('*.csv'),
      recursive: recursiveOption,
      ...readingOptions,
      concurrency,
    })
    .unsupported(...LOGIN_KEYS),
  check: (settings) => checkReadFormat(settings, settings.glob ?? settings.path),
  create(settings, context) {
    const { glob, recursive, incremental } = settings;
    const { place, key } = serverAt(settings, context);
    const path = glob === undefined ? key : `${key.replace(/[^/]$/, '$&/')}${recursive ? '**/' : ''}${glob}`;
    return readFiles(
      storeInput(...place, { path, recursive, mayBeEmpty: incremental !== undefined }),
      settings,
      context,
    );
  },
});

export const sftpSink = defineSink({
  type: 'sftp',
  summary: 'Adds files to a folder of an SFTP server. They appear at the commit.',
  capabilities: WRITING_CAPABILITIES,
  identifiedBy: ['host', 'path'],
  options: option
    .object('', {
      ...serverOptions,
      path: option
        .string("The folder. Without a slash in front, it starts at the user's own folder.")
        .syntax('path')
        .example('/imports/'),
      ...folderWriting,
    })
    .unsupported(...LOGIN_KEYS),
  check: (settings) => [
    ...checkNewKeys(settings.path).map((fault) => ({
      ...fault,
      path: ['path'],
      hint: 'To write one file, use type: file with an sftp:// path.',
    })),
    ...checkFolder(settings),
  ],
  create(settings, context) {
    const { place, key } = serverAt(settings, context);
    return writeFolder(place, key.replace(/[^/]$/, '$&/'), settings, context);
  },
});
