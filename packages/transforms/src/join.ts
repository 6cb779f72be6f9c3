import {
  type Cell,
  defineTransform,
  isList,
  option,
  TEXT,
  type Transform,
  textOf,
  type Value,
} from '@faucet/core';
import { reshaper } from './columns/reshape.ts';

const TYPE = 'join';

export const join = defineTransform({
  type: TYPE,
  summary: 'Join the elements of an array into one text.',
  isStateless: true,
  options: option.object('', {
    field: option.string('The field to join. Values that are not arrays stay as they are.').example('tags'),
    delimiter: option
      .string(
        'Goes between the elements. Null is written as nothing, and what is not text as compact JSON.',
        {
          allowEmpty: true,
        },
      )
      .example(','),
    into: option.string('Write the text to this field and keep the array.').optional().example('tag_text'),
  }),
  create({ field, delimiter, into }, { log }): Transform {
    const convert = (value: Value): Cell =>
      isList(value) ? value.map((item) => textOf(item ?? '')).join(delimiter) : undefined;
    return reshaper({ type: TYPE, takes: 'array', resultType: TEXT, convert }, [field], into, log);
  },
});
