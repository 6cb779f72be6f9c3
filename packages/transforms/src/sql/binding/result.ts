import {
  type Batch,
  type Cells,
  type Column,
  computedFrom,
  type Field,
  mergeInfluences,
  mergeOrigins,
  withNaming,
} from '@faucet/core';
import type { Slot } from '../tables/slots.ts';
import type { Binding, Output } from './binder.ts';
import { influencesOf, originsOf } from './origins.ts';

/** The rows of `base` with the query's columns and their provenance. `input` has the fields that the query was given. */
export function resultOf(
  base: Batch,
  input: readonly Field[],
  { outputs, records, influences }: Binding,
  cellsOf: (output: Output, at: number) => Pick<Column, 'cells'> & Partial<Pick<Field, 'type'>>,
): Batch {
  const byName = new Map(input.map((field) => [field.name, field]));
  const own = new Set(records.slots);
  const fieldOf = (slot: Slot): Field => (own.has(slot) && byName.get(slot.field.name)) || slot.field;
  const renamed: { from: string[]; column: Column }[] = [];
  const columns = outputs.map((output, at): Column => {
    const { name, copyOf, edges } = output;
    const { cells, type = output.type }: { cells: Cells; type?: Field['type'] } = cellsOf(output, at);
    const from = copyOf && fieldOf(copyOf);
    // Whoever reads the origins of an untraced batch all the same must find every input there.
    const origins = (): Field['origins'] =>
      influences
        ? originsOf(edges, fieldOf)
        : computedFrom(mergeOrigins(...input.map((field) => field.origins)));
    const column = {
      cells,
      field:
        from?.name === name ? from : { name, type: from?.type ?? type, origins: from?.origins ?? origins() },
    };
    const source =
      copyOf ?? (edges.length === 1 && edges[0]!.subtype === 'IDENTITY' ? edges[0]!.slot : undefined);
    if (source && own.has(source)) renamed.push({ from: [source.field.name], column });
    return column;
  });
  const result = {
    ...base,
    columns,
    influences: mergeInfluences(base.influences, influencesOf(influences ?? [], fieldOf)),
    untracedBy: base.untracedBy ?? (influences ? undefined : 'sql'),
  };
  // A later masking step that names an object must find the fields that an earlier step took out of it.
  const isRenaming = renamed.some(({ from, column }) => from[0] !== column.field.name);
  return isRenaming && base.namings ? withNaming(result, { fields: renamed, places: base.places }) : result;
}
