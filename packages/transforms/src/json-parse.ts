import {
  ANY,
  type Batch,
  type Cell,
  defineTransform,
  JsonSyntaxError,
  type OptionFault,
  option,
  parseJson,
  rowError,
  type Transform,
  type Value,
} from '@faucet/core';
import { intoFaults } from './columns/into.ts';
import { reshaper } from './columns/reshape.ts';

const TYPE = 'json_parse';

export const jsonParse = defineTransform({
  type: TYPE,
  summary: 'Read JSON text into the values that it spells.',
  isStateless: true,
  options: option.object('', {
    fields: option
      .list('The fields to parse. Values that are not text stay as they are.', option.string(), {
        nonEmpty: true,
      })
      .example(['payload']),
    on_error: option
      .choice('For text that is not JSON: write nothing, write null, or fail the run.', [
        'keep',
        'null',
        'error',
      ])
      .default('keep'),
    into: option
      .string('Write the value to this field and keep the text. `fields` must then list just one.')
      .optional()
      .example('details'),
  }),
  check: ({ fields, into }): OptionFault[] => intoFaults(TYPE, fields, into),
  create({ fields, on_error: onError, into }, { log }): Transform {
    function convert(value: Value, { places }: Batch, row: number, column: string): Cell {
      if (typeof value !== 'string') return undefined;
      try {
        return parseJson(value);
      } catch (thrown) {
        if (!(thrown instanceof JsonSyntaxError)) throw thrown;
        if (onError !== 'error') return onError === 'null' ? null : undefined;
        const hint = 'To go on past such values, set `on_error` to `null` or `keep`.';
        throw rowError('TRANSFORM_FAILED', { places, row, column, problem: thrown.message, value, hint });
      }
    }
    return reshaper({ type: TYPE, takes: 'text', resultType: ANY, convert }, fields, into, log);
  },
});
