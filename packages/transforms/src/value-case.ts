import {
  type Batch,
  type Column,
  computedFrom,
  defineTransform,
  option,
  type Transform,
  type TypeKind,
} from '@faucet/core';
import { capitalized, changeColumns, mapValues, withoutNative } from './columns/columns.ts';
import { onNamedFields } from './columns/named-fields.ts';

type Recase = (text: string) => string;

const MODES = {
  lower: (text) => text.toLowerCase(),
  upper: (text) => text.toUpperCase(),
  trim: (text) => text.trim(),
  title: (text) => text.replace(/\S+/g, capitalized),
  capitalize: capitalized,
} satisfies Record<string, Recase>;

/** Dates and bytes are spelt as strings too, but another case would make them something else. */
const KINDS_WITH_TEXT: ReadonlySet<TypeKind> = new Set(['text', 'json', 'any']);

export const valueCase = defineTransform({
  type: 'value_case',
  summary: 'Change the case of text values, or trim them.',
  isStateless: true,
  options: option.object('', {
    fields: option
      .list('The fields to change. Values that are not text stay as they are.', option.string())
      .example(['email']),
    mode: option
      .choice(
        '`title` capitalises each word and `capitalize` only the first character; both lowercase the rest. `trim` removes white space from both ends.',
        Object.keys(MODES) as (keyof typeof MODES)[],
      )
      .example('lower'),
  }),
  create({ fields, mode }): Transform {
    const names = new Set(fields);
    return {
      expectedFields: [...names],
      apply: onNamedFields(
        names,
        (batch: Batch): Batch =>
          changeColumns(batch, names, (column) => recased(column, MODES[mode], batch.rowCount)),
      ),
    };
  },
});

function recased(column: Column, recase: Recase, rowCount: number): Column {
  const { name, type, origins } = column.field;
  if (!KINDS_WITH_TEXT.has(type.kind)) return column;
  return {
    field: { name, type: withoutNative(type), origins: computedFrom(origins) },
    cells: mapValues(column.cells, rowCount, (value) => (typeof value === 'string' ? recase(value) : value)),
  };
}
