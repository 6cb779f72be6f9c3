import { Ascii, type Batch, LIMITS, type Logger, type OptionValues, option } from '@faucet/core';
import { hasRow } from '../../connector/source.ts';
import type { ReadFormat, WriteFormat } from '../../format.ts';
import type { InputFile } from '../../location.ts';
import { hasText, type TextReadSettings, textReader, warningOnce } from '../text-reader.ts';
import { encodedBy, type TextWriteSettings } from '../text-writer.ts';
import { byteOf, characterOption, quoteOf } from './cells/dialect.ts';
import { repeatedHeaderOption } from './edges/repeated-header.ts';
import { CsvEncoder } from './encoder.ts';
import { escapeFormulasOption } from './formulas.ts';
import { CsvScanner } from './scanner.ts';

export const csvReadOptions = {
  has_headers: option
    .boolean('Whether the first row names the columns. If not, they are column_0, column_1 and so on.')
    .default(true),
  delimiter: characterOption(
    'A character or its byte number. If unset, the header decides among , ; tab and |.',
  )
    .optional()
    .example(';'),
  quote: characterOption('A character, its byte number, or none.').default('"'),
  escape: characterOption('What comes before a quote inside a quoted cell, if quotes are not written twice.')
    .optional()
    .example('\\'),
  escape_sequences: option
    .boolean('Read \\N as null, and \\t, \\n and the like in any cell, as MySQL and Postgres export text.')
    .default(false),
  flexible: option
    .boolean('Take rows of any width: missing cells are absent, and extra ones are numbered.')
    .default(false),
  trim: option.boolean('Drop the spaces and tabs around each cell, outside its quotes.').default(false),
  skip_rows: option
    .integer('Lines to pass over before the header. If unset, those that can only be a title.', {
      minimum: 0,
    })
    .optional()
    .example(2),
  skip_footer: option
    .integer(
      'Lines to leave out at the end, not counting empty ones. If unset, those that can only be notes.',
      {
        minimum: 0,
      },
    )
    .optional()
    .example(1),
  repeated_header: repeatedHeaderOption,
  null_values: option
    .list('Unquoted cells that mean null.', option.string('', { allowEmpty: true }))
    .default([])
    .example(['', 'NULL']),
};

export const csvWriteOptions = {
  delimiter: characterOption('A character or its byte number.').default(','),
  write_headers: option.boolean('Start the file with the column names.').default(true),
  on_unknown_field: option
    .choice('For a field that the header lacks: fail, or leave it out with a warning.', ['error', 'warn'])
    .default('error'),
  escape_formulas: escapeFormulasOption,
};

export function csvReader(
  options: OptionValues<typeof csvReadOptions> & TextReadSettings,
  log: Logger,
): ReadFormat {
  const delimiter = options.delimiter === undefined ? undefined : byteOf(options.delimiter);
  const escaper = options.escape ?? (options.escape_sequences ? Ascii.Backslash : undefined);
  const settings = {
    ...options,
    delimiter,
    quote: quoteOf(options.quote),
    escape: escaper === undefined ? undefined : byteOf(escaper),
  };
  const warnOnce = warningOnce(log);
  return textReader(options, (name, reject) => new CsvScanner(name, settings, warnOnce, reject));
}

export function csvWriter(
  options: OptionValues<typeof csvWriteOptions> & TextWriteSettings,
  log: Logger,
): WriteFormat {
  const { compression, write_headers } = options;
  const layout = {
    delimiter: byteOf(options.delimiter),
    escapeFormulas: options.escape_formulas,
    writeHeaders: write_headers,
    onUnknownField: options.on_unknown_field,
  };
  const asWritten = {
    compression,
    encoding: 'utf-8',
    batch_size: 1,
    max_record_bytes: LIMITS.recordBytes,
    delimiter: layout.delimiter,
    quote: Ascii.Quote,
    has_headers: true,
    flexible: false,
    trim: false,
    skip_rows: 0,
    skip_footer: 0,
    null_values: [],
  };
  const { read } = textReader(asWritten, (name) => new CsvScanner(name, asWritten));

  async function encoderFor(appendsTo: InputFile | undefined, signal: AbortSignal): Promise<CsvEncoder> {
    const existingHeader = appendsTo && write_headers ? await headerOf(read(appendsTo, signal)) : undefined;
    return new CsvEncoder({ ...layout, existingHeader }, log);
  }

  return {
    extension: '.csv',
    contentType: 'text/csv; charset=utf-8',
    hasRecord: (file, signal) =>
      write_headers ? hasRow(read(file, signal)) : hasText(file, compression, signal),
    ...encodedBy(encoderFor, options),
  };
}

async function headerOf(batches: AsyncIterable<Batch>): Promise<string[] | undefined> {
  for await (const { columns } of batches) {
    if (columns.length > 0) return columns.map(({ field }) => field.name);
  }
  return undefined;
}
