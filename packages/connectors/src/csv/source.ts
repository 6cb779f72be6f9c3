import { defineSource, option } from '@faucet/core';
import { checkFileSource, fileSource, fileSourceOptions, inputPathOption } from '../files/file-source.ts';
import { byteOf, characterOption, checkDialect } from './dialect.ts';
import { CsvScanner } from './scanner.ts';

export const csvSource = defineSource({
  type: 'csv',
  summary: 'Reads delimited text files. Every cell is a string until it is cast.',
  capabilities: { incremental: false, declares: 'names', tracesSql: false },
  options: option.object('', {
    path: inputPathOption.example('orders.csv'),
    has_headers: option
      .boolean('Whether the first row names the columns. If not, they are column_0, column_1 and so on.')
      .default(true),
    delimiter: characterOption(
      'A character or its byte number. If unset, the header decides among , ; tab and |.',
    )
      .optional()
      .example(';'),
    quote: characterOption('A character or its byte number.').default('"'),
    flexible: option
      .boolean('Take rows of any width: missing cells are absent, and extra ones are numbered.')
      .default(false),
    trim: option.boolean('Drop the spaces and tabs around each cell, outside its quotes.').default(false),
    skip_rows: option
      .integer('Lines to pass over before the header, such as a title.', { minimum: 0 })
      .default(0),
    null_values: option
      .list('Unquoted cells that mean null.', option.string('', { allowEmpty: true }))
      .default([])
      .example(['', 'NULL']),
    ...fileSourceOptions,
  }),
  check: (options) => [...checkFileSource(options), ...checkDialect(options.delimiter, options.quote)],
  create(options, context) {
    const delimiter = options.delimiter === undefined ? undefined : byteOf(options.delimiter);
    const settings = { ...options, delimiter, quote: byteOf(options.quote) };
    // The files of a glob tend to share their faults, so each is said once.
    const doubts = new Set<string>();
    const warnOnce = (place: string, doubt: string): void => {
      if (!doubts.has(doubt)) context.log.warn(`${place}: ${doubt}`);
      doubts.add(doubt);
    };
    return fileSource(options, context, (file, reject) => new CsvScanner(file, settings, warnOnce, reject));
  },
});
