import { type Batch, defineTransform, foldedName, option, type Transform } from '@faucet/core';
import { renamed } from './columns/columns.ts';
import { type Namer, withMergedColumns } from './columns/merge.ts';
import { onNamedFields } from './columns/named-fields.ts';

const NAMER: Namer = {
  type: 'rename_field',
  collisionHint: 'Give one of them another name, or `drop` it in an earlier step.',
};

export const renameField = defineTransform({
  type: NAMER.type,
  summary: 'Rename top-level fields.',
  isStateless: true,
  options: option.object('', {
    fields: option
      .map(
        'Each old name with its new one. All apply at once, so two fields can swap names.',
        option.string(),
      )
      .example({ customer_email: 'contact_email' }),
  }),
  create: ({ fields }): Transform => ({
    expectedFields: [...fields.keys()],
    apply: onNamedFields(namedBy(fields), (batch: Batch): Batch => {
      const candidates = batch.columns.map((column) => {
        const { name } = column.field;
        return { column: renamed(column, fields.get(name) ?? name), from: [name] };
      });
      return withMergedColumns(batch, candidates, NAMER, fields);
    }),
  }),
});

/** Another spelling of an old name counts too, since a mask of the new name means it as well. */
function namedBy(renames: ReadonlyMap<string, string>): (name: string) => boolean {
  const names = new Set([...renames].flat().map(foldedName));
  return (name) => names.has(foldedName(name));
}
