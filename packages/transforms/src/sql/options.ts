import { type OptionType, option } from '@faucet/core';
import { relationsOption } from '../relations/options.ts';

export const options = option.object('', {
  query: option
    .string("One SELECT in DuckDB's SQL. The records are the table `records`, which is also called `batch`.")
    .example('select *, qty * price as total from records'),
  relations: relationsOption,
  memory_limit: option
    .string('The memory that the query may use. Past it, rows go to temporary files.')
    .default('1GB'),
  threads: option
    .integer('How many threads the query may use. If unset, one for each core.', {
      minimum: 1,
      maximum: 1024,
    })
    .optional()
    .example(2),
});
export type SqlOptions = OptionType<typeof options>;
