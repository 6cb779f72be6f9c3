import { option } from '@faucet/core';
import type { ReadFormat } from '../format.ts';
import type { SurveyedFile } from './survey.ts';

export const inferTypesOption = option
  .boolean('Find the columns that hold integers, decimals, booleans, dates or timestamps.')
  .default(false);

export function inferringTypes(format: ReadFormat): ReadFormat {
  return {
    ...format,
    async *survey(files, signal, options = {}) {
      yield* (await import('./survey.ts')).survey(format, files, signal, options);
    },
    read: (file: SurveyedFile, signal, reject, offload) =>
      file.readTyped?.(signal, reject, offload) ?? format.read(file, signal, reject, offload),
  };
}
