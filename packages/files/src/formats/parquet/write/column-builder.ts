import { type Batch, type Column, rowError, textOf, type Value } from '@faucet/core';
import { withoutCharacters } from '@faucet/core/fit/characters.ts';
import { Unfit } from '@faucet/core/fit/unfit.ts';
import { type ColumnType, typeName } from '../column-type.ts';
import type { WriteSettings } from '../options.ts';
import { rawRuns } from './raw-runs.ts';
import { columnShredder, fromText, type Shredder } from './shredder.ts';

export interface ColumnPlan {
  readonly name: string;
  readonly type: ColumnType;
  /** The user chose the type, so values of other types are converted where nothing is lost. */
  readonly isChosen: boolean;
}

/** Adds cells to one column of a row group. */
export class ColumnBuilder {
  readonly shredder: Shredder;

  constructor(
    readonly plan: ColumnPlan,
    private readonly onInvalid: WriteSettings['on_invalid_value'],
  ) {
    this.shredder = columnShredder(plan.name, plan.type);
  }

  /** Gives how many values `on_invalid_value` changed. After a RowError, the leaves must be cut back. */
  add(batch: Batch, column: Column | undefined): number {
    const { add } = this.shredder;
    const leaf = this.shredder.leaves[0]!;
    const copyFrom = column && rawRuns(column, this.plan.type, this.plan.isChosen, leaf.values);
    let adjusted = 0;
    for (let row = 0; row < batch.rowCount; row++) {
      if (copyFrom !== undefined) {
        const end = copyFrom(row);
        leaf.addPresent(end - row);
        row = end;
        if (row === batch.rowCount) break;
      }
      const value = column?.cells.at(row) ?? null;
      if (value === null) add(null, 0);
      else if (!this.#addValue(value, column!, batch, row)) adjusted++;
    }
    return adjusted;
  }

  /** Whether the value went in as it is. */
  #addValue(value: Value, column: Column, { places }: Batch, row: number): boolean {
    const fault = this.#attempt(value, column);
    if (fault === undefined) return true;
    if (this.onInvalid === 'null') {
      this.shredder.add(null, 0);
    } else if (this.onInvalid === 'error' || this.#attempt(stripped(value), column) !== undefined) {
      const { name, type } = this.plan;
      // The names of a struct's members may have come from the data.
      const shown = /struct</.test(typeName(type)) ? type.kind : typeName(type);
      const problem = `${fault.problem}, and the Parquet column is ${shown}`;
      throw rowError('VALUE_REJECTED', { ...fault, places, row, column: name, problem, value });
    }
    return false;
  }

  #attempt(value: Value, column: Column): Unfit | undefined {
    const { leaves, add } = this.shredder;
    const undos = this.onInvalid === 'error' ? undefined : leaves.map((leaf) => leaf.mark());
    try {
      add(this.plan.isChosen ? this.#converted(value, column) : value, 0);
      return undefined;
    } catch (thrown) {
      if (!(thrown instanceof Unfit)) throw thrown;
      for (const undo of undos ?? []) undo();
      return thrown;
    }
  }

  #converted(value: Value, { field }: Column): Value {
    const { type } = this.plan;
    if (type.kind === 'string') return textOf(value);
    const isText = typeof value === 'string' && (field.type.kind === 'text' || type.kind !== 'json');
    if (!isText) return value;
    // Empty text is the base64 of no bytes, unless it is from a source such as CSV, which has no other null.
    const isBytes = field.type.kind === 'bytes' || (type.kind === 'bytes' && field.type.kind !== 'text');
    return value === '' && !isBytes ? null : fromText(value, type);
  }
}

const stripped = (value: Value): Value => withoutCharacters(value, /\p{Surrogate}/gu);
