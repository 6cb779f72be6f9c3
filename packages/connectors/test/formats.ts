import { join } from 'node:path';
import { option, parseJson, readOption } from '@faucet/core';
import { expect } from 'vitest';
import { jsonLinesOf } from '../../../test/support/batches.ts';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { readFormat, readFormatOptions } from '../../files/src/formats/all/index.ts';
import { inputFile } from '../../files/src/locations/local/input.ts';

/** Reads these files, given by name, as one run of a source with these keys does. */
export async function readFiles(files, keys = {}, reject = undefined) {
  const folder = scratchFolder(files);
  const warnings = [];
  const settings = readOption(option.object('', readFormatOptions), parseJson(JSON.stringify(keys)));
  const format = readFormat(settings, { warn: (message) => warnings.push(message) });
  const { signal } = new AbortController();
  const listed = Object.keys(files).map((name) => ({ ...inputFile(join(folder, name)), name }));
  const batches = [];
  for await (const file of format.survey?.(listed, signal) ?? listed)
    for await (const batch of format.read(file, signal, reject)) batches.push(batch);
  const lines = batches.flatMap(jsonLinesOf);
  return {
    batches,
    warnings,
    lines,
    records: lines.map((line) => JSON.parse(line)),
    kinds: Object.fromEntries(batches.at(-1).columns.map(({ field }) => [field.name, field.type.kind])),
  };
}

export const refusal = (message, hint) => ({
  message: expect.stringContaining(message),
  hint: expect.stringContaining(hint),
});
