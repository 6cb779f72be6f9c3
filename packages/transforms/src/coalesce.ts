import {
  type Batch,
  type Cell,
  type Column,
  computedFrom,
  DecodedCells,
  defineTransform,
  type FieldType,
  findColumn,
  mergeOrigins,
  type OptionFault,
  type OptionType,
  option,
  type Transform,
} from '@faucet/core';
import { putColumn, typeAfter, typeOfConstant } from './columns/columns.ts';
import { commonType } from './columns/merge.ts';
import { onNamedFields } from './columns/named-fields.ts';

const options = option.object('', {
  field: option.string('The field to fill where it is absent or null.').example('country'),
  default: option
    .value('The value to fill it with, which may be any JSON.')
    .optional()
    .essential()
    .example('unknown'),
  from: option
    .list('Instead of `default`: fields to fill it from. The first that is not null wins.', option.string(), {
      nonEmpty: true,
    })
    .optional()
    .example(['billing_country']),
  treat_empty_string_as_null: option
    .boolean('Count empty text as null, in `field` and in `from`. An empty CSV cell is empty text.')
    .default(false),
});
type Options = OptionType<typeof options>;

export const coalesce = defineTransform({
  type: 'coalesce',
  summary: 'Fill an absent or null field from a default, or from other fields.',
  isStateless: true,
  options,
  check: (given): OptionFault[] =>
    (given.default === undefined) === (given.from === undefined)
      ? [{ path: [], message: 'needs exactly one of `default` and `from`', hint: 'For both, use two steps.' }]
      : [],
  create: (given): Transform => ({
    // With `from`, the field may well be a new one.
    expectedFields: given.from ?? [given.field],
    apply: onNamedFields([given.field, ...(given.from ?? [])], (batch) => filled(batch, given)),
  }),
});

function filled(batch: Batch, given: Options): Batch {
  const { field: name, from = [], default: fallback, treat_empty_string_as_null: skipsEmpty } = given;
  const candidates = [name, ...from].flatMap((each) => findColumn(batch, each) ?? []);
  if (candidates.length === 0 && fallback === undefined) return batch;
  const own = findColumn(batch, name)?.cells;

  function cellAt(row: number): Cell {
    for (const { cells } of candidates) {
      const cell = cells.at(row);
      if (cell !== undefined && cell !== null && !(skipsEmpty && cell === '')) return cell;
    }
    return fallback === undefined ? own?.at(row) : fallback;
  }

  const cells = new Array<Cell>(batch.rowCount);
  for (let row = 0; row < batch.rowCount; row++) cells[row] = cellAt(row);
  const origins = mergeOrigins(...candidates.map(({ field }) => computedFrom(field.origins)));
  const field = { name, type: filledType(candidates, fallback), origins };
  return putColumn(batch, { field, cells: new DecodedCells(cells) });
}

function filledType(candidates: readonly Column[], fallback: Cell): FieldType {
  const types = candidates.map(({ field }) => field.type);
  if (fallback === undefined) return types.reduce(commonType);
  return types[0] === undefined ? typeOfConstant(fallback) : typeAfter(types[0], [fallback]);
}
