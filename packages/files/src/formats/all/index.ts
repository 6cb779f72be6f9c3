// The formats that a `file` source or sink can use. A format's code is loaded when a file needs it.

import {
  FaucetError,
  type Logger,
  type Option,
  type OptionFault,
  type OptionValues,
  option,
  readOption,
} from '@faucet/core';
import { faultsUnder } from '@faucet/core/components/connector-options.ts';
import { checkEncoding } from '../../bytes/text-encoding.ts';
import { type Compression, codecOf } from '../../compression/stream-codecs.ts';
import type { ReadFormat, WriteFormat } from '../../format.ts';
import { inferTypesOption } from '../../inference/infer-types.ts';
import type { FileEntry } from '../../location.ts';
import { avroReader, avroWriteOptions, avroWriter } from '../avro/format.ts';
import { characterOption, checkDialect } from '../csv/cells/dialect.ts';
import { csvReader, csvReadOptions, csvWriteOptions, csvWriter } from '../csv/format.ts';
import {
  jsonArrayWriter,
  jsonLinesReader,
  jsonLinesWriter,
  jsonReader,
  prettyOption,
} from '../json/format.ts';
import { checkRecordsPath, recordsPathOption } from '../json/records-path.ts';
import * as parquet from '../parquet/options.ts';
import { parquetReader } from '../parquet/read/format.ts';
import { parquetWriter } from '../parquet/write/format.ts';
import { rawTextReader } from '../raw-text.ts';
import { textReadOptions } from '../text-reader.ts';
import { checkSheetName, excelReadOptions, excelWriteOptions } from '../xlsx/options.ts';
import { excelReader } from '../xlsx/read/format.ts';
import { excelWriter } from '../xlsx/write/format.ts';
import { recordReader } from './record-reader.ts';

const { batch_size: _, max_rows_per_file: __, ...parquetWriteOptions } = parquet.writeOptions;

const READ_BLOCKS = {
  csv: option.object('For CSV and TSV.', csvReadOptions),
  json: option.object('For a JSON document.', { records_path: recordsPathOption }),
  parquet: option.object('For Parquet.', { columns: parquet.readOptions.columns }),
  excel: option.object('For xlsx.', excelReadOptions).keyAliases({ header_row: 'skip_rows' }),
};

const WRITE_BLOCKS = {
  csv: option
    .object('For CSV and TSV.', {
      ...csvWriteOptions,
      delimiter: characterOption(
        'A character or its byte number. If unset, a comma, or in TSV a tab.',
      ).optional(),
    })
    .keyAliases({ has_headers: 'write_headers' }),
  json_lines: option.object('For JSON Lines.', { pretty: prettyOption }),
  parquet: option.object('For Parquet.', parquetWriteOptions),
  avro: option.object('For Avro.', avroWriteOptions),
  excel: option.object('For xlsx.', excelWriteOptions),
};

type Blocks = Readonly<Record<string, Option<unknown>>>;
type Optional<All extends Blocks> = { [Key in keyof All]: Option<OptionValues<All>[Key] | undefined> };

/** A block that was left out stays unset, so that one for another format can be refused. */
function optional<All extends Blocks>(blocks: All): Optional<All> {
  const entries = Object.entries(blocks).map(([key, block]) => [key, block.optional()]);
  return Object.fromEntries(entries);
}

function withDefaults<All extends Blocks, Given extends object>(
  blocks: All,
  given: Given,
): Given & OptionValues<All> {
  const entries = Object.entries(blocks).map(([key, block]) => [
    key,
    given[key as keyof Given] ?? readOption(block, new Map()),
  ]);
  return { ...given, ...Object.fromEntries(entries) };
}

type Reading = ReadSettings & OptionValues<typeof READ_BLOCKS>;
type Writing = WriteSettings & OptionValues<typeof WRITE_BLOCKS>;

export interface Format {
  /** The first is the one that new files get. */
  readonly extensions: readonly string[];
  /** The key that its own options are under. */
  readonly block?: keyof typeof READ_BLOCKS | keyof typeof WRITE_BLOCKS;
  /** Text can be compressed whole, and written to a pipe. */
  readonly isText: boolean;
  /** Rows can be added to the end of a file. */
  readonly appends?: boolean;
  /** For `Sink.columns`: every record of a file has the same ones. */
  readonly columns?: 'fixed';
  reader(settings: Reading, log: Logger): ReadFormat;
  writer?(settings: Writing, log: Logger): WriteFormat;
}

const NAMES = ['csv', 'tsv', 'json_lines', 'json_array', 'parquet', 'avro', 'xlsx', 'raw_text'] as const;

