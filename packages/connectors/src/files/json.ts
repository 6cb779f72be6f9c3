import { checkLocalPath, defineSink, defineSource, option } from '@faucet/core';
import { fileSink } from '@faucet/files/connector/sink.ts';
import { fileSource } from '@faucet/files/connector/source.ts';
import { recordReader } from '@faucet/files/formats/all/record-reader.ts';
import {
  jsonArrayReader,
  jsonLinesReader,
  jsonLinesWriter,
  prettyOption,
} from '@faucet/files/formats/json/format.ts';
import { checkRecordsPath, recordsPathOption } from '@faucet/files/formats/json/records-path.ts';
import { textReadOptions } from '@faucet/files/formats/text-reader.ts';
import { inferTypesOption } from '@faucet/files/inference/infer-types.ts';
import { localInput } from '@faucet/files/locations/local/input.ts';
import { localOutput } from '@faucet/files/locations/local/output.ts';
import { checkInput, inputPathOption, outputOptions, outputPathOption } from './local-options.ts';

const isJson = (path: string): boolean => /\.(jsonl?|ndjson)$/i.test(path);

export const jsonlSource = defineSource({
  type: 'jsonl',
  summary: 'Reads JSON Lines files: one object on each line, with every digit kept.',
  capabilities: { incremental: false, declares: 'nothing', tracesSql: false },
  identifiedBy: ['path'],
  options: option.object('', {
    path: inputPathOption.example('orders.jsonl'),
    infer_types: inferTypesOption,
    ...textReadOptions,
  }),
  check: checkInput,
  create: (options, context) =>
    fileSource(localInput(options.path, context), recordReader(jsonLinesReader(options), options, isJson)),
});

export const jsonSource = defineSource({
  type: 'json',
  summary: 'Reads an array of objects from JSON files of any size.',
  capabilities: { incremental: false, declares: 'nothing', tracesSql: false },
  identifiedBy: ['path', 'records_path'],
  options: option.object('', {
    path: inputPathOption.example('orders.json'),
    records_path: recordsPathOption,
    infer_types: inferTypesOption,
    ...textReadOptions,
  }),
  check: async (options) => [...(await checkInput(options)), ...checkRecordsPath(options.records_path)],
  create: (options, context) =>
    fileSource(localInput(options.path, context), recordReader(jsonArrayReader(options), options, isJson)),
});

export const jsonlSink = defineSink({
  type: 'jsonl',
  summary: 'Writes a JSON Lines file.',
  capabilities: { canRollBack: true, exactlyOnce: true },
  identifiedBy: ['path'],
  options: option.object('', {
    path: outputPathOption.example('out/orders.jsonl'),
    pretty: prettyOption,
    ...outputOptions,
  }),
  check: ({ path }) => checkLocalPath('path', path),
  create: async (options, context) =>
    fileSink(await localOutput(options.path, context), jsonLinesWriter(options), options),
});
