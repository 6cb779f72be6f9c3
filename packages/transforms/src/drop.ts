import { defineTransform, option, type Transform } from '@faucet/core';
import { Masker } from './masking/masker.ts';
import { maskingOptions, NAMES_OR_PATHS } from './masking/options.ts';

const TYPE = 'drop';

export const drop = defineTransform({
  type: TYPE,
  summary: 'Remove the listed fields.',
  isStateless: true,
  options: option.object('', {
    fields: option
      .list(`The fields to remove, ${NAMES_OR_PATHS}.`, option.string())
      .example(['internal_note']),
    ...maskingOptions,
  }),
  create: (choice, { log }): Transform => new Masker(TYPE, choice, log),
});