export type FormatName = (typeof NAMES)[number];

export const FORMATS: Readonly<Record<FormatName, Format>> = {
  csv: {
    extensions: ['.csv'],
    appends: true,
    block: 'csv',
    isText: true,
    columns: 'fixed',
    reader: (settings, log) => csvReader({ ...settings, ...settings.csv }, log),
    writer: ({ csv, ...settings }, log) =>
      csvWriter({ ...settings, ...csv, delimiter: csv.delimiter ?? ',' }, log),
  },
  tsv: {
    extensions: ['.tsv', '.tab'],
    appends: true,
    block: 'csv',
    isText: true,
    columns: 'fixed',
    reader: ({ csv, ...settings }, log) =>
      csvReader({ ...settings, ...csv, delimiter: csv.delimiter ?? '\t' }, log),
    writer: ({ csv, ...settings }, log) => ({
      ...csvWriter({ ...settings, ...csv, delimiter: csv.delimiter ?? '\t' }, log),
      extension: '.tsv',
      contentType: 'text/tab-separated-values; charset=utf-8',
    }),
  },
  json_lines: {
    extensions: ['.jsonl', '.ndjson'],
    block: 'json_lines',
    appends: true,
    isText: true,
    reader: jsonLinesReader,
    writer: (settings) => jsonLinesWriter({ ...settings, ...settings.json_lines }),
  },
  json_array: {
    extensions: ['.json'],
    block: 'json',
    isText: true,
    reader: (settings) => jsonReader({ ...settings, ...settings.json }),
    writer: jsonArrayWriter,
  },
  parquet: {
    extensions: ['.parquet'],
    block: 'parquet',
    isText: false,
    columns: 'fixed',
    reader: (settings) => parquetReader({ ...settings, ...settings.parquet, concurrency: 4 }),
    writer: (settings, log) =>
      parquetWriter({ ...settings.parquet, max_rows_per_file: settings.max_records_per_file }, log),
  },
  avro: {
    extensions: ['.avro'],
    block: 'avro',
    isText: false,
    columns: 'fixed',
    reader: avroReader,
    writer: (settings, log) => avroWriter({ ...settings, ...settings.avro }, log),
  },
  xlsx: {
    extensions: ['.xlsx', '.xlsm'],
    block: 'excel',
    isText: false,
    columns: 'fixed',
    reader: (settings, log) => excelReader({ ...settings, ...settings.excel }, log),
    writer: (settings, log) => excelWriter({ ...settings, ...settings.excel }, log),
  },
  raw_text: { extensions: [], isText: true, reader: rawTextReader },
};

const WRITTEN = NAMES.filter((name) => FORMATS[name].writer !== undefined);
const FORMAT_DESCRIPTION = "With auto, a file's extension decides.";

/** The keys of a source that say how its files are read. */
export const readFormatOptions = {
  format: option.choice(FORMAT_DESCRIPTION, ['auto', ...NAMES]).default('auto'),
  ...optional(READ_BLOCKS),
  infer_types: inferTypesOption,
  ...textReadOptions,
};

/** The keys of a sink that say how its files are written. */
export const writeFormatOptions = {
  format: option.choice(FORMAT_DESCRIPTION, ['auto', ...WRITTEN]).default('auto'),
  ...optional(WRITE_BLOCKS),
};

export type ReadSettings = OptionValues<typeof readFormatOptions>;

export interface WriteSettings extends OptionValues<typeof writeFormatOptions> {
  readonly compression: Compression;
  readonly max_records_per_file?: number;
}

/** The format that a path's extension names, before any `.gz`, `.zst` or `.zip`. */
export function formatOfPath(path: string): FormatName | undefined {
  const plain = path.toLowerCase().replace(/\.(gz|zst|zip)$/, '');
  return NAMES.find((name) => FORMATS[name].extensions.some((extension) => plain.endsWith(extension)));
}

/** Excel saves delimited text as .txt too. In a folder such a file is more likely a note. */
const TEXT_FILE = /\.txt(\.(gz|zst))?$/i;

/** Whether `readFormat` can tell from this file's name how to read it. A zip's files have names of their own. */
export function isKnownByName({ path, prefix }: FileEntry): boolean {
  return (
    formatOfPath(path) !== undefined || /\.zip$/i.test(path) || (prefix === undefined && TEXT_FILE.test(path))
  );
}

function formatFor({ format }: Pick<ReadSettings, 'format'>, path: string): FormatName | undefined {
  return format === 'auto' ? formatOfPath(path) : format;
}

