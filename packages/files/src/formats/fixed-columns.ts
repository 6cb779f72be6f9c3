import { type Batch, type Column, firstPresentRow, presentColumns, rowError } from '@faucet/core';

/** A batch's columns in the order of a file whose first rows fixed them. `layout` is what the error calls that order. */
export function columnsNamed(
  batch: Batch,
  names: ReadonlySet<string>,
  layout: string,
): (Column | undefined)[] {
  const byName = new Map(presentColumns(batch).map((column) => [column.field.name, column]));
  const late = [...byName.values()].find(({ field }) => !names.has(field.name));
  if (late === undefined || batch.rowCount === 0) return Array.from(names, (name) => byName.get(name));
  throw rowError('UNKNOWN_FIELD', {
    places: batch.places,
    row: firstPresentRow(batch, late),
    column: late.field.name,
    problem: `the field is not in ${layout}, which the first rows set`,
    hint: 'Set infer_types: true on a source of files, drop the field with a transform, or write JSON Lines.',
  });
}
