import type { Batch, Naming } from '@faucet/core';
import { onNamedFields, restHasOwnNames } from '../columns/named-fields.ts';
import type { Alias } from './position.ts';

type Apply = (batch: Batch) => Batch;

/**
 * As `onNamedFields`, for a step that may also mean a field by an alias. Where it cannot know the aliases of the rest of
 * the records, the step gets every column.
 */
export function onMeantFields(isMeant: (name: string, aliases?: Alias[]) => boolean, apply: Apply): Apply {
  let fromOf: Naming['fromOf'];
  const byOwnNames = onNamedFields((name) => isMeant(name), apply);
  const afterFlatten = onNamedFields(
    (name) => {
      const path = fromOf!(name) ?? [];
      return isMeant(name, path.length > 1 ? [{ path, isLookalike: false }] : undefined);
    },
    apply,
    (part) => {
      const fields = part.columns.map((column) => ({
        column,
        from: fromOf!(column.field.name) ?? [column.field.name],
      }));
      return { ...apply({ ...part, namings: [{ fields }] }), namings: part.namings };
    },
  );
  return (batch) => {
    if (restHasOwnNames(batch)) return byOwnNames(batch);
    fromOf = batch.namings!.length === 1 ? batch.namings![0]!.fromOf : undefined;
    return (fromOf === undefined ? apply : afterFlatten)(batch);
  };
}
