import { type Batch, defineTransform, option, type Transform } from '@faucet/core';
import { onNamedFields } from './columns/named-fields.ts';

export const select = defineTransform({
  type: 'select',
  summary: 'Keep only the listed fields, in the order listed.',
  isStateless: true,
  options: option.object('', {
    fields: option
      .list('The fields to keep. One that a record lacks is skipped.', option.string(), { nonEmpty: true })
      .example(['id', 'email']),
  }),
  create({ fields }): Transform {
    const names = [...new Set(fields)];
    return {
      expectedFields: names,
      slipLoses: 'fields',
      apply: onNamedFields(names, (batch: Batch): Batch => {
        const byName = new Map(batch.columns.map((column) => [column.field.name, column]));
        return { ...batch, columns: names.flatMap((name) => byName.get(name) ?? []) };
      }),
    };
  },
});