function unknownFormat(names: readonly string[]): Omit<OptionFault, 'path'> {
  return { message: 'has no extension that names a format', hint: `Set format: ${names.join(', ')}.` };
}

function strayBlocks(blocks: Blocks, given: object, name: FormatName | undefined): OptionFault[] {
  if (name === undefined) return [];
  return Object.keys(blocks)
    .filter((key) => given[key as keyof object] !== undefined && key !== FORMATS[name].block)
    .map((key) => ({ path: [key], message: `does not apply to the format ${name}`, hint: 'Leave it out.' }));
}

/** `path` is the source's, without a URL's query. It may be a glob or a folder. */
export async function checkReadFormat(settings: ReadSettings, path: string): Promise<OptionFault[]> {
  const { csv, json, parquet: columns } = withDefaults(READ_BLOCKS, settings);
  return [
    ...strayBlocks(READ_BLOCKS, settings, formatFor(settings, path)),
    ...(await checkEncoding(settings.encoding)),
    ...faultsUnder('csv', checkDialect(csv.delimiter, csv.quote, csv.escape)),
    ...faultsUnder('json', checkRecordsPath(json.records_path)),
    ...faultsUnder('parquet', parquet.checkReadOptions({ ...settings, ...columns, concurrency: 1 })),
  ];
}

/** Reads each file in the format that the settings or its own extension name. */
export function readFormat(given: ReadSettings, log: Logger): ReadFormat {
  const settings = withDefaults(READ_BLOCKS, given);
  const readers = new Map<FormatName, ReadFormat>();
  function readerOf(path: string, isNamed = true): ReadFormat | undefined {
    const name = formatFor(given, path) ?? (isNamed && TEXT_FILE.test(path) ? 'csv' : undefined);
    if (name !== undefined && !readers.has(name)) readers.set(name, FORMATS[name].reader(settings, log));
    return name && readers.get(name);
  }
  const format: ReadFormat = {
    untyped: (file) => readerOf(file.path)?.untyped?.(file),
    // A folder may hold notes beside its data.
    skips(file, prefix) {
      const reader = readerOf(file.path, false);
      return reader === undefined || (reader.skips?.(file, prefix) ?? false);
    },
    read(file, signal, reject, offload) {
      const reader = readerOf(file.path);
      if (reader !== undefined) return reader.read(file, signal, reject, offload);
      const { message, hint } = unknownFormat(NAMES);
      throw new FaucetError('BAD_INPUT', `${file.name} ${message}`, { hint });
    },
  };
  const isData = (path: string): boolean =>
    given.format === 'auto' ? formatOfPath(path) !== undefined : formatOfPath(path) === given.format;
  return recordReader(format, given, isData);
}

/** Faults of the path itself are under the key `path`. */
export function checkWriteFormat(settings: WriteSettings, path: string): OptionFault[] {
  const name = formatFor(settings, path);
  if (name === undefined) return [{ path: ['path'], ...unknownFormat(WRITTEN) }];
  if (!WRITTEN.includes(name) || /\.(zip|xlsm)$/i.test(path)) {
    const hint = `It writes ${WRITTEN.join(', ')}, and compresses text as .gz or .zst.`;
    return [{ path: ['path'], message: 'names a format that faucet only reads', hint }];
  }
  const { csv, parquet: pages, avro, excel } = withDefaults(WRITE_BLOCKS, settings);
  const faults = [
    ...strayBlocks(WRITE_BLOCKS, settings, name),
    ...faultsUnder('csv', checkDialect(csv.delimiter, '"')),
    ...faultsUnder('parquet', parquet.checkWriteOptions(pages)),
    ...faultsUnder('avro', parquet.checkWriteOptions(avro)),
    ...faultsUnder('excel', checkSheetName(excel.sheet)),
  ];
  if (!FORMATS[name].isText && codecOf(path, settings.compression) !== undefined)
    faults.push({
      path: [settings.compression === 'auto' ? 'path' : 'compression'],
      message: `would compress a whole ${name} file`,
      hint: 'That format compresses its own data. Leave the compression out.',
    });
  return faults;
}

/** For settings that passed `checkWriteFormat`. */
export function writeFormat(
  settings: WriteSettings,
  path: string,
  log: Logger,
): WriteFormat & Pick<Format, 'isText' | 'appends' | 'columns'> {
  const { writer, isText, appends, columns } = FORMATS[formatFor(settings, path)!];
  return { ...writer!(withDefaults(WRITE_BLOCKS, settings), log), isText, appends, columns };
}
