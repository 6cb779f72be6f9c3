import {
  type Batch,
  type Cell,
  type Cells,
  DecodedCells,
  defineTransform,
  option,
  type Transform,
  type Value,
} from '@faucet/core';
import { typeOfConstant } from './columns/columns.ts';
import { Masker } from './masking/masker.ts';
import { maskingOptions, NAMES_OR_PATHS } from './masking/options.ts';

const TYPE = 'redact';

export const redact = defineTransform({
  type: TYPE,
  summary: 'Replace the values of fields with a mask.',
  isStateless: true,
  options: option.object('', {
    fields: option
      .list(`The fields to mask, ${NAMES_OR_PATHS}. Null is masked too.`, option.string())
      .example(['card_number']),
    mask: option.value('What takes the place of each value. It may be any JSON.').default('***'),
    ...maskingOptions,
  }),
  create: ({ mask, ...choice }, { log }): Transform =>
    new Masker(TYPE, choice, log, {
      type: typeOfConstant(mask),
      ofValue: () => mask,
      ofColumn: (cells, batch) => masked(cells, mask, batch),
    }),
});

function masked(cells: Cells, mask: Value, { rowCount }: Batch): Cells {
  const masks = new Array<Cell>(rowCount);
  for (let row = 0; row < rowCount; row++) masks[row] = cells.isAbsent(row) ? undefined : mask;
  return new DecodedCells(masks);
}
