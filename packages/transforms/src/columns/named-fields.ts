// Sparse JSON records have thousands of columns in each batch, of a cell or two. A step gets only those that it names, and
// the rest of each record as one more column, which it passes on like any that is not its business.

import {
  ANY,
  type Batch,
  type Cells,
  DecodedCells,
  type Field,
  gather,
  type Naming,
  recordsOf,
  withoutColumns,
} from '@faucet/core';
import { lazyResult } from './lazy-result.ts';

type Apply = (batch: Batch) => Batch;

const REST: Field = { name: '\0the rest of the record', type: ANY, origins: [] };

/** It has no values, and only notes which rows a step keeps: all, if `rows` is undefined. */
class RestCells extends DecodedCells {
  constructor(readonly rows?: ArrayLike<number>) {
    super([]);
  }

  override take(rows: ArrayLike<number>): Cells {
    return new RestCells(this.rows === undefined ? rows : gather(this.rows, rows));
  }
}

/** One that lists only the fields that are columns beside the rest. */
interface PartNaming extends Naming {
  readonly leavesOutRest?: true;
}

/** Whether no step has given a field in the rest of the records another name or alias. */
export function restHasOwnNames({ namings = [] }: Pick<Batch, 'namings'>): boolean {
  return namings.every((naming: PartNaming) => naming.leavesOutRest);
}

/**
 * For an `apply` that reads, changes, makes and gives aliases to only fields with these names, and repeats no row. It must be safe to call twice
 * on the same rows, since that is how the whole columns are made for whoever needs them.
 */
export function onNamedFields(
  names: Iterable<string> | ((name: string) => boolean),
  apply: Apply,
  applyToPart: Apply = apply,
): Apply {
  const isNamed = typeof names === 'function' ? names : Set.prototype.has.bind(new Set(names));
  return (batch) => {
    const split = recordsOf(batch)?.split(isNamed);
    if (split === undefined || isNamed(REST.name)) return apply(batch);
    const given = [...split.columns, { field: REST, cells: new RestCells() }];
    const { columns, ...about } = applyToPart({ ...withoutColumns(batch), columns: given });
    const rest = columns.find(({ cells }) => cells instanceof RestCells);
    // A step that keeps none of the rest, as `select` does, has given its whole result.
    if (rest === undefined) return { ...about, columns };
    const { namings } = batch;
    const added = about.namings?.slice(namings?.length) ?? [];
    const made = columns.filter((column) => column !== rest);
    const records = split.join(made, (rest.cells as RestCells).rows, added[0]?.renames);
    if (added.length === 0 || !restHasOwnNames(batch))
      return lazyResult({ ...about, namings }, records, added.length, () => apply(batch));
    const parts = added.map((naming): PartNaming => ({ ...naming, leavesOutRest: true }));
    return lazyResult({ ...about, namings: [...(namings ?? []), ...parts] }, records, 0, () => apply(batch));
  };
}
