import { checkLocalPath, defineSink, defineSource, option } from '@faucet/core';
import { fileSink } from '@faucet/files/connector/sink.ts';
import { fileSource } from '@faucet/files/connector/source.ts';
import { recordReader } from '@faucet/files/formats/all/record-reader.ts';
import { checkDialect } from '@faucet/files/formats/csv/cells/dialect.ts';
import { csvReader, csvReadOptions, csvWriteOptions, csvWriter } from '@faucet/files/formats/csv/format.ts';
import { textReadOptions } from '@faucet/files/formats/text-reader.ts';
import { inferTypesOption } from '@faucet/files/inference/infer-types.ts';
import { localInput } from '@faucet/files/locations/local/input.ts';
import { localOutput } from '@faucet/files/locations/local/output.ts';
import { checkInput, inputPathOption, outputOptions, outputPathOption } from './local-options.ts';

export const csvSource = defineSource({
  type: 'csv',
  summary: 'Reads delimited text files. Every cell is a string until it is cast, or its type is inferred.',
  capabilities: { incremental: false, declares: 'names', tracesSql: false },
  identifiedBy: ['path'],
  options: option.object('', {
    path: inputPathOption.example('orders.csv'),
    ...csvReadOptions,
    infer_types: inferTypesOption,
    ...textReadOptions,
  }),
  check: async (options) => [
    ...(await checkInput(options)),
    ...checkDialect(options.delimiter, options.quote, options.escape),
  ],
  create: (options, context) =>
    fileSource(
      localInput(options.path, context),
      recordReader(csvReader(options, context.log), options, (path) => /\.(csv|tsv)$/i.test(path)),
    ),
});

export const csvSink = defineSink({
  type: 'csv',
  summary: 'Writes a CSV file. Null is an empty cell, and the empty string is "".',
  capabilities: { canRollBack: true, exactlyOnce: true, columns: 'fixed' },
  identifiedBy: ['path'],
  options: option.object('', {
    path: outputPathOption.example('out/orders.csv'),
    ...csvWriteOptions,
    ...outputOptions,
  }),
  check: (options) => [...checkLocalPath('path', options.path), ...checkDialect(options.delimiter, '"')],
  create: async (options, context) =>
    fileSink(await localOutput(options.path, context), csvWriter(options, context.log), options),
});
