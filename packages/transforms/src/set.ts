import {
  type Batch,
  type Column,
  DecodedCells,
  defineTransform,
  option,
  type Transform,
  type Value,
} from '@faucet/core';
import { putColumn, typeOfConstant } from './columns/columns.ts';
import { onNamedFields } from './columns/named-fields.ts';

export const set = defineTransform({
  type: 'set',
  summary: 'Give fields a constant value in every record.',
  isStateless: true,
  options: option.object('', {
    values: option
      .map(
        'Each field with its value, which may be any JSON. An existing field is overwritten.',
        option.value(),
      )
      .example({ source_system: 'shop' }),
  }),
  create: ({ values }): Transform => ({
    expectedFields: [],
    apply: onNamedFields(
      values.keys(),
      (batch: Batch): Batch =>
        Array.from(values, ([name, value]) => constantColumn(name, value, batch.rowCount)).reduce(
          putColumn,
          batch,
        ),
    ),
  }),
});

function constantColumn(name: string, value: Value, rowCount: number): Column {
  return {
    field: { name, type: typeOfConstant(value), origins: [] },
    cells: new DecodedCells(new Array<Value>(rowCount).fill(value)),
  };
}
