import {
  type Batch,
  type Column,
  emptyBatch,
  type Field,
  findColumn,
  isIndirect,
  quoted,
  type Transform,
} from '@faucet/core';
import type { ChainStep } from '../plan/chain.ts';

/** A column that has a key column's values, or values that stand for them one to one. */
interface Carrier {
  readonly column: Column;
  /** The steps that rewrite the values on the way, each with the names that it takes and gives them under. */
  readonly rewrites: readonly { readonly transform: Transform; readonly from: string; readonly to: string }[];
}

/** Where a table's key is after its transforms. */
export class FollowedKey {
  /** The columns that carry each column of the source's key. */
  #carriers: Carrier[][];
  /** Why it is no key after the transforms. */
  lostBy: string | undefined;
  /** The fields before the transforms, to give to the first step. */
  readonly declared: Batch;

  constructor(
    readonly sourceNames: readonly string[],
    fields: readonly Field[],
  ) {
    this.declared = emptyBatch(fields);
    this.#carriers = sourceNames.map((name) =>
      this.declared.columns
        .filter(({ field }) => field.name === name)
        .map((column) => ({ column, rewrites: [] })),
    );
  }

  /** Empty if the table has no key, or has lost it. */
  get names(): string[] {
    return this.lostBy === undefined ? this.#carriers.map(([first]) => first!.column.field.name) : [];
  }

  /** Takes what each step in turn makes of the declared fields. A column that a step only moves keeps its cells. */
  follow({ label, definition, transform }: ChainStep, before: Batch, after: Batch): void {
    if (this.lostBy !== undefined || this.sourceNames.length === 0) return;
    this.#carriers = this.#carriers.map((carriers, index) => {
      const moved = carriers.flatMap(({ column, rewrites }) =>
        after.columns
          .filter(({ cells }) => cells === column.cells)
          .map((each) => ({ column: each, rewrites })),
      );
      const isOfKey = ({ field: { origins } }: Column): boolean =>
        origins.length > 0 &&
        origins.every(
          (origin) => origin.column === this.sourceNames[index] && !origin.dataset && !isIndirect(origin),
        );
      // With another column made from the key, such as its mask, origins cannot tell which one the step read.
      const isCertain = carriers.length === before.columns.filter(isOfKey).length;
      const rewritten = after.columns
        .filter((column) => isOfKey(column) && !before.columns.some(({ cells }) => cells === column.cells))
        .flatMap((column): Carrier[] => {
          const { name, type } = column.field;
          const inPlace = carriers.find((each) => each.column.field.name === name);
          const input = inPlace ?? (isCertain && carriers.length === 1 ? carriers[0] : undefined);
          if (input === undefined || !definition.keepsApart?.(input.column.field.type, type)) return [];
          return [
            { column, rewrites: [...input.rewrites, { transform, from: input.column.field.name, to: name }] },
          ];
        });
      return [...moved, ...rewritten];
    });
    const lost = this.sourceNames.find((_, index) => this.#carriers[index]!.length === 0);
    if (transform.multiplies ?? definition.multiplies) this.lostBy = `${label} may make several rows of one`;
    else if (lost !== undefined)
      this.lostBy = `${label} drops the key column ${quoted(lost)}, or may give two keys the same value`;
  }

  /** The keys of these source rows, as the target has them. No other cell is looked at, as a delete has none. */
  async of(rows: Batch): Promise<Batch> {
    const columns: Column[] = [];
    for (const [index, [carrier]] of this.#carriers.entries()) {
      let column = findColumn(rows, this.sourceNames[index]!)!;
      for (const { transform, from, to } of carrier!.rewrites) {
        const alone = { ...rows, columns: [{ ...column, field: { ...column.field, name: from } }] };
        column = findColumn(await transform.apply(alone), to)!;
      }
      columns.push({ field: carrier!.column.field, cells: column.cells });
    }
    return { ...rows, columns };
  }
}
