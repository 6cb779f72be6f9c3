import { defineTransform, isList, isMap, option, stringifyJson, TEXT, type Transform } from '@faucet/core';
import { type Reshaping, reshaper } from './columns/reshape.ts';

const ENCODING: Reshaping = {
  type: 'json_encode',
  takes: 'object or array',
  resultType: TEXT,
  convert: (value) => (isList(value) || isMap(value) ? stringifyJson(value) : undefined),
};

export const jsonEncode = defineTransform({
  type: ENCODING.type,
  summary: 'Write objects and arrays as compact JSON text.',
  isStateless: true,
  options: option.object('', {
    fields: option
      .list('The fields to encode. Other values stay as they are.', option.string())
      .example(['address']),
  }),
  create: ({ fields }, { log }): Transform => reshaper(ENCODING, fields, undefined, log),
});
