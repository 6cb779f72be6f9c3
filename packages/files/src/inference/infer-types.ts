import { option } from '@faucet/core';
import type { ReadFormat } from '../format.ts';
import type { SurveyedFile } from './survey.ts';

export const inferTypesOption = option
  .boolean('Find the columns that hold integers, decimals, booleans, dates or timestamps.')
  .default(false);

export function inferringTypes(format: ReadFormat): ReadFormat {
  return {
    ...format,
    async *survey(files, signal) {
      yield* (await import('./survey.ts')).survey(format, files, signal);
    },
    read: (file: SurveyedFile, signal, reject) =>
      file.readTyped?.(signal, reject) ?? format.read(file, signal, reject),
  };
}
